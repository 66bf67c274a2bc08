from collections.abc import Callable
from typing import Any

import numpy as np

from ..data.alphabet import Alphabet
from ..runtime.arrays import Array
from .capi import CAutomaton
from .machine import Machine

FOREIGN_STATE: str

class Steps:
    start: Any
    dtype: np.dtype[Any]
    def step(self, state: Any, symbol: Any, /) -> tuple[float, Any]: ...
    def costs(self, state: Any, costs: Array, /) -> None: ...
    def step_many(self, states: Array, codes: Array, costs: Array) -> None: ...
    def costs_many(self, states: Array, costs: Array) -> None: ...

class AutomatonSteps(Steps):
    automaton: CAutomaton
    def __init__(
        self,
        alphabet: Alphabet,
        code_of_stranger: Callable[[Any], int],
        cells: Array,
        heads: Array,
        start: int,
        unknown_cost: float,
    ) -> None: ...

class ContinuousSteps(Steps):
    def __init__(
        self, alphabet: Alphabet, code_of_stranger: Callable[[Any], int], machine: Machine, unknown_cost: float
    ) -> None: ...
