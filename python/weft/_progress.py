"""Progress bars in a notebook.

Work only notes that it is under way, which takes well under a microsecond. A thread looks at those notes a few times a
second, and draws the ones that have lasted. A cell has one display for all its bars, which is emptied when they end.
"""

from __future__ import annotations

import contextvars
import functools
import os
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sized
from typing import Any, TypeVar, cast

from ._display import escaped

Item = TypeVar("Item")
Steps = Callable[[], tuple[int, int]]  # Asks a compiled run for its steps so far, and their number or 0.
Function = TypeVar("Function", bound=Callable[..., Any])

# In seconds: how long work lasts before it gets a bar, and the time from one drawing to the next.
DELAY = 1.0
INTERVAL = 0.25


class Task:
    """The outermost piece of work of one thread."""

    label: str
    started: float
    context: contextvars.Context  # The kernel tells by it which cell an output belongs to.
    done, total, unit = 0, 0, ""  # A total of 0 is not known.
    counted_from = advanced = 0.0  # When the counting of that unit began, and when it last went on.
    steps: Steps | None
    is_drawn = False

    def catch_up(self) -> None:
        done, total = self.steps() if self.steps else (0, 0)
        if done > 0 and done != self.done:
            self.done, self.total, self.unit = done, total, "steps"
            self.counted_from, self.advanced = self.started, time.monotonic()

    def text(self) -> str:
        parts = [f"{_clock(time.monotonic() - self.started)} so far"]
        if self.unit:
            parts.insert(0, f"{self.done:,}{f' of {self.total:,}' if self.total else ''} {self.unit}")
        if 0 < self.done <= self.total:
            left = (self.advanced - self.counted_from) * (self.total - self.done) / self.done
            parts.append(f"{_clock(left)} left")
        return f"{self.label}: {', '.join(parts)}"

    def html(self) -> str:
        """A bar without a value moves to and fro."""
        share = f' value="{self.done}" max="{self.total}"' if self.total else ""
        bar = f'<progress{share} style="width:16em;vertical-align:middle;margin-right:.8em"></progress>'
        return f"<div>{bar}{escaped(self.text())}</div>"


def _clock(seconds: float) -> str:
    return "{}:{:02}".format(*divmod(round(seconds), 60))


class Bars:
    def __init__(self) -> None:
        self.is_wanted = True
        self.start_afresh()

    def start_afresh(self) -> None:
        self.tasks: dict[int, Task] = {}  # By thread.
        self._lock = threading.Lock()
        self._shell: Any = None
        self._display: tuple[int, str] | None = None  # Its cell's number, and its id.

    def are_seen(self) -> bool:
        """Whether this is a notebook's kernel. The first time that it is, the drawing thread starts."""
        if self._shell is None and "ipykernel" in sys.modules and "IPython" in sys.modules:
            shell = sys.modules["IPython"].get_ipython()
            with self._lock:
                if self._shell is None and hasattr(shell, "kernel"):
                    self._shell = shell
                    threading.Thread(target=self._keep_drawing, name="weft progress", daemon=True).start()
        return self._shell is not None

    def follow(self, label: str, steps: Steps | None, work: Callable[..., Item], *args: Any) -> Item:
        """It is no context manager, since Ctrl-C could skip the exit of one and leave a bar that never ends."""
        tasks, thread = self.tasks, threading.get_ident()
        if thread in tasks:
            return work(*args)
        task = Task()
        task.label, task.started, task.context = label, time.monotonic(), contextvars.copy_context()
        task.steps = steps
        try:
            tasks[thread] = task
            return work(*args)
        finally:
            del tasks[thread]
            if task.is_drawn:
                self._draw()

    def _keep_drawing(self) -> None:
        while True:
            time.sleep(INTERVAL)
            due = [each for each in self.tasks.copy().values() if time.monotonic() - each.started >= DELAY]
            if due and self.is_wanted:
                for each in due:
                    each.catch_up()
                    each.is_drawn = True
                due[0].context.run(self._draw)

    def _draw(self) -> None:
        """A task that ends meanwhile is either left out here, or finds that it is drawn and comes here after."""
        with self._lock:
            drawn = [each for each in self.tasks.copy().values() if each.is_drawn]
            cell = self._shell.execution_count
            if self._display is not None and (self._display[0] == cell or not drawn):
                self._publish(drawn, self._display[1], is_update=True)
            elif drawn:
                if self._display is not None:
                    self._publish([], self._display[1], is_update=True)
                self._display = cell, os.urandom(16).hex()
                self._publish(drawn, self._display[1], is_update=False)

    def _publish(self, tasks: list[Task], display: str, is_update: bool) -> None:
        data = {"text/plain": "\n".join(map(Task.text, tasks)), "text/html": "".join(map(Task.html, tasks))}
        self._shell.display_pub.publish(data, transient={"display_id": display}, update=is_update)


BARS = Bars()


def _forget_after_fork() -> None:
    """A child shares its parent's connection to the notebook, and leaves the drawing to it."""
    BARS.is_wanted = False
    BARS.start_afresh()


os.register_at_fork(after_in_child=_forget_after_fork)


def show_progress(is_wanted: bool = True) -> None:
    """Turns on or off the bar that a notebook shows for work that lasts over a second. It is on at first."""
    BARS.is_wanted = is_wanted


def followed(label: str, work: Function, steps: Steps | None = None) -> Function:
    """`work`, which takes no keywords, with a bar. Outside a notebook it is `work` itself, and so costs nothing."""
    if not BARS.are_seen():
        return work
    if steps:
        steps()  # Runs count only once they have been asked.
    return cast(Function, functools.partial(BARS.follow, label, steps, work))


def with_bar(label: str) -> Callable[[Function], Function]:
    """A decorator for a function that may take long. It may call `advance` or `counting`."""

    def decorate(function: Function) -> Function:
        @functools.wraps(function)
        def wrapper(*args: Any, **keywords: Any) -> Any:
            return followed(label, functools.partial(function, *args, **keywords))()

        return cast(Function, wrapper)

    return decorate


def advance(done: int, total: int, unit: str) -> None:
    """Tells this thread's bar, if it has one, how far the work is. `total` is 0 if it is not known."""
    if (task := BARS.tasks.get(threading.get_ident())) is not None:
        if unit != task.unit:
            task.counted_from = task.advanced or task.started
        task.done, task.total, task.unit, task.advanced = done, total, unit, time.monotonic()


def counting(items: Iterable[Item], unit: str) -> Iterator[Item]:
    """The same items. The bar advances as each is finished with."""
    total = len(items) if isinstance(items, Sized) else 0
    for done, item in enumerate(items, 1):
        yield item
        advance(done, total, unit)
