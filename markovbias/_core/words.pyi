from ..runtime.arrays import Array
from .confusions import RuleIndex

MAX_LENGTH: int

def word_costs(cells: Array, text: Array, start: Array, end: Array) -> Array: ...

class Speller:
    def __init__(
        self, cells: Array, rules: RuleIndex, lower_clean: Array, margin: float, dearest_word: float, space_cost: float
    ) -> None: ...
    def suggest(
        self, text: Array, lower: Array, in_word: Array, start: Array, end: Array, budget: Array
    ) -> tuple[Array, Array]: ...
