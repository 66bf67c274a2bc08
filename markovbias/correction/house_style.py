"""Telling a way with punctuation from a misreading of it.

Verse has capitals after its commas, and some typists put a space before theirs. An engine that often misreads a mark
misreads some words too, so a change of marks that far outnumbers all changes of words is taken for the text's style.
"""

from collections import Counter

from ..languages.lexicon import WORD
from .scan import Scan
from .view import Change

_LEAST_HABIT = 5
_TIMES_FOR_MARKS, _TIMES_FOR_SPACES = 10, 1  # engines do confuse small marks, and a stray space is no loss


def without_house_style(scan: Scan, changes: list[Change]) -> list[Change]:
    text, kinds = scan.view.text, list[tuple[int, tuple[str, str] | None]]()
    for start, end, after, _ in changes:
        keeps_words = WORD.findall(text[start - 1 : end + 1]) == WORD.findall(text[start - 1] + after + text[end])
        kinds.append((int(scan.document[start]), (text[start:end], after) if keeps_words else None))
    counts = Counter(kinds)

    def is_style(document: int, marks: tuple[str, str] | None) -> bool:
        times = _TIMES_FOR_SPACES if "".join(marks or ()).isspace() else _TIMES_FOR_MARKS
        return bool(marks) and counts[document, marks] >= max(_LEAST_HABIT, times * counts[document, None])

    return [change for change, kind in zip(changes, kinds) if not is_style(*kind)]
