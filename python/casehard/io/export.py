"""Writes results as JSON, CSV and VTU."""

import base64
import csv
import html
import json
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from casehard._support.files import atomic_path, write_text
from casehard._support.types import Floats, PathLike
from casehard.geometry.part import Grid

_VTK_CELL_TYPES = np.array([0, 0, 3, 5, 9], dtype=np.uint8)  # by the number of nodes


def json_text(data: Any) -> str:
    return json.dumps(_plain(data), indent=2, allow_nan=False)


def _plain(value: Any) -> Any:
    """With arrays as lists, and null in place of NaN."""
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, np.ndarray | np.generic):
        return _plain(value.tolist())
    if isinstance(value, Mapping):
        return {str(key): _plain(entry) for key, entry in value.items()}
    return [_plain(entry) for entry in value] if isinstance(value, list | tuple) else value


def csv_cell(value: object) -> object:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    if isinstance(value, str):
        return (
            f"'{value}"
            if value.lstrip().startswith(("=", "+", "-", "@")) or value[:1] in ("\t", "\r")
            else value
        )
    if isinstance(value, float):
        return f"{value:.10g}" if math.isfinite(value) else ""
    return value


def write_csv(path: PathLike, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    with atomic_path(path) as partial, partial.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(map(csv_cell, header))
        writer.writerows(map(csv_cell, row) for row in rows)


def write_vtu(path: PathLike, mesh: Grid, fields: Mapping[str, Floats]) -> None:
    """A VTK unstructured grid with nodal fields, for ParaView."""

    def array(values: Any, kind: str, name: str, components: int = 1) -> str:
        data = np.ascontiguousarray(
            values, dtype=np.dtype(kind.lower()).newbyteorder("<")
        ).tobytes()
        text = base64.b64encode(len(data).to_bytes(8, "little") + data).decode()
        size = f' NumberOfComponents="{components}"' if components > 1 else ""
        return f'<DataArray type="{kind}" Name="{html.escape(name)}"{size} format="binary">{text}</DataArray>'

    distinct = mesh.cells != np.roll(mesh.cells, 1, axis=1)
    sizes = distinct.sum(axis=1)
    points = np.pad(mesh.nodes, ((0, 0), (0, 3 - mesh.nodes.shape[1])))
    lines = [
        '<?xml version="1.0"?>',
        '<VTKFile type="UnstructuredGrid" version="1.0" byte_order="LittleEndian" header_type="UInt64">',
        f'<UnstructuredGrid><Piece NumberOfPoints="{len(points)}" NumberOfCells="{len(sizes)}">',
        f"<Points>{array(points, 'Float64', 'points', 3)}</Points><Cells>",
        array(mesh.cells[distinct], "Int32", "connectivity"),
        array(np.cumsum(sizes), "Int32", "offsets"),
        array(_VTK_CELL_TYPES[sizes], "UInt8", "types"),
        "</Cells><PointData>",
        *(array(values, "Float64", name) for name, values in fields.items()),
        "</PointData></Piece></UnstructuredGrid></VTKFile>",
    ]
    write_text(path, "\n".join(lines))
