"""A page of words in boxes, as text for the corrector, and the way back for its edits."""

import math
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from ..decoding.edits import Edit, apply_edits, spliced
from .boxes import Box, Sheet, direction_of, stretch, union

type Element = Any  # of lxml, which is optional, or a row of a table
SOFT_HYPHEN = "\u00ad"
HYPHENS = "-‐¬⸗" + SOFT_HYPHEN
_UNWRITABLE = re.compile(r"[\0-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True)
class Unit:
    """A word or a whole line, as the file has it."""

    element: Element
    text: str
    confidence: float = math.nan  # the engine's, on its own scale
    continues: bool = False  # on the next line, by markup rather than by a hyphen in its text
    resumes: bool = False  # the markup says that it began on the line before
    is_line: bool = False  # so spaces stay inside it
    is_verified: bool = False  # by a person

    @property
    def shown(self) -> str:
        return self.text + SOFT_HYPHEN * self.continues


class Place(NamedTuple):
    """Where some text is on the page."""

    id: str | None = None
    box: Box | None = None
    sheet: Sheet = Sheet()


class _Group(NamedTuple):
    """The units from `first` to `stop` of one line, which `edits` touch or join, and what they then read as."""

    first: int
    stop: int
    edits: list[Edit]
    tokens: list[str]


class Layout:
    """What the formats share. In `text`, a line is a line, and a blank line separates blocks."""

    def __init__(self) -> None:
        self._units, self._starts, self.text = self._read()
        sizes = np.diff([*self._starts, len(self.text)])
        self.confidences = np.repeat([unit.confidence for unit in self._units], sizes)

    def _read(self) -> tuple[list[Unit], list[int], str]:
        every, starts, parts, length, last_block = list[Unit](), list[int](), list[str](), 0, None
        for block, units in self._lines():
            for place, unit in enumerate(units):
                is_hyphenated = bool(every) and every[-1].shown[-1] in HYPHENS
                gap = "" if not every else " " if place else "\n" if block == last_block or is_hyphenated else "\n\n"
                is_marked = unit.continues and place == len(units) - 1 and unit.text[-1] not in HYPHENS
                every.append(unit if is_marked == unit.continues else replace(unit, continues=is_marked))
                starts.append(length + len(gap))
                parts.append(gap + every[-1].shown)
                length, last_block = length + len(parts[-1]), block
        return every, starts, "".join(parts)

    @property
    def tags(self) -> list[tuple[int, int, str]]:
        named = [self._language(unit.element) for unit in self._units]
        firsts = [k for k, tag in enumerate(named) if not k or tag != named[k - 1]]
        starts = [*(self._starts[k] for k in firsts), len(self.text)]
        return [(start, end, named[k]) for k, (start, end) in zip(firsts, pairwise(starts)) if named[k]]

    def is_verified(self, start: int, end: int) -> bool:
        return any(unit.is_verified for unit in self._units[slice(*self._touched(start, end))])

    def place(self, start: int, end: int) -> Place:
        """Of the part of a span that is on its first line. Inside a unit, the box is an estimate."""
        end = start + len(self.text[start:end].partition("\n")[0])
        first, stop = self._touched(start, max(end - 1, start))
        units, begin = self._units[first:stop], self._starts[first]
        box, unit = union([self._box(each.element) for each in units]), units[0]
        if box and len(units) == 1 and " " in unit.text:
            shares = ((at - begin) / len(unit.shown) for at in (start, end))
            box = stretch(box, next(shares), next(shares), self._direction(unit))
        return Place(self._identifier(unit.element), box, self._sheet(unit.element))

    def possible(self, edits: Iterable[Edit]) -> list[Edit]:
        """Those that the page can take: none may move a word to another line, or leave a line with none."""
        made = [edit for edit in edits if edit.before.count("\n") == edit.after.count("\n")]
        apply_edits(self.text, made)  # refuses edits that do not fit
        made = sorted(made if self._units else [], key=lambda edit: (edit.start, edit.end))
        while refused := {id(edit) for group in self._groups(made) if not self._fits(group) for edit in group.edits}:
            made = [edit for edit in made if id(edit) not in refused]
        return made

    def apply(self, edits: list[Edit]) -> str:
        """Write `possible` edits into the page, once. Returns what it then reads as."""
        for first, stop, _, tokens in self._groups(edits):
            self._rewrite(self._units[first:stop], tokens)
        self._finish()
        return self._read()[2]

    def _touched(self, start: int, end: int) -> tuple[int, int]:
        return max(bisect_right(self._starts, start) - 1, 0), bisect_right(self._starts, end)

    def _end(self, number: int) -> int:
        return self._starts[number] + len(self._units[number].shown)

    def _groups(self, edits: list[Edit]) -> Iterator[_Group]:
        runs: list[tuple[int, int, list[tuple[Edit, Edit]]]] = []
        for whole in edits:
            for edit in _line_by_line(whole):
                first, stop = self._touched(edit.start, edit.end)
                if not edit.after.strip():  # a word may vanish, and a neighbour is then needed to close the gap
                    first -= first > 0 and edit.start == self._starts[first] and self.text[edit.start - 1] == " "
                    stop += edit.end == self._end(stop - 1) and self.text[edit.end : edit.end + 1] == " "
                if runs and first < runs[-1][1]:
                    runs[-1] = runs[-1][0], max(stop, runs[-1][1]), [*runs[-1][2], (whole, edit)]
                else:
                    runs.append((first, stop, [(whole, edit)]))
        for first, stop, members in runs:
            start, end = self._starts[first], self._end(stop - 1)
            new = spliced(self.text[start:end], [edit for _, edit in members], start)
            tokens = (new.replace(SOFT_HYPHEN, "") if self._units[stop - 1].continues else new).split()
            is_inside = all(edit.end <= end for _, edit in members)  # and not on a blank line
            yield _Group(first, stop, [whole for whole, _ in members], tokens if is_inside else [])

    def _fits(self, group: _Group) -> bool:
        first, last = self._units[group.first], self._units[group.stop - 1]
        is_both_parts = first.resumes and last.continues and first is not last and len(group.tokens) == 1
        return bool(group.tokens) and not is_both_parts and not _UNWRITABLE.search("".join(group.tokens))

    def _rewrite(self, units: list[Unit], tokens: list[str]) -> None:
        while min(len(units), len(tokens)) > 1 and units[0].text == tokens[0]:
            units, tokens = units[1:], tokens[1:]
        while min(len(units), len(tokens)) > 1 and units[-1].text == tokens[-1]:
            units, tokens = units[:-1], tokens[:-1]
        texts = [unit.text for unit in units]
        if any(unit.is_line or " " in unit.text for unit in units):
            tokens = [" ".join(tokens)]
        if len(tokens) == len(units):
            for unit, token in zip(units, tokens):
                if token != unit.text:
                    self._set_text(unit.element, [token], 0, unit.text)
        elif tokens == texts[1:] and not units[0].resumes:  # a stray word that is simply gone gives its box to no one
            self._remove(units[0].element, units[1].element)
        elif tokens == texts[:-1] and not units[-1].continues:
            self._remove(units[-1].element, units[-2].element)
        else:
            self._regroup(units, tokens)

    def _regroup(self, units: list[Unit], tokens: list[str]) -> None:
        """Join the units, and split the result. The box is shared out by length."""
        box, direction = union([self._box(unit.element) for unit in units]), self._direction(units[0])
        elements, length, at = [units[0].element], len(" ".join(tokens)), 0
        for unit in units[1:]:
            self._absorb(elements[0], unit.element)
        for _ in tokens[1:]:
            elements.append(self._copy_after(elements[-1]))
        for which, (element, token) in enumerate(zip(elements, tokens)):
            self._set_text(element, tokens, which, None if which else " ".join(unit.text for unit in units))
            if box:
                self._set_box(element, stretch(box, at / length, (at + len(token)) / length, direction))
            at += len(token) + 1

    def to_bytes(self) -> bytes:
        raise NotImplementedError

    def _lines(self) -> Iterator[tuple[object, Sequence[Unit]]]:
        """In reading order, each with its block."""
        raise NotImplementedError

    def _language(self, element: Element) -> str:
        return ""

    def _identifier(self, element: Element) -> str | None:
        raise NotImplementedError

    def _sheet(self, element: Element) -> Sheet:
        raise NotImplementedError

    def _direction(self, unit: Unit) -> int:
        return direction_of(unit.text)

    def _box(self, element: Element) -> Box | None:
        raise NotImplementedError

    def _set_box(self, element: Element, box: Box) -> None:
        raise NotImplementedError

    def _set_text(self, element: Element, tokens: list[str], which: int, reading: str | None) -> None:
        """What the element holds now reads as the tokens, of which it keeps one. `reading` was the engine's."""
        raise NotImplementedError

    def _remove(self, element: Element, neighbour: Element) -> None:
        raise NotImplementedError

    def _absorb(self, element: Element, following: Element) -> None:
        raise NotImplementedError

    def _copy_after(self, element: Element) -> Element:
        raise NotImplementedError

    def _finish(self) -> None:
        """Bring up to date whatever depends on several units, and record that we ran."""


def _line_by_line(whole: Edit) -> Iterator[Edit]:
    start = whole.start
    for before, after in zip(whole.before.split("\n"), whole.after.split("\n")):
        if before != after:
            yield Edit(start, start + len(before), before, after, None)
        start += len(before) + 1
