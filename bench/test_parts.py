"""Gear teeth, whole gears and furnace logs."""

import numpy as np
import pytest

import casehard as ch
from cases import LOADS, PLAIN, STEEL, furnace_log, whole_gear, write_dxf
from oracles import ScikitFem, skfem_mesh
from peers import fewest_steps

GEAR = "An outline, for each 1,000 nodes"


def solve(part, recipe=LOADS[1]):
    return ch.simulate(recipe, STEEL, part, PLAIN)


def test_tooth_reused(measure):
    tooth = ch.GearTooth(4, 24)
    measure(
        "Gear tooth",
        "casehard, part reused",
        lambda: solve(tooth),
        note=f"{len(solve(tooth).carbon):,} nodes",
    )


def test_tooth_from_parameters(measure):
    measure("Gear tooth", "from parameters, with meshing", lambda: solve(ch.GearTooth(4, 24)))


@pytest.mark.parametrize("share", ["whole", "half"])
def test_tooth_in_scikit_fem(measure, share):
    """casehard solves half of the symmetric tooth, so the peer is timed on that half too."""
    tooth = ch.GearTooth(4, 24)
    mesh = solve(tooth).mesh
    cells = mesh.cells
    if share == "half":
        cells = cells[mesh.nodes[cells, 0].mean(axis=1) > tooth.centre[0]]
    used, cells = np.unique(cells, return_inverse=True)
    peer = ScikitFem(
        skfem_mesh(mesh.nodes[used], cells),
        exposed=lambda points: mesh.rim.exposed_segments.nearest(points)[0] < 1e-9,
    )
    steps = fewest_steps(lambda steps: peer.run(LOADS[1], STEEL.C, steps))
    measure(
        "Gear tooth",
        f"scikit-fem, {share} tooth",
        lambda: peer.run(LOADS[1], STEEL.C, steps),
        rounds=3,
    )


@pytest.mark.parametrize("source", ["three stages", "its log, a row a second"])
@pytest.mark.parametrize("part", [ch.Plate(48), ch.GearTooth(4, 24)], ids=["plate", "tooth"])
def test_furnace_log(measure, part, source):
    recipe = LOADS[3] if source == "three stages" else ch.Recipe.from_log(*furnace_log(LOADS[3]))
    measure(f"A 22-hour load on a {type(part).__name__}", source, lambda: solve(part, recipe))


@pytest.mark.parametrize("seconds_apart", [1, 0.1])
def test_condensing_a_log(measure, seconds_apart):
    log = furnace_log(LOADS[3], seconds_apart)
    measure("Condensing a log", f"{len(log[0]):,} rows", lambda: ch.Recipe.from_log(*log), rounds=3)


def test_one_tooth_for_each_thousand_nodes(measure):
    points = whole_gear(ch.GearTooth(4, 100), teeth=1)
    nodes = len(solve(ch.Outline(points)).carbon)
    measure(GEAR, "one tooth", lambda: solve(ch.Outline(points)), per=nodes / 1000)


@pytest.mark.parametrize("every", [10, 1], ids=["usual points", "ten times the points"])
def test_gear_from_dxf_for_each_thousand_nodes(measure, tmp_path, every):
    points = whole_gear(ch.GearTooth(4, 100), every=every)
    path = write_dxf(tmp_path / "gear.dxf", lambda space: space.add_lwpolyline(points, close=True))
    nodes = len(solve(ch.read_part(path)).carbon)
    measure(
        GEAR,
        f"100 teeth from DXF, {len(points):,} points",
        lambda: solve(ch.read_part(path)),
        per=nodes / 1000,
        rounds=3,
    )
