"""The predict command, for a surrogate."""

from pathlib import Path
from typing import Any

import numpy as np

from casehard._support.errors import InputError, place
from casehard.cli.options import assignments, typed_number
from casehard.cli.output import progress, show
from casehard.io.export import write_csv
from casehard.io.job import MOST_DEFAULT_SITES, Job, read_job
from casehard.io.recipe_table import read_recipe
from casehard.io.table import Table, read_table
from casehard.report import document
from casehard.surrogate.surrogate import Surrogate

Rows = list[dict[str, Any]]


def predict_field(
    surrogate: Surrogate,
    source: Path | None,
    calibration: Path | None,
    texts: list[str] | None,
    csv: Path | None,
    as_json: bool,
) -> None:
    window, job, values = surrogate.window, None, {}
    if source and source.suffix.lower() == ".toml":
        job = read_job(source, calibration)
        with place(source):
            surrogate.check_fits(job.steel, job.part, job.kinetics)
            values = dict(zip(window.names, window.values(job.recipe), strict=True))
    elif source and (table := read_table(source)).lookup(window.names[0]):
        if texts:
            raise InputError("--set does not go with a table of recipes.")
        with place(source):
            rows = _each_recipe(surrogate, table)
        _output(surrogate.accuracy.at_carbon, rows, {"rows": rows}, csv, as_json)
        return
    elif source:
        recipe = read_recipe(source)
        with place(source):
            values = dict(zip(window.names, window.values(recipe), strict=True))
    values |= {
        name: typed_number(text) for name, text in assignments("--set", texts, window.names).items()
    }
    if missing := [name for name in window.names if name not in values]:
        raise InputError(f"give a job, or --set each of {', '.join(missing)}.")
    sites = _each_site(surrogate, [values[name] for name in window.names], job)
    rows = [{"site": site, **readings} for site, readings in sites.items()]
    _output(
        job.at_carbon if job else surrogate.accuracy.at_carbon, rows, {"sites": sites}, csv, as_json
    )


def _each_site(surrogate: Surrogate, values: Any, job: Job | None) -> dict[str, dict[str, Any]]:
    result = surrogate.predict(surrogate.window.recipe(np.array(values))).ground(
        job.stock if job else 0
    )
    sites = {}
    for site in job.sites if job else list(surrogate.mesh.sites)[:MOST_DEFAULT_SITES]:
        depth, status = result.case(job.at_carbon if job else surrogate.accuracy.at_carbon, site)
        sites[site] = {
            "case_depth": depth,
            "status": status,
            "surface_carbon": result.surface_carbon(site),
        }
        if job and job.quench:
            hardness = result.hardness(job.quench, job.temper)
            sites[site]["hardened_depth"] = hardness.case(job.at_hardness, site).depth
    return sites


def _each_recipe(surrogate: Surrogate, table: Table) -> Rows:
    names, rows = surrogate.window.names, []
    columns = np.column_stack([table.numbers(table.find(name)) for name in names])
    with progress("Predicting") as done:
        for count, values in enumerate(columns.tolist()):
            done(count / len(columns))
            with place(f"row {table.rows[count]}"):
                sites = _each_site(surrogate, values, None)
            readings = {f"{site}.{name}": v for site in sites for name, v in sites[site].items()}
            rows.append(dict(zip(names, values, strict=True)) | readings)
    return rows


def _output(
    level: float, rows: Rows, data: dict[str, Any], csv: Path | None, as_json: bool
) -> None:
    if csv:
        write_csv(csv, list(rows[0]), (row.values() for row in rows))
    cells = [[v if isinstance(v, str) else document.fixed(v) for v in row.values()] for row in rows]
    show(
        as_json,
        lambda: {"at_carbon": level} | data,
        lambda: [
            document.Table(list(rows[0]), cells),
            f"Depths are in mm; case_depth is at {level:g} %C.",
        ],
    )
