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
def solve_shifted(
    mesh: Discretization,
    recipe: Recipe,
    material: Material,
    shifts: Floats,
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
def fit_lssvm(
    degree: int, offset: float, inputs: Floats, targets: Floats, penalty: float, threads: int, /
) -> Floats | None: ...
def predict_lssvm(
    degree: int,
    offset: float,
    support: Floats,
    coefficients: Floats,
    inputs: Floats,
    threads: int,
    /,
) -> Floats: ...
def lssvm_residuals(
    degree: int,
    offset: float,
    inputs: Floats,
    targets: Floats,
    group_starts: Sequence[int],
    penalties: Floats,
    scales: Floats,
    threads: int,
    /,
) -> Floats: ...
def factor_kernels(
    bases: Floats, per_factor: int, weights: Floats, interactions: Floats, damping: Floats, /
) -> Floats: ...
def factor_likelihoods(
    bases: Floats,
    per_factor: int,
    weights: Floats,
    interactions: Floats,
    damping: Floats,
    noise: Floats,
    targets: Floats,
    threads: int,
    /,
) -> Floats: ...

class Trainer:
    def __init__(
        self, sizes: Sequence[int], tansig: Sequence[bool], table: Floats, threads: int, /
    ) -> None: ...
    def losses(self, population: Floats, first: int, count: int, /) -> Floats: ...
    def gradient(self, weights: Floats, first: int, count: int, /) -> tuple[float, Floats]: ...
    def step(
        self,
        weights: Floats,
        first: int,
        count: int,
        curvature_rows: int,
        damping: float,
        most_damping: float,
        damping_factor: float,
        refinements: int,
        /,
    ) -> tuple[Floats, float, float, float, float]: ...

class Predictor:
    def __init__(
        self,
        sizes: Sequence[int],
        tansig: Sequence[bool],
        weights: Floats,
        centres: Floats,
        scales: Floats,
        /,
    ) -> None: ...
    def predict(self, inputs: Floats, threads: int, /) -> Floats | None: ...

class SingleTrainer(Trainer): ...
class SinglePredictor(Predictor): ...

class KdTree:
    def __init__(self, points: Floats, /) -> None: ...
    def counts(self, centres: Floats, radius: float, /) -> Integers: ...
    def seek_modes(
        self, seeds: Floats, bandwidth: float, iterations: int, threads: int, /
    ) -> tuple[Floats, Integers, int]: ...
    def cover(
        self, points: Floats, order: Integers, bandwidth: float, iterations: int, /
    ) -> tuple[Floats, Integers, int]: ...

def neighbour_distances(points: Floats, rank: int, threads: int, /) -> Floats: ...
