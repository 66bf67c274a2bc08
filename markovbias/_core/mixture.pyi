from ..runtime.arrays import Array
from .machine import Machine

class MixtureMachine(Machine):
    def __init__(self, main: Machine, cells: Array, rest: Array) -> None: ...
