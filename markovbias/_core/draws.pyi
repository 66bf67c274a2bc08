from ..runtime.arrays import Array

class RowSampler:
    def __init__(self, cells: Array, n_symbols: int, temperature: float) -> None: ...
