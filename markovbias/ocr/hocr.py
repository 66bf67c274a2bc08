"""hOCR, as XHTML or as plain HTML."""

import re
from collections.abc import Iterator
from itertools import groupby

import numpy as np

from .. import __version__
from .boxes import LEFTWARDS, RIGHTWARDS, Box, Sheet, box_of, direction_of, number, numeral
from .documents import local_name, new_child
from .layout import SOFT_HYPHEN, Element, Unit
from .markup import Markup, inherited, lineage
from .parts import shared_among

_LINES = frozenset(["ocr_line", "ocrx_line", "ocr_header", "ocr_footer", "ocr_caption", "ocr_textfloat"])
_WORDS = frozenset(["ocrx_word", "ocr_word"])
_PER_CHARACTER = "x_bboxes", "x_confs", "cuts", "nlp"
_PROPERTY = re.compile(r'(?:[^;"]|"[^"]*"?)+')
_VOID = frozenset("area base br col embed hr img input link meta param source track wbr".split())

type _Slot = tuple[Element, str]  # an element's "text" or "tail"


class Hocr(Markup):
    REFERENCES = ("href",)

    def to_bytes(self) -> bytes:
        """To a browser, <title/> only opens an element."""
        for element in self.root.iter("*"):
            if element.text is None and not len(element) and local_name(element) not in _VOID:
                element.text = ""
        return super().to_bytes()

    def _lines(self) -> Iterator[tuple[object, list[Unit]]]:
        """A unit is a word or a line that holds no other."""
        marked = [
            each for each in self.root.xpath("//*[contains(@class, 'ocr')]") if _classes(each) & (_LINES | _WORDS)
        ]
        rejected = set(self.root.xpath("//*[local-name() = 'del']//*"))
        marked = [each for each in marked if each not in rejected]
        holders = {above for each in marked for above in each.iterancestors()}
        for line, members in groupby((each for each in marked if each not in holders), _line_of):
            texts = [(each, text) for each in members if (text := _text_of(each))]
            yield (
                line.getparent(),
                [
                    Unit(each, text, _confidence(each), SOFT_HYPHEN in (each.tail or ""), is_line=each is line)
                    for each, text in texts
                ],
            )

    def _sheet(self, element: Element) -> Sheet:
        page = next((each for each in lineage(element) if "ocr_page" in _classes(each)), self.root)
        _, _, width, height = self._box(page) or (np.nan,) * 4
        n_before = sum("ocr_page" in _classes(each) for each in page.itersiblings("*", preceding=True))
        return Sheet(_property(page, "image").strip('"'), width, height, n_before)

    def _direction(self, unit: Unit) -> int:
        named = {"ltr": RIGHTWARDS, "rtl": LEFTWARDS}.get(str(inherited(unit.element, "dir")))
        angle = next(filter(None, (_property(each, "textangle") for each in lineage(unit.element))), None)
        return direction_of(unit.text, named, number(angle))

    def _box(self, element: Element) -> Box | None:
        corners = _property(element, "bbox").split()
        return box_of(map(number, corners)) if len(corners) == 4 else None

    def _set_box(self, element: Element, box: Box) -> None:
        _drop(element, "poly")
        corners = " ".join(map(numeral, box))
        element.set("title", re.sub(r"\bbbox(\s+[^\s;]+){4}", f"bbox {corners}", element.get("title"), count=1))

    def _set_text(self, element: Element, tokens: list[str], which: int, reading: str | None) -> None:
        """Markup stays on the characters that it had. A footnote's mark goes with the last piece of a split word."""
        self._forget_characters(element)
        for each in list(element.iterdescendants("*")):
            if _is_choice(each) or (which < len(tokens) - 1 and _is_aside(each, element)):
                self._discard(each, element)
        slots = _slots(element)
        parts = [getattr(*slot) for slot in slots]
        if not _has_characters(element):
            whole = "".join(parts)
            lead, trail = whole[: -len(whole.lstrip())], whole[len(whole.rstrip()) :]
            tokens = [*tokens[:which], lead + tokens[which] + trail, *tokens[which + 1 :]]
        for (holder, side), share in zip(slots, shared_among(parts, tokens, which)):
            setattr(holder, side, share)
        for holder, side in reversed(slots):
            if side == "text" and holder is not element and not holder.text and not len(holder):
                self._discard(holder, element)

    def _remove(self, element: Element, neighbour: Element) -> None:
        self._forget_characters(element)
        if not element.tail and element.getnext() is not None:
            element.tail = " "
        super()._remove(element, neighbour)

    def _absorb(self, element: Element, following: Element) -> None:
        holder, side = (element[-1], "tail") if len(element) else (element, "text")
        setattr(holder, side, (getattr(holder, side) or "").rstrip() + (following.text or "").lstrip())
        element.extend(following)
        self._discard(following, element)

    def _copy_after(self, element: Element) -> Element:
        new = super()._copy_after(element)
        element.tail = " "
        return new

    def _forget_characters(self, element: Element) -> None:
        for each in element, _line_of(element):
            _drop(each, *_PER_CHARACTER)

    def _finish(self) -> None:
        super()._finish()
        for head in self._children(self.root, "head"):
            if not head.xpath("*[@charset or contains(@content, 'charset')]"):  # a browser ignores XML's declaration
                new_child(head, "meta", at=0, charset=self._document.encoding)
            new_child(head, "meta", name="generator", content=f"markovbias {__version__}")


