"""The WEDM paper's test functions, for (points, dimensions). Each has a minimum of 0.

Its Table 1 swaps the ranges of F3 and F4, and lets F1's inner sum run too far.
"""

from collections.abc import Callable

import numpy as np

from casehard._support.types import Floats


def schwefel(x: Floats) -> Floats:
    return np.asarray((np.cumsum(x, axis=-1) ** 2).sum(axis=-1))


def rosenbrock(x: Floats) -> Floats:
    return np.asarray(
        (100 * (x[..., 1:] - x[..., :-1] ** 2) ** 2 + (x[..., :-1] - 1) ** 2).sum(axis=-1)
    )


def rastrigin(x: Floats) -> Floats:
    return np.asarray((x**2 - 10 * np.cos(2 * np.pi * x) + 10).sum(axis=-1))


def griewank(x: Floats) -> Floats:
    roots = np.sqrt(np.arange(1, x.shape[-1] + 1))
    return np.asarray((x**2).sum(axis=-1) / 4000 - np.cos(x / roots).prod(axis=-1) + 1)


# Each with the half-width of its box.
FUNCTIONS: dict[str, tuple[Callable[[Floats], Floats], float]] = {
    "Schwefel 1.2": (schwefel, 30),
    "Rosenbrock": (rosenbrock, 30),
    "Rastrigin": (rastrigin, 5.12),
    "Griewank": (griewank, 600),
}


def shifted(name: str, dimensions: int, seed: int) -> Callable[[Floats], Floats]:
    """With the optimum moved at random within half the range."""
    function, reach = FUNCTIONS[name]
    shift = np.random.default_rng(seed).uniform(-reach / 2, reach / 2, dimensions)
    return lambda x: function(x - shift)
