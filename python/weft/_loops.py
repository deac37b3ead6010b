"""Loops and checks inside one run. A function that is given is called only to describe the loop.

What a loop carries is one array, or a tuple of them.
"""

from collections.abc import Callable
from typing import Any

from ._array import Array, Length, Operand, apply, apply_many, as_array
from ._broadcasting import broadcastable, stretch_to

__all__ = ["concatenate_batches", "fold", "iterate", "require", "warn", "while_loop"]


def _flat(carried: Any) -> list[Array]:
    return [as_array(each) for each in (carried if isinstance(carried, (tuple, list)) else [carried])]


def _like(initial: Any, arrays: list[Array]) -> Any:
    return tuple(arrays) if isinstance(initial, (tuple, list)) else arrays[0]


def _next(stepped: Any, carried: list[Array]) -> list[Array]:
    arrays = _flat(stepped)
    return [*(stretch_to(each, old.shape) for each, old in zip(arrays, carried)), *arrays[len(carried) :]]


def fold(step: Callable[..., Any], rows: Operand, initial: Any, *, with_position: bool = False) -> Any:
    """`carried = step(carried, row)` for each row in order, or `step(carried, row, position)`.

    Each element has a loop of its own, so the step may use what is carried only element by element, and must keep its
    shape and type. This is the way to sum over atoms or bodies.
    """

    def describe(carried: list[Array], row: Array, position: Array) -> list[Array]:
        return _next(step(_like(initial, carried), row, *([position] if with_position else [])), carried)

    return _like(initial, apply_many("fold", as_array(rows), broadcastable(_flat(initial)), describe))


def while_loop(
    condition: Callable[[Any], Operand], step: Callable[[Any], Any], initial: Any, limit: Length | None = None
) -> Any:
    """For each element by itself, `while condition(carried): carried = step(carried)`, at most `limit` times."""

    def goes_on(carried: list[Array], _: Array) -> Array:
        return as_array(condition(_like(initial, carried)))

    def describe(carried: list[Array], _: Array) -> list[Array]:
        return _next(step(_like(initial, carried)), carried)

    return _like(initial, apply_many("while_loop", broadcastable(_flat(initial)), goes_on, describe, limit))


def iterate(
    step: Callable[[Any], Any], initial: Any, count: Length, until: Callable[[Any, Any], Operand] | None = None
) -> Any:
    """`carried = step(carried)` over whole arrays, `count` times or until `until(before, after)` is true.

    The step may use stencils, reductions and sorts, and is compiled once whatever the count.
    """

    def describe(carried: list[Array]) -> list[Array]:
        return _next(step(_like(initial, carried)), carried)

    def stops(before: list[Array], after: list[Array]) -> Array:
        assert until is not None
        return as_array(until(_like(initial, before), _like(initial, after)))

    return _like(initial, apply_many("iterate", count, _flat(initial), describe, None if until is None else stops))


def concatenate_batches(batch: Callable[[Array], Operand], count: Length) -> Array:
    """`batch(0)`, `batch(1)` and so on, of any lengths, joined. Only one batch's temporary arrays exist at a time."""
    return apply("concatenate_batches", count, lambda number: as_array(batch(number)))


def require(value: Operand, condition: Operand, message: str, *details: Operand) -> Array:
    """The value. A run that uses it raises InputError unless the condition holds; each "{}" shows a detail."""
    return apply("require", as_array(value), as_array(condition), message, _flat(details))


def warn(value: Operand, condition: Operand, message: str, *details: Operand) -> Array:
    """As `require`, but the run goes on, with a ProgramWarning."""
    return apply("warn", as_array(value), as_array(condition), message, _flat(details))
