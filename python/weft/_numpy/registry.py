"""How a function comes to stand for NumPy's, and what all such functions share: `out`, and `errstate`."""

import functools
import importlib
import inspect
import itertools
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from .._array import FUNCTIONS, Array, Number, strong
from .._labels import expect_aligned
from .._tracing import TRACE, Function, cannot_compile, current
from .._windows import keeps_order
from .errstate import check_result

Out = Array | None

# These give an array with no axes, where the others give a number.
MAKERS = frozenset(["array", "asarray", "copy", "cov", "empty", "full", "ones", "tensordot", "where", "zeros"])
# These give row-major results, whatever their operands' order.
ROW_MAJOR = frozenset(["ascontiguousarray", "dot", "matmul", "outer", "repeat", "take", "tile"])
# Python's numbers stay so in these.
QUERIES = frozenset(["shape", "ndim", "size", "real", "imag"])


def _arrays_in(values: Sequence[Any]) -> list[Array]:
    found = [each for each in values if isinstance(each, Array)]
    return found + [each for value in values if isinstance(value, (list, tuple)) for each in _arrays_in(value)]


def _fresh(result: Any, is_row_major: bool, makes_array: bool) -> Any:
    """A result shares nothing with an operand, even where it has the same node."""
    if isinstance(result, (tuple, list)):
        parts = [_fresh(each, is_row_major, makes_array) for each in result]
        return type(result)(*parts) if hasattr(result, "_fields") else type(result)(parts)
    if type(result) is not Array:
        return result
    fresh = Array(result._node)
    fresh._is_row_major = is_row_major or fresh.ndim < 2
    return Array.viewing(fresh.storage, ()) if makes_array and fresh.ndim == 0 else fresh


