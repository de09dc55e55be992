"""Hardness and phases from a carbon field."""

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np

from casehard._support.errors import InputError, choice, instance, number
from casehard._support.types import Floats
from casehard.carburizing.case import Case, deepest_crossings, required_depth
from casehard.carburizing.hardenability import Response, response
from casehard.carburizing.phases import Phases, hrc_from_hv, hv_from_hrc
from casehard.carburizing.quench import Quench, Temper
from casehard.carburizing.steel import Steel
from casehard.geometry.part import At, Grid

if TYPE_CHECKING:
    from casehard.carburizing.field import CarbonField

# One quench, or one for each of several sites.
Quenches: TypeAlias = Quench | Mapping[str, Quench]
RETAINED_AUSTENITE = 1 + Phases._fields.index("retained_austenite")


class HardnessProfile(NamedTuple):
    depth: Floats
    hv: Floats
    hrc: Floats
    phases: Phases


def hardness_level(level: object) -> float:
    """In HV. The two scales' useful ranges do not overlap, so 20 to 68 is taken as HRC."""
    value = number(
        "the hardness",
        level,
        20,
        1000,
        hint=" Give HV, such as 550, or HRC, such as 50.",
    )
    if 68 < value < 200:
        raise InputError(f"the hardness level {value:g} is neither 20–68 HRC nor 200–1,000 HV.")
    return float(hv_from_hrc(value)) if value <= 68 else value


def spell_hardness(level: float) -> str:
    return f"{level:g} {'HRC' if level <= 68 else 'HV'}"


def checked_treatment(quench: object, temper: object) -> None:
    for one in quench.values() if isinstance(quench, Mapping) and quench else [quench]:
        instance("quench", one, Quench)
    if temper is not None:
        instance("temper", temper, Temper)


def nearest_quenches(quench: Mapping[str, Quench], mesh: Grid, points: Floats) -> Any:
    """For each point, the position of the nearest site that has a quench."""
    sites = np.array([mesh.sites[choice("site", name, mesh.sites)].point for name in quench])
    return np.argmin([((points - site) ** 2).sum(axis=1) for site in sites], axis=0)


def quench_at(quench: Quenches, mesh: Grid, at: At) -> Quench:
    if isinstance(quench, Quench):
        return quench
    point = (
        mesh.sites[choice("site", at or mesh.default_site, mesh.sites)].point
        if at is None or isinstance(at, str)
        else at
    )
    return list(quench.values())[int(nearest_quenches(quench, mesh, np.array([point]))[0])]


class Hardness:
    """The hardness that a quench and temper give to a carbon field. `hv` and `phases` are by node."""

    def __init__(
        self, field: "CarbonField", steel: Steel, quench: Quenches, temper: Temper | None
    ) -> None:
        checked_treatment(quench, temper)
        quench_at(quench, field.mesh, None)
        self.field, self.steel, self.quench, self.temper = field, steel, quench, temper

    def _response(self, at: At) -> Response:
        return response(self.steel, quench_at(self.quench, self.field.mesh, at), self.temper)

    def profile(self, at: At = None) -> HardnessProfile:
        depth, carbon = self.field.profile(at)
        hv, *phases = (self._response(at).read(quantity, carbon, depth) for quantity in range(6))
        return HardnessProfile(depth, hv, hrc_from_hv(hv), Phases(*phases))

    def surface_hardness(self, at: At = None) -> float:
        """In HV."""
        return float(self.profile(at).hv[0])

    def core_hardness(self, at: At = None) -> float:
        """In HV, in the middle of the section under the site."""
        return float(self.profile(at).hv[-1])

    def retained_austenite(self, at: At = None) -> float:
        """The largest fraction along the profile."""
        return float(self.profile(at).phases.retained_austenite.max())

    def case(self, hardness: float = 550, at: At = None) -> Case:
        depth, status = deepest_crossings(*self.profile(at)[:2], hardness_level(hardness))
        return Case(float(depth), "soft skin" if status == "decarburized" else str(status))

    def case_depth(self, hardness: float = 550, at: At = None) -> float:
        """The deepest point at this hardness, given in HV or, up to 68, in HRC."""
        where = f"the part, at {self.field.mesh.default_site if at is None else at},"
        return required_depth(self.case(hardness, at), where, spell_hardness(hardness))

    @cached_property
    def _by_node(self) -> Floats:
        mesh, carbon = self.field.mesh, self.field.carbon
        quenches = [self.quench] if isinstance(self.quench, Quench) else list(self.quench.values())
        owner = (
            np.zeros(len(carbon))
            if isinstance(self.quench, Quench)
            else nearest_quenches(self.quench, mesh, mesh.nodes)
        )
        values, depth = np.empty((6, len(carbon))), mesh.node_depths()
        for index, quench in enumerate(quenches):
            own, table = owner == index, response(self.steel, quench, self.temper)
            values[:, own] = [
                table.read(quantity, carbon[own], depth[own]) for quantity in range(6)
            ]
        return values

    @property
    def hv(self) -> Floats:
        return np.asarray(self._by_node[0])

    @property
    def hrc(self) -> Floats:
        return hrc_from_hv(self.hv)

    @property
    def phases(self) -> Phases:
        return Phases(*self._by_node[1:])

    def plot(self, ax: Any = None, *, at_hardness: float = 550) -> Any:
        """Draw the hardness profiles on matplotlib axes, and return the axes."""
        from casehard.report.plots import plot_hardness

        return plot_hardness(self, ax, at_hardness)
