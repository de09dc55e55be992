"""Fits a furnace's transfer coefficient, diffusivity scale and potential offset to measured loads."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from casehard._support.errors import InputError, instance, number, place
from casehard._support.threads import thread_count
from casehard._support.types import Floats, Progress
from casehard.carburizing.criterion import Criterion, Gauge
from casehard.carburizing.kinetics import DEFAULT_KINETICS, Kinetics
from casehard.carburizing.load import Load
from casehard.carburizing.recipe import Recipe
from casehard.carburizing.steel import Steel
from casehard.carburizing.sweeping import common_grading, sweep, threads_worth_starting
from casehard.geometry.part import At, Part

PARAMETERS = ("beta", "diffusivity_scale", "potential_offset")
# Standard deviations of ln beta, ln scale and the offset between furnaces. They make case depths
# vary by about 15 %, as uncalibrated models do.
PRIOR = np.array([0.45, 0.3, 0.06])
MOST_LOADS = 200
_FURTHEST = 6.0  # standard deviations
_STEP = 0.1
# The stated errors count as much as this many residuals in judging the true ones.
_ERROR_FREEDOM = 4


def moved(base: Kinetics, shifts: Floats) -> Kinetics:
    """By shifts of ln beta, ln scale and the offset."""
    return replace(
        base,
        beta=base.beta * float(np.exp(shifts[0])),
        diffusivity_scale=float(np.clip(base.diffusivity_scale * np.exp(shifts[1]), 0.1, 10)),
        potential_offset=float(np.clip(base.potential_offset + shifts[2], -0.5, 0.5)),
    )


class Residual(NamedTuple):
    """For a profile, `measured` and `fitted` are means, and the errors root mean squares.

    Errors are simulated minus measured. `held_out` is under a calibration without this load.
    """

    load: str
    quantity: str
    measured: float
    fitted: float
    before: float
    after: float
    held_out: float


@dataclass(frozen=True, eq=False)
class Calibration:
    """`covariance` is of ln beta, ln diffusivity_scale and potential_offset, around `kinetics`."""

    kinetics: Kinetics
    covariance: Floats
    freedom: float
    error_factor: float
    """How much more the loads disagree than their stated errors allow."""
    residuals: tuple[Residual, ...]

    def intervals(self, coverage: float = 0.9) -> dict[str, tuple[float, float]]:
        reach = self._quantile(coverage) * np.sqrt(np.diag(self.covariance))
        low, high = moved(self.kinetics, -reach), moved(self.kinetics, reach)
        return {name: (getattr(low, name), getattr(high, name)) for name in PARAMETERS}

    def depth_interval(
        self,
        recipe: Recipe,
        steel: Steel,
        part: Part,
        at: At = None,
        *,
        coverage: float = 0.9,
        **criterion: object,
    ) -> tuple[float, float]:
        """For another recipe, part or site. `criterion` is as in a `Spec`, such as at_carbon=0.35."""
        rule = Criterion(**criterion)  # type: ignore[arg-type]
        rule._check_criterion(has_depth=True, needs_hardness=False)
        axes = np.linalg.cholesky(self.covariance).T
        fields = sweep(
            recipe,
            steel,
            part,
            [moved(self.kinetics, shift) for shift in (np.zeros(3), *axes, *-axes)],
        )
        gauge = Gauge(rule, steel, fields.mesh, fields.grading, at)
        reading = gauge.read(gauge.sample(fields.carbon))
        if not reading.has_depth.all():
            raise InputError(
                "within the calibration's doubt, the profile does not always cross "
                f"{rule.level_name}."
            )
        logs = np.log(reading.case_depth)
        reach = self._quantile(coverage) * np.linalg.norm(logs[1:4] - logs[4:]) / 2
        return float(np.exp(logs[0] - reach)), float(np.exp(logs[0] + reach))

    def _quantile(self, coverage: float) -> float:
        return float(stdtrit(self.freedom, (1 + number("coverage", coverage, 0.01, 0.9999)) / 2))


class _LoadModel:
    def __init__(self, load: Load, base: Kinetics, threads: int) -> None:
        self.load, self.base, self.measurements = load, base, list(load.measurements())
        extremes = [moved(base, sign * 2 * PRIOR) for sign in (-1, 1)]
        self.grading = common_grading(load.recipe, load.steel, extremes)
        mesh = load.part.discretize(self.grading)[0]
        self.gauge = Gauge(load, load.steel, mesh, self.grading, load.at)
        self.threads = threads_worth_starting(mesh, threads)

    def fields(self, normals: Floats) -> Floats:
        load, kinetics = self.load, [moved(self.base, PRIOR * row) for row in normals]
        return sweep(
            load.recipe,
            load.steel,
            load.part,
            kinetics,
            n_jobs=self.threads,
            grading=self.grading,
            tolerance=2e-4,
        ).carbon

    def errors(self, normals: Floats) -> list[Floats]:
        predictions = self.load.predictions(self.gauge, self.fields(normals))
        return [
            predicted - m.values
            for predicted, m in zip(predictions, self.measurements, strict=True)
        ]

    def whitened(self, normals: Floats) -> Floats:
        """(rows, points), independent and of unit variance if the stated errors are right."""
        columns = []
        for errors, (name, values, own, shared) in zip(
            self.errors(normals), self.measurements, strict=True
        ):
            if name.startswith("depth"):  # nearly the logarithm of their ratio
                errors = errors * 2 * values / (np.abs(errors + values) + values)
            kept = own / np.sqrt(own**2 + len(values) * shared**2)
            columns.append((errors - (1 - kept) * errors.mean(axis=1, keepdims=True)) / own)
        return np.hstack(columns)

    def tangent(self, normals: Floats) -> Floats:
        """(points, 4): the whitened errors' tangent plane here, as its value at 0 and its slopes."""
        rows = self.whitened(normals + _STEP * np.vstack([np.zeros(3), np.eye(3), -np.eye(3)]))
        slopes = (rows[1:4] - rows[4:]).T / (2 * _STEP)
        return np.column_stack([rows[0] - slopes @ normals, slopes])


