"""Choosing the context algorithm's cutoff from one grown tree."""

import math
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import Any, Literal

import numpy as np

from ..data.sequences import Input, Sequences
from ..models.copies import origins
from ..models.selection import divergences, greatest_below
from ..models.trie import Trie
from ..models.tuning import counts_in
from ..models.vlmm import VLMM
from ..runtime.arrays import Array, owners
from ..runtime.errors import require, require_choice, require_count

_LONGEST_PERIOD = 500


@dataclass(frozen=True)
class Selection:
    """The chosen model, and the whole path: an entry for every tree that some cutoff gives, from the root alone."""

    model: VLMM
    criterion: str
    cutoffs: Array
    n_contexts: Array
    log_likelihoods: Array  # of all the training symbols, unsmoothed
    scores: Array  # AIC, BIC, or the held-out NNL; lower is better

    @property
    def cutoff(self) -> float:
        """The one that was chosen."""
        return float(self.cutoffs[self.scores.argmin()])


def select_cutoff(
    X: Input,
    criterion: Literal["bic", "aic", "cv"] = "bic",
    *,
    min_cutoff: float | None = None,
    n_folds: int = 5,
    **params: Any,
) -> Selection:
    """Grow one tree at `min_cutoff`, and choose among all its prunings. `params` are those of `VLMM`.

    By default the path reaches a cutoff of half of what a context must gain to pay its penalty. Cross-validation holds
    out `n_folds` consecutive parts in turn, and smooths them by Laplace's rule.
    """
    require_choice("criterion", criterion, "bic", "aic", "cv")
    require_count("n_folds", n_folds, minimum=2, maximum=1000)
    require("cutoff" not in params, "the cutoff is what is chosen; min_cutoff bounds it")
    template = VLMM(**params)
    alphabet, sequences = template.encode_training(X)
    n_symbols, length = len(alphabet), max(sequences.n_symbols, 2)
    penalty = (n_symbols - 1) * (math.log(length) if criterion == "bic" else 2)  # for each context
    least = penalty / 4 if min_cutoff is None else min_cutoff
    grown = template.set_params(cutoff=least).fitted_copy(alphabet, sequences)
    trie, selected = grown.trie_, grown.selected_

    gains = np.where(selected, trie.totals() * divergences(trie, 0), -1)
    lasting = greatest_below(trie, gains)
    # Equal gains can differ by rounding, so the cutoffs lie midway between distinct ones.
    steps = np.unique(lasting[1:][selected[1:]].round(7))[::-1]
    cutoffs = np.concatenate([steps[:1] + 1, (steps[:-1] + steps[1:]) / 2, [least]])

    root = trie.count[: trie.first[1]]
    log_likelihoods = root @ np.log(root / root.sum()) + _sums_above(cutoffs, lasting[1:], gains[1:])
    n_contexts = 1 + _sums_above(cutoffs, lasting[1:], selected[1:]).astype(int)
    if criterion == "cv":
        scores = _held_out_costs(grown, sequences, cutoffs, n_folds) / length / alphabet.log_size
    else:
        # The cutoff at which a node has all its children, and predicts nothing.
        full_from = np.full(trie.n_states, np.inf)
        np.minimum.at(full_from, trie.link[1:], lasting[1:])
        n_full = _sums_above(cutoffs, full_from, np.bincount(trie.link[1:], minlength=trie.n_states) == n_symbols)
        scores = penalty * (n_contexts - n_full) - 2 * log_likelihoods

    cutoff = float(cutoffs[scores.argmin()])
    kept = selected & (lasting >= cutoff)
    kept[0] = True
    model = grown.with_contexts(kept).set_params(cutoff=cutoff)
    return Selection(model, criterion, cutoffs, n_contexts, log_likelihoods, scores)


def _sums_above(cutoffs: Array, keys: Array, values: Array) -> Array:
    """For each of the falling cutoffs, the sum of the values whose keys reach it."""
    first_reached = np.searchsorted(-cutoffs, -keys)
    return np.cumsum(np.bincount(first_reached, values, len(cutoffs) + 1)[:-1])


def _held_out_costs(model: VLMM, sequences: Sequences, cutoffs: Array, n_folds: int) -> Array:
    """Each fold is subtracted from the counts. On it, a node saves what it predicts better than its suffix.

    A copy is in its original's fold, unless the data is nothing but a short period.
    """
    trie, gamma, codes = model.trie_, model.gamma_, sequences.codes
    origin, rank = origins(sequences, trie.n_symbols), np.arange(len(codes))
    if origin is not None and np.count_nonzero(origin == rank) > _LONGEST_PERIOD:
        rank = np.cumsum(origin == rank).take(origin) - 1
    retrace, state_of = partial(trie.retrace, codes, model.end_code), owners(trie.first)
    costs = np.zeros(len(cutoffs))
    for begin, end in pairwise(np.linspace(0, rank.max() + 1, n_folds + 1, dtype=int).tolist()):
        held = counts_in(trie, retrace, np.flatnonzero((begin <= rank) & (rank < end) & (codes >= 0)), model.n_jobs)
        rest: Trie = replace(trie, count=trie.count - held)
        totals = rest.totals()
        gains = np.where(totals >= (model.min_count or 2), totals * divergences(rest, 0), -1)
        log_p = np.log((rest.count + gamma) / (totals[state_of] + gamma * trie.n_symbols))
        saved = np.bincount(state_of, held * (log_p - log_p[trie.shorter]), trie.n_states)
        costs -= held[: trie.first[1]] @ log_p[: trie.first[1]]
        costs -= _sums_above(cutoffs, greatest_below(rest, gains)[1:], saved[1:])
    return costs
