"""Condenses a furnace log into a few holds and ramps.

Each stage is the least-squares line through its rows, so noise averages out and the time integrals
of temperature and potential are kept. A stage is split while its residual could move the result.
"""

from typing import Any

import numpy as np

from casehard._support.errors import InputError, finite_array, float_array, place
from casehard._support.types import Floats, Integers
from casehard.carburizing.recipe import (
    EXCHANGE_CELSIUS,
    HIGHEST_CELSIUS,
    HIGHEST_POTENTIAL,
    Stage,
    checked_celsius,
    checked_potential,
)

_BINS = 3000
# Puts temperature and potential on one scale: 1 °C moves the result about as 0.003 %C does.
_SCALE = np.array([0.003, 1.0])
_MEAN_RESIDUAL = 0.002  # %C
# A residual's running integral R, in %C·s, moves the final surface by beta R / √(π D t), where t is
# the time left. This factor on √t keeps that near 0.0005 %C.
_LATE_RESIDUAL = 0.02


def stages_from_log(
    hours: Any, celsius: Any, potential: Any, rows: Integers | None = None
) -> list[Stage]:
    """Values move linearly between rows. Below 750 °C the potential is ignored, and may be NaN."""
    seconds, signals = _checked(hours, celsius, potential, rows)
    edges, means = _binned(seconds, signals * _SCALE)
    stages: list[Stage] = []
    pending = [(0, len(means))]
    while pending:
        first, last = pending.pop()
        times, values = edges[first : last + 1], means[first:last]
        ends = _close_line(times, values, edges[-1])
        if ends is None:
            split = first + _best_split(times, values)
            pending += [(split, last), (first, split)]
            continue
        start, end = (
            np.clip(ends / _SCALE, 0, [HIGHEST_CELSIUS, HIGHEST_POTENTIAL]).round(6).tolist()
        )
        if start != end:
            stages.append(Stage(start[0], 0, start[1]))
        stages.append(Stage(end[0], float(times[-1] - times[0]) / 3600, end[1], ramp=start != end))
    return stages


def _checked(
    hours: Any, celsius: Any, potential: Any, rows: Integers | None
) -> tuple[Floats, Floats]:
    times, temperatures = _as_hours(hours), finite_array("celsius", celsius)
    potential = float_array("potential", potential)
    if times.ndim != 1 or not times.shape == temperatures.shape == np.shape(potential):
        raise InputError("hours, celsius and potential must be equally long lists.")
    if len(times) < 2 or not 0 < times[-1] - times[0] <= 100_000:
        raise InputError(
            "a log needs at least two rows, with time running forward by up to 100,000 h."
        )
    numbers = np.arange(len(times)) if rows is None else rows
    if (backward := np.diff(times) < 0).any():
        raise InputError(f"row {numbers[backward.argmax() + 1]}: time runs backward.")
    hot = temperatures >= EXCHANGE_CELSIUS
    in_run = np.maximum.accumulate(hot) & np.maximum.accumulate(hot[::-1])[::-1]
    if (dropout := in_run & (temperatures <= 0)).any():
        raise InputError(
            f"row {numbers[dropout.argmax()]}: the temperature drops to "
            f"{temperatures[dropout][0]:.0f} °C in mid-run, as a failed sensor's does. "
            "Delete such rows."
        )
    potentials = finite_array("potential", np.where(hot, potential, 0))
    for check, values in ((checked_celsius, temperatures), (checked_potential, potentials)):
        for extreme in (values.argmax(), values.argmin()):
            with place(f"row {numbers[extreme]}"):
                check(float(values[extreme]))
    if hot.any():
        potentials[~hot] = np.interp(times[~hot], times[hot], potentials[hot])
    return 3600 * (times - times[0]), np.column_stack([temperatures, potentials])


def _as_hours(times: Any) -> Floats:
    """Dates and time spans would otherwise count in their own unit, be it minutes or nanoseconds."""
    if getattr(getattr(times, "dtype", None), "kind", "") in ("m", "M"):
        stamps = np.ravel(getattr(times, "values", times))
        times = (stamps - stamps[:1]) / np.timedelta64(1, "h")
    return finite_array("hours", times)


def _binned(seconds: Floats, signals: Floats) -> tuple[Floats, Floats]:
    """Bin edges, closest toward the end, and each bin's exact mean of the signals."""
    total = seconds[-1]
    edges = np.r_[np.linspace(0, total, _BINS), total * (1 - np.geomspace(1e-5, 1e-2, 60))]
    edges = np.sort(np.r_[edges, seconds[: len(seconds) * (len(seconds) < _BINS)]])
    edges = edges[np.r_[True, np.diff(edges) > 1e-8 * total]]
    steps = np.diff(seconds)[:, None]
    integrals = np.vstack([[0, 0], np.cumsum(steps * (signals[1:] + signals[:-1]) / 2, axis=0)])
    row = np.clip(np.searchsorted(seconds, edges, side="right") - 1, 0, len(seconds) - 2)
    into = (edges - seconds[row])[:, None]
    slopes = (signals[row + 1] - signals[row]) / np.maximum(steps[row], 1e-300 + into)
    at_edges = integrals[row] + into * (signals[row] + slopes * into / 2)
    return edges, np.diff(at_edges, axis=0) / np.diff(edges)[:, None]


def _close_line(times: Floats, values: Floats, finish: float) -> Floats | None:
    """The values at the start and end of a hold, or else a ramp, that fits closely enough."""
    widths, length = np.diff(times), times[-1] - times[0]
    offsets = ((times[1:] + times[:-1]) / 2 - times[0]) / length - 0.5
    mean = widths @ values / length
    rise = (widths * offsets) @ (values - mean) / max(widths @ offsets**2, 1e-300)
    left = np.maximum(finish - times[1:], 60)
    # Long after a stage, its residual's ups and downs have cancelled.
    late = _LATE_RESIDUAL * np.sqrt(left) * np.maximum(1, 2 * left / length)
    allowed = np.minimum(late, _MEAN_RESIDUAL * max(length, 600))[:, None]
    for slope, share in ((0 * rise, 0.5), (rise, 1.0)):
        residual = np.cumsum(widths[:, None] * (values - mean - offsets[:, None] * slope), axis=0)
        if len(values) == 1 or (np.abs(residual) <= share * allowed).all():
            return np.array([mean - slope / 2, mean + slope / 2])
    return None


def _best_split(times: Floats, values: Floats) -> int:
    """Where two lines explain the most."""

    def explained(edges: Floats, signals: Floats) -> Floats:
        w, t = np.abs(np.diff(edges))[:, None], ((edges[1:] + edges[:-1]) / 2 - edges[0])[:, None]
        terms = (w, w * t, w * t * t, w * signals, w * t * signals)
        weight, st, stt, sy, sty = (np.cumsum(term, axis=0)[:-1] for term in terms)
        spread = stt - st**2 / weight + 1e-9 * stt
        return np.asarray((sy**2 / weight + (sty - st * sy / weight) ** 2 / spread).sum(axis=1))

    centred = values - values.mean(axis=0)
    return 1 + int(
        (explained(times, centred) + explained(times[::-1], centred[::-1])[::-1]).argmax()
    )
