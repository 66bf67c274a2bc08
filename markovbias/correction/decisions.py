"""Learning from reviewers. They give the truth of a few words, and say nothing of the rest.

Their errors are added to the channel. The ranker gets a bias b for each kind of change, such as I to i, that maximises

    Σ w log P(whether a reading helped | its log-odds under review + b) − b² / 2

which is a logistic regression under a standard normal prior. The n places of one decision each weigh w = 1 / √n.
Tuning the ranker's weights instead does worse, since the few decided words are not like the rest.
"""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance.Levenshtein import distance

from ..data.sequences import code_points
from ..decoding.chunks import Chunk
from ..languages.catalogue import UNKNOWN
from ..languages.lexicon import WORD
from ..languages.word_lists import word_list
from ..runtime.errors import require
from .assembly import Teaching
from .candidates import RARE_WORD
from .confusions import ConfusionCounts
from .memory import Memory
from .pairs import confusion_counts, prior_for
from .passages import LanguageChoice, passages_of
from .prior import Prior
from .ranker import log_odds, logistic
from .strings import Tally
from .view import as_read
from .vocabulary import listed_costs
from .word_pairs import WordPair, changed_part, word_pair

_NEWTON_STEPS = 30


class Decision(NamedTuple):
    """Between `left` and `right`, the page's `before` should read `after`. The corrector's reading was `proposed`."""

    left: str
    before: str
    right: str
    proposed: str
    after: str
    readings: Sequence[tuple[str, float]] = ()  # all that were offered, with their confidences

    def as_read(self) -> Decision:
        left, before, right, proposed, after = map(_as_read, self[:5])
        return Decision(left, before, right, proposed, after, [(_as_read(word), p) for word, p in self.readings])


def taught_by_decisions(
    prior: Prior, earlier: Teaching | None, decisions: Sequence[Decision], n_characters: int, choice: LanguageChoice
) -> Teaching:
    """On top of what pairs have taught. `n_characters` is the length of the pages that were under review."""
    require(decisions, "there are no decisions")
    every = [each.as_read() for each in decisions]
    by_language, context = _by_language(decisions, choice), "".join(f"{e.left}{e.after}{e.right} " for e in every)
    start = earlier or Teaching(prior_for(prior, context))

    errors = confusion_counts([(f" {each.before} ", f" {each.after} ") for each in every]).errors
    chances = ConfusionCounts.of({}, code_points(context)).chances
    counts = ConfusionCounts(errors, Tally(chances.keys, chances.counts * max(n_characters / len(context), 1)))
    return replace(
        start,
        confusions=start.confusions.added_to(counts, prior.strength),
        clean_texts=dict.fromkeys(by_language, "") | dict(start.clean_texts),
        memory=replace(_memory(by_language), biases=_biases(every)),
    )


@lru_cache(2**12)
def _as_read(part: str) -> str:
    """It keeps any space at its ends."""
    return as_read(f"|{part}|")[2:-2]


def _by_language(decisions: Sequence[Decision], choice: LanguageChoice) -> dict[str, list[Decision]]:
    """A line may be too short to show its language, so it is read with the others."""
    lines, found = [each.left + each.after + each.right for each in decisions], defaultdict[str, list[Decision]](list)
    [passages] = passages_of([Chunk(text := "\n\n".join(lines), 0, 0, len(text))], choice)
    starts = [passage.start for passage in passages]
    for each, start in zip(decisions, accumulate((len(line) + 2 for line in lines), initial=0)):
        found[str(passages[bisect_right(starts, start + len(each.left)) - 1].language)].append(each)
    return found


def _biases(decisions: list[Decision]) -> dict[tuple[str, str], float]:
    places = Counter(
        (e.before, e.after, *reading) for e in decisions for reading in e.readings if reading[0] != e.before
    )
    if not places:
        return {}
    kinds = [changed_part(before, reading)[1:] for before, _, reading, _ in places]
    number = {kind: n for n, kind in enumerate(dict.fromkeys(kinds))}
    which, weight = np.array([number[kind] for kind in kinds]), np.sqrt(list(places.values()))
    helped = np.array([distance(reading, after) < distance(before, after) for before, after, reading, _ in places])
    under_review, bias = log_odds(np.array([confidence for *_, confidence in places])), np.zeros(len(number))
    for _ in range(_NEWTON_STEPS):
        p = logistic(under_review + bias[which])
        slope, curvature = (
            np.bincount(which, weight * (helped - p)) - bias,
            np.bincount(which, weight * p * (1 - p)) + 1,
        )
        bias += (slope / curvature).clip(-1, 1)
    return dict(zip(number, bias.astype(np.float32).tolist()))


def _memory(by_language: dict[str, list[Decision]]) -> Memory:
    """Only a non-word is always repaired, and only if its reviewers always made the same of it."""
    rejected, readings, non_words = set[WordPair](), defaultdict[str, set[str]](set), set[str]()
    for language, own in by_language.items():
        for given in own:
            read = given.as_read()
            if given.proposed not in (given.after, given.before):
                rejected.add(word_pair(read.before, read.proposed))
            before, after = word_pair(read.before, read.after)
            if before not in readings and _loses_non_word(before, after, language):
                non_words.add(before)
            typed = word_pair(given.before, given.after)[1]  # with its own long s, or quotes
            readings[before].add(typed if _as_read(typed) == after else after)
    repairs = {before: min(readings[before]) for before in non_words if len(readings[before]) == 1}
    words = " ".join(_as_read(each.after) for own in by_language.values() for each in own)
    return Memory(
        frozenset(rejected), {a: b for a, b in sorted(repairs.items()) if b and (a, b) not in rejected}, words
    )


def _loses_non_word(before: str, after: str, language: str) -> bool:
    gone = [word for word in WORD.findall(before.lower()) if word not in WORD.findall(after.lower())]
    costs = [np.inf] * len(gone) if language == UNKNOWN else listed_costs(gone, word_list(language))
    return any(cost > RARE_WORD and not word.isdigit() for word, cost in zip(gone, costs))
