"""Most-probable-path decoding of any kind of sequence, symbol for symbol."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import repeat
from typing import Any

import numpy as np

from ..alphabet import Alphabet
from ..sequences import read_symbols
from .chapters import Chapter
from .edits import Edit
from .search import Changes, Observed


@dataclass(frozen=True)
class PlainDecoder:
    model_alphabet: Alphabet
    channel_alphabet: Alphabet
    search: Callable[[Observed, int | None], Changes]
    n_jobs: int | None

    def edits(self, chapter: Chapter) -> list[Edit]:
        data, offset = chapter.data, chapter.offset
        symbols = read_symbols(data, self.model_alphabet.unit)
        kept = self.model_alphabet.lookup(symbols)
        if not len(kept):
            return []
        observed = Observed(self.channel_alphabet.lookup(symbols), kept, np.zeros(len(kept), np.float32), offset)
        changes = self.search(observed, self.n_jobs)

        clean = self.model_alphabet.decode(changes.clean.clip(0))
        start, end = changes.start, changes.end
        afters: Any = map(_like(clean, data).__getitem__, map(slice, changes.begin.tolist(), changes.stop.tolist()))
        if isinstance(data, str) and symbols.kind == "token":
            words = np.array([match.span() for match in re.finditer(r"\S+", data)])
            start, end, afters = words[start, 0], words[end - 1, 1], map(" ".join, afters)
        befores = map(data.__getitem__, map(slice, start.tolist(), end.tolist()))
        confidences = repeat(None) if changes.confidence is None else changes.confidence.tolist()
        start, end = (start + np.int64(offset)).tolist(), (end + np.int64(offset)).tolist()
        return list(map(Edit, start, end, befores, afters, confidences))


def _like(clean: Any, data: Any) -> Any:
    """Byte and integer models read each other's input, and an edit comes in the type of the input."""
    if isinstance(data, bytes) and isinstance(clean, np.ndarray):
        return bytes(clean.tolist())
    if isinstance(data, np.ndarray):
        return np.frombuffer(clean, np.uint8) if isinstance(clean, bytes) else clean
    return clean.tolist() if isinstance(clean, np.ndarray) else list(clean) if isinstance(data, list) else clean
