"""Readings that a language model expects, and that the channel could have turned into what is on the page.

A reading r is proposed for the tokens t, which the draft reads as d, if

    cost(r | context) + cost(t | r)  <  cost(d | context) + cost(t | d) + margin

Only the words before are known here. The margin grows with the cost of the next word, which r might explain.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from ..runtime.arrays import Array
from .candidates import Candidates, trimmed
from .confusions import Confusions
from .draft import Draft, Window
from .rescorers import Question, Reading, checked_costs
from .scan import Scan
from .strings import Strings

_MARKS_AND_WORD = re.compile(r"([\W_]*)(.*?)([\W_]*)", re.DOTALL)
_ENDINGS = "", ",", "."
# These bound the work, and the ranker decides. Costs are in nats.
_PER_EDIT, _PER_MARK = 3.0, 2.0  # rough prices, by which the vocabulary is sifted before the channel is asked
_ONE_ERROR, _SHARE_OF_FURTHER = 7.0, 0.45  # errors come together, so a token's others are cheaper than its first
_SHARE_OF_NEXT, _MOST_MARGIN = 0.4, 6.0
_LEAST_BUDGET = 8.0  # no word and its error together cost much less
_N_SIFTED, _MOST_PROPOSALS, _MOST_BEHIND = 12, 3, 3.0


class _Span(NamedTuple):
    """The draft's words from `first` to `stop`."""

    first: int
    stop: int
    context: str
    noisy: str
    budget: float  # the right side of the formula


_Priced = tuple[_Span, str, float]  # a reading, with the model's cost


@dataclass(frozen=True)
class Proposals:
    scan: Scan
    draft: Draft
    confusions: Confusions
    reading: Reading
    vocabulary: Sequence[str]

    def within(self, windows: list[Window]) -> Candidates:
        singles, pairs = (self._spans(windows, n_words) for n_words in (1, 2))
        return Candidates.chained([self._best(self._words(singles + pairs)), self._best(self._endings(singles))])

    def _spans(self, windows: list[Window], n_words: int) -> list[_Span]:
        draft = self.draft
        places = [
            (window, first, first + n_words)
            for window in windows
            for first in range(window.start, window.stop + 1 - n_words)
            if not any(draft.is_closed[first : first + n_words])
        ]
        contexts = [draft.between(window.lead, first) for window, first, _ in places]
        questions = [
            Question(context, draft.between(first, min(stop + n_next, window.end)))
            for n_next in (0, 1)
            for context, (window, first, stop) in zip(contexts, places)
        ]
        own, with_next = checked_costs(self.reading, questions).reshape(2, -1)
        noisy = [" ".join(draft.noisy[first:stop]) for _, first, stop in places]
        budgets = own + self._channel_costs(noisy, [text for _, text in questions[: len(places)]])
        budgets += (_SHARE_OF_NEXT * (with_next - own)).clip(max=_MOST_MARGIN)
        return [
            _Span(first, stop, context, text, budget)
            for (_, first, stop), context, text, budget in zip(places, contexts, noisy, budgets.tolist())
        ]

    def _words(self, spans: list[_Span]) -> Iterator[_Priced]:
        """Whole words of the vocabulary. Marks at either end of the span may stay, or be misread letters."""
        spans = [span for span in spans if span.budget > _LEAST_BUDGET * (span.stop - span.first) ** 1.3]
        if not (spans and self.vocabulary):
            return
        parts = [_parts(span.noisy) for span in spans]
        costs = self.reading.word_costs([span.context for span in spans])
        cores = [core or head for head, core, _ in parts]
        distances = cdist(cores, self.vocabulary, scorer=Levenshtein.distance, dtype=np.uint8)
        for span, (head, core, tail), cost, distance in zip(spans, parts, costs, distances):
            estimate, n_words = cost + np.float32(_PER_EDIT) * distance, span.stop - span.first
            is_like = distance <= (2 + len(core) // 2 if n_words == 1 else len(core) // 3)
            near = np.flatnonzero((estimate < span.budget) & is_like)
            for number in near[estimate[near].argsort(stable=True)[:_N_SIFTED]].tolist():
                word = self.vocabulary[number]
                for before, after in dict.fromkeys([(head, tail), (head[:-1], tail), (head, tail[1:]), ("", "")]):
                    if word != core or before + after not in (head + tail, head):
                        yield span, before + word + after, cost[number] + _PER_MARK * len(before + after)

    def _endings(self, spans: list[_Span]) -> Iterator[_Priced]:
        """The draft's word with another mark after it, or none."""
        readings = []
        for span in spans:
            head, core, tail = _parts(self.draft.words[span.first])
            if core and span.budget > _ONE_ERROR:
                readings += [(span, head + core + ending) for ending in _ENDINGS if ending != tail]
        costs = checked_costs(self.reading, [Question(span.context, text) for span, text in readings])
        return ((span, text, cost) for (span, text), cost in zip(readings, costs.tolist()))

    def _best(self, readings: Iterator[_Priced]) -> Candidates:
        priced = [each for each in readings if each[1] != each[0].noisy]
        spans, texts = [span for span, _, _ in priced], [text for _, text, _ in priced]
        first, stop = np.array([span[:2] for span in spans], int).reshape(-1, 2).T
        score = np.array([cost - span.budget for span, _, cost in priced])
        score += self._channel_costs([span.noisy for span in spans], texts)
        order = np.lexsort((score, first + stop))
        best = (first + stop)[order].searchsorted((first + stop)[order])
        is_near = score[order] < np.minimum(score[order][best] + _MOST_BEHIND, 0)
        kept = order[is_near & (np.arange(len(order)) - best < _MOST_PROPOSALS)]
        start, end, unfound = self.draft.start[first[kept]], self.draft.end[stop[kept] - 1], np.full(len(kept), np.inf)
        return trimmed(
            self.scan, Candidates(start, end, Strings.of(texts).take(kept), unfound, np.ones(len(kept), bool))
        )

    def _channel_costs(self, noisy: Sequence[str], clean: Sequence[str]) -> Array:
        costs = self.confusions.costs(noisy, clean)
        return np.minimum(costs, _ONE_ERROR + _SHARE_OF_FURTHER * (costs - _ONE_ERROR))


def _parts(token: str) -> tuple[str, str, str]:
    match = _MARKS_AND_WORD.fullmatch(token)
    assert match
    return match[1], match[2], match[3]
