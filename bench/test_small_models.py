"""Optimizers beside mealpy, and the LSSVM beside scikit-learn."""

import mealpy
import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import cross_val_score

from casehard import datasets
from casehard.datasets.functions import FUNCTIONS, shifted
from casehard.learn import LSSVMRegressor, ProcessRegressor, TunedLSSVM
from casehard.optimize import minimize

MEALPY = {
    "issa": mealpy.SSA.OriginalSSA,
    "ssa": mealpy.SSA.OriginalSSA,
    "sma": mealpy.SMA.OriginalSMA,
    "gwo": mealpy.GWO.OriginalGWO,
    "pso": mealpy.PSO.OriginalPSO,
    "dragonfly": mealpy.DO.OriginalDO,
}
WEDM = datasets.wedm()


def with_mealpy(method, f, box, seed=0):
    low, high = np.transpose(box)
    problem = {"obj_func": f, "bounds": mealpy.FloatVar(low, high), "minmax": "min", "log_to": None}
    # Its sparrows and dragonflies evaluate twice in each epoch.
    epochs = 50 if method in ("issa", "ssa", "dragonfly") else 99
    return MEALPY[method](epoch=epochs, pop_size=30).solve(problem, seed=seed).target.fitness


def with_casehard(method, f, box, seed=0):
    return minimize(f, box, method, vectorized=True, seed=seed).fun


@pytest.mark.parametrize("search", [with_casehard, with_mealpy])
@pytest.mark.parametrize("method", MEALPY)
def test_optimizer(measure, method, search):
    """The error is the geometric mean over four shifted functions and seven seeds."""
    errors = [
        search(method, shifted(name, 30, seed), [(-reach, reach)] * 30, seed)
        for name, (_, reach) in FUNCTIONS.items()
        for seed in range(7)
    ]
    f, error = shifted("Rastrigin", 30, 0), round(float(np.exp(np.log(errors).mean())))
    label = search.__name__.removeprefix("with_")
    measure(
        f"Optimizer {method}",
        label,
        lambda: search(method, f, [(-5.12, 5.12)] * 30),
        rounds=7,
        note=f"error {error:,}",
    )


@pytest.mark.parametrize(
    "model",
    [LSSVMRegressor(100, 1, n_jobs=1), KernelRidge(alpha=0.01, kernel="rbf", gamma=0.5)],
    ids=["casehard", "KernelRidge"],
)
@pytest.mark.parametrize("rows", [100, 1000, 4000])
def test_lssvm(measure, model, rows):
    inputs = np.random.default_rng(0).random((rows, 6))
    measure(
        f"Fit and predict, {rows:,} rows",
        type(model).__name__,
        lambda: model.fit(inputs, inputs[:, 0]).predict(inputs),
    )


def test_tuning(measure):
    measure(
        "Tuning, 3,000 evaluations",
        "TunedLSSVM",
        lambda: TunedLSSVM(patience=None, n_jobs=1).fit(WEDM.data, WEDM.target),
    )


def test_tuning_with_mealpy(measure):
    """With five folds, which costs the peer a third of what leave-one-out would."""
    inputs = (WEDM.data - WEDM.data.mean(axis=0)) / WEDM.data.std(axis=0)

    def error(logs):
        model = KernelRidge(alpha=10 ** -logs[0], kernel="rbf", gamma=0.5 / 10 ** logs[1])
        return -cross_val_score(model, inputs, WEDM.target, scoring="neg_mean_squared_error").mean()

    measure(
        "Tuning, 3,000 evaluations",
        "mealpy and scikit-learn",
        lambda: with_mealpy("ssa", error, [(-2, 6), (-2, 3)]),
        rounds=1,
    )


@pytest.mark.parametrize("rows", [16, 100, 300])
def test_process_regressor(measure, rows):
    inputs = np.random.default_rng(0).random((rows, 5))
    values = np.sin(4 * inputs[:, 0]) * inputs[:, 1] + np.random.default_rng(1).normal(
        0, 0.05, rows
    )
    measure(
        "ProcessRegressor.fit",
        f"{rows} rows",
        lambda: ProcessRegressor(n_jobs=1).fit(inputs, values),
        rounds=3,
    )
