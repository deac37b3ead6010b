"""Both modes against central differences of the plain NumPy function, and the ways to ask for them."""

import collections
import dataclasses
import json
import math
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy import optimize, special

import weft

rng = np.random.default_rng(0)
W = rng.standard_normal((40, 40))
AT = np.linspace(0, 10, 200)
PLACES = rng.integers(0, 40, 90)


def differences(function, x, step=1e-6):
    steps = step * np.eye(x.size).reshape(-1, *x.shape)
    return np.array([function(x + h) - function(x - h) for h in steps]).reshape(x.shape) / (2 * step)


def mixed(y):
    """One number, to which each element matters in its own way."""
    y = np.ravel(y)
    return np.sum(np.sin(y + np.arange(y.size)))


def check(function, x, plain=None, tolerance=1e-6):
    want = differences(plain or function, x)
    allowed = tolerance * (1 + np.abs(want).max())
    direction = np.cos(np.arange(x.size)).reshape(x.shape)

    @weft.jit
    def both(x, direction):
        return weft.grad(function)(x), weft.jvp(function, (x,), (direction,))[1]

    gradient, slope = both(x, direction)
    np.testing.assert_allclose(gradient, want, atol=allowed)
    np.testing.assert_allclose(slope, np.vdot(gradient, direction), atol=allowed)


def assigned(x):
    y = x.copy()
    y[3:30:2] = x[:14] ** 2
    y[[1, 5, 1]] = x[7:10]
    y[x > 1.7] *= 3
    y[-1] += y[0]
    np.add.at(y, PLACES, np.sin(x[PLACES]))
    np.maximum.at(y, PLACES[:40], 2 * x)
    return y


def recurrence(x):
    y, total = np.ones(len(x)), 0.0
    for i in range(1, len(x)):
        y[i] = np.sin(y[i - 1] * x[i]) + total
        total += 0.01 * y[i]
    return y


def relaxation(x):
    u = x.copy()
    for _ in range(12):
        for i in range(1, u.shape[0] - 1):
            for j in range(1, u.shape[1] - 1):
                u[i, j] = np.tanh(u[i - 1, j] + u[i + 1, j] - u[i, j - 1] * u[i, j + 1])
    return u


def recorded_wave(speed):
    u, before = np.exp(-((AT - 5) ** 2)), np.exp(-((AT - 5) ** 2))
    trace = []
    for _ in range(120):
        before[1:-1] = 2 * u[1:-1] - before[1:-1] + 0.2 * speed[1:-1] * (u[2:] - 2 * u[1:-1] + u[:-2])
        u, before = before, u
        trace.append(u[70])
    return np.array(trace)


def newton(x):
    root, errors = x + 1, []
    while np.abs(root * root - x).max() > 1e-13:
        root = (root + x / root) / 2
        errors.append(root[0])
    return root + np.sum(np.array(errors)[:3])


def shrinking(x):
    while len(x) > 3 and x.sum() > 0:
        x = np.sin(x[1:] * x[:-1])[::2] + 1
    return x


def branching(x):
    total = 0.0
    for value in x:
        if value > 1.6:
            continue
        total = total * 0.9 + (math.exp(value) if total < 20 else value**2)
        if total > 25:
            return total * x
    return -x * total


def substitution(a):
    x = a[0].copy()
    for i in range(len(x)):
        x[i] = (x[i] - 0.1 * a[i, :i] @ x[:i]) / a[i, i]
    return x


def positive(a):
    return a @ a.T + np.eye(len(a))


def of_svd(a):
    u, s, vh = np.linalg.svd(a, full_matrices=False)
    return u * np.sqrt(s) @ vh


def complex_of(a):
    return a[0] + 1j * a[1]


