"""A carbon field on a mesh, and the readings that an engineer takes from it."""

import copy
from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import numpy as np

from casehard._support.errors import InputError, number
from casehard._support.types import Floats, Strings
from casehard.carburizing.case import Case, deepest_crossings, required_depth
from casehard.geometry.grading import Grading
from casehard.geometry.part import At, Grid, Site, Stock, Traverse
from casehard.geometry.section_grid import SectionGrid

# Rim edges for each batch of traverses, which bounds the memory.
_BATCH = 2000


class Profile(NamedTuple):
    """Carbon against depth, from the surface to the middle of the section."""

    depth: Floats
    carbon: Floats


class OutlineDepths(NamedTuple):
    """Readings along a section's surface. `position` is the distance along it.

    Where the normal runs inside a neighbouring face's case, the status is "corner" and the depth NaN.
    """

    position: Floats
    points: Floats
    depth: Floats
    surface_carbon: Floats
    status: Strings


class Readings:
    """What one field and a sweep's many fields share. `carbon` has the nodes on its last axis."""

    carbon: Floats
    mesh: Grid
    grading: Grading
    stock: Stock = 0.0

    @property
    def sites(self) -> Mapping[str, Site]:
        return self.mesh.sites

    def ground(self, stock: Stock) -> Self:
        """The same, with profiles and depths read from the surface that grinding leaves.

        `stock` is in mm: one number for every face, or a dict such as {"flank": 0.15}.
        """
        ground = copy.copy(self)
        ground.stock = self.mesh.checked_stock(stock)
        return ground

    def traverse(self, at: At = None) -> Traverse:
        return self.mesh.traverse(at, self.grading, self.stock)

    def profile(self, at: At = None) -> Profile:
        depth, sample = self.traverse(at)
        return Profile(depth, sample(self.carbon))

    def carbon_at(self, points: Any) -> Floats:
        """At (n, 2) points of a section, or (n,) positions in a 1D part."""
        return self.mesh.sampler(points)(self.carbon)


class CarbonField(Readings):
    """One field."""

    core_carbon: float

    def surface_carbon(self, at: At = None) -> float:
        return float(self.profile(at).carbon[0])

    def case(self, carbon: float, at: At = None) -> Case:
        """The depth at this carbon level and its status, with no error or warning."""
        depth, status = deepest_crossings(
            *self.profile(at), checked_level(carbon, self.core_carbon)
        )
        return Case(float(depth), str(status))

    def case_depth(self, carbon: float, at: At = None) -> float:
        """The deepest point at this carbon level, in mm.

        Raises `NoCaseDepth` if the part is carburized right through or never reaches the level.
        Warns if the case lies under a decarburized skin.
        """
        where = f"the part, at {self.mesh.default_site if at is None else at},"
        return required_depth(self.case(carbon, at), where, f"{carbon:g} %C")

    def along_outline(self, carbon: float) -> OutlineDepths:
        """Case depth and surface carbon all along a section's surface."""
        level = checked_level(carbon, self.core_carbon)
        if not isinstance(self.mesh, SectionGrid):
            raise InputError("a 1D part has no outline. Use case_depth.")
        rim = self.mesh.rim
        # A loop that has a cut starts after it, so that its surface is one stretch.
        begins = rim.cut[rim.preceding] & ~rim.cut
        edges = np.concatenate(
            [
                np.roll(np.arange(loop.start, loop.stop), -begins[loop].argmax())
                for loop in rim.loops()
            ]
        )
        edges = edges[~rim.cut[edges]]
        batches = []
        for start in range(0, len(edges), _BATCH):
            batch = edges[start : start + _BATCH]
            depth, sample = self.mesh.edge_traverses(batch, self.grading, self.stock)
            values = sample(self.carbon)
            found, status = deepest_crossings(depth, values, level)
            beside = self.mesh.runs_beside_a_surface(
                batch, np.where(status == "through", depth[:, -1], found), self.stock
            )
            batches.append(
                (np.where(beside, np.nan, found), np.where(beside, "corner", status), values[:, 0])
            )
        depths, status, surface = (np.concatenate(column) for column in zip(*batches, strict=True))
        position = np.cumsum(rim.lengths[edges]) - rim.lengths[edges] / 2
        return OutlineDepths(position, rim.middles[edges], depths, surface, status)

    def plot(self, ax: Any = None, *, at_carbon: float = 0.35) -> Any:
        """Draw the profiles on matplotlib axes, and return the axes."""
        from casehard.report.plots import plot_profiles

        return plot_profiles(self, ax, at_carbon)

    def plot_field(self, ax: Any = None, *, at_carbon: float = 0.35) -> Any:
        """Draw a section's field on matplotlib axes, and return the axes."""
        from casehard.report.plots import plot_field

        return plot_field(self, ax, at_carbon)


def checked_level(carbon: object, core_carbon: float) -> float:
    level = number("the case's carbon level", carbon, 0, 2.5, "%C")
    if level <= core_carbon:
        raise InputError(
            f"the case's carbon level, {level:g} %C, must be above the steel's own "
            f"{core_carbon:g} %C."
        )
    return level
