"""scikit-learn's conventions, and the small-table models' accuracy."""

import itertools

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from casehard import InputError, datasets, learn
from casehard.experiments.validation import held_out, setting_folds, stock_models
from casehard.learn.annealing import sample_posterior
from made_up_tables import made_up_table

WEDM = datasets.wedm()
ESTIMATORS = [
    learn.LSSVMRegressor(),
    learn.TunedLSSVM(),
    learn.ProcessRegressor(),
    learn.BPNNRegressor(),
    learn.MSMABPRegressor((8, 8)),
]


@parametrize_with_checks([*ESTIMATORS, learn.MeanShift(), learn.MeanShift(method="cover")])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_in_a_pipeline():
    model = make_pipeline(StandardScaler(), learn.LSSVMRegressor(1e4, 20))
    assert (
        cross_val_score(
            model, WEDM.data, WEDM.target, cv=16, scoring="neg_mean_absolute_error"
        ).mean()
        > -0.006
    )


@pytest.mark.parametrize(
    ("model", "least"), [(learn.TunedLSSVM(), 0.94), (learn.ProcessRegressor(), 0.96)]
)
def test_nested_leave_one_out_on_the_wedm_table(model, least):
    error = held_out(model, WEDM.data, WEDM.target, np.arange(16)).rmse(WEDM.target)
    assert 1 - error**2 / WEDM.target.var() >= least


def test_beats_a_gaussian_process_with_honest_intervals():
    ratios, covered = [], []
    for seed in range(500, 512):
        inputs, values = made_up_table(seed)
        folds = setting_folds(inputs) % 8
        ours, stock = (
            held_out(model, inputs, values, folds)
            for model in (learn.ProcessRegressor(), stock_models(inputs)["Gaussian process"])
        )
        ratios.append(ours.rmse(values) / stock.rmse(values))
        covered.append(ours.coverage(values))
    assert np.exp(np.log(ratios).mean()) < 0.95
    assert 0.85 <= np.mean(covered) <= 0.96


def test_the_sampler_recovers_a_known_posterior():
    samples = sample_posterior(
        lambda z: -0.5 * ((z[:, 0] - 2) / 0.2) ** 2, 3, 400, 160, 4, np.random.default_rng(0)
    )
    assert samples.mean(axis=0) == pytest.approx([2 * 25 / 26, 0, 0], abs=0.12)
    assert samples.std(axis=0) == pytest.approx([26**-0.5, 1, 1], rel=0.12)


def test_pure_noise_in_a_saturated_design_gets_wide_intervals():
    cube = np.array(list(itertools.product((-1.0, 1.0), repeat=4)))
    inputs = np.column_stack(
        [
            cube[:, list(c)].prod(axis=1)
            for n in range(1, 5)
            for c in itertools.combinations(range(4), n)
        ]
    )
    rng = np.random.default_rng(0)
    low, high = (
        learn.ProcessRegressor()
        .fit(inputs, rng.normal(size=16))
        .predict_interval(rng.choice([-1, 1], (50, 15)))
    )
    assert (high - low).min() > 2


@pytest.mark.parametrize(
    "values",
    [np.arange(9) % 2, np.full(9, 3.0), np.zeros(9), 1e-9 * np.arange(9), 1e9 + np.arange(9)],
)
def test_odd_responses_and_a_constant_factor(values):
    inputs = np.column_stack([*np.divmod(np.arange(9), 3), np.ones(9)])
    model = learn.ProcessRegressor().fit(inputs, values)
    (mean, deviation), (low, high) = (
        model.predict(inputs, return_std=True),
        model.predict_interval(inputs),
    )
    slack = 1e-6 * np.ptp(values) + 1e-12
    assert ((low - slack <= values) & (values <= high + slack)).mean() > 0.8
    assert np.abs(mean - values).max() <= 0.8 * np.ptp(values) + slack
    assert np.isfinite(deviation).all()


def test_intervals_chances_and_draws_agree():
    model, point = learn.ProcessRegressor().fit(WEDM.data, WEDM.target), [[2.4, 9, 6, 240]]
    low, high = model.predict_interval(point, 0.8)
    assert [model.probability_below(point, bound[0])[0] for bound in (low, high)] == pytest.approx(
        [0.1, 0.9], abs=1e-4
    )
    mean, deviation = model.predict(point, return_std=True, noisy=False)
    draws = model.sample_trends(point)
    assert draws.mean() == pytest.approx(mean[0], abs=0.2 * deviation[0])
    assert draws.std() == pytest.approx(deviation[0], rel=0.3)
    assert model.predict([[9, 9, 6, 240]], return_std=True)[1] > 2 * deviation


def test_the_callers_arrays_are_neither_changed_nor_kept():
    for estimator in map(clone, ESTIMATORS):
        inputs, values = WEDM.data.copy(), WEDM.target.copy()
        before = estimator.fit(inputs, values).predict(WEDM.data)
        assert np.array_equal(inputs, WEDM.data)
        inputs[:], values[:] = 0, 0
        assert np.array_equal(estimator.predict(WEDM.data), before)


def test_limits_and_bad_values():
    with pytest.raises(InputError, match="1,000 settings"):
        learn.ProcessRegressor().fit(np.arange(5000)[:, None], np.arange(5000))
    with pytest.raises(InputError, match="NaN"):
        learn.ProcessRegressor().fit([[0], [np.nan]], [1, 2])
