"""Half the profile of an involute tooth, in polar coordinates and in units of the module.

Angles are measured from the tooth's centre line. Each curve runs from the tip toward the root.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from casehard._support.errors import InputError
from casehard._support.types import Floats

_POINTS = 120
USUAL_FILLET = 0.38  # ISO 53, profile A


class Curve(NamedTuple):
    radius: Floats
    angle: Floats


def _involute(angle: Floats | float) -> Floats:
    return np.asarray(np.tan(angle) - angle)


@dataclass(frozen=True)
class ToothProfile:
    teeth: float
    pressure_angle: float  # radians
    shift: float
    addendum: float
    dedendum: float
    fillet_radius: float | None
    internal: bool

    @property
    def outward(self) -> int:
        return -1 if self.internal else 1

    @property
    def pitch_radius(self) -> float:
        return self.teeth / 2

    @property
    def base_radius(self) -> float:
        return self.pitch_radius * math.cos(self.pressure_angle)

    @property
    def tip_radius(self) -> float:
        return self.pitch_radius + self.outward * (self.addendum + self.shift)

    @property
    def root_radius(self) -> float:
        return self.pitch_radius - self.outward * (self.dedendum - self.shift)

    @property
    def thickness(self) -> float:
        """Along the pitch circle."""
        return math.pi / 2 + 2 * self.shift * math.tan(self.pressure_angle)

    def flank_angle(self, radius: Floats | float) -> Floats:
        pressure = np.arccos(np.minimum(self.base_radius / radius, 1))
        unwound = _involute(self.pressure_angle) - _involute(pressure)
        return self.thickness / self.teeth + self.outward * unwound

    def curves(self) -> tuple[Curve, Curve]:
        """The involute flank, which has a point on the pitch circle if it crosses it; the fillet."""
        if min(self.tip_radius, self.root_radius) <= 0.1 or self.tip_radius <= self.base_radius:
            raise InputError(
                "the tip circle lies inside the base circle, or the root reaches the centre. "
                "Use more teeth, or change addendum or profile_shift."
            )
        if self.flank_angle(self.tip_radius) * self.tip_radius < 0.005:
            raise InputError(
                "the tooth is pointed. Lower profile_shift or addendum, or use more teeth."
            )
        fillet = self._circular_fillet() if self.internal else self._generated_fillet()
        if self.outward * (self.tip_radius - fillet.radius[0]) < 0.05 or fillet.angle.min() <= 0:
            raise InputError("undercut leaves no tooth. Raise profile_shift, or use more teeth.")
        # Equal steps of roll length crowd the points where the flank curves most.
        ends = np.array([self.tip_radius, fillet.radius[0]])
        rolls = np.maximum(ends**2 - self.base_radius**2, 0) ** 0.5
        radii = np.hypot(np.linspace(rolls[0], rolls[1], _POINTS), self.base_radius)
        nearest = np.abs(radii - self.pitch_radius).argmin()
        if 0 < nearest < _POINTS - 1:
            radii[nearest] = self.pitch_radius
        return Curve(radii, self.flank_angle(radii)), fillet

    def _rounding(self, largest: float) -> float:
        if largest <= 0.01:
            raise InputError(
                "the flanks meet above the root circle. Lower dedendum or pressure_angle."
            )
        if self.fillet_radius is None:
            return min(USUAL_FILLET, largest)
        if self.fillet_radius > largest:
            raise InputError(
                f"fillet_radius = {self.fillet_radius:g} does not fit; the most is {largest:.3f}."
            )
        return self.fillet_radius

    def _generated_fillet(self) -> Curve:
        """The envelope of the rack's rounded tip, up to where the involute takes over."""
        alpha, pitch = self.pressure_angle, self.pitch_radius
        half_tip = math.pi / 4 - self.dedendum * math.tan(alpha)
        rounding = self._rounding(half_tip * math.cos(alpha) / (1 - math.sin(alpha)))
        # The rounding's centre: below the rolling line, and beside the gear tooth's centre line.
        below = self.dedendum - self.shift - rounding
        beside = (
            math.pi / 4 + (self.dedendum - rounding) * math.tan(alpha) + rounding / math.cos(alpha)
        )

        def envelope(first_slope: float, last_slope: float = math.pi / 2) -> tuple[Floats, Curve]:
            # The rack cuts where its normal, at `slopes` to the rolling line, meets the pitch point.
            slopes = np.linspace(first_slope, last_slope, _POINTS)
            lead = below / np.tan(slopes)
            x, y = -lead - rounding * np.cos(slopes), pitch - below - rounding * np.sin(slopes)
            return slopes, Curve(np.hypot(x, y), np.arctan2(x, y) + (beside + lead) / pitch)

        low, high = alpha, math.pi / 2
        undercut = below + rounding * math.sin(alpha) > pitch * math.sin(alpha) ** 2
        for _ in range(4 if undercut else 0):  # zoom in on the crossing with the involute
            slopes, (radius, angle) = envelope(low, high)
            cuts = (radius < self.base_radius) | (angle < self.flank_angle(radius))
            first = max(int(cuts.argmax()), 1)
            low, high = slopes[first - 1], slopes[first]
        return envelope(low)[1]

    def _circular_fillet(self) -> Curve:
        """An arc tangent to flank and root circle. A shaper cutter leaves nearly this."""
        trials = np.linspace(0, min(1, self.root_radius - self.base_radius), 2001)
        # A curve parallel to an involute is the same involute, turned by offset / base radius.
        angles = self.flank_angle(self.root_radius - trials) + trials / self.base_radius
        rounding = self._rounding(trials[angles <= math.pi / self.teeth].max(initial=0))
        distance = self.root_radius - rounding
        centre = distance * np.exp(1j * (self.flank_angle(distance) + rounding / self.base_radius))
        roll = math.sqrt(distance**2 - self.base_radius**2) + rounding
        radius = math.hypot(roll, self.base_radius)
        start = radius * np.exp(1j * self.flank_angle(radius)) - centre
        arc = centre + start * np.exp(1j * np.linspace(0, np.angle(centre / start), _POINTS))
        return Curve(np.abs(arc), np.angle(arc))
