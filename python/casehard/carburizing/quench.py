"""How a part is quenched and tempered."""

import math
from dataclasses import KW_ONLY, dataclass

import numpy as np

from casehard._support.errors import InputError, choice, number
from casehard._support.immutable import Immutable
from casehard._support.types import Floats
from casehard.carburizing import cooling

# Grossmann's severity for each inch: the middle of the usual range.
MEDIA = {"gas": 0.25, "still oil": 0.275, "oil": 0.425, "violent oil": 0.95, "water": 0.95}


@dataclass(frozen=True)
class Quench(Immutable):
    """Give one of: `jominy`, the equivalent distance in mm; `cooling_rate`, in K/s at 700 °C; or a
    Grossmann `severity` or `medium`, with the section's `diameter` or `thickness` in mm.

    Only with a section does the cooling vary with depth. `coldest` is the lowest temperature that the
    part reaches, which a deep freeze lowers.
    """

    _: KW_ONLY
    jominy: float | None = None
    cooling_rate: float | None = None
    severity: float | None = None
    medium: str | None = None
    diameter: float | None = None
    thickness: float | None = None
    coldest: float = 20.0

    def __post_init__(self) -> None:
        ranges = {
            "jominy": (0.5, cooling.JOMINY_LENGTH, "mm"),
            "cooling_rate": (0.01, 2000, "K/s"),
            "severity": (0.02, 10, "for each inch"),
            "diameter": (0.5, 2000, "mm"),
            "thickness": (0.5, 2000, "mm"),
            "coldest": (-200, 250, "°C"),
        }
        self._settle_numbers(ranges, optional=ranges)
        if self.medium is not None:
            choice("medium", self.medium, MEDIA)
        if (
            sum(v is not None for v in (self.jominy, self.cooling_rate, self.severity, self.medium))
            != 1
        ):
            raise InputError(
                "a quench takes exactly one of jominy, cooling_rate, severity and medium."
            )
        if (self.diameter is not None) + (self.thickness is not None) != bool(
            self.severity or self.medium
        ):
            raise InputError(
                "a severity or medium, and only those, needs the section's diameter or thickness."
            )

    def __repr__(self) -> str:
        given = (
            f"{name}={v!r}"
            for name, v in vars(self).items()
            if v is not None and (name, v) != ("coldest", 20)
        )
        return f"Quench({', '.join(given)})"

    def __str__(self) -> str:
        if self.jominy is not None:
            text = f"as Jominy {self.jominy:.3g} mm"
        elif self.cooling_rate is not None:
            text = f"{self.cooling_rate:g} K/s at 700 °C"
        else:
            section = (
                f"{self.diameter:g} mm bar" if self.diameter else f"{self.thickness:g} mm plate"
            )
            text = f"as a {section} in {self.medium or f'H = {self.severity:g}'}"
        return text + f", down to {self.coldest:g} °C" * (self.coldest != 20)

    def curves(self) -> tuple[Floats, Floats]:
        """Depths, and the cooling curve at each."""
        if self.jominy is not None:
            return np.zeros(1), cooling.jominy_dwell(np.array([self.jominy]))
        if self.cooling_rate is not None:
            return np.zeros(1), cooling.rate_dwell(self.cooling_rate)[None]
        size = self.diameter or self.thickness or 0
        return cooling.section_dwell(
            size / 2, int(self.diameter is not None), self.severity or MEDIA[str(self.medium)]
        )


@dataclass(frozen=True)
class Temper(Immutable):
    """A low-temperature temper."""

    celsius: float
    hours: float

    def __post_init__(self) -> None:
        hint = " The formula is for low-temperature tempering, in °C."
        self._settle(
            celsius=number("celsius", self.celsius, 20, 300, "°C", hint),
            hours=number("hours", self.hours, 0.05, 100),
        )

    def __str__(self) -> str:
        return f"{self.hours:g} h at {self.celsius:.0f} °C"

    @property
    def one_hour_celsius(self) -> float:
        """With the same Hollomon-Jaffe parameter."""
        return (self.celsius + 273.15) * (20 + math.log10(self.hours)) / 20 - 273.15
