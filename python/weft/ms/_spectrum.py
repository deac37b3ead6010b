"""One spectrum, its steps and its peaks."""

from __future__ import annotations

import dataclasses
import os
import warnings
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _display, _programs
from .._array import Array
from .._core import InputError
from .._data import on_host
from .._jit import ProgramWarning, jit
from .._labels import expect_aligned
from .._stencils import sliding_max, sliding_min
from ._plots import Line, Plot, draw, sketch
from ._tables import table_card, table_of


def as_floats(values: ArrayLike) -> NDArray[Any]:
    array = np.asarray(values)
    if array.dtype.kind == "c":
        raise InputError("a spectrum cannot hold complex numbers; take their abs or real part")
    return np.require(array, np.float32 if array.dtype == np.float32 else np.float64, ("C", "A"))


class _PeakColumns(NamedTuple):
    mz: NDArray[np.float64]
    intensity: NDArray[np.float64]
    """Above the baseline."""
    snr: NDArray[np.float64]
    """The intensity over the local noise."""


class Peaks(_PeakColumns):
    """A peak list, in the order of its spectrum's points. It unpacks as (mz, intensity, snr)."""

    width: NDArray[np.float64]
    """At half height, in m/z."""
    area: NDArray[np.float64]

    @classmethod
    def _of(cls, columns: NDArray[np.float64]) -> Peaks:
        peaks = cls(*columns[:3])
        peaks.width, peaks.area = columns[3:]
        return peaks

    def _columns(self) -> dict[str, Any]:
        return {**self._asdict(), **vars(self)}

    def to_pandas(self) -> Any:
        """A DataFrame with a row for each peak: mz, intensity, snr, width and area."""
        return table_of(self._columns())

    def _repr_html_(self) -> str:
        columns = self._columns()
        return table_card("Peaks", _display.counted(len(self.mz), "peak"), columns, columns.values())


