"""The built-in plane and axisymmetric shapes."""

import math
from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from casehard._support.errors import InputError
from casehard.geometry.boundary import Boundary, polygon_boundary
from casehard.geometry.grading import Grading
from casehard.geometry.line_parts import graded_axis
from casehard.geometry.meshing import chord_tolerance, triangulate
from casehard.geometry.part import (
    Grid,
    Part,
    Site,
    check_node_count,
    exposed_first,
    face_names,
    length,
)
from casehard.geometry.section_grid import SectionGrid


class _FourSided(Part):
    """Has a site in the middle of each face, and "corner" at the top right."""

    masked: tuple[str, ...]
    _faces: ClassVar[tuple[str, str, str, str]] = ("bottom", "right", "top", "left")

    @abstractmethod
    def _corners(self) -> list[tuple[float, float]]:
        """Counter-clockwise from the bottom left."""

    def _check(self, *dimensions: str) -> None:
        self._settle(**{name: length(name, getattr(self, name)) for name in dimensions})
        self._settle(masked=face_names(self.masked, [f for f in self._faces if f != "axis"]))

    @cached_property
    def outline(self) -> Boundary:
        outline = polygon_boundary(np.array(self._corners()), list(self._faces), cut=("axis",))
        return outline.with_masks(self.masked)

    def _face_order(self) -> list[str]:
        lengths = dict(zip(self._faces, self.outline.lengths.round(6), strict=True))
        return sorted(self.outline.faces, key=lambda face: -lengths[face])

    def _face_site(self, face: str) -> Site:
        return self.outline.site_on(self._faces.index(face), 0.5)

    @cached_property
    def sites(self) -> Mapping[str, Site]:
        middles = {face: self._face_site(face) for face in self._face_order()}
        return exposed_first(middles, self.masked) | {"corner": self.outline.site_on(2, 0)}


class _Block(_FourSided):
    """A rectangle on a tensor grid. Mirror images share their unknowns."""

    _axisymmetric: ClassVar[bool] = False

    def _build_mesh(self, grading: Grading) -> Grid:
        (left, _), _, (right, top), _ = self._corners()
        at_bottom, at_right, at_top, at_left = self.outline.exposed.tolist()
        radial = grading.around(left) if self._axisymmetric and at_left else grading
        x, x_unknowns = graded_axis(left, right, radial, (at_left, at_right))
        y, y_unknowns = graded_axis(0, top, grading, (at_bottom, at_top))
        check_node_count(len(x) * len(y))
        if self._axisymmetric:
            x_unknowns = np.arange(len(x))
        numbers = np.arange(len(x) * len(y)).reshape(len(y), len(x))
        corners = [numbers[:-1, :-1], numbers[:-1, 1:], numbers[1:, 1:], numbers[1:, :-1]]
        return SectionGrid(
            np.stack(np.meshgrid(x, y), axis=-1).reshape(-1, 2),
            np.stack(corners, axis=-1).reshape(-1, 4),
            self.outline,
            self.sites,
            axisymmetric=self._axisymmetric,
            unknown_of_node=np.add.outer(y_unknowns * (x_unknowns.max() + 1), x_unknowns).ravel(),
        )


@dataclass(frozen=True)
class Rectangle(_Block):
    """The section of a long bar. Faces: "bottom", "right", "top", "left"; also the site "corner".

    The default site is the middle of the longest exposed face.
    """

    width: float
    height: float
    masked: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        self._check("width", "height")

    def _corners(self) -> list[tuple[float, float]]:
        return [(0, 0), (self.width, 0), (self.width, self.height), (0, self.height)]


