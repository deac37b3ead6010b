"""`for` and `while`. Each is made in the first of these ways that works.

1. A loop of plain Python, which makes no node, is simply run.
2. A very short one is written out, so that it fuses with what is around it.
3. It is compiled once, as a region.
4. If its body needs a value that only a region would hide, such as the index for a list, it is written out after all.
"""

from __future__ import annotations

import abc
import ast
import functools
import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from .._array import Array, Length, Number, apply, cast, is_constant
from .._tracing import CompileError, NotPlainPython, cannot_compile, current, holds_now
from .expressions import evaluate, test
from .frames import Frame
from .iteration import Loop
from .operations import as_bool, condition, iterate, special_method
from .regions import Path, choose, for_each_option
from .scopes import Exit, bound_names, own_nodes
from .sequences import ENDLESS, Producer, as_counted, begin
from .state import Cell
from .statements import NORMAL, Flow, assign, execute, fork, live_after, run_block

MOST_SHORT = 8  # The copies of a body that are made unasked, with those of the loops around it.
MOST_WRITTEN_OUT = 1000
GOES_ON = (Exit.NORMAL, Exit.CONTINUE)
Step = Callable[[Any], bool | Array]


class NeedsUnrolling(BaseException):
    """Gives up a region for a loop that is to be written out."""


@functools.lru_cache(maxsize=1024)
def _assignments_in(loop: ast.For | ast.While) -> tuple[list[str], list[str]]:
    """The names that its body assigns, and those of arrays that it changes and never replaces."""
    nodes = list(own_nodes(*loop.body))
    targets: list[ast.expr] = [each.target for each in nodes if isinstance(each, ast.AugAssign)]
    targets += [each.value for each in nodes if isinstance(each, ast.Subscript) and isinstance(each.ctx, ast.Store)]
    replaced = bound_names(*(each for each in nodes if isinstance(each, ast.Assign)))
    return sorted(bound_names(*loop.body)), sorted(
        {each.id for each in targets if isinstance(each, ast.Name)} - replaced
    )


