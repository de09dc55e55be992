"""Odd arrays, inputs past every limit, full disks and kills."""

import contextlib
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import casehard as ch
import fuzzing
from casehard import learn
from casehard.experiments import TrialModel, Trials
from casehard.optimize import minimize
from cases import LOADS, STEEL, tensor_mesh

NODES, QUADS = tensor_mesh(np.arange(4.0), np.arange(4.0))
X = np.random.default_rng(0).integers(1, 9, (12, 2)).astype(float)
Y = X[:, 0] * X[:, 1]
SQUARE = np.array([(0.0, 0), (9, 0), (9, 9), (0, 9)])
LOG = np.array([np.arange(9.0), np.full(9, 920), np.ones(9)])
SECTION, LINE = (ch.simulate(LOADS[2], STEEL, part) for part in (ch.Rectangle(9, 9), ch.Plate(9)))
ESTIMATORS = [
    learn.LSSVMRegressor(),
    learn.TunedLSSVM(population=5, iterations=2),
    learn.ProcessRegressor(),
    learn.BPNNRegressor((2,), max_iter=3),
    learn.MSMABPRegressor((2,), max_iter=3, iterations=2),
    learn.MeanShift(),
]


def field(part):
    return ch.simulate(LOADS[2], STEEL, part).carbon


# Each entry's good array, of small whole numbers, and the call that takes it.
ENTRIES = {
    "Mesh nodes": (NODES, lambda a: field(ch.Mesh(a, QUADS))),
    "Mesh cells": (QUADS, lambda a: field(ch.Mesh(NODES, a))),
    "Mesh face": (np.arange(4), lambda a: field(ch.Mesh(NODES, QUADS, faces={"a": a}, masked="a"))),
    "Outline": (SQUARE, lambda a: field(ch.Outline(a))),
    "Outline hole": (SQUARE / 3 + 3, lambda a: field(ch.Outline(SQUARE, holes=[a]))),
    "Outline face": (SQUARE[:2], lambda a: field(ch.Outline(SQUARE, faces={"a": a}, masked="a"))),
    "Outline site": (np.array([4.0, 0]), lambda a: field(ch.Outline(SQUARE, sites={"a": a}))),
    "carbon_at": (X, SECTION.carbon_at),
    "carbon_at in 1D": (X[:, 0], LINE.carbon_at),
    "profile": (np.array([4.0, 0]), lambda a: SECTION.profile(a).carbon),
    "log hours": (LOG[0], lambda a: ch.Recipe.from_log(a, *LOG[1:]).hours),
    "log celsius": (LOG[1], lambda a: ch.Recipe.from_log(LOG[0], a, LOG[2]).hours),
    "log potential": (LOG[2], lambda a: ch.Recipe.from_log(*LOG[:2], a).hours),
    "jominy": (X, lambda a: ch.jominy(STEEL, a)),
    "measured jominy": (
        np.array([(2.0, 44), (20, 35)]),
        lambda a: ch.jominy(ch.Steel(0.2, jominy=a), [5]),
    ),
    "traverse": (
        np.array([(0.0, 1, 2), (750, 520, 440)]),
        lambda a: (
            ch.calibrate(
                ch.Load(LOADS[2], STEEL, ch.Plate(9), traverse=a, quench=ch.Quench(jominy=5))
            ).covariance
        ),
    ),
    "band": (
        np.array([1.0, 2]),
        lambda a: ch.design(ch.Spec(a, at_carbon=0.35), STEEL, ch.Plate(30)).hours,
    ),
    "bounds": (np.array([(1.0, 3), (2, 8)]), lambda a: minimize(np.std, a, iterations=3).x),
    "trials": (
        X[:, 0],
        lambda a: TrialModel.fit(Trials.from_columns({"a": a, "y": Y}, ["a"], ["y"])).trials.inputs,
    ),
    "shapley": (X, lambda a: learn.shapley_values(lambda x: x[:, 0], a, X[:1])),
}
for model in ESTIMATORS:
    name, fitted = type(model).__name__, type(model)(**model.get_params()).fit(X, Y)
    ENTRIES[f"{name} X"] = X, lambda a, model=model: model.fit(a, Y).predict(X)
    ENTRIES[f"{name} y"] = Y, lambda a, model=model: model.fit(X, a).predict(X)
    ENTRIES[f"{name} predict"] = X, fitted.predict


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


