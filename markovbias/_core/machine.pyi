from ..runtime.arrays import Array

class Machine:
    n_symbols: int
    start: int
    root: int

class AutomatonMachine(Machine):
    def __init__(self, cells: Array, n_symbols: int, start: int) -> None: ...
