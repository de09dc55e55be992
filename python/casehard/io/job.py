"""A job file: steel, part, recipe and what to read from the result."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from casehard._support.errors import InputError, choice, finite_array, instance, number, place
from casehard._support.files import existing_file
from casehard._support.types import PathLike, Progress
from casehard.carburizing.field import checked_level
from casehard.carburizing.kinetics import Arrhenius, Kinetics
from casehard.carburizing.recipe import Recipe, Stage
from casehard.carburizing.result import Result
from casehard.carburizing.simulation import simulate
from casehard.carburizing.steel import ELEMENTS, Steel
from casehard.geometry.gear import GearTooth
from casehard.geometry.line_parts import Ball, Bar, Plate
from casehard.geometry.outline import Outline
from casehard.geometry.part import Part, Stock
from casehard.geometry.shapes import Circle, Cylinder, Rectangle, Ring, Trapezoid
from casehard.io.job_schema import CaseKeys, JobKeys, StageKeys, known_keys, read_keys
from casehard.io.part_file import read_part
from casehard.io.units import HOURS, millimetres, to_celsius

T = TypeVar("T")
MOST_MEGABYTES = 20
MOST_DEFAULT_SITES = 12
_SHAPES: dict[str, Callable[..., Part]] = {
    "plate": Plate, "bar": Bar, "ball": Ball, "rectangle": Rectangle, "circle": Circle,
    "trapezoid": Trapezoid, "cylinder": Cylinder, "ring": Ring, "gear-tooth": GearTooth,
    "outline": Outline,
}  # fmt: skip
_LENGTHS = {
    "thickness", "diameter", "width", "height", "bottom", "top", "outer_diameter", "inner_diameter",
    "rim", "points", "holes", "faces", "sites",
}  # fmt: skip


@dataclass(frozen=True)
class Job:
    title: str
    steel: Steel
    part: Part
    recipe: Recipe
    kinetics: Kinetics
    at_carbon: float
    sites: tuple[str, ...]
    stock: Stock
    measured_depth: float | None
    sweep: dict[str, Any]
    window: dict[str, Any]
    files: tuple[Path, ...]
    """The job file and the files that it names."""

    def simulate(self, *, refine: float = 1.0, progress: Progress = None) -> Result:
        with place(self.files[0]):
            result = simulate(
                self.recipe, self.steel, self.part, self.kinetics, refine=refine, progress=progress
            )
            return result.ground(self.stock)


def read_job(path: PathLike) -> Job:
    """Files named in a job are relative to the job file's folder."""
    with place(path):
        file = existing_file(path, MOST_MEGABYTES)
        keys = read_keys(file, JobKeys)
        files = [file]

        def beside(name: object) -> Path:
            if not instance("file", name, str).isprintable():
                raise InputError(
                    f"file = {name!r} has a control character. Put a Windows path in single quotes."
                )
            files.append(file.parent / str(name))
            return files[-1]

        with place("steel"):
            steel = _steel(keys.steel)
        with place("part"):
            part = _part(keys.part, beside)
        with place("kinetics"):
            kinetics = _kinetics(keys.kinetics)
        recipe = _recipe(keys, beside)
        case = keys.case or CaseKeys()
        with place("case"):
            level = checked_level(case.at_carbon, steel.C)
            sites = [choice("site", site, part.sites) for site in case.sites or ()]
            own_units = (
                millimetres({k.lower(): v for k, v in keys.part.items()}.get("units", "mm")) != 1
            )
            if own_units and case.units is None and (case.stock or case.measured_depth):
                raise InputError(
                    "the part has its own units, so state these too, as in units = 'mm'."
                )
            scale = millimetres(case.units or "mm")
            stock = _scaled("stock", case.stock, scale)
            measured = case.measured_depth and scale * case.measured_depth
            if measured is not None:
                number("measured_depth", measured, 0.001, 100, "mm")
    shown = tuple(sites or list(part.sites)[:MOST_DEFAULT_SITES])
    return Job(
        keys.title or file.stem, steel, part, recipe, kinetics, level, shown, stock,
        measured, keys.sweep, keys.window, tuple(files),
    )  # fmt: skip


