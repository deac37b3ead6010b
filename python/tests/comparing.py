"""A function under `jit` beside the same under NumPy."""

import copy
import dataclasses
import os
import warnings

import numpy as np

import weft

HAS_NUMPY_2 = np.lib.NumpyVersion(np.__version__) >= "2.0.0"
if not HAS_NUMPY_2:
    np._set_promotion_state("weak")
DEVICES = os.environ.get("WEFT_TEST_DEVICE", "cpu,reference").split(",")


def assert_same(got, want, where="the result"):
    """In structure, types, shapes and, but for rounding, values."""
    if dataclasses.is_dataclass(want) or (hasattr(want, "__dict__") and not callable(want)):
        assert type(got) is type(want), where
        return assert_same(vars(got), vars(want), where)
    if isinstance(want, dict):
        assert list(got) == list(want), where
        got, want = list(got.values()), list(want.values())
    if isinstance(want, (tuple, list)):
        assert len(got) == len(want), where
        for k, pair in enumerate(zip(got, want)):
            assert_same(*pair, f"{where}[{k}]")
    elif isinstance(want, (np.ndarray, np.generic, int, float, complex)):
        assert isinstance(got, np.ndarray) == isinstance(want, np.ndarray), f"{where} is a {type(got)}"
        got, want = np.asarray(got), np.asarray(want)
        assert (got.dtype, got.shape) == (want.dtype, want.shape), (
            f"{where} is {got.dtype}{got.shape}, not {want.dtype}{want.shape}"
        )
        if want.dtype.kind in "fc":
            tolerance = np.finfo(want.dtype).eps ** 0.7
            scale = np.abs(want[np.isfinite(want)]).max(initial=0)
            np.testing.assert_allclose(got, want, tolerance, tolerance * scale, err_msg=where)
        else:
            np.testing.assert_array_equal(got, want, where)
    elif not callable(want):
        assert got == want, where


def like_numpy(function, *arguments, device="", compiled=None):
    """Compares the results, and the arguments afterwards. Gives the compiled function."""
    compiled = compiled or weft.jit(function, device=device)
    ours, theirs = copy.deepcopy(arguments), copy.deepcopy(arguments)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        want = function(*theirs)
    assert_same(compiled(*ours), want)
    assert_same(ours, theirs, "the arguments")
    return compiled


def compiles(function):
    return len(function._variants)
