"""The one reader of CSV, TSV and Excel tables."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, islice, zip_longest
from pathlib import Path

import numpy as np

from casehard._support.errors import (
    LARGEST_VALUE,
    InputError,
    choice,
    optional_module,
    place,
    unknown,
)
from casehard._support.files import existing_file
from casehard._support.types import Booleans, Floats, Integers, PathLike
from casehard.io import numerals
from casehard.io.text import read_text

MOST_MEGABYTES = 300
MOST_COLUMNS = 2000
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods")
_HEAD = 200  # rows in which the separator and the header are looked for
_TIME = re.compile(r"\d+:\d\d|\d+[-/.]\d+[-/.]\d+|\d+ \w{3,9} \d{4}")
_UNIT = re.compile(
    r"[\[(].*[\])]|[-–]?|[^ ]*[°%/][^ ]*|deg ?[cf]?|[hms:]{3,8}|units?|text|date|"
    r"h|hrs?|min|sec|[mµμunk]?[msgnavwj]|in|[cfk]|k?hz|rpm|[mk]?pa|bar|hv|hrc|pcs",
    re.IGNORECASE,
)
_SUMMARY = re.compile(
    r"((grand )?(totals?|sum|summe|mean|average|avg|m(in|ax)(imum)?)|end of \w+)[.:]?",
    re.IGNORECASE,
)

Row = tuple[int, list[str]]  # the row's number in the file, and its cells


def plain_name(name: str) -> str:
    """A column's name without letter case or spacing."""
    return re.sub(r"[\s_]+", " ", unicodedata.normalize("NFKC", name)).strip().casefold()


@dataclass(frozen=True, eq=False)
class Table:
    """Cells as text, by column. `rows` holds each row's number in the file, for messages."""

    columns: dict[str, Sequence[str]]
    rows: Integers
    separator: str  # empty for a workbook
    notes: list[str] = field(default_factory=list)
    _numbers: dict[str, Floats] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.rows)

    def lookup(self, name: str) -> str | None:
        """The column of this name, whatever its case, with or without a unit in brackets."""
        if name in self.columns:
            return name
        for key in (plain_name, lambda text: re.sub(r" ?[\[(].*[\])]$", "", plain_name(text))):
            matches = [column for column in self.columns if key(column) == plain_name(name)]
            if len(matches) == 1:
                return matches[0]
        return None

    def find(self, name: str) -> str:
        if (column := self.lookup(name)) is None:
            raise unknown("column", name, self.columns)
        return column

    def numeric_share(self, column: str) -> float:
        """Of the cells that are not empty."""
        cells = [cell for cell in self.columns[column][:2000] if cell]
        return sum(bool(numerals.possible_marks(cell)) for cell in cells) / max(len(cells), 1)

    def numbers(self, column: str, *, needed: Booleans | bool = True) -> Floats:
        """A cell that is no number is an error where `needed` is true, and NaN elsewhere."""
        if column not in self._numbers:
            self._numbers[column] = self._parsed(self.columns[column])
        usable = np.abs(self._numbers[column]) <= LARGEST_VALUE
        if (bad := ~usable & needed).any():
            index = int(bad.argmax())
            raise self.cell_error(index, column, _why_no_number(self.columns[column][index]))
        return np.where(usable, self._numbers[column], np.nan)

    def _parsed(self, cells: Sequence[str]) -> Floats:
        if self._table_mark == "." and "_" not in "".join(cells):
            with suppress(ValueError):
                return np.fromiter(map(float, cells), float, len(cells))
        mark = numerals.decimal_mark(cells) or self._table_mark
        in_workbook = mark == "," and self.separator == ""  # its own numbers have points
        parsed = {
            cell: numerals.parse(cell, "." if in_workbook and "." in cell else mark)
            for cell in set(cells)
        }
        return np.array([parsed[cell] for cell in cells])

    def cell_error(self, index: int, column: str, fault: str) -> InputError:
        return InputError(f"row {self.rows[index]}, column {column!r}: {fault}")

    @cached_property
    def _table_mark(self) -> str | None:
        sample = list(chain.from_iterable(cells[:1000] for cells in self.columns.values()))
        mark = numerals.decimal_mark(sample)
        # Without proof, points are decimal, except where semicolons suggest decimal commas.
        doubtful = self.separator == ";" or any(
            "," in c and numerals.is_ambiguous(c) for c in sample
        )
        return mark or (None if doubtful else ".")


def _why_no_number(cell: str) -> str:
    if not cell:
        return "the cell is empty. Fill it in, or delete the row."
    if numerals.is_ambiguous(cell):
        return (
            f"{cell!r} could have a decimal mark or a thousands separator. Drop that, or add a "
            "decimal."
        )
    return f"{cell[:60]!r} is not a number."


def read_table(path: PathLike, sheet: str | None = None) -> Table:
    """Finds the separator and the header; skips titles, empty rows and a closing total."""
    with place(path):
        file = existing_file(path, MOST_MEGABYTES)
        if file.suffix.lower() in _WORKBOOKS:
            return _workbook_table(file, sheet)
        text = read_text(file)
        try:
            separator = _separator(text[:200_000])
            return _table(_csv_rows(text, separator), separator)
        except csv.Error as error:
            raise InputError(
                f"this is not a readable table: {error}. Is a quote left open?"
            ) from None


