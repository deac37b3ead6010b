"""Evaluating expressions."""

from __future__ import annotations

import ast
import functools
from collections.abc import Callable, Sequence
from typing import Any

from .._array import Array
from .._tracing import cannot_compile, current
from . import operations
from .frames import Callback, Frame, Function
from .operations import as_bool, binary, condition, has_stand_ins, iterate, negation
from .regions import choose, for_each_option
from .reports import Text
from .scopes import COMPREHENSIONS
from .sequences import Producer
from .source import Definition
from .state import heap

OPERATORS = {
    ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "truediv", ast.FloorDiv: "floordiv", ast.Mod: "mod",
    ast.Pow: "pow", ast.MatMult: "matmul", ast.BitAnd: "and", ast.BitOr: "or", ast.BitXor: "xor", ast.LShift: "lshift",
    ast.RShift: "rshift", ast.Lt: "lt", ast.LtE: "le", ast.Gt: "gt", ast.GtE: "ge", ast.Eq: "eq", ast.NotEq: "ne",
    ast.USub: "neg", ast.UAdd: "pos", ast.Invert: "invert",
}  # fmt: skip
CONVERSIONS: dict[int, Callable[[Any], Any]] = {-1: lambda value: value, ord("s"): str, ord("r"): repr, ord("a"): ascii}


@functools.singledispatch
def evaluate(node: ast.expr, frame: Frame) -> Any:
    raise cannot_compile(f"`{ast.unparse(node)}` cannot be compiled")


def test(node: ast.expr, frame: Frame) -> bool | Array:
    """The truth of an expression. The operands of `and` and `or` need no common type here."""
    if isinstance(node, ast.BoolOp):
        return condition(_short_circuit(node, [functools.partial(test, each, frame) for each in node.values]))
    return condition(evaluate(node, frame))


def _short_circuit(node: ast.AST, operands: Sequence[Callable[[], Any]]) -> Any:
    first = operands[0]()
    if len(operands) == 1:
        return first
    arms = [lambda: _short_circuit(node, operands[1:]), lambda: first]
    return choose(condition(first), *(arms[::-1] if isinstance(getattr(node, "op", None), ast.Or) else arms))


def evaluate_all(nodes: Sequence[ast.expr], frame: Frame) -> list[Any]:
    values = []
    for node in nodes:
        if isinstance(node, ast.Starred):
            values += for_each_option(lambda each: tuple(iterate(each)), evaluate(node.value, frame))
        else:
            values.append(evaluate(node, frame))
    return values


def define(node: Definition, frame: Frame) -> Function:
    named = zip(node.args.kwonlyargs, node.args.kw_defaults)
    defaults = {each.arg: evaluate(default, frame) for each, default in named if default is not None}
    return Function(node, frame.inner_environment(), evaluate_all(node.args.defaults, frame), defaults)


@evaluate.register
def _constant(node: ast.Constant, frame: Frame) -> Any:
    return node.value


@evaluate.register
def _name(node: ast.Name, frame: Frame) -> Any:
    return frame.load(node.id)


@evaluate.register
def _named(node: ast.NamedExpr, frame: Frame) -> Any:
    frame.store(node.target.id, value := evaluate(node.value, frame))
    return value


@evaluate.register
def _attribute(node: ast.Attribute, frame: Frame) -> Any:
    return operations.get_attribute(evaluate(node.value, frame), frame.mangled(node.attr))


@evaluate.register
def _subscript(node: ast.Subscript, frame: Frame) -> Any:
    container, key = evaluate(node.value, frame), evaluate(node.slice, frame)
    frame.at(node)
    return operations.get_item(container, key)


@evaluate.register
def _slice(node: ast.Slice, frame: Frame) -> Any:
    return for_each_option(slice, *(each and evaluate(each, frame) for each in (node.lower, node.upper, node.step)))


@evaluate.register
def _tuple(node: ast.Tuple, frame: Frame) -> Any:
    return tuple(evaluate_all(node.elts, frame))


@evaluate.register
def _list(node: ast.List, frame: Frame) -> Any:
    return heap().adopt(evaluate_all(node.elts, frame))


@evaluate.register
def _set(node: ast.Set, frame: Frame) -> Any:
    return heap().adopt(operations.natively(set, evaluate_all(node.elts, frame)))


@evaluate.register
def _dict(node: ast.Dict, frame: Frame) -> Any:
    made = heap().adopt({})
    for key, value in zip(node.keys, node.values):
        if key is None:
            made.update(evaluate(value, frame))
        else:
            operations.set_item(made, evaluate(key, frame), evaluate(value, frame))
    return made


@evaluate.register
def _unary(node: ast.UnaryOp, frame: Frame) -> Any:
    if isinstance(node.op, ast.Not):
        return negation(test(node.operand, frame))
    return operations.unary(OPERATORS[type(node.op)], evaluate(node.operand, frame))


