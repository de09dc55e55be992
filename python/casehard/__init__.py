"""Carburizing simulation and process models for gears and bearings.

Units everywhere: mm, °C, hours and weight percent.
"""

import importlib
from typing import TYPE_CHECKING, Any

from casehard._support.cluster import on_cluster
from casehard._support.errors import CaseWarning, InputError
from casehard._support.version import __version__
from casehard.carburizing.case import NoCaseDepth
from casehard.carburizing.hardenability import jominy
from casehard.carburizing.kinetics import Arrhenius, Kinetics
from casehard.carburizing.quench import Quench, Temper
from casehard.carburizing.recipe import Recipe, Stage
from casehard.carburizing.result import Result
from casehard.carburizing.simulation import simulate
from casehard.carburizing.steel import Steel
from casehard.carburizing.sweeping import Sweep, sweep
from casehard.geometry.gear import GearTooth
from casehard.geometry.line_parts import Ball, Bar, Plate
from casehard.geometry.mesh import Mesh
from casehard.geometry.outline import Outline
from casehard.geometry.part import Part
from casehard.geometry.shapes import Circle, Cylinder, Rectangle, Ring, Trapezoid

if TYPE_CHECKING:
    from casehard.carburizing.calibration import Calibration, calibrate
    from casehard.carburizing.designing import ImpossibleSpec, Plan, design
    from casehard.carburizing.furnace import Furnace
    from casehard.carburizing.load import Load
    from casehard.carburizing.scattering import Tolerances, scatter
    from casehard.carburizing.spec import Spec
    from casehard.io.export import write_vtu
    from casehard.io.job import read_job
    from casehard.io.measurements import read_measurements
    from casehard.io.part_file import read_part
    from casehard.io.recipe_table import read_recipe
    from casehard.io.saved import load, save
    from casehard.io.trial_table import read_trials
    from casehard.report.simulation import write_report
    from casehard.surrogate.surrogate import Surrogate
    from casehard.surrogate.window import Window

# Imported on first use, which keeps `import casehard` quick.
_LAZY = {
    "read_measurements": "io.measurements",
    "Calibration": "carburizing.calibration",
    "calibrate": "carburizing.calibration",
    "Load": "carburizing.load",
    "ImpossibleSpec": "carburizing.designing",
    "Plan": "carburizing.designing",
    "design": "carburizing.designing",
    "Furnace": "carburizing.furnace",
    "Spec": "carburizing.spec",
    "Tolerances": "carburizing.scattering",
    "scatter": "carburizing.scattering",
    "Surrogate": "surrogate.surrogate",
    "Window": "surrogate.window",
    "load": "io.saved",
    "save": "io.saved",
    "read_trials": "io.trial_table",
    "read_job": "io.job",
    "read_part": "io.part_file",
    "read_recipe": "io.recipe_table",
    "write_report": "report.simulation",
    "write_vtu": "io.export",
}

__all__ = [
    "Arrhenius", "Ball", "Bar", "Calibration", "CaseWarning", "Circle", "Cylinder", "Furnace",
    "GearTooth", "ImpossibleSpec", "InputError", "Kinetics", "Load", "Mesh", "NoCaseDepth",
    "Outline", "Part", "Plan", "Plate", "Quench", "Recipe", "Rectangle", "Result", "Ring", "Spec",
    "Stage", "Steel", "Surrogate", "Sweep", "Temper", "Tolerances", "Trapezoid", "Window",
    "__version__", "calibrate", "design", "jominy", "load", "on_cluster", "read_job",
    "read_measurements", "read_part", "read_recipe", "read_trials", "save", "scatter", "simulate",
    "sweep", "write_report", "write_vtu",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'casehard' has no attribute {name!r}")
    return getattr(importlib.import_module(f"casehard.{_LAZY[name]}"), name)


def __dir__() -> list[str]:
    return __all__
