"""The type in which operands meet. As in NumPy 2, a Python number is weak: it takes the type of the array beside it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ._array import Array, Operand, apply, as_array, assume, cast
from ._core import InputError

DType = np.dtype[Any]

PYTHON_TYPES: dict[type, DType] = {kind: np.dtype(kind) for kind in (bool, int, float, complex)}
KIND_ORDER = {"b": 0, "u": 1, "i": 1, "f": 2, "c": 3}


def as_operand(value: Operand) -> Any:
    """An Array, unless it is a Python number, which may be too large for one until its type is chosen."""
    return value if type(value) in PYTHON_TYPES else as_array(value)


def is_weak(value: Operand) -> bool:
    return value._value.is_weak if isinstance(value, Array) else type(value) in PYTHON_TYPES


def type_of(operand: Any) -> DType:
    return operand.dtype if isinstance(operand, Array) else PYTHON_TYPES[type(operand)]


def common_type(operands: Sequence[Any]) -> DType:
    strong = np.result_type(bool, *(type_of(each) for each in operands if not is_weak(each)))
    weak = np.result_type(bool, *(type_of(each) for each in operands if is_weak(each)))
    if KIND_ORDER[weak.kind] <= KIND_ORDER[strong.kind]:
        return strong
    return np.result_type(strong, np.complex64 if strong.kind == "f" else weak)


def float_type(operands: Sequence[Any]) -> DType:
    """For a function that is defined only on floats: the narrowest that holds each operand."""
    common = common_type(operands)
    if common.kind in "fc":
        return common
    types = [common if is_weak(each) else type_of(each) for each in operands]
    return np.dtype(np.float32 if all(each.itemsize <= 2 for each in types) else np.float64)


def convert(value: Operand, dtype: DTypeLike) -> Array:
    """A cast, in which a Python int must fit the type."""
    wanted = np.dtype(dtype)
    operand = as_operand(value)
    if not is_weak(operand) or type_of(operand).kind != "i":
        return cast(operand, wanted)
    if wanted.kind not in "iu":
        return cast(operand if isinstance(operand, Array) else float(operand), wanted)
    limits = np.iinfo(wanted)
    if not isinstance(operand, Array):
        if not limits.min <= operand <= limits.max:
            raise InputError(f"the integer {operand} is out of range for {wanted}; cast the array to a wider type")
    elif wanted != np.int64:
        whole = cast(operand, np.int64)
        fits = apply("greater_equal", whole, int(limits.min)) & apply("less_equal", whole, int(limits.max))
        operand = assume(whole, fits, f"OverflowError: a Python int is out of range for {wanted}")
    return cast(operand, wanted)


def weak_if_all_are(result: Array, operands: Sequence[Any]) -> Array:
    """Like those of `math`, Weft's own functions make a Python number of Python numbers."""
    return apply("weaken", result) if result.ndim == 0 and all(map(is_weak, operands)) else result
