"""Finding a function's syntax tree. A candidate counts only if it compiles to the function's own instructions, since a
file may have been edited after it was imported, and a line may hold several lambdas."""

import __future__

import ast
import dis
import functools
import linecache
import sys
from collections.abc import Iterator
from types import CodeType
from typing import Any

Definition = ast.FunctionDef | ast.Lambda

# Instructions that depend on what was compiled along with the function, and not on what it means.
INCIDENTAL = ("PUSH_NULL", "PRECALL", "CALL", "EXTENDED_ARG", "NOP", "RESUME")


def _instructions(code: CodeType) -> list[Any]:
    listing: list[Any] = []
    for each in dis.get_instructions(code):
        if isinstance(each.argval, CodeType):
            listing.append(_instructions(each.argval))
        elif each.opcode in dis.hasname or each.opcode in dis.haslocal or each.opcode in dis.hasfree:
            listing.append(str(each.argval).rpartition("__")[2])  # A class mangles its private names.
        elif each.opcode in dis.hasconst:
            is_qualified_name = isinstance(each.argval, str) and "<locals>" in each.argval
            value = code.co_consts[each.arg or 0]
            listing.append(None if is_qualified_name else value if isinstance(value, frozenset) else repr(value))
        elif not each.opname.startswith(INCIDENTAL):
            listing.append((each.opname, None if each.opcode in dis.hasjrel + dis.hasjabs else each.arg))
    return listing


def _compiles_to(node: Definition, code: CodeType) -> bool:
    if any(name.startswith("@py") for name in code.co_names):
        return True  # pytest has rewritten its assertions.
    module = ast.parse(f"def outer({', '.join(code.co_freevars)}): pass")
    outer: Any = module.body[0]
    outer.body = [ast.Expr(node)] if isinstance(node, ast.Lambda) else [node]
    if isinstance(node, ast.FunctionDef) and node.name not in code.co_freevars:
        outer.body.insert(0, ast.Global([node.name]))
    flags = code.co_flags & __future__.annotations.compiler_flag
    try:
        compiled = compile(ast.fix_missing_locations(module), "", "exec", flags, dont_inherit=True)
    except SyntaxError:
        return False
    inner = [each for each in compiled.co_consts[0].co_consts if isinstance(each, CodeType)][-1]
    return inner.co_varnames == code.co_varnames and _instructions(inner) == _instructions(code)


def _typed_blocks() -> Iterator[str]:
    """The statements in the history of the prompt, the latest first."""
    readline = sys.modules.get("readline")
    count = readline.get_current_history_length() if readline else 0
    block: list[str] = []
    for number in range(count, 0, -1):
        assert readline is not None
        block.insert(0, readline.get_history_item(number) or "")
        is_decorated = (readline.get_history_item(number - 1) or "").startswith("@")
        if not block[0].startswith((" ", "\t", ")")) and not is_decorated:
            yield "\n".join(block)
            block = []


def _texts(filename: str) -> Iterator[str]:
    yield "".join(linecache.getlines(filename))  # A notebook keeps its cells there too.
    if filename == "<string>" and "-c" in sys.orig_argv[:-1]:
        yield sys.orig_argv[sys.orig_argv.index("-c") + 1]
    if filename == "<stdin>":
        yield from _typed_blocks()
    linecache.checkcache(filename)
    yield "".join(linecache.getlines(filename))


@functools.lru_cache(maxsize=16)
def _definitions(text: str) -> list[tuple[str, int, Definition]]:
    try:
        nodes = ast.walk(ast.parse(text))
    except (SyntaxError, ValueError):
        return []
    return [
        (getattr(each, "name", "<lambda>"), [*getattr(each, "decorator_list", []), each][0].lineno, each)
        for each in nodes
        if isinstance(each, (ast.FunctionDef, ast.Lambda))
    ]


@functools.lru_cache(maxsize=1024)
def _find(code: CodeType, filename: str) -> Definition | None:
    for text in _texts(filename):
        for name, line, node in _definitions(text):
            if (name, line) == (code.co_name, code.co_firstlineno) and _compiles_to(node, code):
                return node
    return None


def definition_of(code: CodeType) -> Definition | None:
    """None where the source is not to be had."""
    return _find(code, code.co_filename)  # Code objects from two files can be equal.
