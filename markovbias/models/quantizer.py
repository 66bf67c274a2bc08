"""k-means, with exact assignment."""

import threading
from collections.abc import Callable
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from .._core.kmeans import Codebook, cluster_sums
from ..runtime import vectors
from ..runtime.arrays import Array, Seed, generator_of, largest
from ..runtime.blocks import Progress, on_one_team, reporting, run_blocks, spans
from ..runtime.errors import require, require_count
from .estimator import Estimator
from .seeding import seeds

MAX_CLUSTERS = 2**20
_POINTS_PER_BLOCK = 2**13
_PRODUCTS_PER_BLOCK = 2**31  # if the boxes rule nothing out


class Centres:
    """Points with an index for finding the nearest. Distances are float64 sums of squared differences."""

    def __init__(self, points: Array, n_jobs: int | None = 1) -> None:
        self.points = np.ascontiguousarray(points, np.float64)
        self.codebook = Codebook(self.points, vectors.path)
        run_blocks(self.codebook.survey, range(self.codebook.n_parts), n_jobs if self.points.size > 2**14 else 1)

    def __len__(self) -> int:
        return len(self.points)

    def __reduce__(self) -> tuple[Any, ...]:
        return Centres, (self.points,)

    def assign(self, points: Array, n_jobs: int | None, guesses: Array | None = None) -> tuple[Array, Array]:
        """Each point's nearest centre, the first in a tie, and its squared distance."""
        labels = np.zeros(len(points), np.int32) if guesses is None else guesses.copy()
        distances = np.empty(len(points))
        blocks = spans(len(points), min(_POINTS_PER_BLOCK, _PRODUCTS_PER_BLOCK // self.points.size + 1))
        run_blocks(lambda block: self.codebook.assign(points[block], labels[block], distances[block]), blocks, n_jobs)
        return labels, distances

    def sequence_assigner(self, length: int) -> Callable[[Array, Array], Array]:
        """A function from states, and the codes that led to them, to their nearest centres. It gets faster with use."""
        of_thread = threading.local()

        def assign(states: Array, codes: Array) -> Array:
            if not hasattr(of_thread, "memo"):
                of_thread.memo = np.zeros(min(32 * len(self), length), np.int32)
            labels = np.empty(len(states), np.int32)
            self.codebook.assign_sequence(states, codes, of_thread.memo, labels)
            return labels

        return assign


class KMeans(Estimator):
    """Lloyd's algorithm from k-means++ seeds.

    There are never more centres than distinct points, so `cluster_centers_` may be shorter than `n_clusters`. Centres
    are in the order of their seeds, so the first few of them are themselves a coarse codebook.

    Args:
        n_clusters: How many centres.
        max_iter: The most Lloyd rounds; they stop once no point changes its cluster.
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        max_iter: int = 100,
        random_state: Seed = None,
        n_jobs: int | None = None,
        progress: Progress = False,
    ) -> None:
        self.n_clusters = n_clusters
        self.max_iter = max_iter
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.progress = progress

    @property
    def cluster_centers_(self) -> Array:
        """A row for each centre."""
        return self._centres.points.copy()

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Cluster the rows of `X`. Sets `cluster_centers_`, `labels_`, `inertia_` and `n_iter_`."""
        require_count("n_clusters", self.n_clusters, maximum=MAX_CLUSTERS)
        require_count("max_iter", self.max_iter, minimum=0)
        points = checked_points(X).astype(np.float64, copy=False)
        require(len(points), "there are no points to cluster")

        on_one_team(partial(self._fit, points), self.n_jobs)
        return self

    def _fit(self, points: Array) -> None:
        with reporting(self.progress, self.max_iter + 1, "clustering") as advance:
            first = seeds(points, self.n_clusters, generator_of(self.random_state), self.n_jobs)
            centres = Centres(first, self.n_jobs)
            labels, distances = centres.assign(points, self.n_jobs)
            n_iter, settled = 0, False
            while n_iter < self.max_iter and not settled:
                advance(1)
                centres, previous = Centres(_means(points, labels, distances, centres.points), self.n_jobs), labels
                labels, distances = centres.assign(points, self.n_jobs, previous)
                n_iter, settled = n_iter + 1, np.array_equal(labels, previous)
            advance(self.max_iter + 1 - n_iter)
        self._centres, self.labels_, self.inertia_, self.n_iter_ = centres, labels, float(distances.sum()), n_iter

    def predict(self, X: ArrayLike) -> Array:
        """The nearest centre of each row. Ties go to the lowest index."""
        points, n_dims = checked_points(X), self._centres.points.shape[1]
        require(points.shape[1] == n_dims, f"the centres have {n_dims} dimensions, but the points {points.shape[1]}")
        return self._centres.assign(points, self.n_jobs)[0]

    def fit_predict(self, X: ArrayLike, y: object = None) -> Array:
        """Cluster the rows of `X`, and return `labels_`."""
        return self.fit(X).labels_


def _means(points: Array, labels: Array, distances: Array, centres: Array) -> Array:
    """Move each centre to its cluster's mean. An empty cluster takes one of the worst-served points instead."""
    sizes = np.bincount(labels, minlength=len(centres))
    means: Array = centres + cluster_sums(points, labels, centres) / sizes.clip(1)[:, None]
    empty = np.flatnonzero(sizes == 0)
    if len(empty):
        means[empty] = points[largest(distances, len(empty))]
    return means


def checked_points(X: ArrayLike) -> Array:
    points = np.asarray(X)
    require(
        points.ndim == 2 and points.shape[1], f"points must be the rows of a 2-D array, not of shape {points.shape}"
    )
    require(points.dtype.kind in "fiub", f"points must be real numbers, not {points.dtype}")
    points = np.ascontiguousarray(points, np.float32 if points.dtype == np.float32 else np.float64)
    extremes = float(points.min(initial=0)), float(points.max(initial=0))
    require(all(abs(value) < 1e100 for value in extremes), "points must be finite and below 1e100, without NaN")
    return points
