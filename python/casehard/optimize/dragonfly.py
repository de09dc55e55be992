"""The dragonfly algorithm (Mirjalili 2016)."""

import math
from collections.abc import Sequence

import numpy as np

from casehard._support.types import Booleans, Floats
from casehard.optimize.swarm import Swarm

TOP_SPEED = 0.1  # of the box's width
# Mantegna's scale for a Lévy flight of index 1.5.
_LEVY_SCALE = (math.gamma(2.5) * math.sin(0.75 * math.pi) / (math.gamma(1.25) * 1.5 * 2**0.25)) ** (
    2 / 3
)


def flock(
    x: Floats,
    velocity: Floats,
    neighbours: Booleans,
    food: Floats,
    enemy: Floats,
    inertia: float,
    weights: Sequence[Floats | float],
) -> Floats:
    """The step: inertia, then separation, alignment, cohesion, food and enemy by their `weights`."""
    counts = neighbours.sum(axis=1, keepdims=True)
    offsets = neighbours @ x - counts * x
    shared = np.maximum(counts, 1)
    s, a, c, f, e = weights
    steering = s * offsets + a * (neighbours @ velocity) / shared + c * offsets / shared
    return np.asarray(inertia * velocity + steering + f * (food - x) + e * (enemy + x))


def levy_flight(x: Floats, u: Floats, v: Floats) -> Floats:
    return np.asarray(x + 0.01 * _LEVY_SCALE * u / (np.abs(v) + 1e-300) ** (2 / 3) * x)


def dragonfly_step(swarm: Swarm) -> Floats:
    from scipy.spatial.distance import cdist

    x, rng, width = swarm.latest, swarm.rng, np.maximum(swarm.high - swarm.low, 1e-300)
    radius = 0.25 + 2 * swarm.progress
    food, enemy = swarm.leaders[0], swarm.positions[-1]
    near = cdist(x / width, np.vstack([x, food, enemy]) / width, "chebyshev") <= radius
    neighbours, sees_food, sees_enemy = near[:, :-2], near[:, -2:-1], near[:, -1:]
    np.fill_diagonal(neighbours, False)

    fading = max(0.1 - 0.2 * swarm.progress, 0)
    s, a, c, f = 2 * (rng.random(4) if swarm.published else swarm.uniform(4))
    weights = (s * fading, a * fading, c * fading, f, fading)
    # What a dragonfly cannot see has no pull.
    food, enemy = np.where(sees_food, food, x), np.where(sees_enemy, enemy, -x)
    step = flock(x, swarm.velocity, neighbours, food, enemy, 0.9 - 0.5 * swarm.progress, weights)
    moved = x + step.clip(-TOP_SPEED * width, TOP_SPEED * width)
    alone = ~near[:, :-1].any(axis=1)
    moved[alone] = levy_flight(x[alone], *rng.standard_normal((2, *x[alone].shape)))
    return np.asarray(moved)
