"""What a simulation says, as data, as a short summary and as a full report."""

from collections.abc import Sequence
from dataclasses import MISSING, asdict, dataclass, fields, is_dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from casehard._support.types import PathLike
from casehard._support.version import __version__
from casehard.carburizing.case import MEANINGS
from casehard.carburizing.hardness import Hardness, Quenches, hardness_level, spell_hardness
from casehard.carburizing.kinetics import Kinetics
from casehard.carburizing.phases import hrc_from_hv
from casehard.carburizing.quench import Quench
from casehard.carburizing.recipe import Stage
from casehard.carburizing.result import Result
from casehard.carburizing.steel import Steel
from casehard.geometry.part import Part
from casehard.report import plots
from casehard.report.document import Block, Caution, Picture, Section, Table, depth_text, fixed
from casehard.report.page import page_html, write_page

if TYPE_CHECKING:
    from casehard.io.job import Job

_MOST_STAGES = 80
EXPECTED_ERROR = (
    "Before calibration to a furnace, expect real case depths to differ from these by 10–25 %."
)
_CALIBRATED = (
    "The kinetics are fitted to a furnace. A calibration's held-out errors say how far to trust "
    "them."
)
_ASSUMPTIONS = (
    "The part is austenitic and at the furnace's temperature throughout, and its surface is clean.",
    "Carbon diffuses with a coefficient that depends on temperature and carbon. It enters "
    "at β times "
    "the gap between the gas's equilibrium and the surface. None is exchanged below 750 °C.",
    "Carbides are not modelled. With saturation on, uptake stops at Acm for the hottest "
    "temperature "
    "so far; the carbide risk uses Acm at the current temperature.",
    "On an automatic mesh, the numerical error is within about 1 % in depth and 0.01 %C. The "
    "diffusivity, β and the furnace's true potential are far less certain. " + EXPECTED_ERROR,
)


def describe_part(part: Part) -> str:
    if not is_dataclass(part):
        return repr(part)
    given = [f for f in fields(part) if f.default is MISSING or getattr(part, f.name) != f.default]
    values = ((f.name.replace("_", " "), getattr(part, f.name)) for f in given)
    words = (
        f"{n} {', '.join(v) if isinstance(v, tuple) else v if isinstance(v, bool) else f'{v:g}'}"
        for n, v in values
    )
    return f"{type(part).__name__}: {', '.join(words)}"


def describe_steel(steel: Steel) -> str:
    analysis = ", ".join(f"{element} {share:g}" for element, share in steel.analysis.items())
    return f"{steel.name}: {analysis}" if steel.name else analysis


def describe_kinetics(kinetics: Kinetics) -> str:
    words = [f"diffusivity {kinetics.diffusivity}", f"β {kinetics.beta:.3g} mm/s"]
    words += [f"alloy factor {'on' if kinetics.alloy_factor else 'off'}"]
    words += [f"saturation {'on' if kinetics.saturation else 'off'}"]
    words += [f"D × {kinetics.diffusivity_scale:.3g}"] * (kinetics.diffusivity_scale != 1)
    words += [f"potential {kinetics.potential_offset:+.3f} %C"] * (kinetics.potential_offset != 0)
    return ", ".join(words)


def stage_table(stages: Sequence[Stage]) -> Block:
    if len(stages) > _MOST_STAGES:
        return f"The recipe has {len(stages):,} stages."
    rows = [
        (
            str(count),
            s.kind + ", ramp" * s.ramp,
            f"{s.celsius:.0f}",
            f"{s.hours:.3f}",
            f"{round(60 * s.hours, 2):g}",
            fixed(s.potential, 2),
        )
        for count, s in enumerate(stages, start=1)
    ]
    return Table(("Stage", "Kind", "°C", "Hours", "Minutes", "Potential (%C)"), rows)


