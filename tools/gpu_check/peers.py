"""Times some of the samples in CuPy and in JAX, where they are installed, with and without the copies."""

import importlib
import statistics
import time
from collections.abc import Callable
from typing import Any, NamedTuple

LOW = [0.23037781, 0.71484657, 0.63088077, -0.02798377, -0.18703481, 0.03084138, 0.03288301, -0.01059740]
HIGH = [(-1) ** k * h for k, h in enumerate(reversed(LOW))]


def blur(xp: Any, image: Any) -> Any:
    bell = [2.718281828 ** (-k * k / 8) / 5.0132 for k in range(-8, 9)]
    padded = xp.pad(image, 8, mode="edge")
    down: Any = sum(w * padded[k : k + 4096] for k, w in enumerate(bell))
    return sum(w * down[:, k : k + 4096] for k, w in enumerate(bell))


def charge_map(xp: Any, atoms: Any) -> Any:
    line = xp.arange(512, dtype="float32")[:, None] / 512
    x, y, z, q = atoms.T
    return (q / xp.sqrt(((line - x) ** 2 + z * z)[:, None] + (line - y) ** 2)).sum(2)


def denoise(xp: Any, a: Any) -> Any:
    def apply(taps: list[float], x: Any, step: int) -> Any:
        return sum(h * xp.roll(x, k * step) for k, h in enumerate(taps))

    details = []
    for level in range(6):
        details.append(apply(HIGH, a, -(2**level)))
        a = apply(LOW, a, -(2**level))
    cut = 3.6 * xp.median(abs(details[0])) / 0.6745
    for level, d in reversed(list(enumerate(details))):
        a = (apply(LOW, a, 2**level) + apply(HIGH, xp.where(abs(d) > cut, d, 0), 2**level)) / 2
    return a


Program = Callable[[Any, Any], Any]
Run = Callable[[Any], Any]


class Peer(NamedTuple):
    upload: Run
    run: Run  # It waits for its result.
    download: Run


def with_cupy(program: Program) -> Peer:
    cupy = importlib.import_module("cupy")
    return Peer(cupy.asarray, lambda x: (program(cupy, x), cupy.cuda.runtime.deviceSynchronize())[0], cupy.asnumpy)


def with_jax(program: Program) -> Peer:
    jax = importlib.import_module("jax")
    gpu = jax.devices("gpu")[0]
    compiled = jax.jit(lambda x: program(jax.numpy, x))
    return Peer(lambda x: jax.device_put(x, gpu), lambda x: compiled(x).block_until_ready(), jax.device_get)


def median_ms(run: Run, x: Any) -> float:
    times = []
    for _ in range(8):
        start = time.perf_counter()
        run(x)
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times[1:])


def both_times(peer: Peer, shape: tuple[int, ...]) -> str:
    x = importlib.import_module("numpy").random.default_rng(1).random(shape, "float32")
    whole = median_ms(lambda x: peer.download(peer.run(peer.upload(x))), x)
    return f"{whole:9.3f}{median_ms(peer.run, peer.upload(x)):9.3f}"


def main() -> None:
    programs: list[tuple[str, Program, tuple[int, ...]]] = [
        ("blur", blur, (4096, 4096)),
        ("charge-map", charge_map, (4000, 4)),
        ("denoise", denoise, (2**22,)),
        ("fft", lambda xp, x: xp.fft.fft(x), (4096, 1024)),
        ("scan", lambda xp, x: xp.cumsum(x), (2**24,)),
        ("sort", lambda xp, x: xp.sort(x), (2**24,)),
        ("matmul", lambda xp, x: x @ (x + 1).T, (4096, 4096)),
    ]
    for peer, prepare in ("CuPy", with_cupy), ("JAX", with_jax):
        try:
            for name, program, shape in programs:
                print(f"{name:<12}{peer:<14}{both_times(prepare(program), shape)}", flush=True)
        except (ImportError, RuntimeError, MemoryError) as error:
            print(f"{peer} is not timed: {error}")


if __name__ == "__main__":
    main()
