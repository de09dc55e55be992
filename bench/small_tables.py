"""Scores ProcessRegressor by leave-one-setting-out error, beside stock models.

python bench/small_tables.py FOLDER   tables described by FOLDER/index.json
python bench/small_tables.py 60       that many made-up tables, with seeds from 1000
"""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import parallel_config

from casehard.experiments.validation import held_out, stock_models
from casehard.learn import ProcessRegressor
from casehard.learn.base import settings

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from made_up_tables import made_up_table


def tables(source):
    if source.isdigit():
        yield from (
            (f"seed {seed}", *made_up_table(seed)) for seed in range(1000, 1000 + int(source))
        )
        return
    for entry in json.loads((Path(source) / "index.json").read_text()):
        table = pd.read_csv(Path(source) / entry["file"])
        yield (
            entry["file"],
            table[entry["factors"]].to_numpy(float),
            table[entry["scored_response"]].to_numpy(float),
        )


def main(source):
    scores, covered = {}, []
    for name, inputs, values in tables(source):
        models = {"ProcessRegressor": ProcessRegressor(), **stock_models(inputs)}
        del models["random forest"]
        runs = {
            label: held_out(model, inputs, values, settings(inputs))
            for label, model in models.items()
        }
        scores[name] = {
            label: run.rmse(values) / runs["mean"].rmse(values) for label, run in runs.items()
        }
        covered += [runs["ProcessRegressor"].coverage(values)] * len(values)
    table = pd.DataFrame(scores).T.drop(columns="mean")
    table.loc["geometric mean"] = np.exp(np.log(table).mean())
    print(table.round(3).to_string())
    print(f"90 % intervals cover {100 * np.mean(covered):.1f} % of {len(covered)} held-out runs")


if __name__ == "__main__":
    with parallel_config(n_jobs=-1):
        main(sys.argv[1])
