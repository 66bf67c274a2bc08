from ..runtime.arrays import Array

N_FEATURES: int
N_KINDS: int

class Counts:
    def __init__(
        self, first: Array, link: Array, shorter: Array, count: Array, total: Array, active: Array
    ) -> None: ...
    @property
    def continuation_counts(self) -> Array: ...
    def smooth(
        self, begin: int, end: int, weights: Array, root_floor: float, probability: Array, backoff: Array
    ) -> None: ...
    def describe(self, states: Array, arcs: Array) -> tuple[Array, Array, Array]: ...

def held_out_gradient(
    bounds: Array, repeats: Array, classes: Array, of_state: Array, of_arc: Array, weights: Array, root_floor: float
) -> Array: ...
def add_to_shorter(counts: Array, shorter: Array, n_root_arcs: int) -> None: ...
