"""Where a model is surprised."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ..data.containers import column
from ..data.sequences import START, UNKNOWN, Input, read_separately
from ..models.base import Model
from ..runtime.arrays import Array, bounds_of, largest
from ..runtime.blocks import map_blocks, run_blocks, spans
from ..runtime.display import as_cell
from ..runtime.errors import require, require_count
from ..runtime.workers import Client

_IMPOSSIBLE = 1e4  # what a symbol of probability zero counts as in a sum, so that sums can be subtracted
_WINDOWS_PER_BLOCK = 2**16


@dataclass(frozen=True)
class Surprise:
    costs: Array  # of each symbol, in nats
    depths: Array | None  # of the context that predicted it: a VLMM's, or the dominant suffix of a machine's cluster
    windows: Array  # windows[i] is the mean of costs[i : i + window]


@dataclass(frozen=True)
class Anomaly:
    name: str
    start: int
    end: int
    surprise: float  # the mean cost of its symbols, in nats


def surprise(model: Model, sequence: Input, window: int = 1) -> Surprise:
    """How unexpected each symbol of one sequence is. A model with marks has one more, for the end."""
    require_count("window", window)
    codes = model.alphabet_.encode_one(sequence, finished=True).codes
    costs, depths = np.zeros(len(codes)), model.context_depths(codes)
    model.price_codes(codes, costs.__setitem__, model.n_jobs, False)
    means = np.empty(max(len(codes) - window + 1, 0))

    def average(block: slice) -> None:
        means[block] = _window_means(codes, costs, window, block)

    run_blocks(average, _window_blocks(codes, window), model.n_jobs)
    return Surprise(costs[1:], None if depths is None else depths[:-1], means[1:])


def anomalies(
    model: Model,
    X: Input,
    names: Iterable[object] | None = None,
    *,
    top: int = 10,
    window: int | None = None,
    client: Client = None,
) -> list[Anomaly]:
    """The sequences with the highest mean surprise, or with a `window`, such spans that do not overlap. Worst first."""
    require_count("top", top)
    sequences = model.alphabet_.encode(read_separately(X, model.alphabet_.unit))
    bounds = sequences.bounds
    labels = range(len(sequences)) if names is None else column(names, len(sequences), "names")
    if window is None:
        counted, lengths = sequences.counts(), np.diff(bounds) - 1 - model.alphabet_.marks
        means = -model.coded_log_likelihoods(sequences, client) / counted.clip(1)
        worst = [i for i in largest(np.where(counted, means, -np.inf), top).tolist() if counted[i]]
        return [Anomaly(str(labels[i]), 0, int(lengths[i]), float(means[i])) for i in worst]

    require_count("window", window)
    require(client is None, "a cluster ranks whole sequences; look for windows without one")
    codes, n_candidates = sequences.codes, 2 * top * window  # each span that is found rules out fewer than 2 windows
    costs = model.code_costs(codes, model.n_jobs)

    def candidates(block: slice) -> tuple[Array, Array]:
        means, covered = _window_means(codes, costs, window, block), codes[block.start : block.stop + window - 1]
        is_mark = (covered == START) | (covered == model.alphabet_.end) if model.alphabet_.marks else covered == START
        inside = np.flatnonzero((_window_sums(is_mark, window) == 0) & ~np.isnan(means))
        best = inside[largest(means[inside], n_candidates)]
        return block.start + best, means[best]

    of_blocks = map_blocks(candidates, _window_blocks(codes, window), model.n_jobs)
    places, means = map(np.concatenate, zip((np.empty(0, int), np.empty(0)), *of_blocks))
    found: list[Anomaly] = []
    taken, ranking = np.zeros(len(codes), bool), largest(means, n_candidates)
    for at, mean in zip(places[ranking].tolist(), means[ranking].tolist()):
        if len(found) < top and not taken[at]:
            taken[max(at - window + 1, 0) : at + window] = True
            owner = int(bounds.searchsorted(at)) - 1
            start = at - int(bounds[owner]) - 1
            found.append(Anomaly(str(labels[owner]), start, start + window, mean))
    return found


def as_bed(found: Iterable[Anomaly]) -> str:
    """BED lines, with the surprise as each feature's name. White space in a sequence's name becomes an underscore."""
    rows = ((as_cell("_".join(each.name.split())), each.start, each.end, each.surprise) for each in found)
    return "".join("{}\t{}\t{}\t{:.4f}\n".format(*row) for row in rows)


def _window_blocks(codes: Array, window: int) -> list[slice]:
    return spans(len(codes) - window + 1, max(_WINDOWS_PER_BLOCK, window))


def _window_means(codes: Array, costs: Array, window: int, starts: slice) -> Array:
    """Ambiguous residues do not count, and a window that is mostly such has no mean."""
    covered = slice(starts.start, starts.stop + window - 1)
    counted = _window_sums(codes[covered] >= UNKNOWN, window)
    sums = _window_sums(costs[covered].clip(max=_IMPOSSIBLE), window)
    return np.asarray(sums / np.where(2 * counted > window, counted, np.nan))


def _window_sums(values: Array, window: int) -> Array:
    running = bounds_of(values, np.int32 if values.dtype == bool else np.float64)
    return np.asarray(running[window:] - running[:-window])
