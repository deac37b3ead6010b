"""Evaluating a function on stand-ins for one call's arguments, until an attempt succeeds."""

from __future__ import annotations

import dataclasses
import inspect
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .._array import Array, Number, as_array, cast
from .._errors import translated
from .._evaluator import Evaluator
from .._evaluator.outside import Sources, Tail
from .._evaluator.regions import PathEnds
from .._evaluator.reports import Recipe, Template, Text
from .._evaluator.sequences import rows_in
from .._evaluator.state import Choice, Contents, refill
from .._tracing import TRACE, CompileError, NeedsValue, Tracing, cannot_compile, raising_now
from .inputs import Choices, Input, Inputs, as_ndarray, is_list_of_numbers, resident
from .overlap import Group, expect_apart, groups_in


class Arguments(NamedTuple):
    names: tuple[str, ...]
    values: tuple[Any, ...]
    positional: int  # The rest are given by name.


class Trace:
    """One attempt. The sources begin with the arguments."""

    def __init__(self, function: Any, arguments: Arguments, choices: Choices) -> None:
        self.function, self.arguments, self.choices = function, arguments, choices
        self.sources = Sources(arguments.values)
        self.inputs = Inputs(self.sources, choices)
        self.evaluator = Evaluator(self.sources, self.inputs, choices.unrolls_growth)
        self.tracing = Tracing(is_saved=choices.is_saved, raising=raising_now(), evaluator=self.evaluator)
        self.outputs: list[tuple[str, _core.Node]] = []
        self.result: Recipe = lambda arrays, sources: None
        self.result_outputs: list[int | None] = []  # For each array that `out` can be given for, its output.
        self.changed: list[tuple[Input, int]] = []  # Each with its output.
        self.effects: list[Recipe] = []  # They change lists, dicts, objects and globals as the function does.
        self.is_one_array = False  # Whether the result is the only output, as it is.

    def run(self) -> None:
        token = TRACE.set(self.tracing)
        try:
            self._finish(self._call())
        except PathEnds:
            pass
        finally:
            TRACE.reset(token)
        self.outputs = self.outputs or [("nothing", cast(False, bool)._node)]

    def _call(self) -> Any:
        outside, (names, values, positional) = self.evaluator.outside, self.arguments
        stand_ins = list(values)
        # Arrays come first, so that a number can be recognised as one of their lengths.
        for k in sorted(range(len(values)), key=lambda k: np.isscalar(values[k])):
            if type(values[k]) is list and values[k] and is_list_of_numbers(values[k]) != self.choices.swaps_lists:
                stand_ins[k] = self.inputs.array(k, names[k], is_argument=True)
            else:
                stand_ins[k] = outside.take(k, names[k], is_argument=True, is_direct=True)
        function = self.function
        function = function if inspect.isfunction(function) else outside.take(outside.root(function), "self", False)
        try:
            return self.evaluator.call(
                function, stand_ins[:positional], dict(zip(names[positional:], stand_ins[positional:]))
            )
        except RecursionError:
            raise cannot_compile("the calls are nested too deeply") from None
        except Exception as error:
            # The run must raise it if it has values of the run, or comes after something that is printed.
            is_late = self.evaluator.reports.has_prints or any(isinstance(each, (Array, Text)) for each in error.args)
            if isinstance(error, CompileError) or not is_late:
                raise
            self.evaluator.raise_in_run(error)
            raise PathEnds from None

    def _finish(self, result: Any) -> None:
        outside = self.evaluator.outside
        known: dict[int, Recipe] = {}
        for source, stand_in in [
            *outside.stand_ins.values(),
            *((each.source, each.stand_in) for each in self.inputs.arrays),
        ]:
            given = self.sources.values[source]
            if stand_in is not None and (
                type(stand_in) is not Array or isinstance(given, np.ndarray) or resident(given)
            ):
                known[id(stand_in)] = lambda arrays, sources, source=source: sources[source]  # type: ignore[misc]
        template = Template(known)
        if self.choices.is_saved:
            self.outputs = [
                (name + "_out" * (name in self.arguments.names), as_array(each)._node) for name, each in _named(result)
            ]
        else:
            self.result = template.add(result)
            parts = list(
                result.values()
                if isinstance(result, dict)
                else result
                if isinstance(result, (tuple, list))
                else [result]
            )
            self.result_outputs = [template.places.get(id(each)) for each in parts]
            self._add_effects(template)
            self.outputs = [(f"result {k}", each._node) for k, each in enumerate(template.arrays)]
        for each in self.inputs.arrays:
            if each.is_changed:
                self.changed.append((each, len(self.outputs)))
                name = f"{each.name}_out"
                self.outputs.append((name + "_" * any(name == own for own, _ in self.outputs), each.stand_in._node))
        self.is_one_array = (
            type(result) is Array
            and not result.is_scalar
            and self.result_outputs == [0]
            and len(self.outputs) == 1
            and not self.effects
        )

    def _add_effects(self, template: Template) -> None:
        outside = self.evaluator.outside
        for source, made, first in outside.copies:
            now = Contents(made, 0).value
            if len(now) != len(first) or any(a is not b for a, b in zip(_parts(now), _parts(first))):
                self.effects.append(_effect(refill, source, template.add_contents(now)))
        for source, stand_in in list(outside.stand_ins.values()):
            if type(stand_in) is Tail:
                self.effects.append(_effect(list.extend, source, template.add_contents(stand_in.items)))
        for variable in list(outside.variables.values()):
            if variable.cell.value is not variable.first:
                self.effects.append(_effect(variable.put, variable.owner, template.add(variable.cell.value)))

    def has_effects(self) -> bool:
        """Whether a saved function changes anything but its arguments."""
        self._add_effects(Template({}))
        return bool(self.effects) or not all(each.is_argument for each, _ in self.changed)

    def group_finder(self) -> Callable[[Sequence[Any]], tuple[Group, ...]] | None:
        """Gives which of a call's arrays overlap, among those for which that matters. There may be none."""
        sources = {each.name: each.source for each in self.inputs.arrays if not each.stand_in.is_scalar}
        grouped = [name for group in self.choices.groups for name in group.names if name in sources]
        names = [*(each.name for each, _ in self.changed), *grouped]
        if not names or self.choices.is_saved:
            return None

        def find(values: Sequence[Any]) -> tuple[Group, ...]:
            held = {name: array for name, k in sources.items() if (array := resident(values[k]))}
            expect_apart(held, names)
            others = {name: as_ndarray(values[k]) for name, k in sources.items() if name not in held}
            return groups_in(others, [name for name in names if name in others])

        return find

    def guard(self) -> _core.Guard | None:
        """All the guards as one, which is tested before each call."""
        if not self.tracing.guards:
            return None
        together = self.tracing.guards[0][0]
        for condition, _ in self.tracing.guards[1:]:
            together = _core.apply("logical_and", [together, condition])
        arithmetic = _core.Arithmetic.of(together)
        assert arithmetic is not None
        return _core.Guard(arithmetic, [self.inputs.places[name] for name in arithmetic.variables])

    def program(self) -> _core.Program:
        """A program that is saved cannot be traced again, so it must check its guards itself."""
        guards = self.tracing.guards if self.choices.is_saved else []
        checks = [_core.apply("require", [False, condition, message, []]) for condition, message in guards]
        return _core.Program(self.inputs.ports, self.outputs, checks + self.tracing.regions[0].steps)


