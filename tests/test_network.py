"""The network's derivatives and trainers. test_native.py repeats this file on each instruction set."""

from itertools import pairwise

import numpy as np
import pytest

from casehard import InputError, datasets
from casehard._support.native import core
from casehard.learn import BPNNRegressor, MSMABPRegressor

SIZES, TANSIG = [3, 9, 5, 4, 2], [True, True, False, False]
COUNT = sum((before + 1) * after for before, after in pairwise(SIZES))


def forward(weights, values):
    for (before, after), tansig in zip(pairwise(SIZES), TANSIG, strict=True):
        block, weights = (
            weights[: (before + 1) * after].reshape(after, -1),
            weights[(before + 1) * after :],
        )
        values = values @ block[:, :-1].T + block[:, -1]
        values = np.tanh(values) if tansig else values
    return values


def ripple(rows, seed=0):
    inputs = np.random.default_rng(seed).uniform(-1, 1, (rows, 3))
    return inputs, np.sin(3 * inputs[:, 0]) * inputs[:, 1] + inputs[:, 2] ** 2


@pytest.mark.parametrize(
    ("kind", "dtype", "slack"), [(core.Trainer, "f8", 1e-6), (core.SingleTrainer, "f4", 2e-4)]
)
@pytest.mark.parametrize("rows", [1, 50, 500])
def test_gradient_and_step_match_a_finite_difference_jacobian(kind, dtype, slack, rows):
    rng = np.random.default_rng(rows)
    table, weights = rng.uniform(-1, 1, (rows + 7, 5)).astype(dtype), rng.normal(0, 0.5, COUNT)
    inputs, targets = table[4 : 4 + rows, :3].astype(float), table[4 : 4 + rows, 3:]
    residuals = (forward(weights, inputs) - targets).ravel()
    jacobian = np.transpose(
        [
            (forward(weights + d, inputs) - forward(weights - d, inputs)).ravel() / 2e-6
            for d in 1e-6 * np.eye(COUNT)
        ]
    )
    trainer, count = kind(SIZES, TANSIG, table, 1), len(residuals)

    loss, gradient = trainer.gradient(weights, 4, rows)
    assert loss == pytest.approx(np.mean(residuals**2), rel=slack)
    assert gradient == pytest.approx(2 * jacobian.T @ residuals / count, abs=slack)
    assert trainer.losses(np.array([weights, 0 * weights]), 4, rows) == pytest.approx(
        [loss, np.mean(targets**2)], rel=slack
    )
    step = np.linalg.solve(
        jacobian.T @ jacobian / count + 0.5 * np.eye(COUNT), jacobian.T @ residuals / count
    )
    assert trainer.step(weights, 4, rows, rows, 0.5, 0.5, 10, 0)[0] == pytest.approx(
        weights - step, abs=slack
    )


@pytest.mark.parametrize("rows", [300, 6000], ids=["full batch", "sampled"])
def test_learns_a_smooth_function_on_any_thread_count(rows):
    one, three = (BPNNRegressor((14, 14), max_iter=60, n_jobs=n).fit(*ripple(rows)) for n in (1, 3))
    inputs, truth = ripple(20_001, 1)
    assert np.array_equal(one.predict(inputs), three.predict(inputs))
    assert np.std(one.predict(inputs) - truth) < 0.01
    assert one.predict(inputs[:99].astype("f4")) == pytest.approx(
        one.predict(np.asfortranarray(inputs[:99])), abs=1e-5
    )


@pytest.mark.parametrize(
    ("solver", "most"),
    [
        ("scg", 0.03),
        ("bfgs", 0.03),
        ("lbfgs", 0.03),
        ("rprop", 0.1),
        ("momentum", 0.5),
        ("adaptive", 0.45),
    ],
)
def test_the_other_trainers(solver, most):
    inputs, targets = ripple(300)
    model = BPNNRegressor((12,), solver, max_iter=1500, validation_fraction=0).fit(inputs, targets)
    assert np.std(model.predict(inputs) - targets) < most
    assert model.history_["loss"][-1] < model.history_["loss"][0]


def test_a_singular_problem_stops_with_a_reason():
    trials = datasets.wedm()
    inputs = np.c_[trials.data[:, :2], trials.data[:, 1], np.ones(16)]
    model = BPNNRegressor((10,), goal=0).fit(inputs, trials.target)
    assert model.stop_reason_.split(":")[0] in ("gradient", "damping", "stalled")
    assert model.predict(inputs) == pytest.approx(trials.target, abs=1e-6)


def test_integers_fit_as_floats_do():
    whole = np.arange(1, 9)[:, None]
    predicted = BPNNRegressor().fit(whole, 0.1 * whole[:, 0]).predict(whole)
    assert np.array_equal(
        predicted, BPNNRegressor().fit(1.0 * whole, 0.1 * whole[:, 0]).predict(1.0 * whole)
    )
    assert predicted == pytest.approx(0.1 * np.arange(1, 9), abs=1e-5)
    assert whole.ravel().tolist() == list(range(1, 9))


def test_validation_stops_overfitting_and_keeps_the_best_weights():
    inputs, truth = ripple(200)
    model = BPNNRegressor((40,)).fit(inputs, truth + np.random.default_rng(1).normal(0, 0.3, 200))
    assert model.stop_reason_.startswith("validation")
    assert np.std(model.predict(inputs) - truth) < 0.28


def test_the_time_budget_ends_training():
    assert (
        BPNNRegressor((30, 30), max_time=0.001)
        .fit(*ripple(8000))
        .stop_reason_.startswith("max_time")
    )


def test_refusals():
    with pytest.raises(
        InputError, match=r"10,601 weights; solver='lm' takes 5,000\. Use solver='lbfgs'"
    ):
        BPNNRegressor((100, 100)).fit(*ripple(10))
    with pytest.raises(InputError, match="NaN"):
        BPNNRegressor(max_iter=1).fit(*ripple(10)).predict(np.full((3, 3), np.nan))


@pytest.mark.parametrize("optimizer", ["sma", "dragonfly", None])
def test_msmabp_thins_the_rows_and_still_learns(optimizer):
    model = MSMABPRegressor((10, 10), optimizer=optimizer, max_iter=40).fit(*ripple(20_000))
    inputs, truth = ripple(500, 1)
    assert model.n_centres_ == pytest.approx(20_000 / 7, rel=0.2)
    assert np.std(model.predict(inputs) - truth) < 0.02


def test_msmabp_with_its_steps_off_is_the_plain_network():
    inputs, targets = ripple(100)
    plain, bare = BPNNRegressor((5,)), MSMABPRegressor((5,), share=None, optimizer=None)
    assert np.array_equal(plain.fit(inputs, targets).weights_, bare.fit(inputs, targets).weights_)
