"""These also run against an installed wheel, with only pytest, Cython and setuptools beside it."""

import gc
import importlib
import multiprocessing
import os
import pickle
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import markovbias as mb

TEXT = "the cat sat on the mat and the rat sat on the cat " * 4
PROBE = "the rat? sat on a hat"
LEARNERS = {
    "vlmm": lambda **params: mb.VLMM(**params),
    "laplace": lambda **params: mb.VLMM(3, smoothing="laplace", **params),
    "fpm": lambda **params: mb.FPM(20, memory=3, random_state=0, **params),
    "npm": lambda **params: mb.NPM(20, random_state=0, **params),
    "elman": lambda **params: mb.ElmanRNN(4, 3, n_epochs=1, random_state=0, **params),
}


@pytest.fixture(params=[(kind, marks) for kind in LEARNERS for marks in (False, True)], ids=str)
def model(request):
    return LEARNERS[request.param[0]](marks=request.param[1]).fit(TEXT)


@pytest.fixture(scope="module")
def extensions(tmp_path_factory):
    """The example's Cython and C modules, compiled against this installation."""
    folder = shutil.copytree(
        Path(__file__).parent.parent / "examples/extension", tmp_path_factory.mktemp("build") / "it"
    )
    # Cython looks for a .pxd on sys.path, which an editable install is not on.
    environment = os.environ | {"PYTHONPATH": str(Path(mb.__file__).parent.parent), "CFLAGS": "-O0"}
    subprocess.run([sys.executable, "setup.py", "build_ext", "--inplace"], cwd=folder, env=environment, check=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        return importlib.import_module("decoder"), importlib.import_module("greedy")


def states_along(scorer, text):
    states = [scorer.start]
    for symbol in text:
        states.append(scorer.step(states[-1], symbol)[1])
    return states


def test_steps_cost_what_scoring_says(model):
    scorer = model.scorer()
    states = states_along(scorer, PROBE)
    costs = [scorer.step(state, symbol)[0] for state, symbol in zip(states, PROBE)]
    assert costs == pytest.approx(-model.log_probs(PROBE)[: len(PROBE)], rel=1e-4)
    assert sum(costs) + scorer.end_cost(states[-1]) == pytest.approx(-model.log_likelihoods(PROBE)[0], rel=1e-4)
    assert np.exp(-scorer.costs(states[6])) == pytest.approx(model.next_proba(PROBE[:6]), rel=1e-4)
    assert states_along(pickle.loads(pickle.dumps(scorer)), PROBE) == states
    assert len(set(states)) > 1


def test_arrays_of_states_equal_single_ones(model):
    scorer = model.scorer()
    states = states_along(scorer, PROBE)
    costs, reached = scorer.step_many(states[:-1], PROBE)
    assert list(zip(costs.tolist(), reached.tolist())) == list(map(scorer.step, states, PROBE))
    codes = [model.alphabet_.code_of(symbol) for symbol in PROBE]
    assert np.array_equal(scorer.step_many(states[:-1], codes=codes)[1], reached)
    assert np.array_equal(scorer.costs_many(reached), list(map(scorer.costs, reached)))
    assert scorer.end_costs(states).tolist() == list(map(scorer.end_cost, states))
    assert scorer.costs_many([]).shape == (0, len(model.alphabet_))


def test_a_forged_state_or_code_is_refused(model):
    scorer = model.scorer()
    for state in (-1, 1, 2**40) if isinstance(scorer.start, int) else (b"", b"\xff" * len(scorer.start), 0):
        for use in lambda state: scorer.step(state, "a"), scorer.costs, lambda state: scorer.costs_many([state]):
            with pytest.raises(ValueError, match="not a state"):
                use(state)
    with pytest.raises(ValueError, match="codes must be"):
        scorer.step_many([scorer.start], codes=[len(model.alphabet_)])
    with pytest.raises(ValueError, match="one at a step"):
        scorer.step(scorer.start, "the")


def test_models_without_a_single_state_say_so():
    machine = mb.NPM(5).fit(TEXT)
    with pytest.raises(ValueError, match="many states at once"):
        machine.to_automaton().scorer()
    with pytest.raises(ValueError, match="C interface"):
        machine.scorer().capsule()


@pytest.mark.parametrize("marks", [False, True])
def test_an_extension_gets_our_scores(extensions, marks):
    (decoder, greedy), model = extensions, mb.VLMM(marks=marks).fit(TEXT)
    scorer, expected = model.scorer(), -model.log_likelihoods(PROBE)[0]
    codes = np.array([model.alphabet_.code_of(symbol) for symbol in PROBE], np.int32)
    capsule, state, alphabet = scorer.capsule(), states_along(scorer, "on the m")[-1], model.alphabet_
    del model, scorer
    gc.collect()
    with ThreadPoolExecutor(2) as threads:
        totals = list(threads.map(decoder.total_cost, [capsule] * 8, [codes] * 8))
    assert totals == pytest.approx([expected] * 8)
    assert alphabet.decode(np.frombuffer(greedy.continuation(capsule, state), np.int32)) == "at and t"
    with pytest.raises(TypeError, match="capsule"):
        decoder.total_cost(object(), codes)


def everything(model):
    scorer, corrector = model.scorer(), mb.Corrector(model, mb.Channel.uniform(0.1), n_jobs=2)
    drawn = model.sample(200, random_state=0)
    return model.score(TEXT * 400), drawn, corrector.correct(PROBE), states_along(scorer, TEXT)


def test_threads_share_a_model(model):
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(everything, [model] * 6)) == [everything(model)] * 6


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_model_survives_fork():
    model, context = mb.NPM(20, n_jobs=2).fit(TEXT), multiprocessing.get_context("fork")
    expected = everything(model)
    child = context.Process(target=lambda: sys.exit(everything(model) != expected), daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0


@pytest.mark.parametrize("options", [{}, {"channel": mb.Channel.uniform(0.1), "search": "viterbi"}])
def test_a_corrector_pickles(options):
    corrector = mb.Corrector(mb.VLMM(3).fit(TEXT), **options)
    assert pickle.loads(pickle.dumps(corrector)).correct("the cat sot") == corrector.correct("the cat sot")


QUIET = """
import logging, os, random, signal, sys, threading, warnings
import numpy as np

def state():
    settings = np.geterr(), np.get_printoptions(), sys.getswitchinterval(), sys.getrecursionlimit(), sys.path[:]
    hooks = signal.getsignal(signal.SIGINT), sys.excepthook, logging.root.handlers[:], warnings.filters[:]
    draws = random.getstate(), np.random.get_state()[1].tolist()
    return settings, hooks, draws, dict(os.environ), threading.active_count()

before = state()
import markovbias as mb
text = mb.correct("the rnodern tirne, " * 500, n_jobs=2).corrected
for model in mb.VLMM(), mb.NPM(20), mb.ElmanRNN(n_epochs=1):
    model.fit(text).score(model.sample(100) * 2000)
assert state() == before
assert not {"matplotlib", "tqdm", "distributed"} & sys.modules.keys() and not os.listdir()
"""


def test_the_library_prints_nothing_and_leaves_global_state_alone(tmp_path):
    run = subprocess.run([sys.executable, "-c", QUIET], cwd=tmp_path, capture_output=True, text=True)
    assert (run.returncode, run.stdout, run.stderr) == (0, "", "")
