"""The basis kernels of one factor. Each is centred on the tested levels, with a variance of 1 there."""

from collections.abc import Callable

import numpy as np

from casehard._support.errors import LARGEST_VALUE
from casehard._support.types import Floats

# In order: a straight line; a line in the logarithm; a smooth curve; a rough one.
BASES = 4
_SMOOTH_LENGTH = 4.0  # in standard deviations of the levels
_ROUGH_LENGTH = 1.0


def _smooth(gaps: Floats) -> Floats:
    return np.exp(-0.5 * (gaps / _SMOOTH_LENGTH) ** 2)


def _rough(gaps: Floats) -> Floats:
    """Matérn 3/2."""
    scaled = np.sqrt(3) * np.abs(gaps) / _ROUGH_LENGTH
    return np.asarray((1 + scaled) * np.exp(-scaled))


def _levelled_off(values: Floats, levels: Floats) -> Floats:
    """Standardised. A trend is trusted for about twice the tested range beyond either end."""
    inside, reach = np.clip(values, levels[0], levels[-1]), 2 * (levels[-1] - levels[0])
    return np.asarray(
        (inside + reach * np.tanh((values - inside) / reach) - levels.mean()) / levels.std()
    )


class FactorBases:
    def __init__(self, tested: Floats, categorical: bool) -> None:
        self.levels = np.unique(tested)
        self.categorical = categorical
        self.varies = np.ptp(self.levels) > max(
            1e-13 * np.abs(self.levels).max(), 1 / LARGEST_VALUE
        )
        if categorical or not self.varies:
            return
        self.standard = self._line(self.levels)
        # The curves leave out what a line through the levels explains.
        self.trend = np.column_stack([np.ones(len(self.levels)), self.standard]) / len(self.levels)
        self.curves = []
        for kernel in (_smooth, _rough):
            gram = kernel(self.standard[:, None] - self.standard)
            moments = self.trend.T @ gram @ self.trend
            # Two levels show no curve, so its size is set on the span between them.
            probes = self.standard if len(self.levels) > 2 else np.linspace(-1, 1, 3)
            size = self._curve(kernel, moments, probes, probes).mean()
            self.curves.append(
                (kernel, moments, max(size, 1e-6) if len(self.levels) > 2 else 4 * size)
            )

    def __call__(self, a: Floats, b: Floats) -> Floats:
        """(BASES, ...) for values that broadcast against each other."""
        bases = np.zeros((BASES, *np.broadcast_shapes(a.shape, b.shape)))
        if self.varies and self.categorical:
            count = len(self.levels)
            known = np.isin(a, self.levels) * 1.0 + np.isin(b, self.levels)
            bases[:2] = ((a == b) + (1 - known) / count) * count / (count - 1)
        elif self.varies:
            u, v = self._line(a), self._line(b)
            bases[0], bases[1] = u * v, self._log_line(a) * self._log_line(b)
            for index, (kernel, moments, size) in enumerate(self.curves, start=2):
                bases[index] = self._curve(kernel, moments, u, v) / size
        return bases

    def _line(self, values: Floats) -> Floats:
        return _levelled_off(values, self.levels)

    def _log_line(self, values: Floats) -> Floats:
        lowest = self.levels[0]
        if lowest < 1 / LARGEST_VALUE or self.levels[-1] < 1.2 * lowest:
            return self._line(values)
        # Below the tested range the logarithm goes on as its tangent.
        logs = np.log(np.maximum(values, lowest)) + np.minimum(values / lowest - 1, 0)
        return _levelled_off(logs, np.log(self.levels))

    def _curve(
        self, kernel: Callable[[Floats], Floats], moments: Floats, u: Floats, v: Floats
    ) -> Floats:
        """The covariance of f minus its least-squares line through the levels."""
        with_u, with_v = (kernel(w[..., None] - self.standard) @ self.trend for w in (u, v))
        line = moments[0, 0] + moments[0, 1] * (u + v) + moments[1, 1] * u * v
        return np.asarray(
            kernel(u - v)
            - with_u[..., 0]
            - with_u[..., 1] * v
            - with_v[..., 0]
            - with_v[..., 1] * u
            + line
        )
