"""Indexing, and the other reads and writes at places that arrays give."""

from collections import deque
from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import _core
from .._array import (
    FUNCTIONS,
    Array,
    Length,
    Operand,
    Shape,
    apply,
    as_array,
    axis_in,
    cast,
    fits_int64,
    lengths_in,
    product_of,
)
from .._broadcasting import broadcastable, take_as_equal
from .._core import InputError
from .._promotion import as_operand, common_type, convert
from .._tracing import current, is_tracing, within_library
from .._windows import Window, keeps_order, makes_views, view_in, window_in
from .registry import Out, like_numpy
from .views import expand_dims, ravel, transpose

__all__ = ["flatnonzero", "nonzero", "scatter_add", "scatter_max", "scatter_min", "take"]

# The edge rules that the modes of numpy.take stand for.
MODES = {"raise": None, "wrap": "wrap", "clip": "clamp"}


def take(
    a: Operand,
    indices: Operand,
    axis: int | None = None,
    out: Out = None,
    mode: str = "raise",
    *,
    edge: str | None = None,
) -> Array:
    """The elements at those places. One out of range is an error, unless there is a mode or an edge rule of `shift`."""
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
    if array._places is None or array._places[0] is not array._node:
        latest = current().latest_places if is_tracing() else deque()
        known = next((places for node, places in latest if _core.surely_same_elements(node, array._node)), None)
        array._places = array._node, apply("flatnonzero", array) if known is None else Array(known._node, known._held)
        latest.appendleft(array._places)
    return array._places[1]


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
        message = "IndexError: a boolean index has the length {}, but its axis has {}"
        fits = apply("equal", own, wanted) | apply("equal", own, 0)  # NumPy takes an empty mask for any axis.
        places[0] = apply("require", places[0], fits, message, [own, wanted])
    return places


def is_whole_mask(x: Array, key: Any) -> bool:
    """Whether the key has a boolean for each element. The places that it picks then need no check."""
    is_mask = isinstance(key, Array) and key.dtype == bool and key.ndim == x.ndim > 0
    return is_mask and all(map(take_as_equal, key.shape, x.shape))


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


def _is_one_position(entry: Any) -> bool:
    if isinstance(entry, Array):
        return entry.ndim == 0 and entry.dtype.kind in "iu" and not entry._value.is_in_fold
    return isinstance(entry, (int, np.integer)) and not isinstance(entry, bool) and fits_int64(int(entry))


def is_basic(key: Any) -> bool:
    """Whether the key has no arrays of indices, so that it gives a view."""
    entries = key if isinstance(key, tuple) else (key,)
    return all(each is None or each is ... or isinstance(each, slice) or _is_one_position(each) for each in entries)


def _narrowed(x: Array, window: Window, key: Any) -> Window:
    entries = list(key) if isinstance(key, tuple) else [key]
    unnamed = x.ndim - sum(each is not None and each is not ... for each in entries)
    if unnamed < 0 or sum(each is ... for each in entries) > 1:
        raise IndexError(f"too many indices for an array of {x.ndim} axes")
    rest = next((k for k, each in enumerate(entries) if each is ...), len(entries))
    entries[rest : rest + 1] = [slice(None)] * unnamed
    axis = 0
    kept: list[int | None] = []
    for each in entries:
        if each is None:
            kept.append(None)
            continue
        if isinstance(each, slice):
            window = window.sliced(axis, each)
            kept.append(axis)
        else:
            window = window.picked(axis, each if isinstance(each, Array) else int(each))
        axis += 1
    return window.rearranged(kept)


def view_of(x: Array, key: Any) -> Array:
    """By a basic key. It is a view even where it is one element, and within Weft's own functions."""
    return view_in(x, _narrowed(x, window_in(x), key))


