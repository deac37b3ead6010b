"""The language against NumPy, on seeded random types, shapes and special values."""

import os
import zlib

import numpy as np
import pytest
from comparing import HAS_NUMPY_2

import weft

CASES = int(os.environ.get("WEFT_TEST_CASES", "4"))
INTEGERS = ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
FLOATS = ["float32", "float64"]
REALS = INTEGERS + FLOATS * 3
NUMBERS = [*REALS, "complex64", "complex128"]
ORDERED = ["bool", *REALS]


@pytest.fixture
def rng(request):
    return np.random.default_rng(zlib.crc32(request.node.name.encode()))


def random_shape(rng, ranks=(0, 1, 1, 2, 2, 3), lengths=(0, 1, 2, 3, 5, 17, 40)):
    return tuple(int(each) for each in rng.choice(lengths, rng.choice(ranks)))


def random_array(rng, dtype, shape, has_specials=True):
    dtype = np.dtype(dtype)
    if dtype.kind == "c":
        return np.asarray(rng.normal(size=shape) + 1j * rng.normal(size=shape)).astype(dtype)
    if dtype.kind == "f":
        usual, specials = 3 * rng.normal(size=shape), [np.nan, np.inf, -np.inf, 0.0, -0.0, 0.5, 2.5]
    else:
        usual = rng.integers(-9 if dtype.kind == "i" else 0, 2 if dtype.kind == "b" else 10, shape)
        specials = [0] if dtype.kind == "b" else [np.iinfo(dtype).max, np.iinfo(dtype).min + 1]
    is_special = rng.random(shape) < (rng.choice([0, 0.2]) if has_specials else 0)
    return np.where(is_special, rng.choice(np.array(specials, dtype), shape), np.asarray(usual).astype(dtype))


def agree(function, *arguments):
    """The same plain function, under NumPy and under jit."""
    with np.errstate(all="ignore"):
        want = np.asarray(function(*arguments))
    got = np.asarray(weft.jit(function)(*arguments))
    context = str([(each.dtype.name, each.shape) if isinstance(each, np.ndarray) else each for each in arguments])
    assert (got.dtype, got.shape) == (want.dtype, want.shape), context
    if want.dtype.kind in "fc":
        tolerance = 2e-5 if np.finfo(want.dtype).bits == 32 else 1e-12
        np.testing.assert_allclose(got, want, rtol=tolerance, atol=tolerance * 10, err_msg=context)
    else:
        np.testing.assert_array_equal(got, want, context)


def each_of(types, names):
    return [(name, types) for name in names.split()]


def cases(table):
    return pytest.mark.parametrize("name, types", table, ids=[name for name, _ in table])


@cases(
    each_of(NUMBERS, "negative abs square real imag conj isnan isinf isfinite")
    + each_of(REALS, "sign round logical_not")
    + each_of(FLOATS, "floor ceil trunc rint reciprocal angle")
    + each_of([*FLOATS, "int16", "int32"], "sqrt cbrt exp exp2 expm1 log log2 log10 log1p sin cos arcsin arccos arctan")
    + each_of(FLOATS, "tan sinh cosh tanh")
    + each_of([*INTEGERS, "bool"], "invert")
)
def test_a_function_of_each_element(name, types, rng):
    for _ in range(CASES):
        agree(lambda x: getattr(np, name)(x), random_array(rng, rng.choice(types), random_shape(rng)))


