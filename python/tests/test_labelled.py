"""Objects of pandas and xarray, and others with `__array__`, as arguments."""

import numpy as np
import pandas as pd
import pytest

import weft

SERIES = pd.Series([3.0, 1.0, 4.0, 2.0])
SHUFFLED = pd.Series([3.0, 1.0, 4.0, 2.0], index=[3, 2, 1, 0])
FRAME = pd.DataFrame({"a": [1.0, 2, 3, 4], "b": [5, 6, 7, 9]})


@pytest.fixture
def xr():
    return pytest.importorskip("xarray", reason="xarray is not installed")


class Wrapped:
    def __init__(self, array, copies=False):
        self.array, self.copies = array, copies

    def __array__(self, dtype=None, copy=None):
        return self.array.copy() if self.copies else self.array


def double(x):
    x *= 2


UNLABELLED = SERIES.set_axis(pd.Index([0, 1, pd.NA, 3], dtype=object))


@pytest.mark.parametrize(
    "value", [SERIES, SHUFFLED, UNLABELLED, SERIES.array, FRAME, pd.Index([1.0, 2, 3]), Wrapped(np.arange(4.0))]
)
def test_it_is_taken_as_an_array(value):
    x, function = np.asarray(value), weft.jit(lambda x: x[1:] - x[:-1] + np.sum(x))
    for given in value, x, value:
        result = function(given)
        assert type(result) is np.ndarray and np.array_equal(result, x[1:] - x[:-1] + np.sum(x))
    np.testing.assert_array_equal(weft.grad(lambda x: np.sum(x * x))(value), 2 * x)
    np.testing.assert_array_equal(weft.vmap(lambda row: row + 1)(value), x + 1)
    np.testing.assert_array_equal(weft.jit(lambda y: y + value)(1.0), x + 1)
    np.testing.assert_array_equal((weft.asarray(value) + 1).eval("reference"), x + 1)


def test_programs_graphs_and_spectra_take_it(tmp_path):
    signal = pd.Series(np.sin(np.arange(64.0)), index=np.arange(64) + 5)
    np.testing.assert_array_equal(weft.fft(signal), weft.fft(signal.to_numpy()))
    weft.jit(lambda a, b: a - b).save(tmp_path / "graph.json", SERIES, SERIES)
    graph = weft.load(tmp_path / "graph.json")
    assert graph(SHUFFLED, SHUFFLED).tolist() == [0] * 4
    spectrum = weft.ms.Spectrum(SHUFFLED + 100, SHUFFLED, is_centroid=True)
    assert spectrum.intensity[0] == 3 and spectrum.normalise().intensity[0] == pytest.approx(0.3)
    for function in graph, weft.centroid, weft.ms.Spectrum, weft.add:
        with pytest.raises(weft.InputError, match="have different indexes"):
            function(SERIES, SHUFFLED)


def test_labels_are_compared_in_every_call():
    function = weft.jit(lambda a, b: a - b)
    assert function(SHUFFLED, SHUFFLED * 2).tolist() == [-3, -1, -4, -2]
    with pytest.raises(weft.InputError, match="a and b have different indexes, and Weft pairs elements by position"):
        function(SHUFFLED, SHUFFLED.iloc[[1, 0, 3, 2]])
    with pytest.raises(weft.InputError, match="a and b have different columns"):
        function(FRAME, FRAME[["b", "a"]])
    with pytest.raises(weft.InputError, match="a and b have different labels"):
        function(FRAME, FRAME.mean()[["b", "a"]])
    with pytest.raises(weft.InputError, match="have different indexes"):
        weft.jit(lambda parts: parts["x"] + SHUFFLED)({"x": SERIES})
    np.testing.assert_array_equal(function(FRAME, FRAME.mean()), FRAME - FRAME.mean())
    np.testing.assert_array_equal(weft.jit(lambda x, y: x.T @ y)(FRAME, SERIES), FRAME.T @ SERIES)
    assert function(SERIES, SHUFFLED.to_numpy()).tolist() == [0] * 4


