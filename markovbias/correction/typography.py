"""Writing each long s and ligature as its letters, which is done only on request."""

import re

from ..decoding.chunks import Chunk
from ..decoding.edits import Edit
from ..runtime.arrays import Array
from .view import LIGATURES

_EXPANSIONS = {"ſ": "s"} | {ligature: letters.replace("ſ", "s") for ligature, letters in LIGATURES.items()}
_EXPANDED = re.compile(f"[{''.join(_EXPANSIONS)}]")


def with_letters_expanded(chunk: Chunk, edits: list[Edit], is_kept: Array) -> list[Edit]:
    """These edits, with those that expand what they do not touch."""
    table, covered = str.maketrans(_EXPANSIONS), {at for edit in edits for at in range(edit.start, edit.end)}
    found = (match for match in _EXPANDED.finditer(chunk.data) if not is_kept[match.start()])
    places = ((match.start() + chunk.offset, match[0]) for match in found)
    expansions = [Edit(at, at + 1, char, _EXPANSIONS[char], 1.0) for at, char in places if at not in covered]
    expanded = [Edit(e.start, e.end, e.before, e.after.translate(table), e.confidence) for e in edits]
    return sorted(expanded + expansions, key=lambda edit: (edit.start, edit.end))
