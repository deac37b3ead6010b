"""Users' arrays in the form in which they can be read in place."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._extension import DeviceArray, InputError
from ._labels import DATA_ARRAY, INDEX, expect_plain_types, kind_of, name_of

TYPES = frozenset(
    ["bool", "float32", "float64", "complex64", "complex128"]
    + [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
)
DTYPES = {name: np.dtype(name) for name in TYPES}
NAMES = {dtype: name for name, dtype in DTYPES.items()}  # `dtype.name` is slow.
# A smaller array is copied in microseconds, which spares a compile for each layout.
LEAST_STRIDED_BYTES = 1 << 16
# A subclass of ndarray that has its own version of any of these may compute something else than its elements would.
OPERATORS = [
    "add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "matmul", "and", "or", "xor", "lshift", "rshift",
]
BEHAVIOUR = [
    *(f"__{side}{name}__" for name in OPERATORS for side in ("", "r")),
    *(f"__{name}__" for name in ["eq", "ne", "lt", "le", "gt", "ge", "neg", "abs", "invert"]),
    *["__array_ufunc__", "__array_function__", "sum", "prod", "mean", "std", "var", "min", "max", "dot", "ravel"],
]


def type_name(dtype: Any) -> str:
    name: str = NAMES.get(np.dtype(dtype)) or np.dtype(dtype).name
    if name not in TYPES:
        raise InputError(f"Weft has no type {name}; convert the array with astype")
    return name


def is_array_like(value: Any) -> bool:
    if isinstance(value, (type, bytes, str)):
        return False
    if isinstance(value, list) or any(
        hasattr(value, way) for way in ("__array__", "__array_interface__", "__cuda_array_interface__", "__dlpack__")
    ):
        return True
    try:
        memoryview(value).release()
    except TypeError:
        return False
    return True


def on_device(value: Any) -> DeviceArray | None:
    """The same memory, if that is a device's own."""
    return None if isinstance(value, (np.ndarray, np.generic, list)) else _core.on_device(value)


def on_host(value: Any) -> NDArray[Any]:
    """With its own memory and layout, unless that is a device's."""
    if isinstance(value, np.ndarray):
        return value
    if held := on_device(value):
        return np.asarray(held)
    expect_plain_types(value)
    return np.from_dlpack(value) if hasattr(value, "__dlpack__") else np.asarray(value)


def writable_memory(value: Any) -> NDArray[Any]:
    """The elements of an argument on the host that a function changes. A write to a copy of them would be lost."""
    array = on_host(value)
    if isinstance(value, np.ndarray):
        if not array.flags.writeable:
            raise ValueError("assignment destination is read-only")
        return array
    if kind_of(value) == INDEX or not array.flags.writeable:
        reason = "is read-only"
    elif array.size > 0 and not np.may_share_memory(array, on_host(value)):
        reason = "is a copy"
    else:
        return array
    raise InputError(
        f"the function changes a {name_of(type(value))} in place, but the array that NumPy makes of it {reason}; "
        "pass numpy.array of it, or return the new values"
    )


def as_contiguous(value: Any) -> NDArray[Any]:
    """The same memory, unless it is strided, unaligned, in the other byte order or on a device."""
    if isinstance(value, np.ma.MaskedArray):
        raise InputError("a masked array would lose its mask; fill it first")
    array = np.asarray(on_host(value))
    return np.require(array, np.dtype(type_name(array.dtype)), ["C", "A"])


def to_device(array: Any, device: str = "") -> Any:
    """The array in the memory of a GPU, as a DeviceArray, or as an ndarray for a device that works in the host's.

    It is copied unless it is there. A compiled function uses it in place, and leaves its results there too.
    """
    return _core.to_device(on_device(array) or as_contiguous(array), device)


def is_readable_by_strides(value: Any) -> bool:
    return (
        type(value) is np.ndarray
        and value.nbytes >= LEAST_STRIDED_BYTES
        and value.flags.aligned
        and value.dtype.isnative
        and value.dtype.name in TYPES
        and all(stride % value.itemsize == 0 for stride in value.strides)
    )


def _has_own_operations(value: Any) -> bool:
    kind = type(value)
    if issubclass(kind, np.ndarray):
        return any(getattr(kind, name) is not getattr(np.ndarray, name) for name in BEHAVIOUR)
    # A quantity takes over NumPy's ufuncs, to convert its units.
    return getattr(kind, "__array_ufunc__", None) is not None and (hasattr(value, "units") or hasattr(value, "unit"))


def as_plain_array(value: Any) -> NDArray[Any]:
    """As `as_contiguous`, for an operand of NumPy's operations, which must mean for it what they do for an ndarray."""
    labelled = kind_of(value)
    data = value.data if labelled == DATA_ARRAY else None if labelled else value
    if type(data) is not np.ndarray and not isinstance(value, np.ma.MaskedArray) and _has_own_operations(data):
        name = name_of(type(data))
        raise InputError(f"the operations of a {name} are not those of an array; convert it with numpy.asarray")
    return as_contiguous(value)
