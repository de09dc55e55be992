"""A back-propagation network."""

import logging
import time
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np

from casehard._support.errors import InputError, choice, number, whole_number
from casehard._support.native import core
from casehard._support.threads import thread_count
from casehard._support.types import Floats, Progress
from casehard.learn.base import Regressor, checked_inputs, generator
from casehard.learn.trainers import TRAINERS
from casehard.learn.training import Finished, Training

logger = logging.getLogger(__name__)
_MOST_FULL_BATCH_VALUES = 5000
_FEWEST_ROWS_TO_VALIDATE = 40
_MOST_VALIDATION_ROWS = 20_000
_ROWS_IN_A_COPY = 50_000


class BPNNRegressor(Regressor):
    """A fully connected network with a linear output, trained by Levenberg-Marquardt.

    Inputs and targets are scaled to ±1 inside. `activation` is "tansig" or "linear", or a list with
    one for each hidden layer. `solver` may also be "scg", "bfgs", "lbfgs", "rprop", "momentum" or
    "adaptive". Training stops after `max_iter` iterations or `max_time` seconds, at a mean squared
    error of `goal` in scaled units, or after `patience` iterations without a gain on the validation
    rows. `stop_reason_` says which, and `history_` holds seconds and losses.

    Up to 5,000 target values train full-batch in double precision; more train on samples, in single.
    `shared_scale` scales all outputs alike, so that errors in each count equally.

    >>> x = np.linspace(0, 3, 30)[:, None]
    >>> BPNNRegressor((5,)).fit(x, np.sin(x[:, 0])).predict([[1.0]]).round(3)
    array([0.841])
    """

    def __init__(
        self,
        hidden_layer_sizes: Sequence[int] = (10,),
        solver: str = "lm",
        max_time: float | None = None,
        n_jobs: int | None = -1,
        random_state: Any = 0,
        *,
        activation: str | Sequence[str] = "tansig",
        max_iter: int | None = None,
        goal: float = 1e-12,
        validation_fraction: float = 0.15,
        patience: int | None = None,
        shared_scale: bool = False,
    ) -> None:
        self.hidden_layer_sizes = hidden_layer_sizes
        self.solver = solver
        self.max_time = max_time
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.activation = activation
        self.max_iter = max_iter
        self.goal = goal
        self.validation_fraction = validation_fraction
        self.patience = patience
        self.shared_scale = shared_scale

    def fit(self, X: Any, y: Any, *, progress: Progress = None) -> Self:
        started = time.monotonic()
        inputs, targets = self._training_data(X, y)
        rng = generator(self.random_state)
        self._set_layers(inputs.shape[1], targets.shape[1])
        self._set_scaling(inputs, targets)
        self.single_precision_ = targets.size > _MOST_FULL_BATCH_VALUES
        table = self._training_table(inputs, targets, rng)
        training = self._training(table, started, rng, progress)
        try:
            with np.errstate(over="ignore", invalid="ignore"):
                TRAINERS[self.solver][0](training, self._starting_weights(training))
        except Finished as finished:
            self.stop_reason_ = str(finished)
        logger.info("Training ended on %s", self.stop_reason_)
        self.weights_, self.n_iter_ = training.weights, len(training.history)
        columns = np.reshape(training.history, (-1, 3)).T
        self.history_ = dict(zip(("seconds", "loss", "validation_loss"), columns, strict=True))
        self._predictor = self._compiled()
        return self

    def predict(self, X: Any) -> Floats:
        # scikit-learn's checks take longer than a small prediction, so plain arrays skip them.
        state = vars(self)
        plain = (
            type(X) is np.ndarray
            and X.dtype.char in "fd"
            and X.size > 0
            and X.flags.aligned
            and "feature_names_in_" not in state
        )
        outputs = None
        if plain and "weights_" in state and X.shape[1:] == (self.n_features_in_,):
            outputs = self._forward(X)
        if (
            outputs is None
            and (outputs := self._forward(checked_inputs(self, X, reset=False))) is None
        ):
            raise InputError("X has a value that is far outside the range of the training rows.")
        return self._shaped(outputs)

    def _forward(self, inputs: Floats) -> Floats | None:
        return self._predictor.predict(
            inputs, thread_count(self.n_jobs) if len(inputs) > 10_000 else 1
        )

    def layers(self) -> list[tuple[Floats, Floats, bool]]:
        """Each layer's (outputs, inputs) weights, its biases, and whether tanh follows. Unscaled."""
        layers, start = [], 0
        for (before, after), tansig in zip(pairwise(self.sizes_), self.tansig_, strict=True):
            block = self.weights_[start : (start := start + after * (before + 1))].reshape(
                after, -1
            )
            layers.append((block[:, :-1], block[:, -1], tansig))
        return layers

    def __getstate__(self) -> dict[str, Any]:
        return {
            name: value for name, value in super().__getstate__().items() if name != "_predictor"
        }

    @cached_property
    def _predictor(self) -> core.Predictor:
        return self._compiled()

    def _compiled(self) -> core.Predictor:
        kind = core.SinglePredictor if self.single_precision_ else core.Predictor
        return kind(self.sizes_, self.tansig_, self.weights_, self.centres_, self.scales_)

    def _set_layers(self, inputs: int, outputs: int) -> None:
        hidden = [
            whole_number("a layer's size", size, 1, 100_000)
            for size in np.ravel(self.hidden_layer_sizes)
        ]
        names = (
            [self.activation] * len(hidden) if isinstance(self.activation, str) else self.activation
        )
        if len(names) != len(hidden):
            raise InputError(
                f"there are {len(hidden)} hidden layers, but {len(names)} activations."
            )
        self.sizes_ = [inputs, *hidden, outputs]
        self.tansig_ = [
            choice("activation", name, ("tansig", "linear")) == "tansig" for name in names
        ] + [False]
        most = TRAINERS[choice("solver", self.solver, TRAINERS)][1]
        if self._weight_count > most:
            remedy = (
                "solver='lbfgs'"
                if self._weight_count <= TRAINERS["lbfgs"][1]
                else "a smaller network"
            )
            raise InputError(
                f"the network has {self._weight_count:,} weights; solver={self.solver!r} "
                f"takes {most:,}. Use {remedy}."
            )

    @property
    def _weight_count(self) -> int:
        return sum((before + 1) * after for before, after in pairwise(self.sizes_))

    def _set_scaling(self, inputs: Floats, targets: Floats) -> None:
        low, high = (np.r_[end(inputs, axis=0), end(targets, axis=0)] for end in (np.min, np.max))
        self.centres_, self.scales_ = (low + high) / 2, (high - low) / 2
        if self.shared_scale:
            self.scales_[inputs.shape[1] :] = self.scales_[inputs.shape[1] :].max()
        self.scales_[self.scales_ <= 1e-13 * np.abs(self.centres_)] = 1

    def _training_table(self, inputs: Floats, targets: Floats, rng: np.random.Generator) -> Floats:
        """Scaled inputs beside scaled targets, shuffled."""
        order = rng.permutation(len(inputs))
        table = np.empty((len(inputs), len(self.scales_)), "f4" if self.single_precision_ else "f8")
        for start in range(0, len(order), _ROWS_IN_A_COPY):
            rows = order[start : start + _ROWS_IN_A_COPY]
            table[start : start + len(rows)] = (
                np.hstack([inputs[rows], targets[rows]]) - self.centres_
            ) / self.scales_
        return table

    def _training(
        self, table: Floats, started: float, rng: np.random.Generator, progress: Progress
    ) -> Training:
        fraction = number("validation_fraction", self.validation_fraction, 0, 0.9)
        held_out = min(round(fraction * len(table)), _MOST_VALIDATION_ROWS) * (
            len(table) >= _FEWEST_ROWS_TO_VALIDATE
        )
        sampled = self.single_precision_ and self.solver == "lm"
        max_time = (
            np.inf
            if self.max_time is None
            else number("max_time", self.max_time, 1e-3, np.inf, "seconds")
        )
        max_iter = np.inf if self.max_time is not None else 300 if sampled else 1000
        patience = 20 if self.solver == "lm" else 200
        kind = core.SingleTrainer if self.single_precision_ else core.Trainer
        return Training(
            kind(self.sizes_, self.tansig_, table, thread_count(self.n_jobs)),
            rows=len(table) - held_out,
            held_out=held_out,
            outputs=self.sizes_[-1],
            sampled=sampled,
            max_iter=max_iter
            if self.max_iter is None
            else whole_number("max_iter", self.max_iter, 1, 10**9),
            max_time=max_time,
            started=started,
            goal=number("goal", self.goal, 0, np.inf),
            patience=patience
            if self.patience is None
            else whole_number("patience", self.patience, 1, 10**9),
            rng=rng,
            progress=progress,
            weights=self._random_weights(rng),
        )

    def _starting_weights(self, training: Training) -> Floats:
        return training.weights

    def _random_weights(self, rng: np.random.Generator) -> Floats:
        """Nguyen and Widrow's spread of active regions in the first layer, and LeCun's scale after it."""
        blocks = [
            rng.normal(0, before**-0.5, (after, before + 1))
            for before, after in pairwise(self.sizes_)
        ]
        if self.tansig_[0]:
            first, reach = blocks[0], 0.7 * self.sizes_[1] ** (1 / self.sizes_[0])
            first[:, :-1] *= reach / np.linalg.norm(first[:, :-1], axis=1, keepdims=True)
            first[:, -1] = reach * rng.permutation(np.linspace(-1, 1, len(first) + 2)[1:-1])
        blocks[-1] *= 0.3
        return np.concatenate([block.ravel() for block in blocks])
