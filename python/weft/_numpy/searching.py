"""Searches in sorted arrays, and what is built on them: bins, interpolation and sets."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._array import Array, Operand, apply, apply_many, as_array, axis_in, cast, strong
from .._promotion import as_operand, common_type, convert
from .._tracing import cannot_compile
from .creation import coordinate, zeros
from .elementwise import where
from .indexing import flatnonzero, take_along_axis
from .joins import concatenate, diff, roll
from .reductions import argsort, sort
from .registry import like_numpy
from .ufuncs import isnan
from .views import broadcast_to, moveaxis, ravel


def look_up(table: Array, places: Array) -> Array:
    """Places beyond the ends give the ends, and an empty table 0."""
    return apply("take", table, places.clip(0, table.shape[0] - 1), 0, "zero")


def searchsorted(a: Operand, v: Operand, side: str = "left", sorter: Operand | None = None) -> Array:
    if side not in ("left", "right") or as_array(a).ndim != 1:
        raise ValueError("searchsorted takes a vector, and the side 'left' or 'right'")
    common = np.result_type(strong(a).dtype, strong(v).dtype)
    table, keys = cast(a if sorter is None else as_array(a)[sorter], common), cast(v, common)

    def halve(bounds: list[Array], _: Array) -> list[Array]:
        low, high = bounds
        middle = (low + high) >> 1
        entry = apply("take", table, middle, 0, "zero")
        # NaN is sorted last.
        is_beyond = (entry < keys) | (isnan(keys) & ~isnan(entry)) if side == "left" else (entry <= keys) | isnan(keys)
        return [where(is_beyond, middle + 1, low), where(is_beyond, high, middle)]

    bounds = [broadcast_to(cast(each, np.int64), keys.shape) for each in (0, table.size)]
    return apply_many("while_loop", bounds, lambda each, _: each[0] < each[1], halve, 64)[0]


def digitize(x: Operand, bins: Operand, right: bool = False) -> Array:
    edges = strong(bins)
    rises, falls = (edges[1:] >= edges[:-1]).all(), (edges[1:] <= edges[:-1]).all()
    edges = apply(
        "require", edges, rises | falls, "ValueError: bins must be monotonically increasing or decreasing", []
    )
    places = searchsorted(where(rises, edges, edges[::-1]), x, "left" if right else "right")
    return where(rises, places, edges.size - places)


def interp(x: Operand, xp: Operand, fp: Operand, left: Any = None, right: Any = None, period: Any = None) -> Array:
    at, knots = cast(x, np.float64), cast(xp, np.float64)
    values = cast(fp, np.complex128 if as_array(fp).dtype.kind == "c" else np.float64)
    is_valid = apply("equal", knots.size, values.size) & apply("greater", knots.size, 0)
    knots = apply("require", knots, is_valid, "ValueError: interp: xp and fp must have one length, and not 0", [])
    if period is not None:
        at, knots, left, right = at % abs(period), knots % abs(period), None, None
        order = argsort(knots)
        knots, values = knots[order], values[order]
        knots = concatenate([knots[-1:] - abs(period), knots, knots[:1] + abs(period)])
        values = concatenate([values[-1:], values, values[:1]])
    k = searchsorted(knots, at, "right") - 1
    (x0, x1), (y0, y1) = ([look_up(table, k), look_up(table, k + 1)] for table in (knots, values))
    slope = (y1 - y0) / (x1 - x0)
    # An infinite value gives NaN from one end, and perhaps not from the other.
    between = slope * (at - x0) + y0
    between = where(isnan(between), where(y0 == y1, y0, slope * (at - x1) + y1), between)
    inside = where(at == x0, y0, between)
    outside = where(k < 0, y0 if left is None else left, y0 if right is None else right)
    return where(isnan(at), at, where((k < 0) | (at > knots[-1]), outside, inside))


def lexsort(keys: Sequence[Operand], axis: int = -1) -> Array:
    first, *others = map(strong, keys)
    order = argsort(first, axis)
    for key in others:
        order = take_along_axis(order, argsort(take_along_axis(key, order, axis), axis), axis)
    return order


def unique(
    ar: Operand,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: int | None = None,
    *,
    equal_nan: bool = True,
) -> Any:
    array = strong(ar)
    items = ravel(array) if axis is None else moveaxis(array, axis, 0)
    if items.ndim > 2:
        raise cannot_compile("numpy.unique along an axis can be compiled only for a matrix")
    order = argsort(items) if items.ndim == 1 else lexsort(list(items.T)[::-1])
    ordered = items[order] if return_index or return_inverse or items.ndim > 1 else sort(items)
    before = roll(ordered, 1, 0)
    differs = (ordered != before) & ~(isnan(ordered) & isnan(before) & (equal_nan and items.ndim == 1))
    is_first = (differs if items.ndim == 1 else differs.any(1)) | (coordinate(items.shape[0], 0) == 0)
    firsts = flatnonzero(is_first)
    results = [moveaxis(ordered[firsts], 0, 0 if axis is None else axis_in(array, axis))]
    if return_index:
        results.append(order[firsts])
    if return_inverse:
        inverse = zeros(items.shape[0], np.int64)
        inverse[order] = is_first.cumsum() - 1
        results.append(inverse.reshape(array.shape) if axis is None else inverse)
    if return_counts:
        results.append(diff(firsts, append=items.shape[0]))
    return tuple(results) if len(results) > 1 else results[0]


def isin(element: Operand, test_elements: Operand, assume_unique: bool = False, invert: bool = False) -> Array:
    table = sort(ravel(strong(test_elements)))
    places = searchsorted(table, element)
    return ((look_up(table, places) == element) & (places < table.size)) ^ invert


def union1d(ar1: Operand, ar2: Operand) -> Any:
    return unique(concatenate([strong(ar1), strong(ar2)], None))


def intersect1d(ar1: Operand, ar2: Operand, assume_unique: bool = False) -> Any:
    values = unique(convert(ar1, common_type([strong(as_operand(each)) for each in (ar1, ar2)])))
    return values[isin(values, ar2)]


def setdiff1d(ar1: Operand, ar2: Operand, assume_unique: bool = False) -> Any:
    values = ravel(strong(ar1)) if assume_unique else unique(ar1)
    return values[isin(values, ar2, invert=True)]


def partition(a: Operand, kth: Any, axis: int | None = -1, kind: str = "introselect") -> Array:
    """Any order on either side of the kth will do, so it may as well be sorted."""
    return sort(a, axis)


def argpartition(a: Operand, kth: Any, axis: int | None = -1, kind: str = "introselect") -> Array:
    return argsort(a, axis)


like_numpy(globals(), ["argpartition", "digitize", "interp", "intersect1d", "isin", "lexsort", "partition"])
like_numpy(globals(), ["searchsorted", "setdiff1d", "union1d", "unique"])
