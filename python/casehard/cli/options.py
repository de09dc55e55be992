"""Arguments and options that several commands share."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from casehard._support.errors import InputError

JobFile = Annotated[Path, typer.Argument(metavar="JOB", help="A TOML job file.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON in place of tables.")]
ReportFile = Annotated[
    Path | None, typer.Option("--report", help="Write a self-contained HTML report.")
]
Threads = Annotated[int, typer.Option("--jobs", help="Threads to use; -1 is all cores.")]


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path]) -> None:
    """Before the work starts, so that neither the work nor an input is lost."""
    taken = {path.resolve() for path in inputs}
    for path in filter(None, outputs):
        if path.resolve() in taken:
            raise InputError(f"cannot write {path}: it is an input, or another output.")
        if not path.resolve().parent.is_dir():
            raise InputError(f"cannot write {path}: its folder does not exist.")
        taken.add(path.resolve())
