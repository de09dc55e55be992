"""Reads a table of trials."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from casehard._support.errors import InputError, place
from casehard._support.types import PathLike
from casehard.experiments.trials import Factor, Trials
from casehard.io.column_roles import RESPONSE, SCATTER_WORDS, is_numeric, non_factors, stem, words
from casehard.io.table import Table, plain_name, read_table


def read_trials(
    path: PathLike,
    targets: str | Sequence[str],
    *,
    factors: Sequence[str] | None = None,
    ignore: Sequence[str] = (),
    categorical: Sequence[str] = (),
    sheet: str | None = None,
) -> Trials:
    """Without `factors`, run numbers, remarks, repeats and other responses are left out.

    `left_out` gives the reason for each. `categorical` names columns whose numbers are only codes.
    """
    table = read_table(path, sheet)
    with place(path):
        responses = list(
            dict.fromkeys(map(table.find, [targets] if isinstance(targets, str) else targets))
        )
        coded, ignored = set(map(table.find, categorical)), set(map(table.find, ignore))
        notes = list(table.notes)
        if factors:
            chosen = list(map(table.find, factors))
            left_out = {
                name: "not among the factors given"
                for name in table.columns
                if name not in chosen + responses
            }
        else:
            kept = replace(
                table,
                columns={
                    name: cells for name, cells in table.columns.items() if name not in ignored
                },
            )
            left_out = {
                name: why for name, why in non_factors(kept, responses).items() if name not in coded
            }
            left_out |= dict.fromkeys(ignored, "ignored, as asked")
            chosen = [
                name for name in table.columns if name not in left_out and name not in responses
            ]
        if not chosen:
            reasons = "; ".join(f"{name}: {why}" for name, why in left_out.items())
            raise InputError(
                f"no column is a factor ({reasons or 'there are no others'}). Name the factors."
            )
        text = {name for name in chosen if name in coded or not is_numeric(table, name)}
        columns = {name: _column(table, name, name in text) for name in chosen + responses}
        aliases = _aliases(columns, chosen, text) if not factors else {}
        left_out |= dict.fromkeys(aliases, "names a combination of other factors")
        trials = Trials.from_columns(
            columns, [name for name in chosen if name not in aliases], responses
        )
        scatter = {
            response: table.numbers(name, needed=False)
            for response in responses
            for name in left_out
            if stem(name) == stem(response) and set(words(name)) & SCATTER_WORDS
        }
    varied = [name for name in chosen if len(set(columns[name])) > 0.8 * len(table)]
    if varied and not factors:
        notes.append(
            f"Taken as factors, though they differ in nearly every run: {', '.join(varied)}. "
            "Ignore any that was measured, not set."
        )
    shares = [
        name
        for name in columns
        if "%" in name and name not in text and np.abs(columns[name]).max() <= 1
    ]
    if shares and not table.separator:
        notes.append(
            f"A workbook stores a cell shown as 2 % as 0.02. Check the scale of {', '.join(shares)}."
        )
    if not factors and RESPONSE in left_out.values():
        notes.append("If a column that was left out is a setting, name the factors.")
    return replace(trials, left_out=left_out, notes=tuple(notes), aliases=aliases, scatter=scatter)


def _column(table: Table, name: str, is_text: bool) -> Any:
    if not is_text:
        return table.numbers(name)
    cells = table.columns[name]
    if not all(cells):
        raise table.cell_error(
            list(cells).index(""), name, "the cell is empty. Fill it in, or delete the row."
        )
    return np.array(cells)


def _aliases(
    columns: Mapping[str, Any], chosen: list[str], text: set[str]
) -> dict[str, tuple[str, ...]]:
    def grouping(name: str) -> bytes:
        _, first, owner = np.unique(columns[name], return_index=True, return_inverse=True)
        return bytes(first[owner].tobytes())

    numeric = {grouping(name) for name in chosen if name not in text}
    return {
        name: tuple(columns[name].tolist())
        for name in chosen
        if name in text and grouping(name) in numeric
    }


def read_settings(
    path: PathLike, factors: Sequence[Factor], given: Mapping[str, Any], sheet: str | None = None
) -> dict[str, Any]:
    """A column for each factor that `given` has no value for."""
    table = read_table(path, sheet)
    with place(path):
        wanted = (factor for factor in factors if factor.name not in given)
        return {
            f.name: _column(
                table, table.lookup(f.name) or _without_unit(table, f.name), bool(f.labels)
            )
            for f in wanted
        } | dict(given)


def _without_unit(table: Table, name: str) -> str:
    """A column that states no unit can stand for one that does; one in another unit cannot."""
    bare = re.sub(r" ?[\[(].*[\])]$", "", plain_name(name))
    return next(
        (column for column in table.columns if plain_name(column) == bare), None
    ) or table.find(name)
