"""Rules over characters, found by their sides."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from ..runtime.arrays import Array
from .ruleset import RuleSet

Spelling: TypeAlias = tuple[str, str]
"""A rule's clean characters, and the noisy ones that they are read as."""


def is_misreading(clean: str, noisy: str) -> bool:
    """Only a wrong letter shows that a text is noisy. Odd spacing or punctuation may be just its style."""
    return any(map(str.isalnum, noisy)) and any(map(str.isalpha, clean))


@dataclass(frozen=True)
class RuleTable:
    """What does not change when the same rules get other probabilities, as they do for every document."""

    rules: RuleSet
    row: dict[Spelling, int]
    clean_sides: dict[str, int]
    clean_side: Array  # of each rule

    @staticmethod
    def of(rules: RuleSet) -> "RuleTable":
        spellings = [("".join(clean), "".join(noisy)) for clean, noisy in rules.sides()]
        return RuleTable(rules, {}, {}, np.empty(0, int))._listing(spellings)

    def extended(self, probabilities: Mapping[Spelling, float]) -> "RuleTable":
        """With those of these rules that it lacks, after its own."""
        new = {sides: probability for sides, probability in probabilities.items() if sides not in self.row}
        if not new:
            return self
        added = RuleSet.of(new, dict(zip(self.rules.symbols, self.rules.keep.tolist())), ())
        clean, noisy = np.vstack([self.rules.clean, added.clean]), np.vstack([self.rules.noisy, added.noisy])
        rules = replace(
            added, clean=clean, noisy=noisy, probability=np.append(self.rules.probability, added.probability)
        )
        return replace(self, rules=rules)._listing(list(new))

    def _listing(self, spellings: list[Spelling]) -> "RuleTable":
        row = self.row | {sides: number for number, sides in enumerate(spellings, len(self.clean_side))}
        clean_sides = dict(self.clean_sides)
        numbers = [clean_sides.setdefault(clean, len(clean_sides)) for clean, _ in spellings]
        return RuleTable(self.rules, row, clean_sides, np.append(self.clean_side, np.array(numbers, int)))

    def misreadings(self) -> Array:
        """`is_misreading` for each rule."""
        letters, alphanumerics = (
            np.array([*map(test, self.rules.symbols), False]) for test in (str.isalpha, str.isalnum)
        )
        return any_of(letters, self.rules.clean) & any_of(alphanumerics, self.rules.noisy)


def any_of(flags: Array, sides: Array) -> Array:
    """Whether each side has a flagged symbol. The last flag stands for the padding."""
    return np.asarray(np.logical_or.reduce(flags.take(sides.T)))
