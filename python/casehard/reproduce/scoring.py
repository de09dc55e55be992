"""Trains and scores on the carburizing data sets."""

import time
from typing import Any, NamedTuple

import numpy as np

from casehard._support.types import Booleans

TEST_SHARE = 0.3


class Score(NamedTuple):
    mean: float
    """The relative error in percent."""
    worst: float
    rmse: float
    """As a mass fraction, which the papers appear to use."""
    seconds: float

    def cells(self) -> tuple[str, ...]:
        return f"{self.mean:.3f}", f"{self.worst:.2f}", f"{self.rmse:.2e}", f"{self.seconds:.1f}"


HEADER = ("Mean (%)", "Worst (%)", "RMSE", "Seconds")


def held_out_rows(dataset: Any, unseen: bool, seed: int = 0) -> Booleans:
    """Whole recipes if `unseen`; else rows at random, as in the papers."""
    owner = dataset.groups if unseen else np.arange(len(dataset.groups))
    count = owner.max() + 1
    return np.asarray(
        np.random.default_rng(seed).permutation(count)[owner] < round(TEST_SHARE * count)
    )


def score(model: Any, dataset: Any, test: Booleans, train: Any = None) -> Score:
    """Fits `model` on the rows `train`, by default all but `test`."""
    train = ~test if train is None else train
    started = time.monotonic()
    model.fit(dataset.data[train], dataset.target[train])
    seconds = time.monotonic() - started
    errors = model.predict(dataset.data[test]) - dataset.target[test]
    percent = 100 * np.abs(errors / dataset.target[test])
    return Score(
        float(percent.mean()),
        float(percent.max()),
        float(np.sqrt(np.mean(errors**2)) / 100),
        seconds,
    )
