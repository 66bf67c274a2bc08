"""The trie of contexts that occur in the training data.

Its states are closed under dropping the oldest symbol (`link`) and the newest, so it is at once a suffix tree of
contexts and an automaton.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from .._core import trie as kernel
from ..data.sequences import MAX_LENGTH, START
from ..runtime.arrays import Array, bounds_of, owners
from ..runtime.blocks import map_blocks, spans
from ..runtime.errors import require
from ..runtime.storage import Record, checked_flags, checked_integers
from .counts import CountTree, check_rows

MAX_ARCS = 2**30
MAX_DEPTH = 1000
_STATES_PER_BLOCK = 2**15
_OCCURRENCES_PER_BLOCK = 2**18


@dataclass(frozen=True)
class Trie(CountTree):
    target: Array  # the longest context that is a state, after taking each arc

    def grown(self) -> Array:
        """Which arcs lead one level deeper. In order, they are the arcs into states 1, 2, 3, ..."""
        return np.concatenate([self.target[self.arcs_of(level)] >= level.stop for level in self.level_spans()])

    def parents(self) -> tuple[Array, Array]:
        """For each state, its context without the newest symbol, and the arc from there. The root has zeros."""
        arcs = np.concatenate([[0], np.flatnonzero(self.grown())])
        return owners(self.first)[arcs], arcs

    def retrace(self, codes: Array, end: int | None, places: Array) -> tuple[Array, Array]:
        """The state and the arc at which the training symbol at each of the rising `places` was counted."""
        start = 0 if end is None else self.target[self.first[1] - 1]
        return kernel.retrace(self.first, self.symbol, self.target, codes, places, start, self.depth)

    def restricted(self, kept: Array) -> Trie:
        """The trie of the states `kept`, which must be closed as the trie's own are."""
        n_arcs = np.diff(self.first)
        arcs = np.repeat(kept, n_arcs)
        grown = self.grown()[arcs] & kept[self.target[arcs]]
        return _assemble(self.n_symbols, n_arcs[kept], self.symbol[arcs], self.count[arcs], grown, 1)

    def to_record(self) -> Record:
        return {"n_arcs": np.diff(self.first), "symbol": self.symbol, "count": self.count, "grown": self.grown()}

    @staticmethod
    def from_record(record: Record, n_symbols: int) -> Trie:
        symbol = checked_integers(record, "symbol", below=n_symbols)
        count = checked_integers(record, "count", len(symbol))
        grown = checked_flags(record, "grown", len(symbol))
        n_arcs = checked_integers(record, "n_arcs", int(np.count_nonzero(grown)) + 1)
        check_rows(bounds_of(n_arcs, np.int64), symbol)
        require(n_arcs[0] and count.min() > 0, "a count is missing")
        require(count[: n_arcs[0]].sum() <= MAX_LENGTH, "the counts are more than any data could give")
        return _assemble(n_symbols, n_arcs, symbol, count, grown, None)


