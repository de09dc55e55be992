"""A plane or axisymmetric mesh, and reading values from it."""

from collections.abc import Iterable, Mapping
from functools import cached_property

import numpy as np

from casehard._support.errors import InputError, choice, finite_array, finite_points
from casehard._support.immutable import read_only
from casehard._support.native import core
from casehard._support.types import Booleans, Floats, Integers
from casehard.geometry.boundary import Boundary, norm, spell, trace_loops
from casehard.geometry.cells import outer_edges
from casehard.geometry.grading import Grading
from casehard.geometry.part import At, Grid, Sampler, Site, Stock, Traverse, ground_away

# A traverse has this many points for each cell of an automatic mesh.
_SAMPLES_PER_CELL = 3


class SectionGrid(Grid):
    """`outline` is the true shape; `rim` is the mesh's own boundary, which inherits its names."""

    def __init__(
        self,
        nodes: Floats,
        cells: Integers,
        outline: Boundary,
        sites: Mapping[str, Site],
        *,
        axisymmetric: bool = False,
        unknown_of_node: Integers | None = None,
        chord_error: float = 0.0,
        rim_edges: Integers | None = None,
    ) -> None:
        self.nodes = read_only(np.ascontiguousarray(nodes))
        self.cells = read_only(np.ascontiguousarray(cells, dtype=np.int32))
        unknowns = np.arange(len(nodes)) if unknown_of_node is None else unknown_of_node
        self.unknown_of_node = unknowns.astype(np.int32)
        self.radial_power = int(axisymmetric)
        self.outline = outline
        self._sites = sites
        self._chord_error = chord_error
        edges = outer_edges(self.cells, len(nodes)) if rim_edges is None else rim_edges
        order, loop_starts = trace_loops(edges)
        edges = edges[order]
        _, sources = outline.all_segments.nearest(self.nodes[edges].mean(axis=1))
        self.rim = outline.resampled(self.nodes[edges[:, 0]], loop_starts, sources)
        self.exposed = edges[self.rim.exposed]

    @property
    def sites(self) -> Mapping[str, Site]:
        return self._sites

    @property
    def faces(self) -> Iterable[str]:
        return self.outline.faces.keys()

    @cached_property
    def _locator(self) -> core.Locator:
        return core.Locator(self.nodes, self.cells)

    def node_depths(self) -> Floats:
        return self.rim.segments(~self.rim.cut).nearest(self.nodes)[0]

    def sampler(self, points: object) -> Sampler:
        # A point on a curved surface, or one with rounded coordinates, lies just outside the mesh.
        slack = max(2 * self._chord_error, min(0.01, 1e-3 * self.rim.extent))
        return self._sample(finite_points("points", points), slack)

    def _sample(self, points: Floats, slack: float = np.inf) -> Sampler:
        flat = points.reshape(-1, 2)
        nodes, weights = self._locator.locate(flat)
        outside = np.flatnonzero(nodes[:, 0] < 0)
        if len(outside):
            nearest, _, _ = self.rim.project(flat[outside])
            gaps = norm(nearest - flat[outside])
            if gaps.max() > slack:
                first = (gaps > slack).argmax()
                raise InputError(
                    f"point {outside[first]} = {spell(flat[outside[first]])} is "
                    f"{gaps[first]:.3g} mm outside the part."
                )
            nodes[outside], weights[outside] = self._locator.locate(nearest)
        shape = (*points.shape[:-1], 4)
        return Sampler(nodes.reshape(shape), weights.reshape(shape))

    def site(self, at: At) -> Site:
        if at is None or isinstance(at, str):
            return self._sites[self.default_site if at is None else choice("site", at, self._sites)]
        return site_near(self.outline, at)

    def traverse(self, at: At, grading: Grading, stock: Stock) -> Traverse:
        point, direction = self.site(at)
        origin, edge, _ = self.rim.project(np.array([point]))
        # A site at the end of a face belongs to that face, and not to the cut beside it.
        if self.rim.cut[edge[0]]:
            neighbours = np.r_[self.rim.preceding[edge], self.rim.following[edge]]
            edge = neighbours[self.rim.cut[neighbours].argmin()][None]
        removed = self._stock_on(edge, stock)
        depth, (nodes, weights), reach = self._traverses(
            origin, np.array([direction]), removed, grading
        )
        if removed[0] >= reach[0]:
            raise ground_away(removed[0], reach[0])
        return Traverse(depth[0], Sampler(nodes[0], weights[0]))

    def edge_traverses(self, edges: Integers, grading: Grading, stock: Stock) -> Traverse:
        """From the middle of each of these rim edges. A short one repeats its last point."""
        removed = self._stock_on(edges, stock)
        origins, directions = self.rim.middles[edges], self.rim.normals[edges]
        return Traverse(*self._traverses(origins, directions, removed, grading)[:2])

    def runs_beside_a_surface(self, edges: Integers, depths: Floats, stock: Stock) -> Booleans:
        """Whether these depths under rim edges lie much nearer to some other exposed surface."""
        along = np.nan_to_num(depths) + self._stock_on(edges, stock)
        points = self.rim.middles[edges] + along[:, None] * self.rim.normals[edges]
        return np.asarray(self.rim.exposed_segments.nearest(points)[0] < 0.6 * along)

    def _stock_on(self, edges: Integers, stock: Stock) -> Floats:
        if not isinstance(stock, Mapping):
            return np.full(len(edges), stock)
        by_face = [depth * self.rim.faces[name][edges] for name, depth in stock.items()]
        return np.asarray(np.max([np.zeros(len(edges)), *by_face], axis=0))

    def _traverses(
        self, origins: Floats, directions: Floats, removed: Floats, grading: Grading
    ) -> tuple[Floats, Sampler, Floats]:
        reach = self._reach(origins, directions)
        left = np.maximum(reach - removed, 0)
        depth = np.minimum(grading.finer(_SAMPLES_PER_CELL).depths(left.max()), left[:, None])
        along = depth + np.minimum(removed, reach)[:, None]
        return depth, self._sample(origins[:, None] + along[..., None] * directions[:, None]), reach

    def _reach(self, origins: Floats, directions: Floats) -> Floats:
        """How far each ray goes before it starts to near another exposed surface, or leaves."""
        lengths, _ = self.rim.all_segments.exits(origins, directions)
        lengths[np.isinf(lengths)] = 0
        if not len(self.exposed):
            return lengths
        fractions = np.linspace(0, 1, 49)
        points = origins[:, None] + (lengths[:, None] * fractions)[..., None] * directions[:, None]
        clearance = self.rim.exposed_segments.nearest(points.reshape(-1, 2))[0].reshape(-1, 49)
        best = np.maximum.accumulate(clearance, axis=1)
        before_nearing = np.logical_and.accumulate(clearance >= 0.9 * best, axis=1)
        peak = np.where(before_nearing, best, 0).max(axis=1, keepdims=True)
        # Beside a parallel wall the clearance has a plateau; its middle is the section's.
        plateau = before_nearing & (clearance >= (1 - 1e-6) * peak)
        middle = np.where(
            plateau[:, -1], 1, (plateau * fractions).sum(axis=1) / plateau.sum(axis=1)
        )
        # Under a mask, the ray may near an exposed surface from the start.
        return np.asarray(lengths * np.where(middle > 0, middle, 0.5))


def site_near(outline: Boundary, at: object) -> Site:
    """The site at the surface point nearest to `at`."""
    point = finite_array("at", at)
    if point.shape != (2,):
        raise InputError(f"at = {at!r} must be a site's name or a point (x, y).")
    nearest, edges, fractions = outline.project(point[None])
    if (gap := float(norm(nearest[0] - point))) > 0.05 * outline.extent:
        raise InputError(
            f"the site {spell(point)} is {gap:.3g} mm from the surface; "
            f"the nearest surface point is {spell(nearest[0])}."
        )
    return outline.site_on(edges[0], fractions[0])