@dataclass(frozen=True)
class SimulationReport:
    result: Result
    at_carbon: float
    sites: Sequence[str]
    measured_depth: float | None = None
    """At the first site, by `measured_by`: "case_depth" or "hardened_depth"."""
    hardness: Hardness | None = None
    at_hardness: float = 550
    measured_by: str = "case_depth"

    @classmethod
    def of_job(cls, job: "Job", result: Result) -> "SimulationReport":
        hardness = None if job.quench is None else result.hardness(job.quench, job.temper)
        measured_by = "hardened_depth" if "at_hardness" in job.measured else "case_depth"
        return cls(
            result,
            job.at_carbon,
            job.sites,
            job.measured.get("case_depth"),
            hardness,
            job.at_hardness,
            measured_by,
        )

    @cached_property
    def readings(self) -> dict[str, dict[str, Any]]:
        cases = {site: self.result.case(self.at_carbon, site) for site in self.sites}
        return {
            site: {
                "case_depth": depth,
                "status": status,
                "surface_carbon": self.result.surface_carbon(site),
            }
            | self._hardness_readings(site)
            for site, (depth, status) in cases.items()
        }

    def _hardness_readings(self, site: str) -> dict[str, Any]:
        if self.hardness is None:
            return {}
        depth, status = self.hardness.case(self.at_hardness, site)
        return {
            "hardened_depth": depth,
            "hardened_status": status,
            "surface_hv": self.hardness.surface_hardness(site),
            "core_hv": self.hardness.core_hardness(site),
            "retained_austenite": self.hardness.retained_austenite(site),
        }

    def _hardness_table(self) -> list[Block]:
        if self.hardness is None:
            return []
        rows = [
            (
                site,
                depth_text(r["hardened_depth"], r["hardened_status"]),
                f"{r['surface_hv']:.0f} ({hrc_from_hv(r['surface_hv']):.1f})",
                f"{r['core_hv']:.0f}",
                f"{100 * r['retained_austenite']:.0f}",
            )
            for site, r in self.readings.items()
        ]
        header = (
            "Site",
            f"Depth at {spell_hardness(self.at_hardness)} (mm)",
            "Surface HV (HRC)",
            "Core HV",
            "Retained austenite (%)",
        )
        return [Table(header, rows)]

    def _hardness_sections(self) -> list[Section]:
        if (hardness := self.hardness) is None:
            return []
        blocks: list[Block] = [
            (
                f"Quench: {_quench_text(hardness.quench)}. Temper: {hardness.temper or 'none'}. Expect "
                "hardness to be off by about 2 HRC, and by more in a steel of low hardenability."
            ),
            Picture(
                "Hardness at each site.",
                lambda f: plots.plot_hardness(hardness, f.subplots(), self.at_hardness, self.sites),
            ),
        ]
        if self._is_section:
            level = hardness_level(self.at_hardness)
            blocks.append(
                Picture(
                    f"The white line marks {spell_hardness(self.at_hardness)}.",
                    lambda f: plots.plot_nodal(
                        self.result, hardness.hv, "Hardness (HV)", f.subplots(), level, self.sites
                    ),
                    (7, 4.4),
                )
            )
        return [Section("Hardness", blocks)]

    @property
    def expected_error(self) -> str:
        kinetics = self.result.kinetics
        return (
            EXPECTED_ERROR
            if (kinetics.diffusivity_scale, kinetics.potential_offset) == (1, 0)
            else _CALIBRATED
        )

    def data(self) -> dict[str, Any]:
        result = self.result
        return {
            "version": __version__,
            "at_carbon": self.at_carbon,
            "at_hardness": self.at_hardness if self.hardness else None,
            "site": self.sites[0],
            **self.readings[self.sites[0]],
            "measured_depth": self.measured_depth,
            "sites": {
                s: {**r, "profile": result.profile(s)._asdict()} for s, r in self.readings.items()
            },
            "hours": result.recipe.hours,
            "uptake": result.uptake,
            "carbide_risk": result.carbide_risk._asdict(),
            "warnings": result.warnings,
            "part": describe_part(result.part),
            "steel": result.steel.analysis,
            "kinetics": asdict(result.kinetics),
            "stages": [asdict(stage) for stage in result.recipe.stages],
            "stock": result.stock,
            "nodes": len(result.carbon),
        }

    def summary(self) -> list[Block]:
        result, level = self.result, f"{self.at_carbon:g} %C"
        rows = [
            (
                site,
                depth_text(r["case_depth"], r["status"]),
                fixed(r["surface_carbon"]),
            )
            for site, r in self.readings.items()
        ]
        facts = [("Uptake", f"{result.uptake:.1f} g/m² in {result.recipe.hours:.2f} h")]
        facts += [("Carbide risk", str(result.carbide_risk))]
        if stock := result.stock:
            removed = stock.items() if isinstance(stock, dict) else [("every face", stock)]
            facts += [
                ("Ground off", ", ".join(f"{depth:g} mm on {face}" for face, depth in removed))
            ]
        if self.measured_depth:
            error = 100 * (self.readings[self.sites[0]][self.measured_by] / self.measured_depth - 1)
            facts += [
                (
                    "Measured",
                    (
                        f"{self.measured_depth:g} mm at {self.sites[0]}; the simulation is "
                        f"{error:+.1f} % off"
                    ),
                )
            ]
        cautions = [
            f"the part, at {site}, {MEANINGS[r['status']].format(level=level)}."
            for site, r in self.readings.items()
            if r["status"] != "ok" and site not in getattr(result.part, "masked", ())
        ]
        return [
            Table(("Site", f"Depth at {level} (mm)", "Surface (%C)"), rows),
            *self._hardness_table(),
            Table((), facts),
            *map(Caution, result.warnings + cautions),
        ]

    @property
    def _is_section(self) -> bool:
        return bool(self.result.mesh.nodes.shape[1] == 2)

    def overview(self) -> Picture:
        def draw(figure: Any) -> None:
            panels = figure.subplots(1, 1 + self._is_section, squeeze=False)[0]
            plots.plot_profiles(self.result, panels[-1], self.at_carbon, self.sites)
            if self._is_section:
                plots.plot_field(self.result, panels[0], self.at_carbon, self.sites)

        return Picture(
            f"Carbon at the end. The line marks {self.at_carbon:g} %C.",
            draw,
            (9.5 if self._is_section else 6, 4),
        )

    def sections(self) -> list[Section]:
        result, level, sites = self.result, self.at_carbon, self.sites
        inputs = [
            ("Part", describe_part(result.part)),
            ("Steel (%)", describe_steel(result.steel)),
            ("Kinetics", describe_kinetics(result.kinetics)),
            ("Mesh", f"{len(result.carbon):,} nodes"),
        ]
        furnace = Picture(
            "The furnace curve. Any shaded bands are vacuum boosts.",
            lambda f: plots.plot_recipe(result.recipe, f.subplots()),
            (7, 2.6),
        )
        carbon = [
            Picture(
                "Profiles at each site.",
                lambda f: plots.plot_profiles(result, f.subplots(), level, sites),
            )
        ]
        if self._is_section:
            carbon += [
                Picture(
                    f"The field. The white line marks {level:g} %C.",
                    lambda f: plots.plot_field(result, f.subplots(), level, sites),
                    (7, 4.4),
                ),
                Picture(
                    (
                        "Depth along the surface, square to it. Gaps are at corners, or where "
                        "the level is not crossed."
                    ),
                    lambda f: plots.plot_outline_depths(result, f.subplots(), level, sites),
                    (7, 2.8),
                ),
            ]
        history = Picture(
            (
                f"Surface carbon and depth at {sites[0]}. Carbides can form where the surface "
                "passes Acm."
            ),
            lambda f: plots.plot_history(result, f.subplots(), level, sites[0]),
            (7, 3),
        )
        return [
            Section("Result", [*self.summary(), self.expected_error]),
            Section("Inputs", [Table((), inputs), stage_table(result.recipe.stages), furnace]),
            Section("Carbon", carbon),
            *self._hardness_sections(),
            Section(
                "Carbide risk",
                [
                    f"Against Acm at the current temperature: {result.carbide_risk}.",
                    history,
                ],
            ),
            Section("Assumptions and expected error", _ASSUMPTIONS),
        ]


def write_report(
    result: Result,
    path: PathLike,
    *,
    at_carbon: float = 0.35,
    sites: Sequence[str] | None = None,
    hardness: Hardness | None = None,
    title: str = "Carburizing simulation",
) -> None:
    """Write one self-contained HTML page about a result."""
    write_page(
        path,
        title,
        SimulationReport(
            result, at_carbon, list(sites or result.sites)[:12], None, hardness
        ).sections(),
    )


def notebook_html(result: Result) -> str:
    level = 0.35 if result.steel.C < 0.33 else round(result.steel.C + 0.15, 2)
    report = SimulationReport(result, level, list(result.sites)[:8])
    return page_html("", [Section("", [*report.summary(), report.overview()])], "sections.html")


def _quench_text(quench: Quenches) -> str:
    if isinstance(quench, Quench):
        return str(quench)
    return "; ".join(f"{one} at {site}" for site, one in quench.items())