CASES = {
    "broadcasts": (lambda x: x[:, None, 0] * x[None, 1, :] + x.sum(0) / x[2, 3] + x.mean(1, keepdims=True), (20, 18)),
    "views": (lambda x: x.T[::-2, 1:].reshape(-1)[5:] * x.ravel()[3], (20, 18)),
    "reshapes": (lambda x: x.reshape(6, 1, 20, 3).transpose(2, 0, 3, 1).reshape(40, 9), (20, 18)),
    "diagonals": (lambda x: np.diagonal(x) * np.trace(x) + np.diag(x[0]) + np.triu(x), (18, 18)),
    "joins": (lambda x: np.concatenate([x[:5], np.stack([x, x * x], 1).ravel(), np.tile(x, 2), x.repeat(3)]), 40),
    "pads": (lambda x: [np.pad(x, 3, mode) for mode in ("edge", "wrap", "reflect", "constant")], (18, 5)),
    "rolls": (lambda x: np.roll(x, 3, 0) * np.roll(x, -7, 1) + np.gradient(x)[0], (18, 20)),
    "windows": (lambda x: np.lib.stride_tricks.sliding_window_view(x, 5).std(1) * np.convolve(x, x[:5], "valid"), 40),
    "gathers": (lambda x: x[PLACES] * np.interp(x[0] * AT[:90], np.arange(40), x) + x[np.argmax(x)], 40),
    "masks": (lambda x: np.sum(x[x > 1.5] ** 2) + np.bincount(PLACES[:40], x, 40), 40),
    "reductions": (lambda x: x.max(0) * x.min() + np.prod(x / 1.5, 0) + x.var(0) + np.median(x, 0), (20, 18)),
    "scans": (lambda x: np.cumsum(x, 0) / 9 + np.maximum.accumulate(x, 1) + np.cumprod(x / 1.5, 1), (20, 18)),
    "sorts": (lambda x: np.sort(x, 0) + np.percentile(x, 30), (20, 18)),
    "transforms": (lambda x: np.fft.irfft(np.fft.rfft(x) ** 2, axis=0).sum() / 99 + np.fft.ifft2(x).imag, (6, 18)),
    "products": (
        lambda x: x @ W @ x.T / 40 + np.einsum("ij,kj->i", x, x) / 99 + np.einsum("ii,ik", x[:, :18], x)[0],
        (18, 40),
    ),
    "complex": (lambda x: np.abs(np.sqrt(complex_of(x)) / np.exp(complex_of(x)) + np.log(complex_of(x))), (2, 20)),
    "solve": (lambda a: np.linalg.solve(positive(a), a[:, :2]) + np.linalg.inv(positive(a))[0, 1], (5, 5)),
    "complex solve": (lambda a: np.linalg.solve(complex_of(a) + 3 * np.eye(4), complex_of(a).T).imag, (2, 4, 4)),
    "determinants": (lambda a: np.linalg.det(a) + np.linalg.slogdet(a - 1.5)[1], (2, 5, 5)),
    "cholesky": (lambda a: np.linalg.cholesky(a + 19 * np.eye(18)), (18, 18)),
    "eigh": (lambda a: np.linalg.eigh(a)[1] ** 2 + np.linalg.eigvalsh(a), (5, 5)),
    "svd": (lambda a: of_svd(a) + of_svd(a.T).T + np.linalg.svd(a, compute_uv=False), (6, 4)),
    "qr": (lambda a: np.linalg.qr(a)[0] ** 2 + (np.linalg.qr(a)[1] ** 2).sum(0), (6, 4)),
    "least squares": (lambda a: np.linalg.lstsq(a[:, 1:], a[:, 0], rcond=None)[0], (9, 4)),
    "assignments": (assigned, 40),
    "a recurrence": (recurrence, 100),
    "nested loops": (relaxation, (11, 12)),
    "a recorded wave": (recorded_wave, 200),
    "a loop that ends on data": (newton, 30),
    "a shrinking array": (shrinking, 60),
    "branches": (branching, 40),
    "a triangular loop": (substitution, (20, 20)),
}


@pytest.mark.parametrize("name", CASES)
def test_both_modes_agree_with_differences(name):
    function, shape = CASES[name]
    check(lambda x: mixed(function(x)), 1 + np.random.default_rng(1).random(shape))


def folded(x):
    def step(carried, row):
        return carried[0] + np.exp(-((x[0] - row[0]) ** 2)) * row[1], np.tanh(carried[1] * row[2] + carried[0])

    return weft.fold(step, x, (0 * x[0], x[1]))


