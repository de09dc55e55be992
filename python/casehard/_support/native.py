"""Loads the fastest compiled module that this processor runs."""

import importlib
import importlib.util
import os
from typing import TYPE_CHECKING

from casehard import _cpu

__all__ = ["AVAILABLE", "INSTRUCTION_SET", "core"]

_MODULES = {
    "baseline": "casehard._core_baseline",
    "x86-64-v3": "casehard._core_v3",
    "x86-64-v4": "casehard._core_v4",
}


def _available(highest: int) -> list[str]:
    return [
        name for name in list(_MODULES)[: highest + 1] if importlib.util.find_spec(_MODULES[name])
    ]


def _choose() -> str:
    cap = os.environ.get("CASEHARD_INSTRUCTION_SET") or "x86-64-v4"
    if cap not in _MODULES:
        raise ImportError(
            f"CASEHARD_INSTRUCTION_SET = {cap!r} is not one of {', '.join(_MODULES)}."
        )
    usable = _available(min(_cpu.level(), list(_MODULES).index(cap)))
    if not usable:
        raise ImportError("This build of casehard has no module for this instruction set.")
    return usable[-1]


AVAILABLE = _available(_cpu.level())
INSTRUCTION_SET = _choose()

if TYPE_CHECKING:
    from casehard import _core as core
else:
    core = importlib.import_module(_MODULES[INSTRUCTION_SET])
