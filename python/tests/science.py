"""Programs in plain NumPy, as scientists write them. `PROGRAMS` has each with a function that makes its arguments."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

PROGRAMS = {}


def given(make):
    def add(function):
        PROGRAMS[function.__name__] = function, make
        return function

    return add


def image(rng, shape=(40, 50)):
    y, x = np.mgrid[: shape[0], : shape[1]]
    return np.sin(x / 5) * np.cos(y / 4) + 0.2 * rng.random(shape)


# Physics


@given(lambda rng: (np.array([1.0, 1.0, 1.0]), 0.01, 60))
def lorenz_by_runge_kutta(state, dt, steps):
    def rates(s):
        x, y, z = s
        return np.array([10 * (y - x), x * (28 - z) - y, x * y - 8 / 3 * z])

    path = np.empty((steps + 1, 3))
    path[0] = state
    for n in range(steps):
        k1 = rates(path[n])
        k2 = rates(path[n] + dt / 2 * k1)
        k3 = rates(path[n] + dt / 2 * k2)
        k4 = rates(path[n] + dt * k3)
        path[n + 1] = path[n] + dt / 6 * (k1 + 2 * k2 + 2 * k3 + k4)
    return path


@given(lambda rng: (np.array([2.0, 0.0]), 3.0))
def adaptive_steps(y, end, tolerance=1e-3):
    f = lambda y: np.array([y[1], (1 - y[0] ** 2) * y[1] - y[0]])
    t, h, times, states = 0.0, 0.1, [0.0], [y]
    while t < end:
        h = min(h, end - t)
        euler = y + h * f(y)
        heun = y + h / 2 * (f(y) + f(euler))
        error = np.max(np.abs(heun - euler))
        if error <= tolerance:
            t, y = t + h, heun
            times.append(t)
            states.append(y)
        h *= min(2.0, 0.9 * math.sqrt(tolerance / max(error, 1e-12)))
    return np.array(times), np.vstack(states)


@given(lambda rng: (rng.choice([-1, 1], (18, 18)).astype("i1"), 0.4, rng.integers(0, 18, (500, 2)), rng.random(500)))
def ising(spins, beta, sites, chances):
    n = spins.shape[0]
    flips = 0
    for (i, j), chance in zip(sites, chances):
        around = spins[(i + 1) % n, j] + spins[i - 1, j] + spins[i, (j + 1) % n] + spins[i, j - 1]
        cost = 2 * spins[i, j] * around
        if cost <= 0 or chance < np.exp(-beta * cost):
            spins[i, j] *= -1
            flips += 1
    return spins.mean(), flips


@dataclass
class Box:
    positions: np.ndarray
    velocities: np.ndarray
    side: float

    def forces(self):
        apart = self.positions[:, None, :] - self.positions[None, :, :]
        apart -= self.side * np.round(apart / self.side)
        squares = np.sum(apart**2, axis=-1)
        np.fill_diagonal(squares, np.inf)
        sixth = squares**-3
        return np.einsum("ij,ijk->ik", 24 * (2 * sixth**2 - sixth) / squares, apart)


@given(lambda rng: (Box(np.indices((3, 3, 3)).reshape(3, -1).T * 1.2, rng.normal(size=(27, 3)), 3.6), 0.002, 12))
def molecular_dynamics(box, dt, steps):
    force, energies = box.forces(), []
    for _ in range(steps):
        box.velocities += 0.5 * dt * force
        box.positions = (box.positions + dt * box.velocities) % box.side
        force = box.forces()
        box.velocities += 0.5 * dt * force
        energies.append(0.5 * (box.velocities**2).sum())
    return np.array(energies)


@given(lambda rng: (64, 20.0, 0.01, 20))
def schroedinger_by_split_steps(n, length, dt, steps):
    x = np.linspace(-length / 2, length / 2, n, endpoint=False)
    k = 2 * np.pi * np.fft.fftfreq(n, length / n)
    psi = np.exp(-((x + 2) ** 2) + 2j * x)
    psi /= np.linalg.norm(psi)
    for _ in range(steps):
        psi *= np.exp(-0.25j * dt * x**2)
        psi = np.fft.ifft(np.exp(-0.5j * dt * k**2) * np.fft.fft(psi))
        psi *= np.exp(-0.25j * dt * x**2)
    return np.abs(psi) ** 2


@given(lambda rng: (rng.random(30), 4 + rng.random(30), rng.random(30), rng.random(30)))
def tridiagonal(lower, diagonal, upper, right):
    n = len(right)
    c, d = upper.copy(), right.copy()
    c[0] /= diagonal[0]
    d[0] /= diagonal[0]
    for i in range(1, n):
        pivot = diagonal[i] - lower[i] * c[i - 1]
        c[i] /= pivot
        d[i] = (d[i] - lower[i] * d[i - 1]) / pivot
    for i in reversed(range(n - 1)):
        d[i] -= c[i] * d[i + 1]
    return d


@given(lambda rng: (rng.random((20, 20)), rng.random(20)))
def gaussian_elimination(a, b):
    n = len(b)
    for k in range(n):
        p = k + np.argmax(np.abs(a[k:, k]))
        if a[p, k] == 0:
            raise ValueError("singular")
        if p != k:
            a[[k, p]] = a[[p, k]]
            b[k], b[p] = b[p], b[k]
        factors = a[k + 1 :, k] / a[k, k]
        a[k + 1 :, k:] -= np.outer(factors, a[k, k:])
        b[k + 1 :] -= factors * b[k]
    x = np.zeros(n)
    for k in range(n - 1, -1, -1):
        x[k] = (b[k] - a[k, k + 1 :] @ x[k + 1 :]) / a[k, k]
    return x


@given(lambda rng: (np.zeros((17, 17)), rng.random((17, 17)), 1 / 16))
def multigrid(u, f, h):
    def smooth(u, f, h):
        for _ in range(2):
            u[1:-1, 1:-1] = 0.25 * (u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2] + h * h * f[1:-1, 1:-1])

    smooth(u, f, h)
    if u.shape[0] > 3:
        residual = np.zeros_like(u)
        residual[1:-1, 1:-1] = f[1:-1, 1:-1] + (np.diff(u, 2, 0)[:, 1:-1] + np.diff(u, 2, 1)[1:-1]) / h**2
        coarse = residual[::2, ::2]
        u += np.kron(multigrid(np.zeros_like(coarse), coarse, 2 * h), np.ones((2, 2)))[:-1, :-1] / 2
        smooth(u, f, h)
    return u


DIRECTIONS = np.array([[0, 0], [1, 0], [0, 1], [-1, 0], [0, -1], [1, 1], [-1, 1], [-1, -1], [1, -1]])
WEIGHTS = np.array([4 / 9] + [1 / 9] * 4 + [1 / 36] * 4)


@given(lambda rng: (1 + 0.1 * rng.random((20, 24, 9)), rng.random((20, 24)) < 0.05, 5))
def lattice_boltzmann(f, solid, steps, tau=0.6):
    for _ in range(steps):
        for i, (cx, cy) in enumerate(DIRECTIONS):
            f[:, :, i] = np.roll(np.roll(f[:, :, i], cx, axis=1), cy, axis=0)
        bounced = f[solid, :][:, [0, 3, 4, 1, 2, 7, 8, 5, 6]]
        rho = f.sum(2)
        u = f @ DIRECTIONS / rho[..., None]
        along = u @ DIRECTIONS.T
        f += (
            rho[..., None] * WEIGHTS * (1 + 3 * along + 4.5 * along**2 - 1.5 * (u**2).sum(-1, keepdims=True)) - f
        ) / tau
        f[solid, :] = bounced
    return rho


@given(lambda rng: (rng.random(200) * 6, rng.normal(size=200), 32, 6.0))
def particles_in_cells(x, v, cells, length):
    dx = length / cells
    for _ in range(10):
        left = np.floor(x / dx).astype(int)
        share = x / dx - left
        density = np.bincount(left, 1 - share, cells) + np.bincount((left + 1) % cells, share, cells)
        field = np.cumsum(density - density.mean()) * dx
        v -= 0.01 * (field[left] * (1 - share) + field[(left + 1) % cells] * share)
        x = np.mod(x + 0.01 * v, length)
    return x


@given(lambda rng: (40, 5.0))
def bound_states(n, width):
    x, h = np.linspace(-width, width, n, retstep=True)
    hamiltonian = np.diag(1 / h**2 + x**2 / 2) + np.diag(np.full(n - 1, -0.5 / h**2), 1)
    energies, states = np.linalg.eigh(hamiltonian + np.triu(hamiltonian, 1).T)
    return energies[:5], states[:, 0] ** 2


@given(lambda rng: (rng.random(30) * 6, 0.7))
def kepler(mean_anomalies, eccentricity):
    def solve(m):
        e = m
        for _ in range(50):
            step = (e - eccentricity * math.sin(e) - m) / (1 - eccentricity * math.cos(e))
            e -= step
            if abs(step) < 1e-9:
                return e
        raise RuntimeError(f"no convergence for {m}")

    return np.array([solve(m) for m in mean_anomalies])


# Statistics


@given(lambda rng: (rng.normal(size=(90, 2)) + rng.integers(0, 3, (90, 1)) * 4, 3))
def k_means(points, k):
    centres = points[:k].copy()
    for _ in range(100):
        labels = np.argmin(np.linalg.norm(points[:, None] - centres, axis=2), axis=1)
        moved = np.array([points[labels == j].mean(axis=0) for j in range(k)])
        if np.allclose(moved, centres):
            break
        centres = moved
    return centres, labels


@given(lambda rng: (np.r_[rng.normal(size=60), rng.normal(4, 2, 40)],))
def gaussian_mixture(x):
    weights, means, variances = np.full(2, 0.5), np.percentile(x, [25, 75]), np.full(2, x.var())
    previous = -np.inf
    for rounds in range(200):
        logs = np.log(weights) - 0.5 * (np.log(2 * np.pi * variances) + (x[:, None] - means) ** 2 / variances)
        totals = special.logsumexp(logs, axis=1, keepdims=True)
        if totals.sum() - previous < 1e-4:
            break
        previous, shares = totals.sum(), np.exp(logs - totals)
        weights, means = shares.mean(0), shares.T @ x / shares.sum(0)
        variances = np.average((x[:, None] - means) ** 2, axis=0, weights=shares)
    return {"weights": weights, "means": means, "variances": variances, "rounds": rounds}


@given(lambda rng: (rng.normal(size=(80, 3)), rng.random(80) < 0.5))
def logistic_regression(features, outcomes):
    design = np.column_stack([np.ones(len(features)), features])
    beta, step = np.zeros(design.shape[1]), np.inf
    while np.abs(step).max() > 1e-7:
        p = special.expit(design @ beta)
        information = design.T * (p * (1 - p)) @ design
        step = np.linalg.solve(information, design.T @ (outcomes - p))
        beta += step
    errors = np.sqrt(np.diag(np.linalg.inv(information)))
    return beta, 2 * special.ndtr(-abs(beta / errors))


@given(lambda rng: (rng.normal(size=(40, 2)), np.eye(4) + np.eye(4, k=2) * 0.1, np.eye(2, 4)))
def kalman_filter(measurements, transition, observation):
    x, p, track = np.zeros(4), np.eye(4), []
    for z in measurements:
        x, p = transition @ x, transition @ p @ transition.T + 0.01 * np.eye(4)
        gain = p @ observation.T @ np.linalg.inv(observation @ p @ observation.T + np.eye(2))
        x = x + gain @ (z - observation @ x)
        p = (np.eye(4) - gain @ observation) @ p
        track.append(x[:2].copy())
    return np.stack(track)


@given(lambda rng: (rng.integers(0, 4, 50), rng.dirichlet(np.ones(3), 3), rng.dirichlet(np.ones(4), 3)))
def viterbi(seen, transitions, emissions):
    scores, back = np.log(emissions[:, seen[0]]), np.zeros((len(seen), 3), dtype=np.intp)
    for t, symbol in enumerate(seen[1:], start=1):
        options = scores[:, None] + np.log(transitions)
        back[t], scores = options.argmax(0), options.max(0) + np.log(emissions[:, symbol])
    path = [scores.argmax()]
    for t in range(len(seen) - 1, 0, -1):
        path.append(back[t, path[-1]])
    return np.array(path[::-1])


@given(lambda rng: (rng.normal(3, 1, 30), rng.normal(size=300), rng.random(300)))
def metropolis(data, jumps, chances):
    def log_posterior(mu):
        return -0.5 * np.sum((data - mu) ** 2) if -10 < mu < 10 else -np.inf

    chain, current, accepted = np.empty(len(jumps)), 0.0, 0
    for i in range(len(jumps)):
        proposal = current + 0.5 * jumps[i]
        if np.log(chances[i]) < log_posterior(proposal) - log_posterior(current):
            current, accepted = proposal, accepted + 1
        chain[i] = current
    return chain[50:].mean(), accepted / len(jumps)


@given(lambda rng: (rng.exponential(size=40), rng.integers(0, 40, (100, 40))))
def bootstrap(sample, draws):
    medians = [np.median(sample[each]) for each in draws]
    return np.quantile(medians, [0.025, 0.975]), np.std(medians, ddof=1)


@given(lambda rng: (rng.integers(1, 20, 60).astype(float), rng.random(60) < 0.7))
def kaplan_meier(times, observed):
    moments, deaths = np.unique(times[observed], return_counts=True)
    at_risk = len(times) - np.searchsorted(np.sort(times), moments)
    return moments, np.cumprod(1 - deaths / at_risk)


@given(lambda rng: (rng.random(50) ** 3,))
def benjamini_hochberg(p):
    order = np.argsort(p)
    adjusted = np.empty_like(p)
    adjusted[order] = np.minimum.accumulate((p[order] * p.size / np.arange(1, p.size + 1))[::-1])[::-1]
    return np.clip(adjusted, 0, 1)


@given(lambda rng: (np.where(rng.random((40, 6)) < 0.1, np.nan, rng.normal(size=(40, 6))), 2))
def principal_components(table, count):
    rows, columns = np.where(np.isnan(table))
    table[rows, columns] = np.take(np.nanmean(table, axis=0), columns)
    scaled = (table - table.mean(0)) / table.std(0)
    u, s, vt = np.linalg.svd(scaled, full_matrices=False)
    return u[:, :count] * s[:count] @ vt[:count], s**2 / np.sum(s**2)


@given(lambda rng: (rng.normal(size=(50, 8)), rng.normal(size=50), 3.0))
def lasso(x, y, penalty):
    beta, residual = np.zeros(x.shape[1]), y.copy()
    for _ in range(30):
        for j, column in enumerate(x.T):
            residual += column * beta[j]
            rho = column @ residual
            beta[j] = np.sign(rho) * max(abs(rho) - penalty, 0) / (column @ column)
            residual -= column * beta[j]
    return beta


@given(lambda rng: (rng.normal(size=30), rng.normal(size=25)))
def time_warping(a, b):
    cost = np.full((len(a) + 1, len(b) + 1), np.inf)
    cost[0, 0] = 0
    for i in range(1, len(a) + 1):
        for j in range(max(1, i - 8), min(len(b), i + 8) + 1):
            cost[i, j] = abs(a[i - 1] - b[j - 1]) + min(cost[i - 1, j], cost[i, j - 1], cost[i - 1, j - 1])
    return cost[-1, -1]


@given(lambda rng: (np.r_[rng.normal(size=60), 30, -25],))
def sigma_clipping(x, limit=3):
    while True:
        keeps = np.abs(x - np.median(x)) < limit * x.std()
        if keeps.all():
            return x.mean(), x.size
        x = x[keeps]


@given(
    lambda rng: (
        rng.normal(size=(30, 4)),
        rng.normal(size=(30, 1)),
        [[rng.normal(size=s), np.zeros(s[1])] for s in [(4, 6), (6, 1)]],
    )
)
def backpropagation(x, y, layers, rate=0.01):
    for _ in range(20):
        activations = [x]
        for w, b in layers:
            activations.append(np.tanh(activations[-1] @ w + b))
        error = activations[-1] - y
        for k in reversed(range(len(layers))):
            error = error * (1 - activations[k + 1] ** 2)
            w, b = layers[k]
            passed = error @ w.T
            w -= rate * activations[k].T @ error
            b -= rate * error.sum(axis=0)
            error = passed
    return np.mean((activations[-1] - y) ** 2)


# Images


@given(lambda rng: ((image(rng) * 100 + 120).astype("u1"),))
def otsu_and_equalisation(pixels):
    counts, _ = np.histogram(pixels.astype(int), bins=256, range=(0, 256))
    below, moments = np.cumsum(counts), np.cumsum(counts * np.arange(256))
    with np.errstate(divide="ignore", invalid="ignore"):
        between = (moments[-1] * below - moments * below[-1]) ** 2 / (below * (below[-1] - below))
    return np.nanargmax(between), np.round(255 * below / below[-1]).astype(np.uint8)[pixels]


@given(lambda rng: (image(rng),))
def edges(picture):
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(picture, 1, mode="edge"), (3, 3))
    kernel = np.outer([1, 2, 1], [-1, 0, 1])
    gx, gy = (np.tensordot(windows, each, 2) for each in (kernel, kernel.T))
    size, sector = np.hypot(gx, gy), np.round(np.rad2deg(np.arctan2(gy, gx)) / 45).astype(int) % 4
    thin = np.zeros_like(size)
    for i in range(1, size.shape[0] - 1):
        for j in range(1, size.shape[1] - 1):
            di, dj = [(0, 1), (1, 1), (1, 0), (1, -1)][sector[i, j]]
            if size[i, j] >= max(size[i + di, j + dj], size[i - di, j - dj]):
                thin[i, j] = size[i, j]
    return thin, np.median(windows, axis=(2, 3))


@given(lambda rng: (image(rng) > 0.4,))
def connected_components(mask):
    labels, count = np.zeros(mask.shape, np.int32), 0
    for start in zip(*np.nonzero(mask)):
        if labels[start]:
            continue
        count += 1
        stack = [start]
        while stack:
            i, j = stack.pop()
            if 0 <= i < mask.shape[0] and 0 <= j < mask.shape[1] and mask[i, j] and not labels[i, j]:
                labels[i, j] = count
                stack.extend([(i + 1, j), (i - 1, j), (i, j + 1), (i, j - 1)])
    return labels, np.bincount(labels.ravel())[1:]


@given(lambda rng: (rng.random((20, 24)) < 0.03,))
def distance_transform(seeds):
    d = np.where(seeds, 0, 10_000)
    height, width = d.shape
    for view in d, d[::-1, ::-1]:
        for y in range(height):
            for x in range(width):
                view[y, x] = min(view[y, x], view[y - 1, x] + 1 if y else 10_000, view[y, x - 1] + 1 if x else 10_000)
    return d


@given(lambda rng: (image(rng, (20, 24)) / 2 + 0.5,))
def dithering(picture):
    for y, x in np.ndindex(picture.shape[0] - 1, picture.shape[1] - 1):
        old = picture[y, x]
        picture[y, x] = new = float(old > 0.5)
        for (dy, dx), share in {(0, 1): 7, (1, -1): 3, (1, 0): 5, (1, 1): 1}.items():
            picture[y + dy, x + dx] += (old - new) * share / 16


@given(lambda rng: (image(rng, (20, 26)), 5))
def seam_carving(picture, count):
    for _ in range(count):
        cost = sum(np.abs(each) for each in np.gradient(picture))
        for i in range(1, len(cost)):
            above = np.pad(cost[i - 1], 1, constant_values=np.inf)
            cost[i] += np.minimum(np.minimum(above[:-2], above[1:-1]), above[2:])
        keeps, j = np.ones(cost.shape, bool), np.argmin(cost[-1])
        for i in range(len(cost) - 1, -1, -1):
            first = max(j - 1, 0)
            j = first + np.argmin(cost[i, first : j + 2])
            keeps[i, j] = False
        picture = picture[keeps].reshape(len(picture), -1)
    return picture


@given(lambda rng: (image(rng) + 2, np.outer(np.hanning(5), np.hanning(5)) / 4))
def richardson_lucy(blurred, psf):
    transfer = np.fft.rfft2(psf, s=blurred.shape)
    estimate = np.full_like(blurred, blurred.mean())
    for _ in range(10):
        ratio = blurred / np.fft.irfft2(np.fft.rfft2(estimate) * transfer, s=blurred.shape)
        estimate *= np.fft.irfft2(np.fft.rfft2(ratio) * transfer.conj(), s=blurred.shape)
    return estimate


@given(lambda rng: (rng.random((30, 34, 3)).astype("f4"), 25.0))
def rotation(picture, degrees):
    c, s = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    h, w = picture.shape[:2]
    y, x = np.meshgrid(np.arange(h) - h / 2, np.arange(w) - w / 2, indexing="ij")
    y, x = np.clip(c * y - s * x + h / 2, 0, h - 1.001), np.clip(s * y + c * x + w / 2, 0, w - 1.001)
    i, j = y.astype(int), x.astype(int)
    dy, dx = (y - i)[..., np.newaxis], (x - j)[..., np.newaxis]
    top, bottom = (picture[row, j] * (1 - dx) + picture[row, j + 1] * dx for row in (i, i + 1))
    return (top * (1 - dy) + bottom * dy).astype(picture.dtype)


@given(lambda rng: (rng.random((24, 30)) < 0.05, 18))
def hough_lines(points, angles):
    theta, reach = np.deg2rad(np.arange(angles) * 179 / angles + 0.3), int(np.ceil(np.hypot(*points.shape)))
    votes = np.zeros((2 * reach, angles), dtype=np.uint16)
    for y, x in np.argwhere(points):
        votes[np.rint(x * np.cos(theta) + y * np.sin(theta)).astype(int) + reach, np.arange(angles)] += 1
    return np.unravel_index(np.argmax(votes), votes.shape), votes


@given(lambda rng: (rng.random((20, 22)) < 0.4, 12))
def game_of_life(cells, generations):
    for _ in range(generations):
        neighbours = sum(np.roll(cells, (i, j), (0, 1)) for i in (-1, 0, 1) for j in (-1, 0, 1) if i or j)
        cells = (neighbours == 3) | (cells & (neighbours == 2))
    return cells


@given(lambda rng: (500,))
def primes(limit):
    is_prime = np.ones(limit + 1, dtype=bool)
    is_prime[:2] = False
    for p in range(2, int(limit**0.5) + 1):
        if is_prime[p]:
            is_prime[p * p :: p] = False
    return np.flatnonzero(is_prime)
