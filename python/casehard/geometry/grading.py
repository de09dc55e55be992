"""How cell size grows with depth."""

import math
from typing import NamedTuple

import numpy as np

from casehard._support.types import Floats

# Cells for each diffusion length in a section. The errors fall as the square of these.
_CELLS_IN_CASE = 7.0
_CELLS_IN_SKIN = 7.0
_GROWTH_IN_CASE = 0.16
# Beyond this many diffusion lengths little carbon arrives, and cells grow quickly.
_CASE_EXTENT = 3.0
_GROWTH_IN_CORE = 0.25


class Grading(NamedTuple):
    """The lengths that a mesh must resolve.

    `shallow` and `deep` are the diffusion lengths, √∫D dt, of the thinnest and thickest case to be
    run; `skin` is that of the sharpest feature at the surface. `refine` divides every cell size.
    """

    skin: float
    shallow: float
    deep: float
    refine: float = 1.0

    @classmethod
    def rounded(cls, skin: float, shallow: float, deep: float, refine: float) -> "Grading":
        """On a ladder of lengths, so that similar recipes share a part's cached mesh."""
        return cls(
            2 ** (round(2 * math.log2(skin)) / 2),
            2 ** (round(4 * math.log2(shallow)) / 4),
            2 ** (round(4 * math.log2(deep)) / 4),
            refine,
        )

    def finer(self, factor: float) -> "Grading":
        return self._replace(refine=self.refine * factor)

    def around(self, radius: float) -> "Grading":
        """Also resolving a bore, near which carbon falls off over the bore's own radius."""
        return self._replace(skin=min(self.skin, max(radius, self.shallow / 20)))

    @property
    def surface_size(self) -> float:
        return min(self.skin / _CELLS_IN_SKIN, self.shallow / _CELLS_IN_CASE) / self.refine

    def size(self, depth: Floats) -> Floats:
        """The cell size at each distance from the exposed surface."""
        length = np.clip(depth / (0.7 * _CASE_EXTENT), self.shallow, self.deep)
        case = np.minimum(
            self.skin / _CELLS_IN_SKIN + _GROWTH_IN_CASE * depth, length / _CELLS_IN_CASE
        )
        beyond = np.maximum(depth - _CASE_EXTENT * self.deep, 0)
        core = beyond * np.minimum(_GROWTH_IN_CORE * (1 + beyond / (2 * self.deep)), 0.9)
        return np.asarray((case + core) / self.refine)

    def depths(self, reach: float) -> Floats:
        """Layer depths from 0 to the first one at or beyond `reach`."""
        # The layer number is the integral of 1 / size, taken on a geometric scale.
        first = self.skin / _CELLS_IN_SKIN
        span = math.log1p(2 * (reach + self.deep) / first * (1 + 1 / self.refine))
        probes = first * np.expm1(np.arange(0, span + 0.05, 0.05))
        layers = np.zeros_like(probes)
        np.cumsum(
            (probes[1:] - probes[:-1]) / self.size((probes[1:] + probes[:-1]) / 2), out=layers[1:]
        )
        depths: Floats = np.interp(np.arange(layers[-1] + 1), layers, probes)
        return depths[: np.searchsorted(depths, reach) + 1]

    def depths_to(self, reach: float) -> Floats:
        """Layer depths from 0 to exactly `reach`, with no sliver at the end."""
        depths = self.depths(reach)
        if len(depths) < 8:
            return np.linspace(0, reach, max(len(depths), math.ceil(2 * self.refine) + 1))
        depths[-1] = reach
        depths[-2] = (depths[-3] + reach) / 2
        return depths
