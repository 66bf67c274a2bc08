from collections.abc import Sequence

from ..runtime.arrays import Array
from .continuous import ContinuousMachine
from .dynamics import Stepper

class Readout:
    def __init__(self, layers: Sequence[Array]) -> None: ...
    def price(self, states: Array, symbols: Array) -> Array: ...

class ElmanMachine(ContinuousMachine):
    def __init__(self, stepper: Stepper, readout: Readout) -> None: ...

class Trainer:
    loss: float
    cost: float
    def __init__(
        self,
        weights: Array,
        layers: Sequence[Array],
        velocity: Array,
        initial: Array,
        rate: float,
        momentum: float,
        path: int,
    ) -> None: ...
    @property
    def total_gradient(self) -> Array: ...
    def train(self, codes: Array) -> None: ...
