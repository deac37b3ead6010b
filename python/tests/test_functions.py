"""NumPy's and SciPy's functions under `jit`. Each case is a function of a vector x, a matrix a and integers k."""

import numpy as np
import pytest
from comparing import DEVICES, HAS_NUMPY_2, like_numpy
from numpy import fft, linalg
from numpy.lib.stride_tricks import sliding_window_view
from scipy import special

import weft

trapezoid = np.trapezoid if HAS_NUMPY_2 else np.trapz


def with_gaps(a):
    return np.where(a > 0.8, np.nan, a)


def spd(a):
    return a.T @ a + np.eye(a.shape[1])


CASES = {
    "makers": lambda x, a, k: (
        np.empty_like(x).shape,
        np.eye(len(x), 4, 1),
        np.identity(3, int),
        np.tri(4, len(x), -1),
    ),
    "grids": lambda x, a, k: (
        *np.meshgrid(x, k),
        *np.meshgrid(x, k, a[0], indexing="ij", sparse=True),
        np.indices(a.shape),
    ),
    "mgrid": lambda x, a, k: (
        np.mgrid[: len(x), 1:3],
        np.mgrid[0:1:5j, -1:1:0.5],
        *np.ogrid[:3, : len(k)],
        np.mgrid[2:9:3],
    ),
    "r_": lambda x, a, k: (np.r_[0, x, 1:4], np.c_[x, x * 2], np.r_[a, a], a[np.ix_(k[:3], [0, 2])]),
    "spaces": lambda x, a, k: (
        np.logspace(0, x[0], 7),
        np.geomspace(1, 9 + x[0], len(k)),
        np.hanning(len(x)),
        np.blackman(len(k)),
    ),
    "fromfunction": lambda x, a, k: np.fromfunction(lambda i, j: i * x[0] + j, a.shape),
    "repeat": lambda x, a, k: (
        np.repeat(x, 3),
        a.repeat(2, 1),
        np.repeat(k, k),
        np.repeat(a[:2], [2, 0], 0),
        np.repeat(x[0], 2),
    ),
    "tile": lambda x, a, k: (np.tile(x, 2), np.tile(x, (2, 3)), np.tile(a, 2)),
    "stacks": lambda x, a, k: (
        np.vstack([x, x]),
        np.hstack([a, a]),
        np.dstack([a, a]),
        np.column_stack([x, x]),
        np.hstack([1, x]),
    ),
    "block": lambda x, a, k: (
        np.block([[a, a], [a, a * 0]]),
        np.append(x, 1),
        np.append(a, a[:1], 0),
        np.ediff1d(x, 5),
    ),
    "delete": lambda x, a, k: (
        np.delete(x, -2),
        np.delete(a, [0, 2], 1),
        np.delete(x, slice(0, 9, 2)),
        np.insert(x, 2, [7, 8]),
        np.insert(a, 1, 5, 1),
    ),
    "split": lambda x, a, k: (*np.split(x, [2, 5]), *np.array_split(x, 4), *np.hsplit(a, [1]), *np.vsplit(a, [3])),
    "pad": lambda x, a, k: [
        # NumPy 1.24 wraps wrongly where a margin is longer than the axis.
        np.pad(a, ((2, 9), (7, 0)) if HAS_NUMPY_2 or mode != "wrap" else 2, mode)
        for mode in ("constant", "edge", "wrap", "reflect", "symmetric")
    ],
    "pad with values": lambda x, a, k: (np.pad(x, 2, constant_values=(1, -1)), np.pad(a, (1, 2), constant_values=7)),
    "triangles": lambda x, a, k: (
        np.triu(a, 1),
        np.tril(a),
        np.diag(x, 1),
        np.diag(a, -1),
        np.trace(a),
        a[np.triu_indices(4, 1)],
    ),
    "turns": lambda x, a, k: (
        np.rot90(a),
        np.rot90(a, 2),
        np.rot90(a, -1),
        np.fliplr(a),
        np.flipud(a),
        np.atleast_3d(x),
        np.atleast_2d(x),
    ),
    "windows": lambda x, a, k: (
        sliding_window_view(x, 4).mean(1),
        sliding_window_view(a, (2, 3)),
        sliding_window_view(a, 2, axis=0),
    ),
    "gradient": lambda x, a, k: (
        np.gradient(x, 0.5),
        *np.gradient(a),
        np.gradient(k, edge_order=2),
        np.gradient(x, np.cumsum(x**2 + 1), edge_order=2),
    ),
    "trapezoid": lambda x, a, k: (trapezoid(x), trapezoid(a, dx=0.1, axis=0), trapezoid(x, x**2), np.unwrap(x * 9)),
    "interp": lambda x, a, k: (
        np.interp(a, np.sort(x), x**2),
        np.interp(x, [0, 1], [5, 6], -1, -2),
        np.interp(x * 9, k / 2 + a.ravel()[: len(k)] / 9, k, period=4),
    ),
    "searchsorted": lambda x, a, k: (
        np.searchsorted(np.sort(k), k),
        np.sort(k).searchsorted(k, "right"),
        np.searchsorted(np.sort(with_gaps(x)), with_gaps(a)),
        np.searchsorted(x, 0.2, sorter=x.argsort()),
    ),
    "digitize": lambda x, a, k: (
        np.digitize(k, [1, 2, 4]),
        np.digitize(k, [1, 2, 4], True),
        np.digitize(k, [4, 2, 1]),
        np.digitize(k, [4, 2, 1], True),
    ),
    "histogram": lambda x, a, k: (
        *np.histogram(a),
        *np.histogram(k, 4),
        *np.histogram(x, 5, (0, 1), weights=x),
        *np.histogram(x, [-1, 0, 0.5, 3], density=True),
        *np.histogram(x[:1]),
    ),
    "histogram2d": lambda x, a, k: (*np.histogram2d(x, x**2, (3, 4)), np.histogramdd(a[:, :3], 2, density=True)[0]),
    "bincount": lambda x, a, k: (np.bincount(k), np.bincount(k, k * 0.5, 20), np.bincount(k[:0])),
    "unique": lambda x, a, k: (
        *np.unique(k, True, True, True),
        np.unique(with_gaps(a)),
        np.unique((a > 0)[:, :2] * 1, axis=0),
        np.unique(k[:0]),
    ),
    "sets": lambda x, a, k: (
        np.isin(k, [1, 3]),
        np.union1d(k, [9]),
        np.intersect1d(k, k[:3] + 1),
        np.setdiff1d(k, [2]),
        np.lexsort((a.ravel()[: len(k)], k)),
    ),
    "percentile": lambda x, a, k: (
        np.percentile(x, 30),
        np.percentile(a, [0, 25, 100], 0),
        np.quantile(k, 0.4, keepdims=True),
        np.quantile(with_gaps(a), 0.5, 1),
        np.percentile(x.astype("f4" if HAS_NUMPY_2 else "f8"), 9),
    ),
    "quantile methods": lambda x, a, k: [
        np.quantile(k, [0.1, 0.55], method=each) for each in ("lower", "higher", "nearest", "midpoint")
    ],
    "nan sums": lambda x, a, k: [
        each(with_gaps(a), axis=0)
        for each in (np.nansum, np.nanprod, np.nanmean, np.nanstd, np.nanvar, np.nancumsum, np.nancumprod)
    ],
    "nan order": lambda x, a, k: (
        *[each(with_gaps(a), axis=0) for each in (np.nanmin, np.nanmax, np.nanargmin, np.nanargmax, np.nanmedian)],
        np.nanpercentile(with_gaps(a), [10, 90], 1),
        np.nanmax(x + np.nan),
    ),
    "averages": lambda x, a, k: (
        np.average(x),
        *np.average(a, 1, a[0] ** 2, True),
        np.average(k, weights=k),
        np.ptp(a, 0),
    ),
    "cov": lambda x, a, k: (
        np.cov(a),
        np.cov(a, rowvar=False, ddof=0),
        np.cov(x),
        np.cov(x, x**2),
        np.cov(a, aweights=a[0] ** 2),
        np.corrcoef(a),
        np.corrcoef(x, x**3),
    ),
    "cumprod": lambda x, a, k: (
        np.cumprod(x),
        a.cumprod(0),
        np.cumprod(k.astype("i1") + 1),
        np.multiply.reduce(x + 1j),
    ),
    "convolve": lambda x, a, k: [
        f(*pair, mode)
        for f in (np.convolve, np.correlate)
        for pair in ((x, a[0]), (a[0, :4], x + 1j), (k, a[0]), (abs(x) + 1, np.array([1, np.inf, 2])))
        for mode in ("full", "same", "valid")
    ],
    "polynomials": lambda x, a, k: (
        np.polyval(a[0], x),
        np.polyval([1, 2], k),
        np.polyder(x, 2),
        np.polyfit(x, x**3, 2),
        np.vander(x, 3),
    ),
    "einsum": lambda x, a, k: (
        np.einsum("ij,kj", a, a),
        np.einsum("ii", a[:5]),
        np.einsum("ij,ik,kl->jl", a, a, a[:5]),
        np.einsum("...j,j", a, a[0]),
        np.einsum("i,j->ji", x, k),
        np.einsum(a, [0, 1], [1]),
    ),
    "batched einsum": lambda x, a, k: (
        np.einsum("bij,bjk->bik", a[:, :, None] * x[:3], a[:, None] * x[:3, None]),
        np.einsum("ij,ij->i", a, a),
        np.einsum("ij,kj->ik", a > 0, a > 1),
    ),
    "products": lambda x, a, k: (
        np.tensordot(a, a, (0, 0)),
        np.tensordot(a, a),
        np.tensordot(x, k, 0),
        np.inner(a, a),
        np.vdot(x + 1j, x),
        np.kron(a[:2], a[:3, :2]),
        np.cross(a[:, :3], x[:3]),
        (a + 1j) @ a.T,
        k[:4].reshape(2, 2) @ k[:4].reshape(2, 2),
    ),
    "fft": lambda x, a, k: (
        fft.rfft(x),
        fft.irfft(x + 1j),
        fft.irfft(x, 7, norm="ortho"),
        fft.hfft(x),
        fft.ihfft(x),
        fft.fftfreq(len(x), 0.1),
        fft.rfftfreq(len(k)),
    ),
    "fftn": lambda x, a, k: (
        fft.fft2(a),
        fft.ifftn(a, (4, 9), (0, 1)),
        fft.rfft2(a),
        fft.irfft2(fft.rfftn(a), a.shape),
        fft.fftshift(a),
        fft.ifftshift(a, 0),
    ),
    "norm": lambda x, a, k: (
        [linalg.norm(x, p) for p in (None, 0, 1, 3, np.inf, -np.inf)]
        + [linalg.norm(a, p) for p in ("fro", "nuc", 1, -2, 2, np.inf)]
        + [linalg.norm(a + 1j, axis=0, keepdims=True), linalg.norm(k)]
    ),
    "solve": lambda x, a, k: (
        linalg.solve(spd(a), a[0]),
        linalg.solve(spd(a) + 1j, a.T),
        linalg.inv(np.stack([spd(a), a[:5]])),
        linalg.inv(spd(a).astype("f4")),
    ),
    "det": lambda x, a, k: (
        linalg.det(a[:5]),
        *linalg.slogdet(-a[:5]),
        linalg.det(a[:5] + 1j * a[1:6]),
        linalg.det(a[:5] * 0),
        linalg.det(a[:0, :0]),
    ),
    "cholesky": lambda x, a, k: (
        linalg.cholesky(spd(a)),
        linalg.matrix_power(spd(a), -3),
        linalg.multi_dot([a, a.T, a]),
        linalg.cond(a),
        linalg.matrix_rank(a @ a.T),
    ),
    "qr": lambda x, a, k: (
        *linalg.qr(a),
        *linalg.qr(a.T + 1j),
        linalg.qr(a, "complete")[1],
        linalg.qr(a, "complete")[0].shape,
        linalg.qr(a, "r"),
    ),
    "eigh": lambda x, a, k: (
        linalg.eigh(spd(a))[0],
        abs(linalg.eigh(a[:5], "U")[1]),
        linalg.eigvalsh(a[:5] + 1j * a[1:6]),
    ),
    "svd": lambda x, a, k: (
        *[abs(each) for each in linalg.svd(a, False)],
        linalg.svd(a)[0].shape,
        linalg.svd(a + 1j, compute_uv=False),
        linalg.pinv(a),
    ),
    "lstsq": lambda x, a, k: (*linalg.lstsq(a, a[:, 0] ** 2, None), *linalg.lstsq(a.T, a.T[:, :2], rcond=1e-9)),
    "ufunc methods": lambda x, a, k: (
        np.subtract.outer(x, k),
        np.add.reduce(k.astype("i1")),
        np.maximum.accumulate(a, 1),
        np.bitwise_xor.reduce(k),
        np.subtract.accumulate(x),
        np.hypot.reduce(a, 1),
        np.add.reduceat(x, [0, 4, 2, 9]),
        np.logical_or.reduce(a > 1),
    ),
    "more ufuncs": lambda x, a, k: (
        np.arcsinh(x * 9),
        np.arccosh(x**2 + 1),
        np.arctanh(x / 9),
        np.radians(k),
        np.logaddexp(x, 1),
        np.heaviside(k - 2, 0.5),
        np.gcd(k, 12),
        np.lcm(k, 4),
        np.signbit(x),
        *np.modf(x * 3),
        np.ldexp(x, 3),
        np.sinc(k / 2),
    ),
    "complex angles": lambda x, a, k: [
        each(x + 1j * x[::-1]) for each in (np.sin, np.cos, np.tan, np.sinh, np.cosh, np.tanh)
    ],
    "tests": lambda x, a, k: (
        np.isclose(x, x.round(5)),
        np.allclose(x, x + 1e-12),
        np.array_equal(x, x[1:]),
        np.array_equal(k, k * 1.0),
        np.nan_to_num(with_gaps(x) / (x > 0)),
    ),
    "choices": lambda x, a, k: (
        np.select([x < 0, x < 1], [x, 5], -1),
        np.choose(k % 2, [k, -1.5]),
        np.take_along_axis(a, a.argsort(1), 1),
        np.argwhere(a > 1),
        np.extract(x > 0, x),
        *np.unravel_index(a.argmax(), a.shape),
    ),
    "partition": lambda x, a, k: (
        np.partition(x, 3)[3],
        np.sort(np.argpartition(x, 3)[:3]),
        np.apply_along_axis(lambda row: row[:2] - row.mean(), 0, a),
    ),
    "gamma": lambda x, a, k: (
        special.gamma(x * 5),
        special.gamma(k + 1),
        special.gammaln(a * 30),
        special.digamma(a * 9),
        special.beta(k + 1, 2.5),
        special.betaln(k + 1, 40),
    ),
    "error functions": lambda x, a, k: (
        special.erf(x),
        np.log(special.erfc(a * 7)),
        special.erfcx(x**2 * 9),
        special.ndtr(x),
        special.erfinv(np.tanh(a * 2)),
        special.ndtri(special.expit(a * 9)),
    ),
    "entropies": lambda x, a, k: (
        special.logit(special.expit(x)),
        special.xlogy(k, k),
        special.entr(k / 9),
        special.logsumexp(a * 500, 1),
        special.softmax(a, 0),
        special.log_softmax(x),
    ),
    "bessel": lambda x, a, k: (
        special.j0(a * 25),
        special.j1(a * 25),
        special.i0e(a * 25),
        special.i1e(a * 25),
        special.i0(x),
        special.i1(x.astype("f4")),
    ),
}


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("name", CASES)
def test_a_function_gives_what_numpys_does(name, device):
    rng, compiled = np.random.default_rng(5), None
    for n, m, count in (21, 18, 30), (25, 19, 33), (10, 7, 12):
        arguments = rng.normal(size=n), rng.normal(size=(m, 5)), rng.integers(0, 6, count)
        compiled = like_numpy(CASES[name], *arguments, device=device, compiled=compiled)


