"""PAGE XML, 2013 to 2019. A line is read by its words if they agree with it, and else by its own text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from .. import __version__
from .boxes import DOWNWARDS, LEFTWARDS, RIGHTWARDS, UPWARDS, Box, Sheet, box_of, direction_of, number, union
from .documents import Document, detach, local_name, new_child
from .layout import Element, Unit
from .markup import Markup, inherited
from .parts import moved, shared_among

_DIRECTIONS = {"left-to-right": RIGHTWARDS, "right-to-left": LEFTWARDS}
_DIRECTIONS |= {"top-to-bottom": DOWNWARDS, "bottom-to-top": UPWARDS}
_BEFORE_TEXT = "AlternativeImage", "Coords", "Baseline", "Graphemes", "Glyph", "Word", "TextLine"
_TRANSKRIBUS_ORDER = re.compile(r"readingOrder\s*\{\s*index:\s*(\d+)")
_TRANSKRIBUS_SPAN = re.compile(r"(offset:\s*)(\d+)(;\s*length:\s*)(\d+)")
_FIRST_WITH_READINGS, _FIRST_WITH_STEPS = 2016, 2018


@dataclass(frozen=True)
class _Row:
    """A line of a region that has text, but no lines of its own."""

    region: Element
    number: int


class PageXml(Markup):
    REFERENCES = ("regionRef",)

    def __init__(self, document: Document) -> None:
        year = re.search(r"/(\d{4})-\d\d-\d\d", document.root.tag)
        self._year = int(year[1]) if year else _FIRST_WITH_STEPS
        self._rewritten: set[Element] = set()  # those whose first reading is ours
        super().__init__(document)
        self._old_lines = {line: self._line_text(line) for line in self.root.iter(self._prefix + "TextLine")}
        self._of_words = {unit.element.getparent() for unit in self._units if self._is_word(unit.element)}

    def _lines(self) -> Iterator[tuple[object, list[Unit]]]:
        for region in self._regions():
            lines = [units for line in self._ordered_lines(region) if (units := self._units_of(line))]
            inner = (each for each in region.iterdescendants("*") if local_name(each).endswith("Region"))
            if not lines and not any(self._text(each).strip() for each in inner):
                rows = (" ".join(row.split()) for row in self._text(region).split("\n"))
                lines = [[Unit(_Row(region, n), text, is_line=True)] for n, text in enumerate(rows) if text]
            yield from ((region, units) for units in lines)

    def _regions(self) -> list[Element]:
        """Those that the reading order lists come first, each with any inside it."""

        def listed(group: Element) -> Iterator[str]:
            yield group.get("regionRef", "")
            for member in sorted(group.iterchildren("*"), key=_index):
                yield from listed(member)

        names = (name for order in self.root.iter(self._prefix + "ReadingOrder") for name in listed(order))
        rank = {name: place for place, name in enumerate(dict.fromkeys(filter(None, names)))}

        def place(region: Element) -> int:
            own = (rank.get(each.get("id")) for each in (region, *region.iterancestors()))
            return next((each for each in own if each is not None), len(rank))

        # Transkribus has table cells where others have regions.
        return sorted(self.root.iter(self._prefix + "TextRegion", self._prefix + "TableCell"), key=place)

    def _ordered_lines(self, region: Element) -> list[Element]:
        lines = self._children(region, "TextLine")
        places = [line.get("index") or "".join(_TRANSKRIBUS_ORDER.findall(line.get("custom", ""))) for line in lines]
        return sorted(lines, key=dict(zip(lines, map(number, places))).__getitem__) if all(places) else lines

    def _units_of(self, line: Element) -> list[Unit]:
        own, words = " ".join(self._text(line).split()), self._words(line)
        if words and own in ("", " ".join(text for _, text in words)):
            return [Unit(word, text, self._confidence(word)) for word, text in words]
        return [Unit(line, own, self._confidence(line), is_line=True)] if own else []

    def _words(self, line: Element) -> list[tuple[Element, str]]:
        words = self._children(line, "Word")
        texts = (self._text(word) or "".join(map(self._text, self._children(word, "Glyph"))) for word in words)
        return [(word, " ".join(text.split())) for word, text in zip(words, texts) if text.strip()]

    def _line_text(self, line: Element) -> str:
        return self._text(line).strip() or " ".join(text for _, text in self._words(line))

    def _readings(self, element: Element) -> list[Element]:
        """The main one comes first."""
        return sorted(self._children(element, "TextEquiv"), key=_index)

    def _text(self, element: Element) -> str:
        return next((each.findtext(self._prefix + "Unicode", "") for each in self._readings(element)), "")

    def _confidence(self, element: Element) -> float:
        return number(next((each.get("conf") for each in self._readings(element)), None))

    def _is_word(self, element: Element) -> bool:
        return not isinstance(element, _Row) and self._is(element, "Word")

    def _language(self, element: Element) -> str:
        return super()._language(_owner(element))

    def _identifier(self, element: Element) -> str | None:
        return super()._identifier(_owner(element))

    def _sheet(self, element: Element) -> Sheet:
        image, width, height = (inherited(_owner(element), f"image{name}") for name in ("Filename", "Width", "Height"))
        return Sheet(image or "", number(width), number(height))

    def _direction(self, unit: Unit) -> int:
        named, angle = (inherited(_owner(unit.element), name) for name in ("readingDirection", "orientation"))
        return direction_of(unit.text, _DIRECTIONS.get(str(named)), number(angle))

    def _box(self, element: Element) -> Box | None:
        outline = None if isinstance(element, _Row) else element.find(self._prefix + "Coords")
        values = [] if outline is None else list(map(number, re.split(r"[\s,]+", outline.get("points", "").strip())))
        xs, ys = values[::2], values[1::2]
        return box_of((min(xs), min(ys), max(xs), max(ys))) if ys else None

    def _set_box(self, element: Element, box: Box) -> None:
        """A word that has glyphs must hold them."""
        left, top, right, bottom = map(
            round, union([self._box(each) for each in self._children(element, "Glyph")]) or box
        )
        points = f"{left},{top} {right},{top} {right},{bottom} {left},{bottom}"
        element.find(self._prefix + "Coords").set("points", points)

    def _set_text(self, element: Element, tokens: list[str], which: int, reading: str | None) -> None:
        if isinstance(element, _Row):
            rows = self._text(element.region).split("\n")
            rows[element.number] = tokens[which]
            self._write(element.region, "\n".join(rows))
            return
        for each in self._readings(element) if which else ():  # they were of the whole word
            detach(each)
        if self._is_word(element) and reading and " " in reading and self._readings(element):
            self._readings(element)[0].find(self._prefix + "Unicode").text = reading
        self._share_out(element, tokens, which, reading)
        self._write(element, tokens[which])

    def _share_out(self, element: Element, tokens: list[str], which: int, reading: str | None) -> None:
        """Among a word's glyphs, or among a line's words if they differ from it only in their spaces."""
        parts = self._children(element, "Glyph") or self._children(element, "Word")
        texts = ["".join(self._text(part).split()) for part in parts]
        if not any(texts) or not (self._is_word(element) or "".join(texts) == "".join(str(reading).split())):
            return
        for part, text, share in zip(
            parts, texts, shared_among(texts, ["".join(each.split()) for each in tokens], which)
        ):
            if text and not share:
                self._discard(part, element)
            elif share != text:
                self._set_text(part, [share], 0, text)

    def _write(self, element: Element, text: str) -> None:
        """Where the version allows several readings, the engine's stays as a later one."""
        if "offset" in element.get("custom", ""):
            element.set("custom", _with_spans_moved(element.get("custom"), self._text(element), text))
        readings = self._readings(element)
        if readings and (element in self._rewritten or self._year < _FIRST_WITH_READINGS):
            main = readings[0]
            del main[:]
        else:
            n_before = sum(local_name(each) in _BEFORE_TEXT for each in element)
            main = new_child(element, "TextEquiv", at=min(map(element.index, readings), default=n_before))
            first = min(int(min(map(_index, readings), default=1)), 1)
            for place, each in enumerate([main, *readings] if readings else (), first):
                each.set("index", str(place))
        main.text = None
        new_child(main, "Unicode", text)
        self._rewritten.add(element)

    def _absorb(self, element: Element, following: Element) -> None:
        at = sum(local_name(each) in _BEFORE_TEXT for each in element)
        element[at:at] = self._children(following, "Glyph")
        self._discard(following, element)

    def _finish(self) -> None:
        super()._finish()
        for line in self._of_words:
            text = " ".join(text for _, text in self._words(line))
            if self._text(line).strip() and text != " ".join(self._text(line).split()):
                self._write(line, text)
        for region in self._regions():
            self._mend(region)
        self._record()

    def _mend(self, region: Element) -> None:
        """Its own text follows each of its lines that it holds, and keeps whatever stands between them."""
        rest, parts = self._text(region), list[str]()
        for line in self._ordered_lines(region) or region.iter(self._prefix + "TextLine"):
            if (old := self._old_lines[line]) and old in rest:
                before, _, rest = rest.partition(old)
                parts += before, self._line_text(line)
        if (text := "".join([*parts, rest])) != self._text(region):
            self._write(region, text)

    def _record(self) -> None:
        for metadata in self._children(self.root, "Metadata"):
            if self._year >= _FIRST_WITH_STEPS:
                step = new_child(
                    metadata,
                    "MetadataItem",
                    type="processingStep",
                    name="recognition/post-correction",
                    value="markovbias",
                )
                new_child(new_child(step, "Labels"), "Label", type="version", value=__version__)
            elif comments := self._children(metadata, "Comments"):
                comments[0].text = f"{comments[0].text or ''}\nCorrected by markovbias {__version__}".lstrip("\n")
            else:
                at = sum(local_name(each) in ("Creator", "Created", "LastChange") for each in metadata)
                new_child(metadata, "Comments", f"Corrected by markovbias {__version__}", at)


def _owner(element: Element) -> Element:
    return element.region if isinstance(element, _Row) else element


def _index(element: Element) -> float:
    """Those that have none come last."""
    given = element.get("index", "").strip()
    return int(given) if given.removeprefix("-").isdecimal() else 2**31


def _with_spans_moved(custom: str, old: str, new: str) -> str:
    """Transkribus marks names and styles by their offsets in the line."""

    def span(match: re.Match[str]) -> str:
        start, end = (moved(at, old, new) for at in (int(match[2]), int(match[2]) + int(match[4])))
        return f"{match[1]}{start}{match[3]}{end - start}"

    return _TRANSKRIBUS_SPAN.sub(span, custom)
