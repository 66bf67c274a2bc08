from ..runtime.arrays import Array
from .lattice import Lattice
from .machine import Machine

class Beam:
    def __init__(
        self,
        machine: Machine,
        rules: object,
        observed: object,
        lookaheads: Array,
        lookahead_row: Array,
        width: int,
        threshold: Array,
        grace: float,
    ) -> None: ...
    def search(self, starts: Array, start_costs: Array) -> Lattice | int: ...
