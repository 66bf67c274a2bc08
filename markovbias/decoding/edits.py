"""What a corrector returns."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from ..data.containers import like, plain
from ..runtime.errors import require


@dataclass(slots=True)
class Edit:
    """`before`, which is `input[start:end]`, became `after`. Exact Viterbi gives no confidence."""

    start: int
    end: int
    before: Any
    after: Any
    confidence: float | None


@dataclass(slots=True)
class Suggestion(Edit):
    """An edit that was considered, and not made. If it changes nothing, its word looks wrong and has no repair."""


class Passage(NamedTuple):
    """`input[start:end]` was corrected as this language, or left alone if it is None."""

    start: int
    end: int
    language: str | None


@dataclass(frozen=True)
class Correction:
    """The corrected sequence, and the edits, in order, that turn the input into it.

    `passages` say which language each part of a text was taken for. With a model of your own there are none.
    `suggestions` are there only if the corrector was asked for them.
    """

    corrected: Any
    edits: list[Edit]
    passages: list[Passage] = field(default_factory=list, kw_only=True, repr=False, compare=False)
    suggestions: list[Edit] = field(default_factory=list, kw_only=True, repr=False, compare=False)

    @property
    def languages(self) -> dict[str | None, int]:
        """How many characters were in each language, most first. Those under None were left alone."""
        sizes = Counter[str | None]()
        for start, end, language in self.passages:
            sizes[language] += end - start
        return dict(sizes.most_common())


@dataclass(frozen=True)
class Alternative(Correction):
    """One reading of the input, with its posterior probability among those that the search kept."""

    probability: float


def in_parts(pieces: Iterable[Correction]) -> Iterator[tuple[Correction, list[str | Edit]]]:
    """Each piece of a corrected text, with its input in order as unchanged text and edits."""
    done = 0  # in the input
    for piece in pieces:
        parts, at = list[str | Edit](), 0  # in the piece's corrected text
        for edit in piece.edits:
            parts += piece.corrected[at : at + edit.start - done], edit
            at, done = at + edit.start - done + len(edit.after), edit.end
        done += len(piece.corrected) - at
        yield piece, [*parts, piece.corrected[at:]]


def apply_edits(sequence: Any, edits: Iterable[Edit]) -> Any:
    """Make a correction's edits, or any selection of them in any order, to its input."""
    data, edits = plain(sequence), list(edits)
    data = "".join(data) if isinstance(data, list) and edits and isinstance(edits[0].before, str) else data
    ordered, done = sorted(edits, key=lambda edit: (edit.start, edit.end)), 0
    for edit in ordered:
        require(edit.start >= done, f"the edits overlap at offset {edit.start}")
        fits = edit.end <= len(data) and list(data[edit.start : edit.end]) == list(edit.before)
        require(fits, f"the input does not have {edit.before!r} at offset {edit.start}; these edits are for another")
        done = edit.end
    return like(sequence, spliced(data, ordered))


def spliced(sequence: Any, edits: Iterable[Edit], offset: int = 0) -> Any:
    """Make edits that are in order to a sequence that starts at `offset` in the input."""
    parts: list[Any] = []
    done = 0
    for edit in edits:
        parts += sequence[done : edit.start - offset], edit.after
        done = edit.end - offset
    return concatenate([*parts, sequence[done:]])


def concatenate(parts: Sequence[Any]) -> Any:
    """Join strings, bytes, arrays or lists."""
    if len(parts) == 1:
        return parts[0]
    if isinstance(parts[0], str | bytes):
        return parts[0][:0].join(parts)
    return np.concatenate(parts) if isinstance(parts[0], np.ndarray) else list(chain.from_iterable(parts))
