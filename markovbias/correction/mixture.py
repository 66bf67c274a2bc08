"""A second model that is mixed into a main one.

    P(x | history) = (1 − λ) P_main(x | history) + λ P_second(x | history)

λ is fitted by expectation maximisation, on symbols that neither model has seen.
"""

from dataclasses import dataclass, replace

import numpy as np

from .._core.machine import Machine
from .._core.mixture import MixtureMachine
from ..models.automaton import Automaton
from ..models.table import Rows
from ..runtime.arrays import Array


@dataclass(frozen=True)
class Admixture:
    model: Automaton
    share: float  # λ
    cells: Array  # of the model's table, with the share in its costs
    rest: Array

    @staticmethod
    def of(model: Automaton, rows: Rows, share: float) -> Admixture:
        """`rows` are those of the model's table."""
        shift = -np.log(np.float32(share))
        shifted = replace(rows, cost=rows.cost + shift, escape=rows.escape + shift * rows.flat)
        cells = shifted.pack(len(model.alphabet_)).cells
        return Admixture(model, share, cells, np.full(len(cells), 1 - share, np.float32))

    def machine(self, main: Machine) -> Machine:
        return MixtureMachine(main, self.cells, self.rest)


def mixed_costs(main: Array, second: Array, share: float) -> Array:
    return np.asarray(-np.log((1 - share) * np.exp(-main) + share * np.exp(-second) + np.float32(1e-30)))


def mixing_share(main: Array, second: Array) -> float:
    """From the costs that the two give to the same symbols."""
    odds, share = np.exp((main - second).clip(-50, 50), dtype=float), 0.5
    for _ in range(30):
        share = float(np.mean(share * odds / (share * odds + 1 - share)).clip(0.01, 0.99))
    return share
