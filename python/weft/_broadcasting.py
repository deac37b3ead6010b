"""Broadcasting of axes whose lengths are not known until the run.

The language stretches only an axis whose extent is the constant 1, and checks that all others are equal. NumPy also
stretches one that merely turns out to be 1, as that of `x[:1]` does. So operands are prepared here first.
"""

from collections.abc import Sequence

from . import _core
from ._array import Array, Length, apply
from ._guards import guard, holds_now

CHANGED = "the shapes do not broadcast as they did when the function was saved"
MISMATCH = "axes of the lengths {} and {} do not broadcast"


def _is_constant_one(length: Length) -> bool:
    return isinstance(length, int) and length == 1


def _surely_equal(a: Length, b: Length) -> bool:
    if isinstance(a, int) or isinstance(b, int):
        return isinstance(a, int) and isinstance(b, int) and a == b
    return _core.surely_equal(a._node, b._node)


def _equal(a: Length, b: Length) -> _core.Node:
    return apply("equal", a, b)._node


def _take_as_equal(a: Length, b: Length) -> bool:
    """Whether they are equal in the present call, in which case the trace relies on it."""
    if _surely_equal(a, b):
        return True
    are_equal = _equal(a, b)
    if not holds_now(are_equal):
        return False
    guard(are_equal, CHANGED)
    return True


def _stretched(x: Array, axis: int, wanted: Length) -> Array:
    """With an axis that has that length, or the constant 1. What a fold carries has its full shape already."""
    length = x.shape[axis]
    if _is_constant_one(length) or _take_as_equal(length, wanted) or x._node.is_carried:
        return x
    if _take_as_equal(length, 1):
        return apply("expand_dims", apply("take", x, 0, axis, None), axis)
    is_single = apply("equal", length, 1)
    if holds_now(is_single._node) is not None:
        guard((~is_single)._node, CHANGED)
        return x  # The language checks that the lengths are equal.
    # The length depends on the data, so the run chooses between reading each element and repeating the first.
    places = apply("coordinate", [wanted], 0, "int64") * ~is_single
    checked = apply("require", places, is_single | apply("equal", length, wanted), MISMATCH, [length, wanted])
    return apply("take", x, checked, axis, "zero")


def _common_length(a: Length, b: Length) -> Length:
    if _is_constant_one(a):
        return b
    if _is_constant_one(b) or _take_as_equal(a, b):
        return a
    lengths = [(a, b, holds_now(_equal(a, 1))), (b, a, holds_now(_equal(b, 1)))]
    for _, other, is_single in lengths:
        if is_single:
            return other
    for own, _, is_single in lengths:
        if is_single is not None:
            guard(apply("not_equal", own, 1)._node, CHANGED)
            return own
    return apply("where", apply("equal", a, 1), b, a)


def stretch_to(x: Array, shape: Sequence[Length]) -> Array:
    """x, in a form that the language can broadcast to the shape."""
    for axis in range(-min(x.ndim, len(shape)), 0):
        x = _stretched(x, axis, shape[axis])
    return x


def broadcastable(arrays: Sequence[Array]) -> list[Array]:
    """The arrays, in forms that the language can broadcast together."""
    if sum(each.ndim > 0 for each in arrays) < 2:
        return list(arrays)
    shape: list[Length] = [1] * max(each.ndim for each in arrays)
    for each in arrays:
        for axis, length in enumerate(each.shape, -each.ndim):
            shape[axis] = _common_length(shape[axis], length)
    # What a fold carries cannot be stretched, so its lengths are the ones that the others must take.
    for each in (each for each in arrays if each._node.is_carried):
        for axis, length in enumerate(each.shape, -each.ndim):
            shape[axis] = shape[axis] if _is_constant_one(length) else length
    return [stretch_to(each, shape) for each in arrays]
