"""Fitting the weights of hierarchical smoothing to held-out pieces of the training data.

Nothing is counted twice: a piece is held out by subtracting it from the finished tree.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from .._core import smooth as kernel
from .._core.trie import run_sums
from ..data.sequences import Sequences
from ..runtime.arrays import Array, bounds_of
from ..runtime.blocks import map_blocks, spans
from .counts import CountTree
from .folds import Fold, folds_of
from .smoothing import WEIGHTS_SHAPE, Smoothing, counts_of

_EVENTS_PER_BLOCK, _SYMBOLS_PER_BLOCK = 2**12, 2**14
_N_ROUNDS = 28
_STEP_FACTORS = np.array([1, 1.2, 0.5])  # by the product of a gradient's last two signs
_N_DEPTHS = 24  # deeper states share the last depth's weights
_TYPICAL_WEIGHTS = np.array([[0.3, 0.5, 1, 1.6, 1, 0.02, 0.1, 1], [0.7, 0.7, 1, 1.4, 0.05, 0.01, 0.05, 0.5]])

type Retrace = Callable[[Array], tuple[Array, Array]]
"""Gives the states and the arcs at which the training symbols at some rising places were counted."""


@dataclass(frozen=True)
class TrainingData:
    """How a tree's counts came about."""

    sequences: Sequences
    retrace: Retrace
    active: Callable[[Array], Array]  # the states that the tree would have with these totals


class _Prior:
    """A Gaussian process over the logarithms of the weights, which ties states of similar depth and kind.

    Each class of states has a parameter for each weight, and a last one that scales all its escape weights.
    """

    def __init__(self, n_depths: int, n_symbols: int) -> None:
        depth, kind = np.divmod(np.arange(n_depths * kernel.N_KINDS), kernel.N_KINDS)
        distance, alike = abs(depth[:, None] - depth), kind[:, None] == kind
        self._weight_precision = np.linalg.inv(0.4 * (1 + np.exp(-distance / 6)) * (1 + alike / 2))
        self._scale_precision = np.linalg.inv(0.5 * (1 + alike) + np.exp(-distance / 3) * (1 + 0.3 * alike))
        # Trust compounds along a back-off chain. Small alphabets have long chains, and a context that occurs
        # wherever its suffix does (kinds 2 and 3) brings no new counts.
        bits = np.log2(max(n_symbols, 2))
        self._escape_scale = (1 + 6 / bits**2) * (1 + (kind >= 2) * 2 * depth / bits)
        self.shape = len(depth), 2 * kernel.N_FEATURES + 1

    def weights(self, parameters: Array) -> Array:
        weights: Array = _TYPICAL_WEIGHTS * np.exp(parameters[:, :-1]).reshape(-1, 2, kernel.N_FEATURES)
        weights[:, 1] *= (self._escape_scale * np.exp(parameters[:, -1]))[:, None]
        return weights.astype(np.float32)

    def gradient(self, parameters: Array, in_log_weights: Array) -> Array:
        """The posterior's gradient, given the likelihood's."""
        of_weights = np.einsum("ij,jk", self._weight_precision, parameters[:, :-1])
        of_scale = np.einsum("ij,j", self._scale_precision, parameters[:, -1])
        of_weights += in_log_weights.reshape(of_weights.shape)
        return np.column_stack([of_weights, of_scale + in_log_weights[:, 1].sum(axis=1)])


def tune_smoothing(tree: CountTree, data: TrainingData, n_jobs: int | None) -> Smoothing:
    """Maximise the posterior of the held-out symbols by resilient propagation, which needs no step size."""
    folds = map_blocks(
        lambda fold: _held_out_steps(tree, data, fold, n_jobs), folds_of(data.sequences, tree.n_symbols), n_jobs
    )
    n_steps, repeats, classes, of_state, of_arc = map(np.concatenate, zip(*folds))
    bounds, prior = bounds_of(n_steps), _Prior(min(tree.depth + 1, _N_DEPTHS), tree.n_symbols)
    parameters, last_sign, step = np.zeros(prior.shape), np.zeros(prior.shape), np.full(prior.shape, 0.3)

    def gradient_of(events: slice) -> Array:
        within = bounds[events.start : events.stop + 1]
        return kernel.held_out_gradient(within, repeats[events], classes, of_state, of_arc, weights, 1 / tree.n_symbols)

    for _ in range(_N_ROUNDS):
        weights = prior.weights(parameters)
        gradient = sum(map_blocks(gradient_of, spans(len(repeats), _EVENTS_PER_BLOCK), n_jobs))
        sign = np.sign(prior.gradient(parameters, gradient * weights))
        agreement = sign * last_sign
        step = np.minimum(step * _STEP_FACTORS.take(agreement.astype(int)), 1)
        last_sign = np.where(agreement < 0, 0, sign)
        parameters = (parameters - last_sign * step).clip(-12, 12)
    return Smoothing(weights=prior.weights(parameters).reshape(-1, *WEIGHTS_SHAPE))


def _held_out_steps(tree: CountTree, data: TrainingData, fold: Fold, n_jobs: int | None) -> tuple[Array, ...]:
    """For each distinct scored event its repeats and steps down the back-off chain; each step's class and features."""
    count = tree.count - counts_in(tree, data.retrace, fold.taken_out, n_jobs)
    total = run_sums(count, tree.first)
    active = data.active(total) & (total > 0)
    repeats, bounds, states, arcs = _back_off_chains(tree, data.retrace, fold.scored, n_jobs)
    repeats *= fold.weight
    kept = active[states]
    distinct, which = np.unique(states[kept], return_inverse=True)
    kind, of_state, of_arc = counts_of(tree, count, total, active).describe(distinct, arcs[kept])
    classes = tree.depths(distinct).clip(max=_N_DEPTHS - 1).astype(np.int32) * kernel.N_KINDS + kind
    return run_sums(kept.astype(np.int32), bounds), repeats, classes[which], of_state.take(which, axis=0), of_arc


def _retraced(retrace: Retrace, places: Array, n_jobs: int | None) -> Iterator[tuple[Array, Array]]:
    return map_blocks(lambda block: retrace(places[block]), spans(max(len(places), 1), _SYMBOLS_PER_BLOCK), n_jobs)


def counts_in(tree: CountTree, retrace: Retrace, places: Array, n_jobs: int | None) -> Array:
    """What the training symbols at these places added to each of the tree's counts."""
    counts = np.zeros_like(tree.count)
    for _, arcs in _retraced(retrace, places, n_jobs):
        np.add.at(counts, arcs, np.int32(1))
    kernel.add_to_shorter(counts, tree.shorter, tree.first[1])
    return counts


def _back_off_chains(tree: CountTree, retrace: Retrace, places: Array, n_jobs: int | None) -> tuple[Array, ...]:
    """How often each event is at the places, and every state and arc that counted it, deepest first."""
    states, arcs = map(np.concatenate, zip(*_retraced(retrace, places, n_jobs)))
    arcs, first, repeats = np.unique(arcs, return_index=True, return_counts=True)
    states = states[first]
    bounds = bounds_of(tree.depths(states) + 1)
    all_states, all_arcs = np.empty((2, bounds[-1]), np.int32)
    at = bounds[:-1]
    while len(at):
        all_states[at], all_arcs[at] = states, arcs
        more = np.flatnonzero(states)
        at, states, arcs = at[more] + 1, tree.link[states[more]], tree.shorter[arcs[more]]
    return repeats.astype(np.float32), bounds, all_states, all_arcs
