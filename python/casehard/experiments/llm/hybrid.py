"""A language model as the prior mean of the numeric model."""

from functools import cached_property
from typing import Any, Self

import numpy as np
from sklearn.base import clone

from casehard._support.errors import InputError, instance
from casehard._support.types import Floats, Progress
from casehard.experiments.llm.regressor import LLMRegressor
from casehard.learn.base import Regressor, checked_inputs, settings
from casehard.learn.process import ProcessRegressor

FOLDS = 5
MOST_CANDIDATES = 500
_DOUBT = 2.0  # standard errors


class HybridRegressor(Regressor):
    """`ProcessRegressor` learns what a share of the language model's answer leaves unexplained.

    The share, `weights_`, is how much of the numeric model's out-of-fold error the language model
    explained, less twice its standard error. So a model that is no help gets 0, and is not asked again.
    """

    def __init__(self, llm: LLMRegressor | None = None, *, random_state: Any = 0) -> None:
        self.llm = llm
        self.random_state = random_state

    def fit(self, X: Any, y: Any, *, progress: Progress = None) -> Self:
        from casehard.experiments.validation import held_out, setting_folds

        inputs, targets = self._training_data(X, y, fewest_rows=2 * FOLDS)
        named = clone(instance("llm", self.llm, LLMRegressor)).fit(X, y)
        trials = named.trials_
        named.set_params(factors=trials.factors, responses=trials.responses)
        self.llm_ = clone(named).fit(inputs, targets)
        numeric = ProcessRegressor(categorical=trials.categorical, random_state=self.random_state)
        guesses, owner = np.empty_like(targets), settings(inputs)
        folds = np.random.default_rng(0).permutation(owner.max() + 1)[owner] % FOLDS
        for fold in np.unique(folds):
            if progress:
                progress(fold / FOLDS)
            guesses[folds == fold] = (
                clone(named)
                .fit(inputs[folds != fold], targets[folds != fold])
                .predict(inputs[folds == fold])
            )
        self.bounds_ = np.array([targets.min(axis=0), targets.max(axis=0)]) + [[-1], [1]] * np.ptp(
            targets, axis=0
        )
        guesses = guesses.clip(*self.bounds_)

        own = held_out(numeric, inputs, targets, setting_folds(inputs)).mean
        first = np.unique(owner, return_index=True)[1]
        errors, advice = (targets - own)[first], (guesses - own)[first]
        size = (advice**2).sum(axis=0) + 1e-300
        slope = (advice * errors).sum(axis=0) / size
        doubt = np.sqrt((advice**2 * (errors - slope * advice) ** 2).sum(axis=0)) / size
        doubt = np.maximum(doubt, (errors - slope * advice).std(axis=0) / np.sqrt(size))
        self.weights_, self.centres_ = np.clip(slope - _DOUBT * doubt, 0, 1), guesses.mean(axis=0)
        self.numeric_ = numeric.fit(inputs, targets - self.weights_ * (guesses - self.centres_))
        self._answers = {}
        return self

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in super().__getstate__().items() if name != "_answers"}

    @cached_property
    def _answers(self) -> dict[bytes, Floats]:
        """A search returns to the same settings, which are asked about only once."""
        return {}

    def _prior(self, X: Any) -> tuple[Floats, Floats]:
        points = checked_inputs(self, X, reset=False)
        if not self.weights_.any():
            return points, np.zeros((len(points), len(self.weights_)))
        if new := {row.tobytes(): row for row in points if row.tobytes() not in self._answers}:
            if len(new) > MOST_CANDIDATES:
                raise InputError(
                    f"{len(new):,} settings are too many to ask a language model; the limit "
                    f"is {MOST_CANDIDATES}. Fix factors, or take larger steps."
                )
            self.llm_.server = instance("llm", self.llm, LLMRegressor).server
            self._answers.update(
                zip(new, self.llm_.predict(np.array(list(new.values()))), strict=True)
            )
        guesses = np.array([self._answers[row.tobytes()] for row in points]).clip(*self.bounds_)
        return points, self.weights_ * (guesses - self.centres_)

    def predict(self, X: Any, return_std: bool = False, *, noisy: bool = True) -> Any:
        points, prior = self._prior(X)
        mean, deviation = self.numeric_.predict(points, return_std=True, noisy=noisy)
        return (
            (self._shaped(mean + prior), self._shaped(deviation))
            if return_std
            else self._shaped(mean + prior)
        )

    def predict_interval(self, X: Any, coverage: float = 0.9) -> tuple[Floats, Floats]:
        points, prior = self._prior(X)
        low, high = self.numeric_.predict_interval(points, coverage)
        return self._shaped(low + prior), self._shaped(high + prior)

    def probability_below(self, X: Any, limit: float) -> Floats:
        points, prior = self._prior(X)
        chances = [
            self.numeric_.probability_below(point[None], limit - shift)[0]
            for point, shift in zip(points, prior, strict=True)
        ]
        return self._shaped(np.array(chances))

    def sample_trends(self, X: Any) -> Floats:
        points, prior = self._prior(X)
        return self._shaped(self.numeric_.sample_trends(points) + prior)
