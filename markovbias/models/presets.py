"""The papers' two prediction machines."""

from collections.abc import Iterable
from typing import Any, Literal

import numpy as np

from ..data.alphabet import Alphabet
from ..data.sequences import Unit
from ..runtime.arrays import Seed
from ..runtime.blocks import Progress
from .dynamics import Dynamics, FractalDynamics, RecurrentDynamics, Vertices
from .machines import PredictionMachine


class FPM(PredictionMachine, kind="fpm"):
    """The fractal prediction machine, whose dynamics are the chaos game.

    Args:
        vertices: "binary" (the paper's FPM5), "one-hot" (its FPM27), or an array with a row for each symbol.
        ratio, memory: As for `FractalDynamics`.

    The other arguments are those of `PredictionMachine`.
    """

    vertices: Vertices
    ratio: float
    memory: int | None

    def __init__(
        self,
        n_contexts: int = 1000,
        *,
        vertices: Vertices = "binary",
        ratio: float = 0.5,
        memory: int | None = None,
        smoothing: str = "auto",
        gamma: float | None = None,
        n_samples: int | Literal["auto", "all"] = "auto",
        stride: int | None = None,
        max_iter: int | None = None,
        alphabet: Alphabet | Iterable[Any] | None = None,
        unit: Unit = None,
        marks: bool = False,
        random_state: Seed = None,
        n_jobs: int | None = None,
        progress: Progress = False,
    ) -> None:
        self._store_params(locals())

    def _make_dynamics(self, generator: np.random.Generator) -> Dynamics:
        return FractalDynamics.of(len(self.alphabet_), self.vertices, self.ratio, self.memory)


class NPM(PredictionMachine, kind="npm"):
    """The neural prediction machine, whose dynamics are an untrained recurrent net.

    Args:
        n_units, weight_range, activation: As for `RecurrentDynamics.random`.

    The other arguments are those of `PredictionMachine`.
    """

    n_units: int
    weight_range: float
    activation: str

    def __init__(
        self,
        n_contexts: int = 1000,
        *,
        n_units: int = 5,
        weight_range: float = 1.0,
        activation: str = "sigmoid",
        smoothing: str = "auto",
        gamma: float | None = None,
        n_samples: int | Literal["auto", "all"] = "auto",
        stride: int | None = None,
        max_iter: int | None = None,
        alphabet: Alphabet | Iterable[Any] | None = None,
        unit: Unit = None,
        marks: bool = False,
        random_state: Seed = None,
        n_jobs: int | None = None,
        progress: Progress = False,
    ) -> None:
        self._store_params(locals())

    def _make_dynamics(self, generator: np.random.Generator) -> Dynamics:
        return RecurrentDynamics.random(
            len(self.alphabet_), self.n_units, self.weight_range, self.activation, generator
        )
