"""What austenite becomes on cooling, and how hard that is. Elements are in weight percent.

The kinetics are those of Li, Niebuhr, Meekisho and Atteridge, Metall. Mater. Trans. B 29 (1998) 661.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from casehard._support.types import Floats
from casehard.carburizing.cooling import CELSIUS, rate_at_700
from casehard.carburizing.steel import Steel

# Martensite with the austenite that plain Fe-C retains, after Litwinchuk et al. 1976. The ends
# continue its trend.
_MARTENSITE = (
    np.linspace(0, 1.3, 14),
    (250, 340, 433, 526, 615, 693, 756, 803, 831, 840, 831, 803, 756, 690),
)
# Carbon's factor on the ideal diameter, from ASTM A255.
_GROSSMANN = (
    (0.2, 0.39, 0.45, 0.55, 0.65, 0.75, 0.9),
    (0.108, 0.211, 0.225, 0.252, 0.273, 0.293, 0.321),
)
_AUSTENITE_HV = 250.0
# ASTM E140.
_HRC = (20, 25, 30, 35, 40, 45, 50, 55, 60, 65, 68)
_HV = (238, 266, 302, 345, 392, 446, 513, 595, 697, 832, 940)


class Phases(NamedTuple):
    """Fractions that sum to 1."""

    ferrite: Floats
    pearlite: Floats
    bainite: Floats
    martensite: Floats
    retained_austenite: Floats


class Correction(NamedTuple):
    """Makes the formulas follow a heat's measured Jominy curve. Each is a natural logarithm."""

    delay: float = 0.0
    further_delay: float = 0.0
    """Of ferrite and pearlite."""
    martensite: float = 0.0
    others: float = 0.0


def hrc_from_hv(hv: Floats | float) -> Floats:
    """The scale is not defined below 20 HRC; values there only continue its slope."""
    return np.asarray(np.interp(hv, _HV, _HRC) + np.minimum(np.subtract(hv, _HV[0]), 0) / 5.6)


def hv_from_hrc(hrc: Floats | float) -> Floats:
    return np.asarray(np.interp(hrc, _HRC, _HV) + np.minimum(np.subtract(hrc, _HRC[0]), 0) * 5.6)


@cache
def _sigmoid() -> tuple[Floats, Floats]:
    """Li's S(X), and X."""
    fractions = (1 - np.cos(np.linspace(0, np.pi, 1001))) / 2
    x = (fractions[1:] + fractions[:-1]) / 2
    return np.r_[
        0, np.cumsum(np.diff(fractions) / (x ** (0.4 * (1 - x)) * (1 - x) ** (0.4 * x)))
    ], fractions


def martensite_start(s: Steel, carbon: Floats) -> Floats:
    """Van Bohemen 2012, as is the rate in `_unconverted`."""
    return np.asarray(
        565
        - 600 * (1 - np.exp(-0.96 * carbon))
        - 31 * s.Mn
        - 13 * s.Si
        - 10 * s.Cr
        - 18 * s.Ni
        - 12 * s.Mo
    )


def _unconverted(s: Steel, carbon: Floats, coldest: float) -> Floats:
    rate = (
        27.2
        - 19.8 * (1 - np.exp(-1.56 * carbon))
        - 0.14 * s.Mn
        - 0.21 * s.Si
        - 0.11 * s.Cr
        - 0.08 * s.Ni
        - 0.05 * s.Mo
    )
    return np.asarray(np.exp(-rate / 1000 * np.maximum(martensite_start(s, carbon) - coldest, 0)))


def _carbon_delay(carbon: Floats) -> Floats:
    """The logarithm of carbon's factor on the time to form bainite.

    Li's 10.18 C makes medium and high carbon far too hardenable. Above 0.2 %C the factor follows
    Grossmann's carbon factor instead, squared, since time goes as the square of a bar's diameter.
    """
    return np.asarray(
        10.18 * np.minimum(carbon, 0.2)
        + 2 * np.log(np.interp(carbon, *_GROSSMANN) / _GROSSMANN[1][0])
    )


