"""What Python's operators, attributes and subscripts do. They are Python's own, but for the user's classes, whose
methods are evaluated, and for the evaluator's own values."""

from __future__ import annotations

import functools
import inspect
import operator
import types
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from .. import _array
from .._array import FUNCTIONS, Array, Number, apply, as_array, cast, holds_arrays
from .._numpy.grids import INDEXED
from .._storage import aliases_of
from .._tracing import CompileError, cannot_compile, current
from . import labelled, lists
from .outside import Proxy
from .regions import for_each_option
from .reports import Text
from .sequences import Counted, Producer, Rows, as_counted, is_table, look_up, rows_in
from .state import LIBRARIES, Absent, Choice, heap, is_container, is_instance, package_of

REFLECTED = {"lt": "gt", "gt": "lt", "le": "ge", "ge": "le", "eq": "eq", "ne": "ne"}
GROWING = "this cannot be done to a list that a compiled loop has changed; make an array of it first"
MOST_BRANCHES = 64


def resolving(function: Callable[..., Any]) -> Callable[..., Any]:
    """For a function of values, which is then called for each option of a Choice."""
    return functools.wraps(function)(lambda *operands: for_each_option(function, *operands))


def is_object(value: Any) -> bool:
    return type(value) is Proxy or is_instance(value)


def class_attribute(kind: type, name: str) -> Any:
    """As it stands in the class, with no descriptor called."""
    return next((vars(each)[name] for each in kind.__mro__ if name in vars(each)), Absent.UNBOUND)


def special_method(value: Any, name: str) -> Callable[..., Any] | None:
    """That of one of the user's classes, such as a subclass of NamedTuple."""
    found = class_attribute(value.__class__, f"__{name}__") if package_of(value.__class__) not in LIBRARIES else None
    is_written = isinstance(found, types.FunctionType) and found.__code__.co_filename != "<string>"
    return functools.partial(call, found, value) if is_written else None


def call(function: Any, *args: Any) -> Any:
    return current().evaluator.call(function, args, {})


def has_stand_ins(value: Any) -> bool:
    if isinstance(value, dict):
        return any(map(has_stand_ins, value.values()))
    if isinstance(value, slice):
        return has_stand_ins((value.start, value.stop, value.step))
    if isinstance(value, (tuple, list)):
        return any(map(has_stand_ins, value))
    return isinstance(value, (Array, Choice, Counted, Producer, Text))


def has_rows(value: Any) -> bool:
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, (tuple, list)) else ()
    return any(isinstance(each, Rows) or has_rows(each) for each in parts)


@resolving
def truth(value: Any) -> Any:
    """A bool, or a condition without axes."""
    if isinstance(value, Array):
        return _array.truth(value)
    if (counted := value if isinstance(value, Counted) else rows_in(value)) is not None:
        return truth(counted.length > 0)
    if method := special_method(value, "bool") or special_method(value, "len"):
        return truth(method())
    return type(value) is Proxy or bool(str(value) if isinstance(value, Text) else value)


def condition(value: Any) -> bool | Array:
    answer: bool | Array = truth(value)
    return answer


def as_bool(answer: bool | Array) -> Any:
    return answer if isinstance(answer, bool) else Number.of(answer)


def negation(value: Any) -> Any:
    answer = condition(value)
    return not answer if isinstance(answer, bool) else Number.of(apply("logical_not", answer))


@resolving
def unary(name: str, value: Any) -> Any:
    method = special_method(value, name)
    return method() if method else labelled.elementwise(getattr(operator, f"__{name}__")(value), value)


@resolving
def binary(name: str, left: Any, right: Any, is_in_place: bool = False) -> Any:
    """By the name of the method, such as "add" or "lt"."""
    attempts = [(left, "i" + name, right)] * is_in_place + [
        (left, name, right),
        (right, REFLECTED.get(name, "r" + name), left),
    ]
    for owner, own_name, other in attempts:
        method = special_method(owner, own_name)
        if (
            method
            and (owner is left or not isinstance(left, Array))
            and (result := method(other)) is not NotImplemented
        ):
            return result
    if name in ("add", "mod") and isinstance(left, (str, Text)) and (isinstance(left, Text) or has_stand_ins(right)):
        return Text(getattr(operator, name), left, right)
    if is_in_place and isinstance(left, list) and name == "add":
        call(left.extend, right)
        return left
    if not isinstance(left, Array) and not isinstance(right, Array) and has_rows([left, right]):
        raise cannot_compile(GROWING)
    if is_in_place:
        heap().will_change(left)
    if (
        isinstance(left, (tuple, list))
        and type(left) is type(right)
        and name in ("eq", "ne")
        and has_stand_ins([left, right])
    ):
        return _are_equal(left, right) if name == "eq" else negation(_are_equal(left, right))
    if name in ("eq", "ne") and (type(left) is Proxy or type(right) is Proxy):
        left, right = (current().evaluator.materialised(each) for each in (left, right))
    if name in ("eq", "ne") and any(
        isinstance(a, Array) and (b is None or isinstance(b, str)) and a.ndim == 0
        for a, b in [(left, right), (right, left)]
    ):
        return name == "ne"
    dims = None if name == "matmul" else labelled.paired_dims(left, right)
    result = getattr(operator, f"__{'i' * is_in_place}{name}__")(left, right)
    return heap().adopt(labelled.passed_on(result, left, right, dims=dims))