@jit
def _above_baseline(intensity: Any, radius: int) -> Any:
    return intensity - sliding_max(sliding_min(intensity, radius), radius)


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Spectrum:
    """One scan. Each step gives a new one, so steps can be chained. Widths are counted in points, not in m/z.

    A centroid spectrum is a peak list already, so smoothing, denoising and baseline removal leave it as it is. Every
    step leaves one that is not a single mass axis in order, with a warning, and it has no peaks.
    """

    mz: NDArray[Any]
    """The m/z of each point."""
    intensity: NDArray[Any]
    """The intensity of each point."""
    is_centroid: bool = False
    """Whether its points are peaks, and not samples of a profile."""
    id: str = ""
    """The name that its file gives it."""
    index: int = 0
    """Its place in its file, from 0."""
    source: str = ""
    """That file."""
    is_mass_scan: bool = True
    """False where the file shows it to be something else, such as a UV spectrum or a frame of mobility scans."""
    # Each of these is None where the file does not say.
    ms_level: int | None = None
    retention_time: float | None = None
    """In seconds."""
    polarity: int | None = None
    """1 or -1."""
    precursor_mz: float | None = None
    precursor_charge: int | None = None
    position: tuple[int, int] | None = None
    """In an image: x and y, from 1."""
    fields: Mapping[str, str] = dataclasses.field(default_factory=dict)
    """What else an MGF or MSP file says of it, such as a compound's name."""

    def __post_init__(self) -> None:
        if type(self.mz) is np.ndarray and type(self.intensity) is np.ndarray:
            return
        points = {"mz": self.mz, "intensity": self.intensity}
        expect_aligned(points)
        for name, value in points.items():
            if not isinstance(value, Array):
                object.__setattr__(self, name, on_host(value))

    def __repr__(self) -> str:
        facts = "".join(f", {key} {value}" for key, value in self._scan_facts().items() if value is not None)
        return f"<Spectrum {f'{self.id!r} ' if self.id else ''}of {self._size()}{facts}>"

    def _size(self) -> str:
        return _display.counted(np.size(self.intensity), "peak" if self.is_centroid else "point")

    def _scan_facts(self) -> dict[str, Any]:
        return {
            "MS level": self.ms_level,
            "retention time": None if self.retention_time is None else f"{self.retention_time:.6g} s",
            "precursor m/z": self.precursor_mz,
        }

    def _repr_html_(self) -> str:
        """A profile's peaks are not labelled as `plot` labels them, since finding them would need a compile."""
        facts = {
            "centroid" if self.is_centroid else "profile": self._size(),
            **self._scan_facts(),
            "charge": self.precursor_charge,
            "polarity": {1: "positive", -1: "negative"}.get(self.polarity or 0),
            "position": self.position,
            "file": os.path.basename(self.source),
        }
        try:
            labels = "m/z" if self.is_mass_scan else "", "intensity"
            picture = sketch(labels, self._plain()._line(""))._repr_html_() if np.size(self.intensity) else ""
        except InputError as error:
            picture = _display.note(f"It cannot be drawn: {error}")
        return _display.card("weft.ms.Spectrum", self.id, facts | dict(self.fields), picture)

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

    def denoise(
        self,
        threshold: float = 3.6,
        *,
        levels: int = 6,
        wavelet: str = "db4",
        mode: str = "hard",
        noise: str = "global",
    ) -> Spectrum:
        """Removes what is under `threshold` deviations of the "global" or "local" noise. Peaks keep their shapes."""
        if not self._is_profile:
            return self
        return self._with(
            _programs.denoise(self._signal, levels, threshold, wavelet, mode, nonnegative=True, noise=noise)
        )

    def remove_baseline(self, radius: int = 250) -> Spectrum:
        """Subtracts all that is wider than 2 * radius + 1 points, which should be well over the widest peak."""
        return self._with(_above_baseline(self._signal, radius)) if self._is_profile else self

    def normalise(self, total: float = 1) -> Spectrum:
        """Scales it to that total ion current. A spectrum with none is left as it is."""
        current = self.total_ion_current
        return self._with(self._signal * (total / current)) if current != 0 and self._can_be_processed() else self

    normalize = normalise

    def _expect_equal_lengths(self) -> None:
        """One that is no mass scan may have no m/z."""
        if np.ndim(self.mz) != 1 or np.ndim(self.intensity) != 1:
            raise InputError("a spectrum's m/z and intensities must be vectors")
        if len(self.mz) != len(self.intensity) and (self.is_mass_scan or len(self.mz)):
            raise InputError(f"the spectrum has {len(self.intensity)} intensities, but {len(self.mz)} values of m/z")

    def _plain(self) -> Spectrum:
        """As the extension takes it."""
        self._expect_equal_lengths()
        return dataclasses.replace(self, mz=as_floats(self.mz), intensity=as_floats(self.intensity))

    def peaks(self, snr: float = 5, radius: int | None = None, *, threshold: float = 3.6, levels: int = 6) -> Peaks:
        """The maxima that stand `snr` times the local noise above the baseline, with their m/z between the samples.

        It denoises and finds the baseline for itself, so give it a raw spectrum. With a `radius`, the baseline is as in
        `remove_baseline`. A centroid spectrum gives its own points, with NaN for their snr, width and area.
        """
        if not self._can_be_processed():
            return Peaks._of(np.empty((5, 0)))
        self._expect_equal_lengths()
        if not self._is_profile:
            return Peaks._of(np.vstack([self.mz, self.intensity, np.full((3, len(self.mz)), np.nan)]))
        mz = np.asarray(self.mz, np.float64)
        return Peaks._of(_programs.centroid(mz, self._signal, snr, radius, levels, threshold).T)

    def centroid(self, snr: float = 5) -> Spectrum:
        """Its peaks, as a spectrum."""
        if self.is_centroid or not self._can_be_processed():
            return self
        mz, heights, _ = self.peaks(snr)
        return dataclasses.replace(self, mz=mz.copy(), intensity=heights.astype(self._signal.dtype), is_centroid=True)

    def _line(self, name: str, scale: float = 1) -> Line:
        self._expect_equal_lengths()
        axis = self.mz if len(self.mz) else np.arange(len(self.intensity))
        return Line(name, axis, self._signal * scale, self.is_centroid)

    def plot(self, *, before: Spectrum | None = None, title: str | None = None) -> Plot:
        """With its highest peaks labelled. The spectrum `before` some steps is drawn behind it, in grey."""
        lines = [self._line("")] if before is None else [before._line("before"), self._line("after")]
        mz, heights, _ = (self if before is None or self.is_centroid else before).peaks()
        if not self.is_centroid and len(mz):
            order = np.argsort(self.mz)
            heights = np.interp(mz, np.asarray(self.mz)[order], self._signal[order])
        return draw(self.id if title is None else title, ("m/z", "intensity"), lines, zip(mz, heights))

    def plot_mirror(self, reference: Spectrum, *, title: str = "") -> Plot:
        """With the reference hanging below it, each in percent of its highest peak."""
        scales = [100 / (np.max(each.intensity, initial=0) or 1) for each in (self, reference)]
        lines = [self._line(self.id or "query", scales[0]), reference._line(reference.id or "reference", scales[1])]
        mz, heights, _ = self.peaks()
        return draw(title, ("m/z", "relative intensity (%)"), lines, zip(mz, heights * scales[0]), is_mirror=True)

    def to_pandas(self) -> Any:
        """A DataFrame with a row for each point: mz and intensity."""
        return table_of({"mz": self.mz, "intensity": self.intensity})
