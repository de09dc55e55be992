"""Designed recipes, read back independently and set beside brute force; and scatter."""

from dataclasses import replace

import numpy as np
import pytest

import casehard as ch
from casehard.carburizing.designing import cooler_hours
from cases import STEEL, recipe
from made_up_furnaces import design_outcome, meets

PLATE = ch.Plate(40)
SPEC = ch.Spec(case_depth=(1.0, 1.2), at_carbon=0.35, surface_carbon=(0.70, 0.85))
FURNACE = ch.Furnace(930, 1.15, 0.6, quench_celsius=840, quench_hours=0.5)
USUAL = recipe((920, 5, 1.1), (920, 2, 0.8))
NONE = ch.Tolerances(celsius=0, potential=0, chemistry={}, model=False)


def finely(plan, part=PLATE):
    return ch.simulate(plan.recipe, STEEL, part, refine=2)


@pytest.mark.parametrize("seed", range(8))
def test_random_drawings_are_met_as_quickly_as_by_brute_force(seed):
    outcome = design_outcome(seed)
    assert outcome["met"]
    assert outcome["time"] <= 1.02
    assert outcome["simulations"] <= 300


def test_the_recipe_fits_the_furnace_and_its_controller():
    furnace = replace(FURNACE, step_minutes=5, potential_step=0.05, heating_rate=400)
    plan = ch.design(SPEC, STEEL, PLATE, furnace)
    curve, stages = plan.recipe.curve(), plan.recipe.stages
    rates = np.diff(curve.celsius)[::2] / np.diff(curve.hours)[::2]
    assert meets(SPEC, finely(plan))
    assert -60 - 1e-9 <= rates.min() < 0 < rates.max() <= 400
    assert curve.celsius[1:-1:2] == pytest.approx(curve.celsius[2::2])
    assert (stages[-1].celsius, stages[-1].hours, curve.celsius.max()) == (840, 0.5, 930)
    for stage in stages:
        assert 0.6 <= stage.potential <= 1.15
        assert 12 * stage.hours == pytest.approx(round(12 * stage.hours))
        assert 20 * stage.potential == pytest.approx(round(20 * stage.potential))


def test_the_margin_moves_the_aim():
    plan = ch.design(SPEC, STEEL, PLATE, FURNACE, margin=0.25)
    assert 1.05 <= plan.result.case_depth(0.35) < 1.06
    assert plan.checks[0].aim[2:] == pytest.approx((1.05, 1.15))


def test_several_sites_after_grinding():
    tooth, bands = ch.GearTooth(5, 22), {"flank": (0.9, 1.3), "root": (0.95, 1.3)}
    plan = ch.design(replace(SPEC, case_depth=bands, stock={"flank": 0.1}), STEEL, tooth, FURNACE)
    result = finely(plan, tooth).ground({"flank": 0.1})
    for site, (low, high) in bands.items():
        assert low <= result.case_depth(0.35, site) <= high
        assert 0.7 <= result.surface_carbon(site) <= 0.85
    assert result.case_depth(0.35, "root") < 0.98


@pytest.mark.parametrize("flux", [None, 3e-4])
def test_vacuum_pulses(flux):
    plan = ch.design(SPEC, STEEL, PLATE, ch.Furnace(960, vacuum=True, flux=flux))
    assert meets(SPEC, finely(plan))
    assert {stage.kind for stage in plan.recipe.stages} == {"boost", "diffuse"}
    assert finely(plan).case_depth(0.35) < 1.03


def test_a_limit_on_carbides_covers_the_cool_hold():
    furnace, spec = replace(FURNACE, quench_celsius=810), replace(SPEC, surface_carbon=(0.6, 0.9))
    free = ch.design(spec, STEEL, PLATE, furnace)
    safe = ch.design(replace(spec, max_carbide_excess=0), STEEL, PLATE, furnace)
    assert finely(free).carbide_risk.surface_excess > 0.05
    assert finely(safe).carbide_risk.surface_excess < 0.005
    assert safe.hours > free.hours


