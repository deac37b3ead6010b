"""All that changes an array: assignment to its parts, `+=` and its kin, `out`, and NumPy's functions that write."""

from typing import Any

import numpy as np

from .._array import FUNCTIONS, Array, Operand, Shape, apply, as_array, cast, is_constant, listed
from .._promotion import as_operand, convert, is_weak
from .._tracing import cannot_compile, current, is_tracing, within_library
from .._windows import Reshape, positions_of, through, write, write_at
from .elementwise import where
from .indexing import flatnonzero, index, is_basic, is_whole_mask, take, view_of
from .keywords import check_casting
from .registry import as_they_are
from .views import broadcast_to, ravel, reshape, squeeze


def check_writable(x: Any) -> Array:
    if not isinstance(x, Array):
        raise cannot_compile(f"this {type(x).__name__} was not made under weft.jit, and cannot take traced values")
    if not is_tracing():
        raise TypeError("a Weft array can be changed only under weft.jit")
    if x.is_scalar:
        raise TypeError(f"a number of type {x.dtype} does not support item assignment")
    if not x._is_writable:
        raise ValueError("assignment destination is read-only")
    return x


def fitted(value: Operand, dtype: np.dtype[Any], shape: Shape) -> Array:
    """The value as it is stored: converted, without spare leading axes of length 1, and broadcast."""
    operand = as_operand(value)
    if np.dtype(getattr(operand, "dtype", type(operand))).kind == "c" and dtype.kind not in "cb":
        if is_weak(operand):
            raise TypeError(f"a complex number cannot be put into an array of {dtype}")
        operand = operand.real
    array = convert(operand, dtype)
    return broadcast_to(squeeze(array, range(array.ndim - len(listed(shape)))), shape)


@within_library
def overwrite(x: Array, value: Operand) -> None:
    if value is not x:
        write(x, fitted(value, x.dtype, x.shape))


@within_library
def _assign_at(x: Array, key: Any, value: Operand) -> None:
    mask = key if isinstance(key, Array) and key.dtype == bool and 0 < key.ndim <= x.ndim else None
    shape = getattr(as_operand(value), "shape", ())
    if mask is not None and len(shape) <= x.ndim - mask.ndim:
        # All the chosen rows get the same value, so none need be counted.
        for own, wanted in zip(mask.shape, x.shape):
            message = "IndexError: a boolean index has the length {}, but its axis has {}"
            mask = apply("require", mask, apply("equal", own, wanted), message, [own, wanted])
        chosen = mask[(..., *[None] * (x.ndim - mask.ndim))]
        return overwrite(x, where(chosen, fitted(value, x.dtype, x.shape[mask.ndim :]), x))
    if is_whole_mask(x, key):
        places = flatnonzero(key)
        return overwrite(x, apply("write_at", x, places, fitted(value, x.dtype, places.shape)))
    positions = index(positions_of(x), key)
    write_at(x, positions, fitted(value, x.dtype, positions.shape))


def _assign(x: Array, key: Any, value: Operand) -> None:
    check_writable(x)
    if is_basic(key):
        overwrite(view_of(x, key), value)
    else:
        _assign_at(x, key, value)


def _in_place(x: Array, result: Array, mask: Operand = True, casting: str = "same_kind") -> Array:
    """Stores an operation's result in its `out`."""
    check_casting(result.dtype, check_writable(x).dtype, casting)
    if result.ndim > x.ndim:
        raise ValueError(f"a result of {result.ndim} axes does not fit in an array of {x.ndim}")
    overwrite(x, result if mask is True else where(mask, fitted(result, x.dtype, x.shape), x))
    return x


def _set_shape(x: Array, shape: Shape) -> None:
    if not current().is_own(x._born) or x._born == 0:
        raise cannot_compile("the shape of an argument, or of an array from outside this loop or branch, is assigned")
    view = reshape(x, shape)
    if view.storage is not x.storage:
        raise cannot_compile("the shape of an array that may not be contiguous is assigned; use reshape")
    x._lenses, x._base, x._value = view._lenses, view._base, view._value


class Flat:
    """`x.flat`: the elements in row-major order, whatever the layout."""

    is_flat = True

    def __init__(self, x: Array) -> None:
        self.vector = through(x, Reshape((x.size,)))

    def __getitem__(self, key: Any) -> Array:
        return self.vector[key].copy()

    def __setitem__(self, key: Any, value: Operand) -> None:
        shape = self.vector[key].shape
        self.vector[key] = _repeated(value, shape[0]) if len(shape) == 1 else value

    def __iter__(self) -> Any:
        return iter(self.vector)


def _repeated(values: Operand, count: Any) -> Operand:
    """As many of them as are needed, starting over when they run out."""
    operand = as_operand(values)
    if getattr(operand, "ndim", 0) == 0 or is_constant(operand.size, 1):
        return operand  # type: ignore[no-any-return]
    return take(operand, apply("coordinate", [count], 0, "int64"), mode="wrap")


def copyto(dst: Array, src: Operand, casting: str = "same_kind", where: Operand = True) -> None:
    operand = as_operand(src)
    _in_place(dst, convert(operand, dst.dtype) if is_weak(operand) else operand, where, casting)


def put(a: Array, ind: Operand, v: Operand, mode: str = "raise") -> None:
    places = take(apply("coordinate", [a.size], 0, "int64"), ravel(ind), mode=mode)
    Flat(a).vector[places] = _repeated(v, places.size)


def putmask(a: Array, mask: Operand, values: Operand) -> None:
    flat = Flat(a).vector
    _in_place(flat, fitted(_repeated(values, a.size), a.dtype, flat.shape), ravel(mask))


def place(arr: Array, mask: Operand, vals: Operand) -> None:
    Flat(arr)[ravel(cast(mask, bool))] = vals


def put_along_axis(arr: Array, indices: Operand, values: Operand, axis: int | None) -> None:
    target = Flat(arr).vector if axis is None else arr
    target[FUNCTIONS["<along axis>"](target, as_array(indices), axis or 0)] = values


def fill_diagonal(a: Array, val: Operand, wrap: bool = False) -> None:
    if a.ndim < 2 or wrap:
        raise cannot_compile("fill_diagonal takes an array of two or more axes, and does not wrap")
    count = a.shape[0] if a.ndim > 2 else apply("minimum", *a.shape)
    a[(apply("coordinate", [count], 0, "int64"),) * a.ndim] = _repeated(val, count)


as_they_are(globals(), ["copyto", "fill_diagonal", "place", "put", "put_along_axis", "putmask"])
FUNCTIONS.update({"__setitem__": _assign, "<in place>": _in_place, "<out>": _in_place})
FUNCTIONS.update({"<set shape>": _set_shape, "<flat>": Flat})
