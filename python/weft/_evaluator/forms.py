"""Joining the values that a slot has on different paths: the two arms of a branch, or a loop's entry and its end.

A form is what they have in common, as a type is. It says which parts differ, and those become the arrays that the
branch gives or the loop carries. `Flattener` takes a value apart into them, and `Builder` puts one together again.
"""

from __future__ import annotations

import copy
import functools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from .. import _core
from .._array import (
    LENGTHS,
    PYTHON_NUMBERS,
    Array,
    Length,
    Number,
    apply,
    as_array,
    cast,
    fits_int64,
    holds_arrays,
    strong,
)
from .._promotion import KIND_ORDER, convert
from .._windows import Window, keeps_order, window_in
from .sequences import Range, Rows, rows_in
from .state import Absent, Choice, attributes_of, heap, instance_with, is_instance

When = bool | Array
MOST_NESTED = 6  # Objects may refer to each other in a ring.


@dataclass(frozen=True, eq=False)
class Constant:
    """The very same on every path, and made before them."""

    value: Any
    looser: tuple[Form, ...] = ()  # What it can also be taken as.

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Constant) and _is_same(self.value, other.value)


@dataclass(frozen=True)
class Scalar:
    dtype: np.dtype[Any]
    is_python: bool
    limits: tuple[Any, Any] | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Dense:
    """An array with storage of its own."""

    dtype: np.dtype[Any]
    ndim: int
    is_row_major: bool
    shape: tuple[Length, ...] = field(compare=False)  # That of one of the values.


@dataclass(frozen=True)
class Record:
    """A tuple, a list, a dict, an instance, a slice, a range, a Text, or a window on older storage."""

    kind: tuple[Any, ...]
    parts: tuple[Form | None, ...]
    make: Callable[[list[Any]], Any] = field(compare=False)


@dataclass(frozen=True)
class Growing:
    """A list whose length the run decides."""

    item: Form


@dataclass(frozen=True)
class Either:
    options: tuple[Form, ...]


Form = Constant | Scalar | Dense | Record | Growing | Either


def _is_open(value: Any) -> bool:
    """Whether it is arithmetic on the trace's open variables, which means the same anywhere."""
    return isinstance(value, Number) and _core.Arithmetic.of(value._node) is not None


def _is_same(a: Any, b: Any) -> bool:
    if a is b or type(a) is not type(b):
        return a is b
    if isinstance(a, Number):
        return a.dtype == b.dtype == np.int64 and _is_open(a) and _core.surely_equal(a._node, b._node)
    return isinstance(a, (*PYTHON_NUMBERS, np.generic, str, bytes, range, set)) and repr(a) == repr(b)


def _number_form(value: Any) -> Scalar | None:
    if isinstance(value, Array):
        is_python = isinstance(value, Number) or value._value.is_weak
        return Scalar(value.dtype, is_python, getattr(value, "limits", None)) if value.ndim == 0 else None
    if isinstance(value, (np.number, np.bool_)):
        return Scalar(value.dtype, False)
    if type(value) not in PYTHON_NUMBERS or (type(value) is int and not fits_int64(value)):
        return None
    return Scalar(np.dtype(type(value)), True, None if type(value) is complex else (value, value))


def _as_record(value: Any) -> tuple[tuple[Any, ...], Sequence[Any], Callable[[list[Any]], Any]] | None:
    """Its kind, its parts, and how to make another from such parts."""
    kind = type(value)
    if isinstance(value, Array):
        window, storage = window_in(value), value.storage
        numbers = [each if isinstance(each, int) else Number.of(each) for each in (*window.start, *window.shape)]

        def view(parts: list[Any]) -> Array:
            start, shape = tuple(parts[: len(window.start)]), tuple(parts[len(window.start) :])
            made = Array.viewing(storage, (Window(shape, start, window.steps, window.axes, frozenset()),))
            made._is_writable, made._is_row_major = value._is_writable, value._is_row_major
            return made

        return (storage, window.axes, window.steps, value.ndim, value._is_writable), numbers, view
    if hasattr(kind, "with_arrays"):
        return (kind, value.arguments), value.arrays, value.with_arrays
    if isinstance(value, tuple):
        return (kind, len(value)), value, getattr(kind, "_make", tuple)
    if isinstance(value, list):
        return (kind, len(value)), value, kind
    if isinstance(value, (slice, Range)):
        return (kind,), (value.start, value.stop, value.step), lambda parts: kind(*parts)
    if isinstance(value, dict):
        keys, model = list(value), copy.copy(value)
        return (kind, *keys), list(value.values()), lambda parts: _filled(copy.copy(model), zip(keys, parts))
    if is_instance(value):
        named = attributes_of(value)
        return (kind, *named), list(named.values()), lambda parts: instance_with(kind, dict(zip(named, parts)))
    return None


