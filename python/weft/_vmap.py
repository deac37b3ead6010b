"""`vmap`: a function of one item, for all those along an axis."""

from collections.abc import Callable, Sequence
from typing import Any, Concatenate, overload

import numpy as np

from ._array import FUNCTIONS, Array, Length, Number, apply, as_array, cast, strong
from ._evaluator.iteration import Loop
from ._evaluator.regions import Path
from ._jit import Jitted
from ._jit.jitted import Parameters
from ._tracing import cannot_compile, current
from ._transforms import Function, leaves_of, map_leaves, transformed, with_leaves

Axes = int | None | Sequence[int | None]


def stacked(item: Callable[[Number], Any], count: Length) -> Any:
    """`item(0)`, `item(1)` and so on, by one compiled loop. Each of its arrays gets a first axis."""
    with Path():  # Only the types and the shapes are kept.
        model = map_leaves(strong, item(Number.of(cast(0, np.int64))))
        layouts = [(each.shape, each.dtype) for each in leaves_of(model)]
    results: list[Array] = [FUNCTIONS["zeros"]((count, *shape), dtype) for shape, dtype in layouts]

    def fill(k: Number) -> bool:
        for result, value in zip(results, leaves_of(item(k))):
            result[k] = value
        return False

    Loop(count, fill).run(defers_errors=False)
    return with_leaves(model, iter(results))


def _vmap(function: Function, in_axes: Axes, out_axes: int, /, *args: Any, **keywords: Any) -> Any:
    axes = list(in_axes) if isinstance(in_axes, (tuple, list)) else [in_axes] * len(args)
    if len(axes) != len(args):
        raise cannot_compile(f"vmap has {len(axes)} in_axes for {len(args)} positional arguments")

    def first(tree: Any, axis: Any) -> Any:
        return map_leaves(lambda leaf: FUNCTIONS["moveaxis"](as_array(leaf), axis, 0), tree)

    mapped = {k: first(args[k], axis) for k, axis in enumerate(axes) if axis is not None}
    lengths = [each.shape[0] for each in leaves_of(mapped)]
    if not lengths:
        raise cannot_compile("vmap needs an argument to map over")
    for length in lengths[1:]:
        message = "vmap: the mapped axes have {} and {} elements"
        apply("require", False, apply("equal", length, lengths[0]), message, [lengths[0], length])

    def item(k: Number) -> Any:
        given = [map_leaves(lambda x: x[k], mapped[j]) if j in mapped else each for j, each in enumerate(args)]
        return current().evaluator.call(function, given, keywords)

    return map_leaves(lambda each: FUNCTIONS["moveaxis"](each, 0, out_axes), stacked(item, lengths[0]))


# A function of a number is given an array of them, so its own parameters would not do.
@overload
def vmap(
    function: Callable[Concatenate[float, Parameters], Any], in_axes: Axes = 0, out_axes: int = 0
) -> Jitted[..., Any]: ...


@overload
def vmap(function: Callable[Parameters, Any], in_axes: Axes = 0, out_axes: int = 0) -> Jitted[Parameters, Any]: ...


def vmap(function: Function, in_axes: Axes = 0, out_axes: int = 0) -> Any:
    """A function that calls `function` on each item along an axis of its arguments, and stacks the results.

    `in_axes` is that axis, or has one for each positional argument, with None for those that are passed whole.
    """
    return transformed(_vmap, function, in_axes, out_axes)