SAME_VALUES = {
    "strided": lambda a: np.repeat(a, 2, axis=-1)[..., ::2],
    "reversed": lambda a: a[::-1].copy()[::-1],
    "Fortran": np.asfortranarray,
    "read-only": read_only,
    "big-endian": lambda a: a.astype(a.dtype.newbyteorder(">")),
    "unaligned": lambda a: np.frombuffer(b"0" + a.tobytes(), a.dtype, offset=1).reshape(a.shape),
    "int16": lambda a: a.astype(np.int16),
    "list": np.ndarray.tolist,
}
ODD = {
    "empty": lambda a: a[:0],
    "no columns": lambda a: a[..., :0],
    "one row": lambda a: a[:1],
    "scalar": lambda a: a.flat[0],
    "None": lambda _: None,
    "deeper": lambda a: a[..., None, None],
    "flat": np.ravel,
    "transposed": np.transpose,
    "ragged": lambda a: [*a.tolist()[:-1], [1, 2, 3, 4, 5]],
    "text": lambda a: np.full(a.shape, "x"),
    "complex": lambda a: a + 1j,
    "boolean": lambda a: a > 1,
    "zeros": np.zeros_like,
    "huge": lambda a: 1e300 * a,
    "tiny": lambda a: 1e-300 * a,
}


def answers_or_refuses(call, array):
    with contextlib.suppress(ch.InputError):
        assert np.isfinite(call(array)).all()


@pytest.mark.parametrize("entry", ENTRIES)
def test_the_layout_of_an_array_does_not_matter(entry):
    good, call = ENTRIES[entry]
    expected = call(good)
    for name, change in SAME_VALUES.items():
        array = change(good)
        assert call(array) == pytest.approx(expected, rel=1e-12), name
        assert np.array_equal(array, good), name


@pytest.mark.parametrize("entry", ENTRIES)
def test_an_odd_array_gets_an_answer_or_a_clear_error(entry, subtests):
    good, call = ENTRIES[entry]
    for name, change in ODD.items():
        with subtests.test(name):
            answers_or_refuses(call, change(good))


@pytest.mark.parametrize("entry", ENTRIES)
@given(
    st.integers(0, 40),
    st.sampled_from([np.nan, np.inf, -np.inf, 1e308, 1e30, 1e9, -1, 0, 0.5, 5e-324]),
)
def test_one_odd_value_gets_an_answer_or_a_clear_error(entry, position, value):
    good, call = ENTRIES[entry]
    array = good.astype(float)
    array.flat[position % array.size] = value
    answers_or_refuses(call, array)


@pytest.mark.linux
def test_every_limit_refuses_within_a_cap_on_memory_and_time(python, tmp_path):
    assert "all refused" in python("import past_the_limits", cwd=tmp_path)


WRITERS = """
from everyday import *
result, network = ch.simulate(LOADS[1], STEEL, PART), learn.BPNNRegressor((40,), max_iter=1).fit(X, Y)
writers = {
    "report.html": lambda path: ch.write_report(result, path),
    "field.vtu": lambda path: ch.write_vtu(path, result.mesh, {"carbon": result.carbon}),
    "model.casehard": lambda path: ch.save(network, path),
    "model.onnx": lambda path: learn.write_onnx(network, path),
}
"""


@pytest.mark.linux
def test_a_full_disk_leaves_the_old_file(python, tmp_path):
    script = """
import os, resource
for path, write in writers.items():
    write(path)
    old = open(path, "rb").read()
    resource.setrlimit(resource.RLIMIT_FSIZE, (500, -1))
    try:
        write(path)
    except ch.InputError as error:
        print(error)
    resource.setrlimit(resource.RLIMIT_FSIZE, (-1, -1))
    assert open(path, "rb").read() == old
assert sorted(os.listdir()) == sorted(writers)
"""
    assert python(WRITERS + script, cwd=tmp_path).count("cannot write") == 4


def test_a_kill_during_a_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "model.casehard"
    ch.save(learn.LSSVMRegressor().fit(X, Y), path)
    old = path.read_bytes()
    script = f"""
import numpy as np, casehard as ch
model = ch.load({str(path)!r})
np.save = lambda *_, **__: (print("writing", flush=True), input())
ch.save(model, {str(path)!r})
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as process:
        assert process.stdout.readline().strip() == b"writing"
        process.kill()
    assert path.read_bytes() == old


@pytest.mark.parametrize("reader", fuzzing.READERS)
def test_what_fuzzing_found(reader, tmp_path):
    for seed in fuzzing.READERS[reader][3]:
        assert fuzzing.read(reader, seed.encode(), tmp_path) is not None
    for finding in fuzzing.FINDINGS.glob(f"{reader}-*"):
        with contextlib.suppress(ch.InputError):
            assert fuzzing.read(reader, finding.read_bytes(), tmp_path) is not None
