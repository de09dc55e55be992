"""The choice of diffusivity law and surface model. The laws are in cpp/diffusion/material.cpp."""

import math
from dataclasses import KW_ONLY, astuple, dataclass
from functools import lru_cache

from casehard._support.errors import InputError, choice, flag, instance, number
from casehard._support.immutable import Immutable
from casehard._support.native import core
from casehard.carburizing.steel import Steel

LAWS = ("agren", "tibbetts", "tibbetts-alloy", "lee")  # in the order of the C++ enum


@dataclass(frozen=True)
class Arrhenius(Immutable):
    """D = prefactor · exp(carbon_exponent · C) · exp(−(energy + energy_per_carbon · C) / RT).

    The prefactor is in mm²/s, energies in kJ/mol and C in weight percent. An energy of 0 gives a
    constant D.
    """

    prefactor: float
    energy: float
    carbon_exponent: float = 0.0
    energy_per_carbon: float = 0.0

    def __post_init__(self) -> None:
        self._settle(
            prefactor=number("prefactor", self.prefactor, 1e-9, 1e12, "mm²/s"),
            energy=number("energy", self.energy, 0, 400, "kJ/mol"),
            carbon_exponent=number("carbon_exponent", self.carbon_exponent, -5, 5, "per %C"),
            energy_per_carbon=number(
                "energy_per_carbon", self.energy_per_carbon, -50, 50, "kJ/mol"
            ),
        )
        thermal_energy = 0.008314 * (925 + 273.15)
        slope = self.carbon_exponent - self.energy_per_carbon / thermal_energy
        number("the slope of ln D against carbon at 925 °C", slope, -2.5, 2.5, "per %C")
        typical = self.prefactor * math.exp(0.8 * slope - self.energy / thermal_energy)
        hint = " Steel has about 2e-05. Is the prefactor in mm²/s?"
        number("D at 925 °C and 0.8 %C", typical, 5e-7, 1e-3, "mm²/s", hint)


@dataclass(frozen=True)
class Kinetics(Immutable):
    """How carbon enters and moves.

    `diffusivity` is "agren", "tibbetts", "tibbetts-alloy", "lee" or an `Arrhenius`. `beta` is the
    surface transfer coefficient in mm/s. `alloy_factor` corrects the potential for the alloy;
    `saturation` stops uptake at Acm. `diffusivity_scale` multiplies D, and `potential_offset` is
    added to every potential, to match a furnace.
    """

    diffusivity: str | Arrhenius = "agren"
    beta: float = 1.5e-4
    alloy_factor: bool = True
    saturation: bool = True
    _: KW_ONLY
    diffusivity_scale: float = 1.0
    potential_offset: float = 0.0

    def __post_init__(self) -> None:
        if not isinstance(self.diffusivity, Arrhenius):
            choice("diffusivity", self.diffusivity, LAWS)
        self._settle(
            beta=number("beta", self.beta, 0, 1e9, "mm/s", " Furnaces have 1e-4 to 3e-4."),
            alloy_factor=flag("alloy_factor", self.alloy_factor),
            saturation=flag("saturation", self.saturation),
            diffusivity_scale=number("diffusivity_scale", self.diffusivity_scale, 0.1, 10),
            potential_offset=number("potential_offset", self.potential_offset, -0.5, 0.5, "%C"),
        )

    def coefficient(self, steel: Steel, celsius: float, carbon: float) -> float:
        """D in mm²/s."""
        return material(steel, self).diffusivity(carbon, celsius)

    def equilibrium(self, steel: Steel, potential: float) -> float:
        """The carbon content that a gas of this potential drives the steel toward."""
        return material(steel, self).equilibrium(potential)

    def acm(self, steel: Steel, celsius: float) -> float:
        """The most carbon that the steel's austenite dissolves."""
        return material(steel, self).acm(celsius)


DEFAULT_KINETICS = Kinetics()


def material(steel: Steel, kinetics: Kinetics) -> core.Material:
    return _material(instance("steel", steel, Steel), instance("kinetics", kinetics, Kinetics))


@lru_cache(maxsize=64)
def _material(steel: Steel, kinetics: Kinetics) -> core.Material:
    law = kinetics.diffusivity
    return core.Material(
        (steel.C, steel.Si, steel.Mn, steel.Cr, steel.Ni, steel.Mo, steel.Cu, steel.Al, steel.V),
        LAWS.index(law) if isinstance(law, str) else len(LAWS),
        (0, 0, 0, 0) if isinstance(law, str) else astuple(law),
        kinetics.diffusivity_scale,
        kinetics.beta,
        kinetics.potential_offset,
        kinetics.alloy_factor,
        kinetics.saturation,
    )


def negative_diffusivity(steel: Steel, kinetics: Kinetics) -> InputError:
    return InputError(
        f"diffusivity = {kinetics.diffusivity!r} turns negative for {steel} at this recipe's "
        "carbon levels. Use 'agren'."
    )
