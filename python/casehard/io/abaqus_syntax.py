"""Splits an Abaqus input file into keyword blocks."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from casehard._support.errors import InputError, place
from casehard._support.files import existing_file
from casehard.io.text import read_text

MOST_MEGABYTES = 300
MOST_FILES = 100
# A keyword's line goes on after its last comma only if more options follow.
_MORE_OPTIONS = re.compile(r"[a-z][\w ]*=|(generate|internal|unsorted) *(,|$)", re.IGNORECASE)


@dataclass
class Block:
    keyword: str  # in lower case, without spaces
    options: dict[str, str]
    where: str
    lines: list[str] = field(default_factory=list)

    def option(self, name: str) -> str:
        if not self.options.get(name):
            raise InputError(f"*{self.keyword} needs {name}=.")
        return self.options[name]

    def rows(self) -> Iterator[list[str]]:
        for line in self.lines:
            yield [cell.strip().strip('"') for cell in line.rstrip(", \t").split(",")]


def read_blocks(file: Path) -> list[Block]:
    blocks = [Block("start", {}, "line 1")]
    _append_file(file, blocks, [file.resolve()])
    return blocks


def _append_file(file: Path, blocks: list[Block], opened: list[Path]) -> None:
    lines = [line.strip() for line in read_text(file).splitlines()]
    for number, line in enumerate(lines, start=1):
        if not line or line.startswith("**"):
            continue
        if not line.startswith("*"):
            blocks[-1].lines.append(line)
            continue
        for index in range(number, len(lines)):
            if not (line.endswith(",") and _MORE_OPTIONS.match(lines[index])):
                break
            line, lines[index] = line + lines[index], ""
        keyword, *options = line[1:].split(",")
        pairs = (option.partition("=") for option in options)
        block = Block(
            keyword.replace(" ", "").lower(),
            {name.strip().lower(): value.strip().strip('"') for name, _, value in pairs},
            f"line {number}" if file.resolve() == opened[0] else f"{file.name}, line {number}",
        )
        if block.keyword != "include":
            blocks.append(block)
        if block.keyword in ("include", "node", "element") and "input" in block.options:
            with place(f"{block.where}, {block.options['input']}"):
                _append_file(_included(file, block.options["input"], opened), blocks, opened)


def _included(parent: Path, name: str, opened: list[Path]) -> Path:
    file = (parent.parent / name.replace("\\", "/")).resolve()
    if not file.is_relative_to(opened[0].parent):
        raise InputError("an included file must lie in the main file's folder, or below it.")
    if file in opened or len(opened) >= MOST_FILES:
        raise InputError(f"a file is included twice, or more than {MOST_FILES} are.")
    opened.append(file)
    return existing_file(file, MOST_MEGABYTES)