@cases(
    each_of(NUMBERS, "add subtract multiply equal not_equal")
    + each_of(
        ORDERED, "less less_equal greater greater_equal minimum maximum fmin fmax logical_and logical_or logical_xor"
    )
    + each_of(REALS, "divide floor_divide remainder fmod")
    + each_of(FLOATS, "power copysign hypot arctan2")
    + each_of(INTEGERS[:-1], "bitwise_and bitwise_or bitwise_xor left_shift right_shift")
)
def test_a_function_of_two_broadcasts_and_promotes(name, types, rng):
    for _ in range(CASES):
        shape = random_shape(rng)
        other = tuple(length if rng.random() < 0.7 else 1 for length in shape[rng.integers(len(shape) + 1) :])
        a, b = rng.choice(types, 2)
        has_specials = "complex" not in a + b
        agree(
            lambda x, y: getattr(np, name)(x, y),
            random_array(rng, a, shape, has_specials),
            random_array(rng, b, other, has_specials),
        )


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int32", "int64", "float32", "float64", "complex64"])
@pytest.mark.parametrize("number", [3, 0.1, True])
def test_a_python_number_is_weak_whether_it_is_an_argument_or_not(dtype, number, rng):
    x = random_array(rng, dtype, (40,), has_specials=False)
    agree(lambda x, k: x * k + (k + 1) / 2 * x, x, number)
    if HAS_NUMPY_2:  # The `where` of NumPy 1 has no weak numbers.
        agree(lambda x, k: np.where(x != 0, x, k) + number, x, number)


@cases(
    each_of([*NUMBERS, "bool"], "sum mean")
    + each_of(ORDERED, "min max argmin argmax any all count_nonzero")
    + each_of(REALS, "median var std")
)
def test_a_reduction(name, types, rng):
    for _ in range(CASES):
        dtype = rng.choice(types)
        x = random_array(rng, dtype, random_shape(rng, (1, 2, 3), (1, 2, 5, 17, 40)), "int" not in dtype)
        axis = None if rng.random() < 0.3 else int(rng.integers(-x.ndim, x.ndim))
        keeps = bool(rng.integers(2))
        agree(lambda x, axis, keeps: getattr(np, name)(x, axis=axis, keepdims=keeps), x, axis, keeps)


ROWS = {
    "cumsum": lambda x: np.cumsum(x, -1),
    "flat cumsum": lambda x: x.cumsum(),
    "prod": lambda x: x[..., :3].prod((0, -1) if x.ndim > 1 else 0),
    "sort": lambda x: np.sort(x, 0),
    "argsort": lambda x: np.argsort(x, kind="stable"),
    "diff": lambda x: np.diff(x, 2),
    "roll": lambda x: np.roll(x, 3, 0) + np.roll(x, -1),
    "flip": lambda x: np.flip(x, -1) + np.flip(x),
    "joins": lambda x: np.concatenate([np.stack([x, -x], -1), np.ones_like(x)[..., None]], -1),
    "shapes": lambda x: np.squeeze(np.moveaxis(x.T.reshape(x.shape), 0, -1).swapaxes(0, -1)),
    "clip": lambda x: x.clip(1, 4) + np.clip(x, None, 2),
    "mask": lambda x: x[x > 1],
    "nonzero": lambda x: np.stack(np.nonzero(x)),
    "lengths": lambda x: x / x.size + x.shape[-1] // 2 + len(x) + np.arange(x.shape[-1]),
    "matmul": lambda x: (x > 0).astype(x.dtype) @ (x.ravel()[: x.shape[-1]] < 3)[:, None],
    "outer": lambda x: np.outer(x.ravel()[:3], x),
    "powers": lambda x: np.stack([x**2, x**3, x**4, x**5]),
    "decimals": lambda x: np.round(x, 1),
}


@pytest.mark.parametrize("name", ROWS)
def test_an_operation_on_rows(name, rng):
    for _ in range(CASES):
        dtype = rng.choice(["int16", "int64", "uint32", *FLOATS, *FLOATS])
        agree(ROWS[name], random_array(rng, dtype, random_shape(rng, (1, 2, 3), (1, 3, 17, 40)), "int" not in dtype))


def random_key(rng, shape):
    def bound(length):
        return None if rng.random() < 0.3 else int(rng.integers(-length - 2, length + 3))

    key = []
    for length in shape:
        choices = [
            slice(bound(length), bound(length), rng.choice([None, 1, 2, -1, -3])),
            int(rng.integers(-length, length)),
            rng.integers(-length, length, [(2,), (3, 1)][rng.integers(2)]),
        ]
        key += [None] * (rng.random() < 0.2) + [choices[rng.choice(3, p=[0.5, 0.2, 0.3])]]
    start = rng.integers(len(key) + 1)
    return tuple([key, key[:start], [..., *key[start:]]][rng.integers(3)])


