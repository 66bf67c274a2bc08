from ..arrays import Array

class Lattice:
    def best_edits(self, margin: int) -> tuple[Array, Array, Array]: ...
