"""Deterministic probabilistic automata with back-off."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from .._core import closure, walk
from .._core.belief import Belief
from .._core.machine import AutomatonMachine, Machine
from .._core.steps import AutomatonSteps, Steps
from ..data.alphabet import UNKNOWN_COST, Alphabet
from ..runtime.arrays import Array, bounds_of
from ..runtime.blocks import spans
from ..runtime.errors import require, require_count
from ..runtime.storage import Record
from .base import CostJob, Model
from .stationary import stationary_distribution
from .table import Rows, Table
from .trie import MAX_DEPTH, Trie

MAX_FULL_DEGREE_ARCS = 2**27
_SYMBOLS_PER_BLOCK = 2**16


@dataclass(frozen=True)
class Graph:
    """A finite machine with every arc spelled out, as exact decoding needs it."""

    states: Array  # the machine's own name for each state of the graph
    source: Array
    target: Array
    label: Array
    cost: Array
    emissions: Array | None = None  # each label's cost for each symbol; without it, a label is a symbol


class FiniteModel(Model):
    """A model with finitely many states."""

    @property
    def n_states(self) -> int:
        """How many states it has."""
        raise NotImplementedError

    def to_automaton(self) -> Self:
        """Itself."""
        return self

    def graph(self) -> Graph:
        raise NotImplementedError

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {self.n_states:,} states over {len(self.alphabet_):,} symbols>"


class Automaton(FiniteModel, kind="automaton"):
    """A deterministic automaton whose state depends on the last `memory` symbols. See `VLMM.to_automaton`."""

    def __init__(self, alphabet: Alphabet, table: Table, memory: int, unknown_cost: float = UNKNOWN_COST) -> None:
        self.alphabet_ = alphabet
        self.memory = memory
        self.table, self._unknown_cost = table, unknown_cost
        # One mark serves both ends: a sequence starts in the state that follows an end.
        self._start = int(table.follow(0, [len(alphabet) - 1])[1][0]) if alphabet.marks else 0

    @property
    def n_states(self) -> int:
        return self.table.n_states

    def transitions(self) -> tuple[Array, Array]:
        """The probability and the next state for every state and symbol, as two dense arrays. State 0 is the root."""
        costs, targets = self.table.dense(np.arange(self.n_states))
        return np.exp(-costs, dtype=np.float64), targets

    def stationary_distribution(self) -> Array:
        """The share of time that a long run from the start spends in each state."""
        table = self.table
        return stationary_distribution(
            lambda mass: closure.flow(table.cells, table.offsets, table.n_symbols, mass), self.n_states
        )

    def machine(self, merge: bool = False) -> Machine:
        return AutomatonMachine(self.table.cells, len(self.alphabet_), self._start)

    def _steps(self) -> Steps:
        alphabet, table = self.alphabet_, self.table
        return AutomatonSteps(alphabet, alphabet.code_of, table.cells, table.head_bits, self._start, self._unknown_cost)

    def _cost_jobs(self, codes: Array) -> Iterator[CostJob]:
        price = partial(walk.walk, self.table.cells, self._start, self.memory, self._unknown_cost, codes)
        return ((block, partial(price, block.start, block.stop)) for block in spans(len(codes), _SYMBOLS_PER_BLOCK))

    def _belief_after(self, codes: Array) -> Belief:
        return super()._belief_after(codes[-1 - self.memory :])

    def distribution_after(self, codes: Array) -> Array:
        last = slice(len(codes) - 1, len(codes))
        return self.table.distribution(self._offsets_after(codes, last)[0])

    def _offsets_after(self, codes: Array, block: slice) -> Array:
        offsets = np.empty(block.stop - block.start, np.int32)
        walk.walk(self.table.cells, self._start, self.memory, 0, codes, block.start, block.stop, offsets)
        return offsets

    def symbol_frequencies(self) -> Array:
        # The root's own distribution is tuned for backing off, so this looks at where a short run goes.
        drawn = self.draw_codes(2**11, 0)
        counts = np.bincount(drawn, minlength=len(self.alphabet_)) + 50 * self.next_proba()
        return np.asarray(counts / counts.sum())

    def graph(self) -> Graph:
        # In depth-first order, the states that share a suffix, and so a target, are neighbours.
        place = closure.preorder(self.table.links())
        order = np.argsort(place)
        costs, targets = self.table.dense(order)
        source, label = np.indices(costs.shape).reshape(2, -1)
        return Graph(self.table.offsets[order], source, place[targets.ravel()], label, costs.ravel())

    def to_record(self) -> Record:
        return {
            "alphabet": self.alphabet_.to_record(),
            "table": self.table.to_record(),
            "memory": self.memory,
            "unknown_cost": self._unknown_cost,
        }

    @classmethod
    def from_record(cls, record: Record) -> Self:
        alphabet = Alphabet.from_record(record["alphabet"])
        require_count("memory", record["memory"], 0, MAX_DEPTH + 1)
        require(-1 < record["unknown_cost"] < 1000, "the cost of an unknown symbol is out of range")
        table = Table.from_record(record["table"], len(alphabet))
        return cls(alphabet, table, record["memory"], float(record["unknown_cost"]))


def full_degree_table(trie: Trie, compact: Table) -> Table:
    """The paper's completed tree. Its leaves are the paper's states; its inner nodes lead from the start to them."""
    n_symbols = trie.n_symbols
    n_arcs = (1 + len(np.unique(trie.link[1:])) * n_symbols) * n_symbols
    require(
        n_arcs <= MAX_FULL_DEGREE_ARCS,
        f"the full-degree automaton would have {n_arcs:,} arcs, over the limit of {MAX_FULL_DEGREE_ARCS:,}; "
        "the compact one gives the same probabilities",
    )
    parent, arc = trie.parents()
    oldest = trie.symbol[arc]
    for level in trie.level_spans()[2:]:
        oldest[level] = oldest[parent[level]]
    link, source, target = closure.complete_tree(trie.link, oldest, n_symbols)
    n_states = len(link)
    rows = Rows(
        first=bounds_of(np.full(n_states, n_symbols)),
        link=link,
        flat=np.ones(n_states, bool),
        escape=np.full(n_states, np.inf, np.float32),
        symbol=np.tile(np.arange(n_symbols, dtype=np.int32), n_states),
        cost=compact.dense(np.arange(compact.n_states))[0][source].ravel(),
        target=target.ravel(),
    )
    return rows.pack(n_symbols)
