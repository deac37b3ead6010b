"""The programs as one would write them for speed in NumPy, Numba and JAX."""

import importlib
import math
from collections.abc import Callable
from typing import Any

import numpy as np

# By name, since the type checker's environment has neither.
jax: Any = importlib.import_module("jax")
numba: Any = importlib.import_module("numba")
jnp = jax.numpy
f32 = np.float32
parallel: Callable[[Callable[..., Any]], Any] = numba.njit(parallel=True, fastmath=True, error_model="numpy")

SOFTENING = 1e-3
PATHS, STEPS = 1 << 20, 64
DRIFT, SPREAD, DISCOUNT = f32((0.05 - 0.02) / STEPS), f32(0.2 / math.sqrt(STEPS)), math.exp(-0.05)
LEVELS, CUT = 6, 3.6 / 0.6745
LOW = np.array([0.2303778133, 0.7148465706, 0.6308807679, -0.0279837694,
                -0.1870348117, 0.0308413818, 0.0328830117, -0.0105974018], f32)
HIGH = LOW[::-1] * np.array([1, -1] * 4, f32)


def blur_by_shifts(xp: Any, keep: Callable[[Any], Any], image: Any, weights: Any) -> Any:
    padded, n = keep(xp.pad(image, 8, mode="edge")), len(image)
    down = keep(sum(weights[k] * padded[k : k + n] for k in range(17)))
    return sum(weights[k] * down[:, k : k + n] for k in range(17))


@parallel
def blur_by_rows(image: Any, weights: Any) -> Any:
    result, n = np.empty_like(image), len(image)
    for row in numba.prange(n):
        down = np.zeros(n + 16, f32)
        middle, across = down[8:], result[row]
        for k in range(17):
            source, weight = image[min(max(row + k - 8, 0), n - 1)], weights[k]
            for column in range(n):
                middle[column] += weight * source[column]
        down[:8], down[-8:] = down[8], down[-9]
        for column in range(n):
            total = f32(0)
            for k in range(17):
                total += weights[k] * down[np.uint64(column + k)]
            across[column] = total
    return result


def charge_row(xp: Any, atoms: Any, grid: Any, y: Any) -> Any:
    return (atoms[3] / xp.sqrt((grid[:, None] - atoms[0]) ** 2 + ((y - atoms[1]) ** 2 + atoms[2] ** 2))).sum(1)


@parallel
def charge_loops(atoms: Any, grid: Any) -> Any:
    result = np.zeros((len(grid), len(grid)), f32)
    for row in numba.prange(len(grid)):
        sums = np.zeros(len(grid), f32)
        for a in range(len(atoms)):
            x, charge, rest = atoms[a, 0], atoms[a, 3], (grid[row] - atoms[a, 1]) ** 2 + atoms[a, 2] ** 2
            for column in range(len(grid)):
                sums[column] += charge / np.sqrt((grid[column] - x) ** 2 + rest)
        result[row] = sums
    return result


def filtered(xp: Any, keep: Callable[[Any], Any], x: Any, taps: Any, step: int) -> Any:
    reach = 7 * abs(step)
    padded, start = keep(xp.concatenate([x[-reach:], x, x[:reach]])), reach
    return sum(taps[k] * padded[start + k * step :][: len(x)] for k in range(8))


