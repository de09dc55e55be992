"""The MSMABP paper's variants, its layer sizes and its Shapley ranking."""

import itertools
from typing import Any

import numpy as np
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVR

from casehard import datasets
from casehard._support.errors import optional_module
from casehard.learn import BPNNRegressor, MeanShift, MSMABPRegressor, shapley_values
from casehard.report.document import Section, Table
from casehard.reproduce import Study
from casehard.reproduce.scoring import HEADER, Score, held_out_rows, score

TITLE = "The MSMABP paper: mean shift, slime mould and a network"
RUNS = 5
_RANDOM_ROWS = "random rows, random start"
_ON_CENTRES = "MSMABP on cluster means"
# Whether mean shift thins the rows, the optimizer, and the paper's figure.
_VARIANTS = {
    "BP": (False, None, "0.48 %, about an hour"),
    "MBP": (True, None, "2.18 %"),
    "MSMABP": (True, "sma", "2.18 %, RMSE 1.29e-4, 650 s"),
    _ON_CENTRES: (True, "sma", "as above"),
    "MGWOBP": (True, "gwo", "the least RMSE"),
    "MPSOBP": (True, "pso", "the least steady"),
    "MDABP": (True, "dragonfly", "–"),
    _RANDOM_ROWS: (False, None, "not tried"),
}


def run(study: Study) -> list[Section]:
    optional_module("shap", "explain")
    table = datasets.carburizing_shapes()
    headline, model = _headline(study, table)
    return [headline, _variants(study, table), _layers(study, table), _shapley(model, table)]


def _variant(name: str, seconds: float, seed: int = 0) -> MSMABPRegressor:
    thinned, optimizer, _ = _VARIANTS[name]
    return MSMABPRegressor(
        max_time=seconds,
        random_state=seed,
        share=1 / 7 if thinned else None,
        optimizer=optimizer,
        use_centres=name == _ON_CENTRES,
    )


def _headline(study: Study, table: Any) -> tuple[Section, BPNNRegressor]:
    rows = []
    for name, unseen in study.through(
        list(itertools.product(("MSMABP", "BP"), (False, True))), 0, 0.25
    ):
        model = _variant(name, study.seconds(20))
        found = score(model, table, held_out_rows(table, unseen))
        rows.append(
            (
                name,
                "unseen recipes" if unseen else "split rows",
                "–" if unseen else _VARIANTS[name][2],
                *found.cells(),
            )
        )
    return Section(
        "Three shapes, 530,226 rows", [Table(("Method", "Scored on", "Paper", *HEADER), rows)]
    ), model


def _variants(study: Study, table: Any) -> Section:
    scores: dict[str, list[Score]] = {name: [] for name in [*_VARIANTS, "SVR"]}
    for seed, name in study.through(list(itertools.product(range(RUNS), scores)), 0.25, 0.85):
        test, rng = held_out_rows(table, unseen=True, seed=seed), np.random.default_rng(seed)
        if name == "SVR":
            scores[name].append(_svr_score(study, table, test, rng))
            continue
        train = (
            rng.permutation(np.flatnonzero(~test))[: (~test).sum() // 7]
            if name == _RANDOM_ROWS
            else None
        )
        scores[name].append(score(_variant(name, study.seconds(4), seed), table, test, train))
    means = {name: Score(*np.mean(runs, axis=0)) for name, runs in scores.items()}
    spreads = {
        name: float(np.std([run.mean for run in runs], ddof=1)) for name, runs in scores.items()
    }
    papers = {name: variant[2] for name, variant in _VARIANTS.items()} | {
        "SVR": "RMSE 2.46e-3, 5,800 s"
    }
    rows = [
        (name, papers[name], *found.cells(), f"{spreads[name]:.3f}")
        for name, found in means.items()
    ]

    def verdict(step: str, ours: str, plain: str, rival: str) -> str:
        gain, doubt = (
            means[plain].mean - means[ours].mean,
            2 * np.hypot(spreads[ours], spreads[plain]) / RUNS**0.5,
        )
        outcome = (
            "beats" if gain > doubt else "loses to" if gain < -doubt else "cannot be told from"
        )
        return (
            f"{step} {outcome} {rival}: {means[ours].mean:.2f} % against {means[plain].mean:.2f} %."
        )

    return Section(
        f"Variants with equal time, on unseen recipes: means of {RUNS} runs",
        [
            Table(("Method", "Paper", *HEADER, "SD of the mean (%)"), rows),
            verdict("Mean shift", "MBP", _RANDOM_ROWS, "a random subsample"),
            (
                "Our variants train on one real row from each cluster. The paper trains on the "
                "clusters' means."
            ),
            verdict("The slime mould's start", "MSMABP", "MBP", "a random start"),
            (
                "The SVR has fixed hyperparameters and fewer centres than the networks, since "
                "its time grows as their square."
            ),
        ],
    )


class _ThinnedSVR:
    def __init__(self, rows: int, rng: np.random.Generator) -> None:
        self.rows, self.rng = rows, rng

    def fit(self, inputs: Any, target: Any) -> None:
        joint, scaler = np.c_[inputs, target], MinMaxScaler()
        thinning = MeanShift(method="cover", share=self.rows / len(joint), random_state=self.rng)
        centres = scaler.fit(joint).inverse_transform(
            thinning.fit(scaler.transform(joint)).cluster_centers_
        )
        self.model = make_pipeline(MinMaxScaler(), SVR(C=3, epsilon=0.02)).fit(
            centres[:, :-1], centres[:, -1]
        )

    def predict(self, inputs: Any) -> Any:
        return self.model.predict(inputs)


def _svr_score(study: Study, table: Any, test: Any, rng: np.random.Generator) -> Score:
    some = test & (rng.random(len(test)) < 0.05)
    return score(_ThinnedSVR(round(study.seconds(4) ** 0.5 * 2500), rng), table, some, ~test)


def _layers(study: Study, table: Any) -> Section:
    test, rows = held_out_rows(table, unseen=True), []
    for depth, width in study.through(list(itertools.product((1, 2, 3, 5), (5, 10, 20))), 0.85, 1):
        model = BPNNRegressor(depth * (width,), max_time=study.seconds(3))
        rows.append((f"{depth} × {width}", *score(model, table, test).cells()))
    note = (
        "The paper finds that error falls and time rises with size, and chooses 5 × 20. Here "
        "each size has the same time."
    )
    return Section(
        "Hidden layers and their sizes, on unseen recipes", [Table(("Layers", *HEADER), rows), note]
    )


def _shapley(model: BPNNRegressor, table: Any) -> Section:
    points, background = np.split(
        table.data[np.random.default_rng(0).choice(len(table.data), 140)], [100]
    )
    sizes = np.abs(shapley_values(model.predict, points, background)).mean(axis=0)
    rows = [(table.feature_names[index], f"{sizes[index]:.4f}") for index in np.argsort(-sizes)]
    note = (
        "The paper ranks x and y first, then the diffusion and quench potentials. Those two "
        "potentials are equal in "
        "every row, so how a network splits their effect is chance."
    )
    return Section(
        "Mean absolute Shapley value of each input", [Table(("Input", "%C"), rows), note]
    )
