"""A table of trials, with its factors told apart from its responses."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from casehard._support.errors import InputError, choice, finite_array
from casehard._support.types import Booleans, Floats
from casehard.learn.base import settings


@dataclass(frozen=True)
class Factor:
    """A categorical factor has `labels`, and its values are positions in them."""

    name: str
    labels: tuple[str, ...] = ()

    def encode(self, values: Any) -> Floats:
        if not self.labels:
            return finite_array(self.name, values)
        codes = {label.casefold(): code for code, label in enumerate(self.labels)}
        texts = [str(value).strip() for value in np.ravel(values)]
        for text in {text for text in texts if text.casefold() not in codes}:
            choice(f"level of {self.name}", text, self.labels)
        return np.array([codes[text.casefold()] for text in texts], dtype=float)

    def decode(self, value: float) -> str | float:
        return self.labels[int(value)] if self.labels else float(value)

    def spell(self, value: float) -> str:
        return self.labels[int(value)] if self.labels else f"{value:.6g}"


def _cells(values: Any) -> Any:
    """A list keeps each entry's own type."""
    return np.asarray(values, dtype=None if hasattr(values, "dtype") else object)


def _labels(name: str, cells: Any) -> tuple[str, ...]:
    """The first spelling of each text; none for a column of numbers."""
    if cells.dtype.kind not in "OUT":
        return ()
    is_text = np.array([isinstance(cell, str) for cell in cells], dtype=bool)
    if is_text.any() and not is_text.all():
        text, other = is_text.argmax(), is_text.argmin()
        raise InputError(
            f"{name} mixes text with other values: row {text} is {cells[text]!r}, "
            f"and row {other} is {cells[other]!r}."
        )
    spellings = {cell.strip().casefold(): str(cell).strip() for cell in cells[is_text][::-1]}
    return tuple(sorted(spellings.values()))


@dataclass(frozen=True, eq=False)
class Trials:
    """`inputs` is (runs, factors) and `outputs` is (runs, responses)."""

    factors: tuple[Factor, ...]
    responses: tuple[str, ...]
    inputs: Floats
    outputs: Floats
    left_out: Mapping[str, str] = field(default_factory=dict)
    """The other columns, each with the reason."""
    notes: tuple[str, ...] = ()
    aliases: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """Text columns that only name a combination of other factors, such as a part's type."""
    scatter: Mapping[str, Floats] = field(default_factory=dict)
    """By response: the part-to-part standard deviation behind each row's mean."""

    @classmethod
    def from_columns(
        cls, columns: Mapping[str, Any], factors: Sequence[str], responses: Sequence[str]
    ) -> "Trials":
        """From a dict or a DataFrame. A column of text is a categorical factor."""
        for name in (*factors, *responses):
            choice("column", name, list(columns))
        if (
            not factors
            or not responses
            or len({*factors, *responses}) < len(factors) + len(responses)
        ):
            raise InputError("name at least one factor and one response, and no column twice.")
        cells = {name: _cells(columns[name]) for name in (*factors, *responses)}
        for name, values in cells.items():
            if values.shape != (rows := cells[responses[0]].size,):
                raise InputError(
                    f"{name} has shape {values.shape}; each column needs {rows} values."
                )
        described = [Factor(name, _labels(name, cells[name])) for name in factors]
        inputs = np.column_stack([factor.encode(columns[factor.name]) for factor in described])
        outputs = np.column_stack([finite_array(name, columns[name]) for name in responses])
        return cls(tuple(described), tuple(responses), inputs, outputs)

    @property
    def factor_names(self) -> list[str]:
        return [factor.name for factor in self.factors]

    @property
    def categorical(self) -> list[int]:
        return [index for index, factor in enumerate(self.factors) if factor.labels]

    def encode(self, values: Mapping[str, Any]) -> Floats:
        """From a value, or a column of values, for each factor."""
        if missing := [name for name in self.factor_names if name not in values]:
            raise InputError(f"there is no value for {', '.join(missing)}.")
        columns = [np.atleast_1d(factor.encode(values[factor.name])) for factor in self.factors]
        if len({len(column) for column in columns} - {1}) > 1:
            raise InputError("the factors' columns differ in length.")
        return np.column_stack(np.broadcast_arrays(*columns))

    def decode(self, setting: Floats) -> dict[str, str | float]:
        return {
            factor.name: factor.decode(value)
            for factor, value in zip(self.factors, setting, strict=True)
        }

    def grouped(self) -> "Trials":
        """One row for each setting: its mean, and its scatter if most settings have three rows."""
        owner = settings(self.inputs)
        counts, first = np.bincount(owner), np.unique(owner, return_index=True)[1]
        if np.median(counts) < 3:
            return self
        means = np.column_stack([np.bincount(owner, column) / counts for column in self.outputs.T])
        squares = [np.bincount(owner, column**2) for column in (self.outputs - means[owner]).T]
        freedom = np.where(counts > 1, counts - 1, np.nan)
        scatter = {
            name: np.sqrt(total / freedom)
            for name, total in zip(self.responses, squares, strict=True)
        }
        aliases = {
            name: tuple(labels[row] for row in first) for name, labels in self.aliases.items()
        }
        return replace(
            self, inputs=self.inputs[first], outputs=means, aliases=aliases, scatter=scatter
        )

    def outside(self, inputs: Floats) -> Booleans:
        """For each row and factor, whether it leaves the tested range."""
        slack = 1e-9 * np.ptp(self.inputs, axis=0)
        return np.asarray(
            (inputs < self.inputs.min(axis=0) - slack) | (inputs > self.inputs.max(axis=0) + slack)
        )
