"""Hardness against closed forms, handbook values and its own laws."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import quad
from scipy.optimize import brentq

import casehard as ch
from casehard.carburizing import cooling, phases
from casehard.carburizing.hardenability import response
from cases import LOADS, STEEL, recipe

GEAR_STEEL = ch.Steel.grade("20MnCr5")
TEMPER = ch.Temper(180, 2)
DISTANCES = np.array([1.5, 3, 5, 7, 9, 11, 13, 15, 20, 25, 30, 40])
steels = st.builds(
    ch.Steel,
    st.floats(0, 1.2),
    Si=st.floats(0, 1),
    Mn=st.floats(0, 2),
    Cr=st.floats(0, 2.2),
    Ni=st.floats(0, 4.5),
    Mo=st.floats(0, 1),
)


@pytest.fixture(scope="module")
def tooth():
    return ch.simulate(recipe((930, 4, 1.1), (930, 2, 0.75)), GEAR_STEEL, ch.GearTooth(4, 24))


def test_jominy_cooling_rates_are_near_those_that_li_published():
    rates = cooling.rate_at_700(cooling.jominy_dwell(np.array([3.2, 6.35, 12.7, 25.4, 50.8])))
    assert rates == pytest.approx([160, 62, 19, 5.4, 2.0], rel=0.3)


@pytest.mark.parametrize(("radial_power", "volume_over_area"), [(0, 0.25e-3), (1, 0.125e-3)])
def test_a_thin_section_cools_by_newtons_law(radial_power, volume_over_area):
    _, dwell = cooling.section_dwell(0.25, radial_power, 0.05)
    transfer, capacity = 2 * 0.05 * 24.6 / 0.0254, 7900 * 622.7
    expected = transfer * (700 - 50) / (capacity * volume_over_area)
    assert cooling.rate_at_700(dwell) == pytest.approx(expected, rel=0.02)


def test_bainite_follows_the_integral_of_lis_rate():
    s, rate = ch.Steel(C=0.2, Mn=1.5, Cr=1.5, Mo=0.5), 2.0
    start, end = (
        637 - 58 * 0.2 - 35 * 1.5 - 34 * 1.5 - 41 * 0.5,
        565 - 600 * (1 - np.exp(-0.192)) - 67.5,
    )
    factor = np.exp(-10.23 + 10.18 * 0.2 + 0.85 * 1.5 + 0.9 * 1.5 + 0.36 * 0.5)
    spent = (
        quad(
            lambda t: 2 ** (0.29 * 7) * (start - t) ** 2 * np.exp(-27500 / 1.987 / (t + 273.15)),
            end,
            start,
        )[0]
        / factor
        / rate
    )

    def sigmoid(fraction):
        return quad(lambda x: 1 / (x ** (0.4 * (1 - x)) * (1 - x) ** (0.4 * x)), 0, fraction)[0]

    dwell = np.full((1, len(cooling.CELSIUS)), 4 / rate)
    found = phases.transform(s, np.array([0.2]), dwell, 20, phases.Correction())
    assert found.bainite.item() == pytest.approx(
        brentq(lambda x: sigmoid(x) - spent, 1e-9, 0.999), abs=0.003
    )


def test_hard_quenched_iron_has_litwinchuks_hardness():
    table = response(ch.Steel(C=0.2, Mo=1, Cr=0.3), ch.Quench(cooling_rate=2000), None)
    assert table.read(0, np.array([0.2, 0.4, 0.6]), 0) == pytest.approx([433, 615, 756], rel=0.025)


def test_the_scales_convert_as_in_astm_e140():
    assert phases.hv_from_hrc(np.array([30, 50, 60])) == pytest.approx([302, 513, 697])
    hrc = np.linspace(5, 68, 50)
    assert phases.hrc_from_hv(phases.hv_from_hrc(hrc)) == pytest.approx(hrc)


@given(steels, st.floats(0.5, 100), st.floats(-200, 250))
def test_phases_sum_to_one_and_tempering_never_hardens(steel, distance, coldest):
    quench = ch.Quench(jominy=distance, coldest=coldest)
    hard, tempered = (response(steel, quench, temper).table for temper in (None, TEMPER))
    assert hard[1:].sum(axis=0) == pytest.approx(1)
    assert hard[1:].min() >= -1e-12
    assert (tempered[0] <= hard[0] + 1e-9).all()
    assert 50 < tempered[0].min() <= hard[0].max() < 1200


@pytest.mark.parametrize("grade", ch.carburizing.steel.GRADES)
def test_a_jominy_curve_falls(grade):
    assert (np.diff(ch.jominy(ch.Steel.grade(grade), DISTANCES)) <= 1e-9).all()


def test_a_measured_curve_corrects_the_heat():
    measured = ch.jominy(ch.Steel.grade("20MnCr5", Mn=1.05, Cr=0.9, C=0.21), DISTANCES)
    heat = ch.Steel.grade("20MnCr5", jominy=dict(zip(DISTANCES, measured, strict=True)))
    assert np.abs(ch.jominy(GEAR_STEEL, DISTANCES) - measured).mean() > 2
    assert np.abs(ch.jominy(heat, DISTANCES) - measured).mean() < 0.5


def test_a_cooling_rate_is_its_jominy_distance(tooth):
    rate = cooling.rate_at_700(cooling.jominy_dwell(np.array([9.0]))).item()
    by_rate, by_distance = (
        tooth.hardness(ch.Quench(cooling_rate=rate)),
        tooth.hardness(ch.Quench(jominy=9)),
    )
    assert by_rate.hv == pytest.approx(by_distance.hv, rel=0.005)


def test_the_depth_is_where_the_profile_crosses(tooth):
    hardness = tooth.hardness(ch.Quench(jominy=6), TEMPER)
    depth, profile = hardness.case_depth(550, at="flank"), hardness.profile("flank")
    assert np.interp(depth, profile.depth, profile.hv) == pytest.approx(550, abs=0.5)
    assert 0.3 < np.interp(depth, *tooth.profile("flank")) < 0.5
    assert hardness.case_depth(50) == hardness.case_depth(513)
    assert hardness.core_hardness() < 450 < 650 < hardness.surface_hardness()


def test_each_site_has_its_own_quench(tooth):
    hard, slack = ch.Quench(jominy=4), ch.Quench(jominy=20)
    both = tooth.hardness({"flank": hard, "root": slack})
    assert both.case_depth(at="flank") == tooth.hardness(hard).case_depth(at="flank")
    assert both.case_depth(at="root") == tooth.hardness(slack).case_depth(at="root")
    assert ((both.hv == tooth.hardness(hard).hv) | (both.hv == tooth.hardness(slack).hv)).all()


def test_a_deep_freeze_converts_austenite(tooth):
    warm, frozen = (tooth.hardness(ch.Quench(jominy=4, coldest=celsius)) for celsius in (20, -80))
    assert frozen.retained_austenite() < 0.5 * warm.retained_austenite()
    assert frozen.surface_hardness() > warm.surface_hardness()


def test_a_thicker_section_or_a_milder_medium_is_softer():
    def core(medium, diameter):
        result = ch.simulate(LOADS[2], GEAR_STEEL, ch.Bar(diameter))
        return result.hardness(ch.Quench(medium=medium, diameter=diameter)).core_hardness()

    assert core("water", 30) > core("oil", 30) > core("oil", 80)


def test_a_case_that_never_hardens_is_named():
    hardness = ch.simulate(LOADS[2], ch.Steel(C=0.15), ch.Plate(30)).hardness(ch.Quench(jominy=80))
    assert hardness.case(550).status == "not reached"
    with pytest.raises(ch.NoCaseDepth, match="550 HV"):
        hardness.case_depth(550)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ch.Quench(), "exactly one"),
        (lambda: ch.Quench(jominy=6, cooling_rate=20), "exactly one"),
        (lambda: ch.Quench(medium="oil"), "diameter or thickness"),
        (lambda: ch.Quench(medium="oill", diameter=20), "Did you mean 'oil'"),
        (lambda: ch.Temper(356, 2), "356 is outside"),
        (lambda: ch.jominy(STEEL, [5, 200]), "0–100 mm"),
        (lambda: ch.Steel(C=0.2, jominy={5: 450}), "450 is outside"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ch.InputError, match=message):
        call()
