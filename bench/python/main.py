"""Times the papers' programs under weft.jit, NumPy, Numba and JAX in one run. scripts/bench-python starts it.

Each contender takes NumPy arrays and makes new memory for its result, and its result is checked against Weft's.
"""

import math
import statistics
import sys
import time
import timeit
from collections.abc import Callable
from typing import Any

import numpy as np

import weft

import contenders as peers  # isort: skip

ROUNDS = 9
f32 = np.float32
rng = np.random.default_rng(1)


@weft.jit
def blur(image: Any, weights: Any) -> Any:
    return weft.correlate(weft.correlate(image, weights, axis=0), weights, axis=1)


@weft.jit
def charge_map(atoms: Any, grid: Any) -> Any:
    def add(total: Any, atom: Any) -> Any:
        return total + atom[3] * weft.rsqrt((grid[:, None] - atom[1]) ** 2 + atom[2] ** 2 + (grid - atom[0]) ** 2)

    return weft.fold(add, atoms, weft.zeros(grid.shape * 2, f32))


@weft.jit
def denoise(signal: Any) -> Any:
    return weft.denoise(signal)


@weft.jit
def pull(bodies: Any) -> Any:
    def add(total: Any, other: Any) -> Any:
        d = [other[k] - bodies[:, k] for k in range(3)]
        r2 = peers.SOFTENING + d[0] ** 2 + d[1] ** 2 + d[2] ** 2
        weight = other[3] / (r2 * np.sqrt(r2))
        return tuple(total[k] + weight * d[k] for k in range(3))

    return weft.stack(weft.fold(add, bodies, (weft.zeros_like(bodies[:, 0]),) * 3))


@weft.jit
def price() -> Any:
    return weft.price(style="asian", paths=peers.PATHS, steps=peers.STEPS)[0]


@weft.jit
def match(events: Any, predicates: Any) -> Any:
    return weft.match(events, predicates)


@weft.jit
def transform(rows: Any) -> Any:
    return np.fft.fft(rows)


@weft.jit
def small(a: Any, b: Any, c: Any) -> Any:
    return a * b + c


def workloads() -> dict[str, tuple[Callable[..., Any], list[Any], float]]:
    """By the peers' names: the function, its arguments, and the relative error that is allowed."""
    bell = np.exp(-0.5 * (np.arange(-8, 9) / 2) ** 2)
    atoms = (rng.random((4000, 4)) * [64, 64, 31, 2] + [0, 0, 0.5, -1]).astype(f32)
    signal = (4 * np.sin(np.arange(1 << 22) / 1000) + rng.standard_normal(1 << 22)).astype(f32)
    predicates = np.stack([np.arange(8000) // 4, *rng.integers(0, [[16], [6], [100]], (3, 8000))], 1).astype(np.int32)
    predicates[::4, 2] = 0
    rows = rng.standard_normal((8192, 2048), f32).view(np.complex64)
    return {
        "blur": (blur, [rng.random((4096, 4096), f32), (bell / bell.sum()).astype(f32)], 1e-5),
        "charge_map": (charge_map, [atoms, np.arange(512, dtype=f32) / 8], 1e-4),
        "denoise": (denoise, [signal], 1e-2),
        "fft": (transform, [rows], 1e-5),
        "nbody": (pull, [rng.random((16384, 4), f32)], 1e-4),
        "match": (match, [rng.integers(0, 100, (20000, 16), np.int32), predicates], 0),
        "price": (price, [], 1e-2),
    }


def race(contenders: dict[str, Callable[..., Any]], arguments: list[Any], tolerance: float) -> dict[str, float]:
    """They take turns. One that takes over a second is timed only once."""
    want = contenders["Weft"](*arguments)
    times: dict[str, list[float]] = {name: [] for name in contenders}
    for turn in range(ROUNDS + 1):
        for name, function in contenders.items():
            if times[name] and times[name][0] > 1:
                continue
            time.sleep(0.05)  # The threads of the one before may still be spinning.
            start = time.perf_counter()
            got = np.asarray(function(*arguments))
            if turn > 0 or name == "NumPy":  # The others compile first.
                times[name].append(time.perf_counter() - start)
            if turn == 0 and np.linalg.norm(got - want) > tolerance * np.linalg.norm(want):
                raise RuntimeError(f"{name} disagrees with Weft")
    return {name: statistics.median(each) for name, each in times.items()}


def main() -> None:
    columns = ["Weft", "NumPy", "Numba", "JAX"]
    print(f"| Milliseconds | {' | '.join(columns)} | Weft over the best |\n|---|{'--:|' * 5}")
    for name, (function, arguments, tolerance) in workloads().items():
        if sys.argv[1:] and name not in sys.argv:
            continue
        times = race({"Weft": function, **peers.PEERS[name]}, arguments, tolerance)
        cells = [f"{1000 * times[each]:.0f}" if each in times else "" for each in columns]
        best = min(times.get(each, math.inf) for each in columns[1:])
        print(f"| {name} | {' | '.join(cells)} | {times['Weft'] / best:.2f} |", flush=True)
    a, b, c = rng.random((3, 1000), f32)
    seconds = statistics.median(timeit.repeat(lambda: small(a, b, c), number=10_000, repeat=21)) / 10_000
    print(f"\nA warm call of a * b + c on 1,000 floats takes {1e6 * seconds:.1f} µs.")


if __name__ == "__main__":
    main()
