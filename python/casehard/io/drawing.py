"""Joins a drawing's loose curves into one outline with its holes."""

import math
from collections import defaultdict
from typing import NamedTuple

import numpy as np
import shapely
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from casehard._support.errors import InputError
from casehard._support.types import Floats, Integers
from casehard.geometry.boundary import Boundary, norm, signed_area, spell
from casehard.geometry.outline import loops_boundary

_SAME_POINT = 1e-5  # mm
_BRIDGED_GAP = 0.02  # mm
# Something outside the outline with this share of its area may be the part that was meant.
_RIVAL_SHARE = 0.25
# Loose lines whose ends miss by less than this share of their length were meant to meet.
_NEAR_MISS = 0.05
# ISO A4 to A0 and ANSI A to E, in mm. A frame lies within a margin of the sheet's edge.
_SHEETS = np.array(
    [
        *[(210, 297), (297, 420), (420, 594), (594, 841), (841, 1189)],
        *(25.4 * np.array([(8.5, 11), (11, 17), (17, 22), (22, 34), (34, 44)])),
    ]
)
_MARGINS = 42
_HINT = "Choose the part's own curves with `layers`."


class _Chain(NamedTuple):
    points: Floats
    closed: bool


def drawing_boundary(curves: list[tuple[str, Floats]]) -> Boundary:
    """The largest loop and the loops inside it. With several layers, each names a face."""
    chains = _chains([points for _, points in curves])
    chains += _broken_loops([chain.points for chain in chains if not chain.closed])
    hulls = shapely.convex_hull([shapely.linestrings(chain.points) for chain in chains])
    areas = shapely.area(hulls)
    closed = np.array([chain.closed for chain in chains]) & (areas > 0)
    largest = np.where(closed, areas, 0).argmax() if closed.any() else areas.argmax()
    shapely.prepare(hulls[largest])
    near = shapely.intersects(hulls[largest], hulls)
    is_straight = areas <= 1e-6 * shapely.length(hulls) ** 2
    matters = (near & ~is_straight) | (areas > _RIVAL_SHARE * areas[largest])
    matters[largest] = True
    for index in sorted(np.flatnonzero(matters & ~closed), key=lambda index: -areas[index]):
        start, end = chains[index].points[[0, -1]]
        raise InputError(
            f"the outline is open between {spell(start)} and {spell(end)}. Close it. {_HINT}"
        )
    for index in np.flatnonzero(matters & ~near):
        raise InputError(
            f"there is a second outline, through {spell(chains[index].points[0])}. {_HINT}"
        )

    holes = [chains[index].points for index in np.flatnonzero(matters) if index != largest]
    boundary = loops_boundary(chains[largest].points, holes, {})
    return _with_layer_faces(boundary, curves)


def refuse_frame(boundary: Boundary) -> None:
    """A part inside a drawing's frame would be read as a hole in a plate."""
    outer, *holes = (boundary.points[loop] for loop in boundary.loops())
    size = np.sort(np.ptp(outer, axis=0))
    fits_a_sheet = ((size < _SHEETS + 1) & (size > _SHEETS - _MARGINS)).all(axis=1).any()
    if holes and fits_a_sheet and signed_area(outer) > 0.9999 * size.prod():
        raise InputError(
            f"the outer loop, {size[0]:.4g} × {size[1]:.4g} mm, looks like the drawing's frame. "
            f"{_HINT} If it is the part, list its layers."
        )


