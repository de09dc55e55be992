"""What a furnace can do, and the family of recipes that it runs."""

import math
from dataclasses import KW_ONLY, dataclass

import numpy as np

from casehard._support.errors import InputError, flag
from casehard._support.immutable import Immutable
from casehard._support.types import Floats
from casehard.carburizing.recipe import (
    HIGHEST_CELSIUS,
    HIGHEST_POTENTIAL,
    LOWEST_PEAK_CELSIUS,
    ROOM_CELSIUS,
    Recipe,
    Stage,
    checked_celsius,
)

MOST_PULSES = 400
_SHORTEST_PULSE = 10  # seconds
_REHEATING_RATE = 100.0  # °C/h, for an interrupted load in a furnace that states none


@dataclass(frozen=True)
class Furnace(Immutable):
    """Rates are in °C/h; None makes a step instant. With a `heating_rate`, the load starts cold.

    The load ends with `quench_hours` at `quench_celsius`; None quenches directly. The controller takes
    times in steps of `step_minutes`, and potentials in steps of `potential_step`.

    A `vacuum` furnace boosts for `pulse_minutes` at a time, at no more than `flux` if that is given. The
    k-th pause lasts `pause_minutes` × √k, since each pulse takes longer to diffuse away.
    """

    max_celsius: float = 930.0
    max_potential: float = 1.15
    min_potential: float = 0.6
    quench_celsius: float | None = None
    quench_hours: float = 0.0
    cooling_rate: float | None = 60.0
    _: KW_ONLY
    heating_rate: float | None = None
    step_minutes: float = 1.0
    potential_step: float = 0.01
    max_hours: float = 200.0
    vacuum: bool = False
    pulse_minutes: float = 1.5
    pause_minutes: float = 5.0
    flux: float | None = None

    def __post_init__(self) -> None:
        checked_celsius(self.max_celsius)
        flag("vacuum", self.vacuum)
        ranges = {
            "max_celsius": (LOWEST_PEAK_CELSIUS, HIGHEST_CELSIUS, "°C"),
            "max_potential": (0.2, HIGHEST_POTENTIAL, "%C"),
            "min_potential": (0, HIGHEST_POTENTIAL, "%C"),
            "quench_celsius": (750, self.max_celsius, "°C"),
            "quench_hours": (0, 100, "hours"),
            "cooling_rate": (1, 1e5, "°C/h"),
            "heating_rate": (1, 1e5, "°C/h"),
            "step_minutes": (0.01, 120, "minutes"),
            "potential_step": (1e-4, 0.2, "%C"),
            "max_hours": (0.1, 2000, "hours"),
            "pulse_minutes": (0.05, 30, "minutes"),
            "pause_minutes": (0.1, 240, "minutes"),
            "flux": (1e-6, 1, "%C·mm/s"),
        }
        self._settle_numbers(
            ranges, optional=("quench_celsius", "cooling_rate", "heating_rate", "flux")
        )
        if self.min_potential > self.max_potential:
            raise InputError(
                f"min_potential = {self.min_potential:g} is above max_potential = "
                f"{self.max_potential:g}."
            )

    def whole_steps(self, hours: float) -> float:
        """Rounded up."""
        return math.ceil(60 * hours / self.step_minutes - 1e-9) * self.step_minutes / 60


