"""The solver against independent truth. test_native.py repeats this file on each instruction set."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import brentq

import casehard as ch
from cases import (
    BENCHMARK_RECIPE,
    LOADS,
    PLAIN,
    STEEL,
    benchmark_lines,
    benchmark_square,
    constant_diffusivity,
    random_kinetics,
    random_recipe,
    recipe,
    tensor_mesh,
    vacuum_recipe,
)
from oracles import ScikitFem, agren, method_of_lines, semi_infinite, skfem_mesh

IRON = ch.Steel(C=0.2)
PLATE = ch.Plate(48)


def triangles(quads):
    return np.vstack([quads[:, :3], quads[:, [0, 2, 3]]])


def jittered_square(seed=0, count=31):
    """Irregular triangles, many of them obtuse."""
    lines = np.linspace(0, 3, count)
    nodes, quads = tensor_mesh(lines, lines)
    inner = ((nodes > 0) & (nodes < 3)).all(axis=1)
    nodes[inner] += np.random.default_rng(seed).uniform(-0.24, 0.24, (inner.sum(), 2)) * lines[1]
    return nodes, triangles(quads)


# From an independent 1,600-cell solver: depth at 0.35 %C; carbon at 0, 0.5, 1 and 1.5 mm.
@pytest.mark.parametrize(
    ("kinetics", "part", "load", "depth", "carbon"),
    [
        (None, PLATE, 1, 1.310, (0.777, 0.664, 0.472, 0.293)),
        (None, PLATE, 2, 0.888, (0.863, 0.592, 0.300, 0.209)),
        (None, PLATE, 3, 2.092, (0.779, 0.714, 0.623, 0.499)),
        (None, PLATE, 4, 2.232, (0.871, 0.750, 0.635, 0.513)),
        (PLAIN, PLATE, 1, 1.379, (0.794, 0.692, 0.506, 0.311)),
        (PLAIN, PLATE, 2, 0.928, (0.880, 0.620, 0.316, 0.210)),
        (PLAIN, PLATE, 3, 2.199, (0.796, 0.736, 0.651, 0.531)),
        (PLAIN, ch.Bar(20), 1, 1.417, (0.795, 0.705, 0.524, 0.322)),
        (PLAIN, ch.Circle(20), 1, 1.417, (0.795, 0.705, 0.524, 0.322)),
        (PLAIN, ch.Cylinder(20, 48), 1, 1.417, (0.795, 0.705, 0.524, 0.322)),
        (PLAIN, ch.Ball(20), 1, 1.456, (0.796, 0.718, 0.542, 0.335)),
        (
            replace(PLAIN, diffusivity="tibbetts-alloy"),
            PLATE,
            1,
            1.082,
            (0.796, 0.658, 0.390, 0.229),
        ),
    ],
)
def test_reference_values(kinetics, part, load, depth, carbon):
    result = ch.simulate(LOADS[load], STEEL, part, kinetics)
    assert result.case_depth(0.35) == pytest.approx(depth, rel=0.005)
    assert np.interp([0, 0.5, 1, 1.5], *result.profile()) == pytest.approx(carbon, abs=0.003)


@pytest.mark.parametrize(
    ("law", "value"), [("agren", 1.95e-5), ("tibbetts", 2.14e-5), ("lee", 1.95e-5)]
)
def test_published_diffusivities(law, value):
    assert ch.Kinetics(law).coefficient(IRON, 925, 0.8) == pytest.approx(value, rel=0.005)


def test_own_arrhenius_law_can_restate_tibbetts():
    to_kilojoules = 0.008314 / 1.987
    own = ch.Arrhenius(47, 37000 * to_kilojoules, -1.6, -6600 * to_kilojoules)
    ours = ch.simulate(LOADS[1], STEEL, PLATE, replace(PLAIN, diffusivity=own))
    assert ours.carbon == pytest.approx(ch.simulate(LOADS[1], STEEL, PLATE, PLAIN).carbon, abs=1e-9)


@pytest.mark.parametrize("hours", [0.03, 1, 8, 150])
@pytest.mark.parametrize("beta", [3e-5, 1.5e-4, 1e-2, 1e6])
@pytest.mark.parametrize("part", [ch.Plate(80), ch.Rectangle(80, 80)], ids=["1D", "2D"])
def test_analytic_solution_with_surface_transfer(part, beta, hours):
    kinetics = constant_diffusivity(2e-5, beta)
    depth, carbon = ch.simulate(recipe((920, hours, 1.1)), IRON, part, kinetics).profile()
    assert carbon == pytest.approx(
        semi_infinite(depth, 3600 * hours, 2e-5, beta, 0.2, 1.1), abs=0.002
    )


def corner_error(nodes, cells, **options):
    """With constant D, the field in a square is the product of two plates'."""
    mesh = ch.Mesh(nodes, cells)
    carbon = ch.simulate(
        recipe((920, 1, 1.1)), IRON, mesh, constant_diffusivity(), **options
    ).carbon
    remaining = 1 - semi_infinite(np.minimum(nodes, 3 - nodes), 3600, 2e-5, 1.5e-4, 0, 1)
    return np.sqrt(np.mean((carbon - (1.1 - 0.9 * remaining.prod(axis=1))) ** 2))


