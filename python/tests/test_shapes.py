"""Axes whose lengths are known only at run time behave as all others do."""

import numpy as np
import pytest
from comparing import compiles
from test_language import agree

import weft

STRETCHED = {
    "a slice": lambda x: x - x[:1],
    "a slice from the end": lambda x: x[-1:] * x[:, :1],
    "a slice that is short only sometimes": lambda x: x[:1] + x[16:],
    "a reshape": lambda x: x.reshape(-1, x.size) + x.ravel()[:3, None],
    "a mask": lambda x: x - x[x[:, 0] == 0],
    "two masks": lambda x: x[x[:, 0] > 20] - x[x[:, 0] == 0],
    "where": lambda x: np.where(x[:1] > 3, x, x[:, -1:]),
    "broadcast_to": lambda x: np.broadcast_to(x[:1], x.shape),
    "index arrays": lambda x: x[x[:1, 0], x[0]],
    "a stack of matrices": lambda x: x[:1, None] @ x[:, :, None],
    "a squeezed slice": lambda x: x[:1].squeeze().sum(0),
    "a slice that is squeezed only sometimes": lambda x: x[16:].squeeze(),
    "a squeezed reshape": lambda x: x.reshape(-1, x.size).squeeze(),
    "a squeezed mask": lambda x: x[x[:, 0] == 0].squeeze(0) + x[x[:, 0] >= 0].squeeze(),
}


@pytest.mark.parametrize("name", STRETCHED)
def test_an_axis_that_turns_out_to_be_1(name):
    function = weft.jit(STRETCHED[name])
    for shape in (17, 20), (18, 20), (17, 30), (3, 2):
        x = np.arange(np.prod(shape)).reshape(shape)
        np.testing.assert_array_equal(function(x), STRETCHED[name](x), strict=True)


def test_stretching_leaves_long_axes_open():
    function = weft.jit(lambda x: (x - x[:1])[1:] - x[:-1] + x[-1:].squeeze())
    for length in 17, 18, 500:
        assert function(np.arange(length)).tolist() == [length] * (length - 1)
    assert compiles(function) == 1


def test_a_length_from_a_number_may_be_1_or_left_over():
    function = weft.jit(lambda x, k: x.reshape(k, 20) + np.ones((2, 1)))
    assert [function(np.ones(size), k).shape for size, k in [(40, 2), (20, 1), (40, -1)]] == [(2, 20)] * 3


def test_the_steps_of_loops_and_scatters_stretch_too():
    x = np.arange(20.0)
    assert weft.jit(lambda x: weft.iterate(lambda y: y[-1:] + 1, x, 2))(x).tolist() == [21] * 20
    assert weft.jit(lambda x: weft.fold(lambda y, row: y + x[-1:] * row, x[:3], x))(x).tolist() == (x + 57).tolist()
    masked = weft.jit(lambda x: weft.fold(lambda y, row: y + row * x[x > 17], x[:3], x[x < 2]))
    assert masked(x).tolist() == [54, 58]
    assert weft.jit(lambda x: weft.scatter_add(x[:2], weft.arange(x.size) % 2, x[-1:]))(x).tolist() == [190, 191]
    lazy = weft.asarray(x)
    assert (lazy - lazy[lazy > 18]).eval().tolist() == (x - 19).tolist()


@pytest.mark.parametrize(
    "function, words",
    [
        (lambda x: x + x[x > 17], "axes of the lengths 2 and 20 do not broadcast"),
        (lambda x: x[x > 18].squeeze(), "squeeze: a length that depends on the data is 1"),
        (lambda x: x[x > 17].squeeze(0), "squeeze: an axis has the length 2, not 1"),
        (lambda x: x[:2].squeeze(0), "squeeze: an axis has the length 2, not 1"),
        (lambda x: np.stack([x, x[None, 0]]), "must have one shape, but have the lengths 20 and 1"),
        (lambda x: x @ x[:1], "the inner lengths are 20 and 1"),
    ],
)
def test_other_lengths_are_refused(function, words):
    with pytest.raises(weft.InputError, match=words):
        weft.jit(function)(np.arange(20))


def test_a_saved_function_checks_the_lengths_that_it_relies_on(tmp_path):
    weft.jit(lambda x: (x - x[:1])[1:] - x[:-1]).save(tmp_path / "f.json", np.zeros(20))
    for length in 1, 2, 30:
        assert weft.load(tmp_path / "f.json")(np.arange(float(length))).tolist() == [1] * (length - 1)
    weft.jit(lambda x: x[19:].squeeze()).save(tmp_path / "g.json", np.zeros(20))
    with pytest.raises(weft.InputError, match="has the length 1 must be as it was when the function was saved"):
        weft.load(tmp_path / "g.json")(np.zeros(30))


def test_several_axes():
    x = np.arange(3 * 17 * 4).reshape(3, 17, 4) ** 2 % 31
    agree(lambda x, k: np.roll(x, (1, k), axis=(0, 1)) + np.roll(x, 2, (1, 1, 2)) + np.roll(x, (1, 2)), x, -2)
    agree(lambda x, k: np.roll(x, k, 1) + np.roll(x, 2**62 + 1, 1), x, 2**62 + 3)
    agree(lambda x: np.median(x, (0, 1)) + np.median(x, (2, 0), keepdims=True), x)
    agree(lambda x: np.moveaxis(np.expand_dims(x, (0, 2)), (0, 1), (-1, 2)), x)
    agree(lambda x: np.dot(x, x.swapaxes(1, 2)), x)
