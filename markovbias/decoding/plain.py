"""Most-probable-path decoding of any kind of sequence, symbol for symbol."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import repeat
from typing import Any

import numpy as np

from ..data.alphabet import Alphabet
from ..data.sequences import UNKNOWN, read_symbols
from ..runtime.arrays import Array
from ..runtime.blocks import map_blocks
from .beam import BeamSearch, Search
from .chunks import CHUNKS_AHEAD, Chunk
from .compiled import CompiledRules
from .edits import Edit
from .lattice import Lattice, readable
from .observed import Changes, Observed


@dataclass(frozen=True)
class PlainDecoder:
    alphabet: Alphabet  # the model's
    rules: CompiledRules
    search: Search

    def edits(self, chunks: Iterable[Chunk], n_jobs: int | None) -> Iterator[tuple[Chunk, list[Edit]]]:
        def read(chunk: Chunk) -> tuple[Chunk, list[Edit]]:
            observed, starts, ends = self._observe(chunk)
            found = self.search.best(observed, self.rules, n_jobs) if len(observed) else ()
            return chunk, [edit for changes in found for edit in self._edits(chunk, starts, ends, changes)]

        return map_blocks(read, chunks, n_jobs, CHUNKS_AHEAD)

    def readings(self, chunk: Chunk, n_jobs: int | None) -> Iterator[tuple[list[Edit], float]]:
        observed, starts, ends = self._observe(chunk)
        for changes, posterior in self.search.readings(observed, self.rules):
            yield self._edits(chunk, starts, ends, changes), posterior

    def lattice(self, chunk: Chunk, n_jobs: int | None) -> Lattice:
        assert isinstance(self.search, BeamSearch)
        observed, starts, _ = self._observe(chunk)

        def spell(start: int, end: int, codes: list[int] | None) -> Any:
            if codes is None:
                return chunk.data[start:end]
            clean = _like(self.alphabet.decode(np.array(codes, int)), chunk.data)
            return " ".join([*clean, ""]) if isinstance(chunk.data, str) and self.alphabet.kind == "token" else clean

        offsets = np.append(starts, [len(chunk.data)] * 2)
        return readable(self.search.whole_lattice(observed, self.rules), observed, self.rules, offsets, spell)

    def _observe(self, chunk: Chunk) -> tuple[Observed, Array, Array]:
        """The input, and where each of its symbols starts and ends in the chunk's data."""
        symbols = read_symbols(chunk.data, self.alphabet.unit)
        kept, noisy = self.alphabet.lookup(symbols), self.rules.alphabet.lookup(symbols)
        starts, ends = np.arange(len(kept)), np.arange(len(kept)) + 1
        if symbols.kind == "char":  # a model that has never seen them reads past a file's CRs and byte order mark
            starts = np.flatnonzero((kept >= 0) | (noisy >= 0) | ~np.isin(symbols.values, [0x0D, 0xFEFF]))
            kept, noisy, ends = kept[starts], noisy[starts], starts + 1
        elif isinstance(chunk.data, str) and len(kept):
            starts, ends = np.array([word.span() for word in re.finditer(r"\S+", chunk.data)]).T
        if self.alphabet.marks and len(kept) and chunk.is_last:
            kept, noisy = np.append(kept, np.int32(len(self.alphabet) - 1)), np.append(noisy, np.int32(UNKNOWN))
        observed = Observed(noisy.clip(UNKNOWN), kept.clip(UNKNOWN), np.zeros(len(kept), np.float32), chunk.offset)
        return observed, starts, ends

    def _edits(self, chunk: Chunk, starts: Array, ends: Array, changes: Changes) -> list[Edit]:
        data, start, end = chunk.data, starts[changes.start], ends[changes.end - 1]
        clean = _like(self.alphabet.decode(changes.clean.clip(0)), data)
        afters: Any = map(clean.__getitem__, map(slice, changes.begin.tolist(), changes.stop.tolist()))
        if isinstance(data, str) and self.alphabet.kind == "token":
            afters = map(" ".join, afters)
        befores = map(data.__getitem__, map(slice, start.tolist(), end.tolist()))
        confidences = repeat(None) if changes.confidence is None else changes.confidence.tolist()
        start, end = start + chunk.offset, end + chunk.offset
        return list(map(Edit, start.tolist(), end.tolist(), befores, afters, confidences))


def _like(clean: Any, data: Any) -> Any:
    """Byte and integer models read each other's input, and an edit comes in the type of the input."""
    if isinstance(data, bytes) and isinstance(clean, np.ndarray):
        return bytes(clean.tolist())
    if isinstance(data, np.ndarray):
        numbers = np.frombuffer(clean, np.uint8) if isinstance(clean, bytes) else clean
        narrowed = numbers.astype(data.dtype)
        return narrowed if np.array_equal(narrowed, numbers) else numbers
    return clean.tolist() if isinstance(clean, np.ndarray) else list(clean) if isinstance(data, list) else clean
