"""Numbers as people write them: 1.5, 1,5, 1,234.5, 1.234,5 and 1 234,5."""

import math
import re
import unicodedata
from collections.abc import Iterable

_GROUPING_SPACE = re.compile(r"(?<=\d)[ '’](?=\d{3}(?!\d))")
# 1,234 and 1.234 can each be a thousand and more, or one and a bit.
_AMBIGUOUS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_BY_DECIMAL_MARK = {
    ".": re.compile(r"[+-]?(?:(?:\d+|[1-9]\d{0,2}(?:,\d{3})+)(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?"),
    ",": re.compile(r"[+-]?(?:(?:\d+|[1-9]\d{0,2}(?:\.\d{3})+)(?:,\d*)?|,\d+)(?:[eE][+-]?\d+)?"),
}


def _tidy(cell: str) -> str:
    if not cell.isascii():
        cell = unicodedata.normalize("NFKC", cell).replace("−", "-")
    return _GROUPING_SPACE.sub("", cell.removesuffix("%").rstrip())


def possible_marks(cell: str) -> list[str]:
    """The decimal marks under which the cell is a number."""
    text = _tidy(cell)
    return [mark for mark, pattern in _BY_DECIMAL_MARK.items() if pattern.fullmatch(text)]


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark that these cells prove, if they prove just one."""
    proven = {marks[0] for cell in set(cells) if len(marks := possible_marks(cell)) == 1}
    return proven.pop() if len(proven) == 1 else None


def is_ambiguous(cell: str) -> bool:
    return _AMBIGUOUS.fullmatch(_tidy(cell)) is not None


def parse(cell: str, mark: str | None) -> float:
    """NaN if the cell is no finite number, or is ambiguous and `mark` is None."""
    marks = possible_marks(cell)
    own = mark if is_ambiguous(cell) else next(iter(marks), None)
    if own is None:
        return math.nan
    value = float(_tidy(cell).replace("," if own == "." else ".", "").replace(",", "."))
    return value if math.isfinite(value) else math.nan
