"""Estimating a channel from the noisy text alone: a cautious prior, updated by counting the corrector's own edits."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import permutations, product

import numpy as np

from ..arrays import Array
from ..sequences import code_points
from .glyphs import NOISE, look_alikes
from .ruleset import MAX_SPAN, RuleSet
from .text import Change

MODEL_WEIGHT = 0.95
MIN_CONFIDENCE = 0.5
VISIBLE_SHARE = 0.7  # of the errors, that a draft finds

_FIRST_RATE = 0.01  # of misread letters, worth as much as
_FIRST_RATE_CHARACTERS = 100  # this many characters of evidence
_RULE_EVIDENCE = 0.3  # how many errors of a kind must be expected before its own count takes over from the prior
_LEAST_CONFIDENCE = 0.67
_MOST_GROWTH = 3  # of a rule that misreads no letter
_SPECKS = ".,'-"
_SHARDS = "'!;:/()<>*^?[]«»"
_STROKES = "ilrtfjcnIJT1", "ilrtjnaoI>."  # what the left and the right half of a broken letter may be read as
_BROKEN_RATE = 0.003
_POOR_PRINT = 30  # misread letters, from which a text is surely OCR, and has errors that its drafts miss


def is_misreading(clean: str, noisy: str) -> bool:
    """Only a wrong letter shows that a text is noisy. Odd spacing or punctuation may be just its style."""
    return any(map(str.isalnum, noisy)) and any(map(str.isalpha, clean))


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


class Prior:
    """How likely each rule is, as a multiple of the overall rate of misread letters."""

    def __init__(self, frequencies: dict[str, float]) -> None:
        """`frequencies` are those of the model's characters."""
        common = sorted((char for char in frequencies if char.isalpha()), key=lambda char: -frequencies[char])[:100]
        letters = [letter for letter in common if frequencies[letter] > 1e-4]
        lower = [letter for letter in letters if not letter.isupper()] or letters
        marks = [mark for mark in f" {_SPECKS}•■" if mark in frequencies]
        kinds = (
            (0.003, permutations(filter(str.isupper, letters), 2)),
            (0.009, permutations(lower, 2)),
            (0.01, product(lower, ["", *(mark for mark in marks if mark in " .,")])),
            (0.003, product([""], lower)),
            (0.03, product([""], [*_SPECKS, *(f" {mark}" for mark in marks[1:] if " " in marks)])),
            (0.1, [("'", "")] * ("'" in marks)),
            (0.06, [("", " ")] * (" " in marks)),
            (0.1, [(" ", "")] * (" " in marks)),
        )
        self.rates: dict[tuple[str, ...], float] = {sides: rate for rate, rules in kinds for sides in rules}
        self.look_alikes = look_alikes("".join(frequencies))
        self.rates |= {sides: weight / 2 for sides, weight in self.look_alikes.items()}
        self.native = {char for sides in self.rates for char in "".join(sides)} - NOISE
        self.clean_sides = {clean for clean, _ in self.rates}
        self._letters, self._frequencies = letters, frequencies

    @cached_property
    def rates_in_poor_print(self) -> dict[tuple[str, ...], float]:
        """With the many ways in which a worn letter can break up, which are worth trying only in a noisy text."""
        capitals = list(filter(str.isupper, self._letters))
        shards = [*capitals, *(mark for mark in _SHARDS if mark in self._frequencies)]
        broken = list(map("".join, product(*_STROKES)))
        rules = (sides for sides in product(self._letters, shards + broken) if sides[0] not in sides[1])
        return dict.fromkeys(rules, _BROKEN_RATE) | self.rates


