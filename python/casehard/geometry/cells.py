"""Checks and topology of a plane mesh's cells."""

from typing import Any

import numpy as np

from casehard._support.errors import InputError
from casehard._support.types import Floats, Integers
from casehard.geometry.boundary import cross, norm, spell


def checked_cells(nodes: Floats, cells: Any) -> Integers:
    """Counter-clockwise cells. A triangle among quadrilaterals repeats its last node."""
    table = _index_table(cells, len(nodes))
    if table.shape[1] == 4:
        repeats = table == np.roll(table, -1, axis=1)
        collapsed = np.flatnonzero(repeats.any(axis=1))
        turn = (repeats[collapsed].argmax(axis=1)[:, None] + np.arange(2, 6)) % 4
        table[collapsed] = np.take_along_axis(table[collapsed], turn, axis=1)

    a, b, c, d = (nodes[table[:, k]] for k in (0, 1, 2, -1))
    areas = cross(c - a, d - b)
    flat = np.abs(areas) <= 1e-12 * np.maximum(norm(c - a), norm(d - b)) ** 2
    _refuse(flat, "has no area", nodes, table)
    if table.shape[1] == 4:
        # One diagonal at least must cut a quadrilateral into two halves that face its own way.
        first, second = cross(b - a, c - a) / areas, cross(c - b, d - b) / areas
        sound = (np.abs(first - 0.5) < 0.5 - 1e-9) | (np.abs(second - 0.5) < 0.5 - 1e-9)
        triangle = table[:, 2] == table[:, 3]
        _refuse(~(sound | triangle), "is inverted: its edges cross", nodes, table)
        clockwise = areas < 0
        table[clockwise & ~triangle] = table[clockwise & ~triangle][:, [0, 3, 2, 1]]
        table[clockwise & triangle] = table[clockwise & triangle][:, [1, 0, 2, 3]]
    else:
        table[areas < 0] = table[areas < 0][:, [0, 2, 1]]

    # Neighbours walk their shared edge in opposite directions, unless one is folded over the other.
    keys = _edge_keys(table, np.roll(table, -1, axis=1), len(nodes))
    ordered = np.sort(keys[table != np.roll(table, -1, axis=1)])
    repeated = ordered[1:][ordered[1:] == ordered[:-1]]
    if len(repeated):
        overlaps = np.isin(keys, repeated).sum(axis=1)
        _refuse(overlaps == overlaps.max(), "is inverted or overlaps a neighbour", nodes, table)
    return table


def outer_edges(cells: Integers, node_count: int) -> Integers:
    """The edges that belong to one cell only, directed as that cell walks them."""
    ends = np.roll(cells, -1, axis=1)
    keys = 2 * _edge_keys(np.minimum(cells, ends), np.maximum(cells, ends), node_count)
    keys = np.sort((keys + (cells > ends))[cells != ends])
    shared = keys[1:] // 2 == keys[:-1] // 2
    keys = keys[~(np.r_[shared, False] | np.r_[False, shared])]
    edges = np.column_stack(np.divmod(keys // 2, node_count))
    return np.where(keys[:, None] % 2, edges[:, ::-1], edges).astype(np.int32)


def as_triangles(cells: Integers) -> Integers:
    if cells.shape[1] == 3:
        return cells
    return np.vstack([cells[:, :3], cells[cells[:, 2] != cells[:, 3]][:, [0, 2, 3]]])


def _edge_keys(starts: Integers, ends: Integers, node_count: int) -> Integers:
    return starts.astype(np.int64) * node_count + ends


def _index_table(cells: Any, node_count: int) -> Integers:
    if isinstance(cells, list | tuple) and {np.shape(cell) for cell in cells} == {(3,), (4,)}:
        cells = [[*cell, cell[-1]][:4] for cell in cells]
    try:
        table = np.asarray(cells)
    except ValueError:
        raise InputError("cells must each have 3 or 4 node numbers.") from None
    if table.ndim != 2 or table.shape[1] not in (3, 4) or not len(table):
        raise InputError(f"cells must have shape (n, 3) or (n, 4), not {table.shape}.")
    if table.dtype.kind not in "iuf":
        raise InputError(f"cells must hold node numbers, not {table.dtype} values.")
    wrong = ~((table >= 0) & (table < node_count) & (np.floor(table) == table))
    if wrong.any():
        cell, corner = np.argwhere(wrong)[0]
        raise InputError(
            f"cell {cell} names node {table[cell, corner]}, but the nodes are numbered "
            f"0–{node_count - 1}."
        )
    return np.array(table, dtype=np.int32, order="C")


def _refuse(faulty: Any, fault: str, nodes: Floats, cells: Integers) -> None:
    if faulty.any():
        cell = faulty.argmax()
        where = spell(nodes[cells[cell]].mean(axis=0))
        raise InputError(f"cell {cell}, with nodes {cells[cell].tolist()} near {where}, {fault}.")
