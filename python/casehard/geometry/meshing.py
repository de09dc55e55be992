"""Graded triangles for any section.

Carbon varies quickly with depth and slowly along the surface, so nodes are set in layers, on rays
square to the surface. The rays crowd only near corners, curves and the ends of masks. A constrained
Delaunay triangulation joins the nodes.
"""

from typing import Any

import numpy as np

from casehard._support.errors import InputError
from casehard._support.native import core
from casehard._support.types import Floats, Integers
from casehard.geometry.boundary import CORNER_ANGLE, Boundary, rotated, signed_area
from casehard.geometry.grading import Grading
from casehard.geometry.part import check_node_count

# Unstructured layers need this to match a tensor grid's accuracy.
_FINER_ON_TRIANGLES = 1.15
_GROWTH_ALONG_SURFACE = 0.18
_FAN_STEP = np.radians(12)
# No node lies nearer to another than this share of the local cell size.
_CLEARANCE = 0.6


def chord_tolerance(grading: Grading) -> float:
    """How far the mesh's straight edges may stray from a curved surface."""
    return grading.shallow / (600 * grading.refine**2)


def triangulate(outline: Boundary, grading: Grading) -> tuple[Floats, Integers]:
    """Nodes and counter-clockwise triangles."""
    import pythoncdt

    smallest_loop = min(abs(signed_area(outline.points[loop])) for loop in outline.loops())
    radius = np.sqrt(smallest_loop / np.pi)
    rim = _simplified(outline, min(chord_tolerance(grading), radius / (300 * grading.refine**2)))
    grading = grading.finer(_FINER_ON_TRIANGLES).around(radius)
    rim = _subdivided(rim, grading)
    nodes = np.vstack([rim.points, _interior_nodes(rim, grading)])

    mesher: Any = pythoncdt.Triangulation(
        pythoncdt.VertexInsertionOrder.AUTO, pythoncdt.IntersectingConstraintEdges.NOT_ALLOWED, 0.0
    )
    try:
        mesher.insert_vertices(nodes)
        mesher.insert_edges(
            np.column_stack([np.arange(len(rim.points)), rim.following]).astype(np.uintc)
        )
    except RuntimeError as error:
        raise InputError(f"the outline touches itself, and cannot be meshed: {error}") from None
    mesher.erase_outer_triangles_and_holes()
    return nodes, np.array(mesher.triangles_array()["vertices"], dtype=np.int32)


