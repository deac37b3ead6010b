"""numpy.linalg, on the language's factorisations. As in NumPy, they work in double precision, and round afterwards."""

import functools
import math
import operator
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .._array import Array, Axis, Operand, apply, apply_many, axes_in, cast, strong
from .._broadcasting import common_shape
from .creation import coordinate, zeros
from .elementwise import where
from .joins import concatenate
from .matrices import eye
from .registry import like_numpy
from .ufuncs import log, maximum, sqrt
from .views import broadcast_to, diagonal, expand_dims, moveaxis


class EighResult(NamedTuple):
    eigenvalues: Array
    eigenvectors: Array


class QRResult(NamedTuple):
    Q: Array
    R: Array


class SlogdetResult(NamedTuple):
    sign: Array
    logabsdet: Array


class SVDResult(NamedTuple):
    U: Array
    S: Array
    Vh: Array


def _inexact(a: Operand) -> Array:
    array = strong(a)
    return array if array.dtype.kind in "fc" else cast(array, np.float64)


def _matrices(a: Operand, is_square: bool = False) -> Array:
    array = _inexact(a)
    if array.ndim < 2:
        raise np.linalg.LinAlgError(f"an array of {array.ndim} axes is not a matrix")
    if not is_square:
        return array
    return apply("require", array, apply("equal", *array.shape[-2:]), "LinAlgError: the matrix is not square", [])


def _rounded(result: Array, *operands: Array) -> Array:
    """To single precision, if all the operands have that."""
    is_single = all(np.finfo(each.dtype).bits == 32 for each in operands)
    return cast(result, np.complex64 if result.dtype.kind == "c" else np.float32) if is_single else result


def _adjoint(a: Array) -> Array:
    return a.swapaxes(-1, -2).conj()


def solve(a: Operand, b: Operand) -> Array:
    matrices, sides = _matrices(a, is_square=True), _inexact(b)
    if sides.ndim == 1:
        return solve(matrices, sides[:, None])[..., 0]
    stacks = common_shape([each[..., :0, :0] for each in (matrices, sides)])[:-2]
    operands = [broadcast_to(each, [*stacks, *each.shape[-2:]]) for each in (matrices, sides)]
    return _rounded(apply("solve", *operands), matrices, sides)


def inv(a: Operand) -> Array:
    matrices = _matrices(a, is_square=True)
    return solve(matrices, eye(matrices.shape[-1], dtype=matrices.dtype))


def cholesky(a: Operand, /, *, upper: bool = False) -> Array:
    matrices = _matrices(a, is_square=True)
    return _adjoint(cholesky(_adjoint(matrices))) if upper else _rounded(apply("cholesky", matrices), matrices)


def _pivots(matrices: Array) -> tuple[Array, Array]:
    """The diagonal of U, and the sign of the permutation."""
    factors, swaps = apply_many("lu", matrices)
    return diagonal(factors, 0, -2, -1), 1 - 2 * ((swaps != coordinate(swaps.shape, -1)).sum(-1) & 1)


def _product_of_units(units: Array) -> Array:
    if units.dtype.kind != "c":
        return units.prod(-1)
    return apply("exp", 1j * apply("angle", units).sum(-1)) * (units != 0).all(-1)


def slogdet(a: Operand) -> SlogdetResult:
    matrices = _matrices(a, is_square=True)
    pivots, parity = _pivots(matrices)
    sign = parity * _product_of_units(where(pivots == 0, 0, pivots / abs(pivots)))
    return SlogdetResult(_rounded(sign + 0, matrices), _rounded(log(abs(pivots)).sum(-1), matrices))


def det(a: Operand) -> Array:
    matrices = _matrices(a, is_square=True)
    sign, logarithm = slogdet(cast(matrices, np.promote_types(matrices.dtype, np.float64)))
    return _rounded(sign * apply("exp", logarithm), matrices)


def qr(a: Operand, mode: str = "reduced") -> Any:
    matrices = _matrices(a)
    *stacks, m, n = matrices.shape
    if mode not in ("reduced", "complete", "r"):
        raise ValueError(f"qr: the mode must be 'reduced', 'complete' or 'r', not {mode!r}")
    # Columns of zeros add no reflection, but make Q square.
    wide = concatenate([matrices, zeros([*stacks, m, maximum(m - n, 0)], bool)], -1) if mode == "complete" else matrices
    q, r = (_rounded(each, matrices) for each in apply_many("qr", wide))
    return r if mode == "r" else QRResult(q, r[..., slice(n)] if mode == "complete" else r)


def _lower(a: Operand, side: str) -> Array:
    matrices = _matrices(a, is_square=True)
    return matrices if side.upper() == "L" else _adjoint(matrices)


def eigh(a: Operand, UPLO: str = "L") -> EighResult:
    matrices = _lower(a, UPLO)
    return EighResult(*(_rounded(each, matrices) for each in apply_many("eigh", matrices)))


def eigvalsh(a: Operand, UPLO: str = "L") -> Array:
    matrices = _lower(a, UPLO)
    return _rounded(apply("eigvalsh", matrices), matrices)


def svdvals(x: Operand, /) -> Array:
    return _rounded(apply("singular_values", _matrices(x)), _matrices(x))


