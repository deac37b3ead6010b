"""Operations over whole axes. Their bits do not depend on the number of threads."""

import functools
import operator

from numpy.typing import DTypeLike

from ._array import FUNCTIONS, Array, Axis, Length, Operand, apply, as_array, axis_in, cast, like_numpy
from ._core import InputError
from ._elementwise import abs, maximum, sqrt, square
from ._views import axes_in, expand_dims, ravel

__all__ = [
    "all", "any", "argmax", "argmin", "argsort", "count_nonzero", "cummax", "cummin", "cumsum", "dot", "matmul",
    "max", "mean", "median", "min", "outer", "prod", "sort", "std", "sum", "var",
]


def _kept(result: Array, axes: list[int], keepdims: bool) -> Array:
    for axis in sorted(axes) if keepdims else []:
        result = expand_dims(result, axis)
    return result


def _reduce(name: str, x: Operand, axis: Axis, keepdims: bool, dtype: DTypeLike = None) -> Array:
    array = as_array(x) if dtype is None else cast(x, dtype)
    axes = axes_in(array, axis)
    result = _kept(apply(name, array, axes), axes, keepdims) if axes else apply(name, expand_dims(array, 0), [0])
    return result if dtype is None else cast(result, dtype)


def _search(name: str, x: Operand, axis: int | None, keepdims: bool) -> Array:
    array = as_array(x)
    return _kept(apply(name, array, None if axis is None else axis_in(array, axis)), axes_in(array, axis), keepdims)


def _scan(name: str, x: Operand, axis: int | None) -> Array:
    array = ravel(x) if axis is None else as_array(x)
    return apply(name, array, axis_in(array, axis or 0))


def sum(x: Operand, axis: Axis = None, dtype: DTypeLike = None, *, keepdims: bool = False) -> Array:
    """Booleans and integers are added in 64 bits, and floats in blocks, which keeps long sums accurate."""
    return _reduce("sum", x, axis, keepdims, dtype)


def prod(x: Operand, axis: Axis = None, dtype: DTypeLike = None, *, keepdims: bool = False) -> Array:
    """The product."""
    return _reduce("prod", x, axis, keepdims, dtype)


def mean(x: Operand, axis: Axis = None, dtype: DTypeLike = None, *, keepdims: bool = False) -> Array:
    """The arithmetic mean."""
    return _reduce("mean", x, axis, keepdims, dtype)


def min(x: Operand, axis: Axis = None, *, keepdims: bool = False) -> Array:
    """The least, or NaN if there is one. An empty axis is an error."""
    return _reduce("min", x, axis, keepdims)


def max(x: Operand, axis: Axis = None, *, keepdims: bool = False) -> Array:
    """The greatest, or NaN if there is one. An empty axis is an error."""
    return _reduce("max", x, axis, keepdims)


def all(x: Operand, axis: Axis = None, *, keepdims: bool = False) -> Array:
    """Whether none is zero."""
    return _reduce("all", x, axis, keepdims)


def any(x: Operand, axis: Axis = None, *, keepdims: bool = False) -> Array:
    """Whether any is not zero."""
    return _reduce("any", x, axis, keepdims)


def count_nonzero(x: Operand, axis: Axis = None, *, keepdims: bool = False) -> Array:
    """How many are not zero."""
    return sum(as_array(x) != 0, axis, keepdims=keepdims)


def var(x: Operand, axis: Axis = None, *, ddof: Length = 0, keepdims: bool = False) -> Array:
    """The sum of the squared distances from the mean, over their number less `ddof`."""
    array = as_array(x)
    count: Length = 1
    for each in axes_in(array, axis):
        count = count * array.shape[each]
    distances = array - mean(array, axis, keepdims=True)
    squares = square(abs(distances) if array.dtype.kind == "c" else distances)
    return sum(squares, axis, keepdims=keepdims) / cast(maximum(count - ddof, 0), squares.dtype)


def std(x: Operand, axis: Axis = None, *, ddof: Length = 0, keepdims: bool = False) -> Array:
    """The square root of `var`."""
    return sqrt(var(x, axis, ddof=ddof, keepdims=keepdims))


def argmin(x: Operand, axis: int | None = None, *, keepdims: bool = False) -> Array:
    """The first place of the least, or of a NaN. With no axis, in the flattened array."""
    return _search("argmin", x, axis, keepdims)


def argmax(x: Operand, axis: int | None = None, *, keepdims: bool = False) -> Array:
    """The first place of the greatest, or of a NaN. With no axis, in the flattened array."""
    return _search("argmax", x, axis, keepdims)


def median(x: Operand, axis: int | None = None, *, keepdims: bool = False) -> Array:
    """The middle value, or the mean of the middle two."""
    return _search("median", x, axis, keepdims)


def cumsum(x: Operand, axis: int | None = None) -> Array:
    """The sum of each element and all before it. With no axis, in the flattened array."""
    return _scan("cumsum", x, axis)


def cummin(x: Operand, axis: int | None = None) -> Array:
    """The least so far, as by `numpy.minimum.accumulate`."""
    return _scan("cummin", x, axis)


def cummax(x: Operand, axis: int | None = None) -> Array:
    """The greatest so far, as by `numpy.maximum.accumulate`."""
    return _scan("cummax", x, axis)


def sort(x: Operand, axis: int | None = -1, kind: str | None = None) -> Array:
    """Ascending and stable whatever the `kind`, with NaN last."""
    return _scan("sort", x, axis)


def argsort(x: Operand, axis: int | None = -1, kind: str | None = None) -> Array:
    """The places that `sort` would take the elements from."""
    return _scan("argsort", x, axis)


def matmul(a: Operand, b: Operand) -> Array:
    """a @ b, as a sum of products. It fuses with its operands, but for large matrices BLAS is faster."""
    left, right = as_array(a), as_array(b)
    if left.ndim == 0 or right.ndim == 0:
        raise InputError("matmul: an operand has no axes")
    inner = [left.shape[-1], right.shape[-2 if right.ndim > 1 else 0]]
    left = apply("require", left, as_array(inner[0]) == inner[1], "matmul: the inner lengths are {} and {}", inner)
    if right.ndim == 1:
        products, axis = left * right, -1
    else:
        products, axis = left[..., None] * (right if left.ndim == 1 else right[..., None, :, :]), -2
    return cast(sum(products, axis), products.dtype)


def dot(a: Operand, b: Operand) -> Array:
    """The product of numbers, vectors or matrices."""
    left, right = as_array(a), as_array(b)
    if left.ndim > 0 and right.ndim > 2:
        raise InputError("dot: the second operand has more than two axes; use matmul")
    return left * right if left.ndim == 0 or right.ndim == 0 else matmul(left, right)


def outer(a: Operand, b: Operand) -> Array:
    """The product of each element of a with each of b."""
    return ravel(a)[:, None] * ravel(b)


def transform(name: str, x: Operand, n: int | None = None, axis: int = -1) -> Array:
    if n is not None:
        raise InputError(f"{name}: `n` is not supported; slice the array, or concatenate zeros")
    return apply(name, as_array(x), operator.index(axis))


like_numpy(globals(), __all__)
FUNCTIONS.update(amin=min, amax=max, fft=functools.partial(transform, "fft"), ifft=functools.partial(transform, "ifft"))