@pytest.mark.parametrize(
    "split", [lambda quads: quads, triangles], ids=["quadrilaterals", "triangles"]
)
def test_second_order_in_space(split):
    errors = []
    for count in (25, 49, 97):
        nodes, quads = tensor_mesh(*[np.linspace(0, 3, count)] * 2)
        errors.append(corner_error(nodes, split(quads), tolerance=1e-7))
    assert np.log2(np.divide(errors[:-1], errors[1:])) == pytest.approx(2, abs=0.15)


@pytest.mark.parametrize("part", [ch.Plate(20), ch.Bar(10), ch.Ball(10)], ids=repr)
def test_second_order_in_space_in_1d(part):
    surface = [
        ch.simulate(LOADS[2], STEEL, part, refine=refine, tolerance=1e-8).uptake
        for refine in (1, 2, 4, 32)
    ]
    errors = np.abs(np.subtract(surface[:-1], surface[-1]))
    assert np.log2(errors[:-1] / errors[1:]) == pytest.approx(2, abs=0.25)


@pytest.mark.parametrize(
    ("part", "order"), [(benchmark_square(), 2), (ch.Plate(20), 3)], ids=["2D", "1D"]
)
def test_order_in_time(part, order):
    ramped = ch.Recipe([ch.Stage(850, 0, 0.5), ch.Stage(950, 6, 1.1, ramp=True)])
    coarse, fine, exact = (
        ch.simulate(ramped, STEEL, part, PLAIN, tolerance=t) for t in (2e-5, 1e-6, 1e-8)
    )
    gain = np.abs(coarse.carbon - exact.carbon).max() / np.abs(fine.carbon - exact.carbon).max()
    assert np.log(gain) / np.log(fine.solver.steps / coarse.solver.steps) == pytest.approx(
        order, abs=0.5
    )


@pytest.mark.parametrize(
    "split", [lambda quads: quads, triangles], ids=["quadrilaterals", "triangles"]
)
@pytest.mark.parametrize("axisymmetric", [False, True])
def test_agrees_with_scikit_fem(split, axisymmetric):
    nodes, quads = tensor_mesh(1 + benchmark_lines(55) / 3, benchmark_lines(55) / 4)
    nodes[:, 0] += 0.2 * nodes[:, 1]
    cells = split(quads)
    ours = ch.simulate(LOADS[2], STEEL, ch.Mesh(nodes, cells, axisymmetric=axisymmetric), PLAIN)
    peer = ScikitFem(skfem_mesh(nodes, cells), axisymmetric=axisymmetric)
    assert ours.carbon == pytest.approx(peer.run(LOADS[2], STEEL.C, 24), abs=0.005)


def test_ramps_agree_with_the_method_of_lines():
    stages = [
        ch.Stage(930, 2, 1.0, ramp=True),
        ch.Stage(930, 3, 1.0),
        ch.Stage(840, 1.5, 0.7, ramp=True),
    ]
    result = ch.simulate(ch.Recipe(stages), IRON, ch.Plate(10), ch.Kinetics(saturation=False))
    hot = (930 - 750) / (930 - 20)
    legs = [
        (2 * hot, lambda f: 750 + 180 * f, lambda _, c: 1.5e-4 * (1 - c)),
        (3, lambda _: 930, lambda _, c: 1.5e-4 * (1 - c)),
        (1.5, lambda f: 930 - 90 * f, lambda f, c: 1.5e-4 * (1 - 0.3 * f - c)),
    ]
    depth = np.linspace(0, 5, 501)
    assert result.carbon_at(depth) == pytest.approx(
        method_of_lines(depth, legs, 0.2, agren), abs=0.001
    )


@pytest.mark.parametrize("part", [ch.Plate(10), ch.Rectangle(30, 10)], ids=["1D", "2D"])
@pytest.mark.parametrize("flux", [None, 4e-4])
def test_vacuum_pulses_agree_with_the_method_of_lines(part, flux):
    pulse = [ch.Stage.boost(960, 2 / 60, flux), ch.Stage.diffuse(960, 10 / 60)]
    result = ch.simulate(ch.Recipe(4 * pulse), IRON, part)
    acm = 1.224 + 0.297 * 0.6 + 0.012 * 0.36
    legs = [
        (2 / 60, lambda _: 960, lambda _, c: min(flux or np.inf, 2 * (acm - c))),
        (10 / 60, lambda _: 960, lambda _, c: 0),
    ]
    depth = 5 * np.linspace(0, 1, 300) ** 2.5
    expected = method_of_lines(depth, 4 * legs, 0.2, agren)
    assert np.interp(depth, *result.profile()) == pytest.approx(expected, abs=0.003)