class Schedule:
    """Recipes as a function of a few settings, after any stages that are `done`.

    Gas: the boost's hours, the diffusion's hours, and their two potentials. Vacuum: the number of
    pulses, of which the last may be partial, and the final diffusion's hours.
    """

    def __init__(self, furnace: Furnace, done: Recipe | None) -> None:
        self.furnace, self.done = furnace, done.stages if done else ()
        self.start = self.done[-1].celsius if self.done else ROOM_CELSIUS
        step, most = furnace.step_minutes / 60, furnace.max_hours
        if furnace.vacuum:
            self.steps = np.array([0.05, step])
            self.low, self.high = (
                np.array([0.0 if done else 0.05, 0]),
                np.array([MOST_PULSES, most], dtype=float),
            )
        else:
            self.steps = np.array([step, step, furnace.potential_step, furnace.potential_step])
            # A cooling ramp starts from the potential of the stage before it, so that stage must exist.
            ramps = (
                furnace.cooling_rate
                and (furnace.quench_celsius or furnace.max_celsius) < furnace.max_celsius
            )
            self.low = np.array(
                [
                    0.0 if done else step,
                    step * bool(ramps),
                    furnace.min_potential,
                    furnace.min_potential,
                ]
            )
            self.high = np.array([most, most, furnace.max_potential, furnace.max_potential])
        self.is_time = np.arange(len(self.steps)) < 2

    def cools_too_long(self, settings: Floats) -> bool:
        """Whether the ramp to the quench does all the diffusing. Only then can cooler be quicker."""
        ramps = any(stage.ramp for stage in self._ending(None))
        return ramps and bool(settings[1] < self.low[1] + 0.05 + self.steps[1])

    def guess(self, hours: float, finish: float) -> Floats:
        if self.furnace.vacuum:
            pulses = (1.5 * 0.6 * 60 * hours / self.furnace.pause_minutes) ** (2 / 3)
            return np.asarray(np.clip([pulses, 0.3 * hours], self.low, self.high))
        return np.clip([0.8 * hours, 0.2 * hours, np.inf, finish - 0.05], self.low, self.high)

    def recipe(self, settings: Floats, rounded: bool = False) -> Recipe:
        values = settings.tolist()
        stages = self._vacuum(*values, rounded) if self.furnace.vacuum else self._gas(*values)  # type: ignore[call-arg]
        return Recipe([*self.done, *(stage for stage in stages if stage.hours)])

    def _gas(
        self, boost_hours: float, diffuse_hours: float, boost: float, finish: float
    ) -> list[Stage]:
        celsius = self.furnace.max_celsius
        warming = self._change(
            self.start, celsius, self.furnace.min_potential if self.start < 750 else finish
        )
        if boost == finish:
            boost_hours, diffuse_hours = boost_hours + diffuse_hours, 0
        return [
            *warming,
            Stage(celsius, boost_hours, boost),
            Stage(celsius, diffuse_hours, finish),
            *self._ending(finish),
        ]

    def _vacuum(self, pulses: float, diffuse_hours: float, rounded: bool) -> list[Stage]:
        furnace, celsius = self.furnace, self.furnace.max_celsius
        stages = self._change(self.start, celsius, None)
        for k in range(1, math.ceil(pulses - 1e-9) + 1):
            share = min(pulses - k + 1, 1)
            # Uptake goes as the root of a pulse's length.
            boost = 60 * furnace.pulse_minutes * (share if furnace.flux else share**2)
            pause = 60 * furnace.pause_minutes * math.sqrt(k - 1) * share
            if rounded:
                boost, pause = (
                    round(max(boost, min(_SHORTEST_PULSE, 60 * furnace.pulse_minutes))),
                    round(pause),
                )
            stages += [
                Stage.diffuse(celsius, pause / 3600),
                Stage.boost(celsius, boost / 3600, furnace.flux),
            ]
        return [*stages, Stage.diffuse(celsius, diffuse_hours), *self._ending(None)]

    def _ending(self, potential: float | None) -> list[Stage]:
        furnace = self.furnace
        last = furnace.quench_celsius or furnace.max_celsius
        hold = Stage(
            last,
            furnace.quench_hours,
            potential,
            kind="gas" if potential is not None else "diffuse",
        )
        return [*self._change(furnace.max_celsius, last, potential), hold]

    def _change(self, start: float, end: float, potential: float | None) -> list[Stage]:
        heating = self.furnace.heating_rate or (_REHEATING_RATE if self.done else None)
        rate = heating if end > start else self.furnace.cooling_rate
        if rate is None or abs(end - start) < 0.5:
            return []
        hours, kind = (
            self.furnace.whole_steps(abs(end - start) / rate),
            "gas" if potential is not None else "diffuse",
        )
        return [Stage(end, hours, potential, ramp=True, kind=kind)]
