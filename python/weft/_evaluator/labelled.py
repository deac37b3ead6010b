"""Stand-ins for objects of pandas and xarray. They are plain arrays, so what would mean something else is refused.

An array counts as labelled if it is such an object, or comes from one by operators, ufuncs, slices or methods that keep
the labels. What a compiled loop or branch gives is plain.
"""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._array import Array, apply
from .._labels import DATA_ARRAY, FRAME, INDEX, SERIES
from .._tracing import cannot_compile, current

# These skip NaN. On a DataFrame they work down each column, as do the others of BY_COLUMN.
SKIPPING = frozenset(["argmax", "argmin", "cumprod", "cumsum", "max", "mean", "min", "prod", "std", "sum", "var"])
BY_COLUMN = SKIPPING | {"all", "any", "take"}
KEEPING = BY_COLUMN | {"argsort", "astype", "clip", "conj", "copy", "dot", "repeat", "round", "squeeze", "transpose"}
# These functions of NumPy's only call the object's own method, and so keep its labels.
DELEGATING = frozenset(["around", "clip", "cumprod", "cumsum", "round"])

Dims = tuple[str, ...] | None  # The names of a DataArray's dimensions, where they are known.


class Label(NamedTuple):
    kind: str
    real: type
    is_by_position: bool  # Whether an integer subscript of a vector is a position.
    dims: Dims = None


def mark(array: Array, label: Label) -> None:
    current().labels[id(array)] = array, label  # The array is kept, so that its id stays its own.


def label_of(value: Any) -> Label | None:
    label: Label | None = current().labels.get(id(value), (None, None))[1]
    return label


def passed_on(result: Any, *operands: Any, dims: Dims = None) -> Any:
    """The result, or each of a tuple of them, labelled as the operands are."""
    if current().labels and type(result) is tuple and any(map(label_of, operands)):
        return tuple(passed_on(each, *operands, dims=dims) for each in result)
    if current().labels and type(result) is Array and result.ndim > 0 and label_of(result) is None:
        labels = [label for each in operands if (label := label_of(each))]
        if labels:
            label = min(labels, key=lambda each: (each.kind != FRAME, each.kind == INDEX, each.is_by_position))
            kind = SERIES if label.kind == FRAME and result.ndim == 1 else label.kind
            mark(result, label._replace(kind=kind, dims=dims if dims and len(dims) == result.ndim else None))
    return result


def paired_dims(*operands: Any) -> Dims:
    """Those of an element-wise result. NumPy pairs the last axes, where xarray goes by their names."""
    known = [label.dims for each in operands if (label := label_of(each)) and label.dims]
    longest = max(known, key=len, default=())
    for dims in known:
        if dims != longest[-len(dims) :]:
            what = f"a {DATA_ARRAY} pairs the dimensions {dims} and {longest} by name"
            raise _refuse(what, "give a reduction keepdims=True, or pair the .values")
    return longest or None


def elementwise(result: Any, *operands: Any) -> Any:
    return passed_on(result, *operands, dims=paired_dims(*operands))


def plain(value: Any) -> Any:
    """The same memory, as `numpy.asarray` gives it."""
    return value if label_of(value) is None else value[...]


def _refuse(what: str, way: str) -> Exception:
    return cannot_compile(f"{what}, but under weft.jit it is a plain array; {way}")


def attribute(array: Array, label: Label, name: str) -> Any:
    if name == "values":
        return plain(array)
    if name == "to_numpy":
        return functools.partial(_to_numpy, array)
    if not hasattr(np.ndarray, name):
        what = "attribute" if hasattr(label.real, name) else "column, coordinate or attribute"
        raise _refuse(f"the {what} {name!r} of a {label.kind} is used", "use it outside the function")
    found = getattr(array, name)
    if name in KEEPING:
        return functools.partial(_call_method, array, label, name, found)
    if name == "T":
        return passed_on(found, array, dims=label.dims and label.dims[::-1])
    return elementwise(found, array) if name in ("real", "imag") else found


def _to_numpy(array: Array, dtype: Any = None, copy: bool = False) -> Any:
    return array.astype(dtype or array.dtype) if copy or array.dtype != (dtype or array.dtype) else plain(array)


def _call_method(array: Array, label: Label, name: str, method: Callable[..., Any], /, *args: Any, **named: Any) -> Any:
    if own := sorted(named.keys() & {"dim", "skipna", "numeric_only", "min_count", "keep_attrs", "lower", "upper"}):
        raise _refuse(f"the option {own[0]!r} of a {label.kind}'s {name}() is used", "use NumPy's options")
    if label.kind in (SERIES, FRAME) and name in ("std", "var") and "ddof" not in named:
        raise _refuse(f"{name}() of a {label.kind} divides by n - 1", f"write {name}(ddof=1), or ddof=0 for NumPy's")
    if label.kind == FRAME and name in BY_COLUMN and "axis" not in named and len(args) <= (name == "take"):
        raise _refuse(f"{name}() of a {label.kind} works on each column", "give axis=0, or axis=None for all elements")
    if label.kind == DATA_ARRAY and name in ("cumsum", "cumprod", "dot") and array.ndim > 1 and "axis" not in named:
        raise _refuse(f"{name}() of a {label.kind} goes by its dimensions", f"use numpy.{name}")
    if name in SKIPPING:
        expect_no_nan(array, label, name)
    result = method(*args, **named)
    if name in ("repeat", "take"):
        return item_of(array, None, result)
    return passed_on(result, array, dims=label.dims and _dims_after(name, label.dims, args, named))


