"""Weft's functions take the arguments of their NumPy namesakes, and give their types."""

import inspect

import numpy as np
import pytest
from comparing import HAS_NUMPY_2
from test_language import agree

import weft

# These are other functions than NumPy's of the same names.
UNRELATED = {"compress", "convolve", "correlate", "load", "require"}
NAMESAKES = [
    name
    for name in weft.__all__
    if inspect.isfunction(getattr(weft, name)) and name not in UNRELATED and inspect.isroutine(getattr(np, name, None))
]


@pytest.mark.parametrize("name", NAMESAKES)
def test_the_parameters_are_numpys(name):
    try:
        theirs = inspect.signature(getattr(np, name)).parameters
    except ValueError:
        pytest.skip("this NumPy does not give its signature")
    ours = inspect.signature(getattr(weft, name)).parameters
    for place, (key, parameter) in enumerate(theirs.items()):
        if key == "like" or parameter.kind in (parameter.POSITIONAL_ONLY, parameter.VAR_KEYWORD):
            continue  # NumPy takes `like` for itself.
        assert key in ours
        assert parameter.kind is parameter.KEYWORD_ONLY or key == "newshape" or list(ours).index(key) == place


KEYWORDS = {
    "clip": lambda x: np.clip(a=x, a_min=2, a_max=9) + x.clip(max=3),
    "transpose": lambda x: np.transpose(a=x, axes=(1, 0)),
    "reshape": lambda x: np.reshape(x, (2, -1), order="F") + x.reshape(2, -1, order="C") + x.ravel("F").sum(),
    "sum": lambda x: np.sum(a=x, axis=0, dtype="f4", out=None, keepdims=True, initial=2, where=x > 3),
    "max": lambda x: np.max(x, 0, None, True, -1, x > 30) + x[:0].min(initial=5),
    "var": lambda x: np.var(x, 1, "f4", None, 1, True, where=x > 3) + x.std(ddof=0.5, dtype="f4"),
    "cumsum": lambda x: np.cumsum(a=x, axis=1, dtype="i1"),
    "diff": lambda x: np.diff(a=x, n=2, prepend=0, append=x[:, :2]),
    "joins": lambda x: np.concatenate([x, np.stack([x, x], dtype="f4")], axis=None, dtype="f8"),
    "take": lambda x: np.take(a=x, indices=[-1, 99], mode="clip") + x.take([-1, 99], mode="wrap"),
    "like": lambda x: np.zeros_like(a=x, shape=(2, 1)) + np.full_like(a=x[0], fill_value=2, dtype="f4", order="C"),
    "ufuncs": lambda x: np.multiply(x, 0.1, dtype="f4") + np.sqrt(x, dtype="f4", casting="unsafe"),
    "angle": lambda x: np.angle(z=x - 9j, deg=True) + np.real(val=x),
    "where": lambda x: np.where(x % 3)[1] + np.size(x, axis=1),
    "linspace": lambda x: np.stack(np.linspace(start=x[0], stop=9, num=4, retstep=True, axis=1)[:1]),
    "fft": lambda x: np.fft.fft(a=x, n=5, axis=0, norm="ortho") + np.fft.ifft(x[0], n=17, norm="forward"),
}


@pytest.mark.parametrize("name", KEYWORDS)
def test_keywords_mean_what_they_do_in_numpy(name):
    agree(KEYWORDS[name], np.arange(34).reshape(2, 17))


@pytest.mark.parametrize(
    "function, error, words",
    [
        (lambda x: np.add(x, 1, dtype="i4"), TypeError, "cannot cast float64 to int32 by the rule 'same_kind'"),
        (lambda x: x.max(where=x > 0), weft.InputError, "`where` needs an `initial`"),
        (lambda x: (x.T * 2).ravel("K"), weft.InputError, "in memory is not known"),
        (lambda x: np.flip(x, (0, -2)), weft.InputError, "an axis is named twice"),
    ],
)
def test_keywords_that_cannot_be_honoured_are_refused(function, error, words):
    with pytest.raises(error, match=words):
        weft.jit(function)(np.ones((2, 2)))


