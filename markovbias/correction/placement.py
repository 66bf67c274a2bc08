"""The way back: a change to the view becomes edits to a document, in its own case, quotes, accents and long s."""

import itertools
import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..data.sequences import text_of
from ..decoding.beam import BeamSearch
from ..decoding.chunks import Chunk
from ..decoding.compiled import CompiledRules
from ..decoding.edits import Edit
from ..decoding.lattice import Lattice, readable
from ..decoding.observed import Observed
from .alignment import differences
from .predictor import Predictor
from .view import FIRM, LINE_BREAK, SMALL_E, WITH_SMALL_E, Change, TextView

_INNER_S = re.compile(r"s(?=[^\W\d_])")
_FURTHEST_SPACE = 60  # that a line break is moved to
Placed = tuple[int, int, str]  # a span of the raw text, and its replacement


class Placement:
    def __init__(self, view: TextView, document: int) -> None:
        self._view, self._raw, self._origins = view, view.raw, view.origins(document)
        self._begin, end = view.raw_spans[document].tolist()
        self._given, own = view.documents[document], view.raw[self._begin : end]
        self._hyphenates = bisect_left(view.hyphens, self._begin) < bisect_left(view.hyphens, end)
        self._is_decomposed = view.absorbed[self._begin : end].sum() > own.count(SMALL_E)
        self._has_small_e = own.count(SMALL_E) > sum(map(own.count, WITH_SMALL_E))
        self._has_long_s = "ſ" in own and own.count("ſ") > len(_INNER_S.findall(own))
        pairs = {"'": "’", '"': "”"}.items()
        self._quotes = {ord(straight): curly for straight, curly in pairs if own.count(curly) > own.count(straight)}

    def edits(self, changes: list[Change], chunk: Chunk) -> list[Edit]:
        """Every line break is kept."""
        edits: list[Edit] = []
        touched = {at for change in changes for at in range(change.start, change.end)}
        for change in changes:
            placed = [self._as_given(*each, chunk.offset, change.confidence) for each in self._placed(change, touched)]
            # A moved line break is two edits, and a neighbouring chunk might make only its own.
            if len({(edit.start >= chunk.start, edit.start >= chunk.end) for edit in placed}) == 1:
                edits += (edit for edit in placed if edit.before != edit.after)
        return sorted(edits, key=lambda edit: (edit.start, edit.end))

    def _placed(self, change: Change, touched: set[int]) -> list[Placed]:
        """What a change leaves as it is, between its ends, keeps its raw form."""
        parts, moved = [], []
        for first, stop, after in self._parts(change):
            if not (placed := self._place(first, stop, after, touched)):
                return []
            (start, end, after), *others = placed
            parts.append((start, end, self._in_style(after, start, end)))
            moved += others
        between = [self._raw[end:start] for (_, end, _), (start, _, _) in itertools.pairwise(parts)]
        whole = "".join(after + kept for (_, _, after), kept in zip(parts, [*between, ""]))
        return (
            [(parts[0][0], parts[-1][1], whole), *moved] if all(start >= parts[-1][1] for start, _, _ in moved) else []
        )

    def _parts(self, change: Change) -> Iterator[tuple[int, int, str]]:
        start, end, after, _ = change
        if min(end - start, len(after)) < 2 and end - start < 3:
            yield start, end, after
        else:
            yield from (
                (start + a, start + b, after[c:d]) for a, b, c, d in differences(self._view.text[start:end], after)
            )

    def _place(self, first: int, stop: int, after: str, touched: set[int]) -> list[Placed]:
        """`touched` gains any space that a line break is moved to."""
        view, raw, text = self._view, self._raw, self._view.text
        if first == stop:
            at, resumes = int(view.end[first - 1]), int(view.start[first])
            # A word broken at a line's end may be a compound, whose hyphen is then already there.
            return [] if at < resumes and after in ("-", " ") else [(at, at, after)]
        start, end = int(view.start[first]), int(view.end[stop - 1])
        if end - start == stop - first and raw[start:end].isprintable():
            return [(start, end, after)]

        pieces, searched, moved = list(after), 0, list[Placed]()
        for i in range(first, stop):
            if text[i] == " " and (line_break := raw[view.start[i] : view.end[i]]) != " ":
                if (at := after.find(" ", searched)) >= 0:
                    pieces[at], searched = line_break, at + 1
                    continue
                if self._hyphenates:  # then the break is in its place, and it is the hyphen that was misread
                    head, tail = after[: i - first], after[i - first :]
                    splits_word = (text[first - 1] + head)[-1].isalpha() and (tail + text[stop])[0].isalpha()
                    is_only_break = len(LINE_BREAK.findall(raw[start:end])) == 1
                    return [(start, end, f"{head}-{line_break}{tail}")] if splits_word and is_only_break else []
                # The halves of a word are joined by moving the break to the next space on the line.
                space = text.find(" ", stop, stop + _FURTHEST_SPACE)
                while space in touched:
                    space = text.find(" ", space + 1, stop + _FURTHEST_SPACE)
                if moved or space < 0 or raw[view.start[space] : view.end[space]] != " " or view.flags[space] & FIRM:
                    return []
                touched.add(space)
                moved.append((int(view.start[space]), int(view.end[space]), line_break))
        for i in reversed(range(first + 1, stop)):
            pieces.insert(i - first, raw[view.end[i - 1] : view.start[i]])
        return [(start, end, "".join(pieces)), *moved]

    def _in_style(self, after: str, start: int, end: int) -> str:
        after = after.translate(self._quotes)
        if after in ("’", "”") and self._raw[start - 1].isspace():
            after = {"’": "‘", "”": "“"}[after]
        after = self._in_case(after, start, end) if self._view.style.lower_case else after
        after = _INNER_S.sub("ſ", after + self._raw[end])[:-1] if self._has_long_s else after
        after = after.translate(str.maketrans(WITH_SMALL_E)) if self._has_small_e else after
        return unicodedata.normalize("NFD", after) if self._is_decomposed else after

    def _in_case(self, after: str, start: int, end: int) -> str:
        """Write a lower-case model's letters in the case of the word around them."""
        left = re.search(r"[^\W\d_]*\Z", self._raw[max(start - 9, 0) : start])
        right = re.match(r"[^\W\d_]*", self._raw[end : end + 9])
        assert left and right
        word = left[0] + self._raw[start:end] + right[0]
        if word.isupper() and sum(map(str.isupper, word)) > 1:
            return after.upper()
        return after.capitalize() if not left[0] and self._raw[start:end][:1].isupper() else after

    def _as_given(self, start: int, end: int, after: str, offset: int, confidence: float | None) -> Edit:
        """An edit that reaches into a ligature takes all of it."""
        first, stop = start - self._begin, end - self._begin
        if self._origins is not None:
            first = int(self._origins[first])
            stop = int(self._origins[stop]) + int(stop > 0 and self._origins[stop] == self._origins[stop - 1])
            whole_start, whole_end = self._begin + np.searchsorted(self._origins, [first, stop])
            after = self._raw[whole_start:start] + after + self._raw[end:whole_end]
        return Edit(first + offset, stop + offset, self._given[first:stop], after, confidence)


def text_lattice(
    view: TextView, search: BeamSearch, observed: Observed, rules: CompiledRules, predictor: Predictor
) -> Lattice:
    """The lattice of a view's one document, with offsets into that document."""
    inside, document = slice(*view.spans[0]), view.documents[0]
    costs = None if observed.model_costs is None else observed.model_costs[inside]
    own = replace(observed[inside], offset=0, model_costs=costs)

    def spell(start: int, end: int, codes: list[int] | None) -> str:
        return document[start:end] if codes is None else text_of(predictor.spelling[codes])

    return readable(search.whole_lattice(own, rules), own, rules, view.offsets(0), spell)