@evaluate.register
def _binary(node: ast.BinOp, frame: Frame) -> Any:
    # A long sum is a deep tree, which is gone down without recursion.
    spine = [node]
    while isinstance(spine[-1].left, ast.BinOp):
        spine.append(spine[-1].left)
    value = evaluate(spine[-1].left, frame)
    for each in reversed(spine):
        right = evaluate(each.right, frame)
        frame.at(each.right)
        value = binary(OPERATORS[type(each.op)], value, right)
    return value


@evaluate.register
def _boolean(node: ast.BoolOp, frame: Frame) -> Any:
    return _short_circuit(node, [functools.partial(evaluate, each, frame) for each in node.values])


def _compare(operator: ast.cmpop, left: Any, right: Any) -> Any:
    if isinstance(operator, (ast.Is, ast.IsNot)):
        answer = operations.is_identical(left, right)
    elif isinstance(operator, (ast.In, ast.NotIn)):
        answer = operations.contains(right, left)
    else:
        return binary(OPERATORS[type(operator)], left, right)
    return negation(answer) if isinstance(operator, (ast.IsNot, ast.NotIn)) else as_bool(condition(answer))


@evaluate.register
def _comparison(node: ast.Compare, frame: Frame) -> Any:
    operands = [evaluate(node.left, frame)]

    def link(operator: ast.cmpop, right: ast.expr) -> Any:
        operands.append(evaluate(right, frame))
        return _compare(operator, *operands[-2:])

    return _short_circuit(node, [functools.partial(link, *each) for each in zip(node.ops, node.comparators)])


@evaluate.register
def _conditional(node: ast.IfExp, frame: Frame) -> Any:
    return choose(test(node.test, frame), lambda: evaluate(node.body, frame), lambda: evaluate(node.orelse, frame))


@evaluate.register
def _lambda(node: ast.Lambda, frame: Frame) -> Any:
    return define(node, frame)


@evaluate.register
def _call(node: ast.Call, frame: Frame) -> Any:
    function, args, keywords = evaluate(node.func, frame), evaluate_all(node.args, frame), {}
    for each in node.keywords:
        keywords.update({each.arg: evaluate(each.value, frame)} if each.arg else evaluate(each.value, frame))
    if function is super and not args:
        args = [frame.load("__class__"), frame.load(next(iter(frame.function.__signature__.parameters)))]
    frame.at(node)
    return current().evaluator.call(function, args, keywords)


@evaluate.register
def _formatted(node: ast.FormattedValue, frame: Frame) -> Any:
    parts = evaluate(node.value, frame), evaluate(node.format_spec, frame) if node.format_spec else ""
    return as_text(lambda value, form: format(CONVERSIONS[node.conversion](value), form), *parts)


@evaluate.register
def _joined(node: ast.JoinedStr, frame: Frame) -> Any:
    return as_text(lambda *parts: "".join(parts), *evaluate_all(node.values, frame))


def as_text(function: Callable[..., str], *arguments: Any) -> str | Text:
    is_open = has_stand_ins(arguments) or any(map(operations.is_object, arguments))
    return Text(function, *arguments) if is_open else function(*arguments)


@functools.lru_cache(maxsize=1024)
def _as_function(node: Any) -> ast.FunctionDef:
    """A comprehension as the loops that it stands for. It takes the first iterable, and where the items go."""
    statement = {ast.DictComp: "_to_[0] = 0", ast.GeneratorExp: "if _to_(0): return"}.get(type(node), "_to_.append(0)")
    function: Any = ast.parse(f"def f(_first_, _to_):\n {statement}").body[0]
    (step,) = function.body
    if isinstance(node, ast.DictComp):
        step.targets[0].slice, step.value = node.key, node.value
    else:
        (step.test if isinstance(node, ast.GeneratorExp) else step.value).args = [node.elt]
    for each in reversed(node.generators):
        for clause in reversed(each.ifs):
            step = ast.If(clause, [step], [])
        step = ast.For(
            each.target, ast.Name("_first_", ast.Load()) if each is node.generators[0] else each.iter, [step], []
        )
    function.body = [step]
    given = {id(each) for each in ast.walk(node)}
    for each in ast.walk(function):
        if id(each) not in given:
            each.lineno = node.lineno
    return function  # type: ignore[no-any-return]


def _comprehension(node: Any, frame: Frame) -> Any:
    loops = Function(_as_function(node), frame.inner_environment(), (), {})
    first = evaluate(node.generators[0].iter, frame)
    if isinstance(node, ast.GeneratorExp):
        return Producer(lambda take: loops(first, Callback(take)))
    made = heap().adopt({} if isinstance(node, ast.DictComp) else [])
    loops(first, made)
    return operations.call(set, made) if isinstance(node, ast.SetComp) else made


for _kind in COMPREHENSIONS:
    evaluate.register(_kind, _comprehension)
