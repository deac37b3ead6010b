"""Views. One is its storage, and the lenses through which that is read in turn. Most have one lens, a Window."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from . import _core
from ._array import Array, Length, Number, apply, cast, is_constant, product_of, unwrapped
from ._storage import add_alias, aliases_of
from ._tracing import TRACE, caller, decide, variables_of

# Beyond the length of any array all bounds mean the same, so they are kept clear of overflow.
FAR = 2**60


@dataclass(frozen=True, eq=False)
class Window:
    """What slices, integers, new axes and transposes make of an array. The last three lists go by the array's axes."""

    shape: tuple[Length, ...]
    start: tuple[Length, ...]
    steps: tuple[Length, ...]
    axes: tuple[int, ...]  # The view's axis that runs along it, or -1.
    whole: frozenset[int]  # The array's axes that are surely there in full, and forwards.

    @staticmethod
    def over(shape: Sequence[Length]) -> Window:
        rank = len(shape)
        return Window(tuple(shape), (0,) * rank, (1,) * rank, tuple(range(rank)), frozenset(range(rank)))

    @property
    def is_identity(self) -> bool:
        return len(self.whole) == len(self.axes) and self.axes == tuple(range(len(self.shape)))

    def __call__(self, x: Array) -> Array:
        return x if self.is_identity else apply("read_window", x, self.shape, self.start, self.steps, self.axes)

    def rearranged(self, order: Sequence[int | None]) -> Window:
        """With these of its axes, where None is a new one. Those that are left out stay at their first position."""
        places = {old: new for new, old in enumerate(order)}
        shape = tuple(1 if old is None else self.shape[old] for old in order)
        return replace(self, shape=shape, axes=tuple(places.get(old, -1) for old in self.axes))

    def narrowed(self, axis: int, first: Length, count: Length, step: Length) -> Window:
        shape = (*self.shape[:axis], count, *self.shape[axis + 1 :])
        if axis not in self.axes:
            return replace(self, shape=shape)
        k = self.axes.index(axis)
        start, steps = list(self.start), list(self.steps)
        start[k], steps[k] = plus(start[k], times(steps[k], first)), times(steps[k], step)
        return Window(shape, tuple(start), tuple(steps), self.axes, self.whole - {k})

    def sliced(self, axis: int, part: slice) -> Window:
        if part.start is None and part.stop is None and part.step is None:
            return self
        start, stop = (None if each is None else _as_bound(each) for each in (part.start, part.stop))
        step = 1 if part.step is None else _as_bound(part.step)
        if isinstance(step, Array) and not variables_of(step._node):
            return self.narrowed(axis, *_range_by(step, self.shape[axis], start, stop), step)
        step = operator.index(step)
        first, count = _core.slice_range(unwrapped(self.shape[axis]), unwrapped(start), unwrapped(stop), step)
        held = tuple(each._held for each in (self.shape[axis], start, stop) if isinstance(each, Array))
        return self.narrowed(axis, _as_length(first, held), _as_length(count, held), step)

    def picked(self, axis: int, index: Length) -> Window:
        """The axis stays, with the length 1."""
        position = _core.position(unwrapped(index), unwrapped(self.shape[axis]), axis, *caller())
        tracing = TRACE.get()
        if tracing is not None and not isinstance(position, int):
            tracing.add_steps([position])
            # The check is now a step that comes first, so a constant need not be hidden behind it.
            if isinstance(index, int) and index >= 0 and tracing.callback_depth == 0:
                position = index
        held = tuple(each._held for each in (self.shape[axis], index) if isinstance(each, Array))
        return self.narrowed(axis, _as_length(position, held), 1, 1)


@dataclass(frozen=True, eq=False)
class Reshape:
    shape: tuple[Length, ...]

    def __call__(self, x: Array) -> Array:
        return apply("reshape", x, self.shape)


@dataclass(frozen=True)
class Part:
    name: str  # "real" or "imag".

    def __call__(self, x: Array) -> Array:
        return apply(self.name, x)


def _as_length(length: int | _core.Node, held: tuple[Any, ...]) -> Length:
    return length if isinstance(length, int) else Number(length, held)


