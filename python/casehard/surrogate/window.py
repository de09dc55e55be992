"""A box of recipes."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from casehard._support.errors import InputError, instance
from casehard._support.immutable import Immutable
from casehard._support.types import Floats
from casehard.carburizing.recipe import Recipe, Stage

_QUANTITIES = ("celsius", "hours", "potential", "flux")
MOST_VARIED = 24


def _form(stage: Stage) -> tuple[object, ...]:
    return stage.kind, stage.ramp, stage.potential is None, stage.flux is None


@dataclass(frozen=True)
class Window(Immutable):
    """Every recipe whose values each lie between those of `low` and `high`, stage by stage."""

    low: Recipe
    high: Recipe

    def __post_init__(self) -> None:
        self._check_form(instance("high", self.high, Recipe), instance("low", self.low, Recipe))
        if not 0 < len(self._varied) <= MOST_VARIED:
            raise InputError(
                f"a window's recipes must differ in 1 to {MOST_VARIED} values, not "
                f"{len(self._varied)}."
            )

    @staticmethod
    def _check_form(recipe: Recipe, pattern: Recipe) -> None:
        if len(recipe.stages) != len(pattern.stages):
            raise InputError(
                f"the recipe has {len(recipe.stages)} stages, but the window has "
                f"{len(pattern.stages)}."
            )
        for count, (stage, wanted) in enumerate(
            zip(recipe.stages, pattern.stages, strict=True), start=1
        ):
            if _form(stage) != _form(wanted):
                raise InputError(
                    f"stage {count}: {stage} is not of the same kind as the window's {wanted}."
                )

    @cached_property
    def _ranges(self) -> dict[tuple[int, str], tuple[float, float]]:
        pairs = {
            (index, name): (getattr(low, name), getattr(high, name))
            for index, (low, high) in enumerate(zip(self.low.stages, self.high.stages, strict=True))
            for name in _QUANTITIES
        }
        return {key: (min(pair), max(pair)) for key, pair in pairs.items() if pair[0] is not None}

    @cached_property
    def _varied(self) -> list[tuple[int, str]]:
        return [key for key, (low, high) in self._ranges.items() if low < high]

    @property
    def names(self) -> list[str]:
        """Of the values that vary, such as "stage1.hours"."""
        return [f"stage{index + 1}.{name}" for index, name in self._varied]

    @cached_property
    def bounds(self) -> Floats:
        """The lowest and the highest of each value that varies."""
        return np.array([self._ranges[key] for key in self._varied]).T

    def values(self, recipe: Recipe) -> Floats:
        """The values that vary. Refuses a recipe outside the window."""
        self._check_form(instance("recipe", recipe, Recipe), self.low)
        for (index, name), (low, high) in self._ranges.items():
            value = getattr(recipe.stages[index], name)
            if not low * (1 - 1e-9) <= value <= high * (1 + 1e-9):
                allowed = f"{low:g}–{high:g}" if low < high else f"only {low:g}"
                raise InputError(
                    f"stage {index + 1}: {name} = {value:g} is outside the surrogate's "
                    f"window ({allowed}). "
                    "Simulate it, or train on a wider window."
                )
        return np.array([getattr(recipe.stages[index], name) for index, name in self._varied])

    def recipe(self, values: Floats) -> Recipe:
        changes: list[dict[str, Any]] = [{} for _ in self.low.stages]
        for (index, name), value in zip(self._varied, values.tolist(), strict=True):
            changes[index][name] = value
        return Recipe(
            replace(stage, **change) for stage, change in zip(self.low.stages, changes, strict=True)
        )

    def spread(self, shares: Floats) -> Floats:
        """Values from shares of each range."""
        low, high = self.bounds
        return np.asarray(np.clip(low + shares * (high - low), low, high))
