"""Telling whether users' input is one sequence or many, and of which symbols."""

import re
from collections import Counter
from collections.abc import Iterator, Sized
from dataclasses import dataclass
from itertools import chain
from typing import Any, Literal

import numpy as np

from .._core.coding import lengths_of, occurring, types_of
from ..runtime.arrays import Array, bounds_of, ranges
from ..runtime.errors import require, require_choice
from .containers import Input as Input
from .containers import Many, each_sequence, is_table, plain

type Kind = Literal["char", "byte", "integer", "token"]
type Unit = Literal["char", "token"] | None

MAX_LENGTH = 2**31 - 2
MAX_LOOKUP = 2**21  # the largest table by symbol number; it covers Unicode
BATCH = 2**20
UNKNOWN = -1
START = -2
BREAK = -3  # an ambiguous residue: it costs nothing, and resets the state
_LEAST_ROWS, _MOST_ROWS = 10, 2**12  # to tell from their values that rows are no sequences
_SPACE = re.compile(r"\s")


@dataclass(frozen=True)
class Symbols:
    """Sequences laid end to end. Tokens stay strings; every other symbol is its number."""

    kind: Kind
    values: Array | list[str]
    lengths: Array
    many: bool = False


@dataclass(frozen=True)
class Sequences:
    """Coded sequences laid end to end, each preceded by `START`, so that a kernel walks them all in one pass."""

    codes: Array
    bounds: Array

    @property
    def n_symbols(self) -> int:
        return int(np.count_nonzero(self.codes >= UNKNOWN))

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def __getitem__(self, index: int) -> Array:
        return self.codes[self.bounds[index] + 1 : self.bounds[index + 1]]

    def counts(self) -> Array:
        """How many symbols each sequence is scored on."""
        with_breaks = self.bounds.searchsorted(np.flatnonzero(self.codes == BREAK)) - 1
        return np.asarray(np.diff(self.bounds) - 1 - np.bincount(with_breaks, minlength=len(self)))

    def take(self, indices: Array) -> Sequences:
        """These sequences, in this order, with any repeats."""
        sizes = np.diff(self.bounds)[indices]
        require_length(sizes.sum())
        return Sequences(self.codes[ranges(self.bounds[indices], sizes)], bounds_of(sizes, np.int64))

    def batches(self, most_sequences: int = MAX_LENGTH) -> Iterator[Sequences]:
        """Runs of whole sequences. One process and a cluster work through the same ones, so their results are equal."""
        first = 0
        while first < len(self):
            stop = min(int(self.bounds.searchsorted(self.bounds[first] + BATCH)), len(self), first + most_sequences)
            begin, end = self.bounds[first], self.bounds[stop]
            yield Sequences(self.codes[begin:end], self.bounds[first : stop + 1] - begin)
            first = stop


def require_length(length: int) -> None:
    require(length <= MAX_LENGTH, f"the input has over {MAX_LENGTH:,} symbols; split it")


def code_points(text: str) -> Array:
    if text.isascii():
        return np.frombuffer(text.encode("ascii"), np.uint8)
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


def distinct_points(points: Array) -> Array:
    """The distinct values, in order, of code points or any other integers."""
    limit = int(points.max(initial=0)) + 1
    return (
        np.unique(points)
        if limit > MAX_LOOKUP or points.min(initial=0) < 0
        else occurring(np.ascontiguousarray(points), limit)
    )


def text_of(points: Array) -> str:
    return points.astype("<u4", copy=False).tobytes().decode("utf-32-le", "surrogatepass")


def tokens_of(text: str) -> list[str]:
    """Split at white space, a piece at a time: Ctrl-C cannot interrupt one long call."""
    if len(text) <= BATCH:
        return text.split()
    tokens, done = [], 0
    while space := _SPACE.search(text, done + BATCH):
        tokens += text[done : space.start()].split()
        done = space.start()
    tokens += text[done:].split()
    return tokens


def read_symbols(X: Input, unit: Unit) -> Symbols:
    """Tell which kind of symbols `X` holds, and whether it is one sequence or many."""
    require_choice("unit", unit, "char", "token", None)
    # Before anything is copied or scanned.
    require_length(X.size if isinstance(X, np.ndarray) else len(X) if isinstance(X, Sized) else 0)
    data = plain(X)
    if isinstance(data, str):
        return _one("token", tokens_of(data)) if unit == "token" else _one("char", code_points(data))
    if isinstance(data, bytes):
        return _one("byte", np.frombuffer(data, np.uint8))
    if isinstance(data, np.ndarray):
        lengths = np.full(len(data) if data.ndim == 2 else 1, data.shape[-1])
        return Symbols("integer", _integers(data.ravel()), lengths, many=data.ndim == 2)
    return _read_items(data, unit)


def read_many(X: Input, unit: Unit) -> Symbols:
    """Read input in which each item or row is a sequence."""
    if isinstance(X, np.ndarray) and X.ndim == 2 and X.shape[1] > 1:
        return read_symbols(X, unit)
    return read_symbols(Many(each_sequence(X)), unit)


def read_separately(X: Input, unit: Unit) -> Symbols:
    """Read input that gets a result for each sequence. Here single characters, none twice, are sequences too."""
    data = plain(X)
    is_choice = unit == "char" and isinstance(data, list) and types_of(data) <= {str} and len(set(data)) == len(data)
    return read_symbols(Many(data) if is_choice else data, unit)


