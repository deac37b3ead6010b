"""Running statements, apart from loops. Each gives its `Flow`, which after a branch may be for the run to decide."""

from __future__ import annotations

import ast
import contextlib
import functools
import importlib
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._array import Array
from .._errors import translated, with_location
from .._tracing import CompileError, cannot_compile, current, raising_now
from . import operations
from .expressions import OPERATORS, define, evaluate, test
from .frames import Frame
from .operations import binary, call, condition, get_attribute, get_item, set_attribute, set_item
from .regions import choose, for_each_option
from .scopes import RESULT, Exit, Names
from .sequences import as_counted, begin
from .state import Absent, heap


class Flow(NamedTuple):
    code: Any  # An Exit's number, or a Number.
    kinds: frozenset[Exit]  # All that it may be.

    @staticmethod
    def of(*kinds: Exit, code: Any = None) -> Flow:
        return Flow(int(kinds[0]) if len(kinds) == 1 else code, frozenset(kinds))

    def is_among(self, *kinds: Exit) -> bool | Array:
        """The kinds are the first few."""
        return self.kinds <= set(kinds) or (
            not self.kinds.isdisjoint(kinds) and condition(self.code <= max(kinds).value)
        )

    def without(self, *kinds: Exit) -> Flow:
        return Flow.of(*self.kinds.difference(kinds), code=self.code)


NORMAL = Flow.of(Exit.NORMAL)


def live_after(flow: Flow, live: Mapping[Exit, Names]) -> Names:
    return frozenset().union(*(live[kind] for kind in flow.kinds))


def fork(
    frame: Frame,
    live: Mapping[Exit, Names],
    holds: bool | Array,
    if_true: Callable[[], Flow],
    if_false: Callable[[], Flow],
) -> Flow:
    """A branch of statements. `live` has the variables that are needed after it, for each way in which it can end."""
    if isinstance(holds, bool):
        return if_true() if holds else if_false()
    kinds: set[Exit] = set()

    def arm(statements: Callable[[], Flow]) -> Any:
        flow = statements()
        kinds.update(flow.kinds)
        frame.forget_all_but(live_after(flow, live))
        return flow.code

    code = choose(holds, lambda: arm(if_true), lambda: arm(if_false))
    return Flow.of(*kinds, code=code)


def run_block(block: Sequence[ast.stmt], frame: Frame) -> Flow:
    for k, statement in enumerate(block):
        frame.at(statement)
        try:
            flow = execute(statement, frame)
        except Exception as error:  # noqa: BLE001 (it is raised again)
            location = current().location
            made = with_location(translated(error, location), location)
            raise made from (error.__cause__ if made is error else None)
        if flow is not NORMAL and flow.kinds != {Exit.NORMAL}:
            rest = functools.partial(run_block, block[k + 1 :], frame)
            if k + 1 == len(block):
                return flow
            live = frame.scope.live_after[block[-1]]
            return fork(frame, live, flow.is_among(Exit.NORMAL), rest, functools.partial(flow.without, Exit.NORMAL))
    return NORMAL


def _unpacked(value: Any, targets: Sequence[ast.expr]) -> tuple[Any, ...]:
    starred = [k for k, each in enumerate(targets) if isinstance(each, ast.Starred)]
    counted = as_counted(value)
    if counted is not None and not starred and isinstance(counted.length, Array):
        begin(value)
        choose(condition(counted.length == len(targets)), lambda: None, lambda: _unpacked([], targets))
        return tuple(map(counted.at, range(len(targets))))
    items = list(operations.iterate(value))
    spare = len(items) - len(targets) + len(starred)
    if spare < 0 or (spare > 0 and not starred):
        raise ValueError(f"the number of values to unpack is not {len(targets)}")
    for k in starred:
        items[k : k + spare] = [heap().adopt(items[k : k + spare])]
    return tuple(items)


