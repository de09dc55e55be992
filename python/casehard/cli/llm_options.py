"""The options that name a language model."""

from pathlib import Path
from typing import Annotated, Any

import typer

from casehard._support.errors import InputError
from casehard.cli.output import message, show

Url = Annotated[
    str | None,
    typer.Option("--llm-url", help="A language-model server, as in http://localhost:8080/v1."),
]
Model = Annotated[str | None, typer.Option("--llm-model", help="The model's name on that server.")]
TemplateName = Annotated[
    str, typer.Option("--llm-template", help="general, bearing, or your own TOML file.")
]
Samples = Annotated[int, typer.Option("--llm-samples", help="How often each question is asked.")]
Deadline = Annotated[
    float, typer.Option("--llm-deadline", help="Seconds for each round of questions.")
]
Cache = Annotated[
    Path | None, typer.Option("--llm-cache", help="A folder for replies, so that a run can resume.")
]
Transcript = Annotated[
    Path | None, typer.Option("--llm-transcript", help="A file to add every exchange to.")
]
DryRun = Annotated[
    bool, typer.Option("--dry-run", help="Show the language model's prompts, and send nothing.")
]


def language_model(
    url: str | None, model: str | None, template: str, samples: int, deadline: float, cache: Path | None,
    transcript: Path | None, dry_run: bool = False,
) -> Any:  # fmt: skip
    """An LLMRegressor, or None if the options ask for none."""
    if url is None and model is None and not dry_run:
        return None
    from casehard.experiments.llm import LLMRegressor, Server

    if dry_run:
        return LLMRegressor(None, template, samples=samples)
    if url is None or model is None:
        raise InputError("a language model needs both --llm-url and --llm-model.")
    return LLMRegressor(
        Server(url, model, deadline=deadline, cache=cache, transcript=transcript),
        template,
        samples=samples,
    )


def show_prompts(as_json: bool, prompts: list[list[dict[str, str]]]) -> None:
    texts = [f"[{part['role']}]\n{part['content']}" for prompt in prompts for part in prompt]
    show(as_json, lambda: {"prompts": prompts}, lambda: texts)


def report_usage(llm: Any) -> None:
    usage = llm.server.usage
    message(
        f"Language model: {usage.requests} requests, {usage.cached} from the cache; "
        f"{usage.prompt_tokens:,} tokens in, {usage.completion_tokens:,} out."
    )
