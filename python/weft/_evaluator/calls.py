"""Calls. The user's functions are inlined. A library's is replaced by its counterpart, or is called while tracing, but
only if it surely gives the same result each time."""

from __future__ import annotations

import ast
import dataclasses
import functools
import inspect
import types
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from .._array import FUNCTIONS, Array, as_array, cast, strong
from .._core import InputError
from .._data import TYPES
from .._numpy.registry import call_counterpart, call_on_values, name_of, public_name
from .._promotion import convert
from .._tracing import cannot_compile, current
from . import builtins, labelled, lists, maths
from .expressions import as_text
from .frames import Callback, Frame, Function
from .operations import GROWING, class_attribute, has_rows, has_stand_ins, natively, special_method
from .regions import for_each_option
from .reports import Text
from .scopes import RESULT, Exit
from .sequences import Counted, Producer, rows_in
from .state import LIBRARIES, Choice, heap, is_irreversible, package_of
from .statements import execute, fork, run_block

Keywords = Mapping[str, Any]

PURE_PACKAGES = frozenset(
    [
        "abc",
        "bisect",
        "builtins",
        "cmath",
        "collections",
        "contextlib",
        "copy",
        "dataclasses",
        "decimal",
        "enum",
        "fractions",
        "functools",
        "heapq",
        "itertools",
        "math",
        "numbers",
        "numpy",
        "operator",
        "re",
        "scipy",
        "statistics",
        "string",
        "types",
        "typing",
        "warnings",
        "weft",
    ]
)
IMPURE_NAMES = frozenset(
    [
        "breakpoint",
        "eval",
        "exec",
        "fromfile",
        "genfromtxt",
        "globals",
        "id",
        "input",
        "load",
        "loadmat",
        "loadtxt",
        "locals",
        "memmap",
        "open",
        "read",
        "rvs",
        "save",
        "savemat",
        "savetxt",
        "savez",
        "savez_compressed",
        "seterr",
        "set_printoptions",
        "tofile",
        "write",
    ]
)
# These take numbers and give arrays that may be large, so they are never made while tracing.
MAKERS = frozenset(
    [
        "arange",
        "empty",
        "eye",
        "full",
        "identity",
        "indices",
        "linspace",
        "ndarray",
        "ones",
        "tri",
        "zeros",
        "fromfunction",
    ]
)
GENERATORS = frozenset(["default_rng", "RandomState", "Generator", "PCG64", "MT19937", "Philox", "SeedSequence"])
# These change their first argument.
CHANGING = frozenset(["heapq", "bisect", "operator"])


def call(function: Any, args: Sequence[Any], keywords: Keywords) -> Any:
    if isinstance(function, Choice):
        return for_each_option(lambda each: call(each, args, keywords), function)
    evaluator = current().evaluator
    if isinstance(function, Function):
        return _inline(function, args, keywords)
    if isinstance(function, Callback):
        return function.function(*args)
    if isinstance(function, np.vectorize):
        return _resolved(functools.partial(builtins.vectorized, function), args, keywords)
    if isinstance(function, functools.partial):
        return call(function.func, [*function.args, *args], {**function.keywords, **keywords})
    if hasattr(type(function), "is_jitted") or hasattr(type(function), "cache_info"):
        return call(function.__wrapped__, args, keywords)
    if isinstance(function, types.MethodType) and _is_users(function.__func__):
        return call(function.__func__, [function.__self__, *args], keywords)
    if isinstance(function, types.FunctionType) and _is_users(function):
        return call(evaluator.function_for(function), args, keywords)
    if hasattr(type(function), "runs_natively"):
        return _resolved(function, args, keywords)
    if isinstance(function, type) and _is_users(function) and class_attribute(function, "__new__") is object.__new__:
        return _instance(function, args, keywords)
    if method := special_method(function, "call"):
        return (
            method(*args)
            if not keywords
            else call(class_attribute(function.__class__, "__call__"), [function, *args], keywords)
        )
    if isinstance(getattr(function, "__self__", None), list) and function.__name__ in ("append", "pop"):
        return getattr(lists, function.__name__)(function.__self__, *args)
    return _resolved(lambda *given, **named: _call_library(function, given, named), args, keywords)


def _is_users(function: Any) -> bool:
    is_written = isinstance(function, (type, types.FunctionType)) and package_of(function) not in LIBRARIES
    return is_written or isinstance(function, Function) or hasattr(type(function), "runs_natively")


