"""A page of words in boxes, as text for the corrector, and the way back for its edits."""

import copy
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from ..decoding.edits import Edit, apply_edits, spliced

type Element = Any  # of lxml, which is optional
type Box = tuple[float, float, float, float]  # left, top, right, bottom
SOFT_HYPHEN = "\u00ad"
HYPHENS = "-‐¬⸗" + SOFT_HYPHEN
_LANGUAGE_ATTRIBUTES = "LANG", "language", "lang", "{http://www.w3.org/XML/1998/namespace}lang"


@dataclass(frozen=True)
class Word:
    element: Element
    text: str
    confidence: float  # the engine's, on its own scale; NaN if it gave none
    continues: bool  # on the next line, by markup rather than by a hyphen in its text


class Layout:
    """What ALTO and hOCR share. In `text`, a line is a line, and a blank line separates blocks."""

    def __init__(self, root: Element) -> None:
        self.root = root
        self._words: list[Word] = []
        self._starts: list[int] = []
        parts, length, block = [], 0, None
        for line, words in self._lines():
            for place, word in enumerate(words):
                hyphenated = bool(self._words) and (self._words[-1].continues or self._words[-1].text[-1] in HYPHENS)
                gap = " " if place else "\n" if line.getparent() is block or hyphenated else "\n\n"
                parts.append(gap * bool(length) + word.text + SOFT_HYPHEN * word.continues)
                self._starts.append(length + len(gap) * bool(length))
                self._words.append(word)
                length, block = length + len(parts[-1]), line.getparent()
        self.text = "".join(parts)
        self.confidences = np.repeat([word.confidence for word in self._words], list(map(len, parts)))
        self._ids: set[str] | None = None

    @property
    def tags(self) -> list[tuple[int, int, str]]:
        parents = {parent: _tag_of(parent) for parent in {word.element.getparent() for word in self._words}}
        named = [_own_tag(word.element) or parents[word.element.getparent()] for word in self._words]
        firsts = [k for k, tag in enumerate(named) if not k or tag != named[k - 1]]
        starts = [*(self._starts[k] for k in firsts), len(self.text)]
        return [(start, end, named[k]) for k, (start, end) in zip(firsts, pairwise(starts)) if named[k]]

    def apply(self, edits: Iterable[Edit]) -> list[Edit]:
        """Write edits to `text` into the tree, once. Returns those made: none may take a word to another line."""
        made = [edit for edit in edits if edit.before.count("\n") == edit.after.count("\n")]
        apply_edits(self.text, made)  # refuses edits that do not fit, before the tree changes
        for first, stop, group in self._groups(sorted(made, key=lambda edit: (edit.start, edit.end))):
            words, start = self._words[first:stop], self._starts[first]
            old = self.text[start : self._starts[stop - 1] + len(words[-1].text) + words[-1].continues]
            new = spliced(old, group, start)
            tokens = (new.replace(SOFT_HYPHEN, "") if words[-1].continues else new).split()
            if tokens or not (words[-1].continues or self._is_whole_line(start, start + len(old))):
                self._rewrite(words, tokens)
            else:  # a line must keep a word
                made = [edit for edit in made if not start <= edit.start < start + len(old)]
        self._finish()
        return made

    def _is_whole_line(self, start: int, end: int) -> bool:
        return self.text[start - 1 : start] != " " and self.text[end : end + 1] != " "

    def _groups(self, edits: list[Edit]) -> list[tuple[int, int, list[Edit]]]:
        """The runs of words that edits touch or join, each within one line."""
        groups: list[tuple[int, int, list[Edit]]] = []
        for whole in edits:
            start = whole.start
            for before, after in zip(whole.before.split("\n"), whole.after.split("\n")):
                edit, start = Edit(start, start + len(before), before, after, None), start + len(before) + 1
                first, stop = bisect_right(self._starts, edit.start) - 1, bisect_right(self._starts, edit.end)
                if before == after:
                    continue
                if groups and first < groups[-1][1]:
                    groups[-1] = groups[-1][0], stop, [*groups[-1][2], edit]
                else:
                    groups.append((first, stop, [edit]))
        return groups

    def _rewrite(self, words: list[Word], tokens: list[str]) -> None:
        if len(tokens) == len(words):
            for word, token in zip(words, tokens):
                if token != word.text:
                    self._set_text(word.element, token, word.text)
            return
        # A stray word that is simply gone gives its box to no one.
        if len(tokens) == len(words) - 1 and tokens in ([w.text for w in words[1:]], [w.text for w in words[:-1]]):
            self._remove(words[0 if tokens == [word.text for word in words[1:]] else -1].element)
            return
        boxes = [self._box(word.element) for word in words]
        elements = [words[0].element]
        self._take_over_end(words[0].element, words[-1].element)
        for word in words[1:] if tokens else words:
            self._remove(word.element)
        for _ in tokens[1:]:
            elements.append(copy.deepcopy(elements[-1]))
            self._insert_after(elements[-2], elements[-1])
        reading = " ".join(word.text for word in words)
        for element, token, box in zip(elements, tokens, _shared_out(boxes, tokens)):
            self._set_text(element, token, reading if element is elements[0] else None)
            if box:
                self._set_box(element, box)

    def _rename(self, element: Element, attribute: str) -> None:
        """Give a copied element an identifier of its own."""
        if (name := element.get(attribute)) is not None:
            self._ids = self._ids or {each.get(attribute) for each in self.root.iter("*")}
            number = 1
            while f"{name}_{number}" in self._ids:
                number += 1
            self._ids.add(f"{name}_{number}")
            element.set(attribute, f"{name}_{number}")

    def _lines(self) -> Iterator[tuple[Element, list[Word]]]:
        raise NotImplementedError

    def _box(self, element: Element) -> Box | None:
        raise NotImplementedError

    def _set_box(self, element: Element, box: Box) -> None:
        raise NotImplementedError

    def _set_text(self, element: Element, text: str, reading: str | None) -> None:
        """Also drop the per-character data, and keep the engine's `reading` where the format has a place for it."""
        raise NotImplementedError

    def _remove(self, element: Element) -> None:
        raise NotImplementedError

    def _insert_after(self, element: Element, new: Element) -> None:
        """`new` is a copy of `element`, and becomes its second part."""
        raise NotImplementedError

    def _take_over_end(self, element: Element, last: Element) -> None:
        """`element` is about to absorb the words up to `last`."""

    def _finish(self) -> None:
        """Bring up to date whatever depends on several words."""


