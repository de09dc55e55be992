"""The WEDM paper's Tables 2 and 7."""

import itertools

import numpy as np

from casehard import datasets
from casehard.datasets.functions import FUNCTIONS, shifted
from casehard.experiments.validation import held_out, stock_models
from casehard.learn import ProcessRegressor, TunedLSSVM
from casehard.optimize import minimize
from casehard.report.document import Section, Table
from casehard.reproduce import Study

TITLE = "The WEDM paper: ISSA and LSSVM"
_METHODS = ("issa", "ssa", "gwo", "pso")
_TABLE_2 = {
    "Schwefel 1.2": (6.86e-291, 6.62e-221, 0.00218, 6.08e3),
    "Rosenbrock": (3.17e-6, 1.33e-4, 26.75, 278),
    "Rastrigin": (0, 0, 6.99, 27.20),
    "Griewank": (0, 0, 0.00297, 407),
}
_TABLE_7 = {  # R², RMSE in mm, and MAPE
    "issa": (0.9828, 0.0029, 0.0156),
    "ssa": (0.9439, 0.0038, 0.0226),
    "gwo": (0.9205, 0.0071, 0.0357),
    "pso": (0.9307, 0.0056, 0.0327),
}


def run(study: Study) -> list[Section]:
    return [_optimizers(study), _splits(study), _nested()]


def _mean_error(name: str, method: str, seeds: range, moved: bool, as_published: bool) -> float:
    function, reach = FUNCTIONS[name]
    objectives = {seed: shifted(name, 30, 100 + seed) if moved else function for seed in seeds}
    box = [(-reach, reach)] * 30
    runs = (
        minimize(f, box, method, vectorized=True, seed=seed, as_published=as_published)
        for seed, f in objectives.items()
    )
    return float(np.mean([search.fun for search in runs]))


def _optimizers(study: Study) -> Section:
    seeds, rows = range(30 if study.full else 8), []
    shifted_errors: dict[str, list[float]] = {method: [] for method in _METHODS}
    for name, method in study.through(list(itertools.product(FUNCTIONS, _METHODS)), 0, 0.4):
        settings = ((False, True), (True, True), (True, False))
        errors = [
            _TABLE_2[name][_METHODS.index(method)],
            *(_mean_error(name, method, seeds, *s) for s in settings),
        ]
        shifted_errors[method].append(errors[-1])
        rows.append((name, method.upper(), *(f"{value:.3g}" for value in errors)))
    gain = np.exp(np.log(np.divide(shifted_errors["ssa"], shifted_errors["issa"])).mean())
    verdict = f"better than SSA, by a factor of {gain:.1f}" if gain > 1 else "no better than SSA"
    return Section(
        "Table 2: mean error after 30 × 100 evaluations in 30 dimensions",
        [
            Table(
                (
                    "Function",
                    "Method",
                    "Paper",
                    "As published",
                    "As published, shifted",
                    "Default, shifted",
                ),
                rows,
            ),
            "The published sparrow rules pull toward the origin, where these functions have "
            "their optimum. With the "
            "optimum shifted, that advantage goes. With our defaults on shifted functions, "
            f"ISSA is {verdict}.",
        ],
    )


def _splits(study: Study) -> Section:
    trials, count, rows = datasets.wedm(), 100, []
    orders = [np.random.default_rng(seed).permutation(16) for seed in range(count)]
    for method in study.through(list(_TABLE_7), 0.4, 0.95):
        scores = []
        for order in orders:
            model = TunedLSSVM(method).fit(trials.data[order[3:]], trials.target[order[3:]])
            truth = trials.target[order[:3]]
            errors = model.predict(trials.data[order[:3]]) - truth
            scores.append(
                (
                    1 - np.mean(errors**2) / truth.var(),
                    np.sqrt(np.mean(errors**2)),
                    np.abs(errors / truth).mean(),
                )
            )
        r2, rmse, mape = np.transpose(scores)
        paper = _TABLE_7[method]
        rows.append(
            (
                method.upper(),
                f"{paper[0]}",
                f"{np.median(r2):.3f}",
                "{:.2f} to {:.2f}".format(*np.quantile(r2, [0.1, 0.9])),
                f"{(r2 >= paper[0]).sum()}",
                f"{paper[1]}",
                f"{np.median(rmse):.4f}",
                f"{paper[2]}",
                f"{np.median(mape):.4f}",
            )
        )
    header = (
        "Method",
        "Paper R²",
        "Median R²",
        "10–90 %",
        "Splits as good",
        "Paper RMSE",
        "Median RMSE",
        "Paper MAPE",
        "Median MAPE",
    )
    return Section(
        f"Table 7: a tuned LSSVM over {count} random splits of 13 and 3 runs",
        [
            Table(header, rows),
            (
                "The paper scores one split of three test runs. The choice of split matters far "
                "more than the optimizer."
            ),
        ],
    )


def _nested() -> Section:
    trials = datasets.wedm()
    models = {
        "TunedLSSVM": TunedLSSVM(),
        "ProcessRegressor": ProcessRegressor(),
        **stock_models(trials.data),
    }
    errors = {
        name: held_out(model, trials.data, trials.target, np.arange(16)).rmse(trials.target)
        for name, model in models.items()
    }
    rows = [
        (name, f"{1 - error**2 / trials.target.var():.3f}", f"{error:.4f}")
        for name, error in errors.items()
    ]
    return Section(
        "Leave-one-out, with all tuning inside the folds",
        [Table(("Model", "R²", "RMSE (mm)"), rows)],
    )