def _simplified(outline: Boundary, tolerance: float) -> Boundary:
    """Without the points that a drawing has beyond what the case can tell apart."""
    import shapely

    count, before = len(outline.points), outline.preceding
    fixed = np.abs(outline.turns) > CORNER_ANGLE
    fixed &= np.minimum(outline.lengths, outline.lengths[before]) > tolerance
    for edges in (outline.masked, outline.cut, *outline.faces.values()):
        fixed |= edges != edges[before]
    fixed[::2000] = True  # bounds the work of Douglas and Peucker's recursion
    starts, sizes = outline.loop_starts[:-1], np.diff(outline.loop_starts)
    fixed[np.r_[starts, starts + sizes // 3, starts + 2 * sizes // 3]] = True

    # One line for each run between fixed points; z carries the point's number.
    runs = np.cumsum(fixed) - 1
    last = np.flatnonzero(fixed[outline.following])
    numbers, lines = np.r_[np.arange(count), outline.following[last]], np.r_[runs, runs[last]]
    order = np.argsort(lines, kind="stable")
    coordinates = np.column_stack([outline.points[numbers], numbers])[order]
    drawing = shapely.multilinestrings(shapely.linestrings(coordinates, indices=lines[order]))
    simple = shapely.simplify(drawing, tolerance, preserve_topology=False)
    if not shapely.is_simple(simple):
        simple = shapely.simplify(drawing, tolerance, preserve_topology=True)
    kept = np.unique(shapely.get_coordinates(simple, include_z=True)[:, 2].astype(int))
    return outline.resampled(outline.points[kept], np.searchsorted(kept, outline.loop_starts), kept)


def _cell_size(rim: Boundary, points: Floats, grading: Grading) -> Floats:
    return grading.size(np.minimum(rim.exposed_segments.nearest(points)[0], rim.extent))


def _subdivided(rim: Boundary, grading: Grading) -> Boundary:
    """With edges cut until they are short enough for the corners and curves nearby."""
    before = rim.preceding
    turns = np.where(rim.cut | rim.cut[before], 0, np.abs(rim.turns))
    at_corners = grading.surface_size * np.maximum(1, 1.2 / np.maximum(turns, 1e-9))
    on_curves = 1.5 * np.minimum(rim.lengths, rim.lengths[before])
    sizes = np.maximum(np.minimum(at_corners, on_curves), _cell_size(rim, rim.points, grading))
    # The inflow jumps at the end of a mask, and the gradient is singular in a notch.
    singular = (rim.masked != rim.masked[before]) | (rim.turns < -2 * CORNER_ANGLE)
    sizes[singular & (rim.exposed | rim.exposed[before])] = 0.7 * grading.surface_size

    growth = _GROWTH_ALONG_SURFACE / grading.refine
    edges = np.arange(len(rim.points))
    starts, shares = np.zeros(len(edges)), np.ones(len(edges))
    done: list[Floats] = []
    while len(edges):
        check_node_count(10 * (len(edges) + sum(map(len, done))))
        middles = rim.points[edges] + (starts + shares / 2)[:, None] * rim.vectors[edges]
        wanted = core.graded_sizes(rim.points, sizes, growth, middles)
        # Where the cases of two walls meet, carbon varies along the surface too.
        across, _ = rim.all_segments.exits(middles, rim.normals[edges])
        wanted = np.minimum(wanted, 2 * grading.size(across / 2))
        hidden = ~rim.exposed[edges]
        wanted[hidden] = np.minimum(wanted[hidden], _cell_size(rim, middles[hidden], grading))
        # Halve a long piece; cut one that is nearly right into equal parts of the wanted size.
        ratios = shares * rim.lengths[edges] / wanted
        fine = ratios <= 1.3
        done.append(np.column_stack([edges[fine], starts[fine]]))
        parts = np.where((ratios > 2.6) & (ratios < 3.6), 3, 2)[~fine]
        edges, starts = np.repeat(edges[~fine], parts), np.repeat(starts[~fine], parts)
        shares = np.repeat(shares[~fine] / parts, parts)
        starts += shares * _count_up(parts)

    pieces = np.vstack(done)
    pieces = pieces[np.lexsort(pieces.T[::-1])]
    edges = pieces[:, 0].astype(int)
    points = rim.points[edges] + pieces[:, 1:] * rim.vectors[edges]
    return rim.resampled(points, np.searchsorted(edges, rim.loop_starts), edges)


def _count_up(counts: Integers) -> Integers:
    """0 to count - 1, for each count in turn."""
    return np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)


def _rays(rim: Boundary, grading: Grading) -> tuple[Integers, Floats, Floats]:
    """Each ray's point on the rim, its direction, and the length along it for a unit of depth."""
    on_wall = ~(rim.cut | rim.cut[rim.preceding]) & (rim.turns < np.radians(125))
    points = np.flatnonzero(on_wall)
    turns = rim.turns[points]
    fans = np.where(turns < -_FAN_STEP, np.ceil(-turns * grading.refine / _FAN_STEP) + 1, 1).astype(
        int
    )
    points, counts = np.repeat(points, fans), np.repeat(fans, fans)
    swing = np.where(counts > 1, _count_up(fans) / np.maximum(counts - 1, 1), 0.5)
    turns = rim.turns[points]
    return (
        points,
        rotated(rim.normals[points], -swing * turns),
        1 / np.cos(np.maximum(turns, 0) / 2),
    )


def _interior_nodes(rim: Boundary, grading: Grading) -> Floats:
    origins, directions, mitres = _rays(rim, grading)
    exits, _ = rim.all_segments.exits(rim.points[origins], directions)
    exits[np.isinf(exits)] = 0
    walls = rim.segments(~rim.cut)
    masked = ~(rim.exposed | rim.exposed[rim.preceding])[origins]

    depths = grading.depths(rim.extent)
    steps = np.diff(depths)
    rays = np.arange(len(origins))
    layers, hidden, radii = [np.empty((0, 2))], [masked[:0]], [steps[:0]]
    for depth, step in zip(depths[1:], steps, strict=True):
        rays = rays[depth * mitres[rays] + _CLEARANCE * step < exits[rays]]
        points = rim.points[origins[rays]] + (depth * mitres[rays])[:, None] * directions[rays]
        # A ray ends half a cell past the line where another wall becomes the nearer one.
        alive = walls.nearest(points)[0] > max(depth - step, 0.9 * _CLEARANCE * step)
        rays = rays[alive]
        if not len(rays):
            break
        layers.append(points[alive])
        hidden.append(masked[rays])
        radii.append(np.full(len(rays), step))
        check_node_count(sum(map(len, layers)) / 2)

    points, behind_mask, sizes = np.vstack(layers), np.concatenate(hidden), np.concatenate(radii)
    sizes[behind_mask] = _cell_size(rim, points[behind_mask], grading)
    order = np.argsort(behind_mask, kind="stable")
    points, sizes = points[order], sizes[order]
    if rim.cut.any() or behind_mask.any():
        clear = rim.segments(~rim.exposed).nearest(points)[0] > 0.7 * _CLEARANCE * sizes
        points, sizes = points[clear], sizes[clear]
    return points[core.keep_apart(points, _CLEARANCE * sizes)]
