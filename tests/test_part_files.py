"""DXF, Abaqus and Gmsh files."""

import sys

import meshio
import numpy as np
import pytest

import casehard as ch
from cases import LOADS, STEEL, tensor_mesh, write_dxf

SLOT = [(-11, -4, 0), (11, -4, 1), (11, 4, 0), (-11, 4, 1)]
SQUARE = [(0, 0), (20, 0), (20, 20), (0, 20)]


@pytest.fixture
def drawn(tmp_path):
    def read(draw, header_units=4, **options):
        return ch.read_part(write_dxf(tmp_path / "part.dxf", draw, header_units), **options)

    return read


@pytest.fixture
def deck(tmp_path):
    def read(text, **options):
        (tmp_path / "part.inp").write_text(text)
        return ch.read_part(tmp_path / "part.inp", **options)

    return read


def bounds(part):
    return np.r_[part.outline.points.min(axis=0), part.outline.points.max(axis=0)]


@pytest.mark.parametrize("kind", ["add_lwpolyline", "add_polyline2d"])
@pytest.mark.parametrize(
    "points", [SLOT, [(x, -y, -bulge) for x, y, bulge in SLOT]], ids=["ccw", "cw"]
)
def test_bulges(drawn, kind, points):
    part = drawn(lambda space: getattr(space, kind)(points, format="xyb", close=True))
    assert part.area == pytest.approx(176 + 16 * np.pi, rel=1e-5)


def test_a_mirrored_extrusion(drawn):
    part = drawn(lambda space: space.add_circle((10, 0), 3, dxfattribs={"extrusion": (0, 0, -1)}))
    assert bounds(part) == pytest.approx([-13, -3, -7, 3], abs=1e-3)


def test_loose_curves_a_bore_and_clutter(drawn):
    def draw(space):
        space.add_line((500, 500), (503, 501))
        space.add_line((0, 0), (20, 0))
        space.add_open_spline([(0, 20), (-6, 10), (0, 0)], degree=2)
        space.add_circle((10, 10), 3, dxfattribs={"layer": "Bore"})
        space.add_line((0, 20), (20.004, 20))
        space.add_arc((20, 10), 10, -90, 90)
        space.add_line((20, 0), (0, 0))
        space.add_line((20, 0), (20, -7))
        space.add_line((-9, 10), (35, 10))
        space.add_circle((10, 10), 11, dxfattribs={"linetype": "CENTER"})
        space.add_circle((-300, 0), 1)
        space.add_text("note")

    part = drawn(draw, masked="Bore")
    assert part.area == pytest.approx(400 + 50 * np.pi + 40 - 9 * np.pi, rel=2e-4)
    result = ch.simulate(LOADS[2], STEEL, part)
    assert result.surface_carbon("hole1") == pytest.approx(STEEL.C, abs=1e-4)
    assert result.case_depth(0.35, (10, 0)) == pytest.approx(0.888, rel=0.01)


def test_blocks_and_inches(drawn):
    def draw(space):
        space.doc.blocks.new("disc").add_circle((0, 0), 1)
        space.add_blockref("disc", (2, 0), dxfattribs={"xscale": 2, "yscale": 1})

    assert drawn(draw, 1).area == pytest.approx(2 * np.pi * 25.4**2, rel=1e-4)


def test_unstated_units_are_asked_for(drawn, tmp_path):
    with pytest.raises(ch.InputError, match="does not state its units"):
        drawn(lambda space: space.add_circle((0, 0), 5), 0)
    bare = tmp_path / "bare.dxf"
    bare.write_text(
        "0 SECTION 2 ENTITIES 0 CIRCLE 8 0 10 0 20 0 40 5 0 ENDSEC 0 EOF ".replace(" ", "\n")
    )
    with pytest.raises(ch.InputError, match="does not state its units"):
        ch.read_part(bare)
    assert ch.read_part(bare, "cm").area == pytest.approx(2500 * np.pi, rel=1e-4)


