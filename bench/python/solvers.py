"""Solvers in plain NumPy, for the tests and the benchmark of the cluster."""

from typing import Any

import numpy as np


def laplacian(u: Any) -> Any:
    return sum(np.roll(u, by, axis) for axis in range(u.ndim) for by in (1, -1)) - 2 * u.ndim * u


def react_and_diffuse(u: Any, v: Any, steps: int) -> Any:
    for _ in range(steps):
        reaction = u * v * v
        u, v = u + 0.1 * laplacian(u) - reaction + 0.04 * (1 - u), v + 0.05 * laplacian(v) + reaction - 0.1 * v
    return u, v


def conduct_heat(u: Any, steps: int) -> None:
    for _ in range(steps):
        along = u[2:, 1:-1, 1:-1] + u[:-2, 1:-1, 1:-1]
        across = u[1:-1, 2:, 1:-1] + u[1:-1, :-2, 1:-1] + u[1:-1, 1:-1, 2:] + u[1:-1, 1:-1, :-2]
        u[1:-1, 1:-1, 1:-1] = (along + across) / 6


def poisson(p: Any) -> Any:
    q = np.zeros_like(p)
    q[1:-1, 1:-1] = 4 * p[1:-1, 1:-1] - p[2:, 1:-1] - p[:-2, 1:-1] - p[1:-1, 2:] - p[1:-1, :-2]
    return q


def conjugate_gradients(b: Any, steps: int) -> Any:
    x, r, p = np.zeros_like(b), b.copy(), b.copy()
    norm = (r * r).sum()
    for _ in range(steps):
        q = poisson(p)
        alpha = norm / (p * q).sum()
        x += alpha * p
        r -= alpha * q
        norm, before = np.vdot(r, r), norm
        p = r + norm / before * p
    return x
