"""Each update rule against its equation, and the driver's promises."""

import math

import numpy as np
import pytest

from casehard import InputError
from casehard.datasets.functions import FUNCTIONS, rastrigin, shifted
from casehard.optimize import (
    METHODS,
    dragonfly,
    grey_wolf,
    minimize,
    particle_swarm,
    slime_mould,
    sparrow,
)

every_method = pytest.mark.parametrize("method", METHODS)
X, A, B, R = np.random.default_rng(0).uniform(0.1, 0.9, (4, 4, 3))
CELLS = [(i, j) for i in range(4) for j in range(3)]


def cell_by_cell(equation):
    return pytest.approx(np.reshape([equation(i, j) for i, j in CELLS], (4, 3)))


def test_issa_schedules():
    assert sparrow.discoverer_share(0.5, 0.3) == pytest.approx(0.15 * (2 / math.e - 0.03) + 0.1)
    assert sparrow.inertia(1 / 3) == pytest.approx(0.9 * 0.5 + 0.6 * 0.5)
    assert sparrow.tent_sequence(
        np.array([0.3]), np.array([[0.2], [0.4]])
    ).ravel() == pytest.approx([0.7, 0.6])
    omega = np.array([(12 - f) / (12 - 1) for f in (1, 2, 4)])
    assert sparrow.leader_weights(np.array([1.0, 2, 4])) == pytest.approx(omega / omega.sum())


def test_sparrow_rules():
    assert sparrow.discover(X, 0.7, 50, 0.1, R, A) == cell_by_cell(
        lambda i, j: X[i, j] * 0.7 * math.exp(-(i + 1) / (R[i, j] * 50))
    )
    assert sparrow.discover(X, 0.7, 50, 0.9, R, A[:, :1]) == cell_by_cell(
        lambda i, j: X[i, j] + 0.7 * A[i, 0]
    )
    signs = np.sign(R - 0.5)
    assert sparrow.follow(X, A[0], signs, 1.0) == cell_by_cell(
        lambda i, j: A[0, j] + np.abs(X[i] - A[0]) @ np.linalg.pinv(signs[i : i + 1])[:, 0]
    )
    assert sparrow.forage(X, np.arange(5.0, 9), A[0], R) == cell_by_cell(
        lambda i, j: R[i, j] * math.exp((A[0, j] - X[i, j]) / (i + 5) ** 2)
    )
    assert sparrow.shelter(X, A[0], R) == cell_by_cell(
        lambda i, j: A[0, j] + R[i, j] * abs(X[i, j] - A[0, j])
    )
    assert sparrow.scatter(X, B[:, 0], A[0], 3.0, R) == cell_by_cell(
        lambda i, j: X[i, j] + R[i, j] * abs(X[i, j] - A[0, j]) / (B[i, 0] - 3)
    )


def test_slime_mould_rules():
    fitness = np.array([1.0, 2, 4, 9])
    weights = slime_mould.smell_weights(fitness, R)
    assert weights == cell_by_cell(
        lambda i, j: 1 + (1 if i < 2 else -1) * R[i, j] * math.log10((1 - fitness[i]) / (1 - 9) + 1)
    )
    reach = math.atanh(1 - 0.25)
    assert slime_mould.approach(X[0], weights, A, B, 0.25, R) == cell_by_cell(
        lambda i, j: X[0, j] + (-reach + 2 * reach * R[i, j]) * (weights[i, j] * A[i, j] - B[i, j])
    )
    assert slime_mould.contract(X, 0.25, R) == cell_by_cell(
        lambda i, j: (-0.75 + 1.5 * R[i, j]) * X[i, j]
    )


def test_grey_wolf_rule():
    r1, r2 = np.random.default_rng(1).random((2, 3, 4, 3))
    assert grey_wolf.encircle(X, A[:3], 0.25, r1, r2) == cell_by_cell(
        lambda i, j: np.mean(
            [
                A[k, j] - 1.5 * (2 * r1[k, i, j] - 1) * abs(2 * r2[k, i, j] * A[k, j] - X[i, j])
                for k in range(3)
            ]
        )
    )


def test_particle_swarm_rule():
    assert particle_swarm.accelerate(B, X, A, A[0], R, 1 - R) == cell_by_cell(
        lambda i, j: (
            0.8 * B[i, j]
            + 1.5 * R[i, j] * (A[i, j] - X[i, j])
            + 1.5 * (1 - R[i, j]) * (A[0, j] - X[i, j])
        )
    )


