"""What a document says about its own errors, beyond what a search of one passage can see."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..runtime.arrays import Array
from .glyphs import is_shrunk_capital
from .ruletable import is_misreading
from .tallies import ErrorCounts
from .text import Change

WORD = re.compile(r"\w{1,30}")

_MAX_WORDS = 2**17
_MAX_FAMILIAR_WORDS = 2**12
_REACHES = (20_000, 2000, 300, 40)  # from a chapter down to a line; each rate is the prior for the next
_OWN_REACH = 4
_PRIOR_ERRORS = 2
_SLOPES, _USUAL_SLOPE = np.linspace(-2, 10, 25), 3
_TEMPERING = 0.58  # models are surer than they should be: this makes 0.9 mean nine times in ten
_RECURRENCE_TEMPERING = 0.88


@dataclass(frozen=True)
class Experience:
    """What has been learned from some text, in bounded memory."""

    counts: ErrorCounts = field(default_factory=ErrorCounts)
    words: Counter[str] = field(default_factory=Counter)  # as they were read
    vocabulary: Counter[str] = field(default_factory=Counter)  # as they were drafted

    def after(self, lessons: Iterable["Experience"]) -> "Experience":
        counts, words, vocabulary = self.counts, self.words.copy(), self.vocabulary.copy()
        for lesson in lessons:
            counts += lesson.counts
            words.update(lesson.words)
            vocabulary.update(lesson.vocabulary)
            if len(words) > _MAX_WORDS:
                words, vocabulary = (Counter(dict(each.most_common(_MAX_WORDS // 2))) for each in (words, vocabulary))
        return Experience(counts, words, vocabulary)

    @cached_property
    def familiar_words(self) -> str:
        return " ".join(word for word, count in self.vocabulary.most_common(_MAX_FAMILIAR_WORDS) if count >= 3)


def _misreadings(text: str, changes: Sequence[Change]) -> Array:
    """How many misread letters a draft found at each place."""
    found = np.zeros(len(text))
    for start, end, after, confidence in changes:
        found[start] += (confidence or 0) * is_misreading(after, text[start:end])
    return found


def confidence_costs(text: str, changes: Sequence[Change], confidences: Array) -> Array:
    """By how many nats an engine's confidences make errors rarer at each place.

    Engines scale them differently, so only their ranks count. The log-rate of errors is linear in the rank, with the
    slope that best explains where the draft found errors.
    """
    known, costs = np.isfinite(confidences), np.zeros(len(text), np.float32)
    if known.any():
        _, which, counts = np.unique(confidences[known], return_inverse=True, return_counts=True)
        shares = counts / counts.sum()
        log_rates = -_SLOPES[:, None] * (np.cumsum(shares) - shares / 2)
        log_rates -= np.log(np.exp(log_rates) @ shares)[:, None]
        fit = log_rates @ np.bincount(which, _misreadings(text, changes)[known]) - (_SLOPES - _USUAL_SLOPE) ** 2 / 8
        costs[known] = -log_rates[fit.argmax(), which]
    return costs


def local_costs(text: str, changes: Sequence[Change], usual_rate: float) -> Array:
    """Errors come in patches. This is by how many nats they are rarer than usual at each place of a draft."""
    found = np.append(0, _misreadings(text, changes))
    sums = np.array([np.cumsum(found), np.arange(len(found))], np.float32)  # of errors, and of characters

    def within(reach: int) -> Array:
        padded = np.pad(sums, ((0, 0), (reach, reach)), "edge")
        return np.asarray(padded[:, 2 * reach : -1] - padded[:, : len(text)])

    own, rate = within(_OWN_REACH), np.float32(usual_rate)  # an edit is no evidence for itself
    for reach in _REACHES:
        errors, chances = within(min(reach, len(text) + _OWN_REACH)) - own
        rate = (errors + _PRIOR_ERRORS) / (chances + _PRIOR_ERRORS / rate)
    return np.asarray(np.log(usual_rate / rate), np.float32)


def calibrated(
    text: str, changes: list[Change], count: Callable[[str], int], probability_of: Callable[[str, str], float]
) -> list[Change]:
    """Temper the search's confidences, and lower them where a word recurs more than misreading would explain."""
    result = []
    for start, end, after, confidence in changes:
        if confidence is not None:
            odds = (min(confidence, 1 - 1e-6) / max(1 - confidence, 1e-6)) ** _TEMPERING
            left, right = start, end
            while text[left - 1].isalnum() and start - left < 30:
                left -= 1
            while text[right].isalnum() and right - end < 30:
                right += 1
            # A word recurs in small letters whether or not it needs a capital here.
            if (n_read := count(text[left:right])) > 1 and not is_shrunk_capital(after, text[start:end]):
                n_meant = min(map(count, WORD.findall(text[left:start] + after + text[end:right])), default=n_read)
                if n_meant <= 3 * n_read:
                    probability = probability_of(after, text[start:end]) or 1e-4
                    odds *= _chance_of_recurring(n_read, n_meant, probability) ** _RECURRENCE_TEMPERING
            confidence = odds / (1 + odds)
        result.append(Change(start, end, after, confidence))
    return result


def _chance_of_recurring(n_read: int, n_meant: int, probability: float) -> float:
    """That a misreading seen once is seen again. Engines repeat themselves, so further repeats count for less."""
    expected = (n_read + n_meant) * probability
    return math.pow(expected / (1 + expected), 1 if n_meant else math.log2(n_read))
