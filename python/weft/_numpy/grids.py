"""Arrays of coordinates, and the windows of signal processing."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from .._array import FUNCTIONS, Array, Length, Operand, Shape, apply, as_array, cast, lengths_in, strong
from .._tracing import cannot_compile
from .creation import arange, coordinate, linspace
from .joins import concatenate, stack
from .registry import as_they_are, like_numpy
from .ufuncs import cos, log10, power, sign
from .views import broadcast_to, expand_dims, ravel


def _spread(vectors: Sequence[Array], is_sparse: bool) -> list[Array]:
    """Each vector along an axis of its own."""
    rank = len(vectors)
    arrays = [expand_dims(each, [k for k in range(rank) if k != axis]) for axis, each in enumerate(vectors)]
    return arrays if is_sparse else [broadcast_to(each, [vector.size for vector in vectors]) for each in arrays]


def meshgrid(*xi: Operand, copy: bool = True, sparse: bool = False, indexing: str = "xy") -> tuple[Array, ...]:
    if indexing not in ("xy", "ij"):
        raise ValueError("meshgrid: `indexing` must be 'xy' or 'ij'")
    order = [1, 0, *range(2, len(xi))] if indexing == "xy" and len(xi) > 1 else range(len(xi))
    grids = _spread([ravel(strong(xi[k])) for k in order], sparse)
    return tuple(grids[k] for k in order)


def indices(dimensions: Shape, dtype: DTypeLike = int, sparse: bool = False) -> Any:
    grids = _spread([coordinate(each, 0, dtype) for each in lengths_in(dimensions)], sparse)
    return tuple(grids) if sparse else stack(grids)


def ix_(*args: Operand) -> tuple[Array, ...]:
    vectors = [apply("flatnonzero", each) if each.dtype == bool else each for each in map(strong, args)]
    return tuple(_spread(vectors, is_sparse=True))


def fromfunction(function: Callable[..., Any], shape: Shape, *, dtype: DTypeLike = float, **keywords: Any) -> Any:
    return function(*indices(shape, dtype), **keywords)


def _along(part: slice) -> Array:
    """A slice as numbers. An imaginary step is their count, and the stop is then the last."""
    start = 0 if part.start is None else part.start
    if part.step is not None and as_array(part.step).dtype.kind == "c":
        count = abs(part.step)
        made: Array = linspace(start, part.stop, cast(count, int) if isinstance(count, Array) else int(count))
        return made
    return arange(start, part.stop, part.step)


def _grid(key: Any, is_sparse: bool) -> Any:
    if isinstance(key, slice):
        return _along(key)
    vectors = [_along(each) for each in key]
    grids = _spread([cast(each, np.result_type(*(each.dtype for each in vectors))) for each in vectors], is_sparse)
    return tuple(grids) if is_sparse else stack(grids)


def _joined(key: Any, as_columns: bool) -> Array:
    entries = key if isinstance(key, tuple) else (key,)
    if any(isinstance(each, str) for each in entries):
        raise cannot_compile("numpy.r_ and numpy.c_ can be compiled only without a string of options")
    parts = [_along(each) if isinstance(each, slice) else as_array(each) for each in entries]
    if as_columns:
        return concatenate([each if each.ndim > 1 else ravel(each)[:, None] for each in parts], -1)
    return concatenate(parts, None if all(each.ndim < 2 for each in parts) else 0)


def logspace(
    start: Operand, stop: Operand, num: Length = 50, endpoint: bool = True, base: Any = 10.0, dtype: DTypeLike = None
) -> Array:
    numbers = power(base, linspace(start, stop, num, endpoint))
    return numbers if dtype is None else cast(numbers, dtype)


def geomspace(start: Operand, stop: Operand, num: Length = 50, endpoint: bool = True, dtype: DTypeLike = None) -> Array:
    first, last = cast(start, np.float64), cast(stop, np.float64)
    first = apply("require", first, (first != 0) & (last != 0), "ValueError: a geometric sequence cannot include 0", [])
    numbers = sign(first) * logspace(log10(abs(first)), log10(last / sign(first)), num, endpoint)
    places = coordinate([num, *[1] * (numbers.ndim - 1)], 0)
    numbers = apply("where", places == 0, first, apply("where", (places == num - 1) & endpoint, last, numbers))
    return numbers if dtype is None else cast(numbers, dtype)


def _cosine_window(*weights: float) -> Callable[[Length], Array]:
    def window(M: Length) -> Array:
        angles = math.pi * (2 * arange(M) + 1 - M) / apply("maximum", cast(M, np.float64) - 1, 1)
        total: Array = sum((weight * cos(k * angles) for k, weight in enumerate(weights[1:], 1)), as_array(weights[0]))
        return total

    return window


hanning, hamming, blackman = _cosine_window(0.5, 0.5), _cosine_window(0.54, 0.46), _cosine_window(0.42, 0.5, 0.08)

like_numpy(globals(), ["blackman", "geomspace", "hamming", "hanning", "indices", "ix_", "logspace", "meshgrid"])
as_they_are(globals(), ["fromfunction"])
# These are indexed rather than called.
INDEXED = {
    "mgrid": lambda key: _grid(key, is_sparse=False),
    "ogrid": lambda key: _grid(key, is_sparse=True),
    "r_": lambda key: _joined(key, as_columns=False),
    "c_": lambda key: _joined(key, as_columns=True),
}
like_numpy(INDEXED, list(INDEXED))
FUNCTIONS["isscalar"] = lambda element: element.is_scalar if isinstance(element, Array) else np.isscalar(element)
