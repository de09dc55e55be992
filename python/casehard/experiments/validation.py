"""Cross-validation that holds out whole settings, with all tuning inside the folds."""

import warnings
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import RandomForestRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel
from sklearn.linear_model import RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, PolynomialFeatures, StandardScaler

from casehard._support.cluster import run_tasks
from casehard._support.types import Floats, Integers, Progress
from casehard.learn.base import settings

MOST_SINGLE_FOLDS = 40
_GROUPED_FOLDS = 10


class HeldOutPredictions(NamedTuple):
    """The bounds are of 90 % intervals, and NaN for a model that has none."""

    mean: Floats
    low: Floats
    high: Floats

    def rmse(self, truth: Floats) -> float:
        return float(np.sqrt(np.mean((self.mean - truth) ** 2)))

    def coverage(self, truth: Floats) -> float:
        return float(np.mean((self.low <= truth) & (truth <= self.high)))


def setting_folds(inputs: Floats) -> Integers:
    """One fold for each setting; in a larger table, ten folds of whole settings."""
    numbers = settings(inputs)
    count = int(numbers.max()) + 1
    if count <= MOST_SINGLE_FOLDS:
        return numbers
    return np.random.default_rng(0).permutation(count)[numbers] % _GROUPED_FOLDS


def held_out(
    model: Any, inputs: Floats, values: Floats, folds: Any, progress: Progress = None
) -> HeldOutPredictions:
    """Folds run on joblib's active back end."""
    tests = [folds == fold for fold in np.unique(folds)]
    tasks = [partial(_fold, model, inputs[~test], values[~test], inputs[test]) for test in tests]
    predictions = np.empty((3, *values.shape))
    for test, fold in zip(tests, run_tasks(tasks, progress), strict=True):
        predictions[:, test] = fold
    return HeldOutPredictions(*predictions)


def _fold(model: Any, inputs: Floats, values: Floats, queries: Floats) -> Floats:
    # The stock models warn whenever a hyperparameter reaches its bound.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        fitted = clone(model).fit(inputs, values)
    mean = fitted.predict(queries)
    bounds = (
        fitted.predict_interval(queries)
        if hasattr(fitted, "predict_interval")
        else 2 * [np.nan * mean]
    )
    return np.array([mean, *bounds])


def stock_models(inputs: Floats, categorical: Sequence[int] = ()) -> dict[str, Any]:
    """What a scikit-learn user would try. Those that would take minutes on this table are left out."""
    levels = [np.unique(inputs[:, column]) for column in categorical]
    width = inputs.shape[1] + sum(len(codes) - 1 for codes in levels)
    coding = make_column_transformer(
        (OneHotEncoder(categories=levels, sparse_output=False), list(categorical)),
        remainder="passthrough",
    )
    steps = [coding, StandardScaler()] if categorical else [StandardScaler()]
    ridge = RidgeCV(np.logspace(-4, 4, 17))
    kernel = ConstantKernel() * RBF(np.ones(width), (0.1, 1000)) + WhiteKernel(0.1, (1e-6, 10))
    models = {"mean": DummyRegressor(), "ridge": make_pipeline(*steps, ridge)}
    if width <= 40:
        models["quadratic ridge"] = make_pipeline(
            *steps, PolynomialFeatures(2), StandardScaler(), ridge
        )
    models["random forest"] = RandomForestRegressor(random_state=0)
    if len(inputs) <= 400:
        models["Gaussian process"] = make_pipeline(
            *steps, GaussianProcessRegressor(kernel, normalize_y=True)
        )
    return models