class Looping(abc.ABC):
    def __init__(self, node: ast.For | ast.While, frame: Frame) -> None:
        self.node, self.frame = node, frame
        self.live = frame.scope.live_in_loop[node]

    @abc.abstractmethod
    def written_out(self) -> Flow:
        """Like `compiled`, it gives how the last iteration has ended."""

    @abc.abstractmethod
    def compiled(self, defers_errors: bool) -> Flow: ...

    def rehearsed(self) -> Flow | None:
        tracing = current()
        if tracing.is_rehearsal:
            return self.written_out()
        try:
            with Path() as path:
                tracing.is_rehearsal = True
                flow = self.written_out()
        except (NotPlainPython, Exception):  # noqa: BLE001 (an error comes again in the next attempt)
            return None
        finally:
            tracing.is_rehearsal = False
        path.commit()
        return flow

    def compiled_if_possible(self, can_write_out: bool) -> Flow:
        evaluator = current().evaluator
        try:
            with evaluator.offering_to_unroll(NeedsUnrolling if can_write_out else None):
                return self.compiled(defers_errors=False)
        except NeedsUnrolling:
            return self.written_out()
        except Exception as error:
            if can_write_out:
                try:
                    with Path() as path:
                        flow = self.written_out()
                    path.commit()
                except TooLong:
                    pass
                else:
                    return flow
            if isinstance(error, (CompileError, RecursionError)):
                raise
        return self.compiled(defers_errors=True)

    def in_turn(self, iterations: Iterable[Callable[[], Flow]]) -> Flow:
        flow = NORMAL
        for iteration in iterations:
            flow = fork(
                self.frame, self.live, flow.is_among(*GOES_ON), iteration, functools.partial(flow.without, *GOES_ON)
            )
            if flow.is_among(*GOES_ON) is False:
                break
        return flow

    def repeated(self, repeat: Callable[[Step], None], iteration: Callable[[Any], Flow], is_endless: bool) -> Flow:
        """`repeat` makes the loop. It is given a function of an iteration's index or item, which tells when to stop."""
        last, kinds = Cell(Exit.NORMAL.value), {Exit.NORMAL}

        def step(given: Any) -> bool | Array:
            flow = iteration(given)
            kinds.update(flow.kinds)
            self.frame.forget_all_but(live_after(flow, self.live))
            if Exit.RETURN in flow.kinds or self.node.orelse:
                current().assign(last, flow.code)
            goes_on = flow.is_among(*GOES_ON)
            return not goes_on if isinstance(goes_on, bool) else apply("logical_not", goes_on)

        repeat(step)
        if is_endless and not kinds <= set(GOES_ON):
            kinds.difference_update(GOES_ON)
        return Flow.of(*kinds, code=last.value) if Exit.RETURN in kinds or self.node.orelse else NORMAL

    def as_region(self, count: Length, iteration: Callable[[Number], Flow], defers_errors: bool) -> Flow:
        def repeat(step: Step) -> None:
            loop = Loop(count, step)
            loop.expect_changes(*self._likely_changes())
            loop.run(defers_errors)

        return self.repeated(repeat, iteration, is_constant(count, ENDLESS))

    def _likely_changes(self) -> tuple[list[Cell], list[Any]]:
        cells = self.frame.cells
        assigned, changed = _assignments_in(self.node)
        values = [cells[name].value for name in changed if name in cells]
        storages = [each.storage for each in values if type(each) is Array and not each.is_scalar]
        return [cells[name] for name in assigned if name in cells and name in self.live[Exit.NORMAL]], storages

    def finish(self, flow: Flow) -> Flow:
        """Runs the `else`, unless the loop was left."""

        def left() -> Flow:
            kinds = {Exit.RETURN if kind is Exit.RETURN else Exit.NORMAL for kind in flow.kinds.difference(skipped)}
            code = (flow.code == Exit.RETURN.value) * Exit.RETURN.value if len(kinds) > 1 else None
            return Flow.of(*kinds, code=code)

        skipped = GOES_ON if self.node.orelse else ()
        if not self.node.orelse:
            return left()
        otherwise = functools.partial(run_block, self.node.orelse, self.frame)
        return fork(self.frame, self.frame.scope.live_after[self.node], flow.is_among(*GOES_ON), otherwise, left)


class TooLong(CompileError):
    """A loop cannot be written out."""


class For(Looping):
    def __init__(self, node: ast.For, frame: Frame, items: Any) -> None:
        super().__init__(node, frame)
        self.target, self.items, self.counted = node.target, items, as_counted(items)

    def iteration(self, item: Callable[[], Any]) -> Flow:
        self.frame.at(self.node)
        assign(self.target, item(), self.frame)
        return run_block(self.node.body, self.frame)

    def written_out(self) -> Flow:
        items: Iterator[Callable[[], Any]]
        if self.counted is not None:
            items = (functools.partial(self.counted.at, k) for k in range(len(self.counted)))
        else:
            items = (itertools.repeat(each).__next__ for each in iterate(self.items))
        return self.in_turn(functools.partial(self.iteration, each) for each in self._limited(items))

    def _limited(self, items: Iterator[Any]) -> Iterator[Any]:
        yield from items if isinstance(self.items, (list, tuple, dict)) else itertools.islice(items, MOST_WRITTEN_OUT)
        if next(items, None) is not None:
            name = type(self.items).__name__
            raise TooLong(*cannot_compile(f"a loop over a {name} has more than {MOST_WRITTEN_OUT} iterations").args)

    def compiled(self, defers_errors: bool) -> Flow:
        assert self.counted is not None
        at = self.counted.at
        return self.as_region(self.counted.count, lambda k: self.iteration(lambda: at(k)), defers_errors)

    def _produced(self, step: Step) -> None:
        """The generator's own loops run this one's body."""
        location = current().location

        def take(item: Any) -> Any:
            theirs, current().location = current().location, location
            stops = step(item)
            current().location = theirs
            return as_bool(stops)

        self.items.each(take)

    def run(self) -> Flow:
        if isinstance(self.items, Producer):
            return self.repeated(self._produced, lambda item: self.iteration(lambda: item), is_endless=False)
        if self.counted is None:
            return self.written_out()
        tracing, length = current(), self.counted.length
        evaluator = tracing.evaluator
        if isinstance(length, int) and length <= MOST_WRITTEN_OUT:
            has_loops = any(isinstance(each, (ast.For, ast.While)) for each in own_nodes(*self.node.body))
            if length <= 1 or (length * evaluator.copies <= MOST_SHORT and not has_loops):
                with evaluator.copying(length):
                    return self.written_out()
            if (flow := self.rehearsed()) is not None:
                return flow
        can_write_out = _is_at_most(length, MOST_WRITTEN_OUT)
        # The step of a fold has no regions.
        return (
            self.written_out() if tracing.callback_depth and can_write_out else self.compiled_if_possible(can_write_out)
        )


