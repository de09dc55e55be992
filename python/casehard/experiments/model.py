"""A fitted model of a table, with the names and tested ranges that make it usable."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from casehard._support.errors import InputError
from casehard._support.types import Booleans, Floats, Progress
from casehard.experiments.trials import Trials
from casehard.learn.base import settings
from casehard.learn.process import ProcessRegressor

FEWEST_SETTINGS = 4
_BACKGROUND_ROWS = 60


class Prediction(NamedTuple):
    """Each is (rows, responses), but `outside`, which is (rows, factors)."""

    mean: Floats
    low: Floats
    high: Floats
    outside: Booleans
    """Where a setting leaves the tested range."""


class Effect(NamedTuple):
    """The mean response at each level of one factor, averaged over the other factors' settings."""

    levels: Floats
    means: Floats

    @property
    def size(self) -> Floats:
        return np.asarray(np.ptp(self.means, axis=0))


@dataclass(frozen=True, eq=False)
class TrialModel:
    trials: Trials
    regressor: Any

    @classmethod
    def fit(cls, trials: Trials, *, random_state: int = 0) -> "TrialModel":
        if (count := settings(trials.inputs).max() + 1) < FEWEST_SETTINGS:
            raise InputError(
                f"the table has {count} different settings; a model needs {FEWEST_SETTINGS}."
            )
        regressor = ProcessRegressor(categorical=trials.categorical, random_state=random_state)
        return cls(trials, regressor.fit(trials.inputs, trials.outputs))

    def predict(self, values: Mapping[str, Any], coverage: float = 0.9) -> Prediction:
        """`values` gives a value, or a column of them, for each factor."""
        inputs = self.trials.encode(values)
        bounds = self.regressor.predict_interval(inputs, coverage)
        return Prediction(
            self.regressor.predict(inputs), bounds[0], bounds[1], self.trials.outside(inputs)
        )

    def effects(self) -> dict[str, Effect]:
        inputs, effects = self.trials.inputs, {}
        background = np.random.default_rng(0).permutation(np.unique(inputs, axis=0))[
            :_BACKGROUND_ROWS
        ]
        for block in tied_factors(inputs):
            tested = np.unique(inputs[:, block], axis=0)
            if len(block) == 1 and not self.trials.factors[block[0]].labels:
                tested = np.linspace(tested[0], tested[-1], 13)
            points = np.tile(background, (len(tested), 1, 1))
            points[..., block] = tested[:, None]
            means = self.regressor.predict(points.reshape(-1, inputs.shape[1])).reshape(
                *points.shape[:2], -1
            )
            name = " / ".join(self.trials.factors[index].name for index in block)
            effects[name] = Effect(tested[:, 0], means.mean(axis=1))
        return effects

    def validate(self, progress: Progress = None) -> list["Validation"]:
        """For each response: held-out predictions by this model and by stock ones."""
        from casehard.experiments.validation import held_out, setting_folds, stock_models

        inputs, folds = self.trials.inputs, setting_folds(self.trials.inputs)
        models = {"casehard": self.regressor, **stock_models(inputs, self.trials.categorical)}
        total = len(models) * len(self.trials.responses)
        validations: list[Validation] = []

        def report(fraction: float) -> None:
            if progress:
                progress((len(validations) * len(models) + len(runs) + fraction) / total)

        for values in self.trials.outputs.T:
            runs: dict[str, Any] = {}
            for name, model in models.items():
                runs[name] = held_out(model, inputs, values, folds, report)
            errors = {name: run.rmse(values) for name, run in runs.items()}
            ours = runs["casehard"]
            validations.append(
                Validation(errors, ours.coverage(values), int(folds.max()) + 1, np.array(ours))
            )
        return validations


class Validation(NamedTuple):
    rmse: dict[str, float]
    coverage: float
    """Of the 90 % intervals."""
    folds: int
    predictions: Floats
    """The held-out means, then the low and the high bounds."""

    @property
    def supports_a_model(self) -> bool:
        return self.rmse["casehard"] < 0.9 * self.rmse["mean"]


def tied_factors(inputs: Floats) -> list[list[int]]:
    """Groups of factors that only ever changed together, such as the dimensions of a few parts."""
    most_levels = (settings(inputs).max() + 1) // 2
    blocks: dict[object, list[int]] = {}
    for index, column in enumerate(inputs.T):
        _, first, owner = np.unique(column, return_index=True, return_inverse=True)
        blocks.setdefault(
            first[owner].tobytes() if len(first) <= most_levels else index, []
        ).append(index)
    return list(blocks.values())
