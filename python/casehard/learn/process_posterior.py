"""One response's Gaussian process, for a population of hyperparameters."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dtrtri
from scipy.special import boxcox, stdtr, stdtrit

from casehard._support.native import core
from casehard._support.types import Floats
from casehard.learn.base import settings
from casehard.learn.factor_bases import BASES, FactorBases
from casehard.learn.process_prior import Hyperparameters

_NODES, _NODE_WEIGHTS = np.polynomial.hermite_e.hermegauss(5)
_NODE_WEIGHTS /= _NODE_WEIGHTS.sum()


@lru_cache(maxsize=16)
def _student_table(freedom: int) -> Floats:
    squashed = np.linspace(-1, 1, 8001)[1:-1]
    return np.asarray(np.r_[0, stdtr(freedom, squashed / (1 - np.abs(squashed))), 1])


class Response:
    """Box-Cox transforms of a response, scaled so that their Jacobians over the data are 1."""

    def __init__(self, values: Floats) -> None:
        self.positive = values.min() > 0 and values.max() > 1.02 * values.min()
        self.ceiling = 10 * float(values.max())
        self.centre = float(np.exp(np.log(values).mean()) if self.positive else values.mean())
        self.scale = (
            self.centre if self.positive else float(values.std()) or abs(self.centre) * 1e-9 or 1e-9
        )

    def forward(self, values: Floats, power: Floats) -> Floats:
        if not self.positive:
            return np.asarray((values - self.centre) / self.scale + 0 * power)
        ratios = values / self.scale
        logs, nonzero = np.log(np.maximum(ratios, 1e-300)), np.maximum(power, 1e-20)
        curved = np.where(ratios > 0, np.expm1(nonzero * logs) / nonzero, -np.inf)
        return np.where(power == 1, ratios - 1, curved)

    def inverse(self, transformed: Floats, power: Floats) -> Floats:
        if not self.positive:
            return self.centre + self.scale * transformed
        # Far outside the data a power law runs away, so it is cut off.
        inside = np.clip(
            transformed,
            (1e-12 - 1) / np.maximum(power, 1e-9),
            boxcox(self.ceiling / self.scale, power),
        )
        nonzero = np.maximum(power, 1e-20)
        curved = np.exp(np.log1p(nonzero * inside) / nonzero)
        return np.asarray(self.scale * np.where(power == 1, transformed + 1, curved))


class Forecast(NamedTuple):
    """An even mixture of transformed Student distributions. Arrays are (members, points)."""

    location: Floats
    scale: Floats
    freedom: int
    power: Floats
    response: Response

    def moments(self) -> tuple[Floats, Floats]:
        """The mean and the standard deviation."""
        deviation = self.scale * np.sqrt(self.freedom / max(self.freedom - 2, 1))
        values = self.response.inverse(
            self.location + _NODES[:, None, None] * deviation, self.power
        )
        # Under a logarithm, a very wide distribution's far tail would set its mean.
        tamed = _NODES[:, None, None] * np.minimum(deviation, 0.5)
        mean = _NODE_WEIGHTS @ self.response.inverse(self.location + tamed, self.power).mean(axis=1)
        return mean, np.sqrt(_NODE_WEIGHTS @ ((values - mean) ** 2).mean(axis=1))

    def below(self, values: Floats | float) -> Floats:
        """The chance of a result below each value."""
        standard = (
            self.response.forward(np.asarray(values), self.power) - self.location
        ) / self.scale
        # From a table over t / (1 + |t|), since SciPy's Student function is slow.
        table, t = _student_table(self.freedom), standard.clip(-1e9, 1e9)
        position = (1 + t / (1 + np.abs(t))) * (len(table) // 2)
        below = position.astype(int)
        return np.asarray(
            (table[below] + (position - below) * (table[below + 1] - table[below])).mean(axis=0)
        )

    def quantile(self, chance: float) -> Floats:
        own = self.response.inverse(
            self.location + stdtrit(self.freedom, chance) * self.scale, self.power
        )
        low, high = own.min(axis=0), own.max(axis=0)
        guess = np.median(own, axis=0)
        for _ in range(16):
            short = self.below(guess) < chance
            low, high = np.where(short, guess, low), np.where(short, high, guess)
            guess = (low + high) / 2
        return np.asarray(guess)


class Process:
    """Repeated settings are taken by their means; their scatter still informs the noise."""

    def __init__(self, inputs: Floats, values: Floats, categorical: Sequence[int]) -> None:
        self.owner = settings(inputs)
        self.counts = np.bincount(self.owner)
        self.inputs = inputs[np.unique(self.owner, return_index=True)[1]]
        self.values, self.response = values, Response(values)
        self.factors = [
            FactorBases(column, index in categorical) for index, column in enumerate(inputs.T)
        ]

    def bases(self, a: Floats, b: Floats) -> Floats:
        """Flattened over the pairs of rows that `a` and `b` broadcast to."""
        stacks = [factor(a[..., k], b[..., k]) for k, factor in enumerate(self.factors)]
        return np.concatenate(stacks).reshape(len(stacks) * len(stacks[0]), -1)

    @cached_property
    def _training_bases(self) -> Floats:
        size = len(self.inputs)
        upper = np.ravel_multi_index(np.triu_indices(size), (size, size))
        return np.take(self.bases(self.inputs[:, None], self.inputs), upper, axis=1)

    def summaries(self, prior: Hyperparameters) -> tuple[Floats, Floats, Floats]:
        """Each setting's mean and noise, and the repeats' sum of squares over their variance."""
        transformed = self.response.forward(self.values, prior.power)
        order, starts = np.argsort(self.owner, kind="stable"), np.cumsum(self.counts) - self.counts
        means = np.add.reduceat(transformed[:, order], starts, axis=1) / self.counts
        scatter = ((transformed - means[:, self.owner]) ** 2).sum(axis=1) / prior.repeat_noise[:, 0]
        return means, prior.setting_noise + prior.repeat_noise / self.counts, scatter

    def log_likelihood(self, prior: Hyperparameters, threads: int) -> Floats:
        """With the mean and the overall variance integrated out."""
        means, noise, scatter = self.summaries(prior)
        log_size, misfit = core.factor_likelihoods(
            self._training_bases, BASES, *prior[:3], noise, means, threads
        ).T
        rows, repeats = len(self.values), len(self.values) - len(self.inputs)
        log_size = log_size + repeats * np.log(prior.repeat_noise[:, 0])
        return np.asarray(
            np.fmax(-0.5 * (log_size + (rows - 1) * np.log(misfit + scatter + 1e-30)), -1e100)
        )


class Posterior:
    """A process conditioned on its data, under each member's hyperparameters."""

    def __init__(self, process: Process, members: Hyperparameters) -> None:
        self.process, self.members = process, members
        means, noise, scatter = process.summaries(members)
        gram = self._kernel(process.inputs[:, None], process.inputs)
        gram[:, range(means.shape[1]), range(means.shape[1])] += noise
        for member in gram:  # one at a time, which Ctrl-C can come between
            member[:] = dtrtri(np.linalg.cholesky(member), lower=True)[0]
        self.whitener = gram
        self.ones = self.whitener.sum(axis=2)
        self.precision = (self.ones**2).sum(axis=1, keepdims=True)
        data = (self.whitener @ means[..., None])[..., 0]
        self.level = (self.ones * data).sum(axis=1, keepdims=True) / self.precision
        self.residuals = data - self.level * self.ones
        self.freedom = max(len(process.values) - 1, 1)
        self.variance = ((self.residuals**2).sum(axis=1) + scatter + 1e-30)[:, None] / self.freedom

    def _kernel(self, a: Floats, b: Floats) -> Floats:
        values = core.factor_kernels(self.process.bases(a, b), BASES, *self.members[:3])
        return values.reshape(len(values), *np.broadcast_shapes(a.shape, b.shape)[:-1])

    def _conditioned(self, points: Floats) -> tuple[Floats, Floats, Floats]:
        """Means, and the two factors by which the data change the covariance."""
        explained = self.whitener @ self._kernel(self.process.inputs[:, None], points)
        location = self.level + (self.residuals[:, None] @ explained)[:, 0]
        return (
            location,
            explained,
            (1 - (self.ones[:, None] @ explained)[:, 0]) / np.sqrt(self.precision),
        )

    def forecast(self, points: Floats, noisy: bool) -> Forecast:
        """Of a new run if `noisy`, else of the mean over many runs."""
        location, explained, unknown_level = self._conditioned(points)
        variance = (
            self._kernel(points, points)
            - np.einsum("mip,mip->mp", explained, explained)
            + unknown_level**2
        )
        variance = (
            np.maximum(variance, 1e-12)
            + self.members.setting_noise
            + noisy * self.members.repeat_noise
        )
        return Forecast(
            location,
            np.sqrt(self.variance * variance),
            self.freedom,
            self.members.power,
            self.process.response,
        )

    def curves(self, points: Floats, count: int, rng: np.random.Generator) -> Floats:
        """(members × count, points) draws of the response's trend, jointly at all points."""
        location, explained, unknown_level = self._conditioned(points)
        covariance = self._kernel(points[:, None], points) - explained.mT @ explained
        values, vectors = np.linalg.eigh(
            covariance + unknown_level[:, :, None] * unknown_level[:, None]
        )
        normals = rng.standard_normal((count, *location.shape)) * np.sqrt(
            self.variance * np.maximum(values, 0)
        )
        widening = np.sqrt(self.freedom / rng.chisquare(self.freedom, (count, len(location), 1)))
        draws = location + widening * np.einsum("mpk,cmk->cmp", vectors, normals)
        return self.process.response.inverse(draws, self.members.power).reshape(-1, len(points))