def _combined(name: str, answers: list[bool | Array], if_none: bool) -> Any:
    if any(each is (not if_none) for each in answers):
        return not if_none
    open_answers = [each for each in answers if isinstance(each, Array)]
    return Number.of(functools.reduce(functools.partial(apply, name), open_answers)) if open_answers else if_none


def _are_equal(these: Any, those: Any) -> Any:
    if len(these) != len(those):
        return False
    return _combined("logical_and", [a is b or condition(binary("eq", a, b)) for a, b in zip(these, those)], True)


@resolving
def contains(container: Any, item: Any) -> Any:
    if method := special_method(container, "contains"):
        return as_bool(condition(method(item)))
    if isinstance(container, Array) or rows_in(container) is not None:
        labelled.check_membership(container)
        return as_bool(condition((as_array(container) == item).any()))
    if (
        isinstance(container, (tuple, list, set, dict))
        and has_stand_ins([item, list(container)])
        and not isinstance(item, Text)
    ):
        return _combined(
            "logical_or", [each is item or condition(binary("eq", each, item)) for each in container], False
        )
    return item in container


@resolving
def is_identical(left: Any, right: Any) -> Any:
    if isinstance(left, Number) and left.dtype == bool and isinstance(right, bool):
        return left == right
    if left is right or not all(type(each) is Array and each.ndim > 0 and not each._lenses for each in (left, right)):
        return left is right
    flags = [flag for storage, flag, is_whole in aliases_of(left.storage) if storage is right.storage and is_whole]
    return _combined("logical_or", [each if isinstance(each, bool) else Array(each) for each in flags], False)


@resolving
def get_attribute(owner: Any, name: str) -> Any:
    evaluator = current().evaluator
    is_users = isinstance(owner, (type, types.ModuleType)) and package_of(owner) not in LIBRARIES
    if is_users and not name.startswith("__"):
        found = class_attribute(owner, name) if isinstance(owner, type) else None
        if isinstance(found, (classmethod, staticmethod, types.FunctionType)):
            return found.__get__(None, owner)
        return _bound(evaluator.outside.attribute(owner, name).value, owner, name)
    if label := labelled.label_of(owner):
        return labelled.attribute(owner, label, name)
    kind = owner.__class__
    if isinstance(owner, (Array, Text)) or (package_of(kind) in LIBRARIES and type(owner) is not Proxy):
        return heap().adopt(getattr(owner, name))
    if name == "__class__":
        return kind
    if name == "__dict__" and type(owner) is Proxy:
        return types.MappingProxyType(evaluator.attributes_of(owner))
    found = class_attribute(kind, name)
    if isinstance(found, property):
        return call(found.fget, owner)
    own = (
        evaluator.outside.attribute(owner, name).value
        if type(owner) is Proxy
        else inspect.getattr_static(owner, name, found)
    )
    if own is not Absent.UNBOUND and own is not found:
        return evaluator.bound_value(own, name)
    if isinstance(found, functools.cached_property):
        return call(found.func, owner)
    if isinstance(found, types.FunctionType) and package_of(found) not in LIBRARIES:
        return types.MethodType(evaluator.outside.attribute(kind, name).value, owner)
    if isinstance(found, (classmethod, staticmethod, types.FunctionType)):
        return found.__get__(owner, kind)
    if hasattr(found, "__get__") and type(owner) is not Proxy:
        return getattr(owner, name)
    if (
        hasattr(found, "__get__")
        and not isinstance(found, types.MemberDescriptorType)
        and not hasattr(found, "is_jitted")
    ):
        raise cannot_compile(f"{kind.__name__}.{name} may give another result in each call")
    if found is Absent.UNBOUND and (method := special_method(owner, "getattr")):
        return method(name)
    if hasattr(found, "is_jitted"):
        return types.MethodType(found.__wrapped__, owner)
    is_missing = found is Absent.UNBOUND or isinstance(found, types.MemberDescriptorType)
    return _bound(Absent.UNBOUND if is_missing else evaluator.outside.attribute(kind, name).value, kind, name)


def _bound(value: Any, owner: Any, name: str) -> Any:
    if value is Absent.UNBOUND:
        raise AttributeError(f"{owner.__name__!r} has no attribute {name!r}")
    return value


