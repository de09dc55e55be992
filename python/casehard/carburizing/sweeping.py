"""Runs many recipes, steels or kinetics on one mesh."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import numpy as np

from casehard._support.cluster import remote_workers, row_batches, run_tasks
from casehard._support.errors import InputError, instance, place
from casehard._support.native import core
from casehard._support.threads import thread_count
from casehard._support.types import Floats, Progress
from casehard.carburizing.case import Cases, deepest_crossings, named_depths
from casehard.carburizing.field import Readings, checked_level
from casehard.carburizing.kinetics import DEFAULT_KINETICS, Kinetics, material
from casehard.carburizing.recipe import Recipe
from casehard.carburizing.result import GRAMS_PER_SQUARE_METRE, Result, SolverSummary, check_status
from casehard.carburizing.simulation import accuracy
from casehard.carburizing.steel import Steel
from casehard.geometry.grading import Grading
from casehard.geometry.part import At, Grid, Part, Sampler

T = TypeVar("T")
logger = logging.getLogger(__name__)
_VALUES_IN_A_TASK = 4_000_000
MOST_VALUES = 1_000_000_000  # 8 GB


@dataclass(eq=False, repr=False)
class Sweep(Readings):
    """`carbon` is (rows, nodes). Readings give one value for each row; `sweep[i]` is a `Result`."""

    carbon: Floats
    mesh: Grid
    grading: Grading
    recipes: Sequence[Recipe]
    steels: Sequence[Steel]
    part: Part
    kinetics: Sequence[Kinetics]
    tolerance: float
    summaries: Floats

    def __repr__(self) -> str:
        return f"<Sweep: {len(self):,} rows on {self.part!r}>"

    def __len__(self) -> int:
        return len(self.carbon)

    def __getitem__(self, row: int) -> Result:
        result = Result(
            self.carbon[row],
            self.mesh,
            self.grading,
            self.recipes[row],
            self.steels[row],
            self.part,
            self.kinetics[row],
            self.tolerance,
            tuple(self.summaries[row].tolist()),
        )
        result.stock = self.stock
        return result

    def __iter__(self) -> Iterator[Result]:
        return map(self.__getitem__, range(len(self)))

    def solver_column(self, name: str) -> Floats:
        return self.summaries[:, SolverSummary._fields.index(name)]

    @property
    def uptake(self) -> Floats:
        """In g/m² of exposed surface."""
        return GRAMS_PER_SQUARE_METRE * self.solver_column("gain")

    def surface_carbon(self, at: At = None) -> Floats:
        nodes, weights = self.traverse(at).sample
        return Sampler(nodes[:1], weights[:1])(self.carbon)[:, 0]

    def case(self, carbon: float, at: At = None) -> Cases:
        level = checked_level(carbon, max(steel.C for steel in self.steels))
        return deepest_crossings(*self.profile(at), level)

    def case_depth(self, carbon: float, at: At = None) -> Floats:
        """NaN, with a warning, for a row that is carburized through or never reaches the level."""
        return named_depths(self.case(carbon, at), f"{carbon:g} %C")


def sweep(
    recipes: Recipe | Iterable[Recipe],
    steel: Steel | Iterable[Steel],
    part: Part,
    kinetics: Kinetics | Iterable[Kinetics] | None = None,
    *,
    n_jobs: int | None = -1,
    refine: float = 1.0,
    tolerance: float | None = None,
    grading: Grading | None = None,
    progress: Progress = None,
) -> Sweep:
    """Simulate row by row, on all cores. Lists must be equally long; a single item serves every row.

    One mesh fits the shallowest and the deepest case, so a row agrees with `simulate` to the stated
    accuracy. To reuse an earlier sweep's mesh, pass its `grading`.
    """
    refine, tolerance = accuracy(refine, tolerance)
    threads = thread_count(n_jobs)
    rows = _Rows(recipes, steel, kinetics)
    grading = grading or rows.grading(refine)
    mesh, assembled = instance("part", part, Part).discretize(grading)  # type: ignore[type-abstract]
    if len(rows.recipes) * len(mesh.nodes) > MOST_VALUES:
        raise InputError(
            f"{len(rows.recipes):,} rows of {len(mesh.nodes):,} nodes pass the limit of "
            f"{MOST_VALUES:,} values. Sweep in batches."
        )
    logger.debug("Sweeping %d rows on %d nodes", len(rows.recipes), len(mesh.nodes))
    if remote_workers():
        carbon, summaries = rows.solve_remotely(part, grading, tolerance, len(mesh.nodes), progress)
    else:
        carbon, summaries = core.solve_many(
            assembled, rows.stages, rows.materials, tolerance, threads, progress
        )
    for row in np.flatnonzero(summaries[:, 0]):
        with place(f"row {row}"):
            check_status(summaries[row, 0], rows.steels[row], rows.kinetics[row])
    return Sweep(
        carbon, mesh, grading, rows.recipes, rows.steels, part, rows.kinetics, tolerance, summaries
    )


def common_grading(
    recipes: Recipe | Iterable[Recipe],
    steel: Steel | Iterable[Steel],
    kinetics: Kinetics | Iterable[Kinetics] | None = None,
) -> Grading:
    """The grading that `sweep` would choose for these rows."""
    return _Rows(recipes, steel, kinetics).grading(1.0)


def threads_worth_starting(mesh: Grid, threads: int) -> int:
    """For a sweep of a few rows. On a small mesh it ends before a thread has started."""
    return threads if len(mesh.nodes) > 300 else 1


class _Rows:
    def __init__(self, recipes: object, steels: object, kinetics: object) -> None:
        self.recipes = _listed("recipes", recipes, Recipe)
        self.steels = _listed("steels", steels, Steel)
        self.kinetics = _listed(
            "kinetics", DEFAULT_KINETICS if kinetics is None else kinetics, Kinetics
        )
        sizes = len(self.recipes), len(self.steels), len(self.kinetics)
        count = max(sizes)
        if not set(sizes) <= {1, count} or count == 0:
            raise InputError(
                "there are {} recipes, {} steels and {} kinetics. Give one of each, or equally "
                "long lists.".format(*sizes)
            )
        self.recipes *= count // sizes[0]
        self.steels *= count // sizes[1]
        self.kinetics *= count // sizes[2]
        self.stages = [recipe.native for recipe in self.recipes]
        if sizes[1:] == (1, 1):
            self.materials = [material(self.steels[0], self.kinetics[0])] * count
        else:
            self.materials = list(map(material, self.steels, self.kinetics))

    def solve_remotely(
        self, part: Part, grading: Grading, tolerance: float, nodes: int, progress: Progress
    ) -> tuple[Floats, Floats]:
        count = len(self.recipes)
        batches = row_batches(count, _VALUES_IN_A_TASK // nodes)
        tasks = [
            partial(
                _solve_rows,
                self.recipes[b],
                self.steels[b],
                self.kinetics[b],
                part,
                grading,
                tolerance,
            )
            for b in batches
        ]
        carbon, summaries = np.empty((count, nodes)), np.empty((count, len(SolverSummary._fields)))
        for batch, solved in zip(batches, run_tasks(tasks, progress), strict=True):
            carbon[batch], summaries[batch] = solved
        return carbon, summaries

    def grading(self, refine: float) -> Grading:
        skins, depths = zip(*map(core.case_scales, self.stages, self.materials), strict=True)
        return Grading.rounded(min(skins), min(depths), max(depths), refine)


def _solve_rows(
    recipes: object,
    steels: object,
    kinetics: object,
    part: Part,
    grading: Grading,
    tolerance: float,
) -> tuple[Floats, Floats]:
    rows = _Rows(recipes, steels, kinetics)
    return core.solve_many(
        part.discretize(grading)[1], rows.stages, rows.materials, tolerance, 1, None
    )


def _listed(name: str, items: object, kind: type[T]) -> list[T]:
    listed: list[Any] = (
        list(items) if isinstance(items, Iterable) and not isinstance(items, str) else [items]
    )
    for index, item in enumerate(listed):
        if not isinstance(item, kind):
            instance(f"{name}[{index}]", item, kind)
    return listed
