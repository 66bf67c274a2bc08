"""Reading a column of times, as numbers that sort as the times do."""

import re
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial

import numpy as np

from ..runtime.arrays import Array

_NUMBER = re.compile(r"[-+]?\d+(?:[.,]\d*)?(?:e[-+]?\d+)?", re.I)
_DATE_OR_CLOCK = re.compile(r"\d[-/.]\d\d?[-/.]\d|\d:\d\d|\d[-/ ][^\W\d]{3,9}[-/ ,]+\d|[^\W\d]{3,9} \d\d?, \d{4}")
_DAY_AND_MONTH = re.compile(r"(\d\d?)[-/.]\d\d?[-/.]\d")


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def is_date(cell: str) -> bool:
    return len(cell) < 60 and bool(_DATE_OR_CLOCK.search(cell)) and bool(readings([cell]))


def readings(cells: Sequence[str]) -> list[Array]:
    """The times under each way of reading all the cells. 01/02/2024 has two, and what is no time has none."""
    with suppress(ValueError):
        return [_read(cells, _number if all(map(is_number, cells)) else _iso)]
    found = []
    for day_first in (True, False) if any(map(_DAY_AND_MONTH.match, cells)) else (False,):
        with suppress(ValueError, OverflowError):
            found.append(_read(cells, partial(_any_date, day_first=day_first)))
    return found


def _read(cells: Sequence[str], parse: Callable[[str], float]) -> Array:
    time_of = {cell: parse(cell) for cell in dict.fromkeys(cells)}
    return np.array([time_of[cell] for cell in cells])


def _number(cell: str) -> float:
    return int(cell) if cell.isdigit() else float(cell.replace(",", "."))  # nanoseconds are too many for a float


def _iso(cell: str) -> float:
    return _seconds(datetime.fromisoformat(cell))


def _any_date(cell: str, day_first: bool) -> float:
    from dateutil.parser import parse

    first = _DAY_AND_MONTH.match(cell)
    with warnings.catch_warnings(action="ignore"):  # of a zone's name, which is the same on every row
        time = parse(re.sub(r"(?<=/\d{4}):", " ", cell.strip("[]")), dayfirst=day_first and bool(first))
    if not _DATE_OR_CLOCK.search(cell) or (first and int(first[1]) != (time.day if day_first else time.month)):
        raise ValueError(cell)
    return _seconds(time)


def _seconds(time: datetime) -> float:
    return (time if time.tzinfo else time.replace(tzinfo=UTC)).timestamp()
