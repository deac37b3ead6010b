"""The standard programs, graphs, devices, the server and spectra, beside the command."""

import inspect
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import weft

GRAPHS = Path(__file__).parents[2] / "examples/graphs"
rng = np.random.default_rng(1)
SIGNAL = (rng.normal(size=3001) + 40 * np.exp(-(((np.arange(3001) - 900) / 4) ** 2))).astype("f4")
RUNS = {
    "blur": ([rng.integers(0, 255, (40, 40, 3), "u1")], {"sigma": 1.5, "edge": "wrap"}),
    "charge-map": ([rng.random((30, 4), "f4")], {"origin": (2, 2, 2), "shape": (9, 8, 7)}),
    "denoise": ([SIGNAL], {"levels": 3}),
    "peaks": ([SIGNAL], {"levels": 3}),
    "fft": ([rng.random((3, 48))], {"inverse": True}),
    "match": ([rng.integers(0, 6, (50, 6)), rng.integers(0, 6, (12, 4))], {}),
    "nbody": ([rng.random((50, 7), "f4")], {"steps": 2}),
    "price": ([], {"paths": 5000, "steps": 4, "style": "asian"}),
}


@pytest.mark.parametrize("name", RUNS)
def test_a_standard_program_gives_what_the_command_does(name, command, tmp_path):
    inputs, settings = RUNS[name]
    for k, each in enumerate(inputs):
        weft.write(tmp_path / f"{k}.npy", each)
    words = [f"--set={key}={str(value).lower().strip('()').replace(' ', '')}" for key, value in settings.items()]
    command("run", name, *(f"{k}.npy" for k in range(len(inputs))), "-o", "out.npy", *words)
    got = getattr(weft, name.replace("-", "_"))(*inputs, **settings)
    assert got.size > 0
    np.testing.assert_array_equal(got, weft.read(tmp_path / "out.npy"), strict=True)


@pytest.mark.parametrize("name", [*RUNS, "compress"])
def test_the_parameters_and_defaults_are_the_commands(name, build):
    text = subprocess.run([build / "bin/weft", "help", name], capture_output=True, text=True, check=True).stdout
    parameters = inspect.signature(getattr(weft, name.replace("-", "_"))).parameters
    for key, default in re.findall(r"^  (\w+)=?(\S*) ", text.partition("Parameters:")[2], re.MULTILINE):
        assert str(parameters[key].default).lower() == default.lower() or not default


def test_ifft_undoes_fft():
    x = rng.random((48, 3))
    np.testing.assert_allclose(weft.ifft(weft.fft(x, axis=0), axis=0), x.astype(complex), atol=1e-12)


def test_an_image_comes_back_from_its_parts():
    image = np.broadcast_to(np.arange(0, 240, 6, "u1")[:, None, None], (40, 30, 3))
    assert np.abs(weft.decompress(weft.compress(image, codes=8)).astype(int) - image).max() < 8


def test_programs_fuse_with_a_function_and_take_its_arguments_as_settings():
    function = weft.jit(lambda x, sigma: weft.blur(x, sigma) - weft.blur(x, 2 * sigma))
    x = rng.random((40, 50))
    for sigma in 1.0, 0.5:
        np.testing.assert_allclose(function(x, sigma), weft.blur(x, sigma) - weft.blur(x, 2 * sigma), atol=1e-14)
    with pytest.raises(ValueError, match="sigma"):
        weft.blur(x, -1)


def test_blur_takes_a_sigma_for_each_axis():
    ndimage = pytest.importorskip("scipy.ndimage", reason="SciPy is the oracle")
    x = rng.random((9, 20, 30))
    for settings, sigmas in [({"sigma": (0.5, 1, 3)}, (0.5, 1, 3)), ({"sigma": (2, 1), "axes": (2, 0)}, (1, 0, 2))]:
        np.testing.assert_allclose(weft.blur(x, **settings), ndimage.gaussian_filter(x, sigmas, mode="nearest"))
    narrow = ndimage.gaussian_filter(x[0], 2, mode="nearest", radius=(1, 5))
    np.testing.assert_allclose(weft.blur(x[0], 2, (1, 5)), narrow)
    with pytest.raises(ValueError, match="sigma has 2 values for 3 axes"):
        weft.blur(x, (1, 2), axes=(0, 1, 2))


def test_salt_screens_a_charge_over_the_debye_length():
    ion = np.array([[0, 0, 0, 1]], "f4")
    line = {"origin": (0, 0, 0), "shape": (40, 1, 1), "spacing": 1, "dielectric": 78.54, "units": "kT/e"}
    plain, salty = (weft.charge_map(ion, **line, salt=salt).ravel() for salt in (0, 0.1))
    assert salty[0] == 0
    # The textbooks' length in water at 25 °C is 3.04 Å over the root of the ionic strength.
    np.testing.assert_allclose(np.arange(1, 40) / np.log(plain[1:] / salty[1:]), 3.04 / np.sqrt(0.1), rtol=2e-3)


