import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from casehard._support.errors import InputError, place
from casehard.cli import llm_options
from casehard.cli.options import (
    AsJson,
    Categorical,
    Factors,
    Ignored,
    ReportFile,
    Seed,
    Sheet,
    assignments,
    check_outputs,
    spelt,
    typed_number,
)
from casehard.cli.output import progress, show
from casehard.cli.predict import factor_values
from casehard.report.document import Section

Texts = list[str] | None


def recommend(
    source: Annotated[
        Path, typer.Argument(metavar="TABLE_OR_MODEL", help="Trials, or a model saved by fit.")
    ],
    minimize: Annotated[
        Texts, typer.Option(help="A response. Repeat it to minimise a sum.")
    ] = None,
    maximize: Annotated[
        Texts, typer.Option(help="A response. Repeat it to maximise a sum.")
    ] = None,
    hit: Annotated[str | None, typer.Option(help="RESPONSE=VALUE.")] = None,
    limit: Annotated[
        Texts, typer.Option(help="'RESPONSE<=VALUE' or 'RESPONSE>=VALUE'. Repeatable.")
    ] = None,
    confidence: Annotated[
        float, typer.Option(help="The chance with which each limit must hold.")
    ] = 0.8,
    tolerance: Annotated[
        Texts, typer.Option(help="RESPONSE=VALUE: the most for one part. Repeatable.")
    ] = None,
    pass_rate: Annotated[
        float, typer.Option(help="The share of parts within each tolerance.")
    ] = 0.9,
    scatter: Annotated[
        Texts, typer.Option(help="RESPONSE=VALUE: the standard deviation between parts.")
    ] = None,
    fix: Annotated[Texts, typer.Option(help="FACTOR=VALUE, to hold it still. Repeatable.")] = None,
    step: Annotated[
        Texts, typer.Option(help="FACTOR=STEP, as the machine takes it. Repeatable.")
    ] = None,
    factors: Factors = None,
    ignore: Ignored = None,
    categorical: Categorical = None,
    sheet: Sheet = None,
    report: ReportFile = None,
    seed: Seed = 0,
    llm_url: llm_options.Url = None,
    llm_model: llm_options.Model = None,
    llm_template: llm_options.TemplateName = "general",
    llm_samples: llm_options.Samples = 5,
    llm_deadline: llm_options.Deadline = 900,
    llm_cache: llm_options.Cache = None,
    llm_transcript: llm_options.Transcript = None,
    dry_run: llm_options.DryRun = False,
    as_json: AsJson = False,
) -> None:
    """Find the best setting within the tested range, and the trial to run next."""
    from casehard import experiments
    from casehard.experiments.requirements import named_responses
    from casehard.io.saved import is_saved_model, load
    from casehard.io.table import read_table
    from casehard.io.trial_table import read_trials
    from casehard.report.page import write_page
    from casehard.report.trials import (
        column_blocks,
        column_data,
        opinion_blocks,
        recommendation_blocks,
        recommendation_data,
    )

    check_outputs([report, llm_transcript], [source])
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
    model = load(source) if is_saved_model(source) else None
    if model is not None and not isinstance(model, experiments.TrialModel):
        raise InputError(f"{source} holds a {type(model).__name__}, not a model from fit.")
    names = list(model.trials.responses if model else read_table(source, sheet).columns)

    def numbers(option: str, texts: Texts, known: list[str] = names) -> dict[str, float]:
        given = assignments(option, texts, known)
        with place(option):
            return {name: typed_number(text) for name, text in given.items()}

    goal = _goal(
        minimize,
        maximize,
        numbers("--hit", [hit] if hit else None),
        lambda name: spelt(name, names),
    )
    deviations = numbers("--scatter", scatter)
    requirements = [_limit(text, names) for text in limit or ()]
    requirements += [
        experiments.Tolerance(n, v, pass_rate, deviations.get(n))
        for n, v in numbers("--tolerance", tolerance).items()
    ]
    if model is None:
        responses = named_responses(goal, requirements)
        trials = read_trials(
            source,
            responses,
            factors=factors,
            ignore=ignore or (),
            categorical=categorical or (),
            sheet=sheet,
        )
        with place(source):
            model = experiments.TrialModel.fit(
                trials.grouped() if tolerance else trials, random_state=seed
            )
    fixed, steps = (
        factor_values("--fix", fix, model.trials),
        numbers("--step", step, model.trials.factor_names),
    )
    opinion: dict[str, Any] = {}
    if llm:
        from casehard.experiments.llm import HybridRegressor
        from casehard.experiments.llm.advice import Consultation

        trials = model.trials.grouped()
        consultation = Consultation(llm, trials, goal, requirements, fixed, steps)
        if dry_run:
            questions = [
                consultation.request(prompt, consultation.grid).messages
                for prompt in ("interval", "value")
            ]
            llm_options.show_prompts(as_json, [*llm.prompts(consultation.points), *questions])
            return
        with progress("Testing the language model") as done:
            hybrid = HybridRegressor(llm, random_state=seed).fit(
                trials.inputs, trials.outputs, progress=done
            )
        model = experiments.TrialModel(trials, hybrid)
        opinion = consultation.ask()._asdict() | {
            "weights": dict(zip(trials.responses, hybrid.weights_, strict=True))
        }
    advice = experiments.recommend(
        model, goal, requirements, fixed=fixed, steps=steps, confidence=confidence
    )
    columns, blocks = column_blocks(model.trials), recommendation_blocks(advice)
    if llm:
        llm_options.report_usage(llm)
        blocks += opinion_blocks(opinion)
    if report:
        write_page(
            report,
            f"Recommendation from {source.name}",
            [Section("Setting", blocks), Section("Table", columns)],
        )
    show(
        as_json,
        lambda: (
            recommendation_data(advice)
            | column_data(model.trials)
            | {"language_model": opinion or None}
        ),
        lambda: columns + blocks,
    )


def _goal(
    minimize: Texts, maximize: Texts, hit: dict[str, float], spell: Callable[[str], str]
) -> Any:
    from casehard.experiments import Goal

    if sum(map(bool, (minimize, maximize, hit))) != 1:
        raise InputError(
            "give one of --minimize, --maximize and --hit. Bound other responses with --limit."
        )
    if hit:
        return Goal.hit(*hit.popitem())
    return Goal(tuple(map(spell, minimize or maximize or ())), 1 if minimize else -1)


def _limit(text: str, names: list[str]) -> Any:
    from casehard.experiments import Limit

    if not (match := re.fullmatch(r"(.+?)([<>≤≥])=?([^<>≤≥]+)", text)):
        raise InputError(
            f"--limit {text!r} is not like 'Ra<=1.6'. In a shell, it needs the quotes."
        )
    with place("--limit"):
        name, value = spelt(match[1], names), typed_number(match[3])
    return Limit(name, high=value) if match[2] in "<≤" else Limit(name, low=value)
