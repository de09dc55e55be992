from functools import cached_property
from typing import Any, TypeVar

import numpy as np

ArrayT = TypeVar("ArrayT", bound=np.ndarray[Any, Any])


class Immutable:
    """Base of frozen dataclasses that normalise their fields and cache what follows from them."""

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
