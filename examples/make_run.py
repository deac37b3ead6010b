"""Writes the made-up files of docs/spectra.md here: run.mzML, library.mgf and cohort/*.mzML."""

from pathlib import Path
from typing import Any

import numpy as np

from weft.ms import Spectrum, save

rng = np.random.default_rng(1)
MZ = np.linspace(300, 330, 6000)
# Each compound's mass, amount, and time of elution in seconds.
COMPOUNDS = [(304.15, 4000, 70), (311.08, 1500, 120), (318.27, 2500, 125), (325.19, 500, 170)]


def profile(amounts: list[float], drift: float = 0) -> Any:
    """Three isotopes of each compound on a falling baseline, under shot noise."""
    clean = 60 + 300 * np.exp((300 - MZ) / 8)
    for (mass, _, _), amount in zip(COMPOUNDS, amounts):
        for k, share in enumerate([1, 0.35, 0.1]):
            clean += amount * share * np.exp(-0.5 * ((MZ - (mass + 1.003 * k) * (1 + drift)) / 0.04) ** 2)
    return rng.poisson(clean).astype(np.float32)


library = [
    Spectrum(np.sort(rng.uniform(50, mass, 14)), rng.exponential(1, 14), True, f"compound {k}", precursor_mz=mass)
    for k, (mass, _, _) in enumerate(COMPOUNDS)
]
save("library.mgf", library)

run = []
for time in range(0, 240, 5):
    amounts = [amount * np.exp(-0.5 * ((time - eluted) / 12) ** 2) for _, amount, eluted in COMPOUNDS]
    run.append(Spectrum(MZ, profile(amounts), ms_level=1, retention_time=time))
    for (mass, _, eluted), known in zip(COMPOUNDS, library):
        if time == eluted:
            fragments = known.intensity * rng.uniform(600, 1400, 14)
            run.append(Spectrum(known.mz, fragments, True, ms_level=2, retention_time=time + 1, precursor_mz=mass))
save("run.mzML", run)

Path("cohort").mkdir(exist_ok=True)
for k in range(4):
    amounts = [amount * rng.uniform(0.5, 2) for _, amount, _ in COMPOUNDS]
    save(f"cohort/sample{k}.mzML", [Spectrum(MZ, profile(amounts, rng.uniform(-1e-4, 1e-4)), ms_level=1)])
