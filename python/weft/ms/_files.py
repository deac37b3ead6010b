"""Files of spectra."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._core import InputError
from .._progress import counting, with_bar
from ._spectrum import Spectrum


def read(path: str | os.PathLike[str]) -> Iterator[Spectrum]:
    """The spectra of an mzML, mzXML, imzML, MGF or MSP file, in order. Each is read when it is asked for."""
    source = os.path.abspath(path)
    for fields in iter(_core.SpectrumReader(source).next, None):
        yield Spectrum(source=source, **fields)


@with_bar("Saving spectra")
def save(path: str | os.PathLike[str], spectra: Iterable[Spectrum]) -> None:
    """Writes exactly those spectra, with the metadata that they hold, as .mzML or .mgf, whole or not at all."""
    _core.save_spectra(os.fspath(path), (each._plain() for each in counting(spectra, "spectra")))


@with_bar("Writing spectra")
def write(path: str | os.PathLike[str], spectra: Iterable[Spectrum]) -> None:
    """Writes the file that the spectra were read from, with their intensities, whole or not at all.

    They must be of one file, in its order, and have its m/z values. Its metadata is kept, as is any spectrum left out.
    """
    remaining = counting(spectra, "spectra")
    pending = next(remaining, None)
    if pending is None or not pending.source:
        raise InputError("write needs spectra that were read from a file, whose metadata it copies")
    source = pending.source
    if not _core.is_mzml(source):
        raise InputError(f"write copies an mzML file, which {source} is not; use save")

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
