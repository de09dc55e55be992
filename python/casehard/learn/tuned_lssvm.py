"""An LSSVM whose penalty and width a swarm chooses."""

from typing import Any, Self

import numpy as np

from casehard._support.errors import whole_number
from casehard._support.threads import thread_count
from casehard._support.types import Floats
from casehard.learn.base import Regressor, checked_inputs, generator, settings, spread
from casehard.learn.lssvm import HeldOut, LSSVMRegressor, check_size, kernel_form
from casehard.optimize import minimize

# Powers of ten. sigma2 is for each standardised input, so it is multiplied by their number.
_PENALTY_RANGE = (-2.0, 6.0)
_WIDTH_RANGE = (-2.0, 3.0)


class TunedLSSVM(Regressor):
    """Standardises its inputs, and minimises the exact leave-one-setting-out error over log C and log σ².

    `per_factor` gives each input its own width. The search ends after `patience` iterations without
    gain. A table of more than `tuning_rows` is tuned on a random subset, then fitted whole.
    The choice is in `C_` and `sigma2_`, and the error at each iteration in `history_`.
    """

    def __init__(
        self,
        optimizer: str = "issa",
        random_state: Any = 0,
        *,
        kernel: str = "rbf",
        degree: int = 2,
        per_factor: bool = False,
        population: int = 30,
        iterations: int = 100,
        patience: int | None = 15,
        tuning_rows: int = 500,
        n_jobs: int | None = -1,
    ) -> None:
        self.optimizer = optimizer
        self.random_state = random_state
        self.kernel = kernel
        self.degree = degree
        self.per_factor = per_factor
        self.population = population
        self.iterations = iterations
        self.patience = patience
        self.tuning_rows = tuning_rows
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        inputs, targets = self._training_data(X, y, fewest_rows=2)
        check_size(len(inputs))
        rng, count = generator(self.random_state), inputs.shape[1]
        self.mean_, self.scale_ = inputs.mean(axis=0), spread(inputs)
        inputs = (inputs - self.mean_) / self.scale_
        rows = np.sort(
            rng.permutation(len(inputs))[
                : whole_number("tuning_rows", self.tuning_rows, 10, 25_000)
            ]
        )
        standard = (targets - targets.mean(axis=0)) / spread(targets)
        scorer = HeldOut(
            kernel_form(self.kernel, self.degree, 1.0),
            inputs[rows],
            standard[rows],
            settings(inputs[rows]),
        )
        threads = thread_count(self.n_jobs) if len(rows) > 40 else 1
        patience = (
            np.inf if self.patience is None else whole_number("patience", self.patience, 1, 10**7)
        )

        def widths(logs: Floats) -> Floats:
            shared = np.ones(count) if self.kernel == "linear" else count * 10 ** logs[..., 1:]
            return np.broadcast_to(shared, (*logs.shape[:-1], count))

        def error(logs: Floats) -> Floats:
            residuals = scorer.residuals(10 ** logs[:, 0], widths(logs) ** -0.5, threads)
            return np.asarray((residuals**2).mean(axis=(1, 2)))

        best, found_at = np.inf, 0

        def stalled(state: Any) -> bool:
            nonlocal best, found_at
            if state.fun < best * (1 - 1e-4):
                best, found_at = state.fun, state.nit
            return bool(state.nit - found_at >= patience)

        box = [_PENALTY_RANGE, *[_WIDTH_RANGE] * (count if self.per_factor else 1)]
        search = minimize(
            error,
            box,
            self.optimizer,
            self.population,
            self.iterations,
            True,
            rng,
            callback=stalled,
        )
        self.C_, self.history_ = float(10 ** search.x[0]), search.history
        self.sigma2_ = widths(search.x).copy() if self.per_factor else float(widths(search.x)[0])
        self.model_ = LSSVMRegressor(
            self.C_, self.sigma2_, kernel=self.kernel, degree=self.degree, n_jobs=self.n_jobs
        )
        self.model_.fit(inputs, targets)
        return self

    def predict(self, X: Any) -> Floats:
        inputs = checked_inputs(self, X, reset=False)
        return self._shaped(self.model_.predict((inputs - self.mean_) / self.scale_))
