"""Counting the errors that a draft finds."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import numpy as np

from ..data.sequences import code_points
from ..runtime.arrays import Array
from .ruleset import MAX_SPAN
from .ruletable import RuleTable, Spelling, is_misreading
from .text import Change

VISIBLE_SHARE = 0.7  # of the errors, that a draft finds

_FIRST_RATE = 0.01  # of misread letters, worth as much as
_FIRST_RATE_CHARACTERS = 100  # this many characters of evidence
_LEAST_CONFIDENCE = 0.67


def substring_counts(text: str) -> Callable[[str], int]:
    """A function that counts any string of up to `MAX_SPAN` characters in the text."""
    points, counts = code_points(text).astype(np.int64) + 1, {0: len(text)}
    keys = np.zeros(len(points) + 1, np.int64)
    for length in range(MAX_SPAN):
        keys = keys[:-1] << 21 | points[length:]
        counts.update(zip(*(array.tolist() for array in np.unique(keys, return_counts=True))))

    def count(string: str) -> int:
        key = 0
        for char in string:
            key = key << 21 | ord(char) + 1
        return counts.get(key, 0)

    return count


@dataclass(frozen=True)
class ErrorCounts:
    """Soft counts of errors, and of the chances that there were for them."""

    errors: dict[Spelling, float] = field(default_factory=dict)
    chances: Counter[str] = field(default_factory=Counter)  # the empty string has one at every character
    misread: float = 0  # the errors that are misreadings

    def __add__(self, other: "ErrorCounts") -> "ErrorCounts":
        if not (self.chances and other.chances):
            return self if self.chances else other
        errors = self.errors | {sides: n + self.errors.get(sides, 0) for sides, n in other.errors.items()}
        return ErrorCounts(errors, self.chances + other.chances, self.misread + other.misread)

    @staticmethod
    def of(text: str, draft: str, changes: list[Change], clean_sides: Iterable[str]) -> "ErrorCounts":
        """Count the changes that turned `text` into `draft`.

        The same change in the same word is weak further evidence: it may be the document's own spelling.
        """
        repeats = defaultdict[tuple[str, str, str], list[float]](list)
        for start, end, after, confidence in changes:
            if confidence and confidence >= _LEAST_CONFIDENCE and max(end - start, len(after)) <= MAX_SPAN:
                left, right = text.rfind(" ", max(start - 30, 0), start) + 1 or start, text.find(" ", end, end + 30)
                repeats[after, text[start:end], text[left : max(right, end)]].append(confidence)
        errors = defaultdict[Spelling, float](float)
        for (clean, noisy, _), confidences in repeats.items():
            errors[clean, noisy] += sum(confidences) / len(confidences) ** 0.5
        count = substring_counts(draft)
        chances = Counter({clean: count(clean) for clean in {"", *clean_sides, *(clean for clean, _ in errors)}})
        return ErrorCounts(dict(errors), chances, sum(n for sides, n in errors.items() if is_misreading(*sides)))

    @property
    def n_misread(self) -> float:
        """The first is not counted, or a lone edit would be its own evidence."""
        return max(self.misread - 1, 0)

    @property
    def error_rate(self) -> float:
        """Misread letters per character. It falls towards zero as a text stays clean."""
        return (self.n_misread + _FIRST_RATE_CHARACTERS * _FIRST_RATE) / (self.chances[""] + _FIRST_RATE_CHARACTERS)

    def by_rule(self, table: RuleTable) -> tuple[Array, Array]:
        """Each rule's errors and chances."""
        errors = np.zeros(len(table.clean_side) + 1)
        errors[[table.row.get(sides, -1) for sides in self.errors]] = list(self.errors.values())
        return errors[:-1], np.array([self.chances.get(clean, 0) for clean in table.clean_sides]).take(table.clean_side)

    def adjusted(self, table: RuleTable) -> Array:
        """A learned channel's probabilities, moved towards what this document shows, since typefaces differ."""
        (seen, chances), probability = self.by_rule(table), table.rules.probability
        factor = ((seen - 0.7).clip(0) + 0.5) / (VISIBLE_SHARE * chances * probability + 0.5)
        return np.asarray(np.minimum(probability * factor.clip(0.5), np.maximum(probability, 0.8)))
