"""A measured carbon profile or hardness traverse."""

import re

import numpy as np

from casehard._support.errors import InputError, place
from casehard._support.types import Floats, PathLike
from casehard.carburizing.phases import hv_from_hrc
from casehard.io.table import plain_name, read_table
from casehard.io.units import millimetres

_CARBON, _VICKERS, _ROCKWELL = {"c", "carbon"}, {"hv", "hardness", "vickers"}, {"hrc", "rockwell"}
_LENGTHS = {"mm": "mm", "um": "um", "μm": "um", "in": "in", "inch": "in", "cm": "cm"}
_NOT_READINGS = {"sd", "std", "stdev", "min", "max", "error"}


def read_measurements(path: PathLike, sheet: str | None = None) -> dict[str, Floats]:
    """Gives a `Load` its `profile`, its `traverse`, or both.

    The table has a depth column, and columns named like C, carbon, HV or HRC. Repeats are averaged.
    """
    table = read_table(path, sheet)
    with place(path):
        words = {name: re.findall(r"[^\W\d_]+", plain_name(name)) for name in table.columns}
        found = [name for name in words if {"depth", "distance"} & set(words[name])]
        if len(found) != 1:
            raise InputError(
                f"exactly one of the columns {', '.join(map(repr, words))} must be named "
                "depth or distance."
            )
        unit = next(
            (_LENGTHS[word] for word in reversed(words.pop(found[0])) if word in _LENGTHS), "mm"
        )
        depth = millimetres(unit) * table.numbers(found[0])
        readings: dict[str, list[Floats]] = {}
        for name, named in ((name, set(named)) for name, named in words.items()):
            if named & (_CARBON | _VICKERS | _ROCKWELL) and not named & _NOT_READINGS:
                # A repeat, or one of the two kinds, may be missing at some depths.
                values = table.numbers(name, needed=np.array(table.columns[name]) != "")
                kind = "traverse" if named & (_VICKERS | _ROCKWELL) else "profile"
                readings.setdefault(kind, []).append(
                    hv_from_hrc(values) if named & _ROCKWELL else values
                )
        if not readings:
            raise InputError(
                f"none of the columns {', '.join(map(repr, table.columns))} is named like C, "
                "carbon, HV or HRC."
            )
    known = {kind: np.isfinite(columns).any(axis=0) for kind, columns in readings.items()}
    return {
        kind: np.array([depth[rows], np.nanmean(np.array(readings[kind])[:, rows], axis=0)])
        for kind, rows in known.items()
        if rows.any()
    }
