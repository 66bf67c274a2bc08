"""Real text under a channel that is known exactly: a user's rules, or lost spaces or accents.

There is nothing to estimate and no candidate to doubt, so an edit's confidence is its posterior in the lattice. A first
pass shows the document's own names and phrases, which the second has as a cache beside the model.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ..data.sequences import code_points
from ..decoding.beam import BeamSearch, Search
from ..decoding.chunks import CHUNKS_AHEAD, Chunk
from ..decoding.compiled import CompiledRules
from ..decoding.edits import Edit
from ..decoding.lattice import Lattice
from ..decoding.observed import Changes, Observed
from ..decoding.rules import RuleSet
from ..languages.catalogue import UNKNOWN
from ..models.automaton import Automaton
from ..runtime.blocks import map_blocks
from .cache import Cache
from .experience import Experience, Experiences
from .placement import Placement, text_lattice
from .predictor import UNSEEN_COST, Predictor, codes_of
from .protection import Protection
from .view import Change, TextView
from .vocabulary import Vocabulary

_FIRST_PASS_WIDENING = -3.0  # it only has to get most words right
_CACHE_TRUST = (
    0.04  # for each further character of context; it is low, since a first pass repeats its own wrong guesses
)
_MOST_FAMILIAR_WORDS = 2**12

# Of keeping a character that the model lacks and a rule produces. It must outweigh even a repair that the model lacks.
_NOISE_COST = 3 * UNSEEN_COST


@dataclass(frozen=True)
class Restoration:
    predictor: Predictor
    rules: RuleSet
    is_loss: bool  # then each document shows what share of the losable characters it has lost
    search: Search
    protection: Protection
    trusted_text: str
    collection: Experiences = field(default_factory=Experiences)

    def edits(self, chunks: Iterable[Chunk], n_jobs: int | None) -> Iterator[tuple[Chunk, list[Edit]]]:
        def read(chunk: Chunk) -> tuple[Chunk, list[Edit]]:
            view, search, observed, rules = self._prepared(chunk, n_jobs)
            return chunk, Placement(view, 0).edits(self._changes(view, search.best(observed, rules, n_jobs)), chunk)

        return map_blocks(read, chunks, n_jobs, CHUNKS_AHEAD)

    def readings(self, chunk: Chunk, n_jobs: int | None) -> Iterator[tuple[list[Edit], float]]:
        view, search, observed, rules = self._prepared(chunk, n_jobs)
        for found, posterior in search.readings(observed, rules):
            yield Placement(view, 0).edits(self._changes(view, [found]), chunk), posterior

    def lattice(self, chunk: Chunk, n_jobs: int | None) -> Lattice:
        view, search, observed, rules = self._prepared(chunk, n_jobs)
        assert isinstance(search, BeamSearch)
        return text_lattice(view, search, observed, rules, self.predictor)

    def experience_of(self, chunk: Chunk, earlier: Experiences, n_jobs: int | None) -> Experiences:
        view = TextView([chunk.data], self.predictor.style)
        words = Vocabulary.of(self._first_pass(view, *self._observed(view, n_jobs), n_jobs))
        return Experiences({UNKNOWN: Experience(words=words)})

    def knowing(self, collection: Experiences) -> Restoration:
        return replace(self, collection=collection)

    def _prepared(self, chunk: Chunk, n_jobs: int | None) -> tuple[TextView, Search, Observed, CompiledRules]:
        view, search = TextView([chunk.data], self.predictor.style), self.search
        observed, rules = self._observed(view, n_jobs)
        if isinstance(search, BeamSearch) and isinstance(model := self.predictor.model, Automaton):
            # A cache ignores what it sees once, so known text goes in several times.
            text = self._first_pass(view, observed, rules, n_jobs) + 4 * self._familiar_text
            codes = codes_of(code_points(text), self.predictor.alphabet)
            search = replace(search, machine=Cache.of(model, codes, _CACHE_TRUST, n_jobs).machine)
        return view, search, observed, rules

    @cached_property
    def _familiar_text(self) -> str:
        common = self.collection[UNKNOWN].words.counts.most_common(_MOST_FAMILIAR_WORDS)
        return " ".join(word for word, count in common if count >= 3) + self.trusted_text

    def _observed(self, view: TextView, n_jobs: int | None) -> tuple[Observed, CompiledRules]:
        rules, frequencies, kept = self.rules, self.predictor.frequencies, self.predictor.codes(view.points)
        if self.is_loss:
            text = view.text.strip()
            losable = sorted({rules.symbols[code] for code in rules.clean[:, 0].tolist()} & frequencies.keys())
            expected = len(text) * sum(map(frequencies.__getitem__, losable))
            share = np.clip(1 - sum(map(text.count, losable)) / (expected + 1e-9), 0.01, 1)
            rules = replace(rules, probability=rules.probability * share)
        compiled = CompiledRules.of(rules, self.predictor.alphabet, 1, _NOISE_COST, set(view.text))
        costs = self.predictor.costs(kept, n_jobs) if isinstance(self.predictor.model, Automaton) else None
        edit_cost = np.where(self.protection.mask(view), np.float32(np.inf), np.float32(0))
        return Observed(codes_of(view.points, compiled.alphabet), kept.clip(-1), edit_cost, 0, costs), compiled

    def _first_pass(self, view: TextView, observed: Observed, rules: CompiledRules, n_jobs: int | None) -> str:
        search = (
            self.search.with_pruning(widening=_FIRST_PASS_WIDENING)
            if isinstance(self.search, BeamSearch)
            else self.search
        )
        parts, done = list[str](), 0
        for start, end, after, confidence in self._changes(view, search.best(observed, rules, n_jobs)):
            if confidence is None or confidence >= 0.5:
                parts += view.text[done:start], after
                done = end
        return "".join(parts) + view.text[done:]

    def _changes(self, view: TextView, stretches: Iterable[Changes]) -> list[Change]:
        """In characters, each cut down to what differs."""
        text, changes, done = view.text, [], 0
        for found in stretches:
            clean = self.predictor.alphabet.decode(found.clean.clip(0))
            confidences = [None] * len(found.start) if found.confidence is None else found.confidence.tolist()
            spans = (array.tolist() for array in (found.start, found.end, found.begin, found.stop))
            for start, end, begin, stop, confidence in zip(*spans, confidences):
                while start < end and begin < stop and text[end - 1] == clean[stop - 1]:
                    end, stop = end - 1, stop - 1
                while start < end and begin < stop and text[start] == clean[begin]:
                    start, begin = start + 1, begin + 1
                if start >= done and (start < end or begin < stop):
                    changes.append(Change(start, end, clean[begin:stop], confidence))
                    done = end
        return changes
