"""Normalising: real text as a model reads it, with the offset of every character.

How a text is laid out or typeset must not change its repairs. So the search sees it with white space as single spaces,
words joined across line-end hyphens, quotes straight, accents composed, and long s and ligatures as their letters.
"""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..data.sequences import code_points, distinct_points, text_of
from ..runtime.arrays import Array, bounds_of

STRAIGHT_QUOTES = {"‘": "'", "’": "'", "ʼ": "'", "“": '"', "”": '"'}
LIGATURES = {"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "ﬅ": "ſt", "ﬆ": "st"}
SMALL_E, DIAERESIS = "\u0364", "\u0308"  # blackletter marks an umlaut with the first
WITH_SMALL_E = {umlaut: vowel + SMALL_E for umlaut, vowel in zip("äöüÄÖÜ", "aouAOU")}
LINE_BREAK = re.compile(r" *(?:\r\n?|\n) *")
EDGE = "\n" * 6
"""Stands between the documents of one view. No stage looks further than this, so each is corrected as if alone."""

HIDDEN, SPACE, FIRM, FOREIGN, MARK = 1, 2, 4, 8, 16
"""A FIRM symbol is never edited, and a FOREIGN one protects its whole word."""

_FOLDS = STRAIGHT_QUOTES | {"‐": "-", "‑": "-", "⸗": "-", "ſ": "s", "\0": "\ufffd"}
_INVISIBLE = "\ufeff\u00ad\u200b\u2060"
_LIGATURE = re.compile(f"[{''.join(LIGATURES)}]")
_HYPHEN_AT_LINE_END = re.compile(r"[-‐‑¬⸗\u00ad] *(?:\r\n?|\n) *")
_FIRST_PICTURE = 0x2600  # symbols from here on, such as emoji, are never an engine's slips


class Change(NamedTuple):
    """An edit to the text as the search sees it."""

    start: int
    end: int
    after: str
    confidence: float | None


@dataclass(frozen=True)
class Style:
    """What a model can read. The default reads everything."""

    known: frozenset[str] | None = None
    noise: frozenset[str] = frozenset()  # outside `known`, but open to repair
    lower_case: bool = False
    any_symbol_is_noise: bool = False  # and so is any letter that is a known one with an accent
    _cache: dict[int, tuple[int, int]] = field(default_factory=dict, compare=False)

    def read(self, point: int) -> tuple[int, int]:
        """The character that the search sees for a code point, and its flags."""
        if point not in self._cache:
            char, flags = self._read(chr(point))
            self._cache[point] = ord(char), flags
        return self._cache[point]

    def _read(self, char: str) -> tuple[str, int]:
        if char in _INVISIBLE:
            return char, HIDDEN
        if char.isspace():
            return " ", SPACE if char in " \r\n" else SPACE | FIRM
        char = _FOLDS.get(char, char)
        char = char.lower()[0] if self.lower_case else char
        category = unicodedata.category(char)[0]
        if category == "M" and (self.known is None or char not in self.known):
            return char, MARK | FOREIGN * (self.known is not None)
        if self.known is None or char in self.known or char in self.noise:
            return char, MARK * (category == "M")
        if category in "LN":
            return char, FOREIGN * (
                not (self.any_symbol_is_noise and unicodedata.normalize("NFD", char)[0] in self.known)
            )
        is_slip = self.any_symbol_is_noise and (ord(char) < _FIRST_PICTURE or char == "\ufffd")
        return (char, 0) if is_slip else (" ", SPACE | FIRM)


class TextView:
    """`text` has each document between two spaces, with an `EDGE` around it. Character i is `raw[start[i]:end[i]]`.

    Attributes:
        raw: The documents laid out likewise, with their ligatures expanded.
        raw_spans, spans: Where each document lies in `raw`, and with its two spaces in `text`.
    """

    def __init__(self, documents: Sequence[str], style: Style) -> None:
        self.documents, self.style = documents, style
        expanded = [_LIGATURE.sub(lambda match: LIGATURES[match[0]], document) for document in documents]
        self.raw = EDGE + "".join(f"\t{document}\t{EDGE}" for document in expanded)
        bounds = bounds_of(np.array([len(document) + 2 + len(EDGE) for document in expanded], int), np.int64)
        self.raw_spans = np.column_stack([bounds[:-1] + len(EDGE) + 1, bounds[1:] - 1])
        is_edge = np.zeros(len(self.raw), bool)
        is_edge[bounds[:, None] + np.arange(len(EDGE))] = True

        points = code_points(self.raw).astype(np.uint32)
        seen, flags = self._read(points)
        self.absorbed = np.zeros(len(points), bool)  # the accents that are composed into the letter before them
        if (flags & MARK).any() and self._compose(points, flags):
            seen, flags = self._read(points)
        seen[is_edge], flags[is_edge] = ord(EDGE[0]), FIRM
        self.hyphens = self._hide_line_end_hyphens(flags)

        shown = np.flatnonzero((flags & HIDDEN == 0) & ~self.absorbed)
        is_space = flags[shown] & SPACE > 0
        opens = np.append(True, ~(is_space[1:] & is_space[:-1]))
        self.start, self.end = shown[opens], shown[np.append(opens[1:], True)] + 1
        if self.absorbed.any():
            letters = np.append(np.flatnonzero(~self.absorbed), len(points))
            self.end = letters[letters.searchsorted(self.end)]
        self.points, self.flags = seen[self.start], flags[self.start]
        for run in np.flatnonzero((self.end - self.start > 1) & is_space[opens]).tolist():
            self.flags[run] = SPACE if LINE_BREAK.fullmatch(self.raw, self.start[run], self.end[run]) else SPACE | FIRM
        self.text = text_of(self.points)
        self.spans = self.start.searchsorted(self.raw_spans + np.array([-1, 1]))

    def _read(self, points: Array) -> tuple[Array, Array]:
        distinct = distinct_points(points)
        seen, flags = np.zeros(distinct[-1] + 1, np.uint32), np.zeros(distinct[-1] + 1, np.uint8)
        seen[distinct], flags[distinct] = zip(*map(self.style.read, distinct.tolist()))
        return seen.take(points), flags.take(points)

    def _compose(self, points: Array, flags: Array) -> bool:
        """Fold each combining mark into the letter before it, where Unicode has one character for the two."""
        for at in np.flatnonzero(flags & MARK).tolist():
            base = at - 1
            while self.absorbed[base]:
                base -= 1
            composed = unicodedata.normalize("NFC", chr(points[base]) + chr(points[at]).replace(SMALL_E, DIAERESIS))
            if len(composed) == 1:
                points[base], self.absorbed[at] = ord(composed), True
        return bool(self.absorbed.any())

    def _hide_line_end_hyphens(self, flags: Array) -> list[int]:
        """Returns where they are."""
        hidden = []
        for match in _HYPHEN_AT_LINE_END.finditer(self.raw):
            start, end = match.span()
            if (
                any(map(str.isalpha, self.raw[start - 1 - self.absorbed[start - 1] : start]))
                and self.raw[end].isalpha()
            ):
                flags[start:end] = HIDDEN
                hidden.append(start)
        return hidden

    def positions(self, spans: Iterable[tuple[int, int]]) -> Array:
        """Which characters overlap any of these spans of the raw text."""
        bounds, steps = np.array(list(spans), int).reshape(-1, 2), np.zeros(len(self.text) + 1, np.int32)
        bounds = bounds[bounds[:, 0] < bounds[:, 1]]
        np.add.at(steps, np.searchsorted(self.end, bounds[:, 0], "right"), 1)
        np.add.at(steps, np.searchsorted(self.start, bounds[:, 1]), -1)
        return np.asarray(np.cumsum(steps[:-1]) > 0)

    def origins(self, document: int) -> Array | None:
        """For each raw character of a document and its end, the offset before ligatures were expanded, if any were."""
        given, (start, end) = self.documents[document], self.raw_spans[document]
        if len(given) == end - start:
            return None
        sizes = np.ones(len(given) + 1, int)
        for match in _LIGATURE.finditer(given):
            sizes[match.start()] = len(LIGATURES[match[0]])
        return np.arange(len(sizes)).repeat(sizes)

    def offsets(self, document: int) -> Array:
        """Where each character of a document's span, and its end, is in the document as it was given."""
        (first, stop), (start, end), origins = self.spans[document], self.raw_spans[document], self.origins(document)
        offsets: Array = self.start[first : stop + 1].clip(start, end) - start
        return offsets if origins is None else origins[offsets]


def as_read(text: str, style: Style | None = None) -> str:
    """One text as the search would see it, between its two spaces."""
    return TextView([text], style or Style()).text.strip(EDGE[0])