def _own_tag(element: Element) -> str:
    return next(filter(None, map(element.get, _LANGUAGE_ATTRIBUTES)), "")


def _tag_of(element: Element) -> str:
    """Engines mark the root as English whatever the page is in, so that says nothing."""
    return next(filter(None, map(_own_tag, [element, *element.iterancestors()][:-1])), "")


def _shared_out(boxes: list[Box | None], tokens: list[str]) -> Iterator[Box | None]:
    """Divide the union of the boxes among the tokens, by their lengths."""
    if None in boxes:
        yield from [None] * len(tokens)
        return
    corners = np.array(boxes)
    (left, top), (right, bottom) = corners[:, :2].min(axis=0), corners[:, 2:].max(axis=0)
    whole_units = np.all(corners == corners.round())
    length, at = len(" ".join(tokens)), 0
    for token in tokens:
        begin, end = (left + (right - left) * place / length for place in (at, at + len(token)))
        yield (round(begin) if whole_units else begin), top, (round(end) if whole_units else end), bottom
        at += len(token) + 1


def number(text: str | None) -> float:
    try:
        return float(text or "nan")
    except ValueError:
        return np.nan


def numeral(value: float) -> str:
    return f"{value:.4f}".rstrip("0").rstrip(".")


def detach(element: Element) -> None:
    """Remove an element. The text after it takes the place of the white space before it."""
    parent, previous = element.getparent(), element.getprevious()
    holder, place = (parent, "text") if previous is None else (previous, "tail")
    before = getattr(holder, place) or ""
    setattr(holder, place, (before if before.strip() else "") + (element.tail or ""))
    parent.remove(element)
