"""What a trace takes for granted about the numbers and lengths that it leaves open.

A trace is made for one call, so their present values are known. Where the right program depends on them (is this
length 1? does that product fit in 64 bits?), the trace takes the present answer and records it as a guard. A later
call uses the compiled function only if all its guards hold, and is otherwise traced afresh.
"""

import contextvars
from collections.abc import Iterable
from dataclasses import dataclass, field

from . import _core


@dataclass
class Tracing:
    """The state of the trace that is being made."""

    # Of the open variables: numbers by their arguments' names, and lengths by their extents' names after a "#".
    values: dict[str, int | float] = field(default_factory=dict)
    # Each condition, with what a saved function says when it fails.
    guards: list[tuple[_core.Node, str]] = field(default_factory=list)
    # The standard programs and graphs that have been called.
    programs: list[str] = field(default_factory=list)


TRACE: contextvars.ContextVar[Tracing | None] = contextvars.ContextVar("trace", default=None)


def is_tracing() -> bool:
    return TRACE.get() is not None


class NeedsValue(BaseException):
    """Gives up a trace, for another in which these variables are constants.

    It is no Exception, so that a traced function's own handlers leave it alone.
    """

    def __init__(self, variables: Iterable[str]) -> None:
        super().__init__("the value of a number that a function under weft.jit has left open is needed outside it")
        self.variables = frozenset(variables)


def variables_of(number: _core.Node) -> list[str]:
    """The open variables that it is computed from. There are none if it depends on an array's values."""
    arithmetic = _core.Arithmetic.of(number)
    return [] if arithmetic is None else arithmetic.variables


def holds_now(condition: _core.Node) -> bool | None:
    """Whether it holds in the call that is being traced, or None if only a run can tell."""
    arithmetic = _core.Arithmetic.of(condition)
    values = (TRACE.get() or Tracing()).values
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
