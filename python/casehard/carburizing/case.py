"""Where a profile crosses a level, and what it means when it does not."""

import warnings
from typing import NamedTuple

import numpy as np

from casehard._support.errors import CaseWarning, InputError
from casehard._support.types import Floats, Strings

MEANINGS = {
    "ok": "has an ordinary case",
    "decarburized": (
        "has a decarburized skin: the surface is below {level}, and the case lies under it"
    ),
    "soft skin": "is softer than {level} at the surface, and harder under it",
    "through": ("has a case right through: it is at or above {level} in the middle of the section"),
    "not reached": "never reaches {level}",
}


class NoCaseDepth(InputError):
    """The profile does not cross the level. `status` is "through" or "not reached"."""

    def __init__(self, message: str, status: str = "") -> None:
        super().__init__(message)
        self.status = status


class Case(NamedTuple):
    """The deepest crossing, NaN if there is none, and a status from `MEANINGS`."""

    depth: float
    status: str


class Cases(NamedTuple):
    """As `Case`, for many profiles."""

    depth: Floats
    status: Strings


def deepest_crossings(depth: Floats, values: Floats, level: float) -> Cases:
    """For profiles along the last axis."""
    depth = np.broadcast_to(depth, values.shape)
    above = values >= level
    last = np.minimum(values.shape[-1] - 1 - above[..., ::-1].argmax(axis=-1), values.shape[-1] - 2)
    pair = last[..., None] + [0, 1]
    near, far = np.moveaxis(np.take_along_axis(depth, pair, axis=-1), -1, 0)
    high, low = np.moveaxis(np.take_along_axis(values, pair, axis=-1), -1, 0)
    through, reached = above[..., -1], above.any(axis=-1)
    drop = np.where(reached & ~through, high - low, np.nan)
    status = np.select(
        [through, ~reached, ~above[..., 0]], ["through", "not reached", "decarburized"], "ok"
    )
    return Cases(near + (far - near) * (high - level) / drop, status)


def required_depth(case: Case, where: str, level: str) -> float:
    """The depth, with anything but an ordinary case named by an error or a warning."""
    message = f"{where} {MEANINGS[case.status].format(level=level)}."
    if case.status in ("through", "not reached"):
        raise NoCaseDepth(message, case.status)
    if case.status != "ok":
        warnings.warn(message, CaseWarning, stacklevel=3)
    return case.depth


def named_depths(cases: Cases, level: str) -> Floats:
    """The depths, with a warning for each kind of case that is not ordinary."""
    for status in np.unique(cases.status[cases.status != "ok"]):
        rows = np.flatnonzero(cases.status == status)
        message = f"row {rows[0]} ({len(rows)} in all) {MEANINGS[status].format(level=level)}."
        warnings.warn(message, CaseWarning, stacklevel=3)
    return cases.depth
