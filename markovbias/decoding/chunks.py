"""Cutting a stream at fixed places, so that results depend neither on how it arrives nor on its length."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from itertools import chain, islice
from tempfile import SpooledTemporaryFile
from typing import Any

from ..data.containers import plain
from ..data.sequences import Input, read_symbols
from ..runtime.arrays import Array
from ..runtime.errors import require
from .edits import Passage, concatenate

CHUNK = 2**18
CONTEXT = 2**10
CHUNKS_AHEAD = 6  # bounds memory; further threads share the blocks of these
_LONGEST_WAVE = 32


@dataclass(frozen=True)
class Chunk:
    """`data` starts at `offset` in the input. It holds start..end, and some context on either side."""

    data: Any
    offset: int
    start: int
    end: int
    confidences: Array | None = None  # an OCR engine's, for each symbol of `data`
    tags: Sequence[Passage] = ()  # the languages that a page says it is in
    passages: Sequence[Passage] = ()  # those that a decoder has found
    advance: Callable[[int], object] = bool  # a slow decoder tells it how many more symbols are done
    wants_suggestions: bool = False

    @property
    def is_last(self) -> bool:
        return self.end == self.offset + len(self.data)


def as_sliceable(sequence: Input) -> Any:
    """One sequence as a string, bytes, an array of integers or a list."""
    items = plain(sequence)
    if isinstance(items, str | bytes):
        return items
    require(not read_symbols(items, "token").many, "expected one sequence; use correct_many for several")
    return items


def cut_into_chunks(pieces: Iterable[Any], size: int = CHUNK) -> Iterator[Chunk]:
    parts: list[Any] = []
    offset = start = n_read = 0
    for piece in pieces:
        parts.append(piece)
        n_read += len(piece)
        if n_read >= start + size + CONTEXT:
            data = concatenate(parts)
            while n_read >= start + size + CONTEXT:
                begin = max(start - CONTEXT, 0)
                yield Chunk(data[begin - offset : start + size + CONTEXT - offset], begin, start, start + size)
                start += size
            parts, offset = [data[start - CONTEXT - offset :]], start - CONTEXT
    if parts:
        yield Chunk(concatenate(parts), offset, start, n_read)


def in_content_order(documents: Iterable[str]) -> Iterator[str]:
    """Documents in an order that depends only on what they say. A large collection waits in a temporary file.

    Copies come once, since a page that is there in three formats would make its errors look like its words.
    """
    with SpooledTemporaryFile(2**24) as spool:
        places = dict[bytes, tuple[bytes, int, int]]()
        for document in documents:
            data = document.encode("utf-8", "surrogatepass")
            words, exact = (blake2b(each, digest_size=16).digest() for each in (b" ".join(data.split()), data))
            if words not in places or exact < places[words][0]:
                places[words] = exact, spool.tell(), spool.write(data)
        for _, start, size in sorted(places.values()):
            spool.seek(start)
            yield spool.read(size).decode("utf-8", "surrogatepass")


def waves(chunks: Iterable[Chunk]) -> Iterator[Iterator[Chunk]]:
    """Chunks learn only from earlier waves, so those of one wave can be read at once. Early waves are short."""
    remaining, size = iter(chunks), 1
    for first in remaining:
        yield chain([first], islice(remaining, size - 1))
        size = min(2 * size, _LONGEST_WAVE)
