"""The picker, on signals whose peaks are known."""

import numpy as np
import pytest
from scipy import ndimage

import weft

POINTS = np.arange(20000.0)
CENTRES = np.arange(500, 19800, 800) + 0.3
NOISES = ["white", "correlated", "shot"]


def bell(centre, sigma):
    return np.exp(-0.5 * ((POINTS - centre) / sigma) ** 2)


def measured(kind, ratio, sigma=8, seed=0):
    """A falling baseline with peaks of that ratio to the noise beside them, and their heights."""
    rng = np.random.default_rng(seed)
    baseline = 2000 * np.exp(-POINTS / 6000) + 100
    deviation = np.sqrt(baseline) if kind == "shot" else np.full(len(POINTS), 20.0)
    heights = ratio * deviation[CENTRES.astype(int)]
    clean = baseline + sum(height * bell(centre, sigma) for centre, height in zip(CENTRES, heights))
    if kind == "shot":
        return weft.ms.Spectrum(POINTS, rng.poisson(clean).astype(float)), heights
    noise = ndimage.gaussian_filter1d(rng.standard_normal(len(POINTS)), 1.5 if kind == "correlated" else 0.01)
    return weft.ms.Spectrum(POINTS, clean + 20 * noise / noise.std()), heights


def nearest(peaks):
    return np.abs(peaks.mz - CENTRES[:, None]).argmin(1)


@pytest.mark.parametrize("kind", NOISES)
def test_noise_alone_has_almost_no_peaks(kind):
    assert len(measured(kind, 0)[0].peaks().mz) <= 1


@pytest.mark.parametrize("kind", NOISES)
@pytest.mark.parametrize("ratio", [11, 50])
def test_known_peaks_are_found_and_measured(kind, ratio):
    spectrum, heights = measured(kind, ratio)
    peaks = spectrum.peaks()
    assert len(CENTRES) <= len(peaks.mz) <= len(CENTRES) + 1
    found = nearest(peaks)
    np.testing.assert_allclose(peaks.mz[found], CENTRES, atol=2)
    np.testing.assert_allclose(np.median(peaks.width[found]), 8 * 2.355, rtol=1.5 / ratio)
    np.testing.assert_allclose(np.median(peaks.snr[found]), ratio, rtol=0.25)
    # The noise under one weak peak alone moves its area by several percent.
    errors = peaks.area[found] / (heights * 8 * np.sqrt(2 * np.pi)) - 1
    assert abs(errors.mean()) < 0.025
    assert np.median(np.abs(errors)) < 0.6 / ratio
    assert ratio < 50 or np.abs(errors).max() < 0.05


@pytest.mark.parametrize("sigma", [1, 5, 40, 200])
def test_no_width_has_to_be_set(sigma):
    noise = np.random.default_rng(0).normal(100, 10, len(POINTS))
    peaks = weft.ms.Spectrum(POINTS, noise + 1000 * bell(9000.4, sigma)).peaks()
    np.testing.assert_allclose(peaks.mz, [9000.4], atol=sigma / 10)
    np.testing.assert_allclose(peaks.intensity, [1000], rtol=0.1)


@pytest.mark.parametrize("kind", NOISES)
def test_a_denoised_spectrum_does_not_pass_for_one_without_noise(kind):
    spectrum, _ = measured(kind, 15)
    raw, denoised = spectrum.peaks(), spectrum.denoise(noise="local").peaks()
    # `denoise` is periodic, so the step between the two ends rings.
    assert len(CENTRES) <= np.sum(abs(denoised.mz - 10000) < 9800) <= 1.3 * len(raw.mz)
    assert np.median(denoised.snr) < 4 * np.median(raw.snr)
    assert denoised.intensity.max() < 1.5 * raw.intensity.max()


def test_broad_peaks_have_like_ratios_after_denoising():
    mz = np.linspace(1000, 2000, 20_000)
    heights = {1100: 500, 1400: 900, 1800: 250}
    clean = 100 + sum(height * np.exp(-(((mz - at) / 4) ** 2)) for at, height in heights.items())
    spectrum = weft.ms.Spectrum(mz, clean + np.random.default_rng(1).normal(0, 25, mz.size))
    np.testing.assert_allclose(np.log(spectrum.denoise().peaks().snr / spectrum.peaks().snr), 0, atol=np.log(2.5))


def test_local_denoising_follows_shot_noise():
    spectrum, _ = measured("shot", 0)
    errors = [
        np.std((spectrum.denoise(noise=noise).intensity - 2000 * np.exp(-POINTS / 6000) - 100)[500:3000])
        for noise in ("global", "local")
    ]
    assert errors[1] < errors[0] / 2


def test_a_falling_axis_gives_the_same_peaks():
    spectrum, _ = measured("white", 50)
    rising, falling = spectrum.peaks(), weft.ms.Spectrum(-POINTS, spectrum.intensity).peaks()
    np.testing.assert_allclose([-falling.mz, falling.width, falling.area], [rising.mz, rising.width, rising.area])


@pytest.mark.parametrize("intensity", [[], [1.0], [0, 1], [0] * 50, [7] * 50])
def test_what_is_short_or_flat_has_no_peaks(intensity):
    assert len(weft.ms.Spectrum(np.arange(len(intensity)), np.array(intensity)).peaks().mz) == 0


def test_the_command_and_every_function_are_one_picker(mzml, command, tmp_path):
    (spectrum,) = weft.ms.read(mzml)
    peaks = spectrum.peaks()
    command("run", "centroid", mzml, "-o", "centroid.csv")
    table = np.loadtxt(tmp_path / "centroid.csv", delimiter=",", skiprows=1)
    np.testing.assert_allclose(table[:, 1:].T, [*peaks, peaks.width, peaks.area], rtol=1e-6)
    np.testing.assert_array_equal(weft.peaks(spectrum.intensity)[:, 1], peaks.intensity)
    command("run", "centroid", mzml, "-o", "centroid.mzML")
    (written,) = weft.ms.read(tmp_path / "centroid.mzML")
    assert written.is_centroid and spectrum.centroid().is_centroid
    np.testing.assert_array_equal(written.mz, spectrum.centroid().mz)
    assert list(peaks.to_pandas().columns) == ["mz", "intensity", "snr", "width", "area"]


@pytest.mark.parametrize("device", ["reference", "opencl"])
def test_other_devices_find_the_same_peaks(device):
    spectrum, _ = measured("shot", 20)
    mz, intensity = spectrum.mz[:3000], spectrum.intensity[:3000]
    np.testing.assert_allclose(weft.centroid(mz, intensity, device=device), weft.centroid(mz, intensity), rtol=1e-6)
