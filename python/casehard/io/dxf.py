"""The curves of a DXF drawing, as polylines in mm."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from casehard._support.errors import InputError, optional_module, unknown
from casehard._support.types import Floats
from casehard.io.units import MILLIMETRES, millimetres

MOST_ENTITIES = 500_000
MOST_NESTING = 32
_INSUNITS = {1: "in", 2: "ft", 4: "mm", 5: "cm", 6: "m", 13: "um"}
_SOLIDS = {"3DSOLID", "3DFACE", "BODY", "MESH", "REGION", "SURFACE"}
_CURVES = {"LINE", "ARC", "CIRCLE", "ELLIPSE", "SPLINE", "LWPOLYLINE", "POLYLINE"}
_CONSTRUCTION_LINES = ("CENTER", "DASH", "HIDDEN", "PHANTOM", "DOT", "ACAD_ISO")
_CHORD_ERROR = 1e-4  # mm


def read_curves(
    file: Path, units: str | None, layers: Iterable[str] | None
) -> list[tuple[str, Floats]]:
    """Each visible curve's layer and points. Centre lines, text and dimensions are left out."""
    ezdxf = optional_module("ezdxf", "cad")
    try:
        drawing = ezdxf.readfile(file)
        scale = millimetres(units) if units is not None else _own_scale(drawing, file)
        entities = list(_visible(drawing, layers))
        curves = [
            (layer, scale * _points(e, _CHORD_ERROR / scale))
            for layer, e in entities
            if e.dxftype() in _CURVES
        ]
    except InputError:
        raise
    except Exception as error:  # ezdxf raises many kinds on a damaged file
        raise InputError(
            f"this is not a readable DXF file: {error or type(error).__name__}."
        ) from None
    curves = [(layer, points) for layer, points in curves if len(points) > 1]
    if not curves:
        solid = any(entity.dxftype() in _SOLIDS for _, entity in entities)
        raise InputError(
            "the drawing is 3D. Export a 2D section." if solid else "the drawing has no curves."
        )
    for _, points in curves:
        if not (np.abs(points) < 1e7).all():
            raise InputError("a curve has a coordinate that is not finite, or over 10 km.")
        if np.ptp(points[:, 2]) > 1e-3:
            raise InputError(
                f"the curve from {points[0].round(4).tolist()} leaves the x-y plane. Export "
                "a 2D section."
            )
    return [(layer, points[:, :2]) for layer, points in curves]


def _own_scale(drawing: Any, file: Path) -> float:
    # ezdxf reports metres for a file that states nothing.
    stated = _INSUNITS.get(drawing.units) if b"$INSUNITS" in file.read_bytes() else None
    if stated is None:
        raise InputError("the drawing does not state its units. Give units, such as 'mm' or 'in'.")
    return MILLIMETRES[stated]


def _visible(drawing: Any, layers: Iterable[str] | None) -> Iterator[tuple[str, Any]]:
    _check_size(drawing.modelspace(), drawing, {}, 0)
    placed = list(_placed(drawing.modelspace(), "0", ()))
    if layers is not None:
        present = {layer.lower(): layer for layer, _, _ in placed}
        wanted = [str(name).lower() for name in layers]
        for name in set(wanted) - present.keys():
            raise unknown("layer", name, present.values())
        yield from ((layer, entity) for layer, entity, _ in placed if layer.lower() in wanted)
        return
    styles = {layer.dxf.name.lower(): layer for layer in drawing.layers}
    frozen = {name for name, style in styles.items() if style.is_frozen()}
    hidden = {"defpoints", *frozen, *(name for name, style in styles.items() if style.is_off())}
    dashed = {t.dxf.name.upper() for t in drawing.linetypes if t.simplified_line_pattern()}
    for layer, entity, inserts in placed:
        own = (e.dxf.get("linetype", "BYLAYER").upper() for e in (entity, *inserts))
        linetype = next((name for name in own if name != "BYBLOCK"), "")
        if linetype == "BYLAYER" and layer.lower() in styles:
            linetype = styles[layer.lower()].dxf.linetype.upper()
        if not (
            layer.lower() in hidden
            or any(insert.dxf.layer.lower() in frozen - {"0"} for insert in inserts)
            or any(e.dxf.get("invisible", 0) for e in (entity, *inserts))
            or linetype in dashed
            or linetype.startswith(_CONSTRUCTION_LINES)
        ):
            yield layer, entity