@pytest.mark.parametrize(
    "function, given, wanted",
    [
        (np.square, "bool", "int8"),
        (np.conj, "bool", "int8"),
        (np.reciprocal, "bool", "int8"),
        (lambda x: x.conj(), "bool", "bool"),
        (lambda x: x**2, "bool", "int8"),
        (lambda x: x**3, "bool", "int64"),
        (lambda x: np.power(x, 2), "bool", "int64"),
        (np.rint, "int16", "float32"),
        (np.rint, "uint8", "float32"),
        (np.round, "bool", "float32"),
        (lambda x: np.hypot(x, x.astype("u2")), "int16", "float32"),
        (lambda x: np.clip(x, False, True), "bool", "bool"),
        (lambda x: np.clip(x, np.uint16(0), np.float32(1)), "int16", "float32"),
        (np.fft.fft, "uint8", "complex128"),
        (np.fft.ifft, "int16", "complex128"),
        (weft.fft, "bool", "complex128"),
        (np.fft.fft, "float32", "complex64"),
    ],
)
def test_the_types_of_booleans_and_short_integers(function, given, wanted):
    result = weft.jit(lambda x: function(x))(np.ones(1, given))
    assert result.dtype == wanted and abs(result[0]) >= 1


def test_a_power_of_a_half_is_a_square_root_only_for_arrays():
    for function in (lambda x, k: x**k), (lambda x, k: x**0.5), (lambda x, k: x[0] ** k), (lambda x, k: x[0] ** 0.5):
        agree(function, np.array([-np.inf, 4]), 0.5)


def test_clip_takes_bounds_outside_the_type():
    x = np.array([0, 100, 255], "u1")
    opened = weft.jit(lambda x, low, high: np.clip(x, low, high))
    for low, high, wanted in (-5, 300, [0, 100, 255]), (-5, 200, [0, 100, 200]), (9, 10**20, [9, 100, 255]):
        np.testing.assert_array_equal(opened(x, low, high), np.array(wanted, "u1"), strict=True)
        np.testing.assert_array_equal(weft.clip(x, low, high).eval(), np.array(wanted, "u1"), strict=True)
    assert opened(x, 300.5, 1000).tolist() == [300.5] * 3
    with pytest.raises(weft.InputError, match="the integer 300 is out of range for uint8"):
        opened(x, 300, 400)


def test_arange_has_numpys_length_and_bits():
    rng = np.random.default_rng(0)
    function = weft.jit(lambda start, stop, step: weft.arange(start, stop, step))
    cases = [(0.0, 0.9, 0.3), (0.0, 1.1, 0.1), (0.0, 3.0, 0.3), (1.0, 1.3, 0.1), (0.0, 1.0, np.inf), (2.0, 1.0, 0.5)]
    for bounds in cases + (rng.integers(1, 30, (200, 3)) * [-0.1, 0.3, 0.01]).tolist():
        np.testing.assert_array_equal(function(*bounds), np.arange(*bounds), strict=True)
    for bounds in cases:
        np.testing.assert_array_equal(weft.arange(*bounds).eval(), np.arange(*bounds), strict=True)
    assert weft.jit(weft.arange)(0.5, 5, 1.5, "int64").tolist() == [0, 2, 4]
    with pytest.raises(ZeroDivisionError, match="division by zero"):
        function(0.0, 1.0, 0.0)
    with pytest.raises(weft.InputError, match="the number of elements is not finite"):
        function(0.0, np.inf, 1.0)


def test_linspace_rounds_integers_down():
    function = weft.jit(lambda start, stop, count: weft.linspace(start, stop, count, dtype=int))
    for arguments in (-3, 3, 5), (0, -1, 4), (-7, 42, 50), (5, 5, 1), (0, 1, 0):
        np.testing.assert_array_equal(function(*arguments), np.linspace(*arguments, dtype=int), strict=True)
    if HAS_NUMPY_2:
        agree(lambda x: np.linspace(x.min(), x.max(), 7), np.arange(5, dtype="f4"))
