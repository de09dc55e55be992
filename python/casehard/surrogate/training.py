"""Samples a window, simulates, and fits a network to the fields' principal components."""

import time
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.stats import qmc
from sklearn.utils.extmath import randomized_svd

from casehard._support.types import Floats, Progress
from casehard.carburizing.kinetics import Kinetics
from casehard.carburizing.steel import Steel
from casehard.carburizing.sweeping import Sweep, common_grading, sweep
from casehard.geometry.part import Part
from casehard.learn.bpnn import BPNNRegressor
from casehard.surrogate.window import Window

# Tighter than usual, so that the network does not chase the time steps' noise.
TOLERANCE = 2e-4
# Added to carbon before its logarithm is taken, for a surface that is wholly decarburized.
FLOOR = 0.05
_SIMULATION_SHARE = 0.3
_FEWEST_RECIPES, _MOST_RECIPES = 32, 4096
_MOST_VALUES = 12_000_000
_MOST_COMPONENTS = 20
_NEGLIGIBLE = 2e-5  # a relative error of carbon
_HIDDEN = (24, 24)


class Fitted(NamedTuple):
    """log(carbon + FLOOR) at the mesh's unknowns is `mean` + network(features) @ `components`."""

    network: BPNNRegressor
    mean: Floats
    components: Floats
    recipes: int
    tests: Sweep
    test_values: Floats


def features(window: Window, values: Floats) -> Floats:
    """Depth goes as the root of time, which is steep near 0; logarithms straighten that."""
    return np.log(values + offsets(window))


def offsets(window: Window) -> Floats:
    return np.asarray(0.02 * window.bounds[1])


@dataclass
class Trainer:
    window: Window
    steel: Steel
    part: Part
    kinetics: Kinetics
    max_time: float
    n_jobs: int | None
    rng: np.random.Generator
    progress: Progress

    def run(self) -> Fitted:
        self.started = time.monotonic()
        count = len(self.window.names)
        corners = np.vstack(
            [np.zeros(count), np.ones(count), self.rng.integers(2, size=(30, count))]
        )
        self.grading = common_grading(
            map(self.window.recipe, self.window.spread(corners)), self.steel, self.kinetics
        )
        mesh = self.part.discretize(self.grading)[0]
        unknowns, self.representatives = np.unique(mesh.unknown_of_node, return_index=True)
        self.representatives = self.representatives[unknowns >= 0]

        values, logs, pace = self._samples()
        tests = int(
            np.clip(min(0.06 * self.max_time / pace, _MOST_VALUES / len(mesh.nodes)), 24, 320)
        )
        test_values = self.window.spread(
            np.vstack(
                [corners[: tests // 10 + 2], self.rng.random((tests - tests // 10 - 2, count))]
            )
        )
        test_fields = self._simulate(test_values)

        mean = logs.mean(axis=0)
        logs -= mean
        _, sizes, components = randomized_svd(
            logs, min(_MOST_COMPONENTS, *logs.shape), random_state=0
        )
        components = components[: max(1, (sizes > _NEGLIGIBLE * logs.size**0.5).sum())]
        targets = logs @ components.T
        # An error in the scaled targets, as a mean square, that leaves a negligible error in carbon.
        goal = (
            _NEGLIGIBLE**2
            * logs.shape[1]
            / len(components)
            / max(np.ptp(targets, axis=0).max() / 2, 1e-9) ** 2
        )
        left = max(0.95 * self.max_time - self._elapsed() - 0.1, 0.2)
        network = BPNNRegressor(
            _HIDDEN,
            "lm",
            left,
            self.n_jobs,
            self.rng,
            goal=goal,
            validation_fraction=0.08,
            shared_scale=True,
        )
        network.fit(features(self.window, values), targets, progress=lambda _: self._report())
        return Fitted(network, mean, components, len(values), test_fields, test_values)

    def _samples(self) -> tuple[Floats, Floats, float]:
        """Values, their fields' logarithms, and the seconds that a recipe takes."""
        most = int(
            np.clip(_MOST_VALUES // len(self.representatives), _FEWEST_RECIPES, _MOST_RECIPES)
        )
        shares = qmc.Sobol(len(self.window.names), seed=self.rng).random(_MOST_RECIPES)[:most]
        # Errors peak at the window's faces, so those get samples of their own.
        values = self.window.spread(1.1 * shares - 0.05)
        logs, done, began = np.empty((most, len(self.representatives))), 0, self._elapsed()
        while done < most and (done == 0 or self._elapsed() < _SIMULATION_SHARE * self.max_time):
            batch = values[done : done + _FEWEST_RECIPES]
            logs[done : done + len(batch)] = np.log(
                self._simulate(batch).carbon[:, self.representatives] + FLOOR
            )
            done += len(batch)
        return values[:done], logs[:done], (self._elapsed() - began) / done

    def _simulate(self, values: Floats) -> Sweep:
        self._report()
        recipes = map(self.window.recipe, values)
        return sweep(
            recipes,
            self.steel,
            self.part,
            self.kinetics,
            n_jobs=self.n_jobs,
            tolerance=TOLERANCE,
            grading=self.grading,
        )

    def _elapsed(self) -> float:
        return time.monotonic() - self.started

    def _report(self) -> None:
        if self.progress:
            self.progress(min(self._elapsed() / self.max_time, 1))
