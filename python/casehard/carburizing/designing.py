"""The shortest recipe that meets the drawing."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from casehard._support.errors import InputError, instance, number
from casehard._support.threads import thread_count
from casehard._support.types import Progress
from casehard.carburizing.design_search import Search
from casehard.carburizing.furnace import Furnace, Schedule
from casehard.carburizing.kinetics import DEFAULT_KINETICS, Kinetics
from casehard.carburizing.recipe import LOWEST_PEAK_CELSIUS, Recipe, Stage
from casehard.carburizing.result import Result
from casehard.carburizing.simulation import simulate
from casehard.carburizing.spec import Inspection, Limit, Spec
from casehard.carburizing.steel import Steel
from casehard.geometry.part import Part

DEFAULT_MARGIN = 0.05


class Check(NamedTuple):
    """One limit of a specification, the narrower band that was aimed at, and the simulated value."""

    limit: Limit
    aim: Limit
    value: float

    @property
    def met(self) -> bool:
        return self.limit.low <= self.value <= self.limit.high


@dataclass(frozen=True, eq=False, repr=False)
class Plan:
    """`result` is the rounded recipe simulated afresh, with the specification's stock ground off."""

    recipe: Recipe
    remaining: tuple[Stage, ...]
    """The stages still to run: all of them, unless some were done."""
    result: Result
    checks: tuple[Check, ...]
    margin: float
    simulations: int

    def __repr__(self) -> str:
        return f"<Plan: {len(self.remaining)} stages, {self.hours:.2f} h>"

    @property
    def hours(self) -> float:
        return self.recipe.hours

    def hours_saved(self, present: Recipe) -> float:
        return present.hours - self.hours


class ImpossibleSpec(InputError):
    """`nearest` is the plan that misses by the least."""

    def __init__(self, message: str, nearest: Plan | None = None) -> None:
        super().__init__(message)
        self.nearest = nearest


def inspect(spec: Spec, result: Result, margin: float = 0.0) -> tuple[Check, ...]:
    """A result against a specification."""
    inspection = Inspection(spec, result.steel, result.mesh, result.grading)
    readings = inspection.readings(result.carbon[None])
    values = inspection.values(readings, np.array([result.solver]))[0].tolist()
    return tuple(
        Check(
            limit,
            limit.narrowed(margin),
            np.nan
            if limit.quantity == "case_depth" and not readings[str(limit.site)].has_depth[0]
            else value,
        )
        for limit, value in zip(inspection.limits, values, strict=True)
    )


def design(
    spec: Spec,
    steel: Steel,
    part: Part,
    furnace: Furnace | None = None,
    kinetics: Kinetics | None = None,
    *,
    margin: float = DEFAULT_MARGIN,
    done: Recipe | None = None,
    n_jobs: int | None = -1,
    progress: Progress = None,
) -> Plan:
    """The shortest recipe within the furnace's limits, on its controller's steps.

    It aims inside each band by `margin`, a share of the band's width. `done` is what an interrupted
    load has had so far. Raises `ImpossibleSpec`, with the nearest plan, if no recipe meets `spec`.
    """
    kinetics = kinetics or DEFAULT_KINETICS
    margin = number("margin", margin, 0, 0.45, hint=" It is a share of each band's width.")
    instance("part", part, Part)  # type: ignore[type-abstract]
    schedule = Schedule(
        instance("furnace", furnace or Furnace(), Furnace), done and instance("done", done, Recipe)
    )
    search = Search(
        schedule,
        instance("spec", spec, Spec),
        instance("steel", steel, Steel),
        part,
        kinetics,
        margin,
        thread_count(n_jobs),
        progress,
    )
    recipe = search.rounded(search.optimum())
    result = simulate(recipe, steel, part, kinetics, tolerance=2e-4).ground(spec.stock)
    checks = inspect(spec, result, margin)
    plan = Plan(
        recipe, recipe.stages[len(schedule.done) :], result, checks, margin, search.simulations + 1
    )
    missed = [check for check in checks if not check.met]
    too_long = recipe.hours - (done.hours if done else 0) > schedule.furnace.max_hours
    if missed or too_long:
        raise ImpossibleSpec(_explanation(missed, plan, schedule.furnace, too_long), plan)
    return plan


def cooler_hours(
    spec: Spec,
    steel: Steel,
    part: Part,
    furnace: Furnace,
    kinetics: Kinetics | None = None,
    *,
    margin: float = DEFAULT_MARGIN,
    done: Recipe | None = None,
    progress: Progress = None,
) -> dict[float, float]:
    """The shortest recipe's hours at 15, 30 and 45 °C below the furnace's limit; NaN if there is none."""
    hours = {}
    for count, celsius in enumerate(furnace.max_celsius - drop for drop in (15, 30, 45)):
        if progress:
            progress(count / 3)
        if celsius >= max(furnace.quench_celsius or 0, LOWEST_PEAK_CELSIUS):
            try:
                cooler = replace(furnace, max_celsius=celsius)
                hours[celsius] = design(
                    spec, steel, part, cooler, kinetics, margin=margin, done=done
                ).hours
            except ImpossibleSpec:
                hours[celsius] = np.nan
    return hours


def _explanation(missed: list[Check], plan: Plan, furnace: Furnace, too_long: bool) -> str:
    wanted = [f"{check.limit} {check.limit.band}" for check in missed] + [
        f"max_hours = {furnace.max_hours:g}"
    ] * too_long
    found = [
        f"{c.limit} {c.value:.3f} {c.limit.unit}".rstrip()
        if np.isfinite(c.value)
        else f"no {c.limit}"
        for c in missed
    ]
    potentials = {stage.potential for stage in plan.remaining if stage.hours}
    held = [
        f"{name} = {value:g}"
        for name in ("max_potential", "min_potential")
        if (value := getattr(furnace, name)) in potentials
    ]
    return (
        f"no recipe in this furnace meets {' together with '.join(wanted)}. "
        f"The nearest takes {plan.hours:.2f} h{' and gives ' * bool(found)}{', '.join(found)}"
        + (f"; it is held at {' and '.join(held)}." if held else ".")
    )
