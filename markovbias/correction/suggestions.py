"""What a reviewer should see besides the edits: their runners-up, and words that look wrong but have no repair."""

import numpy as np

from ..decoding.chunks import Chunk
from ..decoding.edits import Suggestion
from ..runtime.arrays import Array, bounds_of
from .characters import Kind
from .memory import Memory
from .placement import Placement
from .ranking import Ranking
from .scan import Scan
from .strings import paired
from .vocabulary import Vocabulary

_ODD_COST = 3.5  # nats a character, which few names or rare words reach
_SHORTEST = 3


def suggestions(scan: Scan, ranking: Ranking, chunk: Chunk, trusted: Vocabulary, memory: Memory) -> list[Suggestion]:
    placement = Placement(scan.view, 0)
    others = (change for change in ranking.runners_up() if memory.allows(scan, change))
    placed = (placement.edits([change], chunk) for change in others)
    found = [
        Suggestion(e.start, e.end, e.before, e.after, e.confidence) for e, *more in filter(None, placed) if not more
    ]
    for start, end in scan.view.offsets(0)[_odd_words(scan, trusted) - scan.view.spans[0, 0]].tolist():
        word = chunk.data[start:end]
        found.append(Suggestion(start + chunk.offset, end + chunk.offset, word, word, 0.0))
    return found


def _odd_words(scan: Scan, trusted: Vocabulary) -> Array:
    """The spans of small words that no list has, the text has once, and the model finds strange."""
    start, end, costs = scan.word_start, scan.word_end, bounds_of(scan.costs.clip(max=8).round().astype(int))
    is_odd = (scan.word_cost == np.inf) & (scan.kinds[start] == Kind.LOWER) & (end - start >= _SHORTEST)
    is_odd &= (costs[end + 1] - costs[start] > _ODD_COST * (end - start)) & ~scan.protected[start]
    is_odd &= (scan.words[paired(scan.document[start], scan.word_hash)] == 1) & (trusted.tally[scan.word_hash] == 0)
    return np.column_stack([start[is_odd], end[is_odd]])
