"""Tables with a header, separated by commas, tabs or semicolons."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence

from ..errors import require
from ..files import PathLike
from .text import read_text, write_text

_MAX_TITLE_LINES = 100


def read_columns(
    path: PathLike, columns: Sequence[str], delimiter: str | None = None, encoding: str = "utf-8"
) -> Iterator[tuple[int, list[str]]]:
    """Yield each row's line number, and its cells in `columns`, whose case does not matter.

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
    try:
        for row in rows:
            if any(map(str.strip, row)):
                if len(row) <= max(places) or any(map(str.strip, row[len(names) :])):
                    raise csv.Error(f"expected {len(names)} cells, not {len(row)}")
                yield header_line + rows.line_num, [row[place] for place in places]
    except csv.Error as error:
        raise ValueError(f"{path}, line {header_line + rows.line_num}: {error}") from None


def _cells(line: str, separator: str) -> list[str]:
    return next(csv.reader([line[: csv.field_size_limit()]], delimiter=separator, skipinitialspace=True), [])


def table_lines(rows: Iterable[Iterable[object]], delimiter: str = ",") -> Iterator[str]:
    """Rows as lines, with quotes around any cell that needs them."""
    for row in rows:
        line = io.StringIO()
        csv.writer(line, delimiter=delimiter, lineterminator="\n").writerow(row)
        yield line.getvalue()


def write_csv(path: PathLike, header: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    write_text(table_lines([header, *rows]), path)
