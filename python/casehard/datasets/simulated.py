"""The two carburizing papers' training sets, simulated anew.

They use the papers' recipes with Tibbetts's law, no alloy factor and no saturation. The papers do not
give their meshes' spacing or their transfer coefficient, so those are ours.
"""

import itertools
from collections.abc import Sequence

import numpy as np
from sklearn.utils import Bunch

from casehard._support.types import Floats
from casehard.carburizing.kinetics import Kinetics
from casehard.carburizing.recipe import Recipe, Stage
from casehard.carburizing.steel import Steel
from casehard.carburizing.sweeping import sweep
from casehard.geometry.line_parts import Plate
from casehard.geometry.mesh import Mesh

_STEEL = Steel.grade("20Cr2Ni4A")
_KINETICS = Kinetics("tibbetts", alloy_factor=False, saturation=False)
_NAMES = [
    "boost_celsius",
    "boost_hours",
    "boost_potential",
    "diffuse_celsius",
    "diffuse_hours",
    "diffuse_potential",
]
_SIZE = 15.0


def carburizing_profiles() -> Bunch:
    """The BPNN paper's 1D set: 1,800 recipes at 21 depths, in 37,800 rows of 7 inputs."""
    celsius = [(900, 900), (910, 900), (910, 910), (920, 900), (920, 910), (920, 920)]
    values, recipes = _recipes(celsius, (3, 6, 9, 12, 15), (0.8, 0.85, 0.9, 0.95))
    depths = np.linspace(0, 4, 21)
    carbon = sweep(recipes, _STEEL, Plate(48), _KINETICS, tolerance=1e-4).carbon_at(depths)
    return _rows(values, depths[:, None], carbon, [*_NAMES, "depth"])


def carburizing_square() -> Bunch:
    """The BPNN paper's 2D set: 243 recipes at a square's 729 nodes, in 177,147 rows of 8 inputs."""
    values, recipes = _section_recipes()
    mesh = _mapped("square", 27, 27)
    return _rows(values, mesh.nodes, _fields(recipes, mesh), [*_NAMES, "x", "y"], meshes=[mesh])


def carburizing_shapes() -> Bunch:
    """The MSMABP paper's set: 243 recipes on three shapes, in 530,226 rows of 10 inputs.

    The shape is 1 for the square, 2 for the circle and 3 for the trapezoid. `groups` numbers the recipes.
    """
    values, recipes = _section_recipes()
    meshes = [_mapped("square", 27, 27), _mapped("circle", 26, 28), _mapped("trapezoid", 25, 29)]
    places = np.vstack(
        [np.insert(mesh.nodes, 0, code, axis=1) for code, mesh in enumerate(meshes, start=1)]
    )
    carbon = np.hstack([_fields(recipes, mesh) for mesh in meshes])
    names = [*_NAMES, "quench_potential", "shape", "x", "y"]
    return _rows(np.c_[values, values[:, -1]], places, carbon, names, meshes=meshes)


def _recipes(
    celsius: Sequence[tuple[int, int]], hours: Sequence[int], finishes: Sequence[float]
) -> tuple[Floats, list[Recipe]]:
    grid = itertools.product(celsius, hours, (1, 1.5, 2), hours, finishes)
    values = [
        (hot, boost, high, cool, diffuse, low) for (hot, cool), boost, high, diffuse, low in grid
    ]
    recipes = [
        Recipe([Stage(*row[:3]), Stage(*row[3:]), Stage(820, 0.7, row[5])]) for row in values
    ]
    return np.array(values, dtype=float), recipes


def _section_recipes() -> tuple[Floats, list[Recipe]]:
    return _recipes([(910, 910), (920, 910), (920, 920)], (6, 9, 12), (0.8, 0.85, 0.9))


def _fields(recipes: list[Recipe], mesh: Mesh) -> Floats:
    return sweep(recipes, _STEEL, mesh, _KINETICS, tolerance=1e-4).carbon


def _mapped(shape: str, columns: int, rows: int) -> Mesh:
    u, v = np.meshgrid(
        *(np.tanh(1.8 * np.linspace(-1, 1, count)) / np.tanh(1.8) for count in (columns, rows))
    )
    if shape == "circle":
        u, v = u * np.sqrt(1 - v**2 / 2), v * np.sqrt(1 - u**2 / 2)
    elif shape == "trapezoid":
        u = u * (3 - v) / 4
    n = np.arange(u.size).reshape(u.shape)
    cells = np.stack([n[:-1, :-1], n[:-1, 1:], n[1:, 1:], n[1:, :-1]], axis=-1).reshape(-1, 4)
    return Mesh(_SIZE / 2 * (1 + np.column_stack([u.ravel(), v.ravel()])), cells)


def _rows(
    recipes: Floats, places: Floats, carbon: Floats, names: list[str], **extras: object
) -> Bunch:
    groups = np.repeat(np.arange(len(recipes)), len(places))
    data = np.hstack([recipes[groups], np.tile(places, (len(recipes), 1))])
    return Bunch(
        data=data,
        target=carbon.ravel(),
        groups=groups,
        feature_names=names,
        target_names=["carbon"],
        **extras,
    )
