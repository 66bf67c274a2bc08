"""Estimating a channel from the noisy text alone: a cautious prior, updated by counting the corrector's own edits."""

from functools import cached_property
from itertools import permutations, product
from typing import Any

import numpy as np

from ..runtime.arrays import Array
from .glyphs import look_alikes
from .ruleset import RuleSet
from .ruletable import RuleTable, any_of
from .tallies import VISIBLE_SHARE, ErrorCounts

MODEL_WEIGHT = 0.95
MIN_CONFIDENCE = 0.5

_RULE_EVIDENCE = 0.3  # how many errors of a kind must be expected before its own count takes over from the prior
_MOST_GROWTH = 3  # of a rule that misreads no letter
_SPECKS = ".,'-"
_SHARDS = "'!;:/()<>*^?[]«»"
_STROKES = "ilrtfjcnIJT1", "ilrtjnaoI>."  # what the left and the right half of a broken letter may be read as
_BROKEN_RATE = 0.003
_POOR_PRINT = 30  # misread letters, from which a text is surely OCR, and has errors that its drafts miss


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
        rates: dict[Any, float] = {sides: rate for rate, rules in kinds for sides in rules}
        alike = {sides: weight / 2 for sides, weight in look_alikes("".join(frequencies)).items()}
        # Until a text has shown itself to be OCR, only letters that look alike are suspected. They come first.
        suspects = {sides: rate for sides, rate in alike.items() if sides[0].isalpha()}
        self.table = RuleTable.of(RuleSet.of({}, {" ": 1}, ())).extended(suspects | rates | alike)
        self._n_suspects, self._letters, self._frequencies = len(suspects), letters, frequencies

    @cached_property
    def _table_in_poor_print(self) -> RuleTable:
        """With the many ways in which a worn letter can break up, which are worth trying only in a noisy text."""
        capitals = list(filter(str.isupper, self._letters))
        shards = [*capitals, *(mark for mark in _SHARDS if mark in self._frequencies)]
        broken = list(map("".join, product(*_STROKES)))
        rules = (sides for sides in product(self._letters, shards + broken) if sides[0] not in sides[1])
        return self.table.extended(dict.fromkeys(rules, _BROKEN_RATE))

    def posterior(self, counts: ErrorCounts, present: set[str]) -> tuple[RuleTable, Array, Array]:
        """The rules; the probability of each whose noisy side is `present`; and each symbol's of being kept."""
        rate, n_misread = counts.error_rate, counts.n_misread
        is_poor = n_misread >= _POOR_PRINT
        table = self._table_in_poor_print if is_poor else self.table
        table = table.extended({sides: 0 for sides, count in counts.errors.items() if count > 1})
        rules, misreads, (errors, chances) = table.rules, table.misreadings(), counts.by_rule(table)

        expected = rate * rules.probability.astype(np.float64)
        expected[self._n_suspects :] *= (n_misread + 0.02) / (n_misread + 2)
        # A kind of error must recur if it is new, or if the text is so short that one edit would sway it.
        seen = np.maximum(errors - np.where(rules.probability, 50 / (50 + n_misread), 1), 0)
        weight = _RULE_EVIDENCE / (rate * np.maximum(rules.probability, 0.02))
        probability = (seen + weight * expected) / (chances + weight)
        probability = np.where(
            misreads, probability / (VISIBLE_SHARE if is_poor else 1), np.minimum(probability, _MOST_GROWTH * expected)
        )
        suspected = present if n_misread >= 1 else present - {"|"}  # a bar may well be meant
        absent = np.array([*(symbol not in suspected for symbol in rules.symbols), False])
        probability = np.minimum(probability, 0.9) * ~any_of(absent, rules.noisy)
        changed = np.bincount(rules.clean[:, 0] + 1, probability * (rules.clean[:, 1] < 0), len(rules.symbols) + 1)
        return table, probability, np.maximum(1 - changed[1:], 0.1)
