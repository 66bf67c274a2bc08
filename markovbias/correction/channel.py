"""How clean symbols become noisy ones."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ..alphabet import Alphabet
from ..arrays import Array
from ..errors import require
from ..storage import Record, Storable, checked_floats, checked_integers

MAX_SPAN = 3


@dataclass(frozen=True)
class RuleSet:
    """Rules over a channel's own symbols. Each side has `MAX_SPAN` codes, padded with -1."""

    symbols: tuple[Any, ...]
    keep: Array  # the probability that each symbol comes through unchanged
    clean: Array
    noisy: Array
    probability: Array

    def to_record(self) -> Record:
        sides = {"clean": self.clean.ravel() + 1, "noisy": self.noisy.ravel() + 1}
        return {"symbols": self.symbols, "keep": self.keep, "probability": self.probability} | sides

    @staticmethod
    def from_record(record: Record) -> "RuleSet":
        symbols, n_rules = Alphabet(record["symbols"]).symbols, len(record["probability"])
        keep = checked_floats(record, "keep", (len(symbols),))
        probability = checked_floats(record, "probability", (n_rules,))
        clean, noisy = (
            checked_integers(record, side, n_rules * MAX_SPAN, below=len(symbols) + 1).reshape(-1, MAX_SPAN) - 1
            for side in ("clean", "noisy")
        )
        require(all(np.all((p >= 0) & (p <= 1)) for p in (keep, probability)), "a probability is out of range")
        require(all(np.all((side[:, 1:] < 0) | (side[:, :-1] >= 0)) for side in (clean, noisy)), "a rule has a gap")
        return RuleSet(symbols, keep, clean, noisy, probability)


class Channel(Storable, kind="channel"):
    """A model of noise. Make one with a class method, and give it to a `Corrector`."""

    def __init__(self, rules: RuleSet | None, uniform_rate: float = 0) -> None:
        self._rules = rules
        self._uniform_rate = uniform_rate

    @classmethod
    def uniform(cls, rate: float) -> Self:
        """With probability `rate`, a symbol is replaced by one of the model's other symbols, all equally likely."""
        require(0 <= rate <= 1, f"the noise rate must be from 0 to 1, not {rate!r}")
        return cls(None, float(rate))

    @classmethod
    def from_matrix(cls, P: ArrayLike, symbols: Iterable[Any], noisy_symbols: Iterable[Any] | None = None) -> Self:
        """`P[i, j]` is the probability that `symbols[i]` is read as `noisy_symbols[j]`, by default the same symbols."""
        rows = Alphabet(symbols).symbols
        columns = rows if noisy_symbols is None else Alphabet(noisy_symbols).symbols
        matrix = np.asarray(P, np.float64)
        shape = len(rows), len(columns)
        require(matrix.shape == shape, f"the matrix has the shape {matrix.shape}, but the symbols need {shape}")
        require(np.all(matrix >= 0), "the matrix holds a negative or missing probability")
        for symbol, total in zip(rows, matrix.sum(axis=1)):
            require(abs(total - 1) < 1e-5, f"the row of {symbol!r} sums to {total:.6g}, not 1; rows are clean symbols")

        union = Alphabet(list(dict.fromkeys(rows + columns)))
        column_codes = np.array([union.index[symbol] for symbol in columns])
        row, column = np.nonzero(matrix)
        probability, column = matrix[row, column].clip(0, 1).astype(np.float32), column_codes[column]
        same = row == column
        keep = np.ones(len(union), np.float32)
        keep[column_codes] = 0
        keep[row[same]] = probability[same]
        clean, noisy = np.full((2, np.count_nonzero(~same), MAX_SPAN), -1, np.int32)
        clean[:, 0], noisy[:, 0] = row[~same], column[~same]
        return cls(RuleSet(union.symbols, keep, clean, noisy, probability[~same]))

    def __repr__(self) -> str:
        if self._rules is None:
            return f"Channel.uniform({self._uniform_rate})"
        return f"<Channel of {len(self._rules.clean):,} rules>"

    def _to_record(self) -> Record:
        return {"rules": self._rules and self._rules.to_record(), "uniform_rate": self._uniform_rate}

    @classmethod
    def _from_record(cls, record: Record) -> Self:
        if record["rules"] is None:
            return cls.uniform(record["uniform_rate"])
        return cls(RuleSet.from_record(record["rules"]))
