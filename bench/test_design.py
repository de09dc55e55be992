"""Design beside SciPy's differential evolution, and scatter beside a plain sweep."""

import numpy as np
import pytest
from scipy.optimize import differential_evolution

import casehard as ch
from cases import LOADS, PLAIN, STEEL, recipe
from made_up_furnaces import gas_recipe
from oracles import crossing, gas_legs, method_of_lines

SPEC = ch.Spec(case_depth=(1.0, 1.2), at_carbon=0.35, surface_carbon=(0.70, 0.85))
FURNACE = ch.Furnace(930, 1.15, 0.6, quench_celsius=840, quench_hours=0.5, cooling_rate=None)
PARTS = {"plate": ch.Plate(48), "tooth": ch.GearTooth(4, 24)}


@pytest.mark.parametrize("name", PARTS)
def test_design(measure, name):
    def run():
        return ch.design(SPEC, STEEL, PARTS[name], FURNACE, PLAIN, margin=0, n_jobs=1)

    plan = run()
    note = f"{plan.hours:.2f} h, {plan.simulations} simulations"
    measure(f"Design on a {name}", "casehard", run, note=note)


def test_differential_evolution(measure):
    """On our nodes, with the loosest solver tolerance that does, and stopped within 2 % of our hours."""
    plan = ch.design(SPEC, STEEL, PARTS["plate"], FURNACE, PLAIN, margin=0)
    depth = plan.result.profile().depth

    def cost(settings):
        stages = gas_recipe(FURNACE, *settings)
        carbon = method_of_lines(depth, gas_legs(stages), STEEL.C, rtol=1e-3, atol=3e-4)
        found = np.array([crossing(depth, carbon, 0.35), carbon[0]])
        return stages.hours + 100 * np.abs(found - found.clip((1.0, 0.7), (1.2, 0.85))).sum()

    seeds = iter(range(5))

    def run():
        return differential_evolution(
            cost,
            [(0.5, 12), (0.01, 6), (0.6, 1.15), (0.6, 1.15)],
            callback=lambda intermediate_result: intermediate_result.fun < 1.02 * plan.hours,
            polish=False,
            tol=0,
            rng=next(seeds),
        )

    found = measure("Design on a plate", "differential_evolution over solve_ivp", run, rounds=5)
    assert found.fun == pytest.approx(plan.hours, rel=0.02)


@pytest.mark.parametrize("label", ["sweep", "scatter"])
@pytest.mark.parametrize("name", PARTS)
def test_scatter(measure, name, label):
    recipes = [
        recipe((905 + n / 100, 7, 1.2), (910, 2.5, 0.8), (820, 0.7, 0.8)) for n in range(1000)
    ]
    calls = {
        "sweep": lambda: ch.sweep(recipes, STEEL, PARTS[name], n_jobs=1),
        "scatter": lambda: ch.scatter(LOADS[1], STEEL, PARTS[name], SPEC, n_jobs=1),
    }
    measure(f"1,000 loads on a {name}", label, calls[label], rounds=1 if name == "tooth" else None)
