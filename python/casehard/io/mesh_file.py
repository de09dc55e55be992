"""The boundary of a mesh from a file. The section is meshed anew, to suit each case."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from casehard._support.errors import InputError, finite_array, optional_module
from casehard._support.types import Floats, Integers
from casehard.geometry.boundary import Boundary, cross, norm, trace_loops
from casehard.geometry.cells import checked_cells, outer_edges
from casehard.geometry.mesh import check_coordinates, edges_in_set, refuse_cracks

_PIECES_OF_A_CURVED_EDGE = 8


@dataclass
class FileMesh:
    """`blocks` hold cells of 3, 4, 6 or 8 nodes: the corners, then the middles of the sides."""

    nodes: Floats
    blocks: list[Integers]
    sets: dict[str, Integers] = field(default_factory=dict)
    """Node numbers, or (k, 2) edges."""
    axisymmetric: bool | None = None

    @property
    def extent(self) -> float:
        """Of the cells: a reference point may lie far from them."""
        used = np.zeros(len(self.nodes), dtype=bool)
        for block in self.blocks:
            used |= np.isin(np.arange(len(used)), block)
        return float(np.ptp(self.nodes[used], axis=0).max()) if used.any() else np.inf

    def boundary(self, scale: float) -> Boundary:
        if not self.blocks:
            raise InputError("the file has no triangles or quadrilaterals.")
        points = scale * finite_array("nodes", self.nodes)
        corners = [block[:, : corner_count(block.shape[1])] for block in self.blocks]
        cells = np.vstack([block[:, [0, 1, 2, -1]] for block in corners])
        if cells.min() < 0 or cells.max() >= len(points):
            raise InputError("an element names a node that the file does not define.")
        spans = np.ptp(points[np.unique(cells)], axis=0)
        if len(spans) > 2 and spans[2] > 1e-6 * spans.max():
            raise InputError(
                f"the mesh is 3D: it spans {spans[2]:g} in z. Export a section in the x-y plane."
            )
        points = np.ascontiguousarray(points[:, :2])
        check_coordinates(points)
        edges = outer_edges(checked_cells(points, cells), len(points))
        order, loop_starts = trace_loops(edges)
        edges = edges[order]
        faces = {
            name: edges_in_set(members, edges, len(points)) for name, members in self.sets.items()
        }
        nowhere = np.zeros(len(edges), dtype=bool)
        named = {name: face for name, face in faces.items() if face.any()}
        straight = Boundary(points[edges[:, 0]], loop_starts, nowhere, nowhere, named)
        refuse_cracks(straight)
        return self._curved(straight, points, edges)

    def _curved(self, straight: Boundary, points: Floats, edges: Integers) -> Boundary:
        """Follows the parabolas of second-order cells."""
        middles = straight.middles
        position = {frozenset(edge): index for index, edge in enumerate(edges.tolist())}
        for block in self.blocks:
            if (count := corner_count(block.shape[1])) < block.shape[1]:
                sides = np.stack(
                    [
                        block[:, :count],
                        np.roll(block[:, :count], -1, axis=1),
                        block[:, count : 2 * count],
                    ],
                    axis=-1,
                )
                for start, end, middle in sides[
                    np.isin(sides[..., :2], edges).all(axis=-1)
                ].tolist():
                    if (index := position.get(frozenset((start, end)))) is not None:
                        middles[index] = points[middle]
        bulges = middles - straight.middles
        bent = np.abs(cross(bulges, straight.vectors)) > 1e-6 * norm(straight.vectors) ** 2
        pieces = np.where(bent, _PIECES_OF_A_CURVED_EDGE, 1)
        sources = np.repeat(np.arange(len(edges)), pieces)
        t = ((np.arange(len(sources)) - np.searchsorted(sources, sources)) / pieces[sources])[
            :, None
        ]
        curved = (
            straight.points[sources]
            + t * straight.vectors[sources]
            + 4 * t * (1 - t) * bulges[sources]
        )
        return straight.resampled(curved, np.searchsorted(sources, straight.loop_starts), sources)


def corner_count(node_count: int) -> int:
    return 3 if node_count in (3, 6) else 4


def read_gmsh(file: Path) -> FileMesh:
    """Physical curves become sets."""
    meshio = optional_module("meshio", "cad")
    try:
        source = meshio.gmsh.read(file)
    except Exception as error:  # meshio raises many kinds on a damaged file
        raise InputError(
            f"this is not a readable Gmsh file: {str(error) or 'its header is wrong'}."
        ) from None
    mesh = FileMesh(finite_array("nodes", source.points), [])
    named = {
        int(tag): name for name, (tag, dimension) in source.field_data.items() if dimension == 1
    }
    tags = source.cell_data.get("gmsh:physical")
    lines: dict[str, list[Integers]] = {}
    for index, block in enumerate(source.cells):
        if block.dim == 3:
            raise InputError(f"the mesh is 3D: it has {block.type} cells. Export a 2D section.")
        if block.dim == 2:
            if block.type not in ("triangle", "triangle6", "quad", "quad8", "quad9"):
                raise InputError(f"{block.type} cells are not read. Export a mesh of order 1 or 2.")
            # Format 2 repeats a cell for each physical group that holds it.
            mesh.blocks.append(np.unique(block.data, axis=0))
        elif block.dim == 1 and tags is not None:
            for tag in np.unique(tags[index][tags[index] > 0]):
                lines.setdefault(named.get(tag, f"curve{tag}"), []).append(
                    block.data[tags[index] == tag, :2]
                )
            for name in source.cell_sets.keys() & named.values():
                lines.setdefault(name, []).append(block.data[source.cell_sets[name][index], :2])
    mesh.sets = {name: np.vstack(edges) for name, edges in lines.items()}
    return mesh
