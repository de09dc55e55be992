"""Cooling curves, as the seconds that a point spends in each small band of temperature."""

from functools import cache, lru_cache

import numpy as np

from casehard._support.immutable import read_only
from casehard._support.types import Floats

_BAND = 4.0
EDGES = np.arange(900.0, 99, -_BAND)
CELSIUS = EDGES[1:] + _BAND / 2
JOMINY_LENGTH = 100.0  # mm
_AT_700 = int(np.abs(CELSIUS - 700).argmin())


def rate_at_700(dwell: Floats) -> Floats:
    """In K/s."""
    return np.asarray(_BAND / dwell[..., _AT_700])


def _conductivity(celsius: Floats) -> Floats:
    """Of austenite, in W/(m K)."""
    return np.asarray(18 + (celsius - 20) * (28 - 18) / 880)


def _heat_capacity(celsius: Floats) -> Floats:
    """In J/(m³ K)."""
    return np.asarray(7900 * (530 + (celsius - 20) * (650 - 530) / 880))


def _dwell(
    depths: Floats, radial_power: int, transfer: float, medium: float, loses_sideways: bool
) -> Floats:
    """Conduction to a cooled face at depth 0, by finite volumes and BDF2. (depths, bands)."""
    from scipy.linalg import solve_banded

    x = depths / 1000
    faces = np.r_[0, (x[1:] + x[:-1]) / 2, x[-1]]
    girths = (1 - faces / x[-1]) ** radial_power
    volumes = np.diff(faces) * (girths[1:] + girths[:-1]) / 2
    slowest = 5e6 * (x[-1] / transfer + x[-1] ** 2 / 40)
    times = np.r_[0, np.geomspace(1e-7 * slowest, 8 * slowest, 450)]
    curves = np.full((len(times), len(x)), EDGES[0])
    for n in range(1, len(times)):
        step, last, older = times[n] - times[n - 1], curves[n - 1], curves[max(n - 2, 0)]
        ratio = step / (times[n - 1] - times[n - 2]) if n > 2 else 0
        links = _conductivity((last[1:] + last[:-1]) / 2) * girths[1:-1] / np.diff(x)
        storage, losses = _heat_capacity(last) * volumes / step, np.zeros(len(x))
        if loses_sideways:  # radiation and still air, on a bar 25.4 mm thick
            kelvin, room = last + 273.15, medium + 273.15
            losses += (
                (0.8 * 5.67e-8 * (kelvin**2 + room**2) * (kelvin + room) + 10)
                * 4
                / 0.0254
                * volumes
            )
        losses[0] += transfer
        diagonal = (
            storage * (1 + 2 * ratio) / (1 + ratio) + losses + np.r_[links, 0] + np.r_[0, links]
        )
        known = storage * ((1 + ratio) * last - ratio**2 / (1 + ratio) * older) + losses * medium
        curves[n] = solve_banded(
            (1, 1), np.array([np.r_[0, -links], diagonal, np.r_[-links, 0]]), known
        )
    arrivals = [np.interp(-EDGES, np.maximum.accumulate(-curve), times) for curve in curves.T]
    return read_only(np.maximum(np.diff(arrivals, axis=1), 1e-9))


@cache
def _jominy_bar() -> tuple[Floats, Floats]:
    """Water at 20 °C takes 15 kW/(m² K) from the end face."""
    depths = JOMINY_LENGTH * np.linspace(0, 1, 90) ** 2
    return depths, _dwell(depths, 0, 15_000, 20.0, loses_sideways=True)


def jominy_dwell(distances: Floats) -> Floats:
    depths, dwell = _jominy_bar()
    position = np.interp(distances, depths, np.arange(len(depths) - 1e-9))
    below = np.minimum(position.astype(int), len(depths) - 2)
    share = (position - below)[..., None]
    return np.asarray(dwell[below] ** (1 - share) * dwell[below + 1] ** share)


def rate_dwell(rate: float) -> Floats:
    """The curve at the Jominy distance that has this rate at 700 °C; stretched if none has."""
    distances = np.geomspace(1.5, 60, 60)
    rates = rate_at_700(jominy_dwell(distances))
    nearest = jominy_dwell(np.interp(-np.log(rate), -np.log(rates), distances))
    return np.asarray(nearest * rate_at_700(nearest) / rate)


@lru_cache(maxsize=32)
def section_dwell(half_size: float, radial_power: int, severity: float) -> tuple[Floats, Floats]:
    """Depths in a bar or plate, and their curves. Grossmann's severity is h / 2k, for each inch."""
    depths = half_size * np.linspace(0, 1, 25) ** 1.5
    transfer = 2 * severity * float(_conductivity(np.array(600.0))) / 0.0254
    return depths, _dwell(depths, radial_power, transfer, 50.0, loses_sideways=False)
