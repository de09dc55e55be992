"""A network that stands in for the simulation within a window of recipes."""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from casehard._support.errors import InputError, instance, number
from casehard._support.immutable import Immutable
from casehard._support.types import Floats, PathLike, Progress
from casehard.carburizing.case import deepest_crossings
from casehard.carburizing.field import checked_level
from casehard.carburizing.kinetics import DEFAULT_KINETICS, Kinetics
from casehard.carburizing.recipe import Recipe
from casehard.carburizing.result import Result, SolverSummary
from casehard.carburizing.simulation import simulate
from casehard.carburizing.steel import Steel
from casehard.geometry.grading import Grading
from casehard.geometry.part import At, Grid, Part, Sampler
from casehard.learn.base import generator
from casehard.learn.bpnn import BPNNRegressor
from casehard.learn.onnx_graph import Graph
from casehard.learn.shapley import shapley_values
from casehard.surrogate.training import FLOOR, TOLERANCE, Trainer, features, offsets
from casehard.surrogate.window import Window

_MOST_SITES = 12


class Accuracy(NamedTuple):
    """Relative errors against simulations of recipes that training never saw, corners included.

    Carbon is compared at every node, and case depth at every site where there is one.
    """

    carbon_mean: float
    carbon_worst: float
    depth_mean: float
    depth_worst: float
    at_carbon: float
    recipes: int
    by_node: Floats
    """The mean error of carbon."""


class PredictedResult(Result):
    """The field is the network's. Uptake, carbide risk and history are simulated when asked for."""

    @cached_property
    def solver(self) -> SolverSummary:
        return simulate(self.recipe, self.steel, self.part, self.kinetics).solver


