"""Python's own numbers, as arguments and as lengths, keep Python's arithmetic."""

import fractions
import math

import numpy as np
import pytest
from comparing import compiles

import weft


@pytest.mark.parametrize(
    "expression, values",
    [
        ("n**2", [3, 10**10, -(2**63)]),
        ("n * n * n", [2, 3_000_000, -3_000_000]),
        ("n + n", [1, 2**62, -(2**63)]),
        ("n - 2", [1, -(2**63)]),
        ("-n", [1, -(2**63)]),
        ("abs(n)", [-1, -(2**63)]),
        ("n // -1", [1, -(2**63)]),
        ("n**-1", [2, 5]),
        ("2**n", [3, 62, 63, 100, -2]),
        ("1 << n", [3, 63, 70]),
        ("-5 >> n", [1, 64, 1000]),
        ("n % 7 + n // 7", [-9, 10**20]),
        ("n / 3", [1, 3 * 2**53 + 5, 10**20]),
        ("n == 2.0**53", [2**53, 2**53 + 1]),
        ("n * 10**20", [1, 0.5]),
        ("(n > 1) + (n > 2) - ~(n > 3)", [0, 5]),
        ("n * 0.1 - 0.30000000000000004", [3, 3.0]),
        ("n ** 0.5", [4.0, -8.0]),
        ("len((1, 2) * n) + len(n * 'ab')", [2, 3]),
        ("n.bit_length() + math.floor(n) + len(str(n))", [5, 2**60 + 1]),
        ("float(n * fractions.Fraction(1, 3))", [2]),
        ("n", [1, 10**20, 2**63]),
    ],
)
def test_arithmetic_gives_what_python_does(expression, values):
    plain = eval(f"lambda x, n: x * ({expression})", {"math": math, "fractions": fractions})
    function, x = weft.jit(plain), np.ones(2)
    for n in values:
        got = function(x, n)
        np.testing.assert_array_equal(got, plain(x, n).astype(got.dtype), strict=True)
        assert got.dtype == ("complex128" if n == -8.0 else "float64")


@pytest.mark.parametrize(
    "expression, good, bad, error, words",
    [
        ("7 // n", 2, 0, ZeroDivisionError, "by zero"),
        ("7 % n", 2, 0, ZeroDivisionError, "by zero"),
        ("7 / n", 2, 0, ZeroDivisionError, "division by zero"),
        ("7 / n", 2.0, -0.0, ZeroDivisionError, "division by zero"),
        ("1j / n", 2.0, 0.0, ZeroDivisionError, "by zero"),
        ("n**-1", 2, 0, ZeroDivisionError, "negative power"),
        ("10.0**n", 2.0, 400.0, OverflowError, "out of range"),
        ("1 << n", 2, -1, ValueError, "negative shift count"),
    ],
)
def test_arithmetic_fails_where_pythons_does(expression, good, bad, error, words):
    function = weft.jit(eval(f"lambda x, n: x + ({expression})"))
    function(np.ones(2), good)
    with pytest.raises(error, match=words):
        function(np.ones(2), bad)


def test_a_length_is_a_python_int():
    function = weft.jit(lambda x: x.sum() / x.size**3)
    assert [function(np.ones(n)) for n in (32, 2**22)] == [2.0**-10, 2.0**-44]
    with pytest.raises(ZeroDivisionError, match="division by zero"):
        weft.jit(lambda x: x + 1 / (x.size - 20))(np.ones(20))


def test_a_length_that_depends_on_the_data_is_checked_by_the_run():
    function = weft.jit(lambda x: x / x[x > 0].size ** 15 + 1 // x[x > 0].size)
    np.testing.assert_array_equal(function(np.ones(2, "f4")), np.full(2, 2.0**-15, "f4"), strict=True)
    with pytest.raises(weft.InputError, match="has left the range of 64 bits"):
        function(np.ones(100))
    with pytest.raises(weft.InputError, match="division by zero"):
        function(np.zeros(2))


def test_an_int_beyond_64_bits_meets_arrays_as_in_numpy():
    scaled = weft.jit(lambda x, k: x * k)
    np.testing.assert_array_equal(scaled(np.ones(1, "f4"), 10**20), np.float32([1e20]), strict=True)
    assert weft.jit(lambda x, k: (x < k) & (x > -k))(np.arange(2), 10**20).all()
    with pytest.raises(weft.InputError, match="the integer 100000000000000000000 is out of range for int64"):
        scaled(np.arange(2), 10**20)
    with pytest.raises(weft.InputError, match="the integer 100000000000000000000 is too large for an array"):
        weft.jit(lambda k: weft.asarray(k * k))(10**10)
    assert weft.jit(lambda k: k * k)(10**10) == 10**20


def test_numbers_that_fit_share_one_trace():
    function = weft.jit(lambda x, n, k: (x + n) / (n**2 + x.size**3) * k**0.5 + np.clip(x, -n, 100 * n))
    for length, n, k in (20, 1, 2.0), (50, 7, 0.5), (1000, 100, 9.0):
        x = np.ones(length, "u1")
        np.testing.assert_allclose(function(x, n, k), (1 + n) / (n**2 + length**3) * k**0.5 + x)
    assert compiles(function) == 1
    with pytest.raises(weft.InputError, match="the integer 300 is out of range for uint8"):
        function(x, 300, 1.0)


def test_only_the_length_that_python_needs_is_fixed():
    function = weft.jit(lambda x, k: x * len("a" * k))
    assert [function(np.ones((20, width)), 3)[0, 0] for width in (30, 40)] == [3, 3]
    assert compiles(function) == 1


def test_a_function_is_saved_with_the_numbers_that_it_is_given(tmp_path):
    function, x = weft.jit(lambda x, k, n: x * k / n**2), np.ones(3)
    function(x, 1.0, 1)
    function.save(tmp_path / "f.json", x, 200.0, 2)
    assert weft.load(tmp_path / "f.json")(x).tolist() == [50] * 3
    assert weft.load(tmp_path / "f.json", {"0.n": 10})(x).tolist() == [2] * 3
    with pytest.raises(weft.InputError, match="has left the range of 64 bits"):
        weft.load(tmp_path / "f.json", {"0.n": 10**10})(x)
