"""The map between users' symbols and the kernels' codes."""

import math
from collections.abc import Iterable
from functools import cached_property
from itertools import repeat
from typing import Any, Self

import numpy as np

from .arrays import Array, bounds_of
from .errors import require, require_choice
from .sequences import UNKNOWN, Input, Kind, Sequences, Symbols, Unit, read_symbols, text_of

MAX_SYMBOLS = 2**24
UNKNOWN_COST = 20.0
"""What a symbol outside an inferred alphabet costs, in nats. It is no part of any distribution."""

_MAX_LOOKUP = 2**21  # covers Unicode
_INPUT_NAMES = {"char": "characters", "byte": "bytes", "integer": "integers", "token": "tokens"}


class Alphabet:
    """An ordered set of characters, bytes, integers or tokens. A closed alphabet refuses any other symbol."""

    def __init__(self, symbols: Iterable[Any], kind: Kind | None = None, *, closed: bool = True) -> None:
        self.symbols: tuple[Any, ...] = tuple(s.item() if isinstance(s, np.generic) else s for s in symbols)
        self.kind: Kind = kind or self._guess_kind(symbols)
        self.closed = closed
        require_choice("the kind of symbol", self.kind, *_INPUT_NAMES)
        require(0 < len(self) <= MAX_SYMBOLS, f"an alphabet has 1 to {MAX_SYMBOLS:,} symbols, not {len(self):,}")
        stray = [symbol for symbol in self.symbols if not self._fits(symbol)]
        require(not stray, f"the input is {_INPUT_NAMES[self.kind]}, but the alphabet holds {stray[:3]}")
        require(len(self.index) == len(self), "the alphabet lists a symbol twice")

    @classmethod
    def infer(cls, symbols: Symbols) -> Self:
        """The sorted, open alphabet of the symbols that occur."""
        values = symbols.values
        if isinstance(values, list):
            return cls(sorted(set(values)), "token", closed=False)
        if values.min() >= 0 and values.max() < _MAX_LOOKUP:
            occurs = np.zeros(int(values.max()) + 1, bool)
            occurs[values] = True
            found = np.flatnonzero(occurs)
        else:
            found = np.unique(values)
        return cls(text_of(found) if symbols.kind == "char" else found.tolist(), symbols.kind, closed=False)

    def __len__(self) -> int:
        return len(self.symbols)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Alphabet) and (self.kind, self.symbols) == (other.kind, other.symbols)

    def __hash__(self) -> int:
        return hash((self.kind, self.symbols))

    def __repr__(self) -> str:
        return f"Alphabet({self._preview()})"

    @property
    def unit(self) -> Unit:
        return "token" if self.kind == "token" else "char"

    @property
    def log_size(self) -> float:
        """The unit of the normalised likelihood: the logarithm of |A|, taken as at least 2."""
        return math.log(max(len(self), 2))

    @cached_property
    def index(self) -> dict[Any, int]:
        """The code of each symbol."""
        return {symbol: code for code, symbol in enumerate(self.symbols)}

    def encode(self, X: Input | Symbols) -> Sequences:
        """Code one sequence or many. A symbol outside an open alphabet becomes `UNKNOWN`."""
        symbols = X if isinstance(X, Symbols) else read_symbols(X, self.unit)
        codes = self.lookup(symbols)
        if self.closed and codes.min(initial=0) == UNKNOWN:
            self._refuse(symbols, int(codes.argmin()))
        return Sequences.join(codes, symbols.lengths)

    def encode_one(self, sequence: Input) -> Sequences:
        sequences = self.encode(sequence)
        require(len(sequences) == 1, f"expected one sequence, not {len(sequences)}")
        return sequences

    def lookup(self, symbols: Symbols) -> Array:
        """The code of each symbol, or `UNKNOWN`."""
        values = symbols.values
        if not len(values):
            return np.empty(0, np.int32)
        require(
            symbols.kind == self.kind or {symbols.kind, self.kind} == {"byte", "integer"},
            f"the model reads {_INPUT_NAMES[self.kind]}, but the input is {_INPUT_NAMES[symbols.kind]}",
        )
        if isinstance(values, list):
            return np.fromiter(map(self.index.get, values, repeat(UNKNOWN)), np.int32, len(values))
        if self._table is not None and (values.dtype.kind == "u" or values.min() >= 0):
            return self._table.take(values, mode="clip")
        order = np.argsort(self._numbers).astype(np.int32)
        nearest = order.take(np.searchsorted(self._numbers, values, sorter=order), mode="clip")
        return np.where(self._numbers[nearest] == values, nearest, np.int32(UNKNOWN))

    def decode(self, codes: Array) -> Any:
        """Turn codes into a string, bytes, an array of integers or a list of tokens."""
        if self.kind == "token":
            return [self.symbols[code] for code in codes.tolist()]
        numbers = self._numbers[codes]
        if self.kind == "char":
            return text_of(numbers)
        return numbers.astype(np.uint8).tobytes() if self.kind == "byte" else numbers

    def to_record(self) -> dict[str, Any]:
        return {"symbols": self.symbols, "kind": self.kind, "closed": self.closed}

    def _guess_kind(self, given: Iterable[Any]) -> Kind:
        if isinstance(given, bytes):
            return "byte"
        if not all(isinstance(symbol, str) for symbol in self.symbols):
            return "integer"
        return "char" if all(len(symbol) == 1 for symbol in self.symbols) else "token"

    def _fits(self, symbol: object) -> bool:
        if isinstance(symbol, str):
            return self.kind == "token" or (self.kind == "char" and len(symbol) == 1)
        if not isinstance(symbol, int):
            return False
        return 0 <= symbol < 256 if self.kind == "byte" else self.kind == "integer" and -(2**63) <= symbol < 2**63

    @cached_property
    def _numbers(self) -> Array:
        return np.array(list(map(ord, self.symbols)) if self.kind == "char" else self.symbols, np.int64)

    @cached_property
    def _table(self) -> Array | None:
        """Codes by symbol number, if the numbers are small. Larger numbers are clipped onto the last entry."""
        if self._numbers.min() < 0 or self._numbers.max() >= _MAX_LOOKUP:
            return None
        table = np.full(self._numbers.max() + 2, UNKNOWN, np.int32)
        table[self._numbers] = np.arange(len(self))
        return table

    def _preview(self) -> str:
        shown = self.symbols[: 64 if self.kind == "char" else 8]
        return repr("".join(shown) if self.kind == "char" else list(shown)) + "..." * (len(shown) < len(self))

    def _refuse(self, symbols: Symbols, at: int) -> None:
        value = symbols.values[at]
        symbol = value if isinstance(value, str) else chr(value) if self.kind == "char" else int(value)
        bounds = bounds_of(symbols.lengths)
        sequence = int(np.searchsorted(bounds, at, "right")) - 1
        place = f"position {at - bounds[sequence]}" + f" of sequence {sequence}" * symbols.many
        raise ValueError(
            f"symbol {symbol!r} at {place} is not in the alphabet {self._preview()}; add it, or leave `alphabet` unset"
        )
