"""Spectra that must not be processed or written as they are, and files that are left half read."""

import dataclasses
import subprocess
import sys

import numpy as np
import pytest

import weft


def test_changed_masses_are_refused(mzml, tmp_path):
    shifted = (dataclasses.replace(each, mz=each.mz + 1) for each in weft.ms.read(mzml))
    with pytest.raises(weft.InputError, match="spectrum 0 has other m/z values than its file"):
        weft.ms.write(tmp_path / "out.mzML", shifted)
    assert not (tmp_path / "out.mzML").exists()


def test_what_is_not_one_mass_axis_is_left_alone(mzml):
    (mass,) = weft.ms.read(mzml)
    mzml.write_text(mzml.read_text().replace("MS:1000514", "MS:1000617"))
    (light,) = weft.ms.read(mzml)
    assert mass.is_mass_scan and not light.is_mass_scan
    for spectrum in (light, dataclasses.replace(mass, mz=np.roll(mass.mz, 100))):
        with pytest.warns(weft.ProgramWarning, match="not one mass axis in order"):
            assert spectrum.smooth().denoise().remove_baseline().normalise() is spectrum
        with pytest.warns(weft.ProgramWarning, match="not one mass axis in order"):
            assert len(spectrum.peaks().mz) == 0


def test_a_zero_suppressed_scan_keeps_its_heights_and_its_peaks():
    intensity = np.zeros(900)
    intensity[:500] = np.tile([0, 40, 100, 30, 0, 2, 7, 3, 1, 0], 50) * np.random.default_rng(0).uniform(0.9, 1, 500)
    intensity[500:600] = np.random.default_rng(1).uniform(1, 2, 100).cumsum()
    spectrum = weft.ms.Spectrum(np.arange(900.0), intensity)
    with pytest.warns(weft.ProgramWarning, match="a third of the signal"):
        np.testing.assert_array_equal(spectrum.denoise().intensity, intensity)
    np.testing.assert_allclose(spectrum.peaks(snr=0).mz[:3], [2, 6, 12], atol=0.3)
    np.testing.assert_array_equal(spectrum.peaks(snr=0).intensity[:3], intensity[[2, 6, 12]])


def test_a_ratio_of_zero_keeps_every_peak(mzml):
    (spectrum,) = weft.ms.read(mzml)
    assert len(spectrum.peaks(snr=0).mz) == len(spectrum.peaks(snr=1e-9).mz) > len(spectrum.peaks().mz)


def test_a_file_may_be_left_half_read(mzml):
    text = mzml.read_text()
    begin, end = text.index("<spectrum "), text.index("</spectrumList>")
    mzml.write_text(text[:begin] + text[begin:end] * 12 + text[end:])
    script = f"import threading, weft; kept = weft.ms.read({str(mzml)!r}); next(kept); print(threading.active_count())"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout.split() == [b"1"]
