"""Sharing a word's new text among the pieces that held the old: its glyphs, or the runs of its markup."""

from collections.abc import Sequence

lazy from rapidfuzz.distance import Levenshtein


def shared_among(parts: Sequence[str], tokens: Sequence[str], which: int = 0) -> list[str]:
    """What each part holds of token `which`, once the parts together read as the tokens.

    A character goes to the part whose character it replaces, and a new one to the part before it.
    """
    owners = [number for number, part in enumerate(parts) for _ in part] or [0]
    new, begin, shares = "".join(tokens), len("".join(tokens[:which])), [""] * len(parts)
    old_done = new_done = 0
    for block in Levenshtein.editops("".join(parts), new).as_matching_blocks():
        for at in range(max(new_done, begin), min(block.b + block.size, begin + len(tokens[which]))):
            old_at = block.a + at - block.b if at >= block.b else min(old_done + at - new_done, block.a - 1)
            shares[owners[max(old_at, 0)]] += new[at]
        old_done, new_done = block.a + block.size, block.b + block.size
    return shares


def moved(offset: int, old: str, new: str) -> int:
    """The place in the new text that matches one in the old."""
    return len(shared_among([old[:offset], old[offset:]], [new])[0]) if offset else 0
