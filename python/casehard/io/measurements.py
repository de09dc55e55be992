"""A measured carbon profile or hardness traverse."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from casehard._support.errors import InputError, choice, place
from casehard._support.types import Floats, PathLike
from casehard.carburizing.phases import hv_from_hrc
from casehard.io.table import Table, plain_name, read_table
from casehard.io.units import millimetres

_ROLES = {
    "depth": {"depth", "distance"},
    "hrc": {"hrc", "rc", "rockwell"},
    "hv": {"hv", "hardness", "vickers"},
    "carbon": {"c", "carbon"},
}
_OTHER_SCALES = {"hk", "knoop", "hb", "hbw", "hr", "hra", "hrb"}
_NOT_READINGS = {"sd", "std", "stdev", "min", "max", "error", "limit", "target", "spec", "temp"}
_MILLIMETRES = {"mm": 1, "cm": 10, "mil": 0.0254, "mils": 0.0254, "thou": 0.0254}
_MILLIMETRES |= dict.fromkeys(("um", "μm", "micron", "microns"), 1e-3)
_MILLIMETRES |= dict.fromkeys(("in", "inch", "inches", '"'), 25.4)


def read_measurements(
    path: PathLike,
    sheet: str | None = None,
    *,
    columns: Mapping[str, str | Sequence[str]] | None = None,
    units: str = "mm",
) -> dict[str, Floats]:
    """Gives a `Load` its `profile`, its `traverse`, or both. Repeats are averaged.

    Columns are found by their names, unless `columns` maps "depth", "carbon", "hv" or "hrc" to them.
    `units` is that of a depth column that names none.
    """
    table = read_table(path, sheet)
    with place(path):
        given = {
            choice("role", role.lower(), _ROLES): list(
                map(table.find, [names] if isinstance(names, str) else names)
            )
            for role, names in (columns or {}).items()
        }
        roles = _roles(table, given)
        depth = _scale(roles["depth"][0], units) * table.numbers(roles["depth"][0])
        _refuse_several_traverses(table, depth)
        series = {}
        # HRC beside HV is only a conversion of it.
        for role, kind in (("carbon", "profile"), ("hrc", "traverse"), ("hv", "traverse")):
            # A repeat, or one of the two kinds, may be missing at some depths.
            repeats = np.array(
                [
                    table.numbers(name, needed=np.array(table.columns[name]) != "")
                    for name in roles[role]
                ]
            )
            if (rows := np.isfinite(repeats).any(axis=0)).any():
                values = np.nanmean(repeats[:, rows], axis=0)
                series[kind] = np.array(
                    [depth[rows], hv_from_hrc(values) if role == "hrc" else values]
                )
        if not series:
            raise InputError(
                f"none of the columns {_listed(table.columns)} holds carbon, HV or HRC. Name them "
                "with measured_columns; convert any other hardness scale."
            )
        return series


def _words(name: str) -> list[str]:
    return re.findall(r'°\w|[^\W\d_]+|"', plain_name(name))


def _listed(names: Mapping[str, object] | Sequence[str]) -> str:
    return ", ".join(map(repr, names))


def _roles(table: Table, given: dict[str, list[str]]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {role: [] for role in _ROLES}
    for name in table.columns:
        words = set(_words(name))
        role = next((role for role, known in _ROLES.items() if words & known), None)
        if role == "depth" or (
            role and given.keys() <= {"depth"} and not words & (_OTHER_SCALES | _NOT_READINGS)
        ):
            found[role].append(name)
    for role, names in found.items():
        kinds = {
            frozenset(_words(name)) - {"mean", "avg", "average"} - _ROLES[role] for name in names
        }
        if len(kinds) > 1 and role not in given:
            raise InputError(
                f"the columns {_listed(names)} do not look like repeats of one {role} reading. "
                f"Choose, as in measured_columns = {{ {role} = {names[0]!r} }}."
            )
    found |= given
    if len(found["depth"]) != 1:
        raise InputError(
            f"exactly one of the columns {_listed(table.columns)} must be named depth or distance, "
            "or be chosen with measured_columns."
        )
    return found


def _scale(name: str, default: str) -> float:
    """A unit stands last, or in brackets: "Depth in case" has none."""
    bracketed = re.findall(r"[\[(](.*?)[\])]", name)
    stated = [
        _MILLIMETRES[w]
        for text in (name, *bracketed)
        for w in _words(text)[-1:]
        if w in _MILLIMETRES
    ]
    if bracketed and not stated:
        raise InputError(f"the unit in {name!r} is none of {', '.join(_MILLIMETRES)}.")
    return stated[-1] if stated else millimetres(default)


def _refuse_several_traverses(table: Table, depth: Floats) -> None:
    if len(np.unique(depth)) < len(depth):
        for name, cells in table.columns.items():
            if not table.numeric_share(name) and len(labels := set(cells) - {""}) > 1:
                raise InputError(
                    f"depths repeat, and {name!r} has {_listed(sorted(labels)[:5])}. Give each site a "
                    "table and a job of its own."
                )
