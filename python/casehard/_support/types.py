import os
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

Floats: TypeAlias = np.ndarray[Any, np.dtype[np.float64]]
Integers: TypeAlias = np.ndarray[Any, np.dtype[np.integer[Any]]]
Booleans: TypeAlias = np.ndarray[Any, np.dtype[np.bool_]]
Strings: TypeAlias = np.ndarray[Any, np.dtype[np.str_]]
PathLike: TypeAlias = str | os.PathLike[str]
# Called now and then with the fraction done. An exception from it stops the work.
Progress: TypeAlias = Callable[[float], object] | None
