"""The compiled modules: each instruction set, what they load, and their memory."""

import os
import pickle
from pathlib import Path

import numpy as np
import pytest

import casehard as ch
from casehard._support import native
from cases import LOADS, STEEL

NATIVE_TESTS = ["test_diffusion.py", "test_lssvm.py", "test_network.py", "test_mean_shift.py"]


@pytest.mark.parametrize(
    "level", [name for name in native.AVAILABLE if name != native.INSTRUCTION_SET]
)
def test_every_other_instruction_set(python, level):
    files = [str(Path(__file__).with_name(name)) for name in NATIVE_TESTS]
    script = f"""
import pytest
from casehard._support import native
assert native.INSTRUCTION_SET == {level!r}
sys.exit(pytest.main(["-q", "-x", "-p", "no:cacheprovider", *{files!r}]))
"""
    assert " passed" in python(script, env=os.environ | {"CASEHARD_INSTRUCTION_SET": level})


def test_simulating_loads_no_heavy_package(python):
    script = """
from cases import *
ch.simulate(LOADS[1], STEEL, ch.GearTooth(4, 24)).case_depth(0.35)
print(sorted({"sklearn", "pandas", "matplotlib", "scipy", "pydantic"} & sys.modules.keys()))
"""
    assert python(script).strip() == "[]"


@pytest.mark.parametrize(
    "part", [ch.Plate(9), ch.GearTooth(3, 20), ch.Outline([(0, 0), (9, 0), (0, 9)])], ids=type
)
def test_results_pickle(part):
    result = ch.simulate(LOADS[2], STEEL, part)
    depth = result.case_depth(0.35)
    copy = pickle.loads(pickle.dumps(result))
    assert copy.case_depth(0.35) == depth
    assert np.array_equal(ch.simulate(copy.recipe, copy.steel, copy.part).carbon, result.carbon)


@pytest.mark.linux
def test_a_million_nodes_fit_in_a_gigabyte(python):
    script = """
import resource
from cases import *
lines = np.linspace(0, 50, 1000)
result = ch.simulate(recipe((920, 0.5, 1.1)), STEEL, ch.Mesh(*tensor_mesh(lines, lines)))
print(result.case_depth(0.35), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
"""
    depth, kilobytes = map(float, python(script).split())
    plate = ch.simulate(ch.Recipe([ch.Stage(920, 0.5, 1.1)]), STEEL, ch.Plate(50))
    assert depth == pytest.approx(plate.case_depth(0.35), rel=0.02)
    assert kilobytes < 1e6
