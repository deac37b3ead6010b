"""Products of vectors and matrices, and the Fourier transforms of numpy.fft."""

import operator

import numpy as np
from numpy.typing import DTypeLike

from ._array import FUNCTIONS, Array, Length, Operand, apply, axis_in, cast, lengths_in, like_numpy, strong
from ._core import InputError
from ._keywords import check_casting, check_layout, check_out
from ._reductions import sum
from ._ufuncs import sqrt
from ._views import expand_dims, ravel

__all__ = ["dot", "matmul", "outer"]


def _checked(name: str, left: Array, right: Array) -> Array:
    """The left operand. Its inner length must be that of the right, even where the two would broadcast."""
    inner = [left.shape[-1], right.shape[-2 if right.ndim > 1 else 0]]
    message = name + ": the inner lengths are {} and {}"
    if isinstance(inner[0], int) and isinstance(inner[1], int) and inner[0] != inner[1]:
        raise InputError(message.format(*inner))
    return apply("require", left, apply("equal", *inner), message, inner)


def matmul(
    x1: Operand,
    x2: Operand,
    /,
    out: None = None,
    *,
    casting: str = "same_kind",
    order: str = "K",
    dtype: DTypeLike | None = None,
    subok: bool = True,
) -> Array:
    """x1 @ x2, as a sum of products. It fuses with its operands, but for large matrices BLAS is faster."""
    check_out(out)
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
    return sum(left[..., None] * (right if left.ndim == 1 else right[..., None, :, :]), -2, wanted)


def dot(a: Operand, b: Operand, out: None = None) -> Array:
    """The product of numbers, or the sums of products over the last axis of a and the last but one of b."""
    check_out(out)
    left, right = strong(a), strong(b)
    if left.ndim == 0 or right.ndim == 0:
        return left * right
    if left.ndim == 1 or right.ndim <= 2:
        return matmul(left, right)
    products = expand_dims(_checked("dot", left, right), [*range(-right.ndim, -2), -1]) * right
    return sum(products, -2, products.dtype)


def outer(a: Operand, b: Operand, out: None = None) -> Array:
    """The product of each element of a with each of b."""
    check_out(out)
    return ravel(a)[:, None] * ravel(b)


def _transform(name: str, a: Operand, n: Length | None, axis: int, norm: str | None) -> Array:
    if norm not in (None, "backward", "ortho", "forward"):
        raise InputError(f"{name}: `norm` must be 'backward', 'ortho' or 'forward', not {norm!r}")
    array = strong(a)
    array = array if array.dtype.kind in "fc" else cast(array, np.float64)
    along = axis_in(array, operator.index(axis))
    (length,) = lengths_in([array.shape[along] if n is None else n])
    array = apply("require", array, apply("greater", length, 0), name + ": the length is {}", [length])
    if n is not None:
        array = apply("take", array, apply("coordinate", [length], 0, "int64"), along, "zero")
    result = apply(name, array, along)
    if norm in (None, "backward"):
        return result
    scale = cast(length, result.real.dtype)
    scale = sqrt(scale) if norm == "ortho" else scale
    return result / scale if name == "fft" else result * scale


def _fft(a: Operand, n: Length | None = None, axis: int = -1, norm: str | None = None, out: None = None) -> Array:
    check_out(out)
    return _transform("fft", a, n, axis, norm)


def _ifft(a: Operand, n: Length | None = None, axis: int = -1, norm: str | None = None, out: None = None) -> Array:
    check_out(out)
    return _transform("ifft", a, n, axis, norm)


like_numpy(globals(), __all__)
FUNCTIONS.update(fft=_fft, ifft=_ifft)
