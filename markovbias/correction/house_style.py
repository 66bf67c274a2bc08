"""Telling a way with punctuation from a misreading of it.

Verse has capitals after its commas, and some typists put a space before theirs. An engine that so often misread a
mark would misread words too, so a change of marks that outnumbers all changes of words is taken for the text's style.
"""

from collections import Counter

from ..languages.lexicon import WORD
from .scan import Scan
from .view import Change

_LEAST_HABIT = 5


def without_house_style(scan: Scan, changes: list[Change]) -> list[Change]:
    text, kinds = scan.view.text, list[tuple[int, tuple[str, str] | None]]()
    for start, end, after, _ in changes:
        keeps_words = WORD.findall(text[start - 1 : end + 1]) == WORD.findall(text[start - 1] + after + text[end])
        kinds.append((int(scan.document[start]), (text[start:end], after) if keeps_words else None))
    counts = Counter(kinds)
    return [
        change
        for change, (document, marks) in zip(changes, kinds)
        if not marks or counts[document, marks] < max(_LEAST_HABIT, counts[document, None] + 1)
    ]
