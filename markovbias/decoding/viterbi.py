"""Driving the exact decoder, in bounded memory."""

import math
from collections.abc import Iterator

import numpy as np

from .._core.viterbi import TILE, Trellis
from ..data.sequences import UNKNOWN
from ..models.automaton import FiniteModel, Graph
from ..runtime.arrays import Array, bounds_of
from ..runtime.blocks import spans
from ..runtime.errors import require
from ..runtime.threads import stop_if_abandoned
from .compiled import CompiledRules
from .observed import Changes, Observed, Start

MAX_SIZE = 2**24
"""The most states times symbols that are decoded exactly."""

_SCORES_PER_SEGMENT = 2**23
_ARCS_PER_CALL = 2**28


class ViterbiSearch:
    def __init__(self, model: FiniteModel, start: Start | None) -> None:
        self._n_symbols = len(model.alphabet_)
        require(
            model.n_states * self._n_symbols <= MAX_SIZE,
            f"{model.n_states:,} states times {self._n_symbols:,} symbols is over the limit of {MAX_SIZE:,} "
            'for exact Viterbi; use search="beam"',
        )
        graph, machine = model.graph(), model.machine()
        self._emissions, self._steps_per_call = graph.emissions, max(_ARCS_PER_CALL // len(graph.cost), 1)
        order = np.argsort(graph.states)
        start = start or Start(np.array([machine.start]), np.zeros(1))
        root, *starts = order[np.searchsorted(graph.states, [machine.root, *start.states], sorter=order)]
        self._initial = np.full(-(-len(order) // TILE) * TILE, np.inf, np.float32)
        self._initial[starts] = start.costs
        self._tiles = _tile(graph, root, self._n_symbols if graph.emissions is None else len(graph.emissions))

    def readings(self, observed: Observed, rules: CompiledRules) -> Iterator[tuple[Changes, float]]:
        raise ValueError('exact Viterbi keeps only the best reading; use search="beam" for alternatives')

    def best(self, observed: Observed, rules: CompiledRules, n_jobs: int | None) -> Iterator[Changes]:
        """Keep the scores only where segments start, and work each segment out again on the way back."""
        pairs = (np.where(observed.edit_cost < np.inf, observed.noisy, UNKNOWN) + np.int64(1)) << 32 | observed.kept + 1
        pairs, rows = np.unique(pairs, return_inverse=True)
        rows = rows.astype(np.int32)
        tables = (self._label_costs(rules, (pair >> 32) - 1, (pair & 0xFFFFFFFF) - 1) for pair in pairs.tolist())
        label_costs, label_symbols = map(np.array, zip(*tables))

        segments = spans(len(rows), max(_SCORES_PER_SEGMENT // len(self._initial), math.isqrt(len(rows))))
        scores = np.full((segments[0].stop + 1, len(self._initial)), np.inf, np.float32)
        trellis = Trellis(*self._tiles)

        def fill(segment: slice, checkpoint: Array) -> Array:
            scores[0] = checkpoint
            for part in spans(segment.stop - segment.start, self._steps_per_call):
                stop_if_abandoned()
                n_explained = trellis.forward(label_costs, rows[segment][part], scores[part.start :])
                if part.start + n_explained < part.stop:
                    raise observed.unexplained(segment.start + part.start + n_explained)
            last: Array = scores[segment.stop - segment.start].copy()
            return last

        checkpoints = [self._initial]
        for segment in segments:
            checkpoints.append(fill(segment, checkpoints[-1]))
        state, labels = int(checkpoints.pop().argmin()), np.empty(len(rows), np.int32)
        for segment, checkpoint in zip(reversed(segments), reversed(checkpoints)):
            if segment is not segments[-1]:
                fill(segment, checkpoint)
            state = trellis.backward(label_costs, rows[segment], scores, state, labels[segment])

        clean = label_symbols[rows, labels]
        changed = np.flatnonzero(clean != observed.kept)
        yield Changes(changed, changed + 1, changed, changed + 1, None, clean)

    def _label_costs(self, rules: CompiledRules, noisy: int, kept: int) -> tuple[Array, Array]:
        """For one noisy symbol, each label's least cost and the clean symbol that has it."""
        costs = rules.substitution_costs(noisy, kept, self._n_symbols)
        symbols = np.arange(self._n_symbols, dtype=np.int32)
        label_costs = costs[:-1]
        if self._emissions is not None:
            joint = self._emissions + label_costs
            label_costs, symbols = joint.min(axis=1), symbols[joint.argmin(axis=1)]
        return np.append(label_costs, costs[-1] + rules.unknown_cost), np.append(symbols, np.int32(-1))


def _tile(graph: Graph, root: int, unknown_label: int) -> tuple[Array, ...]:
    """Arrange the arcs for the kernel, with one more from every state to the root for a symbol that is unknown."""
    n_states = len(graph.states)
    possible = graph.cost < np.inf
    source = np.append(graph.source[possible], np.arange(n_states))
    target = np.append(graph.target[possible], np.full(n_states, root)).astype(np.int64)
    label = np.append(graph.label[possible], np.full(n_states, unknown_label))
    cost = np.append(graph.cost[possible], np.zeros(n_states))

    groups, group = np.unique(target * (unknown_label + 1) + label, return_inverse=True)
    tiles, tile = np.unique(group * n_states + source // TILE * TILE, return_inverse=True)
    tile_costs = np.full((len(tiles), TILE), np.inf, np.float32)
    tile_costs[tile, source % TILE] = cost
    return (
        bounds_of(np.bincount(groups // (unknown_label + 1), minlength=n_states)),
        (groups % (unknown_label + 1)).astype(np.int32),
        bounds_of(np.bincount(tiles // n_states)),
        (tiles % n_states).astype(np.int32),
        tile_costs,
    )
