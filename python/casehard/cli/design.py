from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from casehard._support.cluster import on_cluster
from casehard._support.errors import InputError, place
from casehard.cli.options import (
    AsJson,
    CalibrationFile,
    JobFile,
    ReportFile,
    Scheduler,
    check_outputs,
)
from casehard.cli.output import flattened, progress, show
from casehard.io.export import write_csv

_LARGE_MESH = 25_000


def design(
    job_file: JobFile,
    margin: Annotated[
        float, typer.Option(help="Aim inside each band by this share of its width.")
    ] = 0.05,
    so_far: Annotated[
        Path | None, typer.Option(help="The log or stages of an interrupted load, to finish it.")
    ] = None,
    csv: Annotated[
        Path | None, typer.Option(help="Write the stages, as a job's [recipe] file.")
    ] = None,
    calibration: CalibrationFile = None,
    report: ReportFile = None,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
) -> None:
    """Find the shortest recipe that meets the job's [spec] in its [furnace]."""
    from casehard.carburizing import designing
    from casehard.io.job import read_job
    from casehard.io.recipe_table import read_recipe
    from casehard.report.design import Verdict, plan_data, plan_sections
    from casehard.report.page import write_page
    from casehard.report.simulation import SimulationReport

    job = read_job(job_file, calibration)
    check_outputs([csv, report], [*job.files, *filter(None, [so_far])])
    done, present = read_recipe(so_far) if so_far else None, job.given_recipe
    with place(job_file):
        if job.spec is None:
            raise InputError("a design needs a [spec] table.")
    meets = present is not None and all(
        check.met for check in designing.inspect(job.spec, job.simulate())
    )
    with place(job_file):
        problem = job.spec, job.steel, job.part, job.furnace, job.kinetics
        with progress("Designing") as advance:
            plan = designing.design(*problem, margin=margin, done=done, progress=advance)
        with progress("Trying cooler recipes") as advance:
            trade = {job.furnace.max_celsius: plan.hours} | designing.cooler_hours(
                *problem,
                margin=margin,
                done=done,
                count=3 if len(plan.result.carbon) < _LARGE_MESH else 1,
                progress=advance,
            )
        with on_cluster(scheduler), progress("Scattering") as advance:
            verdict = Verdict.of_job(job, plan.result, advance, margin)
    levels = {
        "at_carbon": job.spec.at_carbon or job.at_carbon,
        "at_hardness": job.spec.at_hardness or job.at_hardness,
    }
    findings = SimulationReport.of_job(replace(job, measured={}, **levels), plan.result)  # type: ignore[arg-type]
    sections = [*plan_sections(plan, job.spec, present, meets, trade), *verdict.sections()]
    if csv:
        rows = (
            (s.kind, s.celsius, 60 * s.hours, s.potential, "yes" * s.ramp, s.flux)
            for s in plan.remaining
        )
        write_csv(csv, ("kind", "celsius", "duration (min)", "potential", "ramp", "flux"), rows)
    if report:
        write_page(report, job.title, [*sections, *findings.sections()])
    show(
        as_json,
        lambda: findings.data() | verdict.data() | plan_data(plan, present, trade),
        lambda: [job.title, *flattened(sections), *findings.summary(), findings.expected_error],
    )
