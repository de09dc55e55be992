"""A grid of stage values around a recipe."""

import itertools
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from casehard._support.errors import InputError, choice, number, place, whole_number
from casehard.carburizing.recipe import Recipe, Stage
from casehard.io.job_schema import known_keys
from casehard.io.units import HOURS, to_celsius

MOST_VALUES = 1_000_000
MOST_RECIPES = 1_000_000_000
_QUANTITIES = (
    "celsius",
    "fahrenheit",
    "kelvin",
    "hours",
    "minutes",
    "seconds",
    "potential",
    "flux",
)


@dataclass(frozen=True)
class Axis:
    name: str
    stages: tuple[int, ...]
    quantity: str
    values: list[float]

    def applied(self, stage: Stage, value: float) -> Stage:
        if self.quantity in HOURS:
            return replace(stage, hours=value * HOURS[self.quantity])
        if self.quantity in ("potential", "flux"):
            return replace(stage, **{self.quantity: value})  # type: ignore[arg-type]
        return replace(stage, celsius=to_celsius(value, self.quantity))


class RecipeGrid:
    """`axes` maps names such as "stage1.hours" or "stage1+2.celsius" to lists or ranges."""

    def __init__(self, base: Recipe, axes: Mapping[str, Any]) -> None:
        self.base = base
        self.axes = [self._axis(name, values) for name, values in _flattened(axes)]
        if not self.axes:
            raise InputError("nothing varies. Add a [sweep] table, or --vary stage1.hours=5,6,7.")
        if len(self.axes) > 30:
            raise InputError(f"{len(self.axes)} values vary; the limit is 30.")
        if (count := math.prod(len(axis.values) for axis in self.axes)) > MOST_RECIPES:
            raise InputError(f"the grid has {count:,} recipes; the limit is {MOST_RECIPES:,}.")
        self.count = count

    def rows(self, start: int, stop: int) -> Iterator[tuple[tuple[float, ...], Recipe]]:
        """The varied values and the recipe, with the last axis changing fastest."""
        positions = np.unravel_index(
            np.arange(start, stop), [len(axis.values) for axis in self.axes]
        )
        columns = [
            [axis.values[k] for k in column.tolist()]
            for axis, column in zip(self.axes, positions, strict=True)
        ]
        return self._recipes(zip(*columns, strict=True))

    def corners(self) -> list[Recipe]:
        """Among these are the shallowest and the deepest case."""
        ends = [sorted({min(axis.values), max(axis.values)}) for axis in self.axes]
        return [
            recipe for _, recipe in self._recipes(itertools.islice(itertools.product(*ends), 4096))
        ] + list(self.extremes())

    def extremes(self) -> tuple[Recipe, Recipe]:
        """With every value at its least, and at its greatest."""
        low, high = (
            next(self._recipes([tuple(end(axis.values) for axis in self.axes)]))[1]
            for end in (min, max)
        )
        return low, high

    def _recipes(
        self, rows: Iterable[tuple[float, ...]]
    ) -> Iterator[tuple[tuple[float, ...], Recipe]]:
        known: dict[tuple[int, Stage, float], Stage] = {}
        for values in rows:
            stages = list(self.base.stages)
            for count, (axis, value) in enumerate(zip(self.axes, values, strict=True)):
                for index in axis.stages:
                    key = count, stages[index], value
                    stages[index] = known.get(key) or known.setdefault(
                        key, axis.applied(stages[index], value)
                    )
            yield values, Recipe(stages)

    def _axis(self, name: str, values: Any) -> Axis:
        with place(name):
            if not (
                match := re.fullmatch(r"(?:stage ?)?(\d{1,6}(?:\+\d{1,6})*)\.(\w+)", name.lower())
            ):
                raise InputError(
                    "name a stage and a quantity, as in stage1.hours or stage1+2.celsius."
                )
            count = len(self.base.stages)
            stages = tuple(whole_number("stage", int(n), 1, count) - 1 for n in match[1].split("+"))
            axis = Axis(name, stages, choice("quantity", match[2], _QUANTITIES), _values(values))
            for index, value in itertools.product(stages, (min(axis.values), max(axis.values))):
                axis.applied(self.base.stages[index], value)
        return axis


def _flattened(axes: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """TOML reads stage1.hours, unquoted, as a table within a table."""
    flat: dict[str, Any] = {}
    for name, entry in axes.items():
        nested = isinstance(entry, dict) and "." not in name
        flat |= (
            {f"{name}.{key}": values for key, values in entry.items()} if nested else {name: entry}
        )
    yield from flat.items()


def _values(entry: Any) -> list[float]:
    if isinstance(entry, dict):
        keys = known_keys(entry, ("from", "to", "count"))
        low, high = (number(name, keys.get(name), 0, 1e9) for name in ("from", "to"))
        count = whole_number("count", keys.get("count"), 1, MOST_VALUES)
        return list(np.linspace(low, high, count).round(10).tolist())
    if not isinstance(entry, list) or not entry:
        raise InputError("give a list of values, or {from = 5, to = 9, count = 5}.")
    return [number("value", value, 0, 1e9) for value in entry]
