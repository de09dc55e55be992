import importlib
from enum import StrEnum
from typing import Annotated, Any

import typer

from casehard._support.cluster import on_cluster
from casehard.cli import llm_options
from casehard.cli.options import AsJson, ReportFile, Scheduler, check_outputs
from casehard.cli.output import flattened, progress, show
from casehard.report.document import Section, Table


class Paper(StrEnum):
    bearings = "bearings"
    bpnn = "bpnn"
    msmabp = "msmabp"
    wedm = "wedm"


def reproduce(
    paper: Annotated[Paper, typer.Argument(metavar="PAPER", help=", ".join(Paper))],
    full: Annotated[
        bool, typer.Option("--full", help="Use long budgets and every repeat.")
    ] = False,
    report: ReportFile = None,
    llm_url: llm_options.Url = None,
    llm_model: llm_options.Model = None,
    llm_template: llm_options.TemplateName = "bearing",
    llm_samples: llm_options.Samples = 5,
    llm_deadline: llm_options.Deadline = 900,
    llm_cache: llm_options.Cache = None,
    llm_transcript: llm_options.Transcript = None,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
) -> None:
    """Put a source paper's figures beside ours."""
    from casehard.report.page import write_page
    from casehard.reproduce import Study

    check_outputs([report, llm_transcript], [])
    llm = llm_options.language_model(
        llm_url, llm_model, llm_template, llm_samples, llm_deadline, llm_cache, llm_transcript
    )
    module = importlib.import_module(f"casehard.reproduce.{paper}")
    with on_cluster(scheduler), progress(module.TITLE) as done:
        sections = module.run(Study(full, done, llm=llm))
    if llm:
        llm_options.report_usage(llm)
    if report:
        write_page(report, module.TITLE, sections)
    show(
        as_json,
        lambda: {section.title: _data(section) for section in sections},
        lambda: flattened(sections),
    )


def _data(section: Section) -> dict[str, Any]:
    def value(cell: str) -> float | str:
        try:
            return float(cell)
        except ValueError:
            return cell

    tables = [block for block in section.blocks if isinstance(block, Table)]
    return {
        "rows": [
            dict(zip(table.header, map(value, row), strict=True))
            for table in tables
            for row in table.rows
        ],
        "notes": [block for block in section.blocks if isinstance(block, str)],
    }
