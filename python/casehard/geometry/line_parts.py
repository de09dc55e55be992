"""Parts in which carbon moves along one coordinate."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from casehard._support.errors import InputError, choice, finite_array
from casehard._support.immutable import read_only
from casehard._support.types import Floats, Integers
from casehard.geometry.grading import Grading
from casehard.geometry.part import (
    At,
    Grid,
    Part,
    Sampler,
    Site,
    Stock,
    Traverse,
    exposed_first,
    face_names,
    ground_away,
    length,
)

# One dimension is cheap, so it gets a tighter accuracy than a section does.
_FINER_IN_1D = 1.4


def graded_axis(
    start: float, end: float, grading: Grading, exposed: tuple[bool, bool]
) -> tuple[Floats, Integers]:
    """Node positions, fine at each exposed end, and numbers that mirror images share."""
    if all(exposed):
        half = grading.depths_to((end - start) / 2)
        numbers = np.arange(len(half))
        return np.r_[start + half, end - half[-2::-1]], np.r_[numbers, numbers[-2::-1]]
    depths = grading.depths_to(end - start) if any(exposed) else np.linspace(0, end - start, 3)
    positions = end - depths[::-1] if exposed[1] else start + depths
    positions[[0, -1]] = start, end
    return positions, np.arange(len(positions))


class LineGrid(Grid):
    def __init__(
        self,
        span: float,
        grading: Grading,
        exposed: tuple[bool, bool],
        sites: Mapping[str, Site],
        radial_power: int,
    ) -> None:
        positions, unknowns = graded_axis(0, span, grading.finer(_FINER_IN_1D), exposed)
        numbers = np.arange(len(positions), dtype=np.int32)
        self.nodes = read_only(positions[:, None])
        self.cells = read_only(np.column_stack([numbers[:-1], numbers[1:]]))
        self.exposed = numbers[[0, -1]][list(exposed)][:, None]
        self.unknown_of_node = unknowns.astype(np.int32)
        self.radial_power = radial_power
        self._sites = sites

    @property
    def sites(self) -> Mapping[str, Site]:
        return self._sites

    @property
    def faces(self) -> Iterable[str]:
        return self._sites.keys()

    def node_depths(self) -> Floats:
        return np.asarray(
            np.abs(self.nodes - [site.point[0] for site in self._sites.values()]).min(axis=1)
        )

    def sampler(self, points: object) -> Sampler:
        positions = finite_array("points", points)
        if positions.ndim > 2 or positions.shape[1:] not in ((), (1,)):
            raise InputError(f"points in a 1D part must have shape (n,), not {positions.shape}.")
        positions, nodes = positions.reshape(-1), self.nodes[:, 0]
        outside = np.abs(positions / nodes[-1] - 0.5) > 0.5 + 1e-9
        if outside.any():
            index = outside.argmax()
            raise InputError(f"point {index} = {positions[index]:g} is outside 0–{nodes[-1]:g} mm.")
        cells = np.clip(np.searchsorted(nodes, positions) - 1, 0, len(nodes) - 2)
        fraction = np.clip((positions - nodes[cells]) / (nodes[cells + 1] - nodes[cells]), 0, 1)
        return Sampler(self.cells[cells], np.column_stack([1 - fraction, fraction]))

    def traverse(self, at: At, grading: Grading, stock: Stock) -> Traverse:
        name = self.default_site if at is None else choice("site", at, self._sites)
        (origin,), (direction,) = self._sites[name]
        removed = stock.get(name, 0.0) if isinstance(stock, Mapping) else stock
        depths = np.sort(np.abs(self.nodes[:, 0] - origin))
        if len(self.exposed) == 2:
            depths = depths[: len(depths) // 2 + 1]
        if removed >= depths[-1]:
            raise ground_away(removed, depths[-1])
        depths = np.r_[removed, depths[depths > removed]]
        return Traverse(depths - removed, self.sampler(origin + direction * depths))


@dataclass(frozen=True)
class Plate(Part):
    """A wide plate. Its faces and sites are "surface", at x = 0, and "back"."""

    thickness: float
    masked: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        self._settle(
            thickness=length("thickness", self.thickness),
            masked=face_names(self.masked, ("surface", "back")),
        )

    @cached_property
    def sites(self) -> Mapping[str, Site]:
        sites = {"surface": Site((0.0,), (1.0,)), "back": Site((self.thickness,), (-1.0,))}
        return exposed_first(sites, self.masked)

    def _build_mesh(self, grading: Grading) -> Grid:
        exposed = ("surface" not in self.masked, "back" not in self.masked)
        return LineGrid(self.thickness, grading, exposed, self.sites, 0)


@dataclass(frozen=True)
class _RoundPart(Part):
    diameter: float
    masked: tuple[str, ...] = ()
    _radial_power: ClassVar[int]

    def __post_init__(self) -> None:
        self._settle(
            diameter=length("diameter", self.diameter), masked=face_names(self.masked, ("surface",))
        )

    @cached_property
    def sites(self) -> Mapping[str, Site]:
        return {"surface": Site((self.diameter / 2,), (-1.0,))}

    def _build_mesh(self, grading: Grading) -> Grid:
        exposed = (False, not self.masked)
        return LineGrid(self.diameter / 2, grading, exposed, self.sites, self._radial_power)


class Bar(_RoundPart):
    """A long round bar. Its coordinate is the radius, and its site is "surface"."""

    _radial_power = 1


class Ball(_RoundPart):
    """A ball. Its coordinate is the radius, and its site is "surface"."""

    _radial_power = 2
