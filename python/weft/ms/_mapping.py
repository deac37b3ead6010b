"""A function of one spectrum, run on all the rows of a ragged array."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._jit import Jitted, ProgramWarning
from .._jit.inputs import LONGEST_FIXED, Choices
from .._jit.trace import Arguments, Trace, trace
from .._progress import advance
from .._tracing import CompileError, stack_level

BATCH_POINTS = 1 << 23  # It bounds the memory between kernels.


class Ragged(NamedTuple):
    """Row k has the points offsets[k]:offsets[k + 1]."""

    mz: NDArray[Any]
    intensity: NDArray[Any]
    offsets: NDArray[np.int64]

    def rows(self, first: int, end: int) -> Ragged:
        points = slice(self.offsets[first], self.offsets[end])
        return Ragged(self.mz[points], self.intensity[points], self.offsets[first : end + 1] - self.offsets[first])


class Rows(NamedTuple):
    """What the function gives for some rows. Without `mz`, they keep theirs."""

    mz: NDArray[Any] | None
    intensity: NDArray[Any]
    lengths: NDArray[np.int64]


def offsets_of(lengths: Any) -> NDArray[np.int64]:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def joined(arrays: list[NDArray[Any]]) -> NDArray[Any]:
    """One array alone is not copied. An empty one has no say in the type."""
    return arrays[0] if len(arrays) == 1 else np.concatenate([each for each in arrays if each.size] or [np.empty(0)])


def _expect_independent_rows(traced: Trace) -> None:
    if any(isinstance(extent, int) for port in traced.inputs.ports for extent in port.shape):
        raise _core.InputError("it needs each spectrum's length while it is compiled")
    if traced.has_effects():
        raise _core.InputError("it changes something outside itself")


def _compile_batch(function: Any, data: Ragged, device: str, server: str) -> Callable[[Ragged], Rows]:
    """Raises InputError, with the reason, if the rows cannot run together."""
    samples = tuple(np.zeros(LONGEST_FIXED + 1, each.dtype) for each in data[:2])
    traced = trace(function, Arguments(("mz", "intensity"), samples, 2), Choices(is_saved=True))
    _expect_independent_rows(traced)
    changed = {output for _, output in traced.changed}
    results = [each for k, each in enumerate(traced.outputs) if k not in changed]
    if len(results) not in (1, 2) or any(len(node.shape) != 1 for _, node in results):
        raise CompileError("the result is not one vector or two")
    program = traced.program().over_rows()
    open_lengths = {"mz": -1, "intensity": -1, "offsets": -2}  # The two of points share theirs.
    slots: list[tuple[str, str, Any]] = [
        ("array", name, (each.dtype.name, [open_lengths[name]], [], "")) for name, each in data._asdict().items()
    ]
    variant = _core.Variant(slots, None, program, -1, device, server, lambda message: None)

    def run(batch: Ragged) -> Rows:
        arrays = variant.call(tuple(batch), None)
        assert arrays is not None
        named = dict(zip(program.outputs, arrays))
        for message in arrays[len(named) :]:
            warnings.warn(message, ProgramWarning, stacklevel=stack_level())
        vectors = [named[name] for name, _ in results]
        # A result of a fixed length has an axis for the rows instead of offsets.
        lengths = [
            np.diff(named[f"{name} offsets"]) if each.ndim == 1 else np.full(len(each), each.shape[1])
            for (name, _), each in zip(results, vectors)
        ]
        return _checked([each.ravel() for each in vectors], lengths, batch)

    return run


def _checked(vectors: list[NDArray[Any]], lengths: list[NDArray[Any]], given: Ragged) -> Rows:
    if any(each.dtype.kind == "c" for each in vectors):
        raise _core.InputError("the function gives complex numbers; take their abs or real part")
    wanted = lengths[0] if len(vectors) == 2 else np.diff(given.offsets)
    if (wrong := np.flatnonzero(wanted != lengths[-1])).size:
        counts = f"{lengths[-1][wrong[0]]} intensities for {wanted[wrong[0]]} values of m/z"
        raise _core.InputError(f"the function gives {counts}; to change the length, give (mz, intensity)")
    return Rows(vectors[0] if len(vectors) == 2 else None, vectors[-1], wanted)


class Mapping:
    def __init__(self, function: Callable[..., Any], data: Ragged, device: str, server: str) -> None:
        function = function._function if isinstance(function, Jitted) else function
        self._single = Jitted(function, device, server)
        self._batch: Callable[[Ragged], Rows] | None = None
        self._reason = ""
        try:
            self._batch = _compile_batch(function, data, device, server)
        except (CompileError, _core.InputError) as error:
            self._reason = str(error)

    def _one(self, row: Ragged, place: int) -> Rows:
        try:
            result = self._single(row.mz.copy(), row.intensity.copy())
            vectors = [np.asarray(each) for each in (result if isinstance(result, (tuple, list)) else [result])]
            if len(vectors) not in (1, 2) or any(each.ndim != 1 for each in vectors):
                raise _core.InputError("the function must give a vector of intensities, or (mz, intensity)")
            return _checked(vectors, [np.array([len(each)]) for each in vectors], row)
        except Exception as error:
            error.__notes__ = [*getattr(error, "__notes__", []), f"in spectrum {place} of the run"]
            raise

    def _parts(self, data: Ragged, places: NDArray[Any]) -> Iterator[tuple[Ragged, Rows]]:
        """A batch that fails is halved, until a spectrum alone gives its result, or its error as `jit` does."""
        if self._batch is not None and (len(data.mz) <= BATCH_POINTS or len(places) == 1):
            try:
                yield data, self._batch(data)
                return
            except _core.InputError:
                pass
        if len(places) == 1:
            yield data, self._one(data, places[0])
            return
        middle = len(places) // 2
        yield from self._parts(data.rows(0, middle), places[:middle])
        yield from self._parts(data.rows(middle, len(places)), places[middle:])

    def apply(self, data: Ragged) -> Ragged:
        """An empty row stays empty."""
        lengths = np.diff(data.offsets)
        places = np.flatnonzero(lengths)
        if not places.size:
            return data
        parts, done = [], 0
        for part in self._parts(data._replace(offsets=offsets_of(lengths[places])), places):
            parts.append(part)
            done += len(part[1].lengths)
            advance(done, len(places), "spectra")
        if self._reason and len(places) > 1:
            message = f"the function was run on one spectrum at a time, which is slower: {self._reason}"
            warnings.warn(message, ProgramWarning, stacklevel=stack_level())
        lengths[places] = np.concatenate([rows.lengths for _, rows in parts])
        keeps_mz = all(rows.mz is None for _, rows in parts)
        mz = data.mz if keeps_mz else joined([old.mz if rows.mz is None else rows.mz for old, rows in parts])
        return Ragged(mz, joined([rows.intensity for _, rows in parts]), offsets_of(lengths))
