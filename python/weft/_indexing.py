"""Indexing, and the other reads and writes at places that arrays give."""

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from ._array import FUNCTIONS, Array, Length, Operand, apply, as_array, axis_in, cast, fits_int64, like_numpy
from ._broadcasting import broadcastable
from ._core import InputError
from ._keywords import check_out
from ._promotion import as_operand, common_type, convert
from ._views import expand_dims, ravel, transpose

__all__ = ["flatnonzero", "nonzero", "scatter_add", "scatter_max", "scatter_min", "take"]

FAR = 2**60
# The edge rules that the modes of numpy.take stand for.
MODES = {"raise": None, "wrap": "wrap", "clip": "clamp"}


def take(
    a: Operand,
    indices: Operand,
    axis: int | None = None,
    out: None = None,
    mode: str = "raise",
    *,
    edge: str | None = None,
) -> Array:
    """The elements at those places. One out of range is an error, unless there is a mode or an edge rule of `shift`."""
    check_out(out)
    if mode not in MODES:
        raise InputError(f"take: the mode must be 'raise', 'wrap' or 'clip', not {mode!r}")
    array = as_array(a)
    array = ravel(array) if axis is None or array.ndim == 0 else array
    places = as_array(np.zeros(0, np.int64) if isinstance(indices, (list, tuple)) and not indices else indices)
    places = cast(places, np.int64) if places.dtype == bool or mode != "raise" else places
    return apply("take", array, places, axis_in(array, 0 if axis is None else axis), edge or MODES[mode])


def flatnonzero(a: Operand) -> Array:
    """The places in the flattened array that are not zero."""
    array = as_array(a)
    # They are found once, so that the lengths of x[mask] and y[mask] are known to be equal.
    if array._places is None:
        array._places = apply("flatnonzero", array)
    return array._places


def nonzero(a: Operand) -> tuple[Array, ...]:
    """For each axis, the places of the elements that are not zero."""
    array = as_array(a)
    if array.ndim == 0:
        raise InputError("nonzero: the array has no axes")
    flat = flatnonzero(array)
    places = []
    for length in reversed(array.shape[1:]):
        places.append(flat % length)
        flat = flat // length
    return (flat, *reversed(places))


def _scatter(name: str, base: Operand, indices: Operand, values: Operand) -> Array:
    vector, operand = as_array(base), as_operand(values)
    amounts = convert(operand, common_type([vector, operand]))
    return apply(name, vector, *broadcastable([as_array(indices), amounts]))


def scatter_add(base: Operand, indices: Operand, values: Operand) -> Array:
    """The vector `base` with each value added at the index beside it, as by `numpy.add.at`."""
    return _scatter("scatter_add", base, indices, values)


def scatter_min(base: Operand, indices: Operand, values: Operand) -> Array:
    """As `scatter_add`, but keeping the least."""
    return _scatter("scatter_min", base, indices, values)


def scatter_max(base: Operand, indices: Operand, values: Operand) -> Array:
    """As `scatter_add`, but keeping the greatest."""
    return _scatter("scatter_max", base, indices, values)


def _check_mask(mask: Array, lengths: Sequence[Length]) -> list[Array]:
    places = list(nonzero(mask))
    for own, wanted in zip(mask.shape, lengths):
        message = "a boolean index has the length {}, but its axis has {}"
        fits = apply("equal", own, wanted) | apply("equal", own, 0)  # NumPy takes an empty mask for any axis.
        places[0] = apply("require", places[0], fits, message, [own, wanted])
    return places


def _spelled_out(x: Array, key: Any) -> tuple[Array, list[Any], bool]:
    """x with its new axes, a slice or an array of integers for each axis, and whether the arrays stand together."""
    given = [
        each if each is None or each is Ellipsis or isinstance(each, slice) else _as_index(each)
        for each in (key if isinstance(key, tuple) else (key,))
    ]
    used = sum(
        (each.ndim if each.dtype == bool else 1) if isinstance(each, Array) else isinstance(each, slice)
        for each in given
    )
    if used > x.ndim or sum(each is Ellipsis for each in given) > 1:
        raise IndexError(f"too many indices for an array of {x.ndim} axes")
    places = [k for k, each in enumerate(given) if isinstance(each, Array)]
    unnamed = x.ndim - used
    entries: list[Any] = []
    for each in given if any(each is Ellipsis for each in given) else [*given, Ellipsis]:
        if each is Ellipsis:
            entries += [slice(None)] * unnamed
        elif each is None:
            x = expand_dims(x, len(entries))
            entries.append(slice(None))
        elif isinstance(each, Array) and each.dtype == bool and each.ndim == 0:
            x = expand_dims(x, len(entries))  # One boolean is a mask for a new axis.
            entries.append(flatnonzero(each))
        elif isinstance(each, Array) and each.dtype == bool:
            entries += _check_mask(each, x.shape[len(entries) :])
        else:
            entries.append(each)
    return x, entries, not places or places[-1] - places[0] < len(places)


def _as_index(value: Any) -> Array:
    if type(value) is int and not fits_int64(value):
        raise IndexError(f"the index {value} is out of range")
    index = as_array(np.zeros(0, np.int64) if isinstance(value, list) and not value else value)
    if index.dtype.kind not in "iub":
        raise IndexError("an index must be an integer, a slice, None, ..., or an array of integers or booleans")
    return index


def _bounds_of(part: slice) -> list[Length | None]:
    """Start, stop and step. Beyond the length of any array all mean the same, so they are kept clear of overflow."""

    def near(bound: Any) -> Length:
        if not isinstance(bound, Array):
            return max(-FAR, min(operator.index(bound), FAR))
        return apply("minimum", bound, FAR) if bound.dtype == np.uint64 else cast(_as_whole(bound), np.int64)

    step = 1 if part.step is None else near(operator.index(part.step))
    return [*(None if each is None else near(each) for each in (part.start, part.stop)), step]


def _as_whole(bound: Array) -> Array:
    if bound.dtype.kind not in "biu" or bound.ndim > 0:
        raise TypeError("a bound of a slice must be one integer")
    return bound


def _index(x: Array, key: Any) -> Array:
    x, entries, stand_together = _spelled_out(x, key)
    for axis, each in enumerate(entries):
        if isinstance(each, slice) and not (each.start is None and each.stop is None and each.step is None):
            x = apply("slice", x, axis, *_bounds_of(each))
    picked = [axis for axis, each in enumerate(entries) if isinstance(each, Array)]
    if len(picked) <= 1 or all(entries[axis].ndim == 0 for axis in picked):
        for axis in reversed(picked):
            x = take(x, entries[axis], axis)
        return x
    others = [axis for axis in range(x.ndim) if axis not in picked]
    x = apply("gather", transpose(x, picked + others), broadcastable([entries[axis] for axis in picked]))
    new, before = x.ndim - len(others), picked[0] if stand_together else 0
    return transpose(x, [*range(new, new + before), *range(new), *range(new + before, x.ndim)])


FUNCTIONS["__getitem__"] = _index
like_numpy(globals(), __all__)
