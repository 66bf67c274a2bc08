"""What a reviewer should see besides the edits: their runners-up, and words that look wrong but have no repair."""

from collections.abc import Iterator

import numpy as np

from ..decoding.chunks import Chunk
from ..decoding.edits import Suggestion
from ..runtime.arrays import bounds_of
from .characters import Kind
from .memory import Memory
from .placement import Placement
from .ranking import Ranking
from .scan import Scan
from .strings import paired
from .view import Change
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
    offsets = scan.view.offsets(0)
    for start, end, _, _ in _odd_words(scan, trusted):
        start, end = offsets[np.array([start, end]) - scan.view.spans[0, 0]].tolist()
        word = chunk.data[start:end]
        found.append(Suggestion(start + chunk.offset, end + chunk.offset, word, word, 0.0))
    return found


def _odd_words(scan: Scan, trusted: Vocabulary) -> Iterator[Change]:
    """No list has them, the text has them once, the model finds them strange, and they have no capital."""
    start, end, costs = scan.word_start, scan.word_end, bounds_of(scan.costs.clip(max=8).round().astype(int))
    is_odd = (scan.word_cost == np.inf) & (scan.kinds[start] == Kind.LOWER) & (end - start >= _SHORTEST)
    is_odd &= (costs[end + 1] - costs[start] > _ODD_COST * (end - start)) & ~scan.protected[start]
    is_odd &= (scan.words[paired(scan.document[start], scan.word_hash)] == 1) & (trusted.tally[scan.word_hash] == 0)
    return (Change(a, b, "", 0) for a, b in zip(start[is_odd].tolist(), end[is_odd].tolist()))
