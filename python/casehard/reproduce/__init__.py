"""The four source papers' figures beside ours. Each module's `run` gives the sections of a report."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from casehard._support.types import Progress

T = TypeVar("T")


@dataclass(frozen=True)
class Study:
    """`full` takes ten times as long, with more repeats; by default a study takes minutes."""

    full: bool = False
    progress: Progress = None
    pace: float = 1.0
    """Multiplies every time budget."""
    llm: Any = None
    """An LLMRegressor, for the bearing paper."""

    def seconds(self, usual: float) -> float:
        return usual * self.pace * (10 if self.full else 1)

    def through(self, items: Sequence[T], start: float, end: float) -> Iterator[T]:
        """The items, while progress moves from `start` to `end`."""
        for count, item in enumerate(items):
            if self.progress:
                self.progress(start + (end - start) * count / len(items))
            yield item
