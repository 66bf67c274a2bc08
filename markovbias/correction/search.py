"""Driving the beam kernel over a long input."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from .._core.beam import Beam
from .._core.lattice import Lattice
from .._core.machine import Machine
from ..models.automaton import Automaton
from ..models.base import Model
from ..runtime.arrays import Array
from ..runtime.blocks import map_blocks, spans
from ..runtime.errors import NoPathError
from .outlook import Outlook, at_stake
from .rules import CompiledRules

OVERLAP = 64
"""How far a block's search runs into its neighbours, so that it has settled on the same path where they meet."""

_BLOCK = 2**12
_UNPRUNED_BLOCK = 2**10
_DEFAULT_WIDTH = 512  # the threshold does the pruning; this only bounds the worst case
_LAST_RESORT_WIDTH = 2**12


@dataclass(frozen=True)
class Observed:
    """An input as the decoders see it."""

    noisy: Array  # in the channel's codes
    kept: Array  # in the model's codes
    edit_cost: Array  # on top of a rule's cost, for editing each symbol; infinite where it is protected
    offset: int = 0  # of the first symbol in the whole input
    model_costs: Array | None = None  # of `kept`, if the beam is to be wide only where they are high

    def __len__(self) -> int:
        return len(self.noisy)

    def __getitem__(self, span: slice) -> "Observed":
        return Observed(self.noisy[span], self.kept[span], self.edit_cost[span], self.offset + span.start)

    def unexplained(self, position: int) -> NoPathError:
        return NoPathError(
            f"no sequence that the model allows explains the input at position {self.offset + position}; "
            "use a smoothed model, or a channel that allows more errors"
        )


@dataclass(frozen=True)
class Changes:
    """Change i replaces the symbols start[i]..end[i] by clean[begin[i]:stop[i]]."""

    start: Array
    end: Array
    begin: Array
    stop: Array
    confidence: Array | None
    clean: Array


@dataclass(frozen=True)
class Start:
    """The states that a sequence may start in, with their costs."""

    states: Array
    costs: Array


class Search(Protocol):
    def best(self, observed: Observed, rules: CompiledRules, n_jobs: int | None) -> Iterator[Changes]:
        """The best path's changes, a stretch at a time."""

    def readings(self, observed: Observed, rules: CompiledRules) -> Iterator[tuple[Changes, float]]:
        """Every path that the search kept, with its posterior, best first."""


@dataclass(frozen=True)
class BeamSearch:
    model: Model
    machine: Callable[[], Machine]  # the model's own, or one that mixes it with something else
    outlook: Outlook
    width: int | None
    threshold: float | None
    start: Start | None = None
    widening: float = 0  # is added to a threshold that follows the input's `model_costs`
    grace: float = 0  # how far past the threshold the reading that changes nothing may go

    def best(self, observed: Observed, rules: CompiledRules, n_jobs: int | None) -> Iterator[Changes]:
        """Search fixed, overlapping blocks, so that memory is bounded and threads change nothing."""
        thresholds = self._thresholds(observed, rules)
        pruned = thresholds[0] < np.inf
        outlooks, rows = self.outlook.along(observed.kept) if pruned else self.outlook.blank(observed.kept)

        def search(block: slice) -> Changes:
            span = slice(max(block.start - OVERLAP, 0), block.stop + OVERLAP)
            lattice = self._lattice(observed[span], rules, outlooks, rows[span], thresholds[span.start :])
            clean, edits, confidence = lattice.edits_along(next(lattice.paths())[0], rules.margin)
            edits[:, :2] += span.start
            own = (block.start <= edits[:, 0]) & (edits[:, 0] < block.stop)
            return _changes(clean, edits[own], confidence[own])

        return map_blocks(search, spans(len(observed), _BLOCK if pruned else _UNPRUNED_BLOCK), n_jobs)

    def readings(self, observed: Observed, rules: CompiledRules) -> Iterator[tuple[Changes, float]]:
        lattice = self._lattice(
            observed, rules, *self.outlook.along(observed.kept), self._thresholds(observed, rules) + 4
        )
        for path, posterior in lattice.paths():
            yield _changes(*lattice.edits_along(path, rules.margin)), posterior

    def _thresholds(self, observed: Observed, rules: CompiledRules) -> Array:
        """By default, enough for a typical edit to survive until the input bears it out, or can no longer do so."""
        if self.threshold is not None or self.width is not None:
            return np.full(len(observed) + 1, self.threshold or np.inf, np.float32)
        if observed.model_costs is None:
            even = max(rules.typical_edit_cost + 2.5, 8) + (0 if isinstance(self.model, Automaton) else 3.5)
            return np.full(len(observed) + 1, even, np.float32)
        stakes = at_stake(observed.model_costs + np.append(rules.keep_cost, np.float32(0)).take(observed.noisy))
        widest = max(rules.typical_edit_cost + 4, 10)
        return np.asarray(np.minimum(3 + 0.55 * stakes, widest) + self.widening, np.float32).clip(0.1)

    def _lattice(
        self, observed: Observed, rules: CompiledRules, outlooks: Array, rows: Array, thresholds: Array
    ) -> Lattice:
        # Where the model or the channel has zeros, a narrow beam can lose the only path.
        for is_last_resort in False, True:
            width = max(self.width or 0, _LAST_RESORT_WIDTH) if is_last_resort else self.width or _DEFAULT_WIDTH
            thresholds = np.full(len(observed) + 1, np.inf, np.float32) if is_last_resort else thresholds
            machine = self.machine()
            first_state = machine.root if observed.offset else machine.start
            start = Start(np.array([first_state]), np.zeros(1)) if observed.offset or not self.start else self.start
            beam = Beam(machine, rules, observed, outlooks, rows, width, thresholds, self.grace)
            found = beam.search(start.states.astype(np.int64), start.costs.astype(np.float32))
            if isinstance(found, Lattice):
                return found
            dead_end = found
        raise observed.unexplained(dead_end)


def _changes(clean: Array, edits: Array, confidence: Array) -> Changes:
    start, end, begin, stop = edits.T
    return Changes(start, end, begin, stop, confidence, clean)
