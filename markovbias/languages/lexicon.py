"""Words with their costs, as a trie."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._core import words as kernel
from ..runtime.arrays import Array, bounds_of

WORD = re.compile(r"[^\W_]+(?:'[^\W_]+)*")


@dataclass(frozen=True)
class Lexicon:
    """A word's cost is minus the logarithm of its share of running text. Words are in lower case."""

    cells: Array  # the nodes of pyx/words.pyx, level by level, and one more to end the last one's children

    @staticmethod
    def of(shares: Mapping[str, float]) -> Lexicon:
        listed = sorted(word for word in shares if 0 < len(word) <= kernel.MAX_LENGTH)
        points = np.array(listed, f"<U{kernel.MAX_LENGTH + 1}").view(np.uint32).reshape(-1, kernel.MAX_LENGTH + 1)
        costs = -np.log(np.array([shares[word] for word in listed], np.float32))
        labels, n_children = [np.zeros(1, np.uint32)], []
        own, least = [np.full(1, np.inf)], [np.full(1, costs.min(initial=np.inf))]
        rows, parent, depth = np.arange(len(listed)), np.zeros(len(listed), int), 0
        while len(rows):
            label = points[rows, depth]
            is_first = np.append(True, (label[1:] != label[:-1]) | (parent[1:] != parent[:-1]))
            firsts, goes_on = np.flatnonzero(is_first), points[rows, depth + 1] > 0
            n_children.append(np.bincount(parent[firsts], minlength=len(labels[-1])))
            labels.append(label[firsts])
            own.append(np.where(goes_on, np.inf, costs[rows])[firsts])  # a word sorts before those that it starts
            least.append(np.minimum.reduceat(costs[rows], firsts))
            rows, parent, depth = rows[goes_on], (np.cumsum(is_first) - 1)[goes_on], depth + 1
        first = 1 + bounds_of(np.concatenate([*n_children, np.zeros(len(labels[-1]), int)]))
        cells = np.zeros((len(first), 4), np.int32)
        cells[:-1, 0], cells[:, 1] = np.concatenate(labels), first
        cells.view(np.float32)[:-1, 2:] = np.column_stack([np.concatenate(own), np.concatenate(least)])
        return Lexicon(cells)

    @cached_property
    def dearest(self) -> float:
        """About what its rarest words cost, going by the longest ones."""
        return min(float(np.median(self.cells[-1000:-1, 3].view(np.float32))), 20)

    def costs(self, lower: Array, start: Array, end: Array) -> Array:
        """Of these spans of lower-case code points. A word that is not listed costs infinity."""
        return kernel.word_costs(self.cells, lower, start, end)
