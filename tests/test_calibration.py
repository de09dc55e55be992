"""Calibration on furnaces whose truth is known, and on the published loads."""

import numpy as np
import pytest

import casehard as ch
from cases import LOADS, STEEL, recipe
from made_up_furnaces import interval_hits

PLATE = ch.Plate(48)
TRUTH = ch.Kinetics(beta=2.2e-4, diffusivity_scale=0.8, potential_offset=-0.05)
PUBLISHED = {1: 1.372, 2: 0.858, 3: 1.819}


def true_depth(stages, part=PLATE, at=None):
    return ch.simulate(stages, STEEL, part, TRUTH).case_depth(0.35, at)


def test_exact_profiles_recover_the_furnace():
    loads, depths = [], np.linspace(0, 2, 30)
    for stages in (recipe((920, 0.7, 1.1)), LOADS[1], recipe((940, 6, 0.7))):
        carbon = np.interp(depths, *ch.simulate(stages, STEEL, PLATE, TRUTH).profile())
        loads.append(ch.Load(stages, STEEL, PLATE, profile=(depths, carbon), carbon_error=0.002))
    fitted = ch.calibrate(loads).kinetics
    assert fitted.beta == pytest.approx(TRUTH.beta, rel=0.02)
    assert fitted.diffusivity_scale == pytest.approx(TRUTH.diffusivity_scale, rel=0.01)
    assert fitted.potential_offset == pytest.approx(TRUTH.potential_offset, abs=0.003)


def test_one_depth_on_a_coupon_carries_over_to_a_root():
    fit = ch.calibrate(ch.Load(LOADS[1], STEEL, PLATE, true_depth(LOADS[1]), at_carbon=0.35))
    tooth = ch.GearTooth(5, 20)
    truth = true_depth(LOADS[1], tooth, "root")
    before, after = (
        ch.simulate(LOADS[1], STEEL, tooth, kinetics).case_depth(0.35, "root") - truth
        for kinetics in (None, fit.kinetics)
    )
    assert abs(after) < 0.15 * abs(before)
    low, high = fit.depth_interval(LOADS[1], STEEL, tooth, "root", at_carbon=0.35)
    assert low < truth < high < 1.2 * low
    low, high = fit.intervals()["beta"]
    assert high / low > 3  # one depth cannot tell beta from the diffusivity


def test_a_hardness_traverse_calibrates():
    treatment, depths = (
        {"quench": ch.Quench(jominy=6), "temper": ch.Temper(180, 2)},
        np.linspace(0.1, 2.5, 20),
    )
    profile = ch.simulate(LOADS[1], STEEL, PLATE, TRUTH).hardness(**treatment).profile()
    traverse = depths, np.interp(depths, profile.depth, profile.hv)
    fit = ch.calibrate([ch.Load(LOADS[1], STEEL, PLATE, traverse=traverse, **treatment)])
    depth = ch.simulate(LOADS[1], STEEL, PLATE, fit.kinetics).case_depth(0.35)
    assert depth == pytest.approx(true_depth(LOADS[1]), rel=0.03)


def test_the_published_loads_and_their_held_out_errors():
    loads = [
        ch.Load(LOADS[n], STEEL, PLATE, depth, at_carbon=0.35) for n, depth in PUBLISHED.items()
    ]
    fit = ch.calibrate(loads)
    for load, residual in zip(loads, fit.residuals, strict=True):
        without = ch.calibrate([other for other in loads if other is not load])
        depth, unseen = (
            ch.simulate(load.recipe, STEEL, PLATE, f.kinetics).case_depth(0.35)
            for f in (fit, without)
        )
        assert depth == pytest.approx(load.case_depth, rel=0.11)
        assert residual.fitted == pytest.approx(depth, rel=0.005)
        assert residual.held_out == pytest.approx(unseen - load.case_depth, abs=0.015)
    assert fit.error_factor > 1.5


def test_intervals_hold_the_truth_nine_times_in_ten():
    assert 0.85 <= np.mean([list(interval_hits(seed).values()) for seed in range(100)]) <= 0.95


