from collections.abc import Container, Mapping
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from casehard._support.errors import number

ArrayT = TypeVar("ArrayT", bound=np.ndarray[Any, Any])


class Immutable:
    """Base of frozen dataclasses that normalise their fields and cache what follows from them."""

    def _settle_numbers(
        self, ranges: Mapping[str, tuple[Any, ...]], optional: Container[str]
    ) -> None:
        """Checks each field against its range, as `number` takes it. An optional one may be None."""
        for name, span in ranges.items():
            if (value := getattr(self, name)) is not None or name not in optional:
                self._settle(**{name: number(name, value, *span)})

    def _settle(self, **fields: object) -> None:
        vars(self).update(fields)

    def __getstate__(self) -> dict[str, Any]:
        # Caches can be large, and compiled objects do not pickle.
        return {
            name: value
            for name, value in vars(self).items()
            if not isinstance(getattr(type(self), name, None), cached_property)
        }


def read_only(array: ArrayT) -> ArrayT:
    array.setflags(write=False)
    return array
