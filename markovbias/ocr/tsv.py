"""Tesseract's TSV: a row for each page, block, paragraph, line and word."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from ..runtime.errors import require
from .boxes import Box, Sheet, box_of, number, numeral
from .layout import Layout, Unit

_LINE = "page_num", "block_num", "par_num", "line_num"
_BOX = "left", "top", "width", "height"
_COLUMNS = "level", *_LINE, "word_num", *_BOX, "conf", "text"
_PAGE, _WORD = "1", "5"


@dataclass(eq=False)
class _Row:
    cells: dict[str, str]
    ending: str
    line: list[_Row]  # the rows of its line, itself among them


class Tsv(Layout):
    def __init__(self, name: str, text: str, encoding: str) -> None:
        self._runs, self._encoding, self._changed = list[list[_Row]](), encoding, list[list[_Row]]()
        header = text.removeprefix("\ufeff").partition("\n")[0].split()
        advice = "pass it as Tesseract wrote it, or give --input-format text"
        require(header == list(_COLUMNS), f"{name} does not start with the header of Tesseract's TSV; {advice}")
        for place, raw in enumerate(text.split("\n"), 1):
            cells = raw.removesuffix("\r").split("\t")
            is_whole = len(cells) in (len(_COLUMNS), len(_COLUMNS) - 1) or not raw.strip()
            require(is_whole, f"{name}, line {place}: Tesseract's TSV has {len(_COLUMNS)} columns, not {len(cells)}")
            row = _Row(dict(zip(_COLUMNS, cells)), "\r" * raw.endswith("\r"), [])
            if not self._runs or _key(row) != _key(self._runs[-1][-1]):
                self._runs.append([])
            row.line = self._runs[-1]
            row.line.append(row)
        self._pages = {row.cells["page_num"]: row for run in self._runs for row in run if row.cells["level"] == _PAGE}
        super().__init__()

    def to_bytes(self) -> bytes:
        rows = (row for run in self._runs for row in run)
        return "\n".join("\t".join(row.cells.values()) + row.ending for row in rows).encode(self._encoding)

    def _lines(self) -> Iterator[tuple[object, list[Unit]]]:
        for run in self._runs:
            texts = ((row, " ".join(row.cells.get("text", "").split())) for row in run if row.cells["level"] == _WORD)
            yield _key(run[0])[:-1], [Unit(row, text, number(row.cells["conf"])) for row, text in texts if text]

    def _identifier(self, element: _Row) -> str:
        return ".".join(element.cells[name] for name in (*_LINE, "word_num"))

    def _sheet(self, element: _Row) -> Sheet:
        page = self._pages.get(name := element.cells["page_num"])
        sizes = (number(page.cells[each] if page else None) for each in _BOX[2:])
        return Sheet("", next(sizes), next(sizes), int(name) - 1 if name.isdecimal() else 0)

    def _box(self, element: _Row) -> Box | None:
        left, top, width, height = (number(element.cells[name]) for name in _BOX)
        return box_of((left, top, left + width, top + height))

    def _set_box(self, element: _Row, box: Box) -> None:
        left, top, right, bottom = box
        element.cells.update(zip(_BOX, map(numeral, (left, top, right - left, bottom - top))))

    def _set_text(self, element: _Row, tokens: list[str], which: int, reading: str | None) -> None:
        element.cells["text"] = tokens[which]

    def _remove(self, element: _Row, neighbour: _Row) -> None:
        element.line.remove(element)
        self._changed.append(element.line)

    def _absorb(self, element: _Row, following: _Row) -> None:
        self._remove(following, element)

    def _copy_after(self, element: _Row) -> _Row:
        element.line.insert(element.line.index(element) + 1, new := replace(element, cells=dict(element.cells)))
        self._changed.append(element.line)
        return new

    def _finish(self) -> None:
        for line in self._changed:
            for place, row in enumerate((row for row in line if row.cells["level"] == _WORD), 1):
                row.cells["word_num"] = str(place)


def _key(row: _Row) -> tuple[str | None, ...]:
    return tuple(map(row.cells.get, _LINE))
