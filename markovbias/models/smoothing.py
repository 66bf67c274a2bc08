"""Turning a tree of counts into distributions."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from .._core import smooth as kernel
from ..runtime.arrays import Array, into_costs
from ..runtime.blocks import run_blocks, spans
from ..runtime.errors import require, require_choice
from ..runtime.storage import Record, checked_floats
from .counts import CountTree
from .table import Rows

SMOOTHINGS = ("auto", "kneser-ney", "laplace", "none")
WEIGHTS_SHAPE = (kernel.N_KINDS, 2, kernel.N_FEATURES)
_FALLBACK_DISCOUNTS = (0.5, 1.0, 1.5)
_STATES_PER_BLOCK = 2**15


def checked_gamma(smoothing: str, gamma: float | None, n_symbols: int) -> float:
    """Check a model's smoothing parameters, and return the count that Laplace's rule adds."""
    require_choice("smoothing", smoothing, *SMOOTHINGS)
    if gamma is None:
        return 1 / n_symbols
    require(smoothing == "laplace", 'gamma belongs to smoothing="laplace"')
    require(1e-20 < gamma < 1e20, f"gamma must be a positive number, not {gamma!r}")
    return float(gamma)


def stored_gamma(record: Record, n_symbols: int) -> float:
    """The gamma that a model was fitted with. Format 1 has only the parameters, which may have been set since."""
    params = record["params"]
    gamma = record.get("gamma", 0 if params.get("n_contexts") and params["smoothing"] == "none" else params["gamma"])
    require(gamma is None or 0 <= gamma < 1e20, "gamma is out of range")
    return 1 / n_symbols if gamma is None else float(gamma)


def counts_of(tree: CountTree, count: Array, total: Array, active: Array) -> kernel.Counts:
    return kernel.Counts(tree.first, tree.link, tree.shorter, count, total, active.view(np.uint8))


@dataclass(frozen=True)
class Smoothing:
    """Hierarchical with the `weights` of `pyx/smooth.pyx` for each depth; without them, `gamma` is added to counts."""

    gamma: float = 0
    weights: Array | None = None

    @staticmethod
    def untuned(name: str, gamma: float, tree: CountTree, active: Array) -> Smoothing:
        if name == "kneser-ney":
            return Smoothing(weights=_kneser_ney_weights(tree, active))
        return Smoothing(gamma if name == "laplace" else 0)

    def rows(self, tree: CountTree, active: Array, target: Array, n_jobs: int | None = 1) -> Rows:
        """States that are not `active` get their link's distribution."""
        if self.weights is None:
            flat, escape, probability = _additive(tree, active, self.gamma)
        else:
            flat, escape, probability = _hierarchical(tree, active, self.weights, n_jobs)
        return Rows(tree.first, tree.link, flat, into_costs(escape), tree.symbol, into_costs(probability), target)

    def to_record(self) -> Record:
        return {"gamma": self.gamma, "weights": self.weights}

    @staticmethod
    def from_record(record: Record) -> Smoothing:
        if record["weights"] is None:
            require(0 <= record["gamma"] < 1e20, "gamma is out of range")
            return Smoothing(float(record["gamma"]))
        weights = checked_floats(record, "weights", (len(record["weights"]), *WEIGHTS_SHAPE))
        require(weights.min() >= 0, "a smoothing weight is negative")
        return Smoothing(weights=weights)


def _additive(tree: CountTree, active: Array, gamma: float) -> tuple[Array, Array, Array]:
    """Eq. 8 of the correction paper, or plain frequencies if gamma is 0."""
    n_arcs, mass = np.diff(tree.first), tree.totals() + gamma * tree.n_symbols
    flat = active & (mass > 0)
    require(flat[0], "the root has no distribution")
    mass[~flat] = 1
    probability = ((tree.count + gamma) / mass.repeat(n_arcs)).astype(np.float32)
    for level in tree.level_spans():
        inherited = tree.first[level.start] + np.flatnonzero(~flat[level].repeat(n_arcs[level]))
        probability[inherited] = probability[tree.shorter[inherited]]
    return flat, np.where(flat, gamma / mass, 1).astype(np.float32), probability


def _hierarchical(tree: CountTree, active: Array, weights: Array, n_jobs: int | None) -> tuple[Array, Array, Array]:
    counts = counts_of(tree, tree.count, tree.totals(), active)
    probability, backoff = np.empty(len(tree.symbol), np.float32), np.empty(tree.n_states, np.float32)

    def smooth(first: int, of_depth: Array, block: slice) -> None:
        counts.smooth(first + block.start, first + block.stop, of_depth, 1 / tree.n_symbols, probability, backoff)

    for depth, level in enumerate(tree.level_spans()):
        work = partial(smooth, level.start, weights[min(depth, len(weights) - 1)])
        run_blocks(work, spans(level.stop - level.start, _STATES_PER_BLOCK), n_jobs)
    require(probability.min() > 0 and 0 < backoff.min() <= backoff.max() <= 1.001, "the counts contradict each other")
    backoff[0] /= tree.n_symbols
    flat = np.zeros(tree.n_states, bool)
    flat[0] = True
    return flat, backoff, probability


def _kneser_ney_weights(tree: CountTree, active: Array) -> Array:
    """Modified Kneser-Ney, with Chen and Goodman's three discounts for each depth."""
    distinct = counts_of(tree, tree.count, tree.totals(), active).continuation_counts
    weights = np.zeros((tree.depth + 1, *WEIGHTS_SHAPE), np.float32)
    sizes = np.arange(1, 4)
    for of_depth, level in zip(weights, tree.level_spans()):
        in_tree = active[level].repeat(np.diff(tree.first[level.start : level.stop + 1]))
        n = np.bincount(distinct[tree.arcs_of(level)][in_tree].clip(0, 5), minlength=6)[1:5]
        discounts = sizes - (sizes + 1) * n[0] / (n[0] + 2 * n[1]) * n[1:] / n[:3] if n.all() else np.zeros(3)
        one, two, more = discounts if discounts.min() > 0 else _FALLBACK_DISCOUNTS
        of_depth[:, 0, :5] = 1 - one, 1 - one, 2 - two, 3 - more, 1
        of_depth[:, 1, :4] = one, one, two, more
    return weights