def _filled(mapping: dict[Any, Any], items: Iterable[tuple[Any, Any]]) -> dict[Any, Any]:
    for key, value in items:
        mapping[key] = value
    return mapping


def _record_form(value: Any, opened: int, depth: int) -> tuple[Form, ...]:
    if (rows := rows_in(value)) is not None:
        return (Growing(rows.item),)
    record = _as_record(value) if depth < MOST_NESTED else None
    if record is None:
        return ()
    return (Record(record[0], tuple(form_of(each, opened, depth + 1) for each in record[1]), record[2]),)


def _array_forms(x: Array, opened: int) -> tuple[Form, ...]:
    dense = Dense(x.dtype, x.ndim, keeps_order(x), x.shape)
    is_window = all(isinstance(each, Window) and all(isinstance(k, int) for k in each.steps) for each in x._lenses)
    if x.storage.born >= opened or not is_window:
        return (dense,) if x._born >= opened or not x._lenses else ()
    window = _record_form(x, opened, 0)
    return window if x._lenses else (dense, *window)


def form_of(value: Any, opened: int, depth: int = 0) -> Form | None:
    """`opened` is when the region began. It is None for a value that no path reads."""
    if value is Absent.DEAD:
        return None
    if isinstance(value, Choice):
        return functools.reduce(join, (form_of(each, opened, depth) for each in value.options.values()))
    number = _number_form(value)
    if isinstance(value, Array):
        is_number = number is not None and (value.is_scalar or value.storage.born >= opened)
        looser = (number,) if number is not None and is_number else _array_forms(value, opened)
        return Constant(value, looser) if value._born < opened or _is_open(value) else looser[0]
    looser = (number,) if number is not None else _record_form(value, opened, depth)
    is_new = (
        isinstance(value, (tuple, slice, Range))
        or hasattr(type(value), "with_arrays")
        or (looser and not number and heap().contents_of(value).born >= opened)
    )
    return looser[0] if looser and is_new else Constant(value, looser)


def form_of_contents(contents: Any, opened: int) -> Form:
    return (*_record_form(contents, opened, 0), Constant(contents))[0]


def item_form(form: Form | None) -> Form | None:
    """That of the items of a growing list, which are copies. It is None if they cannot be stacked."""
    if isinstance(form, Constant):
        return item_form(form.looser[0]) if form.looser else form
    if not isinstance(form, Record):
        return form if isinstance(form, (Scalar, Dense)) else None
    if not isinstance(form.kind[0], type):
        return item_form(_array_forms(form.make([_lowest(each) for each in form.parts]), 0)[0])
    parts = tuple(map(item_form, form.parts))
    return None if None in parts else replace(form, parts=parts)


def _lowest(form: Form | None) -> Any:
    return form.value if isinstance(form, Constant) else 0


def _join_numbers(a: Scalar, b: Scalar) -> Scalar | None:
    wider = np.result_type(a.dtype, b.dtype)
    if a.is_python == b.is_python:
        limits = a.limits and b.limits and (min(a.limits[0], b.limits[0]), max(a.limits[1], b.limits[1]))
        return Scalar(wider, a.is_python, limits)
    weak, typed = (a, b) if a.is_python else (b, a)
    if KIND_ORDER[weak.dtype.kind] > KIND_ORDER[typed.dtype.kind]:
        return Scalar(np.dtype(np.complex64) if typed.dtype == np.float32 else wider, False)
    if weak.limits is None:
        return Scalar(wider, False) if weak.dtype.kind == "i" and typed.dtype.kind in "iu" else typed
    if typed.dtype.kind == "b":
        return typed
    info: Any = (np.iinfo if typed.dtype.kind in "iu" else np.finfo)(typed.dtype)
    is_too_large = any(not float(info.min) <= each <= float(info.max) and np.isfinite(each) for each in weak.limits)
    return None if is_too_large else typed


