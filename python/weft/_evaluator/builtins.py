"""Python's built-in functions, where they must know of stand-ins. Those that loop are evaluated from source."""

from __future__ import annotations

import functools
import itertools
import math
import operator
import warnings
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from .._array import FUNCTIONS, Array, Number, apply, least_of, product_of
from .._numpy.registry import evaluated
from .._tracing import cannot_compile, current
from . import operations
from .expressions import as_text
from .frames import Callback
from .labelled import elementwise
from .operations import as_bool, binary, call, condition, has_stand_ins, special_method
from .outside import Tail
from .regions import choose, select
from .reports import Text
from .sequences import ENDLESS, Counted, Indexed, Iterated, Producer, Range, as_counted, as_python_int, begin, rows_in
from .state import Absent, Cell, heap

KINDS = {"b": bool, "i": int, "f": float, "c": complex}


def type_of(value: Any) -> Any:
    """That which it stands for."""
    if type(value) is Tail:
        return list
    if isinstance(value, Number):
        return KINDS[value.dtype.kind]
    if isinstance(value, Array):
        return value.dtype.type if value.is_scalar else np.ndarray
    return str if isinstance(value, Text) else range if isinstance(value, Range) else value.__class__


def _isinstance(value: Any, kinds: Any) -> bool:
    return (
        isinstance(value, kinds)
        if type_of(value) is type(value)
        else issubclass(type_of(value), kinds)
        or (isinstance(value, Array) and Array in (kinds if isinstance(kinds, tuple) else (kinds,)))
    )


def _hasattr(owner: Any, name: str) -> bool:
    return _getattr(owner, name, Absent.UNBOUND) is not Absent.UNBOUND


def _getattr(owner: Any, name: Any, *default: Any) -> Any:
    if isinstance(owner, Array) and default and not hasattr(type_of(owner), name):
        return default[0]
    try:
        return operations.get_attribute(owner, str(name))
    except AttributeError:
        if not default:
            raise
        return default[0]


def _len(value: Any) -> Any:
    if method := special_method(value, "len"):
        return method()
    if isinstance(value, Array) and value.ndim > 0:
        return value.shape[0]
    counted = value if isinstance(value, Counted) else rows_in(value)
    return len(str(value) if isinstance(value, Text) else value) if counted is None else counted.length


def _range(*bounds: Any) -> Any:
    if not has_stand_ins(bounds):
        return range(*bounds)
    start, stop, step = (0, *bounds, 1) if len(bounds) == 1 else (*bounds, 1)[:3]
    return Range(start, stop, step)


def _all_counted(iterables: Sequence[Any]) -> list[Counted]:
    """There are none unless all are."""
    counted = [each for each in map(as_counted, iterables) if each is not None]
    if len(counted) < len(iterables):
        return []
    for each in iterables:
        begin(each)
    return counted


def _enumerate(iterable: Any, start: Any = 0) -> Any:
    if isinstance(iterable, Producer):
        begin(iterable)
        position = Cell(start)

        def numbered(item: Any) -> tuple[Any, Any]:
            number = position.value
            current().assign(position, number + 1)
            return number, item

        return Producer(lambda take: iterable.each(lambda item: take(numbered(item))))
    counted = _all_counted([iterable])
    if not counted:
        return zip((start + k for k in itertools.count()), operations.iterate(iterable))
    return Iterated(counted[0].count, lambda k: (start + k, counted[0].at(k)))


def _zip(*iterables: Any, strict: bool = False) -> Any:
    counted = _all_counted(iterables)
    if not counted:
        return zip(*map(operations.iterate, iterables), strict=strict)
    for each in counted[1:] if strict else []:
        apply("require", False, apply("equal", counted[0].length, each.length), "ValueError: zip: lengths differ", [])
    count = functools.reduce(least_of, [each.count for each in counted])
    return Iterated(count, lambda k: tuple(each.at(k) for each in counted))