def _resolved(function: Callable[..., Any], args: Sequence[Any], keywords: Keywords) -> Any:
    """Each Choice among the arguments is resolved, and so is one within a list or a tuple of them."""
    values = [*args, *keywords.values()]

    def with_items(given: tuple[Any, ...], k: int, *items: Any) -> Any:
        return with_values(*given[:k], type(given[k])(items), *given[k + 1 :])

    def with_values(*given: Any) -> Any:
        for k, value in enumerate(given):
            if type(value) in (list, tuple) and any(isinstance(each, Choice) for each in value):
                return for_each_option(functools.partial(with_items, given, k), *value)
        return function(*given[: len(args)], **dict(zip(keywords, given[len(args) :])))

    return for_each_option(with_values, *values)


def _inline(function: Function, args: Sequence[Any], keywords: Keywords) -> Any:
    tracing, frame = current(), Frame(function)
    bound = function.__signature__.bind(*args, **keywords)
    bound.apply_defaults()
    for name, value in bound.arguments.items():
        is_named = bound.signature.parameters[name].kind is inspect.Parameter.VAR_KEYWORD
        frame.cells[name].value = heap().adopt(dict(value)) if is_named else value
    location = tracing.location
    flow = run_block(frame.scope.body, frame)
    live = dict.fromkeys(Exit, frozenset([RESULT]) | frame.scope.captured)
    fork(frame, live, flow.is_among(Exit.NORMAL), lambda: execute(ast.Return(None), frame), lambda: flow)
    tracing.location = location
    return frame.cells[RESULT].value


def _instance(kind: type, args: Sequence[Any], keywords: Keywords) -> Any:
    made = heap().adopt(object.__new__(kind))
    start = class_attribute(kind, "__init__")
    if (
        isinstance(start, types.FunctionType)
        and start.__code__.co_filename == "<string>"
        and dataclasses.is_dataclass(kind)
    ):
        _fill_fields(made, inspect.signature(start).bind(made, *args, **keywords).arguments)
    elif start is not object.__init__ or args or keywords:
        call(start, [made, *args], keywords)
    return made


def _fill_fields(made: Any, given: Keywords) -> None:
    """What a dataclass's own `__init__` does, which has no source."""
    fields = dataclasses.fields(made)
    for field in fields:
        if field.name in given:
            object.__setattr__(made, field.name, given[field.name])
        elif field.default_factory is not dataclasses.MISSING:
            object.__setattr__(made, field.name, call(field.default_factory, (), {}))
        elif field.default is not dataclasses.MISSING:
            object.__setattr__(made, field.name, field.default)
    if method := special_method(made, "post_init"):
        method(*[value for name, value in list(given.items())[1:] if all(name != each.name for each in fields)])


def _home_of(function: Any) -> tuple[str, Any]:
    """Its module, and the object that it is a method of."""
    owner = getattr(function, "__self__", None)
    owner = None if isinstance(owner, types.ModuleType) else owner
    kind = getattr(function, "__objclass__", None) or (owner if isinstance(owner, type) else type(owner))
    is_method = owner is not None or hasattr(function, "__objclass__")
    module = kind.__module__ if is_method else getattr(function, "__module__", None) or type(function).__module__
    return str(module).lstrip("_"), owner


def _check_pure(function: Any, module: str, owner: Any, args: Sequence[Any], keywords: Keywords) -> None:
    name = getattr(function, "__name__", type(function).__name__)
    if module.startswith("numpy.random"):
        is_seeded = name in GENERATORS and any(each is not None for each in (*args, *keywords.values()))
        if not is_seeded and not heap().has_adopted(owner):
            raise cannot_compile(
                f"numpy.random.{name} gives other numbers in each call; pass them in, or use weft.random"
            )
    elif module.partition(".")[0] not in PURE_PACKAGES or (name in IMPURE_NAMES and module != "weft._programs"):
        written = public_name(function) if module.partition(".")[0] in ("numpy", "scipy") else f"{module}.{name}"
        raise cannot_compile(f"{written} may give another result in each call, so it cannot be compiled")


