"""Runs: selection, chromatograms, and the user's own function on every spectrum."""

import warnings
from xml.etree import ElementTree

import numpy as np
import pytest

import weft
from weft.ms import Run, Spectrum


@pytest.fixture(scope="module")
def run():
    rng = np.random.default_rng(0)
    return Run(
        Spectrum(
            np.sort(rng.uniform(100, 110, length)),
            rng.uniform(1, 100, length).astype(np.float32),
            id=f"scan={k}",
            index=k,
            ms_level=1 + k % 2,
            retention_time=10.0 * k,
            polarity=None if k == 4 else 1,
        )
        for k, length in enumerate([40, 5, 0, 300, 17, 3, 0, 64, 1000, 4])
    )


def test_selection(run):
    assert [each.index for each in run.select(ms_level=1, retention_time=(20, 80), polarity=1)] == [2, 6, 8]
    np.testing.assert_array_equal(run.select(ms_level=2)[1].intensity, run[3].intensity)
    assert run[-1].id == run[::-1][0].id == "scan=9"
    assert len(run.select(polarity=-1)) == len(run.select(polarity=-1).tic().times) == 0
    with pytest.raises(weft.InputError, match="the polarity must be 1 or -1, not 'positive'"):
        run.select(polarity="positive")


def test_chromatograms(run):
    times, sums = run.tic()
    np.testing.assert_array_equal(times, np.arange(10) * 10)
    np.testing.assert_allclose(sums, [each.total_ion_current for each in run])
    np.testing.assert_array_equal(run.bpc().intensity, [each.intensity.max(initial=0) for each in run])
    near = [each.intensity[abs(each.mz - 105) <= 0.105].sum() for each in run]
    np.testing.assert_allclose(run.xic(105, ppm=1000).intensity, near, rtol=1e-6)
    assert list(run.to_pandas().points) == [len(each.mz) for each in run]


def strongest(mz, intensity):
    kept = np.sort(np.argsort(-intensity)[:5])
    return mz[kept], intensity[kept]


def above_median(mz, intensity):
    kept = intensity > np.median(intensity)
    return mz[kept], np.sqrt(intensity[kept])


def in_place(mz, intensity):
    intensity -= intensity.min()
    intensity[mz > 105] = 0
    return intensity


def by_the_data(mz, intensity):
    if intensity.mean() > 50:
        return intensity / intensity.max()
    return -intensity


def binned(mz, intensity):
    return np.arange(10) + 100.5, np.bincount((mz - 100).astype(int), intensity, 10)[:10]


def transformed(mz, intensity):
    return np.abs(np.fft.fft(intensity))


TOGETHER = {
    "scaled": lambda mz, intensity: intensity / intensity.sum(),
    "standardised": lambda mz, intensity: (intensity - intensity.mean()) / intensity.std(),
    "shifted": lambda mz, intensity: (mz * 1.0001, intensity),
    "running": lambda mz, intensity: np.cumsum(intensity[::-1]),
    "differences": lambda mz, intensity: (mz[1:], np.diff(intensity)),
    "rolled": lambda mz, intensity: np.roll(intensity, 1) + intensity,
    "smoothed": lambda mz, intensity: np.convolve(intensity, np.ones(3) / 3, "same"),
    "interpolated": lambda mz, intensity: np.interp(mz + 0.01, mz, intensity),
    "ends": lambda mz, intensity: (np.array([mz[0], mz[-1]]), np.array([intensity[0], intensity[-1]])),
    **{each.__name__: each for each in (strongest, above_median, in_place, by_the_data, binned)},
}


def expect_as_a_loop(run, mapped, function):
    assert [(each.id, each.ms_level) for each in mapped] == [(each.id, each.ms_level) for each in run]
    for old, new in zip(run, mapped):
        result = function(old.mz.copy(), old.intensity.copy()) if len(old.mz) else old.intensity
        mz, intensity = result if isinstance(result, tuple) else (old.mz, result)
        np.testing.assert_allclose(new.mz, mz)
        np.testing.assert_allclose(new.intensity, intensity, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("device", ["cpu", "reference", "opencl"])
@pytest.mark.parametrize("name", TOGETHER)
def test_all_spectra_run_together(run, name, device):
    with warnings.catch_warnings():
        warnings.simplefilter("error", weft.ProgramWarning)
        expect_as_a_loop(run, run.map(TOGETHER[name], device=device), TOGETHER[name])


def test_a_run_is_mapped_on_a_server(run, server):
    expect_as_a_loop(run, run.map(above_median, server=server), above_median)


def test_what_cannot_run_together_says_so(run):
    with pytest.warns(weft.ProgramWarning, match="one spectrum at a time.*FFT"):
        expect_as_a_loop(run, run.map(transformed), transformed)


def test_effects_happen_for_each_spectrum(run):
    totals = []

    def note(mz, intensity):
        totals.append(intensity.sum())
        return intensity

    with pytest.warns(weft.ProgramWarning, match="changes something outside itself"):
        run.map(note)
    np.testing.assert_allclose(totals, [each.intensity.sum() for each in run if len(each.mz)], rtol=1e-5)


def test_errors_name_their_spectrum(run):
    with pytest.raises(IndexError, match="index 3 is out of range") as raised:
        run.map(lambda mz, intensity: intensity / intensity[3])
    assert raised.value.__notes__[-1] == "in spectrum 5 of the run"
    with pytest.raises(weft.InputError, match="gives 39 intensities for 40 values of m/z"):
        run.map(lambda mz, intensity: intensity[1:])
    with pytest.raises(weft.InputError, match="must give a vector of intensities"):
        run.map(lambda mz, intensity: intensity.sum())


def test_a_saved_function_runs_on_each_spectrum_of_a_file(run, command, tmp_path):
    weft.ms.save(tmp_path / "run.mzML", run[np.array([0, 2, 3, 8])])
    weft.jit(above_median).save(tmp_path / "step.json", run[0].mz, run[0].intensity)
    command("run", "step.json", "run.mzML", "-o", "out.mzML")
    expect_as_a_loop(weft.ms.load(tmp_path / "run.mzML"), weft.ms.load(tmp_path / "out.mzML"), above_median)


def test_plots_are_svg_whose_titles_stay_text(mzml, run, tmp_path):
    (spectrum,) = weft.ms.read(mzml)
    title = "<b> & 'more'"
    tallest = f"{spectrum.peaks().mz[spectrum.peaks().intensity.argmax()]:.0f}"[:-1]
    for plot in [
        spectrum.plot(title=title),
        spectrum.denoise().plot(before=spectrum, title=title),
        spectrum.centroid().plot_mirror(spectrum.centroid(20), title=title),
    ]:
        plot.save(tmp_path / "plot.svg")
        texts = list(ElementTree.parse(tmp_path / "plot.svg").getroot().itertext())
        assert title in texts and any(each.startswith(tallest) and "." in each for each in texts)
    assert "retention time (min)" in run.tic().plot()._repr_svg_()
    with pytest.raises(weft.InputError, match=r"a plot is written as \.svg"):
        run.tic().plot().save(tmp_path / "plot.png")
