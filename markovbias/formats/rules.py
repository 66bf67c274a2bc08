"""A user's list of error rules."""

import csv
import io

from ..correction.channel import Channel
from ..errors import require
from ..files import PathLike
from .text import read_text

_HEADER = ["clean", "noisy", "probability"]


def read_rules(path: PathLike, encoding: str = "utf-8") -> Channel:
    """Read a table under the header `clean, noisy, probability`, separated by tabs, commas or semicolons.

    Spaces in the first two columns count, and an empty cell stands for no characters.
    """
    lines = read_text(path, encoding).split("\n")
    headers = (
        (number, delimiter, names)
        for number, line in enumerate(lines[:100], 1)
        for delimiter in "\t,;"
        if set(_HEADER) <= set(names := [name.strip(' "').lower() for name in line.split(delimiter)])
    )
    header = next(headers, None)
    if header is None:
        raise ValueError(f"{path} is neither a channel file nor a table with the columns {', '.join(_HEADER)}")
    header_line, delimiter, names = header
    rows = csv.reader(io.StringIO("\n".join(lines[header_line:])), delimiter=delimiter, strict=True)
    rules = []
    try:
        for row in rows:
            if any(map(str.strip, row)):
                require(len(row) == len(names), f"expected {len(names)} cells, not {len(row)}")
                clean, noisy, probability = (row[names.index(name)] for name in _HEADER)
                require(
                    delimiter != "," or not noisy.startswith(" ") or probability[:1] != " ",
                    "remove the spaces after the commas",
                )
                rules.append((clean, noisy, float(probability.replace(",", "."))))  # no probability has thousands
    except (csv.Error, ValueError) as error:
        raise ValueError(f"{path}, line {header_line + rows.line_num}: {error}") from None
    return Channel.from_rules(rules)