def _is_at_most(length: Length, most: int) -> bool:
    """In the call that is being traced."""
    return length <= most if isinstance(length, int) else bool(holds_now(apply("less_equal", length, most)._node))


class While(Looping):
    def __init__(self, node: ast.While, frame: Frame) -> None:
        super().__init__(node, frame)
        self.test = node.test

    def holds(self) -> bool | Array:
        self.frame.at(self.node)
        return test(self.test, self.frame)

    def written_out(self) -> Flow:
        flow = NORMAL
        for _ in range(MOST_WRITTEN_OUT):
            holds = self.holds()
            if holds is False:
                return flow
            if holds is not True:
                break
            flow = run_block(self.node.body, self.frame)
            if flow.is_among(*GOES_ON) is False:
                return flow
            if flow.is_among(*GOES_ON) is not True:
                break
        raise TooLong(*cannot_compile("this loop cannot be written out").args)

    def compiled(self, defers_errors: bool) -> Flow:
        """The test is made before the loop, and then at the end of each iteration."""
        frame, ran_out = self.frame, Cell(True)

        def tested() -> Flow:
            holds = self.holds()
            if self.node.orelse:
                current().assign(ran_out, True)
            if isinstance(holds, bool):
                return NORMAL if holds else Flow.of(Exit.BREAK)
            code = Number.of(apply("where", holds, cast(Exit.NORMAL.value, np.int64), Exit.BREAK.value))
            return Flow.of(Exit.NORMAL, Exit.BREAK, code=code)

        def iteration(_: Number) -> Flow:
            flow = run_block(self.node.body, frame)
            if self.node.orelse:
                current().assign(ran_out, False)
            return fork(frame, self.live, flow.is_among(*GOES_ON), tested, functools.partial(flow.without, *GOES_ON))

        with Path() as path:
            holds = self.holds()
            count: Length = ENDLESS if holds is True else apply("multiply", cast(holds, np.int64), ENDLESS)
            flow = NORMAL if holds is False else self.as_region(count, iteration, defers_errors)
            if self.node.orelse and flow is not NORMAL:
                code = choose(condition(ran_out.value), lambda: Exit.NORMAL.value, lambda: flow.code)
                flow = Flow.of(*flow.kinds | {Exit.NORMAL}, code=code)
        path.commit()
        return flow

    def run(self) -> Flow:
        flow = self.rehearsed()
        return self.compiled_if_possible(can_write_out=True) if flow is None else flow


@execute.register
def _for(node: ast.For, frame: Frame) -> Flow:
    items = evaluate(node.iter, frame)
    flows = []

    def run(each: Any) -> Any:
        begin(each)
        method = special_method(each, "iter")
        loop = For(node, frame, method() if method else each)
        flows.append(loop.finish(loop.run()))
        return flows[-1].code

    code = for_each_option(run, items)
    return Flow.of(*frozenset().union(*(each.kinds for each in flows)), code=code)


@execute.register
def _while(node: ast.While, frame: Frame) -> Flow:
    loop = While(node, frame)
    return loop.finish(loop.run())
