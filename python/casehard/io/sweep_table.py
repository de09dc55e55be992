"""Runs a job's grid of recipes in batches, and keeps only the readings."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np

from casehard._support.types import Progress
from casehard.carburizing.sweeping import common_grading, sweep
from casehard.io.job import Job
from casehard.io.recipe_grid import RecipeGrid

_VALUES_IN_A_BATCH = 20_000_000
_MOST_IN_A_BATCH = 5000

Columns = dict[str, np.ndarray[Any, Any]]


def sweep_columns(job: Job, grid: RecipeGrid, n_jobs: int, progress: Progress) -> Iterator[Columns]:
    """For each batch: the varied values, then the readings at each site."""
    grading = common_grading(grid.corners(), job.steel, job.kinetics)
    nodes = len(job.part.discretize(grading)[0].nodes)
    size = max(1, min(_MOST_IN_A_BATCH, _VALUES_IN_A_BATCH // nodes))
    rows, done = iter(grid), 0

    def report(fraction: float) -> None:
        if progress:
            progress((done + fraction * len(batch)) / grid.count)

    while batch := list(islice(rows, size)):
        values, recipes = zip(*batch, strict=True)
        fields = sweep(
            recipes,
            job.steel,
            job.part,
            job.kinetics,
            n_jobs=n_jobs,
            grading=grading,
            progress=report,
        )
        fields = fields.ground(job.stock)
        columns = dict(zip((axis.name for axis in grid.axes), np.array(values).T, strict=True))
        columns["hours"] = np.array([recipe.hours for recipe in recipes])
        for site in job.sites:
            columns[f"{site}.case_depth"], columns[f"{site}.status"] = fields.case(
                job.at_carbon, site
            )
            columns[f"{site}.surface_carbon"] = fields.surface_carbon(site)
        columns["uptake"] = fields.uptake
        columns["saturated_hours"] = fields.solver_column("surface_seconds") / 3600
        yield columns
        report(1)
        done += len(batch)
