"""Exact Shapley values."""

from collections.abc import Callable
from typing import Any

import numpy as np

from casehard._support.errors import InputError, finite_array, optional_module
from casehard._support.types import Floats

MOST_INPUTS = 16


def shapley_values(predict: Callable[[Floats], Any], points: Any, background: Any) -> Floats:
    """Each input's share of `predict` at each point, less its mean over the `background` rows.

    Every subset of the inputs is tried, by shap's exact explainer.
    """
    shap = optional_module("shap", "explain")
    points, background = (
        np.atleast_2d(finite_array(*named))
        for named in (("points", points), ("background", background))
    )
    if (
        points.ndim != 2
        or not (points.size and background.size)
        or points.shape[1:] != background.shape[1:]
        or not 0 < points.shape[1] <= MOST_INPUTS
    ):
        raise InputError(
            f"points {points.shape} and background {background.shape} need rows, and the same 1 to "
            f"{MOST_INPUTS} columns."
        )
    explainer = shap.explainers.Exact(
        predict, shap.maskers.Independent(background, max_samples=len(background))
    )
    return np.asarray(explainer(points, silent=True).values)
