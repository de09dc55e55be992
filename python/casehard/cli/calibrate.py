from pathlib import Path
from typing import Annotated

import typer

from casehard._support.errors import InputError
from casehard.cli.options import AsJson, ReportFile, SavedFile, check_outputs
from casehard.cli.output import flattened, progress, show


def calibrate(
    job_files: Annotated[
        list[Path],
        typer.Argument(metavar="JOB...", help="A job for each load, with its measurements."),
    ],
    save: SavedFile = None,
    report: ReportFile = None,
    as_json: AsJson = False,
) -> None:
    """Fit a furnace to the loads that were measured."""
    from casehard.carburizing import calibration
    from casehard.io import saved
    from casehard.io.job import read_job
    from casehard.report.calibration import calibration_data, calibration_sections
    from casehard.report.page import write_page

    jobs = [read_job(file) for file in job_files]
    check_outputs([save, report], [file for job in jobs for file in job.files])
    for job in jobs:
        if job.kinetics != jobs[0].kinetics:
            raise InputError(f"{job.files[0]} and {job_files[0]} differ in their kinetics.")
    with progress("Calibrating") as done:
        fit = calibration.calibrate([job.load() for job in jobs], jobs[0].kinetics, progress=done)
    if save:
        saved.save(fit, save)
    if report:
        write_page(report, "Furnace calibration", calibration_sections(fit))
    show(as_json, lambda: calibration_data(fit), lambda: flattened(calibration_sections(fit)))
