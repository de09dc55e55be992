"""Results go to standard output; progress and messages go to standard error."""

import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from casehard.io.export import json_text
from casehard.report.document import Block, Caution, Section, Table

_SECONDS_BETWEEN_LINES = 5


def _inert(text: str) -> str:
    """Without the control characters by which a name from a file could steer the terminal."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", "?", text)


def message(text: str) -> None:
    print(_inert(text), file=sys.stderr)


def show(as_json: bool, data: Callable[[], Any], blocks: Callable[[], Iterable[Block]]) -> None:
    if as_json:
        print(json_text(data()))
    else:
        print_blocks(blocks())


def flattened(sections: Iterable[Section]) -> Iterator[Block]:
    for section in sections:
        yield from (section.title, *section.blocks)


def print_blocks(blocks: Iterable[Block]) -> None:
    """Pictures are left out. Lines are never cut, so that the output can be piped."""
    paragraphs = []
    for block in blocks:
        if isinstance(block, Table):
            paragraphs.append("\n".join(_table_lines(block)))
        elif isinstance(block, Caution):
            paragraphs.append(f"Caution: {block.text}")
        elif isinstance(block, str) and block:
            paragraphs.append(block)
    print(_inert("\n\n".join(paragraphs)))


def _table_lines(table: Table) -> Iterator[str]:
    rows = [table.header, *table.rows] if table.header else list(table.rows)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    pads = [str.rjust if table.is_numeric(column) else str.ljust for column in range(len(widths))]
    if table.header:
        rows.insert(1, ["-" * width for width in widths])
    for row in rows:
        yield "  ".join(
            pad(cell, width) for pad, cell, width in zip(pads, row, widths, strict=True)
        ).rstrip()


@contextmanager
def progress(label: str) -> Iterator[Callable[[float], None]]:
    """A bar on a terminal, and a line now and then in a log. Brief work shows nothing."""
    with ExitStack() as stack:
        bar: Any = None
        due = time.monotonic() + 0.3

        def report(fraction: float) -> None:
            nonlocal bar, due
            if time.monotonic() < due:
                return
            if not sys.stderr.isatty():
                message(f"{label}: {100 * fraction:.0f} %")
                due = time.monotonic() + _SECONDS_BETWEEN_LINES
                return
            if bar is None:
                from rich.console import Console
                from rich.progress import Progress

                bar = stack.enter_context(Progress(console=Console(stderr=True), transient=True))
                bar.add_task(label, total=1)
            bar.update(bar.task_ids[0], completed=fraction)

        yield report
