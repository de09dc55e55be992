"""Turns a job file's tables into objects."""

import inspect
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from casehard._support.errors import InputError, choice, instance, number, place
from casehard.carburizing.hardness import Quenches
from casehard.carburizing.kinetics import Arrhenius, Kinetics
from casehard.carburizing.quench import Quench
from casehard.carburizing.recipe import Recipe, Stage
from casehard.carburizing.steel import ELEMENTS, Steel
from casehard.geometry.gear import GearTooth
from casehard.geometry.line_parts import Ball, Bar, Plate
from casehard.geometry.outline import Outline
from casehard.geometry.part import Part
from casehard.geometry.shapes import Circle, Cylinder, Rectangle, Ring, Trapezoid
from casehard.io.job_schema import JobKeys, StageKeys, known_keys
from casehard.io.part_file import read_part
from casehard.io.units import HOURS, millimetres, to_celsius

T = TypeVar("T")
_SHAPES: dict[str, Callable[..., Part]] = {
    "plate": Plate, "bar": Bar, "ball": Ball, "rectangle": Rectangle, "circle": Circle,
    "trapezoid": Trapezoid, "cylinder": Cylinder, "ring": Ring, "gear-tooth": GearTooth,
    "outline": Outline,
}  # fmt: skip
_LENGTHS = {
    "thickness", "diameter", "width", "height", "bottom", "top", "outer_diameter", "inner_diameter",
    "rim", "points", "holes", "faces", "sites",
}  # fmt: skip


def build(kind: Callable[..., T], table: dict[str, Any]) -> T:
    """Calls `kind` with a table's keys as its arguments."""
    parameters = inspect.signature(kind).parameters
    fahrenheit = {
        name.replace("celsius", "fahrenheit"): name for name in parameters if "celsius" in name
    }
    arguments = known_keys(table, [*parameters, *fahrenheit])
    for key in fahrenheit.keys() & arguments.keys():
        if fahrenheit[key] in arguments:
            raise InputError(f"give {key} or {fahrenheit[key]}, not both.")
        arguments[fahrenheit[key]] = round(
            to_celsius(number(key, arguments.pop(key), 0, 3000), "fahrenheit"), 6
        )
    for name, parameter in parameters.items():
        if parameter.default is parameter.empty and name not in arguments:
            raise InputError(f"{name} is missing.")
    return kind(**arguments)


def build_steel(value: Any) -> Steel:
    if not isinstance(value, dict):
        return Steel.grade(value)
    analysis = known_keys(value, ("grade", "name", "grain_size", "jominy", *ELEMENTS))
    if "grade" not in analysis:
        return build(Steel, analysis)
    analysis.pop("name", None)
    return Steel.grade(analysis.pop("grade"), **analysis)


def build_part(table: dict[str, Any], beside: Callable[[object], Path]) -> Part:
    keys = {key.lower(): value for key, value in table.items()}
    for name in ("sites", "faces"):
        instance(name, keys.get(name, {}), dict)
    if "file" in keys:
        keys["path"] = beside(keys.pop("file"))
        return build(read_part, keys)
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
        keys |= {name: scaled(name, keys[name], scale) for name in keys.keys() & _LENGTHS}
    if shape == "gear-tooth" and "diametral_pitch" in keys:
        if "module" in keys:
            raise InputError("give module or diametral_pitch, not both.")
        keys["module"] = 25.4 / number("diametral_pitch", keys.pop("diametral_pitch"), 0.254, 254)
    return build(_SHAPES[shape], keys)


def scaled(name: str, value: Any, scale: float) -> Any:
    if isinstance(value, dict):
        return {key: scaled(name, entry, scale) for key, entry in value.items()}
    if isinstance(value, list):
        return [scaled(name, entry, scale) for entry in value]
    return scale * number(name, value, -math.inf, math.inf)


def build_kinetics(table: dict[str, Any]) -> Kinetics:
    keys = {key.lower(): value for key, value in table.items()}
    if isinstance(law := keys.get("diffusivity"), dict):
        keys["diffusivity"] = build(Arrhenius, law)
    elif isinstance(law, str):
        keys["diffusivity"] = law.lower().replace("å", "a")
    return build(Kinetics, keys)


def build_recipe(keys: JobKeys, beside: Callable[[object], Path]) -> Recipe | None:
    if keys.recipe is None and keys.stage is None:
        return None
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


def build_quench(table: dict[str, Any], scale: float) -> Quenches:
    """One quench, or a table of them for each site. `scale` is the mm in the job's unit."""
    if table and all(isinstance(entry, dict) for entry in table.values()):
        return {site: _quench(entry, scale) for site, entry in table.items()}
    return _quench(table, scale)


def _quench(table: dict[str, Any], scale: float) -> Quench:
    keys = {key.lower(): value for key, value in table.items()}
    if "jominy" in keys and scale != 1:
        raise InputError("in a job that is not in mm, write jominy_mm or jominy_sixteenths.")
    for name, unit in (("jominy_mm", 1), ("jominy_sixteenths", 25.4 / 16)):
        if name in keys and "jominy" not in keys:
            keys["jominy"] = scaled(name, keys.pop(name), unit)
    return build(Quench, keys | {n: scaled(n, keys[n], scale) for n in keys.keys() & _LENGTHS})
