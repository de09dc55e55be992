"""A furnace load with what was measured on it."""

from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass
from typing import Any, NamedTuple

import numpy as np

from casehard._support.errors import InputError, finite_array, instance, number
from casehard._support.types import Floats
from casehard.carburizing.criterion import Criterion, Gauge
from casehard.carburizing.recipe import Recipe
from casehard.carburizing.steel import Steel
from casehard.geometry.part import At, Part

MOST_POINTS = 2000


class Measurement(NamedTuple):
    """`own_error` is each point's standard error; `shared_error` moves all its points together."""

    name: str
    values: Floats
    own_error: float
    shared_error: float


@dataclass(frozen=True, eq=False)
class Load(Criterion):
    """A recipe as run, with any of: a `case_depth` and its criterion; `surface_carbon`; a carbon
    `profile`, (depths, %C); and a hardness `traverse`, (depths, HV). All were taken at the site `at`.

    The errors are standard deviations: `depth_error` as a share, `carbon_error` in %C and
    `hardness_error` in HV. Calibration widens them if the loads disagree by more.
    """

    recipe: Recipe
    steel: Steel
    part: Part
    case_depth: float | None = None
    _: KW_ONLY
    at: At = None
    surface_carbon: float | None = None
    profile: Any = None
    traverse: Any = None
    depth_error: float = 0.03
    carbon_error: float = 0.015
    hardness_error: float = 15.0
    name: str = ""

    def __post_init__(self) -> None:
        instance("recipe", self.recipe, Recipe)
        instance("steel", self.steel, Steel)
        instance("part", self.part, Part)  # type: ignore[type-abstract]
        self._check_criterion(self.case_depth is not None, self.traverse is not None)
        ranges = {
            "case_depth": (0.01, 20),
            "surface_carbon": (0, 2.5),
            "depth_error": (1e-3, 1),
            "carbon_error": (1e-4, 1),
            "hardness_error": (0.5, 200),
        }
        self._settle_numbers(ranges, optional=ranges)
        self._settle(
            profile=_series("profile", self.profile, 0, 2.5, "%C"),
            traverse=_series("traverse", self.traverse, 80, 1200, "HV"),
        )
        if not list(self.measurements()):
            raise InputError("a load needs a case_depth, surface_carbon, profile or traverse.")

    def measurements(self) -> Iterator[Measurement]:
        # The hardness formulas have an error of their own, which no number of points averages out.
        if self.case_depth is not None:
            share = np.hypot(self.depth_error, 0.05 * (self.at_hardness is not None))
            yield Measurement(
                f"depth at {self.level_name}",
                np.array([self.case_depth]),
                share * self.case_depth,
                0,
            )
        if self.surface_carbon is not None:
            yield Measurement(
                "surface carbon", np.array([self.surface_carbon]), self.carbon_error, 0
            )
        if self.profile is not None:
            yield Measurement(
                "carbon profile", self.profile[1], self.carbon_error, self.carbon_error / 3
            )
        if self.traverse is not None:
            yield Measurement("hardness traverse", self.traverse[1], self.hardness_error, 20.0)

    def predictions(self, gauge: Gauge, fields: Floats) -> Iterator[Floats]:
        """(fields, points), for each of `measurements` in turn."""
        carbon = gauge.sample(fields)
        if self.case_depth is not None:
            yield gauge.read(carbon).case_depth[:, None]
        if self.surface_carbon is not None:
            yield carbon[:, :1]
        for series, values in ((self.profile, carbon), (self.traverse, gauge.hardness(carbon))):
            if series is not None:
                yield np.array([np.interp(series[0], gauge.depth, row) for row in values])


def _series(name: str, given: Any, low: float, high: float, unit: str) -> Floats | None:
    if given is None:
        return None
    series = finite_array(name, given, 2 * MOST_POINTS)
    if series.ndim != 2 or len(series) != 2 or not series.size:
        raise InputError(
            f"{name} must be two equally long lists, depths and values, of up to "
            f"{MOST_POINTS:,} points."
        )
    for depth, value in series.T.tolist():
        number(f"a depth in {name}", depth, 0, 100, "mm")
        number(f"the {name} at {depth:g} mm", value, low, high, unit)
    return series
