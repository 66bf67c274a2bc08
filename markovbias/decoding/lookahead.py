"""A quick guess at how well the coming input follows each symbol.

Most wrong edits only show themselves a symbol or two later. Knowing that early lets the beam be much narrower.
"""

import numpy as np

from ..models.automaton import Automaton
from ..models.base import Model
from ..runtime.arrays import Array

_MAX_SYMBOLS = 320
_TRUST = 0.75  # the shortest contexts only approximate what a hypothesis will really pay
_ERROR_COST = 9.0  # the coming symbols may be errors themselves, which caps what they can cost


class Lookahead:
    """Has a row for each pair of coming symbols, worked out when it is first needed.

    A row holds what the pair costs after each symbol, in the shortest contexts, over the least such cost. Its last
    entry is for a symbol that is unknown.
    """

    def __init__(self, model: Model) -> None:
        self._n_symbols = n = len(model.alphabet_)
        self.is_possible = isinstance(model, Automaton)
        self.table = model.table if isinstance(model, Automaton) and n <= _MAX_SYMBOLS else None
        self._known: dict[int, Array] = {}

    def blank(self, kept: Array) -> tuple[Array, Array]:
        return np.zeros((1, self._n_symbols + 1), np.float32), np.zeros(len(kept), np.int32)

    def along(self, kept: Array) -> tuple[Array, Array]:
        """Return some rows, and which of them is each position's."""
        if self.table is None:
            return self.blank(kept)
        coming = np.append(kept[1:], [-1, -1]).clip(-1) + 1
        pair_at = coming[:-1] * (self._n_symbols + 1) + coming[1:]
        occurs = np.bincount(pair_at) > 0
        pairs = np.flatnonzero(occurs).tolist()
        if new := [pair for pair in pairs if pair not in self._known]:
            first, second = np.array(np.divmod(new, self._n_symbols + 1))[:, :, None] - 1
            after_symbol = self.table.follow(0, np.arange(self._n_symbols))[1]
            first_cost, after_first = self.table.follow(after_symbol, first.clip(0))
            second_cost = self.table.follow(after_first, second.clip(0))[0]
            costs = first_cost + np.minimum(second_cost, _ERROR_COST) * (second >= 0)
            costs = np.minimum(costs, _ERROR_COST + 2) * (first >= 0)
            rows = np.zeros((len(new), self._n_symbols + 1), np.float32)
            rows[:, :-1] = _TRUST * (costs - costs.min(axis=1, keepdims=True))
            self._known.update(zip(new, rows))
        return np.array([self._known[pair] for pair in pairs]), np.cumsum(occurs, dtype=np.int32).take(pair_at) - 1
