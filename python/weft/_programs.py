"""The standard programs, and graphs, as functions.

On NumPy arrays they run at once, on the `device` or the `server` given. Under `jit` they fuse with what is around them.
"""

import functools
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from . import _core
from ._array import Array, Number, Operand, as_array, cast
from ._data import as_contiguous, on_device
from ._display import card
from ._jit import Jitted
from ._labels import expect_aligned, kind_of
from ._numpy.views import moveaxis
from ._tracing import caller, current, is_tracing

__all__ = [
    "Graph",
    "blur",
    "centroid",
    "charge_map",
    "compress",
    "decompress",
    "denoise",
    "fft",
    "ifft",
    "load",
    "match",
    "nbody",
    "peaks",
    "price",
]


# The settings that may be numbers of the run, as they must be for a derivative by them.
COMPUTABLE = {"price": ("spot", "strike", "rate", "volatility", "years"), "nbody": ("dt", "softening")}


def _is_computed(value: Any) -> bool:
    return is_tracing() and isinstance(value, Array) and value.ndim == 0 and not value.is_known()


def _as_text(value: Any) -> str:
    if isinstance(value, Number):
        value = value.eval().item()
    if isinstance(value, Array):
        raise TypeError("a setting must be a number or a word, not an array that is being traced")
    if isinstance(value, (bool, np.bool_)):
        return "true" if value else "false"
    if kind_of(value):
        value = as_contiguous(value)
    if isinstance(value, (tuple, list, np.ndarray)):
        return ",".join(map(_as_text, value if np.iterable(value) else [np.asarray(value).item()]))
    return str(value.item() if isinstance(value, np.generic) else value)


def _words(settings: Mapping[str, Any]) -> tuple[str, ...]:
    return tuple(f"{name}={_as_text(value)}" for name, value in settings.items() if value is not None)


def _as_function(entry: _core.Entry, label: str, words: tuple[str, ...]) -> Callable[..., Any]:
    def function(*inputs: Operand, **computed: Array) -> Any:
        arrays = [as_array(each) for each in inputs]
        tracing = current()
        tracing.programs.append(label)
        prefix = f"{label}{tracing.programs.count(label)}_"  # For the names of its parameters.
        numbers = {name: cast(each, np.float64)._node for name, each in computed.items()}
        nodes = entry.build([each._node for each in arrays], words, numbers, prefix, *caller())
        tracing.add_steps(nodes)
        outputs = {alias or name: Array(node) for (name, alias), node in zip(entry.outputs, nodes)}
        return outputs if len(outputs) > 1 else outputs.popitem()[1]

    function.__name__ = label
    return function


@functools.lru_cache(maxsize=64)
def _compiled(name: str, words: tuple[str, ...], device: str, server: str) -> Jitted[..., Any]:
    return Jitted(_as_function(_core.Entry(name, words), name.replace("-", "_"), words), device, server)


def _as_inputs(inputs: Sequence[Operand]) -> list[Any]:
    return [each if isinstance(each, Array) or on_device(each) else as_contiguous(each) for each in inputs]


def _run(name: str, inputs: Sequence[Operand], device: str, server: str, **settings: Any) -> Any:
    if is_tracing() and (device or server):
        raise TypeError("under weft.jit, the device and the server are those of the whole function")
    computed = {key: settings.pop(key) for key in COMPUTABLE.get(name, ()) if _is_computed(settings[key])}
    return _compiled(name, _words(settings), device, server)(*_as_inputs(inputs), **computed)


def blur(
    image: Operand,
    sigma: float | Sequence[float] = 2,
    radius: int | Sequence[int] | None = None,
    edge: str = "clamp",
    *,
    axes: Sequence[int] | None = None,
    device: str = "",
    server: str = "",
) -> Any:
    """A Gaussian blur of [H, W] or [H, W, C], reaching 4 sigma by default. Integers come back in their type.

    `axes` are those to blur along, and must be given where a third axis is longer than 4. `sigma` and `radius` may
    have a value for each of them, and three sigmas alone blur a volume.
    """
    return _run("blur", [image], device, server, sigma=sigma, radius=radius, edge=edge, axes=axes)


