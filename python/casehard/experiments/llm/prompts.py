"""Editable prompt templates."""

import json
import string
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from casehard._support.errors import InputError, choice, instance, place
from casehard._support.files import existing_file
from casehard._support.types import PathLike

_FOLDER = Path(__file__).parent / "templates"
BUILT_IN = ("general", "bearing")
_SHARED = ("rules", "units", "examples", "form")
_CHOOSING = (*_SHARED, "fixed", "goal", "requirements", "factor", "grid")
_PLACEHOLDERS = {
    "prediction": (*_SHARED, "responses", "queries"),
    "interval": _CHOOSING,
    "value": _CHOOSING,
}


def as_text(value: Any) -> str:
    """JSON, so that a name from a table stays a quoted string and cannot begin a line of the prompt."""
    return (
        json.dumps(value, ensure_ascii=False)
        .replace("\u2028", "\\u2028")
        .replace("\u2029", "\\u2029")
    )


def row_text(row: Mapping[str, Any]) -> str:
    return as_text(
        {name: v if isinstance(v, str) else float(f"{v:.7g}") for name, v in row.items()}
    )


@dataclass(frozen=True)
class Template:
    """`prediction`, `interval` and `value` are the three prompts, with $placeholders."""

    role: str
    rules: Sequence[str]
    units: Mapping[str, str]
    prediction: str
    interval: str
    value: str

    def __post_init__(self) -> None:
        instance("role", self.role, str)
        instance("units", self.units, dict)
        if not isinstance(self.rules, list | tuple):
            raise InputError("rules must be a list of sentences.")
        for name, known in _PLACEHOLDERS.items():
            with place(name):
                for placeholder in string.Template(
                    instance(name, getattr(self, name), str)
                ).get_identifiers():
                    choice("placeholder", placeholder, known)

    @classmethod
    def load(cls, source: PathLike = "general") -> "Template":
        """A built-in name, or a TOML file. What a file leaves out comes from the general template."""
        keys: dict[str, Any] = {"units": {}}
        for name in ("general", source):
            with place(name):
                file = existing_file(_FOLDER / f"{name}.toml" if name in BUILT_IN else name, 1)
                try:
                    keys |= tomllib.loads(file.read_text(encoding="utf-8-sig"))
                except ValueError as error:
                    raise InputError(f"this is not valid TOML in UTF-8: {error}.") from None
                for key in keys:
                    choice("key", key, [field.name for field in fields(cls)])
                template = cls(**keys)
        return template

    def messages(
        self, prompt: str, examples: Iterable[Mapping[str, Any]], **values: str
    ) -> list[dict[str, str]]:
        text = string.Template(getattr(self, prompt)).safe_substitute(
            values,
            rules="\n".join(f"- {rule}" for rule in self.rules),
            units="\n".join(f"- {name}: {unit}" for name, unit in self.units.items())
            or "- as in the names",
            examples="\n".join(map(row_text, examples)),
        )
        # DeepSeek's JSON mode needs this word in the prompt.
        text += "\nAnswer in json." * ("json" not in text)
        return [{"role": "system", "content": self.role}, {"role": "user", "content": text}]
