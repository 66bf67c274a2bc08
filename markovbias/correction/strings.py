"""Many short strings in one array, so that NumPy and the kernels can work on them all at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._core.confusions import hashes
from ..data.sequences import code_points, text_of
from ..runtime.arrays import Array, bounds_of, owners, ranges


@dataclass(frozen=True)
class Strings:
    """String i is points[bounds[i]:bounds[i + 1]]."""

    points: Array
    bounds: Array

    @staticmethod
    def of(texts: Sequence[str]) -> Strings:
        sizes = np.fromiter(map(len, texts), int, len(texts))
        return Strings(code_points("".join(texts)).astype(np.uint32), bounds_of(sizes, np.int64))

    @staticmethod
    def cut(source: Array, *spans: tuple[Array, Array]) -> Strings:
        """Each string is its part of every span of `source`, in turn."""
        starts = np.column_stack([start for start, _ in spans])
        sizes = np.column_stack([end for _, end in spans]) - starts
        return Strings(source.take(ranges(starts.ravel(), sizes.ravel())), bounds_of(sizes.sum(axis=1), np.int64))

    @staticmethod
    def chained(parts: Sequence[Strings]) -> Strings:
        sizes = np.concatenate([part.sizes for part in parts])
        return Strings(np.concatenate([part.points for part in parts]), bounds_of(sizes, np.int64))

    @property
    def start(self) -> Array:
        return self.bounds[:-1]

    @property
    def end(self) -> Array:
        return self.bounds[1:]

    @property
    def sizes(self) -> Array:
        return self.bounds[1:] - self.bounds[:-1]

    @cached_property
    def owner(self) -> Array:
        """Of each point."""
        return owners(self.bounds)

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def take(self, which: Array) -> Strings:
        return Strings.cut(self.points, (self.start[which], self.end[which]))

    def hashes(self) -> Array:
        return hashes(self.points, self.start, self.end)

    def sums(self, values: Array) -> Array:
        """Of a value for each point."""
        return np.bincount(self.owner, values, len(self))

    def texts(self) -> list[str]:
        text, bounds = text_of(self.points), self.bounds.tolist()
        return list(map(text.__getitem__, map(slice, bounds, bounds[1:])))


def paired(first: Array, second: Array) -> Array:
    """One hash for two hashes or numbers."""
    mixed = first.astype(np.uint64) * np.uint64(0xD6E8FEB86659FD93)
    return np.asarray((mixed ^ mixed >> np.uint64(32)) + second.astype(np.uint64))


@dataclass(frozen=True)
class Tally:
    """How often each of some keys occurs."""

    keys: Array  # sorted
    counts: Array

    @staticmethod
    def of(keys: Array) -> Tally:
        return Tally(*np.unique(keys, return_counts=True))

    def __getitem__(self, keys: Array) -> Array:
        if not len(self.keys):
            return np.zeros(len(keys), self.counts.dtype)
        at = self.keys.searchsorted(keys).clip(max=len(self.keys) - 1)
        return np.asarray(self.counts.take(at) * (self.keys.take(at) == keys))

    def __add__(self, other: Tally) -> Tally:
        keys, which = np.unique(np.append(self.keys, other.keys), return_inverse=True)
        return Tally(keys, np.bincount(which, np.append(self.counts, other.counts), len(keys)))
