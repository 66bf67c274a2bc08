"""How much a correction helped."""

import unicodedata
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

lazy from rapidfuzz.distance import Levenshtein

from ..data.containers import plain
from ..decoding.edits import Correction, Edit
from ..runtime.errors import require
from .alignment import aligned_pieces, differences, matched_texts, pieces

_WINDOW = 8

type Counts = tuple[int, ...]
"""A text's wrong characters and words before and after, its truth's lengths, and its right, wrong and neutral edits."""


@dataclass(frozen=True)
class Evaluation:
    """Error rates are Levenshtein distances over the clean length, with case and punctuation counted.

    An edit is right if it alone brings the text nearer to the clean one, wrong if it takes it further, else neutral.
    """

    cer_before: float
    cer_after: float
    wer_before: float
    wer_after: float
    edits_right: int
    edits_wrong: int
    edits_neutral: int

    @property
    def errors_removed(self) -> float:
        """The share of character errors that are gone. It is negative if there are more than before."""
        return 1 - self.cer_after / self.cer_before if self.cer_before else -float("inf") if self.cer_after else 0.0


def evaluate(
    *,
    noisy: str | Iterable[str],
    clean: str | Iterable[str],
    corrected: str | Correction | Iterable[str | Correction],
) -> Evaluation:
    """Compare a text, or a list of texts, with the truth before and after correction. White space counts once a run."""
    return total_of(evaluations(noisy, clean, corrected))


def evaluations(
    noisy: str | Iterable[str], clean: str | Iterable[str], corrected: str | Correction | Iterable[str | Correction]
) -> list[Counts]:
    pairs = matched_texts(noisy, clean)
    results: list[Any] = [corrected] if isinstance(corrected, str | Correction) else list(plain(corrected))
    require(len(results) == len(pairs), f"there are {len(pairs):,} texts but {len(results):,} corrections")
    aligned_pieces(pairs)
    found: list[Counts] = []
    for (before, truth), result in zip(pairs, results):
        after = result if isinstance(result, str) else result.corrected
        composed = [unicodedata.normalize("NFC", text) for text in (before, after, truth)]
        edits = (
            result.edits if isinstance(result, Correction) and composed[0] == before else edits_between(*composed[:2])
        )
        before, after, truth = composed
        gains = edit_gains(before, truth, edits)
        before, after, truth = (" ".join(text.removeprefix("\ufeff").split()) for text in (before, after, truth))
        counts = *_distances(before, truth), *_distances(after, truth), len(truth), len(truth.split())
        found.append((*counts, sum(gain > 0 for gain in gains), sum(gain < 0 for gain in gains), gains.count(0)))
    return found


def total_of(counts: Iterable[Counts]) -> Evaluation:
    chars_before, words_before, chars_after, words_after, *sizes, right, wrong, neutral = map(sum, zip(*counts))
    n_chars, n_words = (max(size, 1) for size in sizes)
    rates = chars_before / n_chars, chars_after / n_chars, words_before / n_words, words_after / n_words
    return Evaluation(*rates, right, wrong, neutral)


def edit_gains(noisy: str, clean: str, edits: Iterable[Edit]) -> list[int]:
    """How many character errors each edit, made alone, removes."""
    noisy, clean = (text.replace("\n", " ") for text in (noisy, clean))
    runs = _all_differences(noisy, clean)
    starts = [run[0] for run in runs]

    def matching(at: int, after_run: bool) -> tuple[int, int]:
        """A place in each text that corresponds, moved out of any run of errors."""
        a, b, c, d = runs[i - 1] if (i := bisect_right(starts, at)) else (0, 0, 0, 0)
        return (at, d + at - b) if at > b else (b, d) if after_run else (a, c)

    gains = []
    for edit in edits:
        a, c = matching(max(edit.start - _WINDOW, 0), False)
        b, d = matching(min(edit.end + _WINDOW, len(noisy)), True)
        edited = noisy[a : edit.start] + edit.after.replace("\n", " ") + noisy[edit.end : b]
        gains.append(Levenshtein.distance(noisy[a:b], clean[c:d]) - Levenshtein.distance(edited, clean[c:d]))
    return gains


def _all_differences(noisy: str, clean: str) -> list[tuple[int, int, int, int]]:
    parts = list(pieces(noisy, clean))
    noisy_starts, clean_starts = (accumulate(map(len, side), initial=0) for side in zip(*parts))
    return [
        (a + x, b + x, c + y, d + y)
        for part, x, y in zip(parts, noisy_starts, clean_starts)
        for a, b, c, d in differences(*part)
    ]


def edits_between(before: str, after: str) -> list[Edit]:
    return [Edit(a, b, before[a:b], after[c:d], None) for a, b, c, d in _all_differences(before, after)]


def _distances(text: str, truth: str) -> tuple[int, int]:
    parts = list(pieces(text, truth))
    chars = sum(Levenshtein.distance(*part, score_hint=len(part[0]) // 16) for part in parts)
    return chars, sum(Levenshtein.distance(a.split(), b.split()) for a, b in parts)
