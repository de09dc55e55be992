"""Runs a job's grid of recipes in batches, into memory or a folder of Parquet files."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from casehard._support.errors import InputError, optional_module
from casehard._support.files import atomic_path, make_folder, write_text
from casehard._support.types import Progress
from casehard._support.version import __version__
from casehard.carburizing.case import deepest_crossings
from casehard.carburizing.hardenability import response
from casehard.carburizing.hardness import hardness_level, quench_at
from casehard.carburizing.sweeping import common_grading, sweep
from casehard.io.job import Job
from casehard.io.recipe_grid import RecipeGrid

MOST_IN_MEMORY = 1_000_000
_VALUES_IN_A_BATCH = 10_000_000
_MOST_IN_A_BATCH = 5000
# Parquet readers skip names that begin with an underscore or a point.
_MANIFEST = "_sweep.json"

Columns = dict[str, np.ndarray[Any, Any]]


class GridSweep:
    def __init__(self, job: Job, grid: RecipeGrid, n_jobs: int, keeps_fields: bool = False) -> None:
        self.job, self.grid, self.n_jobs, self.keeps_fields = job, grid, n_jobs, keeps_fields
        self.grading = common_grading(grid.corners(), job.steel, job.kinetics)
        self.mesh = job.part.discretize(self.grading)[0]
        self.size = max(1, min(_MOST_IN_A_BATCH, _VALUES_IN_A_BATCH // len(self.mesh.nodes)))
        self.starts = range(0, grid.count, self.size)

    def in_memory(self, progress: Progress) -> list[Columns]:
        if self.grid.count > MOST_IN_MEMORY:
            raise InputError(
                f"the grid has {self.grid.count:,} recipes; without --parquet the limit is "
                f"{MOST_IN_MEMORY:,}."
            )
        return list(self._batches(self.starts, progress))

    def to_parquet(self, folder: Path, progress: Progress) -> int:
        """A file for each batch, written whole or not at all. Returns the rows that were there already."""
        arrow, parquet = (
            optional_module(name, "parquet") for name in ("pyarrow", "pyarrow.parquet")
        )
        self._claim(folder)
        files = {start: folder / f"rows-{start:010d}.parquet" for start in self.starts}
        missing = [start for start, file in files.items() if not file.exists()]
        done = self.grid.count - sum(min(self.size, self.grid.count - start) for start in missing)
        for start, columns in zip(missing, self._batches(missing, progress), strict=True):
            table = {"row": start + np.arange(len(columns["hours"]))} | columns
            if self.keeps_fields:
                table["carbon"] = arrow.FixedSizeListArray.from_arrays(
                    columns["carbon"].ravel(), len(self.mesh.nodes)
                )
            with atomic_path(files[start]) as partial:
                parquet.write_table(
                    arrow.table(table), partial, use_dictionary=not self.keeps_fields
                )
        return done

    def _claim(self, folder: Path) -> None:
        """A folder belongs to one sweep, so that resuming never mixes two."""
        job, manifest = self.job, folder / _MANIFEST
        reading = (
            job.at_carbon,
            job.at_hardness,
            job.quench,
            job.temper,
            job.sites,
            job.stock,
            self.keeps_fields,
        )
        inputs = repr(
            (
                __version__,
                job.steel,
                job.steel.jominy,
                job.steel.grain_size,
                job.kinetics,
                job.recipe,
                self.grid.axes,
                reading,
                self.size,
            )
        )
        shape = (
            self.mesh.nodes.round(6).tobytes()
            + self.mesh.exposed.tobytes()
            + bytes([self.mesh.radial_power])
        )
        text = json.dumps(
            {
                "fingerprint": hashlib.sha256(inputs.encode() + shape).hexdigest(),
                "rows": self.grid.count,
                "nodes": self.mesh.nodes.round(6).tolist() if self.keeps_fields else None,
            }
        )
        if folder.is_file():
            raise InputError(f"{folder} is a file, and must be a folder.")
        if manifest.exists() and manifest.read_text(encoding="utf-8", errors="replace") != text:
            raise InputError(f"{folder} holds a different sweep. Choose another folder.")
        if not manifest.exists() and any(
            not file.name.startswith(".") for file in folder.glob("*")
        ):
            raise InputError(f"{folder} is not empty. Choose another folder.")
        make_folder(folder)
        for leftover in folder.glob(".*.partial.parquet"):
            leftover.unlink()
        write_text(manifest, text)

    def _batches(self, starts: Sequence[int], progress: Progress) -> Iterator[Columns]:
        job, finished = self.job, len(self.starts) - len(starts)

        def report(fraction: float) -> None:
            if progress:
                progress((finished + fraction) / len(self.starts))

        for start in starts:
            values, recipes = zip(
                *self.grid.rows(start, min(start + self.size, self.grid.count)), strict=True
            )
            fields = sweep(
                recipes,
                job.steel,
                job.part,
                job.kinetics,
                n_jobs=self.n_jobs,
                grading=self.grading,
                progress=report,
            ).ground(job.stock)
            columns = dict(
                zip((axis.name for axis in self.grid.axes), np.array(values).T, strict=True)
            )
            columns["hours"] = np.array([recipe.hours for recipe in recipes])
            for site in job.sites:
                depth, carbon = fields.profile(site)
                columns[f"{site}.case_depth"], columns[f"{site}.status"] = deepest_crossings(
                    depth, carbon, job.at_carbon
                )
                columns[f"{site}.surface_carbon"] = carbon[:, 0].copy()
                if job.quench is not None:
                    hardness = response(
                        job.steel, quench_at(job.quench, self.mesh, site), job.temper
                    ).read(0, carbon, depth)
                    columns[f"{site}.hardened_depth"] = deepest_crossings(
                        depth, hardness, hardness_level(job.at_hardness)
                    ).depth
            columns["uptake"] = fields.uptake
            columns["saturated_hours"] = fields.solver_column("surface_seconds") / 3600
            yield columns | ({"carbon": fields.carbon} if self.keeps_fields else {})
            report(1)
            finished += 1
