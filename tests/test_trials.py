"""From a table of trials to a recommended setting."""

import itertools

import numpy as np
import pandas as pd
import pytest

import casehard as ch
from casehard.experiments import Goal, Limit, TrialModel, Trials, recommend


def roughness(speed, feed):
    return 1 + ((speed - 170) / 60) ** 2 + 6 * feed


@pytest.fixture
def frame():
    """Three speeds, three feeds and two tools, with little noise."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        itertools.product((100, 150, 200), (0.1, 0.2, 0.3), ("CBN", "carbide")),
        columns=["Speed", "Feed (mm)", "Tool"],
    )
    table["Ra"] = (
        roughness(table.Speed, table["Feed (mm)"])
        + 0.4 * (table.Tool == "carbide")
        + rng.normal(0, 0.02, 18)
    )
    table["Rate"] = table.Speed * table["Feed (mm)"] * rng.normal(1, 0.005, 18)
    return table


@pytest.fixture
def saved(tmp_path):
    def save(table):
        table.to_csv(tmp_path / "trials.csv", index=False)
        return tmp_path / "trials.csv"

    return save


@pytest.fixture
def model(frame):
    return TrialModel.fit(
        Trials.from_columns(frame, ["Speed", "Feed (mm)", "Tool"], ["Ra", "Rate"])
    )


def repeats(table):
    columns = {f"Ra{k}": table.Ra + k * np.sin(np.arange(18)) / 20 for k in (1, 2, 3)}
    return table.drop(columns="Ra").assign(**columns, Ra=sum(columns.values()) / 3)


@pytest.mark.parametrize(
    "change",
    [
        lambda t: t,
        lambda t: t.assign(n=np.random.default_rng(0).permutation(18) + 1)[["n", *t.columns]],
        lambda t: t.assign(
            **{
                "Sample ID": [f"S{n}" for n in range(18)],
                "Notes": ["chatter"] + [""] * 17,
                "Machine": "A",
            }
        ),
        repeats,
        lambda t: repeats(t).rename(columns={"Ra1": "left", "Ra2": "middle", "Ra3": "right"}),
        lambda t: t[["Speed", "Feed (mm)", "Tool", "Rate", "Ra"]],
        lambda t: t[["Ra", "Rate", "Speed", "Feed (mm)", "Tool"]],
        lambda t: t.assign(Burr=(t.Ra > 3.3).astype(int)),
        lambda t: pd.concat([t, t.assign(Ra=t.Ra + 0.01, Rate=t.Rate + 1)]),
    ],
)
def test_only_factors_are_taken_as_factors(frame, saved, change):
    trials = ch.read_trials(saved(change(frame)), "ra")
    assert trials.factor_names == ["Speed", "Feed (mm)", "Tool"]
    assert trials.factors[2].labels == ("CBN", "carbide")
    assert "Rate" in trials.left_out


def test_undesigned_factors_and_a_single_factor(saved):
    table = pd.DataFrame(np.random.default_rng(0).random((20, 5)), columns=list("abcyz"))
    assert ch.read_trials(saved(table), "y").factor_names == ["a", "b", "c"]
    assert ch.read_trials(
        saved(table.assign(passes=range(20))[["passes", "y"]]), "y"
    ).factor_names == ["passes"]


@pytest.mark.parametrize(
    ("cell", "message"), [("", "the cell is empty"), ("high", "'high' is not a number")]
)
@pytest.mark.parametrize("column", ["Speed", "Ra"])
def test_a_bad_cell_is_named(command, frame, saved, column, cell, message):
    table = frame.astype(object)
    table.loc[4, column] = cell
    assert (
        f"row 6, column '{column}': {message}"
        in command("fit", saved(table), "--target", "Ra", code=2).err
    )


def test_fit_predict_and_recommend(command, frame, saved, tmp_path):
    path = tmp_path / "model.casehard"
    data = command(
        "fit",
        saved(frame),
        "--target=Ra",
        "--save",
        path,
        "--json",
        "--report",
        tmp_path / "fit.html",
    ).json()
    assert data["rows"] == 18
    assert data["rmse"] < 0.1 * data["baselines"]["mean"]
    assert data["effects"]["Tool"] == pytest.approx(0.4, abs=0.04)
    assert data["effects"]["Feed (mm)"] == pytest.approx(1.2, abs=0.06)

    queries = pd.DataFrame({"feed": [0.15, 0.15], "speed": [150, 400]})
    inside, outside = command(
        "predict", path, saved(queries), "--set", "tool=cbn", "--json"
    ).json()["rows"]
    assert inside["Ra low"] < roughness(150, 0.15) < inside["Ra high"]
    assert (inside["outside tested range"], outside["outside tested range"]) == ("", "Speed")
    assert (
        "Did you mean 'carbide'"
        in command("predict", path, saved(queries), "--set", "tool=carbid", code=2).err
    )

    advice = command("recommend", path, "--minimize=Ra", "--step=speed=10", "--json").json()
    assert advice["setting"] == {"Speed": 170, "Feed (mm)": 0.1, "Tool": "CBN"}
    assert advice["best_tested"] == {"Speed": 150, "Feed (mm)": 0.1, "Tool": "CBN"}


def test_a_table_of_noise_supports_no_model(command, frame, saved):
    frame["Ra"] = np.random.default_rng(1).normal(size=18)
    assert "supports no model" in command("fit", saved(frame), "--target=Ra").out


def test_a_limit_on_another_response(command, frame, saved):
    advice = command(
        "recommend", saved(frame), "--minimize=Ra", "--limit=rate>=35", "--json"
    ).json()
    speed, feed = advice["setting"]["Speed"], advice["setting"]["Feed (mm)"]
    speeds = np.linspace(120, 200, 200)
    assert speed * feed >= 35
    assert roughness(speed, feed) < roughness(speeds, 35 / speeds).min() + 0.1
    assert advice["next_trial"] not in frame.iloc[:, :3].to_dict("records")


def test_hitting_a_value_and_maximising(model):
    advice = recommend(model, Goal.hit("Ra", 2.5), fixed={"Tool": "CBN", "Speed": 150})
    assert roughness(150, advice.setting["Feed (mm)"]) == pytest.approx(2.5, abs=0.04)
    assert recommend(model, Goal.maximize("Rate")).predicted["Rate"].mean == pytest.approx(
        60, rel=0.02
    )
    assert "out of reach" in recommend(model, Goal.hit("Ra", 0.2)).cautions[0]


def test_an_impossible_limit_gives_the_nearest_setting(model):
    advice = recommend(model, Goal.minimize("Ra"), [Limit("Rate", low=70)])
    assert not advice.feasible
    assert (advice.setting["Speed"], advice.setting["Feed (mm)"]) == (200, 0.3)


def test_reproducing_the_wedm_paper(command):
    table_2, table_7, nested = command("reproduce", "wedm", "--json").json().values()
    issa = table_2["rows"][0]
    assert (
        issa["As published"] < 1e-20 < 1 < issa["Default, shifted"] < issa["As published, shifted"]
    )
    assert table_7["rows"][0]["Median R²"] < table_7["rows"][0]["Paper R²"]
    assert nested["rows"][0]["R²"] > 0.94
