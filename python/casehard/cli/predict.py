from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

from casehard._support.errors import InputError, place
from casehard.cli import llm_options
from casehard.cli.options import (
    AsJson,
    CalibrationFile,
    Sheet,
    assignments,
    check_outputs,
    typed_number,
)
from casehard.cli.output import progress, show
from casehard.io.export import write_csv


def predict(
    model_file: Annotated[Path, typer.Argument(metavar="MODEL", help="Saved by fit or train.")],
    table: Annotated[
        Path | None,
        typer.Argument(
            metavar="[TABLE_OR_JOB]",
            help="A row for each setting; for a surrogate, a job or recipe table.",
        ),
    ] = None,
    values: Annotated[
        list[str] | None, typer.Option("--set", help="NAME=VALUE for a factor. Repeatable.")
    ] = None,
    coverage: Annotated[
        float, typer.Option(help="The chance that an interval holds a new run.")
    ] = 0.9,
    csv: Annotated[Path | None, typer.Option(help="Write every row.")] = None,
    sheet: Sheet = None,
    llm_url: llm_options.Url = None,
    llm_model: llm_options.Model = None,
    llm_template: llm_options.TemplateName = "general",
    llm_samples: llm_options.Samples = 5,
    llm_deadline: llm_options.Deadline = 900,
    llm_cache: llm_options.Cache = None,
    llm_transcript: llm_options.Transcript = None,
    dry_run: llm_options.DryRun = False,
    calibration: CalibrationFile = None,
    as_json: AsJson = False,
) -> None:
    """Predict with a saved model."""
    from casehard.io.saved import load

    check_outputs([csv, llm_transcript], filter(None, [model_file, table]))
    model = load(model_file)
    if hasattr(model, "window"):
        _predict_field(model, table, calibration, values, csv, as_json)
        return
    if not hasattr(model, "trials"):
        raise InputError(
            f"{model_file} holds a {type(model).__name__}, not a model from fit or train."
        )
    from casehard.io.trial_table import read_settings
    from casehard.report.trials import prediction_blocks, prediction_rows

    llm = llm_options.language_model(
        llm_url,
        llm_model,
        llm_template,
        llm_samples,
        llm_deadline,
        llm_cache,
        llm_transcript,
        dry_run,
    )
    trials, settings = model.trials, factor_values("--set", values, model.trials)
    if table:
        settings = read_settings(table, trials.factors, settings, sheet)
    inputs = trials.encode(settings)
    rows = prediction_rows(trials, inputs, model.predict(settings, coverage))
    if llm:
        if not hasattr(model, "regressor"):
            raise InputError("a language model needs the trials in a model from fit.")
        llm.set_params(factors=trials.factors, responses=trials.responses).fit(
            trials.inputs, trials.outputs
        )
        if dry_run:
            llm_options.show_prompts(as_json, llm.prompts(inputs))
            return
        with progress("Asking the language model") as done:
            answers = llm.predict(inputs, return_std=True, progress=done)
        llm_options.report_usage(llm)
        for row, medians, spreads in zip(rows, *answers, strict=True):
            for name, median, spread in zip(trials.responses, medians, spreads, strict=True):
                row |= {f"{name} by LLM": median, f"{name} LLM spread": spread}
    if csv:
        write_csv(csv, list(rows[0]), (row.values() for row in rows))
    show(
        as_json,
        lambda: {"coverage": coverage, "rows": rows},
        lambda: prediction_blocks(rows, coverage),
    )


def _predict_field(
    surrogate: Any,
    source: Path | None,
    calibration: Path | None,
    texts: list[str] | None,
    csv: Path | None,
    as_json: bool,
) -> None:
    from casehard.io.job import read_job
    from casehard.io.recipe_table import read_recipe
    from casehard.io.table import read_table
    from casehard.report.document import Table, fixed

    window, level, stock = surrogate.window, surrogate.accuracy.at_carbon, 0.0
    sites, values = list(surrogate.mesh.sites)[:12], {}
    if (
        source
        and source.suffix.lower() != ".toml"
        and (table := read_table(source)).lookup(window.names[0])
    ):
        with place(source):
            rows = _predicted_rows(surrogate, table, sites)
        if csv:
            write_csv(csv, list(rows[0]), (row.values() for row in rows))
        cells = [list(map(fixed, row.values())) for row in rows]
        show(
            as_json,
            lambda: {"at_carbon": level, "rows": rows},
            lambda: [Table(list(rows[0]), cells)],
        )
        return
    if source:
        job = read_job(source, calibration) if source.suffix.lower() == ".toml" else None
        recipe = None if job else read_recipe(source)
        with place(source):
            if job:
                surrogate.check_fits(job.steel, job.part, job.kinetics)
                level, sites, stock = job.at_carbon, list(job.sites), job.stock  # type: ignore[assignment]
            values = dict(
                zip(
                    window.names,
                    window.values(job.recipe if job else recipe),
                    strict=True,
                )
            )
    values |= {
        name: typed_number(text) for name, text in assignments("--set", texts, window.names).items()
    }
    if missing := [name for name in window.names if name not in values]:
        raise InputError(f"give a job, or --set each of {', '.join(missing)}.")
    result = surrogate.predict(
        window.recipe(np.array([values[name] for name in window.names]))
    ).ground(stock)
    readings = [(site, *result.case(level, site), result.surface_carbon(site)) for site in sites]
    header = ("site", "case_depth", "status", "surface_carbon")
    if csv:
        write_csv(csv, header, readings)
    data = {
        "at_carbon": level,
        "sites": {site: dict(zip(header[1:], rest, strict=True)) for site, *rest in readings},
    }
    cells = [
        [site, fixed(depth), status, fixed(carbon)] for site, depth, status, carbon in readings
    ]
    show(
        as_json,
        lambda: data,
        lambda: [Table(("Site", f"Depth at {level:g} %C (mm)", "Case", "Surface (%C)"), cells)],
    )


def _predicted_rows(surrogate: Any, table: Any, sites: list[str]) -> list[dict[str, float]]:
    window, rows = surrogate.window, []
    columns = np.column_stack([table.numbers(table.find(name)) for name in window.names])
    for number, values in zip(table.rows, columns, strict=True):
        with place(f"row {number}"):
            result = surrogate.predict(window.recipe(values))
        rows.append(dict(zip(window.names, values.tolist(), strict=True)))
        for site in sites:
            rows[-1][f"{site}.case_depth"] = result.case(surrogate.accuracy.at_carbon, site).depth
            rows[-1][f"{site}.surface_carbon"] = result.surface_carbon(site)
    return rows


def factor_values(option: str, texts: list[str] | None, trials: Any) -> dict[str, Any]:
    is_text = {factor.name: bool(factor.labels) for factor in trials.factors} | dict.fromkeys(
        trials.aliases, True
    )
    given = assignments(option, texts, is_text)
    with place(option):
        return {name: text if is_text[name] else typed_number(text) for name, text in given.items()}