def charge_map(
    atoms: Operand,
    spacing: float = 0.5,
    origin: Sequence[float] | None = None,
    shape: Sequence[int] | None = None,
    dielectric: float = 1,
    units: str = "e/A",
    *,
    salt: float = 0,
    device: str = "",
    server: str = "",
) -> Any:
    """The potential of atoms [N, 4] (x, y, z, charge) on a grid, by default their box and 5 Å more, in e/A or kT/e.

    `salt`, in mol/L, screens the charges. For water, give `dielectric=78.54`.
    """
    grid = {"spacing": spacing, "origin": origin, "shape": shape}
    return _run("charge-map", [atoms], device, server, **grid, dielectric=dielectric, salt=salt, units=units)


def denoise(
    signal: Operand,
    levels: int = 6,
    threshold: float = 3.6,
    wavelet: str = "db4",
    mode: str = "hard",
    nonnegative: bool = False,
    *,
    noise: str = "global",
    device: str = "",
    server: str = "",
) -> Any:
    """Cuts the wavelet details that are under `threshold` standard deviations of the noise; "soft" shrinks the rest."""
    wavelets = {"levels": levels, "threshold": threshold, "wavelet": wavelet, "mode": mode}
    return _run("denoise", [signal], device, server, **wavelets, nonnegative=nonnegative, noise=noise)


def peaks(
    signal: Operand,
    snr: float = 5,
    radius: int | None = None,
    levels: int = 6,
    threshold: float = 3.6,
    wavelet: str = "db4",
    mode: str = "hard",
    *,
    device: str = "",
    server: str = "",
) -> Any:
    """[M, 3] (index, height, snr): the maxima of the denoised signal, less its baseline, that are over `snr` noises."""
    wavelets = {"levels": levels, "threshold": threshold, "wavelet": wavelet, "mode": mode}
    return _run("peaks", [signal], device, server, **wavelets, snr=snr, radius=radius)


def centroid(
    mz: Operand,
    intensity: Operand,
    snr: float = 5,
    radius: int | None = None,
    levels: int = 6,
    threshold: float = 3.6,
    *,
    device: str = "",
    server: str = "",
) -> Any:
    """[M, 5] (mz, height, snr, width, area): the same peaks, measured along an axis of float64."""
    expect_aligned({"mz": mz, "intensity": intensity})
    return _run("centroid", [mz, intensity], device, server, snr=snr, radius=radius, levels=levels, threshold=threshold)


def fft(signal: Operand, *, axis: int = -1, inverse: bool = False, device: str = "", server: str = "") -> Any:
    """The discrete Fourier transform of any length, or its inverse, as in numpy.fft."""
    move: Any = moveaxis if is_tracing() else np.moveaxis
    (rows,) = _as_inputs([signal])
    if not is_tracing() and not isinstance(rows, (Array, np.ndarray)):
        return _compiled_fft(axis, inverse, device, server)(rows)
    rows = rows if rows.dtype.kind in "fc" else rows.astype(np.float64)
    return move(_run("fft", [move(rows, axis, -1)], device, server, inverse=inverse), -1, axis)


@functools.lru_cache(maxsize=64)
def _compiled_fft(axis: int, inverse: bool, device: str, server: str) -> Jitted[..., Any]:
    """NumPy cannot move the axes of an array that is on a device."""
    return Jitted(lambda signal: fft(signal, axis=axis, inverse=inverse), device, server)


def ifft(spectrum: Operand, *, axis: int = -1, device: str = "", server: str = "") -> Any:
    """The inverse of `fft`, which divides by the length."""
    return fft(spectrum, axis=axis, inverse=True, device=device, server=server)


def compress(image: Operand, codes: int = 256, seed: int = 0, *, device: str = "", server: str = "") -> Any:
    """An RGB image as a dict of byte arrays, which `numpy.savez_compressed` stores as the command does."""
    return _run("compress", [image], device, server, codes=codes, seed=seed)


