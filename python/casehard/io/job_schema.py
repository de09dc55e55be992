"""The shape of a job file. The objects that it describes check their own values."""

import tomllib
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from casehard._support.errors import InputError, place, unknown
from casehard.io.text import read_text


def known_keys(table: dict[str, Any], known: Any) -> dict[str, Any]:
    """With each key spelt as in `known`, whatever its letter case."""
    spelling = {name.lower(): name for name in known}
    renamed = {}
    for key, value in table.items():
        if (name := spelling.get(key.lower().replace("-", "_"))) is None:
            raise unknown("key", key, known)
        if name in renamed:
            raise InputError(f"{name} is given twice.")
        renamed[name] = value
    return renamed


class Keys(BaseModel):
    model_config = ConfigDict(strict=True, frozen=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _spell_keys(cls, table: Any) -> Any:
        return known_keys(table, cls.model_fields) if isinstance(table, dict) else table

    def given(self, *skipped: str) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.model_fields_set if name not in skipped}

    def one_of(self, *names: str) -> tuple[str, Any]:
        present = [name for name in names if getattr(self, name) is not None]
        if len(present) != 1:
            raise InputError(f"give exactly one of {', '.join(names)}.")
        return present[0], getattr(self, present[0])


class StageKeys(Keys):
    celsius: float | None = None
    fahrenheit: float | None = None
    kelvin: float | None = None
    hours: float | None = None
    minutes: float | None = None
    seconds: float | None = None
    potential: float | None = None
    kind: str = "gas"
    ramp: bool = False
    flux: float | None = None


class RecipeFileKeys(Keys):
    file: str
    format: str | None = None
    sheet: str | None = None
    columns: dict[str, str] | None = None
    max_gap_minutes: float | None = None


class CaseKeys(Keys):
    at_carbon: float | None = None
    at_hardness: float | None = None
    sites: list[str] | None = None
    units: str | None = None
    stock: Any = 0.0
    measured_depth: float | None = None
    measured_surface_carbon: float | None = None
    measured_file: str | None = None
    measured_columns: dict[str, str | list[str]] | None = None


class JobKeys(Keys):
    title: str = ""
    steel: Any
    part: dict[str, Any]
    kinetics: dict[str, Any] = {}
    stage: list[StageKeys] | None = None
    recipe: RecipeFileKeys | None = None
    case: CaseKeys | None = None
    calibration: str | None = None
    quench: dict[str, Any] | None = None
    temper: dict[str, Any] | None = None
    spec: dict[str, Any] | None = None
    furnace: dict[str, Any] | None = None
    tolerances: dict[str, Any] | None = None
    sweep: dict[str, Any] = {}
    window: dict[str, Any] = {}


KeysT = TypeVar("KeysT", bound=Keys)


def read_keys(file: Path, schema: type[KeysT]) -> KeysT:
    try:
        return schema.model_validate(tomllib.loads(read_text(file)))
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f"this is not valid TOML: {error}. Text needs straight quotes, and numbers a "
            "decimal point."
        ) from None
    except RecursionError:
        raise InputError("values are nested too deeply.") from None
    except ValidationError as invalid:
        fault = invalid.errors()[0]
    path = list(fault["loc"])
    if fault["type"] == "value_error":
        message = str(fault["ctx"]["error"])
    elif fault["type"] == "missing":
        message = f"{path.pop()} is missing."
        message += " It must stand above the first [table]." * (fault["loc"] == ("steel",))
    elif fault["type"] == "list_type" and isinstance(fault["input"], dict):
        message = f"write [[{path.pop()}]], with double brackets, above each one."
    else:
        wanted = (
            "a table"
            if fault["type"] in ("model_type", "dict_type")
            else fault["msg"].split(" be ")[-1]
        )
        key = path.pop() if isinstance(path[-1], str) else "the entry"
        message = f"{key} = {str(fault['input'])[:60]!r} must be {wanted}."
    if not path:
        raise InputError(message)
    with place(" ".join(str(step + 1 if isinstance(step, int) else step) for step in path)):
        raise InputError(message)
