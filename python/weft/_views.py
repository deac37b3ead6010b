"""Operations that move elements about. As a rule they cost no pass through memory."""

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from ._array import FUNCTIONS, Array, Axis, Length, Operand, Shape, apply, as_array, axis_in, lengths_in, like_numpy
from ._core import InputError

__all__ = [
    "broadcast_to", "concatenate", "diff", "expand_dims", "flatnonzero", "flip", "moveaxis", "nonzero", "ravel",
    "reshape", "roll", "scatter_add", "scatter_max", "scatter_min", "squeeze", "stack", "swapaxes", "take", "transpose",
]


def axes_in(x: Array, axis: Axis) -> list[int]:
    """None stands for all."""
    if axis is None:
        return list(range(x.ndim))
    return [axis_in(x, each) for each in (axis if isinstance(axis, Sequence) else [axis])]


def reshape(x: Operand, shape: Shape) -> Array:
    """The same elements in row-major order. One length may be -1, for whatever is left."""
    return apply("reshape", as_array(x), lengths_in(shape))


def ravel(x: Operand) -> Array:
    """The elements as a vector, in row-major order."""
    return apply("ravel", as_array(x))


def expand_dims(x: Operand, axis: int) -> Array:
    """Adds an axis of length 1."""
    return apply("expand_dims", as_array(x), operator.index(axis))


def squeeze(x: Operand, axis: Axis = None) -> Array:
    """Removes those axes of length 1, or all of them."""
    array = as_array(x)
    is_single = [isinstance(length, int) and length == 1 for length in array.shape]
    axes = [each for each in axes_in(array, axis) if axis is not None or is_single[each]]
    if not all(is_single[each] for each in axes):
        raise InputError("squeeze: an axis is longer than 1")
    return reshape(array, [length for k, length in enumerate(array.shape) if k not in axes])


def broadcast_to(x: Operand, shape: Shape) -> Array:
    """Repeats x along new axes, and along those of length 1."""
    return apply("broadcast_to", as_array(x), lengths_in(shape))


def transpose(x: Operand, axes: Sequence[int] | None = None) -> Array:
    """Axis k of the result is axis `axes[k]` of x. By default they are reversed."""
    array = as_array(x)
    return apply("transpose", array, [] if axes is None else axes_in(array, axes))


def swapaxes(x: Operand, axis1: int, axis2: int) -> Array:
    """Exchanges two axes."""
    array = as_array(x)
    a, b = axis_in(array, axis1), axis_in(array, axis2)
    return transpose(array, [{a: b, b: a}.get(k, k) for k in range(array.ndim)])


def moveaxis(x: Operand, source: int, destination: int) -> Array:
    """Moves one axis, and leaves the others in their order."""
    array = as_array(x)
    order = list(range(array.ndim))
    order.insert(axis_in(array, destination), order.pop(axis_in(array, source)))
    return transpose(array, order)


def flip(x: Operand, axis: Axis = None) -> Array:
    """Reverses those axes, or all."""
    array = as_array(x)
    for each in axes_in(array, axis):
        array = apply("slice", array, each, None, None, -1)
    return array


def roll(x: Operand, shift: Length, axis: int | None = None) -> Array:
    """Moves the elements forward, round the end. With no axis, those of the flattened array."""
    array = as_array(x)
    if axis is None:
        return reshape(roll(ravel(array), shift, 0), array.shape)
    return apply("shift", array, shift, axis_in(array, axis), "wrap")


def diff(x: Operand, n: int = 1, axis: int = -1) -> Array:
    """Each element less the one before it, n times over."""
    array = as_array(x)
    along = axis_in(array, axis)
    for _ in range(n):
        later, earlier = apply("slice", array, along, 1, None, 1), apply("slice", array, along, None, -1, 1)
        array = later != earlier if array.dtype == bool else later - earlier
    return array


def stack(arrays: Sequence[Operand], axis: int = 0) -> Array:
    """Joins arrays along a new axis."""
    return apply("stack", [as_array(each) for each in arrays], operator.index(axis))


