"""Steps from other people's code, importing, threads and files."""

import importlib
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from types import ModuleType

import kenlm
import numpy as np
from fitting import as_words, quiet
from harness import Row, cpu_seconds, speedup, times_import_numpy

import markovbias as mb
from markovbias.papers import load_bible

N_HYPOTHESES = 16


def measure(data: Path | None) -> Iterator[Row]:
    train, test = load_bible()
    model = mb.VLMM(n_jobs=1).fit(train)
    yield from _from_c("VLMM()", model, test)
    yield from _from_c("ε = 1e-4", mb.VLMM(30, epsilon=1e-4, smoothing="laplace").fit(train), test)
    yield from _beside_kenlm(mb.VLMM(11, n_jobs=1).fit(train), test)
    yield times_import_numpy("`import markovbias`", ["-c", "import markovbias"], 1.5)
    yield times_import_numpy("The same with VLMM and Corrector", ["-c", "from markovbias import VLMM, Corrector"], None)
    yield from _threads(model, train, test, data)


@cache
def _example_extension() -> ModuleType:
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(Path(__file__).parent.parent / "examples/extension", folder, dirs_exist_ok=True)
        environment = os.environ | {"PYTHONPATH": str(Path(mb.__file__).parent.parent)}
        build = [sys.executable, "setup.py", "build_ext", "--inplace"]
        subprocess.run(build, cwd=folder, env=environment, capture_output=True, check=True)
        sys.path.append(folder)
        return importlib.import_module("decoder")


def _from_c(name: str, model: mb.VLMM, test: str) -> Iterator[Row]:
    decoder, scorer = _example_extension(), model.scorer()
    codes = model.alphabet_.encode(test[: len(test) // N_HYPOTHESES * N_HYPOTHESES])[0]
    columns, capsule = codes.reshape(N_HYPOTHESES, -1).T.copy(), scorer.capsule()
    batch = cpu_seconds(partial(model.code_costs, codes, 1), 9)
    for what, work in (
        ("one hypothesis", partial(decoder.total_cost, capsule, codes)),
        (f"{N_HYPOTHESES} hypotheses", lambda: decoder.step_all(capsule, np.zeros(N_HYPOTHESES, np.int32), columns)),
    ):
        seconds = cpu_seconds(work, 9)
        detail = f"{1e9 * seconds / len(codes):.1f} against {1e9 * batch / len(codes):.1f} ns"
        yield Row(f"A step from C, {name}, {what}, over the batch kernel", seconds / batch, at_most=2, detail=detail)


def _beside_kenlm(model: mb.VLMM, test: str) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder, "model.arpa"))
        mb.write_arpa(model, path)
        ours, theirs = cpu_seconds(partial(mb.read_arpa, path)), cpu_seconds(partial(kenlm.Model, path, quiet()))
        yield speedup("Reading an ARPA file, to KenLM", ours, theirs, None)
        peer, scorer = kenlm.Model(path, quiet()), model.scorer()
    words = [word.replace("_", "<U+0020>") for word in as_words(test).split()]

    def our_steps() -> float:
        step, state, total = scorer.step, scorer.start, 0.0
        for symbol in test:
            cost, state = step(state, symbol)
            total += cost
        return total

    def their_steps() -> float:
        step, state, reached, total = peer.BaseScore, kenlm.State(), kenlm.State(), 0.0
        for word in words:
            total += step(state, word, reached)
            state, reached = reached, state
        return total

    assert abs(our_steps() / their_steps() / np.log(10) + 1) < 1e-4
    yield speedup(
        "A step from Python, to BaseScore", cpu_seconds(our_steps, 5), cpu_seconds(their_steps, 5), 1, len(test)
    )


def _threads(model: mb.VLMM, train: str, test: str, data: Path | None) -> Iterator[Row]:
    def threads(what: str, work: Callable[[int], object]) -> Row:
        seconds, results = {1: np.inf, 2: np.inf}, {}
        for n_jobs in (1, 2) * 5:
            start = time.perf_counter()
            results[n_jobs] = work(n_jobs)
            seconds[n_jobs] = min(seconds[n_jobs], time.perf_counter() - start)
        assert results[1] == results[2]
        return speedup(f"Two threads to one, wall time: {what}", seconds[2], seconds[1], 1.7)

    def fitted(n_contexts: int, n_jobs: int) -> float:
        return mb.NPM(n_contexts, random_state=0, n_jobs=n_jobs).fit(train).score(test[:1000])

    machine, noisy = mb.NPM(30_000, random_state=0).fit(train), list(test * 5)
    noisy[::10] = train[: len(noisy[::10])]
    yield threads("scoring the Bible, VLMM", lambda n_jobs: model.set_params(n_jobs=n_jobs).score(train))
    yield threads("scoring the Bible, NPM", lambda n_jobs: machine.set_params(n_jobs=n_jobs).score(train))
    uniform = partial(mb.Corrector, model, mb.Channel.uniform(0.1))
    yield threads("correcting uniform noise", lambda n_jobs: uniform(n_jobs=n_jobs).correct("".join(noisy)))
    if data:
        scanned = (data / "ocr/icdar17_en/train/noisy.txt").read_text()
        yield threads("correcting OCR", lambda n_jobs: mb.correct(scanned, n_jobs=n_jobs))
    for n_contexts in 1000, 30_000:
        yield threads(f"fitting an NPM of {n_contexts:,} contexts", partial(fitted, n_contexts))