@dataclass(frozen=True)
class Cylinder(_Block):
    """In (r, z). Faces: "side" (the default site), "top", "bottom"; also the site "corner"."""

    diameter: float
    height: float
    masked: tuple[str, ...] = ()
    _faces = ("bottom", "side", "top", "axis")
    _axisymmetric = True

    def __post_init__(self) -> None:
        self._check("diameter", "height")

    def _face_order(self) -> list[str]:
        return ["side", "top", "bottom"]

    def _corners(self) -> list[tuple[float, float]]:
        radius = self.diameter / 2
        return [(0, 0), (radius, 0), (radius, self.height), (0, self.height)]

    def _face_site(self, face: str) -> Site:
        fraction = {"bottom": 0.0, "side": 0.5, "top": 1.0}[face]  # the end faces' centres
        return self.outline.site_on(self._faces.index(face), fraction)


@dataclass(frozen=True)
class Ring(_Block):
    """In (r, z). Faces: "outer" (the default site), "inner", "top", "bottom"; also "corner"."""

    outer_diameter: float
    inner_diameter: float
    height: float
    masked: tuple[str, ...] = ()
    _faces = ("bottom", "outer", "top", "inner")
    _axisymmetric = True

    def __post_init__(self) -> None:
        self._check("outer_diameter", "inner_diameter", "height")
        if self.inner_diameter > self.outer_diameter - 0.01:
            raise InputError(
                f"inner_diameter = {self.inner_diameter:g} must be less than "
                f"outer_diameter = {self.outer_diameter:g} mm."
            )

    def _face_order(self) -> list[str]:
        return ["outer", "inner", "top", "bottom"]

    def _corners(self) -> list[tuple[float, float]]:
        inner, outer = self.inner_diameter / 2, self.outer_diameter / 2
        return [(inner, 0), (outer, 0), (outer, self.height), (inner, self.height)]


@dataclass(frozen=True)
class Trapezoid(_FourSided):
    """A symmetric trapezoid, with the faces and sites of a Rectangle."""

    bottom: float
    top: float
    height: float
    masked: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        self._check("bottom", "top", "height")

    def _corners(self) -> list[tuple[float, float]]:
        middle, bottom, top = max(self.bottom, self.top) / 2, self.bottom / 2, self.top / 2
        height = self.height
        return [
            (middle - bottom, 0),
            (middle + bottom, 0),
            (middle + top, height),
            (middle - top, height),
        ]

    def _build_mesh(self, grading: Grading) -> Grid:
        return SectionGrid(*triangulate(self.outline, grading), self.outline, self.sites)


@dataclass(frozen=True)
class Circle(Part):
    """The section of a long round bar, centred at (radius, radius). Its site is "surface"."""

    diameter: float
    masked: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        self._settle(
            diameter=length("diameter", self.diameter), masked=face_names(self.masked, ("surface",))
        )

    @cached_property
    def sites(self) -> Mapping[str, Site]:
        return {"surface": Site((self.diameter, self.diameter / 2), (-1.0, 0.0))}

    def _build_mesh(self, grading: Grading) -> Grid:
        """Rings of nodes, each of which shares one unknown."""
        radius, tolerance = self.diameter / 2, chord_tolerance(grading)
        quarter = max(16 * grading.refine, math.pi / 4 * math.sqrt(radius / (2 * tolerance)))
        count = 4 * math.ceil(quarter)
        radii = radius - grading.depths_to(radius)[:-1]
        check_node_count(count * len(radii))
        angles = np.arange(count) * (2 * math.pi / count)
        rings = radii[:, None, None] * np.column_stack([np.cos(angles), np.sin(angles)])
        nodes = np.vstack([rings.reshape(-1, 2), [0, 0]]) + radius
        here = np.arange(count * len(radii)).reshape(-1, count)
        ahead, centre = np.roll(here, -1, axis=1), np.full(count, len(nodes) - 1)
        triangles = [
            (here[:-1], ahead[:-1], ahead[1:]),
            (here[:-1], ahead[1:], here[1:]),
            (here[-1], ahead[-1], centre),
        ]
        return SectionGrid(
            nodes,
            np.vstack([np.stack(corners, axis=-1).reshape(-1, 3) for corners in triangles]),
            polygon_boundary(nodes[:count], ["surface"] * count).with_masks(self.masked),
            self.sites,
            unknown_of_node=np.arange(len(nodes)) // count,
            chord_error=tolerance,
        )
