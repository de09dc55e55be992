"""Any section, given by its outline."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from casehard._support.errors import InputError, finite_points, flag, place
from casehard._support.native import core
from casehard._support.types import Booleans, Floats
from casehard.geometry.boundary import Boundary, norm, signed_area, spell
from casehard.geometry.grading import Grading
from casehard.geometry.mesh import by_name, check_coordinates, on_axis, outline_sites
from casehard.geometry.meshing import chord_tolerance, triangulate
from casehard.geometry.part import Grid, Part, Site, face_names
from casehard.geometry.section_grid import SectionGrid

MOST_POINTS = 2_000_000
_ON_AXIS = 1e-5  # mm: the rounding in a CAD file


class Section(Part):
    """A part that is meshed from its boundary."""

    def __init__(
        self,
        outline: Boundary,
        *,
        axisymmetric: bool = False,
        masked: str | Iterable[str] = (),
        sites: Mapping[str, Any] | None = None,
        name: str = "Section",
    ) -> None:
        _check_loops(outline)
        if flag("axisymmetric", axisymmetric):
            points = outline.points.copy()
            points[np.abs(points[:, 0]) < _ON_AXIS, 0] = 0
            cut = outline.cut | on_axis(np.stack([points, points[outline.following]], axis=1))
            outline = Boundary(points, outline.loop_starts, outline.masked, cut, outline.faces)
        self.masked = face_names(masked, outline.faces)
        self.outline = outline.with_masks(self.masked)
        self.axisymmetric = axisymmetric
        self.name = name
        self._sites = outline_sites(self.outline, self.masked, by_name("sites", sites))

    def __repr__(self) -> str:
        width, height = np.ptp(self.outline.points, axis=0)
        kind = "axisymmetric" if self.axisymmetric else "plane"
        masks = f", masked: {', '.join(self.masked)}" if self.masked else ""
        return f"{self.name} ({kind}, {width:.4g} × {height:.4g} mm{masks})"

    @property
    def sites(self) -> Mapping[str, Site]:
        return self._sites

    @property
    def area(self) -> float:
        """In mm²."""
        return self.outline.area

    def _build_mesh(self, grading: Grading) -> Grid:
        return SectionGrid(
            *triangulate(self.outline, grading),
            self.outline,
            self._sites,
            axisymmetric=self.axisymmetric,
            chord_error=chord_tolerance(grading),
        )


class Outline(Section):
    """A polygon with optional holes, each (n, 2), in either sense of rotation.

    The faces are "outer", "hole1", "hole2" and so on. `faces` names more: each is a polyline, and
    takes the edges that lie along it. Faces are sites and can be `masked`. `sites` maps more names
    to surface points. With `axisymmetric`, x is the radius.
    """

    def __init__(
        self,
        points: Any,
        holes: Iterable[Any] | None = (),
        *,
        axisymmetric: bool = False,
        faces: Mapping[str, Any] | None = None,
        masked: str | Iterable[str] = (),
        sites: Mapping[str, Any] | None = None,
    ) -> None:
        outline = loops_boundary(points, () if holes is None else holes, by_name("faces", faces))
        super().__init__(
            outline, axisymmetric=axisymmetric, masked=masked, sites=sites, name="Outline"
        )


def loops_boundary(outer: Any, holes: Iterable[Any], faces: Mapping[str, Any]) -> Boundary:
    loops = {"outer": _clean_loop("points", outer, clockwise=False)}
    for count, hole in enumerate(holes, start=1):
        loops[f"hole{count}"] = _clean_loop(f"hole {count}", hole, clockwise=True)
    sizes = [len(loop) for loop in loops.values()]
    owners = np.repeat(np.arange(len(loops)), sizes)
    nowhere = np.zeros(len(owners), dtype=bool)
    named = {name: owners == index for index, name in enumerate(list(loops)[:100])}
    outline = Boundary(
        np.vstack(list(loops.values())), np.cumsum([0, *sizes]), nowhere, nowhere, named
    )

    lines = {name: finite_points(f"face {name!r}", line) for name, line in faces.items()}
    if ends := [line[[0, -1]] for line in lines.values() if len(line)]:
        outline = _split_at(outline, np.vstack(ends))
    along = {name: _edges_along(outline, name, line) for name, line in lines.items()}
    return Boundary(
        outline.points, outline.loop_starts, outline.masked, outline.cut, {**outline.faces, **along}
    )


def _clean_loop(name: str, values: Any, *, clockwise: bool) -> Floats:
    points = finite_points(name, values, MOST_POINTS)
    with place(name):
        check_coordinates(points)
        steps = norm(np.roll(points, -1, axis=0) - points)
        points = np.compress(steps > 1e-9 * steps.sum(), points, axis=0)
        check_coordinates(points)
    return points[:: -1 if (signed_area(points) < 0) != clockwise else 1]


def _split_at(outline: Boundary, points: Floats) -> Boundary:
    """With a new vertex wherever a face ends inside an edge."""
    nearest, edges, fractions = outline.project(points)
    margin = 1e-6 * outline.extent / outline.lengths[edges]
    inside = (fractions > margin) & (fractions < 1 - margin)
    positions = np.r_[np.arange(len(outline.points)), (edges + fractions)[inside].round(9)]
    positions, order = np.unique(positions, return_index=True)
    sources = positions.astype(int)
    vertices = np.vstack([outline.points, nearest[inside]])[order]
    return outline.resampled(vertices, np.searchsorted(sources, outline.loop_starts), sources)


def _edges_along(outline: Boundary, name: str, line: Floats) -> Booleans:
    starts, ends = line[:-1], line[1:]
    moves = norm(ends - starts) > 0
    path = core.Segments(starts[moves], ends[moves])
    slack = np.minimum(1e-3 * outline.extent, 0.3 * outline.lengths)
    found = np.ones(len(slack), dtype=bool)
    for fraction in (0, 0.5, 1):
        found &= path.nearest(outline.points + fraction * outline.vectors)[0] <= slack
    if not found.any():
        raise InputError(f"face {name!r} runs along no edge of the outline.")
    middles = (starts + ends)[moves] / 2
    if (astray := outline.segments(found).nearest(middles)[0] > 2e-3 * outline.extent).any():
        raise InputError(
            f"face {name!r} leaves the outline near {spell(middles[astray.argmax()])}. "
            "Along a curve, give the outline's own points."
        )
    return found


def _check_loops(outline: Boundary) -> None:
    import shapely

    rings = [shapely.linearrings(outline.points[loop]) for loop in outline.loops()]
    if not shapely.is_simple(shapely.multilinestrings(rings)):
        ends = np.stack([outline.points, outline.points[outline.following]], axis=1)
        edges = shapely.linestrings(ends)
        first, second = shapely.STRtree(edges).query(edges, predicate="intersects")
        apart = (
            (first < second)
            & (outline.following[first] != second)
            & (outline.following[second] != first)
        )
        where = outline.points[np.abs(outline.turns).argmax()]  # an edge that doubles back
        if apart.any():
            crossing = shapely.intersection(edges[first[apart][0]], edges[second[apart][0]])
            where = shapely.get_coordinates(crossing)[0]
        raise InputError(f"the outline crosses or touches itself at {spell(where)}.")

    # A hole lies in material, where the loops around it wind once; an outer loop lies in none.
    firsts = outline.loop_starts[:-1]
    polygons = shapely.polygons(rings)
    signs = np.sign([signed_area(outline.points[loop]) for loop in outline.loops()])
    inner, outer = shapely.STRtree(polygons).query(shapely.points(outline.points[firsts]), "within")
    winding = np.bincount(inner, signs[outer], len(firsts))
    if (misplaced := winding != (signs < 0)).any():
        raise InputError(
            f"the loop through {spell(outline.points[firsts[misplaced.argmax()]])} is misplaced: "
            "a hole must lie inside the outline and outside other holes."
        )
