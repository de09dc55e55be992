"""The saved format. The files in tests/saved must open in every later release, so never rewrite them."""

import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import casehard as ch
from casehard import datasets, learn

FOLDER = Path(__file__).with_name("saved")
EXPECTED = json.loads((FOLDER / "expected.json").read_text())
WEDM = datasets.wedm()


def reading(model):
    """A few numbers that depend on the whole model."""
    if hasattr(model, "window"):
        return model.predict(model.window.high).profile("corner").carbon[::9]
    if hasattr(model, "residuals"):
        return np.r_[np.ravel(list(model.intervals().values())), model.residuals[0][2:]]
    if hasattr(model, "prompts"):
        return np.frombuffer(model.prompts(WEDM.data[:1])[0][1]["content"].encode(), "u1")[::40]
    if hasattr(model, "trials"):
        return np.ravel(model.predict(model.trials.decode(model.trials.inputs[1]))[:3])
    return model.predict(WEDM.data[:3] + 0.1)


@pytest.mark.parametrize("name", EXPECTED)
def test_files_of_earlier_releases(name, tmp_path):
    model = ch.load(FOLDER / name)
    assert reading(model) == pytest.approx(EXPECTED[name], rel=1e-5)
    ch.save(model, tmp_path / "again")
    assert np.array_equal(reading(ch.load(tmp_path / "again")), reading(model))
    assert np.array_equal(reading(pickle.loads(pickle.dumps(model))), reading(model))


def test_column_names_survive(tmp_path):
    frame = pd.DataFrame(WEDM.data, columns=WEDM.feature_names)
    ch.save(
        learn.TunedLSSVM(random_state=np.random.RandomState(0)).fit(frame, WEDM.target),
        tmp_path / "model",
    )
    assert list(ch.load(tmp_path / "model").feature_names_in_) == WEDM.feature_names


def test_any_damage_is_named_or_harmless(tmp_path):
    whole, path = (FOLDER / "1-LSSVMRegressor.casehard").read_bytes(), tmp_path / "damaged"
    expected, messages = reading(ch.load(FOLDER / "1-LSSVMRegressor.casehard")), []
    for position in range(0, len(whole), 23):
        for damaged in (
            whole[:position],
            whole[:position] + bytes([whole[position] ^ 16]) + whole[position + 1 :],
        ):
            path.write_bytes(damaged)
            try:
                assert np.array_equal(reading(ch.load(path)), expected)
            except ch.InputError as error:
                messages.append(str(error))
    assert messages
    assert all("damaged" in message for message in messages)


@pytest.mark.parametrize(
    ("manifest", "message"),
    [
        ({"version": 99, "written_by": "9.0"}, "format 99, from casehard 9.0.*Upgrade"),
        (
            {"version": 1, "model": {"kind": "Popen", "state": {}}},
            "'Popen', which this casehard does not know",
        ),
    ],
)
def test_a_newer_or_foreign_file(tmp_path, manifest, message):
    with zipfile.ZipFile(tmp_path / "model", "w") as archive:
        archive.writestr("manifest.json", json.dumps(manifest))
    with pytest.raises(ch.InputError, match=message):
        ch.load(tmp_path / "model")


def test_what_cannot_be_saved(tmp_path):
    for model, message in ((learn.LSSVMRegressor(), "not fitted"), (object(), "cannot be saved")):
        with pytest.raises(ch.InputError, match=message):
            ch.save(model, tmp_path / "model")
    assert not list(tmp_path.iterdir())