@dataclass(frozen=True)
class ErrorCounts:
    """Soft counts of errors, and of the chances that there were for them."""

    errors: dict[tuple[str, ...], float] = field(default_factory=dict)
    chances: Counter[str] = field(default_factory=Counter)  # the empty string has one at every character

    def __add__(self, other: "ErrorCounts") -> "ErrorCounts":
        errors = self.errors | {sides: n + self.errors.get(sides, 0) for sides, n in other.errors.items()}
        return ErrorCounts(errors, self.chances + other.chances)

    @staticmethod
    def of(text: str, draft: str, changes: list[Change], clean_sides: set[str]) -> "ErrorCounts":
        """Count the changes that turned `text` into `draft`.

        The same change in the same word is weak further evidence: it may be the document's own spelling.
        """
        repeats = defaultdict[tuple[str, str, str], list[float]](list)
        for start, end, after, confidence in changes:
            if confidence and confidence >= _LEAST_CONFIDENCE and max(end - start, len(after)) <= MAX_SPAN:
                word = text[
                    text.rfind(" ", max(start - 30, 0), start) + 1 or start : max(text.find(" ", end, end + 30), end)
                ]
                repeats[after, text[start:end], word].append(confidence)
        errors = defaultdict[tuple[str, ...], float](float)
        for (clean, noisy, _), confidences in repeats.items():
            errors[clean, noisy] += sum(confidences) / len(confidences) ** 0.5
        count = substring_counts(draft)
        chances = Counter({clean: count(clean) for clean in clean_sides | {"", *(clean for clean, _ in errors)}})
        return ErrorCounts(dict(errors), chances)

    @property
    def n_misread(self) -> float:
        """The first is not counted, or a lone edit would be its own evidence."""
        return max(sum(count for sides, count in self.errors.items() if is_misreading(*sides)) - 1, 0)

    @property
    def error_rate(self) -> float:
        """Misread letters per character. It falls towards zero as a text stays clean."""
        return (self.n_misread + _FIRST_RATE_CHARACTERS * _FIRST_RATE) / (self.chances[""] + _FIRST_RATE_CHARACTERS)

    def adjusted(self, sides: Iterable[tuple[str, str]], probability: Array) -> Array:
        """A learned channel's probabilities, moved towards what this document shows, since typefaces differ."""
        seen, chances = np.array([(self.errors.get(each, 0), self.chances[each[0]]) for each in sides]).T
        factor = ((seen - 0.7).clip(0) + 0.5) / (VISIBLE_SHARE * chances * probability + 0.5)
        return np.asarray(np.minimum(probability * factor.clip(0.5), np.maximum(probability, 0.8)))

    def rule_set(self, prior: Prior, present: set[str]) -> RuleSet:
        """The posterior mean of each rule whose noisy side has only `present` characters."""
        rate, rules, changed = self.error_rate, {}, defaultdict[str, float](float)
        # Until a text has shown itself to be OCR, only letters that look alike are suspected.
        n_misread = self.n_misread
        noisiness = (n_misread + 0.02) / (n_misread + 2)
        is_poor = n_misread >= _POOR_PRINT
        rates = prior.rates_in_poor_print if is_poor else prior.rates
        for sides, share in (dict.fromkeys(self.errors, 0.0) | rates).items():
            clean, noisy = sides
            if present.issuperset(noisy) and ("|" not in noisy or n_misread >= 1):  # a bar may well be meant
                expected = rate * share * (1 if sides in prior.look_alikes and clean.isalpha() else noisiness)
                # A kind of error must recur if it is new, or if the text is so short that one edit would sway it.
                seen = max(self.errors.get(sides, 0) - (50 / (50 + n_misread) if share else 1), 0)
                weight = _RULE_EVIDENCE / (rate * max(share, 0.02))
                found = VISIBLE_SHARE if is_poor and is_misreading(clean, noisy) else 1
                probability = min((seen + weight * expected) / (self.chances[clean] + weight) / found, 0.9)
                if probability > _MOST_GROWTH * expected and not is_misreading(clean, noisy):
                    probability = _MOST_GROWTH * expected
                rules[sides] = probability
                changed[clean] += probability
        keep = {clean: max(1 - total, 0.1) for clean, total in changed.items() if len(clean) == 1}
        return RuleSet.of(rules, keep | {" ": keep.get(" ", 1)}, prior.native)
