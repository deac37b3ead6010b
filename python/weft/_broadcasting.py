"""Broadcasting of axes whose lengths are not known until the run.

The language stretches only an axis whose extent is the constant 1, and checks that all others are equal. NumPy also
stretches one that merely turns out to be 1, as that of `x[:1]` does. So operands are prepared here first.
"""

from collections.abc import Sequence

from . import _core
from ._array import Array, Length, apply, is_constant, surely_equal, unwrapped
from ._tracing import guard, holds_now

CHANGED = "the shapes do not broadcast as they did when the function was saved"
MISMATCH = "axes of the lengths {} and {} do not broadcast"


def _equal(a: Length, b: Length) -> _core.Node:
    """It is no step of the present region, since the lengths may be from two arms of a branch."""
    are_equal: _core.Node = _core.apply("equal", unwrapped([a, b]))
    return are_equal


def take_as_equal(a: Length, b: Length) -> bool:
    """Whether they are equal in the present call, in which case the trace relies on it."""
    if surely_equal(a, b):
        return True
    are_equal = _equal(a, b)
    if not holds_now(are_equal):
        return False
    guard(are_equal, CHANGED)
    return True


def _stretched(x: Array, axis: int, wanted: Length) -> Array:
    """With an axis that has that length, or the constant 1. What a fold carries has its full shape already."""
    length = x.shape[axis]
    if is_constant(length, 1) or take_as_equal(length, wanted) or x._value.is_carried:
        return x
    if take_as_equal(length, 1):
        return apply("expand_dims", apply("take", x, 0, axis, None), axis)
    is_single = apply("equal", length, 1)
    if holds_now(is_single._node) is not None:
        guard((~is_single)._node, CHANGED)
        return x  # The language checks that the lengths are equal.
    # The length depends on the data, so the run chooses between reading each element and repeating the first.
    # Where the compiler can prove the lengths equal, as it often can in a loop, no choice is left.
    are_equal = apply("equal", length, wanted)
    checked = apply("require", x, is_single | are_equal, MISMATCH, [length, wanted])
    shape = [wanted if k == axis + x.ndim else each for k, each in enumerate(x.shape)]
    steps = [apply("cast", are_equal, "int64") if k == axis + x.ndim else 1 for k in range(x.ndim)]
    return apply("read_window", checked, shape, [0] * x.ndim, steps, list(range(x.ndim)))


def _common_length(a: Length, b: Length) -> Length:
    if is_constant(a, 1):
        return b
    if is_constant(b, 1) or take_as_equal(a, b):
        return a
    lengths = [(a, b, holds_now(_equal(a, 1))), (b, a, holds_now(_equal(b, 1)))]
    for _, other, is_single in lengths:
        if is_single:
            return other
    for own, _, is_single in lengths:
        if is_single is not None:
            guard(apply("not_equal", own, 1)._node, CHANGED)
            return own
    return apply("where", apply("equal", a, b) | apply("not_equal", a, 1), a, b)


def stretch_to(x: Array, shape: Sequence[Length]) -> Array:
    """x, in a form that the language can broadcast to the shape."""
    for axis in range(-min(x.ndim, len(shape)), 0):
        x = _stretched(x, axis, shape[axis])
    return x


def common_shape(arrays: Sequence[Array]) -> list[Length]:
    shape: list[Length] = [1] * max(each.ndim for each in arrays)
    for each in arrays:
        for axis, length in enumerate(each.shape, -each.ndim):
            shape[axis] = _common_length(shape[axis], length)
    return shape


def broadcastable(arrays: Sequence[Array]) -> list[Array]:
    """The arrays, in forms that the language can broadcast together."""
    if sum(each.ndim > 0 for each in arrays) < 2:
        return list(arrays)
    shape = common_shape(arrays)
    # What a fold carries cannot be stretched, so its lengths are the ones that the others must take.
    for each in (each for each in arrays if each._value.is_carried):
        for axis, length in enumerate(each.shape, -each.ndim):
            shape[axis] = shape[axis] if is_constant(length, 1) else length
    return [stretch_to(each, shape) for each in arrays]
