from ..arrays import Array
from .machine import Machine

class StochasticMachine(Machine):
    def __init__(
        self, first: Array, target: Array, cost: Array, cells: Array, emission_row: Array, n_symbols: int
    ) -> None: ...
