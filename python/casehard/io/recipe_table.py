"""A recipe from a table of stages or from a furnace log."""

import re
import unicodedata
from collections.abc import Mapping

import numpy as np

from casehard._support.errors import InputError, choice, number, place
from casehard._support.types import Floats, PathLike
from casehard.carburizing.furnace_log import stages_from_log
from casehard.carburizing.recipe import EXCHANGE_CELSIUS, Recipe, Stage
from casehard.io.log_times import CLOCK, check_gaps, clock_hours, log_hours
from casehard.io.table import Table, read_table
from casehard.io.units import HOURS, TEMPERATURE_SCALES, to_celsius

_DURATION_WORDS = {"duration", "hold", "soak"}
_LOG_WORDS = {"elapsed", "timestamp", "date", "datetime", "clock"}
# A column takes the first role whose words it has.
_ROLES = {
    "potential": {"potential", "cp", "carbon", "%c", "atmosphere"},
    "flux": {"flux"},
    "temperature": {"temperature", "temp", "celsius", "fahrenheit", "kelvin", "degc", "degf"},
    "ramp": {"ramp"},
    "time": {"time", "hours", "minutes", "seconds", *_DURATION_WORDS, *_LOG_WORDS},
    "kind": {"kind", "type"},
}
_SET_POINT_WORDS = {"set", "setpoint", "sp", "target"}
_YES, _NO = ("1", "x", "y", "yes", "true"), ("", "0", "n", "no", "false")
_FEWEST_LOG_ROWS = 8


def read_recipe(
    path: PathLike,
    *,
    format: str | None = None,
    sheet: str | None = None,
    columns: Mapping[str, str] | None = None,
    max_gap_minutes: float | None = None,
) -> Recipe:
    """Read a table of stages or a furnace log from CSV, TSV or Excel.

    `format` is "stages" or "log"; by default the time column tells. `columns` maps "time",
    "temperature" or "potential" to a column's name, where the header does not make that plain.
    """
    if max_gap_minutes is not None:
        number("max_gap_minutes", max_gap_minutes, 0, 1e6)
    table = read_table(path, sheet)
    with place(path):
        roles = _Roles(table, columns or {})
        is_log = (
            roles.is_log()
            if format is None
            else choice("format", format, ("stages", "log")) == "log"
        )
        return Recipe(_log_stages(roles, max_gap_minutes) if is_log else _listed_stages(roles))


def _words(header: str) -> set[str]:
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", unicodedata.normalize("NFKC", header))
    return set(re.findall(r"%c\b|°|[^\W\d_]+", spaced.lower()))


def _role(header: str) -> str | None:
    words = _words(header)
    if role := next((role for role, known in _ROLES.items() if words & known), None):
        return role
    if "°" in words or ("t" in words and words & TEMPERATURE_SCALES.keys()):
        return "temperature"
    return "time" if words - {"t"} and words - {"t"} <= HOURS.keys() else None