def test_an_interrupted_load_is_finished():
    done = recipe((930, 2, 1.15), (800, 1, 0.5))
    plan = ch.design(SPEC, STEEL, PLATE, FURNACE, done=done)
    assert plan.recipe.stages == done.stages + plan.remaining
    assert meets(SPEC, finely(plan))
    assert (plan.remaining[0].ramp, plan.remaining[0].hours) == (True, 1.3)
    assert plan.remaining_hours < ch.design(SPEC, STEEL, PLATE, FURNACE).hours - 0.5


def test_a_load_that_is_too_deep_already_cannot_be_finished():
    with pytest.raises(ch.ImpossibleSpec, match=r"case depth at surface 1–1\.2 mm"):
        ch.design(SPEC, STEEL, PLATE, FURNACE, done=recipe((930, 12, 1.1)))


def test_an_impossible_drawing_names_its_conflict_and_the_nearest():
    with pytest.raises(
        ch.ImpossibleSpec, match=r"surface carbon.*(max_potential = 0\.65|on its own)"
    ) as caught:
        ch.design(SPEC, STEEL, PLATE, replace(FURNACE, max_potential=0.65))
    assert 0.55 < caught.value.nearest.result.surface_carbon() < 0.65


def test_a_limit_out_of_reach_is_named_alone():
    spec = replace(
        SPEC, surface_hardness=(67, 68), quench=ch.Quench(jominy=5), temper=ch.Temper(180, 2)
    )
    with pytest.raises(
        ch.ImpossibleSpec, match=r"surface hardness at surface [^ ]+ HV, even on its own"
    ):
        ch.design(spec, STEEL, PLATE, FURNACE)


def test_a_drawing_with_only_a_depth_gets_no_saturated_surface():
    spec = ch.Spec((1.0, 1.2), at_carbon=0.35)
    usual, free = (
        ch.design(s, STEEL, PLATE, FURNACE) for s in (spec, replace(spec, max_peak_carbon=2))
    )
    assert finely(usual).carbon.max() <= 0.9 < finely(free).carbon.max()


def test_a_thin_case_runs_cooler_when_the_ramp_alone_is_too_long():
    spec, furnace = replace(SPEC, case_depth=(0.2, 0.3)), replace(FURNACE, max_celsius=980)
    plan = ch.design(spec, STEEL, PLATE, furnace)
    assert meets(spec, finely(plan))
    assert plan.recipe.curve().celsius.max() < 950


def test_a_job_in_inches_and_fahrenheit(tmp_path):
    text = """steel = "AISI 8620H"
part = { shape = "bar", diameter = 1, units = "in" }
case = { units = "in" }
temper = { fahrenheit = 356, hours = 2 }
furnace = { max_fahrenheit = 1706 }
spec = { case_depth = [0.05, inf], at_hardness = 50, surface_hardness = [60, 65] }
quench = """
    path = tmp_path / "job.toml"
    for table, quench in (
        ('{ medium = "oil", diameter = 1 }', ch.Quench(medium="oil", diameter=25.4)),
        ("{ jominy_sixteenths = 4 }", ch.Quench(jominy=6.35)),
    ):
        path.write_text(text + table)
        job = ch.read_job(path)
        assert (job.quench, job.temper.celsius, job.furnace.max_celsius) == (quench, 180, 930)
    assert [limit[2:] for limit in job.spec.limits("surface")] == [
        (0.05 * 25.4, np.inf),
        (697, 832),
    ]
    path.write_text(text + "{ jominy = 4 }")
    with pytest.raises(ch.InputError, match="jominy_mm or jominy_sixteenths"):
        ch.read_job(path)