def _call_library(function: Any, args: Sequence[Any], keywords: Keywords) -> Any:
    is_traced = has_stand_ins([args, keywords])
    is_hashable = isinstance(function, (type, types.BuiltinFunctionType, types.FunctionType))
    tables = [
        builtins.ALWAYS,
        *([builtins.FOR_STAND_INS, maths.COUNTERPARTS] if is_traced and not _has_text(args) else []),
    ]
    for table in (
        tables
        if is_hashable and isinstance(getattr(function, "__self__", None), (types.ModuleType, type(None)))
        else []
    ):
        if function in table:
            return heap().adopt(table[function](*args, **keywords))
    module, owner = _home_of(function)
    args = [builtins.ALWAYS[list](each) if isinstance(each, Producer) else each for each in args]
    is_traced = has_stand_ins([args, keywords])
    if isinstance(function, type) and issubclass(function, (BaseException, tuple)):
        return function(*args, **keywords)
    if isinstance(function, np.ufunc) or module.partition(".")[0] in ("numpy", "scipy"):
        return _call_numpy(function, module, owner, args, keywords)
    if module.startswith("weft"):
        _check_pure(function, module, owner, args, keywords)
        return function(*_as_arrays(args), **keywords)
    if isinstance(owner, str) and function.__name__ in ("format", "join") and is_traced:
        return as_text(lambda given, named: str(function(*given, **named)), args, keywords)
    if isinstance(owner, list) and function.__name__ == "extend":
        return builtins.extend(owner, *args)
    _check_pure(function, module, owner, args, keywords)
    if has_rows([owner, args, keywords]):
        raise cannot_compile(GROWING)
    for each in [owner, *args[: module in CHANGING], *filter(is_irreversible, args)]:
        heap().will_change(each)
    if module in ("math", "cmath"):
        return call_on_values(function, args, keywords)
    evaluator = current().evaluator
    given = [each if function is super else evaluator.materialised(each) for each in args]
    result = natively(function, *(str(each) if isinstance(each, Text) else each for each in given), **keywords)
    return heap().adopt(labelled.elementwise(result, *args) if function is divmod else result)


def _has_text(args: Sequence[Any]) -> bool:
    return any(isinstance(each, Text) for each in args)


def _as_arrays(value: Any) -> Any:
    """With each growing list as an array."""
    if rows_in(value) is not None:
        return as_array(value)
    if isinstance(value, Counted) and not hasattr(value, "as_array"):
        return _as_arrays(builtins.ALWAYS[list](value))
    kind: Any = type(value)
    return kind(map(_as_arrays, value)) if kind in (list, tuple) and has_stand_ins(value) else value


def _joined(name: str, rows: Array, axis: int | None = None) -> Any:
    """`np.stack` and its kin, of a growing list."""
    if name == "stack":
        return rows if axis is None else FUNCTIONS["moveaxis"](rows, 0, axis).copy()
    if name in ("vstack", "column_stack") and rows.ndim <= 2:
        matrix = rows.reshape(rows.shape[0], rows.shape[1] if rows.ndim == 2 else 1)
        return matrix if name == "vstack" else matrix.T.copy()
    if name == "hstack" and rows.ndim <= 2:
        return rows.ravel()
    along = (1 if name in ("hstack", "column_stack") else axis or 0) % max(rows.ndim - 1, 1)
    moved = FUNCTIONS["moveaxis"](rows, 0, along).copy()
    return moved.reshape(*moved.shape[:along], moved.shape[along] * moved.shape[along + 1], *moved.shape[along + 2 :])


def _call_numpy(function: Any, module: str, owner: Any, args: Sequence[Any], keywords: Keywords) -> Any:
    name, is_traced = name_of(function), has_stand_ins([args, keywords])
    if name in ("stack", "concatenate", "vstack", "hstack", "column_stack") and args and rows_in(args[0]) is not None:
        return _joined(name, as_array(args[0]), *args[1:], **keywords)
    args = _as_arrays(list(args))
    if (
        is_traced
        and isinstance(function, type)
        and issubclass(function, np.generic)
        and np.dtype(function).name in TYPES
    ):
        return Array(convert(args[0], function)._node)
    if isinstance(owner, np.generic) and is_traced:
        return getattr(strong(cast(owner, owner.dtype)), function.__name__)(*args, **keywords)
    if name in MAKERS:
        try:
            return call_counterpart(function, args, keywords)
        except InputError as error:
            if is_traced or "has no type" not in str(error):
                raise
    elif is_traced and (name is not None or isinstance(owner, np.ufunc)):
        if isinstance(function, np.ufunc):
            dims = None if function.signature else labelled.paired_dims(*args)
            result = _counterpart(function, name or "", args, keywords)
            has_out = "out" in keywords or len(args) > function.nin
            return result if has_out else labelled.passed_on(result, *args, dims=dims)
        result = _counterpart(function, name or function.__name__, labelled.numpy_arguments(name, args), keywords)
        return labelled.elementwise(result, *args[:1]) if name in labelled.DELEGATING else result
    _check_pure(function, module, owner, args, keywords)
    for each in [owner, *filter(is_irreversible, args)]:
        heap().will_change(each)
    return heap().adopt(call_on_values(function, args, keywords))


def _counterpart(function: Any, name: str, args: Sequence[Any], keywords: Keywords) -> Any:
    if name in FUNCTIONS:
        try:
            inspect.signature(FUNCTIONS[name]).bind(
                *args, **{key: keywords[key] for key in keywords.keys() - {"out", "where"}}
            )
        except TypeError as error:
            raise cannot_compile(f"Weft's counterpart of numpy.{name} {error}") from None
    return heap().adopt(call_counterpart(function, args, keywords))
