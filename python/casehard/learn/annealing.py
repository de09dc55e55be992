"""Samples a posterior whose prior is standard normal, by sequential Monte Carlo."""

from collections.abc import Callable

import numpy as np

from casehard._support.types import Floats

_KEPT_SHARE = 0.8  # of the effective sample, at each rise of the likelihood's power


def sample_posterior(
    log_likelihood: Callable[[Floats], Floats],
    dimensions: int,
    members: int,
    moves: int,
    rounds: int,
    rng: np.random.Generator,
) -> Floats:
    """(rounds × members, dimensions), from `moves` Metropolis moves of each member.

    Over the first half of the moves the likelihood is phased in, with resampling. The second half
    gives the samples.
    """
    points = rng.standard_normal((members, dimensions))
    logs = log_likelihood(points)
    power, boldness, samples = 0.0, 0.0, []
    annealing = moves // 2
    keep_at = np.linspace(moves - 1, annealing, rounds, endpoint=False).astype(int)
    for move in range(moves):
        if power < 1 and move % 3 == 0:
            rise = 1 - power if move >= annealing - 3 else _rise(logs, 1 - power)
            power += rise
            weights = np.cumsum(np.exp(rise * (logs - logs.max())))
            chosen = np.searchsorted(
                weights, (rng.random() + np.arange(members)) / members * weights[-1]
            )
            points, logs = points[chosen], logs[chosen]
        # Crank-Nicolson proposals keep the prior, so only the likelihood decides.
        angles = np.minimum(np.exp(boldness + rng.normal(0, 0.7, (members, 1))), np.pi / 2)
        angles = angles * (rng.random(points.shape) < max(0.2, 2 / dimensions))
        trials = np.cos(angles) * points + np.sin(angles) * rng.standard_normal(points.shape)
        trial_logs = log_likelihood(trials)
        accepted = power * (trial_logs - logs) > -rng.exponential(size=members)
        points, logs = (
            np.where(accepted[:, None], trials, points),
            np.where(accepted, trial_logs, logs),
        )
        boldness = min(boldness + accepted.mean() - 0.35, 1.0)
        if move in keep_at:
            samples.append(points)
    return np.concatenate(samples)


def _rise(logs: Floats, most: float) -> float:
    """The largest rise that keeps the sample diverse."""
    rises = most * 0.7 ** np.arange(30)
    weights = np.exp(rises[:, None] * (logs - logs.max()))
    diverse = weights.sum(axis=1) ** 2 >= _KEPT_SHARE * len(logs) * (weights**2).sum(axis=1)
    return float(rises[diverse.argmax() if diverse.any() else -1])
