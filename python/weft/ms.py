"""Mass spectra: reading mzML, cleaning up, picking peaks, and writing mzML again.

    for spectrum in weft.ms.read("run.mzML"):
        clean = spectrum.denoise().remove_baseline().normalise()
"""

from __future__ import annotations

import dataclasses
import os
import queue
import threading
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _core, _programs
from ._array import Array
from ._core import InputError
from ._jit import jit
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

    A centroid spectrum is a peak list already, so smoothing, denoising and baseline removal leave it as it is.
    """

    mz: NDArray[Any]
    intensity: NDArray[Any]
    is_centroid: bool = False
    id: str = ""
    index: int = 0
    """Its place in its file, from 0."""
    source: str = ""
    """That file."""

    @property
    def total_ion_current(self) -> float:
        """The sum of the intensities."""
        return float(np.sum(self.intensity, dtype=np.float64))

    @property
    def _is_profile(self) -> bool:
        return not self.is_centroid and len(self.intensity) > 0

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
        return self._with(self._signal * (total / current)) if current != 0 else self

    normalize = normalise

    def peaks(self, snr: float = 5, radius: int = 250, *, threshold: float = 3.6, levels: int = 6) -> Peaks:
        """The maxima that stand `snr` times the noise above the baseline.

        It denoises and removes the baseline for itself, and needs the noise to measure it: give it a spectrum that has
        not been smoothed or denoised. A centroid spectrum gives its own points, with an snr of NaN.
        """
        mz = np.asarray(self.mz, np.float64)
        if len(mz) != len(self.intensity):
            raise InputError(f"the spectrum has {len(self.intensity)} intensities, but {len(mz)} values of m/z")
        if not self._is_profile:
            return Peaks(mz, self._signal.astype(np.float64), np.full(len(mz), np.nan))
        places, heights, ratios = _programs.peaks(self._signal, snr, radius, levels, threshold).T
        return Peaks(mz[places.astype(np.int64)], heights, ratios)


class _Abandoned(Exception):
    pass


def read(path: str | os.PathLike[str]) -> Iterator[Spectrum]:
    """The spectra of an .mzML or .mzML.gz file, in order. Only a few are in memory at a time."""
    source = os.path.abspath(path)
    handover: queue.Queue[Spectrum | Exception | None] = queue.Queue(4)
    is_abandoned = threading.Event()

    def visit(index: int, name: str, is_centroid: bool, mz: NDArray[Any], intensity: NDArray[Any]) -> None:
        if is_abandoned.is_set():
            raise _Abandoned
        handover.put(Spectrum(mz, intensity, is_centroid, name, index, source))

    def parse() -> None:
        try:
            _core.read_spectra(source, visit)
            handover.put(None)
        except Exception as error:  # noqa: BLE001 (the reader raises it)
            handover.put(error)

    parser = threading.Thread(target=parse, daemon=True)
    parser.start()
    try:
        while (item := handover.get()) is not None:
            if isinstance(item, Exception):
                raise item
            yield item
    finally:
        is_abandoned.set()
        while not handover.empty():
            handover.get()


def write(path: str | os.PathLike[str], spectra: Iterable[Spectrum]) -> None:
    """Writes the file that the spectra were read from, with their intensities, whole or not at all.

    They must be of one file and in its order. Its metadata and m/z values are kept, as is any spectrum left out.
    """
    remaining = iter(spectra)
    pending = next(remaining, None)
    if pending is None or not pending.source:
        raise InputError("write needs spectra that were read from a file, whose metadata it copies")
    source = pending.source

    def intensities_of(index: int, points: int, dtype: str) -> NDArray[Any] | None:
        nonlocal pending
        if pending is None or pending.index != index or pending.source != source:
            return None
        intensity = np.ascontiguousarray(pending.intensity, dtype)
        if intensity.shape != (points,):
            raise InputError(f"spectrum {index} has {points} points in its file, but is given {intensity.size}")
        pending = next(remaining, None)
        return intensity

    def finish() -> None:
        if pending is not None:
            raise InputError(f"spectrum {pending.index} is out of order, or from another file than {source}")

    _core.rewrite_spectra(source, os.fspath(path), intensities_of, finish)
