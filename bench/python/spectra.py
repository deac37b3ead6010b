"""Times `Run.map` beside a NumPy loop, and `search` beside a parallel Numba version. The results are compared."""

import statistics
import timeit
from collections.abc import Callable
from typing import Any

import numba  # type: ignore[import]
import numpy as np

import weft
from weft.ms import Run, Spectrum

rng = np.random.default_rng(1)


def seconds(work: Callable[[], Any], runs: int) -> float:
    return statistics.median(timeit.repeat(work, number=1, repeat=runs))


def peak_lists(count: int, fewest: int, most: int) -> Run:
    return Run(
        Spectrum(np.sort(rng.uniform(50, 1000, size)), rng.exponential(100, size), True, precursor_mz=precursor)
        for size, precursor in zip(rng.integers(fewest, most + 1, count), rng.uniform(200, 1000, count))
    )


def normalise(mz: Any, intensity: Any) -> Any:
    return intensity / intensity.sum()


def standardise(mz: Any, intensity: Any) -> Any:
    return (intensity - intensity.mean()) / intensity.std()


def clean(mz: Any, intensity: Any) -> Any:
    kept = (intensity > 0.05 * intensity.max()) & (mz > 100)
    root = np.sqrt(intensity[kept])
    return mz[kept], root / np.sqrt(np.sum(root**2))


def above_median(mz: Any, intensity: Any) -> Any:
    return np.maximum(intensity - np.median(intensity), 0)


def time_map(run: Run, function: Callable[..., Any]) -> None:
    pairs = [(each.mz, each.intensity) for each in run]

    def loop() -> list[Any]:
        return [function(mz, intensity) for mz, intensity in pairs]

    wanted = np.concatenate([each[1] if isinstance(each, tuple) else each for each in loop()])
    np.testing.assert_allclose(run.map(function).intensity, wanted, atol=1e-12)
    ours, theirs = seconds(lambda: run.map(function), 9), seconds(loop, 3)
    print(f"| map: {function.__name__} | {1000 * ours:.1f} | {1000 * theirs:.0f} | {theirs / ours:.1f} |", flush=True)


@numba.njit  # type: ignore[misc]
def cosine(a: Any, a_heights: Any, b: Any, b_heights: Any, pairs: Any, products: Any) -> float:
    count = low = 0
    for i in range(len(a)):
        while low < len(b) and b[low] < a[i] - 0.02:
            low += 1
        j = low
        while j < len(b) and b[j] <= a[i] + 0.02:
            pairs[count, 0], pairs[count, 1], products[count] = i, j, a_heights[i] * b_heights[j]
            count += 1
            j += 1
    if count == 0:
        return 0.0
    total, used = 0.0, np.zeros((2, max(len(a), len(b))), np.bool_)
    for k in np.argsort(-products[:count]):
        if not used[0, pairs[k, 0]] and not used[1, pairs[k, 1]]:
            used[0, pairs[k, 0]] = used[1, pairs[k, 1]] = True
            total += products[k]
    return float(total / np.sqrt(np.sum(a_heights**2) * np.sum(b_heights**2)))


@numba.njit(parallel=True)  # type: ignore[misc]
def best_scores(queries: Any, library: Any, window: float) -> Any:
    """The five best of each query. The candidates are found by bisection."""
    order = np.argsort(library[3])
    precursors, best = library[3][order], np.zeros((len(queries[3]), 5))
    for q in numba.prange(len(best)):
        pairs, products = np.empty((4096, 2), np.int64), np.empty(4096)
        own = slice(queries[2][q], queries[2][q + 1])
        first, end = np.searchsorted(precursors, np.array([queries[3][q] - window, queries[3][q] + window]))
        for r in order[first:end]:
            other = slice(library[2][r], library[2][r + 1])
            score = cosine(queries[0][own], queries[1][own], library[0][other], library[1][other], pairs, products)
            if score > best[q, 0]:
                best[q, 0] = score
                best[q].sort()
    return best


def time_search(queries: Run, library: Run, window: float) -> None:
    arrays = [
        (run.mz, run.intensity, run.offsets, np.array([each.precursor_mz for each in run]))
        for run in (queries, library)
    ]
    wanted = best_scores(*arrays, window)[:, ::-1]
    np.testing.assert_allclose(weft.ms.search(queries, library, precursor_tolerance=window).score, wanted[wanted > 0])
    ours = seconds(lambda: weft.ms.search(queries, library, precursor_tolerance=window), 5)
    theirs = seconds(lambda: best_scores(*arrays, window), 3)
    print(f"| search within {window} m/z | {1000 * ours:.1f} | {1000 * theirs:.0f} | {theirs / ours:.1f} |", flush=True)


def main() -> None:
    print("| Work | Weft (ms) | Peer (ms) | Times faster |\n|---|--:|--:|--:|")
    run = peak_lists(100_000, 10, 90)
    for function in (normalise, standardise, clean, above_median):
        time_map(run, function)
    for window in (0.5, 20.0):
        time_search(peak_lists(1000, 10, 90), run, window)


if __name__ == "__main__":
    main()
