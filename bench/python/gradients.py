"""Times gradients beside their functions, and beside JAX's: scripts/python-peers bench/python/gradients.py [NAME]...

Weft is given plain NumPy. JAX is given the same source where it can take that, and otherwise `lax.scan`, and its
arguments are on its device beforehand. All arrays are float64, unless the name says otherwise.
"""

import functools
import importlib
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np

import weft

Function = Callable[..., Any]
ROUNDS = 9
rng = np.random.default_rng(1)


def peaks(xp: Any, p: Any, at: Any, measured: Any) -> Any:
    bells = p[0][:, None] * xp.exp(-(((at - p[1][:, None]) / p[2][:, None]) ** 2))
    return ((bells.sum(0) - measured) ** 2).sum()


def rosenbrock(xp: Any, x: Any) -> Any:
    return xp.sum(100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2)


def logistic(xp: Any, w: Any, rows: Any, signs: Any) -> Any:
    return xp.logaddexp(0, -signs * (rows @ w)).mean() + 0.01 * w @ w


def network(xp: Any, weights: Any, rows: Any, wanted: Any) -> Any:
    z = xp.tanh(xp.tanh(rows @ weights[0]) @ weights[1]) @ weights[2]
    z = z - z.max(axis=1, keepdims=True)
    return (xp.log(xp.exp(z).sum(1)) - (z * wanted).sum(1)).mean()


def total_variation(xp: Any, image: Any, noisy: Any) -> Any:
    down, across = image[1:, :-1] - image[:-1, :-1], image[:-1, 1:] - image[:-1, :-1]
    return xp.sqrt(down**2 + across**2 + 1e-6).sum() + ((image - noisy) ** 2).sum()


def lennard_jones(xp: Any, x: Any) -> Any:
    squares = sum((x[k][:, None] - x[k]) ** 2 for k in range(3)) + 0.5
    sixth = 1 / (squares * squares * squares)
    return (sixth * sixth - sixth).sum()


def phase_retrieval(xp: Any, image: Any, measured: Any) -> Any:
    return ((xp.abs(xp.fft.fft2(image)) - measured) ** 2).mean()


def option(xp: Any, p: Any, shocks: Any) -> Any:
    paths = p[0] * xp.exp(xp.cumsum(p[1] * shocks + p[2], axis=1))
    return xp.maximum(paths.mean(1) - 100, 0).mean()


def wave(speed: Any, first: Any, steps: int) -> Any:
    u, before = first.copy(), first.copy()
    for _ in range(steps):
        around = u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2] - 4 * u[1:-1, 1:-1]
        before[1:-1, 1:-1] = 2 * u[1:-1, 1:-1] - before[1:-1, 1:-1] + speed[1:-1, 1:-1] * around
        u, before = before, u
    return (u**2).sum()


def wave_by_scan(jax: Any, speed: Any, first: Any, steps: int) -> Any:
    def step(state: Any, _: None) -> Any:
        u, before = state
        around = u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2] - 4 * u[1:-1, 1:-1]
        inner = 2 * u[1:-1, 1:-1] - before[1:-1, 1:-1] + speed[1:-1, 1:-1] * around
        return (before.at[1:-1, 1:-1].set(inner), u), None

    return (jax.lax.scan(step, (first, first), length=steps)[0][0] ** 2).sum()


def volatility(p: Any, returns: Any) -> Any:
    variance, misfit = 1.0, 0.0
    for each in returns:
        misfit += np.log(variance) + each**2 / variance
        variance = p[0] + p[1] * each**2 + p[2] * variance
    return misfit


def volatility_by_scan(jax: Any, p: Any, returns: Any) -> Any:
    def step(state: Any, each: Any) -> Any:
        variance, misfit = state
        return (p[0] + p[1] * each**2 + p[2] * variance, misfit + jax.numpy.log(variance) + each**2 / variance), None

    return jax.lax.scan(step, (1.0, 0.0), returns)[0][1]


