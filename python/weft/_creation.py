"""Where arrays come from. A length may be an Array, so a shape need not be known until the run."""

import operator

import numpy as np
from numpy.typing import DTypeLike

from ._array import Array, Length, Operand, Shape, apply, as_array, cast, lengths_in, like_numpy
from ._data import type_name
from ._elementwise import maximum, where

__all__ = [
    "arange", "asarray", "coordinate", "full", "full_like", "linspace", "ones", "ones_like", "zeros", "zeros_like",
]


def asarray(x: Operand, dtype: DTypeLike = None) -> Array:
    """Outside `jit` it reads a contiguous array in place when it is computed. Under `jit` it keeps a copy."""
    array = as_array(x)
    return cast(array, array.dtype if dtype is None else dtype)


def full(shape: Shape, fill_value: Operand, dtype: DTypeLike = None) -> Array:
    """The value everywhere."""
    return apply("broadcast_to", asarray(fill_value, dtype), lengths_in(shape))


def zeros(shape: Shape, dtype: DTypeLike = np.float64) -> Array:
    """0 everywhere."""
    return full(shape, 0, dtype)


def ones(shape: Shape, dtype: DTypeLike = np.float64) -> Array:
    """1 everywhere."""
    return full(shape, 1, dtype)


def full_like(x: Operand, fill_value: Operand, dtype: DTypeLike = None) -> Array:
    """The value, in the shape and by default the type of x."""
    array = as_array(x)
    return full(array.shape, fill_value, array.dtype if dtype is None else dtype)


def zeros_like(x: Operand, dtype: DTypeLike = None) -> Array:
    """0, in the shape and by default the type of x."""
    return full_like(x, 0, dtype)


def ones_like(x: Operand, dtype: DTypeLike = None) -> Array:
    """1, in the shape and by default the type of x."""
    return full_like(x, 1, dtype)


def coordinate(shape: Shape, axis: int, dtype: DTypeLike = np.int64) -> Array:
    """Each element's position along one axis of the shape."""
    return apply("coordinate", lengths_in(shape), operator.index(axis), type_name(dtype))


def arange(start: Operand, stop: Operand | None = None, step: Operand = 1, dtype: DTypeLike = None) -> Array:
    """start, start + step, and so on, short of stop. One argument is the stop, from 0."""
    first, end = (0, start) if stop is None else (start, stop)
    if not any(isinstance(each, Array) for each in (first, end, step)):
        numbers = np.arange(first, end, step, dtype)
        if numbers.dtype.kind == "f":
            return as_array(numbers)
        return cast(as_array(first) + coordinate(len(numbers), 0) * step, numbers.dtype)
    if stop is None and as_array(end).dtype.kind in "iu" and isinstance(step, int) and step == 1:
        return coordinate(maximum(end, 0), 0, np.int64 if dtype is None else dtype)
    count = maximum(cast(-((as_array(first) - end) // step), np.int64), 0)
    return asarray(coordinate(count, 0) * step + first, dtype)


def linspace(start: Operand, stop: Operand, num: Length = 50, endpoint: bool = True, dtype: DTypeLike = None) -> Array:
    """That many evenly spaced numbers, of which stop is the last unless `endpoint` is false."""
    places = coordinate(num, 0)
    steps = maximum(num - 1 if endpoint else num, 1)
    return asarray(where(places == steps, stop, places * ((as_array(stop) - start) / steps) + start), dtype)


like_numpy(globals(), ["full_like", "ones_like", "zeros_like"])
