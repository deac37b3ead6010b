"""Derivatives of any function that `jit` takes. Each is compiled, can be used under `jit`, and can be taken again.

An argument that is varied is a float or an array of them, or tuples, lists, dicts and dataclasses of those.
The function gets copies of all arrays among its arguments.
"""

import copy
import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ._array import FUNCTIONS, Array, Number, apply, apply_many, as_array, cast, is_stand_in, listed
from ._evaluator.labelled import elementwise
from ._jit import Jitted
from ._jit.jitted import Parameters, Result
from ._tracing import cannot_compile, current, decide, is_tracing
from ._transforms import Function, jitted_like, leaves_like, leaves_of, map_leaves, transformed, with_leaves
from ._vmap import stacked

__all__ = ["grad", "jacobian", "jvp", "stop_gradient", "value_and_grad", "vjp"]

Argnums = int | Sequence[int]


def _like(model: Any, array: Array) -> Array:
    """A number or an array that can be changed, as the model is."""
    if isinstance(model, (Number, float, complex)) and not isinstance(model, np.generic):
        return Number.of(array)
    is_scalar = model.is_scalar if isinstance(model, Array) else np.isscalar(model)
    return array if is_scalar else FUNCTIONS["array"](array)  # type: ignore[no-any-return]


def _as_numbers(leaf: Any, role: str) -> Array:
    if not (is_stand_in(leaf) or isinstance(leaf, (int, float, complex, np.generic, np.ndarray))):
        raise cannot_compile(f"{role} must be a number or an array, not a {leaf.__class__.__name__}")
    return as_array(leaf)


def _copied(leaf: Any) -> Any:
    return elementwise(leaf.copy(), leaf) if isinstance(leaf, Array) else leaf


class Linearised:
    """One call of a function, with some of its arguments varied."""

    def __init__(self, function: Function, argnums: Argnums, args: Sequence[Any], keywords: dict[str, Any]) -> None:
        self._is_one = not isinstance(argnums, Sequence)
        places = [operator.index(each) for each in listed(argnums)]
        if not all(-len(args) <= each < len(args) for each in places):
            raise cannot_compile(f"argnums is {argnums}, but there are {len(args)} positional arguments")
        self.varied: list[Array] = []
        trees = {place % len(args): map_leaves(self._vary, args[place]) for place in places}
        if len(trees) < len(places):
            raise cannot_compile(f"argnums names an argument twice in {argnums}")
        given = [trees[k] if k in trees else map_leaves(_copied, each) for k, each in enumerate(args)]
        self._forms = map_leaves(lambda _: None, tuple(trees.values()))  # The function may change its lists and dicts.
        location = current().location
        self.result = current().evaluator.call(function, given, map_leaves(_copied, keywords))
        current().location = location
        self.values = [Array(_as_numbers(each, "what is differentiated")._node) for each in leaves_of(self.result)]

    def _vary(self, leaf: Any) -> Array:
        array = _as_numbers(leaf, "an argument that is varied")
        if array.dtype.kind not in "fc":
            raise cannot_compile(f"there is no derivative by {array.dtype}; give a float, such as 1.0 for 1")
        self.varied.append(apply("varied", array))
        varied: Array = elementwise(_like(leaf, Array(self.varied[-1]._node)), leaf)
        return varied

    def like_arguments(self, leaves: Sequence[Any]) -> Any:
        trees = with_leaves(self._forms, iter(leaves))
        return trees[0] if self._is_one else trees

    def push_forward(self, tangents: Sequence[Any]) -> list[Array]:
        return apply_many("push_forward", self.varied, self.values, [as_array(each) for each in tangents])

    def pull_back(self, cotangents: Sequence[Any]) -> list[Array]:
        return apply_many("pull_back", self.varied, self.values, [as_array(each) for each in cotangents])


def _value_and_grad(function: Function, argnums: Argnums, has_aux: bool, /, *args: Any, **keywords: Any) -> Any:
    aux = []

    def objective(*given: Any, **named: Any) -> Any:
        result = current().evaluator.call(function, given, named)
        if has_aux and not (isinstance(result, (tuple, list)) and len(result) == 2):
            raise cannot_compile("with has_aux, the function must give a number and one other thing")
        aux.append(result)
        return result[0] if has_aux else result

    call = Linearised(objective, argnums, args, keywords)
    if isinstance(call.result, (tuple, list, dict)) or call.values[0].ndim > 0 or call.values[0].dtype.kind == "c":
        raise cannot_compile(f"grad needs a function that gives one real number, not {call.result!r}; see jacobian")
    return aux[0], call.like_arguments(call.pull_back([1.0]))


def _grad(function: Function, argnums: Argnums, has_aux: bool, /, *args: Any, **keywords: Any) -> Any:
    value, gradient = _value_and_grad(function, argnums, has_aux, *args, **keywords)
    return (gradient, value[1]) if has_aux else gradient


