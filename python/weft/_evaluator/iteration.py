"""A loop as a region. Its body is evaluated again until the forms of all that it changes have settled."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable

import numpy as np

from .. import _core
from .._array import LENGTHS, Array, Length, Number, apply, cast, strong, unwrapped
from .._broadcasting import take_as_equal
from .._storage import Storage
from .._tracing import Slot, cannot_compile, current, decide
from .._windows import plus, times
from .forms import Constant, Either, Flattener, Form, Growing, Scalar, as_rows, form_of, tags_of
from .lists import innermost_loop, with_room
from .regions import Joined, Path, PathEnds, State, check_depth, form_in, storages_in
from .state import Absent, Cell, Choice, Contents, heap

MOST_PASSES = 20


class Loop:
    """`body(index)` gives whether to stop, and is evaluated once for each pass."""

    def __init__(self, count: Length, body: Callable[[Number], bool | Array]) -> None:
        self._count, self._body = count, body
        self._joined = Joined()
        self._free: dict[int, int] = {}  # By each carried array's number, a bit for each axis whose extent changes.
        self._appends: dict[int, float] = {}  # For the lists that can be given their room beforehand.

    def expect_changes(self, cells: Iterable[Cell], storages: Iterable[Storage]) -> None:
        """Spares a pass, and many in a nest of loops. The cells are those that the body seems to assign."""
        for cell in cells:
            form = form_of(cell.value, current().clock + 1)
            if isinstance(form, Constant) and form.looser and isinstance(form.looser[0], Scalar):
                self._joined.forms[cell] = form.looser[0]
        self._joined.storages = dict.fromkeys(storages)

    def run(self, defers_errors: bool) -> None:
        check_depth()
        for _ in range(MOST_PASSES):
            with Path() as attempt:
                is_done = self._pass(defers_errors)
            if is_done:
                return attempt.commit()
        raise cannot_compile("a variable of this loop is of another kind after each iteration")

    def _reserve(self) -> set[int]:
        lists = [
            (slot.container, form)
            for slot, form in self._joined.forms.items()
            if isinstance(slot, Contents) and isinstance(form, Growing) and id(slot.container) in self._appends
        ]
        for items, form in lists:
            heap().will_change(items)
            rows, added = as_rows(items, form.item), times(self._count, int(self._appends[id(items)]))
            items[:] = [with_room(rows, plus(rows.length, added))]
        return {id(items) for items, _ in lists}

    def _pass(self, defers_errors: bool) -> bool:
        joined, reserved = self._joined, self._reserve()
        entry = joined.flatten(current().clock + 1)
        joined.add_relations([entry])
        joined.relations = {key: is_sure and not key[2] for key, is_sure in joined.relations.items()}  # Few stay so.
        initial = joined.nodes(entry)
        loop = _core.Loop(unwrapped(self._count), initial, [self._free.get(k, 0) for k in range(len(initial))])
        carried, index, stop = loop.carried(), loop.index(), Cell(False)
        with Path(index) as path:
            path.region.is_compiled, path.region.reserved = True, reserved
            joined.assign(carried, keeps_limits=False)

            def body() -> None:
                stop.value = self._body(Number.of(Array(index), LENGTHS))

            _follow(path, body, defers_errors)
        if path.has_ended:
            return self._close(loop.close(path.region.steps, cast(True, bool)._node, carried), {})
        if not self._settle(path, entry, stop.value is False):
            return False
        with path:
            following, tags = joined.nodes(self._end), self._tags(path.region.opened)
            is_settled = self._settle_extents(carried, following)
            stops = cast(stop.value, bool)._node
        return is_settled and self._close(loop.close(path.region.steps, stops, following), tags)

    def _settle(self, path: Path, entry: State, runs_out: bool) -> bool:
        """Takes in what the pass has changed, and gives whether it had foreseen all that."""
        joined, opened = self._joined, path.region.opened
        forms, relations, traits = dict(joined.forms), dict(joined.relations), set(joined.traits)
        slots = [each for each in path.slots if not isinstance(each, Storage)]
        joined.add_forms([each for each in slots if each not in forms], opened)
        with path:
            joined.add_forms(slots, opened)
        # A slot that has no parts, such as one that is dead at the end, need not have been foreseen.
        is_foreseen = all(forms.get(slot, _unchanged(slot, opened)) == form for slot, form in joined.forms.items())
        appends = {key: n for key, n in path.region.appends.items() if runs_out and n < math.inf}
        grown = {
            id(slot.container)
            for slot, form in joined.forms.items()
            if isinstance(slot, Contents) and isinstance(form, Growing)
        }
        appends = {key: n for key, n in appends.items() if key in grown}
        is_foreseen, self._appends = is_foreseen and appends == self._appends, appends
        if grown:
            current().evaluator.note_growth()
        if not is_foreseen:
            self._joined = Joined(joined.forms, storages=storages_in(path.slots))
            self._free = {}
            return False
        for slot in joined.forms.keys() - forms.keys():
            del joined.forms[slot]
        with path:
            self._end = joined.flatten(opened)
        joined.add_relations([entry, self._end])
        unforeseen = storages_in(path.slots).keys() - joined.storages.keys()
        joined.storages.update(storages_in(path.slots))
        if unforeseen or (relations, traits) != (joined.relations, joined.traits):
            self._free = {}
            return False
        return True

    def _settle_extents(self, carried: list[_core.Node], following: list[_core.Node]) -> bool:
        before = dict(self._free)
        for k, (old, new) in enumerate(zip(carried, following, strict=True)):
            for axis, lengths in enumerate(zip(Array(old).shape, Array(new).shape)):
                if not take_as_equal(*lengths):
                    self._free[k] = self._free.get(k, 0) | 1 << axis
        return self._free == before

    def _tags(self, opened: int) -> dict[Slot, set[int]]:
        """The options that each Choice can have after an iteration."""
        either = {slot: form for slot, form in self._joined.forms.items() if isinstance(form, Either)}
        return {slot: set(tags_of(form, slot.value, opened).values()) for slot, form in either.items()}

    def _close(self, nodes: list[_core.Node], tags: dict[Slot, set[int]]) -> bool:
        tracing = current()
        tracing.add_steps(nodes[:1])
        self._joined.assign(nodes[1:], keeps_limits=False)
        for slot, possible in tags.items():
            is_narrower = 0 < len(possible) < len(slot.value.options)
            if is_narrower and decide(apply("greater", strong(self._count), 0)._node, "a loop runs at all"):
                options = {tag: slot.value.options[tag] for tag in sorted(possible)}
                slot.value = Choice(slot.value.tag, options) if len(options) > 1 else options.popitem()[1]
        innermost_loop().appends.update(
            {id(slot.container): math.inf for slot in self._joined.forms if isinstance(slot, Contents)}
        )
        return True


def _unchanged(slot: Slot, opened: int) -> Form | None:
    """The form of a slot that a loop leaves as it is, or else one that no form equals."""
    form = form_in(slot, opened)
    return form if not Flattener(opened).add(form, Absent.DEAD).arrays else Scalar(np.dtype(object), False)


def _follow(path: Path, body: Callable[[], None], defers_errors: bool) -> None:
    if defers_errors:
        return path.follow(body)
    try:
        body()
    except PathEnds:
        path.has_ended = True
