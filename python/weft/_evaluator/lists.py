"""The lists that compiled loops and branches change: by `append` and `pop`, or at a place that the run decides."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

from .._array import Array, Length, Number, apply
from .._broadcasting import take_as_equal
from .._tracing import Region, cannot_compile, current
from .._windows import Window, times
from .forms import Constant, Flattener, Form, as_rows, form_of, item_form, join, parts_of_item
from .regions import choose
from .sequences import Rows, rows_in
from .state import Absent, heap

UNEVEN = "the items of a list that a compiled loop changes must be numbers or arrays of one kind and shape"


def innermost_loop() -> Region:
    return next((each for each in reversed(current().regions) if each.index is not None), Region(0))


def with_room(rows: Rows, wanted: Length) -> Rows:
    """Each time that the buffers are too short they are doubled, so that appending takes linear time."""
    if not rows.buffers:
        return rows
    room = rows.buffers[0].shape[0]

    def grown() -> tuple[Array, ...]:
        places = apply("coordinate", [apply("maximum", wanted, times(room, 2))], 0, "int64")
        return tuple(apply("take", each, places, 0, "zero") for each in rows.buffers)

    buffers = choose(apply("less", room, wanted), grown, lambda: tuple(Array(each._node) for each in rows.buffers))
    return Rows(rows.item, rows.length, list(buffers), rows.make)


def _as_rows_for(items: list[Any], value: Any) -> Rows:
    """In a form that holds the value too."""
    rows = rows_in(items)
    known: list[Form | None] = [rows.item] if rows is not None else [form_of(each, 0) for each in items]
    forms = [item_form(each) or Constant(Absent.UNBOUND) for each in (*known, form_of(value, 0))]
    item = item_form(functools.reduce(join, forms, None))
    if item is None or (rows is not None and len(Flattener(0).add(item, Absent.DEAD).arrays) != len(rows.buffers)):
        raise cannot_compile(UNEVEN)
    return as_rows(items, item)


def _written(rows: Rows, place: Length, value: Any, length: Length) -> Rows:
    buffers = []
    for buffer, part in zip(rows.buffers, parts_of_item(rows.item, value)):
        if not all(map(take_as_equal, part.shape, buffer.shape[1:])):
            raise cannot_compile(UNEVEN)
        row = apply("broadcast_to", part, [1, *buffer.shape[1:]])
        buffers.append(apply("write_window", buffer, [place, *[0] * part.ndim], row, [1] * buffer.ndim))
    return Rows(rows.item, length, buffers, rows.make)


def _position(index: Length, length: Length) -> Length:
    return Window.over([length]).picked(0, index).start[0]


def append(items: list[Any], value: Any) -> None:
    heap().will_change(items)
    loop = innermost_loop()
    loop.appends[id(items)] = loop.appends.get(id(items), 0) + 1
    if rows_in(items) is None:
        return items.append(value)
    rows = _as_rows_for(items, value)
    length = rows.length + 1
    items[:] = [_written(rows if id(items) in loop.reserved else with_room(rows, length), rows.length, value, length)]


def assign(items: list[Any], index: Length, value: Any) -> None:
    heap().will_change(items)
    rows = _as_rows_for(items, value)
    items[:] = [_written(rows, _position(index, rows.length), value, rows.length)]


def pop(items: list[Any], index: Length = -1) -> Any:
    heap().will_change(items)
    rows = rows_in(items)
    if rows is None:
        return items.pop(index)
    place, buffers = _position(index, rows.length), rows.buffers
    if not (isinstance(index, int) and index == -1):
        places = apply("coordinate", buffers[0].shape[:1], 0, "int64")
        buffers = [apply("take", each, places + (places >= place), 0, "zero") for each in buffers]
    items[:] = [Rows(rows.item, rows.length - 1, buffers, rows.make)]
    return rows.at(place)


def one_of(items: Sequence[Any], index: Array) -> Any:
    """`items[index]`, by a branch for each."""
    place = Number.of(Array(apply("cast", _position(index, len(items)), "int64")._node))

    def among(low: int, high: int) -> Any:
        middle = (low + high) // 2
        if middle == low:
            return items[low]
        return choose(apply("less", place, middle), lambda: among(low, middle), lambda: among(middle, high))

    return among(0, len(items))
