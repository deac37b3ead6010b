"""Calling a function on stand-ins for its arguments, to learn what it computes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _core
from ._array import SHAPES, TRACE, Array, NeedsValue, Number, apply, as_array

# An axis up to this length is compiled in. A longer one may have any other such length in a later call.
LONGEST_FIXED = 16


def unique_prefix(name: str) -> str:
    """For the parameters of a standard program or a graph within the present trace."""
    names = TRACE.get()
    assert names is not None
    names.append(name)
    return f"{name}{names.count(name)}_"


@dataclass
class Trace:
    slots: list[tuple[str, str, Any]]
    inputs: list[Array]
    outputs: list[tuple[str, Array]]
    # Gives the function's result of its outputs. None where that is the only one.
    assemble: Callable[[list[Any]], Any] | None


def _outputs_of(result: Any) -> tuple[list[tuple[str, Any]], Callable[[list[Any]], Any] | None]:
    if isinstance(result, dict):
        keys = list(result)
        return [(str(key), result[key]) for key in keys], lambda values: dict(zip(keys, values))
    if isinstance(result, (tuple, list)):
        numbered = [(f"result{k}", each) for k, each in enumerate(result)]
        return numbered, getattr(type(result), "_make", type(result))
    return [("result", result)], None


def _trace_with(function: Callable[..., Any], names: Sequence[str], arguments: Sequence[Any], fixed: set[str]) -> Trace:
    slots: list[tuple[str, str, Any]] = []
    inputs: list[Array] = []
    stand_ins: list[Any] = []
    free: list[int] = []  # Long axes of one length share a name, or they would not broadcast.
    for name, value in zip(names, arguments):
        if isinstance(value, np.ndarray):
            is_free = [length > LONGEST_FIXED and SHAPES not in fixed for length in value.shape]
            free = list(dict.fromkeys(free + [length for length, own in zip(value.shape, is_free) if own]))
            extents = [-1 - free.index(length) if own else length for length, own in zip(value.shape, is_free)]
            slots.append(("array", name, (value.dtype.name, extents)))
            inputs.append(
                apply("input", name, value.dtype.name, [each if each >= 0 else f"n{-each}" for each in extents])
            )
            stand_ins.append(inputs[-1])
        elif name not in fixed and (type(value) is float or (type(value) is int and -(2**63) <= value < 2**63)):
            slots.append(("real" if type(value) is float else "whole", name, None))
            stand_ins.append(Number(apply("parameter", name, value)._node, frozenset([name])))
        else:
            slots.append(("fixed", name, value))
            stand_ins.append(value)
    token = TRACE.set([])
    try:
        outputs, assemble = _outputs_of(function(*stand_ins))
    finally:
        TRACE.reset(token)
    if not outputs or any(value is None for _, value in outputs):
        raise TypeError("a function under weft.jit must return an array, or a tuple or a dict of them")
    # An output may have an argument's name in Python, but ports may not.
    ports = [(name + "_out" if name in names else name, as_array(value)) for name, value in outputs]
    return Trace(slots, inputs, ports, assemble)


def trace(function: Callable[..., Any], names: Sequence[str], arguments: Sequence[Any]) -> Trace:
    """Leaves open all the numbers and lengths that it can."""
    fixed: set[str] = set()
    while True:
        try:
            return _trace_with(function, names, arguments, fixed)
        except NeedsValue as need:
            if need.origins <= fixed:
                raise TypeError(
                    "Python needs a length that depends on the data, and is not known until the run"
                ) from None
            fixed |= need.origins
        except (TypeError, _core.InputError):
            # What fails on stand-ins may work on values, and otherwise fails in the user's own terms.
            if fixed >= {SHAPES, *names}:
                raise
            fixed |= {SHAPES, *names}
