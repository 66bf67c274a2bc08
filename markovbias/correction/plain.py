"""Most-probable-path decoding of any kind of sequence, symbol for symbol."""

import re
from dataclasses import dataclass
from itertools import repeat
from typing import Any

import numpy as np

from ..alphabet import Alphabet
from ..sequences import read_symbols
from .chapters import Chapter
from .edits import Edit
from .search import Observed, Search


@dataclass(frozen=True)
class PlainDecoder:
    model_alphabet: Alphabet
    channel_alphabet: Alphabet
    search: Search

    def edits(self, chapter: Chapter, n_jobs: int | None) -> list[Edit]:
        data, offset = chapter.data, chapter.offset
        symbols = read_symbols(data, self.model_alphabet.unit)
        kept = self.model_alphabet.lookup(symbols)
        noisy, starts, ends = self.channel_alphabet.lookup(symbols), np.arange(len(kept)), np.arange(len(kept)) + 1
        if symbols.kind == "char":  # a model that has never seen them reads past a file's CRs and byte order mark
            starts = np.flatnonzero((kept >= 0) | (noisy >= 0) | ~np.isin(symbols.values, [0x0D, 0xFEFF]))
            kept, noisy, ends = kept[starts], noisy[starts], starts + 1
        elif isinstance(data, str) and len(kept):
            starts, ends = np.array([word.span() for word in re.finditer(r"\S+", data)]).T
        if not len(kept):
            return []
        changes = self.search(Observed(noisy, kept, np.zeros(len(kept), np.float32), offset), n_jobs)

        clean = self.model_alphabet.decode(changes.clean.clip(0))
        start, end = starts[changes.start], ends[changes.end - 1]
        afters: Any = map(_like(clean, data).__getitem__, map(slice, changes.begin.tolist(), changes.stop.tolist()))
        if isinstance(data, str) and symbols.kind == "token":
            afters = map(" ".join, afters)
        befores = map(data.__getitem__, map(slice, start.tolist(), end.tolist()))
        confidences = repeat(None) if changes.confidence is None else changes.confidence.tolist()
        return list(map(Edit, (start + offset).tolist(), (end + offset).tolist(), befores, afters, confidences))


def _like(clean: Any, data: Any) -> Any:
    """Byte and integer models read each other's input, and an edit comes in the type of the input."""
    if isinstance(data, bytes) and isinstance(clean, np.ndarray):
        return bytes(clean.tolist())
    if isinstance(data, np.ndarray):
        numbers = np.frombuffer(clean, np.uint8) if isinstance(clean, bytes) else clean
        narrowed = numbers.astype(data.dtype)
        return narrowed if np.array_equal(narrowed, numbers) else numbers
    return clean.tolist() if isinstance(clean, np.ndarray) else list(clean) if isinstance(data, list) else clean