def test_time_steps_meet_their_tolerance_on_random_recipes():
    rng = np.random.default_rng(11)
    for part in 40 * [ch.Plate(30), ch.Ball(8), benchmark_square(15)]:
        case = random_recipe(rng), STEEL, part, random_kinetics(rng)
        result = ch.simulate(*case)
        assert result.carbon == pytest.approx(ch.simulate(*case, tolerance=1e-5).carbon, abs=0.0015)
        assert result.uptake == pytest.approx(result.inflow, rel=1e-9)


def test_a_saturated_surface_follows_a_falling_potential():
    stages = ch.Recipe([ch.Stage(880, 6, 1.4), ch.Stage(840, 2, 0.65, ramp=True)])
    for part in (ch.Plate(40), ch.Rectangle(20, 20)):
        converged = ch.simulate(stages, STEEL, part, tolerance=1e-6)
        assert ch.simulate(stages, STEEL, part).carbon == pytest.approx(converged.carbon, abs=0.001)


@pytest.mark.parametrize("beta", [1e-5, 1.5e-4, 1, 1e6])
def test_carbon_gained_equals_the_inflow(beta):
    nodes, cells = jittered_square()
    result = ch.simulate(LOADS[2], STEEL, ch.Mesh(nodes, cells), ch.Kinetics(beta=beta))
    sides = nodes[cells[:, 1:]] - nodes[cells[:, :1]]
    gained = np.abs(np.linalg.det(sides)) / 2 @ (result.carbon[cells].mean(axis=1) - STEEL.C)
    assert result.inflow == pytest.approx(78.5 * gained / 12, rel=1e-9)


def test_uptake_equals_the_integral_of_the_surface_flux():
    result = ch.simulate(recipe((920, 5, 1.0)), IRON, ch.Ball(12), PLAIN)
    hours, surface, _ = result.history(0.35, hours=5 * np.linspace(0, 1, 400) ** 2)
    assert result.uptake == pytest.approx(
        78.5 * np.trapezoid(1.5e-4 * (1 - surface), 3600 * hours), rel=1e-3
    )


def test_a_given_flux_is_all_taken_up():
    stages = ch.Recipe([ch.Stage.boost(960, 0.1, flux=5e-5), ch.Stage.diffuse(960, 1)])
    assert ch.simulate(stages, STEEL, ch.Ring(30, 20, 5)).uptake == pytest.approx(78.5 * 5e-5 * 360)


@pytest.mark.parametrize("hours", [1 / 3600, 1])
@pytest.mark.parametrize("beta", [1e-2, 1, 1e6])
def test_a_hard_driven_surface_stays_within_bounds(hours, beta):
    lines = np.linspace(0, 3, 31)
    for nodes, cells in (tensor_mesh(lines, lines), jittered_square()):
        stages, kinetics = recipe((920, hours, 1.1)), replace(PLAIN, beta=beta)
        carbon = ch.simulate(stages, IRON, ch.Mesh(nodes, cells), kinetics).carbon
        assert 0.2 <= carbon.min() < 0.201
        assert 1.1 - (0.8 if beta < 1 else 0.01) < carbon.max() <= 1.1


@pytest.mark.parametrize(
    ("part", "kinetics"),
    [
        (ch.Rectangle(5, 5), ch.Kinetics(beta=0)),
        (ch.Plate(5, masked=("surface", "back")), None),
        (ch.Ring(30, 20, 5, masked=("inner", "outer", "top", "bottom")), None),
        (ch.GearTooth(3, 20, masked=("tip", "flank", "root")), None),
    ],
)
def test_no_uptake(part, kinetics):
    result = ch.simulate(LOADS[1], STEEL, part, kinetics)
    assert (result.carbon == STEEL.C).all()
    assert result.uptake == 0
    assert result.case(0.35).status == "not reached"