def _parts(contents: Any) -> list[Any]:
    return [*contents, *contents.values()] if isinstance(contents, dict) else list(contents)


def _effect(put: Callable[[Any, Any], None], source: int, recipe: Recipe) -> Recipe:
    return lambda arrays, sources: put(sources[source], recipe(arrays, sources))


def _named(result: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    """The ports of a saved function's result."""
    if isinstance(result, dict):
        for key, each in result.items():
            yield from _named(each, f"{name}_{key}" if name else str(key))
    elif isinstance(result, (tuple, list)) and rows_in(result) is None:
        for k, each in enumerate(result):
            yield from _named(each, f"{name}_{k}" if name else f"result{k}")
    elif isinstance(result, (Array, Number, list, int, float, complex, np.generic, np.ndarray)):
        yield name or "result", result
    elif result is not None:
        kind = (
            "a value whose kind depends on the data" if isinstance(result, Choice) else f"a {result.__class__.__name__}"
        )
        raise cannot_compile(f"a saved function gives arrays and numbers, and cannot give {kind}")


def _looser(choices: Choices, failed: Trace) -> Choices | None:
    """What fails on stand-ins may work with more that is known. If not, it then fails in the user's own terms."""
    if failed.evaluator.has_grown_lists and not choices.unrolls_growth:
        return dataclasses.replace(choices, unrolls_growth=True)
    if not choices.freezes_globals and not all(each.is_argument for each in failed.inputs.arrays):
        return dataclasses.replace(choices, freezes_globals=True)
    return dataclasses.replace(choices, fixes_all=True) if failed.inputs.places else None


def _attempts(function: Any, arguments: Arguments, choices: Choices) -> Trace:
    errors: list[Exception] = []
    while True:
        trace = Trace(function, arguments, choices)
        try:
            trace.run()
        except NeedsValue as need:
            if not trace.inputs.fix(need.variables):
                raise TypeError("a number from one trace of weft.jit is used in another") from None
            continue
        except (TypeError, _core.InputError) as error:
            errors.append(translated(error, None))
            looser = _looser(choices, trace)
            if looser is None:
                raise (errors[0] if isinstance(errors[-1], CompileError) else errors[-1]) from None
            choices = looser
            continue
        find_groups = trace.group_finder()
        groups = () if find_groups is None else find_groups(trace.sources.values)
        if set(groups) <= set(choices.groups):
            return trace
        choices.groups = (*(each for each in groups if each not in choices.groups), *choices.groups)


def trace(function: Any, arguments: Arguments, choices: Choices) -> Trace:
    """Leaves open all the numbers and lengths that it can."""
    try:
        return _attempts(function, arguments, choices)
    except (TypeError, AttributeError) as error:
        if not any(type(each) is list and each for each in arguments.values):
            raise
        try:
            return _attempts(function, arguments, dataclasses.replace(choices, swaps_lists=True))
        except (TypeError, AttributeError, ValueError):
            raise error from None
