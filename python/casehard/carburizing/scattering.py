"""How much a recipe's case varies from load to load, and why."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from casehard._support.cluster import remote_workers, row_batches, run_tasks
from casehard._support.errors import choice, instance, number, whole_number
from casehard._support.native import core
from casehard._support.threads import thread_count
from casehard._support.types import Floats, Progress
from casehard.carburizing.calibration import PRIOR, Calibration
from casehard.carburizing.criterion import Gauge
from casehard.carburizing.kinetics import DEFAULT_KINETICS, Kinetics, material
from casehard.carburizing.recipe import Recipe
from casehard.carburizing.result import check_status
from casehard.carburizing.simulation import DEFAULT_TOLERANCE
from casehard.carburizing.spec import Inspection, Limit, Spec
from casehard.carburizing.steel import Steel
from casehard.carburizing.sweeping import common_grading
from casehard.geometry.grading import Grading
from casehard.geometry.part import Part

ELEMENTS = ("C", "Si", "Mn", "Cr", "Ni", "Mo")
_VALUES_IN_A_BATCH = 10_000_000


@dataclass(frozen=True)
class Tolerances:
    """Each is a ± band that holds 95 % of loads: two standard deviations of a normal distribution.

    A load's temperature and potential are off by the same amount in every stage. `chemistry` is by
    element. `model` includes doubt about the model: the calibration's, or without one, the spread
    between furnaces.
    """

    celsius: float = 5.0
    potential: float = 0.05
    chemistry: Mapping[str, float] = field(
        default_factory=lambda: {"C": 0.02, "Mn": 0.1, "Cr": 0.1}
    )
    model: bool = True

    def __post_init__(self) -> None:
        number("celsius", self.celsius, 0, 50, "°C")
        number("potential", self.potential, 0, 0.5, "%C")
        for element, band in instance("chemistry", self.chemistry, dict).items():
            number(choice("element", element, ELEMENTS), band, 0, 0.5, "%")


class Spread(NamedTuple):
    """Of one limited quantity: its mean, its 5 % and 95 % points, and the chance of meeting its limit."""

    limit: Limit
    mean: float
    deviation: float
    low: float
    high: float
    chance: float


@dataclass(frozen=True, eq=False)
class Scatter:
    chance: float
    """Of meeting every limit."""
    spreads: tuple[Spread, ...]
    shares: dict[str, float]
    """Each input's share of the variance of the first case depth, largest first."""
    values: Floats
    """(samples, limits). A case depth is NaN where there is none."""


