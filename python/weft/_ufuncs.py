"""NumPy's universal functions: one operation on each element, with the broadcasting and the types of NumPy 2."""

import builtins
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ._array import FUNCTIONS, Array, Operand, apply, as_array, cast, like_numpy
from ._broadcasting import broadcastable
from ._core import InputError
from ._guards import decide
from ._keywords import check_casting, check_layout, check_out
from ._promotion import DType, as_operand, common_type, convert, float_type, is_weak, type_of, weak_if_all_are

__all__ = [
    "abs", "absolute", "add", "arccos", "arcsin", "arctan", "arctan2", "bitwise_and", "bitwise_or", "bitwise_xor",
    "cbrt", "ceil", "conj", "conjugate", "copysign", "cos", "cosh", "divide", "equal", "erf", "exp", "exp2", "expm1",
    "floor", "floor_divide", "fmax", "fmin", "fmod", "greater", "greater_equal", "hypot", "invert", "isfinite",
    "isinf", "isnan", "left_shift", "less", "less_equal", "log", "log10", "log1p", "log2", "logical_and",
    "logical_not", "logical_or", "logical_xor", "maximum", "minimum", "mod", "multiply", "negative", "not_equal",
    "positive", "power", "reciprocal", "remainder", "right_shift", "rint", "rsqrt", "sign", "sin", "sinh", "sqrt",
    "square", "subtract", "tan", "tanh", "true_divide", "trunc", "trunc_divide",
]

# Gives the type that an operation computes in, or None to leave each operand in its own.
TypeRule = Callable[[Sequence[Any]], DType | None]


def _number_type(operands: Sequence[Any]) -> DType:
    """For the operations that NumPy lacks on booleans, and does in int8."""
    common = common_type(operands)
    return np.dtype(np.int8) if common.kind == "b" else common


def _quotient_type(operands: Sequence[Any]) -> DType:
    common = common_type(operands)
    return common if common.kind in "fc" else np.dtype(np.float64)


def _truth_type(_: Sequence[Any]) -> DType:
    return np.dtype(bool)


def _comparison_type(operands: Sequence[Any]) -> DType | None:
    """Integers compare by value, whatever their types."""
    return None if all(type_of(each).kind in "biu" for each in operands) else common_type(operands)


def _comparable(operand: Any) -> Array:
    """An int that no type holds lies beyond every element, as an infinity does."""
    if type(operand) is int and not -(2**63) <= operand < 2**64:
        return as_array(math.inf if operand > 0 else -math.inf)
    return as_array(operand)


def _ufunc(
    name: str, count: int, rule: TypeRule, summary: str, compute: Callable[..., Array] | None = None
) -> Callable[..., Array]:
    """`compute` is given operands of the rule's type. By default it is the language's operation of that name."""
    gives_truth = rule in (_truth_type, _comparison_type)

    def function(
        *given: Operand,
        out: None = None,
        where: bool = True,
        casting: str = "same_kind",
        order: str = "K",
        dtype: DTypeLike | None = None,
        subok: bool = True,
    ) -> Array:
        if len(given) != count:
            raise TypeError(f"{name} takes {count} operands, not {len(given)}; a Weft array cannot be an `out`")
        check_out(out)
        check_layout(order)
        if where is not True:
            raise TypeError(f"{name}: `where` needs an `out`, but a Weft array cannot be changed; use where()")
        operands = [as_operand(each) for each in given]
        wanted = rule(operands) if dtype is None or gives_truth else np.dtype(dtype)
        if wanted is None:
            arrays = [_comparable(each) for each in operands]
        else:
            if rule is not _truth_type and (dtype is not None or casting != "same_kind"):
                _check_operands(operands, wanted, casting)
            arrays = [convert(each, wanted) for each in operands]
        arrays = broadcastable(arrays)
        result = apply(name, *arrays) if compute is None else compute(*arrays)
        if dtype is None:
            return weak_if_all_are(result, operands)
        if result.dtype != np.dtype(dtype):
            raise TypeError(f"{name} cannot give {np.dtype(dtype)} for these operands")
        return result

    function.__name__, function.__qualname__, function.__doc__ = name, name, summary
    return function


