"""Renders sections as one self-contained HTML page."""

import base64
import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from casehard._support.errors import choice, place
from casehard._support.files import atomic_path, write_text
from casehard._support.types import PathLike
from casehard._support.version import __version__
from casehard.report.document import Picture, Section


def page_html(title: str, sections: Sequence[Section], template: str = "page.html") -> str:
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["kind"] = lambda block: type(block).__name__
    environment.filters["png"] = _encoded_png
    return environment.get_template(template).render(
        title=title, sections=sections, version=__version__
    )


def write_page(path: PathLike, title: str, sections: Sequence[Section]) -> None:
    write_text(path, page_html(title, sections))


def write_picture(path: PathLike, picture: Picture) -> None:
    with place(path):
        kind = choice("kind of picture", Path(path).suffix.lower(), (".png", ".svg", ".pdf"))
    with atomic_path(path) as partial:
        _save(picture, partial, kind[1:])


def _encoded_png(picture: Picture) -> str:
    buffer = io.BytesIO()
    _save(picture, buffer, "png")
    return base64.b64encode(buffer.getvalue()).decode()


def _save(picture: Picture, target: Any, kind: str) -> None:
    # Not through pyplot, which keeps global state and may want a screen.
    from matplotlib.figure import Figure

    figure = Figure(figsize=picture.inches, layout="constrained")
    picture.draw(figure)
    figure.savefig(
        target, format=kind, dpi=150, metadata={"Software": None} if kind == "png" else None
    )