def concatenate(arrays: Sequence[Operand], axis: int = 0) -> Array:
    """Joins arrays along an axis that they have."""
    return apply("concatenate", [as_array(each) for each in arrays], operator.index(axis))


def take(x: Operand, indices: Operand, axis: int | None = None, *, edge: str | None = None) -> Array:
    """The elements at those places. One out of range is an error, unless there is an edge rule, as for `shift`."""
    array = ravel(x) if axis is None else as_array(x)
    return apply("take", array, as_array(indices), axis_in(array, axis or 0), edge)


def flatnonzero(x: Operand) -> Array:
    """The places in the flattened array that are not zero."""
    return apply("flatnonzero", as_array(x))


def nonzero(x: Operand) -> tuple[Array, ...]:
    """For each axis, the places of the elements that are not zero."""
    array = as_array(x)
    flat = flatnonzero(array)
    places = []
    for length in reversed(array.shape[1:]):
        places.append(flat % length)
        flat = flat // length
    return (flat, *reversed(places))


def scatter_add(base: Operand, indices: Operand, values: Operand) -> Array:
    """The vector `base` with each value added at the index beside it, as by `numpy.add.at`."""
    return apply("scatter_add", as_array(base), as_array(indices), as_array(values))


def scatter_min(base: Operand, indices: Operand, values: Operand) -> Array:
    """As `scatter_add`, but keeping the least."""
    return apply("scatter_min", as_array(base), as_array(indices), as_array(values))


def scatter_max(base: Operand, indices: Operand, values: Operand) -> Array:
    """As `scatter_add`, but keeping the greatest."""
    return apply("scatter_max", as_array(base), as_array(indices), as_array(values))


def _check_mask(mask: Array, lengths: Sequence[Length]) -> list[Array]:
    places = list(nonzero(mask))
    for own, wanted in zip(mask.shape, lengths):
        message = "a boolean index has the length {}, but its axis has {}"
        places[0] = apply("require", places[0], as_array(own) == wanted, message, [own, wanted])
    return places


def _spelled_out(x: Array, key: Any) -> tuple[list[Any], bool]:
    """An entry for each axis and each new one, and whether the index arrays stand together."""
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
    entries: list[Any] = []
    for each in given if any(each is Ellipsis for each in given) else [*given, Ellipsis]:
        if each is Ellipsis:
            entries += [slice(None)] * (x.ndim - used)
        elif isinstance(each, Array) and each.dtype == bool:
            entries += _check_mask(each, x.shape[sum(entry is not None for entry in entries) :])
        else:
            entries.append(each)
    return entries, not places or places[-1] - places[0] < len(places)


def _as_index(value: Any) -> Array:
    index = as_array(np.zeros(0, np.int64) if isinstance(value, list) and not value else value)
    if index.dtype.kind not in "iub" or (index.dtype == bool and index.ndim == 0):
        raise IndexError("an index must be an integer, a slice, None, ..., or an array of integers or booleans")
    return index


def _index(x: Array, key: Any) -> Array:
    entries, stand_together = _spelled_out(x, key)
    for axis, each in enumerate(entries):
        if each is None:
            x = expand_dims(x, axis)
        elif isinstance(each, slice) and not (each.start is None and each.stop is None and each.step is None):
            x = apply("slice", x, axis, each.start, each.stop, 1 if each.step is None else operator.index(each.step))
    picked = [axis for axis, each in enumerate(entries) if isinstance(each, Array)]
    if len(picked) <= 1 or all(entries[axis].ndim == 0 for axis in picked):
        for axis in reversed(picked):
            x = take(x, entries[axis], axis)
        return x
    others = [axis for axis in range(x.ndim) if axis not in picked]
    x = apply("gather", transpose(x, picked + others), [entries[axis] for axis in picked])
    new, before = x.ndim - len(others), picked[0] if stand_together else 0
    return transpose(x, [*range(new, new + before), *range(new), *range(new + before, x.ndim)])


FUNCTIONS["__getitem__"] = _index
FUNCTIONS.update(shape=lambda x: x.shape, ndim=lambda x: x.ndim, size=lambda x: x.size, copy=as_array)
like_numpy(globals(), __all__)
