"""Convolutions, derivatives, integrals and polynomials of sampled values."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from .. import _core
from .._array import FUNCTIONS, Array, Axis, Operand, apply, apply_many, axes_in, cast, least_of, strong
from .._promotion import as_operand
from .._tracing import Region, cannot_compile, current
from .creation import coordinate, zeros
from .elementwise import where
from .joins import concatenate, diff
from .registry import like_numpy
from .ufuncs import isfinite, sqrt
from .views import broadcast_to, expand_dims, moveaxis, ravel


def _either(condition: Array, *arms: Callable[[], Array]) -> Array:
    """The result of the first arm or of the second, of which only one is run. They may change no array."""
    tracing, regions, results = current(), [], []
    for arm in arms:
        regions.append(Region(tracing.clock, is_compiled=True))
        tracing.regions.append(regions[-1])
        try:
            results.append([arm()._node])
        finally:
            tracing.regions.pop()
    branch, result = _core.branch(condition._node, [each.steps for each in regions], results)
    tracing.add_steps([branch])
    return Array(result)


def _convolution(a: Operand, v: Operand, mode: str, is_correlation: bool) -> Array:
    signal, taps = (FUNCTIONS["atleast_1d"](each) for each in (a, v))
    if signal.ndim > 1 or taps.ndim > 1 or mode not in ("full", "same", "valid"):
        raise ValueError("convolve and correlate take two vectors, and the mode 'full', 'same' or 'valid'")
    n, m = signal.size, taps.size
    shorter = least_of(n, m)
    signal = apply("require", signal, apply("greater", shorter, 0), "ValueError: an operand is empty", [])
    # The part of the full result that is left out at its front. NumPy swaps the operands if the second is longer.
    skipped = {"full": 0, "valid": shorter - 1, "same": (shorter - 1 + (is_correlation and m > n)) // 2}[mode]
    count = n + m - 1 - {"full": 0, "valid": 2 * (shorter - 1), "same": shorter - 1}[mode]
    dtype = np.result_type(signal.dtype, taps.dtype)
    padded = apply("take", cast(signal, dtype), coordinate(count + m - 1, 0) + (skipped - m + 1), 0, "zero")
    windows, weights = apply("strided", padded, [count, m], [1, 1], 0), taps.conj() if is_correlation else taps[::-1]

    def within_the_ends() -> Array:
        places = coordinate([count, m], 0) + coordinate(m, 0) + (skipped - m + 1)
        return where((places >= 0) & (places < n), windows * weights, cast(0, dtype)).sum(-1, dtype)

    def with_the_zeros() -> Array:
        return apply("contract", "ij,j->i", windows, cast(weights, dtype))

    # An infinite tap must not meet the zeros beyond the ends. The step of a fold can have no branch.
    if dtype.kind != "f" or current().callback_depth:
        return within_the_ends()
    return _either(isfinite(taps).all(), with_the_zeros, within_the_ends)


def convolve(a: Operand, v: Operand, mode: str = "full") -> Array:
    return _convolution(a, v, mode, is_correlation=False)


def correlate(a: Operand, v: Operand, mode: str = "valid") -> Array:
    return _convolution(a, v, mode, is_correlation=True)


def _slopes(f: Array, spacing: Any, edge_order: int) -> Array:
    """Along the last axis. `spacing` is one number, or the coordinates."""
    message = "ValueError: gradient needs at least edge_order + 1 elements"
    f = apply("require", f, apply("greater", f.shape[-1], edge_order), message, [])
    is_even = getattr(spacing, "ndim", 0) == 0
    steps = broadcast_to(spacing, [f.shape[-1] - 1]) if is_even else diff(spacing * 1.0)
    slopes = diff(f) / (spacing if is_even else steps)
    # Each three neighbours lie on a parabola, of which this is half the second derivative.
    bends = diff(slopes) / (steps[1:] + steps[:-1])
    inner = (f[..., 2:] - f[..., :-2]) / (2.0 * spacing) if is_even else slopes[..., :-1] + bends * steps[:-1]
    first, last = slopes[..., :1], slopes[..., -1:]
    if edge_order == 2:
        first, last = first - bends[..., :1] * steps[0], last + bends[..., -1:] * steps[-1]
    return concatenate([cast(each, f.dtype) for each in (first, inner, last)], -1)


def gradient(f: Operand, *varargs: Operand, axis: Axis = None, edge_order: int = 1) -> Any:
    values = strong(f)
    values = values if values.dtype.kind in "fc" else cast(values, np.float64)
    axes = axes_in(values, axis)
    spacings = [as_operand(each) for each in varargs or [1.0]]
    if len(spacings) not in (1, len(axes)) or edge_order not in (1, 2):
        raise ValueError("gradient takes one spacing or one for each axis, and an edge_order of 1 or 2")
    results = [
        moveaxis(_slopes(moveaxis(values, along, -1), spacing, edge_order), -1, along)
        for along, spacing in zip(axes, spacings * len(axes))
    ]
    return tuple(results) if len(results) > 1 else results[0]


def trapezoid(y: Operand, x: Operand | None = None, dx: Any = 1.0, axis: int = -1) -> Array:
    rows = moveaxis(strong(y), axis, -1)
    widths = dx if x is None else diff(x) if strong(x).ndim == 1 else diff(moveaxis(x, axis, -1))
    areas: Array = widths * (rows[..., 1:] + rows[..., :-1]) / 2.0
    return areas.sum(-1)


def unwrap(p: Operand, discont: Any = None, axis: int = -1, *, period: Any = 2 * math.pi) -> Array:
    rows = moveaxis(strong(p), axis, -1) * 1.0
    jumps, half = diff(rows), period / 2
    least = (jumps + half) % period - half
    least = where((least == -half) & (jumps > 0), half, least)
    corrections = where(abs(jumps) < (half if discont is None else discont), 0, least - jumps)
    return moveaxis(concatenate([rows[..., :1], rows[..., 1:] + corrections.cumsum(-1)], -1), -1, axis)


def polyval(p: Operand, x: Operand) -> Array:
    coefficients, points = strong(p), strong(x)
    start = zeros(points.shape, np.result_type(coefficients.dtype, points.dtype))
    return apply_many("fold", coefficients, [start], lambda total, term, _: [total[0] * points + term])[0]


def polyder(p: Operand, m: int = 1) -> Array:
    coefficients = strong(p)
    for _ in range(m):
        coefficients = coefficients[:-1] * coordinate(coefficients.size, 0)[:0:-1]
    return coefficients


def polyfit(x: Operand, y: Operand, deg: int, rcond: Any = None, full: bool = False, w: Any = None) -> Array:
    if full:
        raise cannot_compile("Weft has no counterpart of numpy.polyfit with `full`")
    points, targets = ravel(x) + 0.0, strong(y) + 0.0
    terms = FUNCTIONS["vander"](points, deg + 1)
    if w is not None:
        terms, targets = terms * strong(w)[:, None], targets * expand_dims(strong(w), range(1, targets.ndim))
    scales = sqrt((terms * terms).sum(0))
    cutoff = points.size * float(np.finfo(points.dtype).eps) if rcond is None else rcond
    fitted: Array = FUNCTIONS["linalg.lstsq"](terms / scales, targets, cutoff)[0]
    return (fitted.T / scales).T  # type: ignore[no-any-return]


like_numpy(globals(), ["convolve", "correlate", "gradient", "polyder", "polyfit", "polyval", "trapezoid", "unwrap"])
FUNCTIONS["trapz"] = trapezoid
