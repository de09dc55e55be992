"""A steel's analysis, and the built-in grades."""

import re
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from casehard._support.errors import InputError, finite_array, number, unknown
from casehard._support.immutable import Immutable

# The formulas are for low-alloy steel.
_MOST = {
    "C": 1.2, "Si": 1.0, "Mn": 2.0, "Cr": 2.2, "Ni": 4.5, "Mo": 1.0,
    "Cu": 1.0, "Al": 0.5, "V": 0.5, "Ti": 0.5, "P": 0.2, "S": 0.4,
}  # fmt: skip
ELEMENTS = tuple(_MOST)

# The middle of each range. 20Cr2Ni4A is the heat of the two carburizing papers.
_GRADES = {
    "20Cr2Ni4A": {"C": 0.20, "Si": 0.23, "Mn": 0.34, "Cr": 1.17, "Ni": 3.41, "Cu": 0.077},
    "8620": {"C": 0.205, "Mn": 0.80, "Cr": 0.50, "Ni": 0.55, "Mo": 0.20},
    "4320": {"C": 0.195, "Mn": 0.55, "Cr": 0.50, "Ni": 1.82, "Mo": 0.25},
    "9310": {"C": 0.105, "Mn": 0.55, "Cr": 1.20, "Ni": 3.25, "Mo": 0.115},
    "5120": {"C": 0.195, "Mn": 0.80, "Cr": 0.80},
    "4118": {"C": 0.205, "Mn": 0.80, "Cr": 0.50, "Mo": 0.115},
    "16MnCr5": {"C": 0.165, "Mn": 1.15, "Cr": 0.95},
    "20MnCr5": {"C": 0.195, "Mn": 1.25, "Cr": 1.15},
    "18CrNiMo7-6": {"C": 0.18, "Mn": 0.70, "Cr": 1.65, "Ni": 1.55, "Mo": 0.30},
    "20CrMnTi": {"C": 0.20, "Mn": 0.95, "Cr": 1.15},
    "SCM420": {"C": 0.205, "Mn": 0.725, "Cr": 1.05, "Mo": 0.225},
}
GRADES = tuple(_GRADES)


def _plain(name: object) -> str:
    return re.sub(r"^(aisi|sae)|[\s-]|(?<=\d{4}) ?h$", "", str(name).strip().lower())


def _measured(curve: Any) -> tuple[tuple[float, float], ...]:
    pairs = finite_array("jominy", list(curve.items()) if isinstance(curve, dict) else curve, 2000)
    if pairs.size and pairs.shape[1:] != (2,):
        raise InputError("jominy must be pairs of a distance in mm and a hardness in HRC.")
    return tuple(
        (
            number("a Jominy distance", mm, 0, 100, "mm"),
            number("a Jominy hardness", hrc, 5, 70, "HRC"),
        )
        for mm, hrc in pairs.reshape(-1, 2).tolist()
    )


@dataclass(frozen=True)
class Steel(Immutable):
    """An analysis in weight percent. Ti, P and S are recorded but enter no formula.

    `grain_size` is the austenite's ASTM number. `jominy` maps mm to HRC, as on a mill certificate,
    and corrects the hardness formulas for this heat.
    """

    C: float
    _: KW_ONLY
    Si: float = 0.0
    Mn: float = 0.0
    Cr: float = 0.0
    Ni: float = 0.0
    Mo: float = 0.0
    Cu: float = 0.0
    Al: float = 0.0
    V: float = 0.0
    Ti: float = 0.0
    P: float = 0.0
    S: float = 0.0
    grain_size: float = 7.0
    jominy: tuple[tuple[float, float], ...] = ()
    name: str = field(default="", compare=False)

    def __post_init__(self) -> None:
        hint = " The formulas are for low-alloy steel, in weight percent."
        self._settle(
            **{e: number(e, getattr(self, e), 0, most, "%", hint) for e, most in _MOST.items()}
        )
        self._settle(
            grain_size=number("grain_size", self.grain_size, 1, 14),
            jominy=() if self.jominy is None else _measured(self.jominy),
        )

    @classmethod
    def grade(cls, name: str, **analysis: Any) -> "Steel":
        """A built-in grade. Elements given by keyword replace the grade's."""
        for element in analysis.keys() - {*_MOST, "grain_size", "jominy"}:
            raise unknown("element", element, _MOST)
        for grade, typical in _GRADES.items():
            if _plain(grade) == _plain(name):
                return cls(**{"name": grade, "Si": 0.25, **typical, **analysis})
        raise unknown("grade", name, _GRADES)

    @property
    def analysis(self) -> dict[str, float]:
        """The elements that are present."""
        return {element: share for element in _MOST if (share := getattr(self, element))}

    def __repr__(self) -> str:
        elements = ", ".join(f"{e}={share:g}" for e, share in ({"C": 0} | self.analysis).items())
        return f"Steel({elements}, name={self.name!r})" if self.name else f"Steel({elements})"
