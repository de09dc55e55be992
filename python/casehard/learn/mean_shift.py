"""Mean-shift clustering."""

from typing import Any, Self

import numpy as np
from scipy.spatial import KDTree
from sklearn.base import BaseEstimator, ClusterMixin

from casehard._support.errors import InputError, choice, finite_array, number, whole_number
from casehard._support.native import core
from casehard._support.threads import thread_count
from casehard._support.types import Floats, Integers
from casehard.learn.base import checked_inputs, generator

_NEIGHBOUR_SHARE = 0.3
_MOST_ROWS_FOR_BANDWIDTH = 50_000
_RESCUED_SHARE = 0.05


class MeanShift(ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """Gives scikit-learn's clusters, and takes its parameters.

    `method="cover"` is the MSMABP paper's procedure: windows start only from points that none has
    covered yet, which thins a large table quickly. With `share`, its bandwidth is chosen to keep
    about that share of the rows as centres.

    >>> MeanShift().fit_predict([[0], [0.1], [0.2], [10], [10.1], [10.2]])
    array([1, 1, 1, 0, 0, 0])
    """

    def __init__(
        self,
        bandwidth: float | None = None,
        bin_seeding: bool = False,
        n_jobs: int | None = -1,
        *,
        seeds: Any = None,
        min_bin_freq: int = 1,
        cluster_all: bool = True,
        max_iter: int = 300,
        method: str = "modes",
        share: float | None = None,
        random_state: Any = 0,
    ) -> None:
        self.bandwidth = bandwidth
        self.bin_seeding = bin_seeding
        self.n_jobs = n_jobs
        self.seeds = seeds
        self.min_bin_freq = min_bin_freq
        self.cluster_all = cluster_all
        self.max_iter = max_iter
        self.method = method
        self.share = share
        self.random_state = random_state

    def fit(self, X: Any, y: object = None) -> Self:
        points = checked_inputs(self, X, reset=True)
        covering = choice("method", self.method, ("modes", "cover")) == "cover"
        if self.share is not None and (not covering or self.bandwidth is not None):
            raise InputError("share needs method='cover', and takes the place of bandwidth.")
        iterations = whole_number("max_iter", self.max_iter, 0, 10**9)
        tree, rng = core.KdTree(points), generator(self.random_state)
        if self.share is not None:
            self._cover_share(tree, points, number("share", self.share, 1e-6, 1), iterations, rng)
            return self
        self.bandwidth_ = (
            self._estimated_bandwidth(points, rng)
            if self.bandwidth is None
            else number("bandwidth", self.bandwidth, 1e-150, 1e120)
        )
        if covering:
            self._cover(tree, points, rng.permutation(len(points)), iterations)
            return self
        self.cluster_centers_ = self._modes(tree, points, iterations)
        distances, self.labels_ = KDTree(self.cluster_centers_).query(points)
        if not self.cluster_all:
            self.labels_[distances > self.bandwidth_] = -1
        return self

    def predict(self, X: Any) -> Integers:
        """The nearest centre."""
        points = checked_inputs(self, X, reset=False)
        return np.asarray(KDTree(self.cluster_centers_).query(points)[1])

    def _estimated_bandwidth(self, points: Floats, rng: np.random.Generator) -> float:
        """scikit-learn's estimate, except where that is 0."""
        if len(points) > _MOST_ROWS_FOR_BANDWIDTH:
            points = points[rng.choice(len(points), _MOST_ROWS_FOR_BANDWIDTH, replace=False)]
        rank, threads = int(_NEIGHBOUR_SHARE * len(points)), thread_count(self.n_jobs)
        bandwidth = core.neighbour_distances(
            points, rank if rank > 1 else min(3, len(points)), threads
        ).mean()
        if bandwidth > 0:
            return float(bandwidth)
        distinct = np.unique(points, axis=0)
        return (
            float(core.neighbour_distances(distinct, 2, threads).min() / 2)
            if len(distinct) > 1
            else 1.0
        )

    def _modes(self, tree: core.KdTree, points: Floats, iterations: int) -> Floats:
        def ranked(seeds: Floats, fewest: float = 0) -> tuple[Floats, int]:
            centres, counts, steps = tree.seek_modes(
                seeds, self.bandwidth_, iterations, thread_count(self.n_jobs)
            )
            order = np.lexsort([*centres.T[::-1], counts])[::-1]
            return centres[order[counts[order] >= fewest]], steps

        seeds, stranded = self._seeds(tree, points)
        modes, self.n_iter_ = ranked(seeds)
        if len(stranded):
            modes = np.vstack(
                [
                    modes,
                    ranked(stranded, max(2, _RESCUED_SHARE * len(points)) * (len(modes) > 0))[0],
                ]
            )
        if not len(modes):
            raise InputError(
                f"no point lies within the bandwidth, {self.bandwidth_:g}, of any seed."
            )
        kept, near = np.ones(len(modes), dtype=bool), KDTree(modes)
        for index in range(len(modes)):
            if kept[index]:
                kept[near.query_ball_point(modes[index], self.bandwidth_)] = False
                kept[index] = True
        return modes[kept]

    def _seeds(self, tree: core.KdTree, points: Floats) -> tuple[Floats, Floats]:
        """The seeds, and a point from each bin whose centre is too far from it, as in many dimensions."""
        if self.seeds is not None:
            seeds = finite_array("seeds", self.seeds)
            if seeds.shape[1:] != points.shape[1:]:
                raise InputError(
                    f"seeds must have shape (n, {points.shape[1]}), not {seeds.shape}."
                )
            return seeds, points[:0]
        if not self.bin_seeding:
            return points, points[:0]
        bins = np.round(points / self.bandwidth_) + 0.0
        order = np.lexsort(bins.T)
        starts = np.flatnonzero(np.r_[True, np.diff(bins[order], axis=0).any(axis=1)])
        full = order[
            starts[
                np.diff(starts, append=len(bins))
                >= whole_number("min_bin_freq", self.min_bin_freq, 1, 10**12)
            ]
        ]
        if len(full) == len(points):
            return points, points[:0]
        seeds = (bins[full].astype(np.float32) * self.bandwidth_).astype(
            float
        )  # as scikit-learn rounds them
        return seeds, points[full[tree.counts(seeds, self.bandwidth_) == 0]]

    def _cover(self, tree: core.KdTree, points: Floats, order: Integers, iterations: int) -> None:
        self.cluster_centers_, labels, self.n_iter_ = tree.cover(
            points, order, self.bandwidth_, iterations
        )
        self.labels_ = labels.astype(np.intp)

    def _cover_share(
        self,
        tree: core.KdTree,
        points: Floats,
        share: float,
        iterations: int,
        rng: np.random.Generator,
    ) -> None:
        """The mean of 1 / (points in a window) predicts the share; each full pass corrects it."""
        order, aim = rng.permutation(len(points)), share / 1.25  # windows overlap
        probes, extent = points[order[:400]], float(np.linalg.norm(np.ptp(points, axis=0))) or 1.0
        for _ in range(4):
            low, high = 1e-7 * extent, extent
            for _ in range(16):
                self.bandwidth_ = (low * high) ** 0.5
                too_many = np.mean(1 / tree.counts(probes, self.bandwidth_)) > aim
                low, high = (self.bandwidth_, high) if too_many else (low, self.bandwidth_)
            self._cover(tree, points, order, iterations)
            ratio = len(self.cluster_centers_) / len(points) / share
            if abs(np.log(ratio)) < 0.15:
                break
            aim /= ratio