class _Builder:
    """Adds one depth at a time: first its arcs, then the states that some of them lead to."""

    def __init__(self, capacity: int, n_jobs: int | None) -> None:
        self.n_jobs = n_jobs
        self.levels = [0, 1]
        self.n_arcs = 0
        # Untouched pages cost no memory, so the capacity can be generous.
        self.link, self.first, self.symbol, self.count, self.shorter, self.target = (
            np.empty(capacity + 2, np.int32) for _ in range(6)
        )
        self.link[0] = self.first[0] = 0

    def add_arcs(self, n_arcs: Array, symbol: Array, count: Array) -> slice:
        begin, end = self.levels[-2:]
        arcs = slice(self.n_arcs, self.n_arcs + len(symbol))
        require(arcs.stop <= MAX_ARCS, f"the tree has over {MAX_ARCS:,} counts; lower max_depth or raise min_count")
        self._reserve(arcs.stop + 2)
        self.first[begin : end + 1] = bounds_of(n_arcs) + arcs.start
        self.symbol[arcs], self.count[arcs], self.n_arcs = symbol, count, arcs.stop

        def match(block: slice) -> bool:
            arrays = self.first, self.link, self.symbol, self.shorter
            return kernel.match_arcs(*arrays, begin + block.start, begin + block.stop)

        complete = all(map_blocks(match, spans(end - begin, _STATES_PER_BLOCK), self.n_jobs))
        require(complete, "a context has a symbol that its suffix lacks")
        return arcs

    def add_states(self, arcs: slice, grown: Array) -> int:
        begin = self.levels[-1]
        end = begin + int(np.count_nonzero(grown))
        kernel.link_children(grown.view(np.uint8), self.shorter, self.target, self.link[begin:end], arcs.start, begin)
        if end > begin:
            require(self.link[begin:end].min() >= self.levels[-2], "a context's suffix is missing")
            self.levels.append(end)
        return end - begin

    def finish(self, n_symbols: int) -> Trie:
        n_states = self.levels[-1]
        by_arc = (array[: self.n_arcs] for array in (self.symbol, self.count, self.shorter, self.target))
        return Trie(n_symbols, np.array(self.levels), self.link[:n_states], self.first[: n_states + 1], *by_arc)

    def _reserve(self, size: int) -> None:
        if size > len(self.link):
            for name in ("link", "first", "symbol", "count", "shorter", "target"):
                larger = np.empty(2 * size, np.int32)
                larger[: self.n_arcs + 2] = getattr(self, name)[: self.n_arcs + 2]
                setattr(self, name, larger)


def _assemble(n_symbols: int, n_arcs: Array, symbol: Array, count: Array, grown: Array, n_jobs: int | None) -> Trie:
    builder = _Builder(len(symbol), n_jobs)
    while True:
        require(len(builder.levels) - 2 <= MAX_DEPTH, "the trie is too deep")
        sizes = n_arcs[slice(*builder.levels[-2:])]
        arcs = slice(builder.n_arcs, builder.n_arcs + int(sizes.sum()))
        builder.add_arcs(sizes, symbol[arcs], count[arcs])
        if not builder.add_states(arcs, grown[arcs]):
            require(builder.levels[-1] == len(n_arcs), "the trie has states that nothing leads to")
            return builder.finish(n_symbols)


@dataclass(frozen=True)
class Growth:
    """A context becomes a state if it, and its suffix one symbol shorter, occur often enough."""

    max_depth: int
    min_count: int = 1
    min_link_count: int = 1
    end: int | None = None  # the end mark, which as a context's first symbol stands for the start


def grow_trie(
    codes: Array, n_symbols: int, growth: Growth, n_jobs: int | None, advance: Callable[[int], object]
) -> Trie:
    """Count the contexts in `codes`. None crosses a negative code."""
    occurrences = kernel.first_occurrences(codes, -1 if growth.end is None else growth.end)
    if growth.end is not None:
        codes = np.where(codes == START, np.int32(growth.end), codes)
    begins, sizes = np.zeros(1, np.int32), np.array([len(occurrences)], np.int32)
    builder = _Builder(min(3 * len(codes), MAX_ARCS), n_jobs)

    def split(groups: slice) -> tuple[Array, ...]:
        return kernel.split_groups(occurrences, begins[groups], sizes[groups], codes, depth, n_symbols)

    for depth in range(growth.max_depth + 1):
        parts = map_blocks(split, _balanced_spans(sizes), n_jobs)
        n_arcs, symbol, count, starts = map(np.concatenate, zip(*parts))
        arcs = builder.add_arcs(n_arcs, symbol, count)
        grown = (count >= growth.min_count) & (depth < growth.max_depth)
        if depth and growth.min_link_count > growth.min_count:
            grown &= builder.count.take(builder.shorter[arcs]) >= growth.min_link_count
        if depth and growth.end is not None:
            grown &= symbol != growth.end
        advance(1)
        if not builder.add_states(arcs, grown):
            break
        kept = np.flatnonzero(grown)
        begins, sizes = starts.take(kept), count.take(kept)
    return builder.finish(n_symbols)


def _balanced_spans(sizes: Array) -> list[slice]:
    bounds = bounds_of(sizes)
    cuts = np.searchsorted(bounds, np.arange(0, bounds[-1], _OCCURRENCES_PER_BLOCK, dtype=np.int32))
    return [slice(*pair) for pair in pairwise(sorted({*cuts.tolist(), len(sizes)}))]