@pytest.mark.parametrize(
    "function, error, words",
    [
        (lambda a: linalg.inv(a), linalg.LinAlgError, "the matrix is singular"),
        (lambda a: linalg.cholesky(-a), linalg.LinAlgError, "not positive definite"),
        (lambda a: linalg.svd(a * np.nan), linalg.LinAlgError, "did not converge"),
        (lambda a: linalg.solve(a[1:], a), linalg.LinAlgError, "not square"),
        (lambda a: np.bincount(-a[0].astype(int)), ValueError, "an element is negative"),
        (lambda a: np.histogram(a * np.nan), ValueError, "a finite range"),
        (lambda a: np.percentile(a, 101), ValueError, "a quantile is out of range"),
        (lambda a: np.einsum("ij,jk->il", a, a), ValueError, "does not suit"),
        (lambda a: linalg.eig(a), weft.CompileError, "line .*no counterpart of numpy.linalg.eig"),
        (lambda a: np.pad(a, 1, "median"), weft.CompileError, "in the mode 'median'"),
        (lambda a: np.polyfit(a[0], a[0], 1, cov=True), weft.CompileError, "unexpected keyword argument 'cov'"),
    ],
)
def test_errors(function, error, words):
    with pytest.raises(error, match=words):
        weft.jit(function)(np.ones((20, 20)))


def test_a_function_that_weft_lacks_works_on_constants():
    def integral(x, count):
        nodes, weights = np.polynomial.legendre.leggauss(count)
        return np.exp(x[:, None] * nodes) @ weights + special.comb(5, 2) + np.roots(np.arange(1.0, 3.0))[0]

    compiled = like_numpy(integral, np.linspace(0, 1, 30), 4)
    like_numpy(integral, np.linspace(0, 1, 30), 5, compiled=compiled)
