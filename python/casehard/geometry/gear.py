"""One tooth of an involute gear."""

import math
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from casehard._support.errors import flag, number, whole_number
from casehard._support.types import Floats
from casehard.geometry.boundary import Boundary, norm, polygon_boundary
from casehard.geometry.grading import Grading
from casehard.geometry.meshing import chord_tolerance, triangulate
from casehard.geometry.part import Grid, Part, Site, exposed_first, face_names, length
from casehard.geometry.section_grid import SectionGrid
from casehard.geometry.tooth_profile import ToothProfile

# Deeper than carbon gets in the deepest cases made.
_BODY_DEPTH = 20.0


@dataclass(frozen=True)
class GearTooth(Part):
    """One pitch of a gear, from the middle of one root to the next, with the tooth pointing up.

    Angles are in degrees. `profile_shift`, `addendum`, `dedendum` and `fillet_radius` (the rack's
    tip radius) are in units of the module. A helical gear is taken in its normal section, where
    `module` and `pressure_angle` apply. `rim` is the depth of material below the root, whose far
    side takes no carbon.

    Faces: "tip", "flank" and "root". Sites: "flank" (the pitch circle; the default), "tip" (the
    middle of the tip land), "root" (the middle of the root) and "fillet" (the 30° tangent).
    """

    module: float
    teeth: int
    _: KW_ONLY
    pressure_angle: float = 20.0
    profile_shift: float = 0.0
    helix_angle: float = 0.0
    internal: bool = False
    addendum: float = 1.0
    dedendum: float = 1.25
    fillet_radius: float | None = None
    rim: float | None = None
    masked: tuple[str, ...] = ()

    @classmethod
    def from_diametral_pitch(
        cls, diametral_pitch: float, teeth: int, **options: Any
    ) -> "GearTooth":
        """From the number of teeth for each inch of pitch diameter."""
        return cls(25.4 / number("diametral_pitch", diametral_pitch, 0.254, 254), teeth, **options)

    def __post_init__(self) -> None:
        self._settle(
            module=number("module", self.module, 0.1, 100, "mm"),
            teeth=whole_number("teeth", self.teeth, 5, 10_000),
            pressure_angle=number("pressure_angle", self.pressure_angle, 10, 35, "degrees"),
            profile_shift=number("profile_shift", self.profile_shift, -1.5, 1.5, "modules"),
            helix_angle=number("helix_angle", self.helix_angle, -60, 60, "degrees"),
            internal=flag("internal", self.internal),
            addendum=number("addendum", self.addendum, 0.3, 1.6, "modules"),
            dedendum=number("dedendum", self.dedendum, 0.4, 2, "modules"),
            masked=face_names(self.masked, ("tip", "flank", "root")),
        )
        if self.fillet_radius is not None:
            self._settle(
                fillet_radius=number("fillet_radius", self.fillet_radius, 0.01, 1, "modules")
            )
        if self.rim is not None:
            self._settle(rim=length("rim", self.rim))
        _ = self._half  # refuses a tooth that cannot be made

    @cached_property
    def _profile(self) -> ToothProfile:
        # The normal section's pitch ellipse curves like a spur gear's with this many teeth.
        virtual_teeth = self.teeth / math.cos(math.radians(self.helix_angle)) ** 3
        return ToothProfile(
            virtual_teeth,
            math.radians(self.pressure_angle),
            self.profile_shift,
            self.addendum,
            self.dedendum,
            self.fillet_radius,
            self.internal,
        )

    @property
    def pitch_diameter(self) -> float:
        return self.module * self.teeth / math.cos(math.radians(self.helix_angle))

    @property
    def tip_diameter(self) -> float:
        return self._diameter(self._profile.tip_radius)

    @property
    def root_diameter(self) -> float:
        return self._diameter(self._profile.root_radius)

    def _diameter(self, radius: float) -> float:
        return self.pitch_diameter + 2 * self.module * (radius - self._profile.pitch_radius)

    @property
    def thickness(self) -> float:
        """Along the pitch circle, in the normal section."""
        return self.module * self._profile.thickness

    @property
    def centre(self) -> Floats:
        """The centre of the section's pitch circle, in the part's coordinates."""
        return np.array([self._half.points[:, 0].max(), -self._half.points[:, 1].min()])

    @cached_property
    def _half(self) -> Boundary:
        """The right half, about the gear's centre, counter-clockwise from the middle of the tip."""
        profile = self._profile
        flank, fillet = profile.curves()
        half_pitch = math.pi / profile.teeth
        depth = (self.rim or max(3 * self.module, _BODY_DEPTH)) / self.module
        body = max(profile.root_radius - profile.outward * depth, 0)

        def arc(radius: float, start: float, end: float) -> tuple[Floats, Floats]:
            count = 24 if abs(end - start) * radius > 1e-4 else 0
            return np.full(count, radius), np.linspace(start, end, count, endpoint=False)

        pieces: list[tuple[str, tuple[Any, Any]]] = [
            ("tip", arc(profile.tip_radius, 0, flank.angle[0])),
            ("flank", (flank.radius[:-1], flank.angle[:-1])),
            ("root", (fillet.radius[:-1], fillet.angle[:-1])),
            ("root", arc(profile.root_radius, fillet.angle[-1], half_pitch)),
            ("cut", ([profile.root_radius], [half_pitch])),
            ("cut", arc(body, half_pitch, 0)),
            ("cut", ([body], [0.0])),
        ]
        radius, angle = (np.concatenate([piece[k] for _, piece in pieces]) for k in (0, 1))
        names = [name for name, piece in pieces for _ in piece[0]]
        points = (
            self.module * radius[:, None] * np.c_[np.sin(angle), profile.outward * np.cos(angle)]
        )
        # The pieces run clockwise. Reversed, each edge takes its name from its other end.
        half = polygon_boundary(np.roll(points[::-1], 1, axis=0), names[::-1], cut=("cut",))
        return half.with_masks(self.masked)

    @cached_property
    def outline(self) -> Boundary:
        half = self._half
        right = np.arange(1, len(half.points))  # from the foot of the centre line up to the tip
        points = np.vstack([half.points[right], half.points[[0, *right[:0:-1]]] * [-1, 1]])
        sources = np.r_[right, right[::-1]]
        return half.resampled(points + self.centre, np.array([0, len(points)]), sources)

    @cached_property
    def sites(self) -> Mapping[str, Site]:
        outline, count = self.outline, len(self._half.points) - 1
        on_flank, on_root = (np.flatnonzero(outline.faces[f][:count]) for f in ("flank", "root"))
        pitch_radius = self.module * self._profile.pitch_radius
        off_pitch = np.abs(norm(outline.points[on_flank] - self.centre) - pitch_radius)
        on_pitch = off_pitch.min() < 1e-6 * self.module
        flank = on_flank[off_pitch.argmin() if on_pitch else len(on_flank) // 2]
        # ISO 6336-3's critical section: 30° to the centre line, or 60° on an internal gear.
        slope = math.cos(math.radians(60 if self.internal else 30))
        steep = np.maximum.accumulate(-outline.normals[on_root, 0]) >= slope
        fillet = on_root[steep.argmax() if steep.any() else -1]
        vertices = {"flank": flank, "root": on_root[0], "tip": count, "fillet": fillet}
        sites = {name: outline.site_on(vertex, 0) for name, vertex in vertices.items()}
        return exposed_first(sites, self.masked)

    def _build_mesh(self, grading: Grading) -> Grid:
        """Meshes one half, and mirrors it."""
        # A face that ends at each site keeps a node there.
        edges, half = np.arange(len(self._half.points)), self._half
        marks = {
            f"below {name}": edges < norm(half.points + self.centre - site.point).argmin()
            for name, site in self.sites.items()
        }
        nodes, cells = triangulate(replace(half, faces={**half.faces, **marks}), grading)
        beside = np.flatnonzero(nodes[:, 0] > 0)
        mirror = np.arange(len(nodes))
        mirror[beside] = len(nodes) + np.arange(len(beside))
        return SectionGrid(
            np.vstack([nodes, nodes[beside] * [-1, 1]]) + self.centre,
            np.vstack([cells, mirror[cells[:, ::-1]]]),
            self.outline,
            self.sites,
            unknown_of_node=np.r_[np.arange(len(nodes)), beside],
            chord_error=chord_tolerance(grading),
        )
