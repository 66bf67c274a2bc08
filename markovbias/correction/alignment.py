"""Lining up a noisy text with its clean version."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, pairwise

lazy from rapidfuzz.distance import Levenshtein

from ..data.containers import each_text
from ..runtime.errors import require
from .view import as_read

_PIECE = 2**12
_ANCHOR = 24
_MAX_GAP = 2**17
_MAX_ERROR_RATE = 0.5


def pieces(noisy: str, clean: str) -> Iterator[tuple[str, str]]:
    """Cut two long texts where they agree, since aligning them whole takes quadratic time."""
    noisy_at = clean_at = 0
    probe = _PIECE
    while probe + _ANCHOR < len(noisy):
        gap = probe - noisy_at
        anchor, window = noisy[probe : probe + _ANCHOR], (clean_at + gap // 2, clean_at + 2 * gap)
        found = clean.find(anchor, *window)
        if (
            found >= 0
            and clean.find(anchor, found + 1, window[1]) < 0
            and noisy.count(anchor, noisy_at, probe + gap) == 1
        ):
            yield noisy[noisy_at : probe + _ANCHOR // 2], clean[clean_at : found + _ANCHOR // 2]
            noisy_at, clean_at, probe = probe + _ANCHOR // 2, found + _ANCHOR // 2, probe + _PIECE
        elif gap > _MAX_GAP:  # repetitive, or unrelated: cut in proportion, and let the distance tell
            cut = clean_at + gap * (len(clean) - clean_at) // (len(noisy) - noisy_at)
            yield noisy[noisy_at:probe], clean[clean_at:cut]
            noisy_at, clean_at, probe = probe, cut, probe + _PIECE
        else:
            probe += _ANCHOR + gap // 256
    yield noisy[noisy_at:], clean[clean_at:]


def matched_texts(noisy: str | Iterable[str], clean: str | Iterable[str]) -> list[tuple[str, str]]:
    noisy_texts, clean_texts = each_text(noisy, "pairs"), each_text(clean, "pairs")
    require(
        len(noisy_texts) == len(clean_texts),
        f"there are {len(noisy_texts):,} noisy texts but {len(clean_texts):,} clean ones; "
        "if their lines do not match, pass each side as one string",
    )
    return list(zip(noisy_texts, clean_texts))


def aligned_pieces(pairs: Sequence[tuple[str, str]]) -> list[tuple[str, str]]:
    """Matching pieces as the search would see them. A few that do not match are left out; many are an error."""
    texts = [as_read("\n".join(side)) for side in zip(*pairs or [("", "")])]
    require(texts[0].strip() or not texts[1].strip(), "the noisy text is empty")
    require(texts[1].strip() or not texts[0].strip(), "the clean text is empty")
    matching, n_read, n_unmatched = [], 0, 0
    for piece in pieces(*texts):
        length, most = max(map(len, piece)), int(_MAX_ERROR_RATE * max(map(len, piece)))
        if Levenshtein.distance(*piece, score_cutoff=most, score_hint=length // 16) <= most:
            matching.append(piece)
        else:
            n_unmatched += length
        n_read += length
        if n_unmatched > max(n_read / 2, 2 * _MAX_GAP):
            break
    require(
        n_unmatched < n_read / 2, "the noisy and the clean text are not the same text: most of their characters differ"
    )
    require(any(piece[1].strip() for piece in matching), "there is no text in the pairs")
    return matching


def cut_pair(noisy: str, clean: str, cuts: list[int]) -> list[tuple[str, str]]:
    """At these offsets of the clean side, and the places of the noisy one that match them."""
    ends = [(0, 0), *((b, d) for _, b, _, d in differences(noisy, clean))] if cuts else []
    places = [next(b + cut - d for b, d in reversed(ends) if d <= cut) for cut in cuts]
    noisy_cuts, clean_cuts = pairwise([0, *accumulate(places, max), len(noisy)]), pairwise([0, *cuts, len(clean)])
    return [(noisy[a:b], clean[c:d]) for (a, b), (c, d) in zip(noisy_cuts, clean_cuts)]


def differences(noisy: str, clean: str) -> list[tuple[int, int, int, int]]:
    """The runs in which two texts differ: their start and end in the noisy one, and then in the clean one."""
    runs, noisy_at, clean_at = [], 0, 0
    for block in Levenshtein.editops(noisy, clean, score_hint=len(noisy) // 16).as_matching_blocks():
        if block.a > noisy_at or block.b > clean_at:
            runs.append((noisy_at, block.a, clean_at, block.b))
        noisy_at, clean_at = block.a + block.size, block.b + block.size
    return runs
