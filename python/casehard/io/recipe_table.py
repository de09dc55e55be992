"""A recipe from a table of stages or from a furnace log."""

import re
import unicodedata
from collections.abc import Mapping

import numpy as np

from casehard._support.errors import InputError, choice, instance, number, place
from casehard._support.types import Floats, PathLike
from casehard.carburizing.furnace_log import stages_from_log
from casehard.carburizing.recipe import EXCHANGE_CELSIUS, KINDS, ROOM_CELSIUS, Recipe, Stage
from casehard.io.log_times import CLOCK, check_gaps, clock_hours, log_hours
from casehard.io.table import Table, read_table
from casehard.io.units import HOURS, TEMPERATURE_SCALES, to_celsius

_DURATION_WORDS = {"duration", "hold", "soak"}
_LOG_WORDS = {"elapsed", "timestamp", "date", "datetime", "clock"}
_RUNNING_WORDS = {"cumulative", "start", "end"}
_STAGE_WORDS = {"stage", "step", "segment", "phase"}
# A column takes the first role whose words it has.
_ROLES = {
    "temperature": {"temperature", "temp", "celsius", "fahrenheit", "kelvin", "degc", "degf"},
    "flux": {"flux"},
    "potential": {"potential", "pot", "cpot", "cp", "carbon", "%c", "atmosphere"},
    "ramp": {"ramp"},
    "time": {"time", "hours", "minutes", "seconds", *_DURATION_WORDS, *_LOG_WORDS},
    "kind": {"kind", "type"},
}
# A controller's other channels, such as "Carbon output" and "Oil temperature".
_OTHER_WORDS = {"monoxide", "dioxide", "mv", "output", "flow", "deviation", "dew", "remaining"}
_OTHER_WORDS |= {"oil", "quench", "ambient"}
_SET_POINT_WORDS = {"set", "setpoint", "sp", "target"}
_YES, _NO = ("1", "x", "y", "yes", "true"), ("", "0", "n", "no", "false")
# Times that run one way: so many may be a log's, and so many different ones are no durations.
_FEWEST_LOG_ROWS, _SURE_LOG_ROWS = 8, 30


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
        roles = _Roles(table, instance("columns", columns or {}, Mapping))  # type: ignore[type-abstract]
        is_log = (
            roles.is_log()
            if format is None
            else choice("format", format, ("stages", "log")) == "log"
        )
        return Recipe(_log_stages(roles, max_gap_minutes) if is_log else _listed_stages(roles))


def _words(header: str) -> set[str]:
    text = unicodedata.normalize("NFKC", header.replace("º", "°"))
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", text).lower()
    thermocouple = r"\btype[ _-]?[knrs]\b|\b[knrs][ _-]?type\b"  # type K is not kelvin
    return set(re.findall(r"%c\b|°|[^\W\d_]+", re.sub(thermocouple, "", spaced)))


def _role(header: str) -> str | None:
    words = _words(header)
    role = next((role for role, known in _ROLES.items() if words & known), None)
    if words & _OTHER_WORDS or (role == "kind" and words - _ROLES["kind"] - _STAGE_WORDS - {"of"}):
        return None
    if role:
        return role
    if "°" in words or header == "T" or ("t" in words and words & TEMPERATURE_SCALES.keys()):
        return "temperature"
    return "time" if words - {"t"} and words - {"t"} <= HOURS.keys() else None


def _hours_per_unit(header: str) -> float | None:
    units = {HOURS[word] for word in _words(header) & HOURS.keys()}
    return units.pop() if len(units) == 1 else None


def _scale(header: str) -> str:
    scales = {TEMPERATURE_SCALES[word] for word in _words(header) & TEMPERATURE_SCALES.keys()}
    return scales.pop() if len(scales) == 1 else "celsius"


