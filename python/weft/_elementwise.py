"""Operations on each element. They broadcast and promote as NumPy 2 does."""

import operator
from collections.abc import Callable

from numpy.typing import DTypeLike

from ._array import FUNCTIONS, Array, Operand, apply, as_array, cast, combine, like_numpy

__all__ = [
    "abs", "absolute", "add", "angle", "arccos", "arcsin", "arctan", "arctan2", "astype", "bitwise_and",
    "bitwise_or", "bitwise_xor", "cbrt", "ceil", "clip", "conj", "conjugate", "copysign", "cos", "cosh", "divide",
    "equal", "erf", "exp", "exp2", "expm1", "floor", "floor_divide", "fmax", "fmin", "fmod", "greater",
    "greater_equal", "hypot", "imag", "invert", "isfinite", "isinf", "isnan", "left_shift", "less", "less_equal",
    "log", "log10", "log1p", "log2", "logical_and", "logical_not", "logical_or", "logical_xor", "maximum",
    "minimum", "mod", "multiply", "negative", "not_equal", "power", "real", "reciprocal", "remainder",
    "right_shift", "rint", "round", "rsqrt", "sign", "sin", "sinh", "sqrt", "square", "subtract", "tan", "tanh",
    "true_divide", "trunc", "trunc_divide", "where",
]


def _unary(name: str, summary: str) -> Callable[[Operand], Array]:
    def function(x: Operand) -> Array:
        return combine(name, x)

    function.__name__, function.__qualname__, function.__doc__ = name, name, summary
    return function


def _binary(name: str, summary: str) -> Callable[[Operand, Operand], Array]:
    def function(a: Operand, b: Operand) -> Array:
        return combine(name, a, b)

    function.__name__, function.__qualname__, function.__doc__ = name, name, summary
    return function


negative = _unary("negative", "-x.")
invert = _unary("invert", "~x.")
logical_not = _unary("logical_not", "Whether each is zero.")
abs = _unary("abs", "The magnitude.")
sign = _unary("sign", "-1, 0 or 1.")
square = _unary("square", "x * x.")
isnan = _unary("isnan", "Whether each is NaN.")
isinf = _unary("isinf", "Whether each is infinite.")
isfinite = _unary("isfinite", "Whether each is neither infinite nor NaN.")
floor = _unary("floor", "Rounds down.")
ceil = _unary("ceil", "Rounds up.")
trunc = _unary("trunc", "Rounds towards 0.")
sqrt = _unary("sqrt", "The square root.")
rsqrt = _unary("rsqrt", "1 / sqrt(x) within 4 ULP, and much faster.")
cbrt = _unary("cbrt", "The cube root.")
exp = _unary("exp", "e ** x.")
exp2 = _unary("exp2", "2 ** x.")
expm1 = _unary("expm1", "exp(x) - 1, accurate near 0.")
log = _unary("log", "The natural logarithm.")
log2 = _unary("log2", "The logarithm to base 2.")
log10 = _unary("log10", "The logarithm to base 10.")
log1p = _unary("log1p", "log(1 + x), accurate near 0.")
sin = _unary("sin", "The sine of radians.")
cos = _unary("cos", "The cosine of radians.")
tan = _unary("tan", "The tangent of radians.")
arcsin = _unary("arcsin", "The inverse of sin.")
arccos = _unary("arccos", "The inverse of cos.")
arctan = _unary("arctan", "The inverse of tan.")
sinh = _unary("sinh", "The hyperbolic sine.")
cosh = _unary("cosh", "The hyperbolic cosine.")
tanh = _unary("tanh", "The hyperbolic tangent.")
erf = _unary("erf", "The error function.")
real = _unary("real", "The real part.")
imag = _unary("imag", "The imaginary part.")
conj = _unary("conj", "The complex conjugate.")
angle = _unary("angle", "A complex number's angle, from -pi to pi.")

add = _binary("add", "a + b.")
subtract = _binary("subtract", "a - b.")
multiply = _binary("multiply", "a * b.")
divide = _binary("divide", "a / b.")
floor_divide = _binary("floor_divide", "a // b. An integer over 0 gives 0.")
remainder = _binary("remainder", "a % b, which has the sign of b.")
fmod = _binary("fmod", "The remainder with the sign of a.")
trunc_divide = _binary("trunc_divide", "The quotient, rounded towards 0.")
bitwise_and = _binary("bitwise_and", "a & b.")
bitwise_or = _binary("bitwise_or", "a | b.")
bitwise_xor = _binary("bitwise_xor", "a ^ b.")
left_shift = _binary("left_shift", "a << b.")
right_shift = _binary("right_shift", "a >> b.")
equal = _binary("equal", "a == b.")
not_equal = _binary("not_equal", "a != b.")
less = _binary("less", "a < b.")
less_equal = _binary("less_equal", "a <= b.")
greater = _binary("greater", "a > b.")
greater_equal = _binary("greater_equal", "a >= b.")
logical_and = _binary("logical_and", "Whether both are not zero.")
logical_or = _binary("logical_or", "Whether either is not zero.")
minimum = _binary("minimum", "The lesser, or NaN if either is.")
maximum = _binary("maximum", "The greater, or NaN if either is.")
fmin = _binary("fmin", "The lesser, passing over a NaN.")
fmax = _binary("fmax", "The greater, passing over a NaN.")
copysign = _binary("copysign", "The magnitude of a with the sign of b.")
hypot = _binary("hypot", "sqrt(a * a + b * b), without overflow.")
arctan2 = _binary("arctan2", "The angle of the point (x, y) = (b, a).")

absolute, conjugate, mod, true_divide = abs, conj, remainder, divide


def astype(x: Operand, dtype: DTypeLike) -> Array:
    """Floats truncate and saturate to integers, with NaN as 0. Integers wrap."""
    return cast(x, dtype)


def power(a: Operand, b: Operand) -> Array:
    """a ** b. An integer to a negative integer power is an error. A float's third and fourth powers are products."""
    if type(b) is int and b in (3, 4) and as_array(a).dtype.kind == "f":
        return multiply(square(a), a) if b == 3 else square(square(a))
    return combine("power", a, b)


def reciprocal(x: Operand) -> Array:
    """1 / x, in the type of x."""
    return trunc_divide(1, x) if as_array(x).dtype.kind in "iu" else divide(1, x)


def logical_xor(a: Operand, b: Operand) -> Array:
    """Whether exactly one is not zero."""
    return logical_not(a) != logical_not(b)


def rint(x: Operand) -> Array:
    """The nearest whole number, as a float. Ties go to the even one."""
    return apply("round", multiply(x, 1.0))


def round(x: Operand, decimals: int = 0) -> Array:
    """To that many decimals, with ties to even."""
    array, decimals = as_array(x), operator.index(decimals)
    if decimals == 0 or (decimals > 0 and array.dtype.kind in "iu"):
        return apply("round", array)
    scale = 10.0 ** max(decimals, -decimals)
    return cast(rint(array * scale) / scale if decimals > 0 else rint(array / scale) * scale, array.dtype)


def where(condition: Operand, a: Operand, b: Operand) -> Array:
    """a where the condition is not zero, and otherwise b. Both are always computed."""
    return combine("where", not_equal(condition, False), a, b)


def clip(x: Operand, min: Operand | None = None, max: Operand | None = None) -> Array:
    """x, kept within the bounds that are given."""
    raised = as_array(x) if min is None else maximum(x, min)
    return raised if max is None else minimum(raised, max)


like_numpy(globals(), __all__)
FUNCTIONS.update(around=round, round_=round)