def _get_item(x: Array, key: Any) -> Array:
    if not is_basic(key):
        result = index(x, key)
        is_leading = isinstance(key, (Array, list)) and keeps_order(x) and keeps_order(as_array(key))
        result = Array(result._node, result._held)
        result._is_row_major = is_leading or result.ndim < 2
        return result
    view = view_of(x, key) if makes_views() else _part_of(x, key)
    has_ellipsis = key is ... or (isinstance(key, tuple) and any(each is ... for each in key))
    return view if view.ndim > 0 or has_ellipsis else Array(view._node, view._held)


def _part_of(x: Array, key: Any) -> Array:
    """As `view_of`, but with no tie to x."""
    return _narrowed(x, Window.over(x.shape), key)(x)


@within_library
def index(x: Array, key: Any) -> Array:
    """By any key, as a copy."""
    if is_whole_mask(x, key):
        return apply("take", apply("ravel", x), flatnonzero(key), 0, "zero")
    x, entries, stand_together = _spelled_out(x, key)
    x = _part_of(x, tuple(each if isinstance(each, slice) else slice(None) for each in entries))
    picked = [axis for axis, each in enumerate(entries) if isinstance(each, Array)]
    if len(picked) <= 1 or all(entries[axis].ndim == 0 for axis in picked):
        for axis in reversed(picked):
            x = take(x, entries[axis], axis)
        return x
    others = [axis for axis in range(x.ndim) if axis not in picked]
    x = apply("gather", transpose(x, picked + others), broadcastable([entries[axis] for axis in picked]))
    new, before = x.ndim - len(others), picked[0] if stand_together else 0
    return transpose(x, [*range(new, new + before), *range(new), *range(new + before, x.ndim)])


def _along_axis(x: Array, indices: Array, axis: int) -> tuple[Array, ...]:
    """The key that takes those positions along one axis, and every position along the others."""
    if indices.ndim != x.ndim:
        raise ValueError("`indices` and the array must have the same number of axes")
    shapes = [[length if k == own else 1 for k, length in enumerate(x.shape)] for own in range(x.ndim)]
    key = [apply("coordinate", shape, own, "int64") for own, shape in enumerate(shapes)]
    key[axis_in(x, axis)] = indices
    return tuple(key)


def take_along_axis(arr: Operand, indices: Operand, axis: int | None = -1) -> Array:
    array = ravel(arr) if axis is None else as_array(arr)
    return index(array, _along_axis(array, as_array(indices), axis or 0))


def argwhere(a: Operand) -> Array:
    return apply("stack", nonzero(a), 1)


def compress(condition: Operand, a: Operand, axis: int | None = None, out: Out = None) -> Array:
    return take(a, flatnonzero(condition), axis)


def extract(condition: Operand, arr: Operand) -> Array:
    return take(arr, flatnonzero(condition))


def unravel_index(indices: Operand, shape: Shape, order: str = "C") -> tuple[Array, ...]:
    lengths, flat = lengths_in(shape), cast(indices, np.int64)
    message = "ValueError: an index is out of bounds for an array of {} elements"
    flat = apply("require", flat, (flat >= 0) & (flat < product_of(lengths)), message, [product_of(lengths)])
    places = []
    for length in lengths[::-1] if order == "C" else lengths:
        places.append(flat % length)
        flat = flat // length
    return tuple(places[::-1] if order == "C" else places)


def ravel_multi_index(multi_index: Any, dims: Shape, mode: str = "raise", order: str = "C") -> Array:
    flat = cast(0, np.int64)
    for given, length in list(zip(multi_index, lengths_in(dims), strict=True))[:: 1 if order == "C" else -1]:
        places = cast(given, np.int64)
        if mode == "raise":
            places = apply("require", places, (places >= 0) & (places < length), "ValueError: invalid entry", [])
        flat = flat * length + (places % length if mode == "wrap" else places.clip(0, length - 1))
    return flat


FUNCTIONS.update({"__getitem__": _get_item, "<along axis>": _along_axis})
like_numpy(globals(), [*__all__, "argwhere", "compress", "extract", "ravel_multi_index", "take_along_axis"])
like_numpy(globals(), ["unravel_index"])
