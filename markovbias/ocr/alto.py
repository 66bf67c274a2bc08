"""ALTO, versions 1 to 4."""

import math
from collections.abc import Iterator
from itertools import pairwise

from .layout import HYPHENS, Box, Element, Layout, Word, detach, number, numeral

_BOX = ("HPOS", "VPOS", "WIDTH", "HEIGHT")
_SUBSTITUTION = ("SUBS_TYPE", "SUBS_CONTENT")


class Alto(Layout):
    def __init__(self, root: Element) -> None:
        self._prefix = root.tag.removesuffix("alto")
        self._changed: set[Element] = set()
        self._has_spaces = next(root.iter(self._prefix + "SP"), None) is not None
        super().__init__(root)

    def _lines(self) -> Iterator[tuple[Element, list[Word]]]:
        for line in self.root.iter(self._prefix + "TextLine"):
            strings = [
                (each, text)
                for each in line.iterchildren(self._prefix + "String")
                if (text := each.get("CONTENT", "").strip())
            ]
            words = [Word(each, " ".join(text.split()), number(each.get("WC")), False) for each, text in strings]
            if words:
                last = words[-1]
                marked = self._is(line[-1], "HYP") or last.element.get("SUBS_TYPE") == "HypPart1"
                words[-1] = Word(last.element, last.text, last.confidence, marked and last.text[-1] not in HYPHENS)
                yield line, words

    def _is(self, element: Element | None, name: str) -> bool:
        return element is not None and element.tag == self._prefix + name

    def _box(self, element: Element) -> Box | None:
        left, top, width, height = values = [number(element.get(name)) for name in _BOX]
        return (left, top, left + width, top + height) if all(map(math.isfinite, values)) else None

    def _set_box(self, element: Element, box: Box) -> None:
        left, top, right, bottom = box
        element.attrib.update(zip(_BOX, map(numeral, (left, top, right - left, bottom - top))))
        for outline in element.findall(self._prefix + "Shape"):
            element.remove(outline)
        for neighbour in element.getprevious(), element.getnext():  # a space that a split has just made
            if self._is(neighbour, "SP") and neighbour in self._changed:
                if neighbour is element.getnext():
                    neighbour.attrib.update({"HPOS": numeral(right), "VPOS": numeral(top)})
                else:
                    neighbour.set("WIDTH", numeral(left - number(neighbour.get("HPOS"))))

    def _set_text(self, element: Element, text: str, reading: str | None) -> None:
        element.set("CONTENT", text)
        element.attrib.pop("CC", None)
        for glyph in element.findall(self._prefix + "Glyph"):
            element.remove(glyph)
        if reading is not None:
            element.append(alternative := element.makeelement(self._prefix + "ALTERNATIVE"))
            alternative.text = reading
        self._changed.add(element)

    def _remove(self, element: Element) -> None:
        space = next((each for each in (element.getprevious(), element.getnext()) if self._is(each, "SP")), None)
        for each in element, space:
            if each is not None:
                detach(each)

    def _insert_after(self, element: Element, new: Element) -> None:
        del new[:]
        self._rename(new, "ID")
        # Only the last part can go on to the next line, and only the first can have come from the one before.
        for name in _SUBSTITUTION:
            (element if new.get("SUBS_TYPE") == "HypPart1" else new).attrib.pop(name, None)
        element.addnext(new)
        if self._has_spaces:
            element.addnext(space := element.makeelement(self._prefix + "SP"))
            self._changed.add(space)

    def _take_over_end(self, element: Element, last: Element) -> None:
        if last.get("SUBS_TYPE") == "HypPart1":
            element.attrib.update({name: last.get(name) for name in _SUBSTITUTION if name in last.attrib})

    def _finish(self) -> None:
        for first, second in pairwise(self.root.iter(self._prefix + "String") if self._changed else ()):
            if (
                first.get("SUBS_TYPE") == "HypPart1"
                and second.get("SUBS_TYPE") == "HypPart2"
                and {first, second} & self._changed
            ):
                for part in first, second:
                    if "SUBS_CONTENT" in part.attrib:
                        part.set("SUBS_CONTENT", first.get("CONTENT").rstrip(HYPHENS) + second.get("CONTENT"))
