"""New arrays from the elements of others: joined, repeated, padded or moved round."""

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from .._array import (
    FUNCTIONS,
    Array,
    Axis,
    Length,
    Operand,
    Shape,
    apply,
    as_array,
    axis_in,
    cast,
    is_constant,
    lengths_in,
    listed,
    strong,
)
from .._core import InputError
from .._promotion import as_operand, common_type, convert
from .._tracing import cannot_compile
from .keywords import check_casting
from .registry import Out, like_numpy
from .views import broadcast_to, expand_dims, ravel

__all__ = ["concatenate", "diff", "roll", "stack"]

# The edge rules that the modes of numpy.pad stand for.
EDGES = {"edge": "clamp", "wrap": "wrap", "reflect": "mirror"}


def roll(a: Operand, shift: Length | Sequence[Length], axis: Axis = None) -> Array:
    """Moves the elements forward, round the end, along each axis by its shift. With no axis, in the flattened array."""
    array = as_array(a)
    if axis is None:
        return apply("reshape", roll(ravel(array), shift, 0), array.shape)
    shifts, axes = listed(shift), [axis_in(array, each) for each in listed(axis)]
    if len(shifts) != len(axes) and 1 not in (len(shifts), len(axes)):
        raise InputError(f"roll: there are {len(shifts)} shifts for {len(axes)} axes")
    for offset, along in zip(shifts * len(axes) if len(shifts) == 1 else shifts, axes * len(shifts)):
        array = apply("shift", array, _within_reach(offset, array.shape[along]), along, "wrap")
    return array


def _within_reach(offset: Any, length: Length) -> Length:
    """The same shift round an axis, but near enough for the language's arithmetic on positions."""
    if isinstance(offset, Array):
        return apply("remainder", cast(offset, np.int64), length)
    whole = int(offset)
    return whole if abs(whole) < 2**60 else whole % (operator.index(length) or 1)


def diff(
    a: Operand, n: int = 1, axis: int = -1, prepend: Operand | None = None, append: Operand | None = None
) -> Array:
    """Each element less the one before it, n times over, once any further values are joined to the ends."""
    array, order = as_array(a), operator.index(n)
    if order < 0:
        raise InputError(f"diff: the order {order} is negative")
    if order == 0:
        return array
    along = axis_in(array, axis)
    if prepend is not None or append is not None:
        slab = [1 if k == along else length for k, length in enumerate(array.shape)]
        parts = [strong(each) for each in (prepend, array, append) if each is not None]
        array = concatenate([broadcast_to(each, slab) if each.ndim == 0 else each for each in parts], along)
    for _ in range(order):
        later, earlier = (array[(*[slice(None)] * along, part)] for part in (slice(1, None), slice(-1)))
        array = apply("not_equal" if array.dtype == bool else "subtract", later, earlier)
    return array


def _in_one_type(name: str, parts: Sequence[Any], dtype: DTypeLike | None, casting: str) -> list[Array]:
    if not parts:
        raise InputError(f"{name}: there are no arrays to join")
    wanted = common_type(parts) if dtype is None else dtype
    for each in parts if dtype is not None or casting != "same_kind" else []:
        check_casting(as_array(each).dtype, wanted, casting)
    return [convert(each, wanted) for each in parts]


def stack(
    arrays: Sequence[Operand],
    axis: int = 0,
    out: Out = None,
    *,
    dtype: DTypeLike | None = None,
    casting: str = "same_kind",
) -> Array:
    """Joins arrays of one shape along a new axis."""
    first, *others = _in_one_type("stack", [strong(each) for each in arrays], dtype, casting)
    shape = first.shape
    return apply("stack", [first, *(_of_shape(each, shape) for each in others)], operator.index(axis))


