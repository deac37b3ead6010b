"""Mass spectra: reading runs, cleaning up, picking peaks, searching libraries, and writing files again.

    for spectrum in weft.ms.read("run.mzML"):
        clean = spectrum.denoise().remove_baseline().normalise()

`load` gives all the spectra of a file at once, as a `Run`.
"""

from ._files import read, save, write
from ._plots import Plot
from ._run import Chromatogram, Run, load
from ._spectrum import Peaks, Spectrum
from ._workflows import Features, Hits, features, search

__all__ = [
    "Chromatogram",
    "Features",
    "Hits",
    "Peaks",
    "Plot",
    "Run",
    "Spectrum",
    "features",
    "load",
    "read",
    "save",
    "search",
    "write",
]
