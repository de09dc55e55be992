"""Particle swarm optimization, with the WEDM paper's constants."""

import numpy as np

from casehard._support.types import Floats
from casehard.optimize.swarm import Swarm

INERTIA = 0.8
ATTRACTION = 1.5
TOP_SPEED = 0.2  # of the box's width


def accelerate(
    velocity: Floats, x: Floats, own_best: Floats, best: Floats, r1: Floats, r2: Floats
) -> Floats:
    return INERTIA * velocity + ATTRACTION * (r1 * (own_best - x) + r2 * (best - x))


def particle_swarm_step(swarm: Swarm) -> Floats:
    velocity = accelerate(
        swarm.velocity, swarm.latest, swarm.positions, swarm.leaders[0], *swarm.uniform(2)
    )
    limit = TOP_SPEED * (swarm.high - swarm.low)
    return np.asarray(swarm.latest + velocity.clip(-limit, limit))
