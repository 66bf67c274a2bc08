from collections.abc import Iterator

from ..runtime.arrays import Array

class Lattice:
    def paths(self) -> Iterator[tuple[Array, float]]: ...
    def edits_along(self, path: Array, margin: int) -> tuple[Array, Array, Array]: ...
