"""The solver beside scikit-fem, NGSolve and SciPy. Set-up on the mesh is outside every timing."""

import itertools
from functools import cache

import numpy as np
import pytest

import casehard as ch
from cases import (
    BENCHMARK_RECIPE,
    LOADS,
    PLAIN,
    STEEL,
    benchmark_lines,
    benchmark_square,
    recipe,
    tensor_mesh,
    vacuum_recipe,
)
from oracles import ScikitFem, gas_legs, method_of_lines, skfem_mesh
from peers import TIME_ERROR, NGSolve, fewest_steps

SQUARE, PLATE = "Square, 729 nodes", "Plate, three stages"


def simulation(measure, work, label, part, kinetics=PLAIN, stages=BENCHMARK_RECIPE):
    result = measure(work, label, lambda: ch.simulate(stages, STEEL, part, kinetics))
    converged = ch.simulate(stages, STEEL, part, kinetics, tolerance=1e-6)
    assert np.abs(result.carbon - converged.carbon).max() <= TIME_ERROR


@cache
def sweep_recipes():
    grid = itertools.product((900, 910, 920), (3, 9, 15), (1, 1.5, 2), (3, 9, 15), (0.8, 0.85, 0.9))
    return [
        recipe((celsius, boost, high), (900, diffuse, low), (820, 0.7, low))
        for celsius, boost, high, diffuse, low in grid
    ]


@pytest.mark.parametrize("lines", [27, 101])
def test_casehard(measure, lines):
    simulation(measure, f"Square, {lines**2:,} nodes", "casehard", benchmark_square(lines))


@pytest.mark.parametrize("lines", [27, 101])
@pytest.mark.parametrize("name", ["scikit-fem", "NGSolve"])
def test_peer(measure, name, lines):
    mesh = benchmark_square(lines)
    if name == "NGSolve":
        peer = NGSolve(mesh.nodes, mesh.cells, mesh.exposed)
    else:
        peer = ScikitFem(skfem_mesh(mesh.nodes, mesh.cells))
    steps = fewest_steps(lambda steps: peer.run(BENCHMARK_RECIPE, STEEL.C, steps))
    work = f"Square, {lines**2:,} nodes"
    carbon = measure(
        work,
        name,
        lambda: peer.run(BENCHMARK_RECIPE, STEEL.C, steps),
        rounds=5,
        note=f"{steps} steps a stage",
    )
    ours = ch.simulate(BENCHMARK_RECIPE, STEEL, mesh, PLAIN)
    assert np.abs(carbon - ours.carbon).max() < 0.02


@pytest.mark.parametrize("threads", [1, 2])
def test_sweep_each_recipe(measure, threads):
    square, recipes = benchmark_square(), sweep_recipes()
    measure(
        SQUARE,
        f"each of 243 recipes, n_jobs={threads}",
        lambda: ch.sweep(recipes, STEEL, square, PLAIN, n_jobs=threads),
        per=243,
    )


@pytest.mark.parametrize("law", ["agren", "tibbetts-alloy", "lee"])
def test_law_with_saturation(measure, law):
    simulation(measure, SQUARE, f"{law}, with saturation", benchmark_square(), ch.Kinetics(law))


def test_tiny_cells(measure):
    lines = np.sort(np.r_[benchmark_lines(), benchmark_lines()[1] / 100])
    simulation(measure, SQUARE, "some cells 100 times smaller", ch.Mesh(*tensor_mesh(lines, lines)))


def test_vacuum_pulses(measure):
    simulation(measure, SQUARE, "40 vacuum pulses", benchmark_square(), stages=vacuum_recipe(40))


def test_plate(measure):
    simulation(measure, PLATE, "casehard", ch.Plate(48), stages=LOADS[1])


def test_plate_with_meshing(measure):
    measure(PLATE, "with meshing", lambda: ch.simulate(LOADS[1], STEEL, ch.Plate(48), PLAIN))


def test_plate_vacuum_pulses(measure):
    simulation(measure, PLATE, "40 vacuum pulses", ch.Plate(48), stages=vacuum_recipe(40))


@pytest.mark.parametrize("method", ["LSODA", "BDF"])
def test_solve_ivp(measure, method):
    """On our nodes across half the plate, with a banded Jacobian and the loosest fit tolerance."""
    depth = ch.simulate(LOADS[1], STEEL, ch.Plate(48), PLAIN).profile().depth
    legs = gas_legs(LOADS[1])
    converged = method_of_lines(depth, legs, STEEL.C)

    def run(tolerance):
        return method_of_lines(
            depth, legs, STEEL.C, method=method, rtol=tolerance, atol=tolerance / 3
        )

    loosest = next(
        tolerance
        for tolerance in np.geomspace(2e-2, 1e-4, 16)
        if np.abs(run(tolerance) - converged).max() <= TIME_ERROR
    )
    measure(PLATE, f"solve_ivp, {method}", lambda: run(loosest))
