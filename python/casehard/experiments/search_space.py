"""The settings that a machine can take, within the tested range."""

import itertools
import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from casehard._support.errors import InputError, choice, number
from casehard._support.types import Booleans, Floats
from casehard.experiments.model import tied_factors
from casehard.experiments.trials import Trials

_MOST_LEVELS = 100_000
_EXHAUSTIVE = 4000
_LINE_POINTS = 120


class SearchSpace:
    """An axis is one factor, or several that only ever changed together. It has a list of levels."""

    def __init__(
        self, trials: Trials, fixed: Mapping[str, Any], steps: Mapping[str, float]
    ) -> None:
        self.trials = trials
        self.fixed = self._fixed_values(fixed)
        for name in steps:
            choice("factor", name, trials.factor_names)
        self.axes: list[tuple[list[int], Floats]] = []
        for block in tied_factors(trials.inputs):
            free = [index for index in block if index not in self.fixed]
            if free:
                self.axes.append((free, self._levels(block, free, steps)))
        self.base = np.array([self.fixed.get(index, 0.0) for index in range(len(trials.factors))])

    def _fixed_values(self, fixed: Mapping[str, Any]) -> dict[int, float]:
        trials = self.trials
        values: dict[int, float] = {}
        for name, value in fixed.items():
            if name in trials.aliases:
                labels = {label.casefold(): row for row, label in enumerate(trials.aliases[name])}
                row = labels[choice(f"level of {name}", str(value).casefold(), labels)]
                alike = trials.inputs[np.array(trials.aliases[name]) == trials.aliases[name][row]]
                values |= {int(k): alike[0, k] for k in np.flatnonzero(np.ptp(alike, axis=0) == 0)}
            else:
                index = trials.factor_names.index(
                    choice("factor", name, [*trials.factor_names, *trials.aliases])
                )
                values[index] = float(np.ravel(trials.factors[index].encode(value))[0])
        return values

    def matches(self, indices: list[int] | None = None) -> Booleans:
        """The table's rows that have the fixed values."""
        held = [index for index in self.fixed if indices is None or index in indices]
        return np.asarray(
            np.isclose(self.trials.inputs[:, held], [self.fixed[k] for k in held], 1e-9, 0).all(
                axis=1
            )
        )

    def _levels(self, block: list[int], free: list[int], steps: Mapping[str, float]) -> Floats:
        factor, tested = (
            self.trials.factors[free[0]],
            self.trials.inputs[self.matches(block)][:, free],
        )
        if not len(tested):
            names = ", ".join(self.trials.factor_names[index] for index in free)
            raise InputError(
                f"the fixed values are new, so the factors tied to them need values too: {names}."
            )
        if len(block) > 1 or factor.labels or np.ptp(tested) == 0:
            return np.unique(tested, axis=0)
        low, high = tested.min(), tested.max()
        step = steps.get(factor.name)
        step = (
            _round_step(tested)
            if step is None
            else number(f"the step of {factor.name}", step, (high - low) / _MOST_LEVELS, 1e100)
        )
        # Multiples of the step, unless the lowest tested value shows that the machine counts otherwise.
        on_multiples = factor.name not in steps or not np.allclose(
            (tested - low) / step, ((tested - low) / step).round()
        )
        start = math.ceil(low / step - 1e-9) * step if on_multiples else low
        levels = start + step * np.arange(math.floor((high - start) / step + 1e-9) + 1)
        if factor.name not in steps:
            levels = np.r_[levels, low, high]
        if not len(levels):
            raise InputError(
                f"no multiple of {step:g} lies in {factor.name}'s tested range, {low:g} to "
                f"{high:g}."
            )
        return np.unique(
            [float(f"{level:.12g}") for level in levels.round(12 - math.ceil(math.log10(step)))]
        )[:, None]

    def points(self, positions: Any) -> Floats:
        """From a level's position on each axis."""
        points = np.tile(self.base, (len(positions), 1))
        for (indices, levels), column in zip(self.axes, np.transpose(positions), strict=True):
            points[:, indices] = levels[column]
        return points

    def line(self, through: Floats, axis: int) -> Floats:
        indices, levels = self.axes[axis]
        here = np.abs(levels - through[indices]).sum(axis=1).argmin()
        spread = np.linspace(0, len(levels) - 1, _LINE_POINTS).round().astype(int)
        near = np.clip(here + np.r_[-8:9, -512, -64, 64, 512], 0, len(levels) - 1)
        chosen = levels[np.union1d(spread, near)]
        points = np.tile(through, (len(chosen), 1))
        points[:, indices] = chosen
        return points

    def search(self, cost: Callable[[Floats], Floats]) -> Floats:
        """The point of least cost: of all, or of a sample that is then improved one axis at a time."""
        sizes = [len(levels) for _, levels in self.axes]
        if math.prod(sizes) <= _EXHAUSTIVE:
            points = self.points(list(itertools.product(*map(range, sizes))))
            return np.asarray(points[cost(points).argmin()])
        # Stretched, so that the ends of each range are well represented.
        shares = np.random.default_rng(0).uniform(-0.15, 1.15, (1500, len(sizes))).clip(0, 1)
        points = self.points((shares * np.subtract(sizes, 1)).round().astype(int))
        costs = cost(points)
        ends = [self._descend(points[start], costs[start], cost) for start in costs.argsort()[:3]]
        return min(ends, key=lambda end: end[1])[0]

    def _descend(
        self, point: Floats, least: float, cost: Callable[[Floats], Floats]
    ) -> tuple[Floats, float]:
        for _ in range(12):
            before = least
            for axis in range(len(self.axes)):
                line = self.line(point, axis)
                costs = cost(line)
                if costs.min() < least:
                    point, least = line[costs.argmin()], costs.min()
            if least == before:
                break
        return point, least


def _round_step(tested: Floats) -> float:
    """About a fiftieth of the range, as 1, 2 or 5 times a power of ten; whole, if the levels are."""
    rough = np.ptp(tested) / 50
    decade = 10.0 ** math.floor(math.log10(rough))
    step = next(size * decade for size in (1, 2, 5, 10) if size * decade >= rough)
    return max(step, 1.0) if (tested == tested.round()).all() else step