def _as_growing(form: Form) -> list[Form | None] | None:
    """The forms of its items, if it is a list."""
    if isinstance(form, Record) and form.kind[0] is list:
        return [item_form(each) for each in form.parts]
    return [form.item] if isinstance(form, Growing) else None


def _unify(a: Form, b: Form) -> Form | None:
    """One form for both, short of an Either."""
    if isinstance(a, Constant) or isinstance(b, Constant):
        if a == b:
            return a
        these, those = (each.looser if isinstance(each, Constant) else (each,) for each in (a, b))
        return next((found for x in these for y in those if (found := _unify(x, y)) is not None), None)
    if isinstance(a, Scalar) and isinstance(b, Scalar):
        return _join_numbers(a, b)
    if isinstance(a, Dense) and isinstance(b, Dense) and (a.dtype, a.ndim) == (b.dtype, b.ndim):
        return replace(a, is_row_major=a.is_row_major and b.is_row_major)
    if isinstance(a, Record) and isinstance(b, Record) and a.kind == b.kind:
        return replace(a, parts=tuple(map(join, a.parts, b.parts)))
    first, second = _as_growing(a), _as_growing(b)
    if first is None or second is None or None in first + second:
        return None
    item = item_form(functools.reduce(join, first + second, None))
    return None if item is None else Growing(item)


def join(a: Form | None, b: Form | None) -> Form | None:
    if a is None or b is None:
        return b if a is None else a
    options = list(a.options if isinstance(a, Either) else [a])
    for added in b.options if isinstance(b, Either) else [b]:
        for k, option in enumerate(options):
            if (both := _unify(option, added)) is not None:
                options[k] = both
                break
        else:
            options.append(added)
    return Either(tuple(options)) if len(options) > 1 else options[0]


def tags_of(form: Either, value: Any, opened: int) -> dict[int, int]:
    """For each option of the value, or for 0 if it is no Choice, the form's option that holds it."""
    given = value.options if isinstance(value, Choice) else {0: value}
    forms = {tag: own for tag, each in given.items() if (own := form_of(each, opened)) is not None}
    return {
        tag: next(k for k, option in enumerate(form.options) if _unify(option, own) == option)
        for tag, own in forms.items()
    }


class Flattener:
    """The arrays that values of known forms consist of. A dead value gives zeros.

    `when` tells whether the value is the one that a Choice around it has chosen.
    """

    def __init__(self, opened: int) -> None:
        self.arrays: list[Array] = []
        self.owners: list[list[tuple[Array, When]]] = []  # For each Dense, the arrays that it may be now.
        self._opened = opened

    def add(self, form: Form | None, value: Any, when: When = True) -> Flattener:
        if isinstance(value, Choice) and not isinstance(form, Either):
            self._add_chosen(form, value, when)
        elif isinstance(form, Scalar):
            self.arrays.append(convert(0 if value is Absent.DEAD else value, form.dtype))
        elif isinstance(form, Dense) and value is Absent.DEAD:
            lengths = [each if isinstance(each, int) or _is_open(each) else 0 for each in form.shape]
            self.arrays.append(apply("broadcast_to", cast(0, form.dtype), lengths))
            self.owners.append([])
        elif isinstance(form, Dense):
            self.arrays.append(contents_if(value, when))
            self.owners.append([(value, when)])
        elif isinstance(form, Record):
            record = None if value is Absent.DEAD else _as_record(value)
            for part, each in zip(form.parts, [value] * len(form.parts) if record is None else record[1]):
                self.add(part, each, when)
        elif isinstance(form, Growing):
            rows = as_rows([] if value is Absent.DEAD else value, form.item)
            self.arrays += [strong(rows.length), *rows.buffers]
        elif isinstance(form, Either):
            self._add_options(form, value, when)
        return self

    def _add_options(self, form: Either, value: Any, when: When) -> None:
        tags = tags_of(form, value, self._opened)
        if not isinstance(value, Choice):
            self.arrays.append(cast(tags.get(0, 0), np.int64))
            for k, option in enumerate(form.options):
                self.add(option, value if tags.get(0) == k else Absent.DEAD, when)
            return
        tag = cast(0, np.int64)
        for old, new in tags.items():
            tag = apply("where", value.tag == old, new, tag)
        self.arrays.append(tag)
        for k, option in enumerate(form.options):
            held = {old: value.options[old] for old, new in tags.items() if new == k}
            self.add(option, Choice(value.tag, held) if held else Absent.DEAD, when)

    def _add_chosen(self, form: Form | None, choice: Choice, when: When) -> None:
        """For those options of a Choice that have one form here."""
        (_, first), *others = [
            (tag, Flattener(self._opened).add(form, each, (choice.tag == tag) & when))
            for tag, each in choice.options.items()
        ]
        for tag, other in others:
            nodes = [[each._node for each in flat.arrays] for flat in (other, first)]
            first.arrays = [Array(each) for each in _core.branch((choice.tag == tag)._node, [[], []], nodes)[1:]]
            first.owners = [these + those for these, those in zip(first.owners, other.owners)]
        self.arrays += first.arrays
        self.owners += first.owners


