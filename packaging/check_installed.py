"""Checks an installed Weft with only Python and NumPy: the package, the command, and each part that loads at run time.

    check_installed.py GRAPH [MODULE]... [weft] [MODULE]...

GRAPH is examples/graphs/fan-scale-add.json. The modules are imported in that order, and those of Numba, JAX, SciPy,
matplotlib and h5py are used before and after Weft.
"""

import importlib
import os
import re
import subprocess
import sys
import tempfile
import urllib.request
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

COMMAND = Path(sys.executable).with_name("weft")
NEIGHBOURS: dict[str, Callable[[ModuleType], object]] = {
    "matplotlib.pyplot": lambda pyplot: (pyplot.plot([1, 2]), pyplot.savefig("plot.png"), pyplot.savefig("plot.svg")),
    "scipy.linalg": lambda linalg: linalg.svd(np.eye(300)),
    "numba": lambda numba: numba.njit(lambda x: (x * x).sum())(np.ones(9)),
    "jax": lambda jax: jax.jit(lambda x: (x * x).sum())(np.ones(9)).item(),
    "h5py": lambda h5py: h5py.File("lzf.h5", "w").create_dataset("x", data=np.ones(9), compression="lzf").file.close(),
}


def solver(u: NDArray[Any], steps: int) -> Any:
    for _ in range(steps):
        u[1:-1, 1:-1] = 0.25 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:])
    return np.linalg.solve(np.tanh(u) + 100 * np.eye(len(u)), u[1])


def command(*words: str) -> None:
    subprocess.run([COMMAND, *words], check=True, timeout=300)


def check_package(weft: ModuleType) -> None:
    assert (weft.__file__ or "").startswith(sys.prefix), weft.__file__
    plate = np.random.default_rng(1).random((64, 64))
    np.testing.assert_allclose(weft.jit(solver)(plate.copy(), 50), solver(plate.copy(), 50), rtol=1e-9)
    for name in ("a.tif", "a.h5", "a.npz", "a.png"):
        weft.write(name, (255 * plate).astype(np.uint8))
        np.testing.assert_array_equal(weft.read(name), (255 * plate).astype(np.uint8))


def check_command(weft: ModuleType, graph: str) -> None:
    mz = np.linspace(1000, 1100, 4096)
    clean = 20 + 100 * np.exp(-((mz - 1050) ** 2))
    noisy = clean + np.random.default_rng(1).normal(size=mz.size)
    np.savetxt("noisy.csv", np.column_stack([mz, noisy]), delimiter=",")
    command("run", "copy", "noisy.csv", "-o", "noisy.mzML")
    command("run", "denoise", "noisy.mzML", "-o", "clean.mzML")
    assert np.std(weft.read("clean.mzML") - clean) < 0.5
    Path("pairs.csv").write_text("1,2\n3,4\n")
    command("run", graph, "pairs.csv", "-o", "sums.csv")
    assert weft.read("sums.csv")[-1] == 67


def check_editor() -> None:
    words = [str(COMMAND), "serve", "--port", "0", "--state", "state"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            [address] = re.findall(r"http://127.0.0.1:\d+", server.stdout.readline())
            fetch = urllib.request.build_opener(urllib.request.ProxyHandler({})).open
            assert b"main.js" in fetch(address, timeout=60).read()
            assert len(fetch(address + "/main.js", timeout=60).read()) > 100_000
        finally:
            server.terminate()


def main(graph: str, *modules: str) -> None:
    graph = os.path.abspath(graph)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ.update(WEFT_CACHE=f"{folder}/cache", MPLBACKEND="agg")
        for name in modules or ["weft"]:
            NEIGHBOURS.get(name, check_package)(importlib.import_module(name))
        weft = sys.modules["weft"]
        check_command(weft, graph)
        check_editor()
        for name in NEIGHBOURS.keys() & modules:
            NEIGHBOURS[name](sys.modules[name])
        assert weft.jit(lambda x: np.cos(x).sum())(np.zeros(99)) == 99


if __name__ == "__main__":
    main(*sys.argv[1:])
