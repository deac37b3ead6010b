"""Diagonals and triangles."""

import operator

import numpy as np
from numpy.typing import DTypeLike

from .._array import FUNCTIONS, Array, Length, Operand, apply, as_array, cast, strong
from .creation import coordinate
from .indexing import nonzero
from .registry import Out, as_they_are, like_numpy
from .views import diagonal, ravel


def _columns_less_rows(rows: Length, columns: Length | None) -> Array:
    shape = [rows, rows if columns is None else columns]
    return coordinate(shape, 1) - coordinate(shape, 0)


def eye(N: Length, M: Length | None = None, k: Length = 0, dtype: DTypeLike = float, order: str = "C") -> Array:
    return cast(_columns_less_rows(N, M) == k, dtype)


def identity(n: Length, dtype: DTypeLike = None) -> Array:
    return eye(n, dtype=dtype)


def tri(N: Length, M: Length | None = None, k: Length = 0, dtype: DTypeLike = float) -> Array:
    return cast(_columns_less_rows(N, M) <= k, dtype)


def tril(m: Operand, k: Length = 0) -> Array:
    array = strong(m)
    return apply("where", tri(array.shape[-2:][0], array.shape[-1], k, bool), array, cast(0, array.dtype))


def triu(m: Operand, k: Length = 0) -> Array:
    array = strong(m)
    return apply("where", tri(array.shape[-2:][0], array.shape[-1], k - 1, bool), cast(0, array.dtype), array)


def tril_indices(n: Length, k: Length = 0, m: Length | None = None) -> tuple[Array, ...]:
    return nonzero(tri(n, m, k, bool))


def triu_indices(n: Length, k: Length = 0, m: Length | None = None) -> tuple[Array, ...]:
    return nonzero(~tri(n, m, k - 1, bool))


def diag_indices(n: Length, ndim: int = 2) -> tuple[Array, ...]:
    return (coordinate(n, 0),) * ndim


def diagflat(v: Operand, k: int = 0) -> Array:
    vector, offset = ravel(strong(v)), operator.index(k)
    side = vector.size + abs(offset)
    entries = apply("take", vector, coordinate([side, side], 0 if offset >= 0 else 1), 0, "zero")
    return apply("where", eye(side, k=offset, dtype=bool), entries, cast(0, vector.dtype))


def diag(v: Operand, k: int = 0) -> Array:
    if as_array(v).ndim not in (1, 2):
        raise ValueError("diag: the input must have one or two axes")
    return diagflat(v, k) if as_array(v).ndim == 1 else diagonal(v, k)


def trace(
    a: Operand, offset: int = 0, axis1: int = 0, axis2: int = 1, dtype: DTypeLike = None, out: Out = None
) -> Array:
    return diagonal(a, offset, axis1, axis2).sum(-1, dtype)


def vander(x: Operand, N: Length | None = None, increasing: bool = False) -> Array:
    column = strong(x)[:, None]
    powers = coordinate(column.size if N is None else N, 0)
    wide = np.promote_types(column.dtype, int)
    return cast(column, wide) ** cast(powers if increasing else powers[::-1], wide)


like_numpy(globals(), ["diag_indices", "diagflat", "eye", "identity", "trace", "tri", "tril", "tril_indices", "triu"])
like_numpy(globals(), ["triu_indices", "vander"])
as_they_are(globals(), ["diag"])
FUNCTIONS["diag_indices_from"] = lambda arr: diag_indices(arr.shape[0], arr.ndim)
FUNCTIONS["tril_indices_from"] = lambda arr, k=0: tril_indices(arr.shape[0], k, arr.shape[1])
FUNCTIONS["triu_indices_from"] = lambda arr, k=0: triu_indices(arr.shape[0], k, arr.shape[1])