def _classes(element: Element) -> set[str]:
    return set(element.get("class", "").split())


def _line_of(unit: Element) -> Element:
    return next((each for each in lineage(unit) if _classes(each) & _LINES), unit.getparent())


def _property(element: Element, name: str) -> str:
    if name not in (title := element.get("title", "")):
        return ""
    named = ([*each.split(None, 1), "", ""] for each in _PROPERTY.findall(title))
    return next((value.strip() for key, value, *_ in named if key == name), "")


def _drop(element: Element, *names: str) -> None:
    every = _PROPERTY.findall(element.get("title", ""))
    if (kept := [each for each in every if {*each.split()[:1]}.isdisjoint(names)]) != every:
        element.set("title", ";".join(kept).strip())


def _confidence(element: Element) -> float:
    values = [number(each) for each in (_property(element, "x_wconf") or _property(element, "x_confs")).split()]
    return sum(values) / len(values) if values else np.nan


def _is_choice(element: Element) -> bool:
    """Tesseract's other guesses at a character."""
    return bool(element.get("id", "").startswith(("lstm_choices", "timestep")))


def _is_aside(element: Element, unit: Element) -> bool:
    """A footnote's mark, or an index, is no part of the word that it stands by."""
    return (
        local_name(element) in ("sup", "sub")
        and "".join(element.itertext()).strip() != "".join(unit.itertext()).strip()
    )


def _has_characters(unit: Element) -> bool:
    """Between a word's characters, white space is only indentation."""
    return bool(_classes(unit) & _WORDS) and any("ocrx_cinfo" in _classes(each) for each in unit.iterdescendants("*"))


def _slots(unit: Element) -> list[_Slot]:
    """Where a unit's text is, in order."""

    def within(element: Element) -> Iterator[_Slot]:
        yield element, "text"
        for child in element:
            if local_name(child) not in ("", "del") and not _is_choice(child) and not _is_aside(child, unit):
                yield from within(child)
            yield child, "tail"

    is_indented = _has_characters(unit)
    return [slot for slot in within(unit) if (text := getattr(*slot)) and (text.strip() or not is_indented)]


def _text_of(unit: Element) -> str:
    if not len(unit):
        return " ".join((unit.text or "").split())
    return ("" if _has_characters(unit) else " ").join("".join(getattr(*slot) for slot in _slots(unit)).split())
