"""Functions that Python itself must run: those with no source, and generators.

They are called on the same stand-ins, but with globals that come through the evaluator, so that these are read at each
call and `np.zeros` gives a stand-in too. Their loops are written out, and they cannot branch on data.
"""

from __future__ import annotations

import builtins
import functools
import types
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._tracing import CompileError, cannot_compile, current
from .builtins import ALWAYS
from .frames import Environment
from .operations import GROWING, get_attribute, get_item, has_rows
from .state import Absent, Cell, heap

NO_SOURCE = "; the source of {} is not to be had, or it is a generator, so its own statements cannot be compiled"
# Of the built-in types, these are never used as types.
AS_FUNCTIONS = (range, enumerate, zip, reversed)


class Watched:
    """A module, or a function of a library, whose uses the evaluator must see."""

    def __init__(self, target: Any) -> None:
        self._target = target

    def __getattr__(self, name: str) -> Any:
        return _for_python(get_attribute(self._target, name))

    def __getitem__(self, key: Any) -> Any:
        return get_item(self._target, key)

    def __call__(self, *args: Any, **keywords: Any) -> Any:
        return current().evaluator.call(self._target, args, keywords)


def _for_python(value: Any) -> Any:
    is_function = callable(value) and not isinstance(value, (type, np.ufunc)) and not hasattr(type(value), "is_proxy")
    is_indexed = any(value is getattr(np, name) for name in ("mgrid", "ogrid", "r_", "c_"))
    return Watched(value) if is_function or is_indexed or isinstance(value, types.ModuleType) else value


class Globals(dict[str, Any]):
    def __init__(self, environment: Environment, name: Any) -> None:
        super().__init__(__builtins__=builtins, __name__=name)
        self._environment = environment

    def __missing__(self, name: str) -> Any:
        cell = self._environment.global_variable(name)
        if cell is None:
            value = getattr(builtins, name)
            is_replaced = callable(value) and (value in AS_FUNCTIONS or not isinstance(value, type))
            return Watched(value) if is_replaced and value in ALWAYS or name in ("open", "input", "round") else value
        if isinstance(cell.value, Absent):
            raise KeyError(name)
        return _for_python(cell.value)


class Unsourced:
    runs_natively = True

    def __init__(
        self, function: types.FunctionType, environment: Environment, defaults: Sequence[Any], named: dict[str, Any]
    ) -> None:
        self._function, self._environment, self._defaults, self._named = function, environment, tuple(defaults), named
        functools.update_wrapper(self, function, updated=())

    def __call__(self, *args: Any, **keywords: Any) -> Any:
        tracing, code, environment = current(), self._function.__code__, self._environment
        if has_rows([args, keywords]):
            raise cannot_compile(GROWING)
        cells = [environment.free_variable(name) or Cell() for name in code.co_freevars]
        given = [_for_python(each.value) for each in cells]
        closure = tuple(types.CellType() if each is Absent.UNBOUND else types.CellType(each) for each in given)
        namespace = Globals(environment, self._function.__globals__.get("__name__"))
        function = types.FunctionType(code, namespace, None, self._defaults, closure)
        function.__kwdefaults__ = self._named
        for each in (*args, *keywords.values(), *given):
            heap().will_change(each)
        location, tracing.location = tracing.location, None
        try:
            result = function(*args, **keywords)
        except CompileError as error:
            if "Python needs a value" not in str(error) or NO_SOURCE[-20:] in str(error):
                raise
            raise CompileError(str(error) + NO_SOURCE.format(code.co_name)) from None
        finally:
            tracing.location = location
        for cell, old, new in zip(cells, given, closure):
            if old is not Absent.UNBOUND and new.cell_contents is not old:
                tracing.assign(cell, new.cell_contents)
        for name in namespace.keys() - {"__builtins__", "__name__"}:
            tracing.assign(environment.global_variable(name) or Cell(), namespace[name])
        return heap().adopt(result)
