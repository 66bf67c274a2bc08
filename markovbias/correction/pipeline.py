"""Repairing real text.

    text ─ normalise ─ adapt ─ decode ─ rank ─ edits

Adapting is expectation maximisation: a part of the text is decoded and ranked, each candidate counts towards its rules
by its confidence, and the channel is updated by those counts. Ranking is done twice where there is enough text: the
first makes a draft, and the second has that as its context, and as the sample of the text's own language.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from ..data.sequences import code_points, text_of
from ..decoding.beam import BLOCK, BeamSearch
from ..decoding.chunks import Chunk
from ..decoding.compiled import CompiledRules
from ..decoding.edits import Edit
from ..decoding.lattice import Lattice
from ..decoding.rules import MAX_SPAN
from ..languages.lexicon import Lexicon
from .candidates import RARE_WORD, Candidates, allowed, beam_readings, observed_of, word_readings
from .confusions import ConfusionCounts, Confusions, Spelling
from .experience import Experience
from .features import Evidence, Knowledge
from .house_style import without_house_style
from .idiom import Idiom
from .memory import Memory
from .placement import Placement, text_lattice
from .predictor import UNSEEN_COST, Predictor
from .protection import Protection
from .ranker import Ranker, Verdicts
from .ranking import Ranking
from .scan import Scan
from .view import Change, TextView
from .vocabulary import Vocabulary
lazy from .rescoring import Rescoring
lazy from .suggestions import suggestions

LEAST_TO_ADAPT = 2**10  # characters; in fewer, the ranker's features say all that there is to learn
# The gate on risk is fitted to our models and lists. With a user's model, or towards a rare word of the user's, few
# repairs ever look as safe as it demands.
LOOSE_RISK = 1 / 3
_ROUNDS = 2**14, 2**15, 2**15  # characters that each round of adapting reads
_WELL_SEEN = 2**16  # characters after which one round keeps the channel up to date
_LEAST_WEIGHT = 0.2
_VISIBLE = 0.6  # the share of a text's errors that are found
_FLOOR = 0.3  # of the channel that a document starts with, since its next page may be printed otherwise


@dataclass(frozen=True)
class _Rules:
    confusions: Confusions
    compiled: CompiledRules


@dataclass(frozen=True)
class Pipeline:
    predictor: Predictor
    lexicon: Lexicon | None
    confusions: Confusions
    strength: float  # of `confusions`, as a prior
    ranker: Ranker
    search: BeamSearch
    protection: Protection = field(default_factory=Protection)
    trusted: Vocabulary = field(default_factory=Vocabulary)
    most_risk: float = 1  # of breaking a word that was right
    collection: Experience = field(default_factory=Experience)
    has_corpus: bool = True  # whether the model knows how words follow each other, or only how they are spelled
    is_taught: bool = False  # by pairs, which have shown which marks are misread
    rescoring: Rescoring | None = None
    memory: Memory = field(default_factory=Memory)

    def read(
        self, chunk: Chunk, earlier: Experience, n_jobs: int | None
    ) -> tuple[list[Edit], Callable[[], Experience]]:
        """A chunk's edits, and a function that gives what it teaches."""
        scan, plain, rescored = self._ranked([chunk], earlier, n_jobs)
        ranking = self.memory.biased(scan, rescored())
        edits = Placement(scan.view, 0).edits(self._changes(scan, ranking), chunk)
        if chunk.wants_suggestions:
            edits += suggestions(scan, ranking, chunk, self.trusted, self.memory)
        return edits, partial(self._experience, scan, plain)

    def experience_of(self, chunk: Chunk, earlier: Experience, n_jobs: int | None) -> Experience:
        """Only what it teaches, in which the rescorer has no part."""
        return self._experience(*self._ranked([chunk], earlier, n_jobs)[:2])

    def edits_of_each(self, chunks: Sequence[Chunk]) -> list[list[Edit]]:
        """Of documents that are too short to adapt to. They go through each stage together."""
        scan, ranking = self.ranked(chunks, Experience(), 1)
        changes = defaultdict[int, list[Change]](list)
        for change in self._changes(scan, self.memory.biased(scan, ranking)):
            changes[int(scan.document[change.start])].append(change)
        return [
            Placement(scan.view, number).edits(changes[number], chunk) if number in changes else []
            for number, chunk in enumerate(chunks)
        ]

    def readings(self, chunk: Chunk, n_jobs: int | None) -> Iterator[tuple[list[Edit], float]]:
        scan, ranking = self.ranked([chunk], Experience(), n_jobs)
        return ((Placement(scan.view, 0).edits(changes, chunk), p) for changes, p in ranking.readings())

    def lattice(self, chunk: Chunk, n_jobs: int | None) -> Lattice:
        scan = self._scan([chunk], n_jobs)
        rules = self._adapted(scan, Experience(), self._knowledge(scan, Experience()), n_jobs).compiled
        return text_lattice(scan.view, self.search, observed_of(scan, rules), rules, self.predictor)

    def ranked(self, chunks: Sequence[Chunk], earlier: Experience, n_jobs: int | None) -> tuple[Scan, Ranking]:
        scan, _, rescored = self._ranked(chunks, earlier, n_jobs)
        return scan, rescored()

    def _ranked(
        self, chunks: Sequence[Chunk], earlier: Experience, n_jobs: int | None
    ) -> tuple[Scan, Ranking, Callable[[], Ranking]]:
        """The ranking without the rescorer, and a function that gives it with."""
        scan = self._scan(chunks, n_jobs)
        known = self._knowledge(scan, earlier)
        rules = self._adapted(scan, earlier, known, n_jobs)
        found, judged = self._searched(scan, _blocks(scan), rules, known, n_jobs)
        first = judged(found)
        idiom = first.evidence and self._idiom(scan, first, earlier, n_jobs)

        def reviewed(ranking: Ranking) -> Ranking:
            if not (idiom and ranking.evidence):
                return ranking
            evidence = ranking.evidence.reviewed(first.draft, ranking.confidence, idiom)
            return replace(self._judged(ranking.candidates, evidence), earlier=ranking)

        def rescored() -> Ranking:
            if not self.rescoring:
                return plain
            return self.rescoring.reviewed(
                scan, plain, lambda found: reviewed(judged(found)), rules.confusions, n_jobs, chunks[0].advance
            )

        return scan, (plain := reviewed(first)), rescored

    def _changes(self, scan: Scan, ranking: Ranking) -> list[Change]:
        changes = ranking.changes()
        return self.memory.applied(scan, changes if self.is_taught else without_house_style(scan, changes))

    def _scan(self, chunks: Sequence[Chunk], n_jobs: int | None) -> Scan:
        view = TextView([chunk.data for chunk in chunks], self.predictor.style)
        return Scan(
            view, self.predictor, self.lexicon, self.protection, [chunk.confidences for chunk in chunks], n_jobs
        )

    def _knowledge(self, scan: Scan, earlier: Experience) -> Knowledge:
        words = self.trusted, earlier.words, self.collection.words, self._vocabularies(scan, earlier)
        return Knowledge(self.predictor, self.has_corpus, self.lexicon, self.confusions, *words)

    def _idiom(self, scan: Scan, first: Ranking, earlier: Experience, n_jobs: int | None) -> Idiom | None:
        """A collection's text may hold the document, so the two are never put together."""
        is_enough = len(scan.view.documents[0]) >= _WELL_SEEN
        if len(self.collection.text) >= LEAST_TO_ADAPT and not is_enough:
            return self._collections_idiom
        if not (earlier.text or _is_long(scan)):
            return None
        before = code_points("" if is_enough else earlier.text).astype(np.uint32)
        return Idiom.of(np.append(before, first.draft.made_to(scan.points)), self.predictor, n_jobs)

    @cached_property
    def _collections_idiom(self) -> Idiom:
        return Idiom.of(code_points(self.collection.text).astype(np.uint32), self.predictor, 1)

    def _vocabularies(self, scan: Scan, earlier: Experience) -> list[Lexicon]:
        """Those to look for words in. A word of noisy text must recur before it is suggested."""
        read = [self.collection.words, earlier.words, *([Vocabulary.of(scan.view.text)] if _is_long(scan) else [])]
        found = [words.own_words(self.lexicon, 2) for words in read if words.counts]
        found += [self.trusted.own_words(self.lexicon, 1)] if self.trusted.counts else []
        return [self.lexicon, *found] if self.lexicon else found

    def _adapted(self, scan: Scan, earlier: Experience, known: Knowledge, n_jobs: int | None) -> _Rules:
        seen = self.collection.errors + earlier.errors if earlier.errors else self.collection.errors
        blocks = _blocks(scan)
        rules = self._rules_after(seen, scan) if earlier.errors else self._first_rules
        is_informed = seen.chances_of("") >= _WELL_SEEN
        for number, length in enumerate(_ROUNDS[-1 if is_informed else 0 :] if _is_long(scan) else ()):
            stride = -(-len(blocks) * BLOCK // length)
            some = blocks[number % stride :: stride]
            found, judged = self._searched(scan, some, rules, known, n_jobs)
            counts = self._counts(scan, judged(found), some)
            rules = self._rules_after(seen + counts, scan)
            if not counts.errors:
                break
        return rules

    @cached_property
    def _first_rules(self) -> _Rules:
        return self._rules_after(self.collection.errors, None)

    def _rules_after(self, counts: ConfusionCounts, scan: Scan | None) -> _Rules:
        confusions = self.confusions.updated(counts, self.strength, _FLOOR, _VISIBLE)
        present = set(text_of(np.unique(scan.points))) if scan else None
        return _Rules(
            confusions, CompiledRules.of(confusions.rule_set(), self.predictor.alphabet, 1, UNSEEN_COST, present)
        )

    def _searched(
        self, scan: Scan, blocks: list[slice], rules: _Rules, known: Knowledge, n_jobs: int | None
    ) -> tuple[Candidates, Callable[[Candidates], Ranking]]:
        """The candidates in these blocks, and a function that ranks them, or any others."""
        is_searched = np.zeros(len(scan.points), bool)
        for block in blocks:
            is_searched[block] = True
        of_beam, best = beam_readings(scan, blocks, self.search, rules.compiled, self.predictor.spelling, n_jobs)
        of_words = word_readings(scan, is_searched, known.searched, rules.confusions, bool(self.lexicon), n_jobs)

        def judged(found: Candidates) -> Ranking:
            if not len(found.start):
                return Ranking(found, None, Verdicts(*np.empty((4, 0))))
            return self._judged(found, Evidence(scan, found, best, is_searched, rules.confusions, known))

        return allowed(scan, Candidates.chained([of_beam, of_words])), judged

    def _judged(self, found: Candidates, evidence: Evidence) -> Ranking:
        features = evidence.features
        is_users_word = (features["count in trusted text, after"] > 0) & (
            features["rarest listed word, after"] > RARE_WORD
        )
        most_risk = np.where(is_users_word, max(self.most_risk, LOOSE_RISK), self.most_risk)
        return Ranking(found, evidence, self.ranker.judge(self.ranker.matrix(features)), most_risk)

    def _counts(self, scan: Scan, ranking: Ranking, blocks: list[slice]) -> ConfusionCounts:
        """A change that recurs in one word, which the text never has otherwise, may be its spelling. It counts less."""
        errors = defaultdict[Spelling, float](float)
        if evidence := ranking.evidence:
            is_variant = evidence.features["commoner in the document"] > 0
            weights = ranking.verdicts.rightness / np.where(is_variant, 1, np.sqrt(evidence.repeats))
            noisy, clean = text_of(evidence.noisy.points), text_of(evidence.clean.points)
            # Rival readings share errors, and each counts once, with the weight of the surest.
            rows = evidence.errors[weights[evidence.errors[:, 0]] > _LEAST_WEIGHT]
            of_place = dict[tuple[int, Spelling], float]()
            for (candidate, _, a, b, c, d), token in zip(
                rows.tolist(), (evidence.noisy_start - evidence.noisy.start)[rows[:, 0]].tolist()
            ):
                if max(b - a, d - c) <= MAX_SPAN:
                    place = token + a, (clean[c:d], noisy[a:b])
                    of_place[place] = max(of_place.get(place, 0), weights[candidate])
            for (_, sides), weight in of_place.items():
                errors[sides] += weight
        return ConfusionCounts.of(dict(errors), np.concatenate([scan.points[block] for block in blocks]))

    def _experience(self, scan: Scan, ranking: Ranking) -> Experience:
        draft = text_of(ranking.draft.made_to(scan.points))
        return Experience(self._counts(scan, ranking, _blocks(scan)), Vocabulary.of(scan.view.text), draft)


def _is_long(scan: Scan) -> bool:
    return len(scan.view.documents[0]) >= LEAST_TO_ADAPT


def _blocks(scan: Scan) -> list[slice]:
    return [
        slice(at, min(at + BLOCK, end)) for start, end in scan.view.spans.tolist() for at in range(start, end, BLOCK)
    ]
