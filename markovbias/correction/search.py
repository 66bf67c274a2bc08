"""Driving the beam kernel over a long input."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from .._core.beam import Beam
from .._core.lattice import Lattice
from ..arrays import Array
from ..blocks import map_blocks, spans
from ..errors import NoPathError
from ..models.base import Model
from .outlook import no_outlooks, outlooks
from .rules import CompiledRules

OVERLAP = 64
"""How far a block's search runs into its neighbours, so that it has settled on the same path where they meet."""

_BLOCK = 2**12
_UNPRUNED_BLOCK = 2**10
_LAST_RESORT_WIDTH = 2**12


@dataclass(frozen=True)
class Observed:
    """An input as the decoders see it."""

    noisy: Array  # in the channel's codes
    kept: Array  # in the model's codes
    edit_cost: Array  # on top of a rule's cost, for editing each symbol; infinite where it is protected
    offset: int = 0  # of the first symbol in the whole input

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


Search: TypeAlias = Callable[[Observed, int | None], Changes]
"""Decodes an input on some number of threads."""


@dataclass(frozen=True)
class Start:
    """The states that a sequence may start in, with their costs."""

    states: Array
    costs: Array


@dataclass(frozen=True)
class BeamSearch:
    model: Model
    rules: CompiledRules
    width: int
    threshold: float
    start: Start | None = None
    merge: bool = True

    def __call__(self, observed: Observed, n_jobs: int | None) -> Changes:
        """Search fixed, overlapping blocks, so that memory is bounded and threads change nothing."""
        margin = 0 if self.rules.only_substitutes else 1
        outlook, rows = (outlooks if self.threshold < np.inf else no_outlooks)(self.model, observed.kept)

        def search(block: slice) -> tuple[Array, Array, Array]:
            begin = max(block.start - OVERLAP, 0)
            span = slice(begin, block.stop + OVERLAP)
            clean, edits, confidence = self._lattice(observed[span], outlook, rows[span]).best_edits(margin)
            edits[:, :2] += begin
            own = (block.start <= edits[:, 0]) & (edits[:, 0] < block.stop)
            return clean, edits[own], confidence[own]

        blocks = spans(len(observed), _BLOCK if self.threshold < np.inf else _UNPRUNED_BLOCK)
        cleans, edits, confidences = zip(*map_blocks(search, blocks, n_jobs))
        for of_block, n_before in zip(edits[1:], np.cumsum([len(clean) for clean in cleans])):
            of_block[:, 2:] += n_before
        start, end, begin, stop = np.concatenate(edits).T
        return Changes(start, end, begin, stop, np.concatenate(confidences), np.concatenate(cleans))

    def _lattice(self, observed: Observed, outlook: Array, rows: Array) -> Lattice:
        # Where the model or the channel has zeros, a narrow beam can lose the only path.
        for width, threshold in (self.width, self.threshold), (max(self.width, _LAST_RESORT_WIDTH), np.inf):
            machine = self.model._machine(self.merge)
            first_state = machine.root if observed.offset else machine.start
            start = Start(np.array([first_state]), np.zeros(1)) if observed.offset or not self.start else self.start
            beam = Beam(machine, self.rules, observed, outlook, rows, width, threshold)
            found = beam.search(start.states.astype(np.int64), start.costs.astype(np.float32))
            if isinstance(found, Lattice):
                return found
            dead_end = found
        raise observed.unexplained(dead_end)
