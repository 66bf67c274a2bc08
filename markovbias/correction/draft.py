"""The best reading so far, word by word, in passages that are short enough for a language model to read at once."""

import re
from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from .._core.words import MAX_LENGTH
from ..runtime.arrays import Array, bounds_of, ranges
from .candidates import Candidates
from .scan import Scan

PASSAGE = 1000  # bytes, since tokenizers spend more on letters that take several
_LEAD_IN, _REACH = 10, 3  # words of context before a passage, and that are looked at on each side of a doubt
_VEILED = re.compile(r"\w\*+\w")  # as in Lord N*rth, which a language model could only too well fill in


class Window(NamedTuple):
    """The words from `start` to `stop`, which are read after those from `lead` on, in a document that ends at `end`."""

    lead: int
    start: int
    stop: int
    end: int


class Draft:
    """Word i is the view's start[i]..end[i]: a token, or several that one of the `edits` touches.

    It stands there as noisy[i], and is read as words[i].
    """

    def __init__(self, scan: Scan, edits: Candidates) -> None:
        self._scan, self.text = scan, scan.view.text
        first, stop = scan.token_end.searchsorted(edits.start), scan.token_start.searchsorted(edits.end, "right")
        opens = np.ones(len(scan.token_start), bool)
        opens[ranges(first + 1, (stop - first - 1).clip(0))] = False
        self.start, self.end = scan.token_start[opens], scan.token_end[np.roll(opens, -1)]
        self.noisy = [self.text[a:b] for a, b in zip(self.start.tolist(), self.end.tolist())]
        is_unasked = np.array([len(word) > MAX_LENGTH or bool(_VEILED.search(word)) for word in self.noisy], bool)
        self.is_closed: list[bool] = (is_unasked | scan.protected[self.start]).tolist()
        self._n_unasked = bounds_of(is_unasked)
        self.words = [word[:MAX_LENGTH] for word in self.noisy]
        first, _, fits = self.places(edits)
        for word, text in zip(first[fits].tolist(), self.spelled(edits.take(fits))):
            self.words[word] = text

    def places(self, found: Candidates) -> tuple[Array, Array, Array]:
        """The first word that each candidate touches, the one after its last, and whether it lies within them."""
        first, stop = self.end.searchsorted(found.start), self.start.searchsorted(found.end, "right")
        inside = (self.start.take(first, mode="clip") <= found.start) & (found.end <= self.end.take(stop - 1))
        return first, stop, inside & (first < stop) & (self._n_unasked[stop] == self._n_unasked[first])

    def spelled(self, found: Candidates) -> list[str]:
        """The words that each candidate touches, with it alone made."""
        first, stop, _ = self.places(found)
        bounds = (each.tolist() for each in (self.start[first], found.start, found.end, self.end[stop - 1]))
        return [self.text[a:b] + after + self.text[c:d] for a, b, c, d, after in zip(*bounds, found.after.texts())]

    def between(self, start: int, stop: int) -> str:
        return " ".join(filter(None, self.words[start:stop]))

    def size(self, window: Window) -> int:
        return len(self.between(window.lead, window.stop).encode(errors="replace"))

    def windows(self, doubtful: Array) -> Iterator[Window]:
        """Of the words around the `doubtful` ones. Errors come in patches, and elsewhere no answer would change."""
        sizes = np.array([0, *accumulate(len(word.encode(errors="replace")) + 1 for word in self.words)])
        for begin, end in self.start.searchsorted(self._scan.view.spans).tolist():
            own = doubtful[slice(*doubtful.searchsorted([begin, end]))]
            for patch in np.split(own, np.flatnonzero(np.diff(own) > 2 * _REACH + _LEAD_IN) + 1) if len(own) else ():
                first, last = sizes[[max(patch[0] - _REACH, begin), min(patch[-1] + _REACH + 1, end)]]
                cuts = sizes.searchsorted(np.linspace(first, last, -(-(last - first) // PASSAGE) + 1)).tolist()
                yield from (Window(max(start - _LEAD_IN, begin), start, stop, end) for start, stop in pairwise(cuts))
