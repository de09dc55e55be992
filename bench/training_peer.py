"""Training problems, and torch-levenberg-marquardt on them."""

import time
from functools import cache
from itertools import pairwise

import numpy as np

from casehard import datasets
from casehard.reproduce.scoring import held_out_rows

# Hidden layers, every how-manyth training row is used, the peer's batch size and its seconds.
PROBLEMS = {"large table": ((20,) * 5, 1, 8000, 120), "small table": ((20, 20), 20, 2000, 5)}


@cache
def split(name):
    table = (
        datasets.carburizing_shapes() if name == "large table" else datasets.carburizing_profiles()
    )
    test, every = held_out_rows(table, unseen=True), PROBLEMS[name][1]
    return (
        table.data[~test][::every],
        table.target[~test][::every],
        table.data[test],
        table.target[test],
    )


def peer_error(name):
    """Its best mean relative error on unseen recipes within its time, and when it first had that."""
    import torch
    import torch_levenberg_marquardt as tlm

    torch.set_num_threads(1)
    torch.manual_seed(0)
    (hidden, _, batch, budget), (inputs, targets, queries, truth) = PROBLEMS[name], split(name)
    dtype = torch.float32 if name == "large table" else torch.float64
    low, span, floor, height = (
        inputs.min(axis=0),
        np.ptp(inputs, axis=0),
        targets.min(),
        np.ptp(targets),
    )
    x, q = (torch.tensor(2 * (v - low) / span - 1, dtype=dtype) for v in (inputs, queries))
    y = torch.tensor(2 * (targets[:, None] - floor) / height - 1, dtype=dtype)
    sizes = [inputs.shape[1], *hidden]
    layers = [m for a, b in pairwise(sizes) for m in (torch.nn.Linear(a, b), torch.nn.Tanh())]
    model = torch.nn.Sequential(*layers, torch.nn.Linear(sizes[-1], 1)).to(dtype)
    module = tlm.training.LevenbergMarquardtModule(
        model, tlm.loss.MSELoss(), learning_rate=1.0, solve_method="cholesky"
    )
    spent, best = 0.0, (np.inf, 0.0)
    while spent < budget:
        started, rows = time.perf_counter(), torch.randperm(len(x))[:batch]
        module.training_step(x[rows], y[rows])
        spent += time.perf_counter() - started
        with torch.no_grad():
            predicted = floor + height * (model(q).numpy()[:, 0] + 1) / 2
        best = min(best, (float(np.abs(predicted / truth - 1).mean()), spent))
    return best
