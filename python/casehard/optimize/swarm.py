"""What an update rule sees of the search."""

from dataclasses import dataclass, field

import numpy as np

from casehard._support.types import Floats


@dataclass
class Swarm:
    """Members are sorted from best to worst.

    As published, coordinates and fitness are the user's own. Otherwise the best point is the
    origin and has fitness 0, the box is 1 wide, and the median member has fitness 1.
    """

    positions: Floats
    fitness: Floats
    latest: Floats
    """Each member's last trial, which may be worse than its position."""
    velocity: Floats
    leaders: Floats
    """The three best points so far."""
    leader_fitness: Floats
    low: Floats
    high: Floats
    iteration: int
    iterations: int
    published: bool
    rng: np.random.Generator = field(repr=False)

    @property
    def progress(self) -> float:
        return self.iteration / self.iterations

    @property
    def step_unit(self) -> Floats | float:
        """The length of a step that the papers give as a bare number."""
        if self.published:
            return 1.0
        return np.asarray(np.sqrt(np.mean(self.positions**2, axis=0)) + 1e-15)

    def draws_shape(self, members: int) -> tuple[int, int]:
        """As published, one draw moves all coordinates alike, which suits only optima on the diagonal."""
        return members, 1 if self.published else self.positions.shape[1]

    def uniform(self, *leading: int) -> Floats:
        """For each member and coordinate."""
        return self.rng.random((*leading, *self.positions.shape))
