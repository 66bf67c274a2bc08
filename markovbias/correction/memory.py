"""What reviewers have settled: changes that are never made again, repairs that always are, and the ranker's biases."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain

import numpy as np

from ..languages.lexicon import WORD
from ..runtime.errors import require
from ..runtime.storage import Record, checked_floats
from .ranker import log_odds, logistic
from .ranking import Ranking
from .scan import Scan
from .strings import Strings
from .view import Change
from .word_pairs import WordPair, changed_part, word_pair

_CONFIDENCE = 0.99  # of a repair that a reviewer made to the same non-word


@dataclass(frozen=True)
class Memory:
    """All of it is as the search reads text, but for the words that repairs write."""

    rejected: frozenset[WordPair] = frozenset()
    repairs: Mapping[str, str] = field(default_factory=dict)
    words: str = ""  # that reviewers kept or gave
    biases: Mapping[tuple[str, str], float] = field(default_factory=dict)  # in log-odds, by the part that changes

    def __bool__(self) -> bool:
        return bool(self.rejected or self.repairs or self.words)

    def to_record(self) -> Record:
        pairs = {
            "rejected": sorted(self.rejected),
            "repairs": sorted(self.repairs.items()),
            "biased": list(self.biases),
        }
        return pairs | {"words": self.words, "biases": np.array(list(self.biases.values()), np.float32)}

    @staticmethod
    def from_record(record: Record | None) -> Memory:
        if not record:
            return Memory()
        rejected, repairs, biased = ([(a, b) for a, b in record[name]] for name in ("rejected", "repairs", "biased"))
        texts = [record["words"], *chain(*rejected, *repairs, *biased)]
        require(all(isinstance(text, str) and "\n" not in text for text in texts), "its reviewers' words are wrong")
        biases = checked_floats(record, "biases", (len(biased),)).tolist()
        return Memory(frozenset(rejected), dict(repairs), record["words"], dict(zip(biased, biases)))

    def biased(self, scan: Scan, ranking: Ranking) -> Ranking:
        if not self.biases:
            return ranking
        found, verdicts, text = ranking.candidates, ranking.verdicts, scan.view.text
        kinds = zip(map(text.__getitem__, map(slice, found.start.tolist(), found.end.tolist())), found.after.texts())
        bias = np.array([self.biases.get(kind, 0) for kind in kinds], float)
        confidence, risk = (
            np.where(bias, logistic(log_odds(p) + sign * bias).round(6), p)
            for p, sign in ((verdicts.confidence, 1), (verdicts.risk, -1))
        )
        return replace(ranking, verdicts=verdicts._replace(confidence=confidence, risk=risk))

    def applied(self, scan: Scan, changes: list[Change]) -> list[Change]:
        if not self:
            return changes
        repairs, is_repaired = list(self._repairs_in(scan)), np.zeros(len(scan.points), bool)
        for start, end, _, _ in repairs:
            is_repaired[start:end] = True
        kept = [each for each in changes if not is_repaired[each.start - 1 : each.end + 1].any()]
        return sorted(
            [*(each for each in kept if self.allows(scan, each)), *(_trimmed(scan, each) for each in repairs)]
        )

    def allows(self, scan: Scan, change: Change) -> bool:
        if not self.rejected:
            return True
        text, (start, end, after, _) = scan.view.text, change
        first, stop = _breaks_around(scan, start, end)
        return word_pair(text[first:stop], text[first:start] + after + text[end:stop]) not in self.rejected

    @cached_property
    def _by_first_word(self) -> dict[int, list[tuple[str, int]]]:
        """Each text to repair, longest first, with where its first word starts."""
        found = defaultdict[int, list[tuple[str, int]]](list)
        for before in sorted(self.repairs, key=len, reverse=True):
            if word := WORD.search(before):
                found[int(Strings.of([word[0].lower()]).hashes()[0])].append((before, word.start()))
        return found

    def _repairs_in(self, scan: Scan) -> Iterator[Change]:
        text, done = scan.view.text, 0
        is_first = np.isin(scan.word_hash, np.fromiter(self._by_first_word, np.uint64))
        for at, key in zip(scan.word_start[is_first].tolist(), scan.word_hash[is_first].tolist()):
            for before, lead in self._by_first_word[key]:
                start, end = at - lead, at - lead + len(before)
                if start < done or not text.startswith(before, start) or scan.protected[start:end].any():
                    continue
                first, stop = _breaks_around(scan, start, end)
                if not (scan.in_word[first:start].any() or scan.in_word[end:stop].any()):
                    yield Change(start, end, self.repairs[before], _CONFIDENCE)
                    done = stop + 1


def _breaks_around(scan: Scan, start: int, end: int) -> list[int]:
    return list(scan.breaks[scan.breaks.searchsorted([start, end]) - [1, 0]].tolist())


def _trimmed(scan: Scan, change: Change) -> Change:
    head, before, after = changed_part(scan.view.text[change.start : change.end], change.after)
    return Change(change.start + head, change.start + head + len(before), after, change.confidence)
