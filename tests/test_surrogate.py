"""Surrogates, their export, and the train command."""

import itertools
import json
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import onnxruntime
import pandas as pd
import pytest

import casehard as ch
from casehard import datasets
from casehard.learn import shapley_values
from casehard.reproduce import Study, bpnn, msmabp
from cases import PLAIN, STEEL, recipe

WINDOW = ch.Window(recipe((900, 3, 1.0), (900, 1, 0.8)), recipe((950, 9, 1.15), (900, 4, 0.8)))
INSIDE = recipe((921, 4.4, 1.03), (900, 3.1, 0.8))


@pytest.fixture(scope="module", autouse=True)
def budgets_in_processor_time():
    """So that a busy machine trains as far as an idle one."""
    with pytest.MonkeyPatch.context() as patch:
        for module in ("learn.bpnn", "learn.training", "surrogate.training"):
            patch.setattr(f"casehard.{module}.time", SimpleNamespace(monotonic=time.thread_time))
        yield


@pytest.fixture(scope="module", params=[ch.Plate(20), ch.Ring(40, 30, 5)], ids=repr)
def trained(request):
    return request.param, ch.Surrogate.train(WINDOW, STEEL, request.param, max_time=6)


def test_predicts_as_simulate_does(trained):
    part, surrogate = trained
    guess, truth = surrogate.predict(INSIDE), ch.simulate(INSIDE, STEEL, part)
    assert guess.case_depth(0.35) == pytest.approx(truth.case_depth(0.35), rel=0.005)
    assert guess.carbon_at(truth.mesh.nodes) == pytest.approx(truth.carbon, abs=0.005)
    assert guess.uptake == pytest.approx(truth.uptake, rel=0.005)
    assert surrogate.accuracy.carbon_mean < 0.001
    assert surrogate.accuracy.depth_mean < surrogate.accuracy.depth_worst < 0.02


@pytest.mark.parametrize(
    ("outside", "message"),
    [
        (recipe((960, 4, 1.1), (900, 3, 0.8)), r"stage 1: celsius = 960 is outside .* \(900–950\)"),
        (recipe((920, 4, 1.1), (900, 3, 0.85)), "stage 2: potential = 0.85 .*only 0.8"),
        (recipe((920, 4, 1.1)), "has 1 stages"),
        (ch.Recipe([ch.Stage(920, 4, 1.1), ch.Stage.diffuse(900, 3)]), "not of the same kind"),
    ],
)
def test_refuses_a_recipe_outside_its_window(trained, outside, message):
    with pytest.raises(ch.InputError, match=message):
        trained[1].predict(outside)


def test_onnx_runtime_gives_the_same_field(trained, tmp_path):
    surrogate, site = trained[1], trained[0].default_site
    surrogate.to_onnx(tmp_path / "model.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    inputs = np.array(
        [WINDOW.values(INSIDE), WINDOW.bounds[1], WINDOW.bounds[1] * 1.01], dtype=np.float32
    )
    carbon, profile = session.run(["carbon", f"profile:{site}"], {"inputs": inputs})
    assert carbon[0] == pytest.approx(surrogate.predict(INSIDE).carbon, abs=1e-4)
    assert profile[1] == pytest.approx(surrogate.predict(WINDOW.high).profile().carbon, abs=1e-4)
    assert np.isnan(carbon[2]).all()
    assert json.loads(session.get_modelmeta().custom_metadata_map["inputs"]) == WINDOW.names


def test_shapley_values(trained):
    assert shapley_values(lambda x: 2 * x[:, 0] + 3 * x[:, 1], [1, 1, 1], [0, 0, 0])[
        0
    ] == pytest.approx([2, 3, 0])
    surrogate = trained[1]
    middle = surrogate.predict(WINDOW.recipe(WINDOW.bounds.mean(axis=0))).case_depth(0.35)
    shares = surrogate.shapley(INSIDE, 0.35)
    assert sum(shares.values()) == pytest.approx(
        surrogate.predict(INSIDE).case_depth(0.35) - middle, abs=1e-5
    )
    assert shares["stage1.hours"] < 0 < shares["stage2.hours"]


def test_train_and_predict_from_a_job(command, examples, tmp_path):
    job, model = tmp_path / "job.toml", tmp_path / "model.casehard"
    job.write_text((examples / "plate.toml").read_text().replace("[sweep]", "[window]"))
    trained = command(
        "train",
        job,
        "--save",
        model,
        "--max-time=2",
        "--json",
        "--report",
        tmp_path / "report.html",
    ).json()
    assert trained["accuracy"]["carbon_mean"] < 0.001
    depth = command("simulate", job, "--json").json()["case_depth"]
    assert command("predict", model, job, "--json").json()["sites"]["surface"][
        "case_depth"
    ] == pytest.approx(depth, rel=0.005)
    assert (
        "outside the surrogate's window"
        in command("predict", model, job, "--set=stage1.hours=12", code=2).err
    )
    job.write_text(job.read_text().replace("30", "3", 1))
    assert "the part is not the one" in command("predict", model, job, code=2).err


