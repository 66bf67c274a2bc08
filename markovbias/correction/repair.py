"""Repairing real text without harming it.

Each chapter is searched twice. The draft shows how and where the document was misread, and what its own names and
phrases are. The final search uses all of that.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from ..alphabet import Alphabet
from ..arrays import Array
from ..blocks import map_blocks
from ..errors import require
from ..models.automaton import Automaton
from ..models.base import Model
from ..sequences import code_points
from .cache import Cache
from .channel import Channel
from .chapters import CHAPTERS_AHEAD, Chapter, waves
from .edits import Edit
from .evidence import WORD, Experience, calibrated, confidence_costs, local_costs
from .glyphs import NOISE
from .judge import judged
from .prior import MODEL_WEIGHT, Prior
from .protection import Protection
from .rules import CompiledRules
from .ruletable import RuleTable
from .script import Script, codes_of
from .search import BeamSearch, Changes, Observed, Search
from .tallies import ErrorCounts
from .text import Change, Style, TextView

_DRAFT_WIDENING, _UNTAUGHT_DRAFT_WIDENING, _FINAL_WIDENING = -3.0, -1.0, 0.3
_LEAST_TO_ADJUST = 2**13  # characters, for a learned channel
_FIRST_ROUNDS = 3
_WELL_SEEN = 2**16  # characters after which one draft of each chapter keeps the channel up to date
_NOISE_COST = 14.0  # of keeping a symbol that the model has never seen
_FOREIGN_COST = 10.0  # on every edit, if even the draft is not in the model's language
_MAX_TRUSTED_TEXT = 2**17


@dataclass(frozen=True)
class _Rules:
    compiled: CompiledRules
    table: RuleTable
    probability: Array

    def probability_of(self, clean: str, noisy: str) -> float:
        row = self.table.row.get((clean, noisy))
        return 0 if row is None else float(self.probability[row])


@dataclass(frozen=True)
class _Draft:
    """A chapter after its first search."""

    view: TextView
    kept: Array
    edit_cost: Array
    words: Counter[str]
    count: Callable[[str], int]  # how often a word has been read
    text: str = ""
    changes: Sequence[Change] = ()
    counts: ErrorCounts = field(default_factory=ErrorCounts)

    def lesson(self) -> Experience:
        return Experience(self.counts, self.words, Counter(WORD.findall(self.text)))


@dataclass(frozen=True)
class _Study:
    """A chapter, ready for a search."""

    draft: _Draft
    observed: Observed
    rules: _Rules
    search: Search


class TextDecoder:
    """`collection` is the experience that every document starts with."""

    def __init__(
        self,
        model: Model,
        channel: Channel | None,
        search: Search,
        words: Iterable[str],
        sample: str,
        patterns: tuple[re.Pattern[str], ...],
    ) -> None:
        self._model, self._channel, self._search = model, channel, search
        given = channel._rules if channel else None
        is_text = given is None or Alphabet(given.symbols).kind == "char"
        require(is_text, "the model reads characters, but the channel's rules are for other symbols")
        noise = NOISE if given is None else [char for char, native in zip(given.symbols, given.native) if not native]
        self._script = Script(model, noise)
        self._source = (
            Prior(self._script.frequencies)
            if given is None
            else self._compile(RuleTable.of(given), given.probability, given.keep)
        )

        trusted = TextView(" ".join([*words, sample]), Style()).text
        self._trusted_text = TextView(trusted[:_MAX_TRUSTED_TEXT], self._script.style).text * 2
        is_loss = channel is not None and channel._style == "loss"  # then a known word may still lack something
        self._cache_trust = 0.04 if is_loss else 0.08  # a draft repeats its own wrong guesses at what was lost
        self._protection = Protection(
            patterns,
            frozenset(() if is_loss else WORD.findall(trusted.lower())),
            cautious=channel is None,
            has_spaces=not (is_loss and given and " " in given.symbols),
            false_marks=channel._false_marks if channel else frozenset(),
        )
        self.collection = Experience()

    def edits(self, chapters: Iterable[Chapter], n_jobs: int | None) -> Iterator[tuple[Chapter, list[Edit]]]:
        def read(earlier: Experience, chapter: Chapter) -> tuple[Chapter, list[Edit], Experience]:
            study = self._study(chapter, earlier, n_jobs)
            edits = study.draft.view.edits(self._best_changes(study, n_jobs), chapter)
            return chapter, edits, Experience() if chapter.is_last else study.draft.lesson()

        document = Experience()
        for wave in waves(chapters):
            lessons = []
            for chapter, edits, lesson in map_blocks(partial(read, document), wave, n_jobs, CHAPTERS_AHEAD):
                lessons.append(lesson)
                yield chapter, edits
            document = document.after(lessons)

    def readings(self, chapter: Chapter, n_jobs: int | None) -> Iterator[tuple[list[Edit], float]]:
        study = self._study(chapter, Experience(), n_jobs)
        for found, posterior in study.search.readings(study.observed, study.rules.compiled):
            yield study.draft.view.edits(self._changes(study, found), chapter), posterior

    def lesson(self, chapter: Chapter, earlier: Experience, n_jobs: int | None) -> Experience:
        """What a chapter of a collection teaches, after the `earlier` ones."""
        return self._draft(chapter, earlier.counts, earlier, Experience(), n_jobs).lesson()

    def _best_changes(self, study: _Study, n_jobs: int | None) -> list[Change]:
        return self._changes(study, study.search.best(study.observed, study.rules.compiled, n_jobs))

    def _changes(self, study: _Study, found: Changes) -> list[Change]:
        text = study.draft.view.text
        changes = calibrated(text, self._script.changes(text, found), study.draft.count, study.rules.probability_of)
        return judged(text, changes, self._channel._judge) if self._channel else changes

    def _draft(
        self, chapter: Chapter, seen: ErrorCounts, document: Experience, collection: Experience, n_jobs: int | None
    ) -> _Draft:
        if not isinstance(chapter.data, str):
            raise ValueError(f"the model reads characters, so pass a string, not a {type(chapter.data).__name__}")
        view = TextView(chapter.data, self._script.style)
        text, words = view.text, Counter(WORD.findall(view.text))
        edit_cost = np.where(self._protection.mask(view), np.float32(np.inf), np.float32(0))

        def count(word: str) -> int:  # the document may be one of the collection, so their counts are not added
            return max(document.words[word] + words[word], collection.words[word])

        draft = _Draft(view, self._script.kept(view), edit_cost, words, count)
        if not isinstance(self._search, BeamSearch):
            return draft
        is_untaught = isinstance(self._source, Prior)
        search = replace(self._search, widening=_UNTAUGHT_DRAFT_WIDENING if is_untaught else _DRAFT_WIDENING)
        for _ in range(_FIRST_ROUNDS if is_untaught and seen.chances[""] < _WELL_SEEN else 1):
            changes = self._best_changes(self._prepared(draft, seen, search), n_jobs)
            draft = replace(draft, text=_applied(text, changes), changes=changes)
            if is_untaught or len(text) >= _LEAST_TO_ADJUST:
                counts = ErrorCounts.of(text, draft.text, changes, self._source.table.clean_sides)
                if counts == draft.counts:
                    break
                draft = replace(draft, counts=counts)
        return draft

    def _study(self, chapter: Chapter, document: Experience, n_jobs: int | None) -> _Study:
        """Draft a chapter, and prepare its final search with what the draft shows."""
        seen, search = self.collection.counts + document.counts, self._search
        draft = self._draft(chapter, seen, document, self.collection, n_jobs)
        if not isinstance(search, BeamSearch):
            return self._prepared(draft, seen, search)

        view, edit_cost = draft.view, draft.edit_cost.copy()
        if usual_rate := self._channel.error_rate if self._channel else (seen + draft.counts).error_rate:
            edit_cost += local_costs(view.text, draft.changes, usual_rate) / self._model_weight
        if chapter.confidences is not None and len(chapter.confidences):
            confidences = chapter.confidences.take(view.start, mode="clip")
            edit_cost += confidence_costs(view.text, draft.changes, confidences) / self._model_weight
        if isinstance(self._model, Automaton):
            if isinstance(self._source, Prior) and self._script.is_foreign(draft.text, self._model):
                edit_cost += _FOREIGN_COST
            known = f"{self.collection.familiar_words} {document.familiar_words}{self._trusted_text}"
            points = code_points(draft.text + 2 * known)  # the cache ignores what it sees once
            cache = Cache.of(self._model, codes_of(points, self._script.alphabet), self._cache_trust)
            search = replace(search, machine=cache.machine)
        return self._prepared(replace(draft, edit_cost=edit_cost), seen, replace(search, widening=_FINAL_WIDENING))

    def _prepared(self, draft: _Draft, seen: ErrorCounts, search: Search) -> _Study:
        rules = self._rules_for(draft.view, seen + draft.counts)
        noisy = codes_of(draft.view.points, rules.compiled.alphabet)
        return _Study(draft, Observed(noisy, draft.kept, draft.edit_cost), rules, search)

    def _rules_for(self, view: TextView, seen: ErrorCounts) -> _Rules:
        if isinstance(self._source, Prior):
            return self._compile(*self._source.posterior(seen, view.characters), view.characters)
        assert self._channel
        table, text = self._source.table, view.text
        if self._channel._style == "loss":
            # The share of the losable symbols that is missing, next to what the model expects.
            losable = table.clean_sides.keys() & self._script.frequencies.keys()
            expected = len(text) * sum(self._script.frequencies[char] for char in sorted(losable))
            rate = np.clip(1 - sum(map(text[1:-1].count, losable)) / (expected + 1e-9), 0.01, 1)
            return self._compile(table, table.rules.probability * rate, table.rules.keep, view.characters)
        if seen.chances and self._channel.error_rate:
            return self._compile(table, seen.adjusted(table), table.rules.keep, view.characters)
        return self._source

    @property
    def _model_weight(self) -> float:
        return self._channel.model_weight if self._channel else MODEL_WEIGHT

    def _compile(self, table: RuleTable, probability: Array, keep: Array, present: set[str] | None = None) -> _Rules:
        rules = replace(table.rules, probability=probability, keep=keep)
        compiled = CompiledRules.of(rules, self._script.alphabet, self._model_weight, _NOISE_COST, present)
        return _Rules(compiled, table, probability)


def _applied(text: str, changes: list[Change]) -> str:
    parts, done = [""], 0
    for start, end, after, confidence in changes:
        if confidence and confidence >= 0.5:
            parts += text[done:start], after
            done = end
    return "".join(parts) + text[done:]
