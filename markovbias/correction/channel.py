"""How clean symbols become noisy ones."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from ..data.alphabet import Alphabet
from ..data.containers import is_table, plain
from ..data.sequences import code_points, text_of
from ..decoding.rules import MAX_SPAN, RuleSet
from ..languages.catalogue import LANGUAGES, UNKNOWN
from ..runtime.blocks import Progress, reporting
from ..runtime.errors import require, require_choice
from ..runtime.storage import Record, Storable, checked_integers
from .alignment import aligned_pieces, matched_texts
from .assembly import Teaching
from .confusions import Confusions
from .glyphs import accented_letters
from .memory import Memory
from .passages import LanguageChoice, shares_of
from .prior import MIN_CONFIDENCE, shipped_prior, shipped_second_ranker
from .ranker import Ranker
from .rescorers import AnyRescorer, as_rescorer
lazy from .decisions import Decision, taught_by_decisions
lazy from .pairs import N_FOLDS, taught


class Rule(NamedTuple):
    """`clean` is read as `noisy`, with this probability wherever it stands."""

    clean: Sequence[Any]
    noisy: Sequence[Any]
    probability: float


@dataclass(frozen=True, eq=False, repr=False)
class Channel(Storable, kind="channel"):
    """A model of noise. Make one with a class method, and give it to a `Corrector`."""

    _rules: RuleSet | None
    # "plain" is decoded symbol for symbol, as in the paper. The others get the care that real text needs. "text" is
    # exact, a "loss" strips symbols at a rate that each document shows, and one "learned" from pairs is only a start.
    _style: Literal["plain", "text", "loss", "learned"] = "plain"
    _uniform_rate: float = 0
    model_weight: float = 1
    min_confidence: float = 0
    _ranker: Ranker | None = None
    _clean_texts: Mapping[str, str] = field(default_factory=dict)  # by language
    _second_ranker: Ranker | None = None
    _memory: Memory = field(default_factory=Memory)

    @property
    def languages(self) -> dict[str, float]:
        """Of the pairs that it was learned from, each with its share. "und" stands for any that we lack."""
        return shares_of({language: len(text) or 1 for language, text in self._clean_texts.items()})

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
        require(isinstance(rules, Iterable), f"expected a list of rules, not {type(rules).__name__}")
        rows: Iterable[Any] = plain(rules) if is_table(rules) else rules
        for rule in rows:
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
        language: str | Iterable[str] | None = None,
        rescorer: AnyRescorer | None = None,
        n_jobs: int | None = None,
        progress: Progress = False,
    ) -> Channel:
        """Learn the rules from corrected text, and fine-tune the ranker. The channel keeps the clean side, as a sample.

        Give two texts, or two lists of matching lines or pages. Line breaks need not agree. Their languages are
        found from the clean side, among any that `language` names. With a `rescorer`, the ranker that weighs its
        opinion is fine-tuned too; give the same one to the corrector.
        """
        choice, second = LanguageChoice.of(language), None if rescorer is None else as_rescorer(rescorer)
        pairs = aligned_pieces(matched_texts(noisy, clean))
        with reporting(progress, N_FOLDS * (2 if second else 1), "learning") as advance:
            teaching = taught(shipped_prior(), pairs, choice, second, n_jobs, advance)
        return cls._taught(teaching)

    @classmethod
    def from_decisions(
        cls,
        decisions: Sequence[Decision],
        n_characters: int,
        earlier: Channel | None = None,
        language: str | Iterable[str] | None = None,
    ) -> Channel:
        """From a review of so many characters, on top of an `earlier` channel from pairs."""
        start, choice = earlier.teaching() if earlier else None, LanguageChoice.of(language)
        return cls._taught(taught_by_decisions(shipped_prior(), start, decisions, n_characters, choice))

    def teaching(self) -> Teaching:
        confusions = Confusions.of({(str(clean), str(noisy)): p for clean, noisy, p in self.rules()})
        return Teaching(confusions, self._ranker, self._clean_texts, self._second_ranker, self._memory)

    @classmethod
    def _taught(cls, teaching: Teaching) -> Self:
        rules = teaching.confusions.rule_set()
        return cls(
            rules,
            "learned",
            0,
            1,
            MIN_CONFIDENCE,
            teaching.ranker,
            teaching.clean_texts,
            teaching.second_ranker,
            teaching.memory,
        )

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
        texts = [f"{len(text):,} characters of {language}" for language, text in self._clean_texts.items() if text]
        sample = f", with {' and '.join(texts)}" * bool(texts)
        return f"<Channel of {len(self._rules.clean):,} rules, least confidence {self.min_confidence:g}{sample}>"

    def to_record(self) -> Record:
        settings = {
            "style": self._style,
            "model_weight": float(self.model_weight),
            "min_confidence": float(self.min_confidence),
            "ranker": self._ranker and self._ranker.to_record(),
            "second_ranker": self._second_ranker and self._second_ranker.to_record(),
            "memory": self._memory.to_record(),
            "clean_texts": {code: code_points(text).astype(np.int32) for code, text in self._clean_texts.items()},
        }
        return {"rules": self._rules and self._rules.to_record(), "uniform_rate": self._uniform_rate} | settings

    @classmethod
    def from_record(cls, record: Record) -> Self:
        if record["rules"] is None:
            return cls.uniform(record["uniform_rate"])
        if "error_rate" in record:
            record = _from_format_1(record)
        require_choice("the style", record["style"], "plain", "text", "loss", "learned")
        weight, gate = float(record["model_weight"]), float(record["min_confidence"])
        require(0.01 <= weight <= 100 and 0 <= gate <= 1, "a setting is out of range")
        ranker = record["ranker"] and _checked_ranker(record["ranker"], shipped_prior().ranker)
        second = record.get("second_ranker") and _checked_ranker(record["second_ranker"], shipped_second_ranker())
        stored = record["clean_texts"]
        require({*stored} <= {*LANGUAGES, UNKNOWN}, "its languages are unknown")
        clean_texts = {code: text_of(checked_integers(stored, code, below=0x110000)) for code in stored}
        return cls(
            RuleSet.from_record(record["rules"]),
            record["style"],
            0,
            weight,
            gate,
            ranker,
            clean_texts,
            second,
            Memory.from_record(record.get("memory")),
        )


def _checked_ranker(record: Record, shipped: Ranker) -> Ranker:
    ranker = Ranker.from_record(record)
    require({*ranker.features} <= {*shipped.features}, "the ranker's features are unknown")
    return ranker


def _from_format_1(record: Record) -> Record:
    """Only a channel from pairs had an error rate. Its gate was for confidences that the ranker has replaced."""
    learned = {"style": "learned", "min_confidence": MIN_CONFIDENCE} if record["error_rate"] else {}
    return record | {"ranker": None, "clean_texts": {}} | learned
