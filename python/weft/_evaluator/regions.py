"""Branches on what only the run knows, and what they share with loops.

Each arm, and each pass over a loop's body, is evaluated as a `Path` and then undone. What the paths changed is joined
by its forms, and the slots get the region's results.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from .. import _core
from .._array import Array, apply, cast, unwrapped
from .._broadcasting import take_as_equal
from .._storage import Flag, Storage, add_alias, aliases_of
from .._tracing import CompileError, Region, Slot, cannot_compile, current
from .forms import (
    Builder,
    Either,
    Flattener,
    Form,
    Scalar,
    form_of,
    form_of_contents,
    join,
)
from .state import Absent, Cell, Choice, Contents

MOST_DEEP = 30  # A loop that may be empty counts twice in the IR, which allows 64.

# A joined array by its number, what it may be an alias of, and whether as a whole.
Relation = tuple[int, Storage | int, bool]


class PathEnds(BaseException):
    """Every way on from here raises an error in the run, so there is nothing more to evaluate."""


class Path:
    """A region as a context. On leaving it all its changes are undone, and on entering it again they are back."""

    def __init__(self, index: _core.Node | None = None) -> None:
        self._tracing = current()
        self._tracing.clock += 1
        self.region = Region(self._tracing.clock, index=index)
        self._values: list[tuple[Slot, Any]] = []
        self._aliases = self._tracing.aliases
        self.has_ended = False

    def __enter__(self) -> Path:  # noqa: PYI034 (`Self` needs Python 3.11)
        self._tracing.regions.append(self.region)
        self._swap(self._values)
        return self

    def __exit__(self, *_: object) -> None:
        self._tracing.regions.pop()
        self._values = [(slot, slot.value) for slot in self.slots]
        self._swap(self.region.journal.values())

    def _swap(self, values: Iterable[tuple[Slot, Any]]) -> None:
        for slot, value in values:
            slot.value = value
        self._aliases, self._tracing.aliases = self._tracing.aliases, self._aliases

    @property
    def slots(self) -> list[Slot]:
        return [slot for slot, _ in self.region.journal.values()]

    def follow(self, statements: Callable[[], Any]) -> None:
        """Within the context. An error is one of the run's, since the run may not come this way."""
        try:
            statements()
        except PathEnds:
            self.has_ended = True
        except (CompileError, RecursionError):
            raise
        except Exception as error:  # noqa: BLE001 (the run raises it)
            self._tracing.evaluator.raise_in_run(error)
            self.has_ended = True

    def commit(self) -> None:
        """Makes it a part of the region around it."""
        self._tracing.regions[-1].steps += self.region.steps
        for slot, value in self._values:
            self._tracing.assign(slot, value)
        self._tracing.aliases = self._aliases


def check_depth() -> None:
    if sum(each.is_compiled for each in current().regions) >= MOST_DEEP:
        raise cannot_compile(f"loops and branches, or a recursion that depends on the data, go over {MOST_DEEP} deep")


def form_in(slot: Slot, opened: int) -> Form | None:
    return form_of_contents(slot.value, opened) if isinstance(slot, Contents) else form_of(slot.value, opened)


@dataclass
class Joined:
    """What a branch gives or a loop carries, in order: the parts of the slots' values, the flags, and the storages."""

    forms: dict[Slot, Form | None] = field(default_factory=dict)
    relations: dict[Relation, bool] = field(default_factory=dict)  # Whether each holds on every path.
    traits: set[tuple[int, str]] = field(default_factory=set)  # What the joined arrays' storages inherit.
    storages: dict[Storage, None] = field(default_factory=dict)

    def add_forms(self, slots: Iterable[Slot], opened: int) -> None:
        for slot in slots:
            self.forms[slot] = form = join(self.forms.get(slot), form_in(slot, opened))
            if isinstance(slot, Contents) and isinstance(form, Either):
                name = type(slot.container).__name__
                raise cannot_compile(f"a {name} gets keys, attributes or kinds of items that depend on the data")

    def flatten(self, opened: int) -> State:
        flat = Flattener(opened)
        for slot, form in self.forms.items():
            flat.add(form, slot.value)
        return State(flat, opened)

    def add_relations(self, states: list[State]) -> None:
        for relation in (each for state in states for each in state.flags):
            self.relations.setdefault(relation, True)
        for relation, is_sure in self.relations.items():
            self.relations[relation] = is_sure and all(state.flags.get(relation) is True for state in states)
        self.traits.update(*(state.traits for state in states))

    def nodes(self, state: State) -> list[_core.Node]:
        flags = [state.flags.get(relation, False) for relation, is_sure in self.relations.items() if not is_sure]
        arrays = [*state.arrays, *(cast(each, bool) if isinstance(each, bool) else Array(each) for each in flags)]
        return [each._node for each in arrays] + [each.value for each in self.storages]

    def assign(self, nodes: Iterable[_core.Node], keeps_limits: bool) -> None:
        tracing, builder = current(), Builder(map(Array, nodes), keeps_limits)
        for slot, form in self.forms.items():
            tracing.assign(slot, builder.take(form))
        joined = [each.storage for each in builder.owners]
        flags = {relation: is_sure or next(builder.arrays)._node for relation, is_sure in self.relations.items()}
        for (k, other, is_whole), flag in sorted(flags.items(), key=lambda each: each[0][0]):
            add_alias(joined[other] if isinstance(other, int) else other, joined[k], flag, is_whole)
        for k, storage in enumerate(joined):
            storage.first = None if (k, "changed") in self.traits else storage.first
            storage.is_listed = (k, "listed") in self.traits
        for storage in self.storages:
            tracing.assign(storage, next(builder.arrays)._node)


