"""Tables with a header, separated by commas, tabs, semicolons or bars."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from operator import itemgetter
from typing import Any

from ..runtime.errors import require
from ..runtime.files import PathLike
from .text import write_text

_MAX_TITLE_LINES = 100
_RULE = re.compile(r"[ |:+-]*--[ |:+-]*(?=\n)")
_ROWS_PER_BLOCK = 2**8  # few enough to be gone before the garbage collector looks at them


class Table:
    """The header is the first line that has all of `columns`, in any case. Titles and blank rows are passed over.

    Attributes:
        header: The columns' names.
        is_padded: Whether the header has spaces around its separators.
    """

    def __init__(self, name: str, text: str, columns: Sequence[str], delimiter: str | None = None) -> None:
        require(delimiter is None or len(delimiter) == 1, f"a delimiter is one character, not {delimiter!r}")
        lines, wanted = text.split("\n", _MAX_TITLE_LINES), set(map(_folded, columns))
        separators = delimiter or ("\t,;|" if re.search(r"(?i)\.tsv\b", name) else ",\t;|")
        separators += " " * (
            not delimiter and lines[0].startswith('"') and '" "' in lines[0]
        )  # as R's write.table does
        headers = (
            (number, separator, cells)
            for number, line in enumerate(lines[:_MAX_TITLE_LINES], 1)
            for separator in sorted(separators, key=line.count, reverse=True)
            if wanted <= set(map(_folded, cells := _cells(line, separator)))
        )
        if (header := next(headers, None)) is None:
            raise ValueError(f"{name} has no header with the columns {', '.join(columns)}; it starts {lines[0][:60]!r}")
        self.name, (self._header_line, self._separator, cells) = name, header
        self.header = [cell.strip() for cell in cells]
        while not self.header[-1]:
            self.header.pop()
        line, self._body = lines[self._header_line - 1], "\n".join(lines[self._header_line :])
        self.is_padded = self._separator != " " and (f"{self._separator} " in line or f" {self._separator}" in line)
        self._last_name = cells[-1].strip()
        if _RULE.match(self._body):  # under a Markdown table's header
            self._body = _RULE.sub("", self._body, 1)
        if self.is_padded:
            self.unpad()
        self._dialect = self._quoting(line)
        # R writes its row names in a first column that has no name.
        first_row: list[str] = (
            next(self._reader(self._dialect), []) if line.startswith('"') and self._body.startswith('"') else []
        )
        self.header[:0] = [""] * (len(first_row) == len(self.header) + 1 and bool(first_row[-1]))

    def unpad(self) -> None:
        """Drop the spaces around each cell. Those between quotes stay."""
        edge = f"[{re.escape(self._separator)}\\n]"
        self._body = re.sub(
            rf'(?:(?<={edge})|\A) *+("[^"]*+(?:""[^"]*+)*+")?|(?<! ) ++(?={edge}|\Z)', r"\1", self._body
        )

    def blocks(self, columns: Sequence[str]) -> Iterator[tuple[list[int], list[list[str]]]]:
        """Yield blocks of rows: their line numbers, and their cells in each of `columns`."""
        names, width, rows = list(map(_folded, self.header)), len(self.header), self._reader(self._dialect)
        twice = [column for column in columns if names.count(_folded(column)) > 1]
        require(not twice, f"{self.name}, line {self._header_line}: the column {''.join(twice[:1])} is named twice")
        getters = [itemgetter(names.index(_folded(column))) for column in columns]
        while True:
            numbers, block, before = [], [], rows.line_num
            try:
                with _long_cells(len(self._body)):
                    for row in islice(rows, _ROWS_PER_BLOCK):
                        if not (len(row) == width and row[0].strip()):  # most rows are plainly neither blank nor ragged
                            if not any(map(str.strip, row)):
                                continue
                            if len(row) < width or any(map(str.strip, row[width:])):
                                raise csv.Error(f"expected {width} cells, not {len(row)}")
                        if (
                            row[-1] == self._last_name
                            and [cell.strip("\ufeff ") for cell in row[:width]] == self.header
                        ):
                            continue  # files were put end to end
                        block.append(row)
                        numbers.append(self._header_line + rows.line_num)
            except csv.Error as error:
                raise ValueError(f"{self.name}, line {self._header_line + rows.line_num}: {error}") from None
            if rows.line_num == before:
                return
            yield numbers, [list(map(getter, block)) for getter in getters]

    def _quoting(self, header_line: str) -> dict[str, Any]:
        """In a TSV file, a quote is often just a character. It quotes only if the rows need that, or all allow it."""
        if '"' not in self._body:
            return {}
        escaped: dict[str, Any] = {"escapechar": "\\"}  # as R's write.table does
        dialects = [{}, escaped] if header_line.startswith('"') and '\\"' in self._body else [{}]
        n_lines, literal = self._body.count("\n") + 1, {"quoting": csv.QUOTE_NONE}
        if self._separator != "\t" and len(dialects) == 1:
            return {}
        quoted = next(((each, n_rows) for each in dialects if (n_rows := self._count_rows(each))), None)
        lines_are_rows = all(
            line.count("\t") == len(self.header) - 1 for line in self._body.split("\n") if line.strip()
        )
        if self._separator == "\t" and (not quoted or (quoted[1] < n_lines and lines_are_rows)):
            return literal
        return quoted[0] if quoted else {}

    def _count_rows(self, dialect: dict[str, Any]) -> int:
        """0 if the rows cannot be read in this way."""
        try:
            with _long_cells(len(self._body)):
                return sum(1 for _ in self._reader(dialect))
        except csv.Error:
            return 0

    def _reader(self, dialect: dict[str, Any]) -> Any:
        return csv.reader(io.StringIO(self._body), delimiter=self._separator, strict=True, **dialect)


@contextmanager
def _long_cells(length: int) -> Iterator[None]:
    """The limit is the whole process's, so it is raised only while we read."""
    usual = csv.field_size_limit(max(length, csv.field_size_limit()))
    try:
        yield
    finally:
        csv.field_size_limit(usual)


def _folded(name: str) -> str:
    return name.strip().casefold()


def _cells(line: str, separator: str) -> list[str]:
    return next(csv.reader([line[: csv.field_size_limit()]], delimiter=separator, skipinitialspace=True), [])


def table_lines(rows: Iterable[Iterable[object]], delimiter: str = ",") -> Iterator[str]:
    """Rows as lines, a block at a time, with quotes around any cell that needs them."""
    remaining = iter(rows)
    while block := list(islice(remaining, _ROWS_PER_BLOCK)):
        lines = io.StringIO()
        csv.writer(lines, delimiter=delimiter, lineterminator="\n").writerows(block)
        yield lines.getvalue()


def write_csv(path: PathLike, header: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    write_text(table_lines([header, *rows]), path)
