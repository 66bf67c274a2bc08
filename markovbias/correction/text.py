"""The one map between real text and what a model reads: characters, offsets, and the way back for edits.

How a text is laid out or typeset must not change its repairs. So the search sees it with white space as single spaces,
words joined across line-end hyphens, quotes straight and accents composed.
"""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..data.sequences import code_points, distinct_points, text_of
from ..runtime.arrays import Array
from .chapters import Chapter
from .edits import Edit

STRAIGHT_QUOTES = {"‘": "'", "’": "'", "ʼ": "'", "“": '"', "”": '"'}
_FOLDS = STRAIGHT_QUOTES | {"‐": "-", "‑": "-"}
_INVISIBLE = "\ufeff\u00ad\u200b\u2060"
_LINE_BREAK = re.compile(r" *(?:\r\n?|\n) *")
_HYPHEN_AT_LINE_END = re.compile(r"[-‐¬⸗\u00ad] *(?:\r\n?|\n) *")

HIDDEN, SPACE, FIRM, FOREIGN, MARK = 1, 2, 4, 8, 16
"""A FIRM symbol is never edited, and a FOREIGN one protects its whole word."""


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
        return (char, FOREIGN) if category in "LN" else (" ", SPACE | FIRM)


class TextView:
    """`text` is the raw text as the search sees it, between two spaces. Character i is `raw[start[i]:end[i]]`."""

    def __init__(self, raw: str, style: Style) -> None:
        self.raw, self._style = raw, style
        points = code_points(f"\t{raw}\t").astype(np.uint32)
        seen, flags = self._read(points)
        absorbed = np.zeros(len(points), bool)
        self._decomposed = bool((flags & MARK).any()) and self._compose(points, flags, absorbed)
        if self._decomposed:
            seen, flags = self._read(points)
        self._hyphenates = False
        for match in _HYPHEN_AT_LINE_END.finditer(raw):
            before, after = raw[max(match.start() - 2, 0) : match.start()], raw[match.end() : match.end() + 1]
            if any(map(str.isalpha, before[-1 - absorbed[match.start()] :])) and after.isalpha():
                flags[match.start() + 1 : match.end() + 1], self._hyphenates = HIDDEN, True

        shown = np.flatnonzero((flags & HIDDEN == 0) & ~absorbed)
        is_space = flags[shown] & SPACE > 0
        opens = np.append(True, ~(is_space[1:] & is_space[:-1]))
        first, last = shown[opens], shown[np.append(opens[1:], True)]
        if self._decomposed:
            last = np.flatnonzero(~absorbed)[np.cumsum(~absorbed)[last].clip(max=np.count_nonzero(~absorbed) - 1)] - 1
            last[-1] = len(points) - 1
        self.start, self.end = (first - 1).clip(0), last.clip(max=len(raw))
        self.points, self.flags = seen[first], flags[first]
        for run in np.flatnonzero((last > first) & is_space[opens]).tolist():
            soft = 0 < run < len(first) - 1 and _LINE_BREAK.fullmatch(raw, self.start[run], self.end[run])
            self.flags[run] = SPACE if soft else SPACE | FIRM
        self.text = text_of(self.points)
        self.characters = set(text_of(distinct_points(self.points)))

    def _read(self, points: Array) -> tuple[Array, Array]:
        distinct = distinct_points(points)
        seen, flags = np.zeros(distinct[-1] + 1, np.uint32), np.zeros(distinct[-1] + 1, np.uint8)
        seen[distinct], flags[distinct] = zip(*map(self._style.read, distinct.tolist()))
        return seen.take(points), flags.take(points)

    @staticmethod
    def _compose(points: Array, flags: Array, absorbed: Array) -> bool:
        """Fold each combining mark into the letter before it, where Unicode has one character for the two."""
        for at in np.flatnonzero(flags & MARK).tolist():
            base = at - 1
            while absorbed[base]:
                base -= 1
            composed = unicodedata.normalize("NFC", chr(points[base]) + chr(points[at]))
            if len(composed) == 1:
                points[base], absorbed[at] = ord(composed), True
        return bool(absorbed.any())

    def positions(self, spans: Iterable[tuple[int, int]]) -> Array:
        """Which characters overlap any of these spans of the raw text."""
        bounds, steps = np.array(list(spans), int).reshape(-1, 2), np.zeros(len(self.text) + 1, np.int32)
        bounds = bounds[bounds[:, 0] < bounds[:, 1]]
        np.add.at(steps, np.searchsorted(self.end, bounds[:, 0], "right"), 1)
        np.add.at(steps, np.searchsorted(self.start, bounds[:, 1]), -1)
        return np.asarray(np.cumsum(steps[:-1]) > 0)

    def edits(self, changes: list[Change], chapter: Chapter) -> list[Edit]:
        """Make the changes to the raw text, in its own case, quotes and accents, and keeping every line break."""
        edits: list[Edit] = []
        quotes, offset = str.maketrans(self._curly_quotes()), chapter.offset
        touched = {at for change in changes for at in range(change.start, change.end)}
        for change in changes:
            placed = self._place(change, touched)
            # A moved line break is two edits, and a neighbouring chapter might make only its own.
            if len({(start + offset >= chapter.start, start + offset >= chapter.end) for start, _, _ in placed}) > 1:
                continue
            for start, end, after in placed:
                after = after.translate(quotes)
                if after[-1:] in ("’", "”") and not self.raw[start - 1 : start].strip() and len(after) == 1:
                    after = {"’": "‘", "”": "“"}[after]
                after = self._in_case(after, start, end) if self._style.lower_case else after
                after = unicodedata.normalize("NFD", after) if self._decomposed else after
                if after != self.raw[start:end]:
                    edits.append(Edit(start + offset, end + offset, self.raw[start:end], after, change.confidence))
        return sorted(edits, key=lambda edit: (edit.start, edit.end))

    def _place(self, change: Change, touched: set[int]) -> list[tuple[int, int, str]]:
        """The raw spans that a change replaces, with their replacements. `touched` gains any space that it moves."""
        first, stop, after = change.start, change.end, change.after
        if first == stop:
            at, resumes = int(self.end[first - 1]), int(self.start[first])
            # A word broken at a line's end may be a compound, whose hyphen is then already there.
            return [] if at < resumes and after in ("-", " ") else [(at, at, after)]
        start, end = int(self.start[first]), int(self.end[stop - 1])
        if end - start == stop - first and self.raw[start:end].isprintable():
            return [(start, end, after)]

        pieces, searched = list(after), 0
        moved: list[tuple[int, int, str]] = []
        for i in range(first, stop):
            if self.text[i] == " " and (line_break := self.raw[self.start[i] : self.end[i]]) != " ":
                if (at := after.find(" ", searched)) >= 0:
                    pieces[at], searched = line_break, at + 1
                    continue
                if self._hyphenates:  # then the break is in its place, and it is the hyphen that was misread
                    head, tail = after[: i - first], after[i - first :]
                    splits_word = (self.text[first - 1] + head)[-1].isalpha() and (tail + self.text[stop])[0].isalpha()
                    is_only_break = len(_LINE_BREAK.findall(self.raw[start:end])) == 1
                    return [(start, end, f"{head}-{line_break}{tail}")] if splits_word and is_only_break else []
                # The halves of a word are joined by moving the break to the next space on the line.
                space = self.text.find(" ", stop, stop + 60)
                while space in touched:
                    space = self.text.find(" ", space + 1, stop + 60)
                if (
                    moved
                    or space < 0
                    or self.raw[self.start[space] : self.end[space]] != " "
                    or self.flags[space] & FIRM
                ):
                    return []
                touched.add(space)
                moved.append((int(self.start[space]), int(self.end[space]), line_break))
        for i in reversed(range(first + 1, stop)):
            pieces.insert(i - first, self.raw[self.end[i - 1] : self.start[i]])
        return [(start, end, "".join(pieces)), *moved]

    def _curly_quotes(self) -> dict[str, str]:
        pairs = {"'": "’", '"': "”"}.items()
        return {straight: curly for straight, curly in pairs if self.raw.count(curly) > self.raw.count(straight)}

    def _in_case(self, after: str, start: int, end: int) -> str:
        """Write a lower-case model's letters in the case of the word around them."""
        left = re.search(r"[^\W\d_]*$", self.raw[max(start - 9, 0) : start])
        right = re.match(r"[^\W\d_]*", self.raw[end : end + 9])
        assert left and right
        word = left[0] + self.raw[start:end] + right[0]
        if word.isupper() and sum(map(str.isupper, word)) > 1:
            return after.upper()
        return after.capitalize() if not left[0] and self.raw[start:end][:1].isupper() else after
