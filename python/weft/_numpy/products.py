"""Products of vectors and matrices."""

import string

import numpy as np
from numpy.typing import DTypeLike

from .._array import Array, Operand, apply, cast, strong
from .._broadcasting import common_shape, stretch_to
from .._core import InputError
from .keywords import check_casting, check_layout
from .reductions import sum
from .registry import Out, like_numpy
from .views import expand_dims, moveaxis, ravel

__all__ = ["dot", "matmul", "outer"]


def _checked(name: str, left: Array, right: Array) -> Array:
    """The left operand. Its inner length must be that of the right, even where the two would broadcast."""
    inner = [left.shape[-1], right.shape[-2 if right.ndim > 1 else 0]]
    message = name + ": the inner lengths are {} and {}"
    if isinstance(inner[0], int) and isinstance(inner[1], int) and inner[0] != inner[1]:
        raise InputError(message.format(*inner))
    return apply("require", left, apply("equal", *inner), message, inner)


def can_contract(left: Array, right: Array) -> bool:
    """Whether the language's contraction takes them. If not, a sum of products does the same."""
    return all(each.dtype != bool and not each._value.is_in_fold for each in (left, right))


def matmul(
    x1: Operand,
    x2: Operand,
    /,
    out: Out = None,
    *,
    casting: str = "same_kind",
    order: str = "K",
    dtype: DTypeLike | None = None,
    subok: bool = True,
) -> Array:
    """x1 @ x2."""
    check_layout(order)
    left, right = strong(x1), strong(x2)
    if left.ndim == 0 or right.ndim == 0:
        raise InputError("matmul: an operand has no axes")
    wanted = np.result_type(left.dtype, right.dtype) if dtype is None else dtype
    for each in left, right:
        check_casting(each.dtype, wanted, casting)
    left, right = cast(_checked("matmul", left, right), wanted), cast(right, wanted)
    if right.ndim == 1:
        return sum(left * right, -1, wanted)
    if left.ndim == 1 or not can_contract(left, right):
        return sum(left[..., None] * (right if left.ndim == 1 else right[..., None, :, :]), -2, wanted)
    stacks = common_shape([left[..., :0, :0], right[..., :0, :0]])[:-2]
    left, right = (stretch_to(each, [*stacks, *each.shape[-2:]]) for each in (left, right))
    letters = string.ascii_uppercase[: len(stacks)]
    own = [letters[len(stacks) + 2 - each.ndim :] for each in (left, right)]
    return apply("contract", f"{own[0]}ij,{own[1]}jk->{letters}ik", left, right)


def dot(a: Operand, b: Operand, out: Out = None) -> Array:
    """The product of numbers, or the sums of products over the last axis of a and the last but one of b."""
    left, right = strong(a), strong(b)
    if left.ndim == 0 or right.ndim == 0:
        return left * right
    if left.ndim == 1 or right.ndim <= 2:
        return matmul(left, right)
    products = expand_dims(_checked("dot", left, right), [*range(-right.ndim, -2), -1]) * right
    return sum(products, -2, products.dtype)


def outer(a: Operand, b: Operand, out: Out = None) -> Array:
    """The product of each element of a with each of b."""
    return ravel(a)[:, None] * ravel(b)


def inner(a: Operand, b: Operand, /) -> Array:
    left, right = strong(a), strong(b)
    return dot(left, right if right.ndim < 2 else right.swapaxes(-1, -2))


def vdot(a: Operand, b: Operand, /) -> Array:
    return dot(ravel(a).conj(), ravel(b))


def vecdot(x1: Operand, x2: Operand, /, *, axis: int = -1) -> Array:
    products = strong(x1).conj() * x2
    return sum(products, axis, products.dtype)


def kron(a: Operand, b: Operand) -> Array:
    left, right = strong(a), strong(b)
    rank = max(left.ndim, right.ndim)
    left, right = (expand_dims(each, range(rank - each.ndim)) for each in (left, right))
    products = expand_dims(left, range(1, 2 * rank, 2)) * expand_dims(right, range(0, 2 * rank, 2))
    return products.reshape([m * n for m, n in zip(left.shape, right.shape)])


def cross(a: Operand, b: Operand, axisa: int = -1, axisb: int = -1, axisc: int = -1, axis: int | None = None) -> Array:
    axisa, axisb, axisc = (axisa, axisb, axisc) if axis is None else (axis,) * 3
    u, v = (list(moveaxis(each, along, 0)) for each, along in ((a, axisa), (b, axisb)))
    if not {len(u), len(v)} <= {2, 3}:
        raise ValueError("cross: the vectors must have 2 or 3 elements")
    if len(u) == len(v) == 2:
        return u[0] * v[1] - u[1] * v[0]
    u, v = ([*each, cast(0, each[0].dtype)] for each in (u, v))
    parts = [u[j] * v[k] - u[k] * v[j] for j, k in ((1, 2), (2, 0), (0, 1))]
    return apply("stack", parts, axisc)


like_numpy(globals(), [*__all__, "cross", "inner", "kron", "vdot", "vecdot"])