def value_and_grad(
    function: Callable[Parameters, Result], argnums: Argnums = 0, has_aux: bool = False
) -> Jitted[Parameters, tuple[Result, Any]]:
    """A function that gives `function`'s real number, and its gradient by the positional arguments of `argnums`.

    It suits `scipy.optimize.minimize(..., jac=True)`. With `has_aux`, `function` gives that and one other thing.
    """
    both: Jitted[Parameters, tuple[Result, Any]] = transformed(_value_and_grad, function, argnums, has_aux)
    return both


def grad(function: Callable[Parameters, Any], argnums: Argnums = 0, has_aux: bool = False) -> Jitted[Parameters, Any]:
    """As `value_and_grad`, but it gives the gradient alone, or with `has_aux` that and the pair's other part."""
    gradient: Jitted[Parameters, Any] = transformed(_grad, function, argnums, has_aux)
    return gradient


def _jacobian(function: Function, argnums: Argnums, /, *args: Any, **keywords: Any) -> Any:
    call = Linearised(function, argnums, args, keywords)
    if any(each.dtype.kind == "c" for each in call.varied):
        raise cannot_compile("jacobian takes real arguments; give the real and the imaginary parts apart")

    def along_each(arrays: list[Array], derive: Function) -> list[list[Array]]:
        """For each of the arrays, what its unit vectors give, stacked."""

        def along(array: Array, k: Number) -> Any:
            unit = apply("reshape", FUNCTIONS["arange"](array.size) == k, array.shape)
            return derive([unit if each is array else 0.0 for each in arrays])

        return [stacked(functools.partial(along, each), each.size) for each in arrays]

    is_real = all(each.dtype.kind != "c" for each in call.values)
    counts = [cast(sum(each.size for each in arrays), np.int64) for arrays in (call.values, call.varied)]
    if is_real and decide(apply("less", *counts)._node, "there are fewer values than arguments"):
        blocks = along_each(call.values, call.pull_back)
    else:
        columns = along_each(call.varied, call.push_forward)
        blocks = [[FUNCTIONS["moveaxis"](each[k], 0, -1) for each in columns] for k in range(len(call.values))]
    rows = (
        call.like_arguments([apply("reshape", block, [*value.shape, *x.shape]) for block, x in zip(row, call.varied)])
        for row, value in zip(blocks, call.values)
    )
    return with_leaves(call.result, rows)


def jacobian(function: Callable[Parameters, Any], argnums: Argnums = 0) -> Jitted[Parameters, Any]:
    """A function that gives all the derivatives, with the value's axes first and then the argument's.

    It takes a pass for each element of whichever has fewer. `jacobian(grad(f))` is the Hessian.
    """
    derivatives: Jitted[Parameters, Any] = transformed(_jacobian, function, argnums)
    return derivatives


def _jvp(function: Function, primals: Sequence[Any], tangents: Sequence[Any]) -> Any:
    call = Linearised(function, tuple(range(len(primals))), primals, {})
    return call.result, with_leaves(call.result, iter(call.push_forward(leaves_like(primals, tangents))))


def _vjp(function: Function, primals: Sequence[Any], cotangent: Any) -> Any:
    call = Linearised(function, tuple(range(len(primals))), primals, {})
    return call.like_arguments(call.pull_back(leaves_like(call.result, cotangent)))


def _values(function: Function, primals: Sequence[Any]) -> Any:
    return current().evaluator.call(function, map_leaves(_copied, primals), {})


@functools.lru_cache(maxsize=64)
def _compiled(step: Function, function: Function) -> Jitted[..., Any]:
    return jitted_like(function, functools.partial(step, function))


def _now(step: Function, function: Function, *args: Any) -> Any:
    return step(function, *args) if is_tracing() else _compiled(step, function)(*args)


def jvp(function: Callable[..., Result], primals: Sequence[Any], tangents: Sequence[Any]) -> tuple[Result, Result]:
    """`function(*primals)`, and how fast that changes as they move along the tangents: forward mode."""
    if not (isinstance(primals, (tuple, list)) and isinstance(tangents, (tuple, list))):
        raise TypeError("jvp takes a tuple of arguments, and a tuple of as many tangents")
    result: tuple[Result, Result] = _now(_jvp, function, tuple(primals), tuple(tangents))
    return result


def vjp(function: Callable[..., Result], *primals: Any) -> tuple[Result, Callable[[Any], Any]]:
    """`function(*primals)`, and a function from a cotangent like that to a tuple of those of the primals: reverse mode.

    Outside `jit`, each call of the second runs `function` again, on a copy of the primals.
    """
    if not is_tracing():
        kept = copy.deepcopy(primals)
        return _now(_values, function, kept), functools.partial(_now, _vjp, function, kept)
    call = Linearised(function, tuple(range(len(primals))), primals, {})
    return call.result, lambda cotangent: call.like_arguments(call.pull_back(leaves_like(call.result, cotangent)))


def stop_gradient(x: Any) -> Any:
    """The same values, which every derivative takes as constants."""
    if not is_tracing():
        return x
    return map_leaves(lambda leaf: _like(leaf, apply("stop_gradient", leaf)) if isinstance(leaf, Array) else leaf, x)
