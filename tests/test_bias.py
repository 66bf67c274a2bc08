import copy
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest

import markovbias as mb
from markovbias import plot
from markovbias.papers import END, LANGUAGES, VOCABULARY, Language
from markovbias.plot.canvas import new_figure


@pytest.mark.parametrize(("name", "floor"), list(zip(LANGUAGES, [0.647, 0.594, 0.594])))
def test_languages(name, floor):
    language = Language(name)
    words = language.generate(5000, random_state=0)
    assert words.count(END) == 5000 and set(words) == set(VOCABULARY) and len(VOCABULARY) == 17
    assert len(words) / 5000 == pytest.approx(4.7, abs=0.1)
    assert language.grammatical_share(words) == 1
    assert language.entropy_floor == pytest.approx(floor, abs=0.001)


@pytest.mark.parametrize(
    ("sentence", "verdicts"),
    [
        ("girls like boy runs .", [True, True, True]),
        ("boy girls like runs", [True, True, False]),
        ("boy girls runs like", [True, False, True]),
        ("boy like", [True, False, False]),
        ("boy like girls like", [False, False, False]),
        ("boy girls like", [False, False, False]),
        ("boy sings", [False, False, False]),
        (".", [False, False, False]),
    ],
)
def test_grammaticality(sentence, verdicts):
    assert [Language(name).is_grammatical(sentence) for name in LANGUAGES] == verdicts


def test_geometry_against_all_pairs(rng):
    net, codes = mb.RecurrentDynamics.random(2, 3, random_state=rng), rng.integers(2, size=60)
    found, states = mb.state_geometry(net, codes, 3), net.states(codes)
    for length in range(4):
        squares = {t: [] for t in range(max(length - 1, 0), 60)}
        for s, t in combinations(squares, 2):
            if np.array_equal(codes[s + 1 - length : s + 1], codes[t + 1 - length : t + 1]):
                for end in s, t:
                    squares[end].append(((states[s] - states[t]) ** 2).sum())
        assert found.suffix_distances[length] ** 2 == pytest.approx(
            np.mean([np.mean(v) for v in squares.values() if v]), rel=1e-3
        )
    assert found.decay < found.contraction_bound < 1
    for symbol, point in enumerate(found.fixed_points):
        assert 1 / (1 + np.exp(-net.recurrent_weights @ point - net.input_weights[:, symbol])) == pytest.approx(
            point, abs=1e-5
        )
    assert np.isnan(mb.RecurrentDynamics([[-5]], [[1]], "tanh").fixed_points()).all()
    assert mb.FractalDynamics.of(2, memory=1).fixed_points().tolist() == [[0.25], [0.75]]


@pytest.fixture(scope="module")
def experiment():
    train, test = (Language("centre-embedding").generate(n, n) for n in (3000, 400))
    nets = [mb.ElmanRNN(n_epochs=0, unit="token", random_state=seed).fit(train) for seed in range(2)]
    return train, test, [[copy.copy(net), net.partial_fit(train, n_epochs=60)] for net in nets]


def test_report(experiment):
    train, test, runs = experiment
    report = mb.bias_report(train, test, runs, [5, 40])
    [own] = report.curve("own output", 1)
    assert (own.mean, own.std) == pytest.approx(
        (np.mean(nnls := [run[1].nnl(test) for run in runs]), np.std(nnls, ddof=1))
    )
    assert 0.58 < report.trained < report.untrained < report.memoryless
    assert 0.05 < report.training_share < 0.5
    assert report.curve("NPM", 0)[1].mean == pytest.approx(report.curve("FPM")[1].mean, abs=0.05)
    assert report.geometry[0][0].decay < report.geometry[0][1].decay
    assert f"Training bought {report.training_share:.0%}" in str(report)
    left, right = new_figure(8, 4).subplots(1, 2)
    assert (len(plot.bias_report(report, left).lines), len(plot.suffix_distances(report, right).lines)) == (7, 2)


def test_functions_give_the_report_of_the_net_that_they_wrap(experiment):
    train, test, [run, _] = experiment

    def wrapped(net):
        return net.dynamics_.states, lambda codes: net.log_probs(net.alphabet_.decode(codes))

    direct, indirect = (
        mb.bias_report(train, test, stages, [20], unit="token") for stages in (run, list(map(wrapped, run)))
    )
    assert [row.mean for row in indirect.rows] == pytest.approx([row.mean for row in direct.rows], abs=0.02)
    assert indirect.geometry[0][0].fixed_points is None


