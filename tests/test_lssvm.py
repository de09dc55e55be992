"""The kernels and solves against NumPy. test_native.py repeats this file on each instruction set."""

import itertools

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from casehard import InputError, datasets
from casehard._support.native import core
from casehard.learn import LSSVMRegressor, TunedLSSVM

WEDM = datasets.wedm()


def direct_solve(kernel, inputs, targets, penalty, queries):
    ones = np.ones((len(inputs), 1))
    system = np.block([[0, ones.T], [ones, kernel(inputs, inputs) + np.eye(len(inputs)) / penalty]])
    solution = np.linalg.solve(system, np.insert(targets, 0, 0, axis=0))
    return kernel(queries, inputs) @ solution[1:] + solution[0]


def rbf(sigma2):
    return lambda a, b: np.exp(-cdist(a / np.sqrt(sigma2), b / np.sqrt(sigma2), "sqeuclidean") / 2)


@pytest.mark.parametrize("rows", [1, 7, 24, 25, 431])
@pytest.mark.parametrize(
    ("options", "kernel"),
    [
        ({"sigma2": 2}, rbf(2)),
        ({"sigma2": [1, 4, 9]}, rbf(np.array([1, 4, 9]))),
        ({"kernel": "poly", "degree": 3, "sigma2": 2}, lambda a, b: (a @ b.T / 2 + 1) ** 3),
        ({"kernel": "linear"}, lambda a, b: a @ b.T),
    ],
)
def test_matches_a_direct_solve(options, kernel, rows):
    rng = np.random.default_rng(rows)
    inputs, targets, queries = (
        rng.normal(size=(rows, 3)),
        rng.normal(5, 1, (rows, 2)),
        rng.normal(size=(50, 3)),
    )
    predicted = LSSVMRegressor(30, **options).fit(inputs, targets).predict(queries)
    assert predicted == pytest.approx(direct_solve(kernel, inputs, targets, 30, queries), abs=1e-7)


def test_a_nearly_singular_system():
    inputs = (WEDM.data - WEDM.data.mean(axis=0)) / WEDM.data.std(axis=0)
    predicted = LSSVMRegressor(1e6, 50).fit(inputs, WEDM.target).predict(inputs + 0.3)
    assert predicted == pytest.approx(
        direct_solve(rbf(50), inputs, WEDM.target, 1e6, inputs + 0.3), abs=1e-8
    )


@pytest.mark.parametrize(
    "groups",
    [None, "settings", np.arange(90) % 3, np.arange(90) // 7],
    ids=["rows", "settings", "thirds", "sevens"],
)
def test_held_out_predictions_equal_refits(groups):
    rng = np.random.default_rng(0)
    inputs, targets = rng.integers(0, 5, (90, 2)).astype(float), rng.normal(size=(90, 2))
    labels = (
        np.arange(90) if groups is None else inputs @ [5, 1] if isinstance(groups, str) else groups
    )
    expected = np.empty_like(targets)
    for test in (labels == label for label in np.unique(labels)):
        expected[test] = direct_solve(rbf(3), inputs[~test], targets[~test], 20, inputs[test])
    assert LSSVMRegressor(20, 3).fit(inputs, targets).leave_one_out(groups) == pytest.approx(
        expected, abs=1e-8
    )


def test_threads_do_not_change_the_result():
    inputs = np.random.default_rng(0).random((900, 4))
    one, three = (
        LSSVMRegressor(n_jobs=n).fit(inputs, inputs[:, 0]).predict(inputs) for n in (1, 3)
    )
    assert np.array_equal(one, three)


def test_a_table_too_large_is_refused():
    with pytest.raises(InputError, match="the limit is 25,000"):
        LSSVMRegressor().fit(np.zeros((200_000, 2)), np.zeros(200_000))


def test_tuning_finds_what_a_fine_grid_finds():
    tuned = TunedLSSVM().fit(WEDM.data, WEDM.target)
    inputs = (WEDM.data - tuned.mean_) / tuned.scale_
    grid = itertools.product(np.logspace(-2, 6, 25), 4 * np.logspace(-2, 3, 25))
    errors = [
        np.mean((LSSVMRegressor(*pair).fit(inputs, WEDM.target).leave_one_out() - WEDM.target) ** 2)
        for pair in grid
    ]
    assert tuned.history_[-1] * WEDM.target.var() <= 1.001 * min(errors)


def test_factor_kernel_and_likelihood():
    rng, size = np.random.default_rng(0), 30
    features = rng.normal(size=(3, 2, size))
    bases = features[..., None] * features[..., None, :]
    weights, interactions, damping = rng.random((1, 6)), rng.random((1, 6)), np.array([0.3])
    a, b, c = np.einsum("fb,fbij->fij", interactions.reshape(3, 2), bases)
    expected = np.tensordot(weights.reshape(3, 2), bases) + a * b + a * c + b * c + 0.3 * a * b * c
    assert core.factor_kernels(bases.reshape(6, -1), 2, weights, interactions, damping).reshape(
        size, size
    ) == pytest.approx(expected)

    noise, values = rng.random((1, size)), rng.normal(size=(1, size))
    upper = np.ascontiguousarray(bases.reshape(6, size, size)[:, *np.triu_indices(size)])
    inverse = np.linalg.inv(expected + np.diag(noise[0]))
    centred = values[0] - (inverse @ values[0]).sum() / inverse.sum()
    terms = np.log(inverse.sum()) - np.linalg.slogdet(inverse)[1], centred @ inverse @ centred
    assert core.factor_likelihoods(upper, 2, weights, interactions, damping, noise, values, 1)[
        0
    ] == pytest.approx(terms)
