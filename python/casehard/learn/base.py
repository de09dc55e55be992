"""What the estimators share: input checks, scaling and seeds."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from casehard._support.errors import LARGEST_VALUE, InputError
from casehard._support.types import Floats, Integers


@contextmanager
def as_input_error() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except ValueError as error:
        raise InputError(str(error)) from None


def checked_inputs(estimator: Any, X: Any, *, reset: bool) -> Floats:
    """Not a copy, so never to be changed or kept."""
    if not reset:
        check_is_fitted(estimator)
    with as_input_error():
        return bounded("X", validate_data(estimator, X, reset=reset, dtype=np.float64, order="C"))


def bounded(name: str, values: Floats) -> Floats:
    if not -LARGEST_VALUE <= values.min() <= values.max() <= LARGEST_VALUE:
        raise InputError(f"{name} has a value that is not finite, or is beyond ±{LARGEST_VALUE:g}.")
    return np.require(values, requirements=["ALIGNED"])  # a view of raw bytes may not be


class Regressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Takes one or several outputs, and predicts in the shape that it was given."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def _training_data(self, X: Any, y: Any, fewest_rows: int = 1) -> tuple[Floats, Floats]:
        """Inputs, and targets as (rows, outputs)."""
        if np.isscalar(y):
            raise InputError(f"y = {y!r} must be an array, with a value for each row.")
        with as_input_error():
            X, y = validate_data(
                self, X, y, dtype=np.float64, order="C", multi_output=True, y_numeric=True,
                ensure_min_samples=fewest_rows,
            )  # fmt: skip
            targets = np.ascontiguousarray(y, dtype=float).reshape(len(X), -1)
        self.flat_output_ = y.ndim == 1
        return bounded("X", X), bounded("y", targets)

    def _shaped(self, outputs: Floats) -> Floats:
        return outputs[..., 0] if self.flat_output_ else outputs


def generator(random_state: Any) -> np.random.Generator:
    """None gives fresh entropy, and leaves NumPy's global state alone."""
    if random_state is None or isinstance(random_state, np.random.Generator):
        return np.random.default_rng(random_state)
    with as_input_error():
        return np.random.default_rng(check_random_state(random_state).randint(2**31))


def spread(values: Floats) -> Floats:
    """Each column's standard deviation, or 1 for a column that is constant but for rounding."""
    deviation = values.std(axis=0)
    return np.where(deviation > 1e-13 * np.abs(values).max(axis=0), deviation, 1.0)


def settings(inputs: Floats) -> Integers:
    """A number for each row, shared by rows with the same inputs."""
    return np.unique(inputs + 0.0, axis=0, return_inverse=True)[1].reshape(-1)
