"""Users' arrays in the form in which they can be read in place."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._core import InputError

TYPES = frozenset(
    ["bool", "float32", "float64", "complex64", "complex128"]
    + [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
)


def type_name(dtype: Any) -> str:
    name: str = np.dtype(dtype).name
    if name not in TYPES:
        raise InputError(f"Weft has no type {name}; convert the array with astype")
    return name


def is_array_like(value: Any) -> bool:
    if isinstance(value, (type, bytes, str)):
        return False
    if isinstance(value, list) or any(
        hasattr(value, way) for way in ("__array__", "__array_interface__", "__dlpack__")
    ):
        return True
    try:
        memoryview(value).release()
    except TypeError:
        return False
    return True


def as_contiguous(value: Any) -> NDArray[Any]:
    """The same memory, unless it is strided, unaligned or in the other byte order."""
    if isinstance(value, np.ma.MaskedArray):
        raise InputError("a masked array would lose its mask; fill it first")
    if hasattr(value, "__dlpack__") and not isinstance(value, np.ndarray):
        value = np.from_dlpack(value)
    array = np.asarray(value)
    return np.require(array, np.dtype(type_name(array.dtype)), ["C", "A"])
