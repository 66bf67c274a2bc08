"""Next-symbol counts in a hierarchy of contexts: what every smoothing starts from."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from .._core.trie import run_sums
from ..runtime.arrays import Array
from ..runtime.errors import require


@dataclass(frozen=True)
class CountTree:
    """Sparse rows of counts. Each state links to a coarser one, whose counts include its own.

    States are numbered by depth, with the root first.
    """

    n_symbols: int
    levels: Array  # the states of depth d are levels[d]..levels[d + 1]
    link: Array
    first: Array  # the arcs of state s are first[s]..first[s + 1], sorted by symbol
    symbol: Array
    count: Array
    shorter: Array  # for each arc, the link's arc on the same symbol

    @property
    def n_states(self) -> int:
        return len(self.link)

    @property
    def depth(self) -> int:
        return len(self.levels) - 2

    def level_spans(self) -> list[slice]:
        return [slice(*pair) for pair in pairwise(self.levels.tolist())]

    def arcs_of(self, states: slice) -> slice:
        return slice(self.first[states.start], self.first[states.stop])

    def depths(self, states: Array) -> Array:
        return np.searchsorted(self.levels, states, "right") - 1

    def totals(self) -> Array:
        return run_sums(self.count, self.first)


def check_rows(first: Array, symbol: Array) -> None:
    """Check sparse rows from a file."""
    require(first[-1] == len(symbol) and np.all(np.diff(first) >= 0), "the rows' arcs do not add up")
    in_order = np.ones(len(symbol) + 1, bool)
    in_order[1:-1] = symbol[1:] > symbol[:-1]
    in_order[first] = True
    require(in_order.all(), "a row's symbols are out of order")
