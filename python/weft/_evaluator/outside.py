"""All that a function reads from outside: its arguments, globals and closures, and the items and attributes of those.

Each is a source, which every call fetches again. Arrays become inputs, numbers parameters or constants, and the rest is
compared with what it was. Lists and dicts are copied, and an object is seen through a proxy, so the trace changes
nothing outside it. What it has changed is written back after each run.
"""

from __future__ import annotations

import collections
import copy
import datetime
import enum
import functools
import numbers
import operator
import pathlib
import re
import types
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from .._array import PYTHON_NUMBERS, Array
from .._data import is_array_like
from .._tracing import NeedsValue, current
from .state import LIBRARIES, Absent, Cell, attributes_of, heap, package_of

Getter = Callable[[Any], Any]
Setter = Callable[[Any, Any], None]

# These cannot change, or stand for themselves.
CONSTANTS = (
    type(None), type(...), type(NotImplemented), numbers.Number, str, bytes, range, slice, frozenset, type, enum.Enum,
    np.dtype, np.ufunc, np.finfo, np.iinfo, np.str_, pathlib.PurePath, re.Pattern, datetime.date, datetime.timedelta,
    types.ModuleType, types.BuiltinFunctionType, types.GenericAlias,
)  # fmt: skip
# A longer list of plain values is compared as a whole.
MOST_SEPARATE = 64
PLAIN = (*PYTHON_NUMBERS, str, type(None))


class Inputs(Protocol):
    """What makes the program's ports and parameters. Each method is given a source's number."""

    def array(self, source: int, name: str, is_argument: bool) -> Any: ...
    def number(self, source: int, name: str, is_direct: bool, is_argument: bool) -> Any: ...
    def constant(self, source: int) -> None: ...
    def keeps_growing(self, name: str, length: int) -> bool: ...


class Sources:
    def __init__(self, arguments: Sequence[Any]) -> None:
        self.values = list(arguments)
        # Each further value is a function of an earlier one, or with no number, of the list of them all.
        self.steps: list[tuple[int | None, Getter]] = []

    def add(self, parent: int | None, get: Getter) -> int:
        self.values.append(get(self.values if parent is None else self.values[parent]))
        self.steps.append((parent, get))
        return len(self.values) - 1


@dataclass(eq=False)
class Variable:
    """A global, a variable of a closure, or an attribute."""

    cell: Cell
    first: Any
    owner: int
    put: Setter


class Proxy:
    """An object from outside. Its attributes become sources as they are read."""

    __slots__ = ("_weft_is_argument", "_weft_name", "_weft_real", "_weft_source")
    is_proxy = True

    def __getattribute__(self, name: str) -> Any:
        if name.startswith("_weft_"):
            return object.__getattribute__(self, name)
        return type(self._weft_real) if name == "__class__" else current().evaluator.get_attribute(self, name)

    def __setattr__(self, name: str, value: Any) -> None:
        current().evaluator.set_attribute(self, name, value)


def _forward(name: str) -> Callable[..., Any]:
    def method(self: Proxy, *args: Any, **keywords: Any) -> Any:
        if not hasattr(self.__class__, name):
            raise TypeError(f"a {self.__class__.__name__} has no {name}")
        return getattr(self, name)(*args, **keywords)

    return method


for _name in ["call", "getitem", "setitem", "len", "iter", "contains", "neg", "abs", "float", "int", "index"]:
    setattr(Proxy, f"__{_name}__", _forward(f"__{_name}__"))
for _name in (side + each for each in ["add", "sub", "mul", "truediv", "matmul", "pow"] for side in ("", "r")):
    setattr(Proxy, f"__{_name}__", _forward(f"__{_name}__"))


class Tail:
    """A list from outside that was shorter in an earlier call, such as a history. So long as the function only adds to
    it, one trace serves all its lengths. Any other use starts the trace again with the whole list."""

    def __init__(self, name: str) -> None:
        self.items: list[Any] = []
        self.append, self.extend = self.items.append, self.items.extend
        self._name = name

    def _needs_whole(self, *_: Any, **__: Any) -> Any:
        raise NeedsValue([self._name])

    __getattr__ = __len__ = __iter__ = __getitem__ = __setitem__ = __eq__ = __repr__ = _needs_whole
    __add__ = __radd__ = __mul__ = __rmul__ = __contains__ = _needs_whole


