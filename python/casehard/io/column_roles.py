"""Which columns of a trial table are factors. Each column that is not gets a reason."""

import itertools
import re
from collections.abc import Sequence

import numpy as np

from casehard._support.types import Floats
from casehard.io.table import Table, plain_name

_RUN_WORDS = {
    "run",
    "runs",
    "no",
    "nr",
    "id",
    "order",
    "trial",
    "test",
    "index",
    "exp",
    "experiment",
    "sample",
    "std",
    "#",
}
_SERIAL_WORDS = {"id", "no", "nr", "#", "serial", "piece", "rep", "replicate", "repeat"}
_REMARK_WORDS = {"note", "notes", "comment", "comments", "remark", "remarks", "date", "timestamp"}
_SUMMARY_WORDS = {
    "avg",
    "average",
    "mean",
    "median",
    "rep",
    "repeat",
    "trial",
    "min",
    "max",
    "range",
    "sn",
}
SCATTER_WORDS = {"sd", "std", "stdev", "stddev", "sigma"}
RESPONSE = "looks like another response"


def words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|#", re.sub(r"[\[(].*?[\])]", "", plain_name(name)))


def stem(name: str) -> tuple[str, ...]:
    return tuple(word for word in words(name) if word not in _SUMMARY_WORDS | SCATTER_WORDS)


def is_numeric(table: Table, column: str) -> bool:
    """Mostly numbers, so that a stray word is an error and does not make the column categorical."""
    return table.numeric_share(column) > 0.5


def non_factors(table: Table, targets: Sequence[str]) -> dict[str, str]:
    others = [name for name in table.columns if name not in targets]
    numbers = {
        name: table.numbers(name, needed=False) for name in table.columns if is_numeric(table, name)
    }
    reasons = {
        name: reason for name in others if (reason := _clerical(table, name, numbers.get(name)))
    }
    for target in targets:
        candidates = {
            name: numbers[name] for name in others if name in numbers and name not in reasons
        }
        reasons |= dict.fromkeys(
            _repeats(target, numbers.get(target), candidates), f"a repeat or summary of {target}"
        )
    remaining = [name for name in table.columns if name in targets or name not in reasons]
    reasons |= dict.fromkeys(_responses(table, remaining, targets, numbers), RESPONSE)
    # A lone column that counts 1, 2, 3 may be the one factor.
    if all(name in reasons for name in others):
        counters = [
            name
            for name in others
            if reasons[name] == "a run number" and not set(words(name)) & _RUN_WORDS
        ]
        reasons = {name: reason for name, reason in reasons.items() if name not in counters[-1:]}
    return {name: reasons[name] for name in others if name in reasons}


def _clerical(table: Table, name: str, values: Floats | None) -> str | None:
    cells, named = table.columns[name], set(words(name))
    distinct = len(set(map(str.casefold, cells)) - {""})
    if distinct <= 1 and (not distinct or all(cells)):
        return "never changes" if distinct else "empty"
    if named & _REMARK_WORDS or (values is None and sum(map(bool, cells)) <= len(cells) / 2):
        return "a remark or date"
    if values is None:
        return "a label for each run" if distinct > max(len(cells) / 2, 4) else None
    whole = bool((values == values.round()).all())
    if whole and distinct == len(cells) and (np.ptp(values) == distinct - 1 or named & _RUN_WORDS):
        return "a run number"
    clerical_words = _RUN_WORDS | _SERIAL_WORDS | {"number", "part", "ring"}
    if (
        whole
        and named
        and named <= clerical_words
        and (named & _SERIAL_WORDS or np.ptp(values) == distinct - 1 > 5)
    ):
        return "a run number"
    return None


def _repeats(target: str, values: Floats | None, candidates: dict[str, Floats]) -> list[str]:
    """Columns named like the target, or adjacent ones whose mean it is, or that average with it."""
    found = [
        name
        for name in candidates
        if stem(name) == stem(target) != () or (not stem(name) and words(name))
    ]
    if values is None or np.isnan(values).all() or len(found) == len(candidates):
        return [name for name in found if set(words(name)) - set(words(target))]
    names, slack = list(candidates), 0.03 * np.nanstd(values)
    for first, count in itertools.product(range(len(names)), range(2, 11)):
        group = [candidates[name] for name in names[first : first + count]]
        if len(group) == count and count < len(names):
            is_their_mean = np.allclose(np.mean(group, axis=0), values, 0, slack)
            if is_their_mean or np.allclose(
                np.mean([values, *group[:-1]], axis=0), group[-1], 0, slack
            ):
                found += names[first : first + count]
    return found


def _responses(
    table: Table, columns: list[str], targets: Sequence[str], numbers: dict[str, Floats]
) -> list[str]:
    """A planned factor repeats a few levels evenly, and factors stand before responses."""
    counts = {
        name: np.unique(numbers.get(name, table.columns[name]), return_counts=True)[1]
        for name in columns
    }
    most_levels = max(5, len(table) // 3)
    others = [name for name in columns if name not in targets]
    balanced = {
        name
        for name in others
        if name not in numbers or counts[name].min() == counts[name].max() > 1
    }
    first_target = min(columns.index(name) for name in targets)
    before = columns[:first_target]
    # With the target first, the order tells nothing.
    leading = before if set(before) & numbers.keys() or len(before) > 1 else others
    planned = [
        name
        for name in leading
        if name in balanced or len(counts[name]) <= min(most_levels, len(table) - 2)
    ]
    designed = len(set(zip(*(table.columns[name] for name in planned), strict=True))) >= min(
        len(table) / 2, 9
    )
    late = [name for name in others if name not in leading and name not in balanced]
    if not designed:
        return late
    return late + [
        name
        for name in leading
        if name not in planned
        and (
            name not in before
            or columns.index(name) > columns.index(planned[-1])
            or len(planned) > 1
        )
    ]
