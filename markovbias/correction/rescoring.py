"""A second opinion, from a rescorer, on the candidates that the ranker is unsure of.

    ranking ─ draft ─ questions and proposals ─ second ranker ─ ranking

The second ranker sees the first one's verdicts, and the noisy-channel score under the rescorer:

    score = cost(the words as they stand | context) − cost(the reading | context) − the channel's cost
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ..runtime.arrays import Array, ranges
from ..runtime.blocks import batched, map_blocks
from .candidates import Candidates, allowed
from .confusions import Confusions
from .draft import PASSAGE, Draft
from .features import Evidence, Features
from .questioning import Answers, Questioner
from .ranker import Ranker, Verdicts, log_odds
from .ranking import Ranking
from .rescorers import Proposer, Rescorer
from .scan import Scan
from .skill import Skill

# These bound the work. Outside them a rescorer hardly ever changes the answer.
_DOUBTFUL = 0.02
_LEAST_CONFIDENCE, _SURE, _MOST_RIVALS = 0.01, 0.97, 4
# With more of the first ranker's features, the second does worse on a collection that it has not seen.
_SHARED_FEATURES = ["channel cost", "words, before", "words, after"]
_SHARED_FEATURES += [f"{kind} {side}" for kind in ("spaces", "stops", "commas") for side in ("removed", "added")]


@dataclass(frozen=True)
class Rescoring:
    rescorer: Rescorer
    ranker: Ranker
    skill: Skill

    def reviewed(
        self,
        scan: Scan,
        ranking: Ranking,
        judged: Callable[[Candidates], Ranking],
        confusions: Confusions,
        n_jobs: int | None,
        advance: Callable[[int], object],
    ) -> Ranking:
        """`judged` ranks any candidates as `ranking` was ranked. `advance` is told how many characters are done."""
        draft = Draft(scan, ranking.candidates.take(ranking.likeliest))
        if not draft.words:
            return ranking
        first, stop, fits = draft.places(ranking.candidates)
        doubtful = np.unique(first[fits & (ranking.confidence >= _DOUBTFUL)])
        if not len(doubtful):
            return ranking
        wanted = ranking.candidates.take(_undecided(ranking, len(draft.words), first, stop, fits))
        questioner = Questioner(self.rescorer, scan, draft, confusions, wanted)
        batches, parts = list(batched(draft.windows(doubtful), draft.size, PASSAGE // 2)), []
        steps = np.diff([0, *(draft.end[windows[-1].stop - 1] for windows in batches)]).tolist()
        for step, answers in zip(steps, map_blocks(questioner.answers, batches, n_jobs)):
            parts.append(answers)
            advance(step)
        answers = Answers.chained(parts)
        return self._judged(scan, ranking, answers, judged) if len(answers.of_words) else ranking

    def _judged(self, scan: Scan, plain: Ranking, answers: Answers, judged: Callable[[Candidates], Ranking]) -> Ranking:
        """A candidate that was not asked about keeps its verdict."""
        merged = allowed(scan, Candidates.chained([plain.candidates, answers.candidates]))
        first = plain if len(merged.start) == len(plain.candidates.start) else judged(merged)
        keys = merged.keys()
        order = keys.argsort()
        asked, old = (order[keys[order].searchsorted(each.keys())] for each in (answers.candidates, plain.candidates))
        verdicts = np.array(first.verdicts)
        verdicts[:, old] = plain.verdicts
        assert first.evidence
        features = dict(self._features(first.evidence, Verdicts(*verdicts), asked, answers))
        features["proposed"] = ~np.isin(asked, old)
        second = self.ranker.judge(self.ranker.matrix(features))
        # Where both would make an edit, it is enough that one of them finds it safe.
        is_agreed = ~features["proposed"] & (features["first confidence"] >= 0)
        first_risk = np.where(is_agreed, Verdicts(*verdicts).risk[asked], 1)
        verdicts[:, asked] = second._replace(risk=np.minimum(second.risk, first_risk))
        return replace(first, verdicts=Verdicts(*verdicts), earlier=None, rescored=(asked, features))

    def _features(self, evidence: Evidence, first: Verdicts, asked: Array, answers: Answers) -> Features:
        def for_all(values: Array, otherwise: Array | float) -> Array:
            spread = np.zeros(len(first.gain)) + otherwise
            spread[asked] = values
            return spread

        yield from ((name, evidence.features[name][asked]) for name in _SHARED_FEATURES)
        logits = {name: log_odds(getattr(first, name)) for name in ("confidence", "rightness", "risk")}
        yield from ((f"first {name}", values[asked]) for name, values in logits.items())
        yield "first gain", first.gain[asked]
        yield "first rightness, behind the best", evidence.rivals.behind_the_best(logits["rightness"])[asked]

        following = answers.with_following - answers.of_words
        for column, side in enumerate(("before", "after")):
            yield f"rescorer's cost, {side}", answers.of_words[:, column].clip(0, 60)
            yield f"rescorer's cost of what follows, {side}", following[:, column].clip(0, 60)
        costs = {"words": answers.of_words, "context": answers.with_following, "neighbours": answers.with_neighbours}
        for name, both in costs.items():
            gain = (both[:, 0] - both[:, 1]).clip(-25, 45)
            score = for_all(gain - evidence.features["channel cost"][asked], -np.inf)
            yield f"rescorer's gain with the {name}", gain
            yield f"rescorer's score with the {name}", score[asked].clip(-20, 30)
            yield (
                f"rescorer's score with the {name}, behind the best",
                evidence.rivals.behind_the_best(score.clip(-99))[asked],
            )
        odds = np.exp(score.clip(-30, 30))
        posterior = (odds / (1 + evidence.rivals.total(odds)))[asked]
        yield "rescorer's posterior", posterior
        others = evidence.other_errors(for_all(posterior, first.confidence))
        yield from ((f"{name}, by the rescorer", values[asked]) for name, values in others)

        yield (
            "rescorer's advantage",
            (evidence.features["model cost in the passage"][asked] - answers.of_passage).clip(-2, 2),
        )
        yield "rescorer proposes", np.full(len(asked), isinstance(self.rescorer, Proposer))
        yield from (
            (f"rescorer's {name} in the exam", np.full(len(asked), x)) for name, x in self.skill._asdict().items()
        )


def _undecided(ranking: Ranking, n_words: int, first: Array, stop: Array, fits: Array) -> Array:
    """The likeliest few readings of each word of which the ranker is not sure, given the candidates' places."""
    confidence, is_sure = ranking.confidence, (ranking.verdicts.rightness >= _SURE) & fits
    is_settled = np.zeros(n_words + 1, bool)
    is_settled[ranges(first[is_sure], (stop - first)[is_sure])] = True
    open_ones = np.flatnonzero(fits & (confidence >= _LEAST_CONFIDENCE) & ~is_settled[first])
    order = open_ones[np.lexsort((-confidence[open_ones], first[open_ones]))]
    return np.sort(order[np.arange(len(order)) - first[order].searchsorted(first[order]) < _MOST_RIVALS])
