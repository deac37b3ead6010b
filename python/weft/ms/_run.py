"""A run: many spectra as one ragged array."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, overload

import numpy as np
from numpy.typing import NDArray

from .. import _display
from .._core import InputError
from .._progress import counting, with_bar
from ._files import read
from ._mapping import Mapping, Ragged, joined, offsets_of
from ._plots import Line, Plot, draw
from ._spectrum import Spectrum, as_floats
from ._tables import table_of

NO_POINTS = np.empty(0, np.float32)
SCAN_FIELDS = ["index", "id", "ms_level", "retention_time", "polarity", "precursor_mz", "precursor_charge"]


class Chromatogram(NamedTuple):
    """A value for each spectrum."""

    times: NDArray[np.float64]
    """In seconds, and NaN where the file gives none."""
    intensity: NDArray[np.float64]
    """The value of each spectrum."""

    def plot(self, title: str = "Chromatogram") -> Plot:
        """The intensity over the retention time, in minutes."""
        return draw(title, ("retention time (min)", "intensity"), [Line("", self.times / 60, self.intensity)])

    def to_pandas(self) -> Any:
        """A DataFrame with a row for each spectrum: retention_time and intensity."""
        return table_of({"retention_time": self.times, "intensity": self.intensity})

    def _picture(self, quantity: str) -> str:
        has_times = not np.isnan(self.times).any()
        label, x = ("retention time (min)", self.times / 60) if has_times else ("spectrum", np.arange(len(self.times)))
        return draw("", (label, quantity), [Line("", x, self.intensity)])._repr_html_() if len(x) else ""

    def _repr_html_(self) -> str:
        size = _display.counted(len(self.times), "spectrum", "spectra")
        return _display.card("weft.ms.Chromatogram", size, {}, self._picture("intensity"))


class Run(Sequence[Spectrum]):
    """Spectra of any lengths. Spectrum k has the points `offsets[k]:offsets[k + 1]` of `mz` and `intensity`."""

    def __init__(self, spectra: Iterable[Spectrum]) -> None:
        self._heads: list[Spectrum] = []  # The spectra without their points.
        self._columns: dict[str, NDArray[np.float64]] = {}  # Of the heads' fields, made when first needed.
        axes, signals = [], []
        for each in spectra:
            each._expect_equal_lengths()
            self._heads.append(dataclasses.replace(each, mz=NO_POINTS, intensity=NO_POINTS))
            signals.append(np.asarray(each.intensity))
            axes.append(np.asarray(each.mz) if len(each.mz) else np.full(len(each.intensity), np.nan, np.float32))
        self._hold(
            Ragged(
                joined([NO_POINTS, *axes]), joined([NO_POINTS, *signals]), offsets_of([len(each) for each in signals])
            )
        )

    def _hold(self, data: Ragged) -> None:
        self._data = Ragged(as_floats(data.mz), as_floats(data.intensity), data.offsets)
        for each in self._data:
            each.flags.writeable = False  # Runs share them.
        self.mz, self.intensity, self.offsets = self._data

    def _with(self, heads: list[Spectrum], data: Ragged) -> Run:
        run = Run(())
        run._heads = heads
        run._hold(data)
        return run

    def __len__(self) -> int:
        return len(self._heads)

    def __repr__(self) -> str:
        return f"<Run of {len(self)} spectra with {len(self.mz)} points>"

    def _repr_html_(self) -> str:
        """Where the levels are mixed, only the lowest is drawn, since the curve would otherwise jump between them."""
        levels, tic = self._column("ms_level"), self.tic()
        known, counts = np.unique(levels[~np.isnan(levels)], return_counts=True)
        times, sources = tic.times[~np.isnan(tic.times)], {each.source for each in self._heads}
        facts = {
            "points": f"{len(self.mz):,}",
            **{f"MS{level:.0f}": _display.counted(n, "spectrum", "spectra") for level, n in zip(known, counts)},
            "retention time": f"{times.min() / 60:.4g} to {times.max() / 60:.4g} min" if times.size else None,
            "file": os.path.basename(sources.pop()) if len(sources) == 1 else None,
        }
        quantity = "total ion current"
        if len(known) > 1:
            tic, quantity = Chromatogram(*(each[levels == known[0]] for each in tic)), f"{quantity} of MS{known[0]:.0f}"
        size = _display.counted(len(self), "spectrum", "spectra")
        return _display.card("weft.ms.Run", size, facts, tic._picture(quantity))

    @overload
    def __getitem__(self, key: int) -> Spectrum: ...

    @overload
    def __getitem__(self, key: slice | NDArray[Any]) -> Run: ...

    def __getitem__(self, key: int | slice | NDArray[Any]) -> Spectrum | Run:
        """A slice, a mask or an array of places gives a Run."""
        if isinstance(key, (int, np.integer)):
            head, place = self._heads[key], range(len(self))[key]
            points = slice(self.offsets[place], self.offsets[place + 1])
            mz = self.mz[points]
            has_axis = head.is_mass_scan or not np.isnan(mz).all()
            return dataclasses.replace(head, mz=mz if has_axis else NO_POINTS, intensity=self.intensity[points])
        places = np.arange(len(self))[key]
        lengths = np.diff(self.offsets)[places]
        offsets = offsets_of(lengths)
        taken = np.arange(offsets[-1]) + np.repeat(self.offsets[places] - offsets[:-1], lengths)
        return self._with([self._heads[k] for k in places], Ragged(self.mz[taken], self.intensity[taken], offsets))

    def _column(self, name: str) -> NDArray[np.float64]:
        if name not in self._columns:
            self._columns[name] = np.array([getattr(each, name) for each in self._heads], np.float64)
        return self._columns[name].copy()

    def select(
        self,
        ms_level: int | None = None,
        retention_time: tuple[float, float] | None = None,
        polarity: int | None = None,
    ) -> Run:
        """The spectra that are known to meet all that is given. The times are in seconds, and both ends count."""
        if polarity not in (None, 1, -1):
            raise InputError(f"the polarity must be 1 or -1, not {polarity!r}")
        kept = np.ones(len(self), bool)
        for name, wanted in ("ms_level", ms_level), ("polarity", polarity):
            if wanted is not None:
                kept &= np.isin(self._column(name), wanted)
        if retention_time is not None:
            (first, last), times = retention_time, self._column("retention_time")
            kept &= (first <= times) & (times <= last)
        return self[kept]

    def _reduced(self, operation: Any, values: NDArray[Any], offsets: NDArray[Any]) -> Chromatogram:
        result = np.zeros(len(self))
        filled = np.flatnonzero(np.diff(offsets))
        result[filled] = operation.reduceat(values, offsets[filled], dtype=np.float64)
        return Chromatogram(self._column("retention_time"), result)

    def tic(self) -> Chromatogram:
        """The total ion current of every spectrum. For the usual curve, select `ms_level=1` first."""
        return self._reduced(np.add, self.intensity, self.offsets)

    def bpc(self) -> Chromatogram:
        """The highest intensity of every spectrum, or 0 for an empty one."""
        return self._reduced(np.maximum, self.intensity, self.offsets)

    def xic(self, mz: float, ppm: float = 10) -> Chromatogram:
        """The sum of the intensities within `ppm` of `mz`, in every spectrum."""
        if not (mz > 0 and ppm >= 0):
            raise InputError(f"xic needs an m/z above 0 and a ppm of at least 0, not {mz} and {ppm}")
        inside = np.flatnonzero(np.abs(np.subtract(self.mz, mz, dtype=np.float64)) <= mz * ppm * 1e-6)
        return self._reduced(np.add, self.intensity[inside], np.searchsorted(inside, self.offsets))

    def ion_image(self, mz: float, ppm: float = 10) -> NDArray[np.float64]:
        """[y, x]: as `xic`, at each pixel of an imzML file. A pixel with no spectrum is 0."""
        positions = [each.position for each in self._heads]
        if not positions or None in positions:
            raise InputError("an ion image needs a position for every spectrum, as an imzML file gives")
        x, y = np.array(positions).T
        x, y = x - min(x.min(), 1), y - min(y.min(), 1)
        image = np.zeros((y.max() + 1, x.max() + 1))
        np.add.at(image, (y, x), self.xic(mz, ppm).intensity)
        return image

    @with_bar("Mapping a run")
    def map(self, function: Callable[..., Any], *, device: str = "", server: str = "") -> Run:
        """Compiles `function(mz, intensity)`, which is plain NumPy, and runs it on every spectrum that has points.

        It gives new intensities, or a new (mz, intensity) of any length. The metadata is kept.
        """
        return self._with(self._heads, Mapping(function, self._data, device, server).apply(self._data))

    def to_pandas(self) -> Any:
        """A row for each spectrum, with its metadata, its number of points and its total ion current."""
        columns = {name: [getattr(each, name) for each in self._heads] for name in SCAN_FIELDS}
        return table_of({**columns, "points": np.diff(self.offsets), "tic": self.tic().intensity})


@with_bar("Loading a run")
def load(path: str | os.PathLike[str]) -> Run:
    """All the spectra of a file, in memory."""
    return Run(counting(read(path), "spectra"))