@pytest.mark.parametrize(
    ("runs", "message"),
    [
        ([np.eye(2).__getitem__], "at least two"),
        ([[np.eye(2).__getitem__] * 2, [np.eye(2).__getitem__] * 3], "same number of stages"),
        ([lambda codes: np.eye(2)[codes][:2]] * 2, "shape"),
        ([lambda codes: np.eye(2)[codes] * np.nan] * 2, "NaN"),
        ([(np.eye(2).__getitem__, np.eye(2).__getitem__)] * 2, "log_softmax"),
        ([mb.ElmanRNN(n_epochs=0).fit(text) for text in ("ab", "abc")], "share one alphabet"),
    ],
)
def test_bad_runs(runs, message):
    with pytest.raises(ValueError, match=message):
        mb.bias_report("abba" * 5, "abab", runs, [2])


@pytest.mark.parametrize("kind", ["RNN", "GRU", "LSTM"])
def test_pytorch(kind):
    torch = pytest.importorskip("torch")
    torch.manual_seed(0)
    embedding, rnn, head = torch.nn.Embedding(3, 4), getattr(torch.nn, kind)(4, 6), torch.nn.Linear(6, 3)

    def states(codes):
        return rnn(embedding(torch.as_tensor(codes)))[0]

    text = "abcab" * 200
    machine = mb.PredictionMachine(states, 20, random_state=0).fit(text)
    assert machine.nnl(text) < 0.1
    assert machine.to_automaton().predict_next("abcabab") == "c"
    assert plot.automaton(machine.to_automaton(), ax=new_figure(4, 4).subplots()).texts
    network = states, lambda codes: head(states(codes)).log_softmax(-1)
    report = mb.bias_report(text, text[:100], [network, network], [10])
    assert report.curve("own output", 0)[0].mean > 0.8 and report.training_share == 0


def test_commands(run):
    Path("text.txt").write_text("abcab" * 100)
    for command in (
        "fit text.txt --model elman --units 4 --epochs 2 --seed 0 -o net.npz",
        "fit text.txt --contexts 5 -o tree.npz",
        "plot automaton tree.npz -o tree.svg",
        "reproduce bias --runs 1 --epochs 1 -o .",
    ):
        assert run(*command.split())[::2] == (0, "")
    assert "training NNL by epoch" in run("inspect", "net.npz")[1]
    assert Path("bias.png").exists() and "counting,own output,1,," in Path("bias.csv").read_text()


def test_the_baseline_is_the_best_that_needs_no_training(bible):
    train, test = bible[1][:60_000], bible[1][60_000:70_000]
    alphabet, tree = sorted(set(train)), mb.VLMM().fit(train)
    dynamics = mb.RecurrentDynamics.random(len(alphabet), random_state=0)
    weaker = mb.VLMM(3).fit(train)  # than the default tree, but stronger than a machine of 10 contexts
    net = dynamics.states, lambda codes: weaker.log_probs(weaker.alphabet_.decode(codes))
    report = mb.bias_report(train, test, [dynamics.states, net], [5, 10])
    assert report.untrained <= tree.nnl(test) and report.training_share == 0
    assert report.grown(report.curve("FPM")[-1]).mean < report.curve("FPM")[-1].mean - 0.1
    assert "±" not in str(report)


def test_a_net_that_sees_the_future_is_refused():
    noise, eye = np.random.default_rng(0).integers(4, size=500), np.eye(4)

    def both_ways(codes):
        return np.hstack([eye[codes], eye[np.roll(codes, -1)]])

    with pytest.raises(ValueError, match="states depend on the future"):
        mb.PredictionMachine(both_ways, 10).fit(noise)
    peeking = eye.__getitem__, lambda codes: np.log(0.8 * eye[np.roll(codes, -1)] + 0.05)
    with pytest.raises(ValueError, match="log-probabilities depend on the future"):
        mb.bias_report(noise, noise, [eye.__getitem__, peeking], [4])
    dropout = np.random.default_rng(0)
    assert mb.PredictionMachine(lambda codes: eye[codes] * (dropout.random((len(codes), 4)) > 0.2), 5).fit(noise)
