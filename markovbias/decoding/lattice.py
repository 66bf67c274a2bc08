"""The paths that a beam search kept, for Python to read and to rescore."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from .._core import lattice as kernel
from ..runtime.arrays import Array
from .compiled import CompiledRules
from .observed import Observed

_KEEP = -1


@dataclass(frozen=True)
class Arc:
    """Reads `input[start:end]` as `clean`, between two nodes. Costs are in nats."""

    source: int
    target: int
    start: int
    end: int
    clean: Any
    model_cost: float
    channel_cost: float
    posterior: float  # of all the paths through it


@dataclass(frozen=True)
class Lattice:
    """Every arc comes after all the arcs into its source."""

    arcs: list[Arc]

    def best_path(self, cost: Callable[[Arc], float] | None = None) -> list[Arc]:
        """The cheapest way through the input when each arc costs `cost(arc)`, by default its two costs together."""
        reached: dict[int, tuple[float, Arc | None]] = {}
        for arc in self.arcs:
            own = cost(arc) if cost else arc.model_cost + arc.channel_cost
            total = reached.setdefault(arc.source, (0, None))[0] + own
            if total < reached.get(arc.target, (math.inf,))[0]:
                reached[arc.target] = total, arc
        last_nodes = {arc.target for arc in self.arcs} - {arc.source for arc in self.arcs}
        path, node = [], min(sorted(last_nodes), key=lambda node: reached[node][0], default=-1)
        while node in reached and (into := reached[node][1]):
            path.append(into)
            node = into.source
        return path[::-1]


def readable(
    found: kernel.Lattice,
    observed: Observed,
    rules: CompiledRules,
    offsets: Array,
    spell: Callable[[int, int, list[int] | None], Any],
) -> Lattice:
    """`offsets` has each position's place in the input. `spell` gets an arc's span, and its codes unless it keeps."""
    arcs = []
    for source, target, start, end, label, cost, posterior, clean in found.live_steps():
        if label == _KEEP:
            is_editable = observed.noisy[start] >= 0 and observed.edit_cost[start] < math.inf
            channel_cost = float(rules.keep_cost[observed.noisy[start]]) if is_editable else 0.0
        else:
            channel_cost = float(
                observed.edit_cost[start] + (rules.rules["cost"][label] if label >= 0 else rules.any_cost)
            )
        span = int(offsets[start]), int(offsets[end])
        reading = spell(*span, None if label == _KEEP else clean)
        arcs.append(Arc(source, target, *span, reading, cost - channel_cost, channel_cost, posterior))
    return Lattice(arcs)