def test_cooler_recipes_take_longer():
    hours = [
        ch.design(SPEC, STEEL, PLATE, FURNACE).hours,
        *cooler_hours(SPEC, STEEL, PLATE, FURNACE).values(),
    ]
    assert len(hours) == 4
    assert (np.diff(hours) > 0).all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ch.Spec((1, 1.2)), "no default"),
        (lambda: ch.Spec((1.2, 1), at_carbon=0.35), "must be below"),
        (lambda: ch.Spec(1.1, at_carbon=0.35), "must be a pair"),
        (lambda: ch.Furnace(1700), "If it is in °F"),
        (lambda: ch.Furnace(min_potential=1.3), "above max_potential"),
        (
            lambda: ch.design(replace(SPEC, at="rot"), STEEL, ch.GearTooth(4, 24)),
            "Did you mean 'root'",
        ),
        (lambda: ch.design(SPEC, STEEL, PLATE, margin=5), "share"),
        (lambda: ch.Tolerances(chemistry={"Xx": 0.1}), "unknown element"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ch.InputError, match=message):
        call()


@pytest.mark.parametrize(
    ("tolerances", "cause", "moved"),
    [
        (
            {"celsius": 8},
            "temperature",
            lambda z: (recipe((920 + 4 * z, 5, 1.1), (920 + 4 * z, 2, 0.8)), STEEL),
        ),
        (
            {"potential": 0.04},
            "potential",
            lambda z: (recipe((920, 5, 1.1 + z / 50), (920, 2, 0.8 + z / 50)), STEEL),
        ),
        ({"chemistry": {"C": 0.02}}, "C", lambda z: (USUAL, replace(STEEL, C=0.2 + z / 100))),
        ({"chemistry": {"Cr": 0.2}}, "Cr", lambda z: (USUAL, replace(STEEL, Cr=1.17 + z / 10))),
    ],
)
def test_scatter_follows_the_slope_of_each_input(tolerances, cause, moved):
    study = ch.scatter(USUAL, STEEL, PLATE, SPEC, replace(NONE, **tolerances), samples=4000)
    low, high = (ch.simulate(*moved(z), PLATE, refine=3).case_depth(0.35) for z in (-1, 1))
    assert study.spreads[0].deviation == pytest.approx(abs(high - low) / 2, rel=0.06)
    assert study.shares == {cause: 1}


def test_a_limit_at_the_nominal_depth_is_met_half_the_time():
    spec = ch.Spec((ch.simulate(USUAL, STEEL, PLATE).case_depth(0.35), None), at_carbon=0.35)
    one, two = (ch.scatter(USUAL, STEEL, PLATE, spec, n_jobs=threads) for threads in (1, 2))
    assert one.chance == pytest.approx(0.5, abs=0.06)
    assert next(iter(one.shares)) == "uncalibrated model"
    assert np.array_equal(one.values, two.values)


def test_the_command_writes_a_recipe_that_a_job_reads(command, examples, tmp_path):
    job, page = examples / "pinion-design.toml", tmp_path / "plan.html"
    plan = command("design", job, "--csv", tmp_path / "plan.csv", "--report", page, "--json").json()
    assert plan["hours_saved"] == pytest.approx(8.5 - plan["hours"])
    for title in ("Temperature against time", "Against the drawing", "Scatter", "Hardness"):
        assert title in page.read_text(encoding="utf-8")
    text = job.read_text(encoding="utf-8").partition("[[stage]]")[0] + "[recipe]\nfile = 'plan.csv'"
    (tmp_path / "again.toml").write_text(text, encoding="utf-8")
    again = command("simulate", tmp_path / "again.toml", "--json").json()
    assert all(check["met"] for check in again["checks"])
    assert again["checks"][0]["value"] == pytest.approx(plan["checks"][0]["value"], rel=0.003)

    (tmp_path / "so-far.csv").write_text("Duration (h),Temperature,Potential\n1,930,1.15\n")
    rest = command("design", job, "--so-far", tmp_path / "so-far.csv", "--json").json()
    assert sum(stage["hours"] for stage in rest["stages"]) == pytest.approx(
        plan["hours"] - 1, abs=0.15
    )
