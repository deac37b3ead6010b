"""The state of the trace that is being made: its guards and its open regions.

A trace is made for one call, so the present values of the numbers and lengths that it leaves open are known. Where the
right program depends on them (is this length 1? does that product fit in 64 bits?), the trace takes the present answer
and records it as a guard. A later call uses the compiled function only if all its guards hold.

A region is the function's body, an arm of a branch or the body of a loop. It keeps the nodes that were made in it,
which the program computes in that order, and a journal of the older state that it has changed.
"""

from __future__ import annotations

import contextvars
import functools
import sys
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar, cast

import numpy as np

from . import _core

Location = tuple[str, int]
Function = TypeVar("Function", bound=Callable[..., Any])


class Slot(Protocol):
    """Something that a statement can change: a variable, an array's storage, or the contents of a list or an object."""

    born: int  # The trace's clock when it was made.
    value: Any


@dataclass(eq=False)
class Region:
    opened: int  # What was born at this time or later is the region's own.
    steps: list[_core.Node] = field(default_factory=list)
    # By each slot's id: the slot, and its value when the region began.
    journal: dict[int, tuple[Slot, Any]] = field(default_factory=dict)
    is_compiled: bool = False  # If not, it is only there so that it can be undone.
    index: _core.Node | None = None  # For the body of a loop.
    # For such a body, by the id of a list: the most appends in one iteration, and whether there is room for them all.
    appends: dict[int, float] = field(default_factory=dict)
    reserved: set[int] = field(default_factory=set)


@dataclass
class Tracing:
    # Of the open variables: numbers by their names, and lengths by their extents' names after a "#".
    values: dict[str, int | float] = field(default_factory=dict)
    # Each condition, with what a saved function says when it fails.
    guards: list[tuple[_core.Node, str]] = field(default_factory=list)
    is_saved: bool = False
    raising: frozenset[str] = frozenset()  # The floating-point errors that numpy.errstate has set to "raise".
    regions: list[Region] = field(default_factory=lambda: [Region(0)])
    clock: int = 1  # What comes from outside the function was born at 0.
    aliases: tuple[Any, ...] = ()  # See _storage.py.
    has_writes: bool = False
    location: Location | None = None  # Of the statement being evaluated, unless the user's code runs by itself.
    library_depth: int = 0  # How many of Weft's own array functions are running.
    callback_depth: int = 0  # How many steps of `fold`, `iterate` and the like are.
    is_rehearsal: bool = False  # Whether a loop is being tried as plain Python.
    constants: list[Any] = field(default_factory=list)  # The memory that nodes of constant data refer to.
    programs: list[str] = field(default_factory=list)  # The standard programs and graphs that have been called.
    # A few masks, each with the places where it is true.
    latest_places: deque[tuple[_core.Node, Any]] = field(default_factory=lambda: deque(maxlen=8))
    labels: dict[int, tuple[Any, Any]] = field(default_factory=dict)  # See _evaluator/labelled.py.
    evaluator: Any = None

    def add_steps(self, nodes: Iterable[_core.Node]) -> None:
        if self.is_rehearsal:
            raise NotPlainPython
        self.regions[-1].steps.extend(nodes)

    def is_own(self, born: int) -> bool:
        return born >= self.regions[-1].opened

    def note(self, slot: Slot) -> None:
        """Comes before each change of the slot."""
        if not self.is_own(slot.born) and id(slot) not in self.regions[-1].journal:
            self.regions[-1].journal[id(slot)] = slot, slot.value

    def assign(self, slot: Slot, value: Any) -> None:
        self.note(slot)
        slot.value = value


TRACE: contextvars.ContextVar[Tracing | None] = contextvars.ContextVar("trace", default=None)


def is_tracing() -> bool:
    return TRACE.get() is not None


def current() -> Tracing:
    tracing = TRACE.get()
    if tracing is None:
        raise TypeError("this works only within a function under weft.jit")
    return tracing


def raising_now() -> frozenset[str]:
    return frozenset(kind for kind, action in np.geterr().items() if action == "raise")


def within_library(function: Function) -> Function:
    """For one of Weft's own functions. The arrays that it makes on its way are neither views nor checked for errors."""

    @functools.wraps(function)
    def wrapper(*args: Any, **keywords: Any) -> Any:
        tracing = TRACE.get()
        if tracing is None:
            return function(*args, **keywords)
        tracing.library_depth += 1
        try:
            return function(*args, **keywords)
        finally:
            tracing.library_depth -= 1

    return cast(Function, wrapper)


def caller() -> Location:
    """The file and the line of the user's code that is being traced."""
    tracing = TRACE.get()
    if tracing is not None and tracing.location is not None:
        return tracing.location
    frame = sys._getframe()
    while frame.f_back and str(frame.f_globals.get("__name__")).partition(".")[0] in ("weft", "numpy"):
        frame = frame.f_back
    return frame.f_code.co_filename.encode(errors="replace").decode(), frame.f_lineno


def stack_level() -> int:
    """The `stacklevel` at which a warning of the calling function names the user's line."""
    frame, level = sys._getframe(1), 1
    while frame.f_back and str(frame.f_globals.get("__name__")).partition(".")[0] == "weft":
        frame, level = frame.f_back, level + 1
    return level


class CompileError(_core.Error, TypeError):
    """A function under `jit` does something that cannot be compiled. The message names the file and the line."""

    __module__ = "weft"


def cannot_compile(what: str) -> CompileError:
    return CompileError("{}, line {}: {}".format(*caller(), what))


class NeedsValue(BaseException):
    """Gives up a trace, for another in which these variables are constants.

    It is no Exception, so that a traced function's own handlers leave it alone.
    """

    def __init__(self, variables: Iterable[str]) -> None:
        super().__init__("the value of a number that a function under weft.jit has left open is needed outside it")
        self.variables = frozenset(variables)


class NotPlainPython(BaseException):
    """Ends a rehearsal."""


def variables_of(number: _core.Node) -> list[str]:
    """The open variables that it is computed from. There are none if it depends on an array's values."""
    arithmetic = _core.Arithmetic.of(number)
    return [] if arithmetic is None else arithmetic.variables


def holds_now(condition: _core.Node) -> bool | None:
    """Whether it holds in the call that is being traced, or None if only a run can tell."""
    arithmetic = _core.Arithmetic.of(condition)
    tracing = TRACE.get()
    values = {} if tracing is None else tracing.values
    if arithmetic is None or not set(arithmetic.variables) <= values.keys():
        return None
    return arithmetic.holds([values[name] for name in arithmetic.variables])


def guard(condition: _core.Node, message: str) -> None:
    """Records a condition that holds now, and that the trace relies on."""
    tracing = TRACE.get()
    if tracing is not None and variables_of(condition):
        tracing.guards.append((condition, message))


def decide(condition: _core.Node, question: str) -> bool | None:
    """As `holds_now`, with a guard that the answer stays the same."""
    answer = holds_now(condition)
    if answer is not None:
        kept = condition if answer else _core.apply("logical_not", [condition])
        guard(kept, f"whether {question} must be as it was when the function was saved")
    return answer