def _as_bound(bound: Any) -> Length:
    if not isinstance(bound, Array):
        return max(-FAR, min(operator.index(bound), FAR))
    if bound.dtype.kind not in "biu" or bound.ndim > 0:
        raise TypeError("a bound of a slice must be one integer")
    if bound.dtype == np.int64:
        return Array(bound._node, bound._held)
    return cast(apply("minimum", bound, FAR) if bound.dtype == np.uint64 else bound, np.int64)


def plus(a: Length, b: Length) -> Length:
    """Arithmetic on positions, which cannot overflow where it matters."""
    if isinstance(a, int) and isinstance(b, int):
        return max(-FAR, min(a + b, FAR))
    return b if is_constant(a, 0) else a if is_constant(b, 0) else apply("add", a, b)


def times(a: Length, b: Length) -> Length:
    if isinstance(a, int) and isinstance(b, int):
        return max(-FAR, min(a * b, FAR))
    return b if is_constant(a, 1) else a if is_constant(b, 1) else apply("multiply", a, b)


def _range_by(step: Array, length: Length, start: Length | None, stop: Length | None) -> tuple[Length, Length]:
    """The first position and the count of a slice whose step the run decides."""
    stride = apply("require", step, apply("not_equal", step, 0), "slice step cannot be zero", [])
    is_backwards = apply("less", stride, 0)
    least = apply("where", is_backwards, cast(-1, np.int64), 0)
    most = apply("add", least, length)

    def clamped(bound: Length | None, if_backwards: Array, if_forwards: Array) -> Array:
        if bound is None:
            return apply("where", is_backwards, if_backwards, if_forwards)
        from_end = apply("maximum", apply("add", bound, length), least)
        return apply("where", apply("less", bound, 0), from_end, apply("minimum", bound, most))

    first = clamped(start, most, least)
    count = apply("negative", apply("floor_divide", apply("subtract", first, clamped(stop, least, most)), stride))
    return first, Number.of(apply("maximum", count, 0))


def makes_views() -> bool:
    """Nothing changes an array outside a trace, or within one of Weft's own functions."""
    tracing = TRACE.get()
    return tracing is not None and tracing.library_depth == 0


def window_in(x: Array) -> Window:
    """The window to go on from for a view of x. `view_in` takes the result."""
    return x._lenses[-1] if x._lenses and isinstance(x._lenses[-1], Window) else Window.over(x.shape)


def view_in(x: Array, window: Window) -> Array:
    return _with_lenses(x, (*x._lenses[: -1 if x._lenses and isinstance(x._lenses[-1], Window) else None], window))


def windowed(x: Array, narrow: Callable[[Window], Window]) -> Array:
    return view_in(x, narrow(window_in(x))) if makes_views() else narrow(Window.over(x.shape))(x)


def through(x: Array, lens: Callable[[Array], Array], is_writable: bool = True) -> Array:
    """A view by any function that only moves elements about."""
    if not makes_views():
        return lens(x)
    view = _with_lenses(x, (*x._lenses, lens))
    view._is_writable = x._is_writable and is_writable
    return view


def _with_lenses(x: Array, lenses: tuple[Callable[[Array], Array], ...]) -> Array:
    owner = Array(x._node, x._held) if x.is_scalar else x  # A view of a number is a view of a copy.
    view = Array.viewing(owner.storage, tuple(each for each in lenses if not getattr(each, "is_identity", False)))
    view._is_writable, view._is_row_major = x._is_writable, x._is_row_major
    return view


def keeps_order(x: Array) -> bool:
    """Whether NumPy surely has its axes in row-major order in memory, and so makes results from it in that order."""
    orders = [[axis for axis in each.axes if axis >= 0] for each in x._lenses if isinstance(each, Window)]
    return x.ndim < 2 or (x._is_row_major and all(order == sorted(order) for order in orders))


def is_contiguous(x: Array) -> bool | None:
    """As NumPy's flag of that name, or None if that is not known."""
    if not x._is_row_major or not all(isinstance(each, (Window, Reshape)) for each in x._lenses):
        return None
    shape = Array(x.storage.value).shape if x._lenses else ()
    for lens in x._lenses:
        if isinstance(lens, Window) and not (answer := _is_contiguous(lens, shape)):
            return answer if lens is x._lenses[-1] else None
        shape = lens.shape  # type: ignore[attr-defined]
    return True


