"""Hidden Markov models extracted from a prediction machine's clusters."""

from functools import cached_property
from typing import NoReturn, Self

import numpy as np

from .._core.stochastic import Forward, StochasticMachine
from ..data.alphabet import Alphabet
from ..runtime.arrays import Array, bounds_of, into_costs, owners, ranges
from ..runtime.errors import require
from ..runtime.storage import Record, checked_floats, checked_integers
from .automaton import FiniteModel, Graph
from .clusters import Moves, cluster_tree, tally
from .smoothing import Smoothing
from .table import Table

_MAX_GRAPH_ARCS = 2**25


class StochasticAutomaton(FiniteModel, kind="stochastic automaton"):
    """Each step takes a transition, and the state reached emits a symbol. See `PredictionMachine.to_automaton`.

    It starts in proportion to the states' frequencies in training, and starts again from a dead end.
    """

    def __init__(self, alphabet: Alphabet, first: Array, target: Array, cost: Array, emissions: Table) -> None:
        self.alphabet_ = alphabet
        self._first, self._target, self._cost = first, target, cost  # the last source is the start
        self._emissions = emissions  # row 0 is the root that the others link to

    @classmethod
    def _extract(cls, alphabet: Alphabet, moves: Moves, n_states: int, gamma: float, predominant: bool) -> Self:
        n_symbols = len(alphabet)
        inside = moves.count - moves.from_start
        sources = np.concatenate([moves.source, np.full_like(moves.source, n_states)])
        keys, count, _ = tally(sources * np.int64(n_states) + np.tile(moves.target, 2), np.append(inside, moves.count))
        source, target = np.divmod(keys[count > 0], n_states)
        count = count[count > 0]
        cost = into_costs(count / np.bincount(source, count)[source]).astype(np.float32)
        order = np.lexsort((cost, source))

        keys, count, _ = tally(moves.target * np.int64(n_symbols) + moves.symbol, moves.count)
        state, symbol = np.divmod(keys, n_symbols)
        if predominant:
            by_count = np.lexsort((-count, state))
            kept = by_count[np.unique(state[by_count], return_index=True)[1]]
            state, symbol, count, gamma = state[kept], symbol[kept], count[kept], 0
        tree = cluster_tree(state, symbol, count, [np.zeros(n_states, np.int32)], n_symbols)
        rows = Smoothing(gamma).rows(tree, np.ones(tree.n_states, bool), np.zeros_like(tree.symbol))
        first = bounds_of(np.bincount(source, minlength=n_states + 1))
        return cls(alphabet, first, target[order].astype(np.int32), cost[order], rows.pack(n_symbols))

    @property
    def n_states(self) -> int:
        return len(self._first) - 2

    def start_distribution(self) -> Array:
        """The probability of each state being entered first."""
        start = slice(self._first[-2], None)
        return np.bincount(self._target[start], np.exp(-self._cost[start]), self.n_states)

    def transitions(self) -> tuple[Array, Array, Array]:
        """The source, target and probability of each transition that was seen in training."""
        seen = slice(self._first[-2])
        return owners(self._first)[seen], self._target[seen].copy(), np.exp(-self._cost[seen], dtype=np.float64)

    def emissions(self) -> Array:
        """The probability of each symbol on entering each state, as a dense array."""
        return np.exp(-self._emission_costs(), dtype=np.float64)

    def _emission_costs(self) -> Array:
        return self._emissions.dense(np.arange(self.n_states) + 1)[0]

    def machine(self, merge: bool = False) -> StochasticMachine:
        table = self._emissions
        return StochasticMachine(self._first, self._target, self._cost, table.cells, table.offsets[1:], table.n_symbols)

    def _belief(self) -> Forward:
        return Forward(self.machine(), self._probability)

    @cached_property
    def _probability(self) -> Array:
        return np.asarray(np.exp(-self._cost.clip(0, 200), dtype=np.float64))

    def _steps(self) -> NoReturn:
        raise ValueError("a stochastic automaton is in many states at once; take the scorer of its prediction machine")

    def graph(self) -> Graph:
        states, n_arcs = np.arange(self.n_states + 1), np.diff(self._first)
        entered = np.bincount(self._target, minlength=len(states)) > 0
        acting = np.where(entered & (n_arcs == 0), self.n_states, states)
        require(n_arcs[acting].sum() <= _MAX_GRAPH_ARCS, 'this automaton has too many arcs; use search="beam"')
        arcs = ranges(self._first[acting], n_arcs[acting])
        target = self._target[arcs]
        return Graph(states, states.repeat(n_arcs[acting]), target, target, self._cost[arcs], self._emission_costs())

    def to_record(self) -> Record:
        arcs = {"n_arcs": np.diff(self._first), "target": self._target, "cost": self._cost}
        return {"alphabet": self.alphabet_.to_record(), "emissions": self._emissions.to_record()} | arcs

    @classmethod
    def from_record(cls, record: Record) -> Self:
        alphabet = Alphabet.from_record(record["alphabet"])
        emissions = Table.from_record(record["emissions"], len(alphabet))
        n_arcs = checked_integers(record, "n_arcs", emissions.n_states)
        target = checked_integers(record, "target", int(n_arcs.sum()), below=emissions.n_states - 1)
        require(n_arcs[-1], "the automaton has no start")
        return cls(alphabet, bounds_of(n_arcs), target, checked_floats(record, "cost", target.shape), emissions)
