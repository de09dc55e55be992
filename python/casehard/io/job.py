"""A job file: steel, part, recipe and what to read from the result."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from casehard._support.errors import InputError, choice, instance, number, place
from casehard._support.files import existing_file
from casehard._support.types import PathLike, Progress
from casehard.carburizing.field import checked_level
from casehard.carburizing.furnace import Furnace
from casehard.carburizing.hardness import Quenches, hardness_level
from casehard.carburizing.kinetics import Kinetics
from casehard.carburizing.load import Load
from casehard.carburizing.quench import Temper
from casehard.carburizing.recipe import Recipe
from casehard.carburizing.result import Result
from casehard.carburizing.simulation import simulate
from casehard.carburizing.spec import Spec
from casehard.carburizing.steel import Steel
from casehard.geometry.part import Part, Stock
from casehard.io.job_schema import CaseKeys, JobKeys, read_keys
from casehard.io.job_tables import (
    build,
    build_kinetics,
    build_part,
    build_quench,
    build_recipe,
    build_steel,
    scaled,
)
from casehard.io.units import millimetres

if TYPE_CHECKING:
    from casehard.carburizing.calibration import Calibration
    from casehard.carburizing.scattering import Tolerances

T = TypeVar("T")
MOST_MEGABYTES = 20
MOST_DEFAULT_SITES = 12


@dataclass(frozen=True)
class Job:
    title: str
    steel: Steel
    part: Part
    given_recipe: Recipe | None
    kinetics: Kinetics
    """The calibration's, if there is one."""
    calibration: "Calibration | None"
    quench: Quenches | None
    temper: Temper | None
    spec: Spec | None
    furnace: Furnace
    tolerances: "Tolerances | None"
    at_carbon: float
    at_hardness: float
    sites: tuple[str, ...]
    stock: Stock
    measured: dict[str, Any]
    """What a `Load` takes: the measurements and their criterion."""
    sweep: dict[str, Any]
    window: dict[str, Any]
    files: tuple[Path, ...]
    """The job file and the files that it names."""

    @property
    def recipe(self) -> Recipe:
        if self.given_recipe is None:
            raise InputError("give either [[stage]] tables or a [recipe] file.")
        return self.given_recipe

    def simulate(self, *, refine: float = 1.0, progress: Progress = None) -> Result:
        with place(self.files[0]):
            result = simulate(
                self.recipe, self.steel, self.part, self.kinetics, refine=refine, progress=progress
            )
            return result.ground(self.stock)

    def load(self) -> Load:
        """The job as a measured load. The measurements are from its first site."""
        with place(self.files[0]):
            return Load(
                self.recipe,
                self.steel,
                self.part,
                at=self.sites[0],
                name=self.title,
                quench=self.quench,
                temper=self.temper,
                stock=self.stock,
                **self.measured,
            )


