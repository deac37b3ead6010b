"""The state that statements change, beside arrays: variables, and the contents of lists, dicts and objects."""

from __future__ import annotations

import collections
import enum
import sys
import types
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._array import Array, as_array
from .._data import TYPES
from .._tracing import cannot_compile, current

LIBRARIES = sys.stdlib_module_names | {"numpy", "scipy", "weft"}
# What cannot be put back as it was when an arm or a pass over a loop is undone.
IRREVERSIBLE = (Iterator, collections.deque, bytearray, np.ndarray)


class Absent(enum.Enum):
    UNBOUND = enum.auto()  # To read it is an error.
    DEAD = enum.auto()  # No path reads it, so any value will do.


class Cell:
    """A variable."""

    __slots__ = ("born", "value")

    def __init__(self, value: Any = Absent.UNBOUND, born: int | None = None) -> None:
        self.value = value
        self.born = current().clock if born is None else born


@dataclass(eq=False)
class Choice:
    """One of several values that are too unlike to be joined, such as None and an array. The run knows which."""

    tag: Array
    options: dict[int, Any]


def package_of(value: Any) -> str:
    """The top-level package that a module, a class or a function comes from."""
    if isinstance(value, types.FunctionType):
        name = value.__globals__.get("__name__")
    else:
        name = value.__name__ if isinstance(value, types.ModuleType) else getattr(value, "__module__", None)
    return str(name).partition(".")[0]


def is_instance(value: Any) -> bool:
    """Whether it is an object of the user's whose state is its attributes."""
    kind = type(value)
    is_users = package_of(kind) not in LIBRARIES and not isinstance(
        value, (tuple, list, dict, enum.Enum, BaseException)
    )
    return (is_users and not isinstance(value, (type, int, float, str))) or kind is types.SimpleNamespace


def attributes_of(instance: Any) -> dict[str, Any]:
    slots = [
        (name, each)
        for kind in type(instance).__mro__
        for name, each in vars(kind).items()
        if isinstance(each, types.MemberDescriptorType) and name != "__dict__" and hasattr(instance, name)
    ]
    return {**getattr(instance, "__dict__", {}), **{name: each.__get__(instance) for name, each in slots}}


def instance_with(kind: type, attributes: dict[str, Any]) -> Any:
    instance = kind.__new__(kind)  # type: ignore[call-overload]
    for name, value in attributes.items():
        object.__setattr__(instance, name, value)
    return instance


class Contents:
    """A list, a dict, a set or an instance as a slot. Its value is a shallow copy."""

    def __init__(self, container: Any, born: int) -> None:
        self.container = container
        self.born = born
        self.is_listed = False  # As for a Storage.

    @property
    def value(self) -> Any:
        held = self.container
        plain = next((kind for kind in (list, dict, set) if isinstance(held, kind)), None)
        return attributes_of(held) if plain is None else plain(held)

    @value.setter
    def value(self, contents: Any) -> None:
        refill(self.container, contents)


def refill(container: Any, contents: Any) -> None:
    if isinstance(container, list):
        container[:] = contents
    elif isinstance(container, (dict, set)):
        container.clear()
        for key in contents:
            container.add(key) if isinstance(container, set) else container.__setitem__(key, contents[key])
    else:
        for name in attributes_of(container).keys() - contents.keys():
            object.__delattr__(container, name)
        for name, value in contents.items():
            object.__setattr__(container, name, value)


def is_container(value: Any) -> bool:
    return isinstance(value, (list, dict, set)) or is_instance(value)


def is_irreversible(value: Any) -> bool:
    return isinstance(value, IRREVERSIBLE) or type(value).__module__.startswith("numpy.random")


class Heap:
    """Every mutable object that the trace has seen, with the time of its birth."""

    def __init__(self) -> None:
        self._contents: dict[int, Contents] = {}
        self._adopted: set[int] = set()

    def contents_of(self, container: Any) -> Contents:
        """One that was not adopted is older than any region."""
        return self._contents.setdefault(id(container), Contents(container, 0))

    def has_adopted(self, value: Any) -> bool:
        return id(value) in self._adopted

    def adopt(self, value: Any) -> Any:
        """Takes what Python itself has made. NumPy's arrays in it become constants that can be changed."""
        if type(value) is np.ndarray and value.dtype.name in TYPES:
            return Array.viewing(as_array(value).storage, ())
        if isinstance(value, tuple):
            parts = [self.adopt(each) for each in value]
            is_same = all(new is old for new, old in zip(parts, value))
            return value if is_same else getattr(type(value), "_make", tuple)(parts)
        if isinstance(value, Array) or id(value) in self._contents:
            return value
        if is_container(value) or is_irreversible(value):
            self._contents[id(value)] = Contents(value, current().clock)
            self._adopted.add(id(value))
            if isinstance(value, list):
                value[:] = map(self.adopt, value)
            elif isinstance(value, dict):
                for key, each in value.items():
                    value[key] = self.adopt(each)
        return value

    def mark_listed(self, value: Any) -> Any:
        """A list that grows holds copies of its items, so no part of one may change."""
        if isinstance(value, Array) and not value.is_scalar:
            value.storage.is_listed = True
        elif isinstance(value, tuple) or is_container(value):
            parts = value if isinstance(value, tuple) else self.contents_of(value).value
            for each in parts.values() if isinstance(parts, dict) else parts:
                self.mark_listed(each)
            self.contents_of(value).is_listed = True
        return value

    def will_change(self, value: Any) -> None:
        """Comes before anything that may change the object."""
        if is_container(value):
            if self.contents_of(value).is_listed:
                raise cannot_compile(f"a {type(value).__name__} is changed after it was put in a list that grows")
            current().note(self.contents_of(value))
        elif is_irreversible(value) and not current().is_own(self.contents_of(value).born):
            name = type(value).__name__
            raise cannot_compile(f"a {name} from outside this loop or branch cannot be changed or advanced within it")


def heap() -> Heap:
    found: Heap = current().evaluator.heap
    return found
