"""Designed experiments with known truth, in four families of response."""

import itertools

import numpy as np
from scipy.stats import qmc


def design(rng):
    """Coded settings from -1 to 1, or a little beyond for star points."""
    kind = rng.integers(8)
    cube = np.array(list(itertools.product((-1.0, 1.0), repeat=4)))
    a, b = np.divmod(np.arange(16), 4)
    if kind == 0:  # L9
        a, b = np.divmod(np.arange(9), 3)
        return np.column_stack([a, b, (a + b) % 3, (a + 2 * b) % 3])[:, : rng.integers(3, 5)] - 1.0
    if kind == 1:  # L16
        doubled = np.array([0, 2, 3, 1])[b]
        return np.column_stack([a, b, a ^ b, a ^ doubled])[:, : rng.integers(3, 5)] / 1.5 - 1
    if kind == 2:  # L27
        return np.array(list(itertools.product((-1.0, 0.0, 1.0), repeat=3)))
    if kind == 3:  # Box-Behnken
        edges = [np.roll([x, y, 0], k) for k in range(3) for x in (-1.0, 1.0) for y in (-1, 1)]
        return np.vstack([edges, np.zeros((3, 3))])
    if kind == 4:  # central composite
        k = rng.integers(3, 5)
        star = rng.choice([1, 1.68]) * np.eye(k)
        return np.vstack([np.unique(cube[:, :k], axis=0), star, -star, np.zeros((4, k))])
    if kind == 5:  # half fraction, perhaps repeated
        return np.tile(np.column_stack([cube, cube.prod(axis=1)]), (rng.integers(1, 3), 1))
    if kind == 6:  # screening
        pairs = [
            cube[:, list(c)].prod(axis=1)
            for n in (3, 2, 4)
            for c in itertools.combinations(range(4), n)
        ]
        return np.column_stack([cube, *pairs])[:, : rng.integers(6, 13)]
    return (
        2 * qmc.LatinHypercube(int(rng.integers(2, 6)), seed=rng).random(int(rng.integers(15, 36)))
        - 1
    )


def made_up_table(seed):
    rng = np.random.default_rng(seed)
    u = design(rng)
    count = u.shape[1]
    x = 10 ** rng.uniform(-1, 3, count) * (1 + rng.uniform(0.1, 0.55, count) * u)
    sizes = rng.normal(size=count) * np.where(rng.random(count) < 0.55, 1, 0.2)
    family = rng.integers(4)
    if family == 0:  # a power law
        trend = np.log(x / x.mean(axis=0)) @ sizes
    elif family == 1:  # a second-order surface
        active = np.sqrt(np.abs(np.outer(sizes, sizes))) + 0.15
        terms = np.triu(
            rng.normal(size=(count, count))
            * active
            * np.where(rng.random((count, count)) < 0.35, 0.6, 0.1)
        )
        trend = u @ sizes + np.einsum("ni,ij,nj->n", u, terms, u)
    elif family == 2:  # separate bends and thresholds
        bends = np.tanh(rng.uniform(0.5, 3, count) * (u - rng.uniform(-1, 1, count)))
        trend = (
            np.where(rng.random(count) < 0.3, (u - rng.uniform(-1, 1, count)) ** 2, bends) @ sizes
        )
    else:  # a smooth random surface
        waves = rng.normal(size=(count, 30)) * np.abs(sizes)[:, None] * rng.uniform(0.3, 1.2)
        trend = np.cos(u @ waves + rng.uniform(0, 7, 30)).sum(axis=1)
    noise = rng.standard_t(6, len(u)) * np.exp(rng.uniform(np.log(0.04), np.log(0.9)))
    standard = (trend - trend.mean()) / trend.std() + noise
    variation = rng.uniform(0.05, 0.6)
    logarithmic = family == 0 or rng.random() < 0.25
    return x, np.exp(variation * standard) if logarithmic else 1 + 0.6 * variation * standard
