"""Turning what callers give into what the engine takes, and its arrays into theirs."""

import json
import operator
import os
import sys
from collections.abc import Callable, Mapping
from typing import Any, SupportsIndex

import numpy as np

# A NumPy array or a list; or an array of CuPy, PyTorch or JAX, whose answers are of its own kind.
AnyArray = Any
Adopt = Callable[[Any], AnyArray]

ON_A_CARD = (2, 13)  # DLPack's codes for CUDA memory, plain and managed
READ_IN_PLACE = tuple(map(np.dtype, (np.float64, np.float32, np.int64, np.int32)))
ADOPTERS: dict[type, Adopt] = {}  # by the class of the caller's array


def unchanged(result: Any) -> AnyArray:
    return result


def take(values: AnyArray, name: str) -> tuple[Any, Adopt]:
    """An array for the engine, and the function that makes its results of the caller's kind."""
    if type(values) is not np.ndarray:
        if hasattr(values, "__dlpack_device__") and values.__dlpack_device__()[0] in ON_A_CARD:
            return values, ADOPTERS.get(type(values)) or adopter_for(values)
        if np.ma.is_masked(values):
            raise ValueError(f"{name} has masked entries. Fill them in.")
        try:
            values = np.asarray(values)
        except ValueError as error:
            raise ValueError(f"{name} is not an array: its rows differ in length.") from error
    if values.dtype not in READ_IN_PLACE or not values.flags.aligned:
        if values.dtype.kind not in "iuf":
            raise TypeError(f"{name} holds neither integers nor floating-point numbers.")
        values = values.astype(np.float64)
    return values, unchanged


def adopter_for(array: Any) -> Adopt:
    if hasattr(array, "__array_namespace__"):
        library = array.__array_namespace__()
    else:
        # The class may be a user's, derived from the library's.
        modules = (sys.modules[kind.__module__.partition(".")[0]] for kind in type(array).__mro__)
        library = next(module for module in modules if hasattr(module, "from_dlpack"))
    return ADOPTERS.setdefault(type(array), library.from_dlpack)


def whole(value: SupportsIndex | float, name: str, least: int, most: int = 2**31 - 1) -> int:
    """As in YAML, 1e6 serves as a count."""
    expected = f"{name}: found {value!r}; give a whole number from {least} to {most}"
    try:
        is_whole_float = isinstance(value, float) and value.is_integer()
        number = int(value) if is_whole_float else operator.index(value)  # type: ignore[arg-type]
    except TypeError:
        raise TypeError(expected) from None
    if not least <= number <= most:
        raise ValueError(expected)
    return number


def as_yaml(settings: object) -> str:
    """JSON is YAML too."""

    def plain(value: Any) -> object:
        if isinstance(value, Mapping):
            return dict(value)
        if isinstance(value, os.PathLike):
            return os.fspath(value)
        if isinstance(value, np.floating):
            return float(value)
        if hasattr(value, "tolist"):
            return value.tolist()
        raise TypeError(f"a setting cannot be a {type(value).__name__}")

    return json.dumps(settings, default=plain, ensure_ascii=False)