def test_a_graph_runs():
    graph = weft.load(GRAPHS / "dft2.json")
    assert graph(x=np.array([[1, 2, 3, 5]])).tolist() == [[4, 7, -2, -3]]
    with pytest.raises(TypeError, match="takes these inputs, each once: x"):
        graph(y=1)


def test_a_saved_function_runs_in_the_command_the_cluster_and_python(command, tmp_path):
    weft.jit(lambda x, gain: x * gain - x.mean()).save(tmp_path / "f.json", np.zeros(100, "f4"), 2.0)
    np.save(tmp_path / "x.npy", np.array([1, 2, 6], "f4"))
    for verb in "run", "cluster":
        command(verb, "f.json", "x.npy", "-o", f"{verb}.npy", "--set", "0.gain=3")
        assert np.load(tmp_path / f"{verb}.npy").tolist() == [0, 3, 15]
    assert weft.load(tmp_path / "f.json")([1, 2, 6]).tolist() == [-1, 1, 9]


def test_other_devices_and_a_server_agree(server):
    def function(x, k):
        return weft.shift(x, 1) * k, x.argmax()

    want = weft.jit(function)(SIGNAL, 0.1)
    for where in {"device": "reference"}, {"device": ["cpu", "reference"]}, {"server": server}:
        np.testing.assert_equal(weft.jit(function, **where)(SIGNAL, 0.1), want)
    np.testing.assert_array_equal(weft.denoise(SIGNAL, 3, server=server), weft.denoise(SIGNAL, 3))
    with pytest.raises(weft.InputError, match="unknown device 'cuba'"):
        weft.denoise(SIGNAL, device="cuba")


def test_spectra_are_denoised_and_picked_as_by_the_command(mzml, command, tmp_path):
    command("run", "denoise", mzml, "-o", "command.mzML")
    command("run", "peaks", mzml, "-o", "peaks.csv")
    weft.ms.write(tmp_path / "python.mzML", (each.denoise() for each in weft.ms.read(mzml)))
    (ours,), (theirs,) = weft.ms.read(tmp_path / "python.mzML"), weft.ms.read(tmp_path / "command.mzML")
    np.testing.assert_array_equal(ours.intensity, theirs.intensity)
    peaks = next(weft.ms.read(mzml)).peaks()
    assert len(peaks.mz) > 0
    table = weft.read(tmp_path / "peaks.csv")
    np.testing.assert_array_equal(np.transpose(peaks)[:, 1:], table[:, 2:])
    np.testing.assert_allclose(peaks.mz, table[:, 1], atol=0.01)  # `peaks` gives that of the highest sample.


def test_the_steps_on_a_spectrum():
    mz = np.arange(2001.0)
    peak = np.where(mz == 1000, 8.0, 0)
    spectrum = weft.ms.Spectrum(mz, peak + 3).remove_baseline(50)
    np.testing.assert_array_equal(spectrum.intensity, peak)
    smooth = spectrum.smooth(2).normalise(100)
    assert smooth.total_ion_current == pytest.approx(100)
    assert smooth.intensity[1000] == pytest.approx(100 / (2 * np.sqrt(2 * np.pi)), 1e-4)
    centroid = weft.ms.Spectrum(mz, peak, is_centroid=True)
    assert centroid.smooth().denoise().remove_baseline() is centroid


def test_a_failed_write_leaves_the_old_file(mzml, tmp_path):
    (spectrum,) = weft.ms.read(mzml)
    kept = tmp_path / "kept.mzML"
    kept.write_text("earlier")
    with pytest.raises(ValueError, match="out of order"):
        weft.ms.write(kept, [spectrum, spectrum])
    with pytest.raises(ValueError, match="kept.mzML"):
        list(weft.ms.read(kept))
    assert kept.read_text() == "earlier"


def test_the_lesson_plots_a_peak_list(mzml, tmp_path):
    subprocess.run([sys.executable, GRAPHS.parent / "peak_list.py", mzml, tmp_path / "peaks.png"], check=True)
    assert weft.read(tmp_path / "peaks.png").std() > 10


def test_a_programs_warning_names_the_callers_line():
    silence = np.zeros(256)
    for call in lambda: weft.denoise(silence), weft.ms.Spectrum(np.arange(256.0), silence).denoise:
        with pytest.warns(weft.ProgramWarning, match="the noise level is 0") as caught:
            call()
        assert [each.filename for each in caught] == [__file__]


def test_a_table_needs_a_name_for_each_column(tmp_path):
    with pytest.raises(weft.Error, match="the table has 2 columns, but 1 names are given"):
        weft.write(tmp_path / "a.csv", np.eye(2), ["a"])