def test_train_on_a_users_table(command, tmp_path):
    runs = np.random.default_rng(0).uniform(1, 2, 40).round(3)
    table = pd.DataFrame(
        [
            (t, x, side, np.exp(-x / t) + (side == "in"))
            for t in runs
            for x in np.arange(12) / 4
            for side in ("in", "out")
        ],
        columns=["t", "x", "side", "c"],
    )
    table.to_csv(tmp_path / "results.csv", index=False)
    files = "--save", tmp_path / "model", "--onnx", tmp_path / "model.onnx"
    assert (
        command(
            "train",
            tmp_path / "results.csv",
            "--target=c",
            "--group=t",
            "--max-time=2",
            "--json",
            *files,
        ).json()["rmse"]
        < 1e-3
    )
    row = command(
        "predict", tmp_path / "model", "--set=t=1.5", "--set=x=1", "--set=side=out", "--json"
    ).json()["rows"][0]
    assert row["c"] == pytest.approx(np.exp(-1 / 1.5), abs=2e-3)
    exported = onnxruntime.InferenceSession(tmp_path / "model.onnx").run(
        None, {"inputs": np.float32([[1.5, 1, 0, 1]])}
    )
    assert exported[0][0, 0] == pytest.approx(row["c"], abs=1e-5)


def test_the_papers_data_sets():
    shapes = datasets.carburizing_shapes()
    assert shapes.data.shape == (530_226, 10)
    assert (
        datasets.carburizing_profiles().data.shape,
        datasets.carburizing_square().data.shape,
    ) == ((37_800, 7), (177_147, 8))
    assert np.bincount(shapes.groups).tolist() == [729 + 728 + 725] * 243
    row = 100 * 2182 + 13  # the middle of the square's bottom face
    values = shapes.data[row]
    plate = ch.simulate(
        recipe(values[:3], values[3:6], (820, 0.7, values[6])), STEEL, ch.Plate(15), PLAIN
    )
    assert shapes.target[row] == pytest.approx(plate.surface_carbon(), abs=0.01)


@pytest.mark.parametrize("paper", [bpnn, msmabp], ids=lambda paper: paper.__name__)
def test_reproductions_run_on_a_small_budget(paper, monkeypatch):
    monkeypatch.setattr(msmabp, "RUNS", 2)
    if paper is msmabp:
        table = datasets.carburizing_shapes()
        table.update({name: table[name][::20] for name in ("data", "target", "groups")})
        monkeypatch.setattr(datasets, "carburizing_shapes", lambda: table)
    sections = paper.run(Study(pace=0.02))
    tables = [section.blocks[0] for section in sections]
    errors = [
        float(row[table.header.index("Mean (%)")])
        for table in tables
        if "Mean (%)" in table.header
        for row in table.rows
    ]
    assert len(errors) >= 10
    assert np.isfinite(errors).all()
    assert min(errors) < 10


def test_a_network_stays_sane_between_two_levels(command, tmp_path):
    grid = np.array(
        list(itertools.product((900, 920, 940), (2, 4, 8), (0.9, 1.1), np.linspace(0, 2, 21)))
    )
    celsius, hours, potential, depth = grid.T
    carbon = 0.2 + (potential - 0.2) * np.exp(
        -(depth**2) / (0.2 * hours * np.exp((celsius - 920) / 90))
    )
    np.savetxt(tmp_path / "t.csv", np.c_[grid, carbon], "%g", ",", header="T,h,Cp,x,C", comments="")
    command("train", tmp_path / "t.csv", "--target=C", "--max-time=2", "--save", tmp_path / "net")
    prediction = ch.load(tmp_path / "net").predict(
        {"T": 920, "h": 4, "Cp": [0.9, 0.95, 1, 1.05], "x": 0.5}
    )
    assert prediction.mean[:, 0] == pytest.approx(
        0.2 + np.array([0.7, 0.75, 0.8, 0.85]) * np.exp(-0.25 / 0.8), abs=0.01
    )
    assert prediction.outside.any(axis=1).tolist() == [False, True, True, True]


def test_a_table_of_recipes(command, tmp_path):
    model = Path(__file__).with_name("saved") / "1-Surrogate.casehard"
    surrogate = ch.load(model)
    window, header = surrogate.window, ",".join(surrogate.window.names)
    np.savetxt(tmp_path / "t.csv", window.bounds, "%g", ",", header=header, comments="")
    rows = command("predict", model, tmp_path / "t.csv", "--json").json()["rows"]
    assert rows[1]["corner.surface_carbon"] == pytest.approx(
        surrogate.predict(window.high).surface_carbon("corner")
    )