def _reversed(sequence: Any) -> Any:
    counted = _all_counted([sequence])
    if not counted:
        return reversed(sequence)
    return Iterated(counted[0].count, lambda k: counted[0].at(counted[0].length - 1 - k))


def _product(*iterables: Any, repeat: int = 1) -> Any:
    counted = _all_counted(iterables) * repeat
    if not counted:
        return itertools.product(*map(operations.iterate, iterables), repeat=repeat)

    def item(k: Any) -> tuple[Any, ...]:
        items = []
        for each in reversed(counted):
            k, own = divmod(k, each.length)
            items.append(each.at(own))
        return tuple(reversed(items))

    return Iterated(product_of([each.length for each in counted]), item)


def _ndindex(*shape: Any) -> Any:
    return _product(*map(_range, shape[0] if len(shape) == 1 and isinstance(shape[0], tuple) else shape))


def _ndenumerate(array: Array) -> Any:
    places = _ndindex(array.shape)
    return Iterated(places.count, lambda k: (place := places.at(k), array[place]))


def _map(function: Any, *iterables: Any) -> Any:
    items = _zip(*iterables)
    if not isinstance(items, Counted):
        return (call(function, *each) for each in items)
    return Iterated(items.count, lambda k: call(function, *items.at(k)))


@evaluated
def _listed(iterable: Iterable[Any]) -> list[Any]:
    return [each for each in iterable]


def _list(iterable: Any = ()) -> list[Any]:
    if (rows := rows_in(iterable)) is not None:
        return [rows]
    return _listed(iterable) if isinstance(iterable, (Array, Counted, Producer)) else list(operations.iterate(iterable))


@evaluated
def extend(items: list[Any], iterable: Iterable[Any]) -> None:
    for each in iterable:
        items.append(each)  # noqa: PERF402


@evaluated
def _sum(iterable: Iterable[Any], /, start: Any = 0) -> Any:
    for each in iterable:
        start = start + each
    return start


@evaluated
def _prod(iterable: Iterable[Any], /, *, start: Any = 1) -> Any:
    for each in iterable:
        start = start * each
    return start


@evaluated
def _any(iterable: Iterable[Any]) -> bool:
    for each in iterable:
        if each:
            return True
    return False


@evaluated
def _all(iterable: Iterable[Any]) -> bool:
    for each in iterable:
        if not each:
            return False
    return True


@evaluated
def _factorial(n: Any) -> Any:
    if n < 0:
        raise ValueError("factorial() is not defined for negative values")
    return math.prod(range(2, n + 1))


@evaluated
def _best(better: Callback, best: Any, others: Iterable[Any], key: Any) -> Any:
    """Of pairs of an item and its key. It is None if there are none."""
    for each in others:
        pair = each, (each if key is None else key(each))
        best = pair if best is None else better(best, pair)  # type: ignore[operator]
    return best


def _extreme(comparison: str) -> Callable[..., Any]:
    def extreme(*args: Any, key: Any = None, default: Any = Absent.UNBOUND) -> Any:
        @operations.resolving
        def better(old: tuple[Any, Any], new: tuple[Any, Any]) -> tuple[Any, Any]:
            wins = condition(binary(comparison, new[1], old[1]))
            item = select(wins, new[0], old[0])
            return item, item if key is None else select(wins, new[1], old[1])

        @operations.resolving
        def item_of(pair: tuple[Any, Any] | None) -> Any:
            if pair is None and default is Absent.UNBOUND:
                raise ValueError("min() or max() is given no values")
            return default if pair is None else pair[0]

        items = args[0] if len(args) == 1 else args
        counted = _all_counted([items])
        if not counted:
            return item_of(_best(Callback(better), None, items, key))

        def from_first() -> Any:
            """The loop is then spared the test for its first iteration."""
            first = _best(Callback(better), None, [counted[0].at(0)], key)
            others = Indexed(counted[0].length - 1, lambda k: counted[0].at(k + 1))
            return _best(Callback(better), first, others, key)[0]

        return choose(condition(counted[0].length > 0), from_first, lambda: item_of(None))

    return extreme