def _broken_loops(pieces: list[Floats]) -> list[_Chain]:
    """Rings of pieces that all but meet, each as one chain from one side of a gap to the other."""
    if len(pieces) < 3:
        return []
    ends = np.array([points[[0, -1]] for points in pieces]).reshape(-1, 2)
    numbers = np.arange(len(ends))
    gaps, nearest = KDTree(ends).query(ends, k=2)
    facing = np.where(nearest[:, 0] == numbers, nearest[:, 1], nearest[:, 0])
    spans = norm(ends - ends[numbers ^ 1])
    meets = (facing[facing] == numbers) & (
        gaps[:, 1] < _NEAR_MISS * np.maximum(spans, spans[facing])
    )
    groups = _clusters(len(pieces), np.column_stack([numbers, facing])[meets] // 2)
    loose_ends = np.bincount(groups[numbers // 2], ~meets)
    loops = []
    for group in np.flatnonzero((loose_ends == 0) & (np.bincount(groups) > 2)):
        members = np.flatnonzero(groups == group)
        points = np.vstack([*(pieces[index] for index in members), ends[facing[2 * members[0]]]])
        loops.append(_Chain(points, closed=False))
    return loops


def _with_layer_faces(boundary: Boundary, curves: list[tuple[str, Floats]]) -> Boundary:
    layers = list(dict.fromkeys(layer for layer, _ in curves))
    if len(layers) < 2:
        return boundary
    faces = dict(boundary.faces)
    for name in layers[:100]:
        lines = [points for layer, points in curves if layer == name]
        middles = np.vstack([(points[1:] + points[:-1]) / 2 for points in lines])
        distances, _ = KDTree(middles).query(boundary.middles)
        on_layer = distances < np.minimum(_BRIDGED_GAP, 0.3 * boundary.lengths)
        if on_layer.any() and not on_layer.all():
            faces[name] = on_layer
    return Boundary(boundary.points, boundary.loop_starts, boundary.masked, boundary.cut, faces)


def _clusters(count: int, pairs: Integers) -> Integers:
    links = coo_array((np.ones(len(pairs)), (pairs[:, 0], pairs[:, 1])), shape=(count, count))
    return np.asarray(connected_components(links, directed=False)[1])


def _joints(curves: list[Floats]) -> dict[int, tuple[int, int]]:
    """For each curve, the joints at its ends. Dots and curves drawn twice are left out."""
    ends = np.array([points[[0, -1]] for points in curves]).reshape(-1, 2)
    distinct, numbers = np.unique(ends, axis=0, return_inverse=True)
    same = KDTree(distinct).query_pairs(_SAME_POINT, output_type="ndarray")
    joints = _clusters(len(distinct), same)[numbers].reshape(-1, 2)
    unique = {}
    for index, (points, pair) in enumerate(zip(curves, joints.tolist(), strict=True)):
        if len(points) > 2 or pair[0] != pair[1]:
            box = np.r_[points.min(axis=0), points.max(axis=0)].round(3) if len(points) > 2 else ()
            unique[(*sorted(pair), *box)] = index
    kept = np.array(sorted(unique.values()), dtype=int)
    joints, ends = joints[kept].ravel(), ends.reshape(-1, 2, 2)[kept].reshape(-1, 2)

    loose = np.flatnonzero(np.bincount(joints)[joints] == 1)
    if len(loose) > 1:
        gaps, nearest = KDTree(ends[loose]).query(ends[loose], k=2)
        bridged = gaps[:, 1] < _BRIDGED_GAP
        pairs = np.column_stack([joints[loose[bridged]], joints[loose[nearest[bridged, 1]]]])
        joints = _clusters(joints.max() + 1, pairs)[joints]
    return {
        int(index): (a, b)
        for index, (a, b) in zip(kept, joints.reshape(-1, 2).tolist(), strict=True)
    }


def _chains(curves: list[Floats]) -> list[_Chain]:
    joints = _joints(curves)
    if not joints:
        raise InputError("the drawing has no curves.")
    meeting: dict[int, list[int]] = defaultdict(list)
    for index, pair in joints.items():
        for joint in pair:
            meeting[joint].append(index)

    def walk(joint: int) -> tuple[Floats, int]:
        """Takes curves from `joint` on, until a fork, a loose end or the start."""
        row = []
        while True:
            index = meeting[joint][-1]
            start, end = joints.pop(index)
            meeting[start].remove(index)
            meeting[end].remove(index)
            row.append(curves[index] if start == joint else curves[index][::-1])
            joint = end if start == joint else start
            if len(meeting[joint]) != 1 or joint == origin:
                return np.vstack([*(points[:-1] for points in row), row[-1][-1:]]), joint

    chains = []
    # Loose ends first, so that a spur such as an extension line comes off its loop.
    pending = [joint for joint, indices in meeting.items() if len(indices) == 1]
    while pending:
        if len(meeting[origin := pending.pop()]) == 1:
            points, last = walk(origin)
            chains.append(_Chain(points, closed=False))
            pending.append(last)
    for origin, indices in meeting.items():
        if len(indices) > 2:
            fork = curves[indices[0]][0 if joints[indices[0]][0] == origin else -1]
            raise InputError(
                f"{len(indices)} curves meet at {spell(fork)}, so the outline forks. {_HINT}"
            )
    for origin, indices in meeting.items():
        if indices:
            points, _ = walk(origin)
            chains.append(
                _Chain(
                    points[:-1] if len(points) > 3 else points,
                    closed=math.hypot(*np.ptp(points, axis=0)) > 0.01,
                )
            )
    return chains
