"""ALTO, versions 1 to 4."""

from collections.abc import Iterator
from typing import NamedTuple

from .. import __version__
from .boxes import DOWNWARDS, LEFTWARDS, RIGHTWARDS, UPWARDS, Box, Sheet, box_of, direction_of, number, numeral
from .documents import Document, detach, new_child
from .layout import HYPHENS, Element, Unit
from .markup import Markup, inherited

_BOX = ("HPOS", "VPOS", "WIDTH", "HEIGHT")
_SUBSTITUTION = ("SUBS_TYPE", "SUBS_CONTENT")
_IMAGE = "Description", "sourceImageInformation", "fileName"
_MARKS = ".,;:!?()[]\"'‘’“”„«»"
_DIRECTIONS = {"ltr": RIGHTWARDS, "rtl": LEFTWARDS, "ttb": DOWNWARDS, "btt": UPWARDS}


class _Part(NamedTuple):
    """Of a word that is broken across lines."""

    element: Element
    is_first: bool
    text: str


class Alto(Markup):
    ID, REFERENCES = "ID", ("REF", "IDNEXT")

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._old_parts, self._new_spaces = self._parts(), list[Element]()
        self._handed_on: dict[str, str] = {}  # a first part's attributes, while its word is joined to a second part
        # A file whose words stand side by side with no SP gets none.
        has_spaces = next(self.root.iter(self._prefix + "SP"), None) is not None
        self._writes_spaces = has_spaces or not self.root.xpath("boolean(//*[local-name() = 'String'][2])")

    def _lines(self) -> Iterator[tuple[object, list[Unit]]]:
        lines = [(line, self._strings(line)) for line in self.root.iter(self._prefix + "TextLine")]
        is_by_line = all(len(own) < 2 for _, own in lines) and any(" " in text for _, own in lines for _, text in own)
        for line, strings in lines:
            of_line = inherited(line, "CS")
            yield (
                line.getparent(),
                [
                    Unit(
                        each,
                        text,
                        number(each.get("WC")),
                        continues=self._is(line[-1], "HYP") or each.get("SUBS_TYPE") == "HypPart1",
                        resumes=each.get("SUBS_TYPE") == "HypPart2",
                        is_line=is_by_line,
                        is_verified=each.get("CS", of_line) in ("true", "1"),
                    )
                    for each, text in strings
                ],
            )

    def _strings(self, line: Element) -> list[tuple[Element, str]]:
        texts = ((each, " ".join(each.get("CONTENT", "").split())) for each in self._children(line, "String"))
        return [(each, text) for each, text in texts if text]

    def _parts(self) -> list[_Part]:
        return [
            _Part(each, each.get("SUBS_TYPE") == "HypPart1", each.get("CONTENT", "").strip())
            for each in self.root.xpath("//*[@SUBS_TYPE = 'HypPart1' or @SUBS_TYPE = 'HypPart2']")
        ]

    def _sheet(self, element: Element) -> Sheet:
        page = next(element.iterancestors(self._prefix + "Page"), self.root)
        image = self.root.findtext("/".join(self._prefix + name for name in _IMAGE), "").strip()
        n_before = sum(1 for _ in page.itersiblings(self._prefix + "Page", preceding=True))
        return Sheet(image, number(page.get("WIDTH")), number(page.get("HEIGHT")), n_before)

    def _direction(self, unit: Unit) -> int:
        named = _DIRECTIONS.get(str(inherited(unit.element, "BASEDIRECTION")))
        return direction_of(unit.text, named, number(inherited(unit.element, "ROTATION")))

    def _box(self, element: Element) -> Box | None:
        left, top, width, height = (number(element.get(name)) for name in _BOX)
        return box_of((left, top, left + width, top + height))

    def _set_box(self, element: Element, box: Box) -> None:
        left, top, right, bottom = box
        element.attrib.update(zip(_BOX, map(numeral, (left, top, right - left, bottom - top))))
        for outline in self._children(element, "Shape"):
            detach(outline)

    def _set_text(self, element: Element, tokens: list[str], which: int, reading: str | None) -> None:
        element.set("CONTENT", tokens[which])
        element.attrib.pop("CC", None)
        for each in self._children(element, "Glyph") + self._children(element, "ALTERNATIVE") * (which > 0):
            self._discard(each, element)
        if reading is not None:
            new_child(element, "ALTERNATIVE", reading)

    def _remove(self, element: Element, neighbour: Element) -> None:
        """One space goes with it, unless that is the only one between the words on either side."""
        sides = element.getprevious(), element.getnext()
        if not any(self._is(each, "String") for each in sides):
            for space in [each for each in sides if self._is(each, "SP")][:1]:
                self._discard(space, neighbour)
        self._discard(element, neighbour)

    def _absorb(self, element: Element, following: Element) -> None:
        if following.get("SUBS_TYPE") == "HypPart1" and element.get("SUBS_TYPE") == "HypPart2":
            self._handed_on = {name: following.get(name) for name in _SUBSTITUTION if name in following.attrib}
        elif following.get("SUBS_TYPE") == "HypPart1":
            element.attrib.update({name: following.get(name) for name in _SUBSTITUTION if name in following.attrib})
        if self._is(following.getprevious(), "SP"):
            self._discard(following.getprevious(), element)
        self._discard(following, element)

    def _copy_after(self, element: Element) -> Element:
        """Only the last piece can go on to the next line, and only the first can have come from the one before."""
        new = super()._copy_after(element)
        for name in _SUBSTITUTION:
            (element if new.get("SUBS_TYPE") == "HypPart1" else new).attrib.pop(name, None)
        new.attrib.update(self._handed_on)
        self._handed_on = {}
        if self._writes_spaces:
            self._new_spaces.append(new_child(element.getparent(), "SP", at=element.getparent().index(new)))
        return new

    def _finish(self) -> None:
        super()._finish()
        for space in self._new_spaces:
            boxes = sorted(box for each in (space.getprevious(), space.getnext()) if (box := self._box(each)))
            if len(boxes) == 2 and (width := boxes[1][0] - boxes[0][2]) >= 0:
                space.attrib.update(zip(_BOX, map(numeral, (boxes[0][2], boxes[0][1], width))))
        self._mend_whole_words()
        self._record()

    def _mend_whole_words(self) -> None:
        """SUBS_CONTENT follows its parts. The other one may be on another page, and a compound keeps its hyphen."""
        old, new = self._old_parts, self._parts()
        for k, (was, now) in enumerate(zip(old, new)):
            if was.text == now.text:
                continue
            other = k + 1 if now.is_first else k - 1
            is_paired = 0 <= other < len(new) and new[other].is_first != now.is_first
            for part in now, *new[other : other + is_paired]:
                if (whole := part.element.get("SUBS_CONTENT")) is not None:
                    part.element.set("SUBS_CONTENT", _with_part(whole, was.text, now.text, now.is_first))

    def _record(self) -> None:
        """A new Description would need a unit of measurement, which only the engine knew."""
        description = self.root.find(self._prefix + "Description")
        if description is None:
            return
        if "ns-v4" in self._prefix:
            step = new_child(description, "Processing", ID=self._unused("markovbias"))
        elif earlier := self._children(description, "OCRProcessing"):
            step = new_child(earlier[-1], "postProcessingStep")
        else:
            step = new_child(
                new_child(description, "OCRProcessing", ID=self._unused("markovbias")), "ocrProcessingStep"
            )
        software = new_child(step, "processingSoftware")
        new_child(software, "softwareName", "markovbias")
        new_child(software, "softwareVersion", __version__)


def _with_part(whole: str, old: str, new: str, is_first: bool) -> str:
    """The whole word may lack the marks around its parts, or have been mended already."""
    old, new = (old.rstrip(HYPHENS), new.rstrip(HYPHENS)) if is_first else (old, new)
    for before, after in (old, new), (old.strip(_MARKS), new.strip(_MARKS)):
        if before and (whole.startswith(before) if is_first else whole.endswith(before)):
            return after + whole.removeprefix(before) if is_first else whole.removesuffix(before) + after
    return whole
