"""What every trainer of a network shares: the rows, the history and the reasons to stop."""

import time
from dataclasses import dataclass, field

import numpy as np

from casehard._support.native import core
from casehard._support.types import Floats, Progress

_MONITORED_ROWS = 20_000
_LEAST_GRADIENT = 1e-10


class Finished(Exception):
    """Carries the reason for stopping out of a trainer."""


@dataclass
class Training:
    """The table's first `rows` rows train; the `held_out` after them validate. Losses are scaled."""

    objective: core.Trainer
    rows: int
    held_out: int
    outputs: int
    sampled: bool
    max_iter: float
    max_time: float
    started: float
    goal: float
    patience: int
    rng: np.random.Generator
    progress: Progress
    weights: Floats
    """The best so far."""
    history: list[tuple[float, float, float]] = field(default_factory=list)
    """Seconds, training loss and validation loss."""
    _best: tuple[float, int] = (np.inf, 0)

    def gradient(self, weights: Floats) -> tuple[float, Floats]:
        return self.objective.gradient(weights, 0, self.rows)

    def record(self, weights: Floats, loss: float, gradient_size: float = np.inf) -> float:
        """Ends an iteration, and returns the monitored loss. Raises `Finished` when it is the last."""
        monitored = loss
        if self.held_out or self.sampled:
            rows = (
                (self.rows, self.held_out)
                if self.held_out
                else (0, min(self.rows, _MONITORED_ROWS))
            )
            monitored = float(self.objective.losses(weights[None], *rows)[0])
        seconds = time.monotonic() - self.started
        last_iteration = seconds - (self.history[-1][0] if self.history else seconds)
        self.history.append((seconds, loss, monitored if self.held_out else np.nan))
        count = len(self.history)
        if monitored < self._best[0]:
            self.weights, self._best = weights.copy(), (monitored, count)
        if self.progress:
            self.progress(min(1, max(count / self.max_iter, seconds / self.max_time)))

        if loss <= self.goal:
            raise Finished(f"goal: the scaled loss {loss:.3g} is at most {self.goal:.3g}")
        if gradient_size <= _LEAST_GRADIENT:
            raise Finished(f"gradient: its size {gradient_size:.3g} is at most {_LEAST_GRADIENT:g}")
        if count - self._best[1] >= self.patience:
            kind = "validation" if self.held_out else "stalled"
            raise Finished(
                f"{kind}: no gain in {self.patience} iterations; iteration {self._best[1]} is kept"
            )
        if count >= self.max_iter:
            raise Finished(f"max_iter: {count} iterations are done")
        if seconds + last_iteration >= self.max_time:
            raise Finished(f"max_time: {seconds:.3g} of {self.max_time:g} s are used")
        return monitored
