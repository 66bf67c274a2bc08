"""Learning a channel from noisy text and its correction."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import product

import numpy as np

from ..models.vlmm import VLMM
from ..runtime.blocks import Progress, reporting
from .alignment import aligned_pieces, differences
from .channel import Channel
from .corrector import Corrector
from .evaluation import edit_gains
from .glyphs import look_alikes
from .judge import fitted_judge, judged
from .prior import MIN_CONFIDENCE, MODEL_WEIGHT
from .protection import false_marks
from .ruleset import MAX_SPAN, RuleSet
from .ruletable import is_misreading
from .tallies import VISIBLE_SHARE, substring_counts
from .text import Change

_WEIGHTS = (0.8, 0.9, 1.0)
_GATES = np.arange(0.5, 0.96, 0.05).round(2)
_LEAST_TO_CALIBRATE = 16  # pieces
_MOST_HELD_OUT, _RUN = 64, 4
_HARM = 1.2  # a wrong edit counts extra, since it also falls on clean text
_DISCOUNT, _LONG_DISCOUNT = 0.6, 0.85
_LEAST_LONG_LOSS = 4  # a rule for lost characters is tried at every position, so it has to earn its time
_LEAST_UNSEEN = 2e-6  # a rarer rule would hardly ever win, and it slows the search
_MOST_SOURCES, _MOST_UNSEEN = 2**8, 2**16  # thousands of characters would give millions of such rules
_LEAST_IN_CONTEXT, _LEAST_LIFT = 4, 2


def learn_channel(
    noisy: str | Iterable[str], clean: str | Iterable[str], n_jobs: int | None, progress: Progress
) -> Channel:
    with reporting(progress, len(_WEIGHTS) + 2, "learning") as advance:
        pieces = aligned_pieces(noisy, clean)
        channel = Channel(_count_rules(pieces), "text", 0, MODEL_WEIGHT, MIN_CONFIDENCE, _visible_error_rate(pieces))
        channel = replace(channel, _false_marks=false_marks(*map("".join, zip(*pieces))))
        advance(2)
        if len(pieces) < _LEAST_TO_CALIBRATE:
            return channel

        # A stand-in model that has not seen the held-out text, as the user's will not have seen theirs.
        # Runs of pieces are held out, since neighbours share their names.
        n_runs = -(-min(len(pieces) // 4, _MOST_HELD_OUT) // _RUN)
        starts = np.linspace(0, len(pieces), n_runs, endpoint=False, dtype=int).tolist()
        held_out = {start + k for start in starts for k in range(_RUN)}
        rest = [piece for i, piece in enumerate(pieces) if i not in held_out]
        model = VLMM(unit="char", n_jobs=n_jobs).fit([piece[1] for piece in rest[:: 1 + len(rest) // 2000]])
        trial = replace(channel, _rules=_count_rules(rest), min_confidence=0)
        noisy_text, clean_text = map("".join, zip(*(pieces[i] for i in sorted(held_out))))
        candidates = []
        for weight in _WEIGHTS:
            edits = Corrector(model, replace(trial, model_weight=weight), n_jobs=n_jobs).correct(noisy_text).edits
            gains = np.array(edit_gains(noisy_text, clean_text, edits))
            changes = [Change(edit.start, edit.end, edit.after, edit.confidence) for edit in edits]
            judge = fitted_judge(noisy_text, changes, gains)
            confidences = np.array([change.confidence for change in judged(noisy_text, changes, judge)])
            worth = np.where(gains < 0, _HARM * gains, gains)
            candidates += [(worth[confidences >= gate].sum(), gate, weight, judge) for gate in _GATES.tolist()]
            advance(1)
    _, gate, weight, judge = max(candidates, key=lambda each: each[:2])
    return replace(channel, model_weight=weight, min_confidence=gate, _judge=judge)


def _visible_error_rate(pieces: list[tuple[str, str]]) -> float:
    misread = sum(
        is_misreading(clean[c:d], noisy[a:b]) for noisy, clean in pieces for a, b, c, d in differences(noisy, clean)
    )
    return VISIBLE_SHARE * (misread + 1) / (sum(len(clean) for _, clean in pieces) + 100)


def _count_rules(pieces: list[tuple[str, str]]) -> RuleSet:
    errors, in_context, changed = Counter[tuple[str, str]](), Counter[tuple[str, str, str, str]](), Counter[str]()
    for noisy, clean in pieces:
        for a, b, c, d in _short_differences(noisy, clean):
            errors[clean[c:d], noisy[a:b]] += 1
            changed.update(clean[c:d])
            if max(b - a, d - c) < MAX_SPAN and c > 0 and d < len(clean):
                in_context[clean[c - 1], clean[c:d], noisy[a:b], ""] += 1
                in_context["", clean[c:d], noisy[a:b], clean[d]] += 1

    text = "".join(clean for _, clean in pieces)
    chances = substring_counts(text)
    rules = {sides: count / (chances(sides[0]) + 10) for sides, count in _smoothed(errors, chances).items()}
    rate = (errors.total() + 1) / (len(text) + 100)
    characters = sorted(set(text))
    for sides, weight in look_alikes("".join(characters)).items():  # what a small sample has not shown may still happen
        rules[sides] = rules.get(sides, 0) + rate * weight * 0.3 * 300 / (chances(sides[0]) + 300)
    # An error that is much likelier next to some character gets a rule that includes it.
    for (left, clean, noisy, right), count in in_context.items():
        if count >= _LEAST_IN_CONTEXT:
            probability = (count - 1) / (chances(left + clean + right) + 10)
            if probability > _LEAST_LIFT * rules.get((clean, noisy), 0):
                rules[left + clean + right, left + noisy + right] = probability
    keep = {char: max(1 - changed[char] / (chances(char) + 2), 0.05) for char in characters}
    return RuleSet.of({sides: min(p, 1) for sides, p in rules.items()}, keep, characters)


def _smoothed(errors: Counter[tuple[str, str]], chances: Callable[[str], int]) -> dict[tuple[str, str], float]:
    """Discount the counts, and share out what that saves, as Kneser and Ney do.

    A character that is misread in many ways may well be misread in another, and likeliest as what many others become.
    """
    counts = {
        (clean, noisy): count - (_DISCOUNT if len(clean) < 2 else _LONG_DISCOUNT)
        for (clean, noisy), count in errors.items()
        if noisy or len(clean) < 2 or count >= _LEAST_LONG_LOSS
    }
    simple = [(clean, noisy) for clean, noisy in errors if len(clean) == 1 and 1 <= len(noisy) <= 2]
    sources, results = Counter(clean for clean, _ in simple), Counter(noisy for _, noisy in simple)
    common = {clean for clean in sources if chances(clean) > 100}
    varied = [clean for clean, _ in sources.most_common() if clean in common][:_MOST_SOURCES]
    likely = [noisy for noisy, count in results.most_common(_MOST_UNSEEN // max(len(varied), 1)) if count > 2]
    seen = [(clean, noisy) for clean, noisy in simple if clean in common and results[noisy] > 2]
    for clean, noisy in dict.fromkeys([*seen, *product(varied, likely)]):
        share = _DISCOUNT * sources[clean] * results[noisy] / len(simple)
        if clean not in noisy and ((clean, noisy) in counts or share > _LEAST_UNSEEN * chances(clean)):
            counts[clean, noisy] = counts.get((clean, noisy), 0) + share
    return counts


def _short_differences(noisy: str, clean: str) -> Iterator[tuple[int, int, int, int]]:
    """Long runs are mostly lost lines and garbage, which no rule could repair."""
    for a, b, c, d in differences(noisy, clean):
        if b - a == d - c and 1 < b - a <= MAX_SPAN + 1:
            yield from ((a + k, a + k + 1, c + k, c + k + 1) for k in range(b - a))
        if max(b - a, d - c) <= MAX_SPAN:
            yield a, b, c, d
