"""What one trace's evaluation shares, and the way in from the modules that the evaluator itself builds on."""

from __future__ import annotations

import ast
import builtins
import contextlib
import inspect
import operator
import types
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from .._errors import translated, with_location
from .._tracing import cannot_compile, current
from . import calls, loops, operations  # noqa: F401 (`loops` registers its statements)
from .frames import Environment, Function, bound_value
from .outside import Inputs, Outside, Proxy, Sources
from .reports import Reports
from .source import definition_of
from .state import Cell, Heap, attributes_of, instance_with
from .unsourced import Unsourced

NOT_PLAIN = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR


class Evaluator:
    call = staticmethod(calls.call)
    get_attribute = staticmethod(operations.get_attribute)
    set_attribute = staticmethod(operations.set_attribute)

    def __init__(self, sources: Sources, inputs: Inputs, unrolls_growth: bool) -> None:
        """With `unrolls_growth`, a loop that makes a list longer is written out if it can be."""
        self.heap = Heap()
        self.outside = Outside(sources, inputs)
        self.reports = Reports()
        self.copies = 1  # How often short loops are writing out the present statement.
        self.has_grown_lists = False
        self._unrolls_growth = unrolls_growth
        self._unrolling: type[BaseException] | None = None
        self._caught: list[tuple[Any, ...]] = []
        self._functions: dict[int, Any] = {}

    def function_for(self, function: types.FunctionType, source: int | None = None) -> Any:
        """One of the user's. Its source is the way to its closure, which is another in each call of a factory."""
        outside, code, namespace = self.outside, function.__code__, function.__globals__
        own = outside.root(function) if source is None else source
        if id(function) in self._functions:
            first, known = self._functions[id(function)]
            if first != own:
                outside.fix(None, lambda values: values[first] is values[own])
            return known

        def global_variable(name: str) -> Cell | None:
            is_built_in = name not in namespace and hasattr(builtins, name)
            return None if is_built_in else outside.global_variable(namespace, name)

        def free_variable(name: str) -> Cell | None:
            return outside.free_variable(own, code.co_freevars.index(name), name) if name in code.co_freevars else None

        owner = function.__qualname__.rpartition(".")[0].rpartition(".")[2]
        filename = code.co_filename.encode(errors="replace").decode()
        environment = Environment(filename, global_variable, free_variable, "" if owner == "<locals>" else owner)
        defaults, named = (
            outside.take(outside.sources.add(own, operator.attrgetter(each)), code.co_name, False)
            if getattr(function, each)
            else ()
            for each in ("__defaults__", "__kwdefaults__")
        )
        node = None if code.co_flags & NOT_PLAIN else definition_of(code)
        made = (
            Unsourced(function, environment, defaults, dict(named))
            if node is None
            else Function(node, environment, defaults, dict(named))
        )
        self._functions[id(function)] = own, made
        return made

    def call_from_source(self, function: types.FunctionType, args: Sequence[Any], keywords: Mapping[str, Any]) -> Any:
        """One of Weft's own, whose globals do not change."""
        node, namespace = definition_of(function.__code__), function.__globals__
        assert isinstance(node, ast.FunctionDef)
        environment = Environment(
            None, lambda name: Cell(namespace[name], 0) if name in namespace else None, lambda _: None
        )
        return self.call(
            Function(node, environment, function.__defaults__ or (), function.__kwdefaults__ or {}), args, keywords
        )

    def attributes_of(self, instance: Any) -> dict[str, Any]:
        return self.outside.attributes(instance) if type(instance) is Proxy else attributes_of(instance)

    def materialised(self, value: Any) -> Any:
        """In place of a proxy, an instance of its class with the same stand-ins, for code that looks at its type."""
        if type(value) is not Proxy:
            return value
        if not hasattr(value._weft_real, "__dict__") and not hasattr(value.__class__, "__slots__"):
            raise cannot_compile(f"a {value.__class__.__name__} may hold something else in each call")
        return self.heap.adopt(instance_with(value.__class__, self.attributes_of(value)))

    @staticmethod
    def bound_value(value: Any, name: str) -> Any:
        return bound_value(value, name, AttributeError)

    def raise_in_run(self, error: Exception) -> None:
        """For an error on a path that the run may or may not take."""
        location = current().location
        error = with_location(translated(error, location), location)
        if any(isinstance(error, classes) for classes in self._caught):
            raise cannot_compile(f"`except` cannot catch a {type(error).__name__} that depends on the data")
        self.reports.raise_in_run(error)

    @property
    def can_unroll(self) -> bool:
        """Whether the innermost compiled loop could be written out instead."""
        return self._unrolling is not None

    def note_growth(self) -> None:
        self.has_grown_lists = True
        if self._unrolls_growth and self._unrolling is not None:
            raise self._unrolling

    @contextlib.contextmanager
    def _setting(self, name: str, value: Any) -> Iterator[None]:
        before = getattr(self, name)
        setattr(self, name, value)
        try:
            yield
        finally:
            setattr(self, name, before)

    def catching(self, classes: tuple[Any, ...]) -> contextlib.AbstractContextManager[None]:
        return self._setting("_caught", [*self._caught, classes])

    def copying(self, count: int) -> contextlib.AbstractContextManager[None]:
        return self._setting("copies", self.copies * max(count, 1))

    def offering_to_unroll(self, signal: type[BaseException] | None) -> contextlib.AbstractContextManager[None]:
        return self._setting("_unrolling", signal)
