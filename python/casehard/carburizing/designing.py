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
from casehard.carburizing.spec import Inspection, Limit, Spec, misses
from casehard.carburizing.steel import Steel
from casehard.geometry.part import Part

DEFAULT_MARGIN = 0.05
USUAL_PEAK_CARBON = 0.9
_COOLER = 15.0  # °C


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

    @property
    def remaining_hours(self) -> float:
        return sum(stage.hours for stage in self.remaining)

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
    load has had so far. If `spec` limits neither carbon, austenite nor carbides, carbon stays
    within 0.9 %.

    Raises `ImpossibleSpec`, with the nearest plan, if no recipe meets `spec`.
    """
    kinetics, furnace = (
        kinetics or DEFAULT_KINETICS,
        instance("furnace", furnace or Furnace(), Furnace),
    )
    margin = number("margin", margin, 0, 0.45, hint=" It is a share of each band's width.")
    spec, threads = _with_carbon_limit(instance("spec", spec, Spec)), thread_count(n_jobs)
    instance("steel", steel, Steel)
    instance("part", part, Part)  # type: ignore[type-abstract]
    attempts: list[tuple[float, Plan, Search]] = []
    for celsius in np.arange(furnace.max_celsius, _coolest(furnace) - 1e-9, -_COOLER).tolist():
        schedule = Schedule(
            replace(furnace, max_celsius=celsius), done and instance("done", done, Recipe)
        )
        search = Search(schedule, spec, steel, part, kinetics, margin, threads, progress)
        settings = search.optimum()
        plan = _confirmed(search, search.rounded(settings), margin)
        values = np.nan_to_num([[check.value for check in plan.checks]])
        cost = plan.hours + 1e4 * max(misses(search.limits, values).max(), 0)
        attempts.append((cost, plan, search))
        no_gain = len(attempts) > 1 and cost > 0.99 * attempts[-2][0]
        if no_gain or not schedule.cools_too_long(settings):
            break
    _, plan, search = min(attempts, key=lambda attempt: attempt[0])
    plan = replace(plan, simulations=sum(attempt[1].simulations for attempt in attempts))
    if plan.remaining_hours > furnace.max_hours or not all(check.met for check in plan.checks):
        raise ImpossibleSpec(_explanation(plan, search), plan)
    return plan


def _with_carbon_limit(spec: Spec) -> Spec:
    """Left free, the quickest recipe ends on a saturated surface, with carbides and soft austenite."""
    limits = [
        limit for limit in spec.limits("") if not limit.quantity.endswith(("depth", "hardness"))
    ]
    if any(np.isfinite(limit.high) for limit in limits):
        return spec
    return replace(
        spec, max_peak_carbon=max([USUAL_PEAK_CARBON, *(limit.low + 0.1 for limit in limits)])
    )


def _coolest(furnace: Furnace) -> float:
    return max(furnace.quench_celsius or 0, LOWEST_PEAK_CELSIUS)


def _confirmed(search: Search, recipe: Recipe, margin: float) -> Plan:
    result = simulate(recipe, search.steel, search.part, search.kinetics, tolerance=2e-4)
    result, remaining = result.ground(search.spec.stock), recipe.stages[len(search.schedule.done) :]
    return Plan(
        recipe,
        remaining,
        result,
        inspect(search.spec, result, margin),
        margin,
        search.simulations + 1,
    )


def cooler_hours(
    spec: Spec,
    steel: Steel,
    part: Part,
    furnace: Furnace,
    kinetics: Kinetics | None = None,
    *,
    margin: float = DEFAULT_MARGIN,
    done: Recipe | None = None,
    count: int = 3,
    progress: Progress = None,
) -> dict[float, float]:
    """The shortest recipe's hours if the furnace's limit is 15, 30 or 45 °C lower; NaN if there is none."""
    hours = {}
    for step in range(count):
        if progress:
            progress(step / count)
        if (celsius := furnace.max_celsius - _COOLER * (step + 1)) >= _coolest(furnace):
            try:
                cooler = replace(furnace, max_celsius=celsius)
                hours[celsius] = design(
                    spec, steel, part, cooler, kinetics, margin=margin, done=done
                ).hours
            except ImpossibleSpec:
                hours[celsius] = np.nan
    return hours


def _explanation(plan: Plan, search: Search) -> str:
    furnace = search.schedule.furnace
    missed = {k: check for k, check in enumerate(plan.checks) if not check.met}
    potentials = {stage.potential for stage in plan.remaining if stage.hours}
    held = [
        f"{name} = {value:g}"
        for name in ("max_potential", "min_potential")
        if (value := getattr(furnace, name)) in potentials
    ]
    ending = f"; it is held at {' and '.join(held)}." if held else "."
    so_far = " That includes what the load has had so far." * bool(search.schedule.done)
    for k, (limit, _, value) in missed.items():
        if np.isnan(value):
            return (
                f"the nearest recipe has no {limit}: the section passes {search.spec.level_name} "
                "right through, or nowhere. Check the steel, the quench and the part's size."
            )
        if len(missed) > 1 and not limit.low <= (alone := search.nearest_alone(k)) <= limit.high:
            return (
                f"no recipe in this furnace meets {limit} {limit.band}, even on its own. The "
                f"nearest gives {limit.spell(alone)} {limit.unit}".rstrip()
                + f".{so_far}"
            )
    wanted = [f"{check.limit} {check.limit.band}" for check in missed.values()]
    wanted += [f"max_hours = {furnace.max_hours:g}"] * (plan.remaining_hours > furnace.max_hours)
    found = [f"{c.limit} {c.limit.spell(c.value)} {c.limit.unit}".rstrip() for c in missed.values()]
    return (
        f"no recipe in this furnace meets {' together with '.join(wanted)}. "
        f"The nearest takes {plan.hours:.2f} h{' and gives ' * bool(found)}{', '.join(found)}{ending}{so_far}"
    )