def test_indexing(rng):
    def indexer(key):
        return lambda x: x[key]

    for _ in range(15 * CASES):
        shape = random_shape(rng, (1, 2, 3, 4), (1, 3, 17, 20))
        key = random_key(rng, shape)
        agree(indexer(key), np.arange(np.prod(shape), dtype="int32").reshape(shape))


def test_numpy_makes_a_strong_number_of_a_weak_one():
    agree(lambda x, k: x * np.sqrt(k) + np.float32(2) * k, np.ones(3, "float32"), 2.0)


def test_a_mask_must_fit_its_axis():
    x = np.arange(60.0).reshape(20, 3)
    agree(lambda x: x[x[:, 0] > 9, 1:], x)
    with pytest.raises(ValueError, match="has the length 19, but its axis has 20"):
        weft.jit(lambda x: x[x[1:, 0] > 9])(x)
    with pytest.raises(ValueError, match="20"):
        weft.jit(lambda x, k: x[k])(x, 20)


def test_transforms_and_ranges(rng):
    z = random_array(rng, "complex128", (3, 20))
    agree(lambda z: np.fft.ifft(np.fft.fft(z, axis=0) * 2), z)
    for bounds in [(7,), (2, 11, 3), (9, -2, -4), (0.5, 3.0, 0.25), (3, 1)]:
        np.testing.assert_array_equal(weft.jit(weft.arange)(*bounds), np.arange(*bounds), strict=True)
        np.testing.assert_array_equal(np.asarray(weft.arange(*bounds)), np.arange(*bounds), strict=True)
    for count in 0, 1, 7:
        np.testing.assert_array_equal(weft.jit(weft.linspace)(0.1, 0.9, count), np.linspace(0.1, 0.9, count))


def test_stencils_scatters_and_scans(rng):
    x = rng.normal(size=50)
    for edge, mode in {"clamp": "edge", "wrap": "wrap", "mirror": "reflect", "zero": "constant"}.items():
        windows = np.lib.stride_tricks.sliding_window_view(np.pad(x, 1, mode), 3)
        np.testing.assert_allclose(weft.correlate(x, [1.0, 2, 4], edge=edge), windows @ [1, 2, 4])
        np.testing.assert_allclose(weft.convolve(x, [1.0, 2, 4], edge=edge), windows @ [4, 2, 1])
        np.testing.assert_array_equal(weft.shift(x, 1, edge=edge).eval(), windows[:, 0])
        np.testing.assert_array_equal(weft.sliding_max(x, 1, edge=edge).eval(), windows.max(1))
    bins = rng.integers(0, 5, 50)
    np.testing.assert_allclose(weft.scatter_add(np.zeros(5), bins, x), np.bincount(bins, x))
    np.testing.assert_array_equal(weft.cummin(x).eval(), np.minimum.accumulate(x))
    assert abs(float(weft.random.normal(100_000, seed=1).std()) - 1) < 0.02


def test_loops():
    def collatz(n):
        def step(carried):
            return weft.where(carried[0] & 1, 3 * carried[0] + 1, carried[0] >> 1), carried[1] + 1

        return weft.while_loop(lambda carried: carried[0] != 1, step, (n, 0))[1]

    assert weft.jit(collatz)(np.array([1, 6, 27])).tolist() == [0, 8, 111]
    horner = weft.jit(lambda x, terms: weft.fold(lambda y, term: y * x + term, terms, weft.zeros_like(x)))
    assert horner(np.array([2.0, 3.0]), np.array([1.0, 0.0, 5.0])).tolist() == [9, 14]
    halved = weft.jit(lambda x, count: weft.iterate(lambda y: y / 2, x, count, until=lambda _, y: y.max() < 1))
    assert [halved(np.array([64.0]), count)[0] for count in (2, 100)] == [16, 0.5]
    assert weft.concatenate_batches(weft.arange, 4).eval().tolist() == [0, 0, 1, 0, 1, 2]