def _is_contiguous(window: Window, extents: Sequence[Length]) -> bool | None:
    kept = [k for k, axis in enumerate(window.axes) if axis >= 0 and not is_constant(window.shape[axis], 1)]
    if not kept:
        return True
    is_ordered = [window.axes[k] for k in kept] == sorted(window.axes[k] for k in kept)
    cut = [k for k in range(kept[0] + 1, len(extents)) if k not in window.whole and not is_constant(extents[k], 1)]
    if is_ordered and not cut and is_constant(window.steps[kept[0]], 1):
        return True
    # It has gaps, unless an axis turns out to be too short for one, or a slice to be all of its axis.
    lengths = [window.shape[axis] if axis >= 0 else 1 for axis in window.axes]
    reasons = [apply("greater", lengths[k], 1) for k in kept]
    if is_ordered and is_constant(window.steps[kept[0]], 1):
        reasons.append(apply("less", lengths[cut[0]], extents[cut[0]]))
    is_sure = all(isinstance(window.steps[k], int) for k in kept)
    return False if is_sure and all(decide(each._node, "a view has gaps") for each in reasons) else None


def view_or_copy(x: Array, lens: Callable[[Array], Array], is_view: bool | None) -> Array:
    """For what NumPy decides by the layout in memory. If that is not known, it is a copy that knows its doubt."""
    if is_view:
        return through(x, lens)
    copy = Array(lens(x)._node, x._held)
    if is_view is None:
        for other, flag, _ in aliases_of(x.storage):
            add_alias(other, copy.storage, flag, is_whole=False)
    return copy


def positions_of(x: Array) -> Array:
    """For each element of a view, its row-major position in the storage."""
    shape = Array(x.storage.value).shape
    positions = apply("broadcast_to", cast(0, np.int64), shape)
    for axis, length in enumerate(shape):
        positions = apply("add", apply("multiply", positions, length), apply("coordinate", shape, axis, "int64"))
    for lens in x._lenses:
        positions = positions if isinstance(lens, Part) else lens(positions)
    return positions


def write_at(x: Array, positions: Array, values: Array) -> None:
    """Writes values of x's type at positions that were picked from `positions_of(x)`, and have the same shape."""
    base = Array(x.storage.read())
    flat = [product_of(positions.shape)]
    places, new = apply("reshape", positions, flat), apply("reshape", values, flat)
    for lens in (each for each in x._lenses if isinstance(each, Part)):
        old = apply("take", apply("ravel", base), places, 0, None)
        new = apply("complex", *((new, apply("imag", old)) if lens.name == "real" else (apply("real", old), new)))
    x.storage.write(apply("write_at", base, places, apply("broadcast_to", new, places.shape))._node)


def write(x: Array, values: Array) -> None:
    """Replaces all the elements of x by values of its type and shape."""
    storage, lenses = x.storage, x._lenses
    extents = Array(storage.value).shape
    if not lenses:
        return storage.write(values._node)
    if len(lenses) == 1 and isinstance(lenses[0], Reshape):
        return storage.write(apply("reshape", values, extents)._node)
    window = lenses[0]
    if len(lenses) > 1 or not isinstance(window, Window) or not _is_box(window):
        return write_at(x, positions_of(x), values)
    lengths = [window.shape[axis] if axis >= 0 else 1 for axis in window.axes]
    back = [window.axes.index(axis) if axis in window.axes else -1 for axis in range(values.ndim)]
    if len(window.whole) == len(extents):
        return storage.write(apply("read_window", values, extents, [0] * len(back), [1] * len(back), back)._node)
    box = apply("read_window", values, lengths, [0] * len(back), [1] * len(back), back)
    storage.write(apply("write_window", Array(storage.read()), window.start, box, window.steps)._node)


def _is_box(window: Window) -> bool:
    new_axes = [length for axis, length in enumerate(window.shape) if axis not in window.axes]
    return all(isinstance(step, int) for step in window.steps) and all(is_constant(each, 1) for each in new_axes)
