"""A network for a table too large for ProcessRegressor, such as finite-element results."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import Any

import numpy as np
from scipy.interpolate import CubicSpline

from casehard._support.errors import InputError, choice, number
from casehard._support.types import Booleans, Floats, Progress
from casehard.experiments.model import Prediction
from casehard.experiments.trials import Trials
from casehard.learn.base import settings
from casehard.learn.bpnn import BPNNRegressor

FEWEST_ROWS = 50
_TEST_SHARE = 0.15
_FEW_LEVELS = 5
_MOST_EVALUATIONS = 10_000_000
_PERCENTILES = np.linspace(0, 1, 1001)


@dataclass(frozen=True, eq=False)
class NetworkModel:
    trials: Trials
    """Only two rows, which hold each column's range."""
    network: BPNNRegressor
    errors: Floats
    """Quantiles of the absolute error on held-out rows, for each response."""
    scores: Mapping[str, Mapping[str, float]]
    rows: int
    test_rows: int
    few_levels: Mapping[str, Floats] = field(default_factory=dict)
    """Numeric factors with so few levels that no held-out row tests the network between them."""

    @classmethod
    def fit(
        cls,
        trials: Trials,
        network: BPNNRegressor,
        groups: Sequence[str] = (),
        progress: Progress = None,
    ) -> "NetworkModel":
        """Rows that agree in the factors `groups` are held out together, as a recipe's rows should be."""
        if len(trials.inputs) < FEWEST_ROWS:
            raise InputError(
                f"{len(trials.inputs)} rows are too few for a network, which needs "
                f"{FEWEST_ROWS}. Use fit."
            )
        columns = [
            trials.factor_names.index(choice("factor", name, trials.factor_names))
            for name in groups
        ]
        owner = settings(trials.inputs[:, columns] if columns else trials.inputs)
        if (count := owner.max() + 1) < 4:
            raise InputError(f"there are only {count} groups of rows; holding some out needs 4.")
        test = np.random.default_rng(0).permutation(count)[owner] < max(
            1, round(_TEST_SHARE * count)
        )
        inputs, levels = one_hot(trials, trials.inputs), _few_levels(trials)
        if levels:
            _fit_between_levels(network, trials, ~test, levels, progress)
        else:
            network.fit(inputs[~test], trials.outputs[~test], progress=progress)
        truth = trials.outputs[test]
        errors = np.abs(network.predict(inputs[test]) - truth)
        relative = errors / np.where((truth != 0).all(axis=0), np.abs(truth), np.nan)
        scores = {
            name: {
                "rmse": float(np.sqrt(np.mean(errors[:, k] ** 2))),
                "worst": float(errors[:, k].max()),
                "mean_relative": float(relative[:, k].mean()),
            }
            for k, name in enumerate(trials.responses)
        }
        spans = [
            np.array([values.min(axis=0), values.max(axis=0)])
            for values in (trials.inputs, trials.outputs)
        ]
        ranges = Trials(
            trials.factors, trials.responses, spans[0], spans[1], trials.left_out, trials.notes
        )
        return cls(
            ranges,
            network,
            np.quantile(errors, _PERCENTILES, axis=0),
            scores,
            len(test),
            int(test.sum()),
            {trials.factor_names[column]: values for column, values in levels.items()},
        )

    def predict(self, values: Mapping[str, Any], coverage: float = 0.9) -> Prediction:
        """The interval is as wide everywhere: it held this share of the held-out rows."""
        inputs = self.trials.encode(values)
        mean = self.network.predict(one_hot(self.trials, inputs))
        margin = self.errors[
            np.searchsorted(_PERCENTILES, number("coverage", coverage, 0.01, 0.9999))
        ]
        untested = self.trials.outside(inputs)
        for name, levels in self.few_levels.items():
            column = self.trials.factor_names.index(name)
            untested[:, column] = ~np.isclose(inputs[:, column, None], levels, 1e-9, 0).any(axis=1)
        return Prediction(mean, mean - margin, mean + margin, untested)


def _few_levels(trials: Trials) -> dict[int, Floats]:
    found = {
        k: np.unique(column)
        for k, column in enumerate(trials.inputs.T)
        if k not in trials.categorical
    }
    few = sorted(
        (k for k in found if 1 < len(found[k]) <= _FEW_LEVELS), key=lambda k: len(found[k])
    )
    affordable = np.cumprod([float(len(found[k])) for k in few]) <= _MOST_EVALUATIONS / 1000
    return {k: found[k] for k in compress(few, affordable)}


def _fit_between_levels(
    network: BPNNRegressor,
    trials: Trials,
    rows: Booleans,
    levels: Mapping[int, Floats],
    progress: Progress,
) -> None:
    """Between a few levels a network may swing anywhere, so a second one also learns rows there.

    They come from natural splines through the first network's answers at the levels.
    """
    inputs, outputs, rng = trials.inputs[rows], trials.outputs[rows], np.random.default_rng(0)
    budget = network.max_time
    network.max_time = budget and budget / 2
    network.fit(
        one_hot(trials, inputs), outputs, progress=progress and (lambda done: progress(done / 2))
    )

    def splined(points: Floats, columns: list[int]) -> Floats:
        if not columns:
            return network.predict(one_hot(trials, points))
        (column, *rest), total = columns, np.zeros((len(points), outputs.shape[1]))
        spline = CubicSpline(levels[column], np.eye(len(levels[column])), bc_type="natural")
        for level, weights in zip(levels[column], spline(points[:, column]).T, strict=True):
            at_level = points.copy()
            at_level[:, column] = level
            total += weights[:, None] * splined(at_level, rest)
        return total

    count = min(len(inputs), _MOST_EVALUATIONS // math.prod(map(len, levels.values())))
    between = inputs[rng.choice(len(inputs), count, replace=False)]
    for column, values in levels.items():
        between[:, column] = rng.uniform(values[0], values[-1], count)
    network.fit(
        one_hot(trials, np.vstack([inputs, between])),
        np.vstack([outputs, splined(between, list(levels))]),
        progress=progress and (lambda done: progress((1 + done) / 2)),
    )
    network.max_time = budget


def one_hot(trials: Trials, inputs: Floats) -> Floats:
    """With a column of 0 or 1 for each level, in place of a categorical factor."""
    if not trials.categorical:
        return inputs
    columns = zip(trials.factors, inputs.T, strict=True)
    return np.column_stack(
        [
            values[:, None] == np.arange(len(f.labels)) if f.labels else values
            for f, values in columns
        ]
    ).astype(float)