def read_for_fitting(X: Input, unit: Unit, many: bool = False) -> Symbols:
    """Read input that no model says how to read, so that rows might be meant as symbols rather than as sequences."""
    read, given_as_table = read_many if many else read_symbols, is_table(X)
    X = list(X) if isinstance(X, Iterator) else X
    if given_as_table or isinstance(X, list | tuple) or hasattr(X, "__array__"):
        require_length(X.size if isinstance(X, np.ndarray) else 0)
        _refuse_records(plain(X), given_as_table)
    symbols = read(X, unit)
    require(len(symbols.values), "there are no symbols to fit")
    require(
        len(symbols.lengths) < _LEAST_ROWS or np.any(symbols.lengths != 1) or isinstance(X, Many) or given_as_table,
        "every sequence has just one symbol. If the rows are the cells of a column, pass them as a flat list; "
        "if they really are sequences, there is no order in them to model",
    )
    return symbols


def _refuse_records(rows: Any, given_as_table: bool) -> None:
    """Rows of one length whose positions share no values are records, such as (pitch, duration)."""
    are_tuples = isinstance(rows, list) and len(rows) > 1 and all(isinstance(row, tuple) for row in rows)
    is_wide = given_as_table and len(rows) >= _LEAST_ROWS and isinstance(rows[0], list | np.ndarray)
    if not (are_tuples or is_wide) or len(set(map(len, rows))) > 1 or len(rows[0]) < 2:
        return
    columns = [{str(row[position]) for row in rows[:_MOST_ROWS]} for position in range(len(rows[0]))]
    n_columns_with = Counter(value for values in columns for value in values)
    apart = [position for position, values in enumerate(columns) if all(n_columns_with[value] == 1 for value in values)]
    # A table's sequences may all start or end alike, but an identifier or a text is another thing in most rows.
    foreign = [
        position for position in apart if is_wide and len(columns[position]) > min(len(rows), _MOST_ROWS) // 10 + 3
    ]
    require(
        not foreign or len(apart) == len(columns),
        f"column {''.join(map(str, foreign[:1]))} shares no value with the others, so it is no part of a sequence in "
        "each row; pass only the columns of symbols, or one column of texts",
    )
    require(
        len(apart) < len(columns) or (is_wide and len(n_columns_with) == len(columns)),
        f"each row has {len(columns)} values, and no value stands in two positions, so the rows look like records. "
        'To make each row one symbol, pass ["-".join(map(str, row)) for row in rows] with unit="token", '
        "or take a single column. If each row is a sequence, pass [list(row) for row in rows]",
    )


def _read_items(items: list[Any], unit: Unit) -> Symbols:
    types, are_sequences = types_of(items), isinstance(items, Many)

    def all_are(*bases: type) -> bool:
        return all(issubclass(each, bases) for each in types)

    def spelled(kind: Kind, values: Array) -> Symbols:
        """A list of single characters spells one sequence."""
        is_one = not are_sequences and len(values) == len(items) and all(items)
        return _one(kind, values) if is_one else _many(kind, values, items)

    if not items:
        return _one("token", []) if unit == "token" else _one("integer", np.empty(0, np.int64))
    if all_are(str) and unit == "token":
        return _read_items(list(map(tokens_of, items)), unit) if are_sequences else _one("token", items)
    if all_are(str):
        require(
            unit or are_sequences,
            'a list of strings is ambiguous: pass unit="token" if it is one sequence of words, '
            'or unit="char" if each string is a sequence of characters',
        )
        return spelled("char", code_points("".join(items)))
    if all_are(bytes, bytearray):
        return spelled("byte", np.frombuffer(b"".join(items), np.uint8))
    if are_sequences and str in types and all_are(str, list, tuple):
        split = tokens_of if unit == "token" else list
        return _read_items([split(item) if isinstance(item, str) else item for item in items], unit or "char")
    if all_are(int, float, np.number, np.bool_):
        return _one("integer", _integers(np.asarray(items)))
    require(
        all(hasattr(each, "__len__") and not issubclass(each, str | bytes) for each in types),
        f"the input mixes or holds things that are not symbols: {', '.join(sorted(each.__name__ for each in types))}",
    )
    if is_table(items[0]):
        items = list(map(plain, items))
    if all_are(np.ndarray) and all(item.ndim == 1 and item.dtype.kind in "iu" for item in items):
        return _many("integer", _integers(np.concatenate(items)), items)

    flat = _read_items(list(chain.from_iterable(items)), "token")
    require(not flat.many, "sequences are nested too deeply; pass one sequence or a flat list of sequences")
    if unit == "char" and flat.kind == "token":
        require(
            set(map(len, flat.values)) <= {1},
            'with unit="char", a row must hold single characters; of a table of texts, pass one column',
        )
        return _many("char", code_points("".join(flat.values)), items)
    return _many(flat.kind, flat.values, items)


def _one(kind: Kind, values: Array | list[str]) -> Symbols:
    return Symbols(kind, values, np.array([len(values)]))


def _many(kind: Kind, values: Array | list[str], items: list[Any]) -> Symbols:
    return Symbols(kind, values, lengths_of(items), many=True)


def _integers(array: Array) -> Array:
    require(
        array.dtype.kind in "iub" or not array.size,
        f"symbols must be 64-bit integers, not {array.dtype}; turn real values into symbols with markovbias.symbolize",
    )
    require(array.dtype != np.uint64 or array.max(initial=0) < 2**63, "integer symbols must be below 2**63")
    return array.astype(np.int64, copy=False)
