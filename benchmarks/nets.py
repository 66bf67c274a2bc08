"""Elman nets, beside an online PyTorch loop and RTRL in numba; and the bias paper's claims."""

import tempfile
import time
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path

import numba
import numpy as np
import torch
from harness import Row, cpu_seconds, speedup

import markovbias as mb
from markovbias.papers import VOCABULARY, Language, reproduce_bias
from markovbias.papers.bias import EPOCHS


@numba.njit(fastmath=True)
def numba_epoch(recurrent, hidden, output, state, codes):
    """The same updates as ours, in plain loops that numba can vectorise."""
    n, n_columns = recurrent.shape
    layers = recurrent.ravel(), hidden.ravel(), output.ravel()
    speeds = np.zeros(recurrent.size), np.zeros(hidden.size), np.zeros(output.size)
    slopes = np.zeros(recurrent.size), np.zeros(hidden.size), np.zeros(output.size)
    old, new = np.zeros((n, recurrent.size)), np.zeros((n, recurrent.size))
    r, h, o, previous = np.append(state, 1.0), np.ones(len(hidden) + 1), np.zeros(len(output)), np.zeros(n)
    h_error, r_error = np.zeros(len(h)), np.zeros(n + 1)
    for code in codes:
        for weights, below, above in (hidden, r, h), (output, h, o):
            for i in range(len(weights)):
                total = 0.0
                for j in range(len(below)):
                    total += weights[i, j] * below[j]
                above[i] = 1 / (1 + np.exp(-total))
        h_error[:], r_error[:], slopes[0][:] = 0, 0, 0
        for i in range(len(o)):
            delta = (o[i] - (i == code)) * o[i] * (1 - o[i])
            for j in range(len(h)):
                h_error[j] += delta * output[i, j]
                slopes[2][i * len(h) + j] = delta * h[j]
        for i in range(len(hidden)):
            delta = h_error[i] * h[i] * (1 - h[i])
            for j in range(n + 1):
                r_error[j] += delta * hidden[i, j]
                slopes[1][i * (n + 1) + j] = delta * r[j]
        for i in range(n):
            _add_scaled(slopes[0], r_error[i], old[i])
        for k in range(3):
            flat, speed, slope = layers[k], speeds[k], slopes[k]
            for j in range(len(flat)):
                speed[j] = 0.05 * speed[j] - 0.05 * slope[j]
                flat[j] += speed[j]
        previous[:], new[:] = r[:n], 0
        for i in range(n):
            total = recurrent[i, n + code] + recurrent[i, -1]
            for j in range(n):
                total += recurrent[i, j] * previous[j]
            r[i] = 1 / (1 + np.exp(-total))
            gain = r[i] * (1 - r[i])
            for j in range(n):
                _add_scaled(new[i], gain * recurrent[i, j], old[j])
            for j in range(n):
                new[i, i * n_columns + j] += gain * previous[j]
            new[i, i * n_columns + n + code] += gain
            new[i, (i + 1) * n_columns - 1] += gain
        old, new = new, old
    return recurrent


@numba.njit(fastmath=True, inline="always")
def _add_scaled(total, factor, row):
    for j in range(len(total)):
        total[j] += factor * row[j]


def torch_epoch(codes: np.ndarray) -> None:
    """One step of back-propagation for each symbol, which is less work than RTRL."""
    torch.set_num_threads(1)
    recurrent, one_hot, state = torch.nn.Linear(27, 10), torch.eye(17), torch.rand(10)
    readout = torch.nn.Sequential(
        torch.nn.Linear(10, 10), torch.nn.Sigmoid(), torch.nn.Linear(10, 17), torch.nn.Sigmoid()
    )
    optimiser = torch.optim.SGD([*recurrent.parameters(), *readout.parameters()], lr=0.05, momentum=0.05)
    for code, following in pairwise(codes):
        state = recurrent(torch.cat([state.detach(), one_hot[code]])).sigmoid()
        optimiser.zero_grad()
        ((readout(state) - one_hot[following]) ** 2 / 2).sum().backward()
        optimiser.step()


def measure(data: Path | None) -> Iterator[Row]:
    train = Language("centre-embedding").generate(5000, 0)
    net = mb.ElmanRNN(n_epochs=0, alphabet=VOCABULARY, unit="token", random_state=0).fit(train)
    codes, first_weights, state = net.alphabet_.encode(train)[0], net.weights_, net._initial_state

    def peer() -> np.ndarray:
        return numba_epoch(*(layer.copy() for layer in first_weights), state, codes)

    ours = cpu_seconds(partial(net.set_params(n_epochs=1).fit, train), 5)
    yield Row(
        "Weights after an epoch: largest difference from numba's", abs(net.weights_[0] - peer()).max(), at_most=1e-9
    )
    yield speedup("Training, to RTRL in numba", ours, cpu_seconds(peer, 5), 2, len(codes))
    theirs = cpu_seconds(partial(torch_epoch, codes[:3000])) * len(codes) / 3000
    yield speedup("Training, to an online PyTorch loop", ours, theirs, 100, len(codes))

    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        reports = reproduce_bias(folder)
    yield Row("reproduce bias, seconds on all cores", time.perf_counter() - start, at_most=300)
    for language, report in reports.items():
        name = language.recursion
        nnl = {(row.model, row.stage and EPOCHS[row.stage], row.n_contexts): row.mean for row in report.rows}
        untrained, best = nnl["NPM", 0, 40], min(row.mean for row in report.curve("NPM", report.last_stage))
        yield Row(f"{name}: mean sentence length", len(language.generate(5000, 0)) / 5000, 4.6, 4.8)
        for what, other, bound in (
            ("the FPM", nnl["FPM", None, 40], 0.03),
            ("10 epochs", nnl["own output", 10, None], 0.04),
        ):
            yield Row(
                f"{name}: untrained NPM, less {what}",
                untrained - other,
                -bound,
                bound,
                f"{untrained:.3f} and {other:.3f}",
            )
        floor = language.entropy_floor
        yield Row(
            f"{name}: best NPM after 60 epochs, less the floor",
            best - floor,
            -0.005,
            0.02,
            f"{best:.3f} and {floor:.3f}",
        )
