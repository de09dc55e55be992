"""A log's clock times, dates or elapsed times, as hours."""

import re
import warnings
from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from casehard._support.errors import InputError
from casehard._support.types import Floats
from casehard.io.table import Table

CLOCK = re.compile(
    r"(\d+):([0-5]\d)(?::([0-5]\d(?:[.,]\d+)?))?\s*(?:([ap])\.?m\.?)?", re.IGNORECASE
)
_SPREADSHEET_DAYS = (25_000, 80_000)  # 1968 to 2119
_UNIX_SECONDS = (1e9, 4e9)  # 2001 to 2096


def clock_hours(table: Table, column: str) -> Floats:
    """From h:mm or h:mm:ss, with or without AM and PM; or m:ss, if the name says minutes."""
    units = set(re.findall("[a-z]+", column.lower()))
    in_minutes = units & {"m", "mm", "min", "mins", "minutes"} and not (
        units & {"h", "hh", "hr", "hrs", "hour", "hours"}
    )
    hours = np.empty(len(table))
    for index, cell in enumerate(table.columns[column]):
        if not (match := CLOCK.fullmatch(cell)):
            raise table.cell_error(index, column, f"{cell!r} is not a time such as 13:45:00.")
        hour, minute, second, half = match.groups()
        if in_minutes and second is None:
            hour, minute, second = "0", hour, minute
        whole = float(hour) % 12 + 12 * (half in "pP") if half else float(hour)
        hours[index] = whole + int(minute) / 60 + float((second or "0").replace(",", ".")) / 3600
    return hours


def log_hours(table: Table, column: str, hours_per_unit: float | None, dates: str | None) -> Floats:
    """`dates` names a second column, which holds the day of each clock time."""
    cells = table.columns[column]
    if table.numeric_share(column) > 0.5:
        values = table.numbers(column)
        if hours_per_unit is not None:
            return np.asarray(values * hours_per_unit)
        first, last = values.min(), values.max()
        serial = _SPREADSHEET_DAYS[0] < first and last < min(_SPREADSHEET_DAYS[1], first + 40)
        if serial and (values % 1).any():
            return np.asarray(24 * (values - first))
        if _UNIX_SECONDS[0] < first and last < _UNIX_SECONDS[1]:
            return np.asarray((values - first) / 3600)
        raise InputError(
            f"column {column!r} has no unit. Name it, as in '{column} (min)': h, min or s."
        )
    if not CLOCK.fullmatch(cells[0]):
        return _date_hours(table, column, cells)
    hours = clock_hours(table, column)
    if dates is not None:
        days = list(accumulate(table.columns[dates], _own_or_above))
        return _date_hours(table, dates, days, hours)
    if hours.max() >= 24:
        return hours
    steps = np.diff(hours)
    newest_first = np.sign(steps).sum() < 0
    past_midnight = np.cumsum(np.round(steps / 24 * (1 if newest_first else steps < 0)))
    return np.asarray(hours - 24 * np.r_[0, past_midnight])


def _own_or_above(above: str, cell: str) -> str:
    return cell or above


def _date_hours(
    table: Table, column: str, cells: Sequence[str], clock: Floats | float = 0.0
) -> Floats:
    """Of day-first and month-first, the reading under which the run is the shorter.

    They differ only across midnight, where the wrong one jumps by a month.
    """
    import pandas as pd
    from pandas.tseries.api import guess_datetime_format

    # A workbook drops the time at midnight, and the fraction at a whole second.
    is_iso = re.match(r"\d{4}[-/.]", cells[0]) is not None
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        guesses = [guess_datetime_format(cells[0], dayfirst=first) for first in (True, False)]
    formats = (
        ["ISO8601"] if is_iso and not re.search("[a-z]{2}", cells[0], re.I) else guesses[is_iso:]
    )
    readings = []
    for form in dict.fromkeys(form or "mixed" for form in formats):
        for day_first in (True, False) if form == "mixed" else (False,):
            times = pd.to_datetime(
                pd.Series(cells), format=form, errors="coerce", utc=True, dayfirst=day_first
            )
            readings.append((times - times.min()).dt.total_seconds().to_numpy() / 3600 + clock)
    best = min(readings, key=lambda hours: (np.isnan(hours).sum(), np.ptp(np.nan_to_num(hours))))
    if (unread := np.isnan(best)).any():
        index = int(unread.argmax())
        like = f"the first row's, {cells[0]!r}" if index else "2027-01-31 13:45:00"
        raise table.cell_error(index, column, f"{cells[index]!r} is not a date like {like}.")
    rivals = [
        hours for hours in readings if not np.isnan(hours).any() and not np.allclose(hours, best)
    ]
    if rivals and np.abs(np.diff(best)).max() > 24:
        index = int(np.abs(np.diff(best)).argmax()) + 1
        fault = f"{cells[index]!r} is ambiguous: day or month first? Write dates as 2027-01-31."
        raise table.cell_error(index, column, fault)
    return np.asarray(best)


def check_gaps(table: Table, column: str, hours: Floats, max_gap_minutes: float | None) -> None:
    """By default a gap is over five minutes, and ten times the log's usual step."""
    minutes = 60 * np.abs(np.diff(hours))
    if not minutes.any():
        return
    if max_gap_minutes is None:
        max_gap_minutes = max(5, 10 * float(np.quantile(minutes[minutes > 0], 0.7, method="lower")))
    if (gaps := minutes > max_gap_minutes + 1e-6).any():
        index, cells = int(gaps.argmax()), table.columns[column]
        raise table.cell_error(
            index + 1,
            column,
            f"the log has a gap of {minutes[index]:.0f} minutes, from {cells[index]} to "
            f"{cells[index + 1]}. To bridge it with a straight line, set max_gap_minutes.",
        )
