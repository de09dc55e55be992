"""One format for every fitted model: a ZIP of a JSON manifest and NumPy arrays, with no pickle.

Only the classes in `_KINDS` can be built from a file. The names there, and the attributes that each
class keeps, are the format: to change them, raise FORMAT_VERSION and migrate older files here.
"""

import dataclasses
import importlib
import io
import json
import zipfile
from collections.abc import Mapping
from typing import Any

import numpy as np

from casehard._support.errors import InputError, place
from casehard._support.files import atomic_path, existing_file
from casehard._support.types import PathLike
from casehard._support.version import __version__

FORMAT_VERSION = 1
MOST_MEGABYTES = 4000
_KINDS = {
    "Calibration": "carburizing.calibration",
    "Residual": "carburizing.calibration",
    "LLMRegressor": "experiments.llm.regressor",
    "HybridRegressor": "experiments.llm.hybrid",
    "Template": "experiments.llm.prompts",
    "BPNNRegressor": "learn.bpnn",
    "MSMABPRegressor": "learn.msmabp",
    "MeanShift": "learn.mean_shift",
    "NetworkModel": "experiments.network_model",
    "Surrogate": "surrogate.surrogate",
    "Accuracy": "surrogate.surrogate",
    "Window": "surrogate.window",
    "LineGrid": "geometry.line_parts",
    "SectionGrid": "geometry.section_grid",
    "Mesh": "geometry.mesh",
    "Boundary": "geometry.boundary",
    "Site": "geometry.part",
    "Grading": "geometry.grading",
    "LSSVMRegressor": "learn.lssvm",
    "TunedLSSVM": "learn.tuned_lssvm",
    "ProcessRegressor": "learn.process",
    "TrialModel": "experiments.model",
    "Trials": "experiments.trials",
    "Factor": "experiments.trials",
    "Kinetics": "carburizing.kinetics",
    "Arrhenius": "carburizing.kinetics",
    "Steel": "carburizing.steel",
    "Recipe": "carburizing.recipe",
    "Stage": "carburizing.recipe",
}


def save(model: object, path: PathLike) -> None:
    """Write a fitted model atomically."""
    if not _is_kind(model):
        raise InputError(
            f"a {type(model).__name__} cannot be saved. These can: {', '.join(_KINDS)}."
        )
    if hasattr(model, "get_params") and not any(name.endswith("_") for name in vars(model)):
        raise InputError(f"this {type(model).__name__} is not fitted yet.")
    arrays: list[Any] = []
    manifest = {
        "format": "casehard",
        "version": FORMAT_VERSION,
        "written_by": __version__,
        "model": _encode(model, arrays),
    }
    with atomic_path(path) as partial, zipfile.ZipFile(partial, "w") as archive:
        archive.writestr(zipfile.ZipInfo("manifest.json"), json.dumps(manifest, indent=1))
        for index, array in enumerate(arrays):
            with archive.open(zipfile.ZipInfo(f"{index}.npy"), "w", force_zip64=True) as file:
                np.save(file, array, allow_pickle=False)


def load(path: PathLike) -> Any:
    """Read what `save` wrote. No code from the file runs."""
    with place(path):
        file = existing_file(path, MOST_MEGABYTES)
        try:
            with zipfile.ZipFile(file) as archive:
                if sum(entry.file_size for entry in archive.infolist()) > 1e6 * MOST_MEGABYTES:
                    raise InputError(f"it unpacks to more than {MOST_MEGABYTES} MB.")
                manifest = json.loads(archive.read("manifest.json"))
                if manifest["version"] > FORMAT_VERSION:
                    raise InputError(
                        f"it has format {manifest['version']}, from casehard "
                        f"{manifest['written_by']}; this "
                        f"casehard reads up to format {FORMAT_VERSION}. Upgrade casehard."
                    )
                return _decode(manifest["model"], archive)
        except InputError:
            raise
        except Exception as error:  # damage can surface as nearly any kind
            raise InputError(
                f"this is damaged, or is not a casehard model ({type(error).__name__}: {error})."
            ) from None


def is_saved_model(path: PathLike) -> bool:
    """Workbooks are ZIP files too."""
    if not zipfile.is_zipfile(path):
        return str(path).lower().endswith(".casehard")
    with zipfile.ZipFile(path) as archive:
        return "manifest.json" in archive.namelist()


def _is_kind(value: object) -> bool:
    return type(value).__module__ == f"casehard.{_KINDS.get(type(value).__name__)}"


def _encode(value: Any, arrays: list[Any]) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, np.random.RandomState | np.random.Generator):
        return None  # only the seed of a fit that is over
    if type(value).__module__ == "casehard.experiments.llm.server":
        return None  # a file must not decide where data and keys are sent
    if isinstance(value, np.ndarray) and value.dtype == object:
        return {"strings": value.tolist()}
    if isinstance(value, np.ndarray):
        arrays.append(value)
        return {"array": len(arrays) - 1}
    if _is_kind(value):
        if dataclasses.is_dataclass(value):
            state = {
                field.name: getattr(value, field.name)
                for field in dataclasses.fields(value)
                if field.init
            }
        else:
            state = getattr(value, "_asdict", value.__getstate__)()
        return {
            "kind": type(value).__name__,
            "state": {name: _encode(v, arrays) for name, v in state.items()},
        }
    if isinstance(value, Mapping):
        return {"dict": {name: _encode(entry, arrays) for name, entry in value.items()}}
    if isinstance(value, list | tuple | range):
        items = [_encode(item, arrays) for item in value]
        return items if isinstance(value, list) else {"tuple": items}
    raise InputError(f"the model holds a {type(value).__name__}, which cannot be saved.")


def _decode(value: Any, archive: zipfile.ZipFile) -> Any:
    if isinstance(value, list):
        return [_decode(item, archive) for item in value]
    if not isinstance(value, dict):
        return value
    if "array" in value:
        # Read whole, so that the checksum is tested before the header is believed.
        return np.load(io.BytesIO(archive.read(f"{value['array']}.npy")), allow_pickle=False)
    if "strings" in value:
        return np.array(value["strings"], dtype=object)
    if "tuple" in value:
        return tuple(_decode(value["tuple"], archive))
    state = {
        name: _decode(entry, archive)
        for name, entry in value["dict" if "dict" in value else "state"].items()
    }
    if "dict" in value:
        return state
    if value["kind"] not in _KINDS:
        raise InputError(
            f"it holds a {value['kind']!r}, which this casehard does not know. Upgrade casehard."
        )
    kind = getattr(importlib.import_module(f"casehard.{_KINDS[value['kind']]}"), value["kind"])
    if dataclasses.is_dataclass(kind) or issubclass(kind, tuple):
        return kind(**state)
    model = object.__new__(kind)
    vars(model).update(state)
    return model
