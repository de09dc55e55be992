"""Random furnaces and drawings with a known truth, and a brute-force search for the best recipe."""

import itertools
import warnings
from typing import NamedTuple

import numpy as np

import casehard as ch
from casehard.carburizing.steel import GRADES


def measured_loads(rng):
    """A furnace's true kinetics, and one to five loads measured on it with noise."""
    truth = ch.Kinetics(
        beta=float(np.exp(rng.uniform(np.log(0.8e-4), np.log(3e-4)))),
        diffusivity_scale=float(np.exp(rng.uniform(-0.45, 0.45))),
        potential_offset=rng.uniform(-0.09, 0.09),
    )
    loads = []
    for _ in range(rng.integers(1, 6)):
        recipe, steel, part = plain_recipe(rng), random_steel(rng), ch.Plate(40)
        result, kind = ch.simulate(recipe, steel, part, truth), rng.integers(3)
        depth = result.case_depth(0.35)
        measured = {"case_depth": depth * np.exp(rng.normal(0, 0.03)), "at_carbon": 0.35}
        if kind == 1:
            measured["surface_carbon"] = result.surface_carbon() + rng.normal(0, 0.015)
        if kind == 2:
            depths = np.linspace(0.05, 1.4, 10) * depth
            carbon = np.interp(depths, *result.profile()) + rng.normal(0, 0.015, 10)
            measured = {"profile": (depths, carbon + rng.normal(0, 0.005))}
        loads.append(ch.Load(recipe, steel, part, **measured))
    return truth, loads


def interval_hits(seed):
    """Whether 90 % intervals hold the three parameters, and the depth of a new recipe on a bar."""
    rng = np.random.default_rng(seed)
    truth, loads = measured_loads(rng)
    fit, new = ch.calibrate(loads), (plain_recipe(rng), random_steel(rng), ch.Bar(25))
    hits = {
        name: low <= getattr(truth, name) <= high for name, (low, high) in fit.intervals().items()
    }
    low, high = fit.depth_interval(*new, at_carbon=0.35)
    return hits | {"new depth": low <= ch.simulate(*new, truth).case_depth(0.35) <= high}


def plain_recipe(rng):
    celsius, hours = rng.uniform(890, 960), 10 ** rng.uniform(0.2, 1.2)
    boost = ch.Stage(celsius, hours, rng.uniform(1.0, 1.2))
    return ch.Recipe(
        [boost, ch.Stage(celsius, hours * rng.uniform(0.1, 0.5), rng.uniform(0.7, 0.9))]
    )


def random_steel(rng):
    return ch.Steel.grade(str(rng.choice(GRADES)))


class Problem(NamedTuple):
    spec: ch.Spec
    steel: ch.Steel
    part: ch.Part
    furnace: ch.Furnace


def gas_recipe(furnace, boost_hours, diffuse_hours, boost, finish):
    hot, cool = furnace.max_celsius, furnace.quench_celsius or furnace.max_celsius
    stages = [ch.Stage(hot, boost_hours, boost), ch.Stage(hot, diffuse_hours, finish)]
    if furnace.cooling_rate and cool < hot:
        stages.append(ch.Stage(cool, (hot - cool) / furnace.cooling_rate, finish, ramp=True))
    return ch.Recipe([*stages, ch.Stage(cool, furnace.quench_hours, finish)])


