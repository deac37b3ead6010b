"""Objects of pandas and xarray, which are taken as `numpy.asarray` takes them, and so lose their labels.

Their own operations pair elements by label, and an array's by position. So objects whose labels disagree are refused.
Neither library is imported here: an object of theirs is known by its classes' names.
"""

import functools
import itertools
from collections.abc import Mapping
from typing import Any

import numpy as np

from ._core import InputError

SERIES, FRAME, INDEX, DATA_ARRAY = "pandas.Series", "pandas.DataFrame", "pandas.Index", "xarray.DataArray"


def name_of(kind: type) -> str:
    return f"{kind.__module__.partition('.')[0]}.{kind.__name__}"


@functools.lru_cache(maxsize=256)
def _kind_of_class(kind: type) -> str | None:
    return next((each for each in map(name_of, kind.__mro__) if each in (SERIES, FRAME, INDEX, DATA_ARRAY)), None)


def kind_of(value: Any) -> str | None:
    """Which of those four classes it has, if any."""
    return _kind_of_class(type(value))  # type: ignore[arg-type]


@functools.lru_cache(maxsize=256)
def _extension_named(kind: type) -> str | None:
    """The name of a class of pandas' arrays, as `.values` of a nullable column has, unless it only wraps an ndarray."""
    names = [name_of(each) for each in kind.__mro__]
    is_wrapper = names[0] in ("pandas.PandasArray", "pandas.NumpyExtensionArray")
    return names[0] if "pandas.ExtensionArray" in names and not is_wrapper else None


def expect_plain_types(value: Any) -> None:
    """What NumPy makes of a nullable or a categorical column depends on its values and on the version of pandas."""
    kind = kind_of(value) or _extension_named(type(value))  # type: ignore[arg-type]
    dtypes = [] if kind is None else list(value.dtypes) if kind == FRAME else [value.dtype]
    for place, dtype in enumerate(dtypes):
        if not isinstance(dtype, np.dtype) or dtype.kind not in "biufc":
            what = f"the column {value.columns[place]!r} of a {kind}" if kind == FRAME else f"a {kind}"
            way = ".astype(float)" if kind == DATA_ARRAY else ".to_numpy(float, na_value=numpy.nan)"
            raise InputError(f"{what} has the type {dtype}, which Weft lacks; if it holds numbers, use {way}")
    if kind == FRAME and len({dtype.kind == "b" for dtype in dtypes}) > 1:
        raise InputError(f"a {kind} with both booleans and numbers is an array of objects; use .to_numpy(float)")


def dims_of(value: Any) -> tuple[str, ...] | None:
    return tuple(map(str, value.dims)) if kind_of(value) == DATA_ARRAY else None


def is_labelled_by_position(value: Any) -> bool:
    """Whether no integer is the label of another position: so it is under the default index, words or dates."""
    return kind_of(value) not in (SERIES, FRAME) or all(map(_is_by_position, value.axes))


def _is_by_position(index: Any) -> bool:
    if name_of(type(index)) == "pandas.RangeIndex":
        return bool(index.start == 0 and index.step == 1)
    if index.inferred_type in ("string", "datetime64", "datetime", "date", "timedelta64", "period", "empty"):
        return True
    return index.nlevels == 1 and not index.hasnans and np.array_equal(index, np.arange(len(index)))


def _broadcasts(these: tuple[int, ...], those: tuple[int, ...]) -> bool:
    return all(a == b or 1 in (a, b) for a, b in zip(these[::-1], those[::-1]))


def _differ(these: Any, those: Any) -> bool:
    """Axes that NumPy cannot pair need not agree."""
    return _broadcasts(these.shape, those.shape) and not these.equals(those)


def _pandas_conflict(a: Any, b: Any) -> str | None:
    if a.ndim == b.ndim:
        if a.ndim == 2 and a.shape[1] == b.shape[1] and _differ(a.columns, b.columns):
            return "have different columns"
        return "have different indexes" if _differ(a.index, b.index) else None
    series, frame = (a, b) if a.ndim == 1 else (b, a)
    axes = [each for each in frame.axes if len(each) == len(series)]  # It may go with the rows or with the columns.
    return "have different labels" if axes and not any(series.index.equals(each) for each in axes) else None


def _xarray_conflict(a: Any, b: Any) -> str | None:
    if _broadcasts(a.shape, b.shape) and any(own != other for own, other in zip(a.dims[::-1], b.dims[::-1])):
        return f"have the dimensions {a.dims} and {b.dims}"
    shared = [each for each in a.dims if each in a.indexes and each in b.indexes]
    unlike = [each for each in shared if _differ(a.indexes[each], b.indexes[each])]
    return f"have different coordinates along {unlike[0]!r}" if unlike else None


def expect_aligned(operands: Mapping[str, Any]) -> None:
    """Raises InputError if pandas or xarray would pair the elements of two of these otherwise than NumPy does."""
    kinds = {name: kind for name, value in operands.items() if (kind := kind_of(value)) not in (None, INDEX)}
    for first, second in itertools.combinations(kinds, 2):
        is_xarray = kinds[first] == DATA_ARRAY
        if is_xarray != (kinds[second] == DATA_ARRAY):
            continue
        if conflict := (_xarray_conflict if is_xarray else _pandas_conflict)(operands[first], operands[second]):
            way = "xarray.align and xarray.broadcast" if is_xarray else "their align method"
            raise InputError(
                f"{first} and {second} {conflict}, and Weft pairs elements by position, not by label; "
                f"align them first with {way}, or pass numpy.asarray of each"
            )
