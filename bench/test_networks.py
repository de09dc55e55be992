"""Training beside torch-levenberg-marquardt, prediction beside onnxruntime, and mean shift."""

import multiprocessing

import mlpack
import numpy as np
import onnxruntime
import pytest
from sklearn import cluster
from sklearn.datasets import make_blobs

from casehard.learn import BPNNRegressor, MeanShift, write_onnx
from training_peer import PROBLEMS, peer_error, split


@pytest.mark.parametrize("name", PROBLEMS)
def test_time_to_the_peers_error(measure, name):
    # In a process of its own, since torch crashes beside NGSolve.
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        goal, peer_seconds = pool.apply(peer_error, (name,))
    inputs, targets, queries, truth = split(name)
    for iterations in np.unique(np.geomspace(5, 2000, 30).astype(int)):
        model = BPNNRegressor(
            PROBLEMS[name][0], max_iter=iterations, n_jobs=1, validation_fraction=0
        )
        if np.abs(model.fit(inputs, targets).predict(queries) / truth - 1).mean() <= goal:
            break
    else:
        pytest.fail("the peer's error was not reached")
    measure(
        f"Training to the peer's error, {name}",
        "BPNNRegressor",
        lambda: model.fit(inputs, targets),
        rounds=1,
        note=f"{100 * goal:.2f} %",
        peer=("torch-levenberg-marquardt", peer_seconds),
    )


@pytest.mark.parametrize("runtime", ["casehard", "onnxruntime"])
@pytest.mark.parametrize("rows", [729, 1_000_000])
def test_prediction(measure, tmp_path, rows, runtime):
    inputs = np.random.default_rng(0).random((max(rows, 6000), 10), dtype=np.float32)
    model = BPNNRegressor((20,) * 5, max_iter=1, n_jobs=1).fit(inputs[:6000], inputs[:6000, 0])
    write_onnx(model, tmp_path / "model.onnx")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session, inputs = onnxruntime.InferenceSession(tmp_path / "model.onnx", options), inputs[:rows]
    calls = {
        "casehard": lambda: model.predict(inputs),
        "onnxruntime": lambda: session.run(None, {"inputs": inputs}),
    }
    measure(f"Network prediction, {rows:,} rows", runtime, calls[runtime])


@pytest.mark.parametrize("kind", [MeanShift, cluster.MeanShift], ids=["casehard", "scikit-learn"])
@pytest.mark.parametrize(("rows", "columns"), [(5000, 2), (5000, 10), (50_000, 3)])
def test_mean_shift(measure, rows, columns, kind):
    points, _ = make_blobs(rows, columns, centers=12, random_state=0)
    # Seeds are independent, so scikit-learn is timed on a few hundred and scaled up.
    every = 1 if kind is MeanShift else rows // 500
    model = kind(bandwidth=1.3 * columns**0.5, n_jobs=1, seeds=points[::every])
    measure(
        f"Mean shift, {rows:,} × {columns}",
        "casehard" if kind is MeanShift else "scikit-learn",
        lambda: model.fit(points),
        per=1 / every,
        rounds=3,
    )


@pytest.mark.parametrize("library", ["casehard", "mlpack"])
@pytest.mark.parametrize("rows", [5000, 50_000])
def test_mean_shift_with_bins(measure, rows, library):
    points, _ = make_blobs(rows, 3, centers=12, random_state=0)
    calls = {
        "casehard": lambda: MeanShift(2.25, bin_seeding=True, n_jobs=1).fit(points),
        "mlpack": lambda: mlpack.mean_shift(input_=points, radius=2.25),
    }
    measure(f"Mean shift with bins, {rows:,} × 3", library, calls[library], rounds=5)


def test_cover(measure):
    joint = np.column_stack(split("large table")[:2])
    joint = 2 * (joint - joint.min(axis=0)) / np.ptp(joint, axis=0) - 1
    measure(
        "Thinning 371,000 rows",
        "method='cover'",
        lambda: MeanShift(method="cover", share=1 / 7).fit(joint),
        rounds=2,
    )