class _Roles:
    """Which column holds what."""

    def __init__(self, table: Table, chosen: Mapping[str, str]) -> None:
        self.table = table
        self.candidates = {role: [c for c in table.columns if _role(c) == role] for role in _ROLES}
        for role, name in chosen.items():
            self.candidates[choice("role", role, _ROLES)] = [table.find(name)]
        self.dates = None
        times = self.candidates["time"]
        days = [column for column in times if _words(column) & _ROLES["time"] == {"date"}]
        if len(days) == 1 and len(times) > 1:
            self.dates = days[0]
            times.remove(days[0])
        if elapsed := [column for column in times if "elapsed" in _words(column)]:
            self.candidates["time"] = elapsed
        self.time = self.required("time")

    def optional(self, role: str) -> str | None:
        found = self.candidates[role]
        found = [column for column in found if not _words(column) & _SET_POINT_WORDS] or found
        if len(found) > 1:
            raise InputError(
                f"columns {', '.join(map(repr, found))} could each be the {role}. "
                f"Choose with columns = {{{role} = {found[0]!r}}}."
            )
        return found[0] if found else None

    def required(self, role: str) -> str:
        if (column := self.optional(role)) is None:
            raise InputError(
                f"none of the columns {', '.join(map(repr, self.table.columns))} is the {role}. "
                f"Rename one, or choose with columns = {{{role} = '...'}}."
            )
        return column

    @property
    def hours_per_unit(self) -> float | None:
        units = {HOURS[word] for word in _words(self.time) & HOURS.keys()}
        return units.pop() if len(units) == 1 else None

    def celsius(self) -> Floats:
        column = self.required("temperature")
        scales = {TEMPERATURE_SCALES[word] for word in _words(column) & TEMPERATURE_SCALES.keys()}
        return to_celsius(
            self.table.numbers(column), scales.pop() if len(scales) == 1 else "celsius"
        )

    def time_values(self) -> Floats:
        is_clock = CLOCK.fullmatch(self.table.columns[self.time][0])
        return clock_hours(self.table, self.time) if is_clock else self.table.numbers(self.time)

    def is_log(self) -> bool:
        words, first = _words(self.time), self.table.columns[self.time][0]
        if words & _DURATION_WORDS or self.candidates["kind"] or self.candidates["ramp"]:
            return bool(words & _LOG_WORDS)
        is_date = self.table.numeric_share(self.time) < 0.5 and not CLOCK.fullmatch(first)
        if words & _LOG_WORDS or self.dates or is_date:
            return True
        values = self.time_values()
        steps = np.diff(values)
        if len(values) >= _FEWEST_LOG_ROWS:
            return bool(min((steps < 0).mean(), (steps > 0).mean()) < 0.15 and steps.any())
        rising = len(steps) > 0 and (steps >= 0).all()
        if rising and values[0] == 0:
            return True
        numbered = any(
            _words(column) & {"stage", "step", "segment"} for column in self.table.columns
        )
        if (rising or CLOCK.fullmatch(first)) and "time" in words and not numbered:
            raise InputError(
                f"column {self.time!r} could hold each stage's duration or the running time. "
                "Name it 'duration' or 'elapsed', or set format to 'stages' or 'log'."
            )
        return False


def _log_stages(roles: _Roles, max_gap_minutes: float | None) -> list[Stage]:
    table = roles.table
    hours = log_hours(table, roles.time, roles.hours_per_unit, roles.dates)
    check_gaps(table, roles.time, hours, max_gap_minutes)
    celsius = roles.celsius()
    potential = table.numbers(roles.required("potential"), needed=celsius >= EXCHANGE_CELSIUS)
    order = slice(None, None, -1 if (np.diff(hours) <= 0).all() else 1)  # newest first
    return stages_from_log(hours[order], celsius[order], potential[order], table.rows[order])


def _listed_stages(roles: _Roles) -> list[Stage]:
    table = roles.table
    unit = 1.0 if CLOCK.fullmatch(table.columns[roles.time][0]) else roles.hours_per_unit
    if unit is None:
        raise InputError(
            f"column {roles.time!r} has no unit. Name it, as in '{roles.time} (h)': h, min or s."
        )

    def words(role: str) -> list[str]:
        column = roles.optional(role)
        return [cell.lower() for cell in table.columns[column]] if column else [""] * len(table)

    def numbers(role: str) -> list[float | None]:
        if (column := roles.optional(role)) is None:
            return [None] * len(table)
        given = np.array([cell not in ("", "-", "–") for cell in table.columns[column]])
        return [None if np.isnan(v) else v for v in table.numbers(column, needed=given).tolist()]

    if not roles.candidates["kind"]:
        roles.required("potential")
    listed = zip(
        table.rows,
        roles.celsius().tolist(),
        (unit * roles.time_values()).tolist(),
        numbers("potential"),
        numbers("flux"),
        words("kind"),
        words("ramp"),
        strict=True,
    )
    stages = []
    for row, celsius, hours, potential, flux, kind, ramp in listed:
        with place(f"row {row}"):
            ramps = choice("answer to ramp", ramp, _YES + _NO) in _YES
            # A gas furnace's stages are called boost and diffuse too; those have a potential.
            kind = "gas" if potential or not kind else kind
            potential = potential if kind == "gas" else None
            stages.append(Stage(celsius, hours, potential, ramp=ramps, kind=kind, flux=flux))
    return stages
