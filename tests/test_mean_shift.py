"""Mean shift against brute force and scikit-learn. test_native.py repeats this on each instruction set."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn import cluster
from sklearn.datasets import make_blobs

from casehard._support.native import core
from casehard.learn import MeanShift


@pytest.mark.parametrize(("rows", "columns"), [(1, 1), (33, 2), (700, 3), (5000, 11)])
def test_neighbour_searches_match_brute_force(rows, columns):
    rng = np.random.default_rng(rows)
    points, centres = rng.normal(size=(rows, columns)), rng.normal(size=(40, columns))
    for radius in np.sqrt(columns) * np.array([0.3, 1, 3]):
        inside = cdist(centres, points) <= radius
        assert np.array_equal(core.KdTree(points).counts(centres, radius), inside.sum(axis=1))
        means = core.KdTree(points).seek_modes(centres, radius, 0, 1)[0]
        assert means == pytest.approx(
            (inside @ points)[inside.any(axis=1)] / inside.sum(axis=1)[inside.any(axis=1), None]
        )
    rank = max(1, rows // 3)
    assert core.neighbour_distances(points, rank, 2)[:50] == pytest.approx(
        np.sort(cdist(points[:50], points))[:, rank - 1]
    )


@pytest.mark.parametrize("columns", [1, 2, 6])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"bandwidth": 2.0},
        {"bandwidth": 2.5, "bin_seeding": True},
        {"bandwidth": 1.5, "cluster_all": False},
    ],
)
def test_gives_scikit_learns_clusters(columns, options):
    points, _ = make_blobs(400, columns, centers=5, random_state=columns)
    ours, theirs = MeanShift(**options).fit(points), cluster.MeanShift(**options).fit(points)
    assert ours.cluster_centers_ == pytest.approx(theirs.cluster_centers_)
    assert np.array_equal(ours.labels_, theirs.labels_)


@pytest.mark.parametrize(
    ("points", "options"),
    [
        (np.array([[0], [0.1], [0.2], [10], [10.1], [10.2]]), {}),
        (np.repeat([[0.0], [1.0]], 100, axis=0), {}),
        (np.repeat([[0.0], [1.0]], 100, axis=0), {"bin_seeding": True}),
        (
            np.random.default_rng(0).normal(size=(200, 200)) + np.repeat([[0], [10]], 100, axis=0),
            {"bin_seeding": True},
        ),
        (
            np.random.default_rng(0).normal(size=(200, 200)) + np.repeat([[7], [-7]], 100, axis=0),
            {"bin_seeding": True},
        ),
    ],
)
def test_two_plain_clusters(points, options):
    first, second = np.split(MeanShift(**options).fit_predict(points), 2)
    assert sorted([*set(first), *set(second)]) == [0, 1]


def test_cover_reaches_every_point_and_a_given_share():
    points = np.random.default_rng(0).random((20_000, 4))
    model = MeanShift(method="cover", share=0.1).fit(points)
    assert len(model.cluster_centers_) == pytest.approx(2000, rel=0.17)
    assert (
        np.quantile(np.linalg.norm(points - model.cluster_centers_[model.labels_], axis=1), 0.99)
        < 2.5 * model.bandwidth_
    )
