"""The best setting that a model of trials can vouch for, and the trial to run next."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtri

from casehard._support.errors import number
from casehard._support.types import Floats
from casehard.experiments.model import TrialModel
from casehard.experiments.requirements import Goal, Limit, PassRate, Tolerance, response_column
from casehard.experiments.search_space import SearchSpace
from casehard.learn.base import settings

Setting = dict[str, str | float]
_NORMAL_QUANTILES = ndtri((np.arange(200) + 0.5) / 200)[:, None]
_SURELY_WORSE = 0.95


class Estimate(NamedTuple):
    """With a 90 % interval for a new run."""

    mean: float
    low: float
    high: float


@dataclass(frozen=True)
class Recommendation:
    goal: Goal
    setting: Setting
    predicted: dict[str, Estimate]
    feasible: bool
    """If not, `setting` is the one that comes nearest."""
    achieved: dict[str, float]
    """For each limit its chance, and for each tolerance its pass rate."""
    as_good: dict[str, list[str | float]]
    """For each factor alone: the range, or the levels, that the data cannot tell from the setting."""
    best_tested: Setting | None
    best_tested_responses: dict[str, float]
    next_trial: Setting | None
    cautions: list[str]


class _Problem:
    def __init__(
        self,
        model: TrialModel,
        goal: Goal,
        requirements: Sequence[Limit | Tolerance],
        confidence: float,
    ) -> None:
        self.model, self.goal, self.columns = model, goal, goal.columns(model.trials)
        self.limits = [item for item in requirements if isinstance(item, Limit)]
        self.pass_rates = [
            PassRate(item, model.trials) for item in requirements if isinstance(item, Tolerance)
        ]
        self.names = [*map(str, self.limits), *(str(rate.tolerance) for rate in self.pass_rates)]
        self.required = np.array(
            [confidence] * len(self.limits) + [rate.tolerance.pass_rate for rate in self.pass_rates]
        )
        self.span = float(np.ptp(model.trials.outputs[:, self.columns].sum(axis=1))) or 1.0

    def assess(self, points: Floats) -> tuple[Floats, Floats]:
        """Losses as (quantiles, points), and achievements as (points, requirements)."""
        regressor, trials = self.model.regressor, self.model.trials
        mean, doubt = regressor.predict(points, return_std=True, noisy=False)
        total, total_doubt = (
            mean[:, self.columns].sum(axis=1),
            np.linalg.norm(doubt[:, self.columns], axis=1),
        )
        achieved = [
            limit.chance(regressor, response_column(trials, limit.response), points)
            for limit in self.limits
        ]
        achieved += [
            rate(points, mean[:, rate.column], doubt[:, rate.column]) for rate in self.pass_rates
        ]
        return self.goal.loss(total + _NORMAL_QUANTILES * total_doubt), np.reshape(
            achieved, (-1, len(points))
        ).T

    def cost(self, points: Floats) -> Floats:
        """Any setting that meets the requirements beats any that does not."""
        losses, achieved = self.assess(points)
        loss = (
            np.sqrt((losses**2).mean(axis=0))
            if self.goal.value is not None
            else losses.mean(axis=0)
        )
        shortfall = np.maximum(self.required - achieved, 0).sum(axis=1)
        if (short := shortfall > 0).any():  # hopeless settings still differ by how far they miss
            shortfall[short] += self._misses(self.model.regressor.predict(points[short]))
        offset = self.goal.loss(self.model.trials.outputs[:, self.columns].sum(axis=1)).min()
        return np.asarray(
            np.where(shortfall > 0, 2 + shortfall, np.arctan((loss - offset) / self.span))
        )

    def _misses(self, means: Floats) -> Floats:
        """How far mean responses pass their bounds, as a share of their tested ranges."""
        trials, misses = self.model.trials, np.zeros(len(means))
        bounds = [
            *self.limits,
            *(Limit(r.tolerance.response, high=r.tolerance.high) for r in self.pass_rates),
        ]
        for limit in bounds:
            column = response_column(trials, limit.response)
            miss = np.abs(means[:, column] - means[:, column].clip(limit.low, limit.high))
            misses += miss / (np.ptp(trials.outputs[:, column]) or 1)
        return misses

    def next_trial(self, space: SearchSpace, best: Floats, feasible: bool) -> Floats | None:
        """The untested setting with the greatest expected gain, weighted by the requirements."""
        to_beat = self.assess(best[None])[0].mean()
        tested = {row.tobytes() for row in self.model.trials.inputs + 0.0}

        def cost(points: Floats) -> Floats:
            losses, achieved = self.assess(points)
            gain = (
                np.maximum(to_beat - losses, 0).mean(axis=0) + 1e-6 * losses.std(axis=0)
                if feasible
                else losses.std(axis=0)
            )
            worth = gain * np.minimum(achieved / self.required, 1).prod(axis=1) ** (
                1 if feasible else 8
            )
            return np.where([row.tobytes() in tested for row in points + 0.0], np.inf, -worth)

        point = space.search(cost)
        return point if np.isfinite(cost(point[None])[0]) else None

    def as_good(self, space: SearchSpace, best: Floats) -> dict[str, list[str | float]]:
        ranges = {}
        for axis, (indices, _) in enumerate(space.axes):
            line = space.line(best, axis)
            trends = self.model.regressor.sample_trends(np.vstack([line, best]))
            losses = self.goal.loss(trends[..., self.columns].sum(axis=-1))
            rivals = (losses[:, :-1] > losses[:, -1:] + 1e-6 * self.span).mean(
                axis=0
            ) < _SURELY_WORSE
            achieved = self.assess(np.vstack([line, best]))[1]
            needed = np.where(achieved[-1] >= self.required, self.required, 0)
            kept = np.vstack([line[rivals & (achieved[:-1] >= needed).all(axis=1)], best])
            for index in indices:
                factor, values = self.model.trials.factors[index], np.unique(kept[:, index])
                ranges[factor.name] = [
                    factor.decode(v) for v in (values if factor.labels else values[[0, -1]])
                ]
        return ranges

    def best_tested(self, space: SearchSpace) -> tuple[Floats, Floats] | None:
        """By its measured means, among the settings with the fixed values."""
        trials, rows = self.model.trials, space.matches()
        if not rows.any():
            return None
        owner = settings(trials.inputs[rows])
        means = np.column_stack(
            [np.bincount(owner, column) / np.bincount(owner) for column in trials.outputs[rows].T]
        )
        points = trials.inputs[rows][np.unique(owner, return_index=True)[1]]
        misses = self._misses(means)
        for rate in self.pass_rates:
            misses += rate(points, means[:, rate.column], np.zeros(1)) < rate.tolerance.pass_rate
        best = np.lexsort([self.goal.loss(means[:, self.columns].sum(axis=1)), misses])[0]
        return points[best], means[best]


def recommend(
    model: TrialModel,
    goal: Goal,
    requirements: Sequence[Limit | Tolerance] = (),
    *,
    fixed: Mapping[str, Any] | None = None,
    steps: Mapping[str, float] | None = None,
    confidence: float = 0.8,
) -> Recommendation:
    """The best setting within the tested range, on the machine's `steps`.

    Each `Limit` must hold with the chance `confidence`. `fixed` holds factors still.
    """
    if (
        any(isinstance(item, Tolerance) for item in requirements)
        and (grouped := model.trials.grouped()) is not model.trials
    ):
        model = TrialModel.fit(grouped)
    trials = model.trials
    problem = _Problem(model, goal, requirements, number("confidence", confidence, 0.01, 0.9999))
    space = SearchSpace(trials, fixed or {}, steps or {})
    best = space.search(problem.cost)
    achieved = problem.assess(best[None])[1][0]
    feasible = bool((achieved >= problem.required).all())
    prediction = model.predict(trials.decode(best))
    predicted = {
        name: Estimate(*(float(values[0, k]) for values in prediction[:3]))
        for k, name in enumerate(trials.responses)
    }
    tested, trial = problem.best_tested(space), problem.next_trial(space, best, feasible)

    cautions = [] if feasible else ["no setting meets every requirement. This one comes nearest."]
    if (
        goal.value is not None
        and not predicted[goal.responses[0]].low <= goal.value <= predicted[goal.responses[0]].high
    ):
        cautions.append(f"{goal} is out of reach. This setting comes nearest.")
    if tested is None:
        cautions.append(
            "no trial has the fixed values, so the intervals are wider. Confirm with a trial."
        )
    if outside := [
        name for name, flag in zip(trials.factor_names, prediction.outside[0], strict=True) if flag
    ]:
        cautions.append(f"outside the tested range: {', '.join(outside)}.")
    for indices, levels in space.axes:
        if len(indices) > 1 and len(levels) > 1:
            names = ", ".join(trials.factor_names[index] for index in indices)
            cautions.append(
                f"{names} only changed together, so the best tested combination was chosen. "
                "Fix them to choose another."
            )
    return Recommendation(
        goal,
        trials.decode(best),
        predicted,
        feasible,
        dict(zip(problem.names, achieved.tolist(), strict=True)),
        problem.as_good(space, best),
        trials.decode(tested[0]) if tested else None,
        dict(zip(trials.responses, tested[1].tolist(), strict=True)) if tested else {},
        None if trial is None else trials.decode(trial),
        cautions,
    )