def test_dragonfly_rules():
    near = ~np.eye(4, dtype=bool)

    def step(i, j):
        separation = -sum(X[i, j] - other for other in X[near[i], j])
        alignment, cohesion = B[near[i], j].mean(), X[near[i], j].mean() - X[i, j]
        return (
            0.5 * B[i, j]
            + separation
            + 2 * alignment
            + 3 * cohesion
            + 4 * (A[0, j] - X[i, j])
            + 5 * (A[1, j] + X[i, j])
        )

    assert dragonfly.flock(X, B, near, A[0], A[1], 0.5, (1, 2, 3, 4, 5)) == cell_by_cell(step)
    assert dragonfly.levy_flight(X, A, B) == cell_by_cell(
        lambda i, j: X[i, j] * (1 + 0.01 * 0.6965745 * A[i, j] / B[i, j] ** (1 / 1.5))
    )


@every_method
@pytest.mark.parametrize("seed", range(3))
def test_an_optimum_in_a_corner(method, seed):
    seen = []
    bounds = np.array([(1, 5), (1, 10), (1, 100)])
    found = minimize(lambda x: seen.append(x) or rastrigin(x), bounds, method, seed=seed)
    assert (found.fun, *found.x) == pytest.approx((3, 1, 1, 1))
    assert ((bounds[:, 0] <= seen) & (seen <= bounds[:, 1])).all()
    assert found.nfev == len(seen) == 3000
    assert len(found.history) == 100
    assert (np.diff(found.history) <= 0).all()


@every_method
def test_neither_origin_nor_units_matter(method):
    f, box = shifted("Rosenbrock", 6, 0), np.array([(-30.0, 30.0)] * 6)

    def best(objective, bounds):
        return minimize(objective, bounds, method, iterations=25, vectorized=True).x

    plain = best(f, box)
    assert best(lambda x: 1e-6 * f(x), box) == pytest.approx(plain, abs=1e-4)
    assert best(lambda x: f(x) - 1000, box) == pytest.approx(plain, abs=1e-4)
    assert best(lambda x: f((x - 5000) / 10), 10 * box + 5000) == pytest.approx(
        10 * plain + 5000, abs=1e-3
    )


@every_method
@pytest.mark.parametrize("as_published", [False, True])
def test_nan_loses(method, as_published):
    def f(x):
        return np.where(x[:, 0] < 0.6, np.nan, ((x - 0.8) ** 2).sum(axis=1))

    found = minimize(
        f, [(0, 1), (0, 1), (0.8, 0.8)], method, vectorized=True, as_published=as_published
    )
    assert found.fun < 1e-3
    assert not minimize(
        lambda _: np.nan, [(0, 1)], method, iterations=9, as_published=as_published
    ).success


@every_method
def test_beats_random_search_and_repeats_exactly(method):
    f, (_, reach) = shifted("Griewank", 30, 1), FUNCTIONS["Griewank"]
    first, again = (
        minimize(f, [(-reach, reach)] * 30, method, vectorized=mode, seed=4)
        for mode in (True, False)
    )
    assert first.fun == pytest.approx(again.fun)
    assert first.fun < f(np.random.default_rng(0).uniform(-reach, reach, (3000, 30))).min() / 20


def test_published_rules_are_drawn_to_the_origin():
    f, box = FUNCTIONS["Schwefel 1.2"][0], [(-30, 30)] * 30
    assert minimize(f, box, vectorized=True, as_published=True).fun < 1e-30
    assert (
        minimize(shifted("Schwefel 1.2", 30, 0), box, vectorized=True, as_published=True).fun > 100
    )


def test_the_callback_stops_the_search():
    assert minimize(rastrigin, [(0, 1)], callback=lambda state: state.nit == 7).nfev == 210


@pytest.mark.parametrize(
    ("message", "options"),
    [
        ("low ≤ high", {"bounds": [(1, 0)]}),
        ("not a finite", {"bounds": [(0, np.inf)]}),
        ("Did you mean 'gwo'", {"method": "gw"}),
        ("one number for each", {"f": lambda x: [1, 2]}),
    ],
)
def test_bad_input(message, options):
    with pytest.raises(InputError, match=message):
        minimize(**{"f": rastrigin, "bounds": [(0, 1)], **options})
