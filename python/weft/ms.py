"""Mass spectra: reading mzML, cleaning up, picking peaks, and writing mzML again.

    for spectrum in weft.ms.read("run.mzML"):
        clean = spectrum.denoise().remove_baseline().normalise()
"""

from __future__ import annotations

import dataclasses
import os
import warnings
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _core, _programs
from ._array import Array
from ._core import InputError
from ._jit import ProgramWarning, jit
from ._stencils import sliding_max, sliding_min

__all__ = ["Peaks", "Spectrum", "read", "write"]


class Peaks(NamedTuple):
    """A peak list, in order of m/z."""

    mz: NDArray[np.float64]
    intensity: NDArray[np.float64]
    """Above the baseline."""
    snr: NDArray[np.float64]
    """The intensity over the local noise."""


@jit
def _above_baseline(intensity: Array, radius: int) -> Array:
    return intensity - sliding_max(sliding_min(intensity, radius), radius)


@dataclasses.dataclass(frozen=True, eq=False)
class Spectrum:
    """One scan. Each step gives a new one, so steps can be chained. Widths are counted in points, not in m/z.

    A centroid spectrum is a peak list already, so smoothing, denoising and baseline removal leave it as it is. Every
    step leaves one that is not a single mass axis in order, with a warning, and it has no peaks.
    """

    mz: NDArray[Any]
    intensity: NDArray[Any]
    is_centroid: bool = False
    id: str = ""
    index: int = 0
    """Its place in its file, from 0."""
    source: str = ""
    """That file."""
    is_mass_scan: bool = True
    """False where the file shows it to be something else, such as a UV spectrum or a frame of mobility scans."""

    @property
    def total_ion_current(self) -> float:
        """The sum of the intensities."""
        return float(np.sum(self.intensity, dtype=np.float64))

    def _can_be_processed(self) -> bool:
        steps = np.diff(np.asarray(self.mz, np.float64))
        if self.is_centroid or (self.is_mass_scan and (np.all(steps >= 0) or np.all(steps <= 0))):
            return True
        warnings.warn("a spectrum that is not one mass axis in order is left as it is", ProgramWarning, stacklevel=2)
        return False

    @property
    def _is_profile(self) -> bool:
        return not self.is_centroid and len(self.intensity) > 0 and self._can_be_processed()

    @property
    def _signal(self) -> NDArray[Any]:
        intensity = np.asarray(self.intensity)
        return intensity if intensity.dtype.kind == "f" else intensity.astype(np.float64)

    def _with(self, intensity: NDArray[Any]) -> Spectrum:
        return dataclasses.replace(self, intensity=intensity)

    def smooth(self, sigma: float = 2) -> Spectrum:
        """A Gaussian moving average. It lowers and widens peaks that are not much wider than `sigma`."""
        return self._with(_programs.blur(self._signal[None], sigma)[0]) if self._is_profile else self

    def denoise(self, threshold: float = 3.6, *, levels: int = 6, wavelet: str = "db4", mode: str = "hard") -> Spectrum:
        """Removes what is under `threshold` standard deviations of the noise, and keeps the peaks' shapes."""
        if not self._is_profile:
            return self
        return self._with(_programs.denoise(self._signal, levels, threshold, wavelet, mode, nonnegative=True))

    def remove_baseline(self, radius: int = 250) -> Spectrum:
        """Subtracts all that is wider than 2 * radius + 1 points, which should be well over the widest peak."""
        return self._with(_above_baseline(self._signal, radius)) if self._is_profile else self

    def normalise(self, total: float = 1) -> Spectrum:
        """Scales it to that total ion current. A spectrum with none is left as it is."""
        current = self.total_ion_current
        return self._with(self._signal * (total / current)) if current != 0 and self._can_be_processed() else self

    normalize = normalise

    def peaks(self, snr: float = 5, radius: int = 250, *, threshold: float = 3.6, levels: int = 6) -> Peaks:
        """The maxima that stand `snr` times the noise above the baseline.

        It denoises and removes the baseline for itself, and needs the noise to measure it: give it a spectrum that has
        not been smoothed or denoised. A centroid spectrum gives its own points, with an snr of NaN.
        """
        if not self._can_be_processed():
            return Peaks(np.empty(0), np.empty(0), np.empty(0))
        mz = np.asarray(self.mz, np.float64)
        if len(mz) != len(self.intensity):
            raise InputError(f"the spectrum has {len(self.intensity)} intensities, but {len(mz)} values of m/z")
        if not self._is_profile:
            return Peaks(mz, self._signal.astype(np.float64), np.full(len(mz), np.nan))
        places, heights, ratios = _programs.peaks(self._signal, snr, radius, levels, threshold).T
        return Peaks(mz[places.astype(np.int64)], heights, ratios)


def read(path: str | os.PathLike[str]) -> Iterator[Spectrum]:
    """The spectra of an .mzML or .mzML.gz file, in order. Each is read when it is asked for."""
    source = os.path.abspath(path)
    reader = _core.SpectrumReader(source)
    for mz, intensity, is_centroid, name, index, is_mass_scan in iter(reader.next, None):
        yield Spectrum(mz, intensity, is_centroid, name, index, source, is_mass_scan)


def write(path: str | os.PathLike[str], spectra: Iterable[Spectrum]) -> None:
    """Writes the file that the spectra were read from, with their intensities, whole or not at all.

    They must be of one file, in its order, and have its m/z values. Its metadata is kept, as is any spectrum left out.
    """
    remaining = iter(spectra)
    pending = next(remaining, None)
    if pending is None or not pending.source:
        raise InputError("write needs spectra that were read from a file, whose metadata it copies")
    source = pending.source

    def intensities_of(index: int, mz: NDArray[Any], old: NDArray[Any]) -> NDArray[Any] | None:
        nonlocal pending
        if pending is None or pending.index != index or pending.source != source:
            return None
        intensity = np.ascontiguousarray(pending.intensity, old.dtype)
        if intensity.shape != old.shape:
            raise InputError(f"spectrum {index} has {old.size} points in its file, but is given {intensity.size}")
        if not np.array_equal(pending.mz, mz, equal_nan=True):
            raise InputError(f"spectrum {index} has other m/z values than its file, and write changes only intensities")
        pending = next(remaining, None)
        return None if np.array_equal(intensity, old) else intensity

    def finish() -> None:
        if pending is not None:
            raise InputError(f"spectrum {pending.index} is out of order, or from another file than {source}")

    _core.rewrite_spectra(source, os.fspath(path), intensities_of, finish)