class State:
    """The slots' values at the end of one path, and how their arrays are related (see _storage.py)."""

    def __init__(self, flat: Flattener, opened: int) -> None:
        self.arrays = flat.arrays
        self.flags: dict[Relation, Flag] = {}
        self.traits: set[tuple[int, str]] = set()
        owners = [(k, each, when) for k, options in enumerate(flat.owners) for each, when in options]
        for k, owner, when in owners:
            for storage, flag, is_whole in aliases_of(owner.storage):
                is_whole = is_whole and not owner._lenses
                if storage.born < opened:
                    self._relate((k, storage, is_whole), flag, when)
                for j, other, also in owners:
                    if j < k and other.storage is storage:
                        self._relate((k, j, is_whole and not other._lenses), flag, when, also)
            if owner.storage.born >= opened and owner.storage.has_aliases and owner.storage.is_changed:
                self.traits.add((k, "changed"))
            if owner.storage.is_listed:
                self.traits.add((k, "listed"))
        # Storage that ends with the path hands its contents to any older one that it may be.
        passed_on = [each.storage for _, each, when in owners if when is True and not each._lenses]
        for alias in current().aliases:
            ends = alias.older.born < opened <= alias.younger.born and alias.younger not in passed_on
            if ends and alias.is_whole and alias.younger.is_changed:
                current().assign(alias.older, alias.older.read())

    def _relate(self, relation: Relation, *conditions: Flag | Array) -> None:
        """It holds, beside the ways known so far, where all the conditions do."""
        open_ones = [unwrapped(each) for each in conditions if each is not True]
        flag = functools.reduce(lambda a, b: _core.apply("logical_and", [a, b]), open_ones) if open_ones else True
        known = self.flags.get(relation, False)
        is_plain = isinstance(known, bool) or flag is True
        self.flags[relation] = (known is True or flag) if is_plain else _core.apply("logical_or", [known, flag])


def storages_in(slots: Iterable[Slot]) -> dict[Storage, None]:
    return {each: None for each in slots if isinstance(each, Storage)}


def _like(node: _core.Node, model: _core.Node) -> _core.Node:
    """With the model's extents, where a guard can tell that they are equal."""
    shape = [b if take_as_equal(a, b) else a for a, b in zip(Array(node).shape, Array(model).shape)]
    return apply("broadcast_to", Array(node), shape)._node if shape else node


def choose(condition: bool | Array, if_true: Callable[[], Any], if_false: Callable[[], Any]) -> Any:
    """`if_true() if condition else if_false()`, with all that either changes."""
    if isinstance(condition, bool):
        return if_true() if condition else if_false()
    check_depth()
    tracing, result, test = current(), Cell(Absent.DEAD), condition._node
    paths = []
    for arm in if_true, if_false:
        with Path() as path:
            path.region.is_compiled = True
            path.follow(lambda arm=arm: tracing.assign(result, arm()))  # type: ignore[misc]
        paths.append(path)
    if any(each.has_ended for each in paths):
        tracing.add_steps(_core.branch(test, [each.region.steps if each.has_ended else [] for each in paths], [[], []]))
        if all(each.has_ended for each in paths):
            raise PathEnds
        paths[paths[0].has_ended].commit()
    else:
        _join_arms(test, paths)
    return result.value


def _join_arms(test: _core.Node, paths: list[Path]) -> None:
    joined, opened = Joined(), paths[0].region.opened
    slots = dict.fromkeys(slot for path in paths for slot in path.slots if not isinstance(slot, Storage))
    for path in paths:
        with path:
            joined.add_forms(slots, opened)
    states = []
    for path in paths:
        with path:
            states.append(joined.flatten(opened))
    joined.add_relations(states)
    joined.storages = storages_in(paths[0].slots + paths[1].slots)
    with paths[0]:
        first = joined.nodes(states[0])
    with paths[1]:
        second = list(map(_like, joined.nodes(states[1]), first))
    branch, *results = _core.branch(test, [each.region.steps for each in paths], [first, second])
    current().add_steps([branch])
    joined.assign(results, keeps_limits=True)


def select(condition: bool | Array, a: Any, b: Any) -> Any:
    """`a if condition else b`, for values that are there already. Numbers need no branch."""
    form = None if isinstance(condition, bool) else join(form_of(a, 0), form_of(b, 0))
    if not isinstance(form, Scalar):
        return choose(condition, lambda: a, lambda: b)
    chosen = apply("where", condition, *Flattener(0).add(form, a).add(form, b).arrays)
    return Builder([chosen], keeps_limits=True).take(form)


def for_each_option(function: Callable[..., Any], *operands: Any) -> Any:
    """Calls the function with each Choice among the operands, or within their tuples and lists, resolved."""
    for k, operand in enumerate(operands):
        if isinstance(operand, Choice):
            (tag, first), *others = operand.options.items()
            rest = Choice(operand.tag, dict(others)) if len(others) > 1 else others[0][1] if others else first
            arms = [
                functools.partial(for_each_option, function, *operands[:k], each, *operands[k + 1 :])
                for each in (first, rest)
            ]
            return choose(operand.tag == tag if others else True, *arms)
    return function(*operands)
