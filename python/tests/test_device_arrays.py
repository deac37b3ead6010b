"""Arrays that stay on a device, and those of other libraries. `cuda` is the stand-in for the driver."""

import gc
import os
from pathlib import Path

import numpy as np
import pytest

import weft

STAND_IN = str(Path(os.environ["WEFT_BUILD"], "tests/lib/libcuda_double.so"))
os.environ.update(WEFT_CUDA_DRIVER=STAND_IN, WEFT_NVRTC=STAND_IN)
on_each_device = pytest.mark.parametrize("device", ["cuda:1", "opencl:0"])


class WithDlpack:
    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


class WithInterface:
    def __init__(self, array, **changes):
        self.array, self.__cuda_array_interface__ = array, array.__cuda_array_interface__ | changes


def address_of(array):
    return array.__cuda_array_interface__["data"][0]


@weft.jit
def advance(u, source):
    u += source
    return u, u[::-1] * 2, u.sum()


@on_each_device
def test_a_function_runs_where_its_arrays_are_and_leaves_its_results_there(device):
    u = weft.to_device(np.arange(20.0), device)
    assert repr(u) == f"DeviceArray(shape=(20,), dtype=float64, device='{device}')"
    for _ in range(2):
        same, mirrored, total = advance(u, np.ones(20))
    assert same is u and mirrored.device == device and total == 230 and isinstance(total, np.float64)
    np.testing.assert_array_equal(mirrored, 2 * np.arange(21, 1, -1))
    assert isinstance(advance(np.arange(20.0), np.ones(20))[1], np.ndarray)


@on_each_device
def test_standard_programs_take_them(device):
    x = np.random.default_rng(1).random((20, 3))
    spectrum = weft.fft(weft.to_device(x, device), axis=0)
    assert spectrum.device == device
    np.testing.assert_allclose(spectrum, np.fft.fft(x, axis=0))


def test_a_device_that_works_in_host_memory_gives_an_ndarray():
    x = np.arange(3)
    assert weft.to_device(x, "cpu") is x
    assert weft.to_device(weft.to_device(x, "cuda"), "cpu").tolist() == [0, 1, 2]


@pytest.mark.parametrize("foreign", [WithDlpack, WithInterface])
@pytest.mark.parametrize("dtype", ["int8", "complex64", "bool"])
def test_other_libraries_arrays_are_shared(foreign, dtype):
    own = weft.to_device(np.ones((2, 3), dtype), "cuda:1")
    shared, address = weft.to_device(foreign(own), "cuda:1"), address_of(own)
    del own
    gc.collect()
    weft.to_device(np.zeros((2, 3), dtype), "cuda:1")
    assert (address_of(shared), shared.shape, shared.dtype) == (address, (2, 3), dtype) and np.all(np.asarray(shared))


@pytest.mark.parametrize("foreign", [WithDlpack, WithInterface])
def test_other_libraries_arrays_are_written_in_place(foreign):
    u, out = (weft.to_device(np.ones(20), "cuda") for _ in range(2))
    advance(foreign(u), 2.0)
    weft.jit(lambda x: x * x)(foreign(u), out=foreign(out))
    assert np.asarray(out).tolist() == [9] * 20


def test_an_array_may_begin_anywhere():
    whole = weft.to_device(np.arange(40, dtype="float32"), "cuda")
    part = WithInterface(whole, shape=(33,), data=(address_of(whole) + 4, False))
    np.testing.assert_array_equal(weft.jit(lambda x: x + 1)(part), np.arange(2, 35))


def test_refusals():
    u = weft.to_device(np.ones((20, 2)), "cuda")
    with pytest.raises(ValueError, match="read-only"):
        advance(WithInterface(u, data=(address_of(u), True)), 1.0)
    with pytest.raises(weft.InputError, match="must be contiguous"):
        advance(WithInterface(u, shape=(2, 20), strides=(8, 16)), 1.0)
    with pytest.raises(weft.InputError, match="u and source share memory on cuda:0, and u is changed"):
        advance(u, u)
    with pytest.raises(weft.InputError, match="'x' is in the memory of cuda:0, which this run cannot use"):
        weft.jit(lambda x: x + 1, device="cpu")(u)
    with pytest.raises(BufferError, match="cannot be shared in that way"):
        weft.to_device(np.ones(2), "opencl").__dlpack__()
