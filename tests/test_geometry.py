"""Parts against closed forms, and automatic meshes against converged solutions."""

import numpy as np
import pytest
import shapely
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.integrate import quad

import casehard as ch
from casehard._support.native import core
from cases import LOADS, PLAIN, STEEL, random_kinetics, random_recipe, recipe, whole_gear
from oracles import ScikitFem, crossing, skfem_mesh

L_SHAPE = np.array([(0, 0), (10, 0), (10, 3), (4, 3), (4, 9), (0, 9)])


def circle(radius, count=400, centre=(0, 0)):
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
    return centre + radius * np.column_stack([np.cos(angles), np.sin(angles)])


def cell_areas(mesh):
    return np.linalg.det(mesh.nodes[mesh.cells[:, 1:]] - mesh.nodes[mesh.cells[:, :1]]) / 2


def polygon(tooth):
    return shapely.Polygon(tooth.outline.points - tooth.centre)


def involute(angle):
    return np.tan(angle) - angle


@pytest.mark.parametrize(
    "part",
    [
        ch.Rectangle(12, 5),
        ch.Circle(9),
        ch.Cylinder(10, 8, masked="top"),
        ch.Ring(14, 1, 6),
        ch.Trapezoid(12, 5, 7),
        ch.Trapezoid(6, 12, 5, masked="left"),
        ch.Outline(L_SHAPE, [circle(0.6, centre=(2, 2))]),
        ch.GearTooth(2.5, 14, masked="tip"),
    ],
    ids=lambda part: type(part).__name__,
)
def test_automatic_meshes_are_converged(part):
    rng = np.random.default_rng(3)
    for stages in (
        recipe((880, 0.15, 1.0)),
        recipe((980, 45, 1.1), (960, 15, 0.8)),
        random_recipe(rng),
        random_recipe(rng),
    ):
        kinetics = random_kinetics(rng)
        default, fine = (
            ch.simulate(stages, STEEL, part, kinetics, refine=refine) for refine in (1, 2)
        )
        # Second order: the fine run still has a quarter of the error.
        assert default.carbon == pytest.approx(fine.carbon_at(default.mesh.nodes), abs=0.0075)
        for site in part.sites:
            ours, theirs = default.case(0.35, site), fine.case(0.35, site)
            if (
                theirs.status == "ok"
                and site not in part.masked
                and fine.profile(site).carbon[-1] < 0.3
            ):
                assert ours.depth == pytest.approx(theirs.depth, rel=0.0075)


@pytest.mark.parametrize("hours", [0.1, 5, 100])
def test_outlines_agree_with_the_built_in_shapes(hours):
    stages = recipe((930, hours, 1.1))
    pairs = [
        (ch.Rectangle(30, 20), ch.Outline([(0, 0), (0, 20), (30, 20), (30, 0), (0, 0)])),
        (ch.Circle(24), ch.Outline(circle(12, 3000, (12, 12)))),
        (ch.Cylinder(30, 30), ch.Outline([(0, 0), (15, 0), (15, 30), (0, 30)], axisymmetric=True)),
    ]
    for built_in, outline in pairs:
        expected, result = (ch.simulate(stages, STEEL, part) for part in (built_in, outline))
        assert result.carbon == pytest.approx(expected.carbon_at(result.mesh.nodes), abs=0.01)
        assert result.case_depth(0.35) == pytest.approx(expected.case_depth(0.35), rel=0.01)


def test_a_hole_agrees_with_a_rings_bore():
    ring = ch.simulate(LOADS[1], STEEL, ch.Ring(30, 3, 60))
    holed = ch.simulate(LOADS[1], STEEL, ch.Outline(circle(15), [circle(1.5)]))
    assert holed.case_depth(0.35, "hole1") == pytest.approx(
        ring.case_depth(0.35, "inner"), rel=0.005
    )


def test_a_mask_can_cover_part_of_an_edge():
    part = ch.Outline(
        [(0, 0), (40, 0), (40, 10), (0, 10)], faces={"thread": [(10, 0), (25, 0)]}, masked="thread"
    )
    result = ch.simulate(LOADS[2], STEEL, part)
    assert result.surface_carbon("thread") == pytest.approx(STEEL.C, abs=1e-4)
    assert result.case_depth(0.35, at=(32, 0)) == pytest.approx(0.888, rel=0.005)


