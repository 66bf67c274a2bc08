"""Asking a model what comes next, what is missing, and how far it is from another."""

import heapq
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np

from ..correction.channel import Channel
from ..correction.corrector import Corrector
from ..data.sequences import START, Input, Sequences
from ..models.base import Model
from ..runtime.arrays import Array, Seed, largest, whole_seed
from ..runtime.errors import require, require_count
from .strands import on_either_strand

_MAX_EXPANSIONS = 200  # at each length; past this, the search for continuations is no longer exact
_FILLING_WIDTH = 256


def top_next(model: Model, context: Input = (), k: int = 5) -> list[tuple[Any, float]]:
    """The k likeliest next symbols, with their probabilities."""
    require_count("k", k)
    probabilities = model.next_proba(context)
    return [(model.alphabet_.symbols[code], float(probabilities[code])) for code in largest(probabilities, k)]


def continuations(model: Model, context: Input = (), length: int = 5, n: int = 5) -> list[tuple[Any, float]]:
    """The n likeliest continuations of `length` symbols, with their probabilities. A shorter one has ended."""
    require_count("length", length, maximum=10_000)
    require_count("n", n)
    alphabet = model.alphabet_
    found: list[tuple[Any, float]] = []
    history = alphabet.encode_one(context).codes
    # An entry is a path, and then its dearer siblings, which join the heap one by one.
    heap: list[tuple[float, tuple[int, ...], Iterator[tuple[float, int]]]] = [(0.0, (), iter(()))]
    n_expanded, most = [0] * length, max(_MAX_EXPANSIONS, n)

    def push_next(parent: tuple[int, ...], children: Iterator[tuple[float, int]]) -> None:
        for cost, code in islice(children, 1):
            heapq.heappush(heap, (cost, (*parent, code), children))

    while heap and len(found) < n:
        cost, codes, siblings = heapq.heappop(heap)
        ended = codes[-1:] == (alphabet.end,)
        if ended or len(codes) == length:
            found.append((alphabet.decode(np.array(codes[: len(codes) - ended], int)), float(np.exp(-cost))))
        elif n_expanded[len(codes)] < most:
            n_expanded[len(codes)] += 1
            probabilities = model.distribution_after(np.append(history, np.array(codes, np.int32)))
            best = largest(probabilities, min(most, int(np.count_nonzero(probabilities))))
            push_next(codes, zip((cost - np.log(probabilities[best])).tolist(), best.tolist()))
        elif alphabet.end is None:
            continue
        push_next(codes[:-1], siblings)
    return found


def fill_missing(model: Model, sequence: Input, missing: Any = "?") -> Any:
    """Replace each `missing` symbol so that the whole sequence is likeliest. The result has the input's type."""
    symbols = model.alphabet_.plain_symbols
    missing = missing[0] if isinstance(missing, bytes) and len(missing) == 1 else missing
    require(missing not in symbols, f"{missing!r} is in the model's alphabet, so it cannot stand for a missing symbol")
    require(type(missing) is type(symbols[0]), f"`missing` must be a symbol like {symbols[0]!r}, not {missing!r}")
    channel = Channel.from_matrix(np.ones((len(symbols), 1)), symbols, [missing])
    return Corrector(model, channel, beam_width=_FILLING_WIDTH, beam_threshold=20).correct(sequence).corrected


def distance_matrix(models: Sequence[Model], length: int = 50_000, random_state: Seed = 0) -> Array:
    """Each pair's symmetrised Kullback-Leibler rate, in nats per symbol, estimated from a sample of each model.

    A sample of `DNA` is as likely to come from either strand. The matrix is symmetric with a zero
    diagonal, as SciPy's `squareform` needs.
    """
    require_count("length", length)
    require(len({model.alphabet_ for model in models}) == 1, "the models must share one alphabet; give each the same")
    seed = whole_seed(random_state)
    samples = (_long_run(model, length, seed) for model in models)
    costs = -np.array([on_either_strand(models, sample, None).sum(axis=1) for sample in samples]) / length
    divergence = costs - costs.diagonal()[:, None]
    return np.asarray(((divergence + divergence.T) / 2).clip(0))


def distance(a: Model, b: Model, length: int = 50_000, random_state: Seed = 0) -> float:
    """The entry of `distance_matrix` for two models."""
    return float(distance_matrix([a, b], length, random_state)[0, 1])


def _long_run(model: Model, length: int, seed: int | None) -> Sequences:
    codes = model.draw_codes(length, seed)
    starts = np.append(0, np.flatnonzero(codes == model.alphabet_.end) + 1)
    return Sequences(np.insert(codes, starts, START), np.append(starts + np.arange(len(starts)), length + len(starts)))
