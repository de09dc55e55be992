"""Finds the settings of the shortest recipe that meets a list of limits."""

import itertools
from collections.abc import Sequence
from contextlib import suppress
from copy import copy

import numpy as np
from scipy.optimize import minimize

from casehard._support.types import Floats, Progress
from casehard.carburizing.furnace import Schedule
from casehard.carburizing.kinetics import Kinetics
from casehard.carburizing.recipe import Recipe
from casehard.carburizing.spec import Inspection, Spec, misses
from casehard.carburizing.steel import Steel
from casehard.carburizing.sweeping import common_grading, sweep, threads_worth_starting
from casehard.geometry.part import Part

_TOLERANCE = 1e-4  # tight, so that differences give smooth slopes
_STEP = 0.01
_MET = 3e-4
# The price of missing a limit by its whole size, in units of the recipe's time.
_PENALTY = 60.0
_MOST_EVALUATIONS = 200


class _Spent(Exception):
    pass


class Search:
    """Works in variables of order 1: potentials, and the roots of times over their first guess."""

    def __init__(
        self,
        schedule: Schedule,
        spec: Spec,
        steel: Steel,
        part: Part,
        kinetics: Kinetics,
        margin: float,
        threads: int,
        progress: Progress,
    ) -> None:
        self.schedule, self.spec, self.steel, self.part, self.kinetics = (
            schedule,
            spec,
            steel,
            part,
            kinetics,
        )
        self.most_threads, self.progress, self.simulations = threads, progress, 0
        self.limits = spec.limits(part.default_site)
        self.aims = [limit.narrowed(margin) for limit in self.limits]
        self.pursued, self.budget = list(range(len(self.aims))), _MOST_EVALUATIONS
        self.start = self._first_guess()
        self.unit = np.maximum(self.start, schedule.steps)

    def values(self, recipes: Sequence[Recipe]) -> Floats:
        self.simulations += len(recipes)
        if self.progress:
            self.progress(min(self.simulations / _MOST_EVALUATIONS, 1))
        fields = sweep(
            recipes,
            self.steel,
            self.part,
            self.kinetics,
            n_jobs=self.threads,
            grading=self.grading,
            tolerance=_TOLERANCE,
        )
        return self.inspection.values(self.inspection.readings(fields.carbon), fields.summaries)

    def _mesh_for(self, recipes: Sequence[Recipe]) -> None:
        self.grading = common_grading(recipes, self.steel, self.kinetics)
        mesh = self.part.discretize(self.grading)[0]
        self.inspection = Inspection(self.spec, self.steel, mesh, self.grading)
        self.threads = threads_worth_starting(mesh, self.most_threads)

    def _first_guess(self) -> Floats:
        """Depth goes as the root of time."""
        schedule, depths = (
            self.schedule,
            [k for k, aim in enumerate(self.aims) if aim.quantity == "case_depth" and aim.low > 0],
        )
        finish = min([aim.high for aim in self.aims if aim.quantity == "surface_carbon"] + [0.9])
        wanted = np.array([self.aims[k].low for k in depths])
        diffusivity = self.kinetics.coefficient(self.steel, schedule.furnace.max_celsius, 0.6)
        hours = (wanted.max() / 1.7) ** 2 / abs(diffusivity) / 3600
        for attempt in range(3):
            if attempt != 1:
                self._mesh_for(
                    [schedule.recipe(schedule.guess(hours * share, finish)) for share in (0.5, 1.6)]
                )
            found = self.values([schedule.recipe(schedule.guess(hours, finish))])[0, depths]
            hours = np.clip(
                hours * np.clip(np.max(wanted / np.maximum(found, 1e-3)), 0.4, 2) ** 2,
                0.05,
                schedule.furnace.max_hours,
            )
        return schedule.guess(hours, finish)

    def _settings(self, x: Floats) -> Floats:
        return np.clip(
            np.where(self.schedule.is_time, self.unit * x**2, x),
            self.schedule.low,
            self.schedule.high,
        )

    def _variables(self, settings: Floats) -> Floats:
        return np.where(self.schedule.is_time, np.sqrt(settings / self.unit), settings)

    def _outcomes(self, points: Floats) -> Floats:
        """For each point: the hours, then each pursued aim's miss."""
        recipes = [self.schedule.recipe(self._settings(x)) for x in points]
        aims, values = [self.aims[k] for k in self.pursued], self.values(recipes)[:, self.pursued]
        return np.column_stack([[recipe.hours for recipe in recipes], misses(aims, values)])

    def nearest_alone(self, index: int) -> float:
        """The value that one limited quantity reaches when all others are let go."""
        alone = copy(self)
        alone.pursued, alone.budget = [index], self.simulations + _MOST_EVALUATIONS // 4
        return float(self.values([self.schedule.recipe(alone.optimum())])[0, index])

    def _slopes(self, x: Floats, here: Floats) -> Floats:
        steps = np.where(x + _STEP > self._variables(self.schedule.high), -_STEP, _STEP)
        return np.asarray((self._outcomes(x + np.diag(steps)) - here).T / steps)

    def optimum(self) -> Floats:
        """The best settings, before rounding.

        The last variable bounds every miss, so an impossible problem still has an answer: its nearest.
        """
        seen: dict[bytes, tuple[Floats, Floats]] = {}
        slopes: dict[bytes, Floats] = {}

        def outcome(z: Floats) -> Floats:
            if (key := z[:-1].tobytes()) not in seen:
                if self.simulations > self.budget:
                    raise _Spent
                seen[key] = z[:-1].copy(), self._outcomes(z[None, :-1])[0]
            return seen[key][1]

        def slope(z: Floats) -> Floats:
            if (key := z[:-1].tobytes()) not in slopes:
                slopes[key] = self._slopes(z[:-1], outcome(z))
            return slopes[key]

        start = np.append(self._variables(self.start), 0.0)
        hours, start[-1] = outcome(start)[0], max(outcome(start)[1:].max(), 0)
        low, high = self._variables(self.schedule.low), self._variables(self.schedule.high)
        # At 0, a time's slope in its root vanishes, and the search would stay there.
        low = np.where(self.schedule.is_time, np.maximum(low, np.minimum(0.02, high)), low)
        # When the budget is spent, the best point so far is near enough for rounding to finish.
        with suppress(_Spent):
            minimize(
                lambda z: outcome(z)[0] / hours + _PENALTY * z[-1],
                start,
                jac=lambda z: np.append(slope(z)[0] / hours, _PENALTY),
                bounds=[*zip(low, high, strict=True), (0, None)],
                constraints={
                    "type": "ineq",
                    "fun": lambda z: z[-1] - outcome(z)[1:],
                    "jac": lambda z: np.column_stack(
                        [-slope(z)[1:], np.ones(2 * len(self.pursued))]
                    ),
                },
                method="SLSQP",
                options={"ftol": 2e-4, "maxiter": 30},
            )
        best = min(
            seen.values(),
            key=lambda pair: pair[1][0] / hours + _PENALTY * max(pair[1][1:].max() - _MET, 0),
        )
        return self._settings(best[0])

    def rounded(self, settings: Floats) -> Recipe:
        """The shortest nearby recipe on the controller's steps that meets the aims, or else comes nearest."""
        schedule, x = self.schedule, self._variables(settings)
        here = self._outcomes(x[None])[0]
        reaches = [range(-1, 2) if not is_time else range(-8, 9) for is_time in schedule.is_time]
        near = (
            np.round(settings / schedule.steps) + np.array(list(itertools.product(*reaches)))
        ) * schedule.steps
        inside = (near >= schedule.low - 1e-9).all(axis=1) & (near <= schedule.high + 1e-9).all(
            axis=1
        )
        near = np.clip(near[inside] if inside.any() else near, schedule.low, schedule.high)
        near = np.where(schedule.is_time, near, near.round(8))
        expected = here + (self._variables(near) - x) @ self._slopes(x, here).T
        # Twice: the second round corrects the slopes' forecast by what the first one found.
        tried: list[tuple[float, Recipe]] = []
        for _ in range(2):
            order = np.argsort(_rank(expected[:, 0] / here[0], expected[:, 1:]))[:8]
            recipes = [schedule.recipe(near[k], rounded=True) for k in order]
            values = self.values(recipes)
            actual = np.column_stack(
                [[recipe.hours for recipe in recipes], misses(self.aims, values)]
            )
            outside = np.maximum(misses(self.limits, values).max(axis=1), 0)
            tried += zip(
                _rank(actual[:, 0] / here[0], actual[:, 1:]) + 1e4 * outside, recipes, strict=True
            )
            if (actual[:, 1:].max(axis=1) <= 0).any():
                break
            expected += (actual - expected[order]).mean(axis=0)
        return min(tried, key=lambda pair: pair[0])[1]


def _rank(times: Floats, shortfalls: Floats) -> Floats:
    worst = shortfalls.max(axis=1)
    return np.where(worst > 0, times + 1 + 1000 * worst, times)
