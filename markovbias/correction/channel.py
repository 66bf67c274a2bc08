"""How clean symbols become noisy ones."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from ..data.alphabet import Alphabet
from ..runtime.blocks import Progress
from ..runtime.errors import require, require_choice
from ..runtime.storage import Record, Storable
from .glyphs import accented_letters
from .ruleset import MAX_SPAN, RuleSet


class Rule(NamedTuple):
    """`clean` is read as `noisy`, with this probability wherever it stands."""

    clean: Sequence[Any]
    noisy: Sequence[Any]
    probability: float


@dataclass(frozen=True, eq=False, repr=False)
class Channel(Storable, kind="channel"):
    """A model of noise. Make one with a class method, and give it to a `Corrector`."""

    _rules: RuleSet | None
    # "plain" is decoded symbol for symbol, as in the paper. The others get the care that real text needs, and a "loss"
    # strips symbols at a rate that each document shows for itself.
    _style: Literal["plain", "text", "loss"] = "plain"
    _uniform_rate: float = 0
    model_weight: float = 1
    min_confidence: float = 0
    error_rate: float = 0  # the misread letters per character that a draft finds in text like the pairs
    _false_marks: frozenset[str] = frozenset()  # see `protection.false_marks`
    _judge: Mapping[str, float] = field(default_factory=dict)  # see `judge.fitted_judge`

    @classmethod
    def uniform(cls, rate: float) -> Self:
        """With probability `rate`, a symbol is replaced by one of the model's other symbols, all equally likely."""
        require(0 <= rate <= 1, f"the noise rate must be from 0 to 1, not {rate!r}")
        return cls(None, "plain", float(rate))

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
        return cls(RuleSet(union.symbols, keep, np.arange(len(union)) < len(rows), clean, noisy, probability[~same]))

    @classmethod
    def from_rules(cls, rules: Iterable[tuple[Sequence[Any], Sequence[Any], float]]) -> Self:
        """Each rule is (clean, noisy, probability), such as `("m", "rn", 0.01)`. A side has up to three symbols."""
        table: dict[tuple[tuple[Any, ...], tuple[Any, ...]], float] = {}
        changed: defaultdict[Any, float] = defaultdict(float)
        for rule in rules:
            require(len(rule) == 3, f"a rule is (clean, noisy, probability), not {rule!r}")
            clean, noisy, probability = tuple(rule[0]), tuple(rule[1]), float(rule[2])
            require(max(len(clean), len(noisy)) <= MAX_SPAN, f"the rule {rule!r} has over {MAX_SPAN} symbols on a side")
            require(clean != noisy, f"the rule {rule!r} changes nothing; a symbol is kept whenever no rule applies")
            require(0 <= probability <= 1, f"the rule {rule!r} needs a probability from 0 to 1")
            require((clean, noisy) not in table, f"the rule {rule!r} is listed twice")
            table[clean, noisy] = probability
            if len(clean) == 1:
                changed[clean[0]] += probability
                require(changed[clean[0]] < 1 + 1e-6, f"the probabilities of the rules for {clean[0]!r} sum to over 1")
        require(table, "there are no rules")
        keep = {symbol: max(1 - total, 1e-3) for symbol, total in changed.items()}
        return cls(
            RuleSet.of(table, keep, (symbol for clean, _ in table for symbol in clean)), "text", min_confidence=0.5
        )

    @classmethod
    def from_pairs(
        cls,
        *,
        noisy: str | Iterable[str],
        clean: str | Iterable[str],
        n_jobs: int | None = None,
        progress: Progress = False,
    ) -> "Channel":
        """Learn the rules, the model's weight and the confidence gate from corrected text.

        Give two texts, or two lists of matching lines or pages. Line breaks need not agree.
        """
        from .pairs import learn_channel

        return learn_channel(noisy, clean, n_jobs, progress)

    @classmethod
    def lost_spaces(cls) -> Self:
        """Words have run together: all of them, or only some."""
        return cls(RuleSet.of({(" ", ""): 1}, {}, " "), "loss")

    @classmethod
    def lost_diacritics(cls) -> Self:
        """Letters have lost their accents: all of them, or only some."""
        rules = dict.fromkeys(accented_letters().items(), 1)
        return cls(RuleSet.of(rules, {}, accented_letters()), "loss")

    def rules(self) -> list[Rule]:
        """The rules, likeliest first, as a table that `from_rules` and pandas both take. A uniform channel has none."""
        if self._rules is None:
            return []
        rules = (Rule(*sides, p) for sides, p in zip(self._rules.sides(), self._rules.probability.tolist()))
        return sorted(rules, key=lambda rule: -rule.probability)

    def __repr__(self) -> str:
        if self._rules is None:
            return f"Channel.uniform({self._uniform_rate})"
        settings = f"model weight {self.model_weight:g}, least confidence {self.min_confidence:g}"
        return f"<Channel of {len(self._rules.clean):,} rules, {settings}>"

    def _to_record(self) -> Record:
        settings = {
            "style": self._style,
            "model_weight": self.model_weight,
            "min_confidence": self.min_confidence,
            "error_rate": self.error_rate,
            "false_marks": sorted(self._false_marks),
            "judge": list(self._judge.items()),
        }
        return {"rules": self._rules and self._rules.to_record(), "uniform_rate": self._uniform_rate} | settings

    @classmethod
    def _from_record(cls, record: Record) -> Self:
        if record["rules"] is None:
            return cls.uniform(record["uniform_rate"])
        require_choice("the style", record["style"], "plain", "text", "loss")
        weight, gate, rate = (float(record[name]) for name in ("model_weight", "min_confidence", "error_rate"))
        require(0.01 <= weight <= 100 and 0 <= gate <= 1 and 0 <= rate <= 1, "a setting is out of range")
        marks = frozenset(filter(None, map(str, record.get("false_marks", ()))))
        judge = {str(name): float(value) for name, value in record.get("judge", ())}
        require(all(abs(value) <= 100 for value in judge.values()), "a weight is out of range")
        return cls(RuleSet.from_record(record["rules"]), record["style"], 0, weight, gate, rate, marks, judge)
