"""Prints the table of docs/numpy.md, from the functions that stand for NumPy's."""

import collections
from collections.abc import Iterator

from weft._array import FUNCTIONS, Array

# The rows in order, each with the modules of weft/_numpy that fill it.
ROWS = {
    "new arrays": ["creation", "grids"],
    "element by element": ["ufuncs", "more_ufuncs", "elementwise"],
    "a ufunc's methods": ["<ufunc>"],
    "views and shapes": ["views"],
    "indexing and assignment": ["indexing", "assignment"],
    "joining": ["joins"],
    "reductions and scans": ["reductions", "ufunc_methods"],
    "statistics": ["statistics", "counting"],
    "searching and sets": ["searching"],
    "signals and polynomials": ["signals"],
    "matrices and products": ["matrices", "products", "einsum"],
    "`numpy.linalg`": ["linalg"],
    "`numpy.fft`, `scipy.fft`": ["fft"],
    "`numpy.lib.stride_tricks`": ["lib.stride_tricks"],
    "`scipy.special`": ["special"],
    "an array's methods": ["<array>"],
}
NOT_NUMPYS = {"coordinate", "cummax", "cummin", "erf", "rsqrt", "scatter_add", "scatter_max", "scatter_min"}
NOT_NUMPYS |= {"trunc_divide", "eval", "is_known", "is_scalar", "storage", "viewing"}


def entries() -> Iterator[tuple[str, str]]:
    for key, function in FUNCTIONS.items():
        namespace, _, name = key.rpartition(".")
        if namespace or (name[0].isalpha() and name not in NOT_NUMPYS):
            yield namespace or function.__module__.rpartition(".")[2], name
    yield from (("<array>", name) for name in dir(Array) if name[0] != "_" and name not in NOT_NUMPYS)


def main() -> None:
    row_of = {module: row for row, modules in ROWS.items() for module in modules}
    names = collections.defaultdict(list)
    for module, name in entries():
        names[row_of[module]].append(f"`{name}`")
    print("| Kind | Functions |\n|---|---|")
    for row in ROWS:
        print(f"| {row} | {', '.join(sorted(names[row]))} |")


if __name__ == "__main__":
    main()
