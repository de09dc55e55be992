"""What ProcessRegressor believes before it sees a table.

The prior states three findings from designed experiments (Li, Sudarsanam and Frey, Complexity 11,
2006): a few factors matter most; lines matter more than curves, and main effects more than
interactions; and factors that matter are the ones that interact. Each hyperparameter is a function
of independent standard normal numbers.
"""

from typing import NamedTuple

import numpy as np

from casehard._support.types import Floats

_SHARED = 11
_PER_FACTOR = 3


class Hyperparameters(NamedTuple):
    """With the members of a population on the first axis. Variances are relative to the main effects."""

    weights: Floats
    interactions: Floats
    damping: Floats
    """Of interactions between three or more factors."""
    repeat_noise: Floats
    """Between repeats of one setting."""
    setting_noise: Floats
    """Lack of fit, which the repeats of a setting share."""
    power: Floats
    """Of the response's Box-Cox transform: 0 is the logarithm, 1 is none."""


def dimensions(factors: int) -> int:
    return _SHARED + _PER_FACTOR * factors


def hyperparameters(normals: Floats) -> Hyperparameters:
    shared = normals.T[:_SHARED, :, None]
    sparsity, curving, roughness, logarithmic, coupling, heredity, bending, depth = shared[:8]
    noise, noise_split, power = shared[8:]
    own_size, own_curving, own_coupling = np.split(normals[:, _SHARED:], _PER_FACTOR, axis=1)

    sizes = _normalised(np.exp(1.8 * np.exp(0.4 * sparsity) * own_size))
    curved = _share(-2.3 + 1.5 * curving + 1.5 * own_curving)
    rough = _share(-1.5 + 2.5 * roughness)

    def mixed(variances: Floats, curved: Floats) -> Floats:
        lines, curves = variances * (1 - curved), variances * curved
        parts = [
            lines * (logarithmic <= 0),
            lines * (logarithmic > 0),
            curves * (1 - rough),
            curves * rough,
        ]
        return np.stack(parts, axis=-1).reshape(len(normals), -1)

    couplings = _normalised(sizes ** _share(1 + heredity) * np.exp(own_coupling))
    couplings *= np.exp(np.minimum(-0.7 + 1.1 * coupling, 1.5))
    variance = np.exp(-3.0 + 2.5 * noise) + 1e-8
    repeat_share = _share(0.5 + 2 * noise_split)
    return Hyperparameters(
        mixed(sizes, curved),
        mixed(couplings, curved * _share(-3 + 3 * bending)),
        _share(-3 + 3 * depth)[:, 0],
        variance * repeat_share,
        variance * (1 - repeat_share),
        np.clip(0.5 + 1.5 * power, 0, 1),
    )


def _normalised(shares: Floats) -> Floats:
    return np.asarray(shares / shares.sum(axis=1, keepdims=True))


def _share(log_odds: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(-log_odds)))
