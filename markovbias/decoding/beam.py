"""Driving the beam kernel over a long input."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from .._core.beam import Beam
from .._core.lattice import Lattice
from .._core.machine import Machine
from ..runtime.arrays import Array
from ..runtime.blocks import map_blocks, spans
from .compiled import CompiledRules
from .lookahead import Lookahead
from .observed import Changes, Observed, Start
from .pruning import Pruning

OVERLAP = 64
"""How far a block's search runs into its neighbours, so that it has settled on the same path where they meet."""

BLOCK = 2**12
_UNPRUNED_BLOCK = 2**10
_LAST_RESORT_WIDTH = 2**12
_FOR_ALTERNATIVES = 4  # nats more, since the runners-up are wanted too


class Search(Protocol):
    def best(self, observed: Observed, rules: CompiledRules, n_jobs: int | None) -> Iterator[Changes]:
        """The best path's changes, a stretch at a time."""

    def readings(self, observed: Observed, rules: CompiledRules) -> Iterator[tuple[Changes, float]]:
        """Every path that the search kept, with its posterior, best first."""


@dataclass(frozen=True)
class BeamSearch:
    machine: Callable[[], Machine]  # a model's own, or one that mixes it with something else
    lookahead: Lookahead
    pruning: Pruning
    start: Start | None = None

    def best(self, observed: Observed, rules: CompiledRules, n_jobs: int | None) -> Iterator[Changes]:
        """Search fixed, overlapping blocks, so that memory is bounded and threads change nothing."""
        lattice_of = self.searcher(observed, rules)

        def search(block: slice) -> Changes:
            span = slice(max(block.start - OVERLAP, 0), block.stop + OVERLAP)
            lattice = lattice_of(span)
            clean, edits, confidence = lattice.edits_along(next(lattice.paths())[0], rules.margin)
            edits[:, :2] += span.start
            own = (block.start <= edits[:, 0]) & (edits[:, 0] < block.stop)
            return _changes(clean, edits[own], confidence[own])

        return map_blocks(search, spans(len(observed), BLOCK if self._is_pruned else _UNPRUNED_BLOCK), n_jobs)

    def readings(self, observed: Observed, rules: CompiledRules) -> Iterator[tuple[Changes, float]]:
        lattice = self.whole_lattice(observed, rules)
        for path, posterior in lattice.paths():
            yield _changes(*lattice.edits_along(path, rules.margin)), posterior

    def whole_lattice(self, observed: Observed, rules: CompiledRules) -> Lattice:
        return self.searcher(observed, rules, _FOR_ALTERNATIVES)(slice(0, len(observed)))

    def searcher(self, observed: Observed, rules: CompiledRules, widening: float = 0) -> Callable[[slice], Lattice]:
        """A function that any thread may call to search a span of the input."""
        costs = observed.model_costs
        costs = None if costs is None else costs + np.append(rules.keep_cost, np.float32(0)).take(observed.noisy)
        thresholds = self.pruning.thresholds(len(observed), rules, costs, self.lookahead.is_possible) + np.float32(
            widening
        )
        lookaheads, rows = (self.lookahead.along if self._is_pruned else self.lookahead.blank)(observed.kept)
        return lambda span: self._lattice(observed[span], rules, lookaheads, rows[span], thresholds[span.start :])

    def with_pruning(self, **options: float) -> BeamSearch:
        return replace(self, pruning=replace(self.pruning, **options))  # type: ignore[arg-type]

    @property
    def _is_pruned(self) -> bool:
        return self.pruning.width is None or self.pruning.threshold is not None

    def _lattice(
        self, observed: Observed, rules: CompiledRules, lookaheads: Array, rows: Array, thresholds: Array
    ) -> Lattice:
        # Where the model or the channel has zeros, a narrow beam can lose the only path.
        for is_last_resort in False, True:
            width = max(self.pruning.most_hypotheses, _LAST_RESORT_WIDTH * is_last_resort)
            thresholds = np.full(len(observed) + 1, np.inf, np.float32) if is_last_resort else thresholds
            machine = self.machine()
            first_state = machine.root if observed.offset else machine.start
            start = Start(np.array([first_state]), np.zeros(1)) if observed.offset or not self.start else self.start
            beam = Beam(machine, rules, observed, lookaheads, rows, width, thresholds, self.pruning.grace)
            found = beam.search(start.states.astype(np.int64), start.costs.astype(np.float32))
            if isinstance(found, Lattice):
                return found
            dead_end = found
        raise observed.unexplained(dead_end)


def _changes(clean: Array, edits: Array, confidence: Array) -> Changes:
    start, end, begin, stop = edits.T
    return Changes(start, end, begin, stop, confidence, clean)
