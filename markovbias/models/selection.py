"""Which contexts belong in a prediction suffix tree."""

from bisect import bisect_left

import numpy as np

from .._core import closure, surprise
from ..data.sequences import START
from ..runtime.arrays import Array, largest
from .trie import Trie


def window_counts(codes: Array, max_depth: int, marks: bool) -> Array:
    """How many strings of each length, from 0 to `max_depth`, the data holds: the sum in eq. 7."""
    runs = np.diff(np.flatnonzero(codes < 0), append=len(codes)) - 1
    runs += marks & (codes[codes < 0] == START)  # the start mark is part of a string too
    lengths, repeats = np.unique(runs, return_counts=True)
    return np.array([(lengths - max(depth, 1) + 1).clip(0) @ repeats for depth in range(max_depth + 1)])


def divergences(trie: Trie, gamma: float) -> Array:
    return surprise.divergences(trie.first, trie.link, trie.shorter, trie.count, trie.totals(), gamma, trie.n_symbols)


def surprises(trie: Trie, windows: Array, gamma: float) -> Array:
    """Eq. 6 of the correction paper for every state, with eqs. 7 and 8. The root's is 0."""
    occurrences = trie.count[trie.parents()[1]]
    mass = gamma * trie.n_symbols + windows[: trie.depth + 1].repeat(np.diff(trie.levels))
    result: Array = (gamma + occurrences) / mass * divergences(trie, gamma)
    return result


def least_useful_count(codes: Array, windows: Array, epsilon: float, gamma: float, n_symbols: int) -> int:
    """How often a context must occur for any longer one to reach the surprise `epsilon`.

    Under a context with n symbols after it, one with c has no probability raised by more than the factor
    (g + n) / (g + c), where g = gamma |A|. It occurs c times, and at most once more for each end of a sequence.
    """
    n_ends, g = np.count_nonzero(codes < 0), gamma * n_symbols
    needed = epsilon * (g + windows[windows > 0].min())

    def can_pass(n: int) -> bool:
        c = np.arange(n + 1)
        return bool(np.max((gamma + np.minimum(c + n_ends, n)) * np.log((g + n) / (g + c))) >= needed)

    surely_enough = int(min(4 * (needed + g) + 8, windows[0] + 1))
    return bisect_left(range(surely_enough), True, lo=1, key=can_pass)


def with_suffixes(trie: Trie, marked: Array) -> Array:
    """The smallest tree that holds the `marked` states."""
    selected = marked.copy()
    selected[0] = True
    closure.spread_up(selected.view(np.uint8), trie.link)
    return selected


def greatest_below(trie: Trie, values: Array) -> Array:
    """The greatest value in each state's subtree."""
    greatest = values.astype(np.float64)
    closure.spread_up(greatest, trie.link)
    return greatest


def most_surprising(trie: Trie, selected: Array, surprise_of: Array, n_nodes: int) -> Array:
    """What is left after removing the least surprising leaf again and again.

    A node goes only after all its descendants, so it lasts as long as the most surprising of them.
    """
    lasting = greatest_below(trie, np.where(selected, surprise_of, -1))
    kept = np.zeros_like(selected)
    kept[largest(lasting, n_nodes)] = True
    return kept & selected


def closed(trie: Trie, selected: Array) -> tuple[Trie, Array]:
    """Keep the selected contexts and their prefixes, which an automaton passes through on its way to them."""
    kept = selected.copy()
    closure.spread_up(kept.view(np.uint8), trie.parents()[0])
    return (trie, selected) if kept.all() else (trie.restricted(kept), selected[kept])
