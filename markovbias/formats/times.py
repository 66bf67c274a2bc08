"""Reading a column of times, as numbers that sort as the times do."""

import re
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import partial

import numpy as np
lazy from dateutil.parser import parse

from ..runtime.arrays import Array

MISSING = frozenset(["", "na", "n/a", "nan", "nat", "null", "none", "\\n", "-", "?", "."])
"""What tools write for no value, in lower case."""

_NUMBER = re.compile(r"[-+]?\d+(?:[.,]\d*)?(?:e[-+]?\d+)?", re.I)
_DATE = re.compile(r"\d[-/.]\d\d?[-/.]\d|\d[-/ ][^\W\d]{3,9}[-/ ,]+\d|[^\W\d]{3,9} +\d\d?,? |^\d{8}T\d\d")
_CLOCK = re.compile(r"\d:\d\d")
_YEAR = re.compile(r"(?<![\d:.,+])\d{4}|\d+[-/. ]\w+[-/.]\d\d")
_SHORT_FIELDS = re.compile(r"(\d\d?)([-/.])\d\d?[-/.](\d+)")
_NANOSECONDS = re.compile(r"(?<=:\d\d[.,]\d{6})\d{1,3}")
# How Apache, SAS, Oracle, Kibana and East Asian locales write times, and the usual way.
_RESPELLINGS = [
    (re.compile(r"^\[|\]$| @"), ""),
    (re.compile(r"^(\d\d?)([^\W\d]{3})(?=\d\d)"), r"\1-\2-"),
    (re.compile(r"(?<=[-/]\d{4}):"), " "),
    (re.compile(r"(?<= )(\d\d?)\.(\d\d)\.(?=\d\d(?:\.\d+)?(?: [AP]M)?$)"), r"\1:\2:"),
    (re.compile(r"(?<= )(\d\d?)\.(\d\d)$"), r"\1:\2"),
    (re.compile(r"(\d{4}) ?[年년] ?(\d\d?) ?[月월] ?(\d\d?) ?[日일]"), r"\1-\2-\3 "),
]
_NO_DATE = datetime(2000, 1, 1)
_SECOND = 10**9


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def has_date(cell: str) -> bool:
    return len(cell) < 60 and bool(_DATE.search(_respelled(cell))) and bool(readings([cell]))


def readings(cells: Sequence[str]) -> list[Array]:
    """The times under each way of reading all the cells. 01/02/2024 has two, and what is no time has none.

    Where the times have no year or no date, and lie closer across the turn of one, that is a reading too.
    """
    with suppress(ValueError):
        return [_read(cells, _number if all(map(is_number, cells)) else _iso)]
    respelled, found = list(map(_respelled, cells)), []
    short = _SHORT_FIELDS.match(respelled[0])
    firsts = ["day", "month", *["year"] * (len(short[3]) == 2 and short[2] != ".")] if short else [""]
    for first in firsts:
        with suppress(ValueError, OverflowError):
            found.append(_read(respelled, partial(_any_date, first=first)))
    if found and not _YEAR.search(respelled[0]):
        period = (366 if _DATE.search(respelled[0]) else 1) * 86_400 * _SECOND
        times = np.unique(found[0])
        if len(times) > 1 and (gaps := np.diff(times)).max() > period // 2:
            found.append(found[0] + period * (found[0] <= times[gaps.argmax()]))
    return found


def _respelled(cell: str) -> str:
    for pattern, usual in _RESPELLINGS:
        cell = pattern.sub(usual, cell)
    return cell


def _read(cells: Sequence[str], parse: Callable[[str], float]) -> Array:
    time_of = {cell: parse(cell) for cell in dict.fromkeys(cells)}
    return np.array([time_of[cell] for cell in cells])


def _number(cell: str) -> float:
    return int(cell) if cell.isdigit() else float(cell.replace(",", "."))  # nanoseconds are too many for a float


def _iso(cell: str) -> int:
    return _nanoseconds(datetime.fromisoformat(cell), cell)


def _any_date(cell: str, first: str) -> int:
    """`first` is the field that a date of short numbers starts with."""
    with warnings.catch_warnings(action="ignore"):  # of a zone's name, which is the same on every row
        time = parse(cell, default=_NO_DATE, dayfirst=first == "day", yearfirst=first == "year")
    short = _SHORT_FIELDS.match(cell)
    if not (_DATE.search(cell) or _CLOCK.search(cell)) or (
        first and not (short and int(short[1]) == getattr(time, first) % 100)
    ):
        raise ValueError(cell)
    return _nanoseconds(time, cell)


def _nanoseconds(time: datetime, cell: str) -> int:
    since = (time if time.tzinfo else time.replace(tzinfo=UTC)) - _NO_DATE.replace(tzinfo=UTC)
    finer = _NANOSECONDS.search(cell) if time.microsecond or len(cell) > 26 else None
    return since // timedelta(microseconds=1) * 1000 + (int(finer[0].ljust(3, "0")) if finer else 0)
