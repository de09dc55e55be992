"""Job files, simulate, sweep and the report."""

import csv
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import matplotlib.image
import meshio
import numpy as np
import pytest
from matplotlib.figure import Figure

import casehard as ch
from casehard._support import native
from casehard._support.files import atomic_path
from cases import LOADS, STEEL

JOB = """
steel = "20Cr2Ni4A"
[part]
shape = "plate"
thickness = 48
[[stage]]
celsius = 910
hours = 7
potential = 1.2
[[stage]]
fahrenheit = 1670
minutes = 150
potential = 0.8
[[stage]]
Kelvin = 1093.15
seconds = 2520
potential = 0.8
"""
HOSTILE = "=<script>document.title='run'</script>$\\x$"


@pytest.fixture
def job(tmp_path):
    def write(old="", new="", extra=""):
        (tmp_path / "job.toml").write_text(JOB.replace(old, new, 1) + extra, encoding="utf-8")
        return tmp_path / "job.toml"

    return write


@pytest.fixture
def hostile_job(job):
    name = json.dumps(HOSTILE)
    part = f'shape = "outline"\npoints = [[0, 0], [9, 0], [9, 9]]\nsites = {{{name} = [5, 0]}}'
    return job('[part]\nshape = "plate"\nthickness = 48', f"title = {name}\n[part]\n{part}")


def test_a_job_in_mixed_units(command, job):
    data = command(
        "simulate", job("thickness = 48", 'thickness = 2\nunits = "in"'), "--json"
    ).json()
    assert data["case_depth"] == pytest.approx(1.310, rel=0.005)
    assert data["part"] == "Plate: thickness 50.8"


@pytest.mark.parametrize(
    "path", sorted((Path(__file__).parents[1] / "examples").glob("*.toml")), ids=lambda p: p.stem
)
def test_every_example_runs(command, path):
    assert re.search(r"\d\.\d{3} +0\.\d{3}", command("simulate", path).out)


def test_the_published_loads_stand_beside_their_measurements(command, examples):
    for load, miss in ((1, -4.5), (2, 3.5), (3, 15)):
        data = command("simulate", examples / f"furnace-load-{load}.toml", "--json").json()
        assert 100 * (data["case_depth"] / data["measured_depth"] - 1) == pytest.approx(
            miss, abs=0.4
        )


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "potential = 0.8",
            "potential = 12",
            "job.toml, stage 2: potential = 12 is outside 0–2.5 %C. Did you mean 1.2?",
        ),
        ("hours = 7", "huors = 7", "stage 1: unknown key 'huors'. Did you mean 'hours'?"),
        ("hours = 7", 'hours = "7"', "stage 1: hours = '7' must be a valid number"),
        ("hours = 7", "hours = nan", "stage 1: hours = nan"),
        ("hours = 7", "hours = 7,5", "not valid TOML"),
        ("hours = 7", "", "stage 1: give exactly one of hours, minutes, seconds"),
        ("thickness", "thicknes", "part: unknown key 'thicknes'. Did you mean 'thickness'?"),
        ("thickness = 48", "", "part: thickness is missing"),
        ('"plate"', '"plat"', "Did you mean 'plate'?"),
        ('"20Cr2Ni4A"', "{ C = 0.2, cr = 18 }", "steel: Cr = 18 is outside"),
        ('steel = "20Cr2Ni4A"', "", "steel is missing"),
        ("[part]", "[kinetic]\n[part]", "Did you mean 'kinetics'?"),
        ('shape = "plate"\nthickness = 48', 'file = "gone.dxf"', "gone.dxf: there is no such file"),
    ],
)
def test_a_faulty_job_exits_with_2(command, job, old, new, message):
    run = command("simulate", job(old, new), code=2)
    assert message in run.err
    assert not run.out


def test_files_on_request(command, examples, tmp_path):
    paths = {
        name: tmp_path / f"out.{end}"
        for name, end in {"json-file": "json", "csv": "csv", "vtu": "vtu", "plot": "png"}.items()
    }
    command(
        "simulate",
        examples / "vacuum-ring.toml",
        *(f"--{name}={path}" for name, path in paths.items()),
    )
    result = ch.read_job(examples / "vacuum-ring.toml").simulate()
    assert json.loads(paths["json-file"].read_text())["sites"]["inner"]["case_depth"] is None
    field = meshio.read(paths["vtu"])
    assert np.array_equal(field.point_data["carbon"], result.carbon)
    assert np.array_equal(field.cells_dict["quad"], result.mesh.cells)
    first = next(csv.DictReader(paths["csv"].read_text().splitlines()))
    assert float(first["carbon"]) == pytest.approx(result.surface_carbon())
    assert matplotlib.image.imread(paths["plot"]).std() > 0.1


