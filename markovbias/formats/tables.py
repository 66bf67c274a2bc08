"""Tables with a header, separated by commas, tabs or semicolons."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from operator import itemgetter

from ..runtime.errors import require
from ..runtime.files import PathLike
from .text import read_text, write_text

_MAX_TITLE_LINES = 100
_ROWS_PER_BLOCK = 2**8  # few enough to be gone before the garbage collector looks at them


def read_columns(
    path: PathLike, columns: Sequence[str], delimiter: str | None = None, encoding: str = "utf-8"
) -> Iterator[tuple[list[int], list[list[str]]]]:
    """Yield blocks of rows: their line numbers, and their cells in each of `columns`, whose case does not matter.

    The header is the first line that has them all, so titles above it are passed over, as blank rows are.
    """
    require(delimiter is None or len(delimiter) == 1, f"a delimiter is one character, not {delimiter!r}")
    lines = read_text(path, encoding).split("\n", _MAX_TITLE_LINES)
    wanted = [column.strip().casefold() for column in columns]
    headers = (
        (number, separator, names)
        for number, line in enumerate(lines[:_MAX_TITLE_LINES], 1)
        for separator in sorted(delimiter or ",\t;|", key=line.count, reverse=True)
        if set(wanted) <= set(names := [name.strip().casefold() for name in _cells(line, separator)])
    )
    if (header := next(headers, None)) is None:
        raise ValueError(f"{path} has no header with the columns {', '.join(columns)}; it starts {lines[0][:60]!r}")
    header_line, separator, names = header
    require(all(names.count(name) == 1 for name in wanted), f"{path}, line {header_line}: a column is named twice")
    places = [names.index(name) for name in wanted]
    body = io.StringIO("\n".join(lines[header_line:]))
    rows = csv.reader(
        body, delimiter=separator, skipinitialspace=f"{separator} " in lines[header_line - 1], strict=True
    )
    width, needed = len(names), max(places) + 1
    numbers: list[int] = []
    block: list[list[str]] = []
    try:
        for row in rows:
            if not (len(row) == width and row[0].strip()):  # most rows are plainly neither blank nor ragged
                if not any(map(str.strip, row)):
                    continue
                if len(row) < needed or any(map(str.strip, row[width:])):
                    raise csv.Error(f"expected {width} cells, not {len(row)}")
            block.append(row)
            numbers.append(header_line + rows.line_num)
            if len(block) == _ROWS_PER_BLOCK:
                yield numbers, [list(map(itemgetter(place), block)) for place in places]
                numbers, block = [], []
        yield numbers, [list(map(itemgetter(place), block)) for place in places]
    except csv.Error as error:
        raise ValueError(f"{path}, line {header_line + rows.line_num}: {error}") from None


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