def feasible_problem(seed):
    """Bands drawn around what some recipe gives in the furnace, so at least that one meets them."""
    rng = np.random.default_rng(seed)
    holds = rng.random() < 0.7
    furnace = ch.Furnace(
        max_celsius=int(rng.integers(89, 99)) * 10,
        max_potential=int(rng.integers(100, 131)) / 100,
        min_potential=int(rng.integers(50, 71)) / 100,
        quench_celsius=int(rng.integers(82, 87)) * 10 if holds else None,
        quench_hours=0.5 * holds,
        cooling_rate=[None, 60, 120][rng.integers(3)],
    )
    steel, hours = random_steel(rng), 10 ** rng.uniform(0.1, 1.4)
    part = [ch.Plate, ch.Bar, ch.Ball][rng.integers(3)](rng.uniform(25, 80))
    potentials = rng.uniform(0.9, furnace.max_potential), rng.uniform(0.7, 0.9)
    known = gas_recipe(furnace, hours, hours * rng.uniform(0.15, 0.6), *potentials)
    stock = float(rng.choice([0, 0, 0.1]))
    result = ch.simulate(known, steel, part).ground(stock)
    if rng.random() < 0.3:
        treatment = {"quench": ch.Quench(jominy=rng.uniform(2, 6)), "temper": ch.Temper(170, 2)}
        hardness = result.hardness(**treatment)
        depth, criterion = hardness.case_depth(550), {"at_hardness": 550, **treatment}
        criterion["max_retained_austenite"] = hardness.retained_austenite() + 0.04
    else:
        criterion = {"at_carbon": float(rng.choice([0.35, 0.4]))}
        depth = result.case_depth(criterion["at_carbon"])
    spec = ch.Spec(
        tuple(depth * (1 + rng.uniform(0.03, 0.15, 2) * [-1, 1])),
        surface_carbon=tuple(result.surface_carbon() + rng.uniform(0.025, 0.1, 2) * [-1, 1]),
        stock=stock,
        **criterion,
    )
    return Problem(spec, steel, part, furnace)


def meets(spec, result):
    """Read through the result's own methods, apart from the search's code."""
    result = result.ground(spec.stock)
    if not spec.surface_carbon[0] <= result.surface_carbon() <= spec.surface_carbon[1]:
        return False
    if spec.at_carbon:
        depth = result.case(spec.at_carbon).depth
    else:
        hardness = result.hardness(spec.quench, spec.temper)
        if hardness.retained_austenite() > spec.max_retained_austenite:
            return False
        depth = hardness.case(spec.at_hardness).depth
    return spec.case_depth[0] <= depth <= spec.case_depth[1]


def brute_force_hours(problem, rounds=9):
    """The shortest recipe on ever finer grids of total time, diffusion's share and both potentials."""
    spec, steel, part, furnace = problem
    least = np.array([np.log(0.3), 0.001, furnace.min_potential, furnace.min_potential])
    most = np.array([np.log(45), 0.9, furnace.max_potential, furnace.max_potential])
    low, high, best, counts = least, most, (np.inf, None), (60, 7, 4, 12)
    for _ in range(rounds):
        axes = [np.linspace(*span) for span in zip(low, high, counts, strict=True)]
        points = np.array(list(itertools.product(*axes)))
        recipes = [
            gas_recipe(furnace, np.exp(t) * (1 - share), np.exp(t) * share, *potentials)
            for t, share, *potentials in points.tolist()
        ]
        with warnings.catch_warnings(action="ignore", category=ch.CaseWarning):
            results = ch.sweep(recipes, steel, part, n_jobs=1, tolerance=2e-4)
        surface = results.ground(spec.stock).surface_carbon()
        near = (spec.surface_carbon[0] <= surface) & (surface <= spec.surface_carbon[1])
        row = next((row for row in np.flatnonzero(near) if meets(spec, results[row])), None)
        if row is not None and recipes[row].hours < best[0]:
            best = recipes[row].hours, points[row]
        reach = np.minimum(0.35 * (high - low), [0.35, 1, 1, 1])
        low, high = np.maximum(best[1] - reach, least), np.minimum(best[1] + reach, most)
        counts = (11, 6, 3, 6)
    return best[0]


def design_outcome(seed):
    """Whether the designed recipe meets its drawing on a fine mesh, and its time over brute force's."""
    problem = feasible_problem(seed)
    plans = [ch.design(*problem), ch.design(*problem, margin=0)]
    fine = [ch.simulate(plan.recipe, problem.steel, problem.part, refine=4) for plan in plans]
    least = brute_force_hours(problem)
    return {
        "met": all(meets(problem.spec, result) for result in fine),
        "time": plans[1].hours / least,
        "time with margin": plans[0].hours / least,
        "simulations": plans[0].simulations,
    }
