from ..runtime.arrays import Array

def divergences(
    first: Array, link: Array, shorter: Array, count: Array, total: Array, gamma: float, n_symbols: int
) -> Array: ...
