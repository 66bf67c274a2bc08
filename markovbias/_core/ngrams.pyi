import numpy as np

from ..runtime.arrays import Array

ENTRY: np.dtype[np.void]

def parse(data: bytes, begin: int, order: int, line: int) -> tuple[Array, int, int]: ...
def extended(contexts: Array, words: Array) -> Array: ...

class HashIndex:
    def __init__(self, capacity: int) -> None: ...
    def find(self, keys: Array, add: bool = False) -> Array: ...

def lines(
    first: Array,
    symbol: Array,
    parent: Array,
    newest: Array,
    log_p: Array,
    backoff: Array | None,
    words: Array,
    word_bounds: Array,
    begin: int,
    end: int,
) -> bytes: ...