@given(st.integers(0, 10**6), st.integers(3, 40), st.floats(0.5, 30), st.floats(0.05, 40))
def test_any_star_shaped_outline_is_meshed_whole(seed, count, size, hours):
    rng = np.random.default_rng(seed)
    angles = np.sort(rng.uniform(0, 2 * np.pi, count))
    points = (
        size * rng.uniform(0.3, 1, (count, 1)) * np.column_stack([np.cos(angles), np.sin(angles)])
    )
    assume(shapely.Polygon(points).is_valid)
    result = ch.simulate(recipe((920, hours, 1.0)), STEEL, ch.Outline(points), refine=0.5)
    assert cell_areas(result.mesh).min() > 0
    assert cell_areas(result.mesh).sum() == pytest.approx(shapely.Polygon(points).area, rel=0.01)
    assert STEEL.C <= result.carbon.min() <= result.carbon.max() <= 1.0
    assert result.uptake == pytest.approx(result.inflow, rel=1e-6)


def test_boundary_searches_agree_with_brute_force():
    rng = np.random.default_rng(0)
    starts, points = rng.uniform(0, 10, (300, 2)), rng.uniform(-2, 12, (200, 2))
    ends, sizes = starts + rng.normal(0, 0.5, starts.shape), rng.uniform(0.01, 1, 300)
    lines = shapely.linestrings(np.stack([starts, ends], axis=1))
    expected = shapely.distance(shapely.points(points)[:, None], lines).min(axis=1)
    assert core.Segments(starts, ends).nearest(points)[0] == pytest.approx(expected)
    graded = (sizes + 0.2 * np.linalg.norm(points[:, None] - starts, axis=2)).min(axis=1)
    assert core.graded_sizes(starts, sizes, 0.2, points) == pytest.approx(graded)


@pytest.mark.parametrize(
    ("module", "teeth", "degrees", "shift", "internal"),
    [
        (4, 24, 20, 0, False),
        (0.5, 60, 25, -0.3, False),
        (25, 12, 20, 0.4, False),
        (3, 9, 14.5, 0, False),
        (2, 70, 20, 0.1, True),
    ],
)
def test_tooth_dimensions(module, teeth, degrees, shift, internal):
    tooth = ch.GearTooth(
        module, teeth, pressure_angle=degrees, profile_shift=shift, internal=internal
    )
    sign, pitch, alpha = -1 if internal else 1, module * teeth / 2, np.radians(degrees)
    radius = {name: np.linalg.norm(site.point - tooth.centre) for name, site in tooth.sites.items()}
    assert (
        2 * radius["tip"]
        == pytest.approx(2 * pitch + 2 * sign * module * (1 + shift))
        == tooth.tip_diameter
    )
    assert (
        2 * radius["root"]
        == pytest.approx(2 * pitch - 2 * sign * module * (1.25 - shift))
        == tooth.root_diameter
    )
    assert radius["flank"] == pytest.approx(pitch)
    assert tooth.outline.points.min(axis=0) == pytest.approx(0, abs=1e-9)
    thickness = module * (np.pi / 2 + 2 * shift * np.tan(alpha))

    def arc_thickness(r):
        return (
            2
            * r
            * (
                thickness / (2 * pitch)
                + sign * (involute(alpha) - involute(np.arccos(pitch * np.cos(alpha) / r)))
            )
        )

    for r in np.linspace(pitch, radius["tip"], 4)[:-1]:
        arc = shapely.LinearRing(circle(r, 20_000)).intersection(polygon(tooth))
        assert arc.length == pytest.approx(arc_thickness(r), rel=2e-4)
    disc = shapely.Polygon(circle(pitch, 20_000))
    addendum = polygon(tooth).intersection(disc) if internal else polygon(tooth).difference(disc)
    assert addendum.area == pytest.approx(
        abs(quad(arc_thickness, pitch, radius["tip"])[0]), rel=5e-4
    )


@pytest.mark.parametrize(("teeth", "shift"), [(24, 0), (8, 0), (14, 0.5), (12, -0.3), (30, 1.0)])
def test_the_tooth_is_what_a_rolling_rack_leaves(teeth, shift):
    pitch, slope = teeth / 2, np.tan(np.radians(20))
    half = np.pi / 4 + np.array([-1.25, 2]) * slope
    sharp = shapely.Polygon([(-half[0], -1.25), (half[0], -1.25), (half[1], 2), (-half[1], 2)])
    cutter = shapely.get_coordinates(sharp.buffer(-0.38).buffer(0.38, quad_segs=64)) @ [
        1,
        1j,
    ] + 1j * (pitch + shift)
    cuts = []
    for roll in np.linspace(-5, 5, 1500):
        placed = (cutter + np.pi / 2 - roll) * np.exp(-1j * roll / pitch)
        cuts.append(shapely.Polygon(np.column_stack([placed.real, placed.imag])))
    wedge = shapely.Polygon([(0, 0), (99 * np.tan(np.pi / teeth), 99), (0, 99)])
    blank = wedge.intersection(shapely.Polygon(circle(pitch + 1 + shift, 8000)))
    expected = blank.difference(shapely.union_all(cuts))
    ours = polygon(ch.GearTooth(1, teeth, profile_shift=shift)).intersection(wedge)
    assert ours.symmetric_difference(expected).area < 1e-3


