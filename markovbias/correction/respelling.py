"""Which errors might be another period's spelling instead."""

import numpy as np

from ..languages.catalogue import EXCHANGED_LETTERS, LENGTHENED_BY_E, SILENT_ANYWHERE, SILENT_LETTERS
from ..runtime.arrays import Array
from .characters import described, is_letter
from .strings import Strings


def _keys(pairs: str) -> list[int]:
    return [ord(pair[0]) << 21 | ord(pair[1]) for pair in pairs.split()]


_EXCHANGES = _keys(EXCHANGED_LETTERS)
_SILENT_AFTER = _keys(SILENT_LETTERS)


def is_respelling(noisy: Strings, clean: Strings, errors: Array) -> Array:
    """For each of the errors that `RuleIndex.align` finds between these strings."""
    _, _, noisy_start, noisy_end, clean_start, clean_end = errors.T
    (kinds, read), meant = described(noisy.points), described(clean.points)[1]
    n_read, n_meant = noisy_end - noisy_start, clean_end - clean_start
    now, then = meant.take(clean_start, mode="clip").astype(np.int64), read.take(noisy_start, mode="clip")
    left, right = read.take(noisy_start - 1).astype(np.int64), read.take(noisy_end, mode="clip")
    starts_word = ~is_letter(kinds.take(noisy_start - 1))

    exchanged = np.isin(now << 21 | then, _EXCHANGES) | ((now == ord("u")) & (then == ord("v")) & starts_word)
    exchanged |= (now == left) & np.isin(now, list(map(ord, LENGTHENED_BY_E))) & (then == ord("e"))
    added = (
        np.isin(then, list(map(ord, SILENT_ANYWHERE)))
        | (then == left)
        | (then == right)
        | np.isin(left << 21 | then, _SILENT_AFTER)
    )
    undoubled = (now == left) | (now == right)
    is_final_ie = (now == ord("y")) & (then == ord("i")) & (read.take(noisy_end - 1) == ord("e"))
    by_sizes = {(1, 1): exchanged, (0, 1): added & ~starts_word, (1, 0): undoubled, (1, 2): is_final_ie}
    return np.asarray(np.any([(n_meant == a) & (n_read == b) & fits for (a, b), fits in by_sizes.items()], axis=0))
