from pathlib import Path
from typing import Annotated

import typer

from casehard._support.errors import place
from casehard._support.files import write_text
from casehard.cli.options import AsJson, JobFile, ReportFile, check_outputs
from casehard.cli.output import progress, show
from casehard.io.export import json_text, write_csv, write_vtu


def simulate(
    job_file: JobFile,
    as_json: AsJson = False,
    json_file: Annotated[Path | None, typer.Option(help="Write the JSON to a file.")] = None,
    csv: Annotated[Path | None, typer.Option(help="Write each site's profile.")] = None,
    vtu: Annotated[Path | None, typer.Option(help="Write the field, for ParaView.")] = None,
    plot: Annotated[
        Path | None, typer.Option(help="Draw field and profiles: PNG, SVG or PDF.")
    ] = None,
    report: ReportFile = None,
    refine: Annotated[
        float, typer.Option(help="Divide the cell size, to check convergence.")
    ] = 1.0,
) -> None:
    """Find the case that a recipe gives on a part."""
    from casehard.io.job import read_job
    from casehard.report.page import write_page, write_picture
    from casehard.report.simulation import EXPECTED_ERROR, SimulationReport

    job = read_job(job_file)
    check_outputs([json_file, csv, vtu, plot, report], job.files)
    with progress("Simulating") as done:
        result = job.simulate(refine=refine, progress=done)
    findings = SimulationReport(result, job.at_carbon, job.sites, job.measured_depth)
    with place(job_file):
        _ = findings.readings  # refuses too much stock before anything is written
    if plot:
        write_picture(plot, findings.overview())
    if json_file:
        write_text(json_file, json_text(findings.data()))
    if csv:
        rows = (
            (site, *point)
            for site in job.sites
            for point in zip(*result.profile(site), strict=True)
        )
        write_csv(csv, ("site", "depth_mm", "carbon"), rows)
    if vtu:
        write_vtu(vtu, result.mesh, {"carbon": result.carbon})
    if report:
        write_page(report, job.title, findings.sections())
    show(as_json, findings.data, lambda: [job.title, *findings.summary(), EXPECTED_ERROR])