def workloads(jax: Any) -> dict[str, tuple[Function, Function, list[Any]]]:
    def shared(function: Function, *arguments: Any) -> tuple[Function, Function, list[Any]]:
        return functools.partial(function, np), functools.partial(function, jax.numpy), list(arguments)

    normal, single = rng.standard_normal, functools.partial(rng.standard_normal, dtype=np.float32)
    layers = tuple(single(shape) / 16 for shape in [(256, 512), (512, 512), (512, 100)])
    classes = np.eye(100, dtype=np.float32)[rng.integers(0, 100, 2048)]
    return {
        "peaks": shared(peaks, 1 + rng.random((3, 40)), np.linspace(0, 3, 100_000), normal(100_000)),
        "Rosenbrock": shared(rosenbrock, normal(4_000_000)),
        "logistic": shared(logistic, normal(100) / 10, normal((200_000, 100)), np.sign(normal(200_000))),
        "network, float32": shared(network, layers, single((2048, 256)), classes),
        "total variation": shared(total_variation, *normal((2, 2048, 2048))),
        "Lennard-Jones": shared(lennard_jones, 10 * rng.random((3, 3000))),
        "phase retrieval": shared(phase_retrieval, *rng.random((2, 1024, 1024))),
        "option": shared(option, np.array([100, 0.025, 0.0005]), normal((65536, 64))),
        "wave": (
            functools.partial(wave, steps=300),
            functools.partial(wave_by_scan, jax, steps=300),
            list(0.2 * rng.random((2, 256, 256))),
        ),
        "volatility": (
            volatility,
            functools.partial(volatility_by_scan, jax),
            [np.array([0.1, 0.1, 0.8]), normal(200_000)],
        ),
    }


def medians(calls: list[Function]) -> list[float]:
    """They take turns."""
    times: list[list[float]] = [[] for _ in calls]
    for _ in range(ROUNDS):
        for own, call in zip(times, calls):
            time.sleep(0.02)  # The threads of the one before may still be spinning.
            start = time.perf_counter()
            call()
            own.append(time.perf_counter() - start)
    return [statistics.median(each) for each in times]


def race(jax: Any, plain: Function, theirs: Function, arguments: list[Any]) -> list[float]:
    value, gradient = functools.partial(weft.jit(plain), *arguments), functools.partial(weft.grad(plain), *arguments)
    peer = functools.partial(jax.jit(jax.grad(theirs)), *jax.device_put(arguments))
    value()
    for got, want in zip(*map(jax.tree.leaves, (gradient(), peer())), strict=True):
        if np.linalg.norm(got - want) > np.finfo(got.dtype).eps ** 0.5 * np.linalg.norm(want):
            raise RuntimeError("JAX disagrees with Weft")
    return medians([value, gradient, lambda: jax.block_until_ready(peer())])


def print_memory() -> None:
    start = time.perf_counter()
    speed, first = 0.2 * rng.random((2, 512, 512))
    weft.grad(wave)(speed, first, 10_000)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6
    print(f"10,000 steps of a 512² wave: {time.perf_counter() - start:.1f} s, and at most {megabytes:.0f} MB.\n")


def main() -> None:
    if not sys.argv[1:]:
        subprocess.run([sys.executable, __file__, "memory"], check=True)
    jax: Any = importlib.import_module("jax")
    jax.config.update("jax_enable_x64", True)
    print(f"| Milliseconds | Function | Gradient | JAX's | Over the function | Over JAX's |\n|---|{'--:|' * 5}")
    ratios = []
    for name, workload in workloads(jax).items():
        if name in (sys.argv[1:] or [name]):
            value, gradient, peer = times = race(jax, *workload)
            ratios.append((gradient / value, gradient / peer))
            cells = [*(f"{1000 * each:.1f}" for each in times), *(f"{each:.2f}" for each in ratios[-1])]
            print(f"| {name} | {' | '.join(cells)} |", flush=True)
    print("| Geometric mean | | | | {:.2f} | {:.2f} |".format(*map(statistics.geometric_mean, zip(*ratios))))


if __name__ == "__main__":
    print_memory() if sys.argv[1:] == ["memory"] else main()
