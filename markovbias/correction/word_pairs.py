"""What differs between some words before a change and after it."""

import re
from itertools import takewhile

from ..languages.lexicon import WORD

_LEADING_MARKS, _TRAILING_MARKS = re.compile(r"[\W_]*"), re.compile(r"[\W_]*\Z")

type WordPair = tuple[str, str]
"""Whole words, before and after a change."""


def word_pair(before: str, after: str) -> WordPair:
    """Without the words at either end that stay, nor the marks."""
    old, new = before.split(), after.split()
    for end in 0, -1:
        while min(len(old), len(new)) > 1 and old[end] == new[end]:
            del old[end], new[end]
    sides = [" ".join(old), " ".join(new)]
    head, tail = shared_marks(sides)
    before, after = (side[head : len(side) - tail].strip() for side in sides)
    return before, after


def shared_marks(texts: list[str]) -> tuple[int, int]:
    """How many marks all of them start with, and end with. A text that is only marks keeps them."""
    if not all(map(WORD.search, texts)):
        return 0, 0
    head = shared_start([_LEADING_MARKS.findall(text)[0] for text in texts])
    return head, shared_start([_TRAILING_MARKS.findall(text)[0][::-1] for text in texts])


def changed_part(before: str, after: str) -> tuple[int, str, str]:
    """Where two texts begin to differ, and what each has from there until they agree to their ends."""
    tail = shared_start([before[::-1], after[::-1]])
    before, after = before[: len(before) - tail], after[: len(after) - tail]
    head = shared_start([before, after])
    return head, before[head:], after[head:]


def shared_start(texts: list[str]) -> int:
    return sum(1 for _ in takewhile(lambda column: len(set(column)) == 1, zip(*texts)))
