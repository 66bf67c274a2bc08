"""Event logs: tables with a row for each event."""

import re
from dataclasses import dataclass

import numpy as np

from ..runtime.arrays import Array, bounds_of
from ..runtime.errors import require
from .tables import Table
from .times import MISSING, has_date, is_number, readings

_TIME_NAME = re.compile(
    r"(?i)timestamp|epoch|unix|datetime|^(?:t|ts|time|date|day|year|step|seq|sequence)$|[_ ](?:at|time|ts|date)$"
)
_DURATION_NAME = re.compile(r"(?i)duration|elapsed|response|wait|spent|total|lead|cycle|run|dwell|service")
_IDENTIFIER_NAME = re.compile(r"(?i)id|key|no\b|num|code|phone|account|size|bytes|amount")
_EPOCH = re.compile(r"1[0-9]{9}(?:[0-9]{3}){0,3}(?:\.[0-9]+)?")
_CLOCK_COUNT = 1e7  # a number this large, under a time's name, is no duration
_DIGIT = re.compile(r"[1-9]")
_MOST_STEPS = 2**11  # that are looked at
# The share of steps back in time that is plainly no accident. A small number may be a duration, which is in no order.
_BACKWARD, _BACKWARD_IF_SMALL = 0.2, 0.9


@dataclass(frozen=True)
class Columns:
    """The columns of an event log, as `read_sequences` describes them."""

    column: str
    group_by: str | None = None
    label: str | None = None
    order_by: str | None = None

    @property
    def named(self) -> list[str]:
        return [name for name in vars(self).values() if name]


def read_events(
    table: Table, columns: Columns, keep_order: bool
) -> tuple[list[str], list[list[str]], list[str] | None]:
    """Each group's name, events and label."""
    require(not (columns.order_by and keep_order), "give --order-by or --keep-order, not both")
    clocks = [] if columns.order_by or keep_order else _time_columns(table, columns.named)
    lines, cells = _whole_columns(table, [*columns.named, *clocks])
    for name in columns.named:
        if not all(cells[name]):
            raise ValueError(f"{table.name}, line {lines[cells[name].index('')]}: the cell of {name} is empty")

    number_of: dict[str, int] = {}
    names = cells[columns.group_by] if columns.group_by else [table.name] * len(lines)
    group = np.array([number_of.setdefault(name, len(number_of)) for name in names], int)
    order = np.argsort(group, stable=True)
    if columns.order_by:
        order = _in_time_order(f"{table.name}: the column {columns.order_by}", cells[columns.order_by], group, order)
    _refuse_disorder(table.name, {name: cells[name] for name in clocks}, lines, *_steps(group, order))

    events = np.array(cells[columns.column], object).take(order).tolist()
    bounds = bounds_of(np.bincount(group)).tolist()
    labels: dict[str, str] = {}
    for line, name, given in zip(lines, names, cells[columns.label] if columns.label else ()):
        if labels.setdefault(name, given) != given:
            raise ValueError(
                f"{table.name}, line {line}: {name} has the labels {labels[name]} and {given}; "
                "a sequence has one, and --group-by says which rows make a sequence"
            )
    sequences = list(map(events.__getitem__, map(slice, bounds, bounds[1:])))
    return list(number_of), sequences, list(labels.values()) if columns.label else None


def _whole_columns(table: Table, names: list[str]) -> tuple[list[int], dict[str, list[str]]]:
    lines: list[int] = []
    cells: dict[str, list[str]] = {name: [] for name in names}
    for numbers, of_block in table.blocks(list(cells)):
        lines += numbers
        for whole, part in zip(cells.values(), of_block):
            whole += map(str.strip, part)
    return lines, cells


def _time_columns(table: Table, taken: list[str]) -> list[str]:
    folded = [name.casefold() for name in table.header]
    free = {name for name in folded if name and folded.count(name) == 1} - {name.strip().casefold() for name in taken}
    names = [name for name in table.header if name.casefold() in free]
    block: list[list[str]] = next(table.blocks(names), ([], []))[1]
    firsts = (next((cell for cell in map(str.strip, cells) if cell.lower() not in MISSING), "") for cells in block)
    return [name for name, cell in zip(names, firsts) if _is_time(name, cell)]


def _is_time(name: str, cell: str) -> bool:
    """A bare number or clock may be a duration, so it needs a time's name, or to be a count of seconds since 1970."""
    is_named = bool(_TIME_NAME.search(name)) and not _DURATION_NAME.search(name)
    if is_number(cell):
        return is_named or (bool(_EPOCH.fullmatch(cell)) and not _IDENTIFIER_NAME.search(name))
    return has_date(cell) or (is_named and bool(readings([cell])))


def _steps(group: Array, order: Array) -> tuple[Array, Array]:
    """The rows that follow one another in a group."""
    within = np.flatnonzero(np.diff(group.take(order)) == 0)
    return order.take(within), order.take(within + 1)


def _in_time_order(what: str, cells: list[str], group: Array, order: Array) -> Array:
    before, after = _steps(group, order)
    orders = []
    if not cells:
        return order
    for times in readings(cells):
        is_newest_first = np.count_nonzero(times[after] < times[before]) > 9 * np.count_nonzero(
            times[after] > times[before]
        )
        ties = np.arange(len(cells)) * (-1 if is_newest_first else 1)
        orders.append(np.lexsort((ties, times, group)))
    if not orders:
        odd = next((cell for cell in dict.fromkeys(cells) if not readings([cell])), None)
        raise ValueError(
            f"{what} has {odd!r}, which is no number, date or time" if odd else f"{what} mixes forms of time"
        )
    require(
        all(np.array_equal(orders[0], other) for other in orders),
        f"{what} has dates like {''.join(cells[:1])}, whose order depends on whether the day or the month comes first, "
        "or on a year or a date that is left out; write them as 2024-12-31 23:59",
    )
    return orders[0]


def _refuse_disorder(name: str, clocks: dict[str, list[str]], lines: list[int], before: Array, after: Array) -> None:
    """One column of times that agrees with the rows is enough: another may be a deadline."""
    sample, against = slice(None, None, 1 + len(before) // _MOST_STEPS), []
    for column, cells in clocks.items():
        steps = list(zip(before[sample].tolist(), after[sample].tolist()))
        steps = [step for step in steps if all(_DIGIT.search(cells[row]) for row in step)]  # a gap has none
        for times in readings([cells[row] for step in steps for row in step]) if steps else ():
            earlier, later = times.reshape(-1, 2).T
            is_back, n_moves = later < earlier, np.count_nonzero(later != earlier)
            is_small = n_moves and is_number(cells[steps[0][0]]) and times.max() < _CLOCK_COUNT
            if np.count_nonzero(is_back) > (_BACKWARD_IF_SMALL if is_small else _BACKWARD) * n_moves:
                against.append((column, *steps[is_back.argmax()]))
            elif n_moves and not is_small:
                return
    for column, first, second in against:
        raise ValueError(
            f"{name}, line {lines[second]}: the rows run against the column {column}, where {clocks[column][second]} "
            f"follows {clocks[column][first]}; sort them with --order-by {column!r}, or take them as they are with "
            "--keep-order (in Python, order_by= or keep_order=True)"
        )
