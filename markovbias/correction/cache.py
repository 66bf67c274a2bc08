"""A small model of one document's own names and phrases, to mix with the main model."""

from dataclasses import dataclass

import numpy as np

from .._core.machine import Machine
from .._core.mixture import MixtureMachine
from .._core.trie import run_sums
from ..models.automaton import Automaton
from ..models.table import Rows
from ..models.trie import Growth, grow_trie
from ..runtime.arrays import Array, into_costs

_LEAST_DEPTH, _DEPTH = 3, 9
_HALF_TRUST_COUNT = 3


@dataclass(frozen=True)
class Cache:
    main: Automaton
    cells: Array
    rest: Array  # by a state's offset, the share that is left to the main model

    @staticmethod
    def of(main: Automaton, codes: Array, most_trust: float, n_jobs: int | None) -> Cache:
        """Every count is one less than in `codes`, so that an error in the document never vouches for itself.

        Each further symbol of matching context takes up to the share `most_trust` from the shorter ones.
        """
        trie = grow_trie(codes, len(main.alphabet_), Growth(_DEPTH, 2), n_jobs, bool)
        n_arcs, others = np.diff(trie.first), trie.count - 1
        total = run_sums(others, trie.first)
        depth = np.arange(trie.depth + 1).repeat(np.diff(trie.levels))
        trust = (most_trust * (depth >= _LEAST_DEPTH) * total / (total + _HALF_TRUST_COUNT)).astype(np.float32)
        own, rest = (others * (trust / total.clip(1)).repeat(n_arcs)).astype(np.float32), 1 - trust
        for level in trie.level_spans()[1:]:
            arcs = trie.arcs_of(level)
            own[arcs] += rest[level].repeat(n_arcs[level]) * own.take(trie.shorter[arcs])
            rest[level] *= rest.take(trie.link[level])
        flat = depth < _LEAST_DEPTH
        escape = into_costs(np.where(flat, np.float32(0), 1 - trust))
        rows = Rows(trie.first, trie.link, flat, escape, trie.symbol, into_costs(own), trie.target)
        table = rows.pack(trie.n_symbols, n_jobs)
        by_offset = np.empty(len(table.cells), np.float32)
        by_offset[table.offsets] = rest
        return Cache(main, table.cells, by_offset)

    def machine(self) -> Machine:
        return MixtureMachine(self.main.machine(), self.cells, self.rest)