@pytest.mark.parametrize(
    ("measured", "message"),
    [
        ({"case_depth": 1.2}, "exactly one of at_carbon and at_hardness"),
        ({"case_depth": 1.2, "at_hardness": 550}, "depend on the quench"),
        ({"case_depth": 0.052, "at_carbon": 0.35}, "no plausible furnace"),
        ({"profile": ([0.1, 0.2], [0.8])}, "profile"),
        ({"profile": ([0.1], [80])}, "profile at 0.1 mm = 80"),
        ({}, "needs a case_depth"),
    ],
)
def test_bad_input(measured, message):
    with pytest.raises(ch.InputError, match=message):
        ch.calibrate([ch.Load(LOADS[1], STEEL, PLATE, **measured)])


def test_a_table_of_measurements(tmp_path):
    path = tmp_path / "traverse.csv"
    path.write_text(
        "Coupon 7\n\nDepth (µm);C 1;C 2;HV0.3;HV sd\n100;0,7;0,8;700;5\n500;0,5;;620;4\n900;;;510;6\n",
        encoding="utf-8",
    )
    measured = ch.read_measurements(path)
    assert measured["profile"] == pytest.approx(np.array([[0.1, 0.5], [0.75, 0.5]]))
    assert measured["traverse"] == pytest.approx(np.array([[0.1, 0.5, 0.9], [700, 620, 510]]))


def test_every_command_takes_the_saved_calibration(command, examples, tmp_path):
    saved, page = tmp_path / "furnace.casehard", tmp_path / "page.html"
    jobs = [examples / f"furnace-load-{n}.toml" for n in PUBLISHED]
    fit = command("calibrate", *jobs, "--save", saved, "--report", page, "--json").json()
    assert "Held out" in page.read_text(encoding="utf-8")
    result = command("simulate", jobs[0], "--calibration", saved, "--json").json()
    assert result["sites"]["top"]["case_depth"] == pytest.approx(
        fit["residuals"][0]["fitted"], rel=0.01
    )
    plain, fitted = (
        command("sweep", examples / "plate.toml", "--json", *options).json()["rows"][0]
        for options in ((), ("--calibration", saved))
    )
    assert fitted["surface.case_depth"] < plain["surface.case_depth"]
    design = command("design", examples / "pinion-design.toml", "--calibration", saved, "--json")
    assert "calibration" in design.json()["variance_shares"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Distance (mm),HV1,Limit HV\n0.5,650,550", (0.5, 650)),
        ("Depth (mils),Hardness (Rc)\n20,50", (0.508, 513)),
        ('"Depth ("")",HV,Converted HRC\n0.02,520,49', (0.508, 520)),
        ("Depth in case,HV,Lab temp (°C)\n0.5,650,21", (0.5, 650)),
        ("Depth,Flank HV,Root HV\n0.5,650,560", "do not look like repeats"),
        ("Row,Depth,HV\nFlank,0.5,650\nRoot,0.5,560", "depths repeat"),
        ("Depth,Hardness (HK500)\n0.5,650", "holds carbon, HV or HRC"),
        ("Depth (furlongs),HV\n0.5,650", "the unit in"),
    ],
)
def test_what_laboratories_export(tmp_path, text, expected):
    path = tmp_path / "traverse.csv"
    path.write_text(text, encoding="utf-8")
    if isinstance(expected, str):
        with pytest.raises(ch.InputError, match=expected):
            ch.read_measurements(path)
    else:
        assert {k: tuple(v[:, 0].round(6)) for k, v in ch.read_measurements(path).items()} == {
            "traverse": expected
        }


def test_columns_can_be_named(tmp_path):
    (tmp_path / "t.csv").write_text("Abstand;Flanke HV;Fuß HV\n0,02;650;560", encoding="utf-8")
    measured = ch.read_measurements(
        tmp_path / "t.csv", columns={"depth": "abstand", "hv": "Fuß HV"}, units="in"
    )
    assert measured["traverse"][:, 0] == pytest.approx([0.508, 560])
