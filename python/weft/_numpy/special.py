"""The common functions of scipy.special, for real numbers. They are worked out in float64, to about 1e-13."""

import functools
import inspect
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .._array import FUNCTIONS, Array, Axis, Operand, apply, apply_many, as_array, cast, strong
from .._promotion import common_type
from .elementwise import where
from .more_ufuncs import one_sided_abs
from .registry import like_numpy
from .ufuncs import copysign, cos, cosh, erf, exp, floor, isfinite, isinf, log, log1p, make_ufunc, rint, sin, sinh, sqrt
from .views import squeeze

BERNOULLI = [1 / 6, -1 / 30, 1 / 42, -1 / 30, 5 / 66, -691 / 2730, 7 / 6]  # B2, B4, and so on.
SHIFT = 10  # Stirling's series is exact to the last bits from here on.
BESSEL_FAR = 30  # So are the asymptotic series of Bessel's functions.
ROOT_PI = math.sqrt(math.pi)


def _over(terms: Any, start: Array, step: Callable[[Array, Array], Array]) -> Array:
    """A loop that each element runs, which keeps the code short."""
    rows = as_array(np.array(terms, float))
    return apply_many("fold", rows, [start], lambda total, term, _: [step(total[0], term)])[0]


def _exactly(value: Operand, approximation: Array) -> Array:
    """The value, with the derivatives of its finite approximation."""
    return (approximation - apply("stop_gradient", approximation)) + value


def _times_logarithm(x: Array, y: Array, logarithm: Array) -> Array:
    return where((x == 0) & (y == y), x * where(isfinite(logarithm), logarithm, 0) + 0, x * logarithm)  # noqa: PLR0124


def _series(coefficients: Sequence[float], x: Array) -> Array:
    """c0 + c1 x + c2 x² + …"""
    return functools.reduce(lambda total, each: total * x + each, coefficients[-2::-1], cast(coefficients[-1], float))


def _far_erfcx(x: Array) -> Array:
    """Laplace's continued fraction, for x of 2 or more."""
    return 1 / (ROOT_PI * _over([k / 2 for k in range(60, 0, -1)], x, lambda tail, term: x + term / tail))


def erfc(x: Array) -> Array:
    return where(x < 2, 1 - erf(x), exp(-x * x) * _far_erfcx(x))


def erfcx(x: Array) -> Array:
    return where(x < 2, exp(x * x) * (1 - erf(x)), _far_erfcx(x))


def ndtr(x: Array) -> Array:
    return erfc(-x / math.sqrt(2)) / 2


def erfcinv(y: Array) -> Array:
    """Newton's method on log erfc, which is concave, from a start on the safe side of the root."""
    tail = where(y > 1, 2 - y, y)

    def improve(x: Array, _: Array) -> Array:
        scaled = erfcx(x)
        return x + (log(scaled) - x * x - log(tail)) * scaled * (ROOT_PI / 2)

    x = where(tail == 0, math.inf, _over(range(7), apply("stop_gradient", sqrt(-log(tail))), improve))
    return where(y > 1, -x, where(y == 1, _exactly(0, x), x))


def erfinv(y: Array) -> Array:
    near = _over(range(5), y * (ROOT_PI / 2), lambda x, _: x - (erf(x) - y) * exp(x * x) * (ROOT_PI / 2))
    return where(abs(y) < 0.5, near, copysign(erfcinv(1 - abs(y)), y))


def _shifted(x: Array) -> tuple[Array, Array]:
    """For |x|: an argument that is far enough out, and the ratio of the gamma function there to that at |x|."""
    size = abs(x)
    ratio = functools.reduce(lambda product, k: product * (size + k), range(1, SHIFT), size)
    return where(size < SHIFT, size + SHIFT, size), where(size < SHIFT, ratio, 1)


def _stirling(z: Array) -> Array:
    return _series([each / (2 * k * (2 * k - 1)) for k, each in enumerate(BERNOULLI, 1)], 1 / (z * z)) / z


def _sin_pi(x: Array) -> Array:
    whole = rint(x)
    return sin(math.pi * (x - whole)) * (1 - 2 * (whole % 2))


def gammaln(x: Array) -> Array:
    z, ratio = _shifted(x)
    of_size = (z - 0.5) * log(z) - z + math.log(2 * math.pi) / 2 + _stirling(z) - log(ratio)
    value = where(x < 0, log(math.pi / abs(x * _sin_pi(x))) - of_size, of_size)
    return where(isinf(x), x, where((x == 1) | (x == 2), _exactly(0, value), value))


def gamma(x: Array) -> Array:
    z, ratio = _shifted(x)
    root = z ** (z / 2 - 0.25)  # The whole power would overflow before the result does.
    of_size = where(z > 200, math.inf, math.sqrt(2 * math.pi) * exp(_stirling(z)) * root * exp(-z) * root / ratio)
    is_whole = x == floor(x)
    negative = where(is_whole, math.nan, -math.pi / (x * _sin_pi(x) * of_size))
    positive = where(is_whole & (x < 17), _exactly(rint(of_size), of_size), of_size)
    return where(x < 0, negative, where(x == 0, copysign(of_size, x), positive))


def psi(x: Array) -> Array:
    size = where(x < 0, 1 - x, x)
    z = size + SHIFT
    tail = _series([each / (2 * k) for k, each in enumerate(BERNOULLI, 1)], 1 / (z * z)) / (z * z)
    value = _over(range(SHIFT), log(z) - 0.5 / z - tail, lambda total, k: total - 1 / (size + k))
    reflected = value - math.pi / FUNCTIONS["tan"](math.pi * (x - rint(x)))
    return where(x < 0, where(x == floor(x), math.nan, reflected), value)


