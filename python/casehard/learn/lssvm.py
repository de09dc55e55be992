"""Least-squares support vector regression."""

from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from casehard._support.errors import InputError, choice, finite_array, number, whole_number
from casehard._support.native import core
from casehard._support.threads import thread_count
from casehard._support.types import Floats, Integers
from casehard.learn.base import Regressor, checked_inputs, settings

MOST_ROWS = 25_000  # half a kernel matrix is then 2.5 GB


class LSSVMRegressor(Regressor):
    """An LSSVM with a bias, solved directly. Inputs are used as given.

    `kernel` is "rbf", exp(-|a - b|² / (2 sigma2)); "poly", (a·b / sigma2 + coef0)^degree; or
    "linear", a·b. `sigma2` may have a value for each input. A larger `C` fits the data more closely.

    >>> LSSVMRegressor(C=1e6, kernel="linear").fit([[0], [1], [2]], [1, 3, 5]).predict([[3]]).round(3)
    array([7.])
    """

    def __init__(
        self,
        C: float = 10.0,
        sigma2: Any = 1.0,
        *,
        kernel: str = "rbf",
        degree: int = 2,
        coef0: float = 1.0,
        n_jobs: int | None = -1,
    ) -> None:
        self.C = C
        self.sigma2 = sigma2
        self.kernel = kernel
        self.degree = degree
        self.coef0 = coef0
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        inputs, targets = self._training_data(X, y)
        check_size(len(inputs))
        penalty = number("C", self.C, 1e-100, 1e100)
        widths = finite_array("sigma2", self.sigma2)
        if widths.shape not in ((), inputs.shape[1:]) or widths.min() < 1e-100:
            raise InputError(
                f"sigma2 = {self.sigma2} must be one positive number, or {inputs.shape[1]}."
            )
        form = kernel_form(self.kernel, self.degree, self.coef0)
        scales = np.ones(inputs.shape[1]) / np.sqrt(1 if self.kernel == "linear" else widths)
        support = inputs * scales
        solution = core.fit_lssvm(*form, support, targets, penalty, self._threads(len(inputs) ** 2))
        if solution is None or not np.isfinite(solution).all():
            raise InputError(
                f"C = {self.C:g} leaves the system singular. Lower it, or scale the inputs."
            )
        self.kernel_form_, self.penalty_, self.scales_ = form, penalty, scales
        self.support_, self.targets_ = support, targets.copy()
        self.dual_coef_, self.intercept_ = solution[:-1], solution[-1]
        return self

    def predict(self, X: Any) -> Floats:
        inputs = checked_inputs(self, X, reset=False) * self.scales_
        threads = self._threads(len(inputs) * len(self.support_))
        outputs = core.predict_lssvm(
            *self.kernel_form_, self.support_, self.dual_coef_, inputs, threads
        )
        return self._shaped(outputs + self.intercept_)

    def leave_one_out(self, groups: Any = None) -> Floats:
        """Each training row's prediction by a fit without it, exactly and without refitting.

        `groups` labels rows to hold out together; "settings" groups the rows with equal inputs.
        """
        check_is_fitted(self)
        rows = len(self.support_)
        labels = (
            settings(self.support_) if isinstance(groups, str) and groups == "settings" else groups
        )
        labels = np.arange(rows) if labels is None else np.asarray(labels)
        if labels.shape != (rows,):
            raise InputError(
                f"groups must be 'settings', or one label for each of the {rows} rows."
            )
        scorer = HeldOut(self.kernel_form_, self.support_, self.targets_, labels)
        residuals = scorer.residuals(np.array([self.penalty_]), np.ones((1, len(self.scales_))), 1)
        return self._shaped(self.targets_ - residuals[0])

    def _threads(self, pairs: int) -> int:
        return thread_count(self.n_jobs) if pairs > 200_000 else 1


class HeldOut:
    """Leave-one-group-out residuals, for a whole population of hyperparameters in one call."""

    def __init__(
        self, form: tuple[int, float], inputs: Floats, targets: Floats, groups: Integers
    ) -> None:
        order = np.argsort(groups, kind="stable")
        self.starts = [*np.unique(groups[order], return_index=True)[1].tolist(), len(order)]
        if len(self.starts) < 3:
            raise InputError("holding rows out needs at least 2 different settings.")
        self.form, self.inputs, self.targets = form, inputs[order], targets[order]
        self.restore = np.argsort(order)

    def residuals(self, penalties: Floats, scales: Floats, threads: int) -> Floats:
        """(members, rows, outputs). `scales` is (members, inputs), and multiplies the inputs."""
        flat = core.lssvm_residuals(
            *self.form, self.inputs, self.targets, self.starts, penalties, scales, threads
        )
        return flat.reshape(len(penalties), *self.targets.shape)[:, self.restore]


def kernel_form(kernel: str, degree: int, coef0: float) -> tuple[int, float]:
    """The degree and offset that the C++ kernel takes."""
    if choice("kernel", kernel, ("rbf", "poly", "linear")) == "poly":
        return whole_number("degree", degree, 1, 20), number("coef0", coef0, 0, 1e9)
    return int(kernel == "linear"), 0.0


def check_size(rows: int) -> None:
    if rows > MOST_ROWS:
        raise InputError(
            f"{rows:,} rows are too many for an exact solve; the limit is {MOST_ROWS:,}. Use "
            "BPNNRegressor."
        )
