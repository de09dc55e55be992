"""One small call of each kind of work. Each takes a thread count, and gives an array."""

import numpy as np

import casehard as ch
from casehard import learn
from casehard.optimize import minimize
from cases import LOADS, STEEL

PART = ch.Trapezoid(8, 4, 6)
SPEC = ch.Spec((1.0, 1.2), at_carbon=0.35, surface_carbon=(0.7, 0.85))
_RNG = np.random.default_rng(0)
X = _RNG.random((6000, 3))
Y = np.sin(3 * X[:, 0]) * X[:, 1] + _RNG.normal(0, 0.01, len(X))


def _fitted(model, rows):
    return model.fit(X[:rows], Y[:rows]).predict(X[:200])


CALLS = {
    "simulate": lambda _: ch.simulate(LOADS[1], STEEL, PART).carbon,
    "hardness": lambda _: ch.simulate(LOADS[2], STEEL, PART).hardness(ch.Quench(jominy=6)).hv,
    "sweep": lambda n: ch.sweep(LOADS.values(), STEEL, PART, n_jobs=n).carbon,
    "scatter": lambda n: ch.scatter(LOADS[1], STEEL, ch.Bar(20), SPEC, n_jobs=n).values,
    "design": lambda _: ch.design(SPEC, STEEL, ch.Bar(30)).result.carbon,
    "calibrate": lambda _: (
        ch.calibrate(ch.Load(LOADS[1], STEEL, ch.Bar(30), 1.3, at_carbon=0.35)).covariance
    ),
    "minimize": lambda _: minimize(lambda x: (x**2).sum(), [(-1, 2)] * 3, iterations=10).x,
    "LSSVM": lambda n: _fitted(learn.LSSVMRegressor(n_jobs=n), 700),
    "TunedLSSVM": lambda n: _fitted(learn.TunedLSSVM(n_jobs=n), 20),
    "ProcessRegressor": lambda n: _fitted(learn.ProcessRegressor(n_jobs=n), 16),
    "BPNN": lambda n: _fitted(learn.BPNNRegressor((8, 8), max_iter=10, n_jobs=n), 6000),
    "MSMABP": lambda n: _fitted(
        learn.MSMABPRegressor((6,), max_iter=5, iterations=3, n_jobs=n), 6000
    ),
    "MeanShift": lambda n: learn.MeanShift(0.3, n_jobs=n).fit(X[:900]).cluster_centers_,
}