def read_job(path: PathLike, calibration: PathLike | None = None) -> Job:
    """Files named in a job are relative to its folder. `calibration` replaces the job's own."""
    with place(path):
        file = existing_file(path, MOST_MEGABYTES)
        keys, files = read_keys(file, JobKeys), [file]

        def beside(name: object) -> Path:
            if not instance("file", name, str).isprintable():
                raise InputError(
                    f"file = {name!r} has a control character. Put a Windows path in single quotes."
                )
            files.append(file.parent / str(name))
            return files[-1]

        def table(name: str, builder: Callable[[Any], T]) -> T | None:
            with place(name):
                return None if getattr(keys, name) is None else builder(getattr(keys, name))

        with place("steel"):
            steel = build_steel(keys.steel)
        with place("part"):
            part = build_part(keys.part, beside)
        with place("kinetics"):
            kinetics = build_kinetics(keys.kinetics)
        if calibration is not None:
            files.append(Path(calibration))
        elif keys.calibration is not None:
            calibration = beside(keys.calibration)
        fitted = (
            None
            if calibration is None
            else _calibration(calibration, bool(keys.kinetics), kinetics)
        )
        case = keys.case or CaseKeys()
        with place("case"):
            scale = _case_scale(keys, case)
        quench = table("quench", lambda given: build_quench(given, scale))
        temper = table("temper", lambda given: build(Temper, given))
        with place("case"):
            stock, sites = (
                scaled("stock", case.stock, scale),
                [choice("site", site, part.sites) for site in case.sites or ()],
            )
            level = checked_level(
                max(0.35, steel.C + 0.1) if case.at_carbon is None else case.at_carbon, steel.C
            )
            hardness_level(case.at_hardness or 550)
            measured = _measured(case, scale, beside)
            if case.at_hardness is not None and quench is None:
                raise InputError("at_hardness needs a [quench] table.")
        shared = {"quench": quench, "temper": temper, "stock": stock}
        return Job(
            title=keys.title or file.stem,
            steel=steel,
            part=part,
            given_recipe=build_recipe(keys, beside),
            kinetics=fitted.kinetics if fitted else kinetics,
            calibration=fitted,
            quench=quench,
            temper=temper,
            spec=table("spec", lambda given: _spec(given, shared, scale)),
            furnace=table("furnace", lambda given: build(Furnace, given)) or Furnace(),
            tolerances=table("tolerances", _tolerances),
            at_carbon=level,
            at_hardness=case.at_hardness or 550,
            sites=tuple(sites or list(part.sites)[:MOST_DEFAULT_SITES]),
            stock=stock,
            measured=measured,
            sweep=keys.sweep,
            window=keys.window,
            files=tuple(files),
        )


def _case_scale(keys: JobKeys, case: CaseKeys) -> float:
    own_units = millimetres({k.lower(): v for k, v in keys.part.items()}.get("units", "mm")) != 1
    if (
        own_units
        and case.units is None
        and any([case.stock, case.measured_depth, case.measured_file, keys.spec, keys.quench])
    ):
        raise InputError(
            "the part has its own units, so state those of depths and the quench too, as in units = 'mm'."
        )
    return millimetres(case.units or "mm")


def _measured(case: CaseKeys, scale: float, beside: Callable[[object], Path]) -> dict[str, Any]:
    measured: dict[str, Any] = {}
    if case.measured_depth is not None:
        name, level = case.one_of("at_carbon", "at_hardness")
        measured |= {
            "case_depth": number("measured_depth", scale * case.measured_depth, 0.01, 20, "mm"),
            name: level,
        }
    if case.measured_surface_carbon is not None:
        measured["surface_carbon"] = case.measured_surface_carbon
    if case.measured_file is not None:
        from casehard.io.measurements import read_measurements

        measured |= read_measurements(
            beside(case.measured_file), columns=case.measured_columns, units=case.units or "mm"
        )
    return measured


def _spec(table: dict[str, Any], shared: dict[str, Any], scale: float) -> Spec:
    keys = {key.lower(): value for key, value in table.items()}
    for name in keys.keys() & shared.keys():
        raise InputError(
            f"give {name} in {'[case]' if name == 'stock' else f'[{name}]'}, where every "
            "command finds it."
        )
    if "case_depth" in keys and scale != 1:
        keys["case_depth"] = scaled("case_depth", keys["case_depth"], scale)
    return build(Spec, keys | shared)


def _tolerances(table: dict[str, Any]) -> "Tolerances":
    from casehard.carburizing.scattering import Tolerances

    if any(key.lower() == "fahrenheit" for key in table):
        raise InputError("give the band in celsius: ±9 °F is 5.")
    return build(Tolerances, table)


def _calibration(path: PathLike, has_kinetics: bool, kinetics: Kinetics) -> "Calibration":
    from casehard.carburizing.calibration import Calibration
    from casehard.io.saved import load

    fitted = instance(str(path), load(path), Calibration)
    model = ("diffusivity", "alloy_factor", "saturation")
    if has_kinetics and any(
        getattr(kinetics, name) != getattr(fitted.kinetics, name) for name in model
    ):
        raise InputError(f"[kinetics] differs from what {path} was fitted with: {fitted.kinetics}.")
    return fitted
