from pathlib import Path
from typing import Annotated

import typer

from casehard._support.cluster import on_cluster
from casehard._support.errors import InputError, optional_module, place
from casehard.cli.options import (
    AsJson,
    CalibrationFile,
    Categorical,
    Factors,
    Ignored,
    ReportFile,
    Scheduler,
    Seed,
    Sheet,
    Threads,
    check_outputs,
    spelt,
)
from casehard.cli.output import flattened, progress, show


def train(
    source: Annotated[
        Path,
        typer.Argument(
            metavar="JOB_OR_TABLE", help="A job with a [window], or a table of results."
        ),
    ],
    save: Annotated[Path, typer.Option(help="Save the model, as in model.casehard.")],
    onnx: Annotated[Path | None, typer.Option(help="Also export it for ONNX runtimes.")] = None,
    max_time: Annotated[float, typer.Option(help="The budget in seconds.")] = 60,
    target: Annotated[
        list[str] | None, typer.Option(help="For a table: a response's column. Repeatable.")
    ] = None,
    group: Annotated[
        list[str] | None,
        typer.Option(help="For a table: hold out rows that agree in these factors."),
    ] = None,
    layer: Annotated[
        list[int] | None, typer.Option(help="For a table: a hidden layer's size. Repeatable.")
    ] = None,
    factors: Factors = None,
    ignore: Ignored = None,
    categorical: Categorical = None,
    sheet: Sheet = None,
    report: ReportFile = None,
    jobs: Threads = -1,
    seed: Seed = 0,
    calibration: CalibrationFile = None,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
) -> None:
    """Train a network on simulations of a window of recipes, or on your own table."""
    from casehard.experiments.network_model import NetworkModel
    from casehard.io import saved
    from casehard.io.job import read_job
    from casehard.io.recipe_grid import RecipeGrid
    from casehard.io.trial_table import read_trials
    from casehard.learn import BPNNRegressor, write_onnx
    from casehard.report import networks
    from casehard.report.page import write_page
    from casehard.surrogate.surrogate import Surrogate
    from casehard.surrogate.window import Window

    if onnx:
        optional_module("onnx", "onnx")
    if source.suffix.lower() == ".toml":
        job = read_job(source, calibration)
        check_outputs([save, onnx, report], job.files)
        with on_cluster(scheduler), place(source), progress("Training") as done:
            if not job.window:
                raise InputError('add a [window] table, as in "stage1.hours" = [3, 9].')
            with place("window"):
                window = Window(*RecipeGrid(job.recipe, job.window).extremes())
            surrogate = Surrogate.train(
                window, job.steel, job.part, job.kinetics, max_time=max_time, random_state=seed, n_jobs=jobs,
                at_carbon=job.at_carbon, progress=done,
            )  # fmt: skip
        saved.save(surrogate, save)
        if onnx:
            surrogate.to_onnx(onnx)
        data, sections = networks.surrogate_data(surrogate), networks.surrogate_sections(surrogate)
    else:
        if not target:
            raise InputError("a table needs --target.")
        check_outputs([save, onnx, report], [source])
        trials = read_trials(
            source,
            target,
            factors=factors,
            ignore=ignore or (),
            categorical=categorical or (),
            sheet=sheet,
        )
        hidden = layer or (
            (10,)
            if len(trials.inputs) < 1000
            else (12, 12)
            if len(trials.inputs) < 20_000
            else (20, 20, 20)
        )
        with place(source), progress("Training") as done:
            groups = [spelt(name, trials.factor_names) for name in group or ()]
            model = NetworkModel.fit(
                trials, BPNNRegressor(hidden, "lm", max_time, jobs, seed), groups, done
            )
        saved.save(model, save)
        if onnx:
            write_onnx(model.network, onnx)
        data, sections = networks.network_data(model), networks.network_sections(model, bool(group))
    if report:
        write_page(report, f"Network for {source.name}", sections)
    show(as_json, lambda: data, lambda: flattened(sections))
