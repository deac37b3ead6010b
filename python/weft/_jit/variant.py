"""A compiled trace: whether a call suits it, and the passing of its arguments and results."""

from __future__ import annotations

import functools
import operator
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .. import _core
from .._array import Array
from .._data import writable_memory
from .._display import type_of
from .._evaluator.reports import PRINTED
from .._progress import followed
from .._tracing import stack_level
from .inputs import LONGEST_FIXED, as_ndarray, is_row_major, prepared, resident
from .trace import Trace

UNSUITED: Any = object()
MOST_SHOWN_BITS = 256  # Python refuses to print an int of thousands of digits.


class ProgramWarning(UserWarning):
    """A condition that a program states with `warn` has not held."""


class Variant:
    def __init__(self, trace: Trace, device: str, server: str, name: str) -> None:
        sources, inputs, outside = trace.sources, trace.inputs, trace.evaluator.outside
        if (find_groups := trace.group_finder()) is not None:
            inputs.constant(sources.add(None, functools.partial(_described, find_groups)))
        if len(outside.mutable) > 1:
            inputs.constant(sources.add(None, functools.partial(_identities, outside.mutable)))
        self.key = trace.arguments.names, trace.tracing.raising
        self._reports, self._result, self._effects = trace.evaluator.reports, trace.result, trace.effects
        self._result_outputs, self._count = trace.result_outputs, len(trace.outputs)
        self._changed = [(each.source, output) for each, output in trace.changed]
        self._steps, self._keeps_strides = sources.steps, trace.choices.keeps_strides
        self._has_groups = bool(trace.choices.groups)
        slots = [source for source, _ in inputs.slots]
        # For each slot of an array: whether it may be a list or a number, and whether it must be contiguous.
        self._arrays = [
            (k, not isinstance(sources.values[source], np.ndarray), is_row_major(sources.values[source]))
            for k, (source, slot) in enumerate(inputs.slots)
            if slot[0] == "array"
        ]
        self._pick: Any = (
            operator.itemgetter(*slots) if len(slots) > 1 else lambda values: tuple(values[k] for k in slots)
        )
        self.core = _core.Variant(
            [slot for _, slot in inputs.slots],
            trace.guard(),
            trace.program(),
            LONGEST_FIXED,
            device,
            server,
            self._reports.receive,
        )
        self.run = followed(name, self.core.call, self.core.steps)
        self.summary = _summary_of(trace)
        # The quickest calls go straight to the extension.
        self.is_direct = trace.is_one_array and slots == list(range(len(trace.arguments.names)))

    def _gather(self, arguments: Sequence[Any]) -> list[Any] | None:
        values = list(arguments)
        try:
            for parent, get in self._steps:
                values.append(get(values if parent is None else values[parent]))
        except (AttributeError, LookupError, TypeError, ValueError, OverflowError):
            return None  # Something has another structure than it had.
        return values

    def _prepared(self, given: tuple[Any, ...]) -> tuple[Any, ...] | None:
        slots = list(given)
        for k, is_other, must_be_row_major in self._arrays:
            if not (is_other or isinstance(slots[k], np.ndarray)) or (must_be_row_major and not is_row_major(slots[k])):
                return None
            slots[k] = prepared(slots[k], self._keeps_strides)
        return tuple(slots)

    def suits(self, arguments: Sequence[Any]) -> bool:
        values = self._gather(arguments)
        given = None if values is None else self._pick(values)
        return given is not None and (self.core.suits(given) or self.core.suits(self._converted(given)))

    def _converted(self, given: tuple[Any, ...]) -> tuple[Any, ...]:
        try:
            return self._prepared(given) or (None,) * (len(given) + 1)
        except (TypeError, ValueError):
            return (None,) * (len(given) + 1)

    def call(self, arguments: Sequence[Any], out: Any = None) -> Any:
        """Gives UNSUITED, and runs nothing, if the call does not suit it."""
        values = self._gather(arguments)
        if values is None:
            return UNSUITED
        given = self._pick(values)
        memory = None
        if self._changed or out is not None:
            if not self.core.suits(given) and not self.core.suits(given := self._converted(given)):
                return UNSUITED
            memory = self._memory_for(values, out)
        try:
            arrays = self.run(given, memory) or self.run(self._converted(given), memory)
        except _core.InputError as error:
            raise self.error_for(error) from None
        return UNSUITED if arrays is None else self.finish(arrays, values, out)

    def _taken(self, arguments: Sequence[Any]) -> tuple[Any, ...]:
        """The arguments, which must suit it, as the extension takes them."""
        given: tuple[Any, ...] = self._pick(self._gather(arguments))
        return given if self.core.suits(given) else self._converted(given)

    def explain(self, arguments: Sequence[Any], form: str) -> str:
        return self.core.explain(self._taken(arguments), form)

    def profile(self, arguments: Sequence[Any]) -> str:
        try:
            return self.core.profile(self._taken(arguments))
        except _core.InputError as error:
            raise self.error_for(error) from None

    def error_for(self, error: _core.InputError) -> BaseException:
        return self._reports.error_for(error)

    def _memory_for(self, values: list[Any], out: Any) -> tuple[Any, ...]:
        """A changed argument is written where it lies, unless it was copied on its way in."""
        memory: list[Any] = [None] * self._count
        for source, output in self._changed:
            target = values[source]
            held = resident(target)
            if held and not held.writeable:
                raise ValueError("assignment destination is read-only")
            if not held and not isinstance(target, list):
                writable_memory(target.eval() if isinstance(target, Array) else target)
            is_plain = type(target) is np.ndarray and target.flags.carray and target.dtype.isnative
            if held or (is_plain and not self._has_groups):
                memory[output] = target
        given = () if out is None else out if isinstance(out, tuple) else (out,)
        if out is not None and len(given) != len(self._result_outputs):
            raise _core.InputError(f"`out` must have {len(self._result_outputs)} arrays, not {len(given)}")
        for place, each in zip(self._result_outputs, given):
            if place is not None and memory[place] is None:
                memory[place] = each
        return tuple(memory)

    def finish(self, arrays: list[Any], values: Sequence[Any], out: Any = None) -> Any:
        for message in arrays[self._count :]:
            if message.startswith(PRINTED):
                self._reports.receive(message)
            else:
                warnings.warn(message, ProgramWarning, stacklevel=stack_level())
        for source, output in self._changed:
            if isinstance(values[source], list):
                values[source][:] = np.asarray(arrays[output]).tolist()
            elif arrays[output] is not values[source]:
                np.copyto(as_ndarray(values[source]), arrays[output])
        for effect in self._effects:
            effect(arrays, values)
        result = self._result(arrays, values)
        return result if out is None else _into(result, out if isinstance(out, tuple) else (out,))


