"""`jit`: a function of arrays, compiled."""

import contextvars
import functools
import inspect
import os
import sys
import warnings
from collections.abc import Callable, Sequence
from typing import Any, Concatenate, Generic, ParamSpec, Protocol, TypeVar, overload

import numpy as np

from .. import _core, _display
from .._errors import is_located
from .._progress import followed
from .._tracing import TRACE, raising_now, stack_level
from .inputs import Choices
from .signatures import bound_by
from .trace import Arguments, Trace, trace
from .variant import UNSUITED, Variant

Parameters = ParamSpec("Parameters")
Rest = ParamSpec("Rest")
Result = TypeVar("Result")
Instance = TypeVar("Instance")
Wrapped_co = TypeVar("Wrapped_co", covariant=True)

MAX_VARIANTS = 64
HOST_DEVICES = ("cpu", "reference")


def _error_state_getter() -> Callable[[], Any]:
    """`np.geterr` would take a fifth of a small call. What this gives differs whenever that does."""
    if hasattr(np, "geterrobj"):
        return np.geterrobj
    state: contextvars.ContextVar[Any] = sys.modules["numpy._core._multiarray_umath"]._extobj_contextvar
    return state.get


error_state = _error_state_getter()


class Wrapper(Protocol[Wrapped_co]):
    @property
    def __wrapped__(self) -> Wrapped_co: ...


class Jitted(Generic[Parameters, Result]):
    """A function under `jit`, with its name, signature and docstring.

    Threads may call it at once, and it runs without the GIL. As an annotation, `Jitted[..., Any]` is any such function.
    """

    is_jitted = True
    __name__: str
    __wrapped__: Callable[Parameters, Result]

    def __init__(
        self, function: Callable[Parameters, Result], device: str | Sequence[str] = "", server: str = ""
    ) -> None:
        functools.update_wrapper(self, function, updated=())
        self._function = function
        self._name: str = getattr(function, "__name__", "function")
        self._signature = bound_by(inspect.signature(function))
        self._device = device if isinstance(device, str) else ",".join(device)
        self._server = server
        self._variants: list[Variant] = []  # The latest first.
        self._history: dict[str, Any] = {}
        self._traces = 0
        # The variant of the last call, and the error state then.
        self._latest: tuple[Variant | None, Any] = None, None
        kinds = {each.kind for each in self._signature.parameters.values()}
        self._takes_out = "out" not in self._signature.parameters
        is_plain = kinds <= {inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD}
        self._plain_count = len(self._signature.parameters) if is_plain else -1

    @overload
    def __call__(self, *args: Parameters.args, **keywords: Parameters.kwargs) -> Result: ...

    # Python's types cannot add a keyword to a signature, so a call with `out` has its other arguments unchecked.
    @overload
    def __call__(self, *args: Any, out: Any, **keywords: Any) -> Result: ...

    def __call__(self, *args: Any, **keywords: Any) -> Any:
        """Runs it. Unless the function has a parameter of that name, `out` is memory for the result, or a tuple for
        several, which spares making new memory."""
        variant, state = self._latest
        if not keywords and state == error_state() and TRACE.get() is None and len(args) == self._plain_count:
            assert variant is not None
            if variant.is_direct:
                try:
                    arrays = variant.run(args, None)
                except _core.InputError as error:
                    raise variant.error_for(error) from None
                if arrays is not None:
                    return arrays[0] if len(arrays) == 1 else variant.finish(arrays, args)
            if (result := variant.call(args)) is not UNSUITED:
                return result
        out = keywords.pop("out", None) if self._takes_out else None
        if (tracing := TRACE.get()) is not None:
            if out is not None:
                raise TypeError("`out` cannot be used within a function under weft.jit")
            return tracing.evaluator.call(self._function, args, keywords)
        arguments = self._bind(args, keywords)
        result = self._variant_for(arguments).call(arguments.values, out)
        if result is UNSUITED:
            raise _core.RunError("something that the function reads was changed while it was compiled")
        return result

    @overload
    def __get__(self, instance: None, owner: Any = None) -> "Jitted[Parameters, Result]": ...

    @overload
    def __get__(
        self: Wrapper[Callable[Concatenate[Instance, Rest], Result]], instance: Instance, owner: Any = None
    ) -> "Jitted[Rest, Result]": ...

    # An older mypy cannot solve the one above, and then checks only the result.
    @overload
    def __get__(self, instance: object, owner: Any = None) -> "Jitted[..., Result]": ...

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        return self if instance is None else Method(self, instance)

    def __repr__(self) -> str:
        return f"<weft.jit {self._heading()}, {_display.counted(len(self._variants), 'variant')} compiled>"

    def _heading(self) -> str:
        return f"{self._name}{inspect.signature(self._function)}"

    def _repr_html_(self) -> str:
        facts = {"device": self._device, "server": self._server, "compiled variants": len(self._variants)}
        summary = (self.__doc__ or "").strip().partition("\n")[0]
        variants = "\n".join(f"{self._name}({each.summary})" for each in self._variants)
        parts = [_display.note(summary), _display.preformatted(variants) if variants else ""]
        return _display.card("weft.jit", self._heading(), facts, *parts)

    def __reduce__(self) -> str | tuple[Any, ...]:
        """It is pickled as a function is, without what it has compiled."""
        # As a decorator it has taken the function's name, so only it can be found by that.
        name: str = getattr(self, "__qualname__", "")
        holder: Any = sys.modules.get(self.__module__)
        for part in name.split("."):
            holder = getattr(holder, part, None)
        return name if holder is self else (type(self), (self._function, self._device, self._server))

    def with_function(self, function: Callable[..., Any]) -> "Jitted[..., Any]":
        """Another function, which runs where this one does."""
        return Jitted(function, self._device, self._server)

    def explain(self, *args: Any, emit: str = "plan", **keywords: Any) -> str:
        """What the compiler makes of it for such arguments: "plan", "dot", or on the cpu device "llvm" or "asm"."""
        arguments = self._bind(args, keywords)
        return _display.Listing(self._variant_for(arguments).explain(arguments.values, emit))

    def profile(self, *args: Any, **keywords: Any) -> str:
        """A table of each kernel's time, bytes, operations and source lines, in a warm call on these arguments.

        It changes no argument, and prints nothing.
        """
        arguments = self._bind(args, keywords)
        profile = followed(f"Profiling {self._name}", self._variant_for(arguments).profile)
        return _display.Listing(profile(arguments.values))

    def save(self, path: str | os.PathLike[str], *args: Any, **keywords: Any) -> None:
        """Writes it, traced on such arguments, as a graph for the command, the cluster, the server and the editor.

        Arrays become ports and numbers settings, with these values as defaults. Axes of equal lengths here must be
        equal in every run, and those of up to 16 keep their lengths. An array that it changes is a further output.
        """
        traced = self._trace(self._bind(args, keywords), Choices(is_saved=True))
        _core.write_text(os.fspath(path), traced.program().graph())

    def _bind(self, args: tuple[Any, ...], keywords: dict[str, Any]) -> Arguments:
        bound = self._signature.bind(*args, **keywords)
        bound.apply_defaults()
        names: list[str] = []
        for name, value in bound.arguments.items():
            is_rest = self._signature.parameters[name].kind is inspect.Parameter.VAR_POSITIONAL
            names += [f"{name}{k}" for k in range(len(value))] if is_rest else [name]
        return Arguments(
            (*names[: len(bound.args)], *bound.kwargs), (*bound.args, *bound.kwargs.values()), len(bound.args)
        )

    def _variant_for(self, arguments: Arguments) -> Variant:
        known, key = self._variants, (arguments.names, raising_now())
        variant = next((each for each in known if each.key == key and each.suits(arguments.values)), None)
        variant = variant or followed(f"Compiling {self._name}", self._compile)(arguments)
        self._variants = [variant, *(each for each in known if each is not variant)][:MAX_VARIANTS]
        state = error_state()
        self._latest = variant, list(state) if isinstance(state, list) else state
        return variant

    def _trace(self, arguments: Arguments, choices: Choices) -> Trace:
        try:
            return trace(self._function, arguments, choices)
        except Exception as error:  # noqa: BLE001 (it is raised again)
            # Where the error names the user's line, the evaluator's own frames would only bury that.
            raise error.with_traceback(None if is_located(error) else error.__traceback__) from None

    def _compile(self, arguments: Arguments) -> Variant:
        named = self._device or os.environ.get("WEFT_DEVICE", "")
        is_on_host = not self._server and (named or "cpu") in HOST_DEVICES
        traced = self._trace(arguments, Choices(keeps_strides=is_on_host, history=self._history))
        variant = Variant(traced, self._device if named else traced.inputs.device, self._server, self._name)
        self._traces += 1
        if self._traces == MAX_VARIANTS + 1:
            warnings.warn(self._why_it_keeps_compiling(variant), RuntimeWarning, stacklevel=stack_level())
        return variant

    def _why_it_keeps_compiling(self, newest: Variant) -> str:
        earlier, now = (f"{self._name}({each.summary})" for each in ([*self._variants, newest][0], newest))
        calls = (
            f"The last two calls were {earlier} and {now}."
            if earlier != now
            else f"The last two calls were both {now}, so look at its globals and at what its arguments hold."
        )
        return (
            f"{self._name} has been compiled {MAX_VARIANTS} times, and is compiled again, which is slow: it reads "
            f"something that is compiled in and keeps changing, such as a string or the length of a short axis. {calls}"
        )


