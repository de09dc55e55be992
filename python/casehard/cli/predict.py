from pathlib import Path
from typing import Annotated, Any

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
        from casehard.cli.predict_field import predict_field

        predict_field(model, table, calibration, values, csv, as_json)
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


def factor_values(option: str, texts: list[str] | None, trials: Any) -> dict[str, Any]:
    is_text = {factor.name: bool(factor.labels) for factor in trials.factors} | dict.fromkeys(
        trials.aliases, True
    )
    given = assignments(option, texts, is_text)
    with place(option):
        return {name: text if is_text[name] else typed_number(text) for name, text in given.items()}
