"""The arrays and numbers that a function reads, as the ports and parameters of its program."""

from __future__ import annotations

import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._array import LENGTHS, Array, Number, as_array, fits_int64
from .._data import as_plain_array, is_readable_by_strides, on_device, on_host
from .._evaluator import labelled
from .._evaluator.outside import Sources
from .._labels import dims_of, expect_aligned, is_labelled_by_position, kind_of
from .._tracing import NeedsValue, current
from .overlap import Group, layout_of, member_of, span_of

# An axis up to this length is compiled in. A longer one may have any other such length in a later call.
LONGEST_FIXED = 16


@dataclass
class Choices:
    """How a function is to be traced. Each attempt that is given up changes some."""

    is_saved: bool = False
    keeps_strides: bool = False  # Another device, or a server, would be sent the memory between the elements too.
    # The numbers that are no arguments, and the lengths of lists, by name. One is left open once it has changed.
    history: dict[str, Any] = field(default_factory=dict)
    fixed: set[str] = field(default_factory=set)  # Variables that are not left open.
    fixes_all: bool = False
    dense: set[int] = field(default_factory=set)  # The lengths that a contiguous input has, and so sets.
    groups: tuple[Group, ...] = ()
    freezes_globals: bool = False  # Whether arrays that are no arguments are constants.
    swaps_lists: bool = False  # Whether an argument that is a list of numbers stays one, and any other is an array.
    unrolls_growth: bool = False


@dataclass(eq=False)
class Input:
    source: int
    name: str
    stand_in: Array
    first: _core.Node  # What its storage held at the start.
    port: _core.Node | None  # None for a constant, or a member of a group.
    is_argument: bool

    @property
    def is_changed(self) -> bool:
        return not self.stand_in.is_scalar and self.stand_in.storage.read() is not self.first


def as_ndarray(value: Any) -> NDArray[Any]:
    return on_host(value.eval() if isinstance(value, Array) else value)


def resident(value: Any) -> _core.DeviceArray | None:
    return None if isinstance(value, Array) else on_device(value)


def prepared(value: Any, keeps_strides: bool) -> Any:
    """As a run takes it."""
    if keeps_strides and is_readable_by_strides(value):
        return value
    return resident(value) or as_plain_array(value.eval() if isinstance(value, Array) else value)


def is_row_major(value: Any) -> bool:
    return isinstance(value, (list, np.generic)) or bool(resident(value) or as_ndarray(value).flags.c_contiguous)


def is_list_of_numbers(value: Any) -> bool:
    if not isinstance(value, (list, tuple)):
        return isinstance(value, (int, float, complex, np.number, np.bool_))
    is_even = len({len(each) if isinstance(each, (list, tuple)) else None for each in value}) == 1
    return is_even and all(map(is_list_of_numbers, value))


def _contents(value: Any) -> tuple[Any, ...]:
    array = as_ndarray(value)
    return array.dtype.str, array.shape, array.tobytes()


def _check_pair(sources: dict[str, int], values: Sequence[Any]) -> None:
    expect_aligned({name: values[source] for name, source in sources.items()})


