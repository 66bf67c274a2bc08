"""Learning from corrected text: the channel by counting, and the ranker by trying it on held-out pairs."""

import math
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from string import printable

import numpy as np
from rapidfuzz.distance import Levenshtein

from ..data.sequences import code_points
from ..decoding.chunks import Chunk, cut_into_chunks
from ..decoding.edits import Edit
from ..decoding.rules import MAX_SPAN
from ..languages.lexicon import WORD
from ..runtime.errors import warn
from .alignment import cut_pair, differences
from .assembly import LEAST_FOR_A_MODEL, Assembly, Teaching
from .confusions import ConfusionCounts, Confusions, Spelling
from .evaluation import edit_gains
from .experience import Experience
from .passages import LanguageChoice, own_passages
from .pipeline import Pipeline
from .predictor import MAX_SAMPLE
from .prior import Prior, shipped_second_ranker
from .ranker import Examples, Ranker
from .rescorers import Rescorer
from .view import as_read

Pairs = Sequence[tuple[str, str]]
"""Matching pieces of noisy and clean text."""
Trial = tuple[Pipeline, str, str]
"""A pipeline, and a noisy text with its truth, from which it has learned nothing."""

N_FOLDS = 3
_MOST_HELD_OUT, _MOST_RESCORED = 2**17, 25_000  # characters in a fold
_MOST_CLEAN = 2**15
_RUN = 4  # pieces that are held out together, since neighbours share their names
FLOOR = 0.4  # of the prior, since the pages to come may be printed otherwise than these
_LEAST_LONG_LOSS = 4  # a rule for several lost characters is tried at every position, so it has to earn its time
_LEAST_IN_CONTEXT, _LEAST_LIFT = 4, 2
_FINE_TUNING = {"rate": 1e-3, "pull": 10.0, "batch": 512}  # the pull keeps a few pages from undoing the shipped weights
_EPOCHS, _MOST_STEPS = 15, 1500
_WEIGHT_OF_DRAFT = 0.35  # the first of two rankings matters less, since its mistakes can be undone
_LEAST_LANGUAGE_SHARE = 0.02  # less than one over the number of languages, so that some are always kept


def taught(
    prior: Prior,
    pairs: Pairs,
    choice: LanguageChoice,
    rescorer: Rescorer | None,
    n_jobs: int | None,
    advance: Callable[[int], object],
) -> Teaching:
    """`advance` is called for each of the `N_FOLDS`, and for each again if there is a rescorer."""
    sorted_pairs, of_folds, rescored = sorted_by_language(pairs, choice), [], []
    for trials in held_out_trials(prior, sorted_pairs, n_jobs):
        of_folds.append(_examples_in(trials, n_jobs))
        advance(1)
    for fold, trials in enumerate(held_out_trials(prior, sorted_pairs, n_jobs, rescorer) if rescorer else ()):
        # The second ranker must see the first as it is on pages that it was not tuned to.
        first = _tuned(prior.ranker, [each for n, own in enumerate(of_folds) if n != fold for each in own])
        trials = [(replace(own, ranker=first or own.ranker), a, b) for own, a, b in trials if own.rescoring]
        rescored += _examples_in(trials, n_jobs)
        advance(1)
    ranker = _tuned(prior.ranker, [each for own in of_folds for each in own])
    second_ranker = _tuned(shipped_second_ranker(), rescored) if rescored else None
    if rescorer and not second_ranker:
        warn(
            "nothing was tuned to the rescorer, which needs over 12,000 characters of pairs in a language that it knows"
        )
    return replace(counted(prior, sorted_pairs), ranker=ranker, second_ranker=second_ranker)


