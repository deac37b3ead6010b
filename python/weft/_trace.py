"""Calling a function on stand-ins for its arguments, to learn what it computes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._array import Array, Number, apply, as_array, fits_int64
from ._guards import TRACE, NeedsValue, Tracing

# An axis up to this length is compiled in. A longer one may have any other such length in a later call.
LONGEST_FIXED = 16


def unique_prefix(name: str) -> str:
    """For the parameters of a standard program or a graph within the present trace."""
    tracing = TRACE.get()
    assert tracing is not None
    tracing.programs.append(name)
    return f"{name}{tracing.programs.count(name)}_"


@dataclass
class Trace:
    slots: list[tuple[str, str, Any]]
    inputs: list[Array]
    outputs: list[tuple[str, Array]]
    # Gives the function's result of its outputs. None where that is the only one.
    assemble: Callable[[list[Any]], Any] | None
    guards: list[tuple[_core.Node, str]]
    # Where a call has each open variable: k is its kth argument, and -1 - k the kth of its open lengths.
    sources: dict[str, int]

    def guard(self) -> _core.Guard | None:
        """All the guards as one, which is tested before each call."""
        if not self.guards:
            return None
        together = self.guards[0][0]
        for condition, _ in self.guards[1:]:
            together = _core.apply("logical_and", [together, condition])
        arithmetic = _core.Arithmetic.of(together)
        assert arithmetic is not None
        return _core.Guard(arithmetic, [self.sources[name] for name in arithmetic.variables])

    def program(self, checks_guards: bool = False) -> _core.Program:
        """A program that is saved cannot be traced again, so it must check its guards itself."""
        (name, first), *others = [(name, each._node) for name, each in self.outputs]
        for condition, message in self.guards if checks_guards else []:
            first = _core.apply("require", [first, condition, message, []])
        return _core.Program([each._node for each in self.inputs], [(name, first), *others])


def _outputs_of(result: Any) -> tuple[list[tuple[str, Any]], Callable[[list[Any]], Any] | None]:
    if isinstance(result, dict):
        keys = list(result)
        return [(str(key), result[key]) for key in keys], lambda values: dict(zip(keys, values))
    if isinstance(result, (tuple, list)):
        numbered = [(f"result{k}", each) for k, each in enumerate(result)]
        return numbered, getattr(type(result), "_make", type(result))
    return [("result", result)], None


def _open_values(names: Sequence[str], arguments: Sequence[Any]) -> dict[str, int | float]:
    """The variables that a trace may leave open. Long axes of one length share a name, or they would not broadcast."""
    lengths = [length for each in arguments if isinstance(each, np.ndarray) for length in each.shape]
    long = dict.fromkeys(length for length in lengths if length > LONGEST_FIXED)
    values: dict[str, int | float] = {f"#n{k}": length for k, length in enumerate(long, 1)}
    for name, value in zip(names, arguments):
        if type(value) is float or (type(value) is int and fits_int64(value)):
            values[name] = value
    return values


def _strided_input(name: str, value: NDArray[Any], shape: list[Any]) -> tuple[Array, Array, list[int | None]]:
    """A vector of the memory that the array spans, the view of it, and the strides that are compiled in."""
    strides = [stride // value.itemsize for stride in value.strides]
    fixed = [stride if abs(stride) <= LONGEST_FIXED else None for stride in strides]
    memory = apply("input", name, value.dtype.name, [f"{name} span"])
    steps = [apply("parameter", f"{name} stride {k}", 0) if each is None else each for k, each in enumerate(fixed)]
    offset = apply("parameter", f"{name} offset", 0) if min(strides) < 0 else 0
    return memory, apply("strided", memory, shape, steps, offset), fixed


def _trace_with(
    function: Callable[..., Any], names: Sequence[str], arguments: Sequence[Any], values: dict[str, int | float]
) -> Trace:
    extents = {length: name for name, length in values.items() if name.startswith("#")}
    sources = {name: -1 - k for k, name in enumerate(extents.values())} | {name: k for k, name in enumerate(names)}
    # A contiguous input sets its own lengths. Those that only strided ones have are parameters.
    dense = {each for a in arguments if isinstance(a, np.ndarray) and a.flags.c_contiguous for each in a.shape}
    open_extents = {
        length: name.removeprefix("#") if length in dense else apply("parameter", name, length)
        for length, name in extents.items()
    }
    slots: list[tuple[str, str, Any]] = []
    inputs: list[Array] = []
    stand_ins: list[Any] = []
    for name, value in zip(names, arguments):
        if isinstance(value, np.ndarray):
            shape = [open_extents.get(length, length) for length in value.shape]
            strides: list[int | None] = []
            if value.flags.c_contiguous:
                port = stand_in = apply("input", name, value.dtype.name, shape)
            else:
                port, stand_in, strides = _strided_input(name, value, shape)
            lengths = [sources[extents[length]] if length in extents else length for length in value.shape]
            slots.append(("array", name, (value.dtype.name, lengths, strides)))
            inputs.append(port)
            stand_ins.append(stand_in)
        elif name in values:
            slots.append(("real" if type(value) is float else "whole", name, None))
            stand_ins.append(Number(apply("parameter", name, value)._node))
        else:
            slots.append(("fixed", name, value))
            stand_ins.append(value)
    tracing = Tracing(values)
    token = TRACE.set(tracing)
    try:
        outputs, assemble = _outputs_of(function(*stand_ins))
        if not outputs or any(value is None for _, value in outputs):
            raise TypeError("a function under weft.jit must return an array, or a tuple or a dict of them")
        # An output may have an argument's name in Python, but ports may not.
        ports = [(name + "_out" if name in names else name, as_array(value)) for name, value in outputs]
    finally:
        TRACE.reset(token)
    return Trace(slots, inputs, ports, assemble, tracing.guards, sources)


def trace(function: Callable[..., Any], names: Sequence[str], arguments: Sequence[Any]) -> Trace:
    """Leaves open all the numbers and lengths that it can."""
    values = _open_values(names, arguments)
    while True:
        try:
            return _trace_with(function, names, arguments, values)
        except NeedsValue as need:
            if need.variables.isdisjoint(values):
                raise TypeError("a number from one trace of weft.jit is used in another") from None
            values = {name: value for name, value in values.items() if name not in need.variables}
        except (TypeError, _core.InputError):
            # What fails on stand-ins may work on values, and otherwise fails in the user's own terms.
            if not values:
                raise
            values = {}
