"""Arguments and options that several commands share."""

import math
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from casehard._support.errors import InputError, place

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


Sheet = Annotated[str | None, typer.Option(help="The workbook's sheet, if several hold a table.")]
Factors = Annotated[
    list[str] | None,
    typer.Option("--factor", help="A factor's column, in place of the guess. Repeatable."),
]
Ignored = Annotated[
    list[str] | None, typer.Option("--ignore", help="A column that is no factor. Repeatable.")
]
Categorical = Annotated[
    list[str] | None, typer.Option(help="A column whose numbers are only codes. Repeatable.")
]
SavedFile = Annotated[
    Path | None, typer.Option("--save", help="Save the model, as in model.casehard.")
]
Seed = Annotated[int, typer.Option(min=0, max=2**31, help="The seed of all random choices.")]


def typed_number(text: str) -> float:
    from casehard.io import numerals

    value = numerals.parse(text.strip(), "." if "," not in text else None)
    if math.isnan(value):
        raise InputError(f"{text!r} is not a number.")
    return value


def assignments(option: str, texts: Iterable[str] | None, names: Iterable[str]) -> dict[str, str]:
    """From NAME=VALUE, with the names spelt as in `names`."""
    pairs = [text.rpartition("=") for text in texts or ()]
    for _, equals, value in pairs:
        if not equals:
            raise InputError(f"{option} {value!r} is not like NAME=VALUE.")
    with place(option):
        return {spelt(name, names): value.strip() for name, _, value in pairs}


def spelt(name: str, names: Iterable[str]) -> str:
    """The one of `names` that is meant, as a table's columns are matched."""
    import numpy as np

    from casehard.io.table import Table

    return Table(dict.fromkeys(names, ()), np.arange(0), "").find(name.strip())


CalibrationFile = Annotated[
    Path | None, typer.Option("--calibration", help="A furnace's calibration, from calibrate.")
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
]