@parallel
def filtered_loops(x: Any, taps: Any, step: int) -> Any:
    result, n, block = np.empty_like(x), len(x), 4096
    for number in numba.prange(n // block):
        first = number * block - block
        is_inside = 0 < number < n // block - 1
        near = x[first:] if is_inside else x[np.arange(first, first + 3 * block) % n]
        own = result[first + block :]
        for i in range(block):
            total = f32(0)
            for k in range(8):
                total += taps[k] * near[np.uint64(block + i + k * step)]
            own[i] = total
    return result


def denoise_with(xp: Any, apply: Callable[[Any, Any, int], Any], signal: Any) -> Any:
    details = []
    for level in range(LEVELS):
        details.append(apply(signal, HIGH, 1 << level))
        signal = apply(signal, LOW, 1 << level)
    cut = CUT * xp.median(abs(details[0]))
    for level in reversed(range(LEVELS)):
        kept = details[level] * (abs(details[level]) > cut)
        signal = apply(signal, LOW / 2, -1 << level) + apply(kept, HIGH / 2, -1 << level)
    return signal


def pull_on(xp: Any, bodies: Any, some: Any) -> Any:
    d = [bodies[k] - some[k][:, None] for k in range(3)]
    inverse = 1 / xp.sqrt(SOFTENING + d[0] ** 2 + d[1] ** 2 + d[2] ** 2)
    weight = bodies[3] * inverse * inverse * inverse
    return xp.stack([(weight * each).sum(1) for each in d])


@parallel
def pull_loops(bodies: Any) -> Any:
    x, y, z, mass = bodies[:, 0].copy(), bodies[:, 1].copy(), bodies[:, 2].copy(), bodies[:, 3].copy()
    result = np.empty((3, len(x)), f32)
    for i in numba.prange(len(x)):
        a = b = c = f32(0)
        for j in range(len(x)):
            dx, dy, dz = x[j] - x[i], y[j] - y[i], z[j] - z[i]
            r2 = f32(SOFTENING) + dx * dx + dy * dy + dz * dz
            weight = mass[j] / (r2 * np.sqrt(r2))
            a += weight * dx
            b += weight * dy
            c += weight * dz
        result[0, i], result[1, i], result[2, i] = a, b, c
    return result


def pull_scan(bodies: Any) -> Any:
    def add(totals: Any, other: Any) -> Any:
        d = [other[k] - columns[k] for k in range(3)]
        weight = other[3] * jax.lax.rsqrt(SOFTENING + d[0] ** 2 + d[1] ** 2 + d[2] ** 2) ** 3
        return [total + weight * each for total, each in zip(totals, d)], None

    columns = bodies.T
    return jnp.stack(jax.lax.scan(add, [jnp.zeros(len(bodies), f32)] * 3, bodies)[0])


# These peers may count on four predicates a subscriber, in order, which Weft does not.
def triggered(xp: Any, events: Any, predicates: Any) -> Any:
    masks = xp.asarray([2, 5, 1, 3, 4, 6], np.int8)[predicates[:, 2]]  # Bits for less, equal and greater.
    relations = xp.sign(events[:, predicates[:, 1]] - predicates[:, 3]).astype(np.int8) + 1
    return (masks >> relations & 1).reshape(len(events), -1, 4).all(2)


@parallel
def triggered_loops(events: Any, predicates: Any) -> Any:
    masks = np.array([2, 5, 1, 3, 4, 6])[predicates[:, 2]]
    result = np.ones((len(events), len(predicates) // 4), np.bool_)
    for event in numba.prange(len(events)):
        for subscriber in range(result.shape[1]):
            for k in range(4 * subscriber, 4 * subscriber + 4):
                if not masks[k] >> (np.sign(events[event, predicates[k, 1]] - predicates[k, 3]) + 1) & 1:
                    result[event, subscriber] = False
                    break
    return result


def price_by_steps(xp: Any, shocks: Callable[[int], Any]) -> Any:
    growth = total = xp.zeros(PATHS, f32)
    for step in range(STEPS):
        growth = growth + DRIFT + SPREAD * shocks(step)
        total = total + xp.exp(growth)
    return DISCOUNT * xp.maximum(100 * total / STEPS - 100, 0).mean()


@parallel
def price_loops() -> float:
    payoffs = 0.0
    for _ in numba.prange(PATHS):
        growth = total = 0.0
        for _step in range(STEPS):
            growth += float(DRIFT + SPREAD * np.random.standard_normal())
            total += math.exp(growth)
        payoffs += max(100 * total / STEPS - 100, 0)
    return DISCOUNT * payoffs / PATHS


def pairs_in(table: Any) -> Any:
    return np.stack(np.divmod(np.flatnonzero(table), table.shape[1]), 1)


def same(x: Any) -> Any:
    return x


barrier = jax.lax.optimization_barrier
generator = np.random.default_rng(2)
jax_triggered = jax.jit(lambda events, predicates: triggered(jnp, events, predicates))
jax_price = jax.jit(lambda key: price_by_steps(jnp, lambda k: jax.random.normal(jax.random.fold_in(key, k), (PATHS,))))

PEERS: dict[str, dict[str, Callable[..., Any]]] = {
    "blur": {
        "NumPy": lambda *given: blur_by_shifts(np, same, *given),
        "Numba": blur_by_rows,
        "JAX": jax.jit(lambda *given: blur_by_shifts(jnp, barrier, *given)),
    },
    "charge_map": {
        "NumPy": lambda atoms, grid: [charge_row(np, atoms.T.copy(), grid, y) for y in grid],
        "Numba": charge_loops,
        "JAX": jax.jit(lambda atoms, grid: jax.lax.map(lambda y: charge_row(jnp, atoms.T, grid, y), grid)),
    },
    "denoise": {
        "NumPy": lambda x: denoise_with(np, lambda *given: filtered(np, same, *given), x),
        "Numba": lambda x: denoise_with(np, filtered_loops, x),
        "JAX": jax.jit(lambda x: denoise_with(jnp, lambda *given: filtered(jnp, barrier, *given), x)),
    },
    "fft": {"NumPy": np.fft.fft, "JAX": jax.jit(jnp.fft.fft)},
    "nbody": {
        "NumPy": lambda b: np.hstack([pull_on(np, b.T.copy(), some.T) for some in np.split(b, len(b) // 32)]),
        "Numba": pull_loops,
        "JAX": jax.jit(pull_scan),
    },
    "match": {
        "NumPy": lambda events, rules: pairs_in(
            np.vstack([triggered(np, some, rules) for some in np.split(events, 500)])
        ),
        "Numba": lambda *given: pairs_in(triggered_loops(*given)),
        "JAX": lambda *given: pairs_in(np.asarray(jax_triggered(*given))),
    },
    "price": {
        "NumPy": lambda: price_by_steps(np, lambda _: generator.standard_normal(PATHS, f32)),
        "Numba": price_loops,
        "JAX": lambda: jax_price(jax.random.key(2)),
    },
}
