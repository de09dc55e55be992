"""A recipe against its drawing: the checks, the scatter, and a designed plan."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from casehard._support.errors import instance
from casehard._support.types import Progress
from casehard.carburizing.designing import Check, Plan, inspect
from casehard.carburizing.recipe import Recipe
from casehard.carburizing.result import Result
from casehard.carburizing.scattering import Scatter, Tolerances, scatter
from casehard.carburizing.spec import Spec
from casehard.io.job import Job
from casehard.report.document import Block, Caution, Picture, Section, Table
from casehard.report.plots import literal
from casehard.report.simulation import stage_table

_SAMPLES = 1000
_MOST_NODE_SAMPLES = 4_000_000


@dataclass(frozen=True)
class Verdict:
    checks: Sequence[Check]
    scatter: Scatter
    tolerances: Tolerances

    @classmethod
    def of_job(cls, job: Job, result: Result, progress: Progress, margin: float = 0.0) -> "Verdict":
        spec, tolerances = instance("spec", job.spec, Spec), job.tolerances or Tolerances()
        effort = len(result.carbon) * max(1, len(result.recipe.stages) / 8)
        samples = int(np.clip(round(_MOST_NODE_SAMPLES / effort, -2), 100, _SAMPLES))
        study = scatter(
            result.recipe,
            job.steel,
            job.part,
            spec,
            tolerances,
            job.calibration or job.kinetics,
            samples=samples,
            progress=progress,
        )
        return cls(inspect(spec, result, margin), study, tolerances)

    def data(self) -> dict[str, Any]:
        checks = [
            check.limit._asdict()
            | {"aim": check.aim[2:], "value": check.value, "met": check.met}
            | {
                "scatter": {
                    name: value for name, value in spread._asdict().items() if name != "limit"
                }
            }
            for check, spread in zip(self.checks, self.scatter.spreads, strict=True)
        ]
        return {
            "checks": checks,
            "chance": self.scatter.chance,
            "variance_shares": self.scatter.shares,
        }

    def sections(self) -> list[Section]:
        study, bands = self.scatter, self.tolerances
        checks = [
            (
                str(c.limit),
                c.limit.band,
                c.aim.band,
                c.limit.spell(c.value),
                "yes" if c.met else "NO",
            )
            for c in self.checks
        ]
        spreads = [
            (
                str(s.limit),
                s.limit.spell(s.mean),
                f"{s.limit.spell(s.low)} to {s.limit.spell(s.high)}",
                f"{100 * s.chance:.0f}",
            )
            for s in study.spreads
        ]
        chemistry = ", ".join(f"{element} ±{band:g}" for element, band in bands.chemistry.items())
        potential = f", ±{bands.potential:g} %C" * ("potential" in study.shares)
        blocks: list[Block] = [
            f"{len(study.values):,} loads within ±{bands.celsius:g} °C{potential} "
            f"and {chemistry or 'one analysis'}"
            f"{', with doubt about the model' * bands.model}. The chance of meeting every "
            f"limit is {100 * study.chance:.0f} %.",
            Table(("Quantity", "Mean", "90 % of loads", "Within limit (%)"), spreads),
            Table(
                ("Cause", f"Share of the variance of {study.spreads[0].limit} (%)"),
                [(n, f"{100 * s:.0f}") for n, s in study.shares.items()],
            ),
            Picture("The scatter of case depth, with the drawing's limits.", self._draw, (7, 2.6)),
        ]
        if study.chance < 0.9:
            blocks.append(
                Caution(
                    "many loads would miss the drawing. Aim further inside it with a larger "
                    "margin, or reduce the largest cause."
                )
            )
        return [
            Section(
                "Against the drawing",
                [Table(("Quantity", "Drawing", "Aim", "Simulated", "Met"), checks)],
            ),
            Section("Scatter", blocks),
        ]

    def _draw(self, canvas: Any) -> None:
        ax, depths, limit = (
            canvas.subplots(),
            self.scatter.values[:, 0],
            self.scatter.spreads[0].limit,
        )
        ax.hist(depths[np.isfinite(depths)], 30)
        for bound in filter(np.isfinite, (limit.low, limit.high)):
            ax.axvline(bound, color="crimson")
        ax.set(xlabel=literal(f"{limit} (mm)".capitalize()), ylabel="Loads")


def plan_data(plan: Plan, present: Recipe | None, trade: dict[float, float]) -> dict[str, Any]:
    return {
        "hours": plan.hours,
        "remaining_hours": plan.remaining_hours,
        "hours_saved": plan.hours_saved(present) if present else None,
        "margin": plan.margin,
        "stages": [asdict(stage) for stage in plan.remaining],
        "hours_by_celsius": {f"{celsius:g}": hours for celsius, hours in trade.items()},
    }


def plan_sections(
    plan: Plan, spec: Spec, present: Recipe | None, present_meets: bool, trade: dict[float, float]
) -> list[Section]:
    facts = [
        f"The whole recipe takes {plan.hours:.2f} h. It aims inside each band by "
        f"{100 * plan.margin:g} % of its width."
    ]
    whole = len(plan.remaining) == len(plan.recipe.stages)
    if not whole:
        facts.append(f"Of that, {plan.remaining_hours:.2f} h remain.")
    peaks = [check.limit.high for check in plan.checks if check.limit.quantity == "peak_carbon"]
    if peaks and spec.max_peak_carbon is None:
        facts.append(
            f"The drawing does not limit carbon, so the recipe keeps it within {peaks[0]:g} %. "
            "max_peak_carbon changes that."
        )
    if present:
        saved = plan.hours_saved(present)
        facts.append(
            f"That is {abs(saved):.2f} h {'less' if saved >= 0 else 'more'} than the present "
            "recipe, which "
            f"{'meets' if present_meets else 'misses'} the drawing."
        )
    blocks: list[Block] = [stage_table(plan.remaining), *facts]
    for check in plan.checks:
        peak = plan.result.profile(check.limit.site).carbon.max()
        if check.limit.quantity == "surface_carbon" and peak > check.limit.high + 0.01:
            blocks.append(
                Caution(
                    f"carbon peaks at {peak:.2f} %C under the surface at {check.limit.site}. "
                    "To limit that, set max_peak_carbon."
                )
            )
    rows = [
        (f"{celsius:g}", "none meets the drawing" if np.isnan(hours) else f"{hours:.2f}")
        for celsius, hours in trade.items()
    ]
    return [
        Section("Recipe" if whole else "Remaining stages", blocks),
        Section("Temperature against time", [Table(("Furnace limit (°C)", "Hours"), rows)]),
    ]
