"""Sequences that a compiled loop can go through: each has a length, which may be open, and an item for any index."""

from __future__ import annotations

import abc
import operator
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from .._array import FUNCTIONS, LENGTHS, PYTHON_NUMBERS, Array, Length, Number, apply, cast, is_constant, settled
from .._numbers import limits_of
from .._tracing import cannot_compile, current, variables_of
from .._windows import plus, times
from .labelled import check_iteration
from .state import Cell, heap

ENDLESS = 2**62
# A longer list of numbers is gone through as an array.
MOST_LISTED = 16


def as_python_int(value: Any) -> Length:
    if not isinstance(value, Array):
        return operator.index(value)
    if value.dtype.kind not in "biu" or value.ndim > 0:
        raise TypeError(f"{value!r} cannot be interpreted as an integer")
    known: Length = settled(value)
    return known if type(known) is not Array else Number.of(cast(value, np.int64), limits_of(value))


class Counted(abc.ABC):
    @property
    @abc.abstractmethod
    def count(self) -> Length:
        """As `length`, but it may be below 0, which is easier for the compiler to reason about."""

    @abc.abstractmethod
    def at(self, k: Length) -> Any:
        """k is in range."""

    @property
    def length(self) -> Length:
        count = self.count
        return max(count, 0) if isinstance(count, int) else Number.of(apply("maximum", count, 0), LENGTHS)

    def __len__(self) -> int:
        return operator.index(self.length)

    def __iter__(self) -> Iterator[Any]:
        begin(self)
        return (self.at(k) for k in range(len(self)))


