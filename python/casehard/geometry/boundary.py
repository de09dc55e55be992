"""The closed loops around a section, with named and masked edges."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from casehard._support.immutable import Immutable
from casehard._support.native import core
from casehard._support.types import Booleans, Floats, Integers
from casehard.geometry.part import Site

CORNER_ANGLE = np.radians(25)


def cross(a: Floats, b: Floats) -> Floats:
    return np.asarray(a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0])


def norm(vectors: Floats) -> Floats:
    return np.asarray(np.hypot(vectors[..., 0], vectors[..., 1]))


def rotated(vectors: Floats, angles: Floats) -> Floats:
    x, y, cos, sin = vectors[..., 0], vectors[..., 1], np.cos(angles), np.sin(angles)
    return np.stack([cos * x - sin * y, sin * x + cos * y], axis=-1)


def signed_area(loop: Floats) -> float:
    centred = loop - loop[0]
    return float(cross(centred[:-1], centred[1:]).sum() / 2)


def spell(point: Floats) -> str:
    return f"({point[0]:.6g}, {point[1]:.6g})"


def trace_loops(edges: Integers) -> tuple[Integers, Integers]:
    """An order in which directed edges follow each other, and where each loop starts in it."""
    successor = np.empty(len(edges), dtype=int)
    successor[np.argsort(edges[:, 1], kind="stable")] = np.argsort(edges[:, 0], kind="stable")
    following = successor.tolist()
    order: list[int] = []
    starts = []
    for edge in range(len(edges)):
        if following[edge] >= 0:
            starts.append(len(order))
        while (after := following[edge]) >= 0:
            order.append(edge)
            following[edge], edge = -1, after
    return np.array(order), np.array([*starts, len(order)])


@dataclass(frozen=True, eq=False)
class Boundary(Immutable):
    """Edge i runs from point i to the next point of its loop, with the material on its left."""

    points: Floats
    loop_starts: Integers
    """Ends with the number of points."""
    masked: Booleans
    cut: Booleans
    """Not a surface: the part goes on beyond a line of symmetry or an axis."""
    faces: Mapping[str, Booleans] = field(default_factory=dict)

    def resampled(self, points: Floats, loop_starts: Integers, sources: Integers) -> "Boundary":
        """New edges that inherit from the old edges `sources`."""
        faces = {name: edges[sources] for name, edges in self.faces.items()}
        return Boundary(points, loop_starts, self.masked[sources], self.cut[sources], faces)

    def with_masks(self, names: tuple[str, ...]) -> "Boundary":
        masks = [self.masked, *(self.faces[name] for name in names)]
        return replace(self, masked=np.any(masks, axis=0))

    @property
    def exposed(self) -> Booleans:
        return ~(self.masked | self.cut)

    def loops(self) -> Iterator[slice]:
        return (slice(start, end) for start, end in pairwise(self.loop_starts.tolist()))

    @cached_property
    def following(self) -> Integers:
        following = np.arange(1, len(self.points) + 1)
        following[self.loop_starts[1:] - 1] = self.loop_starts[:-1]
        return following

    @cached_property
    def preceding(self) -> Integers:
        preceding = np.arange(-1, len(self.points) - 1)
        preceding[self.loop_starts[:-1]] = self.loop_starts[1:] - 1
        return preceding

    @cached_property
    def vectors(self) -> Floats:
        return self.points[self.following] - self.points

    @cached_property
    def lengths(self) -> Floats:
        return norm(self.vectors)

    @property
    def middles(self) -> Floats:
        return self.points + self.vectors / 2

    @cached_property
    def normals(self) -> Floats:
        """Of each edge, into the material."""
        return np.asarray(self.vectors[:, ::-1] * [-1, 1] / self.lengths[:, None])

    @cached_property
    def turns(self) -> Floats:
        """The change of direction at each point: positive at a convex corner."""
        before, after = self.vectors[self.preceding], self.vectors
        return np.asarray(np.arctan2(cross(before, after), (before * after).sum(axis=1)))

    @property
    def bisectors(self) -> Floats:
        return rotated(self.normals, -self.turns / 2)

    @property
    def area(self) -> float:
        return sum(signed_area(self.points[loop]) for loop in self.loops())

    @property
    def extent(self) -> float:
        return float(norm(np.ptp(self.points, axis=0)))

    def segments(self, edges: Booleans | slice = slice(None)) -> core.Segments:
        return core.Segments(self.points[edges], self.points[self.following][edges])

    @cached_property
    def all_segments(self) -> core.Segments:
        return self.segments()

    @cached_property
    def exposed_segments(self) -> core.Segments:
        return self.segments(self.exposed)

    def project(self, points: Floats) -> tuple[Floats, Integers, Floats]:
        """The nearest points on the boundary, their edges, and how far along those they lie."""
        _, edges = self.all_segments.nearest(points)
        along = ((points - self.points[edges]) * self.vectors[edges]).sum(axis=1)
        fractions = np.clip(along / self.lengths[edges] ** 2, 0, 1)
        return self.points[edges] + fractions[:, None] * self.vectors[edges], edges, fractions

    def site_on(self, edge: int, fraction: float) -> Site:
        """Square to the surface. At a corner, along its bisector; beside a cut, along the cut."""
        point = self.points[edge] + fraction * self.vectors[edge]
        vertex = edge if fraction < 0.5 else self.following[edge]
        before = self.preceding[vertex]
        direction = self.normals[edge]
        if abs(fraction - 0.5) > 0.5 - 1e-6 and self.cut[before] != self.cut[vertex]:
            cut, sign = (vertex, 1) if self.cut[vertex] else (before, -1)
            direction = sign * self.vectors[cut] / self.lengths[cut]
        elif abs(fraction - 0.5) > 0.5 - 1e-6:
            direction = self.bisectors[vertex]
        return Site(tuple(point.tolist()), tuple(direction.tolist()))

    def middle_site(self, edges: Booleans) -> Site:
        """The middle of the longest stretch of `edges` that turns no corner."""
        begins = edges & (~edges[self.preceding] | (np.abs(self.turns) > CORNER_ANGLE))
        stretches = []
        for loop in self.loops():
            order = np.roll(np.arange(loop.start, loop.stop), -begins[loop].argmax())
            order = order[edges[order]]
            stretches += np.split(order, np.flatnonzero(begins[order])[1:])
        # Rounded, so that of equal sides the first wins.
        longest = max(stretches, key=lambda stretch: round(self.lengths[stretch].sum(), 6))
        ends = np.cumsum(self.lengths[longest])
        index = np.searchsorted(ends, ends[-1] / 2)
        edge = longest[index]
        return self.site_on(edge, 1 - (ends[index] - ends[-1] / 2) / self.lengths[edge])

    def face_sites(self) -> dict[str, Site]:
        """On a face that is partly masked, the site lies on the rest."""
        exposed = self.exposed
        surfaces = {
            name: edges & (exposed if (edges & exposed).any() else ~self.cut)
            for name, edges in self.faces.items()
        }
        return {name: self.middle_site(edges) for name, edges in surfaces.items() if edges.any()}

    def surface_site(self) -> Site:
        """On the outside if any of that is exposed, else in a hole, else under a mask."""
        areas = [signed_area(self.points[loop]) for loop in self.loops()]
        outside = np.repeat(areas, np.diff(self.loop_starts)) > 0
        choices = (self.exposed & outside, self.exposed, ~self.cut)
        return self.middle_site(next(edges for edges in choices if edges.any()))


def polygon_boundary(points: Floats, names: list[str], cut: tuple[str, ...] = ()) -> Boundary:
    """One counter-clockwise loop, with a face name for each edge."""
    labels = np.array(names)
    faces = {name: labels == name for name in dict.fromkeys(names) if name not in cut}
    unmasked = np.zeros(len(points), dtype=bool)
    return Boundary(points, np.array([0, len(points)]), unmasked, np.isin(labels, cut), faces)
