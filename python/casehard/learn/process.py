"""The default model for a small table of trials."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np

from casehard._support.errors import InputError, finite_array, number, whole_number
from casehard._support.threads import thread_count
from casehard._support.types import Floats
from casehard.learn.annealing import sample_posterior
from casehard.learn.base import Regressor, checked_inputs, generator, settings
from casehard.learn.factor_bases import BASES
from casehard.learn.process_posterior import Forecast, Posterior, Process
from casehard.learn.process_prior import Hyperparameters, dimensions, hyperparameters

MOST_SETTINGS = 1000
MOST_ROWS = 200_000
_MOST_BASIS_VALUES = 100_000_000
_VALUES_IN_A_BATCH = 2_000_000


class ProcessRegressor(Regressor):
    """A Bayesian average of Gaussian processes, for 9 to a few hundred runs.

    It averages over which factors matter, how they curve and interact, the noise, and whether inputs
    and response act on a logarithmic scale. So it needs no tuning or scaling, and its intervals
    include doubt about the model itself. `categorical` lists the columns that hold codes.

    >>> from casehard import datasets
    >>> trials = datasets.wedm()
    >>> model = ProcessRegressor().fit(trials.data, trials.target)
    >>> model.predict([[1.5, 12, 8, 150]]).round(2)
    array([0.15])
    """

    def __init__(
        self, *, categorical: Sequence[int] = (), random_state: Any = 0, n_jobs: int | None = -1
    ) -> None:
        self.categorical = categorical
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        inputs, targets = self._training_data(X, y, fewest_rows=2)
        count, factors = int(settings(inputs).max()) + 1, inputs.shape[1]
        if (
            count > MOST_SETTINGS
            or len(inputs) > MOST_ROWS
            or count**2 * factors * BASES > _MOST_BASIS_VALUES
        ):
            raise InputError(
                f"{len(inputs):,} rows with {count:,} settings of {factors:,} factors are "
                "too many. The limits are "
                f"{MOST_ROWS:,} rows, {MOST_SETTINGS:,} settings, and "
                f"{_MOST_BASIS_VALUES // BASES:,} for "
                "factors × settings². Use TunedLSSVM or BPNNRegressor."
            )
        self.categorical_ = [
            whole_number("categorical", k, 0, factors - 1) for k in self.categorical
        ]
        rng, threads = generator(self.random_state), thread_count(self.n_jobs) if count > 40 else 1
        # More data leave less doubt to average over, and make each member dearer.
        members, rounds = (64, 4) if count <= 60 else (24, 2) if count <= 200 else (12, 2)
        self.samples_ = []
        for values in targets.T:
            process = Process(inputs, values, self.categorical_)

            def log_likelihood(normals: Floats, process: Process = process) -> Floats:
                return process.log_likelihood(hyperparameters(normals), threads)

            normals = sample_posterior(
                log_likelihood, dimensions(factors), members, 160, rounds, rng
            )
            self.samples_.append(hyperparameters(normals)._asdict())
        self.inputs_, self.targets_ = inputs.copy(), targets.copy()
        self._posteriors = self._conditioned()
        return self

    def __getstate__(self) -> dict[str, Any]:
        return {
            name: value for name, value in super().__getstate__().items() if name != "_posteriors"
        }

    @cached_property
    def _posteriors(self) -> list[Posterior]:
        """Rebuilt after loading: it follows from the fitted state."""
        return self._conditioned()

    def _conditioned(self) -> list[Posterior]:
        return [
            Posterior(Process(self.inputs_, values, self.categorical_), Hyperparameters(**sample))
            for values, sample in zip(self.targets_.T, self.samples_, strict=True)
        ]

    def predict(self, X: Any, return_std: bool = False, *, noisy: bool = True) -> Any:
        """The mean, and with `return_std` the standard deviation of a new run.

        Without `noisy`, the deviation is that of the mean over many runs.
        """
        mean, deviation = self._read(X, lambda forecast, _: forecast.moments(), noisy)
        return (mean, deviation) if return_std else mean

    def predict_interval(
        self, X: Any, coverage: float = 0.9, *, noisy: bool = True
    ) -> tuple[Floats, Floats]:
        """The bounds that hold a new run with this chance."""
        tail = (1 - number("coverage", coverage, 0.01, 0.9999)) / 2
        low, high = self._read(
            X, lambda forecast, _: (forecast.quantile(tail), forecast.quantile(1 - tail)), noisy
        )
        return low, high

    def probability_below(self, X: Any, limit: Any, *, noisy: bool = True) -> Floats:
        """The chance that a new run stays below `limit`, which may differ by output."""
        limits = np.broadcast_to(finite_array("limit", limit), self.targets_.shape[1:])
        return self._read(X, lambda forecast, output: (forecast.below(limits[output]),), noisy)[0]

    def sample_trends(self, X: Any, random_state: Any = 0) -> Floats:
        """About a thousand plausible noise-free responses, (draws, rows), jointly at up to 500 rows."""
        points, rng = checked_inputs(self, X, reset=False), generator(random_state)
        whole_number("the number of rows", len(points), 1, 500)
        count = 1024 // len(self.samples_[0]["power"])
        return self._shaped(
            np.stack([p.curves(points, count, rng) for p in self._posteriors], axis=-1)
        )

    def _read(
        self, X: Any, reading: Callable[[Forecast, int], Sequence[Floats]], noisy: bool
    ) -> list[Floats]:
        points = checked_inputs(self, X, reset=False)
        outputs = []
        for output, posterior in enumerate(self._posteriors):
            members, count = posterior.ones.shape
            size = max(1, _VALUES_IN_A_BATCH // (count * max(members, BASES * points.shape[1])))
            batches = (
                posterior.forecast(points[start : start + size], noisy)
                for start in range(0, len(points), size)
            )
            outputs.append(
                np.concatenate([reading(forecast, output) for forecast in batches], axis=1)
            )
        return list(self._shaped(np.stack(outputs, axis=-1)))
