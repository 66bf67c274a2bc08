"""hOCR."""

import math
import re
from collections.abc import Iterator
from itertools import groupby

from .layout import HYPHENS, SOFT_HYPHEN, Box, Element, Layout, Word, detach, number, numeral

_LINES = frozenset(["ocr_line", "ocrx_line", "ocr_header", "ocr_footer", "ocr_caption", "ocr_textfloat"])
_BBOX = re.compile(r"\bbbox\s+(\S+)\s+(\S+)\s+(\S+)\s+([^\s;]+)")
_CONFIDENCE = re.compile(r"\bx_wconf\s+([^\s;]+)")
_PER_CHARACTER = re.compile(r"(?:^|;)\s*(?:x_bboxes|x_confs|cuts|nlp)\s[^;]*")


class Hocr(Layout):
    def _lines(self) -> Iterator[tuple[Element, list[Word]]]:
        elements = self.root.xpath("//*[contains(@class, 'ocrx_word')]")
        for line, members in groupby(elements, _line_of):
            texts = [(each, text) for each in members if (text := _text_of(each))]
            words = []
            for each, text in texts:
                confidence = _CONFIDENCE.search(each.get("title", ""))
                continues = each is texts[-1][0] and SOFT_HYPHEN in (each.tail or "") and text[-1] not in HYPHENS
                words.append(Word(each, text, number(confidence[1] if confidence else None), continues))
            yield line, words

    def _box(self, element: Element) -> Box | None:
        found = _BBOX.search(element.get("title", ""))
        left, top, right, bottom = map(number, found.groups() if found else [None] * 4)
        return (left, top, right, bottom) if math.isfinite(left + top + right + bottom) else None

    def _set_box(self, element: Element, box: Box) -> None:
        element.set("title", _BBOX.sub(f"bbox {' '.join(map(numeral, box))}", element.get("title"), 1))

    def _set_text(self, element: Element, text: str, reading: str | None) -> None:
        if title := element.get("title"):
            element.set("title", _PER_CHARACTER.sub("", title).lstrip("; "))
        # Emphasis around the whole word stays; anything finer belongs to the old characters.
        while len(element) == 1 and not element[0].get("class") and _text_of(element[0]) == _text_of(element):
            element = element[0]
        del element[:]
        element.text = text

    def _remove(self, element: Element) -> None:
        detach(element)

    def _insert_after(self, element: Element, new: Element) -> None:
        for each in new.iter("*"):
            self._rename(each, "id")
        tail, element.tail = element.tail, " "
        element.getparent().insert(element.getparent().index(element) + 1, new)
        new.tail = tail


def _line_of(word: Element) -> Element:
    parent = word.getparent()
    if parent.get("class") in _LINES:
        return parent
    return next((each for each in word.iterancestors() if _LINES.intersection(each.get("class", "").split())), parent)


def _text_of(element: Element) -> str:
    """A word's text, without its rejected alternatives or the indentation between its characters."""
    if not len(element):
        return " ".join((element.text or "").split())
    rejected = "ancestor::*[local-name() = 'del' or starts-with(@id, 'lstm_choices') or starts-with(@id, 'timestep')]"
    return "".join("".join(element.xpath(f".//text()[not({rejected})]")).split())