class _Roles:
    """Which column holds what."""

    def __init__(self, table: Table, chosen: Mapping[str, str]) -> None:
        self.table = table
        self.candidates = {role: [c for c in table.columns if _role(c) == role] for role in _ROLES}
        for role, name in chosen.items():
            self.candidates[choice("role", role, _ROLES)] = [table.find(str(name))]
        self.dates = None
        times = self.candidates["time"]
        days = [column for column in times if _words(column) & _ROLES["time"] == {"date"}]
        if len(days) == 1 and len(times) > 1:
            self.dates = days[0]
            times.remove(days[0])
        elapsed = [column for column in times if "elapsed" in _words(column)]
        if elapsed and not any(_words(column) & _DURATION_WORDS for column in times):
            self.candidates["time"] = elapsed
        self.time = self.required("time")
        self.labels = [c for c in table.columns if _words(c) & _STAGE_WORDS and not _role(c)]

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

    def celsius(self) -> Floats:
        column = self.required("temperature")
        return to_celsius(self.table.numbers(column), _scale(column))

    def time_values(self) -> Floats:
        is_clock = CLOCK.fullmatch(self.table.columns[self.time][0])
        return clock_hours(self.table, self.time) if is_clock else self.table.numbers(self.time)

    def hours(self, column: str) -> Floats:
        """A column of durations."""
        if CLOCK.fullmatch(self.table.columns[column][0]):
            return clock_hours(self.table, column)
        if (unit := _hours_per_unit(column)) is None:
            raise InputError(
                f"column {column!r} has no unit. Name it, as in '{column} (h)': h, min or s."
            )
        return unit * self.table.numbers(column)

    def is_log(self) -> bool:
        table, words = self.table, _words(self.time)
        is_clock = CLOCK.fullmatch(table.columns[self.time][0])
        if self.dates if is_clock else table.numeric_share(self.time) < 0.5:
            return not words & _DURATION_WORDS
        # A log repeats its stage's name or number over many rows.
        row_is_stage = any(len(set(table.columns[c])) == len(table) for c in self.labels)
        if words & _LOG_WORDS and not row_is_stage:
            return True
        values = self.time_values()
        steps = np.diff(values)
        one_way = steps.any() and min((steps < 0).mean(), (steps > 0).mean()) < 0.15
        if one_way and len(np.unique(values)) >= _SURE_LOG_ROWS:
            return True
        if words & _DURATION_WORDS:
            return False
        from_zero = steps.any() and (steps >= 0).all() and values[0] == 0
        if words & _RUNNING_WORDS or (words & _LOG_WORDS and not from_zero):
            raise InputError(
                f"column {self.time!r} holds the running time. Give each stage's duration, or "
                "set format to 'log' to move linearly from row to row."
            )
        if not words & _LOG_WORDS and (row_is_stage or self.candidates["ramp"]):
            return False
        enough = len(values) >= _FEWEST_LOG_ROWS
        if from_zero or (enough and one_way and (steps.all() if is_clock else (steps > 0).all())):
            return True
        if enough:
            doubtful = one_way
        else:
            rising = len(steps) > 0 and (steps >= 0).all()
            doubtful = (rising or is_clock) and "time" in words and not self.candidates["kind"]
        if doubtful:
            raise InputError(
                f"column {self.time!r} could hold each stage's duration or the running time. "
                "Name it 'duration' or 'elapsed', or set format to 'stages' or 'log'."
            )
        return False


def _log_stages(roles: _Roles, max_gap_minutes: float | None) -> list[Stage]:
    table = roles.table
    hours = log_hours(table, roles.time, _hours_per_unit(roles.time), roles.dates)
    check_gaps(table, roles.time, hours, max_gap_minutes)
    celsius = roles.celsius()
    potential = table.numbers(roles.required("potential"), needed=celsius >= EXCHANGE_CELSIUS)
    order = slice(None, None, -1 if (np.diff(hours) <= 0).all() else 1)  # newest first
    return stages_from_log(hours[order], celsius[order], potential[order], table.rows[order])


def _listed_stages(roles: _Roles) -> list[Stage]:
    table = roles.table

    def texts(column: str | None) -> list[str]:
        return [cell.lower() for cell in table.columns[column]] if column else [""] * len(table)

    def numbers(role: str) -> list[float | None]:
        if (column := roles.optional(role)) is None:
            return [None] * len(table)
        return [None if np.isnan(v) else v for v in _optional_numbers(table, column).tolist()]

    if not roles.candidates["kind"]:
        roles.required("potential")
    temperatures, kinds, ramps = roles.celsius(), roles.optional("kind"), roles.optional("ramp")
    lead_ins = np.zeros(len(table))
    if ramps and (_words(ramps) & {"time", "rate", *HOURS}):
        lead_ins, answers = _ramp_hours(roles, ramps, temperatures), texts(None)
    elif ramps:
        answers = texts(ramps)
    else:
        names = zip(*map(texts, [kinds, *roles.labels]), strict=True)
        answers = ["yes" if "ramp" in _words(" ".join(row)) else "" for row in names]
    listed = zip(
        table.rows,
        temperatures.tolist(),
        lead_ins.tolist(),
        roles.hours(roles.time).tolist(),
        numbers("potential"),
        numbers("flux"),
        texts(kinds),
        answers,
        strict=True,
    )
    stages = []
    for row, celsius, lead_in, hours, potential, flux, kind, answer in listed:
        with place(f"row {row}"):
            ramp = choice("answer to ramp", answer, _YES + _NO) in _YES
            # A gas furnace's stages are called boost and diffuse too; those have a potential.
            if potential or not kind or (kind not in KINDS and celsius < EXCHANGE_CELSIUS):
                kind = "gas"
            potential = potential if kind == "gas" else None
            hold = Stage(celsius, hours, potential, ramp=ramp, kind=kind, flux=flux)
            if lead_in:
                on_the_way = "gas" if kind == "gas" else "diffuse"
                stages.append(Stage(celsius, lead_in, potential, ramp=True, kind=on_the_way))
            stages.append(hold)
    return stages


def _optional_numbers(table: Table, column: str) -> Floats:
    given = np.array([cell not in ("", "-", "–") for cell in table.columns[column]])
    return table.numbers(column, needed=given)


def _ramp_hours(roles: _Roles, column: str, celsius: Floats) -> Floats:
    """A controller's segment ramps to its temperature, in a time or at a rate, and then soaks."""
    unit = _hours_per_unit(column)
    if unit is None or CLOCK.fullmatch(roles.table.columns[column][0]):
        return roles.hours(column)
    values = np.nan_to_num(_optional_numbers(roles.table, column))
    if "/" not in column and not _words(column) & {"rate", "per"}:
        return unit * values
    named = _words(column) & TEMPERATURE_SCALES.keys()
    in_fahrenheit = _scale(column if named else roles.required("temperature")) == "fahrenheit"
    changes = np.diff(celsius, prepend=ROOM_CELSIUS) * (1.8 if in_fahrenheit else 1)
    return np.asarray(unit * np.abs(changes / np.where(values == 0, np.inf, values)))