def contents_if(x: Array, when: When) -> Array:
    """A view that a Choice has not chosen may lie anywhere, so none of it is read."""
    if when is True or not x._lenses or x.ndim == 0:
        return Array(x._node)
    return Array(x[slice(apply("where", when, x.shape[0], 0))]._node)


class Builder:
    """The inverse of Flattener."""

    def __init__(self, arrays: Iterable[Array], keeps_limits: bool) -> None:
        self.arrays = iter(arrays)
        self.owners: list[Array] = []
        self._keeps_limits = keeps_limits  # Those of one pass over a loop do not hold for all its iterations.

    def take(self, form: Form | None) -> Any:
        if form is None or isinstance(form, Constant):
            return Absent.DEAD if form is None else form.value
        if isinstance(form, Scalar):
            limits = form.limits if self._keeps_limits and form.dtype.kind == "i" else None
            return Number.of(next(self.arrays), limits) if form.is_python else next(self.arrays)
        if isinstance(form, Dense):
            self.owners.append(next(self.arrays))
            self.owners[-1]._is_row_major = form.is_row_major
            return Array.viewing(self.owners[-1].storage, ()) if form.ndim == 0 else self.owners[-1]
        if isinstance(form, Record):
            return heap().adopt(form.make([self.take(each) for each in form.parts]))
        if isinstance(form, Growing):
            length = Number.of(next(self.arrays), LENGTHS)
            buffers = [next(self.arrays) for _ in Flattener(0).add(form.item, Absent.DEAD).arrays]
            return heap().adopt([_rows(form.item, length, buffers)])
        return Choice(next(self.arrays), {k: self.take(each) for k, each in enumerate(form.options)})


def _rows(item: Form, length: Length, buffers: list[Array]) -> Rows:
    return Rows(item, length, buffers, lambda parts: Builder(parts, keeps_limits=False).take(item))


def as_rows(items: list[Any], item: Form) -> Rows:
    """A list, growing already or not, as rows of that form."""
    models = Flattener(0).add(item, Absent.DEAD).arrays
    if (rows := rows_in(items)) is not None:
        return _rows(
            item, rows.length, [cast(each, model.dtype) for each, model in zip(rows.buffers, models, strict=True)]
        )
    if isinstance(item, Scalar) and not holds_arrays(items):
        return _rows(item, len(items), [as_array(np.array(items, item.dtype))])
    columns = zip(*(parts_of_item(item, each) for each in items))
    empty = [apply("broadcast_to", each, [0, *each.shape]) for each in models]
    return _rows(item, len(items), [as_array(each) for each in columns] if items else empty)


def parts_of_item(item: Form, value: Any) -> list[Array]:
    return Flattener(0).add(item, heap().mark_listed(value)).arrays