def self_inserting_block(space):
    space.doc.blocks.new("loop").add_blockref("loop", (0, 0))
    space.add_blockref("loop", (0, 0))


@pytest.mark.parametrize(
    ("message", "draw"),
    [
        (
            r"open between \(0, (0|20)\)",
            lambda s: (s.add_lwpolyline(SQUARE), s.add_circle((10, 10), 3)),
        ),
        (
            r"crosses or touches itself at \(10, 10\)",
            lambda s: s.add_lwpolyline([SQUARE[i] for i in (0, 2, 1, 3)], close=True),
        ),
        ("second outline", lambda s: (s.add_circle((0, 0), 5), s.add_circle((30, 0), 4))),
        (
            "forks",
            lambda s: [
                s.add_line(SQUARE[a], SQUARE[b])
                for a, b in ((0, 1), (1, 2), (2, 3), (3, 0), (0, 2))
            ],
        ),
        (
            "leaves the x-y plane",
            lambda s: s.add_circle((0, 0), 5, dxfattribs={"extrusion": (0, 1, 1)}),
        ),
        ("is 3D", lambda s: s.add_3dface([(0, 0, 0), (1, 0, 0), (1, 1, 1)])),
        ("no curves", lambda s: s.add_text("empty")),
        ("nested more than", self_inserting_block),
    ],
)
def test_a_faulty_drawing_is_named(drawn, message, draw):
    with pytest.raises(ch.InputError, match=f"part.dxf.*{message}"):
        drawn(draw)


CORNERS = "*Node\n1, 10., 0.\n2, 30., 0.\n** a comment\n3, 30., 20.\n4, 10., 20.\n"
MIDDLES = "5, 20, 0\n6, 30, 10\n7, 20, 20\n8, 10, 10\n9, 20, 10\n"
ELEMENTS = {
    4: "1, 1, 2, 3, 4\n",
    6: "1, 1, 2, 3, 5, 6, 9\n2, 1, 3, 4, 9, 7, 8\n",
    8: "1, 1, 2, 3, 4,\n5, 6, 7, 8\n",
}


@pytest.mark.parametrize(
    ("kind", "count"),
    [("DC2D4", 4), ("DCAX4", 4), ("CAX4", 4), ("cpe4r", 4), ("CPS6M", 6), ("CPS8R", 8)],
)
def test_element_types_and_a_one_cell_mesh_is_remeshed(deck, kind, count):
    part = deck(f"{CORNERS}{MIDDLES}*ELEMENT, TYPE={kind}\n{ELEMENTS[count]}")
    assert part.axisymmetric == ("AX" in kind)
    twin = ch.Ring(60, 20, 20) if part.axisymmetric else ch.Rectangle(20, 20)
    expected = ch.simulate(LOADS[1], STEEL, twin).case_depth(
        0.35, "inner" if part.axisymmetric else "left"
    )
    assert ch.simulate(LOADS[1], STEEL, part).case_depth(0.35, (10, 10)) == pytest.approx(
        expected, rel=0.005
    )


def test_second_order_sides_are_curved(deck):
    part = deck(f"{CORNERS}{MIDDLES.replace('6, 30', '6, 33')}*Element, type=CPS8\n{ELEMENTS[8]}")
    assert part.area == pytest.approx(400 + 2 / 3 * 20 * 3, abs=1)


PART = f"""*Part, name=A
{CORNERS}*Element, type=DC2D4, elset=all
{ELEMENTS[4]}*Nset, nset=low, generate
1, 2, 1
*End Part
"""


