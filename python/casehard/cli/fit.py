from pathlib import Path
from typing import Annotated

import typer

from casehard._support.cluster import on_cluster
from casehard._support.errors import place
from casehard.cli.options import (
    AsJson,
    Categorical,
    Factors,
    Ignored,
    ReportFile,
    SavedFile,
    Scheduler,
    Seed,
    Sheet,
    check_outputs,
)
from casehard.cli.output import flattened, progress, show


def fit(
    table: Annotated[Path, typer.Argument(metavar="TABLE", help="Trials in CSV, TSV or Excel.")],
    target: Annotated[list[str], typer.Option(help="A response's column. Repeatable.")],
    factors: Factors = None,
    ignore: Ignored = None,
    categorical: Categorical = None,
    sheet: Sheet = None,
    save: SavedFile = None,
    plot: Annotated[
        Path | None, typer.Option(help="Draw the first response: PNG, SVG or PDF.")
    ] = None,
    report: ReportFile = None,
    seed: Seed = 0,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
) -> None:
    """Model a small table of trials, and say how well it predicts."""
    from casehard.experiments.model import TrialModel
    from casehard.io import saved
    from casehard.io.trial_table import read_trials
    from casehard.report.page import write_page, write_picture
    from casehard.report.trials import FitReport

    check_outputs([save, plot, report], [table])
    trials = read_trials(
        table,
        target,
        factors=factors,
        ignore=ignore or (),
        categorical=categorical or (),
        sheet=sheet,
    )
    with on_cluster(scheduler), place(table), progress("Cross-validating") as done:
        model = TrialModel.fit(trials, random_state=seed)
        findings = FitReport(model, model.validate(done))
    if save:
        saved.save(model, save)
    if plot:
        write_picture(plot, findings.picture())
    if report:
        write_page(report, f"Model of {table.name}", findings.sections())
    show(as_json, findings.data, lambda: flattened(findings.sections()))
