"""The errors that `numpy.errstate` can have raised. No device has the processor's flags, so results are looked at."""

import functools
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._array import FUNCTIONS, Array, apply, as_array
from .._tracing import current

WORDS = {"divide": "divide by zero", "over": "overflow", "under": "underflow", "invalid": "invalid value"}
# Functions of whole arrays that do arithmetic. Every ufunc is looked at.
SUMS = frozenset(["sum", "prod", "mean", "var", "std", "cumsum", "cumprod", "dot", "matmul"])
# An infinity from these is a pole, not an overflow.
POLES = frozenset(["log", "log2", "log10", "log1p", "arctanh"])
QUOTIENTS = frozenset(["divide", "true_divide", "floor_divide", "remainder", "mod", "fmod", "reciprocal"])
SHRINKING = frozenset(["multiply", "divide", "true_divide", "square", "exp", "exp2", "power", "**"])


def _check(kind: str, name: str, happens: Array, mask: Any) -> None:
    if kind in current().raising:
        message = f"FloatingPointError: {WORDS[kind]} encountered in {'power' if name == '**' else name}"
        apply("require", False, ~(happens & mask), message, [])


def check_result(
    name: str, args: Sequence[Any], arrays: list[Array], result: Any, mask: Any, is_elementwise: bool
) -> None:
    is_elementwise = is_elementwise or name == "**"
    if not isinstance(result, Array) or not (is_elementwise or name in SUMS):
        return
    operands = [as_array(each) for each in args] if is_elementwise else arrays
    if result.dtype.kind in "iu" and name in QUOTIENTS:
        _check("divide", name, operands[-1] == 0, mask)
    if result.dtype.kind not in "fc" or not operands:
        return

    def in_all(test: Any) -> Array:
        answers = [test(each) if is_elementwise else test(each).all() for each in operands]
        combined: Array = functools.reduce(operator.and_, answers)
        return combined

    is_nan, is_finite = FUNCTIONS["isnan"], FUNCTIONS["isfinite"]
    is_infinite = FUNCTIONS["isinf"](result) & in_all(is_finite)
    divisor = operands[-1] if name in QUOTIENTS else operands[0] if name in ("power", "**") else None
    is_pole = as_array(name in POLES) if divisor is None else divisor == 0
    _check("divide", name, is_infinite & is_pole, mask)
    _check("over", name, is_infinite & ~is_pole, mask)
    if name in SHRINKING:
        is_tiny = abs(result) < np.finfo(result.dtype).tiny
        _check("under", name, is_tiny & in_all(lambda each: is_finite(each) & (each != 0)), mask)
    _check("invalid", name, is_nan(result) & in_all(lambda each: ~is_nan(each)), mask)
