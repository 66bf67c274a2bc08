"""Asking a rescorer about candidates, a passage at a time.

Each reading is priced after the draft's words before it, alone and with the words that follow. The draft may be wrong
there too, so a reading is priced again wherever the rescorer and the channel prefer another reading of a neighbour.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..runtime.arrays import Array, ranges
from .candidates import Candidates, allowed
from .confusions import Confusions
from .draft import Draft, Window
from .proposals import Proposals
from .rescorers import Proposer, Question, Reading, Rescorer, checked_costs
from .scan import Scan
from .strings import Tally

_WORDS_AFTER = 2


class Answers(NamedTuple):
    """Costs in nats, with a row for each candidate. Where there are two, the first is of the words as they stand."""

    candidates: Candidates
    of_words: Array
    with_following: Array
    with_neighbours: Array  # as the rescorer would read those
    of_passage: Array  # for each character

    @staticmethod
    def chained(parts: list[Answers]) -> Answers:
        candidates, *costs = zip(*parts)
        return Answers(Candidates.chained(candidates), *map(np.concatenate, costs))


class _Site(NamedTuple):
    """A candidate, as the draft's words from `first` to `stop` without it and with it."""

    window: Window
    first: int
    stop: int
    readings: tuple[str, str]


@dataclass(frozen=True)
class Questioner:
    rescorer: Rescorer
    scan: Scan
    draft: Draft
    confusions: Confusions
    wanted: Candidates  # in order

    def answers(self, windows: list[Window]) -> Answers:
        draft, starts = self.draft, np.array([window.start for window in windows])
        passages = [draft.between(lead, min(stop + _WORDS_AFTER, end)) for lead, _, stop, end in windows]
        reading = self.rescorer.reading(passages) if isinstance(self.rescorer, Proposer) else None
        rescorer = reading or self.rescorer

        begin = self.wanted.start.searchsorted(draft.start[starts])
        end = self.wanted.start.searchsorted(draft.end[[window.stop - 1 for window in windows]], "right")
        found = self.wanted.take(ranges(begin, end - begin))
        found = Candidates.chained([found, self._proposals(windows, reading)]) if reading else found
        first, stop, _ = draft.places(found)
        number = starts.searchsorted(first, "right") - 1
        sites = [
            _Site(windows[n], a, b, (draft.text[draft.start[a] : draft.end[b - 1]], text))
            for n, a, b, text in zip(number.tolist(), first.tolist(), stop.tolist(), draft.spelled(found))
        ]

        questions = [each for n in (0, _WORDS_AFTER) for site in sites for each in self._questions(site, n, {})]
        of_words, with_following = checked_costs(rescorer, questions).reshape(2, -1, 2)
        favourites = self._favourites(sites, with_following)
        again = [n for n, site in enumerate(sites) if site.first - 1 in favourites or site.stop in favourites]
        questions = [each for n in again for each in self._questions(sites[n], _WORDS_AFTER, favourites)]
        with_neighbours = with_following.copy()
        with_neighbours[again] = checked_costs(rescorer, questions).reshape(-1, 2)
        of_passages = checked_costs(rescorer, [Question("", text) for text in passages])
        of_passages /= [len(text) + 1 for text in passages]
        return Answers(found, of_words, with_following, with_neighbours, of_passages[number])

    def _questions(self, site: _Site, n_after: int, neighbours: Mapping[int, str]) -> list[Question]:
        (lead, _, _, end), first, stop, readings = site
        words, previous = self.draft.words, first - 1
        context = self.draft.between(lead, first)
        if previous in neighbours and previous >= lead:
            context = f"{self.draft.between(lead, previous)} {neighbours[previous]}".strip()
        following = words[stop : min(stop + n_after, end)]
        following[:1] = [neighbours.get(stop, word) for word in following[:1]]
        return [Question(context, " ".join(" ".join([text, *following]).split())) for text in readings]

    def _favourites(self, sites: list[_Site], costs: Array) -> dict[int, str]:
        """The best reading of each single word, by the noisy-channel score, where that is not the draft's."""
        noisy, clean = ([site.readings[side] for site in sites] for side in (0, 1))
        scores = costs[:, 0] - costs[:, 1] - self.confusions.costs(noisy, clean)
        best = {
            sites[n].first: sites[n].readings[int(scores[n] > 0)]
            for n in scores.argsort(stable=True).tolist()
            if sites[n].stop == sites[n].first + 1
        }
        return {place: text for place, text in best.items() if text != self.draft.words[place]}

    def _proposals(self, windows: list[Window], reading: Reading) -> Candidates:
        assert isinstance(self.rescorer, Proposer)
        found = Proposals(self.scan, self.draft, self.confusions, reading, self.rescorer.words).within(windows)
        found = allowed(self.scan, found)
        return found.take((self._wanted_keys[found.keys()] == 0) & self.draft.places(found)[2])

    @cached_property
    def _wanted_keys(self) -> Tally:
        return Tally.of(self.wanted.keys())
