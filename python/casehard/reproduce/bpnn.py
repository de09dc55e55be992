"""The BPNN paper's 1D and 2D studies, and its six trainers."""

import itertools
from typing import Any

from casehard import datasets
from casehard.learn import BPNNRegressor
from casehard.report.document import Picture, Section, Table
from casehard.report.networks import plot_learning_curve
from casehard.reproduce import Study
from casehard.reproduce.scoring import HEADER, held_out_rows, score

TITLE = "The BPNN paper: carbon profiles and fields"
_PAPER = {"1D": ("0.291", "2.87"), "2D": ("0.438", "4.12")}
_TRAINERS = {
    "lm": "trainlm",
    "scg": "trainscg",
    "bfgs": "trainbfg",
    "rprop": "trainrp",
    "momentum": "traingdm",
    "adaptive": "traingda",
}


def network(name: str, **options: Any) -> BPNNRegressor:
    if name == "1D":
        return BPNNRegressor((10, 10, 10), activation=("tansig", "tansig", "linear"), **options)
    return BPNNRegressor((20, 20, 20, 20), **options)


def run(study: Study) -> list[Section]:
    tables = {"1D": datasets.carburizing_profiles(), "2D": datasets.carburizing_square()}
    rows = []
    for name, unseen in study.through(list(itertools.product(tables, (False, True))), 0, 0.75):
        model = network(name, max_time=study.seconds(8 if name == "1D" else 20))
        found = score(model, tables[name], held_out_rows(tables[name], unseen))
        split = "unseen recipes" if unseen else "split rows"
        rows.append(
            (
                f"{name}, {len(tables[name].data):,} rows",
                split,
                *(("–", "–") if unseen else _PAPER[name]),
                *found.cells(),
            )
        )
    curved = BPNNRegressor((10, 10, 10), max_time=study.seconds(8))
    found = score(curved, tables["1D"], held_out_rows(tables["1D"], unseen=True))
    rows.insert(2, ("1D, third layer tansig too", "unseen recipes", "–", "–", *found.cells()))
    note = (
        "The paper splits rows at random, so every test recipe is also in its training set. Its "
        "data came from Abaqus; ours are simulated anew. Its 1D network's third hidden layer is linear, "
        "and so adds nothing."
    )
    header = ("Study", "Scored on", "Paper mean (%)", "Paper worst (%)", *HEADER)
    return [
        Section("The paper's networks on its inputs", [Table(header, rows), note]),
        _trainers(study, tables["1D"]),
    ]


def _trainers(study: Study, table: Any) -> Section:
    models = {
        solver: network("1D", solver=solver, max_time=study.seconds(3)) for solver in _TRAINERS
    }
    test = held_out_rows(table, unseen=True)
    scores = {
        solver: score(models[solver], table, test)
        for solver in study.through(list(models), 0.75, 1)
    }
    rows = [
        (solver, _TRAINERS[solver], f"{models[solver].n_iter_}", *found.cells())
        for solver, found in scores.items()
    ]

    def draw(canvas: Any) -> None:
        ax = canvas.subplots()
        for solver, model in models.items():
            plot_learning_curve(model, ax, solver)

    best = min(scores, key=lambda solver: scores[solver].mean)
    return Section(
        "Six trainers on the 1D study, with equal time, on unseen recipes",
        [
            Table(("Solver", "MATLAB", "Iterations", *HEADER), rows),
            f"The paper finds trainlm best. Here it is {_TRAINERS[best]}.",
            Picture("Learning curves.", draw),
        ],
    )
