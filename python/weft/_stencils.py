"""Operations that read an element's neighbours.

`edge` tells what lies beyond an axis that holds a b c: "clamp" (a a | a b c | c c), "wrap" (b c | a b c | a b),
"mirror" (c b | a b c | b a) or "zero".
"""

import operator

from ._array import Array, Length, Operand, apply, as_array

__all__ = ["convolve", "correlate", "shift", "sliding_max", "sliding_mean", "sliding_min"]


def shift(x: Operand, offset: Length, axis: int = -1, edge: str = "clamp") -> Array:
    """result[i] = x[i - offset], so a positive offset moves the contents forward."""
    return apply("shift", as_array(x), offset, operator.index(axis), edge)


def _with_taps(name: str, x: Operand, weights: Operand, edge: str, *numbers: int | None) -> Array:
    axis, dilation, centre = (None if each is None else operator.index(each) for each in numbers)
    return apply(name, as_array(x), as_array(weights), axis, edge, dilation, centre)


def correlate(
    x: Operand, weights: Operand, *, axis: int = 0, edge: str = "clamp", dilation: int = 1, centre: int | None = None
) -> Array:
    """result[i] = sum of weights[k] * x[i + (k - centre) * dilation], in the shape of x, as in scipy.ndimage.

    The weights' axes lie along those of x from `axis` on. By default the centre is the middle weight.
    """
    return _with_taps("correlate", x, weights, edge, axis, dilation, centre)


def convolve(
    x: Operand, weights: Operand, *, axis: int = 0, edge: str = "clamp", dilation: int = 1, centre: int | None = None
) -> Array:
    """As `correlate`, with the weights reflected: x[i - (k - centre) * dilation]."""
    return _with_taps("convolve", x, weights, edge, axis, dilation, centre)


def sliding_min(x: Operand, radius: Length, axis: int = -1, edge: str = "clamp") -> Array:
    """The least of each element and `radius` more to either side. The cost hardly grows with the radius."""
    return apply("sliding_min", as_array(x), radius, operator.index(axis), edge)


def sliding_max(x: Operand, radius: Length, axis: int = -1, edge: str = "clamp") -> Array:
    """As `sliding_min`, for the greatest."""
    return apply("sliding_max", as_array(x), radius, operator.index(axis), edge)


def sliding_mean(x: Operand, radius: Length, axis: int = -1, edge: str = "clamp") -> Array:
    """As `sliding_min`, for the mean."""
    return apply("sliding_mean", as_array(x), radius, operator.index(axis), edge)