class Method(functools.partial[Any]):
    """A method under `jit`, bound to its object."""

    func: Any

    def __getattr__(self, name: str) -> Any:
        if name in ("explain", "profile"):
            return functools.partial(getattr(self.func, name), *self.args)
        if name in ("__name__", "__qualname__"):
            return getattr(self.func, name)
        raise AttributeError(f"a method under weft.jit has no attribute {name!r}")

    @property
    def __doc__(self) -> Any:  # type: ignore[override]
        return self.func.__doc__

    def save(self, path: str | os.PathLike[str], *args: Any, **keywords: Any) -> None:
        self.func.save(path, *self.args, *args, **keywords)

    def __repr__(self) -> str:
        return f"<weft.jit {self.func._name}{inspect.signature(self)} of a {type(self.args[0]).__name__}>"


@overload
def jit(
    function: Callable[Parameters, Result], *, device: str | Sequence[str] = "", server: str = ""
) -> Jitted[Parameters, Result]: ...


@overload
def jit(
    *, device: str | Sequence[str] = "", server: str = ""
) -> Callable[[Callable[Parameters, Result]], Jitted[Parameters, Result]]: ...


def jit(function: Callable[..., Any] | None = None, *, device: str | Sequence[str] = "", server: str = "") -> Any:
    """Compiles a function of arrays when it is first called, and again for other types or short axes.

    The function means what it means in NumPy. What cannot be compiled is a CompileError that names the line.
    `device` is as for the command's --device, or "cluster" for all ranks of an MPI job. With none, it runs where its
    arrays lie. With a `server`, it runs there, with the token of WEFT_TOKEN.
    """
    if function is None:
        return functools.partial(Jitted, device=device, server=server)
    return Jitted(function, device, server)