def _giving_new_arrays(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    parameters = inspect.signature(function).parameters
    operand_count: int | None = getattr(function, "operand_count", None)  # Only a ufunc has one.
    places = {
        key: place if each.kind is each.POSITIONAL_OR_KEYWORD else sys.maxsize
        for place, (key, each) in enumerate(parameters.items())
    }
    out_place = places.get("out", operand_count)
    default_order = "C" if name in ROW_MAJOR else "K"

    @functools.wraps(function)
    def wrapper(*args: Any, **keywords: Any) -> Any:
        tracing = TRACE.get()
        if tracing is not None and tracing.library_depth > 0:
            return function(*args, **keywords)
        out = keywords.pop("out", None) if out_place is not None else None
        if out_place is not None and len(args) > out_place:
            out, args = args[out_place], (*args[:out_place], *([] if operand_count else [None]), *args[out_place + 1 :])
        mask = keywords.pop("where", True) if operand_count else True
        if tracing is None:
            if out is not None:
                raise TypeError("a Weft array can be changed only under weft.jit, so `out` must be None")
            if operand_count:
                expect_aligned({f"operand {k}": each for k, each in enumerate(args, 1)})
            return function(*args, **keywords)
        operands = _arrays_in([*args, *keywords.values()])
        tracing.library_depth += 1
        try:
            result = function(*args, **keywords)
            if tracing.raising:
                check_result(name, args, operands, result, mask, is_elementwise=bool(operand_count))
            if out is not None:
                casting = keywords.get("casting", "same_kind") if operand_count else "unsafe"
                return FUNCTIONS["<out>"](out[0] if isinstance(out, tuple) else out, result, mask, casting)
        finally:
            tracing.library_depth -= 1
        place = places.get("order", len(args))
        order = str(args[place] if len(args) > place else keywords.get("order", default_order)).upper()
        is_row_major = order == "C" or (order != "F" and all(map(keeps_order, operands)))
        return _fresh(result, is_row_major, name.removesuffix("_like") in MAKERS)

    return wrapper


def like_numpy(namespace: dict[str, Any], names: Sequence[str], prefix: str = "") -> None:
    """Has NumPy's functions of those names call the namespace's, which give new arrays."""
    for name in names:
        FUNCTIONS[prefix + name] = namespace[name] = _giving_new_arrays(prefix + name, namespace[name])


def as_they_are(namespace: Mapping[str, Any], names: Sequence[str], prefix: str = "") -> None:
    """The same for functions that give views, change an operand, or call the user's code."""
    FUNCTIONS.update({prefix + name: namespace[name] for name in names})


def evaluated(function: Function) -> Function:
    """For one of Weft's functions whose own loops and branches are to be compiled, as a user's are."""

    @functools.wraps(function)
    def wrapper(*args: Any, **keywords: Any) -> Any:
        return current().evaluator.call_from_source(function, args, keywords)

    return wrapper  # type: ignore[return-value]


@functools.cache
def _names_by_id(has_special: bool, has_fft: bool) -> dict[int, tuple[str, Any]]:
    """SciPy's modules count once the user has imported them. Each function is kept, so that its id stays its own."""
    found: dict[int, tuple[str, Any]] = {}
    for name in FUNCTIONS:
        module, _, own_name = name.rpartition(".")
        homes = [f"numpy.{module}".rstrip(".")] if module != "special" and "<" not in name else []
        homes += [f"scipy.{module}"] if (module, True) in (("special", has_special), ("fft", has_fft)) else []
        for home in homes:
            if (function := vars(importlib.import_module(home)).get(own_name)) is not None:
                found.setdefault(id(function), (name, function))
    return found


def name_of(function: Any) -> str | None:
    """That under which Weft has a counterpart of the function, if it is NumPy's or SciPy's."""
    entry = _names_by_id("scipy.special" in sys.modules, "scipy.fft" in sys.modules).get(id(function))
    return None if entry is None else entry[0]


def _public_modules(value: Any) -> list[str]:
    """Those that may export it, the outermost first. A ufunc need not know its module."""
    if isinstance(value, np.ufunc):
        return ["numpy", "scipy.special"]
    parts = str(getattr(value, "__module__", None) or "numpy").split(".")
    public = [parts[0], *itertools.takewhile(lambda each: not each.startswith("_"), parts[1:])]
    return [".".join(public[: k + 1]) for k in range(len(public))]


def _exported_name(value: Any) -> str | None:
    for module in filter(sys.modules.__contains__, _public_modules(value)):
        names = [key for key, each in vars(sys.modules[module]).items() if each is value and not key.startswith("_")]
        if names:
            own = getattr(value, "__name__", None)
            return f"{module}.{own if own in names else names[0]}"
    return None


def public_name(function: Any) -> str:
    """Such as "scipy.signal.medfilt" or "scipy.stats.norm.pdf", where `__module__` names a private module."""
    if name := _exported_name(function):
        return name
    own = getattr(function, "__name__", type(function).__name__)
    owner = getattr(function, "__self__", None)
    home = None if owner is None else _exported_name(owner) or _exported_name(type(owner))
    return f"{home or _public_modules(function)[-1]}.{own}"


def call_counterpart(function: Any, args: Sequence[Any], keywords: Mapping[str, Any]) -> Any:
    """Calls Weft's counterpart of a function of NumPy's or SciPy's, or of a ufunc's method."""
    owner = getattr(function, "__self__", None)
    if isinstance(owner, np.ufunc) and (name := name_of(owner)) is not None:
        return FUNCTIONS["<ufunc>." + function.__name__](name, *args, **keywords)
    name = name_of(function)
    if name is None:
        return call_on_values(function, args, keywords)
    result = FUNCTIONS[name](*args, **keywords)
    if name in QUERIES:
        return result
    # Of Python's numbers, NumPy makes one of its own, which is not weak.
    if type(result) is tuple:
        return tuple(strong(each) if isinstance(each, Array) else each for each in result)
    return strong(result) if isinstance(result, Array) else result


def call_on_values(function: Any, args: Sequence[Any], keywords: Mapping[str, Any]) -> Any:
    """A function that Weft lacks can still be called while tracing, on arrays that are made of constants."""

    def known(value: Any) -> Any:
        if type(value) in (list, tuple):
            return type(value)(map(known, value))
        if not isinstance(value, Array):
            return value
        if TRACE.get() is None or not value.is_known():
            raise cannot_compile(f"Weft has no counterpart of {public_name(function)}")
        elements = value.eval()
        elements.flags.writeable = False
        return elements.item() if isinstance(value, Number) else elements[()] if value.is_scalar else elements

    return function(*map(known, args), **{key: known(value) for key, value in keywords.items()})


FUNCTIONS["<call>"] = call_counterpart
