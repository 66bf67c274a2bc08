"""A quick guess at how well the coming input follows each symbol.

Most wrong edits only show themselves a symbol or two later. Knowing that early lets the beam be much narrower.
"""

import numpy as np

from ..arrays import Array
from ..models.automaton import Automaton
from ..models.base import Model

_MAX_SYMBOLS = 400
_TRUST = 0.9
_ERROR_COST = 6.0  # the coming symbols may be errors themselves, which caps what they can cost


def outlooks(model: Model, kept: Array) -> tuple[Array, Array]:
    """Return a row for each distinct pair of coming symbols, and each position's row.

    A row has what the pair costs after each symbol, in the shortest contexts, over the least such cost. Its last entry
    is for a symbol that is unknown.
    """
    n_symbols = len(model.alphabet_)
    if not isinstance(model, Automaton) or n_symbols > _MAX_SYMBOLS:
        return no_outlooks(model, kept)
    table = model._table
    coming = np.append(kept[1:], [-1, -1]) + 1
    pair_at = coming[:-1] * (n_symbols + 1) + coming[1:]
    occurs = np.bincount(pair_at) > 0
    pairs, rows = np.flatnonzero(occurs), np.cumsum(occurs, dtype=np.int32).take(pair_at) - 1
    first, second = np.array(np.divmod(pairs, n_symbols + 1), np.int32)[:, :, None] - 1
    after_symbol = table.follow(0, np.arange(n_symbols))[1]
    first_cost, after_first = table.follow(after_symbol, first.clip(0))
    second_cost = table.follow(after_first, second.clip(0))[0]
    costs = first_cost + np.minimum(second_cost, _ERROR_COST) * (second >= 0)
    costs = np.minimum(costs, _ERROR_COST + 2) * (first >= 0)
    costs = _TRUST * (costs - costs.min(axis=1, keepdims=True))
    return np.pad(costs, ((0, 0), (0, 1))).astype(np.float32), rows


def no_outlooks(model: Model, kept: Array) -> tuple[Array, Array]:
    return np.zeros((1, len(model.alphabet_) + 1), np.float32), np.zeros(len(kept), np.int32)
