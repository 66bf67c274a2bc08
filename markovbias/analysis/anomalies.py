"""Where a model is surprised."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Array, owners
from ..errors import require, require_count
from ..models.base import Model
from ..sequences import UNKNOWN, Input
from ..workers import Client

_IMPOSSIBLE = 1e4  # what a symbol of probability zero counts as in a sum, so that sums can be subtracted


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
    costs, depths = model._costs(codes, model.n_jobs).astype(np.float64), model._context_depths(codes)
    return Surprise(costs[1:], None if depths is None else depths[:-1], _window_means(codes, costs, window)[1:])


def anomalies(
    model: Model,
    X: Input,
    names: Sequence[object] | None = None,
    *,
    top: int = 10,
    window: int | None = None,
    client: Client = None,
) -> list[Anomaly]:
    """The sequences with the highest mean surprise, or with a `window`, such spans that do not overlap. Worst first."""
    require_count("top", top)
    sequences = model.alphabet_.encode(X)
    bounds = sequences.bounds
    labels = list(range(len(sequences)) if names is None else names)
    require(len(labels) == len(sequences), f"there are {len(sequences):,} sequences, but {len(labels):,} names")
    lengths = np.diff(bounds) - 1 - model.alphabet_.marks
    if window is None:
        counted = sequences.counts()
        means = -model._log_likelihoods(sequences, client) / counted.clip(1)
        worst = [i for i in np.argsort(-means, kind="stable")[:top].tolist() if counted[i]]
        return [Anomaly(str(labels[i]), 0, int(lengths[i]), float(means[i])) for i in worst]

    require_count("window", window)
    require(client is None, "a cluster ranks whole sequences; look for windows without one")
    costs = model._costs(sequences.codes, model.n_jobs)
    means, owner = _window_means(sequences.codes, costs, window), owners(bounds)
    start = np.arange(len(means)) - bounds[owner[: len(means)]] - 1
    candidates = np.flatnonzero((start >= 0) & (start + window <= lengths[owner[: len(means)]]) & ~np.isnan(means))
    found: list[Anomaly] = []
    taken = np.zeros(len(costs), bool)
    for at in candidates[np.argsort(-means[candidates], kind="stable")[: 2 * top * window]].tolist():
        if len(found) < top and not taken[at]:
            taken[max(at - window + 1, 0) : at + window] = True
            found.append(Anomaly(str(labels[owner[at]]), int(start[at]), int(start[at]) + window, float(means[at])))
    return found


def as_bed(found: Iterable[Anomaly]) -> str:
    """BED lines, with the surprise as each feature's name. White space in a sequence's name becomes an underscore."""
    return "".join(f"{'_'.join(each.name.split())}\t{each.start}\t{each.end}\t{each.surprise:.4f}\n" for each in found)


def _window_means(codes: Array, costs: Array, window: int) -> Array:
    """Ambiguous residues do not count, and a window that is mostly such has no mean."""
    sums, counts = (
        np.append(0, np.cumsum(each, dtype=np.float64)) for each in (costs.clip(max=_IMPOSSIBLE), codes >= UNKNOWN)
    )
    counted = counts[window:] - counts[:-window]
    return np.asarray((sums[window:] - sums[:-window]) / np.where(2 * counted > window, counted, np.nan))
