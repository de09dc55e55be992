"""Mean shift, then a swarm's starting weights, then training."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from casehard._support.errors import number
from casehard._support.types import Floats
from casehard.learn.bpnn import BPNNRegressor
from casehard.learn.mean_shift import MeanShift
from casehard.learn.training import Training
from casehard.optimize import minimize

_FEWEST_ROWS = 2000
_FEWEST_ROWS_PER_WEIGHT = 5
_SWARM_ROWS = 2000


class MSMABPRegressor(BPNNRegressor):
    """The MSMABP paper's method.

    Mean shift thins the rows to about `share` of them, but never below 2,000 or five for each
    weight. Then `optimizer` chooses the starting weights. `share=None` and `optimizer=None` switch
    the steps off: both give the paper's BP, the second its MBP. "gwo", "pso" and "dragonfly" give
    MGWOBP, MPSOBP and MDABP. The other parameters are `BPNNRegressor`'s.

    One real row stands for each cluster. With `use_centres`, its mean does, as in the paper; but a
    mean lies off a curved response, and the network learns that bias.
    """

    def __init__(
        self,
        hidden_layer_sizes: Sequence[int] = (20, 20, 20, 20, 20),
        solver: str = "lm",
        max_time: float | None = None,
        n_jobs: int | None = -1,
        random_state: Any = 0,
        *,
        share: float | None = 1 / 7,
        use_centres: bool = False,
        optimizer: str | None = "sma",
        population: int = 30,
        iterations: int = 30,
        activation: str | Sequence[str] = "tansig",
        max_iter: int | None = None,
        goal: float = 1e-12,
        validation_fraction: float = 0.15,
        patience: int | None = None,
        shared_scale: bool = False,
    ) -> None:
        super().__init__(
            hidden_layer_sizes, solver, max_time, n_jobs, random_state, activation=activation,
            max_iter=max_iter, goal=goal, validation_fraction=validation_fraction, patience=patience,
            shared_scale=shared_scale,
        )  # fmt: skip
        self.share = share
        self.use_centres = use_centres
        self.optimizer = optimizer
        self.population = population
        self.iterations = iterations

    def _training_table(self, inputs: Floats, targets: Floats, rng: np.random.Generator) -> Floats:
        table = super()._training_table(inputs, targets, rng)
        wanted = len(table) * (1 if self.share is None else number("share", self.share, 1e-6, 1))
        wanted = max(wanted, _FEWEST_ROWS, _FEWEST_ROWS_PER_WEIGHT * self._weight_count)
        if wanted < len(table):
            thinning = MeanShift(method="cover", share=wanted / len(table), random_state=rng).fit(
                table
            )
            members = table[np.unique(thinning.labels_, return_index=True)[1]]
            table = rng.permutation(
                thinning.cluster_centers_ if self.use_centres else members
            ).astype(table.dtype)
        self.n_centres_ = len(table)
        return table

    def _starting_weights(self, training: Training) -> Floats:
        if self.optimizer is None:
            return training.weights
        # Around zero, and as wide for each weight as a random start would be.
        reach = np.concatenate(
            [
                np.full((n + 1) * m, (3 / n) ** 0.5)
                for n, m in zip(self.sizes_, self.sizes_[1:], strict=False)
            ]
        )
        rows = min(training.rows, _SWARM_ROWS)
        search = minimize(
            lambda population: training.objective.losses(population, 0, rows),
            np.column_stack([-reach, reach]),
            self.optimizer,
            self.population,
            self.iterations,
            vectorized=True,
            seed=training.rng,
        )
        return np.asarray(search.x)