OWN = {
    **{
        edge: lambda x, edge=edge: weft.correlate(x, x[:3, :4], edge=edge) / 9
        for edge in ("clamp", "wrap", "mirror", "zero")
    },
    **{f"far {edge}": lambda x, edge=edge: weft.shift(x, 50, 0, edge=edge) for edge in ("clamp", "wrap", "mirror")},
    "blur": lambda x: weft.blur(x, 3, edge="mirror"),
    "a sum of rows": lambda x: weft.fold(lambda total, row: total + np.sin(row[0] * x[1]) * x[0, 0], x, x[2]),
    "a fold": folded,
    "while_loop": lambda x: weft.while_loop(lambda y: y < 9, lambda y: y * x + 0.5, x),
    "batches": lambda x: weft.concatenate_batches(lambda k: (x[k] ** 2)[x[k] > 1.5], 5),
    "sliding": lambda x: weft.sliding_max(x, 2) + weft.sliding_mean(x, 3),
}


@pytest.mark.parametrize("name", OWN)
def test_wefts_own_functions(name):
    def function(x):
        return mixed(OWN[name](x))

    check(function, 1 + np.random.default_rng(1).random((18, 19)), weft.jit(function))


UNARY = "sin cos tan arcsin arccos arctan sinh cosh tanh arcsinh arctanh exp exp2 expm1 log1p sinc square negative"
AWAY_FROM_0 = "log log2 log10 sqrt cbrt reciprocal abs sign floor"
BINARY = "logaddexp logaddexp2 hypot arctan2 power fmod remainder copysign fmin fmax minimum maximum divide"


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_first_and_second_derivatives_of_the_ufuncs(dtype):
    cases = {name: (getattr(np, name), [-0.4, 0, 0.3]) for name in UNARY.split()}
    cases |= {name: (getattr(np, name), [0.3, 0.6, 1.7]) for name in AWAY_FROM_0.split()}
    for name in BINARY.split():
        cases[name] = (lambda x, name=name: getattr(np, name)(x, x * x + 0.15), [0.3, 0.6, 1.7])
    for name in "erf", "erfc", "erfinv", "expit", "log_expit", "j0", "j1", "i0", "i1":
        cases[name] = (getattr(special, name), [-0.4, 0, 0.3])
    for name in "gamma", "gammaln", "psi":
        cases[name] = (getattr(special, name), [-1.5, 1, 2, 2.5])
    cases["ndtri"] = (special.ndtri, [0.3, 0.5, 0.6])
    cases["xlogy"] = (lambda x: special.xlogy(x, x + 2), [-0.4, 0, 0.3])
    cases["a complex power"] = (lambda x: ((2 + 1j) ** x).imag, [-0.4, 0, 0.3])
    cases["a tie"] = (lambda x: np.logaddexp(0, x), [-0.4, 0, 0.3])
    cases["powers"] = (lambda x: x**3 + x**4 + x**5 + x**1.0 + x**0.0, [-0.4, 0, 0.3])
    for f in np.exp, np.sqrt, np.log, np.reciprocal:
        cases[f"complex {f}"] = (lambda x, f=f: f(0.7 + 1j * x).imag + f(x + 1j).real, [-0.4, 0, 0.3])

    def slopes(function):
        return weft.grad(lambda x: function(x).sum())

    functions = [function for function, _ in cases.values()]
    derive = weft.jit(lambda xs: [(slopes(f)(x), slopes(slopes(f))(x)) for f, x in zip(functions, xs)])
    found = derive(tuple(np.array(at, dtype) for _, at in cases.values()))
    for (name, (f, at)), (first, second) in zip(cases.items(), found):
        x, h = np.array(at, float), 1e-4
        assert first.dtype == second.dtype == dtype
        np.testing.assert_allclose(first, (f(x + h) - f(x - h)) / (2 * h), 1e-5, 1e-5, err_msg=name)
        np.testing.assert_allclose(second, (f(x + h) - 2 * f(x) + f(x - h)) / h**2, 1e-4, 1e-4, err_msg=name)


# The sizes of a state ask for one, two, three and four digits in the steps' numbers.
@pytest.mark.parametrize(
    "size, steps", [(20, 0), (20, 1), (20, 50), (40_000, 99), (40_000, 100), (1_900_000, 80), (5_000_000, 18)]
)
def test_a_loop_is_reversed_from_its_checkpoints(size, steps):
    def function(rate, steps):
        u = np.linspace(0, 1, size)
        for step in range(steps):
            u = u + rate * u * (1 - u) * (1 + step % 3)
        return u.mean()

    slope = weft.jvp(lambda rate: function(rate, steps), (0.02,), (1.0,))[1]
    assert weft.grad(function)(0.02, steps) == pytest.approx(slope, rel=1e-11)