def test_instances_sets_of_sets_and_surfaces(deck):
    part = deck(
        PART
        + PART.replace("name=A", "name=B").replace("20.", "10.")
        + """*Assembly, name=Assembly
*Instance, name=A-1, part=A
*End Instance
*Instance, name=B-1, part=b
100., 0., 0.
100., 0., 0., 100., 0., 1., 90.
*End Instance
*Nset, nset=high, instance=A-1
3, 4,
*Nset, nset="both ends"
high, B-1.low
*Surface, type=ELEMENT, name=side
A-1.all, S2
*End Assembly
""",
        masked=["both ends"],
    )
    assert part.area == pytest.approx(600)
    assert bounds(part) == pytest.approx([10, 0, 100, 30])
    assert part.sites["side"].point == pytest.approx((30, 10))
    assert part.sites["B-1.low"].point == pytest.approx((100, 20))
    result = ch.simulate(LOADS[2], STEEL, part)
    assert [result.case(0.35, site).status for site in ("high", "B-1.low", "A-1.low")] == [
        "not reached",
        "not reached",
        "ok",
    ]


def test_included_files(deck, tmp_path):
    (tmp_path / "nodes.inp").write_text(CORNERS)
    assert deck(
        f"*Include, input=nodes.inp\n*Element, type=CPS4\n{ELEMENTS[4]}", units="in"
    ).area == pytest.approx(400 * 25.4**2)


@pytest.mark.parametrize(
    ("message", "text"),
    [
        ("line 7.*C3D8R is 3D", f"{CORNERS}*Element, type=C3D8R\n1, 1, 2, 3, 4, 1, 2, 3, 4\n"),
        ("B21 is not a plane", f"{CORNERS}*Element, type=B21\n1, 1, 2\n"),
        ("node 9 is used but not defined", f"{CORNERS}*Element, type=CPS3\n1, 1, 2, 9\n"),
        (r"\*ngen is not read", f"{CORNERS}*NGEN\n1, 4\n"),
        ("no \\*instance", PART + PART.replace("name=A", "name=B")),
        ("not a row of numbers", "*Node\n1, x, 0\n"),
        ("no triangles or quadrilaterals", CORNERS),
        ("included twice", "*Include, input=part.inp\n"),
        ("must lie in the main file's folder", "*Include, input=../other.inp\n"),
        ("Give its units", "*Node\n1,0,0\n2,.02,0\n3,0,.02\n*Element, type=CPS3\n1,1,2,3\n"),
    ],
)
def test_a_faulty_deck_is_named(deck, message, text):
    with pytest.raises(ch.InputError, match=f"part.inp.*{message}"):
        deck(text)


@pytest.mark.parametrize("binary", [False, True])
def test_gmsh_physical_curves_are_faces(tmp_path, binary):
    nodes, quads = tensor_mesh(np.linspace(0, 20, 3), np.linspace(0, 10, 2))
    tags = [np.array([5, 5]), np.array([9, 9])]
    mesh = meshio.Mesh(
        np.c_[nodes, np.zeros(6)],
        [("line", [[0, 1], [1, 2]]), ("quad", quads)],
        cell_data={"gmsh:physical": tags, "gmsh:geometrical": tags},
        field_data={"seat": np.array([5, 1]), "body": np.array([9, 2])},
    )
    meshio.gmsh.write(tmp_path / "part.msh", mesh, "2.2", binary=binary)
    result = ch.simulate(LOADS[2], STEEL, ch.read_part(tmp_path / "part.msh", masked="seat"))
    assert result.case(0.35, "seat").status == "not reached"
    assert result.case_depth(0.35) == pytest.approx(0.888, rel=0.005)


def test_a_solid_or_damaged_gmsh_file_is_named(tmp_path):
    path = tmp_path / "part.msh"
    meshio.gmsh.write(
        path,
        meshio.Mesh(np.vstack([np.zeros(3), np.eye(3)]), [("tetra", [[0, 1, 2, 3]])]),
        "4.1",
        False,
    )
    with pytest.raises(ch.InputError, match="3D: it has tetra"):
        ch.read_part(path)
    path.write_text("nothing")
    with pytest.raises(ch.InputError, match="not a readable Gmsh file"):
        ch.read_part(path)


def test_a_missing_extra_says_what_to_install(tmp_path, monkeypatch):
    (tmp_path / "part.dxf").touch()
    monkeypatch.setitem(sys.modules, "ezdxf", None)
    with pytest.raises(ch.InputError, match=r"pip install 'casehard\[cad\]'"):
        ch.read_part(tmp_path / "part.dxf")


