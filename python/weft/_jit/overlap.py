"""Arguments that share memory. If the function changes one, they are traced as views of one storage."""

from __future__ import annotations

import itertools
import types
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._array import Array, apply
from .._core import DeviceArray, InputError
from .._tracing import cannot_compile
from .._windows import Window

# Beyond this much work, NumPy takes two arrays to overlap.
MOST_WORK = 10_000


class Layout(NamedTuple):
    """In bytes, from the group's lowest address."""

    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    dtype: str


class Group(NamedTuple):
    names: tuple[str, ...]
    layouts: tuple[Layout, ...]
    size: int

    @property
    def is_one_array(self) -> bool:
        """Then the layout does not matter, and is left out."""
        return self.size == 0


def layout_of(array: NDArray[Any], offset: int) -> Layout:
    return Layout(offset, array.shape, array.strides, array.dtype.str)


def _address(array: NDArray[Any]) -> int:
    return int(array.__array_interface__["data"][0])


def _overlaps(a: NDArray[Any], b: NDArray[Any]) -> bool:
    return np.may_share_memory(a, b) and np.may_share_memory(a, b, max_work=MOST_WORK)


def _overlaps_itself(array: NDArray[Any]) -> bool:
    """It may, unless each axis steps over all that those with shorter strides span."""
    span = array.itemsize
    for stride, length in [] if array.flags.forc else sorted(zip([abs(each) for each in array.strides], array.shape)):
        if length > 1 and stride < span:
            return True
        span += stride * (length - 1)
    return False


def _group(arrays: Mapping[str, NDArray[Any]]) -> Group:
    ends = [
        _address(each) + sum(pick(stride * (length - 1), 0) for stride, length in zip(each.strides, each.shape)) + extra
        for each in arrays.values()
        for pick, extra in ((min, 0), (max, each.itemsize))
    ]
    layouts = [layout_of(each, _address(each) - min(ends)) for each in arrays.values()]
    if len(set(layouts)) == 1 < len(layouts) and not any(map(_overlaps_itself, arrays.values())):
        return Group(tuple(arrays), (), 0)
    return Group(tuple(arrays), tuple(layouts), max(ends) - min(ends))


def groups_in(arrays: Mapping[str, NDArray[Any]], changed: Sequence[str]) -> tuple[Group, ...]:
    """Each has an array that is changed, and all that overlap it."""
    groups, taken = [], set()
    for name in changed:
        if name in taken:
            continue
        members = [name]
        for member in members:
            members += [each for each in arrays if each not in members and _overlaps(arrays[each], arrays[member])]
        taken.update(members)
        if len(members) > 1 or _overlaps_itself(arrays[name]):
            groups.append(_group({each: arrays[each] for each in arrays if each in members}))
    return tuple(groups)


def expect_apart(on_devices: Mapping[str, DeviceArray], changed: Sequence[str]) -> None:
    for name, other in itertools.permutations(on_devices, 2):
        if name in changed and on_devices[name].overlaps(on_devices[other]):
            raise InputError(f"{name} and {other} share memory on {on_devices[name].device}, and {name} is changed")


def span_of(group: Group, name: str, member: NDArray[Any]) -> NDArray[Any]:
    """A vector of all the group's memory. Nothing reads it unless the call has the group's layout."""
    layouts, size = group.layouts, member.itemsize
    if any(each.dtype != layouts[0].dtype or any(k % size for k in (each.offset, *each.strides)) for each in layouts):
        raise cannot_compile(f"{' and '.join(group.names)} share memory as different types, and one is changed")
    start = _address(member) - layouts[group.names.index(name)].offset
    interface = {"version": 3, "data": (start, True), "shape": (group.size // size,), "typestr": member.dtype.str}
    return np.asarray(types.SimpleNamespace(__array_interface__=interface, owner=member))


def member_of(group: Group, name: str, span: Array) -> Array:
    if group.is_one_array:
        return span
    layout = group.layouts[group.names.index(name)]
    offset, strides = layout.offset // span.itemsize, tuple(each // span.itemsize for each in layout.strides)
    if len(strides) == 1 and strides[0] != 0:
        member = Array.viewing(span.storage, (Window(layout.shape, (offset,), strides, (0,), frozenset()),))
    else:
        member = Array.viewing(span.storage, (lambda x: apply("strided", x, layout.shape, strides, offset),))
    member._is_row_major = False
    return member
