from ..runtime.arrays import Array
from .belief import Belief
from .machine import Machine

class StochasticMachine(Machine):
    def __init__(
        self, first: Array, target: Array, cost: Array, cells: Array, emission_row: Array, n_symbols: int
    ) -> None: ...

class Forward(Belief):
    def __init__(self, machine: StochasticMachine, probability: Array) -> None: ...
