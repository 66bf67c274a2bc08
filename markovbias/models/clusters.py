"""What a prediction machine counts, and the hierarchy of clusters that its smoothing backs off through."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from .._core.trie import arcs_on
from ..runtime.arrays import Array, bounds_of
from ..runtime.blocks import map_blocks, spans
from ..runtime.errors import require
from ..runtime.storage import Record, checked_integers
from .counts import CountTree
from .quantizer import Centres

_BRANCHING = 3
_MOVES_PER_BLOCK = 2**20


def tally(keys: Array, counts: Array) -> tuple[Array, Array, Array]:
    """The distinct keys, the sum of `counts` for each, and where each key went."""
    distinct, place = np.unique(keys, return_inverse=True)
    return distinct, np.bincount(place, counts, len(distinct)).astype(np.int32), place.astype(np.int32)


def _summed(tallies: Iterable[tuple[Array, Array]]) -> tuple[Array, Array]:
    """Tallies wait until they outweigh the total so far, so that each key is merged only a few times."""
    held: list[tuple[Array, Array]] = []
    for each in tallies:
        held.append(each)
        if sum(len(keys) for keys, _ in held[1:]) > max(len(held[0][0]), _MOVES_PER_BLOCK):
            held = [_merged(held)]
    return _merged(held)


def _merged(tallies: list[tuple[Array, Array]]) -> tuple[Array, Array]:
    """Add up counts of sorted keys. A stable sort only has to merge such runs."""
    keys, counts = map(np.concatenate, zip(*tallies))
    order = np.argsort(keys, stable=True)
    keys = keys.take(order)
    firsts = np.flatnonzero(np.diff(keys, prepend=-1))
    return keys.take(firsts), np.add.reduceat(counts.take(order), firsts, dtype=np.int32)


@dataclass(frozen=True)
class Moves:
    """How often each symbol took the state from one cluster to another. Every table and automaton is a sum of these."""

    source: Array
    symbol: Array
    target: Array
    count: Array
    from_start: Array  # how many of the count were a sequence's first symbol

    @staticmethod
    def of(codes: Array, clusters: Array, n_clusters: int, n_symbols: int, n_jobs: int | None) -> Moves:
        require(n_clusters**2 * n_symbols < 2**63, "there are too many contexts for an alphabet of this size")

        def keys_at(before: slice | Array, after: slice | Array) -> Array:
            keys = clusters[before] * np.int64(n_symbols)
            keys += codes[after]
            keys *= n_clusters
            keys += clusters[after]
            return np.asarray(keys[codes[after] >= 0])

        def count_all(block: slice) -> tuple[Array, Array]:
            return np.unique(keys_at(block, slice(block.start + 1, block.stop + 1)), return_counts=True)

        def count_firsts(block: slice) -> tuple[Array, Array]:
            starts = block.start + np.flatnonzero(codes[block] < 0)
            return np.unique(keys_at(starts, starts + 1), return_counts=True)

        blocks = spans(len(codes) - 1, _MOVES_PER_BLOCK)
        keys, counts = _summed(map_blocks(count_all, blocks, n_jobs))
        first_keys, first_counts = _summed(map_blocks(count_firsts, blocks, n_jobs))
        from_start = np.zeros_like(counts)
        from_start[np.searchsorted(keys, first_keys)] = first_counts
        source, symbol, target = np.array(np.unravel_index(keys, (n_clusters, n_symbols, n_clusters)), np.int32)
        return Moves(source, symbol, target, counts, from_start)

    def to_record(self) -> Record:
        return dict(vars(self))

    @staticmethod
    def from_record(record: Record, n_clusters: int, n_symbols: int) -> Moves:
        count = checked_integers(record, "count")
        limits = {"source": n_clusters, "symbol": n_symbols, "target": n_clusters, "from_start": 2**31}
        arrays = {name: checked_integers(record, name, len(count), below=limit) for name, limit in limits.items()}
        require(count.min() > 0 and count.sum() < 2**31 and np.all(arrays["from_start"] <= count), "a count is wrong")
        return Moves(count=count, **arrays)


def coarser_clusters(centres: Array, n_jobs: int | None) -> list[Array]:
    """For each level from the coarsest, every cluster's parent in the level above.

    Centres come in the order of their seeds, so a level is simply the first third of the next.
    """
    parents = []
    while len(centres) >= 2 * _BRANCHING:
        coarser = centres[: len(centres) // _BRANCHING]
        parents.append(Centres(coarser).assign(centres, n_jobs)[0])
        centres = coarser
    return [np.zeros(len(centres), np.int32), *reversed(parents)]


def cluster_tree(cluster: Array, symbol: Array, count: Array, parents: list[Array], n_symbols: int) -> CountTree:
    """The counts of symbols in clusters, summed up through `parents`. The clusters are the tree's last level."""
    levels = bounds_of(np.array([1, *map(len, parents)]))
    link = np.concatenate([[0], *(start + parent for start, parent in zip(levels, parents))], dtype=np.int32)
    state = cluster + levels[-2]
    by_level = []
    for _ in levels[1:]:
        keys, count, place = tally(state * np.int64(n_symbols) + symbol, count)
        state, symbol = np.array(np.divmod(keys, n_symbols), np.int32)
        by_level.append((state, symbol, count, place))
        state = link[state]
    states, symbols, counts, places = zip(*reversed(by_level))
    first_arcs = bounds_of(np.array(list(map(len, states))))
    shorter = [np.arange(len(states[0])), *(start + place for start, place in zip(first_arcs, places[:-1]))]
    first = bounds_of(np.bincount(np.concatenate(states), minlength=len(link)))
    by_arc = (np.concatenate(parts, dtype=np.int32) for parts in (symbols, counts, shorter))
    return CountTree(n_symbols, levels, link, first, *by_arc)


def retrace(tree: CountTree, codes: Array, clusters: Array, places: Array) -> tuple[Array, Array]:
    """The state and the arc of a cluster tree at which the training symbol at each of the `places` was counted."""
    states = clusters.take(places - 1) + tree.levels[-2]
    return states, arcs_on(tree.first, tree.symbol, states, codes.take(places))
