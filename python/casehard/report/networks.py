"""What training a network gave."""

from typing import Any

import numpy as np

from casehard.experiments.network_model import NetworkModel
from casehard.learn.bpnn import BPNNRegressor
from casehard.report.document import Block, Picture, Section, Table, fixed
from casehard.report.plots import axes, plot_nodal
from casehard.report.simulation import EXPECTED_ERROR
from casehard.report.trials import column_blocks, column_data, figure
from casehard.surrogate.surrogate import Surrogate


def plot_learning_curve(network: BPNNRegressor, ax: Any = None, label: str = "training") -> Any:
    ax, history = axes(ax), network.history_
    ax.semilogy(history["seconds"], history["loss"], label=label)
    if label == "training" and np.isfinite(history["validation_loss"]).any():
        ax.semilogy(history["seconds"], history["validation_loss"], "--", label="validation")
    ax.set(xlabel="Time (s)", ylabel="Scaled mean squared error")
    ax.legend(frameon=False)
    return ax


def plot_error_field(surrogate: Surrogate, ax: Any = None) -> Any:
    label, errors = "Mean error of carbon (%)", 100 * surrogate.accuracy.by_node
    if surrogate.mesh.nodes.shape[1] == 2:
        return plot_nodal(surrogate.predict(surrogate.window.low), errors, label, ax, None, None)
    ax = axes(ax)
    ax.plot(surrogate.mesh.nodes[:, 0], errors)
    ax.set(xlabel="Position (mm)", ylabel=label)
    return ax


def _training_blocks(network: BPNNRegressor) -> list[Block]:
    shape = "-".join(map(str, network.sizes_))
    return [
        f"A {shape} network. Training ended on {network.stop_reason_}.",
        Picture(
            "The learning curve.", lambda canvas: plot_learning_curve(network, canvas.subplots())
        ),
    ]


def surrogate_data(surrogate: Surrogate) -> dict[str, Any]:
    accuracy = {
        name: value for name, value in surrogate.accuracy._asdict().items() if name != "by_node"
    }
    window = dict(zip(surrogate.window.names, surrogate.window.bounds.T, strict=True))
    return {
        "window": window,
        "training_recipes": surrogate.training_recipes,
        "accuracy": accuracy,
        "stop_reason": surrogate.network.stop_reason_,
    }


def surrogate_sections(surrogate: Surrogate) -> list[Section]:
    found = surrogate.accuracy
    ranges = [
        (name, f"{low:g}", f"{high:g}")
        for name, low, high in zip(surrogate.window.names, *surrogate.window.bounds, strict=True)
    ]
    errors = [
        ("Carbon, at every node", fixed(100 * found.carbon_mean), fixed(100 * found.carbon_worst)),
        (
            f"Depth at {found.at_carbon:g} %C, at each site",
            fixed(100 * found.depth_mean),
            fixed(100 * found.depth_worst),
        ),
    ]
    blocks: list[Block] = [
        Table((f"Error on {found.recipes} unseen recipes", "Mean (%)", "Worst (%)"), errors),
        f"These are errors against the simulation. {EXPECTED_ERROR}",
        Picture(
            "Where the errors lie.",
            lambda canvas: plot_error_field(surrogate, canvas.subplots()),
            (7, 4),
        ),
    ]
    return [
        Section("Window", [Table(("Value", "From", "To"), ranges)]),
        Section("Accuracy", blocks),
        Section(
            f"Training on {surrogate.training_recipes:,} recipes",
            _training_blocks(surrogate.network),
        ),
    ]


def network_data(model: NetworkModel) -> dict[str, Any]:
    first = model.scores[model.trials.responses[0]]
    facts = {
        "rows": model.rows,
        "test_rows": model.test_rows,
        "stop_reason": model.network.stop_reason_,
    }
    return {**column_data(model.trials), **facts, **first, "responses": model.scores}


def network_sections(model: NetworkModel, grouped: bool) -> list[Section]:
    rows = [
        (name, figure(s["rmse"]), figure(s["worst"]), fixed(100 * s["mean_relative"]))
        for name, s in model.scores.items()
    ]
    advice = (
        "Rows were held out at random, which flatters a model of fields. To score on unseen "
        "runs, name their settings with --group."
    )
    errors = Table(
        (f"Error on {model.test_rows:,} held-out rows", "RMSE", "Worst", "Mean (%)"), rows
    )
    between = (
        f"These factors have few levels: {', '.join(model.few_levels)}. Between those, the network follows a "
        "smooth curve that no row tests, and predict says so."
    )
    notes = [advice] * (not grouped) + [between] * bool(model.few_levels)
    return [
        Section(f"{model.rows:,} rows", column_blocks(model.trials)),
        Section("Accuracy", [errors, *notes]),
        Section("Training", _training_blocks(model.network)),
    ]
