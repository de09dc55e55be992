"""Readings from a field, and sweeps."""

import numpy as np
import pytest

import casehard as ch
from cases import LOADS, PLAIN, STEEL, benchmark_square, recipe, tensor_mesh


@pytest.mark.parametrize(
    "part", [ch.Plate(1.5), ch.Bar(2), ch.Rectangle(20, 1.5), ch.GearTooth(0.8, 20)], ids=repr
)
def test_a_thin_part_is_named_as_carburized_through(part):
    result = ch.simulate(LOADS[1], STEEL, part)
    assert result.case(0.35).status == "through"
    with pytest.raises(ch.NoCaseDepth, match="right through"):
        result.case_depth(0.35)


def test_a_weak_recipe_is_named():
    with pytest.raises(ch.NoCaseDepth, match=r"never reaches 0\.35"):
        ch.simulate(recipe((900, 2, 0.3)), STEEL, ch.Plate(20)).case_depth(0.35)


@pytest.mark.parametrize("part", [ch.Plate(20), ch.Rectangle(40, 20)], ids=repr)
def test_a_decarburized_skin_gives_the_deepest_crossing(part):
    result = ch.simulate(recipe((930, 8, 1.1), (900, 0.7, 0.05)), STEEL, part)
    with pytest.warns(ch.CaseWarning, match="decarburized"):
        depth = result.case_depth(0.4)
    assert result.surface_carbon() < 0.4
    assert depth > 1
    assert np.interp(depth, *result.profile()) == pytest.approx(0.4)


def test_a_masked_back_lets_the_case_pass_the_middle():
    thick = ch.simulate(LOADS[1], STEEL, ch.Plate(4.8)).case_depth(0.35)
    assert thick > 1.2
    for part in (
        ch.Plate(2.4, masked="back"),
        ch.Plate(2.4, masked="surface"),
        ch.Rectangle(40, 2.4, masked="bottom"),
    ):
        assert ch.simulate(LOADS[1], STEEL, part).case_depth(0.35) == pytest.approx(
            thick, rel=0.005
        )


def test_carbon_at_nodes_and_on_a_true_circle():
    result = ch.simulate(LOADS[1], STEEL, ch.Circle(15))
    assert result.carbon_at(result.mesh.nodes) == pytest.approx(result.carbon, abs=1e-7)
    angles = np.linspace(0, 6, 50)
    rim = 7.5 + 7.5 * np.column_stack([np.cos(angles), np.sin(angles)])
    assert result.carbon_at(rim) == pytest.approx(result.surface_carbon(), abs=1e-6)
    assert result.carbon_at(np.empty((0, 2))).shape == (0,)
    with pytest.raises(ch.InputError, match=r"point 1 = \(0, 0\) is 3.11 mm outside"):
        result.carbon_at([(7, 7), (0, 0)])


def test_interpolation_is_exact_for_a_linear_field():
    rng = np.random.default_rng(0)
    nodes, quads = tensor_mesh(np.arange(6.0), np.arange(5.0))
    nodes[quads[[6, 7, 8], 0]] += rng.uniform(-0.45, 0.45, (3, 2))
    points = rng.uniform(0, 4, (300, 2))
    assert ch.Mesh(nodes, quads).sampler(points)(nodes @ [2, -3]) == pytest.approx(points @ [2, -3])


@pytest.mark.parametrize("part", [ch.Plate(30), ch.Cylinder(12, 20)], ids=repr)
def test_history_agrees_with_shorter_recipes(part):
    history = ch.simulate(LOADS[1], STEEL, part).history(0.35, hours=[0, 2, 7, 8, 10.2])
    assert history.surface_carbon[0] == STEEL.C
    assert np.isnan(history.case_depth[0])
    shorter = [
        recipe((910, 2, 1.2)),
        recipe((910, 7, 1.2)),
        recipe((910, 7, 1.2), (910, 1, 0.8)),
        LOADS[1],
    ]
    results = [ch.simulate(stages, STEEL, part) for stages in shorter]
    assert history.case_depth[1:] == pytest.approx([r.case_depth(0.35) for r in results], rel=0.01)
    assert history.surface_carbon[1:] == pytest.approx(
        [r.surface_carbon() for r in results], abs=0.003
    )


