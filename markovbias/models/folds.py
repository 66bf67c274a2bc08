"""Which symbols of the training data are held out to tune its smoothing."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..data.sequences import Sequences
from ..runtime.arrays import Array, ranges
from .copies import origins

_N_SCORED = 2**15
_LONGEST_PIECE = 2**9
_N_FOLDS = 10
_RECURRING_SHARE, _RECURRING_SYMBOLS = 0.1, 300


@dataclass(frozen=True)
class Fold:
    """The places of the symbols to take out of the counts, and of those among them to score."""

    taken_out: Array
    scored: Array
    weight: float = 1


def folds_of(sequences: Sequences, n_symbols: int) -> Iterator[Fold]:
    """Held-out pieces stand for new data, so their copies are taken out with them.

    Yet data that has come twice may come again. So some folds leave the copies in, and weigh as much as a small share
    of the others plus a few symbols. That teaches the model to trust a match too long to be chance, which costs new
    data next to nothing. Where there is hardly anything but copies, as in a periodic sequence, these folds decide.
    """
    codes, origin = sequences.codes, origins(sequences, n_symbols)
    plain = [Fold(out[codes.take(out) >= 0], scored[codes.take(scored) >= 0]) for out, scored in _pieces(len(codes))]
    if origin is None:
        yield from plain
        return

    originals, is_symbol, n_scored = np.flatnonzero(origin == np.arange(len(codes))), codes >= 0, 0
    for taken_out, scored in _pieces(len(originals)):
        is_out = np.zeros(len(codes), bool)
        is_out[originals.take(taken_out)] = True
        places = originals.take(scored)
        n_scored += len(places)
        yield Fold(np.flatnonzero(is_out.take(origin) & is_symbol), places[is_symbol.take(places)])
    weight = (_RECURRING_SHARE * n_scored + _RECURRING_SYMBOLS) / max(sum(len(fold.scored) for fold in plain), 1)
    yield from (Fold(fold.taken_out, fold.scored, weight) for fold in plain)


def _pieces(length: int) -> Iterator[tuple[Array, Array]]:
    """Yield the places to take out and those among them to score. Short data needs several folds.

    Text next to a piece is more like it than new data will be, so where data is plentiful, that is taken out too.
    """
    per_fold = max(length // _N_FOLDS, 1)
    n_scored = min(per_fold, _N_SCORED)
    n_folds = min(-(-_N_SCORED // n_scored), _N_FOLDS, length)
    n_pieces = max(n_scored // _LONGEST_PIECE, min(n_scored // 32, 8), 1)
    size = n_scored // n_pieces
    guard = min(2 * size, (per_fold - n_scored) // (2 * n_pieces))
    for fold in range(n_folds):
        starts = length * (np.arange(n_pieces) * n_folds + fold) // (n_pieces * n_folds)
        yield ranges(starts, np.full(n_pieces, size + 2 * guard)), ranges(starts + guard, np.full(n_pieces, size))
