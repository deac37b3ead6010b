"""NumPy's universal functions: one operation on each element, with the broadcasting and the types of NumPy 2."""

import builtins
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from .._array import FUNCTIONS, Array, Operand, apply, as_array, cast
from .._broadcasting import broadcastable
from .._core import InputError
from .._promotion import DType, as_operand, common_type, convert, float_type, is_weak, type_of, weak_if_all_are
from .._tracing import decide
from .keywords import check_casting, check_layout
from .registry import like_numpy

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


def make_ufunc(
    name: str, count: int, rule: TypeRule, summary: str, compute: Callable[..., Array] | None = None
) -> Callable[..., Array]:
    """`compute` is given operands of the rule's type. By default it is the language's operation of that name."""
    gives_truth = rule in (_truth_type, _comparison_type)

    def function(
        *given: Operand,
        casting: str = "same_kind",
        order: str = "K",
        dtype: DTypeLike | None = None,
        subok: bool = True,
    ) -> Array:
        if len(given) != count:
            raise TypeError(f"{name} takes {count} operands, not {len(given)}")
        check_layout(order)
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

    taken = "one array or number, x" if count == 1 else "arrays or numbers, a and b, which broadcast together"
    function.__name__ = function.__qualname__ = name
    function.__doc__ = f"{summary}\n\nIt works element by element on {taken}."
    function.operand_count = count  # type: ignore[attr-defined]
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


def _circular(name: str) -> Callable[[Array], Array]:
    """One of the circular and hyperbolic functions, which the language has for real numbers only."""

    def compute(z: Array) -> Array:
        if z.dtype.kind != "c":
            return apply(name, z)
        x, y = z.real, z.imag
        parts: dict[str, Callable[[], tuple[Array, Array]]] = {
            "sin": lambda: (sin(x) * cosh(y), cos(x) * sinh(y)),
            "cos": lambda: (cos(x) * cosh(y), -sin(x) * sinh(y)),
            "sinh": lambda: (sinh(x) * cos(y), cosh(x) * sin(y)),
            "cosh": lambda: (cosh(x) * cos(y), sinh(x) * sin(y)),
        }
        return apply("complex", *parts[name]())

    return compute


def _tanh(z: Array) -> Array:
    """Far from the imaginary axis, sinh and cosh would overflow."""
    if z.dtype.kind != "c":
        return apply("tanh", z)
    near = apply("complex", z.real.clip(-40, 40), z.imag)
    return sinh(near) / cosh(near)


def _tan(z: Array) -> Array:
    return apply("tan", z) if z.dtype.kind != "c" else -1j * _tanh(1j * z)


negative = make_ufunc("negative", 1, common_type, "-x.")
positive = make_ufunc("positive", 1, common_type, "+x.", _positive)
invert = make_ufunc("invert", 1, common_type, "~x.")
logical_not = make_ufunc("logical_not", 1, _truth_type, "Whether each is zero.")
abs = make_ufunc("abs", 1, common_type, "The magnitude.")
sign = make_ufunc("sign", 1, common_type, "-1, 0 or 1.")
square = make_ufunc("square", 1, _number_type, "x * x.")
reciprocal = make_ufunc("reciprocal", 1, _number_type, "1 / x, in the type of x.", _reciprocal)
conj = make_ufunc("conj", 1, _number_type, "The complex conjugate.")
isnan = make_ufunc("isnan", 1, _comparison_type, "Whether each is NaN.")
isinf = make_ufunc("isinf", 1, _comparison_type, "Whether each is infinite.")
isfinite = make_ufunc("isfinite", 1, _comparison_type, "Whether each is neither infinite nor NaN.")
floor = make_ufunc("floor", 1, common_type, "Rounds down.")
ceil = make_ufunc("ceil", 1, common_type, "Rounds up.")
trunc = make_ufunc("trunc", 1, common_type, "Rounds towards 0.")
rint = make_ufunc("rint", 1, float_type, "The nearest whole number, as a float. Ties go to the even one.", _rint)
sqrt = make_ufunc("sqrt", 1, float_type, "The square root.")
rsqrt = make_ufunc("rsqrt", 1, float_type, "1 / sqrt(x) within 4 ULP, and much faster.")
cbrt = make_ufunc("cbrt", 1, float_type, "The cube root.")
exp = make_ufunc("exp", 1, float_type, "e ** x.")
exp2 = make_ufunc("exp2", 1, float_type, "2 ** x.")
expm1 = make_ufunc("expm1", 1, float_type, "exp(x) - 1, accurate near 0.")
log = make_ufunc("log", 1, float_type, "The natural logarithm.")
log2 = make_ufunc("log2", 1, float_type, "The logarithm to base 2.")
log10 = make_ufunc("log10", 1, float_type, "The logarithm to base 10.")
log1p = make_ufunc("log1p", 1, float_type, "log(1 + x), accurate near 0.")
sin = make_ufunc("sin", 1, float_type, "The sine of radians.", _circular("sin"))
cos = make_ufunc("cos", 1, float_type, "The cosine of radians.", _circular("cos"))
tan = make_ufunc("tan", 1, float_type, "The tangent of radians.", _tan)
arcsin = make_ufunc("arcsin", 1, float_type, "The inverse of sin.")
arccos = make_ufunc("arccos", 1, float_type, "The inverse of cos.")
arctan = make_ufunc("arctan", 1, float_type, "The inverse of tan.")
sinh = make_ufunc("sinh", 1, float_type, "The hyperbolic sine.", _circular("sinh"))
cosh = make_ufunc("cosh", 1, float_type, "The hyperbolic cosine.", _circular("cosh"))
tanh = make_ufunc("tanh", 1, float_type, "The hyperbolic tangent.", _tanh)
erf = make_ufunc("erf", 1, float_type, "The error function.")

