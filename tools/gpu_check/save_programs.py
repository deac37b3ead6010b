"""save_programs.py FOLDER: saves the tests' NumPy programs with their inputs, for a machine that has another Python."""

import importlib
import inspect
import sys
from pathlib import Path

import numpy as np

import weft


def main() -> None:
    folder = Path(sys.argv[1])
    for name, (function, make_arguments) in importlib.import_module("science").PROGRAMS.items():
        arguments = make_arguments(np.random.default_rng(1))
        graph = folder / f"{name}.json"
        try:
            weft.jit(function).save(graph, *arguments)
            named = inspect.signature(function).bind(*arguments).arguments
            inputs = {port: named[port] for port in weft.load(graph).inputs}
        except (weft.CompileError, KeyError):
            print(f"{name} is left out: it takes or gives more than arrays and numbers")
            graph.unlink(missing_ok=True)
            continue
        (folder / name).mkdir()
        for port, array in inputs.items():
            np.save(folder / name / f"{port}.npy", array)


if __name__ == "__main__":
    main()
