"""The functions that give views. As a rule they cost no pass through memory."""

import itertools
import operator
from collections.abc import Callable, Sequence
from typing import Any

from .._array import (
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
    is_constant,
    least_of,
    lengths_in,
    listed,
    product_of,
    settled,
    strong,
    surely_equal,
)
from .._broadcasting import common_shape, stretch_to
from .._core import InputError
from .._tracing import decide, within_library
from .._windows import Reshape, is_contiguous, keeps_order, makes_views, through, view_or_copy, windowed
from .registry import as_they_are

__all__ = ["broadcast_to", "expand_dims", "flip", "moveaxis", "ravel", "reshape", "squeeze", "swapaxes", "transpose"]


def _is_column_major(array: Array, order: str | None) -> bool:
    letter = (order or "C").upper()
    if letter not in ("C", "F") and (letter not in ("A", "K") or not keeps_order(array)):
        raise InputError(f"`order` must be 'C' or 'F', not {order!r}: the layout of this array in memory is not known")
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
        return transpose(reshape(transpose(array), lengths[::-1]))
    result = apply("reshape", array, lengths)
    if not makes_views():
        return result
    old, new = ([each for each in shape if not is_constant(each, 1)] for shape in (array.shape, result.shape))
    keeps_axes = len(old) <= 1 or (len(old) == len(new) and all(map(surely_equal, old, new)))
    return view_or_copy(array, Reshape(result.shape), keeps_axes or is_contiguous(array) or None)


def ravel(a: Operand, order: str = "C") -> Array:
    """The elements as a vector, in row-major order, or column-major for "F"."""
    array = as_array(a)
    array = transpose(array) if _is_column_major(array, order) else array
    return view_or_copy(array, Reshape((array.size,)), is_contiguous(array)) if makes_views() else apply("ravel", array)


def expand_dims(a: Operand, axis: int | Sequence[int]) -> Array:
    """Adds axes of length 1, at those places in the result."""
    array = as_array(a)
    order: list[int | None] = list(range(array.ndim))
    for each in sorted(axes_in(array, listed(axis), len(listed(axis)))):
        order.insert(each, None)
    return windowed(array, lambda window: window.rearranged(order))


def squeeze(a: Operand, axis: Axis = None) -> Array:
    """Removes those axes of length 1, or all of them. One whose length depends on the data must be named."""
    array = as_array(a)
    if array.ndim == 0 and not isinstance(axis, Sequence) and axis in (0, -1):
        return array
    removed = []
    for each in axes_in(array, axis):
        length = array.shape[each]
        is_single = apply("equal", length, 1)
        if axis is not None:
            message = "squeeze: an axis has the length {}, not 1"
            if isinstance(length, int) and length != 1:
                raise InputError(message.format(length))
            array = _checked(array, is_single, message, [length])
            removed.append(each)
        elif (answer := decide(is_single._node, "an axis of squeeze has the length 1")) is None:
            message = "squeeze: a length that depends on the data is 1, which would change the number of axes; name it"
            array = _checked(array, ~is_single, message, [])
        elif answer:
            removed.append(each)
    return windowed(array, lambda window: window.rearranged([k for k in range(array.ndim) if k not in removed]))


def _checked(array: Array, condition: Array, message: str, details: list[Length]) -> Array:
    """Under `jit` the check is a step of its own, so a view can stay one."""
    checked = apply("require", array, condition, message, details)
    return array if makes_views() else checked


def broadcast_to(array: Operand, shape: Shape, subok: bool = False) -> Array:
    """Repeats the array along new axes, and along those of length 1."""
    lengths = lengths_in(shape)
    return through(as_array(array), lambda x: apply("broadcast_to", stretch_to(x, lengths), lengths), is_writable=False)


def transpose(a: Operand, axes: Sequence[int] | None = None) -> Array:
    """Axis k of the result is axis `axes[k]` of a. By default they are reversed."""
    array = as_array(a)
    order = axes_in(array, axes)
    if len(order) != array.ndim:
        raise InputError(f"transpose: {order} is not an order of {array.ndim} axes")
    return windowed(array, lambda window: window.rearranged(order[::-1] if axes is None else order))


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
    axes = axes_in(array, axis)
    return array[tuple(slice(None, None, -1 if k in axes else None) for k in range(array.ndim))] if axes else array


def merged(array: Array, axes: Sequence[int]) -> Array:
    """With those axes made into one, which is the last."""
    others = [k for k in range(array.ndim) if k not in axes]
    shape = array.shape
    lengths = [*(shape[k] for k in others), product_of([shape[k] for k in axes])]
    return apply("reshape", transpose(array, [*others, *sorted(axes)]), lengths)