def betaln(a: Array, b: Array) -> Array:
    return gammaln(a) + gammaln(b) - gammaln(a + b)


def beta(a: Array, b: Array) -> Array:
    return where(a + b < 150, gamma(a) * gamma(b) / gamma(a + b), exp(betaln(a, b)))


def _hankel_terms(order: int) -> list[float]:
    terms = [1.0]
    for k in range(1, 18):
        terms.append(terms[-1] * (4 * order**2 - (2 * k - 1) ** 2) / (8 * k))
    return terms


def _half_circle(x: Array, integrand: Callable[[Array, Array], Array]) -> Array:
    """The mean over an angle of integrand(x sin, sin). For a periodic function, the midpoint rule converges fast."""
    sines = np.sin(np.pi / 2 * (np.arange(20) + 0.5) / 20)
    return _over(sines, x * 0, lambda total, sine: total + integrand(x * sine, sine)) / len(sines)


def _bessel_j(order: int, x: Array) -> Array:
    size, terms = where(x < 0, -x, x), _hankel_terms(order)
    p, q = _series(terms[::2], -1 / (x * x)), _series(terms[1::2], -1 / (x * x)) / size
    along, across = (cos(size) + sin(size), sin(size) - cos(size))
    far = (p * across + q * along if order else p * along - q * across) / (ROOT_PI * sqrt(size))
    near = _half_circle(size, lambda angle, sine: sin(angle) * sine if order else cos(angle))
    value = where(size < BESSEL_FAR, near, far)
    return where(x < 0, -value, value) if order else value


def _scaled_bessel_i(order: int, x: Array) -> Array:
    size = one_sided_abs(x)
    far = _series(_hankel_terms(order), -1 / size) / sqrt(2 * math.pi * size)
    near = _half_circle(size, lambda angle, sine: sinh(angle) * sine if order else cosh(angle)) * exp(-size)
    value = where(size < BESSEL_FAR, near, far)
    return copysign(value, x) if order else value


FORMULAS: dict[str, Callable[..., Array]] = {
    **{
        name: globals()[name]
        for name in ["beta", "betaln", "erfc", "erfcinv", "erfcx", "erfinv", "gamma", "gammaln", "ndtr", "psi"]
    },
    "erf": lambda x: erf(x),
    "ndtri": lambda p: -math.sqrt(2) * erfcinv(2 * p) + 0,
    "expit": lambda x: 1 / (1 + exp(-x)),
    "logit": lambda p: where(abs(p - 0.5) < 0.2, log1p(2 * p - 1) - log1p(1 - 2 * p), log(p / (1 - p))),
    "log_expit": lambda x: where(x < 0, x, 0) - log1p(exp(where(x < 0, x, -x))),
    "xlogy": lambda x, y: _times_logarithm(x, y, log(y)),
    "xlog1py": lambda x, y: _times_logarithm(x, y, log1p(y)),
    "entr": lambda x: where(x == 0, 0, where(x < 0, -math.inf, -x * log(x))),
    "j0": lambda x: _bessel_j(0, x),
    "j1": lambda x: _bessel_j(1, x),
    "i0e": lambda x: _scaled_bessel_i(0, x),
    "i1e": lambda x: _scaled_bessel_i(1, x),
    "i0": lambda x: _scaled_bessel_i(0, x) * exp(one_sided_abs(x)),
    "i1": lambda x: _scaled_bessel_i(1, x) * exp(one_sided_abs(x)),
}


def _real_type(operands: Sequence[Any]) -> np.dtype[Any]:
    common = common_type(operands)
    if common.kind == "c":
        raise TypeError("Weft's special functions take real numbers only")
    return common if common.kind == "f" else np.dtype(np.float64)


def _as_ufunc(name: str, formula: Callable[..., Array]) -> Callable[..., Array]:
    def compute(*operands: Array) -> Array:
        return cast(formula(*(cast(each, np.float64) for each in operands)), operands[0].dtype)

    return make_ufunc(name, len(inspect.signature(formula).parameters), _real_type, "", compute)


def _less_largest(a: Operand, axis: Axis) -> tuple[Array, Array]:
    array = strong(a) * 1.0
    largest = array.max(axis, keepdims=True)
    largest = where(isfinite(largest), largest, 0)
    return array - largest, largest


def logsumexp(a: Operand, axis: Axis = None, b: Any = None, keepdims: bool = False) -> Array:
    lowered, largest = _less_largest(a, axis)
    total = log((exp(lowered) if b is None else b * exp(lowered)).sum(axis, keepdims=True)) + largest
    return total if keepdims else squeeze(total, range(total.ndim) if axis is None else axis)


def softmax(x: Operand, axis: Axis = None) -> Array:
    weights = exp(_less_largest(x, axis)[0])
    return weights / weights.sum(axis, keepdims=True)


def log_softmax(x: Operand, axis: Axis = None) -> Array:
    lowered = _less_largest(x, axis)[0]
    return lowered - log(exp(lowered).sum(axis, keepdims=True))


like_numpy({name: _as_ufunc(name, each) for name, each in FORMULAS.items()}, list(FORMULAS), "special.")
like_numpy(globals(), ["log_softmax", "logsumexp", "softmax"], "special.")
FUNCTIONS["i0"] = FUNCTIONS["special.i0"]
