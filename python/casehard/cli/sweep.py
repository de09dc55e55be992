import time
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

from casehard._support.cluster import on_cluster
from casehard._support.errors import InputError, place
from casehard.cli.options import AsJson, CalibrationFile, JobFile, Scheduler, Threads, check_outputs
from casehard.cli.output import message, progress, show
from casehard.io.export import write_csv
from casehard.report.document import Block, Table, depth_text, fixed

_MOST_PRINTED = 60


def sweep(
    job_file: JobFile,
    vary: Annotated[
        list[str] | None,
        typer.Option(
            help=(
                "A list, stage1.hours=5,6,7, or from:to:count, stage1+2.celsius=900:940:5. "
                "Repeatable."
            )
        ),
    ] = None,
    csv: Annotated[Path | None, typer.Option(help="Write every row.")] = None,
    parquet: Annotated[
        Path | None, typer.Option(help="Stream the rows into this folder. Run again to resume.")
    ] = None,
    fields: Annotated[
        bool, typer.Option("--fields", help="With --parquet: keep each row's whole field.")
    ] = False,
    jobs: Threads = -1,
    calibration: CalibrationFile = None,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
) -> None:
    """Simulate a grid of stage values: those in --vary, or else the job's [sweep] table."""
    from casehard.io.job import read_job
    from casehard.io.recipe_grid import RecipeGrid
    from casehard.io.sweep_table import GridSweep

    job = read_job(job_file, calibration)
    check_outputs([csv], job.files)
    started = time.monotonic()
    with place("--vary" if vary else f"{job_file}, sweep"):
        grid = RecipeGrid(job.recipe, dict(map(_axis, vary)) if vary else job.sweep)
    if (parquet and csv) or (fields and not parquet):
        raise InputError("--fields needs --parquet, which excludes --csv.")
    with (
        on_cluster(scheduler),
        place(job_file),
        progress(f"Sweeping {grid.count:,} recipes") as done,
    ):
        run = GridSweep(job, grid, jobs, fields)
        if parquet:
            facts = {
                "folder": str(parquet),
                "rows": grid.count,
                "rows_already_done": run.to_parquet(parquet, done),
            }
            show(as_json, lambda: facts, lambda: [f"{parquet} holds all {grid.count:,} rows."])
            return
        batches = run.in_memory(done)
    columns = {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}
    message(f"Swept {grid.count:,} recipes in {time.monotonic() - started:.2f} s.")
    if csv:
        write_csv(
            csv, list(columns), zip(*(column.tolist() for column in columns.values()), strict=True)
        )

    def data() -> dict[str, Any]:
        rows = [
            dict(zip(columns, row, strict=True))
            for row in zip(*(c.tolist() for c in columns.values()), strict=True)
        ]
        return {"at_carbon": job.at_carbon, "rows": rows}

    def blocks() -> list[Block]:
        shown = {
            axis.name: [f"{v:g}" for v in columns[axis.name][:_MOST_PRINTED]] for axis in grid.axes
        }
        for site in job.sites[:3]:
            cases = zip(
                columns[f"{site}.case_depth"],
                columns[f"{site}.status"][:_MOST_PRINTED],
                strict=False,
            )
            shown[f"{site} (mm)"] = [depth_text(depth, status) for depth, status in cases]
        shown["surface (%C)"] = list(
            map(fixed, columns[f"{job.sites[0]}.surface_carbon"][:_MOST_PRINTED])
        )
        table = Table(list(shown), list(zip(*shown.values(), strict=True)))
        more = f"These are the first {_MOST_PRINTED} rows. --csv and --json give them all."
        return [
            f"{job.title}: depth at {job.at_carbon:g} %C",
            table,
            more * (grid.count > _MOST_PRINTED),
        ]

    show(as_json, data, blocks)


def _axis(text: str) -> tuple[str, Any]:
    name, _, values = text.partition("=")
    try:
        if ":" in values:
            return name.strip(), dict(
                zip(("from", "to", "count"), map(float, values.split(":")), strict=True)
            )
        return name.strip(), [float(value) for value in values.split(",")]
    except ValueError:
        raise InputError(
            f"{text!r} is not like stage1.hours=5,6,7 or stage1.hours=5:9:5."
        ) from None