def test_grinding_takes_stock_off_the_named_face_only():
    result = ch.simulate(LOADS[1], STEEL, ch.GearTooth(6, 24))
    ground = result.ground({"flank": 0.2})
    assert ground.case_depth(0.35) == pytest.approx(result.case_depth(0.35) - 0.2, abs=1e-3)
    assert ground.surface_carbon() == pytest.approx(np.interp(0.2, *result.profile()), abs=1e-3)
    assert ground.case_depth(0.35, "root") == result.case_depth(0.35, "root")
    assert (
        result.ground({"root": 0.1}).case_depth(0.35, "root")
        < result.case_depth(0.35, "root") - 0.09
    )
    with pytest.raises(ch.InputError, match="passes the middle"):
        result.ground(8).case_depth(0.35)


def test_depth_along_the_outline_passes_through_the_sites():
    result = ch.simulate(LOADS[2], STEEL, ch.GearTooth(4, 24))
    along = result.along_outline(0.35)
    for name, (point, _) in result.sites.items():
        nearest = np.linalg.norm(along.points - point, axis=1).argmin()
        assert along.depth[nearest] == pytest.approx(result.case_depth(0.35, name), rel=0.005)
    assert np.linalg.norm(np.diff(along.points, axis=0), axis=1).max() < 0.5


def test_corners_are_not_taken_for_through_carburizing():
    along = ch.simulate(LOADS[2], STEEL, ch.Rectangle(20, 20)).along_outline(0.35)
    assert set(along.status) == {"ok", "corner"}
    assert np.nanmax(along.depth) < 2


def test_a_users_mesh_says_when_it_is_too_coarse():
    for count, coarse in ((2, True), (15, True), (101, False)):
        result = ch.simulate(LOADS[1], STEEL, benchmark_square(count))
        assert result.too_coarse == coarse == bool(result.warnings)
    assert result.case_depth(0.35) == pytest.approx(1.310, rel=0.01)
    assert not ch.simulate(LOADS[1], STEEL, ch.Rectangle(15, 15)).too_coarse


def test_sweep_rows_agree_with_simulate_on_any_thread_count():
    recipes, part = (
        [recipe((920, 0.2, 1.1)), *LOADS.values(), recipe((960, 60, 1.0))],
        ch.Ring(90, 50, 30),
    )
    swept = ch.sweep(recipes, STEEL, part, n_jobs=3)
    assert swept.carbon.shape == (6, len(swept.mesh.nodes))
    assert np.array_equal(swept.carbon, ch.sweep(recipes, STEEL, part, n_jobs=1).carbon)
    singles = [ch.simulate(stages, STEEL, part) for stages in recipes]
    assert swept.case_depth(0.35) == pytest.approx([r.case_depth(0.35) for r in singles], rel=0.005)
    assert swept.surface_carbon() == pytest.approx([r.surface_carbon() for r in singles], abs=0.003)
    assert swept.uptake == pytest.approx([row.uptake for row in swept])


def test_sweep_over_steels_and_kinetics():
    steels, kinetics = [STEEL, ch.Steel.grade("9310")], [PLAIN, ch.Kinetics("lee")]
    swept = ch.sweep(LOADS[1], steels, ch.Plate(30), kinetics)
    expected = [
        ch.simulate(LOADS[1], s, ch.Plate(30), k).case_depth(0.35)
        for s, k in zip(steels, kinetics, strict=True)
    ]
    assert swept.case_depth(0.35) == pytest.approx(expected, rel=0.003)


def test_a_sweep_names_rows_without_a_depth():
    swept = ch.sweep([LOADS[2], LOADS[3]], STEEL, ch.Plate(4))
    with pytest.warns(ch.CaseWarning, match="row 1 .* right through"):
        assert np.isnan(swept.case_depth(0.35)).tolist() == [False, True]
