"""Lengths, shapes and axes, as functions are given them. A length may be known only in the run."""

import operator
from collections.abc import Sequence
from typing import Any

from .. import _core
from .array import Array, Length, Number, Shape, apply, is_constant, is_small_constant

Axis = int | Sequence[int] | None


def surely_equal(a: Length, b: Length) -> bool:
    if isinstance(a, int) or isinstance(b, int):
        return isinstance(a, int) and is_constant(b, a)
    return _core.surely_equal(a._node, b._node)


def least_of(a: Length, b: Length) -> Length:
    if isinstance(a, int) and isinstance(b, int):
        return min(a, b)
    return a if surely_equal(a, b) else Number.of(apply("minimum", a, b))


def fits_int64(number: int) -> bool:
    return -(2**63) <= number < 2**63


def listed(value: Any) -> list[Any]:
    """For an argument that is one number or a sequence of them."""
    return list(value) if isinstance(value, Sequence) or getattr(value, "ndim", 0) == 1 else [value]


def settled(number: Any) -> Any:
    """The int that an array of constants holds, such as an element of `np.array([2, 3])`. Others stay as they are."""
    is_whole = type(number) is Array and number.dtype.kind in "iu" and number.ndim == 0
    return int(number) if is_whole and is_small_constant(number) else number


def lengths_in(shape: Shape) -> list[Length]:
    lengths: list[Length] = [
        settled(each) if isinstance(each, Array) else operator.index(each) for each in listed(shape)
    ]
    if not all(isinstance(each, Array) or fits_int64(each) for each in lengths):
        raise _core.InputError(f"the shape {lengths} is too large")
    return lengths


def axis_in(x: Array, axis: Any, added: int = 0) -> int:
    """Counted from 0, where the result has `added` axes more."""
    number = operator.index(axis)
    if not -(x.ndim + added) <= number < x.ndim + added:
        raise _core.InputError(f"there is no axis {number} in an array of {x.ndim + added} axes")
    return number % (x.ndim + added)


def axes_in(x: Array, axis: Axis, added: int = 0) -> list[int]:
    """As `axis_in`, for one axis or several different ones. None stands for all."""
    if axis is None:
        return list(range(x.ndim))
    axes = [axis_in(x, each, added) for each in listed(axis)]
    if len(set(axes)) < len(axes):
        raise _core.InputError(f"an axis is named twice in {axes}")
    return axes
