"""Where arrays come from. A length may be an Array, so a shape need not be known until the run."""

import math
import operator
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from .._array import (
    FUNCTIONS,
    Array,
    Length,
    Operand,
    Shape,
    apply,
    as_array,
    assume,
    cast,
    holds_arrays,
    lengths_in,
    strong,
    unfused,
)
from .._broadcasting import broadcastable
from .._core import InputError
from .._data import as_contiguous, is_array_like, type_name
from .._promotion import as_operand, common_type, convert
from .._windows import is_contiguous, makes_views, view_or_copy
from .elementwise import where
from .keywords import check_layout
from .registry import like_numpy
from .ufuncs import ceil, copysign, floor, maximum
from .views import broadcast_to, expand_dims, moveaxis, squeeze

__all__ = [
    "arange", "asarray", "coordinate", "full", "full_like", "linspace", "ones", "ones_like", "zeros", "zeros_like",
]


def asarray(
    a: Operand,
    dtype: DTypeLike | None = None,
    order: str | None = None,
    *,
    device: str | None = None,
    copy: bool | None = None,
) -> Array:
    """Outside `jit` it reads a contiguous array in place when it is computed."""
    if type(a) is Array and not a.is_scalar and not copy and (dtype is None or a.dtype == dtype):
        is_as_asked = order not in ("C", "F") or (order == "C" and makes_views() and is_contiguous(a))
        if is_as_asked or not makes_views():
            return a
        return view_or_copy(a, lambda x: x, False if order == "C" and is_contiguous(a) is False else None)
    return array(a, dtype, order=order, device=device, copy=copy or None)


def array(
    object: Any,
    dtype: DTypeLike | None = None,
    *,
    copy: bool | None = True,
    order: str | None = "K",
    subok: bool = False,
    ndmin: int = 0,
    device: str | None = None,
) -> Array:
    check_layout(order, device)
    a = object
    if isinstance(a, (list, tuple)) and dtype is not None:
        if not holds_arrays(a):
            a = np.asarray(a, dtype)
        elif all(not hasattr(each, "as_array") for each in a):
            a = [array(each, dtype) for each in a]
    if is_array_like(a) and not isinstance(a, (Array, list)):
        a = as_contiguous(a).copy() if copy else as_contiguous(a)
    made = strong(a) if dtype is None else convert(a, dtype)
    return expand_dims(made, range(ndmin - made.ndim))


def copy(a: Operand, order: str = "K", subok: bool = False) -> Array:
    array = strong(a)
    return Array(array._node, array._held)


def full(
    shape: Shape, fill_value: Operand, dtype: DTypeLike | None = None, order: str = "C", *, device: str | None = None
) -> Array:
    """The value everywhere."""
    value, lengths = asarray(fill_value, dtype, order, device=device), lengths_in(shape)
    return broadcast_to(squeeze(value, range(value.ndim - len(lengths))), lengths)


def zeros(shape: Shape, dtype: DTypeLike | None = None, order: str = "C", *, device: str | None = None) -> Array:
    """0 everywhere, by default in float64."""
    return full(shape, 0.0, dtype, order, device=device)


def ones(shape: Shape, dtype: DTypeLike | None = None, order: str = "C", *, device: str | None = None) -> Array:
    """1 everywhere, by default in float64."""
    return full(shape, 1.0, dtype, order, device=device)


def full_like(
    a: Operand,
    fill_value: Operand,
    dtype: DTypeLike | None = None,
    order: str = "K",
    subok: bool = True,
    shape: Shape | None = None,
    *,
    device: str | None = None,
) -> Array:
    """The value, by default in the shape and the type of a."""
    array = as_array(a)
    wanted = array.dtype if dtype is None else dtype
    return full(array.shape if shape is None else shape, fill_value, wanted, order, device=device)


def zeros_like(
    a: Operand,
    dtype: DTypeLike | None = None,
    order: str = "K",
    subok: bool = True,
    shape: Shape | None = None,
    *,
    device: str | None = None,
) -> Array:
    """0, by default in the shape and the type of a."""
    return full_like(a, 0, dtype, order, subok, shape, device=device)


def ones_like(
    a: Operand,
    dtype: DTypeLike | None = None,
    order: str = "K",
    subok: bool = True,
    shape: Shape | None = None,
    *,
    device: str | None = None,
) -> Array:
    """1, by default in the shape and the type of a."""
    return full_like(a, 1, dtype, order, subok, shape, device=device)


def coordinate(shape: Shape, axis: int, dtype: DTypeLike = np.int64) -> Array:
    """Each element's position along one axis of the shape."""
    return apply("coordinate", lengths_in(shape), operator.index(axis), type_name(dtype))