def assign(target: ast.expr, value: Any, frame: Frame) -> None:
    if isinstance(target, ast.Name):
        frame.store(target.id, value)
    elif isinstance(target, ast.Starred):
        assign(target.value, value, frame)
    elif isinstance(target, ast.Attribute):
        set_attribute(evaluate(target.value, frame), frame.mangled(target.attr), value)
    elif isinstance(target, ast.Subscript):
        container, key = evaluate(target.value, frame), evaluate(target.slice, frame)
        frame.at(target)
        set_item(container, key, value)
    else:
        assert isinstance(target, (ast.Tuple, ast.List))
        for each, part in zip(target.elts, for_each_option(_unpacked, value, target.elts)):
            assign(each, part, frame)


@functools.singledispatch
def execute(node: ast.stmt, frame: Frame) -> Flow:
    raise cannot_compile(f"`{ast.unparse(node).splitlines()[0]}` cannot be compiled")


def simple(*kinds: type) -> Callable[[Callable[[Any, Frame], Any]], None]:
    """Registers a statement that always ends normally."""

    def register(function: Callable[[Any, Frame], Any]) -> None:
        def run(node: ast.stmt, frame: Frame) -> Flow:
            function(node, frame)
            return NORMAL

        for kind in kinds:
            execute.register(kind, run)

    return register


simple(ast.Pass, ast.Global, ast.Nonlocal)(lambda node, frame: None)
simple(ast.Expr)(lambda node, frame: evaluate(node.value, frame))
execute.register(ast.Break, lambda node, frame: Flow.of(Exit.BREAK))
execute.register(ast.Continue, lambda node, frame: Flow.of(Exit.CONTINUE))


@simple(ast.Assign, ast.AnnAssign)
def _assignment(node: Any, frame: Frame) -> None:
    if node.value is not None:
        value = evaluate(node.value, frame)
        for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
            assign(target, value, frame)


@simple(ast.AugAssign)
def _augmented(node: ast.AugAssign, frame: Frame) -> None:
    def updated(old: Any) -> Any:
        operand = evaluate(node.value, frame)
        frame.at(node)
        return binary(OPERATORS[type(node.op)], old, operand, True)

    target = node.target
    if isinstance(target, ast.Name):
        frame.store(target.id, updated(frame.load(target.id)))
    elif isinstance(target, ast.Attribute):
        owner, name = evaluate(target.value, frame), frame.mangled(target.attr)
        set_attribute(owner, name, updated(get_attribute(owner, name)))
    else:
        assert isinstance(target, ast.Subscript)
        container, key = evaluate(target.value, frame), evaluate(target.slice, frame)
        new = updated(get_item(container, key))
        # A view has been changed where it lies.
        if not (isinstance(container, Array) and isinstance(new, Array) and new._storage is container.storage):
            set_item(container, key, new)


@simple(ast.Delete)
def _delete(node: ast.Delete, frame: Frame) -> None:
    for target in node.targets:
        if isinstance(target, ast.Name):
            frame.store(target.id, Absent.UNBOUND)
        elif isinstance(target, ast.Subscript):
            call(get_attribute(evaluate(target.value, frame), "__delitem__"), evaluate(target.slice, frame))
        else:
            raise cannot_compile(f"`{ast.unparse(node)}` cannot be compiled")


@simple(ast.FunctionDef)
def _definition(node: ast.FunctionDef, frame: Frame) -> None:
    function = define(node, frame)
    for decorator in reversed(node.decorator_list):
        function = call(evaluate(decorator, frame), function)
    frame.store(node.name, function)


@simple(ast.Import)
def _import(node: ast.Import, frame: Frame) -> None:
    for each in node.names:
        module, package = importlib.import_module(each.name), each.name.partition(".")[0]
        frame.store(each.asname or package, module if each.asname else importlib.import_module(package))


@simple(ast.ImportFrom)
def _import_from(node: ast.ImportFrom, frame: Frame) -> None:
    package = frame.load("__package__") if node.level else None
    module = __import__(node.module or "", {"__package__": package}, {}, [each.name for each in node.names], node.level)
    for each in node.names:
        frame.store(each.asname or each.name, get_attribute(module, each.name))


def _raise(error: Any) -> None:
    raise call(error) if isinstance(error, type) else error


@simple(ast.Raise)
def _raising(node: ast.Raise, frame: Frame) -> None:
    for_each_option(_raise, frame.handled[-1] if node.exc is None else evaluate(node.exc, frame))


