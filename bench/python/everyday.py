"""Times everyday NumPy functions under weft.jit, beside NumPy itself and jax.jit of the same source.

    scripts/python-peers bench/python/everyday.py [NAME]...

JAX is given arrays of its own and keeps its results, so it pays for no conversion. Weft's results are checked.
"""

import functools
import importlib
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np

import weft

jax: Any = importlib.import_module("jax")
jax.config.update("jax_enable_x64", True)

Function = Callable[..., Any]
CASES: dict[str, tuple[Function, Callable[[], list[Any]]]] = {}
rng = np.random.default_rng(1)


def case(*arguments: tuple[str, tuple[int, ...]]) -> Callable[[Function], Function]:
    """Each argument is a type and a shape. The function's first parameter is NumPy, or JAX's namesake of it."""

    def make() -> list[Any]:
        scale = {"f": 1, "i": 1000, "u": 255}
        return [(rng.random(shape) * scale[np.dtype(kind).kind]).astype(kind) for kind, shape in arguments]

    def register(function: Function) -> Function:
        CASES[function.__name__] = function, make
        return function

    return register


LONG32, LONG64 = ("float32", (4_000_037,)), ("float64", (2_000_003,))
SQUARE32, SQUARE64 = ("float32", (2001, 1999)), ("float64", (1501, 1499))
POINTS = "float32", (1_000_003, 3)


@case(LONG32, LONG32)
def axpy(xp: Any, x: Any, y: Any) -> Any:
    return 2.5 * x + y


@case(LONG32)
def gelu(xp: Any, x: Any) -> Any:
    return 0.5 * x * (1 + xp.tanh(0.7978846 * (x + 0.044715 * x**3)))


@case(LONG64)
def sigmoid(xp: Any, x: Any) -> Any:
    return 1 / (1 + xp.exp(-x))


@case(LONG64)
def entropy(xp: Any, p: Any) -> Any:
    return -(p * xp.log(p + 1e-12)).sum()


@case(LONG64, LONG64)
def polar(xp: Any, x: Any, y: Any) -> Any:
    return xp.sqrt(x * x + y * y), xp.arctan2(y, x)


@case(LONG32, LONG32)
def rms_error(xp: Any, x: Any, y: Any) -> Any:
    return xp.sqrt(((x - y) ** 2).mean())


@case(SQUARE32)
def softmax(xp: Any, x: Any) -> Any:
    e = xp.exp(x - x.max(-1, keepdims=True))
    return e / e.sum(-1, keepdims=True)


@case(("float32", (50_021, 96)))
def layer_norm(xp: Any, x: Any) -> Any:
    return (x - x.mean(-1, keepdims=True)) / xp.sqrt(x.var(-1, keepdims=True) + 1e-5)


@case(("float64", (100_003, 21)))
def standardise_columns(xp: Any, x: Any) -> Any:
    return (x - x.mean(0)) / x.std(0)


@case(POINTS)
def unit_vectors(xp: Any, p: Any) -> Any:
    return p / xp.sqrt((p * p).sum(1, keepdims=True))


@case(POINTS)
def centroid(xp: Any, p: Any) -> Any:
    return p.mean(0)


@case(POINTS, ("float32", (3, 3)))
def rotate(xp: Any, p: Any, r: Any) -> Any:
    return p @ r.T


@case(("float32", (200_003, 20)))
def row_argmax(xp: Any, x: Any) -> Any:
    return x.argmax(1)


@case(("float32", (1501, 1501)))
def symmetrise(xp: Any, x: Any) -> Any:
    return x + x.T


@case(("uint8", (1081, 1921, 3)))
def grey(xp: Any, image: Any) -> Any:
    return (image * xp.array([0.299, 0.587, 0.114], "float32")).sum(-1).astype("uint8")


@case(("float32", (2000, 2000)))
def max_pool(xp: Any, x: Any) -> Any:
    return x.reshape(1000, 2, 1000, 2).max((1, 3))