def _print(*args: Any, file: Any = None, **keywords: Any) -> None:
    if file is not None:
        keywords["file"] = file._weft_real if hasattr(type(file), "is_proxy") else file
    current().evaluator.reports.call_in_run(_print_by_keywords(keywords), args, {"sep": keywords.get("sep", " ")})


def _print_by_keywords(keywords: dict[str, Any]) -> Callable[..., None]:
    return lambda *args, sep: print(*args, **keywords)


def _warn(*args: Any, **keywords: Any) -> None:
    current().evaluator.reports.call_in_run(warnings.warn, args, keywords)


def _method(name: str, otherwise: Callable[..., Any]) -> Callable[..., Any]:
    def function(value: Any, *args: Any) -> Any:
        method = special_method(value, name)
        return method(*args) if method else otherwise(value, *args)

    return function


@evaluated
def _first(iterable: Iterable[Any], default: tuple[Any, ...]) -> Any:
    for each in iterable:
        return each
    if not default:
        raise StopIteration
    return default[0]


def _next(iterator: Any, *default: Any) -> Any:
    if isinstance(iterator, (Iterated, Producer)):
        return _first(iterator, default)
    heap().will_change(iterator)
    return next(iterator, *default)


@evaluated
def _for_each_element(function: Any, vectors: list[Array], keywords: dict[str, Any]) -> list[Any]:
    return [function(*elements, **keywords) for elements in zip(*vectors)]


def vectorized(function: Any, *args: Any, **keywords: Any) -> Any:
    """A call of a `numpy.vectorize`."""
    if function.signature or function.excluded or has_stand_ins(keywords):
        raise cannot_compile("numpy.vectorize can be compiled only for arrays given by position, with no signature")
    arrays = FUNCTIONS["broadcast_arrays"](*args)
    results = FUNCTIONS["array"](_for_each_element(function.pyfunc, [each.flatten() for each in arrays], keywords))
    columns = [results] if results.ndim == 1 else list(results.T)
    kinds = function.otypes or [each.dtype for each in columns]
    made = tuple(each.astype(kind).reshape(arrays[0].shape) for each, kind in zip(columns, kinds))
    return made if results.ndim > 1 else made[0]


# These are always called in place of Python's.
ALWAYS: dict[Any, Callable[..., Any]] = {
    abs: _method("abs", lambda value: elementwise(abs(value), value)),
    all: _all,
    any: _any,
    bool: lambda value=False: as_bool(condition(value)),
    callable: lambda value: callable(value._weft_real if hasattr(type(value), "is_proxy") else value),
    enumerate: _enumerate,
    format: lambda *args: as_text(format, *args),
    getattr: _getattr,
    hasattr: _hasattr,
    isinstance: _isinstance,
    len: _len,
    list: _list,
    map: _map,
    max: _extreme("gt"),
    min: _extreme("lt"),
    next: _next,
    print: _print,
    range: _range,
    repr: lambda value: as_text(repr, value),
    reversed: _reversed,
    setattr: operations.set_attribute,
    str: lambda *args: as_text(str, *args),
    sum: _sum,
    tuple: lambda iterable=(): tuple(operations.iterate(iterable)),
    type: type_of,
    zip: _zip,
    itertools.count: lambda start=0, step=1: Iterated(ENDLESS, lambda k: start + k * step),
    itertools.product: _product,
    math.prod: _prod,
    np.ndindex: _ndindex,
    np.ndenumerate: _ndenumerate,
    warnings.warn: _warn,
}
# These are called where an argument is a stand-in.
FOR_STAND_INS: dict[Any, Callable[..., Any]] = {
    math.factorial: _factorial,
    operator.index: as_python_int,
}
