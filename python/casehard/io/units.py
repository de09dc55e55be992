"""The units that files may name, converted once on reading."""

from typing import TypeVar

from casehard._support.errors import choice
from casehard._support.types import Floats

Value = TypeVar("Value", float, Floats)

MILLIMETRES = {"mm": 1.0, "cm": 10.0, "m": 1000.0, "um": 1e-3, "in": 25.4, "ft": 304.8}
_LENGTH_NAMES = {
    **dict.fromkeys(("inch", "inches"), "in"),
    **dict.fromkeys(("millimetre", "millimetres", "millimeter", "millimeters"), "mm"),
    **dict.fromkeys(("metre", "metres", "meter", "meters"), "m"),
    "µm": "um",
}
HOURS = {
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), 1.0),
    **dict.fromkeys(("min", "mins", "minute", "minutes"), 1 / 60),
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1 / 3600),
}
TEMPERATURE_SCALES = {
    **dict.fromkeys(("c", "degc", "celsius"), "celsius"),
    **dict.fromkeys(("f", "degf", "fahrenheit"), "fahrenheit"),
    **dict.fromkeys(("k", "kelvin"), "kelvin"),
}


def millimetres(unit: str) -> float:
    name = str(unit).strip().lower()
    return MILLIMETRES[choice("unit of length", _LENGTH_NAMES.get(name, name), MILLIMETRES)]


def to_celsius(value: Value, scale: str) -> Value:
    if scale == "fahrenheit":
        return (value - 32) / 1.8
    return value - 273.15 if scale == "kelvin" else value
