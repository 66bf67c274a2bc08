from ..runtime.arrays import Array

class BoxTree:
    n_dims: int
    def __init__(self, points: Array, path: int) -> None: ...