def _check_size(entities: Any, drawing: Any, known: dict[str, int], depth: int) -> int:
    """Counts what the blocks would expand to, without expanding them."""
    if depth > MOST_NESTING:
        raise InputError(f"blocks are nested more than {MOST_NESTING} deep.")
    count = len(entities)
    for insert in entities.query("INSERT"):
        name = insert.dxf.name
        if name not in known:
            known[name] = _check_size(drawing.blocks[name], drawing, known, depth + 1)
        count += (known[name] + 1) * insert.mcount
    if count > MOST_ENTITIES:
        raise InputError(f"the drawing has more than {MOST_ENTITIES:,} entities.")
    return count


def _placed(
    entities: Iterable[Any], parent_layer: str, inserts: tuple[Any, ...]
) -> Iterator[tuple[str, Any, tuple[Any, ...]]]:
    """Each curve's layer, the curve, and the block references that place it, innermost first."""
    for entity in entities:
        layer = entity.dxf.layer if entity.dxf.is_supported("layer") else "0"
        layer = parent_layer if layer == "0" else layer
        if entity.dxftype() == "INSERT":
            for copy in entity.multi_insert() if entity.mcount > 1 else [entity]:
                yield from _placed(copy.virtual_entities(), layer, (entity, *inserts))
        elif entity.dxftype() in _CURVES | _SOLIDS:
            yield layer, entity, inserts


def _points(entity: Any, chord_error: float) -> Floats:
    """In world coordinates, so that a mirrored extrusion direction is honoured."""
    kind = entity.dxftype()
    if kind == "LINE":
        vertices = [entity.dxf.start, entity.dxf.end]
    elif kind in ("ARC", "CIRCLE"):
        radius = abs(entity.dxf.radius)
        vertices = list(entity.flattening(np.clip(chord_error, 1e-8 * radius, 2e-5 * radius)))
    elif kind == "ELLIPSE":
        vertices = list(entity.flattening(max(chord_error, 1e-8 * entity.dxf.major_axis.magnitude)))
    elif kind == "SPLINE":
        size = np.ptp(np.array(entity.construction_tool().control_points), axis=0).max()
        vertices = list(entity.flattening(max(chord_error, 1e-8 * size)))
    elif kind == "LWPOLYLINE" and not entity.has_arc:
        vertices = list(entity.vertices_in_wcs())
        vertices += vertices[:1] * entity.closed
    elif kind == "POLYLINE" and (entity.is_polygon_mesh or entity.is_poly_face_mesh):
        raise InputError("the drawing holds a 3D mesh. Export a 2D section.")
    else:
        return _joined([_points(piece, chord_error) for piece in entity.virtual_entities()])
    return np.array([vertex.xyz for vertex in vertices]).reshape(-1, 3)


def _joined(pieces: list[Floats]) -> Floats:
    """A polyline's lines and arcs in one row. Its arcs all run counter-clockwise, so some turn."""
    pieces = [piece for piece in pieces if len(piece) > 1]
    if len(pieces) < 2:
        return pieces[0] if pieces else np.empty((0, 3))

    def gap(point: Floats, piece: Floats) -> float:
        return float(np.abs(piece[[0, -1]] - point).sum(axis=1).min())

    row = [
        pieces[0]
        if gap(pieces[0][-1], pieces[1]) <= gap(pieces[0][0], pieces[1])
        else pieces[0][::-1]
    ]
    for piece in pieces[1:]:
        forward = gap(row[-1][-1], piece[:1]) <= gap(row[-1][-1], piece[-1:])
        row.append((piece if forward else piece[::-1])[1:])
    return np.vstack(row)
