"""Python's arithmetic, on numbers whose values are left open.

Python's ints have no limit, and its floats raise errors where IEEE 754 gives infinities and NaN. A compiled function
has only int64 and float64. So each operation is guarded by the condition under which the two agree. Where that fails,
the function is traced again with the values, and Python does the arithmetic itself. A number that depends on the data
or on a loop is checked by the run instead, unless the limits of the operands rule out a difference.
"""

import itertools
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from ._array import FUNCTIONS, Array, Limits, Number, apply, assume, cast, fits_int64, need_values, strong, unfused
from ._tracing import TRACE, decide, variables_of, within_library

# Under 2**63 by far more than the error of an estimate in float64.
LIMIT = 9e18
# Up to this, every int is a float.
EXACT = 2**53
COMPARISONS = frozenset(["equal", "not_equal", "less", "less_equal", "greater", "greater_equal"])
BITWISE = frozenset(["bitwise_and", "bitwise_or", "bitwise_xor"])
DIVISIONS = frozenset(["divide", "floor_divide", "remainder"])
ON_FLOATS = COMPARISONS | DIVISIONS | {"add", "subtract", "multiply", "power", "negative", "abs"}
ON_INTS = ON_FLOATS | BITWISE | {"invert", "left_shift", "right_shift"}
ON_COMPLEX = frozenset(["add", "subtract", "multiply", "divide", "negative", "equal", "not_equal"])
# Most open ints and lengths are under this, so that the product of two fits.
SMALL = 2**31
MONOTONE: dict[str, Any] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "negative": operator.neg,
}
OVERFLOW = "OverflowError: arithmetic on Python's ints has left the range of 64 bits"
BY_ZERO = "ZeroDivisionError: division by zero"


def limits_of(number: Any) -> Limits:
    """The least and the most that an integer can be, perhaps by a guard."""
    if not isinstance(number, Array):
        return int(number), int(number)
    if number.dtype == bool:
        return 0, 1
    least, most = getattr(number, "limits", None) or (int(np.iinfo(number.dtype).min), int(np.iinfo(number.dtype).max))
    tracing = TRACE.get()
    if max(-least, most) > SMALL and tracing is not None and not tracing.is_saved and variables_of(number._node):
        is_small = apply("less_equal", apply("abs", _as_float(number)), SMALL)
        if decide(is_small._node, "an int is small"):
            least, most = max(least, -SMALL), min(most, SMALL)
            if isinstance(number, Number):
                number.limits = least, most
    return least, most


def _limits_after(name: str, operands: list[Limits]) -> Limits | None:
    (least, most), (low, high) = operands[0], operands[-1]
    if name in MONOTONE:
        corners = [MONOTONE[name](*corner) for corner in itertools.product(*operands)]
        return (min(corners), max(corners)) if fits_int64(min(corners)) and fits_int64(max(corners)) else None
    if name == "remainder" and low > 0:
        return 0, high - 1
    if name == "bitwise_and" and (least >= 0 or low >= 0):
        return 0, min(top for bottom, top in operands if bottom >= 0)
    if (name == "floor_divide" and low > 0) or (name == "right_shift" and low >= 0):
        return min(least, 0), max(most, 0)
    return None


def _as_float(number: Array) -> Array:
    return cast(number, "float64")


def _exactly_as_float(number: Array) -> Array:
    if number.dtype.kind != "i":
        return number
    return assume(number, (number >= -EXACT) & (number <= EXACT), "a Python int is too large to be exact as a float")


def _on_ints(name: str, operands: list[Array]) -> Array:
    a, b = operands[0], operands[-1]
    if name in ("left_shift", "right_shift"):
        b = assume(b, b >= 0, "negative shift count")
    if name == "power":
        b = assume(b, b >= 0, "a Python int to a negative power is a float, but an int was compiled; use a float")
    result = apply(name, *[a, b][: len(operands)])
    if name == "left_shift":
        estimate = _as_float(a) * apply("exp2", _as_float(b))
    elif name in ("add", "subtract", "multiply", "power", "negative", "abs"):
        estimate = apply(name, *map(_as_float, operands))
    elif name == "floor_divide":
        estimate = _as_float(a)  # The least int64 over -1 is too large.
    else:
        return result
    return assume(result, abs(estimate) < LIMIT, OVERFLOW)


def _on_floats(name: str, operands: list[Array]) -> Array:
    result = apply(name, *operands)
    if name == "power":
        return assume(result, apply("isfinite", result), "a power of Python's floats is not a finite real number")
    return unfused(result) if name in ("multiply", "power") and result.dtype.kind == "f" else result


def _is_never_positive(exponent: Any) -> bool:
    """Then a power of ints is a float, or it is the 1 that a loop's first exponent of 0 gives."""
    least, most = getattr(exponent, "limits", None) or (0, 0) if isinstance(exponent, Array) else (exponent, exponent)
    return least < 0 and most <= 0 and not (isinstance(exponent, Array) and variables_of(exponent._node))


@within_library
def _operate(name: str, given: Sequence[Any]) -> Number:
    """One of Python's operators, by its ufunc's name, on Numbers and Python's own numbers."""
    kinds = {each.dtype.kind if isinstance(each, Array) else type(each).__name__[0] for each in given}
    is_too_wide = any(type(each) is int and not fits_int64(each) for each in given)
    offered = ON_COMPLEX if "c" in kinds else ON_FLOATS if "f" in kinds else ON_INTS
    if is_too_wide or name not in offered:
        need_values(*given)
    operands = [strong(each) for each in given]
    if kinds != {"b"} or name not in BITWISE:
        operands = [cast(each, "int64") if each.dtype == bool else each for each in operands]
    is_whole = kinds <= {"b", "i"}
    limits = _limits_after(name, [limits_of(each) for each in given]) if is_whole and kinds != {"b"} else None
    if limits is not None:
        return Number.of(apply(name, *operands), limits)
    if name in DIVISIONS and (isinstance(given[1], Array) or given[1] == 0):
        operands[1] = assume(operands[1], operands[1] != 0, BY_ZERO)
    if (name == "divide" and is_whole) or (name in COMPARISONS and not is_whole):
        operands = [_exactly_as_float(each) for each in operands]
    if name == "power" and is_whole and _is_never_positive(given[1]):
        operands, is_whole = [_as_float(each) if is_whole else each for each in operands], False
    return Number.of(_on_ints(name, operands) if is_whole else _on_floats(name, operands))


FUNCTIONS["<python operator>"] = _operate
