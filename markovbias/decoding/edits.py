"""What a corrector returns."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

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


@dataclass(frozen=True)
class Correction:
    """The corrected sequence, and the edits, in order, that turn the input into it."""

    corrected: Any
    edits: list[Edit]


@dataclass(frozen=True)
class Alternative(Correction):
    """One reading of the input, with its posterior probability among those that the search kept."""

    probability: float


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