class _Fit(NamedTuple):
    normals: Floats
    covariance: Floats
    freedom: float
    error_factor: float


def _linear_fit(errors: Floats, slopes: Floats) -> _Fit:
    """For errors + slopes @ normals, alternating with the errors' size (MacKay's evidence rule)."""
    variance = 1.0
    for _ in range(12):
        covariance = np.linalg.inv(slopes.T @ slopes / variance + np.eye(3))
        normals = -covariance @ (errors @ slopes) / variance
        freedom = _ERROR_FREEDOM + len(errors) - (3 - np.trace(covariance))
        variance = (_ERROR_FREEDOM + ((errors + slopes @ normals) ** 2).sum()) / freedom
    return _Fit(normals, np.asarray(covariance, float), float(freedom), float(np.sqrt(variance)))


def _fit(
    models: Sequence[_LoadModel], normals: Floats, tangents: Sequence[Floats], steps: int = 25
) -> _Fit:
    """The most probable parameters, by Gauss-Newton steps. `tangents` are the models' at `normals`."""
    reach, last = 2.0, np.zeros(3)
    for left in reversed(range(steps)):
        table = np.vstack([np.empty((0, 4)), *tangents])
        fit = _linear_fit(table[:, 0], table[:, 1:])
        step = fit.normals.clip(-_FURTHEST, _FURTHEST) - normals
        # Steps overshoot along a curved valley, and then turn back.
        if step @ last < 0:
            reach = float(np.linalg.norm(last)) / 2
        last = step * reach / max(float(np.linalg.norm(step)), reach)
        normals = normals + last
        if np.linalg.norm(last) < _STEP / 2 or not left:
            break
        tangents = [model.tangent(normals) for model in models]
    return fit._replace(normals=normals)


def calibrate(
    loads: Load | Iterable[Load],
    kinetics: Kinetics | None = None,
    *,
    n_jobs: int | None = -1,
    progress: Progress = None,
) -> Calibration:
    """Fit the furnace to its loads. Priors around `kinetics` hold still what the data cannot tell."""
    base = instance("kinetics", kinetics or DEFAULT_KINETICS, Kinetics)
    listed = list(loads) if isinstance(loads, Iterable) else [loads]
    if not 0 < len(listed) <= MOST_LOADS:
        raise InputError(f"calibration takes 1 to {MOST_LOADS} loads, not {len(listed)}.")
    names = [
        instance("each load", load, Load).name or f"load {n}"
        for n, load in enumerate(listed, start=1)
    ]
    models = []
    for name, load in zip(names, listed, strict=True):
        with place(name):
            models.append(_LoadModel(load, base, thread_count(n_jobs)))
    fit = _fit(models, np.zeros(3), [model.tangent(np.zeros(3)) for model in models])
    for name, model in zip(names, models, strict=True):
        reading = model.gauge.read(model.gauge.sample(model.fields(fit.normals[None])))
        if model.load.case_depth is not None and not reading.has_depth[0]:
            raise InputError(
                f"{name}: the simulated profile does not cross {model.load.level_name}. "
                "Check the part, the steel and any quench."
            )
    if (np.abs(fit.normals) > _FURTHEST - 1).any() or fit.error_factor > 5:
        raise InputError(
            "no plausible furnace gives these measurements. Check their units, criteria and "
            "recipes."
        )

    tangents, residuals = [model.tangent(fit.normals) for model in models], []
    for k, (name, model) in enumerate(zip(names, models, strict=True)):
        if progress:
            progress(k / len(models))
        # One load of many moves the fit so little that a single step does.
        steps = 25 if len(models) <= 8 else 1
        without = _fit(
            models[:k] + models[k + 1 :], fit.normals, tangents[:k] + tangents[k + 1 :], steps
        )
        rows = np.array([np.zeros(3), fit.normals, without.normals])
        for measurement, errors in zip(model.measurements, model.errors(rows), strict=True):
            sizes = errors[:, 0] if errors.shape[1] == 1 else np.sqrt((errors**2).mean(axis=1))
            measured = float(measurement.values.mean())
            residuals.append(
                Residual(
                    name,
                    measurement.name,
                    measured,
                    measured + float(errors[1].mean()),
                    *sizes.tolist(),
                )
            )
    covariance = fit.covariance * np.outer(PRIOR, PRIOR)
    return Calibration(
        moved(base, PRIOR * fit.normals),
        covariance,
        fit.freedom,
        fit.error_factor,
        tuple(residuals),
    )
