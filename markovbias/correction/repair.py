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

from .._core.machine import Machine
from ..data.alphabet import Alphabet
from ..data.sequences import code_points
from ..models.automaton import Automaton
from ..models.base import Model
from ..runtime.arrays import Array
from ..runtime.blocks import map_blocks, side_by_side
from ..runtime.errors import require
from .cache import Cache
from .channel import Channel
from .chapters import CHAPTERS_AHEAD, Chapter, waves
from .edits import Edit
from .evidence import WORD, Experience, calibrated, confidence_costs, local_costs
from .glyphs import NOISE
from .judge import judged
from .prior import MODEL_WEIGHT, Prior
from .protection import Protection, is_gibberish
from .rules import CompiledRules
from .ruletable import RuleTable
from .script import Script, codes_of
from .search import BeamSearch, Changes, Observed, Search
from .tallies import ErrorCounts
from .text import Change, Style, TextView

_DRAFT_WIDENING, _UNTAUGHT_DRAFT_WIDENING, _FINAL_WIDENING = -3.0, -1.0, 0.3
_GRACE = 10.0
_LEAST_TO_ADJUST = 2**13  # characters, for a learned channel
_LEAST_FOR_THREADS = 2**12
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
    model_costs: Array | None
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
        self._model, self._channel = model, channel
        self._search = replace(search, grace=_GRACE) if isinstance(search, BeamSearch) else search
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
            for chapter, edits, lesson in map_blocks(partial(read, document), wave, n_jobs, CHAPTERS_AHEAD):
                document = document.after([lesson])
                yield chapter, edits

    def readings(self, chapter: Chapter, n_jobs: int | None) -> Iterator[tuple[list[Edit], float]]:
        study = self._study(chapter, Experience(), n_jobs)
        for found, posterior in study.search.readings(study.observed, study.rules.compiled):
            yield study.draft.view.edits(self._changes(study, [found]), chapter), posterior

    def lesson(self, chapter: Chapter, earlier: Experience, n_jobs: int | None) -> Experience:
        """What a chapter of a collection teaches, after the `earlier` ones."""
        return self._draft(chapter, earlier.counts, earlier, Experience(), n_jobs).lesson()

    def _best_changes(self, study: _Study, n_jobs: int | None) -> list[Change]:
        return self._changes(study, study.search.best(study.observed, study.rules.compiled, n_jobs))

    def _changes(self, study: _Study, stretches: Iterable[Changes]) -> list[Change]:
        """Each stretch is weighed up while other threads search the next."""
        text, changes = study.draft.view.text, list[Change]()
        for found in stretches:
            trimmed = self._script.changes(text, found, changes[-1].end if changes else 0)
            weighed = calibrated(text, trimmed, study.draft.count, study.rules.probability_of)
            changes += judged(text, weighed, self._channel._judge) if self._channel else weighed
        return changes

    def _draft(
        self, chapter: Chapter, seen: ErrorCounts, document: Experience, collection: Experience, n_jobs: int | None
    ) -> _Draft:
        if not isinstance(chapter.data, str):
            raise ValueError(f"the model reads characters, so pass a string, not a {type(chapter.data).__name__}")
        view, n_jobs = TextView(chapter.data, self._script.style), _threads_for(chapter, n_jobs)
        text, kept = view.text, self._script.kept(view)
        scanned, model_costs = side_by_side(
            lambda: (Counter(WORD.findall(text)), self._protection.mask(view)),
            lambda: self._model._costs(kept, n_jobs) if isinstance(self._model, Automaton) else None,
            n_jobs,
        )
        words, protected = scanned
        if model_costs is not None and not (self._channel and self._channel._style == "loss"):
            protected |= is_gibberish(model_costs, self._script.alphabet.log_size)
        edit_cost = np.where(protected, np.float32(np.inf), np.float32(0))

        def count(word: str) -> int:  # the document may be one of the collection, so their counts are not added
            return max(document.words.get(word, 0) + words.get(word, 0), collection.words.get(word, 0))

        draft = _Draft(view, kept, model_costs, edit_cost, words, count)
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
        seen, search, n_jobs = self.collection.counts + document.counts, self._search, _threads_for(chapter, n_jobs)
        draft = self._draft(chapter, seen, document, self.collection, n_jobs)
        if not isinstance(search, BeamSearch):
            return self._prepared(draft, seen, search)

        edit_cost, machine = side_by_side(
            partial(self._edit_costs, chapter, draft, seen, n_jobs),
            partial(self._cached, draft, document, n_jobs),
            n_jobs,
        )
        search = replace(search, machine=machine or search.machine, widening=_FINAL_WIDENING)
        return self._prepared(replace(draft, edit_cost=edit_cost), seen, search)

    def _edit_costs(self, chapter: Chapter, draft: _Draft, seen: ErrorCounts, n_jobs: int | None) -> Array:
        """Edits are cheap where errors are likely."""
        view, costs = draft.view, draft.edit_cost.copy()
        if usual_rate := self._channel.error_rate if self._channel else (seen + draft.counts).error_rate:
            costs += local_costs(view.text, draft.changes, usual_rate) / self._model_weight
        if chapter.confidences is not None and len(chapter.confidences):
            confidences = chapter.confidences.take(view.start, mode="clip")
            costs += confidence_costs(view.text, draft.changes, confidences) / self._model_weight
        if not self._channel and isinstance(self._model, Automaton):
            costs += _FOREIGN_COST * self._script.is_foreign(draft.text, self._model, n_jobs)
        return costs

    def _cached(self, draft: _Draft, document: Experience, n_jobs: int | None) -> Callable[[], Machine] | None:
        """The model mixed with a cache of the text. That ignores what it sees once, so known text goes in twice."""
        if not isinstance(self._model, Automaton):
            return None
        known = f"{self.collection.familiar_words} {document.familiar_words}{self._trusted_text}"
        codes = codes_of(code_points(draft.text + 2 * known), self._script.alphabet)
        return Cache.of(self._model, codes, self._cache_trust, n_jobs).machine

    def _prepared(self, draft: _Draft, seen: ErrorCounts, search: Search) -> _Study:
        rules = self._rules_for(draft.view, seen + draft.counts)
        noisy = codes_of(draft.view.points, rules.compiled.alphabet)
        return _Study(draft, Observed(noisy, draft.kept, draft.edit_cost, 0, draft.model_costs), rules, search)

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


def _threads_for(chapter: Chapter, n_jobs: int | None) -> int | None:
    return n_jobs if len(chapter.data) > _LEAST_FOR_THREADS else 1


def _applied(text: str, changes: list[Change]) -> str:
    parts, done = [""], 0
    for start, end, after, confidence in changes:
        if confidence and confidence >= 0.5:
            parts += text[done:start], after
            done = end
    return "".join(parts) + text[done:]
