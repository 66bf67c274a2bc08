"""Cutting a stream at fixed places, so that results depend neither on its chunks nor on its length."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from .edits import concatenate

CHAPTER = 2**18
CONTEXT = 2**10


@dataclass(frozen=True)
class Chapter:
    """`data` starts at `offset` in the input. It holds start..end, and some context on either side."""

    data: Any
    offset: int
    start: int
    end: int


def chapters(chunks: Iterable[Any], size: int = CHAPTER) -> Iterator[Chapter]:
    parts: list[Any] = []
    offset = start = n_read = 0
    for chunk in chunks:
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
