"""What the drawing asks for."""

from collections.abc import Iterator, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from casehard._support.errors import InputError, number, place
from casehard._support.types import Floats
from casehard.carburizing.criterion import Criterion, Gauge, Reading
from casehard.carburizing.hardness import hardness_level
from casehard.carburizing.result import SolverSummary
from casehard.carburizing.steel import Steel
from casehard.geometry.grading import Grading
from casehard.geometry.part import Grid

# The least and the most; either may be None.
Band: TypeAlias = tuple[float | None, float | None]
Bands: TypeAlias = Band | Mapping[str, Band]

# For each quantity: its unit, its allowed range, and the solver's own error in it.
_QUANTITIES = {
    "case_depth": ("mm", 0.01, 20.0, 0.003),
    "surface_carbon": ("%C", 0.0, 2.5, 0.002),
    "surface_hardness": ("HV", 200.0, 1000.0, 1.5),
    "peak_carbon": ("%C", 0.0, 2.5, 0.002),
    "retained_austenite": ("", 0.0, 1.0, 0.002),
    "carbide_excess": ("%C", -1.0, 2.5, 0.001),
}
_SATURATED_SLACK = 0.002


class Limit(NamedTuple):
    quantity: str
    site: str | None
    low: float
    high: float

    @property
    def unit(self) -> str:
        return _QUANTITIES[self.quantity][0]

    def __str__(self) -> str:
        return self.quantity.replace("_", " ") + (f" at {self.site}" if self.site else "")

    @property
    def band(self) -> str:
        sides = {"at least ": self.low, "at most ": self.high}
        given = {word: bound for word, bound in sides.items() if np.isfinite(bound)}
        text = (
            f"{self.low:.3g}–{self.high:.3g}"
            if len(given) == 2
            else "".join(f"{w}{b:.3g}" for w, b in given.items())
        )
        return f"{text} {self.unit}".rstrip()

    def spell(self, value: float) -> str:
        return f"{value:.0f}" if self.unit == "HV" else f"{value:.3f}"

    @property
    def size(self) -> float:
        """What a miss is measured against."""
        return (
            min(abs(bound) for bound in (self.low, self.high)) if self.unit in ("mm", "HV") else 0.8
        )

    def narrowed(self, margin: float) -> "Limit":
        """Inside by this share of the band, and at least by the solver's error.

        A one-sided band is taken as a fifth of its size wide.
        """
        width = self.high - self.low if np.isfinite(self.high - self.low) else self.size / 5
        error = _QUANTITIES[self.quantity][3] * (self.size if self.unit == "mm" else 1)
        # A vacuum boost holds the surface at Acm, which leaves no room for a margin there.
        wanted = 0 if self.quantity == "carbide_excess" else margin * width
        inset = min(max(wanted, error), 0.45 * width)
        return self._replace(low=self.low + inset, high=self.high - inset)


@dataclass(frozen=True, eq=False)
class Spec(Criterion):
    """Bands are (least, most) at the site `at`, or a dict of them by site.

    `case_depth` needs `at_carbon` or `at_hardness`. `stock` is ground off before anything is read. The
    limits on peak carbon and retained austenite (a fraction) apply under every site named.
    `max_carbide_excess` bounds how far gas and surface may pass Acm at any time, cool holds included.
    """

    case_depth: Bands
    _: KW_ONLY
    surface_carbon: Bands | None = None
    surface_hardness: Bands | None = None
    at: str | None = None
    max_peak_carbon: float | None = None
    max_retained_austenite: float | None = None
    max_carbide_excess: float | None = None

    def __post_init__(self) -> None:
        self._check_criterion(
            True, self.surface_hardness is not None or self.max_retained_austenite is not None
        )
        if not any(limit.low > 0 for limit in self.limits("") if limit.quantity == "case_depth"):
            raise InputError("case_depth needs a least value, as in (1.0, 1.2).")

    def limits(self, default_site: str) -> list[Limit]:
        limits = list(_limits("case_depth", self.case_depth, [self.at or default_site]))
        sites = [str(limit.site) for limit in limits]
        for name in ("surface_carbon", "surface_hardness"):
            limits += _limits(name, getattr(self, name), sites)
        for name in ("peak_carbon", "retained_austenite", "carbide_excess"):
            if (most := getattr(self, f"max_{name}")) is not None:
                limits += _limits(name, (None, most), [None] if name == "carbide_excess" else sites)
        return limits


def _bound(quantity: str, name: str, value: object) -> float:
    unit, least, most, _ = _QUANTITIES[quantity]
    return hardness_level(value) if unit == "HV" else number(name, value, least, most, unit)


def _limits(quantity: str, bands: Any, sites: list[Any]) -> Iterator[Limit]:
    for site, band in (
        (bands if isinstance(bands, Mapping) else dict.fromkeys(sites, bands)).items()
        if bands is not None
        else ()
    ):
        with place(quantity):
            if not isinstance(band, tuple | list | np.ndarray) or len(band) != 2:
                raise InputError(f"{band!r} must be a pair, the least and the most.")
            low, high = (
                infinity if bound is None or bound == infinity else _bound(quantity, name, bound)
                for name, bound, infinity in zip(
                    ("the least", "the most"), band, (-np.inf, np.inf), strict=True
                )
            )
            if low >= high:
                raise InputError(f"the least, {low:g}, must be below the most, {high:g}.")
        if np.isfinite([low, high]).any():
            yield Limit(quantity, site, low, high)


class Inspection:
    """Reads everything that a specification limits from fields on one mesh."""

    def __init__(self, spec: Spec, steel: Steel, mesh: Grid, grading: Grading) -> None:
        self.limits = spec.limits(mesh.default_site)
        sites = dict.fromkeys(limit.site for limit in self.limits if limit.site)
        self.gauges = {site: Gauge(spec, steel, mesh, grading, site) for site in sites}

    def readings(self, fields: Floats) -> dict[str, Reading]:
        return {site: gauge.read(gauge.sample(fields)) for site, gauge in self.gauges.items()}

    def values(self, readings: Mapping[str, Reading], summaries: Floats) -> Floats:
        """(fields, limits)."""
        run = SolverSummary(*summaries.T)
        excess = np.maximum(run.potential_excess, run.surface_excess - _SATURATED_SLACK)
        return np.column_stack(
            [
                getattr(readings[site], quantity) if site else excess
                for quantity, site, _, _ in self.limits
            ]
        )


def misses(limits: list[Limit], values: Floats) -> Floats:
    """(fields, 2 × limits): how far each bound is passed, as a share of its size. Negative is met."""
    low, high, size = np.array([(limit.low, limit.high, limit.size) for limit in limits]).T
    return np.hstack([(low - values) / size, (values - high) / size]).clip(-10)
