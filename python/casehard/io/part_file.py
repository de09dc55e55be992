"""A part from a CAD or mesh file."""

from collections.abc import Iterable, Mapping
from typing import Any

from casehard._support.errors import InputError, choice, place
from casehard._support.files import existing_file
from casehard._support.types import PathLike
from casehard.geometry.outline import Section
from casehard.io.units import millimetres

MOST_MEGABYTES = 300
# A mesh file names no units. One smaller than this, in mm, is most likely in metres.
_SMALLEST_UNSTATED = 0.5


def read_part(
    path: PathLike,
    units: str | None = None,
    *,
    axisymmetric: bool | None = None,
    masked: str | Iterable[str] = (),
    sites: Mapping[str, Any] | None = None,
    layers: str | Iterable[str] | None = None,
) -> Section:
    """Read a section from DXF, Abaqus .inp or Gmsh .msh. It is meshed anew, to suit each case.

    `units` overrides a drawing's own; mesh files are in mm by default. Named sets, physical curves
    and layers become faces, which are sites and can be `masked`. `sites` names more surface points,
    in mm. Abaqus element types tell if a part is `axisymmetric`. `layers` picks from a drawing.
    """
    with place(path):
        file = existing_file(path, MOST_MEGABYTES)
        kind = choice("kind of file", file.suffix.lower(), (".dxf", ".inp", ".msh"))
        if kind == ".dxf":
            from casehard.io.drawing import drawing_boundary, refuse_frame
            from casehard.io.dxf import read_curves

            boundary = drawing_boundary(
                read_curves(file, units, [layers] if isinstance(layers, str) else layers)
            )
            if layers is None:
                refuse_frame(boundary)
        else:
            from casehard.io.abaqus import read_abaqus
            from casehard.io.mesh_file import read_gmsh

            if layers is not None:
                raise InputError("only a DXF drawing has layers.")
            mesh = read_abaqus(file) if kind == ".inp" else read_gmsh(file)
            if units is None and (extent := mesh.extent) < _SMALLEST_UNSTATED:
                raise InputError(
                    f"the mesh is only {extent:.3g} across. Give its units, such as 'm'."
                )
            boundary = mesh.boundary(millimetres(units or "mm"))
            axisymmetric = mesh.axisymmetric if axisymmetric is None else axisymmetric
        return Section(
            boundary, axisymmetric=axisymmetric or False, masked=masked, sites=sites, name=file.name
        )
