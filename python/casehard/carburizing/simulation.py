"""Runs one recipe."""

from casehard._support.errors import instance, number
from casehard._support.native import core
from casehard._support.types import Progress
from casehard.carburizing.kinetics import DEFAULT_KINETICS, Kinetics, material
from casehard.carburizing.recipe import Recipe
from casehard.carburizing.result import Result, check_status
from casehard.carburizing.steel import Steel
from casehard.geometry.grading import Grading
from casehard.geometry.part import Part

DEFAULT_TOLERANCE = 1e-3


def accuracy(refine: float, tolerance: float | None) -> tuple[float, float]:
    refine = number("refine", refine, 0.25, 64)
    if tolerance is None:
        return refine, DEFAULT_TOLERANCE / refine**2
    return refine, number("tolerance", tolerance, 1e-8, 0.02, "%C")


def simulate(
    recipe: Recipe,
    steel: Steel,
    part: Part,
    kinetics: Kinetics | None = None,
    *,
    refine: float = 1.0,
    tolerance: float | None = None,
    progress: Progress = None,
) -> Result:
    """The carbon field that a recipe leaves in a part.

    Mesh and time steps are chosen automatically. To check convergence, `refine=2` halves the cells
    and quarters `tolerance`, the time-stepping error in %C (0.001 by default).

    >>> import casehard as ch
    >>> recipe = ch.Recipe([ch.Stage(920, 6, 1.1), ch.Stage(920, 2, 0.8)])
    >>> round(ch.simulate(recipe, ch.Steel.grade("8620"), ch.Plate(20)).case_depth(0.35), 1)
    1.2
    """
    kinetics = DEFAULT_KINETICS if kinetics is None else kinetics
    stages, properties = instance("recipe", recipe, Recipe).native, material(steel, kinetics)
    refine, tolerance = accuracy(refine, tolerance)
    skin, depth = core.case_scales(stages, properties)
    grading = Grading.rounded(skin, depth, depth, refine)
    mesh, assembled = instance("part", part, Part).discretize(grading)  # type: ignore[type-abstract]
    carbon, summary = core.solve(assembled, stages, properties, tolerance, progress)
    check_status(summary[0], steel, kinetics)
    return Result(carbon, mesh, grading, recipe, steel, part, kinetics, tolerance, summary)
