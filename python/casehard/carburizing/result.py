"""The result of one simulation."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from casehard._support.errors import InputError, finite_array
from casehard._support.native import core
from casehard._support.types import Floats
from casehard.carburizing.case import deepest_crossings
from casehard.carburizing.field import CarbonField, checked_level
from casehard.carburizing.hardness import Hardness, Quenches
from casehard.carburizing.kinetics import Kinetics, material, negative_diffusivity
from casehard.carburizing.quench import Temper
from casehard.carburizing.recipe import Recipe
from casehard.carburizing.steel import Steel
from casehard.geometry.grading import Grading
from casehard.geometry.part import At, Grid, Part, Sampler

# 1 %C over 1 mm of steel, at 7,850 kg/m³.
GRAMS_PER_SQUARE_METRE = 78.5
# At this multiple of the automatic cell size, depths are off by about 1 %, and surface carbon by
# 0.01 %C.
_TOO_COARSE = 2.5


class SolverSummary(NamedTuple):
    """The fields of the C++ Summary."""

    status: float
    steps: float
    evaluations: float
    inflow: float
    gain: float
    potential_excess: float
    potential_seconds: float
    surface_excess: float
    surface_seconds: float


class CarbideRisk(NamedTuple):
    """How far the gas and the richest surface point pass Acm at the current temperature, in %C.

    The hours are those spent at or above it. Carbides can form there, above all at corners.
    """

    potential_excess: float
    potential_hours: float
    surface_excess: float
    surface_hours: float

    def __str__(self) -> str:
        gas = (
            f"the gas is up to {self.potential_excess:.2f} %C above Acm for "
            f"{self.potential_hours:.2f} h"
        )
        surface = f"the surface is saturated for {self.surface_hours:.2f} h"
        if self.surface_excess >= 0.005:
            surface += f", up to {self.surface_excess:.2f} %C above Acm"
        found = [gas] * (self.potential_excess > 0) + [surface] * (self.surface_hours > 0)
        return "; ".join(found) or "none: gas and surface stay below Acm"


class History(NamedTuple):
    """Readings against time. The depth is NaN while the profile does not cross the level."""

    hours: Floats
    surface_carbon: Floats
    case_depth: Floats


def check_status(status: float, steel: Steel, kinetics: Kinetics) -> None:
    if status == 2:
        raise negative_diffusivity(steel, kinetics)
    if status != 0:
        raise InputError("the solver cannot reach its tolerance. Look for degenerate cells.")


@dataclass(eq=False, repr=False)
class Result(CarbonField):
    """`carbon` holds the weight percent at each of `mesh.nodes` when the recipe ends."""

    carbon: Floats
    mesh: Grid
    grading: Grading
    recipe: Recipe
    steel: Steel
    part: Part
    kinetics: Kinetics
    tolerance: float
    _summary: tuple[float, ...]

    def __repr__(self) -> str:
        return f"<Result: {self.part!r}, surface {self.surface_carbon():.3f} %C>"

    @property
    def core_carbon(self) -> float:  # type: ignore[override]
        return self.steel.C

    @property
    def solver(self) -> SolverSummary:
        return SolverSummary(*self._summary)

    @property
    def uptake(self) -> float:
        """The carbon that the part gained, in grams for each m² of exposed surface."""
        return GRAMS_PER_SQUARE_METRE * self.solver.gain

    @property
    def inflow(self) -> float:
        """The time integral of the flux through the surface, in g/m². It equals `uptake`."""
        return GRAMS_PER_SQUARE_METRE * self.solver.inflow

    @property
    def carbide_risk(self) -> CarbideRisk:
        run = self.solver
        return CarbideRisk(
            max(run.potential_excess, 0),
            run.potential_seconds / 3600,
            max(run.surface_excess, 0),
            run.surface_seconds / 3600,
        )

    @cached_property
    def too_coarse(self) -> bool:
        """Whether a `Mesh` misses the accuracy of an automatic one."""
        return self.mesh.coarseness(self.grading) > _TOO_COARSE

    @property
    def warnings(self) -> list[str]:
        if not self.too_coarse:
            return []
        return [
            f"the mesh is too coarse for this case: its cells are up to "
            f"{self.mesh.coarseness(self.grading):.1f} times too deep. Make them about "
            f"{self.grading.surface_size:.2g} mm at the surface, or give the part as an Outline."
        ]

    def history(self, carbon: float, at: At = None, *, hours: Any = None) -> History:
        """Surface carbon and the depth at this carbon level, against time. This solves again.

        By default the times are 200 even steps and the end of every stage.
        """
        level, total = checked_level(carbon, self.steel.C), self.recipe.hours
        if hours is None:
            times = np.union1d(
                np.linspace(0, total, 201).round(9), self.recipe.curve().hours.round(9)
            )
        else:
            times = np.atleast_1d(finite_array("hours", hours))
            if times.ndim > 1 or (np.diff(times, prepend=0, append=total + 1e-6) < 0).any():
                raise InputError(f"hours must ascend from 0 to at most {total:g}.")
        depth, sample = self.traverse(at)
        nodes, columns = np.unique(sample.nodes, return_inverse=True)
        values, status = core.solve_history(
            self.part.discretize(self.grading)[1],
            self.recipe.native,
            material(self.steel, self.kinetics),
            self.tolerance,
            3600 * times,
            nodes,
        )
        check_status(status, self.steel, self.kinetics)
        profiles = Sampler(columns, sample.weights)(values)
        return History(times, profiles[:, 0], deepest_crossings(depth, profiles, level).depth)

    def hardness(self, quench: Quenches, temper: Temper | None = None) -> Hardness:
        """Hardness and phases. `quench` may be a dict by site; other places take the nearest site's."""
        return Hardness(self, self.steel, quench, temper)

    def _repr_html_(self) -> str:
        from casehard.report.simulation import notebook_html

        return notebook_html(self)
