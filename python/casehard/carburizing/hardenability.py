"""A steel's hardness against carbon and cooling, and its Jominy curve."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from casehard._support.errors import InputError, finite_array, instance
from casehard._support.types import Floats
from casehard.carburizing.cooling import JOMINY_LENGTH, jominy_dwell
from casehard.carburizing.phases import Correction, hrc_from_hv, transform, vickers
from casehard.carburizing.quench import Quench, Temper
from casehard.carburizing.steel import Steel

_STEP = 0.01
_CARBON = np.arange(0, 1.6, _STEP)
# How far a heat is expected to stray from the formulas, and a measured point from its heat, in HRC.
_CORRECTION_PRIOR = np.array([1.0, 1.0, 0.08, 0.15])
_JOMINY_NOISE = 1.0


class Response(NamedTuple):
    """`table` is (quantities, depths, carbon levels): HV, then the fractions of `Phases`."""

    depths: Floats
    table: Floats

    def read(self, quantity: int, carbon: Floats, depth: Floats | float) -> Floats:
        position = np.clip(carbon / _STEP, 0, len(_CARBON) - 1 - 1e-9)
        level = position.astype(int)
        rows = np.interp(depth, self.depths, np.arange(len(self.depths)))
        upper = np.ceil(rows).astype(int)

        def at(row: Any) -> Floats:
            low = self.table[quantity, row, level]
            return np.asarray(
                low + (position - level) * (self.table[quantity, row, level + 1] - low)
            )

        return (
            at(0)
            if len(self.depths) == 1
            else np.asarray(at(upper) + (upper - rows) * (at(np.maximum(upper - 1, 0)) - at(upper)))
        )


@lru_cache(maxsize=64)
def response(
    steel: Steel, quench: Quench, temper: Temper | None, like: Steel | None = None
) -> Response:
    """`like` is the heat whose measured Jominy curve applies, if that is not `steel` itself."""
    (depths, dwell), fix = quench.curves(), correction(like or steel)
    phases = transform(steel, _CARBON, dwell, quench.coldest, fix)
    hardness = vickers(
        steel, _CARBON, dwell, phases, temper.one_hour_celsius if temper else None, fix
    )
    return Response(depths, np.array([hardness, *phases]))


def jominy(steel: Steel, distances: Any) -> Floats:
    """HRC at these distances from the quenched end, in mm.

    >>> jominy(Steel.grade("20MnCr5"), [1.5, 25]).round()
    array([43., 30.])
    """
    points = finite_array("distances", distances)
    if points.size and not 0 <= points.min() <= points.max() <= JOMINY_LENGTH:
        raise InputError(
            f"distances must lie within 0–{JOMINY_LENGTH:g} mm, not {points.min():g} to "
            f"{points.max():g}."
        )
    return _jominy(instance("steel", steel, Steel), points.ravel(), correction(steel)).reshape(
        points.shape
    )


def _jominy(steel: Steel, distances: Floats, fix: Correction) -> Floats:
    carbon, dwell = np.array([steel.C]), jominy_dwell(distances)
    return hrc_from_hv(
        vickers(steel, carbon, dwell, transform(steel, carbon, dwell, 20, fix), None, fix)[:, 0]
    )


@lru_cache(maxsize=64)
def correction(steel: Steel) -> Correction:
    if not steel.jominy:
        return Correction()
    from scipy.optimize import least_squares

    distances, measured = np.transpose(steel.jominy)

    def misfit(normals: Floats) -> Floats:
        curve = _jominy(steel, distances, Correction(*normals * _CORRECTION_PRIOR))
        return np.concatenate([(curve - measured) / _JOMINY_NOISE, normals])

    fits = [least_squares(misfit, [start, 0, 0, 0]) for start in (-1.0, 0.1, 1.0)]
    return Correction(*min(fits, key=lambda fit: fit.cost).x * _CORRECTION_PRIOR)
