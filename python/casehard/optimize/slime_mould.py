"""The slime mould algorithm (Li et al. 2020). Equation numbers are the MSMABP paper's."""

import math

import numpy as np

from casehard._support.types import Floats
from casehard.optimize.swarm import Swarm

RESTART_CHANCE = 0.03


def smell_weights(fitness: Floats, r: Floats) -> Floats:
    """Eq. 4, for sorted fitness."""
    gaps = (fitness - fitness[0]) / (fitness[-1] - fitness[0] + 1e-300)
    signs = np.where(np.arange(len(fitness)) < len(fitness) / 2, 1, -1)
    return np.asarray(1 + r * (signs * np.log10(gaps + 1))[:, None])


def approach(
    best: Floats, weights: Floats, a: Floats, b: Floats, progress: float, r: Floats
) -> Floats:
    """The second line of Eq. 6, with Eqs. 7 and 8."""
    return best + math.atanh(1 - progress) * (2 * r - 1) * (weights * a - b)


def contract(x: Floats, progress: float, r: Floats) -> Floats:
    """The third line of Eq. 6."""
    return (1 - progress) * (2 * r - 1) * x


def slime_mould_step(swarm: Swarm) -> Floats:
    x, rng = swarm.positions, swarm.rng
    for_weights, for_step, for_choice = swarm.uniform(3)
    a, b = x[rng.integers(len(x), size=(2, *x.shape)), np.arange(x.shape[1])]
    approached = approach(
        swarm.leaders[0], smell_weights(swarm.fitness, for_weights), a, b, swarm.progress, for_step
    )
    hunger = np.tanh(np.abs(swarm.fitness - swarm.leader_fitness[0]))[:, None]
    moved = np.where(for_choice < hunger, approached, contract(x, swarm.progress, for_step))
    restarts = np.flatnonzero(rng.random(len(x)) < RESTART_CHANCE)
    moved[restarts] = swarm.low + rng.random(swarm.draws_shape(len(restarts))) * (
        swarm.high - swarm.low
    )
    return moved
