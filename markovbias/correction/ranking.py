"""Choosing among ranked candidates. Those that touch the same token exclude each other."""

import heapq
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..runtime.arrays import Array
from .candidates import Candidates
from .features import Evidence
from .ranker import Verdicts
from .view import Change

_LEAST_CONFIDENCE = 0.15  # of an edit that is offered at all
_LEAST_RUNNER_UP, _LEAST_ALTERNATIVE = 0.02, 1e-4
_MOST_RISK_IN_DRAFT = 0.2


@dataclass(frozen=True)
class Ranking:
    candidates: Candidates
    evidence: Evidence | None  # None if there are no candidates
    verdicts: Verdicts
    most_risk: Array | float = 1
    earlier: Ranking | None = None  # of the same candidates, which this one reviews
    rescored: tuple[Array, Mapping[str, Array]] | None = None  # those that a second ranker judged, and their features

    @property
    def confidence(self) -> Array:
        return self.verdicts.confidence

    @cached_property
    def chosen(self) -> Array:
        """Each token's best candidate, in order, however unsure, so that a higher gate only ever leaves edits out."""
        likely = np.flatnonzero((self.confidence >= _LEAST_CONFIDENCE) & (self.verdicts.risk <= self.most_risk))
        return self._winners(likely)

    @cached_property
    def draft(self) -> Candidates:
        """The edits that are likely, and leave little doubt that they keep the text's own spelling."""
        likely = np.flatnonzero((self.confidence >= 0.5) & (self.verdicts.risk <= _MOST_RISK_IN_DRAFT))
        return self.candidates.take(self._winners(likely))

    @property
    def likeliest(self) -> Array:
        """Those that are likelier to help than not, at any risk."""
        return self._winners(np.flatnonzero(self.confidence >= 0.5))

    def changes(self) -> list[Change]:
        return self._as_changes(self.chosen, self.confidence[self.chosen])

    def runners_up(self) -> list[Change]:
        others = np.setdiff1d(np.flatnonzero(self.confidence >= _LEAST_RUNNER_UP), self.chosen)
        return self._as_changes(others, self.confidence[others])

    def readings(self) -> Iterator[tuple[list[Change], float]]:
        """Every choice of one reading for each token, likeliest first. Rivals share a token by their odds."""
        contests = []
        for rivals in self._contests(np.flatnonzero(self.confidence >= _LEAST_ALTERNATIVE)):
            odds = [(self.confidence[each] / (1 - self.confidence[each]), each) for each in rivals] + [(1, -1)]
            total = sum(share for share, _ in odds)
            contests.append(sorted((-math.log(share / total), each) for share, each in odds))
        # A reading is the best one but for some contests, listed in order, in which it takes a later place.
        heap: list[tuple[float, tuple[tuple[int, int], ...]]] = [(sum(contest[0][0] for contest in contests), ())]
        while heap:
            cost, places = heapq.heappop(heap)
            taken = dict(places)
            picks = [contest[taken.get(number, 0)][1] for number, contest in enumerate(contests)]
            which = np.array(sorted(pick for pick in picks if pick >= 0), int)
            yield self._as_changes(which, self.confidence[which]), math.exp(-cost)
            last, place = places[-1] if places else (-1, 0)
            if places and place + 1 < len(contests[last]):
                heapq.heappush(
                    heap,
                    (cost + contests[last][place + 1][0] - contests[last][place][0], (*places[:-1], (last, place + 1))),
                )
            for number in range(last + 1, len(contests)):
                heapq.heappush(heap, (cost + contests[number][1][0] - contests[number][0][0], (*places, (number, 1))))

    def _winners(self, among: Array) -> Array:
        return np.array(sorted(rivals[0] for rivals in self._contests(among)), int)

    def _contests(self, among: Array) -> list[list[int]]:
        """Each winner, with the rivals that only it has beaten. A likely gain comes before a larger, unlikely one."""
        if not self.evidence:
            return []
        order = among[np.lexsort((-self.verdicts.gain[among] - self.confidence[among], self.confidence[among] < 0.5))]
        contests: dict[int, list[int]] = {}
        holder = [-1] * (self.evidence.stop.max() + 1)
        for candidate, first, stop in zip(
            order.tolist(), self.evidence.first[order].tolist(), self.evidence.stop[order].tolist()
        ):
            holders = set(holder[first : stop + 1])
            if holders == {-1}:
                contests[candidate] = [candidate]
                holder[first : stop + 1] = [candidate] * (stop + 1 - first)
            elif len(holders) == 1:
                contests[holder[first]].append(candidate)
        return list(contests.values())

    def _as_changes(self, which: Array, confidences: Array) -> list[Change]:
        found = self.candidates.take(which)
        return list(map(Change, found.start.tolist(), found.end.tolist(), found.after.texts(), confidences.tolist()))
