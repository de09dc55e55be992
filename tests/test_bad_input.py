"""Each error names the place, the value and what is allowed."""

import numpy as np
import pytest

import casehard as ch
from cases import LOADS, STEEL, recipe, tensor_mesh

NODES, QUADS = tensor_mesh(np.arange(4.0), np.arange(4.0))
SQUARE = [(0, 0), (9, 0), (9, 9), (0, 9)]


def changed(array, index, value):
    array = array.copy()
    array[index] = value
    return array


def plate_result():
    return ch.simulate(LOADS[1], STEEL, ch.Plate(20))


CASES = {
    r"celsius = 1700 is outside 0–1100 °C\. If it is in °F, that is 927": lambda: ch.Stage(
        1700, 1, 1
    ),
    "in kelvin, that is 920": lambda: ch.Stage(1193.15, 1, 1),
    r"potential = 12 is outside 0–2.5 %C\. Did you mean 1.2\?": lambda: ch.Stage(920, 1, 12),
    "hours = -1 is outside": lambda: ch.Stage(920, -1, 1),
    "hours = nan": lambda: ch.Stage(920, np.nan, 1),
    "hours = '2' is not a number": lambda: ch.Stage(920, "2", 1),
    "needs a potential": lambda: ch.Stage(920, 1),
    "a boost stage has no potential": lambda: ch.Stage(920, 1, 1, kind="boost"),
    "hottest stage is at 700": lambda: recipe((700, 5, 1)),
    "takes no time": lambda: recipe((900, 0, 1)),
    "1 to 200,000 stages, not 0": lambda: ch.Recipe([]),
    "stage 1 must be a Stage": lambda: ch.Recipe([(920, 1, 1)]),
    "Cr = 13 is outside 0–2.2": lambda: ch.Steel(C=0.2, Cr=13),
    "Did you mean '20MnCr5'": lambda: ch.Steel.grade("20MnCr"),
    "unknown element 'Mm'": lambda: ch.Steel.grade("8620", Mm=1),
    "Did you mean 'tibbetts'": lambda: ch.Kinetics("tibbets"),
    "beta = -1": lambda: ch.Kinetics(beta=-1),
    "prefactor in mm²/s": lambda: ch.Arrhenius(4.7e-5, 140),
    "turns negative": lambda: ch.simulate(
        LOADS[1],
        ch.Steel(0.2, Ni=4.5, Cr=2.2, V=0.5, Mn=2, Mo=1),
        ch.Plate(9),
        ch.Kinetics("tibbetts-alloy"),
    ),
    "thickness = 0 is outside": lambda: ch.Plate(0),
    "inner_diameter = 30 must be less": lambda: ch.Ring(20, 30, 5),
    "unknown face 'tpo'. Did you mean 'top'": lambda: ch.Rectangle(5, 5, masked=["tpo"]),
    "steel must be a Steel, not str": lambda: ch.simulate(LOADS[1], "8620", ch.Plate(9)),
    "unknown site 'root'": lambda: plate_result().case_depth(0.35, at="root"),
    "must be above the steel's own 0.2": lambda: plate_result().case_depth(0.1),
    "level = 550 is outside": lambda: plate_result().case_depth(550),
    "point 0 = 21 is outside 0–20": lambda: plate_result().carbon_at([21]),
    "2 recipes, 3 steels": lambda: ch.sweep(2 * [LOADS[1]], 3 * [STEEL], ch.Plate(9)),
    "0 recipes": lambda: ch.sweep([], STEEL, ch.Plate(9)),
    "n_jobs = 0": lambda: ch.sweep(LOADS[1], STEEL, ch.Plate(9), n_jobs=0),
    "cell 2 names node 16": lambda: ch.Mesh(NODES, changed(QUADS, (2, 1), 16)),
    "cell 2 names node -1": lambda: ch.Mesh(NODES, changed(QUADS, (2, 1), -1)),
    r"nodes\[5, 1\] = nan": lambda: ch.Mesh(changed(NODES, (5, 1), np.nan), QUADS),
    "cell 4, .*(inverted|no area)": lambda: ch.Mesh(
        NODES, changed(QUADS, 4, QUADS[4, [0, 1, 3, 2]])
    ),
    "inverted": lambda: ch.Mesh(
        changed(NODES, 5, (2.6, 2.3)), np.vstack([QUADS[:, :3], QUADS[:, [0, 2, 3]]])
    ),
    "overlaps": lambda: ch.Mesh(NODES, np.vstack([QUADS, QUADS[:1]])),
    "without sharing an edge": lambda: ch.Mesh(
        np.vstack([NODES, np.add(NODES, [3, 0])]), np.vstack([QUADS, QUADS + 16])
    ),
    r"shape \(n, 2\), not \(16, 3\)": lambda: ch.Mesh(np.c_[NODES, NODES[:, 0]], QUADS),
    "reaches -1 mm": lambda: ch.Mesh(NODES - 1, QUADS, axisymmetric=True),
    r"crosses or touches itself at \(4.5, 4.5\)": lambda: ch.Outline(
        [(0, 0), (9, 9), (9, 0), (0, 9)]
    ),
    r"crosses or touches itself at \(9, ": lambda: ch.Outline(SQUARE, [[(5, 4), (12, 4), (12, 6)]]),
    "a hole must lie inside": lambda: ch.Outline(SQUARE, [[(15, 4), (17, 4), (17, 6)]]),
    "at least 3 points": lambda: ch.Outline([(0, 0), (1, 1)]),
    "runs along no edge": lambda: ch.Outline(SQUARE, faces={"a": [(3, 3), (4, 4)]}),
    "from the surface": lambda: ch.Outline(SQUARE, sites={"a": (4, 4)}),
    "teeth = 24.5 must be a whole number": lambda: ch.GearTooth(4, 24.5),
    "pointed": lambda: ch.GearTooth(4, 10, profile_shift=1),
    "fillet_radius = 0.6 does not fit; the most is 0.472": lambda: ch.GearTooth(
        4, 24, fillet_radius=0.6
    ),
    "inside the base circle": lambda: ch.GearTooth(4, 24, internal=True),
    "the limit is 5,000,000": lambda: ch.simulate(LOADS[1], STEEL, ch.Rectangle(50, 50), refine=64),
}


@pytest.mark.parametrize("message", CASES)
def test_is_refused(message):
    with pytest.raises(ch.InputError, match=message):
        CASES[message]()


def test_preheats_and_cold_ramps_are_ordinary():
    hot = ch.simulate(LOADS[2], STEEL, ch.Bar(20))
    warm_up = [ch.Stage(450, 1, ramp=True), ch.Stage(450, 1), ch.Stage(740, 1, 1.2)]
    whole = ch.Recipe([*warm_up, *LOADS[2].stages, ch.Stage(60, 0.01)])
    assert ch.simulate(whole, STEEL, ch.Bar(20)).case_depth(0.35) == pytest.approx(
        hot.case_depth(0.35), rel=1e-3
    )


def test_grade_names_are_read_as_people_type_them():
    assert ch.Steel.grade("AISI 8620") == ch.Steel.grade(8620) == ch.Steel.grade("8620")
    assert ch.Steel.grade("18 crnimo 7-6", C=0.17).C == 0.17
