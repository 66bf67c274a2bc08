"""The map between users' symbols and the kernels' codes."""

import math
from collections.abc import Iterable, Mapping
from enum import Enum
from functools import cached_property
from typing import Any, Self

import numpy as np

from .._core import coding as kernel
from ..runtime.arrays import Array, bounds_of
from ..runtime.blocks import map_blocks, run_blocks, spans
from ..runtime.errors import require, require_choice
from .containers import is_table, plain
from .sequences import (
    BREAK,
    MAX_LOOKUP,
    START,
    UNKNOWN,
    Input,
    Kind,
    Sequences,
    Symbols,
    Unit,
    distinct_points,
    read_symbols,
    require_length,
    text_of,
)

MAX_SYMBOLS = 2**24
UNKNOWN_COST = 20.0
"""What a symbol outside an inferred alphabet costs, in nats. It is no part of any distribution."""

_SYMBOLS_PER_BLOCK = 2**19
_INPUT_NAMES = {"char": "characters", "byte": "bytes", "integer": "integers", "token": "tokens"}


class Mark(Enum):
    END = "</s>"

    def __repr__(self) -> str:
        return "END"

    __str__ = __repr__


END = Mark.END
"""The symbol that follows every sequence, in a model with `marks=True`."""


class Alphabet:
    """An ordered set of characters, bytes, integers or tokens. A closed alphabet refuses any other symbol.

    With `marks`, it ends in `END`, which is put after every sequence. `aliases` maps other characters to its own, or to
    `None` for those that only break the context.
    """

    def __init__(
        self,
        symbols: Iterable[Any],
        kind: Kind | None = None,
        *,
        closed: bool = True,
        marks: bool = False,
        aliases: Mapping[str, str | None] | None = None,
    ) -> None:
        listed = plain(symbols) if is_table(symbols) else symbols
        self.symbols: tuple[Any, ...] = tuple(s.item() if isinstance(s, np.generic) else s for s in listed)
        self.symbols += (END,) * (marks and END not in self.symbols)
        self.marks, self.aliases = marks, dict(aliases or {})
        self.kind: Kind = kind or self._guess_kind(symbols)
        self.closed = closed
        require_choice("the kind of symbol", self.kind, *_INPUT_NAMES)
        require(0 < len(self) <= MAX_SYMBOLS, f"an alphabet has 1 to {MAX_SYMBOLS:,} symbols, not {len(self):,}")
        stray = [symbol for symbol in self.symbols if not self._fits(symbol)]
        require(not stray, f"the input is {_INPUT_NAMES[self.kind]}, but the alphabet holds {stray[:3]}")
        require(len(self.index) == len(self), "the alphabet lists a symbol twice")
        require(self.symbols[0] is not END and END not in self.symbols[:-1], "the end mark comes last")
        meant = all(len(alias) == 1 and (to is None or to in self.index) for alias, to in self.aliases.items())
        require(not self.aliases or (self.kind == "char" and meant), "an alias stands for one of the characters")

    @classmethod
    def infer(cls, symbols: Symbols) -> Self:
        """The sorted, open alphabet of the symbols that occur."""
        values = symbols.values
        if isinstance(values, list):
            tokens: set[str] = set()
            run_blocks(lambda block: tokens.update(values[block]), spans(len(values), _SYMBOLS_PER_BLOCK), 1)
            return cls(sorted(tokens), "token", closed=False)
        found = distinct_points(values)
        return cls(text_of(found) if symbols.kind == "char" else found.tolist(), symbols.kind, closed=False)

    def __len__(self) -> int:
        return len(self.symbols)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Alphabet) and (self.kind, self.symbols, self.marks) == (
            other.kind,
            other.symbols,
            other.marks,
        )

    def __hash__(self) -> int:
        return hash((self.kind, self.symbols))

    def __repr__(self) -> str:
        return f"Alphabet({self._preview()})"

    @property
    def unit(self) -> Unit:
        """How a string is read as symbols of this alphabet."""
        return "token" if self.kind == "token" else "char"

    @property
    def has_strands(self) -> bool:
        """Whether it is `DNA`, where a sequence and its reverse complement are the same molecule."""
        return self.plain_symbols == DNA.symbols and self.aliases.get("U") == "T"

    @property
    def end(self) -> int | None:
        """The end mark's code, if there is one."""
        return self.index.get(END)

    @property
    def plain_symbols(self) -> tuple[Any, ...]:
        """The symbols without the end mark."""
        return self.symbols[: self.end]

    def with_marks(self) -> Alphabet:
        """The same alphabet, for sequences that have a start and an end."""
        marked = object.__new__(Alphabet)  # a large vocabulary is slow to check again
        vars(marked).update(kind=self.kind, closed=self.closed, aliases=self.aliases, marks=True)
        marked.symbols, marked.index = (*self.plain_symbols, END), self.index | {END: len(self.plain_symbols)}
        return marked

    @property
    def log_size(self) -> float:
        """The unit of the normalised likelihood: the logarithm of |A|, taken as at least 2."""
        return math.log(max(len(self), 2))

    @cached_property
    def index(self) -> dict[Any, int]:
        """The code of each symbol."""
        return {symbol: code for code, symbol in enumerate(self.symbols)}

    def encode(self, X: Input | Symbols, finished: bool = True, n_jobs: int | None = 1) -> Sequences:
        """Code one sequence or many. A stranger becomes `UNKNOWN`, and only `finished` sequences get an end mark."""
        symbols = X if isinstance(X, Symbols) else read_symbols(X, self.unit)
        n_marks = 2 if self.marks and finished else 1
        require_length(len(symbols.values) + n_marks * len(symbols.lengths))
        bounds = bounds_of(symbols.lengths + n_marks, np.int64)
        codes = np.empty(bounds[-1], np.int32)
        if (n_unknown := self._look_up(symbols, n_marks, codes[1:], n_jobs)) and self.closed:
            self._refuse(symbols, int((self.lookup(symbols) == UNKNOWN).argmax()))
        if n_unknown == len(symbols.values) > 1 and self.kind == "token" and not symbols.many:
            require(
                not all(self.index.keys() & set(str(text).split()) for text in symbols.values),
                "no token is known, but the words in each are; if the strings are sentences, split each into tokens",
            )
        codes[bounds[:-1]] = START
        if n_marks == 2:
            codes[bounds[1:] - 1] = self.end
        return Sequences(codes, bounds)

    def encode_one(self, sequence: Input | Symbols, finished: bool = False, n_jobs: int | None = 1) -> Sequences:
        """`encode`, refusing more than one sequence."""
        sequences = self.encode(sequence, finished, n_jobs)
        require(len(sequences) == 1, f"expected one sequence, not {len(sequences)}")
        return sequences

    def code_of(self, symbol: Any) -> int:
        """One symbol's code, by the rules of `encode`."""
        require(symbol is not END or END in self.index, "the model has no end mark; fit it with marks=True")
        if symbol in self.index:
            return self.index[symbol]
        fits = self._fits(symbol.item() if isinstance(symbol, np.generic) else symbol)
        require(fits, f"the model reads {_INPUT_NAMES[self.kind]}, one at a step, not {symbol!r}")
        return int(self.encode(symbol if self.kind == "char" else [symbol]).codes[1])

    def lookup(self, symbols: Symbols) -> Array:
        """The code of each symbol, or `UNKNOWN`."""
        codes = np.empty(len(symbols.values), np.int32)
        self._look_up(symbols, 0, codes, 1)
        return codes

    def _look_up(self, symbols: Symbols, gap: int, codes: Array, n_jobs: int | None) -> int:
        """Write the codes, with a gap after each sequence, and return how many are unknown."""
        require(
            symbols.kind == self.kind
            or {symbols.kind, self.kind} == {"byte", "integer"}
            or (symbols.kind == "byte" and self.aliases)
            or not len(symbols.values),
            f"the model reads {_INPUT_NAMES[self.kind]}, but the input is {_INPUT_NAMES[symbols.kind]}",
        )
        bounds = bounds_of(symbols.lengths, np.int64)

        def look_up(block: slice) -> int:
            first, stop = bounds.searchsorted([block.start + 1, block.stop]).tolist()
            numbers, table = self._numbered(symbols.values[block])
            within = bounds[first - 1 : stop + 1] - block.start
            return kernel.look_up(numbers, table, within, gap, codes[block.start + (first - 1) * gap :])

        return sum(map_blocks(look_up, spans(len(symbols.values), _SYMBOLS_PER_BLOCK), n_jobs))

    def _numbered(self, values: Array | list[str]) -> tuple[Array, Array]:
        """A number for each symbol, and a table of codes by number."""
        if isinstance(values, list):
            return kernel.token_codes(values, self.index), self._identity
        if self._table is not None:
            return np.ascontiguousarray(values), self._table
        nearest = self._order.take(np.searchsorted(self._numbers, values, sorter=self._order), mode="clip")
        return np.where(self._numbers[nearest] == values, nearest, UNKNOWN), self._identity

    def decode(self, codes: Array) -> Any:
        """Turn codes into a string, bytes, an array of integers or a list of tokens."""
        if self.kind == "token":
            return [self.symbols[code] for code in codes.tolist()]
        numbers = self._numbers[codes]
        if self.kind == "char":
            return text_of(numbers)
        return numbers.astype(np.uint8).tobytes() if self.kind == "byte" else numbers

    def to_record(self) -> dict[str, Any]:
        options = {"kind": self.kind, "closed": self.closed, "marks": self.marks, "aliases": self.aliases}
        return {"symbols": self.plain_symbols, "has_end": self.end is not None} | options

    @staticmethod
    def from_record(record: dict[str, Any]) -> Alphabet:
        symbols = [*record.pop("symbols"), *[END] * bool(record.pop("has_end"))]
        return Alphabet(symbols, **record)

    def _guess_kind(self, given: Iterable[Any]) -> Kind:
        if isinstance(given, bytes):
            return "byte"
        if not all(isinstance(symbol, str) or symbol is END for symbol in self.symbols):
            return "integer"
        return "char" if all(symbol is END or len(symbol) == 1 for symbol in self.symbols) else "token"

    def _fits(self, symbol: object) -> bool:
        if isinstance(symbol, str):
            return self.kind == "token" or (self.kind == "char" and len(symbol) == 1)
        if not isinstance(symbol, int):
            return symbol is END
        return 0 <= symbol < 256 if self.kind == "byte" else self.kind == "integer" and -(2**63) <= symbol < 2**63

    @cached_property
    def _numbers(self) -> Array:
        """The end mark has no number, so it borrows the first symbol's; a look-up finds that symbol first."""
        symbols = self.plain_symbols + self.symbols[:1] * (self.end is not None)
        return np.array(list(map(ord, symbols)) if self.kind == "char" else symbols, np.int64)

    @cached_property
    def _order(self) -> Array:
        return np.argsort(self._numbers, kind="stable")

    @cached_property
    def _identity(self) -> Array:
        return np.append(np.arange(len(self), dtype=np.int32), np.int32(UNKNOWN))

    @cached_property
    def _table(self) -> Array | None:
        """Codes by symbol number, if the numbers are small. Larger numbers are clipped onto the last entry."""
        if self._numbers.min() < 0 or self._numbers.max() >= MAX_LOOKUP:
            return None
        table = np.full(max([self._numbers.max(), *map(ord, self.aliases)]) + 2, UNKNOWN, np.int32)
        table[self._numbers[: self.end]] = np.arange(len(self.plain_symbols))
        for alias, meant in self.aliases.items():
            table[ord(alias)] = BREAK if meant is None else self.index[meant]
        return table

    def _preview(self) -> str:
        shown = self.plain_symbols[: 64 if self.kind == "char" else 8]
        return repr("".join(shown) if self.kind == "char" else list(shown)) + "..." * (
            len(shown) < len(self.plain_symbols)
        )

    def _refuse(self, symbols: Symbols, at: int) -> None:
        value = symbols.values[at]
        symbol = value if isinstance(value, str) else chr(value) if self.kind == "char" else int(value)
        bounds = bounds_of(symbols.lengths)
        sequence = int(np.searchsorted(bounds, at, "right")) - 1
        place = f"position {at - bounds[sequence]}" + f" of sequence {sequence}" * symbols.many
        raise ValueError(
            f"symbol {symbol!r} at {place} is not in the alphabet {self._preview()}; add it, or leave `alphabet` unset"
        )


def _residues(symbols: str, ambiguous: str, **others: str) -> Alphabet:
    aliases: dict[str, str | None] = dict.fromkeys(ambiguous)
    aliases |= {symbol: symbol for symbol in symbols} | others
    return Alphabet(symbols, aliases=aliases | {alias.lower(): meant for alias, meant in aliases.items()})


DNA = _residues("ACGT", "NRYSWKMBDHVX-.", U="T")
"""Either case is read, U counts as T, and the ambiguity codes, X and gaps break the context."""
PROTEIN = _residues("ACDEFGHIKLMNPQRSTVWY", "XBZJUO*-.")
