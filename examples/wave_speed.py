"""Recovers the speed of a wave along a string from what is heard at its two ends."""

from typing import Any

import numpy as np
from scipy.optimize import minimize  # type: ignore[import]

import weft

X = np.linspace(0, 1, 120)
KNOTS = np.linspace(0, 1, 12)


def heard(speeds: Any) -> Any:
    squared = np.interp(X[1:-1], KNOTS, speeds) ** 2
    u = np.exp(-(((X - 0.3) / 0.08) ** 2))
    before, record = u.copy(), []
    for _ in range(400):
        before[1:-1] = 2 * u[1:-1] - before[1:-1] + squared * (u[2:] - 2 * u[1:-1] + u[:-2])
        u, before = before, u
        record.append(u[[5, -6]])
    return np.array(record)


def misfit(speeds: Any, measured: Any) -> Any:
    return np.sum((heard(speeds) - measured) ** 2)


truth = 0.5 + 0.1 * np.exp(-(((KNOTS - 0.6) / 0.15) ** 2))
found = minimize(weft.value_and_grad(misfit), np.full(12, 0.5), (heard(truth),), jac=True, bounds=[(0.3, 0.9)] * 12)
print(f"After {found.nfev} gradients, the speeds are within {np.abs(found.x / truth - 1).max():.1%}.")