def test_what_is_left_out_puts_no_nan_in_a_gradient():
    x = np.array([-1.0, 0.0, 4.0])
    gradient = weft.grad(lambda x: np.where(x > 0, np.sqrt(x) * np.log(x) / x, 0).sum() + np.sqrt(x)[2:].sum())(x)
    np.testing.assert_allclose(gradient, [0, 0, (1 - np.log(4) / 2) / 8 + 0.25])
    rows = W.copy()
    rows[3, 5] = np.nan
    gradient = weft.grad(lambda w: np.where(np.isnan(rows).any(1), 0, rows @ w).sum())(W[0])
    np.testing.assert_allclose(gradient, np.delete(W, 3, 0).sum(0))
    assert np.isnan(weft.grad(lambda x: np.sqrt(x).sum())(x)[0])


def test_ties_share_and_zeros_in_a_product_count():
    np.testing.assert_array_equal(weft.grad(lambda x: x.max())(np.array([2.0, 1, 2])), [0.5, 0, 0.5])
    np.testing.assert_array_equal(weft.grad(lambda x: x.prod())(np.array([2.0, 0, 3])), [0, 6, 0])
    hessian = weft.jacobian(weft.grad(lambda x: x.prod()))(np.array([0.0, 0, 3]))
    np.testing.assert_array_equal(hessian, [[0, 3, 0], [3, 0, 0], [0, 0, 0]])


def test_the_adjoint_of_a_stencil_is_no_scatter():
    for edge in "clamp", "wrap", "mirror", "zero":
        gradient = weft.grad(lambda x, edge=edge: (weft.blur(x, edge=edge)[::2].reshape(-1) ** 2).sum())
        assert "scatter" not in gradient.explain(W)
    assert "scatter" in weft.grad(lambda x: x[PLACES].sum()).explain(W[0])


def test_a_linear_loop_keeps_no_states():
    def smooth(u):
        for _ in range(500):
            u[1:-1] = (u[2:] + u[:-2]) / 2
        return u[50] ** 2

    assert weft.grad(smooth).explain(AT).count("loop ") == 2


def test_arguments_keep_their_form_and_their_values():
    Pair = collections.namedtuple("Pair", "a b")

    def function(scratch, parameters, scale=2.0):
        scratch += 1
        parameters["w"][0] *= 3
        return scale * parameters["w"].sum() * parameters["pair"].a + np.abs(parameters["pair"].b) ** 2, scratch

    scratch, w = np.zeros(2), np.ones(3, np.float32)
    (value, aux), gradient = weft.value_and_grad(function, 1, has_aux=True)(
        scratch, {"w": w, "pair": Pair(0.5, np.complex128(1 + 2j))}
    )
    assert (value, list(aux), list(scratch), list(w)) == (pytest.approx(10), [1, 1], [0, 0], [1, 1, 1])
    assert gradient["pair"] == Pair(10, pytest.approx(2 + 4j))
    assert (gradient["w"].dtype, list(gradient["w"])) == (np.float32, [3, 1, 1])
    assert weft.grad(lambda a, b: a * b * b, (1, 0))(2.0, 3.0) == (12, 9)
    scaled = weft.grad(lambda x, by=2.0: by * x)
    assert [scaled(1.0), scaled(1.0, 3.0), scaled(by=4.0, x=1.0), weft.grad(np.sum)(w)[0]] == [2, 3, 4, 1]


@dataclasses.dataclass
class Model:
    weights: np.ndarray
    bias: float

    def loss(self, x):
        self.weights *= 2
        return self.weights @ x + self.bias**2


def test_a_dataclass_has_a_gradient_of_its_own_class():
    model = Model(np.ones(3), 3.0)
    gradient = weft.grad(Model.loss)(model, np.arange(3.0))
    assert (type(gradient), list(gradient.weights), gradient.bias) == (Model, [0, 2, 4], 6)
    assert list(model.weights) == [1, 1, 1]


def test_a_closure_is_a_constant_and_is_read_at_each_call():
    assert weft.grad(lambda x: x * weft.grad(lambda y: x + y)(x))(5.0) == 1
    factor = np.ones(3)
    gradient = weft.grad(lambda x: (x * factor).sum())
    gradient(np.ones(3))
    factor[1] = 7
    assert list(gradient(np.ones(3))) == [1, 7, 1]


