"""The functions of each element that are formulas in the language's own."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .._array import FUNCTIONS, Array, Operand, apply, apply_many, as_array, cast, strong, surely_equal
from .._promotion import as_operand, common_type, convert, float_type
from .._tracing import current
from .elementwise import where
from .joins import stack
from .registry import Out, like_numpy
from .ufuncs import (
    TypeRule,
    copysign,
    exp,
    exp2,
    hypot,
    isfinite,
    isinf,
    isnan,
    log,
    log1p,
    make_ufunc,
    sin,
    sqrt,
    trunc,
)
from .views import broadcast_arrays

# From here on, x * x would overflow in float32, and 1 is lost beside x.
HUGE = 1e17


def one_sided_abs(x: Array) -> Array:
    """The derivative of `abs` at 0 is 0. That of this is 1 or -1, as a smooth function of it needs."""
    return copysign(x, 1)


def _arcsinh(x: Array) -> Array:
    size = one_sided_abs(x)
    near = log1p(size + size * (size / (1 + hypot(1, size))))
    return copysign(where(size < HUGE, near, log(size) + math.log(2)), x)


def _arccosh(x: Array) -> Array:
    return where(x < HUGE, log1p(x - 1 + sqrt(x - 1) * sqrt(x + 1)), log(x) + math.log(2))


def _arctanh(x: Array) -> Array:
    size = one_sided_abs(x)
    return copysign(log1p(2 * size / (1 - size)) / 2, x)


def _greater_and_gap(a: Array, b: Array) -> tuple[Array, Array]:
    """A tie goes to one side, so that the derivatives there are right."""
    greater = where(a < b, b, a)
    return greater, where((a == b) & isinf(a), 0, where(a < b, a, b) - greater)


def _logaddexp(a: Array, b: Array) -> Array:
    greater, gap = _greater_and_gap(a, b)
    return greater + log1p(exp(gap))


def _logaddexp2(a: Array, b: Array) -> Array:
    greater, gap = _greater_and_gap(a, b)
    return greater + log1p(exp2(gap)) / math.log(2)


def _gcd(a: Array, b: Array) -> Array:
    if a.dtype.kind not in "iu":
        raise TypeError(f"gcd is not defined on {a.dtype}")
    pair = [abs(each) for each in broadcast_arrays(a, b)]
    return apply_many("while_loop", pair, lambda ab, _: ab[1] != 0, lambda ab, _: [ab[1], ab[0] % ab[1]], None)[0]


def _ldexp(x: Operand, n: Operand) -> Array:
    """Each of three factors is within range, however small the number and however large the exponent."""
    array, exponent = cast(x, float_type([as_operand(x)])), cast(n, np.int64).clip(-3000, 3000)
    thirds = [cast(each, np.float64) for each in (exponent // 3, (exponent + 1) // 3, (exponent + 2) // 3)]
    return cast(cast(array, np.float64) * exp2(thirds[0]) * exp2(thirds[1]) * exp2(thirds[2]), array.dtype)


def _double_type(operands: Sequence[Any]) -> np.dtype[Any]:
    return np.promote_types(common_type(operands), np.float64)


FORMULAS: list[tuple[str, int, TypeRule, Callable[..., Any]]] = [
    ("arcsinh", 1, float_type, _arcsinh),
    ("arccosh", 1, float_type, _arccosh),
    ("arctanh", 1, float_type, _arctanh),
    ("deg2rad", 1, float_type, lambda x: x * (math.pi / 180)),
    ("radians", 1, float_type, lambda x: x * (math.pi / 180)),
    ("rad2deg", 1, float_type, lambda x: x * (180 / math.pi)),
    ("degrees", 1, float_type, lambda x: x * (180 / math.pi)),
    ("fabs", 1, float_type, abs),
    ("signbit", 1, float_type, lambda x: copysign(1, x) < 0),
    ("heaviside", 2, float_type, lambda x, zero: where(x == 0, zero, where(isnan(x), x, x > 0))),
    ("logaddexp", 2, float_type, _logaddexp),
    ("logaddexp2", 2, float_type, _logaddexp2),
    ("float_power", 2, _double_type, lambda a, b: a**b),
    ("gcd", 2, common_type, _gcd),
    ("lcm", 2, common_type, lambda a, b: abs(a // _gcd(a, b) * b)),
]
UFUNCS = {name: make_ufunc(name, count, rule, "", compute) for name, count, rule, compute in FORMULAS}


def modf(x: Operand) -> tuple[Array, Array]:
    array = cast(x, float_type([as_operand(x)]))
    return copysign(where(isinf(array), 0, array - trunc(array)), array), trunc(array)


def fix(x: Operand, out: Out = None) -> Array:
    return trunc(strong(x))


def sinc(x: Operand) -> Array:
    angle = math.pi * strong(x)
    return where(angle == 0, 1 - angle * angle / 6, sin(angle) / angle)


def nan_to_num(x: Operand, copy: bool = True, nan: Any = 0.0, posinf: Any = None, neginf: Any = None) -> Array:
    array = strong(x)
    if array.dtype.kind == "c":
        result = apply("complex", *(nan_to_num(each, True, nan, posinf, neginf) for each in (array.real, array.imag)))
    elif array.dtype.kind == "f":
        most = float(np.finfo(array.dtype).max)
        ends = [convert(own if own is not None else end, array.dtype) for own, end in ((posinf, most), (neginf, -most))]
        result = where(isnan(array), convert(nan, array.dtype), where(isinf(array), where(array > 0, *ends), array))
    else:
        result = array
    if not copy and not array.is_scalar:
        array[...] = result
    return result


def isclose(a: Operand, b: Operand, rtol: Any = 1e-5, atol: Any = 1e-8, equal_nan: bool = False) -> Array:
    x, y = as_array(a), as_array(b) * 1.0
    is_close: Array = ((abs(x - y) <= atol + rtol * abs(y)) & isfinite(y)) | (x == y)
    return is_close | (isnan(x) & isnan(y)) if equal_nan else is_close


def allclose(a: Operand, b: Operand, rtol: Any = 1e-5, atol: Any = 1e-8, equal_nan: bool = False) -> Array:
    return isclose(a, b, rtol, atol, equal_nan).all().item()


def array_equal(a1: Operand, a2: Operand, equal_nan: bool = False) -> Array | bool:
    x, y = strong(a1), strong(a2)
    if x.ndim != y.ndim:
        return False
    is_alike = cast(True, bool)
    for axis, (own, other) in enumerate(zip(x.shape, y.shape)):
        if not surely_equal(own, other):
            is_alike = is_alike & apply("equal", own, other)
            y = apply("take", y, apply("coordinate", [own], 0, "int64"), axis, "zero")
    return (is_alike & ((x == y) | (isnan(x) & isnan(y) & equal_nan)).all()).item()


def select(condlist: Sequence[Operand], choicelist: Sequence[Operand], default: Operand = 0) -> Array:
    common = common_type([as_operand(each) for each in (*choicelist, default)])
    result = convert(default, common)
    for condition, choice in reversed(list(zip(condlist, choicelist, strict=True))):
        result = where(condition, convert(choice, common), result)
    return result


def piecewise(x: Operand, condlist: Any, funclist: Sequence[Any], *args: Any, **keywords: Any) -> Array:
    array = strong(x)
    conditions = [cast(each, bool) for each in (condlist if isinstance(condlist, Sequence) else [condlist])]
    if len(funclist) == len(conditions) + 1:
        conditions.append(~stack(conditions).any(0))
    result = FUNCTIONS["zeros_like"](array)
    for condition, piece in zip(conditions, funclist, strict=True):
        result[condition] = (
            current().evaluator.call(piece, [array[condition], *args], keywords) if callable(piece) else piece
        )
    return result  # type: ignore[no-any-return]


def choose(a: Operand, choices: Sequence[Operand], out: Out = None, mode: str = "raise") -> Array:
    picks, *options = broadcast_arrays(a, *choices)
    count = len(options)
    if mode == "raise":
        picks = apply("require", picks, (picks >= 0) & (picks < count), "ValueError: invalid entry in choice array", [])
    picks = picks % count if mode == "wrap" else picks.clip(0, count - 1)
    chosen: Array = FUNCTIONS["take_along_axis"](stack(options), picks[None], 0)[0]
    return chosen


like_numpy(UFUNCS, list(UFUNCS))
like_numpy(globals(), ["allclose", "array_equal", "choose", "fix", "isclose", "modf", "nan_to_num", "select", "sinc"])
FUNCTIONS.update(
    ldexp=_ldexp,
    piecewise=piecewise,
    isposinf=lambda x: strong(x) == math.inf,
    isneginf=lambda x: strong(x) == -math.inf,
    isreal=lambda x: strong(x).imag == 0,
    iscomplex=lambda x: strong(x).imag != 0,
    iscomplexobj=lambda x: as_array(x).dtype.kind == "c",
    isrealobj=lambda x: as_array(x).dtype.kind != "c",
    result_type=lambda *given: common_type(
        [as_operand(each) if isinstance(each, (Array, int, float, complex)) else cast(0, each) for each in given]
    ),
)
