"""Operations that move elements about. As a rule they cost no pass through memory."""

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ._array import (
    FUNCTIONS,
    Array,
    Axis,
    Length,
    Operand,
    Shape,
    apply,
    as_array,
    axes_in,
    axis_in,
    cast,
    lengths_in,
    like_numpy,
    listed,
    product_of,
    strong,
)
from ._broadcasting import stretch_to
from ._core import InputError
from ._guards import decide
from ._keywords import check_casting, check_out
from ._promotion import as_operand, common_type, convert

__all__ = [
    "broadcast_to", "concatenate", "diff", "expand_dims", "flip", "moveaxis", "ravel", "reshape", "roll", "squeeze",
    "stack", "swapaxes", "transpose",
]


def _is_column_major(array: Array, order: str | None) -> bool:
    letter = (order or "C").upper()
    if letter not in ("C", "F") and (letter not in ("A", "K") or array.ndim > 1):
        raise InputError(f"`order` must be 'C' or 'F', not {order!r}: a Weft array has no layout in memory")
    return letter == "F"


def _is_left_over(length: Length) -> bool:
    if isinstance(length, int):
        return length < 0
    return bool(decide(apply("less", length, 0)._node, "a length of reshape is -1"))


def reshape(
    a: Operand, shape: Shape | None = None, order: str = "C", *, newshape: Shape | None = None, copy: bool | None = None
) -> Array:
    """The same elements in row-major order, or column-major for "F". One length may be -1, for whatever is left."""
    given = [each for each in (shape, newshape) if each is not None]
    if len(given) != 1:
        raise TypeError("reshape needs one shape")
    array = as_array(a)
    lengths = [-1 if _is_left_over(each) else each for each in lengths_in(given[0])]
    if _is_column_major(array, order):
        return transpose(apply("reshape", transpose(array), lengths[::-1]))
    return apply("reshape", array, lengths)


def ravel(a: Operand, order: str = "C") -> Array:
    """The elements as a vector, in row-major order, or column-major for "F"."""
    array = as_array(a)
    return apply("ravel", transpose(array) if _is_column_major(array, order) else array)


def expand_dims(a: Operand, axis: int | Sequence[int]) -> Array:
    """Adds axes of length 1, at those places in the result."""
    array = as_array(a)
    for each in sorted(axes_in(array, listed(axis), len(listed(axis)))):
        array = apply("expand_dims", array, each)
    return array


def squeeze(a: Operand, axis: Axis = None) -> Array:
    """Removes those axes of length 1, or all of them. One whose length depends on the data must be named."""
    array = as_array(a)
    if array.ndim == 0 and not isinstance(axis, Sequence) and axis in (0, -1):
        return array
    for each in sorted(axes_in(array, axis), reverse=True):
        length = array.shape[each]
        is_single = apply("equal", length, 1)
        if axis is not None:
            message = "squeeze: an axis has the length {}, not 1"
            if isinstance(length, int) and length != 1:
                raise InputError(message.format(length))
            array = apply("take", apply("require", array, is_single, message, [length]), 0, each, "zero")
        elif (answer := decide(is_single._node, "an axis of squeeze has the length 1")) is None:
            message = "squeeze: a length that depends on the data is 1, which would change the number of axes; name it"
            array = apply("require", array, ~is_single, message, [])
        elif answer:
            array = apply("take", array, 0, each, None)
    return array


def broadcast_to(array: Operand, shape: Shape, subok: bool = False) -> Array:
    """Repeats the array along new axes, and along those of length 1."""
    lengths = lengths_in(shape)
    return apply("broadcast_to", stretch_to(as_array(array), lengths), lengths)


def transpose(a: Operand, axes: Sequence[int] | None = None) -> Array:
    """Axis k of the result is axis `axes[k]` of a. By default they are reversed."""
    array = as_array(a)
    order = axes_in(array, axes)
    if len(order) != array.ndim:
        raise InputError(f"transpose: {order} is not an order of {array.ndim} axes")
    return apply("transpose", array, order[::-1] if axes is None else order)


def swapaxes(a: Operand, axis1: int, axis2: int) -> Array:
    """Exchanges two axes."""
    array = as_array(a)
    first, second = axis_in(array, axis1), axis_in(array, axis2)
    return transpose(array, [{first: second, second: first}.get(k, k) for k in range(array.ndim)])


def moveaxis(a: Operand, source: int | Sequence[int], destination: int | Sequence[int]) -> Array:
    """Moves axes, and leaves the others in their order."""
    array = as_array(a)
    sources, destinations = axes_in(array, listed(source)), axes_in(array, listed(destination))
    if len(sources) != len(destinations):
        raise InputError(f"moveaxis: there are {len(sources)} sources, but {len(destinations)} destinations")
    order = [k for k in range(array.ndim) if k not in sources]
    for place, moved in sorted(zip(destinations, sources)):
        order.insert(place, moved)
    return transpose(array, order)


def flip(m: Operand, axis: Axis = None) -> Array:
    """Reverses those axes, or all."""
    array = as_array(m)
    for each in axes_in(array, axis):
        array = apply("slice", array, each, None, None, -1)
    return array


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
        later, earlier = apply("slice", array, along, 1, None, 1), apply("slice", array, along, None, -1, 1)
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
    out: None = None,
    *,
    dtype: DTypeLike | None = None,
    casting: str = "same_kind",
) -> Array:
    """Joins arrays of one shape along a new axis."""
    check_out(out)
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
    out: None = None,
    *,
    dtype: DTypeLike | None = None,
    casting: str = "same_kind",
) -> Array:
    """Joins arrays along an axis that they have. With the axis None they are first flattened."""
    check_out(out)
    parts = _in_one_type("concatenate", [as_operand(each) for each in arrays], dtype, casting)
    if axis is None:
        return apply("concatenate", [ravel(each) for each in parts], 0)
    return apply("concatenate", parts, operator.index(axis))


def merged(array: Array, axes: Sequence[int]) -> Array:
    """With those axes made into one, which is the last."""
    others = [k for k in range(array.ndim) if k not in axes]
    shape = array.shape
    lengths = [*(shape[k] for k in others), product_of([shape[k] for k in axes])]
    return apply("reshape", transpose(array, [*others, *sorted(axes)]), lengths)


like_numpy(globals(), __all__)
FUNCTIONS.update(
    shape=lambda a: a.shape,
    ndim=lambda a: a.ndim,
    size=lambda a, axis=None: product_of([a.shape[k] for k in axes_in(a, axis)]),
    copy=lambda a, order="K", subok=False: a,
)