def _call(build: Callable[..., T], table: dict[str, Any]) -> T:
    """Calls `build` with a table's keys as its arguments."""
    parameters = inspect.signature(build).parameters
    arguments = known_keys(table, parameters)
    for name, parameter in parameters.items():
        if parameter.default is parameter.empty and name not in arguments:
            raise InputError(f"{name} is missing.")
    return build(**arguments)


def _steel(value: Any) -> Steel:
    if not isinstance(value, dict):
        return Steel.grade(value)
    analysis = known_keys(value, ("grade", "name", *ELEMENTS))
    if "grade" not in analysis:
        return _call(Steel, analysis)
    analysis.pop("name", None)
    return Steel.grade(analysis.pop("grade"), **analysis)


def _part(table: dict[str, Any], beside: Callable[[object], Path]) -> Part:
    keys = {key.lower(): value for key, value in table.items()}
    for name in ("sites", "faces"):
        instance(name, keys.get(name, {}), dict)
    if "file" in keys:
        keys["path"] = beside(keys.pop("file"))
        return _call(read_part, keys)
    if "shape" not in keys:
        raise InputError(f"give a file, or a shape: {', '.join(_SHAPES)}.")
    spelling = {name.replace("-", ""): name for name in _SHAPES}
    shape = str(keys.pop("shape"))
    shape = choice(
        "shape", spelling.get("".join(filter(str.isalpha, shape.lower())), shape), _SHAPES
    )
    if (scale := millimetres(keys.pop("units", "mm"))) != 1:
        if "module" in keys:
            raise InputError("module is always in mm. Leave out units, or give diametral_pitch.")
        keys |= {name: _scaled(name, keys[name], scale) for name in keys.keys() & _LENGTHS}
    if shape == "gear-tooth" and "diametral_pitch" in keys:
        if "module" in keys:
            raise InputError("give module or diametral_pitch, not both.")
        keys["module"] = 25.4 / number("diametral_pitch", keys.pop("diametral_pitch"), 0.254, 254)
    return _call(_SHAPES[shape], keys)


def _scaled(name: str, value: Any, scale: float) -> Any:
    if isinstance(value, dict):
        return {key: _scaled(name, entry, scale) for key, entry in value.items()}
    if isinstance(value, list):
        return [_scaled(name, entry, scale) for entry in value]
    return scale * float(finite_array(name, value))


def _kinetics(table: dict[str, Any]) -> Kinetics:
    keys = {key.lower(): value for key, value in table.items()}
    if isinstance(law := keys.get("diffusivity"), dict):
        keys["diffusivity"] = _call(Arrhenius, law)
    elif isinstance(law, str):
        keys["diffusivity"] = law.lower().replace("å", "a")
    return _call(Kinetics, keys)


def _recipe(keys: JobKeys, beside: Callable[[object], Path]) -> Recipe:
    if keys.recipe is not None and keys.stage is None:
        from casehard.io.recipe_table import read_recipe

        return read_recipe(beside(keys.recipe.file), **keys.recipe.given("file"))
    if keys.stage is None or keys.recipe is not None:
        raise InputError("give either [[stage]] tables or a [recipe] file.")
    stages = []
    for count, stage in enumerate(keys.stage, start=1):
        with place(f"stage {count}"):
            stages.append(_stage(stage))
    return Recipe(stages)


def _stage(keys: StageKeys) -> Stage:
    scale, temperature = keys.one_of("celsius", "fahrenheit", "kelvin")
    unit, duration = keys.one_of("hours", "minutes", "seconds")
    return Stage(
        to_celsius(temperature, scale),
        HOURS[unit] * duration,
        keys.potential,
        ramp=keys.ramp,
        kind=keys.kind.lower(),
        flux=keys.flux,
    )
