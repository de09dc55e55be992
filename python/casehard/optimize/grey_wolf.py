"""The grey wolf optimizer (Mirjalili et al. 2014)."""

import numpy as np

from casehard._support.types import Floats
from casehard.optimize.swarm import Swarm


def encircle(x: Floats, leaders: Floats, progress: float, r1: Floats, r2: Floats) -> Floats:
    a, prey = 2 * (1 - progress), leaders[:, None]
    return np.asarray((prey - a * (2 * r1 - 1) * np.abs(2 * r2 * prey - x)).sum(axis=0) / 3)


def grey_wolf_step(swarm: Swarm) -> Floats:
    return encircle(
        swarm.positions, swarm.leaders, swarm.progress, swarm.uniform(3), swarm.uniform(3)
    )
