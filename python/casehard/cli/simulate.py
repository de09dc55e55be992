from pathlib import Path
from typing import Annotated

import typer

from casehard._support.cluster import on_cluster
from casehard._support.errors import place
from casehard._support.files import write_text
from casehard.cli.options import (
    AsJson,
    CalibrationFile,
    JobFile,
    ReportFile,
    Scheduler,
    check_outputs,
)
from casehard.cli.output import flattened, progress, show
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
    calibration: CalibrationFile = None,
    scheduler: Scheduler = None,
) -> None:
    """Find the case that a recipe gives on a part."""
    from casehard.io.job import read_job
    from casehard.report.page import write_page, write_picture
    from casehard.report.simulation import SimulationReport

    job = read_job(job_file, calibration)
    check_outputs([json_file, csv, vtu, plot, report], job.files)
    with progress("Simulating") as done:
        result = job.simulate(refine=refine, progress=done)
    with place(job_file):
        findings = SimulationReport.of_job(job, result)
        _ = findings.readings  # refuses too much stock before anything is written
        verdict = None
        if job.spec is not None:
            from casehard.report.design import Verdict

            with on_cluster(scheduler), progress("Scattering") as done:
                verdict = Verdict.of_job(job, result, done)

    def data() -> dict[str, object]:
        return findings.data() | (verdict.data() if verdict else {})

    extra = verdict.sections() if verdict else []
    if plot:
        write_picture(plot, findings.overview())
    if json_file:
        write_text(json_file, json_text(data()))
    if csv:
        rows = (
            (site, *point)
            for site in job.sites
            for point in zip(*result.profile(site), strict=True)
        )
        write_csv(csv, ("site", "depth_mm", "carbon"), rows)
    if vtu:
        write_vtu(
            vtu,
            result.mesh,
            {"carbon": result.carbon} | ({"hv": findings.hardness.hv} if findings.hardness else {}),
        )
    if report:
        first, *rest = findings.sections()
        write_page(report, job.title, [first, *extra, *rest])
    show(
        as_json,
        data,
        lambda: [job.title, *findings.summary(), *flattened(extra), findings.expected_error],
    )
