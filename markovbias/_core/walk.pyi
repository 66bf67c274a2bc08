from ..runtime.arrays import Array

def pack(
    first: Array,
    link: Array,
    flat: Array,
    escape: Array,
    symbol: Array,
    target: Array,
    cost: Array,
    begin: int,
    end: int,
    cells: Array,
) -> None: ...
def shorten_links(cells: Array) -> None: ...
def walk(
    cells: Array,
    start: int,
    memory: int,
    unknown_cost: float,
    codes: Array,
    begin: int,
    end: int,
    reached: Array | None = None,
) -> Array: ...
def follow_each(cells: Array, offsets: Array, symbols: Array) -> tuple[Array, Array]: ...
def row_costs(cells: Array, offset: int, n_symbols: int) -> Array: ...