def test_stop_gradient():
    assert weft.grad(lambda x: x * weft.stop_gradient(x * x))(3.0) == 9
    assert weft.jvp(lambda x: x * weft.stop_gradient(x * x), (3.0,), (1.0,)) == (27, 9)


def test_seeds_in_a_dict_are_matched_by_their_keys():
    def function(p):
        return {"a": 10 * p["a"], "b": p["b"]}

    at, seeds = {"a": 1.0, "b": 1.0}, {"b": 0.0, "a": 1.0}
    assert weft.jvp(function, (at,), (seeds,))[1] == {"a": 10, "b": 0}
    assert weft.vjp(function, at)[1](seeds) == ({"a": 10, "b": 0},)
    assert weft.jit(lambda at, seeds: weft.vjp(function, at)[1](seeds))(at, seeds) == ({"a": 10, "b": 0},)
    assert weft.jvp(lambda m: 10 * m.bias, (Model(AT, 1.0),), (Model(0 * AT, 2.0),))[1] == 20
    with pytest.raises(weft.CompileError, match=r"must be a dict with the keys \['a', 'b'\]"):
        weft.jvp(function, (at,), ({"a": 1.0, "c": 0.0},))


def test_vjp_and_jacobians():
    def function(x):
        return np.sin(W[:3, :5] @ x)

    x = AT[:5].copy()
    want = np.cos(W[:3, :5] @ x)[:, None] * W[:3, :5]
    np.testing.assert_allclose(weft.jacobian(function)(x), want)
    np.testing.assert_allclose(weft.jacobian(lambda x: np.outer(AT, x))(x), AT[:, None, None] * np.eye(5))
    value, pull = weft.vjp(function, x)
    np.testing.assert_allclose(value, function(x))
    np.testing.assert_allclose(weft.jit(lambda x: weft.vjp(function, x)[1](AT[:3])[0])(x), AT[:3] @ want)
    x[:] = 0
    np.testing.assert_allclose(pull(AT[:3])[0], AT[:3] @ want)


@pytest.mark.parametrize("count", [3, 60])
def test_the_jacobian_of_a_loop_in_either_mode(count):
    def function(x):
        return np.tile(recurrence(x)[::-1], 2)[:count]

    x = 1 + AT[:30] / 9
    want = [differences(lambda x, k=k: function(x)[k], x) for k in range(count)]
    np.testing.assert_allclose(weft.jacobian(function)(x), want, atol=1e-7)


def test_arrays_with_no_elements():
    gradient = weft.grad(lambda x, n: (np.roll(x[:n], 1) ** 2).sum() + x[n:].sum() + (x[:0] @ W[:0]).sum())
    np.testing.assert_array_equal(gradient(AT, 0), np.ones(200))
    assert gradient(AT[:0], 0).shape == (0,)


@pytest.mark.parametrize("function", [recurrence, newton, lambda x: np.sort(x) * x.max()])
def test_second_derivatives_in_either_order(function):
    x, direction = 1 + np.random.default_rng(2).random((2, 80))
    gradient = weft.grad(lambda x: mixed(function(x)))
    want = (gradient(x + 1e-6 * direction) - gradient(x - 1e-6 * direction)) / 2e-6
    np.testing.assert_allclose(weft.jvp(gradient, (x,), (direction,))[1], want, 1e-5, 1e-5)
    np.testing.assert_allclose(weft.grad(lambda x: gradient(x) @ direction)(x), want, 1e-5, 1e-5)


def test_vmap():
    def function(row, scale, order=2):
        return {"norm": np.linalg.norm(row, order) * scale, "sorted": np.sort(row)}

    found = weft.vmap(function, (1, None))(W[:30], 2.0)
    np.testing.assert_allclose(found["norm"], 2 * np.linalg.norm(W[:30], axis=0))
    np.testing.assert_array_equal(found["sorted"], np.sort(W[:30].T))
    np.testing.assert_allclose(weft.vmap(weft.grad(lambda x: (x**3).sum()), 0, 1)(W), 3 * W.T**2)
    np.testing.assert_allclose(weft.grad(lambda x: weft.vmap(np.dot)(x, x).sum())(W), 2 * W)
    with pytest.raises(ValueError, match="the mapped axes have 3 and 4 elements"):
        weft.vmap(np.dot)(W[:3], W[:4])


