"""The operations on each element that are not ufuncs."""

import operator
from typing import Any, overload

import numpy as np
from numpy.typing import DTypeLike

from .._array import FUNCTIONS, Array, Number, Operand, apply, as_array, cast, strong
from .._broadcasting import broadcastable
from .._core import InputError
from .._promotion import as_operand, common_type, convert, is_weak, type_of, weak_if_all_are
from .._tracing import decide
from .._windows import Part, keeps_order, through
from .indexing import nonzero
from .keywords import check_casting, check_layout
from .registry import Out, as_they_are, like_numpy
from .ufuncs import arctan2, greater_equal, less_equal, maximum, minimum, positive, rint

__all__ = ["angle", "astype", "clip", "imag", "real", "round", "where"]


def astype(
    x: Operand,
    dtype: DTypeLike,
    order: str = "K",
    casting: str = "unsafe",
    subok: bool = True,
    copy: bool = True,
    *,
    device: str | None = None,
) -> Array:
    """Floats truncate and saturate to integers, with NaN as 0. Integers wrap."""
    array = as_array(x)
    check_layout(order, device)
    check_casting(array.dtype, dtype, casting)
    if not copy and array.dtype == dtype and not array._value.is_weak:
        return array
    result = cast(array, dtype)
    result._is_row_major = order == "C" or (order != "F" and keeps_order(array))
    return result


def _part(name: str, value: Operand) -> Array:
    """That of a Python number is a Python number."""
    if isinstance(value, Number):
        return Number.of(apply(name, +value))
    array = as_array(value)
    if array.dtype.kind == "c" and not array.is_scalar:
        return through(array, Part(name))
    return array if name == "real" and array.dtype.kind != "c" else apply(name, array)


def real(val: Operand) -> Array:
    """The real part."""
    return _part("real", val)


def imag(val: Operand) -> Array:
    """The imaginary part."""
    return _part("imag", val)


def angle(z: Operand, deg: bool = False) -> Array:
    """A complex number's angle, from -pi to pi, or in degrees."""
    array = as_array(z)
    radians = arctan2(imag(array), real(array)) if array.dtype.kind == "c" else arctan2(0, array)
    return radians * (180 / np.pi) if deg else radians


def round(a: Operand, decimals: int = 0, out: Out = None) -> Array:
    """To that many decimals, with ties to even."""
    array, decimals = as_array(a), operator.index(decimals)
    if array.dtype.kind == "c":
        return apply("complex", round(real(array), decimals), round(imag(array), decimals))
    if decimals >= 0 and array.dtype.kind in "iu":
        return array
    if decimals == 0:
        return rint(array)
    if array.dtype == bool:
        raise InputError("round: booleans have no decimals")
    scale = float(f"1e{abs(decimals)}")
    return cast(rint(array * scale) / scale if decimals > 0 else rint(array / scale) * scale, array.dtype)


@overload
def where(condition: Operand) -> tuple[Array, ...]: ...


@overload
def where(condition: Operand, x: Operand, y: Operand) -> Array: ...


def where(condition: Operand, x: Operand | None = None, y: Operand | None = None) -> Any:
    """x where the condition is not zero, and otherwise y. Both are always computed. With neither, it is `nonzero`."""
    if x is None and y is None:
        return nonzero(condition)
    if x is None or y is None:
        raise InputError("where: give both x and y, or neither")
    choices = [as_operand(x), as_operand(y)]
    common = common_type(choices)
    arrays = broadcastable([convert(condition, bool), *(convert(each, common) for each in choices)])
    return weak_if_all_are(apply("where", *arrays), [condition, *choices])


def _bounds_within(limits: "np.iinfo[Any]", low: Any, high: Any) -> list[Any]:
    """A Python int that no element can pass is no bound, even if the type cannot hold it."""
    are_ints = [each is not None and is_weak(each) and type_of(each).kind == "i" for each in (low, high)]
    keeps_type = all(is_int or each is None for is_int, each in zip(are_ints, (low, high)))
    sides = [(int(limits.min), less_equal, "maximum"), (int(limits.max), greater_equal, "minimum")]
    bounds = []
    for bound, is_int, (limit, is_beyond, nearer) in zip((low, high), are_ints, sides):
        if is_int and isinstance(bound, Array) and keeps_type:
            # One compile serves all values, since the limit clips nothing either.
            bound = apply("weaken", apply(nearer, bound, min(limit, 2**63 - 1)))
        elif is_int and decide(is_beyond(bound, limit)._node, "a bound of clip lies outside the type"):
            bound = None
        bounds.append(bound)
    return bounds


def clip(
    a: Operand,
    a_min: Operand | None = None,
    a_max: Operand | None = None,
    out: Out = None,
    *,
    min: Operand | None = None,
    max: Operand | None = None,
    **keywords: Any,
) -> Array:
    """a, kept within the bounds that are given. The further keywords are those of a ufunc, such as `dtype`."""
    if (a_min is not None and min is not None) or (a_max is not None and max is not None):
        raise InputError("clip: a bound is given twice")
    given = (min if a_min is None else a_min, max if a_max is None else a_max)
    array = as_array(a)
    low, high = (None if each is None else as_operand(each) for each in given)
    if array.dtype.kind in "iu":
        low, high = _bounds_within(np.iinfo(array.dtype), low, high)
    if low is None or high is None:
        if low is None and high is None:
            return positive(array, **keywords)
        return maximum(array, low, **keywords) if high is None else minimum(array, high, **keywords)
    operands = [array, low, high]
    if keywords.get("dtype") is None:
        keywords["dtype"] = common_type(operands)
    return weak_if_all_are(minimum(maximum(array, low, **keywords), high, **keywords), operands)


as_they_are(globals(), ["astype", "imag", "real"])
like_numpy(globals(), ["angle", "clip", "round", "where"])
FUNCTIONS.update(around=round)
# NumPy's own makes an array of its first operand, so a Python number there is not weak.
FUNCTIONS["clip"] = lambda a, *bounds, **keywords: clip(strong(a), *bounds, **keywords)
