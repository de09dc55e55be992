"""The bearing paper's comparison of models, and its recommendations."""

from functools import partial
from importlib.util import find_spec
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR
from sklearn.tree import DecisionTreeRegressor

from casehard import datasets
from casehard._support.types import Floats
from casehard.experiments.validation import held_out
from casehard.learn import ProcessRegressor
from casehard.report.document import Block, Picture, Section, Table
from casehard.report.plots import literal
from casehard.reproduce import Study

TITLE = "The bearing paper: quench distortion"
_RESPONSES = ("Taper", "Ovality")
_RINGS_IN_A_GROUP = 30


def run(study: Study) -> list[Section]:
    rings = datasets.bearing_rings()
    by_row = _predictions(study, rings, np.arange(len(rings.data)), 0, 0.85)
    totals = np.array([rings.target[rings.groups == ring].sum(axis=0) for ring in rings.groups])
    by_row["mean of the same ring"] = (totals - rings.target) / 8
    noise = np.vstack([rings.validation.std, rings.compared.std]) / _RINGS_IN_A_GROUP**0.5
    spans = [
        f"{name.lower()} {noise[:, k].min():.0f}–{noise[:, k].max():.0f} µm"
        for k, name in enumerate(_RESPONSES)
    ]
    notes: list[Block] = [
        f"Each value is a mean of {_RINGS_IN_A_GROUP} rings, so noise alone gives an RMSE "
        f"of: {', '.join(spans)}. "
        "The paper gives its scores only in a figure, and not its prompts or its models' settings."
    ]
    if not find_spec("xgboost"):
        notes.append("XGBoost is left out. Install it with: pip install 'casehard[xgboost]'")
    if study.llm is None:
        notes.append("No language model was run. Name one with --llm-url and --llm-model.")
    picture = Picture(
        "Leave-one-out RMSE. The band is the noise floor.",
        partial(_draw, rings, by_row, noise),
        (7.5, 3.2),
    )
    by_ring = _predictions(study, rings, rings.groups, 0.85, 1)
    return [
        Section("Leave one group out, in µm", [_scores(rings, by_row), *notes, picture]),
        Section(
            "Leave one ring size out, in µm",
            [_scores(rings, by_ring), "Two sizes say little about a third."],
        ),
        _recommendations(rings),
    ]


def _baselines() -> dict[str, Any]:
    def scaled(model: Any) -> Any:
        return TransformedTargetRegressor(
            make_pipeline(StandardScaler(), model), transformer=StandardScaler()
        )

    models = {
        "linear": LinearRegression(),
        "random forest": RandomForestRegressor(random_state=0),
        "tree": DecisionTreeRegressor(random_state=0),
        "SVR": scaled(SVR()),
        "MLP": scaled(
            MLPRegressor(hidden_layer_sizes=(32,), solver="lbfgs", alpha=1, random_state=0)
        ),
    }
    if find_spec("xgboost"):
        from xgboost import XGBRegressor

        models["XGBoost"] = XGBRegressor(n_jobs=1)
    return models | {"ProcessRegressor": ProcessRegressor()}


def _predictions(
    study: Study, rings: Any, folds: Any, start: float, end: float
) -> dict[str, Floats]:
    models, found = _baselines(), {}
    middle = end if study.llm is None else (start + end) / 2
    for name in study.through(list(models), start, middle):
        found[name] = np.column_stack(
            [held_out(models[name], rings.data, y, folds).mean for y in rings.target.T]
        )
    if study.llm is not None:
        llm = clone(study.llm).set_params(factors=rings.feature_names, responses=rings.target_names)
        guesses = found[f"language model ({llm.server.model})"] = np.empty_like(rings.target)
        # The model is fitted without the held-out rows, so no prompt can hold them.
        for test in study.through([folds == fold for fold in np.unique(folds)], middle, end):
            guesses[test] = llm.fit(rings.data[~test], rings.target[~test]).predict(
                rings.data[test]
            )
    return found


def _scores(rings: Any, predictions: dict[str, Floats]) -> Table:
    rows = []
    for name, predicted in predictions.items():
        errors = predicted - rings.target
        squares = (errors**2).mean(axis=0)
        figures = zip(
            1 - squares / rings.target.var(axis=0),
            squares,
            squares**0.5,
            np.abs(errors).mean(axis=0),
            strict=True,
        )
        rows.append(
            (
                name,
                *(
                    cell
                    for r2, mse, rmse, mae in figures
                    for cell in (f"{r2:.2f}", f"{mse:.0f}", f"{rmse:.1f}", f"{mae:.1f}")
                ),
            )
        )
    return Table(
        (
            "Model",
            *(f"{name} {figure}" for name in _RESPONSES for figure in ("R²", "MSE", "RMSE", "MAE")),
        ),
        rows,
    )


def _draw(rings: Any, predictions: dict[str, Floats], noise: Floats, canvas: Any) -> None:
    for k, ax in enumerate(canvas.subplots(1, 2, sharey=True)):
        errors = [
            np.sqrt(np.mean((predicted - rings.target)[:, k] ** 2))
            for predicted in predictions.values()
        ]
        ax.barh(list(map(literal, predictions)), errors)
        ax.axvspan(noise[:, k].min(), noise[:, k].max(), color="0.3", alpha=0.3)
        ax.set_xlabel(f"{_RESPONSES[k]} RMSE (µm)")


def _recommendations(rings: Any) -> Section:
    model, rows = ProcessRegressor().fit(rings.data, rings.target), []
    for ring, run, measured in zip(
        rings.validation.groups, rings.validation.data, rings.validation.target, strict=True
    ):
        own = rings.groups == ring
        best = rings.target[own].sum(axis=1).argmin()
        grid = np.c_[np.tile(run[:4], (41, 1)), np.arange(20, 101, 2)]
        totals = model.predict(grid).sum(axis=1)
        values = (
            run[4],
            measured.sum(),
            rings.data[own][best, 4],
            rings.target[own][best].sum(),
            grid[totals.argmin(), 4],
            totals.min(),
        )
        rows.append((str(ring), *(f"{value:.0f}" for value in values)))
    header = (
        "Ring",
        "Paper's Hz",
        "Measured there",
        "Best tested Hz",
        "Measured at it",
        "Our Hz",
        "Predicted",
    )
    note = (
        "For every ring, the paper's language model chose a frequency that measured worse than "
        "the best tested one. Ours were not tried."
    )
    return Section(
        "Recommended frequencies, with taper + ovality in µm", [Table(header, rows), note]
    )