def transform(
    s: Steel, carbon: Floats, dwell: Floats, coldest: float, correction: Correction
) -> Phases:
    """(curves, carbon levels), by Scheil's rule: the reactions take their turns on what is left."""
    c = carbon[:, None]
    ae3 = (1570 - 323 * c - 25 * s.Mn + 80 * s.Si - 32 * s.Ni - 3 * s.Cr - 32) / 1.8  # Grange
    ae1 = (1333 - 25 * s.Mn + 40 * s.Si - 26 * s.Ni + 42 * s.Cr - 32) / 1.8
    bs = 637 - 58 * c - 35 * s.Mn - 15 * s.Ni - 34 * s.Cr - 41 * s.Mo

    def extent(
        log_factor: Floats, grain: float, start: Floats | float, end: Floats, power: int
    ) -> Floats:
        drive = np.maximum(start - CELSIUS, 0) ** power * np.clip((CELSIUS - end) / 4 + 0.5, 0, 1)
        speed = (
            2 ** (grain * s.grain_size)
            * drive
            * np.exp(-27_500 / (1.987 * (CELSIUS + 273.15)) - log_factor)
        )
        return np.asarray(np.interp(dwell @ speed.T / np.exp(correction.delay), *_sigmoid()))

    for_ferrite = (
        1.00 + 6.31 * c + 1.78 * s.Mn + 0.31 * s.Si + 1.12 * s.Ni + 2.70 * s.Cr + 4.06 * s.Mo
    )
    for_pearlite = (
        -4.25 + 4.12 * c + 4.36 * s.Mn + 0.44 * s.Si + 1.71 * s.Ni + 3.33 * s.Cr + 5.19 * s.Mo**0.5
    )
    for_bainite = -10.23 + _carbon_delay(c) + 0.85 * s.Mn + 0.55 * s.Ni + 0.90 * s.Cr + 0.36 * s.Mo
    # The lever rule, with the eutectoid where Ae3 meets Ae1.
    eutectoid = np.maximum(carbon + (ae3[:, 0] - ae1) * 1.8 / 323, 0.03)
    ferrite = np.clip((eutectoid - carbon) / (eutectoid - 0.02), 0, 1) * extent(
        for_ferrite + correction.further_delay, 0.41, ae3, bs, 3
    )
    pearlite = (1 - ferrite) * extent(for_pearlite + correction.further_delay, 0.32, ae1, bs, 3)
    bainite = (1 - ferrite - pearlite) * extent(for_bainite, 0.29, bs, martensite_start(s, c), 2)
    rest, retained = 1 - ferrite - pearlite - bainite, _unconverted(s, carbon, coldest)
    return Phases(ferrite, pearlite, bainite, rest * (1 - retained), rest * retained)


def vickers(
    s: Steel,
    carbon: Floats,
    dwell: Floats,
    phases: Phases,
    temper_celsius: float | None,
    correction: Correction,
) -> Floats:
    """The phases' mean hardness. `temper_celsius` is the equivalent for one hour."""
    c, rate = carbon, np.log10(3600 * rate_at_700(dwell))[:, None]
    in_iron = _unconverted(Steel(C=0), c, 20)
    martensite = (
        np.exp(correction.martensite)
        * (np.interp(c, *_MARTENSITE) - in_iron * _AUSTENITE_HV)
        / (1 - in_iron)
    )
    if temper_celsius is not None:
        lean = 1.304 * (1 - 0.0013323 * temper_celsius) * (1 - 0.3619482 * c)
        rich = 1.102574 * (1 - 0.0016554 * temper_celsius) * (1 + 0.19088063 * c)
        # The two published branches do not meet at 0.45 %C.
        martensite = martensite * np.minimum(
            lean + np.clip((c - 0.4) / 0.1, 0, 1) * (rich - lean), 1
        )
    # Maynier et al. 1978.
    soft = 42 + 223 * c + 53 * s.Si + 30 * s.Mn + 12.6 * s.Ni + 7 * s.Cr + 19 * s.Mo
    soft = soft + rate * (10 - 19 * s.Si + 4 * s.Ni + 8 * s.Cr + 130 * s.V)
    bainite = -323 + 185 * c + 330 * s.Si + 153 * s.Mn + 65 * s.Ni + 144 * s.Cr + 191 * s.Mo
    bainite = bainite + rate * (
        89 + 53 * c - 55 * s.Si - 22 * s.Mn - 10 * s.Ni - 20 * s.Cr - 33 * s.Mo
    )
    soft, bainite = (
        np.minimum(np.exp(correction.others) * hv, martensite)
        for hv in (soft, np.maximum(bainite, soft))
    )
    return np.asarray(
        (phases.ferrite + phases.pearlite) * soft + phases.bainite * bainite + phases.martensite * martensite
        + phases.retained_austenite * _AUSTENITE_HV
    )  # fmt: skip