class Range(Counted):
    def __init__(self, start: Any, stop: Any, step: Any) -> None:
        self.start, self.stop, self.step = map(as_python_int, (start, stop, step))
        if isinstance(self.step, Array) and variables_of(self.step._node):
            self.step = operator.index(self.step)
        apply("require", False, apply("not_equal", self.step, 0), "ValueError: the step of a range is 0", [])

    @property
    def count(self) -> Length:
        start, stop, step = self.start, self.stop, self.step
        if isinstance(start, int) and isinstance(stop, int) and isinstance(step, int):
            return min(-((start - stop) // step), ENDLESS)
        if is_constant(step, 1):
            return stop if is_constant(start, 0) else apply("subtract", stop, start)
        span = apply("subtract", start, stop)
        return span if is_constant(step, -1) else apply("negative", apply("floor_divide", span, step))

    def at(self, k: Length) -> Any:
        if isinstance(k, int):
            return self.start + k * self.step
        (least, most), (low, high) = limits_of(self.start), limits_of(self.stop)
        is_up = isinstance(self.step, int) and self.step > 0
        limits = (least, max(high - 1, least)) if is_up else (min(least, low + 1), max(most, high - 1))
        return Number.of(cast(plus(self.start, times(k, self.step)), np.int64), limits)

    def as_array(self) -> Array:
        made: Array = FUNCTIONS["arange"](self.start, self.stop, self.step)
        return made

    def __getitem__(self, key: Any) -> Any:
        return range(*map(operator.index, (self.start, self.stop, self.step)))[key]


class Indexed(Counted):
    """Any other sequence, by a function of the index."""

    def __init__(self, count: Length, item: Callable[[Length], Any]) -> None:
        self._count, self._item = count, item

    @property
    def count(self) -> Length:
        return self._count

    def at(self, k: Length) -> Any:
        return self._item(k)


class Iterated(Indexed):
    """What `zip`, `enumerate` and their kin give."""

    def __init__(self, count: Length, item: Callable[[Length], Any]) -> None:
        super().__init__(count, item)
        self.is_begun = Cell(False)


class Producer:
    """A generator expression. `each(take)` runs its loops, and stops them once `take(item)` is true."""

    def __init__(self, each: Callable[[Callable[[Any], Any]], Any]) -> None:
        self.each = each
        self.is_begun = Cell(False)

    def __iter__(self) -> Iterator[Any]:
        """For Python's own code, which gets all the items at once."""
        return iter(current().evaluator.call(tuple, [self], {}))


def begin(value: Any) -> None:
    """Comes before going through it. How far an iterator has got is not kept, so it can be gone through only once."""
    if isinstance(value, (Iterated, Producer)):
        if value.is_begun.value is not False:
            raise cannot_compile("a generator expression, a zip or the like can be used only once; make a list of it")
        current().assign(value.is_begun, True)


class Rows(Counted):
    """The items of a list whose length the run decides. The list itself holds just this.

    Each number or array of an item has a buffer, whose first axis has room for `length` items or more.
    """

    is_whole_list = True

    def __init__(self, item: Any, length: Length, buffers: list[Array], make: Callable[[list[Array]], Any]) -> None:
        self.item, self.buffers, self.make, self._length = item, buffers, make, length

    @property
    def count(self) -> Length:
        return self._length

    @property
    def length(self) -> Length:
        return self._length

    def at(self, k: Length) -> Any:
        return heap().mark_listed(self.make([Array(each[k]._node) for each in self.buffers]))

    def __getitem__(self, key: Any) -> Any:
        cut = Rows(self.item, self.length, [each[slice(self.length)] for each in self.buffers], self.make)
        if not isinstance(key, slice):
            return cut.at(key)
        buffers = [Array(each[key]._node) for each in cut.buffers]
        return [Rows(self.item, buffers[0].shape[0], buffers, self.make)]

    def as_array(self) -> Array:
        def stacked(model: Any, columns: Iterator[Array]) -> Array:
            if isinstance(model, Array):
                return next(columns)
            if not isinstance(model, (tuple, list)):
                raise cannot_compile(f"a list of {type(model).__name__} cannot become an array")
            made: Array = FUNCTIONS["stack"]([stacked(each, columns) for each in model], 1)
            return made

        model = self.make([apply("broadcast_to", cast(0, each.dtype), each.shape[1:]) for each in self.buffers])
        return Array(stacked(model, (each[slice(self.length)] for each in self.buffers))._node)


def rows_in(value: Any) -> Rows | None:
    return value[0] if isinstance(value, list) and value and isinstance(value[0], Rows) else None


def as_counted(value: Any) -> Counted | None:
    """None for what only Python can go through."""
    if isinstance(value, Counted):
        return value
    if isinstance(value, range):
        return Indexed(0, lambda k: k) if not value else _Known(value)
    if isinstance(value, Array):
        if value.ndim == 0:
            raise TypeError("a number, or an array with no axes, is not iterable")
        check_iteration(value)
        return Indexed(value.shape[0], value.__getitem__)
    if hasattr(type(value), "is_flat"):
        return as_counted(value.vector)
    if isinstance(value, (list, tuple)) and len(value) > MOST_LISTED and is_table(value):
        return Indexed(len(value), lambda k: value[k] if isinstance(k, int) else look_up(value, k))
    return rows_in(value)


class _Known(Range):
    """A range of constants, which makes no node until a compiled loop goes through it."""

    def __init__(self, numbers: range) -> None:
        self.start, self.stop, self.step = numbers.start, numbers.stop, numbers.step


def is_table(items: Sequence[Any]) -> bool:
    """Whether they are numbers of one type."""
    kinds = {
        (each.dtype, isinstance(each, Number))
        if isinstance(each, np.generic) or (isinstance(each, Array) and each.is_scalar)
        else (np.dtype(type(each)), True)
        if type(each) in PYTHON_NUMBERS and not (type(each) is int and abs(each) >= 2**63)
        else None
        for each in items
    }
    return len(kinds) == 1 and None not in kinds


def look_up(table: Sequence[Any], index: Array) -> Array:
    element: Array = FUNCTIONS["array"](table)[index]
    return Number.of(element) if isinstance(table[0], Number) or type(table[0]) in PYTHON_NUMBERS else element