def _check_operands(operands: Sequence[Any], wanted: DType, casting: str) -> None:
    for each in operands:
        own = common_type([each, cast(0, wanted)]) if is_weak(each) else type_of(each)
        check_casting(own, wanted, casting)


def _positive(x: Array) -> Array:
    if x.dtype == bool:
        raise InputError("positive is not defined on bool")
    return x


def _reciprocal(x: Array) -> Array:
    return apply("trunc_divide" if x.dtype.kind in "iu" else "divide", cast(1, x.dtype), x)


def _rint(x: Array) -> Array:
    return apply("complex", rint(x.real), rint(x.imag)) if x.dtype.kind == "c" else apply("round", x)


negative = _ufunc("negative", 1, common_type, "-x.")
positive = _ufunc("positive", 1, common_type, "+x.", _positive)
invert = _ufunc("invert", 1, common_type, "~x.")
logical_not = _ufunc("logical_not", 1, _truth_type, "Whether each is zero.")
abs = _ufunc("abs", 1, common_type, "The magnitude.")
sign = _ufunc("sign", 1, common_type, "-1, 0 or 1.")
square = _ufunc("square", 1, _number_type, "x * x.")
reciprocal = _ufunc("reciprocal", 1, _number_type, "1 / x, in the type of x.", _reciprocal)
conj = _ufunc("conj", 1, _number_type, "The complex conjugate.")
isnan = _ufunc("isnan", 1, _comparison_type, "Whether each is NaN.")
isinf = _ufunc("isinf", 1, _comparison_type, "Whether each is infinite.")
isfinite = _ufunc("isfinite", 1, _comparison_type, "Whether each is neither infinite nor NaN.")
floor = _ufunc("floor", 1, common_type, "Rounds down.")
ceil = _ufunc("ceil", 1, common_type, "Rounds up.")
trunc = _ufunc("trunc", 1, common_type, "Rounds towards 0.")
rint = _ufunc("rint", 1, float_type, "The nearest whole number, as a float. Ties go to the even one.", _rint)
sqrt = _ufunc("sqrt", 1, float_type, "The square root.")
rsqrt = _ufunc("rsqrt", 1, float_type, "1 / sqrt(x) within 4 ULP, and much faster.")
cbrt = _ufunc("cbrt", 1, float_type, "The cube root.")
exp = _ufunc("exp", 1, float_type, "e ** x.")
exp2 = _ufunc("exp2", 1, float_type, "2 ** x.")
expm1 = _ufunc("expm1", 1, float_type, "exp(x) - 1, accurate near 0.")
log = _ufunc("log", 1, float_type, "The natural logarithm.")
log2 = _ufunc("log2", 1, float_type, "The logarithm to base 2.")
log10 = _ufunc("log10", 1, float_type, "The logarithm to base 10.")
log1p = _ufunc("log1p", 1, float_type, "log(1 + x), accurate near 0.")
sin = _ufunc("sin", 1, float_type, "The sine of radians.")
cos = _ufunc("cos", 1, float_type, "The cosine of radians.")
tan = _ufunc("tan", 1, float_type, "The tangent of radians.")
arcsin = _ufunc("arcsin", 1, float_type, "The inverse of sin.")
arccos = _ufunc("arccos", 1, float_type, "The inverse of cos.")
arctan = _ufunc("arctan", 1, float_type, "The inverse of tan.")
sinh = _ufunc("sinh", 1, float_type, "The hyperbolic sine.")
cosh = _ufunc("cosh", 1, float_type, "The hyperbolic cosine.")
tanh = _ufunc("tanh", 1, float_type, "The hyperbolic tangent.")
erf = _ufunc("erf", 1, float_type, "The error function.")