def _of_shape(part: Array, shape: Sequence[Length]) -> Array:
    """The language's `stack` broadcasts. It checks all other lengths, so those of 1 are left to be checked here."""
    message = "stack: the arrays must have one shape, but "
    if part.ndim != len(shape):
        raise InputError(f"{message}have {len(shape)} and {part.ndim} axes")
    for lengths in zip(shape, part.shape):
        if sum(isinstance(each, int) and each == 1 for each in lengths) == 1:
            part = apply("require", part, apply("equal", *lengths), message + "have the lengths {} and {}", lengths)
            part = apply("reshape", part, shape)
    return part


def concatenate(
    arrays: Sequence[Operand],
    axis: int | None = 0,
    out: Out = None,
    *,
    dtype: DTypeLike | None = None,
    casting: str = "same_kind",
) -> Array:
    """Joins arrays along an axis that they have. With the axis None they are first flattened."""
    parts = _in_one_type("concatenate", [as_operand(each) for each in arrays], dtype, casting)
    if axis is None:
        return apply("concatenate", [ravel(each) for each in parts], 0)
    return apply("concatenate", parts, operator.index(axis))


def vstack(tup: Sequence[Operand], *, dtype: DTypeLike | None = None, casting: str = "same_kind") -> Array:
    return concatenate([FUNCTIONS["atleast_2d"](each) for each in tup], 0, dtype=dtype, casting=casting)


def hstack(tup: Sequence[Operand], *, dtype: DTypeLike | None = None, casting: str = "same_kind") -> Array:
    parts = [FUNCTIONS["atleast_1d"](each) for each in tup]
    return concatenate(parts, 0 if parts and parts[0].ndim == 1 else 1, dtype=dtype, casting=casting)


def dstack(tup: Sequence[Operand]) -> Array:
    return concatenate([FUNCTIONS["atleast_3d"](each) for each in tup], 2)


def column_stack(tup: Sequence[Operand]) -> Array:
    return concatenate([each if each.ndim > 1 else ravel(each)[:, None] for each in map(strong, tup)], 1)


def block(arrays: Any) -> Array:
    def depth_of(value: Any) -> int:
        return 1 + depth_of(value[0]) if isinstance(value, list) else 0

    def joined(value: Any, depth: int) -> Array:
        if depth == 0:
            return strong(value)
        parts = [joined(each, depth - 1) for each in value]
        rank = max(depth_of(arrays), *(each.ndim for each in parts))
        return concatenate([expand_dims(each, range(rank - each.ndim)) for each in parts], -depth)

    return joined(arrays, depth_of(arrays))


def append(arr: Operand, values: Operand, axis: int | None = None) -> Array:
    return concatenate([strong(arr), strong(values)], axis)


def ediff1d(ary: Operand, to_end: Operand | None = None, to_begin: Operand | None = None) -> Array:
    steps = diff(ravel(ary))
    return concatenate([cast(each, steps.dtype) for each in (to_begin, steps, to_end) if each is not None], None)


def _positions(count: Length) -> Array:
    return apply("coordinate", [count], 0, "int64")