def _count_of_steps(span: Any, step: Any) -> Length:
    """The ceiling of span / step in float64, as NumPy counts them."""
    message = "arange: the number of elements is not finite, or is too large"
    quotient = span / step
    if not isinstance(quotient, Array):
        if not abs(quotient) < 2**63:
            raise InputError(message)
        # A quotient that has underflowed still stands for a part of one step.
        return int(span != 0 and math.copysign(1, quotient) > 0) if quotient == 0 else max(math.ceil(quotient), 0)
    steps = cast(quotient, np.float64)
    count = where(steps == 0, (copysign(1, steps) > 0) & (span != 0), maximum(ceil(steps), 0))
    return cast(assume(count, abs(steps) < 2.0**63, message), np.int64)


def arange(
    start: Operand | None = None,
    stop: Operand | None = None,
    step: Operand | None = None,
    dtype: DTypeLike | None = None,
    *,
    device: str | None = None,
) -> Array:
    """start, start + step, and so on, short of stop. One argument is the stop, from 0."""
    check_layout(device=device)
    if start is None and stop is None:
        raise TypeError("arange needs a stop")
    given: list[Any] = [0, start, step] if stop is None else [0 if start is None else start, stop, step]
    is_plain_count = type(given[0]) is int and given[0] == 0 and step is None
    first, end, stride = [*given[:2], 1 if step is None else step]
    bounds = [as_array(each) for each in (first, end, stride)]
    if any(each.ndim > 0 or each.dtype.kind == "c" for each in bounds):
        raise InputError("arange: start, stop and step must be single real numbers")
    wanted = np.result_type(np.int64, *(each.dtype for each in bounds)) if dtype is None else np.dtype(dtype)
    if wanted.kind == "b":
        raise InputError("arange is not defined on bool")
    if is_plain_count and bounds[1].dtype.kind in "iu":
        return cast(coordinate(maximum(end, 0), 0), wanted)
    places = coordinate(_count_of_steps(end - first, stride), 0)
    # NumPy rounds the first two elements to the type, and repeats the difference between them.
    head, second = convert(first, wanted), cast(first + stride, wanted)
    if wanted.kind in "iu":
        return head + cast(places, wanted) * (second - head)
    part = cast(places, head.real.dtype) * (second - head).real
    return where(places == 0, head, where(places == 1, second, head + unfused(part)))


def linspace(
    start: Operand,
    stop: Operand,
    num: Length = 50,
    endpoint: bool = True,
    retstep: bool = False,
    dtype: DTypeLike | None = None,
    axis: int = 0,
    *,
    device: str | None = None,
) -> Any:
    """That many evenly spaced numbers, of which stop is the last unless `endpoint` is false.

    Integers are rounded down. With `retstep` it gives the spacing too.
    """
    check_layout(device=device)
    bounds = [as_operand(start), as_operand(stop)]
    inexact = common_type([*bounds, 0.0])
    first, last = broadcastable([convert(each, inexact) for each in bounds])
    span = last - first
    (count,) = lengths_in([num])
    steps = strong(count) - 1 if endpoint else strong(count)
    places = coordinate([count, *[1] * span.ndim], 0)
    divisor = cast(maximum(steps, 1), inexact)
    step = span / divisor
    # The step of a very short span may have underflowed.
    has_underflowed = apply("any", expand_dims(step == 0, 0), list(range(step.ndim + 1)))
    offsets = where(has_underflowed, cast(places, inexact) / divisor * span, cast(places, inexact) * step)
    numbers = where((places == steps) & (steps > 0), last, offsets + first)
    if dtype is not None:
        numbers = cast(floor(numbers) if np.dtype(dtype).kind in "iu" else numbers, dtype)
    numbers = moveaxis(numbers, 0, axis)
    return (numbers, where(steps > 0, step, math.nan)) if retstep else numbers


def _array(object: Any, dtype: DTypeLike | None = None, **keywords: Any) -> Array:
    shares = not keywords.get("copy", True) and not keywords.get("ndmin")
    return asarray(object, dtype, keywords.get("order")) if shares else array(object, dtype, **keywords)


like_numpy(globals(), [*(name for name in __all__ if name != "asarray"), "array", "copy"])
# What NumPy leaves as it finds it is 0 here.
FUNCTIONS.update(empty=zeros, ndarray=zeros, empty_like=zeros_like, array=_array, asarray=asarray, asanyarray=asarray)
FUNCTIONS["ascontiguousarray"] = lambda a, dtype=None: FUNCTIONS["atleast_1d"](asarray(a, dtype, "C"))
FUNCTIONS["asfortranarray"] = lambda a, dtype=None: FUNCTIONS["atleast_1d"](asarray(a, dtype, "F"))
FUNCTIONS["fromiter"] = lambda iter, dtype, count=-1: array(
    iter if isinstance(iter, list) else list(iter), dtype
)[: None if count < 0 else count]