def set_attribute(owner: Any, name: str, value: Any) -> None:
    for_each_option(lambda each: _set_attribute(each, name, value), owner)


def _set_attribute(owner: Any, name: str, value: Any) -> None:
    tracing, found = current(), class_attribute(owner.__class__, name)
    is_users = isinstance(owner, (type, types.ModuleType)) and package_of(owner) not in LIBRARIES
    if is_object(owner) and isinstance(found, property) and found.fset is not None:
        call(found.fset, owner, value)
    elif type(owner) is Proxy or is_users:
        is_frozen = getattr(getattr(owner.__class__, "__dataclass_params__", None), "frozen", False)
        if is_frozen or isinstance(found, property):
            raise AttributeError(f"the attribute {name!r} cannot be assigned")
        if special_method(owner, "setattr"):
            raise cannot_compile(f"{owner.__class__.__name__} has a __setattr__ of its own")
        tracing.assign(tracing.evaluator.outside.attribute(owner, name), value)
    elif isinstance(owner, (Array, BaseException)) or is_instance(owner):
        heap().will_change(owner)
        setattr(owner, name, value)
    else:
        raise cannot_compile(f"an attribute of a {type(owner).__name__} is assigned")


def _resolved_key(function: Callable[[Any], Any], key: Any) -> Any:
    return for_each_option(lambda *entries: function(entries), *key) if type(key) is tuple else function(key)


@resolving
def get_item(container: Any, key: Any) -> Any:
    if method := special_method(container, "getitem"):
        return method(key)
    for name in INDEXED:
        if container is getattr(np, name):
            return FUNCTIONS[name](key)
    if isinstance(container, Array):
        labelled.check_subscript(container, key)
        return labelled.item_of(container, key, _resolved_key(container.__getitem__, key))
    if (rows := rows_in(container)) is not None:
        return heap().adopt(rows[key])
    if isinstance(container, (tuple, list, dict)) and container and isinstance(key, Array) and not key.is_known():
        return _at_unknown(container, key)
    if type(container).__name__ == "defaultdict":
        heap().will_change(container)
    return heap().adopt(container[str(key) if isinstance(key, Text) else key])


def _at_unknown(container: Any, key: Array) -> Any:
    items = list(container.values() if isinstance(container, dict) else container)
    if isinstance(container, dict):
        place = cast(len(items), np.int64)
        for k, each in enumerate(container):
            place = apply("where", condition(binary("eq", key, each)), k, place)
        key = apply("require", place, place < len(items), "KeyError: {}", [key])
    if is_table(items):
        return look_up(items, key)
    # A loop over a list of arrays is better written out.
    is_plain = not any(type(each) is Array and each.ndim > 0 or is_container(each) for each in items)
    if len(items) > MOST_BRANCHES or (current().evaluator.can_unroll and not is_plain):
        raise cannot_compile(_array.UNKNOWN)
    return lists.one_of(items, key)


def set_item(container: Any, key: Any, value: Any) -> None:
    def assign(target: Any, place: Any) -> None:
        if method := special_method(target, "setitem"):
            method(place, value)
        elif isinstance(target, Array) or hasattr(type(target), "is_flat"):
            labelled.check_subscript(target, place)
            for_each_option(lambda each: _resolved_key(lambda entries: target.__setitem__(entries, each), place), value)
        elif isinstance(target, list) and (
            rows_in(target) is not None or (isinstance(place, Array) and not place.is_known())
        ):
            if isinstance(place, slice) or (rows_in(target) is None and not is_table(target)):
                raise cannot_compile(GROWING if rows_in(target) is not None else _array.UNKNOWN)
            lists.assign(target, place, value)
        else:
            heap().will_change(target)
            target[str(place) if isinstance(place, Text) else place] = value

    for_each_option(assign, container, key)


def iterate(value: Any) -> Iterator[Any]:
    """As Python goes through it, which needs its length now."""
    if method := special_method(value, "iter"):
        return iterate(method())
    if isinstance(value, Producer):
        return iterate(call(list, value))
    if (counted := as_counted(value)) is not None:
        return iter(counted)
    if isinstance(value, Iterator):
        heap().will_change(value)
    return map(heap().adopt, value)


def natively(function: Callable[..., Any], *args: Any, **keywords: Any) -> Any:
    """Python's own code may not know what to do with a stand-in, which is not the user's fault."""
    try:
        return function(*args, **keywords)
    except TypeError as error:
        if (
            isinstance(error, CompileError)
            or hasattr(error, "__notes__")
            or not (has_stand_ins([args, keywords]) or holds_arrays(args))
        ):
            raise
        raise cannot_compile(
            f"{getattr(function, '__name__', 'a function')} cannot take traced values ({error})"
        ) from None
