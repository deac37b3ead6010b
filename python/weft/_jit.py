"""`jit`: a function of arrays, compiled."""

import functools
import inspect
import os
import sys
import warnings
from collections.abc import Callable, Sequence
from typing import Any, overload

from . import _core
from ._array import Array
from ._data import as_plain_array, is_array_like, is_readable_by_strides
from ._guards import TRACE, is_tracing
from ._trace import LONGEST_FIXED, Trace, trace

MAX_VARIANTS = 64
HOST_DEVICES = ("cpu", "reference")

Variant = tuple[_core.Variant, Callable[[list[Any]], Any] | None, int]


class ProgramWarning(UserWarning):
    """A condition that a program states with `warn` has not held."""


class Jitted:
    """A function under `jit`. Threads may call it at once, and it runs without the GIL."""

    def __init__(self, function: Callable[..., Any], device: str | Sequence[str] = "", server: str = "") -> None:
        functools.update_wrapper(self, function)
        self._function = function
        self._signature = inspect.signature(function)
        self._device = device if isinstance(device, str) else ",".join(device)
        self._server = server
        self._variants: list[Variant] = []  # The latest first.
        kinds = {each.kind for each in self._signature.parameters.values()}
        if inspect.Parameter.VAR_KEYWORD in kinds or "out" in self._signature.parameters:
            raise TypeError("a function under weft.jit can have neither **keywords nor a parameter named `out`")
        self._is_plain = kinds <= {inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD}

    def __call__(self, *args: Any, out: Any = None, **keywords: Any) -> Any:
        """Runs it. `out` is memory for the result, or a tuple for several, which spares making new memory."""
        if self._variants and not keywords and out is None and self._is_plain and TRACE.get() is None:
            variant, assemble, count = self._variants[0]
            results = variant.call(args, None)
            if results is not None:
                return results[0] if assemble is None and len(results) == 1 else _finish(results, assemble, count)
        if is_tracing():
            if out is not None:
                raise TypeError("`out` cannot be used within a function under weft.jit")
            return self._function(*args, **keywords)
        (variant, assemble, count), values = self._variant_for(args, keywords)
        results = variant.call(values, out if out is None or isinstance(out, tuple) else (out,))
        assert results is not None
        return _finish(results, assemble, count)

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        return self if instance is None else functools.partial(self, instance)

    def __reduce__(self) -> str | tuple[Any, ...]:
        """It is pickled as a function is, without what it has compiled."""
        # As a decorator it has taken the function's name, so only it can be found by that.
        name: str = getattr(self, "__qualname__", "")
        holder: Any = sys.modules.get(self.__module__)
        for part in name.split("."):
            holder = getattr(holder, part, None)
        return name if holder is self else (type(self), (self._function, self._device, self._server))

    def explain(self, *args: Any, emit: str = "plan", **keywords: Any) -> str:
        """What the compiler makes of it for such arguments: "plan", "dot", or on the cpu device "llvm" or "asm"."""
        return self._variant_for(args, keywords)[0][0].explain(emit)

    def save(self, path: str | os.PathLike[str], *args: Any, **keywords: Any) -> None:
        """Writes it, traced on such arguments, as a graph for the command, the cluster, the server and the editor.

        Arrays become ports and numbers settings, with these values as defaults. Axes of equal lengths here must be
        equal in every run, and those of up to 16 keep their lengths.
        """
        traced = self._trace(*self._bind(args, keywords))
        _core.write_text(os.fspath(path), traced.program(checks_guards=True).graph())

    def _bind(
        self, args: tuple[Any, ...], keywords: dict[str, Any], keeps_strides: bool = False
    ) -> tuple[inspect.BoundArguments, tuple[Any, ...]]:
        bound = self._signature.bind(*args, **keywords)
        bound.apply_defaults()
        return bound, tuple(_prepared(each, keeps_strides) for each in (*bound.args, *bound.kwargs.values()))

    def _variant_for(self, args: tuple[Any, ...], keywords: dict[str, Any]) -> tuple[Variant, tuple[Any, ...]]:
        # Another device, or a server, would be sent the memory between the elements too.
        is_in_place = not self._server and (self._device or os.environ.get("WEFT_DEVICE") or "cpu") in HOST_DEVICES
        bound, values = self._bind(args, keywords, keeps_strides=is_in_place)
        known = self._variants
        variant = next((each for each in known if each[0].suits(values)), None) or self._compile(bound, values)
        self._variants = [variant, *(each for each in known if each is not variant)][:MAX_VARIANTS]
        return variant, values

    def _trace(self, bound: inspect.BoundArguments, values: tuple[Any, ...]) -> Trace:
        count = len(bound.args)
        names: list[str] = []
        for name, value in bound.arguments.items():
            is_rest = self._signature.parameters[name].kind is inspect.Parameter.VAR_POSITIONAL
            names += [f"{name}{k}" for k in range(len(value))] if is_rest else [name]
        return trace(
            lambda *given: self._function(*given[:count], **dict(zip(names[count:], given[count:]))), names, values
        )

    def _compile(self, bound: inspect.BoundArguments, values: tuple[Any, ...]) -> Variant:
        traced = self._trace(bound, values)
        program = traced.program()
        variant = _core.Variant(traced.slots, traced.guard(), program, LONGEST_FIXED, self._device, self._server)
        return variant, traced.assemble, len(traced.outputs)


def _prepared(value: Any, keeps_strides: bool) -> Any:
    if isinstance(value, tuple) and any(is_array_like(each) and getattr(each, "ndim", 1) > 0 for each in value):
        raise TypeError("an array in a tuple would be compiled in; pass it as an argument of its own")
    if keeps_strides and is_readable_by_strides(value):
        return value
    return as_plain_array(value.eval() if isinstance(value, Array) else value) if is_array_like(value) else value


def _finish(results: list[Any], assemble: Callable[[list[Any]], Any] | None, count: int) -> Any:
    for message in results[count:]:
        warnings.warn(message, ProgramWarning, stacklevel=3)
    return results[0] if assemble is None else assemble(results[:count])


@overload
def jit(function: Callable[..., Any], *, device: str | Sequence[str] = "", server: str = "") -> Jitted: ...


@overload
def jit(*, device: str | Sequence[str] = "", server: str = "") -> Callable[[Callable[..., Any]], Jitted]: ...


def jit(function: Callable[..., Any] | None = None, *, device: str | Sequence[str] = "", server: str = "") -> Any:
    """Compiles a function of arrays when it is first called, and again for other types or short axes.

    It takes and gives NumPy arrays. It is called only to see what it computes, so all else it reads is compiled in.
    `device` is as for the command's --device. With a `server`, it runs there, with the token of WEFT_TOKEN.
    """
    if function is None:
        return functools.partial(Jitted, device=device, server=server)
    return Jitted(function, device, server)
