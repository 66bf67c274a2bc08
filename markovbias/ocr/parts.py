"""Sharing a word's new text among the pieces that held the old: its glyphs, or the runs of its markup."""

from collections.abc import Sequence

lazy from rapidfuzz.distance import Levenshtein


def shared_among(parts: Sequence[str], tokens: Sequence[str], which: int = 0) -> list[str]:
    """What each part holds of token `which`, once the parts together read as the tokens.

    A character goes to the part whose character it replaces, and a new one to the part before it.
    """
    owners = [number for number, part in enumerate(parts) for _ in part] or [0]
    new, begin, shares = "".join(tokens), len("".join(tokens[:which])), [""] * len(parts)
    for run in Levenshtein.opcodes("".join(parts), new):
        for at in range(max(run.dest_start, begin), min(run.dest_end, begin + len(tokens[which]))):
            old_at = max(min(run.src_start + at - run.dest_start, run.src_end - 1), 0)
            shares[owners[old_at]] += new[at]
    return shares


def moved(offset: int, old: str, new: str) -> int:
    """The place in the new text that matches one in the old."""
    return len(shared_among([old[:offset], old[offset:]], [new])[0]) if offset else 0
