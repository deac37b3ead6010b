"""A function's names: which are its own, and which are live after each statement. Only those are carried or merged."""

import ast
import enum
import functools
from collections.abc import Iterator, Mapping, Sequence
from typing import TypeGuard

from .source import Definition

COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
NESTED = (ast.FunctionDef, ast.Lambda, ast.ClassDef, *COMPREHENSIONS)
REDUCTIONS = ("all", "any", "list", "max", "min", "next", "sum", "tuple")
Names = frozenset[str]
RESULT = "<result>"  # The variable that `return` assigns.


class Exit(enum.IntEnum):
    """How a statement ends."""

    NORMAL = 0
    CONTINUE = 1
    BREAK = 2
    RETURN = 3


def own_nodes(*roots: ast.AST) -> Iterator[ast.AST]:
    """The roots and all below them, but not what lies within a nested scope."""
    pending = list(roots)
    while pending:
        node = pending.pop()
        yield node
        pending += [] if isinstance(node, NESTED) else ast.iter_child_nodes(node)


def bound_names(*roots: ast.AST) -> Names:
    names = set()
    for node in own_nodes(*roots):
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            names.add(node.id)
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name.partition(".")[0])
        elif isinstance(node, (ast.FunctionDef, ast.ExceptHandler, ast.MatchAs)) and node.name:
            names.add(node.name)
    return frozenset(names)


def body_of(node: Definition) -> list[ast.stmt]:
    return node.body if isinstance(node, ast.FunctionDef) else [ast.copy_location(ast.Return(node.body), node.body)]


@functools.lru_cache(maxsize=1 << 14)
def read_names(node: ast.AST) -> Names:
    """Those of the scope that the node is in."""
    if isinstance(node, ast.Name):
        return frozenset([] if isinstance(node.ctx, ast.Store) else [node.id])
    if isinstance(node, ast.Nonlocal):
        return frozenset(node.names)
    names = frozenset().union(*map(read_names, ast.iter_child_nodes(node)))
    if isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name):
        return names | {node.target.id}
    if isinstance(node, (ast.FunctionDef, ast.Lambda)):
        return (names - scope_of(node).names) | read_names(node.args)
    if isinstance(node, COMPREHENSIONS):
        return (names - bound_names(*(each.target for each in node.generators))) | read_names(node.generators[0].iter)
    return names


def _is_reduction(node: ast.AST) -> TypeGuard[ast.Call]:
    """Whether it is a call that is done with its first argument when it returns."""
    is_named = isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id in REDUCTIONS
    return is_named and bool(node.args)  # type: ignore[attr-defined]


class Scope:
    def __init__(self, node: Definition) -> None:
        self.body = body_of(node)
        nodes = list(own_nodes(*self.body))
        self.globals = {name for each in nodes if isinstance(each, ast.Global) for name in each.names}
        outer = self.globals.union(*(each.names for each in nodes if isinstance(each, ast.Nonlocal)))
        parameters = {each.arg for each in ast.iter_child_nodes(node.args) if isinstance(each, ast.arg)}
        self.names = (bound_names(*self.body) | parameters) - outer
        # Live throughout: what a closure may read, what `:=` assigns within a statement, and what `super` reads.
        closures = [each for statement in self.body for each in ast.walk(statement)]
        consumed = [each.args[0] for each in closures if _is_reduction(each)]
        self.captured = frozenset().union(
            *(
                read_names(each)
                for each in closures
                if isinstance(each, (ast.FunctionDef, ast.Lambda, ast.GeneratorExp)) and each not in consumed
            ),
            *([each.target.id] for each in nodes if isinstance(each, ast.NamedExpr)),
            parameters if any(isinstance(each, ast.Name) and each.id == "super" for each in nodes) else (),
        )
        self.live_after: dict[ast.stmt, Mapping[Exit, Names]] = {}
        self.live_in_loop: dict[ast.stmt, Mapping[Exit, Names]] = {}  # At the end of its body.
        self._block(self.body, {Exit.NORMAL: frozenset(), Exit.RETURN: frozenset([RESULT])}, self.captured)

    def _block(self, block: Sequence[ast.stmt], exits: Mapping[Exit, Names], always: Names) -> Names:
        """Gives what is live at its start."""
        live = exits[Exit.NORMAL]
        for statement in reversed(block):
            self.live_after[statement] = {kind: names | always for kind, names in {**exits, Exit.NORMAL: live}.items()}
            live = self._statement(statement, self.live_after[statement], always)
        return live | always

    def _statement(self, node: ast.stmt, exits: Mapping[Exit, Names], always: Names) -> Names:
        if isinstance(node, ast.If):
            return (
                read_names(node.test) | self._block(node.body, exits, always) | self._block(node.orelse, exits, always)
            )
        if isinstance(node, (ast.For, ast.While)):
            return self._loop(node, exits, always)
        if isinstance(node, (ast.Break, ast.Continue)):
            return exits[Exit.BREAK if isinstance(node, ast.Break) else Exit.CONTINUE]
        if isinstance(node, (ast.Return, ast.Raise)):
            return read_names(node)
        if isinstance(node, (ast.Try, ast.With, ast.Match)):
            # Any part may be followed by any other.
            live = read_names(node).union(*exits.values()) - {RESULT}
            parts = [node, *getattr(node, "handlers", []), *getattr(node, "cases", [])]
            for block in (getattr(part, name, []) for part in parts for name in ("body", "orelse", "finalbody")):
                self._block(block, exits, always | live)
            return live
        is_declaration = isinstance(node, ast.AnnAssign) and node.value is None
        return (exits[Exit.NORMAL] - (frozenset() if is_declaration else bound_names(node))) | read_names(node)

    def _loop(self, node: ast.For | ast.While, exits: Mapping[Exit, Names], always: Names) -> Names:
        each_time = node.target if isinstance(node, ast.For) else node.test
        head = self._block(node.orelse, exits, always) | read_names(each_time)
        for _ in range(2):  # The first pass finds all that the head needs, and the second passes it down.
            inner = {**exits, Exit.NORMAL: head, Exit.CONTINUE: head, Exit.BREAK: exits[Exit.NORMAL]}
            head |= self._block(node.body, inner, always) - bound_names(each_time)
        self.live_in_loop[node] = inner
        return head | read_names(node.iter) if isinstance(node, ast.For) else head


scope_of = functools.lru_cache(maxsize=1024)(Scope)
