"""How arguments and results pass, and when a function is traced again."""

import array
import copy
import pickle
import signal
import subprocess
import sys
import threading
import tracemalloc

import numpy as np
import pytest
from comparing import compiles

import weft


def test_one_trace_serves_all_long_lengths_and_all_numbers():
    function = weft.jit(lambda x, k: x * k / x.shape[0])
    for length, k in (20, 0.5), (1000, 3.0), (17, -1.0):
        np.testing.assert_allclose(function(np.ones(length), k), np.full(length, k / length))
    assert compiles(function) == 1


def test_a_number_or_a_length_that_python_needs_is_fixed():
    function = weft.jit(lambda x, k: sum(x**n for n in range(k)) if k > 1 and len(x) > 20 else -x)
    results = [function(np.full(length, 2.0), k)[0] for length, k in [(30, 3), (30, 4), (20, 4), (30, 1), (30, 3)]]
    assert results == [7, 15, -2, -2, 7]


def test_axes_that_were_equal_in_one_call_need_not_be_in_the_next():
    function = weft.jit(lambda x, y: x[:, None] + y)
    assert [function(np.ones(n), np.ones(m)).shape for n, m in [(20, 20), (20, 30), (20, 1)]] == [
        (20, 20),
        (20, 30),
        (20, 1),
    ]


def test_an_int_that_a_narrow_type_cannot_hold_does_not_wrap():
    x = np.array([200], "uint8")
    assert weft.jit(lambda x, k: x < k)(x, 300)[0]
    with pytest.raises(ValueError, match="300"):
        weft.jit(lambda x, k: x + k)(x, 300)


def test_views_of_every_kind_are_honoured():
    base = np.arange(600.0).reshape(20, 30)
    frozen = base.copy()
    frozen.flags.writeable = False
    unaligned = np.frombuffer(b"x" + base.tobytes(), offset=1).reshape(base.shape)
    function = weft.jit(lambda x: x + 1)
    for view in (
        base,
        base[::2, ::-3],
        base.T,
        frozen,
        unaligned,
        base.astype(">f8"),
        np.broadcast_to(base[0], (20, 30)),
    ):
        np.testing.assert_array_equal(function(view), view + 1)
    with pytest.raises(ValueError, match="would lose its mask"):
        function(np.ma.masked_less(base, 9))
    assert function(array.array("h", [1, 2])).tolist() == function([1, 2]).tolist() == [2, 3]


def test_memory_is_shared_and_not_copied():
    class Foreign:
        def __init__(self, data):
            self.data = data

        def __dlpack__(self, **options):
            return self.data.__dlpack__(**options)

        def __dlpack_device__(self):
            return self.data.__dlpack_device__()

    x = np.zeros(100)
    lazy = [weft.asarray(x) + 1, weft.asarray(Foreign(x)) + 1]
    x[0] = 5
    assert [each.eval()[0] for each in lazy] == [6, 6]
    function = weft.jit(lambda x: x[::-1] * 2)
    assert function(x, out=x) is x and x[-1] == 10
    result = function(Foreign(x))
    assert not result.flags.owndata and result.flags.writeable and np.from_dlpack(result)[0] == 20


def test_results_keep_their_structure_and_arguments_their_names():
    @weft.jit
    def summary(x, scale=2, *more, style="sum"):
        return {"x": x * scale + sum(more), style: getattr(x, style)()}

    assert summary(np.arange(3), style="max")["max"] == 2
    results = summary(np.arange(3), 1, np.ones(3), 5)
    assert results["x"].tolist() == [6, 7, 8] and isinstance(results["sum"], np.int64)
    inner = weft.jit(lambda x: (x, x, -x))
    assert [each[0] for each in weft.jit(lambda x: inner(x + 1))(np.zeros(1))] == [1, 1, -1]


@pytest.mark.parametrize(
    "function, error, words",
    [
        (lambda x: np.sort_complex(x), TypeError, "no counterpart of numpy.sort_complex"),
        (lambda x: x + x[1:], ValueError, "29"),
        (lambda x: x.sum(3), ValueError, "no axis 3"),
        (lambda x: x.astype("float16"), weft.InputError, "no type float16"),
        (lambda x: weft.require(x, x < 0, "the most is {}", x.max()), weft.InputError, "the most is 1"),
    ],
)
def test_errors_are_ordinary_exceptions(function, error, words):
    with pytest.raises(error, match=words):
        weft.jit(function)(np.ones(30))