def svd(a: Operand, full_matrices: bool = True, compute_uv: bool = True, hermitian: bool = False) -> Any:
    matrices = _matrices(a)
    if not compute_uv:
        return svdvals(matrices)
    return SVDResult(*(_rounded(each, matrices) for each in apply_many("svd", matrices, int(full_matrices))))


def _counts(values: Array, cutoff: Any) -> Array:
    """Which singular values are not negligible beside the largest."""
    largest: Array = values.max(-1, keepdims=True, initial=0)
    return values > cutoff * largest  # type: ignore[no-any-return]


def _default_cutoff(matrices: Array, dtype: np.dtype[Any]) -> Array:
    return maximum(*matrices.shape[-2:]) * float(np.finfo(dtype).eps)


def pinv(a: Operand, rcond: Any = 1e-15, hermitian: bool = False) -> Array:
    u, values, vh = svd(a, full_matrices=False)
    return _adjoint(vh) @ (where(_counts(values, rcond), 1 / values, 0)[..., None] * _adjoint(u))


def lstsq(a: Operand, b: Operand, rcond: Any = None) -> tuple[Array, ...]:
    matrix, given = _matrices(a), _inexact(b)
    sides = given[:, None] if given.ndim == 1 else given
    u, values, vh = apply_many("svd", matrix, 0)
    cutoff = _default_cutoff(matrix, values.dtype) if rcond is None else where(strong(rcond) < 0, 2.0**-53, rcond)
    counts = _counts(values, cutoff)
    x = _adjoint(vh) @ (where(counts, 1 / values, 0)[:, None] * (_adjoint(u) @ sides))
    rank, (m, n) = counts.sum(), matrix.shape
    residuals = (abs(sides - matrix @ x) ** 2).sum(0)[slice(((rank == n) & (m > n)) * sides.shape[1])]
    x, residuals, values = (_rounded(each, matrix, given) for each in (x, residuals, values))
    return x[:, 0] if given.ndim == 1 else x, residuals, cast(rank, np.int32), values


def matrix_rank(A: Operand, tol: Any = None, hermitian: bool = False) -> Array:
    values = svdvals(A)
    counts: Array = _counts(values, _default_cutoff(strong(A), values.dtype)) if tol is None else values > tol
    return counts.sum(-1)


def _vector_norm(sizes: Array, order: Any, axes: Sequence[int]) -> Array:
    if order is None or order == 2:
        return sqrt((sizes * sizes).sum(axes))
    if order in (math.inf, -math.inf):
        return sizes.max(axes, initial=0) if order > 0 else sizes.min(axes)
    if order in (0, 1):
        return (sizes if order else cast(sizes != 0, sizes.dtype)).sum(axes)
    return (sizes**order).sum(axes) ** (1 / order)  # type: ignore[no-any-return]


def _matrix_norm(matrices: Array, order: Any) -> Array:
    if order in ("nuc", 2, -2):
        values = svdvals(matrices)
        return values.sum(-1) if order == "nuc" else values[..., 0 if order > 0 else -1]
    if order not in (1, -1, math.inf, -math.inf):
        raise ValueError(f"norm: {order!r} is not an order for matrices")
    sums = abs(matrices).sum(-2 if abs(order) == 1 else -1)
    return sums.max(-1) if order > 0 else sums.min(-1)


def norm(x: Operand, ord: Any = None, axis: Axis = None, keepdims: bool = False) -> Array:
    array = _inexact(x)
    axes = axes_in(array, axis)
    if ord is None or (len(axes) == 2 and ord in ("fro", "f")) or len(axes) == 1:
        result = _vector_norm(abs(array), ord if len(axes) == 1 else None, axes)
    elif len(axes) == 2:
        result = _matrix_norm(moveaxis(array, axes, (-2, -1)), ord)
    else:
        raise ValueError("norm: an order needs one axis or two")
    return expand_dims(result, axes) if keepdims else result


def cond(x: Operand, p: Any = None) -> Array:
    if p is None or p in (2, -2):
        values = svdvals(x)
        return values[..., -1] / values[..., 0] if p == -2 else values[..., 0] / values[..., -1]
    return norm(x, p, (-2, -1)) * norm(inv(x), p, (-2, -1))


def matrix_power(a: Operand, n: int) -> Array:
    exponent = operator.index(n)
    if exponent < 0:
        return matrix_power(inv(a), -exponent)
    matrices = strong(a)
    if exponent <= 1:
        return matrices if exponent else broadcast_to(eye(matrices.shape[-1], dtype=matrices.dtype), matrices.shape)
    half = matrix_power(matrices, exponent // 2)
    return half @ half @ matrices if exponent % 2 else half @ half


def multi_dot(arrays: Sequence[Operand]) -> Array:
    return functools.reduce(Array.dot, map(strong, arrays))


like_numpy(globals(), ["cholesky", "cond", "det", "eigh", "eigvalsh", "inv", "lstsq", "matrix_power"], "linalg.")
like_numpy(
    globals(), ["matrix_rank", "multi_dot", "norm", "pinv", "qr", "slogdet", "solve", "svd", "svdvals"], "linalg."
)
