"""One language's passages of a chunk, put together as a document of their own."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate

import numpy as np

from ..decoding.chunks import Chunk
from ..decoding.edits import Edit, Passage

_BETWEEN = "\t"  # no edit crosses it, and no word is joined across it


class Excerpt:
    def __init__(self, whole: Chunk, passages: Sequence[Passage]) -> None:
        self._whole, self._passages = whole, passages
        parts = [slice(start - whole.offset, end - whole.offset) for start, end, _ in passages]
        self._starts = [0, *accumulate(part.stop - part.start + len(_BETWEEN) for part in parts)]
        if parts == [slice(0, len(whole.data))]:
            self.chunk = whole
            return
        text, confidences = _BETWEEN.join(whole.data[part] for part in parts), whole.confidences
        if confidences is not None:
            confidences = np.concatenate([np.append(confidences[part], np.nan) for part in parts])[:-1]
        start, end = self._place_of(whole.start), self._place_of(whole.end)
        self.chunk = replace(whole, data=text, offset=0, start=start, end=end, confidences=confidences, tags=())

    def in_whole(self, edits: list[Edit]) -> Iterator[Edit]:
        """Edits to the excerpt, with the offsets of the input."""
        if self.chunk is self._whole:
            yield from edits
            return
        for edit in edits:
            number = bisect_right(self._starts, edit.start) - 1
            shift = self._passages[number].start - self._starts[number]
            if edit.end + shift < self._passages[number].end or self._passages[number].end == self._whole.end:
                yield replace(edit, start=edit.start + shift, end=edit.end + shift)

    def _place_of(self, offset: int) -> int:
        """Of the first character from this offset of the input on."""
        number = max(bisect_right([passage.start for passage in self._passages], offset) - 1, 0)
        start, end, _ = self._passages[number]
        return self._starts[number] + min(max(offset - start, 0), end - start)
