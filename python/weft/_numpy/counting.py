"""Histograms."""

import builtins
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._array import Array, Length, Operand, apply, as_array, cast, product_of, strong
from .._promotion import as_operand, common_type, convert
from .._tracing import cannot_compile
from .creation import linspace, zeros
from .elementwise import where
from .joins import diff
from .registry import like_numpy
from .searching import look_up, searchsorted
from .ufuncs import isfinite, maximum
from .views import expand_dims, ravel


def _totals(count: Length, places: Array, weights: Operand | None) -> Array:
    """In int64, or with weights in double precision. The places must be in range."""
    if weights is None:
        return apply("add_at", zeros(count, np.int64), places, apply("broadcast_to", cast(1, np.int64), places.shape))
    amounts = ravel(cast(weights, np.promote_types(strong(weights).dtype, np.float64)))
    message = "ValueError: there are {} weights for {} elements"
    amounts = apply("require", amounts, apply("equal", amounts.size, places.size), message, [amounts.size, places.size])
    return apply("add_at", zeros(count, amounts.dtype), places, apply("broadcast_to", amounts, places.shape))


def bincount(x: Operand, /, weights: Operand | None = None, minlength: Length = 0) -> Array:
    if as_array(x).dtype.kind not in "biu" or as_array(x).ndim != 1:
        raise TypeError("bincount takes a vector of integers")
    places = cast(x, np.int64)
    places = apply("require", places, places >= 0, "ValueError: bincount: an element is negative", [])
    return _totals(maximum(places.max(initial=-1) + 1, minlength), places, weights)


def _is_count(bins: Any) -> bool:
    if isinstance(bins, str):
        raise cannot_compile(f"Weft has no counterpart of the rule {bins!r} for bins; give their number or edges")
    return as_array(bins).ndim == 0


def histogram_bin_edges(a: Operand, bins: Any = 10, range: Any = None, weights: None = None) -> Array:
    values = ravel(strong(a))
    if not _is_count(bins):
        edges = strong(bins)
        return apply("require", edges, edges[1:] >= edges[:-1], "ValueError: bins must increase monotonically", [])
    if range is None:
        is_empty = apply("equal", values.size, 0)
        least, greatest = (apply(name, values, [0]) for name in ("min_or_identity", "max_or_identity"))
        range = where(is_empty, 0, least), where(is_empty, 1, greatest)
    low, high = (as_operand(each) for each in range)
    kind = common_type([low, high, values])
    kind = kind if kind.kind == "f" else np.dtype(np.float64)
    is_valid = isfinite(strong(low)) & isfinite(strong(high)) & (strong(low) <= high) & (strong(bins) > 0)
    apply("require", False, is_valid, "ValueError: a histogram needs a finite range, and at least one bin", [])
    margin = cast(strong(low) == high, common_type([low, high, 0.5])) / 2
    made: Array = linspace(low - margin, high + margin, bins + 1, dtype=kind)
    return made


def _bins_of(values: Array, edges: Array, is_even: bool) -> Array:
    """The last bin holds its upper edge too. A value outside them all gets the place after it."""
    count = edges.size - 1
    if is_even:
        values = convert(values, edges.dtype)
        # An estimate is at most one off, and the edges settle it.
        places = cast((values - edges[0]) / (edges[-1] - edges[0]) * count, np.int64).clip(0, count - 1)
        places = places - (values < look_up(edges, places)) + (values >= look_up(edges, places + 1))
    else:
        places = searchsorted(edges, values, "right") - 1
    return where((values >= edges[0]) & (values <= edges[-1]), places.clip(0, count - 1), count)


def _histogram(columns: Sequence[Array], bins: Sequence[Any], ranges: Any, weights: Any) -> tuple[Array, list[Array]]:
    edges = [histogram_bin_edges(*each) for each in zip(columns, bins, ranges or [None] * len(bins), strict=True)]
    places = cast(0, np.int64)
    for values, given, own in zip(columns, bins, edges):
        places = places * own.size + _bins_of(values, own, _is_count(given))
    shape = [each.size for each in edges]
    return _totals(product_of(shape), places, weights).reshape(shape)[(slice(-1),) * len(shape)], edges


def _as_density(totals: Array, edges: list[Array]) -> Array:
    density = totals / totals.sum()
    for axis, each in enumerate(edges):
        density = density / expand_dims(cast(diff(each), np.float64), range(1, len(edges) - axis))
    return density


def histogram(
    a: Operand, bins: Any = 10, range: Any = None, density: bool | None = None, weights: Operand | None = None
) -> tuple[Array, Array]:
    values = ravel(strong(a))
    totals, edges = _histogram([cast(values, np.uint8) if values.dtype == bool else values], [bins], [range], weights)
    totals = totals if weights is None else cast(totals, strong(weights).dtype)
    return _as_density(totals, edges) if density else totals, edges[0]


def histogramdd(
    sample: Any, bins: Any = 10, range: Any = None, density: bool | None = None, weights: Operand | None = None
) -> tuple[Array, list[Array]]:
    columns = [strong(each) for each in (sample.T if getattr(sample, "ndim", 0) == 2 else sample)]
    each_bins = list(bins) if isinstance(bins, Sequence) else [bins for _ in builtins.range(len(columns))]
    totals, edges = _histogram(columns, each_bins, range, weights)
    return _as_density(totals, edges) if density else cast(totals, np.float64), edges


def histogram2d(
    x: Operand, y: Operand, bins: Any = 10, range: Any = None, density: bool | None = None, weights: Any = None
) -> tuple[Array, ...]:
    is_pair = isinstance(bins, Sequence) and len(bins) == 2
    totals, edges = histogramdd([x, y], bins if is_pair else [bins, bins], range, density, weights)
    return totals, *edges


like_numpy(globals(), ["bincount", "histogram", "histogram2d", "histogram_bin_edges", "histogramdd"])