def test_other_ways_to_give_a_gear():
    assert ch.GearTooth.from_diametral_pitch(8, 30) == ch.GearTooth(3.175, 30)
    helix = np.degrees(np.arccos(0.8 ** (1 / 3)))
    helical = ch.GearTooth(3, 24, helix_angle=helix)
    assert helical.outline.points == pytest.approx(ch.GearTooth(3, 30).outline.points)
    assert helical.pitch_diameter == pytest.approx(72 / np.cos(np.radians(helix)))


@given(st.integers(5, 400), st.floats(14, 30), st.floats(-1, 1.2), st.booleans())
def test_a_tooth_is_refused_or_is_a_simple_polygon(teeth, degrees, shift, internal):
    try:
        tooth = ch.GearTooth(
            2, teeth, pressure_angle=degrees, profile_shift=shift, internal=internal
        )
    except ch.InputError:
        assume(False)
    assert polygon(tooth).is_valid
    mesh = ch.simulate(LOADS[2], STEEL, tooth, refine=0.5).mesh
    assert cell_areas(mesh).sum() == pytest.approx(tooth.outline.area, rel=2e-3)


@pytest.mark.parametrize(("module", "hours"), [(0.5, 0.12), (4, 6), (25, 90)])
def test_tooth_sites_agree_with_quadratic_scikit_fem(module, hours):
    tooth, stages = ch.GearTooth(module, 24), recipe((920, hours, 1.1), (920, hours / 3, 0.8))
    result = ch.simulate(stages, STEEL, tooth, PLAIN)
    mesh = ch.simulate(stages, STEEL, tooth, PLAIN, refine=0.5).mesh
    peer = ScikitFem(
        skfem_mesh(mesh.nodes, mesh.cells),
        2,
        lambda p: mesh.rim.exposed_segments.nearest(p)[0] < 1e-9,
    )
    carbon = peer.run(stages, STEEL.C, 16)
    depths = {site: result.case_depth(0.35, site) for site in ("tip", "flank", "root")}
    for site, ours in depths.items():
        point, direction = map(np.array, tooth.sites[site])
        along = np.linspace(0.5, 1.3, 60) * ours
        points = point + along[:, None] * direction - [1e-7 * (site == "root"), 0]
        assert ours == pytest.approx(crossing(along, peer.at(carbon, points), 0.35), rel=0.01)
    assert depths["root"] < min(depths["flank"], depths["tip"])


def test_the_tip_is_deepest_and_the_root_shallowest():
    result = ch.simulate(LOADS[1], STEEL, ch.GearTooth(4, 24))
    tip, flank, root = (result.case_depth(0.35, site) for site in ("tip", "flank", "root"))
    assert tip > flank > 1.310 > root
    masked = ch.simulate(LOADS[1], STEEL, ch.GearTooth(4, 24, masked="tip"))
    assert masked.surface_carbon("tip") < 0.5
    assert masked.case_depth(0.35, "root") == pytest.approx(root, rel=0.002)


def test_one_tooth_stands_for_the_whole_gear():
    tooth = ch.GearTooth(3, 12)
    single, gear = (
        ch.simulate(LOADS[2], STEEL, part)
        for part in (tooth, ch.Outline(whole_gear(tooth, every=2)))
    )
    for name, (point, _) in tooth.sites.items():
        assert gear.case_depth(0.35, point - tooth.centre) == pytest.approx(
            single.case_depth(0.35, name), rel=0.005
        )


BOX = [(0, 0), (20, 0), (20, 10), (0, 10)]


def test_a_partly_masked_face_is_read_where_it_is_bare():
    part = ch.Outline(BOX, None, faces={"seat": BOX[:2]}, masked="seat")
    assert part.sites["outer"].point == pytest.approx((10, 10))


@pytest.mark.parametrize("noise", [-1e-6, 1e-6])
def test_rounding_at_the_axis_makes_no_bore(noise):
    part = ch.Outline(np.add(BOX, [noise, 0]), axisymmetric=True, masked=None)
    assert part.outline.cut.sum() == 1


@pytest.mark.parametrize(
    ("message", "options"),
    [
        (r"leaves the outline near \(19, 5\)", {"faces": {"seat": [(0, 0), (20, 0), (18, 10)]}}),
        ("runs along no edge", {"faces": {"seat": np.empty((0, 2))}}),
        ("faces must be a dict", {"faces": BOX}),
        ("sites must be a dict", {"sites": np.array(BOX)}),
    ],
)
def test_faulty_faces_and_sites_are_named(message, options):
    with pytest.raises(ch.InputError, match=message):
        ch.Outline(BOX, **options)
