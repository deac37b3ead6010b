"""The methods of ufuncs. Each takes the ufunc's name first. Those that the language lacks are sequential loops."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from .._array import FUNCTIONS, Array, Axis, Operand, apply, axes_in, axis_in, cast, product_of, strong
from .._promotion import as_operand, common_type, convert
from .._tracing import within_library
from .assignment import check_writable, overwrite
from .indexing import index
from .joins import concatenate
from .registry import Out, evaluated, like_numpy
from .views import broadcast_to, expand_dims, merged, moveaxis, ravel

Binary = Callable[..., Array]
REDUCTIONS = {"add": "sum", "multiply": "prod", "minimum": "min", "maximum": "max"}
TRUTHS = {"logical_and": "all", "logical_or": "any"}
SCANS = {"add": "cumsum", "minimum": "cummin", "maximum": "cummax"}
SCATTERS = {"add": "scatter_add", "minimum": "scatter_min", "maximum": "scatter_max"}


def _in_own_type(name: str, a: Operand, dtype: DTypeLike) -> Array:
    """In the type that the ufunc gives, since each result is its next operand. Small integers add up in 64 bits."""
    array = strong(a)
    if dtype is None and name in ("add", "multiply") and array.dtype.kind in "biu":
        dtype = np.uint64 if array.dtype.kind == "u" else np.int64
    one = cast(1, array.dtype)
    return cast(array, FUNCTIONS[name](one, one).dtype if dtype is None else dtype)


def outer(name: str, A: Operand, B: Operand, out: Out = None, **keywords: Any) -> Array:
    left, right = strong(A), strong(B)
    result: Array = FUNCTIONS[name](left[(..., *[None] * right.ndim)], right, **keywords)
    return result


@evaluated
def _folded(function: Binary, rows: Array) -> Array:
    total = rows[0].copy()
    for k in range(1, len(rows)):
        total = function(total, rows[k])
    return total


def reduce(
    name: str,
    array: Operand,
    axis: Axis = 0,
    dtype: DTypeLike = None,
    out: Out = None,
    keepdims: bool = False,
    initial: Operand | None = None,
    where: Operand = True,
) -> Array:
    values = _in_own_type(name, array, dtype)
    result: Array
    if name in REDUCTIONS and (name, values.dtype.kind) != ("multiply", "c"):
        result = FUNCTIONS[REDUCTIONS[name]](values, axis, keepdims=keepdims, initial=initial, where=where)
        return cast(result, values.dtype)
    if name in TRUTHS and initial is None:
        result = FUNCTIONS[TRUTHS[name]](values, axis, keepdims=keepdims, where=where)
        return result
    axes, identity = axes_in(values, axis), getattr(np, name).identity
    if where is not True:
        values = apply("where", broadcast_to(where, values.shape), values, cast(identity, values.dtype))
    rows = moveaxis(merged(values, axes), -1, 0)
    if (first := identity if initial is None else initial) is not None:
        rows = concatenate([broadcast_to(cast(first, rows.dtype), [1, *rows.shape[1:]]), rows])
    rows = apply("require", rows, apply("greater", rows.shape[0], 0), f"ValueError: {name} of no elements", [])
    result = _folded(FUNCTIONS[name], rows)
    return expand_dims(result, axes) if keepdims else result


@evaluated
def _running(function: Binary, rows: Array) -> Array:
    totals = rows.copy()
    for k in range(1, len(rows)):
        totals[k] = function(totals[k - 1], totals[k])
    return totals


def accumulate(name: str, array: Operand, axis: int = 0, dtype: DTypeLike = None, out: Out = None) -> Array:
    values = _in_own_type(name, array, dtype)
    along = axis_in(values, axis)
    if name in SCANS:
        return cast(apply(SCANS[name], values, along), values.dtype)
    return moveaxis(_running(FUNCTIONS[name], moveaxis(values, along, 0)), 0, along)


@evaluated
def _by_segments(name: str, rows: Array, starts: Array, stops: Array) -> Array:
    totals = rows[starts]
    for k in range(len(starts)):
        if stops[k] > starts[k]:
            totals[k] = reduce(name, rows[slice(starts[k], stops[k])], 0, rows.dtype)
    return totals


def reduceat(
    name: str, array: Operand, indices: Operand, axis: int = 0, dtype: DTypeLike = None, out: Out = None
) -> Array:
    rows, starts = moveaxis(_in_own_type(name, array, dtype), axis, 0), cast(indices, np.int64)
    return moveaxis(_by_segments(name, rows, starts, concatenate([starts[1:], rows.shape[0]], None)), 0, axis)


@evaluated
def _one_by_one(function: Binary, vector: Array, places: Array, others: list[Array]) -> Array:
    changed = vector.copy()
    for k in range(len(places)):
        changed[places[k]] = function(changed[places[k]], *[each[k] for each in others])
    return changed


@within_library
def at(name: str, a: Array, indices: Any, b: Operand | None = None) -> None:
    shape = check_writable(a).shape
    picked = index(apply("coordinate", [product_of(shape)], 0, "int64").reshape(shape), indices)
    vector, places = ravel(a), ravel(picked)
    others = [] if b is None else [ravel(broadcast_to(convert(b, common_type([a, as_operand(b)])), picked.shape))]
    if name == "subtract" and a.dtype != bool:
        name, others = "add", [-others[0]]
    if name in SCATTERS and a.dtype.kind != "b" and (others[0].dtype == a.dtype or a.dtype.kind == "f"):
        changed = apply(SCATTERS[name], cast(vector, others[0].dtype), places, others[0])
    else:
        changed = _one_by_one(FUNCTIONS[name], vector, places, others)
    overwrite(a, changed.reshape(shape))


def cumprod(a: Operand, axis: int | None = None, dtype: DTypeLike = None, out: Out = None) -> Array:
    return accumulate("multiply", ravel(a) if axis is None else a, axis or 0, dtype)


like_numpy(globals(), ["accumulate", "outer", "reduce", "reduceat"], "<ufunc>.")
like_numpy(globals(), ["cumprod"])
FUNCTIONS["<ufunc>.at"] = at