def test_data_arrays(xr):
    grid = xr.DataArray(np.arange(9.0).reshape(3, 3), dims=("y", "x"), coords={"x": [1, 2, 3]})
    function = weft.jit(lambda a, b: a * b + a.std() + a[0, 1])
    np.testing.assert_allclose(function(grid, grid[0]), grid * grid[0] + grid.std() + 1)
    for other, words in (grid.T, "have the dimensions"), (grid[:, 0], "dimensions"), (grid[:, ::-1], "along 'x'"):
        with pytest.raises(weft.InputError, match=words):
            function(grid, other)
    for refused, words in (lambda a: a.sum(dim="x"), "option 'dim'"), (lambda a: a[[0, 1], [0, 1]], "combination"):
        with pytest.raises(weft.CompileError, match=words):
            weft.jit(refused)(grid)
    weft.jit(double)(grid)
    assert grid[2, 2] == 16


@pytest.mark.parametrize(
    "function",
    [
        lambda a: a - a.mean(axis=1),
        lambda a: np.maximum(a, abs(a * 2).max(axis=-1)),
        lambda a: a + a.T,
        lambda a: a / a[:, 0],
        lambda a: a[..., 1] * a[1],
    ],
)
def test_dimensions_that_xarray_would_pair_otherwise_are_refused(xr, function):
    grid = xr.DataArray(np.arange(1.0, 10).reshape(3, 3), dims=("y", "x"))
    with pytest.raises(weft.CompileError, match=r"pairs the dimensions \(.*\) and \(.*\) by name"):
        weft.jit(function)(grid)


def test_dimensions_that_line_up_are_paired(xr):
    def function(a, column):
        rows = a.mean(axis=1) * column.sum(axis=0) + a[:, 0] + a.T[1]
        return a - a.mean(axis=0) + a.T.transpose() * a[0] + rows.sum() + (a @ a).sum()

    grid = xr.DataArray(np.arange(1.0, 10).reshape(3, 3), dims=("y", "x"))
    jitted = weft.jit(function)
    np.testing.assert_allclose(jitted(grid, grid[0]), function(grid.values, grid[0].values))
    centred = weft.jit(lambda a: a - a.mean(axis=1, keepdims=True))
    np.testing.assert_allclose(centred(grid), grid - grid.mean("x"))


def test_a_change_in_place_reaches_the_object_or_is_refused():
    function, frozen = weft.jit(double), np.ones(3)
    frozen.flags.writeable = False
    for value in Wrapped(np.ones(3)), pd.Series(np.ones(3)), pd.DataFrame(np.ones((3, 2))):
        if np.asarray(value).flags.writeable:
            function(value)
            assert (np.asarray(value) == 2).all()
        else:  # With copy-on-write, pandas lends its memory only for reading.
            with pytest.raises(weft.InputError, match="is read-only"):
                function(value)
    for value, words in [
        (Wrapped(np.ones(3), copies=True), "changes a test_labelled.Wrapped in place, but .* is a copy"),
        (Wrapped(frozen), "is read-only"),
        (FRAME, "is a copy|is read-only"),
        (pd.Index([1.0, 2.0]), "is read-only"),
    ]:
        with pytest.raises(weft.InputError, match=words):
            function(value)


@pytest.mark.parametrize(
    "value, words",
    [
        (pd.Series([1, None], dtype="Int64"), "a pandas.Series has the type Int64, which Weft lacks"),
        (pd.Series([1, 2], dtype="Int64"), "the type Int64"),
        (pd.Series([2**60 + 1, None], dtype="Int64").values, "a pandas.IntegerArray has the type Int64"),
        (pd.Categorical([1, 2]), "a pandas.Categorical has the type category"),
        (pd.Series([1, 2], dtype="category"), "the type category"),
        (pd.Series([1, 2], dtype=object), "the type object"),
        (pd.date_range("2020", periods=2), "a pandas.Index has the type datetime64"),
        (FRAME.assign(name="x"), "the column 'name' of a pandas.DataFrame has the type"),
        (FRAME.assign(flag=True), "both booleans and numbers"),
    ],
)
def test_types_that_are_no_plain_numbers_are_refused(value, words):
    function = weft.jit(lambda x: x + 1)
    function(pd.Series([1, 2]))
    for call in function, weft.fft:
        with pytest.raises(weft.InputError, match=words):
            call(value)


def assign_first(x):
    x[0] = 1


