"""What a recommended setting is to achieve."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import gammainc, ndtr

from casehard._support.errors import InputError, choice, number
from casehard._support.types import Floats
from casehard.experiments.trials import Trials
from casehard.learn.process import ProcessRegressor

_NODES, _NODE_WEIGHTS = np.polynomial.hermite_e.hermegauss(7)


@dataclass(frozen=True)
class Goal:
    """A sum of responses, to be least, greatest, or nearest to `value`."""

    responses: tuple[str, ...]
    sign: int = 1
    value: float | None = None

    @classmethod
    def minimize(cls, *responses: str) -> "Goal":
        return cls(responses)

    @classmethod
    def maximize(cls, *responses: str) -> "Goal":
        return cls(responses, -1)

    @classmethod
    def hit(cls, response: str, value: float) -> "Goal":
        return cls((response,), value=number("the value to hit", value, -1e100, 1e100))

    def __str__(self) -> str:
        total = " + ".join(self.responses)
        return (
            f"{total} = {self.value:g}"
            if self.value is not None
            else f"the {'least' if self.sign > 0 else 'greatest'} {total}"
        )

    def columns(self, trials: Trials) -> list[int]:
        if not self.responses:
            raise InputError("a goal needs a response.")
        return [response_column(trials, name) for name in self.responses]

    def loss(self, total: Floats) -> Floats:
        return self.sign * total if self.value is None else np.abs(total - self.value)


@dataclass(frozen=True)
class Limit:
    """A run's response is to stay within these bounds."""

    response: str
    low: float = -np.inf
    high: float = np.inf

    def __post_init__(self) -> None:
        number(
            f"the limit on {self.response}",
            self.low,
            -np.inf,
            number("high", self.high, -np.inf, np.inf),
        )

    def __str__(self) -> str:
        low, high = (
            f"{self.low:g} ≤ " * (self.low > -np.inf),
            f" ≤ {self.high:g}" * (self.high < np.inf),
        )
        return f"{low}{self.response}{high}" if high else f"{self.response} ≥ {self.low:g}"

    def chance(self, regressor: Any, column: int, points: Floats) -> Floats:
        below = [
            regressor.probability_below(points, bound)[:, column]
            if np.isfinite(bound)
            else np.full(len(points), bound > 0, float)
            for bound in (self.low, self.high)
        ]
        return np.asarray(below[1] - below[0])


@dataclass(frozen=True)
class Tolerance:
    """At least `pass_rate` of single parts are to have a response of at most `high`.

    `scatter` is the standard deviation from part to part. By default it comes from the table.
    """

    response: str
    high: float
    pass_rate: float = 0.9
    scatter: float | None = None

    def __post_init__(self) -> None:
        number(f"the tolerance on {self.response}", self.high, -1e100, 1e100)
        number("pass_rate", self.pass_rate, 0.01, 0.9999, hint=" Give 90 % as 0.9.")
        if self.scatter is not None:
            number(f"the scatter of {self.response}", self.scatter, 1e-100, 1e100)

    def __str__(self) -> str:
        return f"{self.response} ≤ {self.high:g} for {100 * self.pass_rate:g} % of parts"


class PassRate:
    """Parts follow a gamma distribution if the response is a size, such as ovality; else a normal one."""

    def __init__(self, tolerance: Tolerance, trials: Trials) -> None:
        self.tolerance = tolerance
        self.column = response_column(trials, tolerance.response)
        self.is_size = trials.outputs[:, self.column].min() > 0
        self.scatter_model: Any = None
        if tolerance.scatter is None:
            measured = trials.scatter.get(tolerance.response, np.zeros(1))
            if (known := measured > 0).sum() < 2:
                raise InputError(
                    "a pass rate needs the part-to-part standard deviation of "
                    f"{tolerance.response}, and the table has "
                    f"none. Give it as the scatter, or add a column '{tolerance.response} "
                    "SD', or a row for each part."
                )
            self.scatter_model = ProcessRegressor(categorical=trials.categorical).fit(
                trials.inputs[known], np.log(measured[known])
            )

    def __call__(self, points: Floats, mean: Floats, doubt: Floats) -> Floats:
        """The expected share that passes, when the batch's mean is known to within `doubt`."""
        scatter = self.tolerance.scatter or np.exp(self.scatter_model.predict(points))
        means, high = mean + _NODES[:, None] * doubt, self.tolerance.high
        if self.is_size:
            means = np.maximum(means, 1e-3 * np.abs(mean) + 1e-300)
            shares = gammainc((means / scatter) ** 2, max(high, 0) * means / np.square(scatter))
        else:
            shares = ndtr((high - means) / scatter)
        return np.asarray(_NODE_WEIGHTS @ shares / _NODE_WEIGHTS.sum())


def response_column(trials: Trials, name: str) -> int:
    return trials.responses.index(choice("response", name, trials.responses))


def named_responses(goal: Goal, requirements: Sequence[Limit | Tolerance]) -> list[str]:
    return list(dict.fromkeys([*goal.responses, *(item.response for item in requirements)]))