@simple(ast.Assert)
def _assertion(node: ast.Assert, frame: Frame) -> None:
    def fail() -> None:
        raise AssertionError(*([] if node.msg is None else [evaluate(node.msg, frame)]))

    if __debug__:
        choose(test(node.test, frame), lambda: None, fail)


@execute.register
def _return(node: ast.Return, frame: Frame) -> Flow:
    frame.store(RESULT, None if node.value is None else evaluate(node.value, frame))
    return Flow.of(Exit.RETURN)


@execute.register
def _if(node: ast.If, frame: Frame) -> Flow:
    arms = [functools.partial(run_block, each, frame) for each in (node.body, node.orelse)]
    return fork(frame, frame.scope.live_after[node], test(node.test, frame), *arms)


@execute.register
def _with(node: ast.With, frame: Frame) -> Flow:
    tracing = current()
    with contextlib.ExitStack() as stack:
        for item in node.items:
            manager = evaluate(item.context_expr, frame)
            kind = manager.__class__
            if kind not in (np.errstate, contextlib.nullcontext, warnings.catch_warnings):
                raise cannot_compile(f"`with` can be compiled for numpy.errstate, but not for a {kind.__name__}")
            entered = stack.enter_context(manager)
            stack.callback(setattr, tracing, "raising", tracing.raising)
            tracing.raising = raising_now()
            if item.optional_vars is not None:
                assign(item.optional_vars, entered, frame)
        flow = run_block(node.body, frame)
    return flow


@execute.register
def _try(node: ast.Try, frame: Frame) -> Flow:
    try:
        flow = _guarded(node, frame)
    except CompileError:
        raise
    except Exception:
        run_block(node.finalbody, frame)
        raise
    if run_block(node.finalbody, frame).kinds != {Exit.NORMAL}:
        raise cannot_compile("`finally` ends with a return, a break or a continue")
    return flow


def _guarded(node: ast.Try, frame: Frame) -> Flow:
    """Only an error that comes while tracing can be caught."""
    evaluator = current().evaluator
    classes = [Exception if each.type is None else evaluate(each.type, frame) for each in node.handlers]
    try:
        with evaluator.catching(tuple(classes)):
            flow = run_block(node.body, frame)
    except Exception as error:
        handler = next((each for each, kind in zip(node.handlers, classes) if isinstance(error, kind)), None)
        if handler is None or isinstance(error, (CompileError, RecursionError)):
            raise
        if handler.name:
            frame.store(handler.name, error)
        frame.handled.append(error)
        try:
            return run_block(handler.body, frame)
        finally:
            frame.handled.pop()
    if not node.orelse:
        return flow
    arms = functools.partial(run_block, node.orelse, frame), functools.partial(flow.without, Exit.NORMAL)
    return fork(frame, frame.scope.live_after[node.orelse[-1]], flow.is_among(Exit.NORMAL), *arms)


def _matches(pattern: ast.pattern, subject: Any, frame: Frame) -> bool | Array:
    if isinstance(pattern, ast.MatchValue):
        return condition(binary("eq", subject, evaluate(pattern.value, frame)))
    if isinstance(pattern, ast.MatchSingleton):
        return condition(operations.is_identical(subject, pattern.value))
    if isinstance(pattern, ast.MatchOr):
        first, *others = pattern.patterns
        rest = ast.MatchOr(others) if len(others) > 1 else others[0]
        return condition(choose(_matches(first, subject, frame), lambda: True, lambda: _matches(rest, subject, frame)))
    if isinstance(pattern, ast.MatchAs) and pattern.pattern is None:
        if pattern.name:
            frame.store(pattern.name, subject)
        return True
    raise cannot_compile(f"the pattern `{ast.unparse(pattern)}` cannot be compiled")


@execute.register
def _match(node: ast.Match, frame: Frame) -> Flow:
    subject = evaluate(node.subject, frame)

    def from_case(k: int) -> Flow:
        if k == len(node.cases):
            return NORMAL
        case = node.cases[k]
        holds = choose(_matches(case.pattern, subject, frame), lambda: not case.guard or test(case.guard, frame), bool)
        live = frame.scope.live_after[node]
        return fork(frame, live, condition(holds), lambda: run_block(case.body, frame), lambda: from_case(k + 1))

    return from_case(0)
