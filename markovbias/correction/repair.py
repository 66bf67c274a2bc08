"""Repairing real text without harming it.

Each chapter is searched twice. The draft shows how and where the document was misread, and what its own names and
phrases are. The final search uses all of that.
"""

import copy
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from ..arrays import Array
from ..models.automaton import Automaton
from ..models.base import Model
from ..sequences import code_points
from .cache import Cache
from .channel import Channel
from .chapters import Chapter
from .edits import Edit
from .evidence import WORD, Experience, calibrated, confidence_costs, local_costs
from .glyphs import NOISE
from .prior import MODEL_WEIGHT, ErrorCounts, Prior
from .protection import Protection
from .rules import CompiledRules
from .ruleset import RuleSet
from .script import Script, codes_of
from .search import BeamSearch, Changes, Observed, Search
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
    sides: list[tuple[str, str]]
    probabilities: dict[tuple[str, str], float]

    @cached_property
    def clean_sides(self) -> set[str]:
        return {clean for clean, _ in self.sides}


@dataclass(frozen=True)
class _Study:
    """A chapter, ready for its final search."""

    view: TextView
    observed: Observed
    rules: _Rules
    search: Search
    count: Callable[[str], int]  # how often a word has been read


class TextDecoder:
    """Gathers one document's experience, so `for_document` makes a copy for each."""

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
        noise = NOISE if given is None else [char for char, native in zip(given.symbols, given.native) if not native]
        self._script = Script(model, noise)
        self._source = Prior(self._script.frequencies) if given is None else self._compile(given)

        trusted = TextView(" ".join([*words, sample]), Style()).text
        self._trusted_text = TextView(trusted[:_MAX_TRUSTED_TEXT], self._script.style).text * 2
        is_loss = channel is not None and channel._style == "loss"  # then a known word may still lack something
        self._cache_trust = 0.04 if is_loss else 0.08  # a draft repeats its own wrong guesses at what was lost
        self._protection = Protection(
            patterns,
            frozenset(() if is_loss else WORD.findall(trusted.lower())),
            cautious=channel is None,
            has_spaces=not (is_loss and given and " " in given.symbols),
        )
        self._collection, self._collection_text, self._document = Experience(), "", Experience()

    def for_document(self) -> Self:
        fresh = copy.copy(self)
        fresh._document = Experience()
        return fresh

    def adapted(self, chapters: Iterable[Chapter], n_jobs: int | None) -> Self:
        """A decoder that starts every document with what these chapters teach."""
        learner = copy.copy(self)
        learner._collection, learner._document = Experience(), copy.deepcopy(self._collection)
        for chapter in chapters:
            learner._study(chapter, n_jobs)
        learner._collection, learner._collection_text = learner._document, learner._document.familiar_words()
        return learner.for_document()

    def edits(self, chapter: Chapter, n_jobs: int | None) -> list[Edit]:
        study = self._study(chapter, n_jobs)
        return study.view.edits(self._best_changes(study, n_jobs), chapter)

    def readings(self, chapter: Chapter, n_jobs: int | None) -> Iterator[tuple[list[Edit], float]]:
        study = self._study(chapter, n_jobs)
        for found, posterior in study.search.readings(study.observed, study.rules.compiled):
            yield study.view.edits(self._changes(study, found), chapter), posterior

    def _best_changes(self, study: _Study, n_jobs: int | None) -> list[Change]:
        return self._changes(study, study.search.best(study.observed, study.rules.compiled, n_jobs))

    def _changes(self, study: _Study, found: Changes) -> list[Change]:
        text = study.view.text
        return calibrated(text, self._script.changes(text, found), study.count, study.rules.probabilities)

    def _study(self, chapter: Chapter, n_jobs: int | None) -> _Study:
        """Draft a chapter, and learn from the draft."""
        if not isinstance(chapter.data, str):
            raise ValueError(f"the model reads characters, so pass a string, not a {type(chapter.data).__name__}")
        view, search = TextView(chapter.data, self._script.style), self._search
        text, kept, words = view.text, self._script.kept(view), Counter(WORD.findall(view.text))
        edit_cost = np.where(self._protection.mask(view), np.float32(np.inf), np.float32(0))
        seen, counts, document_words = (
            self._collection.counts + self._document.counts,
            ErrorCounts(),
            self._document.words + words,
        )

        def study(search: Search) -> _Study:
            rules = self._rules_for(text, seen + counts)
            observed = Observed(codes_of(view.points, rules.compiled.alphabet), kept, edit_cost)
            # The document may be one of the collection, so their counts are not added.
            return _Study(
                view, observed, rules, search, lambda word: max(document_words[word], self._collection.words[word])
            )

        if not isinstance(search, BeamSearch):
            return study(search)
        is_untaught = isinstance(self._source, Prior)
        drafting = replace(search, widening=_UNTAUGHT_DRAFT_WIDENING if is_untaught else _DRAFT_WIDENING)
        for _ in range(_FIRST_ROUNDS if is_untaught and seen.chances[""] < _WELL_SEEN else 1):
            changes = self._best_changes(study(drafting), n_jobs)
            draft = _applied(text, changes)
            if is_untaught or len(text) >= _LEAST_TO_ADJUST:
                counts = ErrorCounts.of(text, draft, changes, self._source.clean_sides)
        known = f"{self._collection_text} {self._document.familiar_words()}{self._trusted_text}"
        self._document.learn(words, draft, counts)

        if usual_rate := self._channel.error_rate if self._channel else (seen + counts).error_rate:
            edit_cost += local_costs(text, changes, usual_rate) / self._model_weight
        if is_untaught and isinstance(self._model, Automaton) and self._script.is_foreign(draft, self._model):
            edit_cost += _FOREIGN_COST
        if chapter.confidences is not None and len(chapter.confidences):
            edit_cost += (
                confidence_costs(text, changes, chapter.confidences.take(view.start, mode="clip")) / self._model_weight
            )
        if isinstance(self._model, Automaton):  # the cache ignores what it sees once, so known text goes in twice
            cache = Cache.of(
                self._model, codes_of(code_points(draft + 2 * known), self._script.alphabet), self._cache_trust
            )
            search = replace(search, machine=cache.machine)
        return study(replace(search, widening=_FINAL_WIDENING))

    def _rules_for(self, text: str, seen: ErrorCounts) -> _Rules:
        if isinstance(self._source, Prior):
            return self._compile(seen.rule_set(self._source, set(text)))
        assert self._channel and self._channel._rules
        given = self._channel._rules
        if self._channel._style != "loss":
            if not (seen.chances and self._channel.error_rate):
                return self._source
            return self._compile(given, seen.adjusted(self._source.sides, given.probability), self._source.sides)
        # The share of the losable symbols that is missing, next to what the model expects.
        losable = self._source.clean_sides & self._script.frequencies.keys()
        expected = len(text) * sum(self._script.frequencies[char] for char in sorted(losable))
        rate = np.clip(1 - sum(map(text[1:-1].count, losable)) / (expected + 1e-9), 0.01, 1)
        return self._compile(given, given.probability * rate, self._source.sides)

    @property
    def _model_weight(self) -> float:
        return self._channel.model_weight if self._channel else MODEL_WEIGHT

    def _compile(
        self, rule_set: RuleSet, probability: Array | None = None, sides: list[tuple[str, str]] | None = None
    ) -> _Rules:
        """Compile a set of rules, or the same rules again with other probabilities."""
        rule_set = rule_set if probability is None else replace(rule_set, probability=probability)
        sides = sides or [("".join(clean), "".join(noisy)) for clean, noisy in rule_set.sides()]
        compiled = CompiledRules.of(rule_set, self._script.alphabet, self._model_weight, _NOISE_COST)
        return _Rules(compiled, sides, dict(zip(sides, rule_set.probability.tolist())))


def _applied(text: str, changes: list[Change]) -> str:
    parts, done = [""], 0
    for start, end, after, confidence in changes:
        if confidence and confidence >= 0.5:
            parts += text[done:start], after
            done = end
    return "".join(parts) + text[done:]
