"""The exceptions that users see, and the checks that raise them."""

import importlib
from collections.abc import Iterable, Iterator, Sized
from contextlib import contextmanager
from numbers import Integral, Real
from types import ModuleType
from typing import Any, TypeVar

import numpy as np

from casehard._support.types import Floats

T = TypeVar("T")
LARGEST_VALUE = 1e100  # its square is still finite


class InputError(ValueError):
    """Bad input. The message names the place, the value and what is allowed."""


class CaseWarning(UserWarning):
    """A result that needs a second look, such as a case under a decarburized skin."""


@contextmanager
def place(where: object) -> Iterator[None]:
    """Put `where` in front of any InputError raised inside."""
    try:
        yield
    except InputError as error:
        inner = getattr(error, "has_place", False)
        error.args = (f"{where}{', ' if inner else ': '}{error}",)
        vars(error)["has_place"] = True
        raise


def number(
    name: str, value: object, low: float, high: float, unit: str = "", hint: str = ""
) -> float:
    """Return `value` as a float, if it is a number from `low` to `high`."""
    if type(value) is not float and (not isinstance(value, Real) or isinstance(value, bool)):
        raise InputError(f"{name} = {value!r} is not a number.")
    if not low <= value <= high:  # type: ignore[operator]
        allowed = f"{low:g}–{high:g}" if low >= 0 else f"{low:g} to {high:g}"
        shown = f"{value:g}" if isinstance(value, float) else value
        raise InputError(f"{name} = {shown} is outside {allowed} {unit}".rstrip() + f".{hint}")
    return float(value)


def whole_number(name: str, value: object, low: int, high: int) -> int:
    if not isinstance(value, Integral) and not number(name, value, low, high).is_integer():
        raise InputError(f"{name} = {value} must be a whole number.")
    return int(number(name, value, low, high))


def flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} = {value!r} must be true or false.")
    return bool(value)


def instance(name: str, value: object, kind: type[T]) -> T:
    if not isinstance(value, kind):
        raise InputError(f"{name} must be a {kind.__name__}, not {type(value).__name__}.")
    return value


def unknown(kind: str, name: object, known: Iterable[str]) -> InputError:
    """The error for a name that is not among `known`, with the nearest one suggested."""
    from difflib import get_close_matches

    names = list(known)
    by_lower = {option.lower(): option for option in names}
    nearest = get_close_matches(str(name).lower(), by_lower, n=1, cutoff=0.5)
    suggestion = f" Did you mean {by_lower[nearest[0]]!r}?" if nearest else ""
    listed = ", ".join(names[:30]) + (", …" if len(names) > 30 else "")
    return InputError(f"unknown {kind} {name!r}.{suggestion} Known: {listed or 'none'}.")


def choice(kind: str, name: object, known: Iterable[str]) -> str:
    if not isinstance(name, str) or name not in known:
        raise unknown(kind, name, known)
    return name


def float_array(name: str, values: Any, most: int = 10**9) -> Floats:
    """A new C-ordered array, of at most `most` values."""
    try:
        given = np.asarray(values)
        if given.dtype.kind == "c":
            raise TypeError("they are complex")
        if given.size <= most:
            return np.array(given, dtype=float, order="C")
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must be an array of numbers: {error}.") from None
    raise InputError(f"{name} has {given.size:,} values; the limit is {most:,}.")


def finite_array(name: str, values: Any, most: int = 10**9) -> Floats:
    """As `float_array`, with the first value that is not finite named."""
    array = float_array(name, values, most)
    if not (usable := np.abs(array) <= LARGEST_VALUE).all():
        index = np.argwhere(~usable)[0].tolist()
        raise InputError(
            f"{name}{index or ''} = {array[tuple(index)]} is not a finite number within "
            f"±{LARGEST_VALUE:g}."
        )
    return array


def finite_points(name: str, values: Any, most: int = 10**8) -> Floats:
    if isinstance(values, Sized) and getattr(values, "ndim", None) != 0 and len(values) > most:
        raise InputError(f"{name} has {len(values):,} points; the limit is {most:,}.")
    points = finite_array(name, values)
    if points.ndim != 2 or points.shape[1] != 2:
        raise InputError(f"{name} must have shape (n, 2), not {points.shape}.")
    return points


def optional_module(name: str, extra: str) -> ModuleType:
    """Import a package that comes with one of casehard's extras."""
    try:
        return importlib.import_module(name)
    except ImportError:
        raise InputError(
            f"this needs {name}. Install it with: pip install 'casehard[{extra}]'"
        ) from None
