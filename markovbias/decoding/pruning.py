"""How much of the search is left out."""

from dataclasses import dataclass
from numbers import Real

import numpy as np

from ..runtime.arrays import Array
from ..runtime.errors import require, require_count
from .compiled import CompiledRules

_USUAL_COST = 1.0  # in nats, that even a right reading pays for a symbol
_HORIZON = 4  # symbols after which an edit no longer changes what the model expects
_DEFAULT_WIDTH = 512  # the threshold does the pruning; this only bounds the worst case


@dataclass(frozen=True)
class Pruning:
    """A hypothesis is dropped if it ranks a threshold behind the best, in nats, or if `width` others are ahead of it.

    By default the threshold lets a typical edit survive until the input bears it out. Where the model's costs of the
    input are known, it narrows to  floor + slope × (what is at stake),  since a cheap input has no better reading.
    """

    width: int | None = None  # given alone, it is the only limit
    threshold: float | None = None  # the same at every position
    floor: float = 3.0
    slope: float = 0.55
    widening: float = 0  # is added to a threshold that follows the input
    grace: float = 0  # how far past the threshold the reading that changes nothing may go

    def __post_init__(self) -> None:
        if self.width is not None:
            require_count("beam_width", self.width, maximum=2**20)
        is_positive = self.threshold is None or (isinstance(self.threshold, Real) and self.threshold > 0)
        require(is_positive, f"beam_threshold must be a positive number, not {self.threshold!r}")

    @property
    def most_hypotheses(self) -> int:
        return self.width or _DEFAULT_WIDTH

    def thresholds(self, length: int, rules: CompiledRules, input_costs: Array | None, has_lookahead: bool) -> Array:
        """For each position and the end. The margins over a typical edit are those past which results stay the same."""
        if self.threshold is not None or self.width is not None:
            return np.full(length + 1, self.threshold or np.inf, np.float32)
        if input_costs is None:
            return np.full(length + 1, max(rules.typical_edit_cost + 2.5, 8) + 3.5 * (not has_lookahead), np.float32)
        narrowed = np.minimum(self.floor + self.slope * _at_stake(input_costs), max(rules.typical_edit_cost + 4, 10))
        return np.asarray(narrowed + self.widening, np.float32).clip(0.1)


def _at_stake(costs: Array) -> Array:
    """At each position and the end, the most that another reading could still save on the coming symbols."""
    dear = np.append(costs.clip(max=100) - np.float32(_USUAL_COST), np.full(_HORIZON, -_USUAL_COST, np.float32))
    total, best = np.zeros((2, len(costs) + 1), np.float32)
    for ahead in range(_HORIZON):
        total += dear[ahead : ahead + len(total)]
        np.maximum(best, total, out=best)
    return np.asarray(best)
