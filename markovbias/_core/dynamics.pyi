from ..runtime.arrays import Array

WIDEST_PATH: int

class Stepper:
    n_units: int
    size: int
    def initial_state(self) -> Array: ...
    def drive(self, codes: Array, state: Array, out: Array) -> None: ...

class FractalStepper(Stepper):
    def __init__(self, shifts: Array, ratio: float, centre: Array, memory: int) -> None: ...

class RecurrentStepper(Stepper):
    def __init__(self, recurrent: Array, inputs: Array, initial: Array, activation: int, path: int) -> None: ...
