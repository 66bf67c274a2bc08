"""Repairing the Bible, beside symspellpy, kaldi-decoder and the paper's Viterbi in numba."""

import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import kaldi_decoder
import kaldifst
import numba
import numpy as np
from harness import Row, cpu_seconds, run_python, speedup
from spell_checker import spell_checker

import markovbias as mb
from markovbias.papers import LETTERS, corrupt, load_bible, measure_repairs

CHANNEL = mb.Channel.uniform(0.1)
ERRORS = np.where(np.eye(27, dtype=bool), 0.9, 0.1 / 26)


@numba.njit
def figure_8(probabilities, targets, noisy):
    """The paper's loop, rescaled at each step so that it does not underflow. Returns the best path's cost."""
    n_states, n_symbols = probabilities.shape
    previous = np.empty((len(noisy), n_states), np.int32)
    scores, cost = np.zeros(n_states), 0.0
    scores[0] = 1
    for t in range(len(noisy)):
        reached, errors = np.zeros(n_states), ERRORS[noisy[t]]
        for state in range(n_states):
            for symbol in range(n_symbols):
                target, score = targets[state, symbol], errors[symbol] * scores[state] * probabilities[state, symbol]
                if reached[target] < score:
                    reached[target], previous[t, target] = score, state
        cost -= np.log(reached.max())
        scores = reached / reached.max()
    return cost, previous


def kaldi(automaton: mb.Automaton) -> Callable[[np.ndarray], str]:
    graph = kaldifst.StdVectorFst()
    for probabilities, targets in zip(*automaton.transitions()):
        state = graph.add_state()
        graph.set_final(state, 0)
        for symbol, (cost, target) in enumerate(zip(-np.log(probabilities), targets)):
            graph.add_arc(state, kaldifst.StdArc(symbol + 1, symbol + 1, cost, target))
    graph.start = 0
    graph = kaldifst.StdConstFst(graph)

    def decode(noisy: np.ndarray) -> str:
        decoder = kaldi_decoder.FasterDecoder(graph, kaldi_decoder.FasterDecoderOptions(beam=10))
        decoder.decode(kaldi_decoder.DecodableCtc(np.log(ERRORS, dtype=np.float32)[noisy]))
        labels = kaldifst.get_linear_symbol_sequence(decoder.get_best_path()[1])[2]
        return "".join(LETTERS[label - 1] for label in labels)

    return decode


def codes(text: str) -> np.ndarray:
    return np.array([LETTERS.index(symbol) for symbol in text])


def measure(data: Path | None) -> Iterator[Row]:
    train, test = load_bible()
    noisy = corrupt(test, random_state=0)
    yield from _default_model(train, test, noisy)
    yield from _paper_model(train, test, noisy)


def _default_model(train: str, test: str, noisy: str) -> Iterator[Row]:
    corrector = mb.Corrector(mb.VLMM().fit(train), CHANNEL, n_jobs=1)
    repairs = measure_repairs(corrector, test[:1000])
    yield Row("VLMM(): ratio", repairs.ratio, 0.93)
    yield Row("VLMM(): remaining", repairs.remaining, at_most=9.1)
    wrong = codes(corrector.correct(noisy).corrected) != codes(test)
    yield Row("VLMM(): remaining per 1,000, all of Genesis", 1000 * wrong.mean(), at_most=15)
    check, seconds = spell_checker(train), cpu_seconds(lambda: corrector.correct(noisy))
    yield speedup("VLMM(): correcting, to symspellpy", seconds, cpu_seconds(lambda: check(noisy), 1), 25, len(noisy))
    longer = corrupt(test * 10, random_state=1)
    yield Row(
        "Ten times the input: time of the beam", cpu_seconds(lambda: corrector.correct(longer)) / seconds, at_most=12
    )


def _paper_model(train: str, test: str, noisy: str) -> Iterator[Row]:
    model = mb.VLMM(30, epsilon=1e-4, smoothing="laplace", alphabet=LETTERS).fit(train)
    full, exact = model.to_automaton(full_degree=True), mb.Corrector(model, CHANNEL, search="viterbi")
    yield Row("ε = 1e-4: remaining", measure_repairs(exact, test[:1000]).remaining, at_most=26.8)

    def cost(clean: str) -> float:
        return -model.log_likelihoods(clean)[0] - np.log(ERRORS[codes(clean), codes(noisy[: len(clean)])]).sum()

    short, tables = noisy[:4000], full.transitions()
    ours, theirs = cpu_seconds(lambda: exact.correct(short)), cpu_seconds(lambda: figure_8(*tables, codes(short)), 2)
    yield speedup("Exact Viterbi, to Fig. 8 in numba", ours, theirs, 15, len(short))
    gap = cost(exact.correct(short).corrected) - figure_8(*tables, codes(short))[0]
    yield Row("Exact Viterbi: best path's cost over Fig. 8's, nats", abs(gap), at_most=0.01)

    long, peer = noisy, kaldi(full)
    beam, long_codes = mb.Corrector(model, CHANNEL, n_jobs=1, beam_threshold=9.8), codes(long)
    ours, theirs = cpu_seconds(lambda: beam.correct(long)), cpu_seconds(lambda: peer(long_codes))
    yield speedup("Beam, to kaldi-decoder", ours, theirs, 4, len(long))
    gap = cost(beam.correct(long).corrected) - cost(peer(long_codes))
    slack = cost(peer(long_codes)) - cost(exact.correct(long).corrected)
    yield Row(
        "Beam: path's cost over kaldi-decoder's, nats", gap, at_most=0.01, detail=f"theirs is {slack:.2f} over the best"
    )

    with tempfile.TemporaryDirectory() as folder:
        model.save(path := Path(folder, "model.npz"))
        code = f"mb.Corrector(mb.load('{path}'), mb.Channel.uniform(0.1), search='viterbi').correct({noisy[:1000]!r} * "
        (seconds, megabytes), (more_seconds, more_megabytes) = (run_python(f"{code}{n})") for n in (50, 500))
    yield Row("Ten times the input: time of exact Viterbi", more_seconds / seconds, at_most=12)
    yield Row(
        "Ten times the input: memory of exact Viterbi", more_megabytes / megabytes, detail=f"{more_megabytes:.0f} MB"
    )
