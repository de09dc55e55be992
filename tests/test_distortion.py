"""The bearing paper's problem, offline."""

import numpy as np
import pandas as pd
import pytest

from casehard import datasets

RINGS = datasets.bearing_rings()
GOAL = "--minimize=taper_um", "--minimize=ovality_um", "--json"


def test_the_data_set():
    assert RINGS.target.shape == (27, 2)
    assert RINGS.target[6] == pytest.approx(RINGS.compared.target[0], abs=0.1)
    assert RINGS.validation.data[:, 4].tolist() == [78, 58, 35]


def test_a_frequency_on_the_grid_with_its_doubt(command, examples):
    advice = command("recommend", examples / "bearing-rings.csv", *GOAL, "--fix=ring=c").json()
    (low, high), chosen = advice["as_good"]["frequency_Hz"], advice["setting"]["frequency_Hz"]
    assert chosen % 2 == 0
    assert low < chosen < high < 100
    assert advice["best_tested"]["frequency_Hz"] == 30
    assert advice["next_trial"]["frequency_Hz"] % 10 != 0


def test_pass_rates_need_a_scatter_and_may_be_out_of_reach(command, examples):
    call = (
        "recommend",
        examples / "bearing-rings.csv",
        *GOAL,
        "--fix=ring=B",
        "--tolerance=ovality_um=150",
    )
    assert "needs the part-to-part standard deviation of ovality_um" in command(*call, code=2).err
    advice = command(*call, "--scatter=ovality_um=55").json()
    assert not advice["feasible"]
    assert 0.6 < next(iter(advice["achieved"].values())) < 0.8


def test_a_new_ring_size_gets_a_wider_interval(command, examples):
    def width(*size):
        fixed = [
            f"--fix={name}={value}" for name, value in zip(RINGS.feature_names, size, strict=False)
        ]
        taper = command("recommend", examples / "bearing-rings.csv", *GOAL, *fixed).json()[
            "predicted"
        ]["taper_um"]
        return taper["high"] / taper["low"]

    assert width(20, 118, 104.6, 6.7) > 1.3 * width(*RINGS.data[18, :4])


def test_single_rings_and_group_means_agree(command, tmp_path):
    rng, frequencies = np.random.default_rng(0), np.repeat(np.arange(20, 101, 10), 30)
    means = 60 + (frequencies - 56) ** 2 / 40
    rings = pd.DataFrame(
        {"Ring no": np.arange(270) % 30 + 1, "Hz": frequencies, "R": rng.gamma(16, means / 16)}
    )
    groups = rings.groupby("Hz").R.agg(R="mean", R_sd="std").reset_index()
    found = []
    for table in (rings, groups):
        table.to_csv(tmp_path / "table.csv", index=False)
        found.append(
            command(
                "recommend", tmp_path / "table.csv", "--minimize=R", "--tolerance=R=85", "--json"
            ).json()
        )
    assert found[0]["setting"] == found[1]["setting"]
    assert found[0]["setting"]["Hz"] == pytest.approx(56, abs=4)
    truth = np.mean(rng.gamma(16, 60 / 16, 100_000) <= 85)
    assert list(found[0]["achieved"].values()) == pytest.approx([truth], abs=0.04)
