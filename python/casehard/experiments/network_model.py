"""A network for a table too large for ProcessRegressor, such as finite-element results."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from casehard._support.errors import InputError, choice, number
from casehard._support.types import Floats, Progress
from casehard.experiments.model import Prediction
from casehard.experiments.trials import Trials
from casehard.learn.base import settings
from casehard.learn.bpnn import BPNNRegressor

FEWEST_ROWS = 50
_TEST_SHARE = 0.15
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
        inputs = one_hot(trials, trials.inputs)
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
        )

    def predict(self, values: Mapping[str, Any], coverage: float = 0.9) -> Prediction:
        """The interval is as wide everywhere: it held this share of the held-out rows."""
        inputs = self.trials.encode(values)
        mean = self.network.predict(one_hot(self.trials, inputs))
        margin = self.errors[
            np.searchsorted(_PERCENTILES, number("coverage", coverage, 0.01, 0.9999))
        ]
        return Prediction(mean, mean - margin, mean + margin, self.trials.outside(inputs))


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