def added_to_zeros(s):
    total = np.zeros(len(s))
    total += s  # In pandas it is now a Series.
    return total.std()


@pytest.mark.parametrize(
    "function, value, words",
    [
        (lambda s: s.std(), SERIES, r"std\(\) of a pandas.Series divides by n - 1"),
        (lambda s: np.log(-s + 9)[1:].clip(0, 1).var(), SERIES, "divides by n - 1"),
        (lambda s: abs(s).std(), SERIES, "divides by n - 1"),
        (lambda s: divmod(s, 2)[0].std(), SERIES, "divides by n - 1"),
        (lambda s: np.modf(s)[1].std(), SERIES, "divides by n - 1"),
        (lambda s: np.clip(np.round(np.cumsum(s)), 0, 5).std(), SERIES, "divides by n - 1"),
        (added_to_zeros, SERIES, "divides by n - 1"),
        (lambda s: s.repeat(2)[1], SERIES, "is a label of its index"),
        (lambda s: s[...].argsort()[0], SHUFFLED, "is a label of its index"),
        (lambda s: s.rolling(2), SERIES, "the attribute 'rolling' of a pandas.Series"),
        (lambda s: s.iloc[0], SERIES, "the attribute 'iloc'"),
        (lambda s: s.sum(skipna=False), SERIES, "the option 'skipna'"),
        (lambda s: (s * 2)[0], SHUFFLED, "is a label of its index"),
        (lambda s: s[1:][1], SERIES, "is a label of its index"),
        (lambda s: s["a"], SERIES, "is indexed by 'a'"),
        (lambda s: 3 in s, SERIES, "looks among the labels"),
        (assign_first, SHUFFLED, "is a label of its index"),
        (lambda f: f[0], FRAME, "selects columns"),
        (lambda f: f.a, FRAME, "column, coordinate or attribute 'a'"),
        (lambda f: f - f.mean(), FRAME, "works on each column"),
        (lambda f: [each for each in f], FRAME, "gives its columns' names"),
    ],
)
def test_what_pandas_would_do_otherwise_is_refused(function, value, words):
    with pytest.raises(weft.CompileError, match=r"test_labelled.py, line \d+: .*" + words):
        weft.jit(function)(value)


def test_what_is_not_ambiguous_agrees_with_pandas():
    def function(s, f):
        plain = np.asarray(s)[0] + s.values.std() + s.to_numpy()[1] + np.std(s) + np.where(s > 2, s, 0)[0]
        return plain + s.std(ddof=1) + s[s > 1].mean() + f.sum(axis=0).max() + f.values[0, 1]

    frame = FRAME.set_axis(SHUFFLED.index)
    assert weft.jit(function)(SHUFFLED, frame) == pytest.approx(function(SHUFFLED, frame))
    with pytest.raises(weft.CompileError, match="divides by n - 1"):
        weft.grad(lambda s: s.std())(SERIES)
    np.testing.assert_allclose(weft.grad(lambda s: s.mean())(SERIES), 0.25)


def test_a_subscript_is_checked_against_each_calls_index():
    first = weft.jit(lambda s: s[0])
    assert first(SERIES) == 3
    with pytest.raises(weft.CompileError, match="is a label of its index"):
        first(SHUFFLED)


@pytest.mark.parametrize(
    "function", [lambda s: s.sum(), lambda s: np.max(s), lambda s: (s + 1).argmax(), lambda s: abs(s).max()]
)
def test_a_nan_that_pandas_would_skip_is_an_error(function):
    compiled = weft.jit(function)
    assert compiled(SERIES) == function(SERIES)
    with pytest.raises(weft.InputError, match="of a pandas.Series skips NaN.*use numpy.nan"):
        compiled(SERIES.where(SERIES > 1))


def test_loops_and_branches_take_it():
    def relax(u, steps):
        for _ in range(steps):
            if u.max() > 0:
                u[1:-1] += 0.25 * (u[:-2] - 2 * u[1:-1] + u[2:])
        return sum(u[k] for k in range(len(u)))

    x = np.arange(40.0) ** 2
    copied = weft.jit(lambda u, steps: relax(u.copy(), steps))
    assert copied(pd.Series(x), 50) == pytest.approx(relax(x.copy(), 50))
