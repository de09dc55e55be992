"""What the furnace does."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from itertools import islice
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from casehard._support.errors import InputError, choice, flag, instance, number
from casehard._support.immutable import Immutable
from casehard._support.native import core
from casehard._support.types import Floats

KINDS = ("gas", "boost", "diffuse")  # in the order of the C++ enum
ROOM_CELSIUS = 20.0
EXCHANGE_CELSIUS = 750.0
LOWEST_PEAK_CELSIUS = 780.0
HIGHEST_CELSIUS = 1100.0
HIGHEST_POTENTIAL = 2.5
MOST_STAGES = 200_000


def checked_celsius(value: object) -> float:
    hint = ""
    if isinstance(value, float | int | np.number) and HIGHEST_CELSIUS < value < 2100:
        readings = {"°F": (value - 32) / 1.8, "kelvin": value - 273.15}
        hint = "".join(
            f" If it is in {unit}, that is {celsius:.0f} °C."
            for unit, celsius in readings.items()
            if EXCHANGE_CELSIUS <= celsius <= HIGHEST_CELSIUS
        )
    return number("celsius", value, 0, HIGHEST_CELSIUS, "°C", hint)


def checked_potential(value: object) -> float:
    hint = ""
    if isinstance(value, Real) and HIGHEST_POTENTIAL < float(value) <= 250:
        hint = f" Did you mean {float(value) / (10 if float(value) <= 25 else 100):g}?"
    return number("potential", value, 0, HIGHEST_POTENTIAL, "%C", hint)


@dataclass(frozen=True)
class Stage(Immutable):
    """A hold, or with `ramp` a linear change from the end of the stage before.

    A "gas" stage needs its carbon `potential`, unless it stays below 750 °C. A vacuum "boost"
    drives the surface to Acm, at no more than `flux` (%C·mm/s) if that is given. A "diffuse" stage
    exchanges no carbon. A first stage ramps from 20 °C; a stage of 0 hours sets another start.
    """

    celsius: float
    hours: float
    potential: float | None = None
    _: KW_ONLY
    ramp: bool = False
    kind: str = "gas"
    flux: float | None = None

    def __post_init__(self) -> None:
        choice("kind", self.kind, KINDS)
        self._settle(
            celsius=checked_celsius(self.celsius),
            hours=number("hours", self.hours, 0, 100_000),
            ramp=flag("ramp", self.ramp),
        )
        if self.potential is not None:
            if self.kind != "gas":
                raise InputError(
                    f"a {self.kind} stage has no potential, but {self.potential} is given."
                )
            self._settle(potential=checked_potential(self.potential))
        elif self.kind == "gas" and self.celsius >= EXCHANGE_CELSIUS:
            raise InputError(
                f"a gas stage at {self.celsius:g} °C needs a potential. "
                "For a stage that exchanges no carbon, use kind = 'diffuse'."
            )
        if self.flux is not None:
            if self.kind != "boost":
                raise InputError(f"only a boost has a flux, but this is a {self.kind} stage.")
            self._settle(flux=number("flux", self.flux, 0, 1, "%C·mm/s"))

    @classmethod
    def boost(cls, celsius: float, hours: float, flux: float | None = None) -> "Stage":
        return cls(celsius, hours, kind="boost", flux=flux)

    @classmethod
    def diffuse(cls, celsius: float, hours: float, *, ramp: bool = False) -> "Stage":
        return cls(celsius, hours, kind="diffuse", ramp=ramp)

    def __repr__(self) -> str:
        plain = {"potential": None, "ramp": False, "kind": "gas", "flux": None}
        shown = (f"{k}={v!r}" for k, v in vars(self).items() if k not in plain or v != plain[k])
        return f"Stage({', '.join(shown)})"


class FurnaceCurve(NamedTuple):
    """The start and end of each stage. The potential is NaN where there is none."""

    hours: Floats
    celsius: Floats
    potential: Floats


@dataclass(frozen=True, init=False)
class Recipe(Immutable):
    """Stages in order."""

    stages: tuple[Stage, ...]

    def __init__(self, stages: Iterable[Stage]) -> None:
        if not isinstance(stages, Iterable):
            raise InputError(f"a recipe takes a list of stages, not {type(stages).__name__}.")
        self._settle(stages=tuple(islice(stages, MOST_STAGES + 1)))
        if not 0 < len(self.stages) <= MOST_STAGES:
            raise InputError(
                f"a recipe has 1 to {MOST_STAGES:,} stages, not {'more' if self.stages else 0}."
            )
        for count, stage in enumerate(self.stages, start=1):
            instance(f"stage {count}", stage, Stage)
        peak = max((max(row[2:4]) for row in self._rows() if row[1] > 0), default=None)
        if peak is None:
            raise InputError("the recipe takes no time: every stage has hours = 0.")
        if peak < LOWEST_PEAK_CELSIUS:
            raise InputError(
                f"the recipe's hottest stage is at {peak:g} °C; "
                f"carburizing needs {LOWEST_PEAK_CELSIUS:g}–{HIGHEST_CELSIUS:g} °C."
            )

    @classmethod
    def from_log(cls, hours: Any, celsius: Any, potential: Any) -> "Recipe":
        """The few ramps that carburize as a furnace log's many rows do."""
        from casehard.carburizing.furnace_log import stages_from_log

        return cls(stages_from_log(hours, celsius, potential))

    @property
    def hours(self) -> float:
        return math.fsum(stage.hours for stage in self.stages)

    def curve(self) -> FurnaceCurve:
        rows = np.array([row for row in self._rows() if row[1] > 0])
        hours = np.repeat(np.r_[0, np.cumsum(rows[:, 1])] / 3600, 2)[1:-1]
        potential = np.where(rows[:, :1] == KINDS.index("gas"), rows[:, 4:6], np.nan)
        return FurnaceCurve(hours, rows[:, 2:4].ravel(), potential.ravel())

    @cached_property
    def native(self) -> core.Recipe:
        return core.Recipe(list(self._rows()))

    def _rows(self) -> Iterator[tuple[float, ...]]:
        """Kind, seconds, celsius from and to, potential from and to, and flux."""
        celsius, potential = ROOM_CELSIUS, None
        for stage in self.stages:
            if not stage.ramp:
                celsius, potential = stage.celsius, stage.potential
            # A ramp with a potential at one end only holds it throughout.
            ends = [value for value in (potential, stage.potential) if value is not None]
            kind = "diffuse" if stage.kind == "gas" and not ends else stage.kind
            first, last = (ends[0], ends[-1]) if ends else (0.0, 0.0)
            flux = math.inf if stage.flux is None else stage.flux
            yield KINDS.index(kind), 3600 * stage.hours, celsius, stage.celsius, first, last, flux
            celsius, potential = stage.celsius, stage.potential
