"""Cutting a stream at fixed places, so that results depend neither on its chunks nor on its length."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

import numpy as np

from ..data.sequences import Input, read_symbols
from ..runtime.arrays import Array
from ..runtime.errors import require
from .edits import concatenate

CHAPTER = 2**18
CONTEXT = 2**10
CHAPTERS_AHEAD = 6  # bounds memory; further threads share the blocks of these
_LONGEST_WAVE = 32


@dataclass(frozen=True)
class Chapter:
    """`data` starts at `offset` in the input. It holds start..end, and some context on either side."""

    data: Any
    offset: int
    start: int
    end: int
    confidences: Array | None = None  # an OCR engine's, for each symbol of `data`

    @property
    def is_last(self) -> bool:
        return self.end == self.offset + len(self.data)


def as_sliceable(sequence: Input) -> Any:
    """One sequence as a string, bytes, an array of integers or a list."""
    if isinstance(sequence, str | bytes | bytearray):
        return bytes(sequence) if isinstance(sequence, bytearray) else sequence
    items = np.asarray(sequence) if hasattr(sequence, "__array__") else sequence
    items = list(items) if isinstance(items, Iterator) else items
    require(not read_symbols(items, "token").many, "expected one sequence; use correct_many for several")
    if isinstance(items, np.ndarray):
        return items if items.dtype.kind in "iub" else items.tolist()
    return list(items)


def like(original: Any, sequence: Any) -> Any:
    """Undo `as_sliceable`."""
    if isinstance(original, tuple | bytearray):
        return type(original)(sequence)
    if hasattr(original, "iloc"):  # a pandas Series
        index = original.index if len(sequence) == len(original) else None
        return type(original)(sequence, index=index, name=original.name)
    return np.array(sequence) if isinstance(original, np.ndarray) else sequence


def chapters(chunks: Iterable[Any], size: int = CHAPTER) -> Iterator[Chapter]:
    parts: list[Any] = []
    offset = start = n_read = 0
    for chunk in map(as_sliceable, chunks):
        parts.append(chunk)
        n_read += len(chunk)
        if n_read >= start + size + CONTEXT:
            data = concatenate(parts)
            while n_read >= start + size + CONTEXT:
                begin = max(start - CONTEXT, 0)
                yield Chapter(data[begin - offset : start + size + CONTEXT - offset], begin, start, start + size)
                start += size
            parts, offset = [data[start - CONTEXT - offset :]], start - CONTEXT
    if parts:
        yield Chapter(concatenate(parts), offset, start, n_read)


def waves(chapters: Iterable[Chapter]) -> Iterator[Iterator[Chapter]]:
    """Chapters learn only from earlier waves, so those of one wave can be read at once. Early waves are short."""
    remaining, size = iter(chapters), 1
    for first in remaining:
        yield chain([first], islice(remaining, size - 1))
        size = min(2 * size, _LONGEST_WAVE)