def _summary_of(trace: Trace) -> str:
    """The arguments that it is for. A length that is left open is a question mark."""
    slots = {source: slot for source, slot in trace.inputs.slots}
    parts = []
    for source, (name, value) in enumerate(zip(trace.arguments.names, trace.arguments.values)):
        role, _, detail = slots.get(source, ("", "", None))
        if role == "array":
            dtype, lengths, _, device = detail
            shape = [None if each < 0 else each for each in lengths]
            parts.append(f"{name}: {type_of(dtype, shape)}{device and ' on ' + device}")
        elif role == "fixed" and isinstance(value, int) and value.bit_length() > MOST_SHOWN_BITS:
            parts.append(f"{name}: int of {value.bit_length()} bits")
        elif role == "fixed" and isinstance(value, (int, float, complex, str, type(None))):
            parts.append(f"{name}={value!r}")
        else:
            parts.append(f"{name}: {type(value).__name__}")
    return ", ".join(parts)


def _described(find: Callable[[Sequence[Any]], Any], values: Sequence[Any]) -> str:
    return repr(find(values))


def _identities(sources: Sequence[int], values: Sequence[Any]) -> tuple[int, ...]:
    """For each of those sources, the first that is the same object."""
    firsts: dict[int, int] = {}
    return tuple(firsts.setdefault(id(values[each]), each) for each in sources)


def _into(result: Any, out: tuple[Any, ...]) -> Any:
    """Most results are there already. An argument that is handed back, or a constant, is not."""
    parts = result.values() if isinstance(result, dict) else result if isinstance(result, (tuple, list)) else [result]
    for part, memory in zip(parts, out):
        if part is not memory:
            np.copyto(memory, part, "same_kind")
    if isinstance(result, dict):
        return dict(zip(result, out))
    return getattr(type(result), "_make", type(result))(out) if isinstance(result, (tuple, list)) else out[0]