def _examples_in(trials: list[Trial], n_jobs: int | None) -> list[Examples]:
    """Of some clean text too, or a ranker would learn that every page is as bad as these."""
    return [
        examples_of(pipeline, [text], [truth], n_jobs=n_jobs)
        for pipeline, noisy, clean in trials
        for text, truth in ((noisy, clean), (clean[: _MOST_CLEAN // (4 if pipeline.rescoring else 1)],) * 2)
    ]


def _tuned(ranker: Ranker, examples: list[Examples]) -> Ranker | None:
    n_steps = min(_EPOCHS * sum(len(each.gains) for each in examples) // int(_FINE_TUNING["batch"]), _MOST_STEPS)
    return ranker.trained(Examples.joined(examples), n_steps, **_FINE_TUNING) if n_steps else None  # type: ignore[arg-type]


def sorted_by_language(pairs: Pairs, choice: LanguageChoice) -> dict[str, Pairs]:
    """By their clean side. The pairs of a language that is hardly there are left out."""
    clean_text, found = "".join(clean for _, clean in pairs), defaultdict[str, list[tuple[str, str]]](list)
    passages = [each for chunk in cut_into_chunks([clean_text]) for each in own_passages(chunk, choice)]
    starts, at = [passage.start for passage in passages], 0
    for noisy, clean in pairs:
        inside = passages[bisect_right(starts, at) - 1 : bisect_left(starts, at + len(clean))]
        cuts = [passage.start - at for passage in inside[1:]]
        for passage, piece in zip(inside, cut_pair(noisy, clean, cuts)):
            found[str(passage.language)].append(piece)
        at += len(clean)
    least = min(_LEAST_LANGUAGE_SHARE * len(clean_text), 4 * LEAST_FOR_A_MODEL)
    return {language: own for language, own in found.items() if sum(len(clean) for _, clean in own) >= least}


def counted(prior: Prior, pairs: Mapping[str, Pairs]) -> Teaching:
    """One engine read all the languages, so they share a channel."""
    every = [pair for own in pairs.values() for pair in own]
    step = 1 + sum(len(clean) for _, clean in every) // MAX_SAMPLE
    clean_texts = {language: "".join(clean for _, clean in own[::step]) for language, own in pairs.items()}
    start = prior_for(prior, "".join(clean_texts.values()))
    return Teaching(replace(start.updated(confusion_counts(every), prior.strength, FLOOR), scale=1), None, clean_texts)


def prior_for(prior: Prior, text: str) -> Confusions:
    """A small sample lacks some characters of its script, which the prior should still cover."""
    characters = "".join(char for char, _ in Counter(text).most_common())
    return prior.confusions(characters + characters.swapcase() + printable.strip() * ("e" in characters))


def held_out_trials(
    prior: Prior, pairs: Mapping[str, Pairs], n_jobs: int | None, rescorer: Rescorer | None = None
) -> Iterator[list[Trial]]:
    """For each fold, pipelines that are taught by most of the pairs, each with some of the others, noisy and clean."""
    length = sum(len(noisy) for own in pairs.values() for noisy, _ in own)
    n_parts = max(N_FOLDS, length // _MOST_HELD_OUT)
    for fold in range(N_FOLDS):
        kept, held_out = defaultdict[str, list[tuple[str, str]]](list), defaultdict[str, list[tuple[str, str]]](list)
        for language, own in pairs.items():
            run = min(_RUN, max(len(own) // N_FOLDS, 1))
            for number, pair in enumerate(own):
                is_out = len(own) >= N_FOLDS and number // run % n_parts == fold * n_parts // N_FOLDS
                (held_out if is_out else kept)[language].append(pair)
        assemble = Assembly(prior, None, counted(prior, kept), n_jobs=n_jobs, rescorer=rescorer) if held_out else None
        if rescorer:
            share = min(_MOST_RESCORED * n_parts / length, 1)
            held_out.update({language: own[: math.ceil(share * len(own))] for language, own in held_out.items()})
        yield [
            (pipeline, "".join(noisy for noisy, _ in own), "".join(clean for _, clean in own))
            for language, own in held_out.items()
            if assemble and (pipeline := assemble(language))
        ]


def examples_of(
    pipeline: Pipeline,
    noisy: Sequence[str],
    clean: Sequence[str],
    confidences: np.ndarray | None = None,
    n_jobs: int | None = 1,
) -> Examples:
    """Every candidate for one document, or for several short ones, with what it would gain."""
    scan, ranking = pipeline.ranked([Chunk(text, 0, 0, len(text), confidences) for text in noisy], Experience(), n_jobs)
    if not ranking.evidence or (pipeline.rescoring and not ranking.rescored):
        n_features = len((pipeline.rescoring or pipeline).ranker.features)
        return Examples(np.empty((0, n_features), np.float32), *np.empty((4, 0)))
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
    if pipeline.rescoring and ranking.rescored:
        asked, features = ranking.rescored
        matrix = pipeline.rescoring.ranker.matrix(features)
        return Examples(matrix, *(labels[0][asked], labels[1][asked], labels[2][asked]), np.ones(len(asked)))
    rankings = [(ranking, 1), (ranking.earlier, _WEIGHT_OF_DRAFT)] if ranking.earlier else [(ranking, 1)]
    return Examples.joined(
        [
            Examples(pipeline.ranker.matrix(each.evidence.features), *labels, np.full(len(gains), weight))
            for each, weight in rankings
            if each.evidence
        ]
    )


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
