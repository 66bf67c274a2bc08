"""k-means++ on several threads.

Many seeds are drawn in a few regions of space, each by itself. In k-means++ a region gains seeds in proportion to its
squared distances, so each keeps a clock that ticks at that rate, and the seeds are put in the order of their times.
"""

from functools import partial

import numpy as np

from .._core.kmeans import Seeder
from ..runtime import vectors
from ..runtime.arrays import Array
from ..runtime.blocks import map_blocks, run_blocks

_HALVINGS = 2
_LEAST_SEEDS, _LEAST_POINTS = 2**9, 2**15  # for regions to be worth having
_SEEDS_PER_BLOCK = 2**11


class _Region:
    def __init__(self, points: Array, generator: np.random.Generator) -> None:
        self._points, self._generator, self.seeder = points, generator, Seeder(points, vectors.path)
        self.seeds, self.times = points[:0], np.empty(0)

    def advance(self, n_seeds: int) -> None:
        draws = np.column_stack([self._generator.random(n_seeds), self._generator.exponential(size=n_seeds)])
        places, times = self.seeder.seeds(draws)
        self.seeds, self.times = np.concatenate([self.seeds, self._points[places]]), np.append(self.times, times)


def seeds(points: Array, n_seeds: int, generator: np.random.Generator, n_jobs: int | None) -> Array:
    """Up to `n_seeds` distinct points, in the order of their drawing."""
    n_seeds, parts = min(n_seeds, len(points)), [points]
    for _ in range(_HALVINGS if n_seeds >= _LEAST_SEEDS and len(points) >= _LEAST_POINTS else 0):
        parts = [half for halves in map_blocks(_halves, parts, n_jobs) for half in halves]
    generators = map(np.random.default_rng, generator.integers(2**63, size=len(parts)))
    regions = list(map_blocks(lambda pair: _Region(*pair), zip(parts, generators), n_jobs))

    behind, times = regions, np.empty(0)
    while behind:
        size = min(max((n_seeds - len(times)) // len(behind), n_seeds // 64, 16), _SEEDS_PER_BLOCK, n_seeds)
        run_blocks(partial(_Region.advance, n_seeds=size), behind, n_jobs)
        times = np.concatenate([region.times for region in regions])
        deadline = np.partition(times, n_seeds - 1)[n_seeds - 1] if len(times) >= n_seeds else np.inf
        behind = [region for region in regions if region.seeder.time < deadline]
    return np.concatenate([region.seeds for region in regions])[np.argsort(times, stable=True)[:n_seeds]]


def _halves(points: Array) -> list[Array]:
    """Split at the mean of the most varied dimension. Equal points stay together."""
    sample = points[:: 1 + len(points) // 1024]
    widest = sample.var(axis=0).argmax()
    is_low = points[:, widest] < sample[:, widest].mean()
    return [points.compress(side, axis=0) for side in (is_low, ~is_low) if side.any()]