def repeat(a: Operand, repeats: Operand, axis: int | None = None) -> Array:
    array = ravel(a) if axis is None or as_array(a).ndim == 0 else as_array(a)
    along = axis_in(array, axis or 0)
    length = array.shape[along]
    if getattr(as_operand(repeats), "ndim", 0) == 0:
        (count,) = lengths_in(repeats)  # type: ignore[arg-type]
        return apply("take", array, _positions(length * count) // count, along, "clamp")
    counts = broadcast_to(cast(repeats, np.int64), [length])
    counts = apply("require", counts, counts >= 0, "ValueError: repeats may not contain negative values", [])
    sources = FUNCTIONS["searchsorted"](counts.cumsum(), _positions(counts.sum()), "right")
    return apply("take", array, sources, along, "clamp")


def tile(A: Operand, reps: Shape) -> Array:
    array, counts = strong(A), lengths_in(reps)
    array = expand_dims(array, range(len(counts) - array.ndim))
    for axis, count in enumerate(counts, array.ndim - len(counts)):
        if not is_constant(count, 1):
            array = apply("take", array, _positions(array.shape[axis] * count), axis, "wrap")
    return array


def delete(arr: Operand, obj: Any, axis: int | None = None) -> Array:
    array = ravel(arr) if axis is None else as_array(arr)
    along = axis_in(array, axis or 0)
    length = array.shape[along]
    if not isinstance(obj, slice) and as_array(obj).ndim == 0:
        places = _positions(length - 1)
        return apply("take", array, places + (places >= _positions(length)[obj]), along, "clamp")
    kept = broadcast_to(cast(True, bool), [length]).copy()
    kept[obj] = False
    return apply("take", array, apply("flatnonzero", kept), along, "clamp")


def insert(arr: Operand, obj: Length, values: Operand, axis: int | None = None) -> Array:
    array = ravel(arr) if axis is None else as_array(arr)
    if isinstance(obj, slice) or as_array(obj).ndim > 0:
        raise cannot_compile("numpy.insert can be compiled only for one position")
    along, length = axis_in(array, axis or 0), array.shape[axis or 0]
    apply("require", False, (strong(obj) >= -length) & (strong(obj) <= length), "IndexError: insert: out of bounds", [])
    new = convert(values, array.dtype)
    new = FUNCTIONS["moveaxis"](expand_dims(new, range(array.ndim - new.ndim)), 0, along)
    new = broadcast_to(new, [new.shape[k] if k == along else each for k, each in enumerate(array.shape)])
    before = [slice(None)] * along
    return concatenate([array[(*before, slice(obj))], new, array[(*before, slice(obj, None))]], along)


def _pairs(given: Any, rank: int) -> list[tuple[Any, Any]]:
    """What lies before and after each axis, from one for all, one pair, or a pair for each."""
    entries = listed(given) if getattr(given, "ndim", 1) < 2 else list(given)
    is_nested = any(isinstance(each, Sequence) or getattr(each, "ndim", 0) > 0 for each in entries)
    rows = [listed(each) for each in entries] if is_nested else [entries]
    if len(rows) not in (1, rank) or any(len(row) not in (1, 2) for row in rows):
        raise ValueError(f"pad: the widths or values do not suit {rank} axes")
    return [(row[0], row[-1]) for row in rows] * (rank if len(rows) == 1 else 1)


def pad(array: Operand, pad_width: Any, mode: str = "constant", *, constant_values: Any = 0) -> Array:
    result = strong(array)
    if mode not in (*EDGES, "symmetric", "constant", "empty"):
        raise cannot_compile(f"Weft has no counterpart of numpy.pad in the mode {mode!r}")
    for axis, (widths, fills) in enumerate(zip(_pairs(pad_width, result.ndim), _pairs(constant_values, result.ndim))):
        (before, after), length = lengths_in(widths), result.shape[axis]
        if is_constant(before, 0) and is_constant(after, 0):
            continue
        is_valid = apply("greater_equal", apply("minimum", before, after), 0)
        result = apply("require", result, is_valid, "ValueError: pad: a width is negative", [])
        places = _positions(length + before + after) - before
        if mode == "symmetric":
            folded = places % (2 * length)
            places = apply("minimum", folded, 2 * length - 1 - folded)
        result = apply("take", result, places, axis, EDGES.get(mode, "clamp" if mode == "symmetric" else "zero"))
        along = expand_dims(places, range(1, result.ndim - axis))
        for is_outside, fill in zip((along < 0, along >= length), fills):
            if mode == "constant" and not is_constant(fill, 0):
                result = apply("where", is_outside, convert(fill, result.dtype), result)
    return result


like_numpy(globals(), [*__all__, "append", "block", "column_stack", "delete", "dstack", "ediff1d", "hstack", "insert"])
like_numpy(globals(), ["pad", "repeat", "tile", "vstack"])
