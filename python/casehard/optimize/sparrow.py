"""Sparrow search (Xue and Shen 2020), and the WEDM paper's improved form, whose equations are cited."""

import math

import numpy as np

from casehard._support.types import Floats
from casehard.optimize.swarm import Swarm

SAFETY_THRESHOLD = 0.8
DISCOVERER_SHARE = 0.2
GUARD_SHARE = 0.2


def tent_sequence(first: Floats, jitter: Floats) -> Floats:
    """Eq. 2: a chaotic sequence in the unit box, with a point for each row of `jitter`."""
    points = np.empty_like(jitter)
    for index, noise in enumerate(jitter):
        first = points[index] = (2 * first + noise / len(jitter)) % 1
    return points


def discoverer_share(progress: float, q: float) -> float:
    """Eq. 3."""
    return 0.15 * (2 * math.exp(-2 * progress) - 0.1 * q) + 0.1


def inertia(progress: float, highest: float = 0.9, lowest: float = 0.6) -> float:
    """Eq. 6."""
    return highest + (lowest - highest) * math.sin(math.pi * progress / 2)


def discover(
    x: Floats, weight: float, iterations: int, alarm: float, z: Floats, q: Floats
) -> Floats:
    """Eq. 7. The plain sparrow search has a weight of 1."""
    if alarm >= SAFETY_THRESHOLD:
        return x + weight * q
    ranks = np.arange(1, len(x) + 1)[:, None]
    return np.asarray(x * weight * np.exp(-ranks / (z * iterations)))


def follow(x: Floats, discoverer: Floats, signs: Floats, directions: Floats | float) -> Floats:
    return np.asarray(
        discoverer + directions * np.mean(np.abs(x - discoverer) * signs, axis=1, keepdims=True)
    )


def forage(x: Floats, ranks: Floats, worst: Floats, q: Floats) -> Floats:
    """The hungrier half of the followers."""
    return np.asarray(q * np.exp(np.minimum((worst - x) / ranks[:, None] ** 2, 300)))


def shelter(x: Floats, leader: Floats, q: Floats) -> Floats:
    """A guard moves to a leader: Eq. 8."""
    return np.asarray(leader + q * np.abs(x - leader))


def leader_weights(fitness: Floats) -> Floats:
    """Eqs. 9 and 10, which need positive fitness."""
    weights = 3 * fitness[2] - fitness
    return weights / weights.sum() if weights.min() > 0 else np.full(3, 1 / 3)


def scatter(x: Floats, fitness: Floats, worst: Floats, worst_fitness: float, m: Floats) -> Floats:
    """A guard that is itself a leader: the second line of Eq. 11."""
    return np.asarray(x + m * np.abs(x - worst) / (fitness - worst_fitness - 1e-50)[:, None])


def sparrow_step(swarm: Swarm, improved: bool = False) -> Floats:
    x, rng, count = swarm.positions, swarm.rng, len(swarm.positions)
    share = discoverer_share(swarm.progress, rng.random()) if improved else DISCOVERER_SHARE
    first_follower = max(1, round(share * count))
    first_hungry = max(first_follower, count // 2)
    unit = swarm.step_unit
    normal = unit * rng.standard_normal(swarm.draws_shape(count))
    moved = np.empty_like(x)

    weight = inertia(swarm.progress) if improved else 1.0
    z = 1 - rng.random(swarm.draws_shape(first_follower))
    moved[:first_follower] = discover(
        x[:first_follower], weight, swarm.iterations, rng.random(), z, normal[:first_follower]
    )
    fed = slice(first_follower, first_hungry)
    signs = np.copysign(1, rng.random((2, *x[fed].shape)) - 0.5)
    moved[fed] = follow(x[fed], moved[0], signs[0], 1.0 if swarm.published else signs[1])
    ranks = np.arange(first_hungry + 1, count + 1, dtype=np.float64)
    moved[first_hungry:] = forage(x[first_hungry:], ranks, x[-1], normal[first_hungry:])

    guards = rng.permutation(count)[: max(1, round(GUARD_SHARE * count))]
    leaders = 3 if improved else 1
    shelters = shelter(
        x[guards], swarm.leaders[:leaders, None], rng.standard_normal((leaders, *x[guards].shape))
    )
    weights = leader_weights(swarm.leader_fitness) if improved else np.ones(1)
    moved[guards] = (weights[:, None, None] * shelters).sum(axis=0)
    if len(top := guards[guards < leaders]):
        m = rng.uniform(-1, 1, swarm.draws_shape(len(top)))
        moved[top] = scatter(x[top], swarm.fitness[top], x[-1], swarm.fitness[-1], m)
    return moved


def improved_sparrow_step(swarm: Swarm) -> Floats:
    return sparrow_step(swarm, improved=True)
