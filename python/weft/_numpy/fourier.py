"""numpy.fft."""

import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .._array import (
    Array,
    Axis,
    Length,
    Operand,
    apply,
    axes_in,
    axis_in,
    cast,
    is_constant,
    lengths_in,
    listed,
    strong,
)
from .._core import InputError
from .joins import roll
from .registry import Out, like_numpy
from .ufuncs import sqrt

Transform = Callable[..., Array]
OPPOSITE = {None: "forward", "backward": "forward", "forward": "backward", "ortho": "ortho"}


def _positions(count: Length) -> Array:
    return apply("coordinate", [count], 0, "int64")


def _transform(name: str, a: Operand, n: Length | None, axis: int, norm: str | None) -> Array:
    if norm not in OPPOSITE:
        raise InputError(f"{name}: `norm` must be 'backward', 'ortho' or 'forward', not {norm!r}")
    array = strong(a)
    array = array if array.dtype.kind in "fc" else cast(array, np.float64)
    along = axis_in(array, operator.index(axis))
    (length,) = lengths_in([array.shape[along] if n is None else n])
    array = apply("require", array, apply("greater", length, 0), name + ": the length is {}", [length])
    if n is not None:
        array = apply("take", array, _positions(length), along, "zero")
    result = apply(name, array, along)
    if norm in (None, "backward"):
        return result
    scale = cast(length, result.real.dtype)
    scale = sqrt(scale) if norm == "ortho" else scale
    return result / scale if name == "fft" else result * scale


def fft(a: Operand, n: Length | None = None, axis: int = -1, norm: str | None = None, out: Out = None) -> Array:
    return _transform("fft", a, n, axis, norm)


def ifft(a: Operand, n: Length | None = None, axis: int = -1, norm: str | None = None, out: Out = None) -> Array:
    return _transform("ifft", a, n, axis, norm)


def rfft(a: Operand, n: Length | None = None, axis: int = -1, norm: str | None = None, out: Out = None) -> Array:
    if strong(a).dtype.kind == "c":
        raise TypeError("rfft takes real numbers")
    spectrum = fft(a, n, axis, norm)
    along = axis_in(spectrum, axis)
    return spectrum[(*[slice(None)] * along, slice(spectrum.shape[along] // 2 + 1))]


def irfft(a: Operand, n: Length | None = None, axis: int = -1, norm: str | None = None, out: Out = None) -> Array:
    half = strong(a)
    along = axis_in(half, axis)
    length = 2 * (half.shape[along] - 1) if n is None else n
    k = _positions(length)
    whole = apply("take", half, apply("minimum", k, length - k), along, "zero")
    is_mirrored = (k > length - k)[(..., *[None] * (half.ndim - 1 - along))]
    return apply("real", ifft(apply("where", is_mirrored, whole.conj(), whole), None, along, norm))


def hfft(a: Operand, n: Length | None = None, axis: int = -1, norm: str | None = None, out: Out = None) -> Array:
    return irfft(strong(a).conj(), n, axis, OPPOSITE[norm])


def ihfft(a: Operand, n: Length | None = None, axis: int = -1, norm: str | None = None, out: Out = None) -> Array:
    return rfft(a, n, axis, OPPOSITE[norm]).conj()


def _over_axes(last: Transform, others: Transform, default_axes: Sequence[int] | None) -> Transform:
    """`last` goes along the last of the axes: before the others, unless it is what makes the numbers real."""

    def transform(a: Operand, s: Any = None, axes: Any = default_axes, norm: Any = None, out: Out = None) -> Array:
        array = strong(a)
        chosen = listed(axes if axes is not None else range(-(array.ndim if s is None else len(s)), 0))
        lengths = [None] * len(chosen) if s is None else [None if is_constant(each, -1) else each for each in listed(s)]
        steps = [(others, *pair) for pair in zip(lengths, chosen, strict=True)]
        steps[-1] = (last, *steps[-1][1:])
        for step, length, axis in steps if last.__name__ == "irfft" else reversed(steps):
            array = step(array, length, axis, norm)
        return array

    return transform


fftn, fft2 = (_over_axes(fft, fft, axes) for axes in (None, (-2, -1)))
ifftn, ifft2 = (_over_axes(ifft, ifft, axes) for axes in (None, (-2, -1)))
rfftn, rfft2 = (_over_axes(rfft, fft, axes) for axes in (None, (-2, -1)))
irfftn, irfft2 = (_over_axes(irfft, ifft, axes) for axes in (None, (-2, -1)))


def fftfreq(n: Length, d: Any = 1.0, device: str | None = None) -> Array:
    k = _positions(n)
    frequencies: Array = apply("where", k < (n + 1) // 2, k, k - n) * (1.0 / (n * d))
    return frequencies


def rfftfreq(n: Length, d: Any = 1.0, device: str | None = None) -> Array:
    frequencies: Array = _positions(n // 2 + 1) * (1.0 / (n * d))
    return frequencies


def _shifted(x: Operand, axes: Axis, sign: int) -> Array:
    array = strong(x)
    chosen = axes_in(array, axes)
    return roll(array, [sign * (array.shape[axis] // 2) for axis in chosen], chosen)


def fftshift(x: Operand, axes: Axis = None) -> Array:
    return _shifted(x, axes, 1)


def ifftshift(x: Operand, axes: Axis = None) -> Array:
    return _shifted(x, axes, -1)


like_numpy(globals(), [f"{kind}fft{rank}" for kind in ("", "i", "r", "ir") for rank in ("", "2", "n")], "fft.")
like_numpy(globals(), ["fftfreq", "fftshift", "hfft", "ifftshift", "ihfft", "rfftfreq"], "fft.")
