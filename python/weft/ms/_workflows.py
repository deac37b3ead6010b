"""Searching a library, and a cohort's table of features, as the command's programs of those names do them."""

from __future__ import annotations

import itertools
import os
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core, _display, _programs
from .._core import InputError
from .._progress import advance, counting, with_bar
from ._files import read
from ._run import Run, load
from ._spectrum import Spectrum
from ._tables import table_card, table_of

Spectra = str | os.PathLike[str] | Iterable[Spectrum]


class Hits(NamedTuple):
    """What `search` finds: a row for each hit, by query and then by falling score."""

    query: NDArray[np.int64]
    """The query's place among the queries, from 0."""
    reference: NDArray[np.int64]
    """The reference's place in the library, from 0."""
    score: NDArray[np.float64]
    """From 0 to 1."""
    matched: NDArray[np.int64]
    """The number of peaks that were paired."""

    def to_pandas(self) -> Any:
        """A DataFrame with a row for each hit."""
        return table_of(self._asdict())

    def _repr_html_(self) -> str:
        return table_card("Hits", _display.counted(len(self.query), "hit"), self._fields, self)


class Features(NamedTuple):
    """What `features` finds: the peaks that a cohort's samples share, and the size of each in each sample."""

    mz: NDArray[np.float64]
    """The m/z of each feature."""
    samples: list[str]
    """The name of each sample."""
    values: NDArray[np.float64]
    """[feature, sample]"""

    def to_pandas(self) -> Any:
        """A DataFrame with a row for each feature: its mz, and then a column for each sample."""
        return table_of(np.column_stack([self.mz, self.values]), ["mz", *self.samples])

    def _repr_html_(self) -> str:
        size = f"{_display.counted(len(self.mz), 'feature')} in {_display.counted(len(self.samples), 'sample')}"
        return table_card("Features", size, ["mz", *self.samples], [self.mz, *self.values.T])


def _check(program: str, **settings: Any) -> None:
    _core.check_settings(program, _programs._words(settings))


def _peak_lists(given: Spectra, role: str) -> tuple[NDArray[Any], ...]:
    run = given if isinstance(given, Run) else load(given) if isinstance(given, (str, os.PathLike)) else Run(given)
    is_profile = run._column("is_centroid") == 0
    if (profiles := np.flatnonzero(is_profile & (np.diff(run.offsets) > 0))).size:
        raise InputError(f"spectrum {profiles[0]} of the {role} is not marked as centroid; call its centroid() first")
    return np.asarray(run.mz, float), np.asarray(run.intensity, float), run.offsets, run._column("precursor_mz")


@with_bar("Searching a library")
def search(
    queries: Spectra,
    library: Spectra,
    *,
    tolerance: float = 0.02,
    precursor_tolerance: float = 0.5,
    top: int = 5,
    score: str = "cosine",
) -> Hits:
    """The `top` references for each query, by "cosine" or "modified". Both are files, or centroid spectra."""
    _check("search", tolerance=tolerance, precursor_tolerance=precursor_tolerance, top=top, score=score)
    lists = _peak_lists(queries, "queries"), _peak_lists(library, "library")
    advance(0, 0, "")  # The count of the spectra that were loaded says nothing of the search.
    query, reference, scores, matched = _core.search(*lists, tolerance, precursor_tolerance, top, score == "modified").T
    return Hits(query.astype(np.int64), reference.astype(np.int64), scores.copy(), matched.astype(np.int64))


@with_bar("Finding features")
def features(
    samples: Iterable[str | os.PathLike[str] | Spectrum],
    *,
    frequency: float = 0.5,
    snr: float = 5,
    value: str = "height",
) -> Features:
    """The "height" or "area" of each peak that a `frequency` share of the samples have, aligned and normalised.

    A sample is a profile spectrum, or a file, each of whose profile spectra is one.
    """
    _check("features", frequency=frequency, snr=snr, value=value)
    spectra: list[Spectrum] = []
    for k, given in enumerate(counting(samples, "samples read")):
        found = [
            each._plain() for each in ([given] if isinstance(given, Spectrum) else read(given)) if each._is_profile
        ]
        if not found:
            raise InputError(f"sample {k} has no profile spectrum of masses")
        spectra += found
    picked = itertools.count()

    def peaks_of(mz: NDArray[Any], signal: NDArray[Any]) -> Any:
        advance(next(picked), len(spectra), "spectra")
        return _programs.centroid(mz, signal, snr)

    rows = _core.find_features(spectra, peaks_of, frequency, value == "area")
    names = _core.sample_names([(each.source, each.index) for each in spectra])
    return Features(rows[:, 0].copy(), names, rows[:, 1:].copy())
