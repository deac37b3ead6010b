"""Quantiles, averages and covariances, and the reductions that pass over NaN."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from .._array import FUNCTIONS, Array, Axis, Operand, apply, as_array, axes_in, axis_in, cast, strong
from .._promotion import as_operand, is_weak
from .._tracing import cannot_compile
from . import reductions
from .elementwise import where
from .indexing import take_along_axis
from .joins import concatenate
from .registry import Out, as_they_are, evaluated, like_numpy
from .ufuncs import ceil, floor, isnan, maximum, rint, sqrt
from .views import broadcast_to, diagonal, expand_dims, merged, moveaxis, squeeze

ROUNDINGS = {"lower": floor, "higher": ceil, "nearest": rint}


def _quantile(a: Operand, q: Operand, axis: Axis, method: str, keepdims: bool, skips_nan: bool) -> Array:
    if method not in (*ROUNDINGS, "linear", "midpoint"):
        raise cannot_compile(f"Weft has no counterpart of the method {method!r} for quantiles")
    array, shares = strong(a), cast(q, np.float64)
    shares = apply("require", shares, (shares >= 0) & (shares <= 1), "ValueError: a quantile is out of range", [])
    axes = axes_in(array, axis)
    rows = reductions.sort(merged(array, axes))
    count = (~isnan(rows)).sum(-1, keepdims=True) if skips_nan else strong(rows.shape[-1])
    rank = broadcast_to(shares.ravel() * (count - 1), [*rows.shape[:-1], shares.size])

    def at(ranks: Array) -> Array:
        return take_along_axis(rows, cast(ranks, np.int64).clip(0, rows.shape[-1] - 1), -1)

    if method in ROUNDINGS:
        result = at(ROUNDINGS[method](rank))
    else:
        kind = array.dtype if array.dtype.kind == "f" and is_weak(as_operand(q)) else np.dtype(np.float64)
        low, high = cast(at(floor(rank)), kind), cast(at(ceil(rank)), kind)
        part = cast(rank - floor(rank) if method == "linear" else (rank != floor(rank)) / 2, kind)
        result = where(part < 0.5, low + (high - low) * part, high - (high - low) * (1 - part))
    if array.dtype.kind == "f" and not skips_nan:
        result = where(isnan(rows[..., -1:]), math.nan, result)
    result = moveaxis(result, -1, 0).reshape([*shares.shape, *rows.shape[:-1]])
    return expand_dims(result, [shares.ndim + each for each in axes]) if keepdims else result


def _quantile_function(whole: int, skips_nan: bool) -> Callable[..., Array]:
    def function(
        a: Operand,
        q: Operand,
        axis: Axis = None,
        out: Out = None,
        overwrite_input: bool = False,
        method: str = "linear",
        keepdims: bool = False,
    ) -> Array:
        return _quantile(a, as_operand(q) / whole, axis, method, keepdims, skips_nan)

    return function


quantile, nanquantile = (_quantile_function(1, skips_nan) for skips_nan in (False, True))
percentile, nanpercentile = (_quantile_function(100, skips_nan) for skips_nan in (False, True))


def nanmedian(
    a: Operand, axis: Axis = None, out: Out = None, overwrite_input: bool = False, keepdims: bool = False
) -> Array:
    return _quantile(a, 0.5, axis, "midpoint", keepdims, skips_nan=True)


def _filled(a: Operand, value: float) -> Array:
    array = strong(a)
    return where(isnan(array), value, array) if array.dtype.kind in "fc" else array


def _with_nan_as(name: str, value: float) -> Callable[..., Array]:
    def function(
        a: Operand, axis: Axis = None, dtype: DTypeLike = None, out: Out = None, *more: Any, **named: Any
    ) -> Any:
        return FUNCTIONS[name](_filled(a, value), axis, dtype, None, *more, **named)

    return function


def _over_numbers(name: str) -> Callable[..., Array]:
    def function(
        a: Operand, axis: Axis = None, dtype: DTypeLike = None, out: Out = None, *more: Any, **named: Any
    ) -> Any:
        counts = ~isnan(strong(a)) & named.pop("where", True)
        result = FUNCTIONS[name](a, axis, dtype, None, *more, where=counts, **named)
        if name == "mean":
            return result
        is_defined = counts.sum(axis).reshape(result.shape) > (more[0] if more else named.get("ddof", 0))
        return where(is_defined, result, math.nan)

    return function


def _extreme(name: str, worst: float) -> Callable[..., Array]:
    def function(a: Operand, axis: Axis = None, out: Out = None, keepdims: bool = False, **named: Any) -> Any:
        result = FUNCTIONS[name](_filled(a, worst), axis, keepdims=keepdims, **named)
        has_none = isnan(strong(a)).all(axis, keepdims=keepdims)
        if name.startswith("arg"):
            return apply("require", result, ~has_none, "ValueError: All-NaN slice encountered", [])
        return where(has_none, math.nan, result) if result.dtype.kind == "f" and "initial" not in named else result

    return function


NAN_REDUCTIONS = {
    **{
        f"nan{name}": _with_nan_as(name, value)
        for name, value in (("sum", 0), ("cumsum", 0), ("prod", 1), ("cumprod", 1))
    },
    **{f"nan{name}": _over_numbers(name) for name in ("mean", "var", "std")},
    **{f"nan{name}": _extreme(name, math.inf) for name in ("min", "argmin")},
    **{f"nan{name}": _extreme(name, -math.inf) for name in ("max", "argmax")},
}


def ptp(a: Operand, axis: Axis = None, out: Out = None, keepdims: bool = False) -> Array:
    return reductions.max(a, axis, keepdims=keepdims) - reductions.min(a, axis, keepdims=keepdims)


def average(
    a: Operand, axis: Axis = None, weights: Operand | None = None, returned: bool = False, *, keepdims: bool = False
) -> Any:
    array = strong(a)
    given = cast(1, array.dtype) if weights is None else strong(weights)
    if given.ndim == 1 < array.ndim:
        if axis is None:
            raise TypeError("average: an axis must be given where the shapes of the array and the weights differ")
        given = expand_dims(given, range(1, array.ndim - axis_in(array, axis)))
    kind = np.result_type(array.dtype, given.dtype, *([np.float64] if array.dtype.kind in "biu" else []))
    total = broadcast_to(cast(given, kind), array.shape).sum(axis, keepdims=keepdims)
    if weights is not None:
        total = apply("require", total, total != 0, "ZeroDivisionError: the weights sum to zero", [])
    mean = (cast(array, kind) * cast(given, kind)).sum(axis, keepdims=keepdims) / total
    return (mean, total) if returned else mean


def cov(
    m: Operand,
    y: Operand | None = None,
    rowvar: bool = True,
    bias: bool = False,
    ddof: int | None = None,
    fweights: Operand | None = None,
    aweights: Operand | None = None,
    *,
    dtype: DTypeLike = None,
) -> Array:
    given = [strong(each) for each in (m, y) if each is not None]
    kind = np.result_type(*(each.dtype for each in given), np.float64) if dtype is None else dtype
    rows = concatenate([cast(each[None] if each.ndim == 1 else each if rowvar else each.T, kind) for each in given])
    lost = int(not bias) if ddof is None else ddof
    weights = math.prod(cast(each, np.float64) for each in (fweights, aweights) if each is not None)
    mean, total = average(rows, 1, weights if isinstance(weights, Array) else None, True, keepdims=True)
    total = total.real.ravel()[0]
    freedom = total - (lost if aweights is None else lost * (weights * as_array(aweights)).sum() / total)
    centred = rows - mean
    return squeeze(cast(centred @ (centred * weights).T.conj() / maximum(freedom, 0), kind))


def corrcoef(x: Operand, y: Operand | None = None, rowvar: bool = True, *, dtype: DTypeLike = None) -> Array:
    covariances = cov(x, y, rowvar, dtype=dtype)
    if covariances.ndim == 0:
        return covariances / covariances
    spreads = sqrt(diagonal(covariances).real)
    ratios = covariances / spreads[:, None] / spreads
    return ratios if ratios.dtype.kind == "c" else ratios.clip(-1, 1)


@evaluated
def _for_each_row(function: Callable[..., Any], rows: Array, args: Any, keywords: Any) -> Array:
    return as_array([function(row, *args, **keywords) for row in rows])


def apply_along_axis(func1d: Callable[..., Any], axis: int, arr: Operand, *args: Any, **keywords: Any) -> Array:
    array = strong(arr)
    along = axis_in(array, axis)
    rows = moveaxis(array, along, -1)
    results = _for_each_row(func1d, rows.reshape(-1, rows.shape[-1]), args, keywords)
    added = range(results.ndim - 1)
    results = results.reshape([*rows.shape[:-1], *results.shape[1:]])
    return moveaxis(results, [array.ndim - 1 + k for k in added], [along + k for k in added]).copy()


like_numpy(NAN_REDUCTIONS, list(NAN_REDUCTIONS))
like_numpy(globals(), ["average", "corrcoef", "cov", "nanmedian", "nanpercentile", "nanquantile", "percentile", "ptp"])
like_numpy(globals(), ["quantile"])
as_they_are(globals(), ["apply_along_axis"])