def gapped_square(space, size, corner=0):
    corners = corner + np.array(SQUARE) * size / 20
    for start, end in zip(corners, np.roll(corners, -1, axis=0), strict=True):
        space.add_line(start.tolist(), (end + 0.1 * (start - end) / size).tolist())


@pytest.mark.parametrize(
    "draw",
    [
        lambda s: (gapped_square(s, 20), s.add_circle((10, 10), 2)),
        lambda s: (gapped_square(s, 8, 6), s.add_lwpolyline(SQUARE, close=True)),
    ],
    ids=["outline", "hole"],
)
def test_a_loop_with_a_gap_at_every_corner_is_not_taken_for_loose_lines(drawn, draw):
    with pytest.raises(ch.InputError, match="open between"):
        drawn(draw)


def test_exploded_hatching_is_ignored(drawn):
    def draw(space):
        space.add_lwpolyline(SQUARE, close=True)
        for x in np.arange(0.5, 20, 0.5):
            space.add_line((x, 0), (0, x))

    assert drawn(draw).area == pytest.approx(400)


def test_a_frame_is_not_taken_for_the_part(drawn):
    def draw(space):
        space.add_lwpolyline([(20, 10), (287, 10), (287, 200), (20, 200)], close=True)
        space.add_circle((100, 100), 30, dxfattribs={"layer": "Part"})

    with pytest.raises(ch.InputError, match="looks like the drawing's frame"):
        drawn(draw)
    assert drawn(draw, layers="Part").area == pytest.approx(900 * np.pi, rel=1e-4)
    assert drawn(draw, layers=["0", "Part"]).area > 40_000


@pytest.mark.parametrize("style", [{"linetype": "Strichpunkt"}, {"layer": "Old"}, {"invisible": 1}])
def test_a_dashed_or_hidden_block_is_no_hole(drawn, style):
    def draw(space):
        space.doc.linetypes.add("Strichpunkt", [1.0, 0.5, -0.25, 0, -0.25])
        space.doc.layers.add("Old").freeze()
        mark = space.doc.blocks.new("mark")
        mark.add_circle((0, 0), 3, dxfattribs={"linetype": "BYBLOCK", "layer": "Marks"})
        space.add_lwpolyline(SQUARE, close=True)
        space.add_blockref("mark", (10, 10), dxfattribs=style)

    assert drawn(draw).area == pytest.approx(400)


def test_a_comma_after_a_keyword_loses_nothing(deck):
    part = deck(
        f"*Heading,\n{CORNERS}*Element,\ntype=CPS4\n{ELEMENTS[4]}"
        "*Nset, nset=a,\ngenerate\n1, 2\n*Nset, nset=b,\na\n"
    )
    assert part.sites["b"].point == pytest.approx((20, 0))


def test_a_shell_surface_names_its_edge(deck):
    part = deck(
        f"{CORNERS}*Element, type=S4R\n{ELEMENTS[4]}"
        "*Surface, name=edge\n1, E2\n*Surface, name=top\n1, SPOS\n"
    )
    assert part.outline.faces.keys() == {"edge"}
    assert part.outline.faces["edge"].sum() == 1


def test_a_reference_point_does_not_hide_metres(deck):
    with pytest.raises(ch.InputError, match="Give its units"):
        deck("*Node\n1,0,0\n2,.02,0\n3,0,.02\n9,0,1\n*Element, type=CPS3\n1,1,2,3\n")


def test_a_seam_of_unmerged_nodes_is_not_carburized(deck):
    with pytest.raises(ch.InputError, match="Merge coincident nodes"):
        deck(
            f"{CORNERS}5, 30.00001, 0\n6, 40, 0\n7, 30.00001, 20\n"
            f"*Element, type=CPS4\n{ELEMENTS[4]}*Element, type=CPS3\n2, 5, 6, 7\n"
        )