def _attribute(owner: Any, name: str) -> Any:
    """An object's own, without those of its class."""
    if isinstance(owner, (type, types.ModuleType)):
        return getattr(owner, name, Absent.UNBOUND)
    slot = getattr(type(owner), name, None)
    is_slot = isinstance(slot, types.MemberDescriptorType)
    return getattr(owner, name, Absent.UNBOUND) if is_slot else getattr(owner, "__dict__", {}).get(name, Absent.UNBOUND)


def _set_attribute(owner: Any, name: str, value: Any) -> None:
    kind: Any = type if isinstance(owner, type) else object
    kind.__delattr__(owner, name) if value is Absent.UNBOUND else kind.__setattr__(owner, name, value)


def _content_of(cell: types.CellType) -> Any:
    try:
        return cell.cell_contents
    except ValueError:
        return Absent.UNBOUND


def _layout(container: Any) -> tuple[Any, ...]:
    return type(container), tuple(container) if isinstance(container, (dict, set)) else len(container)


class Outside:
    def __init__(self, sources: Sources, inputs: Inputs) -> None:
        self.sources = sources
        self.variables: dict[tuple[int, str], Variable] = {}
        self.copies: list[
            tuple[int, Any, Any]
        ] = []  # Each list or dict: its source, its copy, and what that first held.
        self.mutable: list[int] = []  # The sources of lists, dicts and objects, each time that one is reached.
        self.stand_ins: dict[int, tuple[int, Any]] = {}  # By the id of such an object: its first source, and its copy.
        self._inputs = inputs
        self._roots: dict[int, int] = {}

    def fix(self, parent: int | None, get: Getter) -> Any:
        """Something about a source that must stay as it is."""
        source = self.sources.add(parent, get)
        self._inputs.constant(source)
        return self.sources.values[source]

    def root(self, value: Any) -> int:
        """A source that is always this object."""
        if id(value) not in self._roots:
            self._roots[id(value)] = self.sources.add(None, lambda _: value)
        return self._roots[id(value)]

    def take(self, source: int, name: str, is_argument: bool, is_direct: bool = False) -> Any:
        """The stand-in for a source. `is_direct` is for an argument itself, rather than a part of one."""
        value = self.sources.values[source]
        if type(value) in (int, float) or isinstance(value, np.integer):
            return self._inputs.number(source, name, is_direct, is_argument)
        if isinstance(value, (np.number, np.bool_, Array)) or (is_array_like(value) and not isinstance(value, list)):
            return self._inputs.array(source, name, is_argument)
        if isinstance(value, types.MethodType):
            function, owner = (
                self._part(source, operator.attrgetter(each), name, is_argument) for each in ("__func__", "__self__")
            )
            return types.MethodType(function, owner)
        if isinstance(value, functools.partial):
            function, args, keywords = (
                self._part(source, operator.attrgetter(each), name, is_argument)
                for each in ("func", "args", "keywords")
            )
            return functools.partial(function, *args, **keywords)
        if isinstance(value, types.FunctionType) and package_of(value) not in LIBRARIES:
            self.fix(source, operator.attrgetter("__code__"))
            self.fix(source, lambda function: id(function.__globals__))
            return current().evaluator.function_for(value, source)
        if hasattr(type(value), "cache_info") or hasattr(type(value), "is_jitted"):
            return self._part(source, operator.attrgetter("__wrapped__"), name, is_argument)
        if isinstance(value, types.BuiltinFunctionType) and isinstance(value.__self__, (list, dict, set)):
            return getattr(
                self._part(source, operator.attrgetter("__self__"), name, is_argument),
                self.fix(source, operator.attrgetter("__name__")),
            )
        is_library_object = package_of(type(value)) in ("numpy", "weft") and not type(value).__module__.startswith(
            "numpy.random"
        )
        if isinstance(value, (*CONSTANTS, types.FunctionType)) or is_library_object:
            self._inputs.constant(source)
            return value
        if isinstance(value, tuple):
            return self._copy(source, name, is_argument)
        self.mutable.append(source)
        if id(value) not in self.stand_ins:
            if type(value) is list and self._inputs.keeps_growing(f"[{name}]", len(value)):
                self.fix(source, type)
                self.stand_ins[id(value)] = source, Tail(f"[{name}]")
            elif isinstance(value, (list, dict, set)):
                self._copy(source, name, is_argument)
            else:
                self._proxy(source, name, is_argument)
        return self.stand_ins[id(value)][1]

    def _part(self, source: int, get: Getter, name: str, is_argument: bool) -> Any:
        return self.take(self.sources.add(source, get), name, is_argument)

    def _copy(self, source: int, name: str, is_argument: bool) -> Any:
        value = self.sources.values[source]
        self.fix(source, _layout)
        made: Any = [] if isinstance(value, tuple) else copy.copy(value)
        if not isinstance(value, tuple):
            self.stand_ins[id(value)] = source, made
        if (
            isinstance(value, (list, tuple))
            and len(value) > MOST_SEPARATE
            and all(type(each) in PLAIN for each in value)
        ):
            made[:] = self.fix(source, tuple)
        elif isinstance(value, (list, tuple)):
            made[:] = [self._part(source, operator.itemgetter(k), f"{name}{k}", is_argument) for k in range(len(value))]
        elif isinstance(value, dict):
            for key in value:
                made[key] = self._part(source, operator.itemgetter(key), f"{name}_{key}", is_argument)
            if isinstance(value, collections.defaultdict):
                made.default_factory = self._part(source, operator.attrgetter("default_factory"), name, is_argument)
        if isinstance(value, tuple):
            return getattr(type(value), "_make", tuple)(made)
        self.copies.append((source, made, heap().contents_of(made).value))
        return made

    def _proxy(self, source: int, name: str, is_argument: bool) -> None:
        value, proxy = self.sources.values[source], object.__new__(Proxy)
        self.fix(source, type)
        for field, content in ("real", value), ("source", source), ("name", name), ("is_argument", is_argument):
            object.__setattr__(proxy, f"_weft_{field}", content)
        self.stand_ins[id(value)] = source, proxy

    def _variable(self, owner: int, key: str, get: Getter, put: Setter, name: str, is_argument: bool = False) -> Cell:
        if (owner, key) not in self.variables:
            # It is there before its value, since a function may refer to itself.
            variable = self.variables[owner, key] = Variable(Cell(born=0), None, owner, put)
            variable.first = variable.cell.value = self._part(owner, get, name, is_argument)
        return self.variables[owner, key].cell

    def attribute(self, owner: Any, name: str) -> Cell:
        """Of a proxy, or of one of the user's classes or modules."""
        is_proxy = type(owner) is Proxy
        return self._variable(
            owner._weft_source if is_proxy else self.root(owner),
            name,
            lambda real: _attribute(real, name),
            lambda real, value: _set_attribute(real, name, value),
            f"{owner._weft_name if is_proxy else owner.__name__}_{name}",
            is_proxy and owner._weft_is_argument,
        )

    def attributes(self, proxy: Proxy) -> dict[str, Any]:
        names = self.fix(proxy._weft_source, lambda real: tuple(attributes_of(real)))
        assigned = [name for source, name in self.variables if source == proxy._weft_source]
        values = {name: self.attribute(proxy, name).value for name in (*names, *assigned)}
        return {name: value for name, value in values.items() if value is not Absent.UNBOUND}

    def global_variable(self, namespace: dict[str, Any], name: str) -> Cell:
        def put(real: dict[str, Any], value: Any) -> None:
            real.pop(name) if value is Absent.UNBOUND else real.__setitem__(name, value)

        return self._variable(self.root(namespace), name, operator.methodcaller("get", name, Absent.UNBOUND), put, name)

    def free_variable(self, function: int, place: int, name: str) -> Cell:
        """Functions that share the variable share its cell."""
        real = self.sources.values[function].__closure__[place]
        if id(real) not in self.stand_ins:
            self.stand_ins[id(real)] = self.sources.add(function, lambda each: each.__closure__[place]), None
        owner = self.stand_ins[id(real)][0]
        return self._variable(owner, "", _content_of, lambda cell, value: setattr(cell, "cell_contents", value), name)
