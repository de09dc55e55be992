"""The interface that _core_baseline, _core_v3 and _core_v4 share. Callers validate the input."""

from collections.abc import Sequence

from casehard._support.types import Booleans, Floats, Integers, Progress

compiler: str
eigen_version: tuple[int, int, int]
vector_instructions: str

class Segments:
    def __init__(self, starts: Floats, ends: Floats, /) -> None: ...
    def nearest(self, points: Floats, /) -> tuple[Floats, Integers]: ...
    def exits(self, origins: Floats, directions: Floats, /) -> tuple[Floats, Integers]: ...

class Locator:
    def __init__(self, nodes: Floats, cells: Integers, /) -> None: ...
    def locate(self, points: Floats, /) -> tuple[Integers, Floats]: ...

def keep_apart(points: Floats, radii: Floats, /) -> Booleans: ...
def graded_sizes(sources: Floats, sizes: Floats, growth: float, points: Floats, /) -> Floats: ...

class Recipe:
    def __init__(self, rows: Sequence[Sequence[float]], /) -> None: ...

class Material:
    def __init__(
        self,
        alloy: Sequence[float],
        law: int,
        arrhenius: Sequence[float],
        diffusivity_scale: float,
        beta: float,
        potential_offset: float,
        alloy_factor: bool,
        saturation: bool,
        /,
    ) -> None: ...
    def diffusivity(self, carbon: float, celsius: float, /) -> float: ...
    def equilibrium(self, potential: float, /) -> float: ...
    def acm(self, celsius: float, /) -> float: ...

class Discretization:
    def __init__(
        self,
        nodes: Floats,
        cells: Integers,
        exposed: Integers,
        unknown_of_node: Integers,
        radial_power: int,
        harmless_size: float,
        /,
    ) -> None: ...

def case_scales(recipe: Recipe, material: Material, /) -> tuple[float, float]: ...
def solve(
    mesh: Discretization,
    recipe: Recipe,
    material: Material,
    tolerance: float,
    progress: Progress,
    /,
) -> tuple[Floats, tuple[float, ...]]: ...
def solve_many(
    mesh: Discretization,
    recipes: Sequence[Recipe],
    materials: Sequence[Material],
    tolerance: float,
    threads: int,
    progress: Progress,
    /,
) -> tuple[Floats, Floats]: ...
def solve_history(
    mesh: Discretization,
    recipe: Recipe,
    material: Material,
    tolerance: float,
    seconds: Floats,
    nodes: Integers,
    /,
) -> tuple[Floats, float]: ...
