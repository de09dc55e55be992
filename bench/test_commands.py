"""Whole processes, beside the imports that they cannot avoid."""

import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"
PROCESSES = {
    "import numpy": ("Simulating", "-c", "import numpy"),
    "casehard simulate": ("Simulating", "-m", "casehard", "simulate", "plate.toml"),
    "import sklearn.ensemble, pandas": ("Recommending", "-c", "import sklearn.ensemble, pandas"),
    "casehard recommend": (
        "Recommending", "-m", "casehard", "recommend", "bearing-rings.csv", "--minimize=taper_um",
        "--minimize=ovality_um", "--fix=ring=B",
    ),
}  # fmt: skip


@pytest.mark.parametrize("label", PROCESSES)
def test_whole_process(measure, label):
    work, *arguments = PROCESSES[label]

    def run():
        subprocess.run([sys.executable, *arguments], check=True, capture_output=True, cwd=EXAMPLES)

    measure(f"{work}, whole process", label, run, rounds=11)