def _csv_rows(text: str, separator: str) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    for cells in reader:
        cells = list(map(str.strip, cells))
        if any(cells) and not cells[0].startswith("```"):
            if "\n" in cells[-1] and cells[-1].count(separator) > 1:
                raise csv.Error(f"a cell swallows the rows up to {reader.line_num}")
            yield reader.line_num, cells


def _separator(text: str) -> str:
    """Commas come last, since they may be decimal marks."""
    for separator in "\t;|":
        lines = [line for line in text.splitlines()[:_HEAD] if line.strip(" \t,")]
        unquoted = (re.sub(r'"[^"]*"', "", line).strip() for line in lines)
        if sum(separator in line for line in unquoted) > len(lines) / 2:
            return separator
    return ","


def _workbook_table(file: Path, sheet: str | None) -> Table:
    calamine = optional_module("python_calamine", "excel")
    tables, failures = {}, []
    try:
        book = calamine.CalamineWorkbook.from_path(str(file))
        for name in (
            book.sheet_names if sheet is None else [choice("sheet", sheet, book.sheet_names)]
        ):
            grid = book.get_sheet_by_name(name, load_merged_cells=False).to_python(
                skip_empty_area=False
            )
            rows = ((n, list(map(_cell_text, row))) for n, row in enumerate(grid, start=1))
            try:
                tables[name] = _table(((n, cells) for n, cells in rows if any(cells)), "")
            except InputError as error:
                failures.append(error)
    except calamine.CalamineError as error:
        raise InputError(f"this is not a readable workbook: {error}.") from None
    if len(tables) > 1:
        raise InputError(
            f"several sheets hold a table: {', '.join(tables)}. Choose one with `sheet`."
        )
    if not tables:
        raise failures[0] if failures else InputError("the workbook has no sheets.")
    return next(iter(tables.values()))


def _cell_text(value: object) -> str:
    if hasattr(value, "total_seconds"):
        minutes, seconds = divmod(value.total_seconds(), 60)
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}"
    return repr(value).removesuffix(".0") if isinstance(value, float) else str(value).strip()


def _count_values(cells: list[str]) -> int:
    return sum(bool(numerals.possible_marks(cell) or _TIME.match(cell)) for cell in cells)


def _header(head: list[Row]) -> tuple[list[str], int]:
    """The column names, and how many rows they and the titles above them take."""
    filled = [sum(map(bool, cells)) for _, cells in head]
    values = [_count_values(cells) for _, cells in head]
    if not any(values):
        raise InputError("there are no rows of numbers. Units belong in the column names.")
    width = Counter(n for n, v in zip(filled[::-1], values[::-1], strict=True) if v).most_common(1)[
        0
    ][0]
    data = [i for i, v in enumerate(values) if v >= min(2, max(values))]
    wordy = [
        i for i in range(data[-1]) if not values[i] and filled[i] >= min(width, max(2, width / 2))
    ]
    if not wordy:
        raise InputError(f"there is no row of column names above row {head[data[0]][0]}.")
    # A title can hold numbers too, as in "Furnace, 3, Load, 4711".
    first_data = next(i for i in data if i > wordy[0])
    candidates = [i for i in wordy if i < first_data]
    last = candidates[-1]
    if last - 1 in candidates and all(_UNIT.fullmatch(cell) for cell in head[last][1]):
        last -= 1
    names = head[last][1]
    units = head[last + 1][1]
    if values[last + 1] or not all(_UNIT.fullmatch(cell) for cell in units):
        return names, last + 1
    units = [unit.strip("[]()-–") for unit in units]
    return [
        f"{n} ({u})" if n and u and not n.rstrip("])").endswith((f"({u}", f"[{u}")) else n
        for n, u in zip_longest(names, units, fillvalue="")
    ], last + 2


def _table(rows: Iterator[Row], separator: str) -> Table:
    head = list(islice(rows, _HEAD))
    if any(len(cells) > MOST_COLUMNS for _, cells in head):
        raise InputError(f"there are more than {MOST_COLUMNS:,} columns.")
    names, skipped = _header(head)
    while not names[-1]:
        names = names[:-1]
    numbers, by_position = _transposed(chain(head[skipped:], rows), len(names), separator)
    notes = []
    while len(numbers) > 1 and _SUMMARY.fullmatch(
        label := next(c[-1] for c in by_position if c[-1])
    ):
        if any(label in column[:-1] for column in by_position):
            break  # a factor's level, such as "max"
        notes.append(f"Row {numbers.pop()} ({label}) is a summary, and is left out.")
        for column in by_position:
            column.pop()

    columns: dict[str, Sequence[str]] = {}
    for position, (name, column) in enumerate(zip(names, by_position, strict=True)):
        name = unicodedata.normalize("NFC", " ".join(name.split()))
        if name in columns:
            raise InputError(f"two columns are named {name!r}.")
        if name or any(column):
            columns[name or f"column {position + 1}"] = column
    return Table(columns, np.array(numbers), separator, notes)


def _transposed(
    rows: Iterator[Row], width: int, separator: str
) -> tuple[list[int], list[list[str]]]:
    """The rows' numbers, and the columns. Keeping a list for each row would keep the collector busy."""
    numbers, cells = [], []
    for number, row in rows:
        if len(row) != width:
            if any(row[width:]):
                hint = " Are there decimal commas between separating commas?" * (separator == ",")
                raise InputError(
                    f"row {number} has more cells than the {width} column names.{hint}"
                )
            row = (row + [""] * width)[:width]
        numbers.append(number)
        cells += row
    return numbers, [cells[position::width] for position in range(width)]
