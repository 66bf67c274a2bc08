"""The kinds of character, and their lower case, for whole arrays of code points."""

import unicodedata
from enum import IntEnum

import numpy as np

from ..runtime.arrays import Array


class Kind(IntEnum):
    EDGE = 1  # between documents
    SPACE = 2
    LOWER = 3  # and any letter that has no case
    UPPER = 4
    DIGIT = 5
    STOP = 6
    COMMA = 7
    COLON = 8
    DASH = 9
    APOSTROPHE = 10
    QUOTE = 11
    BRACKET = 12
    SYMBOL = 13


_MARKS = {"\n": Kind.EDGE, " ": Kind.SPACE, ",": Kind.COMMA, "'": Kind.APOSTROPHE}
_MARKS |= dict.fromkeys(".!?…", Kind.STOP) | dict.fromkeys(";:", Kind.COLON) | dict.fromkeys('"„«»‚‹›', Kind.QUOTE)
_CATEGORIES = {"Lu": Kind.UPPER, "L": Kind.LOWER, "M": Kind.LOWER, "Nd": Kind.DIGIT, "Pd": Kind.DASH}
_CATEGORIES |= {"Ps": Kind.BRACKET, "Pe": Kind.BRACKET}
# Each point's lower case, over a byte for its kind. Points are added as they are met, and untouched pages cost nothing.
_TABLE = np.zeros(0x110000, np.uint32)


def described(points: Array) -> tuple[Array, Array]:
    """Each point's kind, and its lower case."""
    found = _TABLE.take(points)
    if not found.all():
        for point in np.unique(points[found == 0]).tolist():
            char, category = chr(point), unicodedata.category(chr(point))
            kind = _MARKS.get(char) or _CATEGORIES.get(category) or _CATEGORIES.get(category[0], Kind.SYMBOL)
            _TABLE[point] = ord(char.lower()[0]) << 8 | kind
        found = _TABLE.take(points)
    return found.astype(np.uint8), found >> 8


def is_letter(kinds: Array) -> Array:
    return np.asarray((kinds == Kind.LOWER) | (kinds == Kind.UPPER))


def is_alphanumeric(kinds: Array) -> Array:
    return np.asarray((kinds >= Kind.LOWER) & (kinds <= Kind.DIGIT))


def in_words(kinds: Array) -> Array:
    """Letters, digits, and an apostrophe between two of them."""
    inside = is_alphanumeric(kinds)
    inside[1:-1] |= (kinds[1:-1] == Kind.APOSTROPHE) & inside[:-2] & inside[2:]
    return inside


def runs(flags: Array) -> tuple[Array, Array]:
    """Where each run of true flags starts and ends."""
    padded = np.zeros(len(flags) + 2, bool)
    padded[1:-1] = flags
    changes = np.flatnonzero(padded[1:] != padded[:-1])
    return changes[::2].copy(), changes[1::2].copy()
