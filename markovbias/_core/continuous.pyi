from ..runtime.arrays import Array
from .dynamics import Stepper
from .kmeans import Codebook
from .machine import Machine

class ContinuousMachine(Machine): ...

class QuantizedMachine(ContinuousMachine):
    def __init__(
        self, stepper: Stepper, codebook: Codebook, cells: Array, row_of_cluster: Array, n_symbols: int, merge: bool
    ) -> None: ...
