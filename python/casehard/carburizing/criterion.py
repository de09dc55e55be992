"""What a case depth is measured by, and reading it from many fields on one mesh."""

from dataclasses import KW_ONLY, dataclass
from typing import NamedTuple

import numpy as np

from casehard._support.errors import InputError, number
from casehard._support.immutable import Immutable
from casehard._support.types import Floats
from casehard.carburizing.case import deepest_crossings
from casehard.carburizing.field import checked_level
from casehard.carburizing.hardenability import response
from casehard.carburizing.hardness import (
    RETAINED_AUSTENITE,
    Quenches,
    checked_treatment,
    hardness_level,
    quench_at,
    spell_hardness,
)
from casehard.carburizing.quench import Temper
from casehard.carburizing.steel import Steel
from casehard.geometry.grading import Grading
from casehard.geometry.part import At, Grid, Stock


@dataclass(frozen=True, eq=False)
class Criterion(Immutable):
    """The fields that a `Spec` and a `Load` share."""

    _: KW_ONLY
    at_carbon: float | None = None
    at_hardness: float | None = None
    quench: Quenches | None = None
    temper: Temper | None = None
    stock: Stock = 0.0

    def _check_criterion(self, has_depth: bool, needs_hardness: bool) -> None:
        given = (self.at_carbon is not None) + (self.at_hardness is not None)
        if given > 1 or (has_depth and not given):
            raise InputError(
                "a case depth needs exactly one of at_carbon and at_hardness. There is no "
                "default, since "
                "0.35 %C can lie a quarter deeper than 550 HV."
            )
        if self.at_carbon is not None:
            number("at_carbon", self.at_carbon, 0, 2.5, "%C")
        if self.at_hardness is not None:
            hardness_level(self.at_hardness)
        if self.quench is not None:
            checked_treatment(self.quench, self.temper)
        elif needs_hardness or self.at_hardness is not None:
            raise InputError(
                "hardness and retained austenite depend on the quench. Give one, as in "
                "Quench(jominy=6)."
            )

    @property
    def level_name(self) -> str:
        return (
            spell_hardness(self.at_hardness)
            if self.at_hardness is not None
            else f"{self.at_carbon:g} %C"
        )


class Reading(NamedTuple):
    """For each field. Hardness and austenite are NaN without a quench."""

    case_depth: Floats
    """Continued past the middle of the section, and below 0, so that a search has a slope there."""
    has_depth: Floats
    surface_carbon: Floats
    peak_carbon: Floats
    surface_hardness: Floats
    retained_austenite: Floats


class Gauge:
    """Reads fields at one site."""

    def __init__(
        self, criterion: Criterion, steel: Steel, mesh: Grid, grading: Grading, at: At
    ) -> None:
        self.criterion, self.steel = criterion, steel
        self.depth, self.sample = mesh.traverse(at, grading, mesh.checked_stock(criterion.stock))
        self.quench = None if criterion.quench is None else quench_at(criterion.quench, mesh, at)
        self.scale = grading.deep
        if criterion.at_carbon is not None:
            checked_level(criterion.at_carbon, steel.C)

    def hardness(self, carbon: Floats, quantity: int = 0, steel: Steel | None = None) -> Floats:
        if self.quench is None:
            return np.full((len(carbon), 1), np.nan)
        return response(steel or self.steel, self.quench, self.criterion.temper, self.steel).read(
            quantity, carbon, self.depth
        )

    def read(self, carbon: Floats, hardness_shift: Floats | float = 0.0) -> Reading:
        """From profiles, as `sample` gives them."""
        hardness, criterion = self.hardness(carbon) + hardness_shift, self.criterion
        depth, crossed = np.full(len(carbon), np.nan), np.zeros(len(carbon))
        if criterion.at_carbon is not None or criterion.at_hardness is not None:
            values, level = (
                (carbon, criterion.at_carbon)
                if criterion.at_carbon
                else (hardness, hardness_level(criterion.at_hardness))
            )
            found = deepest_crossings(self.depth, values, level).depth
            beyond = np.where(
                values[:, -1] >= level,
                self.depth[-1] * values[:, -1] / level,
                self.scale * (values.max(axis=1) / level - 1),
            )
            depth, crossed = np.where(np.isnan(found), beyond, found), np.isfinite(found)
        austenite = self.hardness(carbon, RETAINED_AUSTENITE).max(axis=1)
        return Reading(depth, crossed, carbon[:, 0], carbon.max(axis=1), hardness[:, 0], austenite)