def rot90(m: Operand, k: int = 1, axes: Sequence[int] = (0, 1)) -> Array:
    turns = operator.index(k) % 4
    turned = flip(m, [axis for axis, when in zip(axes, ((2, 3), (1, 2))) if turns in when])
    return swapaxes(turned, axes[0], axes[1]) if turns % 2 else turned


def diagonal(a: Operand, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Array:
    planes = moveaxis(a, (axis1, axis2), (-2, -1))
    k = operator.index(offset)
    return on_diagonal(planes[..., max(-k, 0) :, max(k, 0) :], is_writable=False)


def on_diagonal(planes: Array, is_writable: bool) -> Array:
    """The last two axes as one."""
    *leading, rows, columns = planes.shape
    count = least_of(rows, columns)
    rank = planes.ndim
    axes = [*range(rank - 1), rank - 2]
    return through(
        planes, lambda x: apply("read_window", x, [*leading, count], [0] * rank, [1] * rank, axes), is_writable
    )


def sliding_window_view(
    x: Operand, window_shape: Shape, axis: Axis = None, *, subok: bool = False, writeable: bool = False
) -> Array:
    array, widths = as_array(x), lengths_in(window_shape)
    axes = list(range(array.ndim)) if axis is None else [axis_in(array, each) for each in listed(axis)]
    if len(axes) != len(widths):
        raise ValueError(f"sliding_window_view: {len(widths)} widths do not suit {len(axes)} axes")

    @within_library
    def windows(source: Array) -> Array:
        for along, width in zip(axes, widths):
            count = source.shape[along] - width + 1
            message = "ValueError: a window of {} does not fit in an axis of {}"
            source = apply("require", source, apply("greater", count, 0), message, [width, source.shape[along]])
            places = apply("coordinate", [count, width], 0, "int64") + apply("coordinate", [width], 0, "int64")
            source = moveaxis(apply("take", source, places, along, "clamp"), along + 1, -1)
        return source

    return through(array, windows, writeable)


def _at_least(rank: int) -> Callable[..., Any]:
    def widened(a: Operand) -> Array:
        array = strong(a)
        added = {(3, 1): (0, 2), (3, 2): (2,)}.get((rank, array.ndim), range(rank - array.ndim))
        return expand_dims(array, added)

    return lambda *arrays: widened(arrays[0]) if len(arrays) == 1 else tuple(map(widened, arrays))


def broadcast_arrays(*args: Operand, subok: bool = False) -> tuple[Array, ...]:
    arrays = [strong(each) for each in args]
    return tuple(broadcast_to(each, common_shape(arrays)) for each in arrays)


def array_split(ary: Operand, indices_or_sections: Any, axis: int = 0) -> list[Array]:
    array = as_array(ary)
    along = axis_in(array, axis)
    if isinstance(indices_or_sections, Sequence) or getattr(indices_or_sections, "ndim", 0) > 0:
        bounds = [0, *map(settled, indices_or_sections), None]
    else:
        count = operator.index(indices_or_sections)
        each, extra = divmod(array.shape[along], count)
        bounds = [k * each + least_of(extra, k) for k in range(count + 1)]
    return [array[(*[slice(None)] * along, slice(start, stop))] for start, stop in itertools.pairwise(bounds)]


def split(ary: Operand, indices_or_sections: Any, axis: int = 0) -> list[Array]:
    array = as_array(ary)
    if not isinstance(indices_or_sections, Sequence) and getattr(indices_or_sections, "ndim", 0) == 0:
        is_even = apply("equal", array.shape[axis] % indices_or_sections, 0)
        array = _checked(array, is_even, "ValueError: array split does not result in an equal division", [])
    return array_split(array, indices_or_sections, axis)


as_they_are(globals(), [*__all__, "array_split", "broadcast_arrays", "diagonal", "rot90", "split"])
as_they_are(globals(), ["sliding_window_view"], "lib.stride_tricks.")
FUNCTIONS.update(
    atleast_1d=_at_least(1),
    atleast_2d=_at_least(2),
    atleast_3d=_at_least(3),
    fliplr=lambda m: flip(m, 1),
    flipud=lambda m: flip(m, 0),
    hsplit=lambda ary, sections: split(ary, sections, min(as_array(ary).ndim - 1, 1)),
    vsplit=lambda ary, sections: split(ary, sections, 0),
    shape=lambda a: as_array(a).shape,
    ndim=lambda a: as_array(a).ndim,
    size=lambda a, axis=None: product_of([as_array(a).shape[k] for k in axes_in(as_array(a), axis)]),
)
