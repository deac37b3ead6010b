"""Operations over whole axes. Their bits do not depend on the number of threads.

Where a reduction has them, `initial` is one more element, and `where` is a mask of the elements that count.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import DTypeLike

from .._array import FUNCTIONS, Array, Axis, Operand, apply, axes_in, axis_in, cast, product_of, strong
from .._core import InputError
from .._promotion import convert
from .registry import Out, like_numpy
from .ufuncs import add, maximum, multiply, sqrt, square, subtract
from .views import broadcast_to, expand_dims, merged, ravel

__all__ = [
    "all", "any", "argmax", "argmin", "argsort", "count_nonzero", "cummax", "cummin", "cumsum", "max", "mean",
    "median", "min", "prod", "sort", "std", "sum", "var",
]

IDENTITIES = {"sum": 0, "prod": 1, "all": True, "any": False}


def _reduced_axes(array: Array, axis: Axis) -> list[int]:
    """NumPy lets the axis 0 or -1 of a single number stand for all its axes."""
    is_lenient = array.ndim == 0 and not isinstance(axis, Sequence) and axis in (0, -1)
    return [] if is_lenient else axes_in(array, axis)


def _kept(result: Array, axes: list[int], keepdims: bool) -> Array:
    return expand_dims(result, axes) if keepdims else result


def _over(name: str, array: Array, axes: list[int]) -> Array:
    """The language takes no axes to mean all of them."""
    return apply(name, array, axes) if axes else apply(name, expand_dims(array, 0), [0])


def _mask_for(array: Array, where: Operand) -> Array:
    mask = strong(where)
    if mask.dtype != bool:
        raise TypeError(f"`where` must be of booleans, not {mask.dtype}")
    return broadcast_to(mask, array.shape)


def _masked(array: Array, where: Operand, fill: Operand) -> Array:
    return array if where is True else apply("where", _mask_for(array, where), array, convert(fill, array.dtype))


def _reduce(
    name: str, a: Operand, axis: Axis, dtype: DTypeLike | None, keepdims: bool, initial: Operand | None, where: Operand
) -> Array:
    array = strong(a) if dtype is None else cast(a, dtype)
    axes = _reduced_axes(array, axis)
    result = _over(name, _masked(array, where, IDENTITIES[name]), axes)
    result = result if dtype is None else cast(result, dtype)
    if initial is not None:
        result = (add if name == "sum" else multiply)(result, convert(initial, result.dtype))
    return _kept(result, axes, keepdims)


def _extreme(name: str, a: Operand, axis: Axis, keepdims: bool, initial: Operand | None, where: Operand) -> Array:
    array = strong(a)
    axes = _reduced_axes(array, axis)
    if initial is None:
        if where is not True:
            raise InputError(f"{name}: `where` needs an `initial`")
        return _kept(_over(name, array, axes), axes, keepdims)
    extreme = _over(name + "_or_identity", _masked(array, where, initial), axes)
    bounded = apply("minimum" if name == "min" else "maximum", extreme, convert(initial, array.dtype))
    return _kept(bounded, axes, keepdims)


def _search(name: str, a: Operand, axis: int | None, keepdims: bool) -> Array:
    array = strong(a)
    if isinstance(axis, Sequence):
        raise TypeError(f"{name} takes one axis, or None")
    axes = _reduced_axes(array, axis)
    return _kept(apply(name, array, None if axis is None or not axes else axes[0]), axes, keepdims)


def _scan(name: str, a: Operand, axis: int | None) -> Array:
    array = strong(a)
    array = ravel(array) if axis is None or (array.ndim == 0 and name != "sort") else array
    return apply(name, array, axis_in(array, 0 if axis is None else axis))


def sum(
    a: Operand,
    axis: Axis = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    keepdims: bool = False,
    initial: Operand | None = None,
    where: Operand = True,
) -> Array:
    """Booleans and integers are added in 64 bits, and floats in blocks, which keeps long sums accurate."""
    return _reduce("sum", a, axis, dtype, keepdims, initial, where)


def prod(
    a: Operand,
    axis: Axis = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    keepdims: bool = False,
    initial: Operand | None = None,
    where: Operand = True,
) -> Array:
    """The product."""
    return _reduce("prod", a, axis, dtype, keepdims, initial, where)


def min(
    a: Operand,
    axis: Axis = None,
    out: Out = None,
    keepdims: bool = False,
    initial: Operand | None = None,
    where: Operand = True,
) -> Array:
    """The least, or NaN if there is one. An empty axis is an error, unless there is an `initial`."""
    return _extreme("min", a, axis, keepdims, initial, where)


def max(
    a: Operand,
    axis: Axis = None,
    out: Out = None,
    keepdims: bool = False,
    initial: Operand | None = None,
    where: Operand = True,
) -> Array:
    """The greatest, or NaN if there is one. An empty axis is an error, unless there is an `initial`."""
    return _extreme("max", a, axis, keepdims, initial, where)


def all(a: Operand, axis: Axis = None, out: Out = None, keepdims: bool = False, *, where: Operand = True) -> Array:
    """Whether none is zero."""
    return _reduce("all", a, axis, bool, keepdims, None, where)


def any(a: Operand, axis: Axis = None, out: Out = None, keepdims: bool = False, *, where: Operand = True) -> Array:
    """Whether any is not zero."""
    return _reduce("any", a, axis, bool, keepdims, None, where)


def count_nonzero(a: Operand, axis: Axis = None, *, keepdims: bool = False) -> Array:
    """How many are not zero."""
    return sum(cast(a, bool), axis, keepdims=keepdims)


def _count(array: Array, axes: list[int], keepdims: bool, where: Operand) -> Array:
    if where is True:
        return strong(product_of([array.shape[each] for each in axes]))
    return sum(_mask_for(array, where), axes, keepdims=keepdims)


def _shared_among(total: Array, count: Array) -> Array:
    """total / count, in the type of the total."""
    return cast(total / cast(count, total.real.dtype if total.dtype.kind in "fc" else np.float64), total.dtype)


def mean(
    a: Operand,
    axis: Axis = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    keepdims: bool = False,
    *,
    where: Operand = True,
) -> Array:
    """The arithmetic mean."""
    array = strong(a)
    axes = axes_in(array, axis) if where is True else _reduced_axes(array, axis)
    wanted = np.float64 if dtype is None and array.dtype.kind in "biu" else dtype
    return _shared_among(sum(array, axes, wanted, out, keepdims, where=where), _count(array, axes, keepdims, where))


def var(
    a: Operand,
    axis: Axis = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    ddof: Operand = 0,
    keepdims: bool = False,
    *,
    where: Operand = True,
    mean: Operand | None = None,
    correction: Operand | None = None,
) -> Array:
    """The sum of the squared distances from the mean, over their number less `ddof`, or its synonym `correction`."""
    if correction is not None and ddof != 0:
        raise InputError("give `ddof` or `correction`, not both")
    array = strong(a)
    axes = axes_in(array, axis)
    wanted = np.float64 if dtype is None and array.dtype.kind in "biu" else dtype
    centre = FUNCTIONS["mean"](array, axes, wanted, keepdims=True, where=where) if mean is None else mean
    distances = subtract(array, centre)
    squares = square(distances.real) + square(distances.imag) if distances.dtype.kind == "c" else square(distances)
    freedom = maximum(_count(array, axes, keepdims, where) - (ddof if correction is None else correction), 0)
    return _shared_among(sum(squares, axes, wanted, out, keepdims, where=where), freedom)


def std(
    a: Operand,
    axis: Axis = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    ddof: Operand = 0,
    keepdims: bool = False,
    *,
    where: Operand = True,
    mean: Operand | None = None,
    correction: Operand | None = None,
) -> Array:
    """The square root of `var`."""
    variance = var(a, axis, dtype, out, ddof, keepdims, where=where, mean=mean, correction=correction)
    return cast(sqrt(variance), variance.dtype)


def argmin(a: Operand, axis: int | None = None, out: Out = None, *, keepdims: bool = False) -> Array:
    """The first place of the least, or of a NaN. With no axis, in the flattened array."""
    return _search("argmin", a, axis, keepdims)


def argmax(a: Operand, axis: int | None = None, out: Out = None, *, keepdims: bool = False) -> Array:
    """The first place of the greatest, or of a NaN. With no axis, in the flattened array."""
    return _search("argmax", a, axis, keepdims)


def median(
    a: Operand, axis: Axis = None, out: Out = None, overwrite_input: bool = False, keepdims: bool = False
) -> Array:
    """The middle value, or the mean of the middle two."""
    array = strong(a)
    axes = axes_in(array, axis)
    result = apply("median", array, axes[0]) if len(axes) == 1 else apply("median", merged(array, axes), -1)
    return _kept(result, axes, keepdims)


def cumsum(a: Operand, axis: int | None = None, dtype: DTypeLike | None = None, out: Out = None) -> Array:
    """The sum of each element and all before it. With no axis, in the flattened array."""
    return _scan("cumsum", a, axis) if dtype is None else cast(_scan("cumsum", cast(a, dtype), axis), dtype)


def cummin(x: Operand, axis: int | None = None) -> Array:
    """The least so far, as by `numpy.minimum.accumulate`."""
    return _scan("cummin", x, axis)


def cummax(x: Operand, axis: int | None = None) -> Array:
    """The greatest so far, as by `numpy.maximum.accumulate`."""
    return _scan("cummax", x, axis)


def _sorted(name: str, a: Operand, axis: int | None, order: None) -> Array:
    if order is not None:
        raise InputError(f"{name}: `order` names fields, which a Weft array does not have")
    return _scan(name, a, axis)


def sort(
    a: Operand, axis: int | None = -1, kind: str | None = None, order: None = None, *, stable: bool | None = None
) -> Array:
    """Ascending and stable whatever the `kind`, with NaN last."""
    return _sorted("sort", a, axis, order)


def argsort(
    a: Operand, axis: int | None = -1, kind: str | None = None, order: None = None, *, stable: bool | None = None
) -> Array:
    """The places that `sort` would take the elements from."""
    return _sorted("argsort", a, axis, order)


like_numpy(globals(), __all__)
FUNCTIONS.update(amin=min, amax=max)
