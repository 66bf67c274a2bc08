"""Prediction machines, beside numba and the exact nearest-neighbour libraries."""

import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numba
import numpy as np
import pynanoflann
from harness import Row, cpu_seconds, run_python, speedup
from pykdtree.kdtree import KDTree
from scipy.spatial import cKDTree
from scipy.spatial.distance import cdist

import markovbias as mb
from markovbias.papers import LETTERS, feigenbaum, load_bible, measure_repairs, reproduce_prediction

PAPER = {"smoothing": "laplace", "stride": 100}
SEEDS = range(5)


@numba.njit(fastmath=True)
def drive(recurrent, inputs, codes):
    n = len(recurrent)
    states, state = np.empty((len(codes), n), np.float32), np.full(n, 0.5, np.float32)
    for t in range(len(codes)):
        for i in range(n):
            total = inputs[i, codes[t]]
            for j in range(n):
                total += recurrent[i, j] * state[j]
            states[t, i] = np.float32(1) / (np.float32(1) + np.exp(-total))
        state[:] = states[t]
    return states


def scripted_npm(dynamics: mb.RecurrentDynamics, codes: np.ndarray, n_contexts: int) -> np.ndarray:
    """The fastest fit without this library: numba drives, and pykdtree does ten Lloyd rounds and the assignment."""
    states = drive(dynamics.recurrent_weights, dynamics.input_weights, codes)
    sample = np.ascontiguousarray(states[::100])
    centres = sample[np.random.default_rng(0).choice(len(sample), n_contexts, replace=False)]
    for _ in range(10):
        labels = KDTree(centres).query(sample)[1]
        sizes = np.bincount(labels, minlength=n_contexts)[:, None]
        sums = np.column_stack([np.bincount(labels, column, n_contexts) for column in sample.T])
        centres = np.where(sizes, sums / sizes.clip(1), centres).astype(np.float32)
    return np.bincount(KDTree(centres).query(states[:-1])[1] * 27 + codes[1:], minlength=27 * n_contexts)


def exact_searches(centres: np.ndarray) -> dict[str, Callable[[np.ndarray], object]]:
    nanoflann = pynanoflann.KDTree(n_neighbors=1)
    nanoflann.fit(centres.astype(np.float32))
    return {
        "pynanoflann": nanoflann.kneighbors,
        "pykdtree": KDTree(centres.astype(np.float32)).query,
        "cKDTree": cKDTree(centres, balanced_tree=False).query,
    }


def measure(data: Path | None) -> Iterator[Row]:
    train, test = load_bible()
    yield from _speed(train)
    yield from _accuracy(train, test)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "text").write_text(train * 10)
        megabytes = run_python("mb.NPM(30_000, n_units=27).fit(sys.stdin.read())", Path(folder, "text"))[1]
        yield Row("NPM27 on ten Bibles, peak MB", megabytes, at_most=1000)
        start = time.perf_counter()
        reproduce_prediction(folder)
        yield Row("reproduce prediction, seconds on all cores", time.perf_counter() - start, at_most=300)


def _accuracy(train: str, test: str) -> Iterator[Row]:
    for name, machine, target in ("NPM5", mb.NPM, 0.365), ("FPM5", mb.FPM, 0.371):
        nnls = [machine(30_000, random_state=seed, **PAPER).fit(train).nnl(test) for seed in SEEDS]
        yield Row(f"{name}, the paper's settings: median NNL", np.median(nnls), at_most=target)
    models = [mb.NPM(30_000, random_state=seed).fit(train) for seed in SEEDS]
    yield Row("NPM5, defaults: median NNL", np.median([model.nnl(test) for model in models]), at_most=0.342)
    yield Row("NPM5, defaults: worst NNL", max(model.nnl(test) for model in models), at_most=0.355)
    channel = mb.Channel.uniform(0.1)
    for name, most, corrector in (
        ("CGR/PFA", 15, lambda model: mb.Corrector(model.to_automaton(), channel)),
        ("CGR/greedy search", 14, lambda model: mb.Corrector(model, channel, beam_width=100)),
    ):
        repairs = [measure_repairs(corrector(model), test[:1000]) for model in models]
        yield Row(f"{name}, defaults: median ratio", np.median([each.ratio for each in repairs]), 0.89)
        yield Row(f"{name}, defaults: median remaining", np.median([each.remaining for each in repairs]), at_most=most)
    sequence = feigenbaum(460_000)
    for size, published in (4, 0.667), (7, 0.333), (32, 0.083):
        nnls = [mb.FPM(size, random_state=seed).fit(sequence[:260_000]).nnl(sequence[260_000:]) for seed in range(15)]
        spread = f"{min(nnls):.3f} to {max(nnls):.3f} over 15 seeds"
        yield Row(
            f"Feigenbaum, {size} contexts: median NNL", np.median(nnls), published - 0.002, published + 0.002, spread
        )


def _speed(train: str) -> Iterator[Row]:
    codes = mb.Alphabet(LETTERS).encode(train)[0]
    model = mb.NPM(30_000, alphabet=LETTERS, random_state=0, n_jobs=1, **PAPER)
    ours = cpu_seconds(partial(model.fit, train))
    yield speedup(
        "NPM5 fit, to the script", ours, cpu_seconds(partial(scripted_npm, model.dynamics_, codes, 30_000)), 3
    )

    text = train[:400_000]
    for n_units in 5, 27:
        for size in 1000, 30_000:
            model = mb.NPM(size, n_units=n_units, random_state=0, n_jobs=1).fit(train)
            states, centres = model.states(text), model.cluster_centers_
            times = {name: cpu_seconds(partial(query, states), 2) for name, query in exact_searches(centres).items()}
            best, what = min(times, key=times.__getitem__), f"{n_units} units, {size:,} centres"
            ours = cpu_seconds(partial(model.clusters, text))
            yield speedup(f"Driving and assigning, {what}, to {best} assigning", ours, times[best], 2)
            nearest = cdist(states[::200], centres, "sqeuclidean").argmin(axis=1)
            yield Row(f"Wrong centres in 2,000, {what}", (nearest != model.clusters(text)[::200]).sum(), at_most=0)

    for n_units, length in (5, 1_000_000), (27, 400_000), (200, 50_000):
        net = mb.RecurrentDynamics.random(27, n_units, random_state=0)
        theirs = cpu_seconds(partial(drive, net.recurrent_weights, net.input_weights, codes[:length]))
        yield speedup(
            f"Driving {n_units} units, to numba", cpu_seconds(partial(net.states, codes[:length])), theirs, 2, length
        )

    bases = np.random.default_rng(0).choice(np.frombuffer(b"ACGT", np.uint8), 5_000_000).tobytes()
    ours, theirs = (cpu_seconds(partial(count, bases, 8)) for count in (mb.frequency_matrix, _bincount_words))
    yield speedup("Frequency CGR at k = 8, to numpy.bincount", ours, theirs, 3, len(bases))


def _bincount_words(bases: bytes, k: int) -> np.ndarray:
    codes = (np.frombuffer(bases, np.uint8) >> 1 & 3).astype(np.uint32)
    words = codes[: len(codes) - k + 1].copy()
    for shift in range(1, k):
        words <<= 2
        words |= codes[shift : shift + len(words)]
    return np.bincount(words, minlength=4**k)