def scatter(
    recipe: Recipe,
    steel: Steel,
    part: Part,
    spec: Spec,
    tolerances: Tolerances | None = None,
    kinetics: Kinetics | Calibration | None = None,
    *,
    samples: int = 1000,
    random_state: int = 0,
    n_jobs: int | None = -1,
    progress: Progress = None,
) -> Scatter:
    """Simulate loads that stray within the tolerances. `kinetics` may be a whole calibration."""
    samples = whole_number("samples", samples, 20, 1_000_000)
    calibration = kinetics if isinstance(kinetics, Calibration) else None
    base = kinetics.kinetics if isinstance(kinetics, Calibration) else kinetics or DEFAULT_KINETICS
    shifts = _shifts(
        instance("tolerances", tolerances or Tolerances(), Tolerances),
        calibration,
        samples,
        np.random.default_rng(random_state),
    )
    nominal = common_grading(recipe, steel, base)
    reach = 2 ** (round(4 * np.log2(np.exp(shifts[:, 3].std() + 0.012 * shifts[:, 0].std()))) / 4)
    grading = nominal._replace(shallow=nominal.shallow / reach, deep=nominal.deep * reach)
    mesh = instance("part", part, Part).discretize(grading)[0]  # type: ignore[type-abstract]
    limits = instance("spec", spec, Spec).limits(part.default_site)
    run = partial(_values, recipe, steel, part, spec, base, grading)
    batches = row_batches(samples, _VALUES_IN_A_BATCH // len(mesh.nodes))
    if remote_workers():
        values = list(
            run_tasks([partial(run, shifts[batch], 1, None) for batch in batches], progress)
        )
    else:
        values = []

        def report(fraction: float) -> None:
            if progress:
                progress((len(values) + fraction) / len(batches))

        for batch in batches:
            values.append(run(shifts[batch], thread_count(n_jobs), report))
    return _summary(limits, np.vstack(values), shifts, calibration is not None)


def _values(
    recipe: Recipe,
    steel: Steel,
    part: Part,
    spec: Spec,
    kinetics: Kinetics,
    grading: Grading,
    shifts: Floats,
    threads: int,
    progress: Progress,
) -> Floats:
    mesh, assembled = part.discretize(grading)
    inspection, readings = Inspection(spec, steel, mesh, grading), {}
    fields, summaries = core.solve_shifted(
        assembled,
        recipe.native,
        material(steel, kinetics),
        shifts,
        DEFAULT_TOLERANCE,
        threads,
        progress,
    )
    check_status(summaries[:, 0].max(), steel, kinetics)
    for site, gauge in inspection.gauges.items():
        carbon = gauge.sample(fields)
        reading = gauge.read(carbon, _hardness_shift(gauge, carbon, shifts[:, 5:]))
        readings[site] = reading._replace(
            case_depth=np.where(reading.has_depth, reading.case_depth, np.nan)
        )
    return inspection.values(readings, summaries)


def _shifts(
    tolerances: Tolerances, calibration: Calibration | None, count: int, rng: np.random.Generator
) -> Floats:
    """Columns: temperature, potential; the model's ln beta, ln scale and offset; then the elements."""
    bands = [
        tolerances.celsius,
        tolerances.potential,
        0,
        0,
        0,
        *(tolerances.chemistry.get(e, 0) for e in ELEMENTS),
    ]
    normals = rng.standard_normal((count, len(bands))).clip(-4, 4)
    shifts = normals * np.array(bands) / 2
    if tolerances.model and calibration:
        widening = np.sqrt(calibration.freedom / rng.chisquare(calibration.freedom, (count, 1)))
        shifts[:, 2:5] = (normals[:, 2:5] * widening).clip(-5, 5) @ np.linalg.cholesky(
            calibration.covariance
        ).T
    elif tolerances.model:
        shifts[:, 2:5] = normals[:, 2:5] * PRIOR
    return np.asarray(shifts)


def _hardness_shift(gauge: Gauge, carbon: Floats, alloy_shifts: Floats) -> Floats | float:
    """To first order in each alloying element. Carbon acts through the profile itself."""
    total: Floats | float = 0.0
    if gauge.quench is not None:
        usual = gauge.hardness(carbon)
        for element, shifts in zip(ELEMENTS[1:], alloy_shifts.T[1:], strict=True):
            if shifts.any():
                content = getattr(gauge.steel, element)
                step = -0.05 if content > 0.5 else 0.05
                other = gauge.hardness(
                    carbon, steel=replace(gauge.steel, **{element: content + step})
                )
                total = total + np.maximum(shifts, -content)[:, None] / step * (other - usual)
    return total


def _summary(limits: list[Limit], values: Floats, shifts: Floats, calibrated: bool) -> Scatter:
    met = (values >= [limit.low for limit in limits]) & (values <= [limit.high for limit in limits])
    spreads = []
    for limit, column, passes in zip(limits, values.T, met.T, strict=True):
        known = (
            np.sort(column[np.isfinite(column)])
            if np.isfinite(column).any()
            else np.array([np.nan])
        )
        low, high = known[[int(0.05 * len(known)), int(0.95 * len(known))]].tolist()
        spreads.append(
            Spread(limit, float(known.mean()), float(known.std()), low, high, float(passes.mean()))
        )

    known, shares = np.isfinite(values[:, 0]), {}
    if known.sum() > 15:
        inputs = shifts[known] - shifts[known].mean(axis=0)
        effects = inputs * np.linalg.lstsq(inputs.T @ inputs, inputs.T @ values[known, 0])[0]
        model = "calibration" if calibrated else "uncalibrated model"
        parts = {
            "temperature": effects[:, 0],
            "potential": effects[:, 1],
            model: effects[:, 2:5].sum(axis=1),
        }
        variances = {
            name: float(e.var())
            for name, e in (parts | dict(zip(ELEMENTS, effects.T[5:], strict=True))).items()
            if e.any()
        }
        shares = {
            name: variances[name] / sum(variances.values())
            for name in sorted(variances, key=variances.__getitem__, reverse=True)
        }
    return Scatter(float(met.all(axis=1).mean()), tuple(spreads), shares, values)