def test_an_output_never_replaces_an_input(command, job):
    assert "it is an input" in command("simulate", job(), "--csv", job(), code=2).err


def test_a_failed_write_keeps_the_old_file(tmp_path):
    path = tmp_path / "old.txt"
    path.write_text("old")

    def fill_the_disk():
        with atomic_path(path) as partial:
            partial.write_text("half")
            raise OSError(28, "No space left on device")

    with pytest.raises(ch.InputError, match="No space left"):
        fill_the_disk()
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_sweep(command, job, tmp_path):
    path = job(
        extra=(
            "[sweep]\nstage1.hours = [5, 7]\n'stage2+3.potential' = "
            "{ from = 0.7, to = 0.9, count = 3 }"
        )
    )
    run = command("sweep", path, "--json", "--csv", tmp_path / "rows.csv")
    rows = run.json()["rows"]
    assert "6 recipes" in run.err
    assert (rows[4]["stage1.hours"], rows[4]["stage2+3.potential"]) == (7, 0.8)
    assert rows[4]["surface.case_depth"] == pytest.approx(1.310, rel=0.005)
    assert len((tmp_path / "rows.csv").read_text().splitlines()) == 7
    assert "1.310" in command("sweep", path, "--vary", "stage1.minutes=300:420:2").out
    assert "stage = 4 is outside 1–3" in command("sweep", path, "--vary", "4.hours=1", code=2).err
    huge = [f"--vary={n}.hours=1:2:1000" for n in (1, 2, 3)]
    assert "--parquet the limit is 1,000,000" in command("sweep", path, *huge, code=2).err


def test_info_names_the_module_in_use():
    done = subprocess.run(
        [sys.executable, "-m", "casehard", "info", "--json"], capture_output=True, check=True
    )
    assert json.loads(done.stdout)["instruction_set"] == native.INSTRUCTION_SET


def test_names_stay_text(command, hostile_job, tmp_path):
    command(
        "simulate", hostile_job, "--report", tmp_path / "out.html", "--csv", tmp_path / "out.csv"
    )
    page = (tmp_path / "out.html").read_text(encoding="utf-8")
    assert "<script" not in page
    assert "&lt;script&gt;" in page
    assert not re.search(r'(src|href)="(?!data:)', page)
    assert list(csv.reader((tmp_path / "out.csv").read_text().splitlines()))[1][0] == "'" + HOSTILE


@pytest.mark.skipif(
    not shutil.which("chromium") and not os.environ.get("CASEHARD_FULL_TESTS"),
    reason="needs Chromium",
)
def test_the_report_in_a_browser(command, hostile_job, tmp_path):
    command("simulate", hostile_job, "--report", tmp_path / "out.html")

    def browse(*options):
        flags = [
            "--headless",
            "--no-sandbox",
            "--disable-gpu",
            "--disable-background-networking",
            f"--user-data-dir={tmp_path / 'profile'}",
        ]
        address = (tmp_path / "out.html").as_uri()
        return subprocess.run(
            ["chromium", *flags, *options, address],
            capture_output=True,
            text=True,
            timeout=120,
            check=True,
        ).stdout

    page = browse("--dump-dom")
    assert "<title>=&lt;script&gt;" in page
    assert page.count("<img") == 5
    browse(f"--screenshot={tmp_path / 'page.png'}", "--window-size=820,3000")
    pixels = matplotlib.image.imread(tmp_path / "page.png")[..., :3]
    assert (np.ptp(pixels, axis=2) > 0.2).mean() > 0.02  # the field's colours
    browse(f"--print-to-pdf={tmp_path / 'page.pdf'}")
    assert 2 <= len(re.findall(rb"/Type\s*/Page\b", (tmp_path / "page.pdf").read_bytes())) <= 4


def test_plots_and_notebook_display():
    result = ch.simulate(LOADS[1], STEEL, ch.GearTooth(4, 24))
    ax = Figure().subplots()
    assert result.plot(ax) is ax
    assert np.array_equal(ax.lines[0].get_xydata().T, result.profile("flank"))
    assert result.plot_field(Figure().subplots()).collections
    assert f"{result.case_depth(0.35, 'root'):.3f}" in result._repr_html_()