class Inputs:
    def __init__(self, sources: Sources, choices: Choices) -> None:
        self.sources, self.choices = sources, choices
        self.arrays: list[Input] = []
        self.slots: list[tuple[int, tuple[str, str, Any]]] = []  # What each source must be, as a Variant takes it.
        self.ports: list[_core.Node] = []
        self.device = ""  # The first in whose own memory an array lies.
        # Where a call has each open variable: k is its kth slot, and -1 - k the kth of its open lengths.
        self.places: dict[str, int] = {}
        self._lengths: dict[int, tuple[str, Any]] = {}  # Long axes of one length share a name, or would not broadcast.
        self._names: set[str] = set()
        self._spans: dict[Group, Array] = {}
        self._labelled: dict[str, int] = {}  # The sources that are objects of pandas or xarray, by name.

    def unique(self, name: str) -> str:
        name = re.sub(r"\W", "_", name)
        while name in self._names:
            name += "_"
        self._names.add(name)
        return name

    def constant(self, source: int) -> None:
        self.slots.append((source, ("fixed", "", self.sources.values[source])))

    def _is_open(self, name: str) -> bool:
        return not self.choices.fixes_all and name not in self.choices.fixed

    def _has_changed(self, name: str, value: Any) -> bool:
        history = self.choices.history
        if repr(history.setdefault(name, value)) != repr(value):
            history[name] = None
        return history[name] is None

    def keeps_growing(self, name: str, length: int) -> bool:
        return self._has_changed(name, length) and self._is_open(name)

    def number(self, source: int, name: str, is_direct: bool, is_argument: bool) -> Any:
        given, choices, tracing = self.sources.values[source], self.choices, current()
        if isinstance(given, np.integer):
            if choices.is_saved and is_argument:
                return self.array(source, name, is_argument)
            self.constant(self.sources.add(source, type))
            number = self.number(self.sources.add(source, int), name, is_direct, is_argument)
            return Array(_core.apply("cast", [number._node, given.dtype.name])) if isinstance(number, Array) else given
        name = self.unique(name)
        varies = is_argument if choices.is_saved else is_direct or self._has_changed(name, given)
        if not (varies and self._is_open(name) and (type(given) is float or fits_int64(given))):
            self.constant(source)
            return given
        self.places[name], tracing.values[name] = len(self.slots), given
        self.slots.append((source, ("real" if type(given) is float else "whole", name, None)))
        parameter = _core.apply("parameter", [name, given])
        if type(given) is int and given in self._lengths and not choices.is_saved:
            # It is most likely that length. If the compiler knows so, it can prove indices in range.
            length = self._stand_in_for(given)
            tracing.guards.append((_core.apply("equal", [parameter, length]), ""))
            return Number(length, limits=LENGTHS)
        return Number(parameter)

    def _stand_in_for(self, length: int) -> _core.Node:
        node = _core.apply("coordinate", [[self._lengths[length][1]], 0, "int64"]).shape[0]
        assert isinstance(node, _core.Node)
        return node

    def array(self, source: int, name: str, is_argument: bool) -> Any:
        given, choices = self.sources.values[source], self.choices
        if isinstance(given, np.ndarray) and given.dtype.kind in "OSUVMm" and not is_argument:
            self.constant(self.sources.add(source, _contents))
            return given.copy()
        name = self.unique(name)
        if not isinstance(given, np.ndarray):
            self.constant(self.sources.add(source, type))
        group = next((each for each in choices.groups if name in each.names), None)
        port = None
        if group is not None:
            stand_in = self._member(group, name, source)
        elif not is_argument and (choices.freezes_globals or choices.is_saved):
            self.constant(self.sources.add(source, _contents))
            stand_in = as_array(as_ndarray(given))
        else:
            port, stand_in = self._port(source, name)
        if stand_in._storage is None:
            stand_in._born, stand_in._is_row_major = 0, is_row_major(given)
            stand_in = stand_in if isinstance(given, np.generic) else _with_storage(stand_in)
        first = stand_in._node if stand_in.is_scalar else stand_in.storage.value
        self.arrays.append(Input(source, name, stand_in, first, port, is_argument))
        self._note_labels(source, name, stand_in)
        return stand_in

    def _note_labels(self, source: int, name: str, stand_in: Array) -> None:
        given = self.sources.values[source]
        if (kind := kind_of(given)) is None:
            return
        self.constant(by_position := self.sources.add(source, is_labelled_by_position))
        self.constant(self.sources.add(source, lambda value: repr(dims_of(value))))
        labelled.mark(stand_in, labelled.Label(kind, type(given), self.sources.values[by_position], dims_of(given)))
        # A later call that fails this does not suit the variant, so it is traced again and fails here.
        for other, earlier in self._labelled.items():
            self.sources.add(None, functools.partial(_check_pair, {other: earlier, name: source}))
        self._labelled[name] = source

    def _member(self, group: Group, name: str, source: int) -> Array:
        if not group.is_one_array:
            self.constant(self.sources.add(source, lambda value: repr(layout_of(as_ndarray(value), 0))))
        if group not in self._spans:
            whole = (
                source
                if group.is_one_array
                else self.sources.add(source, lambda value: span_of(group, name, as_ndarray(value)))
            )
            self._spans[group] = self._port(whole, self.unique(name + "_memory"))[1]
            self._spans[group]._born = 0
            _with_storage(self._spans[group])._is_row_major = is_row_major(self.sources.values[whole])
        member = member_of(group, name, self._spans[group])
        member._born = 0
        return member

    def _extent(self, length: int, is_dense: bool) -> Any:
        """As the language takes it. A length that only strided inputs have is a parameter."""
        name = f"#n{len(self._lengths) + 1}"
        if length <= LONGEST_FIXED or (length not in self._lengths and not self._is_open(f"#{length}")):
            return length
        if length not in self._lengths:
            is_set = is_dense or length in self.choices.dense
            self._lengths[length] = name, name[1:] if is_set else _core.apply("parameter", [name, length])
            self.places[name], current().values[name] = -len(self._lengths), length
        elif is_dense and not isinstance(self._lengths[length][1], str):
            self.choices.dense.add(length)
            raise NeedsValue(())
        return self._lengths[length][1]

    def fix(self, variables: frozenset[str]) -> bool:
        """Has the next attempt take those as constants, and gives whether any was open."""
        lengths = {name: f"#{length}" for length, (name, _) in self._lengths.items()}
        names = {lengths.get(each, each) for each in variables}
        is_new = not names <= self.choices.fixed
        self.choices.fixed |= names
        return is_new or not variables

    def _port(self, source: int, name: str) -> tuple[_core.Node, Array]:
        value = prepared(self.sources.values[source], self.choices.keeps_strides)
        device = "" if isinstance(value, np.ndarray) else value.device
        self.device = self.device or device
        shape = [self._extent(length, is_row_major(value)) for length in value.shape]
        strides: list[int | None] = []
        if is_row_major(value):
            port = node = _core.apply("input", [name, value.dtype.name, shape])
        else:
            port, node, strides = _strided_input(name, value, shape)
        lengths = [
            own if isinstance(own, int) else self.places[self._lengths[length][0]]
            for own, length in zip(shape, value.shape)
        ]
        self.slots.append((source, ("array", name, (value.dtype.name, lengths, strides, device))))
        self.ports.append(port)
        return port, Array(node)


def _with_storage(x: Array) -> Array:
    x._base = x.storage.value
    return x


def _strided_input(
    name: str, value: NDArray[Any], shape: Sequence[Any]
) -> tuple[_core.Node, _core.Node, list[int | None]]:
    """A vector of the memory that the array spans, the view of it, and the strides that are compiled in."""
    strides = [stride // value.itemsize for stride in value.strides]
    fixed = [stride if abs(stride) <= LONGEST_FIXED else None for stride in strides]
    memory = _core.apply("input", [name, value.dtype.name, [f"{name} span"]])
    steps = [
        _core.apply("parameter", [f"{name} stride {k}", 0]) if each is None else each for k, each in enumerate(fixed)
    ]
    offset = _core.apply("parameter", [f"{name} offset", 0]) if min(strides) < 0 else 0
    return memory, _core.apply("strided", [memory, shape, steps, offset]), fixed
