"""Words with their costs, as a trie."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from .._core import words as kernel
from ..runtime.arrays import Array, bounds_of
from .cache import cached

WORD = re.compile(r"[^\W_]+(?:'[^\W_]+)*")


@dataclass(frozen=True)
class Lexicon:
    """A word's cost is minus the logarithm of its share of running text. Words are in lower case."""

    cells: Array  # the nodes of pyx/words.pyx, level by level, and one more to end the last one's children

    @staticmethod
    def of(shares: Mapping[str, float]) -> "Lexicon":
        listed = sorted(word for word in shares if 0 < len(word) <= kernel.MAX_LENGTH)
        points = np.array(listed, f"<U{kernel.MAX_LENGTH + 1}").view(np.uint32).reshape(-1, kernel.MAX_LENGTH + 1)
        costs = -np.log(np.array([shares[word] for word in listed], np.float32))
        labels, n_children = [np.zeros(1)], []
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

    def costs(self, lower: Array, start: Array, end: Array) -> Array:
        """Of these spans of lower-case code points. A word that is not listed costs infinity."""
        return kernel.word_costs(self.cells, lower, start, end)


@cache
def word_list(language: str) -> Lexicon:
    """`wordfreq`'s words. Importing it takes longer than correcting a page, so that is done only to fill the cache."""

    def build() -> dict[str, Array]:
        import wordfreq

        shares = wordfreq.get_frequency_dict(language)
        words = {word: share for word, share in shares.items() if word.replace("'", "").isalpha()}
        return {"cells": Lexicon.of(words).cells}

    spec = find_spec("wordfreq")
    if spec is None or spec.origin is None:
        raise ImportError("correcting text needs wordfreq; run `pip install .` in the markovbias checkout")
    return Lexicon(cached(f"words-{language}", Path(spec.origin), build)["cells"])
