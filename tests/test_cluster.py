"""A real Dask scheduler with two worker processes on loopback, and sweeps that stream to Parquet."""

import json
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest
from distributed import Client

import casehard as ch
from casehard import datasets
from cases import LOADS, STEEL, recipe
from everyday import CALLS


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


class Cluster:
    def __init__(self, folder):
        self.processes, file = [], folder / "scheduler.json"
        self.start(
            "dask_scheduler",
            "--port=0",
            "--no-dashboard",
            "--dashboard-address=127.0.0.1:0",
            f"--scheduler-file={file}",
        )
        wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        self.address = json.loads(file.read_text())["address"]
        self.client = Client(self.address, set_as_default=False)

    def start(self, program, *options):
        command = [sys.executable, "-m", f"distributed.cli.{program}", "--host=127.0.0.1", *options]
        self.processes.append(subprocess.Popen(command, stderr=subprocess.DEVNULL))

    def fill(self):
        while sum(worker.poll() is None for worker in self.processes[1:]) < 2:
            self.start(
                "dask_worker",
                self.address,
                "--nthreads=1",
                "--no-nanny",
                "--no-dashboard",
                "--dashboard-address=127.0.0.1:0",
            )
        self.client.wait_for_workers(2, timeout=120)

    def tasks_done(self):
        return sum(self.client.run(lambda dask_worker: dask_worker.state.executed_count).values())


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    cluster = Cluster(tmp_path_factory.mktemp("dask"))
    yield cluster
    cluster.client.close()
    for process in cluster.processes:
        process.kill()
        process.wait()


@pytest.fixture
def cluster(running):
    running.fill()
    return running


@pytest.mark.parametrize(
    "call",
    [
        lambda: CALLS["sweep"](1),
        lambda: CALLS["scatter"](1),
        lambda: datasets.carburizing_square().target,
    ],
    ids=["sweep", "scatter", "data set"],
)
def test_the_same_bits_as_a_local_run(cluster, call):
    before = cluster.tasks_done()
    with ch.on_cluster(cluster.address):
        remote = call()
    assert cluster.tasks_done() >= before + 2
    assert np.array_equal(remote, call())


@pytest.mark.parametrize(
    "arguments",
    [("sweep", "plate.toml"), ("fit", "wedm-trials.csv", "--target=profile_deviation_mm")],
    ids=lambda arguments: arguments[0],
)
def test_commands_take_a_scheduler(cluster, command, examples, arguments):
    call, before = (
        (arguments[0], examples / arguments[1], *arguments[2:]),
        cluster.tasks_done(),
    )
    assert command(*call, "--scheduler", cluster.address).out == command(*call).out
    assert cluster.tasks_done() >= before + 2


def test_a_killed_worker_costs_no_row(cluster):
    recipes, tooth = [recipe((930, 4 + n / 100, 1.1)) for n in range(320)], ch.GearTooth(4, 24)
    with ch.on_cluster(cluster.address):
        remote = ch.sweep(recipes, STEEL, tooth, progress=lambda _: cluster.processes[-1].kill())
    assert cluster.processes[-1].wait() != 0
    assert np.array_equal(remote.carbon, ch.sweep(recipes, STEEL, tooth).carbon)


def test_a_bad_address_is_named():
    with (
        pytest.raises(ch.InputError, match="cannot reach a Dask scheduler"),
        ch.on_cluster("carrier-pigeon://127.0.0.1"),
    ):
        ch.sweep(LOADS[1], STEEL, ch.Plate(9))


GRID = "--vary=stage1.hours=3:9:250", "--vary=stage2.hours=1:3:200"


def test_a_parquet_sweep_resumes_after_a_kill(command, examples, tmp_path):
    folder = tmp_path / "rows"
    call = "sweep", examples / "plate.toml", *GRID
    process = subprocess.Popen(
        [sys.executable, "-m", "casehard", *call, "--parquet", folder, "--jobs=1"]
    )
    wait_until(lambda: len(list(folder.glob("rows-*"))) >= 2)
    process.kill()
    process.wait()
    assert 0 < command(*call, "--parquet", folder, "--json").json()["rows_already_done"] < 50_000
    rows = pd.read_parquet(folder)
    command(*call, "--csv", tmp_path / "rows.csv")
    whole = pd.read_csv(tmp_path / "rows.csv")
    assert np.array_equal(rows.pop("row"), np.arange(50_000))
    pd.testing.assert_frame_equal(rows, whole, check_dtype=False, rtol=1e-5)


def test_a_parquet_folder_belongs_to_one_sweep(command, examples, tmp_path):
    call = "sweep", examples / "plate.toml", "--parquet", tmp_path, "--fields"
    command(*call, "--vary=stage1.hours=4,5")
    rows = pd.read_parquet(tmp_path)
    nodes = json.loads((tmp_path / "_sweep.json").read_text())["nodes"]
    assert len(rows.carbon[0]) == len(nodes)
    assert rows.carbon[0][0] == rows["surface.surface_carbon"][0]
    assert "a different sweep" in command(*call, "--vary=stage1.hours=4,6", code=2).err
