import numpy as np
import pytest

import markovbias as mb
from markovbias.models import seeding
from markovbias.models.quantizer import Centres
from markovbias.runtime import vectors


def nearest(points, centres):
    return sum((points[:, None, d].astype(np.float64) - centres[:, d]) ** 2 for d in range(points.shape[1])).argmin(1)


def clumps(rng, n, n_dims):
    """Clumps within clumps, far from the origin, where expanding the square in float32 picks wrong centres."""
    return 100 + sum(rng.normal(size=(4, n_dims))[rng.integers(4, size=n)] * 0.1**level for level in range(6))


@pytest.mark.parametrize("path", range(len(vectors.NAMES)), ids=vectors.NAMES)
@pytest.mark.parametrize("n_dims", [1, 5, 27])
def test_assignment_is_exact(rng, n_dims, path, monkeypatch):
    monkeypatch.setattr(vectors, "path", path)
    tied = rng.integers(3, size=(900, n_dims)).astype(float)
    for points in clumps(rng, 900, n_dims), clumps(rng, 900, n_dims).astype(np.float32), tied:
        centres = Centres(points[: rng.choice([1, 9, 300])])
        guesses = rng.integers(len(centres), size=len(points), dtype=np.int32)
        assert np.array_equal(centres.assign(points, 1, guesses)[0], nearest(points, centres.points))


def test_very_uneven_points():
    points = 0.5 ** np.arange(1000.0)[:, None]
    assert np.array_equal(Centres(points).assign(points * 1.1, 1)[0], nearest(points * 1.1, points))


def test_distortion_never_rises(rng):
    points = np.r_[clumps(rng, 300, 3), rng.normal(100, 1, (300, 3))]
    fits = [mb.KMeans(40, max_iter=n, random_state=0).fit(points) for n in range(8)]
    assert np.all(np.diff([fit.inertia_ for fit in fits]) <= 1e-9)
    assert fits[-1].inertia_ == pytest.approx(((points - fits[-1].cluster_centers_[fits[-1].labels_]) ** 2).sum())


def test_seeds_are_drawn_by_squared_distance():
    points = np.array([[0.0], [1], [3]])
    draws = [mb.KMeans(2, max_iter=0, random_state=seed).fit(points).cluster_centers_[:, 0] for seed in range(1500)]
    assert np.mean([second == 3 for first, second in draws if first == 0]) == pytest.approx(0.9, abs=0.04)


def test_more_centres_than_distinct_points():
    model = mb.KMeans(50, random_state=0).fit(np.tile([[0.1, 0], [0.1, 1], [7, 7]], (100, 1)))
    assert sorted(model.cluster_centers_.tolist()) == [[0.1, 0], [0.1, 1], [7, 7]]
    assert model.inertia_ == 0


def test_an_empty_cluster_takes_the_worst_served_point():
    points, labels = np.array([[0.0], [1], [8]]), np.zeros(3, np.int32)
    assert mb.models.quantizer._means(points, labels, points[:, 0] ** 2, np.array([[0.0], [99]])).tolist() == [[3], [8]]


def test_threads_and_batches_change_nothing():
    points = clumps(np.random.default_rng(0), 30_000, 4)
    one, two = (mb.KMeans(200, max_iter=3, random_state=0, n_jobs=n_jobs).fit(points) for n_jobs in (1, 2))
    assert np.array_equal(one.cluster_centers_, two.cluster_centers_)
    assert np.array_equal(one.labels_[77:99], two.predict(points[77:99]))


@pytest.mark.parametrize(
    ("n_clusters", "points", "message"),
    [(0, [[1]], "n_clusters"), (1, [1, 2], "2-D"), (1, [[np.nan]], "finite"), (1, np.empty((0, 2)), "no points")],
)
def test_bad_input(n_clusters, points, message):
    with pytest.raises(ValueError, match=message):
        mb.KMeans(n_clusters).fit(points)


def test_seeds_drawn_in_regions_are_as_good_as_those_drawn_in_one(monkeypatch):
    points = np.tile(clumps(np.random.default_rng(0), 20_000, 4), (2, 1))

    def fit(n_clusters, seed):
        return mb.KMeans(n_clusters, max_iter=0, random_state=seed).fit(points)

    in_regions = np.mean([fit(600, seed).inertia_ for seed in range(4)])
    assert len(np.unique(fit(30_000, 0).cluster_centers_, axis=0)) == len(np.unique(points, axis=0))
    monkeypatch.setattr(seeding, "_HALVINGS", 0)
    assert in_regions == pytest.approx(np.mean([fit(600, seed).inertia_ for seed in range(4)]), rel=0.05)
