"""Sparse rows of costs with back-off, packed for the kernels."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from .._core import walk
from ..runtime.arrays import Array, bounds_of
from ..runtime.blocks import run_blocks, spans
from ..runtime.errors import require
from ..runtime.storage import Record, checked_flags, checked_floats, checked_integers
from .counts import check_rows

_STATES_PER_BLOCK = 2**17
_LONGEST_CHAIN_BITS = 10  # kernels recurse along a chain


@dataclass(frozen=True)
class Rows:
    """A symbol without an arc costs the state's `escape`, plus its cost at the `link` unless the state is `flat`.

    State 0 is the root, and is flat. Every other state comes after its link.
    """

    first: Array
    link: Array
    flat: Array
    escape: Array
    symbol: Array
    cost: Array
    target: Array

    def pack(self, n_symbols: int, n_jobs: int | None = 1) -> Table:
        cells = np.empty((len(self.link) + len(self.symbol), 3), np.int32)
        arrays = self.first, self.link, self.flat.view(np.uint8), self.escape, self.symbol, self.target, self.cost
        blocks = spans(len(self.link), _STATES_PER_BLOCK)
        run_blocks(lambda block: walk.pack(*arrays, block.start, block.stop, cells), blocks, n_jobs)
        walk.shorten_links(cells)
        return Table(n_symbols, self.first, cells)


@dataclass(frozen=True)
class Table:
    """Rows in the layout of `_core/table.pxd`, where a state is known by its offset."""

    n_symbols: int
    first: Array
    cells: Array

    @property
    def n_states(self) -> int:
        return len(self.first) - 1

    @cached_property
    def offsets(self) -> Array:
        return self.first[:-1] + np.arange(self.n_states, dtype=np.int32)

    @cached_property
    def head_bits(self) -> Array:
        """A bit for each cell, set where a state starts."""
        is_head = np.zeros(len(self.cells), bool)
        is_head[self.offsets] = True
        return np.packbits(is_head, bitorder="little")

    def links(self) -> Array:
        links = self.cells[self.offsets, 0]
        return self.states_at(np.where(links < 0, ~links, links))

    def follow(self, offsets: ArrayLike, symbols: ArrayLike) -> tuple[Array, Array]:
        """The cost and the target's offset for each pair of a state's offset and a symbol, broadcast together."""
        pairs = np.broadcast_arrays(np.asarray(offsets, np.int32), np.asarray(symbols, np.int32))
        costs, targets = walk.follow_each(self.cells, *(side.flatten() for side in pairs))
        return costs.reshape(pairs[0].shape), targets.reshape(pairs[0].shape)

    def distribution(self, offset: int) -> Array:
        probabilities: Array = np.exp(-walk.row_costs(self.cells, offset, self.n_symbols), dtype=np.float64)
        probabilities /= probabilities.sum()
        return probabilities

    def dense(self, states: Array) -> tuple[Array, Array]:
        """The cost and the next state of every symbol, in a row for each of `states`."""
        costs, targets = self.follow(self.offsets[states, None], np.arange(self.n_symbols))
        return costs, self.states_at(targets)

    def to_record(self) -> Record:
        heads, arcs = self.cells[self.offsets], np.delete(self.cells, self.offsets, axis=0)
        return {
            "n_arcs": heads[:, 1],
            "link": self.links(),
            "flat": heads[:, 0] < 0,
            "escape": heads[:, 2].view(np.float32),
            "symbol": arcs[:, 0],
            "target": self.states_at(arcs[:, 1]),
            "cost": arcs[:, 2].view(np.float32),
        }

    @staticmethod
    def from_record(record: Record, n_symbols: int) -> Table:
        n_arcs = checked_integers(record, "n_arcs")
        symbol = checked_integers(record, "symbol", below=n_symbols)
        check_rows(bounds_of(n_arcs, np.int64), symbol)
        n_states = len(n_arcs)
        link = checked_integers(record, "link", n_states)
        flat = checked_flags(record, "flat", n_states)
        require(flat[0] and np.all(link < np.arange(n_states).clip(1)), "the back-off links do not lead to the root")
        far = link
        for _ in range(_LONGEST_CHAIN_BITS):
            far = far.take(far) if far.any() else far
        require(not far.any(), "a chain of back-off links is too long")
        escape = checked_floats(record, "escape", link.shape, infinite=True)
        cost = checked_floats(record, "cost", symbol.shape, infinite=True)
        target = checked_integers(record, "target", len(symbol), below=n_states)
        return Rows(bounds_of(n_arcs), link, flat, escape, symbol, cost, target).pack(n_symbols)

    def states_at(self, offsets: Array) -> Array:
        return np.searchsorted(self.offsets, offsets).astype(np.int32)
