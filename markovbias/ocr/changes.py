"""Edits as people think of them: whole words in their line, with the other readings that were considered."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import astuple, dataclass, replace
from itertools import chain, pairwise
from typing import Any

from ..correction.word_pairs import shared_marks
from ..decoding.edits import Correction, Edit, in_parts, spliced
from .boxes import Box
from .layout import HYPHENS, Place

CONTEXT = 60  # characters on each side
_LONGEST_WORD, MOST_RUNNERS_UP = 60, 4
_LEAST_DOUBT = 0.1  # the confidence of a reading that makes a word which was left alone worth a look
_BREAK = rf"[{HYPHENS}] *\r?\n *"
_WORD_BEFORE, _WORD_AFTER = re.compile(rf"(?:{_BREAK}|[^\s\ufeff])*\Z"), re.compile(rf"(?:{_BREAK}(?=\S)|\S)*")
_JOINED = re.compile(rf"[{HYPHENS}][ \t]*[\r\n\f]")


@dataclass(frozen=True)
class WordChange:
    """`before` is the input from `start` on, and `edits` make it `after`. There are none if it only looks wrong."""

    start: int
    before: str
    after: str
    edits: list[Edit]
    runners_up: list[tuple[str, float]]  # with their confidences
    left: str
    right: str
    line: int = 1  # of `start`, and its column, both from 1
    column: int = 1
    id: str | None = None
    box: Box | None = None

    @property
    def end(self) -> int:
        return self.start + len(self.before)

    @property
    def confidence(self) -> float | None:
        return min((edit.confidence for edit in self.edits if edit.confidence is not None), default=None)

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"edits": list(map(astuple, self.edits))}

    @staticmethod
    def from_json(fields: dict[str, Any]) -> WordChange:
        return replace(WordChange(**fields), edits=[Edit(*each) for each in fields["edits"]])


def word_changes(
    text: str,
    result: Correction,
    place: Callable[[int, int], Place] = lambda *_: Place(),
    offset: int = 0,
    position: tuple[int, int] = (1, 1),
) -> Iterator[WordChange]:
    """In order, and never overlapping. `text` starts at `offset` in the input, on the line and column of `position`."""
    done = 0

    def words_around(edits: Sequence[Edit]) -> tuple[int, int]:
        start, end = edits[0].start - offset, edits[-1].end - offset
        left = _WORD_BEFORE.search(text, max(start - _LONGEST_WORD, 0), start)
        right = _WORD_AFTER.match(text, end, end + _LONGEST_WORD)
        assert left and right
        return left.start(), right.end()

    def is_worth_a_look(other: Edit) -> bool:
        return other.before == other.after or (other.confidence or 0) >= _LEAST_DOUBT

    made: Iterable[_Spanned] = ((words_around(edits), edits, []) for edits in _inseparable(text, result.edits, offset))
    suggested = sorted(((words_around([other]), other) for other in result.suggestions), key=lambda each: each[0])
    doubts: Iterable[_Spanned] = ((span, [], [other]) for span, other in suggested if is_worth_a_look(other))
    faint = [(span, other) for span, other in suggested if not is_worth_a_look(other)][::-1]
    for (start, end), edits, others in _merged(chain(made, doubts)):
        while faint and faint[-1][0][0] < end:
            (a, b), other = faint.pop()
            others += [other] * (start <= a and b <= end)
        change = _change(text, start, end, edits, others, offset)
        found = place(change.start, change.end)
        position, done = position_after(position, text[done : change.start - offset]), change.start - offset
        yield replace(change, line=position[0], column=position[1], id=found.id, box=found.box)


def streamed_changes(pieces: Iterable[Correction]) -> Iterator[WordChange]:
    """A word that two pieces share is shown by each."""
    window, offset, position = "", 0, (1, 1)
    for (text, piece), (following, _) in pairwise(chain(_with_inputs(pieces), [("", Correction("", []))])):
        window += text
        yield from word_changes(window + following[: 2 * CONTEXT], piece, offset=offset, position=position)
        passed, window = window[: -2 * CONTEXT], window[-2 * CONTEXT :]
        offset, position = offset + len(passed), position_after(position, passed)


def position_after(position: tuple[int, int], text: str) -> tuple[int, int]:
    line, column = position
    return line + text.count("\n"), len(text) - text.rfind("\n") if "\n" in text else column + len(text)


def _with_inputs(pieces: Iterable[Correction]) -> Iterator[tuple[str, Correction]]:
    for piece, parts in in_parts(pieces):
        yield "".join(part.before if isinstance(part, Edit) else part for part in parts), piece


def _inseparable(text: str, edits: Iterable[Edit], offset: int) -> Iterator[list[Edit]]:
    """Moving a line break, or the rest of a broken word, takes two edits."""
    run, n_breaks = list[Edit](), 0
    for edit in edits:
        run.append(edit)
        n_breaks += edit.before.count("\n") - edit.after.count("\n")
        if n_breaks <= 0 and not (len(edit.before) == 1 and _JOINED.match(text, edit.start - offset)):
            yield run
            run, n_breaks = [], 0
    yield from [run] * bool(run)


type _Spanned = tuple[tuple[int, int], list[Edit], list[Edit]]


def _merged(spans: Iterable[_Spanned]) -> list[_Spanned]:
    merged: list[_Spanned] = []
    for (start, end), edits, others in sorted(spans, key=lambda each: each[0]):
        if merged and start < merged[-1][0][1]:
            (start, reach), earlier, earlier_others = merged.pop()
            end, edits, others = max(end, reach), earlier + edits, earlier_others + others
        merged.append(((start, end), sorted(edits, key=lambda edit: (edit.start, edit.end)), list(others)))
    return merged


def _change(text: str, start: int, end: int, edits: list[Edit], others: list[Edit], offset: int) -> WordChange:
    """Marks that no reading touches are left out, so that a change is the same before a comma as before a stop."""

    def rival(other: Edit) -> list[Edit]:
        apart = (edit for edit in edits if _are_apart(text, edit, other, offset))
        return sorted([other, *apart], key=lambda edit: edit.start)

    others = sorted(others, key=lambda other: -(other.confidence or 0))
    before, after, *readings = (
        spliced(text[start:end], own, start + offset) for own in ([], edits, *map(rival, others))
    )
    runners_up: dict[str, float] = {}
    for reading, other in zip(readings, others):
        if reading not in (before, after) and len(runners_up) < MOST_RUNNERS_UP:
            runners_up.setdefault(reading, other.confidence or 0)
    head, tail = shared_marks([before, after, *runners_up])
    if edits:
        head, tail = min(head, edits[0].start - offset - start), min(tail, end + offset - edits[-1].end)
    start, end = start + head, end - tail
    left, right = text[max(start - CONTEXT, 0) : start], text[end : end + CONTEXT]
    trimmed = [(reading[head : len(reading) - tail], confidence) for reading, confidence in runners_up.items()]
    return WordChange(start + offset, text[start:end], after[head : len(after) - tail], edits, trimmed, left, right)


def _are_apart(text: str, one: Edit, other: Edit, offset: int) -> bool:
    return " " in text[min(one.end, other.end) - offset : max(one.start, other.start) - offset]
