"""Learning from corrected text: the channel by counting, and the ranker by trying it on held-out pairs."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from string import printable

import numpy as np
from rapidfuzz.distance import Levenshtein

from ..data.sequences import code_points
from ..decoding.chunks import Chunk
from ..decoding.edits import Edit
from ..decoding.rules import MAX_SPAN
from ..languages.lexicon import WORD
from .alignment import differences
from .assembly import Teaching, assembled
from .confusions import ConfusionCounts, Spelling
from .evaluation import edit_gains
from .pipeline import Pipeline
from .predictor import MAX_SAMPLE
from .prior import Prior
from .ranker import Examples
from .view import as_read
from .vocabulary import Experience

Pairs = Sequence[tuple[str, str]]
"""Matching pieces of noisy and clean text."""

N_FOLDS = 3
_MOST_HELD_OUT = 2**17  # characters in a fold
_RUN = 4  # pieces that are held out together, since neighbours share their names
_FLOOR = 0.4  # of the prior, since the pages to come may be printed otherwise than these
_LEAST_LONG_LOSS = 4  # a rule for several lost characters is tried at every position, so it has to earn its time
_LEAST_IN_CONTEXT, _LEAST_LIFT = 4, 2
_FINE_TUNING = {"rate": 5e-4, "pull": 2.0, "batch": 512}
_EPOCHS = 5


def taught(prior: Prior, pairs: Pairs, n_jobs: int | None, advance: Callable[[int], object]) -> Teaching:
    """`advance` is called for each of the `N_FOLDS`."""
    folds = []
    for pipeline, noisy, clean in held_out_trials(prior, pairs, n_jobs):
        folds.append(examples_of(pipeline, [noisy], [clean], n_jobs=n_jobs))
        advance(1)
    advance(N_FOLDS - len(folds))
    n_steps = _EPOCHS * sum(len(fold.gains) for fold in folds) // int(_FINE_TUNING["batch"])
    ranker = prior.ranker.trained(Examples.joined(folds), n_steps, **_FINE_TUNING) if n_steps else None  # type: ignore[arg-type]
    return replace(counted(prior, pairs), ranker=ranker)


def counted(prior: Prior, pairs: Pairs) -> Teaching:
    clean_text = "".join(clean for _, clean in pairs[:: 1 + sum(len(clean) for _, clean in pairs) // MAX_SAMPLE])
    characters = "".join(char for char, _ in Counter(clean_text).most_common())
    # A small sample lacks some characters of its script, which the prior should still cover.
    start = prior.confusions(characters + characters.swapcase() + printable.strip() * ("e" in characters))
    return Teaching(replace(start.updated(confusion_counts(pairs), prior.strength, _FLOOR), scale=1), None, clean_text)


def held_out_trials(prior: Prior, pairs: Pairs, n_jobs: int | None) -> Iterator[tuple[Pipeline, str, str]]:
    """Pipelines that are taught by most of the pairs, each with some of the others, noisy and clean."""
    run = np.arange(len(pairs)) // min(_RUN, max(len(pairs) // N_FOLDS, 1))
    n_parts = max(N_FOLDS, min(sum(len(noisy) for noisy, _ in pairs) // _MOST_HELD_OUT, run.max(initial=0) + 1))
    for fold in range(N_FOLDS if len(pairs) >= N_FOLDS else 0):
        is_out = (run % n_parts == fold * n_parts // N_FOLDS).tolist()
        teaching = counted(prior, [pair for pair, out in zip(pairs, is_out) if not out])
        noisy, clean = map("".join, zip(*(pair for pair, out in zip(pairs, is_out) if out)))
        yield assembled(prior, None, teaching, n_jobs=n_jobs), noisy, clean


def examples_of(
    pipeline: Pipeline,
    noisy: Sequence[str],
    clean: Sequence[str],
    confidences: np.ndarray | None = None,
    n_jobs: int | None = 1,
) -> Examples:
    """Every candidate for one document, or for several short ones, with what it would gain."""
    scan, ranking = pipeline.ranked([Chunk(text, 0, 0, len(text), confidences) for text in noisy], Experience(), n_jobs)
    if not ranking.evidence:
        return Examples(np.empty((0, len(pipeline.ranker.features)), np.float32), *np.empty((4, 0)))
    found, text, gains, is_right_word = ranking.candidates, scan.view.text, [], np.zeros(len(scan.word_start), bool)
    edits = list(zip(found.start.tolist(), found.end.tolist(), found.after.texts()))
    words = [text[start:end] for start, end in zip(scan.word_start.tolist(), scan.word_end.tolist())]
    cuts = found.start.searchsorted(scan.view.spans).tolist(), scan.word_start.searchsorted(scan.view.spans).tolist()
    for truth, (begin, end), own_edits, own_words in zip(clean, scan.view.spans.tolist(), *cuts):
        if own := [Edit(a - begin, b - begin, "", after, None) for a, b, after in edits[slice(*own_edits)]]:
            truth = as_read(truth, scan.view.style)
            gains += edit_gains(text[begin:end], truth, own)
            for block in Levenshtein.editops(words[slice(*own_words)], WORD.findall(truth)).as_matching_blocks():
                is_right_word[own_words[0] + block.a : own_words[0] + block.a + block.size] = True
    evidence, sizes = ranking.evidence, [Levenshtein.distance(text[start:end], after) for start, end, after in edits]
    touched = zip(
        *scan.word_start.searchsorted([evidence.first, evidence.stop]).tolist(),
        map(WORD.findall, evidence.after.texts()),
    )
    breaks_word = [any(is_right_word[k] and words[k] not in kept for k in range(a, b)) for a, b, kept in touched]
    labels = np.array(gains), np.equal(gains, sizes), np.array(breaks_word)
    return Examples(pipeline.ranker.matrix(evidence.features), *labels, np.ones(len(gains)))


def confusion_counts(pairs: Pairs) -> ConfusionCounts:
    errors, in_context = Counter[Spelling](), Counter[tuple[str, str, str, str]]()
    for noisy, clean in pairs:
        for a, b, c, d in _short_differences(noisy, clean):
            errors[clean[c:d], noisy[a:b]] += 1
            if max(b - a, d - c) < MAX_SPAN and c > 0 and d < len(clean):
                in_context[clean[c - 1], clean[c:d], noisy[a:b], ""] += 1
                in_context["", clean[c:d], noisy[a:b], clean[d]] += 1
    kept = {
        (clean, noisy): n for (clean, noisy), n in errors.items() if noisy or len(clean) < 2 or n >= _LEAST_LONG_LOSS
    }
    counts = ConfusionCounts.of(kept, code_points("".join(clean for _, clean in pairs)))
    # An error that is much likelier next to some character gets a rule that includes it.
    for (left, clean, noisy, right), n in in_context.items():
        if n >= _LEAST_IN_CONTEXT and n * counts.chances_of(clean) > _LEAST_LIFT * errors[
            clean, noisy
        ] * counts.chances_of(left + clean + right):
            kept[left + clean + right, left + noisy + right] = n
    return counts


def _short_differences(noisy: str, clean: str) -> Iterator[tuple[int, int, int, int]]:
    """Long runs are mostly lost lines and garbage, which no rule could repair."""
    for a, b, c, d in differences(noisy, clean):
        if b - a == d - c and 1 < b - a <= MAX_SPAN + 1:
            yield from ((a + k, a + k + 1, c + k, c + k + 1) for k in range(b - a))
        if max(b - a, d - c) <= MAX_SPAN:
            yield a, b, c, d
