"""The user's functions as the evaluator calls them, and their variables."""

from __future__ import annotations

import ast
import builtins
import inspect
import types
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from .._tracing import cannot_compile, current
from .regions import for_each_option
from .scopes import RESULT, Names, scope_of
from .source import Definition
from .state import Absent, Cell, Choice


@dataclass
class Environment:
    """Where a function was written."""

    filename: str | None  # None for Weft's own, whose lines mean nothing to the user.
    global_variable: Callable[[str], Cell | None]  # None for a built-in name.
    free_variable: Callable[[str], Cell | None]
    class_name: str = ""


class Function:
    def __init__(
        self, node: Definition, environment: Environment, defaults: Sequence[Any], named: dict[str, Any]
    ) -> None:
        self.node, self.environment = node, environment
        self.__name__ = self.__qualname__ = getattr(node, "name", "<lambda>")
        self.__signature__ = _signature_of(node.args, defaults, named)

    def __call__(self, *args: Any, **keywords: Any) -> Any:
        return current().evaluator.call(self, args, keywords)

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        return self if instance is None else types.MethodType(self, instance)


@dataclass
class Callback:
    """A function of the evaluator's own, for evaluated code to call with any value."""

    function: Callable[..., Any]


def _signature_of(arguments: ast.arguments, defaults: Sequence[Any], named: dict[str, Any]) -> inspect.Signature:
    kinds = inspect.Parameter
    groups: list[tuple[Any, Sequence[ast.arg | None]]] = [
        (kinds.POSITIONAL_ONLY, arguments.posonlyargs),
        (kinds.POSITIONAL_OR_KEYWORD, arguments.args),
        (kinds.VAR_POSITIONAL, [arguments.vararg]),
        (kinds.KEYWORD_ONLY, arguments.kwonlyargs),
        (kinds.VAR_KEYWORD, [arguments.kwarg]),
    ]
    positional = [each.arg for each in (*arguments.posonlyargs, *arguments.args)]
    given = {**dict(zip(reversed(positional), reversed(defaults))), **named}
    return inspect.Signature(
        [
            kinds(each.arg, kind, default=given.get(each.arg, kinds.empty))
            for kind, group in groups
            for each in group
            if each
        ]
    )


class Frame:
    def __init__(self, function: Function) -> None:
        self.function, self.environment, self.scope = function, function.environment, scope_of(function.node)
        self.cells = {name: Cell() for name in self.scope.names} | {RESULT: Cell(Absent.DEAD)}
        self.handled: list[BaseException] = []  # For a bare `raise`.

    def at(self, node: ast.stmt | ast.expr) -> None:
        if self.environment.filename is not None:
            current().location = self.environment.filename, node.lineno

    def inner_environment(self) -> Environment:
        outer = self.environment

        def free_variable(name: str) -> Cell | None:
            return None if name in self.scope.globals else self.cells.get(name) or outer.free_variable(name)

        return Environment(outer.filename, outer.global_variable, free_variable, outer.class_name)

    def mangled(self, name: str) -> str:
        is_private = name.startswith("__") and not name.endswith("__") and self.environment.class_name
        return f"_{self.environment.class_name.lstrip('_')}{name}" if is_private else name

    def cell(self, name: str) -> Cell | None:
        """None for a built-in name."""
        found = None if name in self.scope.globals else self.cells.get(name) or self.environment.free_variable(name)
        return found or self.environment.global_variable(name)

    def load(self, name: str) -> Any:
        cell = self.cell(name)
        if cell is None:
            return getattr(builtins, name)
        value = bound_value(cell.value, name, UnboundLocalError if name in self.cells else NameError)
        if value is not cell.value:
            current().assign(cell, value)
        return value

    def store(self, name: str, value: Any) -> None:
        cell = self.cell(name)
        if cell is None:
            raise cannot_compile(f"the built-in name {name} is assigned as a global")
        current().assign(cell, value)

    def forget_all_but(self, live: Names) -> None:
        for name, cell in self.cells.items():
            if name not in live and cell.value is not Absent.DEAD:
                current().assign(cell, Absent.DEAD)


def bound_value(value: Any, name: str, error: type[Exception]) -> Any:
    """Where only some paths have assigned the variable, the run checks that it came by one of them."""

    def checked(option: Any) -> Any:
        if isinstance(option, Absent):
            raise error(f"{name!r} is not defined" if error is NameError else f"{name!r} has not been assigned")
        return option

    if not isinstance(value, Choice):
        return checked(value)
    bound = {tag: each for tag, each in value.options.items() if not isinstance(each, Absent)}
    if len(bound) == len(value.options):
        return value
    is_bound = Choice(value.tag, {tag: each if tag not in bound else None for tag, each in value.options.items()})
    for_each_option(checked, is_bound)
    return Choice(value.tag, bound) if len(bound) > 1 else bound.popitem()[1]
