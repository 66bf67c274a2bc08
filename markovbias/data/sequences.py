"""Reading what users pass as one sequence or many."""

import re
from collections.abc import Iterable, Iterator, Sized
from dataclasses import dataclass
from itertools import chain
from typing import Any, Literal, TypeAlias

import numpy as np

from .._core.coding import lengths_of, occurring, types_of
from ..runtime.arrays import Array, bounds_of, ranges
from ..runtime.errors import require, require_choice

Kind: TypeAlias = Literal["char", "byte", "integer", "token"]
Unit: TypeAlias = Literal["char", "token"] | None
Input: TypeAlias = str | bytes | Iterable[Any]

MAX_LENGTH = 2**31 - 2
MAX_LOOKUP = 2**21  # the largest table by symbol number; it covers Unicode
BATCH = 2**20
UNKNOWN = -1
START = -2
BREAK = -3  # an ambiguous residue: it costs nothing, and resets the state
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

    def take(self, indices: Array) -> "Sequences":
        """These sequences, in this order, with any repeats."""
        sizes = np.diff(self.bounds)[indices]
        require_length(sizes.sum())
        return Sequences(self.codes[ranges(self.bounds[indices], sizes)], bounds_of(sizes, np.int64))

    def batches(self) -> Iterator["Sequences"]:
        """Runs of whole sequences. One process and a cluster work through the same ones, so their results are equal."""
        first = 0
        while first < len(self):
            stop = min(int(self.bounds.searchsorted(self.bounds[first] + BATCH)), len(self))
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
    if isinstance(X, str):
        return _one("token", tokens_of(X)) if unit == "token" else _one("char", code_points(X))
    if isinstance(X, bytes | bytearray):
        return _one("byte", np.frombuffer(X, np.uint8))
    require(
        isinstance(X, Iterable) and not isinstance(X, set | frozenset | dict),
        f"expected a string, bytes, integers or a list of sequences, not {type(X).__name__}",
    )
    is_lone_column = hasattr(X, "columns") and len(X.columns) == 1
    require(not is_lone_column, "each row of a table is a sequence; pass its one column as a Series instead")
    if hasattr(X, "__array__") and (array := np.asarray(X)).dtype.kind not in "OUST":
        require(array.ndim in (1, 2), f"an array of symbols has one or two dimensions, not {array.ndim}")
        lengths = np.full(len(array) if array.ndim == 2 else 1, array.shape[-1])
        return Symbols("integer", _integers(array.ravel()), lengths, many=array.ndim == 2)
    items = np.asarray(X).tolist() if hasattr(X, "__array__") else X if type(X) is list else list(X)
    return _read_items(items, unit)


def _read_items(items: list[Any], unit: Unit) -> Symbols:
    types = types_of(items)

    def all_are(*bases: type) -> bool:
        return all(issubclass(each, bases) for each in types)

    if not items:
        return _one("token", []) if unit == "token" else _one("integer", np.empty(0, np.int64))
    if all_are(str):
        require(
            unit is not None,
            'a list of strings is ambiguous: pass unit="token" if it is one sequence of words, '
            'or unit="char" if each string is a sequence of characters',
        )
        return _one("token", items) if unit == "token" else _many("char", code_points("".join(items)), items)
    if all_are(bytes, bytearray):
        return _many("byte", np.frombuffer(b"".join(items), np.uint8), items)
    if all_are(int, float, np.number, np.bool_):
        return _one("integer", _integers(np.asarray(items)))
    require(
        all(hasattr(each, "__len__") and not issubclass(each, str | bytes) for each in types),
        f"the input mixes or holds things that are not symbols: {', '.join(sorted(each.__name__ for each in types))}",
    )
    if all_are(np.ndarray) and all(item.ndim == 1 and item.dtype.kind in "iu" for item in items):
        return _many("integer", _integers(np.concatenate(items)), items)

    flat = _read_items(list(chain.from_iterable(items)), "token")
    require(not flat.many, "sequences are nested too deeply; pass one sequence or a flat list of sequences")
    if unit == "char" and flat.kind == "token":
        require(set(map(len, flat.values)) <= {1}, 'with unit="char", a nested list must hold single characters')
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