@case(SQUARE64)
def laplacian(xp: Any, u: Any) -> Any:
    return u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:] - 4 * u[1:-1, 1:-1]


@case(("float64", (1201, 3)), ("float64", (1103, 3)))
def distances(xp: Any, a: Any, b: Any) -> Any:
    return xp.sqrt(((a[:, None] - b) ** 2).sum(-1))


@case(("int32", (4_000_037,)), ("int32", (4_000_037,)))
def integer_division(xp: Any, a: Any, b: Any) -> Any:
    return a // (b + 1) + a % (b + 7)


@case(("int64", (2_000_003,)))
def digit_sums(xp: Any, a: Any) -> Any:
    return a % 10 + a // 10 % 10 + a // 100


@case(LONG64)
def running_total(xp: Any, x: Any) -> Any:
    return xp.cumsum(x)


@case(("float64", (1_000_003,)))
def sort(xp: Any, x: Any) -> Any:
    return xp.sort(x)


@case(("float32", (100_003, 9)))
def row_medians(xp: Any, x: Any) -> Any:
    return xp.median(x, axis=1)


@case(LONG64)
def histogram(xp: Any, x: Any) -> Any:
    return xp.histogram(x, 100, (0.0, 1.0))[0]


@case(("float32", (1000,)), ("int32", (4_000_037,)))
def look_up(xp: Any, table: Any, places: Any) -> Any:
    return table[places]


@case(("float64", (1024, 1024)))
def power_spectrum(xp: Any, x: Any) -> Any:
    return abs(xp.fft.fft2(x)) ** 2


@case(("float64", (3001, 2999)), ("float64", (2999,)))
def matrix_vector(xp: Any, a: Any, x: Any) -> Any:
    return a @ x


@case(("float64", (1000, 1000)), ("float64", (1000, 1000)))
def matmul_float64(xp: Any, a: Any, b: Any) -> Any:
    return a @ b


@case(("float32", (1000, 1000)), ("float32", (1000, 1000)))
def matmul_float32(xp: Any, a: Any, b: Any) -> Any:
    return a @ b


@case(*[("float32", (16, 257, 64))] * 3)
def attention(xp: Any, q: Any, k: Any, v: Any) -> Any:
    return softmax(xp, q @ k.swapaxes(1, 2) / 8) @ v


def seconds_for(call: Callable[[], Any]) -> float:
    call()
    time.sleep(0.15)  # The threads of the contender before may still be spinning.
    times: list[float] = []
    while len(times) < 5 or sum(times) < 0.2:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def race(function: Function, arguments: list[Any]) -> list[float]:
    """The times of Weft, NumPy and JAX."""
    ours = weft.jit(lambda *given: function(np, *given))
    theirs, on_device = jax.jit(functools.partial(function, jax.numpy)), jax.device_put(arguments)
    got, wanted = (np.asarray(each, float) for each in (ours(*arguments), function(np, *arguments)))
    if np.linalg.norm(got - wanted) > 1e-3 * np.linalg.norm(wanted):
        raise RuntimeError(f"Weft's {function.__name__} disagrees with NumPy's")
    return [
        seconds_for(lambda: ours(*arguments)),
        seconds_for(lambda: function(np, *arguments)),
        seconds_for(lambda: jax.block_until_ready(theirs(*on_device))),
    ]


def main() -> None:
    print("| Milliseconds | Weft | NumPy | JAX | Weft over the better |\n|---|--:|--:|--:|--:|")
    ratios = []
    for name in sys.argv[1:] or CASES:
        function, make_arguments = CASES[name]
        times = race(function, make_arguments())
        ratios.append(times[0] / min(times[1:]))
        print(f"| {name} | {' | '.join(f'{1000 * each:.2f}' for each in times)} | {ratios[-1]:.2f} |", flush=True)
    print(f"\nThe geometric mean is {statistics.geometric_mean(ratios):.2f}, and the worst {max(ratios):.2f}.")


if __name__ == "__main__":
    main()