def test_a_ring_fills_with_the_logarithmic_profile():
    """Under a slow, steady inflow at the bore, C = rate (r² / 4 - b² ln(r) / 2) / D + constant."""
    inner, outer, flux, diffusivity = 1.0, 3.0, 1e-7, 1e-4
    ring = ch.Ring(2 * outer, 2 * inner, 2, masked=("outer", "top", "bottom"))
    stages = ch.Recipe([ch.Stage.boost(950, 300, flux)])
    result = ch.simulate(stages, IRON, ring, constant_diffusivity(diffusivity), refine=8)
    radius = result.mesh.nodes[:, 0]
    rate = 2 * inner * flux / (outer**2 - inner**2)
    shape = rate / diffusivity * (radius**2 / 4 - outer**2 * np.log(radius) / 2)
    assert np.ptp(result.carbon - shape) < 0.01 * np.ptp(shape)
    assert result.carbon.min() < 0.2 + rate * 300 * 3600 < result.carbon.max()


def test_a_ball_follows_its_series_solution():
    """Crank, Eq. 6.40."""
    radius, seconds, biot = 2, 5 * 3600, 1.5e-4 * 2 / 2e-5
    roots = np.array(
        [
            brentq(lambda b: b / np.tan(b) + biot - 1, n * np.pi + 1e-6, (n + 1) * np.pi - 1e-6)
            for n in range(30)
        ]
    )
    r = np.linspace(0.01, radius, 40)[:, None]
    terms = (
        np.exp(-2e-5 * roots**2 * seconds / radius**2) * np.sin(roots * r / radius) / np.sin(roots)
    )
    remaining = 2 * biot * radius / r[:, 0] * (terms / (roots**2 + biot * (biot - 1))).sum(axis=1)
    result = ch.simulate(recipe((920, 5, 1.0)), IRON, ch.Ball(4), constant_diffusivity())
    assert result.carbon_at(r) == pytest.approx(1 - 0.8 * remaining, abs=0.002)


def test_an_untidy_mesh_gives_the_clean_field():
    nodes, cells = jittered_square()
    clean = ch.simulate(LOADS[2], STEEL, ch.Mesh(nodes, cells)).carbon
    rng = np.random.default_rng(1)
    order = rng.permutation(len(nodes))
    untidy = np.argsort(order)[cells] + 1
    untidy[::3] = untidy[::3, ::-1]
    result = ch.simulate(LOADS[2], STEEL, ch.Mesh(np.vstack([[99, 99], nodes[order]]), untidy))
    assert result.carbon == pytest.approx(np.r_[STEEL.C, clean[order]], abs=1e-9)
    regular = ch.simulate(LOADS[2], STEEL, ch.Rectangle(3, 3))
    assert clean == pytest.approx(regular.carbon_at(nodes), abs=0.01)


def test_triangles_and_quadrilaterals_mix():
    nodes, quads = tensor_mesh(*[np.linspace(0, 3, 41)] * 2)
    mixed = [*quads[::2].tolist(), *triangles(quads[1::2]).tolist()]
    assert corner_error(nodes, mixed) < 0.002


@pytest.mark.parametrize(
    "stages", [BENCHMARK_RECIPE, LOADS[4], vacuum_recipe(10)], ids=["gas", "saturating", "vacuum"]
)
@pytest.mark.parametrize("beside", [0, 3])
def test_tiny_cells_change_neither_the_field_nor_much_of_the_cost(stages, beside):
    lines = benchmark_lines(61)
    plain = ch.simulate(stages, STEEL, ch.Mesh(*tensor_mesh(lines, lines)))
    lines = np.sort(np.r_[lines, lines[beside] + lines[1] / 100])
    tiny = ch.simulate(stages, STEEL, ch.Mesh(*tensor_mesh(lines, lines)))
    assert tiny.carbon_at(plain.mesh.nodes) == pytest.approx(
        plain.carbon, abs=0.01 if stages.stages[0].kind == "boost" else 0.002
    )
    assert tiny.solver.evaluations < 3 * plain.solver.evaluations
    assert tiny.uptake == pytest.approx(tiny.inflow, rel=1e-8)


@pytest.mark.parametrize("part", [PLATE, ch.Rectangle(10, 10)], ids=["1D", "2D"])
def test_saturation_holds_the_surface_at_acm_and_draws_nothing_out(part):
    acm = ch.Kinetics().acm(STEEL, 920)
    boost = ch.simulate(recipe((920, 8, 2.0)), STEEL, part)
    assert boost.carbon.max() <= acm
    assert boost.surface_carbon() == pytest.approx(acm, abs=5e-4)
    cooled = ch.simulate(recipe((920, 8, 2.0), (820, 1, 2.0)), STEEL, part)
    assert cooled.surface_carbon() == pytest.approx(acm, abs=5e-4)
    risk = cooled.carbide_risk
    assert risk.surface_excess == pytest.approx(acm - ch.Kinetics().acm(STEEL, 820), abs=1e-3)
    assert risk.potential_hours == pytest.approx(9)
    rich = ch.simulate(recipe((800, 2, 1.5)), ch.Steel(C=1.2), part)
    assert (rich.carbon == 1.2).all()
