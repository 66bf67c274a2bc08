"""How often a document has each short string of characters, and where."""

from dataclasses import dataclass

import numpy as np

from .._core.confusions import hashes
from ..runtime.arrays import Array

_PLACE_BITS = np.uint64(22)  # a view is one chunk, or a batch of short documents


@dataclass(frozen=True)
class Phrases:
    length: int
    keys: Array  # sorted; the high bits of each string's hash, over its place

    @staticmethod
    def of(lower: Array, length: int) -> Phrases:
        places = np.arange(len(lower) - length + 1)
        return Phrases(length, np.sort(_hashes(lower, places, length) | places.astype(np.uint64)))

    def counts(self, lower: Array, starts: Array, *spans: tuple[Array, Array]) -> list[Array]:
        """For each span of the document, how often the string at each of `starts` in `lower` begins within it."""
        wanted = _hashes(lower, starts, self.length)
        order = np.argsort(wanted)  # a search in order stays in the processor's cache
        found = np.empty((len(spans), len(starts)), np.int64)
        for counts, span in zip(found, spans):
            first, stop = (self.keys.searchsorted((wanted | edge.astype(np.uint64))[order]) for edge in span)
            counts[order] = stop - first
        return list(found)


def _hashes(lower: Array, starts: Array, length: int) -> Array:
    return np.asarray(hashes(lower, starts, starts + length) >> _PLACE_BITS << _PLACE_BITS)
