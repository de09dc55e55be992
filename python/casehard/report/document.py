"""The blocks of a report. All text in them is plain, never markup."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Table:
    """With an empty header, rows are pairs of a name and a value."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]

    def is_numeric(self, column: int) -> bool:
        cells = (row[column].lstrip("+-−<") for row in self.rows)
        return bool(self.header) and column > 0 and any(cell[:1].isdigit() for cell in cells)


@dataclass(frozen=True)
class Picture:
    caption: str
    draw: Callable[["Figure"], object]
    inches: tuple[float, float] = (7.0, 3.4)


@dataclass(frozen=True)
class Caution:
    text: str


Block: TypeAlias = str | Table | Picture | Caution


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


def fixed(value: float | None, decimals: int = 3) -> str:
    return "–" if value is None or math.isnan(value) else f"{value:.{decimals}f}"


def depth_text(depth: float, status: str) -> str:
    return status if math.isnan(depth) else fixed(depth) + f" ({status})" * (status != "ok")
