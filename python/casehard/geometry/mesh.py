"""A user's own mesh."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from casehard._support.errors import InputError, finite_array, finite_points, flag
from casehard._support.types import Booleans, Floats, Integers
from casehard.geometry.boundary import Boundary, spell, trace_loops
from casehard.geometry.cells import checked_cells, outer_edges
from casehard.geometry.grading import Grading
from casehard.geometry.part import (
    MOST_NODES,
    Site,
    exposed_first,
    face_names,
    number_used_nodes,
)
from casehard.geometry.section_grid import SectionGrid, site_near


class Mesh(SectionGrid):
    """Triangles or quadrilaterals, used as given. A result says if they are too coarse.

    `nodes` is (n, 2). `cells` is (m, 3) or (m, 4), numbered from 0, in either sense of rotation.
    `faces` maps names to boundary nodes, or to (k, 2) boundary edges; each face is a site and can
    be `masked`. `sites` maps more names to surface points. With `axisymmetric`, x is the radius.
    """

    def __init__(
        self,
        nodes: Any,
        cells: Any,
        *,
        axisymmetric: bool = False,
        faces: Mapping[str, Any] | None = None,
        masked: str | Iterable[str] = (),
        sites: Mapping[str, Any] | None = None,
    ) -> None:
        points = finite_points("nodes", nodes, MOST_NODES)
        check_coordinates(points)
        table = checked_cells(points, cells)
        edges = outer_edges(table, len(points))
        order, loop_starts = trace_loops(edges)
        edges = edges[order]
        named = {
            name: _face_edges(name, face, edges, len(points))
            for name, face in by_name("faces", faces).items()
        }
        self.masked = face_names(masked, named)
        nowhere = np.zeros(len(edges), dtype=bool)
        cut = on_axis(points[edges]) if flag("axisymmetric", axisymmetric) else nowhere
        outline = Boundary(points[edges[:, 0]], loop_starts, nowhere, cut, named).with_masks(
            self.masked
        )
        refuse_cracks(outline)
        used = np.zeros(len(points), dtype=bool)
        used[table] = True
        super().__init__(
            points,
            table,
            outline,
            outline_sites(outline, self.masked, by_name("sites", sites)),
            axisymmetric=axisymmetric,
            unknown_of_node=number_used_nodes(used),
            rim_edges=edges,
        )

    def __repr__(self) -> str:
        return f"Mesh({len(self.nodes):,} nodes, {len(self.cells):,} cells)"

    def coarseness(self, grading: Grading) -> float:
        if not len(self.exposed):
            return 0.0
        distance_to = self.rim.exposed_segments.nearest
        corners = distance_to(self.nodes)[0][self.cells]
        nearest = corners.min(axis=1)
        in_case = nearest < 2 * grading.deep
        # The centre counts too: every corner of a cell can lie on the surface.
        centres = distance_to(self.nodes[self.cells[in_case]].mean(axis=1))[0]
        nearest = nearest[in_case]
        span = np.maximum(corners[in_case].max(axis=1) - nearest, 2 * (centres - nearest))
        return float((span / grading._replace(refine=1).size(nearest + span / 2)).max())


def by_name(name: str, values: object) -> Mapping[str, Any]:
    if values is not None and not isinstance(values, Mapping):
        raise InputError(f"{name} must be a dict by name, not {type(values).__name__}.")
    return values or {}


def outline_sites(
    outline: Boundary, masked: tuple[str, ...], points: Mapping[str, Any]
) -> dict[str, Site]:
    """The user's own sites, then "surface", then the middle of each face."""
    sites = {name: site_near(outline, point) for name, point in points.items()}
    for name, site in ({"surface": outline.surface_site()} | outline.face_sites()).items():
        sites.setdefault(name, site)
    return exposed_first(sites, masked)


def check_coordinates(points: Floats) -> None:
    if len(points) < 3:
        raise InputError(f"a section needs at least 3 points, not {len(points)}.")
    if np.abs(points).max() > 1e7:
        far = np.abs(points).max(axis=1).argmax()
        raise InputError(f"point {far} = {spell(points[far])} is over 10 km from the origin.")
    if (extent := np.ptp(points, axis=0).max()) < 0.01:
        raise InputError(f"the section is only {extent:.3g} mm across; the least is 0.01 mm.")


def on_axis(edge_points: Floats) -> Booleans:
    """Which edges, given as (n, 2, 2), lie on the axis of a body of revolution."""
    radii = edge_points[..., 0]
    slack = 1e-9 * np.abs(radii).max()
    if radii.min() < -slack:
        raise InputError(
            f"x is the radius of an axisymmetric part, but reaches {radii.min():g} mm."
        )
    return np.asarray((radii <= slack).all(axis=1))


def edges_in_set(members: Integers, edges: Integers, node_count: int) -> Booleans:
    """Which `edges` are among `members`, given as node pairs, or have both ends in them."""
    if members.ndim == 1:
        return np.asarray(np.isin(edges, members).all(axis=1))
    key = np.array([node_count, 1], dtype=np.int64)
    return np.isin(np.sort(edges) @ key, np.sort(members) @ key)


def _face_edges(name: str, face: Any, edges: Integers, node_count: int) -> Booleans:
    members = finite_array(f"face {name!r}", face)
    if members.ndim == 0 or members.shape[1:] not in ((), (2,)):
        raise InputError(f"face {name!r} must list nodes or node pairs, not shape {members.shape}.")
    if (wrong := members[(members < 0) | (members >= node_count) | (members % 1 != 0)]).size:
        raise InputError(
            f"face {name!r} names node {wrong[0]:g}, but the nodes are numbered 0–{node_count - 1}."
        )
    found = edges_in_set(members.astype(int), edges, node_count)
    if not found.any():
        raise InputError(f"face {name!r} holds no edge of the mesh's boundary.")
    return found


def refuse_cracks(outline: Boundary) -> None:
    """Unmerged or hanging nodes leave an inner seam, which would be carburized as a surface."""
    gap = 1e-5 * outline.lengths
    outside = outline.middles - gap[:, None] * outline.normals
    distances, _ = outline.all_segments.exits(outside, outline.normals)
    if (seam := distances < 2 * gap).any():
        raise InputError(
            f"cells touch at {spell(outline.middles[seam.argmax()])} without sharing an edge. "
            "Merge coincident nodes and remove hanging ones."
        )
