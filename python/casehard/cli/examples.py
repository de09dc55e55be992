from importlib import resources
from pathlib import Path
from typing import Annotated

import typer

from casehard._support.files import atomic_path, make_folder
from casehard.cli.options import AsJson
from casehard.cli.output import show


def examples(
    folder: Annotated[Path, typer.Argument(metavar="[FOLDER]", help="Where to put them.")] = Path(
        "examples"
    ),
    as_json: AsJson = False,
) -> None:
    """Copy the example jobs and tables into a folder. Files that are there already stay."""
    make_folder(folder)
    sources = {
        folder / source.name: source
        for source in (resources.files("casehard") / "examples").iterdir()
    }
    for target, source in sources.items():
        if not target.exists():
            with atomic_path(target) as partial:
                partial.write_bytes(source.read_bytes())
    names = sorted(map(str, sources))
    show(as_json, lambda: {"files": names}, lambda: ["\n".join(names)])
