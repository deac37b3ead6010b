"""Fits two overlapping peaks in every spectrum of a made-up run, by Gauss and Newton's method."""

from typing import Any

import numpy as np

import weft

MZ = np.linspace(499.5, 500.7, 240)


def doublet(p: Any) -> Any:
    """Two heights, two centres and one width."""
    return p[0] * np.exp(-0.5 * ((MZ - p[2]) / p[4]) ** 2) + p[1] * np.exp(-0.5 * ((MZ - p[3]) / p[4]) ** 2)


def fit(intensity: Any) -> Any:
    p = np.array([intensity.max(), intensity.max(), 499.98, 500.22, 0.1])
    for _ in range(15):
        slopes = weft.jacobian(doublet)(p)
        p = p + np.linalg.solve(slopes.T @ slopes, slopes.T @ (intensity - doublet(p)))
    return p


rng = np.random.default_rng(0)
heights = rng.uniform(400, 1000, (200, 2))
run = weft.ms.Run(weft.ms.Spectrum(MZ, rng.normal(doublet([*pair, 500, 500.2, 0.08]), 5)) for pair in heights)

fits = weft.vmap(fit)(np.stack([spectrum.intensity for spectrum in run]))
print(f"The centres are {fits[:, 2].mean():.3f} and {fits[:, 3].mean():.3f}.")
print(f"The heights are within {np.abs(fits[:, :2] / heights - 1).max():.0%}.")
