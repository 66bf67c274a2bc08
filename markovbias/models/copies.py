"""Telling a copy from a repeat.

A common session of a log is drawn again and again, and will be in future. A pasted chapter, an overlapping read or a
weighted row is one draw that stands in the data several times. It must be held out with all its copies, or tuning
learns that whatever was seen once will come again.
"""

import math

import numpy as np

from .._core import copies as kernel
from ..data.sequences import Sequences
from ..runtime.arrays import Array, bounds_of, ranges

_LEAST_COPIED = 0.08  # the share of the symbols below which copies hardly sway the tuning
_LENGTH_PER_BIT = 6  # of the alphabet; stock phrases, which trigrams find more informative than they are, are shorter
_MARGIN_BITS = 16  # a passage with this much more information than its position hardly ever recurs by chance
_MISFIT = 2**20  # how many times too rare trigrams may find a sequence that really is common
_MOST_COUNTED = 2**19
_SEED, _LEAST_MARGIN_BITS = 16, 5


def origins(sequences: Sequences, n_symbols: int) -> Array | None:
    """For each code, the position of the first one that it is a copy of, or else its own. None if copies are few."""
    codes = sequences.codes
    bits = kernel.trigram_bits(codes, len(codes) // _MOST_COUNTED | 1)
    origin = np.arange(len(codes), dtype=np.int32)
    source, starts = _source_sequences(sequences, bits), sequences.bounds[:-1]
    copies = np.flatnonzero(source != np.arange(len(source)))
    sizes = np.diff(sequences.bounds)[copies]
    origin[ranges(starts[copies], sizes)] = ranges(starts[source[copies]], sizes)

    symbol_bits, place_bits = math.log2(max(n_symbols, 2)), math.log2(len(codes))
    least_length = min(int(_LENGTH_PER_BIT * symbol_bits), 32)
    # Most data has no copies, so a quick look comes first.
    n_copied = kernel.join_passages(codes, bits, least_length, place_bits + _MARGIN_BITS, _SEED, 5, origin)
    if n_copied < _LEAST_COPIED * len(codes):
        return None
    # Reads that are hardly longer than a convincing match can overlap only by less.
    spare_bits = symbol_bits * len(codes) / len(sequences) - place_bits
    margin = min(max(spare_bits / 4, _LEAST_MARGIN_BITS), _MARGIN_BITS)
    seed = min(max(math.ceil((place_bits + margin / 2) / symbol_bits), _SEED * 2 // 3), _SEED)
    kernel.join_passages(codes, bits, least_length, place_bits + margin, seed, int(margin == _MARGIN_BITS), origin)
    return origin


def _source_sequences(sequences: Sequences, bits: Array) -> Array:
    """The sequence that each is a copy of. The m equal ones with b bits, among n in all, are this many draws:

        min(m / unit, MISFIT (n / unit) 2^-b), and at least one

    Real samples have sequences that occur once. If even the rare ones occur `unit` times, so does every draw.
    """
    first, information = kernel.first_equals(sequences.codes, sequences.bounds, bits)
    repeats = np.bincount(first, minlength=len(first))
    unit = np.quantile(repeats[repeats > 0], 0.1, method="lower")
    n_draws = (np.minimum(repeats, _MISFIT * len(first) * np.exp2(-information)) // unit).clip(1).astype(int)
    order = np.argsort(first, stable=True)
    group = first.take(order)
    begin = bounds_of(repeats).take(group)
    source = np.empty_like(order)
    source[order] = order.take(begin + (np.arange(len(order)) - begin) % n_draws.take(group))
    return source