add = make_ufunc("add", 2, common_type, "a + b.")
subtract = make_ufunc("subtract", 2, common_type, "a - b.")
multiply = make_ufunc("multiply", 2, common_type, "a * b.")
divide = make_ufunc("divide", 2, _quotient_type, "a / b.")
floor_divide = make_ufunc("floor_divide", 2, _number_type, "a // b. An integer over 0 gives 0.")
remainder = make_ufunc("remainder", 2, _number_type, "a % b, which has the sign of b.")
fmod = make_ufunc("fmod", 2, _number_type, "The remainder with the sign of a.")
trunc_divide = make_ufunc("trunc_divide", 2, _number_type, "The quotient, rounded towards 0.")
bitwise_and = make_ufunc("bitwise_and", 2, common_type, "a & b.")
bitwise_or = make_ufunc("bitwise_or", 2, common_type, "a | b.")
bitwise_xor = make_ufunc("bitwise_xor", 2, common_type, "a ^ b.")
left_shift = make_ufunc("left_shift", 2, _number_type, "a << b.")
right_shift = make_ufunc("right_shift", 2, _number_type, "a >> b.")
equal = make_ufunc("equal", 2, _comparison_type, "a == b.")
not_equal = make_ufunc("not_equal", 2, _comparison_type, "a != b.")
less = make_ufunc("less", 2, _comparison_type, "a < b.")
less_equal = make_ufunc("less_equal", 2, _comparison_type, "a <= b.")
greater = make_ufunc("greater", 2, _comparison_type, "a > b.")
greater_equal = make_ufunc("greater_equal", 2, _comparison_type, "a >= b.")
logical_and = make_ufunc("logical_and", 2, _truth_type, "Whether both are not zero.")
logical_or = make_ufunc("logical_or", 2, _truth_type, "Whether either is not zero.")
logical_xor = make_ufunc("logical_xor", 2, _truth_type, "Whether exactly one is not zero.", not_equal)
minimum = make_ufunc("minimum", 2, common_type, "The lesser, or NaN if either is.")
maximum = make_ufunc("maximum", 2, common_type, "The greater, or NaN if either is.")
fmin = make_ufunc("fmin", 2, common_type, "The lesser, passing over a NaN.")
fmax = make_ufunc("fmax", 2, common_type, "The greater, passing over a NaN.")
copysign = make_ufunc("copysign", 2, float_type, "The magnitude of a with the sign of b.")
hypot = make_ufunc("hypot", 2, float_type, "sqrt(a * a + b * b), without overflow.")
arctan2 = make_ufunc("arctan2", 2, float_type, "The angle of the point (x, y) = (b, a).")
_power = make_ufunc("power", 2, _number_type, "a ** b.")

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


power.operand_count = 2  # type: ignore[attr-defined]
like_numpy(globals(), __all__)
like_numpy({"**": _power_operator}, ["**"])
FUNCTIONS["divmod"] = lambda a, b: (floor_divide(a, b), remainder(a, b))