def _dims_after(method: str, dims: tuple[str, ...], args: Sequence[Any], named: Mapping[str, Any]) -> Dims:
    if method in ("dot", "transpose"):
        return dims[::-1] if method == "transpose" and not args else None
    axes = named.get("axis")
    axes = axes if isinstance(axes, tuple) else (axes,)
    if method in ("argsort", "cumprod", "cumsum") or named.get("keepdims") is True or set(map(type, axes)) != {int}:
        return dims
    return tuple(each for k, each in enumerate(dims) if k not in axes and k - len(dims) not in axes)


def expect_no_nan(array: Array, label: Label, name: str) -> None:
    if array.dtype.kind in "fc":
        message = (
            f"{name}() of a {label.kind} skips NaN, but under weft.jit it is a plain array, and this one holds NaN; "
            f"use numpy.nan{name}, or drop the NaN first"
        )
        apply("require", False, ~np.isnan(array).any(), message, [])


def numpy_arguments(name: str | None, args: Sequence[Any]) -> list[Any]:
    """For one of NumPy's functions that is no ufunc. Its reductions call the object's own method, which skips NaN."""
    label = label_of(args[0]) if args else None
    own_name = {"amax": "max", "amin": "min"}.get(name or "", name)
    if label and own_name in SKIPPING:
        expect_no_nan(args[0], label, own_name)
    return [plain(each) for each in args]


def check_subscript(array: Any, key: Any) -> None:
    """Slices and masks go by position in pandas too, as do all of xarray's subscripts but names and paired arrays."""
    label = label_of(array)
    if label is None or label.kind == INDEX:
        return
    entries = key if isinstance(key, tuple) else (key,)
    if isinstance(key, (str, dict)) or (isinstance(key, list) and any(isinstance(each, str) for each in key)):
        raise _refuse(f"a {label.kind} is indexed by {key!r}", "select that outside the function, and pass it in")
    if label.kind == DATA_ARRAY:
        if sum(isinstance(each, list) or getattr(each, "ndim", 0) > 0 for each in entries) > 1:
            raise _refuse(f"a {label.kind} takes every combination of two lists of indices", "index its .values")
        return
    is_mask = isinstance(key, (Array, np.ndarray)) and key.dtype == bool and key.ndim == 1
    if isinstance(key, (slice, tuple)) or key is Ellipsis or is_mask:
        return
    if label.kind == FRAME:
        raise _refuse(f"a subscript of a {label.kind} selects columns", "index its .values by position")
    if not label.is_by_position:
        raise _refuse(f"a subscript of this {label.kind} is a label of its index", "index its .values by position")


def item_of(array: Any, key: Any, item: Any) -> Any:
    """A part of a Series keeps its labels, which are then no longer its positions."""
    label = label_of(array)
    if label is None or type(item) is not Array or item.ndim == 0 or item is array:
        return item
    if label.kind == DATA_ARRAY or not isinstance(key, tuple):
        is_prefix = key is Ellipsis or (isinstance(key, slice) and key.start is None and key.step is None)
        dims = label.dims and _dims_left(label.dims, key if isinstance(key, tuple) else (key,))
        dims = dims if dims and len(dims) == item.ndim else None
        mark(item, label._replace(is_by_position=label.is_by_position and is_prefix, dims=dims))
    return item


def _dims_left(dims: tuple[str, ...], entries: tuple[Any, ...]) -> Dims:
    if any(each is None for each in entries):
        return None
    stay = [isinstance(each, (slice, list)) or getattr(each, "ndim", 0) > 0 for each in entries]
    gap = next((k for k, each in enumerate(entries) if each is Ellipsis), len(entries))
    before, after = stay[:gap], stay[gap + 1 :]
    return tuple(itertools.compress(dims, before + [True] * (len(dims) - len(before + after)) + after))


def check_iteration(array: Any) -> None:
    if (label := label_of(array)) and label.kind == FRAME:
        raise _refuse(f"a loop over a {label.kind} gives its columns' names", "loop over its .values for the rows")


def check_membership(array: Any) -> None:
    if (label := label_of(array)) and label.kind in (SERIES, FRAME):
        raise _refuse(f"`in` looks among the labels of a {label.kind}", "use its .values")