@dataclass(frozen=True, eq=False, repr=False)
class Surrogate(Immutable):
    window: Window
    steel: Steel
    kinetics: Kinetics
    mesh: Grid
    grading: Grading
    network: BPNNRegressor
    mean: Floats
    components: Floats
    training_recipes: int
    accuracy: Accuracy

    @classmethod
    def train(
        cls,
        window: Window,
        steel: Steel,
        part: Part,
        kinetics: Kinetics | None = None,
        *,
        max_time: float = 60,
        random_state: Any = 0,
        n_jobs: int | None = -1,
        at_carbon: float | None = None,
        progress: Progress = None,
    ) -> "Surrogate":
        """Sample, simulate, train and test, within about `max_time` seconds.

        `accuracy` then holds the errors on unseen recipes, with case depths at `at_carbon`.
        """
        kinetics = kinetics or DEFAULT_KINETICS
        core = instance("steel", steel, Steel).C
        level = checked_level(max(0.35, core + 0.1) if at_carbon is None else at_carbon, core)
        budget = number("max_time", max_time, 0.1, 1e6, "seconds")
        instance("part", part, Part)  # type: ignore[type-abstract]
        fitted = Trainer(
            instance("window", window, Window),
            steel,
            part,
            kinetics,
            budget,
            n_jobs,
            generator(random_state),
            progress,
        ).run()
        truth = fitted.tests
        untested = Accuracy(np.nan, np.nan, np.nan, np.nan, level, 0, np.empty(0))
        surrogate = cls(window, steel, kinetics, truth.mesh, truth.grading, *fitted[:4], untested)

        guess = replace(truth, carbon=surrogate.fields(fitted.test_values))
        carbon = np.abs(guess.carbon - truth.carbon) / np.maximum(truth.carbon, FLOOR)
        sites = list(part.sites)[:_MOST_SITES]
        depth = np.abs(
            [guess.case(level, site).depth / truth.case(level, site).depth - 1 for site in sites]
        )
        depth = depth[np.isfinite(depth)] if np.isfinite(depth).any() else np.array([np.nan])
        in_carbon, in_depth = (
            (float(errors.mean()), float(errors.max())) for errors in (carbon, depth)
        )
        return replace(
            surrogate,
            accuracy=Accuracy(*in_carbon, *in_depth, level, len(truth), carbon.mean(axis=0)),
        )

    def __repr__(self) -> str:
        mean, worst = (100 * error for error in self.accuracy[:2])
        return (
            f"<Surrogate over {', '.join(self.window.names)}: mean error {mean:.3f} %, worst "
            f"{worst:.2f} %>"
        )

    def predict(self, recipe: Recipe) -> Result:
        """Refuses a recipe outside the window."""
        carbon = self.fields(self.window.values(recipe)[None])[0]
        return PredictedResult(
            carbon,
            self.mesh,
            self.grading,
            recipe,
            self.steel,
            self.mesh,
            self.kinetics,
            TOLERANCE,
            (),
        )

    def check_fits(self, steel: Steel, part: Part, kinetics: Kinetics) -> None:
        """Refuses anything but what it was trained on."""
        ours, theirs = self.mesh, part.discretize(self.grading)[0]
        same_sites = list(ours.sites) == list(theirs.sites) and np.allclose(
            list(ours.sites.values()), list(theirs.sites.values())
        )
        spans = [np.ptp(mesh.nodes, axis=0) for mesh in (ours, theirs)]
        checks = {
            "steel": steel == self.steel,
            "kinetics": kinetics == self.kinetics,
            "part": ours.radial_power == theirs.radial_power
            and same_sites
            and np.allclose(spans[0], spans[1], 1e-3),
        }
        for name in (name for name, same in checks.items() if not same):
            raise InputError(f"the {name} is not the one that the surrogate was trained on.")

    def fields(self, values: Floats, nodes: Any = slice(None)) -> Floats:
        """(rows, nodes) from rows of the window's varied values. They are not checked."""
        mean, components = self._by_node
        logs = (
            self.network.predict(features(self.window, values)) @ components[:, nodes] + mean[nodes]
        )
        return np.asarray(np.exp(logs, out=logs) - FLOOR)

    @cached_property
    def _by_node(self) -> tuple[Floats, Floats]:
        """An unused node has unknown -1, which picks the core's carbon from the end."""
        unknowns = self.mesh.unknown_of_node
        components = np.pad(self.components, ((0, 0), (0, 1)))
        return np.append(self.mean, np.log(self.steel.C + FLOOR))[unknowns], components.take(
            unknowns, axis=1
        )

    def shapley(
        self, recipe: Recipe, at_carbon: float | None = None, at: At = None
    ) -> dict[str, float]:
        """Each varied value's exact share in the case depth, against the middle of the window.

        With no `at_carbon`, the shares are in the surface carbon.
        """
        middle = self.window.spread(np.array(0.5))
        shares = shapley_values(self._reading(at_carbon, at), self.window.values(recipe), middle)
        return dict(zip(self.window.names, shares[0].tolist(), strict=True))

    def _reading(self, at_carbon: float | None, at: At) -> Callable[[Floats], Floats]:
        depth, sample = self.mesh.traverse(at, self.grading, 0.0)
        nodes, columns = np.unique(sample.nodes, return_inverse=True)

        def read(values: Floats) -> Floats:
            profiles = Sampler(columns, sample.weights)(self.fields(values, nodes))
            if at_carbon is None:
                return profiles[:, 0]
            return deepest_crossings(depth, profiles, checked_level(at_carbon, self.steel.C)).depth

        return read

    def to_onnx(self, path: PathLike) -> None:
        """From "inputs", the values in `window.names`, to "carbon" at each node; NaN outside the window.

        "profile:SITE" gives the carbon at each site, at the depths in the metadata.
        """
        graph, (mean, components) = Graph(len(self.window.names)), self._by_node
        low, high = self.window.bounds
        beyond = graph.add(
            "Max",
            graph.add("Sub", low * (1 - 1e-6), "inputs"),
            graph.add("Sub", "inputs", high * (1 + 1e-6)),
        )
        outside = graph.add("Greater", graph.add("ReduceMax", beyond, axes=[1]), 0.0)
        inputs = graph.add("Log", graph.add("Add", "inputs", offsets(self.window)))
        logs = graph.add("Gemm", graph.add_network(self.network, inputs), components, mean)
        carbon = graph.add(
            "Where", outside, np.nan, graph.add("Sub", graph.add("Exp", logs), FLOOR)
        )
        outputs = {"carbon": (carbon, len(mean))}
        metadata: dict[str, Any] = {
            "inputs": self.window.names,
            "low": low.tolist(),
            "high": high.tolist(),
            "nodes": self.mesh.nodes.round(6).tolist(),
        }
        for site in list(self.mesh.sites)[:_MOST_SITES]:
            depth, (nodes, weights) = self.mesh.traverse(site, self.grading, 0.0)
            corners = graph.add(
                "Mul", graph.add("Gather", carbon, nodes.astype(np.int64), axis=1), weights
            )
            outputs[f"profile:{site}"] = (
                graph.add("ReduceSum", corners, np.array([2], dtype=np.int64), keepdims=0),
                len(depth),
            )
            metadata[f"depth:{site}"] = depth.round(6).tolist()
        graph.write(path, outputs, {name: json.dumps(value) for name, value in metadata.items()})