def test_descent_within_one_run_and_by_scipy():
    def misfit(p):
        return np.mean((p[0] * np.exp(-((AT - p[1]) ** 2)) - 2 * np.exp(-((AT - 5) ** 2))) ** 2)

    @weft.jit
    def descend(p):
        for _ in range(300):
            p = p - weft.grad(misfit)(p)
        return p

    np.testing.assert_allclose(descend(np.array([1.0, 4.5])), [2, 5], 1e-6)
    np.testing.assert_allclose(optimize.minimize(weft.value_and_grad(misfit), [1, 4.5], jac=True).x, [2, 5], 1e-3)


def test_the_greeks_of_price():
    delta, vega = weft.grad(lambda s, v: weft.price(spot=s, volatility=v, steps=4, paths=1 << 18)[0], (0, 1))(
        100.0, 0.2
    )
    assert (delta, vega) == (pytest.approx(0.6368, 0.01), pytest.approx(37.52, 0.02))


def test_a_gradient_is_saved_and_differentiated_again(tmp_path, command):
    x = np.float32(AT)
    weft.grad(lambda x: np.sin(x).sum()).save(tmp_path / "slope.json", x)
    np.save(tmp_path / "x.npy", x)
    command("run", "slope.json", "x.npy", "-o", "slope.npy")
    np.testing.assert_allclose(np.load(tmp_path / "slope.npy"), np.cos(x), atol=1e-6)
    slope = weft.load(tmp_path / "slope.json")
    np.testing.assert_allclose(weft.grad(lambda x: slope(x).sum())(x), -np.sin(x), atol=1e-6)


@pytest.mark.parametrize(
    "function, argument, message",
    [
        (lambda x: x * 2, AT, "a function that gives one real number"),
        (lambda x: np.linalg.det(x), np.ones((2, 2)), "no derivative of lu or a determinant of a singular matrix"),
        (lambda x: x * 2.0, 3, "no derivative by int64; give a float"),
        (lambda x: float(str(x)), 3.0, "test_derivatives.py, line"),
        (
            lambda x: np.linalg.svd(x)[0].sum(),
            W[:3, :4],
            r"test_derivatives.py, line \d+: .* of svd with full matrices",
        ),
    ],
)
def test_what_has_no_derivative_is_refused(function, argument, message):
    with pytest.raises(weft.Error, match=message):
        weft.grad(function)(argument)


def graph_of(body, path):
    ports = {"x": {"data": "float", "type": "InputPoint"}, "y": {"data": "float", "type": "OutputPoint"}}
    kernels = {"own": {"body": "int i = get_global_id(0); " + body, "io": ports}}
    path.write_text(json.dumps({"weft": 1, "kernels": kernels, "nodes": [[0, {"kernel": "own"}]], "arrows": []}))
    return weft.load(path)


def test_a_lifted_body_has_a_gradient_and_others_are_refused(tmp_path):
    x = np.float32(AT)
    lifted = graph_of("y[i] = x[i] * exp(-x[i]);", tmp_path / "a.json")
    np.testing.assert_allclose(weft.grad(lambda x: lifted(x).sum())(x), (1 - x) * np.exp(-x), atol=1e-6)
    for body, cause in [
        ("barrier(CLK_LOCAL_MEM_FENCE); y[i] = x[i];", "OpenCL C that is not lifted .*barrier"),
        ("y[i] = as_float(as_int(x[i]));", "a number that is made from the bits of a float"),
        ("y[i] = as_float(as_int(x[i]) + 1);", "a number that is made from the bits of a float"),
    ]:
        node = graph_of(body, tmp_path / "b.json")
        with pytest.raises(weft.Error, match=f"no derivative of {cause}"):
            weft.grad(lambda x, node=node: node(x).sum())(x)


@pytest.mark.parametrize(
    "name, printed",
    [
        ("fit_peaks", "500.000 and 500.200.\nThe heights are within 1%"),
        ("greeks", "price 10.4, delta 0.64, vega 37, rho 53, theta -6.4"),
        ("wave_speed", "the speeds are within 0.0%"),
    ],
)
def test_the_examples(name, printed):
    example = Path(__file__).parents[2] / "examples" / f"{name}.py"
    assert printed in subprocess.run([sys.executable, example], capture_output=True, text=True, check=True).stdout