add = _ufunc("add", 2, common_type, "a + b.")
subtract = _ufunc("subtract", 2, common_type, "a - b.")
multiply = _ufunc("multiply", 2, common_type, "a * b.")
divide = _ufunc("divide", 2, _quotient_type, "a / b.")
floor_divide = _ufunc("floor_divide", 2, _number_type, "a // b. An integer over 0 gives 0.")
remainder = _ufunc("remainder", 2, _number_type, "a % b, which has the sign of b.")
fmod = _ufunc("fmod", 2, _number_type, "The remainder with the sign of a.")
trunc_divide = _ufunc("trunc_divide", 2, _number_type, "The quotient, rounded towards 0.")
bitwise_and = _ufunc("bitwise_and", 2, common_type, "a & b.")
bitwise_or = _ufunc("bitwise_or", 2, common_type, "a | b.")
bitwise_xor = _ufunc("bitwise_xor", 2, common_type, "a ^ b.")
left_shift = _ufunc("left_shift", 2, _number_type, "a << b.")
right_shift = _ufunc("right_shift", 2, _number_type, "a >> b.")
equal = _ufunc("equal", 2, _comparison_type, "a == b.")
not_equal = _ufunc("not_equal", 2, _comparison_type, "a != b.")
less = _ufunc("less", 2, _comparison_type, "a < b.")
less_equal = _ufunc("less_equal", 2, _comparison_type, "a <= b.")
greater = _ufunc("greater", 2, _comparison_type, "a > b.")
greater_equal = _ufunc("greater_equal", 2, _comparison_type, "a >= b.")
logical_and = _ufunc("logical_and", 2, _truth_type, "Whether both are not zero.")
logical_or = _ufunc("logical_or", 2, _truth_type, "Whether either is not zero.")
logical_xor = _ufunc("logical_xor", 2, _truth_type, "Whether exactly one is not zero.", not_equal)
minimum = _ufunc("minimum", 2, common_type, "The lesser, or NaN if either is.")
maximum = _ufunc("maximum", 2, common_type, "The greater, or NaN if either is.")
fmin = _ufunc("fmin", 2, common_type, "The lesser, passing over a NaN.")
fmax = _ufunc("fmax", 2, common_type, "The greater, passing over a NaN.")
copysign = _ufunc("copysign", 2, float_type, "The magnitude of a with the sign of b.")
hypot = _ufunc("hypot", 2, float_type, "sqrt(a * a + b * b), without overflow.")
arctan2 = _ufunc("arctan2", 2, float_type, "The angle of the point (x, y) = (b, a).")
_power = _ufunc("power", 2, _number_type, "a ** b.")

absolute, conjugate, mod, true_divide = abs, conj, remainder, divide


def power(x1: Operand, x2: Operand, /, **keywords: Any) -> Array:
    """x1 ** x2. An integer to a negative integer power is an error. A float's small whole powers are products."""
    base, exponent = as_operand(x1), as_operand(x2)
    common = common_type([base, exponent])
    if keywords or common.kind not in "fc":
        return _power(base, exponent, **keywords)
    if type(exponent) is int and exponent in (3, 4) and common.kind == "f":
        return multiply(square(base), base) if exponent == 3 else square(square(base))
    if type(exponent) is int and common.kind == "c" and 0 < builtins.abs(exponent) < 100:
        product = apply("power", as_array(base), builtins.abs(exponent))
        return product if exponent > 0 else reciprocal(product)
    if type(exponent) is float and exponent == 0.5:
        return weak_if_all_are(sqrt(convert(base, common)), [base, exponent])
    result = _power(base, exponent)
    if isinstance(exponent, Array) and exponent.ndim == 0 and exponent.dtype.kind == common.kind == "f":
        # NumPy takes a square root for one exponent of 0.5, which differs from C's pow at -inf and -0.0.
        root = apply("where", exponent == 0.5, sqrt(convert(base, common)), result)
        return weak_if_all_are(root, [base, exponent])
    return result


def _power_operator(base: Operand, exponent: Operand) -> Array:
    """On arrays `**` takes the exponent 2 for `square`, which changes the type of booleans. On scalars it is C's."""
    operands = [as_operand(base), as_operand(exponent)]
    if common_type(operands).kind == "f" and all(getattr(each, "ndim", 0) == 0 for each in operands):
        return _power(*operands)
    if isinstance(base, Array) and base.dtype == bool and base.ndim > 0 and is_weak(exponent):
        number = as_operand(exponent)
        if type_of(number).kind == "i" and decide(equal(number, 2)._node, "an exponent of booleans is 2"):
            return square(base)
    return power(base, exponent)


like_numpy(globals(), __all__)
FUNCTIONS["**"] = _power_operator
FUNCTIONS["divmod"] = lambda a, b: (floor_divide(a, b), remainder(a, b))
