"""What the functions that take a function share: arguments as trees of arrays, and being compiled when called."""

import dataclasses
import functools
import inspect
from collections.abc import Callable, Iterator
from typing import Any

from ._evaluator.sequences import rows_in
from ._evaluator.state import instance_with
from ._jit import Jitted
from ._jit.signatures import Forwarded
from ._tracing import cannot_compile, current, is_tracing

Function = Callable[..., Any]


def map_leaves(change: Function, tree: Any) -> Any:
    """The same tuples, lists, dicts and dataclasses, with each thing in them changed."""
    evaluator = current().evaluator
    if isinstance(tree, dict):
        return evaluator.heap.adopt({key: map_leaves(change, each) for key, each in tree.items()})
    if isinstance(tree, (tuple, list)) and rows_in(tree) is None:
        made = getattr(type(tree), "_make", type(tree))([map_leaves(change, each) for each in tree])
        return evaluator.heap.adopt(made)
    if dataclasses.is_dataclass(tree.__class__):
        return evaluator.heap.adopt(instance_with(tree.__class__, map_leaves(change, evaluator.attributes_of(tree))))
    return change(tree)


def leaves_of(tree: Any) -> list[Any]:
    leaves: list[Any] = []
    map_leaves(leaves.append, tree)
    return leaves


def leaves_like(model: Any, tree: Any) -> list[Any]:
    """The tree's leaves in the order of the model's, whichever order its dicts have their keys in."""
    if isinstance(model, dict):
        if not isinstance(tree, dict) or tree.keys() != model.keys():
            raise cannot_compile(f"a tangent or a cotangent must be a dict with the keys {list(model)}")
        return [leaf for key in model for leaf in leaves_like(model[key], tree[key])]
    if dataclasses.is_dataclass(model.__class__):
        fields = current().evaluator.attributes_of
        return leaves_like(fields(model), fields(tree) if dataclasses.is_dataclass(tree.__class__) else tree)
    if all(isinstance(each, (tuple, list)) and rows_in(each) is None for each in (model, tree)):
        paired = [leaf for pair in zip(model, tree) for leaf in leaves_like(*pair)]
        return paired + leaves_of(tree[len(model) :])
    return leaves_of(tree)


def with_leaves(tree: Any, leaves: Iterator[Any]) -> Any:
    return map_leaves(lambda _: next(leaves), tree)


def jitted_like(model: Function, function: Function) -> Jitted[..., Any]:
    return model.with_function(function) if isinstance(model, Jitted) else Jitted(function)


class Transformed(functools.partial[Any]):
    """A transform with its function and its options. It has the function's parameters and docstring."""

    @property
    def __signature__(self) -> Forwarded | None:
        try:
            return Forwarded(list(inspect.signature(self.args[0]).parameters.values()))
        except ValueError:  # Most of NumPy's own functions have no signature.
            return None

    @property
    def __name__(self) -> str:
        return f"{self.func.__name__.lstrip('_')}({getattr(self.args[0], '__name__', 'function')})"

    @property
    def __doc__(self) -> Any:  # type: ignore[override]
        return self.args[0].__doc__


def transformed(transform: Function, function: Function, *options: Any) -> Any:
    """`transform(function, *options, *args, **keywords)` as a function of the arguments."""
    if is_tracing():
        return functools.partial(transform, function, *options)
    return jitted_like(function, Transformed(transform, function, *options))
