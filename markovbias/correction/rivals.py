"""Comparing each candidate with those that compete for one of its tokens."""

import numpy as np

from ..runtime.arrays import Array, bounds_of, ranges


class Rivals:
    """Candidate i touches the tokens from first[i] to stop[i], which lie between the `breaks`."""

    def __init__(self, breaks: Array, first: Array, stop: Array) -> None:
        begin, end = breaks.searchsorted([first - 1, stop])
        self._n_breaks, self._n_tokens = len(breaks), end - begin
        self._tokens, self._firsts = ranges(begin, self._n_tokens), bounds_of(self._n_tokens)[:-1]

    def total(self, values: Array) -> Array:
        """For each candidate, the sum over its rivals, itself included."""
        return self._greatest(np.bincount(self._tokens, values.repeat(self._n_tokens)))

    def behind_the_best(self, scores: Array) -> Array:
        best = np.full(self._n_breaks, -np.inf)
        np.maximum.at(best, self._tokens, scores.repeat(self._n_tokens))
        return np.asarray((self._greatest(best) - scores).clip(max=12))

    def _greatest(self, of_tokens: Array) -> Array:
        return np.asarray(np.maximum.reduceat(of_tokens.take(self._tokens), self._firsts))
