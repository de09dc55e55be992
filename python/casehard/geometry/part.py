"""What every part offers: a mesh for a given case, and sites on its surface."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np

from casehard._support.errors import InputError, choice, number
from casehard._support.immutable import Immutable
from casehard._support.native import core
from casehard._support.types import Booleans, Floats, Integers
from casehard.geometry.grading import Grading

MOST_NODES = 5_000_000
_CACHED_MESHES = 4

# A site's name, a point on a section's surface, or None for the part's default site.
At: TypeAlias = str | Sequence[float] | Floats | None
# Grinding stock in mm: on every face, or by the face's name.
Stock: TypeAlias = float | Mapping[str, float]


class Site(NamedTuple):
    """A point on the surface, and the unit direction into the part in which depth is measured."""

    point: tuple[float, ...]
    direction: tuple[float, ...]


class Sampler(NamedTuple):
    """Interpolates nodal values at fixed points."""

    nodes: Integers
    weights: Floats

    def __call__(self, values: Floats) -> Floats:
        # Relative to one node, so that a uniform field reads exactly.
        base = values[..., self.nodes[..., 0]]
        sampled = base.copy()
        for k in range(1, self.nodes.shape[-1]):
            sampled += self.weights[..., k] * (values[..., self.nodes[..., k]] - base)
        return sampled


class Traverse(NamedTuple):
    """Points along a site's direction, from the ground surface to the middle of the section."""

    depth: Floats
    sample: Sampler


class Part(Immutable, ABC):
    """A shape to carburize."""

    @property
    @abstractmethod
    def sites(self) -> Mapping[str, Site]:
        """The named sites. The first is the default."""

    @abstractmethod
    def _build_mesh(self, grading: Grading) -> "Grid": ...

    @property
    def default_site(self) -> str:
        return next(iter(self.sites))

    @cached_property
    def _meshes(self) -> dict[Grading, tuple["Grid", core.Discretization]]:
        return {}

    def discretize(self, grading: Grading) -> tuple["Grid", core.Discretization]:
        """The mesh for a case of this size and its assembled form, cached on the part."""
        found = self._meshes.get(grading)
        if found is None:
            grid = self._build_mesh(grading)
            found = grid, grid.assemble(grading)
            if len(self._meshes) >= _CACHED_MESHES:
                self._meshes.clear()
            self._meshes[grading] = found
        return found


class Grid(Part):
    """A mesh: `nodes` has one or two coordinates, `cells` two to four node numbers."""

    nodes: Floats
    cells: Integers
    exposed: Integers
    """The surface that takes carbon: one node for each end in 1D, two for each edge in 2D."""
    unknown_of_node: Integers
    """Mirror images share an unknown. An unused node has -1."""
    radial_power: int
    """0 for a plane, 1 for a body of revolution, 2 for a ball."""

    @property
    @abstractmethod
    def faces(self) -> Iterable[str]: ...

    @abstractmethod
    def sampler(self, points: object) -> Sampler: ...

    @abstractmethod
    def traverse(self, at: At, grading: Grading, stock: Stock) -> Traverse: ...

    @abstractmethod
    def node_depths(self) -> Floats:
        """Each node's distance from the nearest surface, masked or not."""

    def coarseness(self, grading: Grading) -> float:
        """The depth that the worst cell spans, over what an automatic mesh would give it."""
        return 1.0

    def _build_mesh(self, grading: Grading) -> "Grid":
        return self

    def assemble(self, grading: Grading) -> core.Discretization:
        harmless_size = 2.5 * grading.surface_size
        return core.Discretization(
            self.nodes,
            self.cells,
            self.exposed,
            self.unknown_of_node,
            self.radial_power,
            harmless_size,
        )

    def checked_stock(self, stock: object) -> Stock:
        if not isinstance(stock, Mapping):
            return number("stock", stock, 0, 10, "mm")
        return {
            choice("face", face, self.faces): number(f"stock on {face}", depth, 0, 10, "mm")
            for face, depth in stock.items()
        }


def length(name: str, value: object) -> float:
    return number(name, value, 0.01, 100_000, "mm")


def face_names(names: str | Iterable[str] | None, known: Iterable[str]) -> tuple[str, ...]:
    if names is None:
        return ()
    listed = names if isinstance(names, Iterable) and not isinstance(names, str) else [names]
    return tuple(choice("face", name, known) for name in listed)


def exposed_first(sites: Mapping[str, Site], masked: Iterable[str]) -> dict[str, Site]:
    """Reordered, so that the default site is not under a mask."""
    return dict(sorted(sites.items(), key=lambda item: item[0] in masked))


def check_node_count(count: float) -> None:
    if count > MOST_NODES:
        raise InputError(
            f"this needs about {count:,.0f} nodes; the limit is {MOST_NODES:,}. "
            "Check the units, or simulate a smaller piece of the part."
        )


def ground_away(stock: float, reach: float) -> InputError:
    return InputError(
        f"stock = {stock:g} mm passes the middle of the section, {reach:.3g} mm deep."
    )


def number_used_nodes(used: Booleans) -> Integers:
    return np.where(used, np.cumsum(used) - 1, -1).astype(np.int32)
