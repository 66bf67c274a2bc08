"""How each kind of edit fared on held-out pairs, as a correction to the search's confidence.

A search is too sure of some edits, such as of commas where the model only has a taste, and too shy of others.
"""

import math
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from ..runtime.arrays import Array
from .ruletable import is_misreading
from .text import Change

_ODDS = "odds"  # the weight of the search's own log-odds, beyond one
_LEAST_COUNT, _MOST_TRAITS = 5, 400
_SHRINKAGE = 2.5
_NEWTON_STEPS = 10


def fitted_judge(text: str, changes: Sequence[Change], gains: Array) -> dict[str, float]:
    """The weight of each trait in a logistic regression of whether a change helped. Zeros leave confidences alone."""
    traits = [_traits(text, change) for change in changes]
    counts = Counter(name for each in traits for name in each)
    names = [name for name, count in counts.most_common(_MOST_TRAITS) if count >= _LEAST_COUNT]
    if not names:
        return {}
    values = np.array([[each.get(name, 0) for name in names] for each in traits], np.float64)
    odds, stakes = np.array([each[_ODDS] for each in traits]), np.abs(gains).clip(0.5, 2)
    weights = np.zeros(len(names))
    for _ in range(_NEWTON_STEPS):
        chance = (1 + np.tanh((odds + values @ weights) / 2)) / 2
        slope = values.T @ (stakes * ((gains > 0) - chance)) - _SHRINKAGE * weights
        # The floor keeps a step from overshooting where the search was sure and wrong.
        curvature = values.T * (stakes * (chance * (1 - chance)).clip(0.05)) @ values
        weights += np.linalg.solve(curvature + _SHRINKAGE * np.eye(len(names)), slope)
    return dict(zip(names, weights.round(3).tolist()))


def judged(text: str, changes: list[Change], weights: Mapping[str, float]) -> list[Change]:
    def confidence(change: Change) -> float:
        traits = _traits(text, change)
        odds = traits[_ODDS] + sum(weights.get(name, 0) * value for name, value in traits.items())
        return (1 + math.tanh(odds / 2)) / 2

    return [each._replace(confidence=confidence(each)) if weights and each.confidence else each for each in changes]


def _traits(text: str, change: Change) -> dict[str, float]:
    start, end, after, confidence = change
    before, chance = text[start:end], min(max(confidence or 0, 1e-4), 1 - 1e-4)
    both, left, right = before + after, text[start - 1 : start], text[end : end + 1]
    if both.isspace():
        kind = "space"
    elif not any(map(str.isalnum, both)):
        kind = "mark"
    elif before.lower() == after.lower():
        kind = "case"
    else:
        kind = "letter" if is_misreading(after, before) else "other"
    return {
        _ODDS: math.log(chance / (1 - chance)),
        "any": 1,
        kind: 1,
        f"{before}\t{after}": 1,
        "shorter": max(len(before) - len(after), 0),
        "longer": max(len(after) - len(before), 0),
        "replaced": min(len(before), len(after)),
        "from letters": before.isalpha(),
        "to letters": after.isalpha(),
        "to digits": any(map(str.isdigit, after)),
        "capitals": both.isupper(),
        "first": not left.isalnum(),
        "last": not right.isalnum(),
    }