def decompress(parts: Mapping[str, Operand], *, device: str = "", server: str = "") -> Any:
    """The image from what `compress` gives."""
    return _run("decompress", [parts[name] for name, _ in _core.Entry("decompress", []).inputs], device, server)


def nbody(
    bodies: Operand, steps: int = 1, dt: float = 0.001, softening: float = 0.01, *, device: str = "", server: str = ""
) -> Any:
    """Moves bodies [N, 7] (x, y, z, vx, vy, vz, mass) under their gravity, with G = 1."""
    return _run("nbody", [bodies], device, server, steps=steps, dt=dt, softening=softening)


def match(events: Operand, predicates: Operand, *, device: str = "", server: str = "") -> Any:
    """[M, 2] (event, subscriber), for events [E, A] and predicates [P, 4] (subscriber, attribute, op, value)."""
    return _run("match", [events, predicates], device, server)


def price(
    *,
    style: str = "european",
    spot: float = 100,
    strike: float = 100,
    rate: float = 0.05,
    volatility: float = 0.2,
    years: float = 1,
    steps: int = 64,
    paths: int = 1 << 20,
    seed: int = 0,
    device: str = "",
    server: str = "",
) -> Any:
    """A "european" or "asian" option by Monte Carlo: the call, the put, and their standard errors."""
    option = {"style": style, "spot": spot, "strike": strike, "rate": rate, "volatility": volatility, "years": years}
    return _run("price", [], device, server, **option, steps=steps, paths=paths, seed=seed)


class Graph:
    """A graph file as a function. It takes its inputs in order or by name, and gives several outputs as a dict."""

    def __init__(self, path: str | os.PathLike[str], settings: Mapping[str, Any], device: str, server: str) -> None:
        words = _words(settings)
        entry = _core.Entry(os.path.abspath(path), words)
        self._recipe = (Path(path).read_bytes(), dict(word.split("=", 1) for word in words), device, server)
        self._name = Path(path).name
        self._ports = entry.inputs
        self._function = Jitted(_as_function(entry, "graph", words), device, server)
        self.inputs = [alias or name for name, alias in entry.inputs]
        self.outputs = [alias or name for name, alias in entry.outputs]

    def __call__(self, *args: Operand, **named: Operand) -> Any:
        inputs = list(args)
        for name, alias in self._ports[len(args) :]:
            inputs += [named.pop(key) for key in (name, alias) if key in named][:1]
        if named or len(inputs) != len(self._ports):
            raise TypeError(f"the graph takes these inputs, each once: {', '.join(self.inputs)}")
        expect_aligned(dict(zip(self.inputs, inputs)))
        return self._function(*_as_inputs(inputs))

    def __repr__(self) -> str:
        return f"<weft.Graph {self._name}: ({', '.join(self.inputs)}) -> {', '.join(self.outputs)}>"

    def _repr_html_(self) -> str:
        _, settings, device, server = self._recipe
        facts = {"inputs": ", ".join(self.inputs), "outputs": ", ".join(self.outputs)}
        return card("weft.Graph", self._name, {**facts, "device": device, "server": server, **settings})

    def __reduce__(self) -> tuple[Any, ...]:
        """It is pickled with the file's text, since the file may change, or be on another machine."""
        return _graph_from_text, self._recipe


def _graph_from_text(text: bytes, settings: Mapping[str, Any], device: str, server: str) -> Graph:
    import tempfile  # It is slow to import, and seldom needed.

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "graph.json")
        path.write_bytes(text)
        return Graph(path, settings, device, server)


def load(
    path: str | os.PathLike[str], settings: Mapping[str, Any] | None = None, *, device: str = "", server: str = ""
) -> Graph:
    """Reads a graph or a saved function. The settings are by "NODE.NAME". A graph is code: load only what you trust."""
    return Graph(path, settings or {}, device, server)
