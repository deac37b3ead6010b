"""`math` and `cmath`, and Python's conversions of numbers, on stand-ins. They raise what Python raises."""

import cmath
import functools
import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from .._array import FUNCTIONS, Array, Number, apply, assume, cast, strong
from .._numbers import OVERFLOW, limits_of
from .._tracing import within_library

SAME_NAMES = (
    "cbrt copysign cos cosh exp exp2 expm1 fabs fmod degrees radians sin sinh sqrt tan tanh erf log2 log10 log1p"
)
UFUNCS = {name: name for name in SAME_NAMES.split()} | {
    **{f"a{name}": f"arc{name}" for name in ("sin", "cos", "tan", "tan2", "sinh", "cosh", "tanh")},
    "pow": "power",
    "erfc": "special.erfc",
    "gamma": "special.gamma",
    "lgamma": "special.gammaln",
}
POLES = ("log", "log2", "log10", "log1p", "arctanh")
TOTAL = (
    "copysign",
    "fabs",
    "arctan",
    "arctan2",
    "tanh",
    "erf",
    "special.erfc",
    "cbrt",
    "arcsinh",
    "degrees",
    "radians",
)


def one_number(value: Any) -> Array:
    array = strong(value)
    if array.ndim > 0:
        raise TypeError("only an array with no axes can be converted to a Python number")
    return array


def _real(value: Any) -> Array:
    if one_number(value).dtype.kind == "c":
        raise TypeError("a complex number cannot be converted to a real one")
    return cast(one_number(value), np.float64)


def as_float(value: Any) -> Number:
    return Number.of(_real(value))


@within_library
def as_int(value: Any, rounding: str = "trunc") -> Number:
    number = one_number(value)
    if number.dtype.kind in "bi" or (number.dtype.kind == "u" and number.dtype != np.uint64):
        return Number.of(cast(number, np.int64), limits_of(value))
    if number.dtype == np.uint64:
        return Number.of(cast(assume(number, number < 2**63, OVERFLOW), np.int64))
    whole = apply(rounding, _real(number))
    whole = assume(whole, ~apply("isnan", whole), "ValueError: cannot convert float NaN to integer")
    return Number.of(cast(assume(whole, abs(whole) < 2.0**63, OVERFLOW), np.int64))


def as_complex(real: Any, imag: Any = 0) -> Number:
    a, b = (cast(one_number(each), np.complex128) for each in (real, imag))
    return Number.of(apply("complex", a.real - b.imag, a.imag + b.real))


def rounded(number: Any, ndigits: int | None = None) -> Any:
    if ndigits is None:
        return as_int(number, "round")
    result = FUNCTIONS["round"](one_number(number), ndigits)
    return Number.of(result) if isinstance(number, Number) else result


@within_library
def _of_floats(name: str, *operands: Any) -> Number:
    numbers = list(map(_real, operands))
    result = FUNCTIONS[name](*numbers)
    if name not in TOTAL:
        were_numbers = functools.reduce(operator.and_, [~apply("isnan", each) for each in numbers])
        were_finite = functools.reduce(operator.and_, [apply("isfinite", each) for each in numbers])
        is_infinite = apply("isinf", result) & were_finite
        is_outside = apply("isnan", result) & were_numbers
        result = assume(
            result, ~(is_outside | is_infinite if name in POLES else is_outside), "ValueError: math domain error"
        )
        if name not in (*POLES, "sqrt", "sin", "cos", "tan"):
            result = assume(result, ~is_infinite, "OverflowError: math range error")
    return Number.of(result)


def _log(x: Any, base: Any = None) -> Any:
    return _of_floats("log", x) if base is None else _of_floats("log", x) / _of_floats("log", base)


def _test(name: str) -> Callable[[Any], Number]:
    return lambda x: Number.of(apply(name, one_number(x)))


def _isclose(a: Any, b: Any, *, rel_tol: Any = 1e-9, abs_tol: Any = 0.0) -> Number:
    x, y = _real(a), _real(b)
    bound = apply("maximum", rel_tol * apply("maximum", abs(x), abs(y)), abs_tol)
    return Number.of((x == y) | ((abs(x - y) <= bound) & apply("isfinite", x - y)))


def _of_ints(name: str) -> Callable[..., Number]:
    return lambda *numbers: Number.of(functools.reduce(FUNCTIONS[name], (strong(as_int(each)) for each in numbers)))


def _isqrt(n: Any) -> Any:
    """The float's root is at most one too high."""
    root = as_int(_of_floats("sqrt", n))
    return root - (root * root > n)


def _of_complex(name: str) -> Callable[[Any], Number]:
    return lambda z: Number.of(FUNCTIONS[name](strong(as_complex(z))))


COUNTERPARTS: dict[Any, Callable[..., Any]] = {
    **{getattr(math, name): functools.partial(_of_floats, own) for name, own in UFUNCS.items() if hasattr(math, name)},
    **{getattr(math, name): functools.partial(as_int, rounding=name) for name in ("floor", "ceil", "trunc")},
    **{getattr(home, name): _test(name) for name in ("isnan", "isinf", "isfinite") for home in (math, cmath)},
    **{
        getattr(cmath, name): _of_complex(name)
        for name in ["exp", "log", "sqrt", "sin", "cos", "tan", "sinh", "cosh", "tanh"]
    },
    cmath.phase: _of_complex("angle"),
    math.log: _log,
    math.hypot: lambda *parts: Number.of(functools.reduce(FUNCTIONS["hypot"], map(_real, parts), cast(0, np.float64))),
    math.isclose: _isclose,
    math.isqrt: _isqrt,
    math.gcd: _of_ints("gcd"),
    math.lcm: _of_ints("lcm"),
    int: as_int,
    float: as_float,
    complex: as_complex,
    round: rounded,
}