def test_a_function_of_scipy_is_named_as_it_is_written():
    scipy = pytest.importorskip("scipy", reason="SciPy is not installed")
    for function, words in [
        (lambda x: scipy.ndimage.gaussian_filter(x, 1), "no counterpart of scipy.ndimage.gaussian_filter$"),
        (lambda x: scipy.special.jv(1, x), "no counterpart of scipy.special.jv$"),
        (lambda x: scipy.special.jv.outer(x, x), "no counterpart of scipy.special.jv.outer$"),
        (lambda x: scipy.stats.norm.pdf(x), "no counterpart of scipy.stats.norm.pdf$"),
        (lambda x: x + scipy.stats.norm.rvs(), ": scipy.stats.norm.rvs may give another result"),
    ]:
        with pytest.raises(weft.CompileError, match=words):
            weft.jit(function)(np.ones(30))


def test_a_warning_is_pythons():
    with pytest.warns(weft.ProgramWarning, match="negative"):
        weft.jit(lambda x: weft.warn(x, x > 0, "negative"))(-np.ones(3))


def test_threads_share_a_function():
    function = weft.jit(lambda x, k: x * k)
    wrong = []

    def work(k):
        x = np.ones(5000, ["float32", "int64"][k % 2])
        wrong.extend(n for n in range(200) if function(x, k + n)[-1] != k + n)

    threads = [threading.Thread(target=work, args=[k]) for k in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert not wrong


# Each would run for hours. The signal comes from another thread, which shows that the GIL is free too.
@pytest.mark.parametrize(
    "call",
    [
        "weft.nbody(np.random.rand(2_000_000, 7))",
        "weft.jit(lambda x, n: weft.iterate(weft.sin, x, n))(np.ones(99), 10**12)",
        "weft.jit(lambda x: weft.while_loop(lambda y: y > 0, lambda y: y / 2 + 1, x))(np.ones(1))",
        "spin(np.ones(99))",
    ],
)
def test_ctrl_c_ends_a_run(call):
    script = f"""
import os, signal, threading, numpy as np, weft
@weft.jit
def spin(x):
    for i in range(len(x)):
        while x[i] > 0:
            x[i] += 1
signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Timer(1.5, os.kill, [os.getpid(), {int(signal.SIGINT)}]).start()
try:
    {call}
except KeyboardInterrupt:
    print(weft.jit(lambda x: x + 1)(np.ones(1)))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=100, check=False)
    assert (done.returncode, done.stdout) == (0, "[2.]\n"), done.stderr


class Doubling(np.ndarray):
    def __add__(self, other):
        return np.asarray(self) + 2 * other


class Quantity:
    units = "m"

    def __array__(self, dtype=None, copy=None):
        return np.ones((2, 2))

    def __array_ufunc__(self, *arguments, **keywords):
        return NotImplemented


class Measured:
    """Only an instance shows that it has a unit."""

    __array__, __array_ufunc__ = Quantity.__array__, Quantity.__array_ufunc__

    def __init__(self, unit):
        self.unit = unit


@pytest.mark.parametrize(
    "value, words",
    [
        (np.ones((2, 2)).view(np.matrix), "the operations of a numpy.matrix are not those of an array"),
        (np.ma.masked_less(np.eye(2), 1), "a masked array would lose its mask"),
        (np.ones((2, 2)).view(Doubling), "test_jit.Doubling"),
        (Quantity(), "test_jit.Quantity"),
        (Measured("km"), "the operations of a test_jit.Measured are not those of an array"),
    ],
)
def test_an_array_whose_operators_mean_something_else_is_refused(value, words):
    function, x = weft.jit(lambda a, b: a * b), np.ones((2, 2))
    function(x, x)
    for call in lambda: function(x, value), lambda: weft.jit(lambda a: a * value + value * a)(x):
        with pytest.raises(weft.InputError, match=words):
            call()


def test_a_subclass_that_only_stores_its_elements_otherwise_is_taken(tmp_path):
    mapped = np.memmap(tmp_path / "x", "f4", "w+", shape=3)
    assert weft.jit(lambda x: x + 1)(mapped).tolist() == [1, 1, 1]
    np.testing.assert_allclose(weft.blur(np.ones((9, 9)).view(np.matrix)), 1)


@weft.jit
def decorated(x, k=2):
    return x * k


def plain(x):
    return x * 2


class Model:
    @weft.jit(device="reference")
    def doubled(self, x):
        return x * 2


def test_functions_and_graphs_can_be_pickled_and_copied(tmp_path):
    x = np.ones(3)
    decorated.save(tmp_path / "f.json", x, 5)
    graph = weft.load(tmp_path / "f.json", {"0.k": 2})
    (tmp_path / "f.json").unlink()
    for function in decorated, weft.jit(plain), weft.jit(decorated), Model().doubled, graph:
        for _ in "before", "after":
            for twin in pickle.loads(pickle.dumps(function)), copy.copy(function), copy.deepcopy(function):
                assert twin(x).tolist() == [2, 2, 2]
            function(x)
    assert pickle.loads(pickle.dumps(decorated)) is decorated
    assert copy.deepcopy(weft.jit(lambda x: copy.deepcopy(x) + 1))(x).tolist() == [2, 2, 2]
    with pytest.raises(weft.InputError, match="unknown device 'cuba'"):
        pickle.loads(pickle.dumps(weft.jit(plain, device="cuba")))(x)


VIEWS = {
    "rows": lambda a: a[3:-3, 1:-2],
    "steps": lambda a: a[::2, ::3],
    "transposed": lambda a: a.T,
    "flipped": lambda a: a[::-1, ::-2],
    "broadcast": lambda a: np.broadcast_to(a[:, 7], (300, len(a))),
    "windows": lambda a: np.lib.stride_tricks.sliding_window_view(a[5], 40),
    "imaginary": lambda a: a.view(np.complex128).imag,
    "complex": lambda a: a.view(np.complex128)[1:, ::-1],
}


@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
def test_a_strided_array_is_read_in_place(view):
    def formula(x, row):
        return x[1:] - x[:-1] * row, x.sum(axis=0), x.T @ x

    function = weft.jit(formula, device="cpu")
    for shape in [(400, 500), (430, 620)]:
        x = view(np.random.default_rng(0).integers(-9, 9, shape).astype(float))
        row = np.arange(x.shape[1])
        for got, wanted in zip(function(x, row), formula(x, row)):
            np.testing.assert_array_equal(got, wanted)
    tracemalloc.start()
    function(x, row)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < x.nbytes / 4 and compiles(function) == 1


def test_a_strided_array_may_be_overwritten_and_is_saved_as_a_plain_one(tmp_path):
    function = weft.jit(lambda x: x + 1)
    x = np.arange(40000.0).reshape(200, 200)
    wanted = x.T + 1
    function.save(tmp_path / "f.json", x.T)
    np.testing.assert_array_equal(weft.load(tmp_path / "f.json")(x.T), wanted)
    np.testing.assert_array_equal(function(x.T, out=x), wanted)


def test_plans_and_failed_checks_name_the_line():
    @weft.jit
    def looked_up(x, i):
        doubled = np.square(x)
        return doubled[i]

    first = looked_up.__wrapped__.__code__.co_firstlineno
    assert f"from test_jit.py, line {first + 2}" in looked_up.explain(np.ones(3), np.array([1]))
    with pytest.raises(weft.InputError, match=f"test_jit.py, line {first + 3}: index 5 is out of range"):
        looked_up(np.ones(3), np.array([5]))


@pytest.mark.parametrize(
    "function",
    [
        lambda x, i: x[i],
        lambda x, i: x[5],
        lambda x, i: x[i, i],
        lambda x, i: x[5] if i[0] > 0 else x[0],
        lambda x, i: np.add.at(x, i, 1),
    ],
)
def test_a_bad_index_names_its_line_once(function):
    def outer(x, i):
        return function(x, i)

    with pytest.raises(IndexError) as raised:
        weft.jit(outer)(np.eye(3), np.array([5]))
    line = function.__code__.co_firstlineno
    assert str(raised.value) == f"{__file__}, line {line}: index 5 is out of range for axis 0 of extent 3"
    assert not hasattr(raised.value, "__notes__")


def test_a_profile_names_lines_and_changes_nothing():
    @weft.jit
    def relax(u):
        for _ in range(20):
            u[1:-1, 1:-1] *= 0.5

    u = np.ones((34, 34))
    row = next(line for line in relax.profile(u).splitlines() if line.startswith("kernel"))
    assert row.split()[4:7] == ["20", "320.0", "KiB"]
    assert f"test_jit.py, line {relax.__wrapped__.__code__.co_firstlineno + 3}" in row
    assert (u == 1).all()
