"""A channel's rules as arrays."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from ..data.alphabet import Alphabet
from ..runtime.arrays import Array
from ..runtime.errors import require
from ..runtime.storage import Record, checked_flags, checked_floats, checked_integers

MAX_SPAN = 3
type Sides = tuple[Sequence[Any], Sequence[Any]]
"""A rule's clean symbols, and the noisy ones that they are read as."""


@dataclass(frozen=True)
class RuleSet:
    """Rules over a channel's own symbols. Each side has `MAX_SPAN` codes, padded with -1."""

    symbols: tuple[Any, ...]
    keep: Array  # the probability that each symbol comes through unchanged
    native: Array  # whether clean text can have the symbol; if not, it is noise wherever it stands
    clean: Array
    noisy: Array
    probability: Array

    @staticmethod
    def of(rules: Mapping[Any, float], keep: Mapping[Any, float], native: Iterable[Any]) -> RuleSet:
        """`rules` gives the probability of each pair of `Sides`. A symbol missing from `keep` is always kept."""
        sides = list(chain.from_iterable(rules))
        index = {symbol: code for code, symbol in enumerate(dict.fromkeys(chain(keep, *sides)))}
        codes = np.full((len(sides), MAX_SPAN), -1, np.int32)
        filled = np.arange(MAX_SPAN) < np.array(list(map(len, sides)), int)[:, None]
        codes[filled] = list(map(index.__getitem__, chain.from_iterable(sides)))
        native = set(native)
        return RuleSet(
            tuple(index),
            np.array([keep.get(symbol, 1) for symbol in index], np.float32),
            np.array([symbol in native for symbol in index]),
            codes[::2],
            codes[1::2],
            np.array(list(rules.values()), np.float32),
        )

    def sides(self) -> list[Sides]:
        """Each rule's sides: strings if the symbols are characters, and otherwise tuples."""
        join: Any = "".join if Alphabet(self.symbols).kind == "char" else tuple
        clean, noisy = (
            [join(self.symbols[code] for code in row if code >= 0) for row in side.tolist()]
            for side in (self.clean, self.noisy)
        )
        return list(zip(clean, noisy))

    def to_record(self) -> Record:
        return vars(self) | {"clean": self.clean.ravel() + 1, "noisy": self.noisy.ravel() + 1}

    @staticmethod
    def from_record(record: Record) -> RuleSet:
        symbols, n_rules = Alphabet(record["symbols"]).symbols, len(record["probability"])
        keep = checked_floats(record, "keep", (len(symbols),))
        native = checked_flags(record, "native", len(symbols))
        probability = checked_floats(record, "probability", (n_rules,))
        clean, noisy = (
            checked_integers(record, side, n_rules * MAX_SPAN, below=len(symbols) + 1).reshape(-1, MAX_SPAN) - 1
            for side in ("clean", "noisy")
        )
        require(all(np.all((p >= 0) & (p <= 1)) for p in (keep, probability)), "a probability is out of range")
        require(all(np.all((side[:, 1:] < 0) | (side[:, :-1] >= 0)) for side in (clean, noisy)), "a rule has a gap")
        return RuleSet(symbols, keep, native, clean, noisy, probability)
