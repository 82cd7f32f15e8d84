"""Progress of long calls.

Work only says where it is: `task` names a stretch of it, `counted` a loop, and every call of
the core reports through `core_task`. That costs next to nothing unless a `show_progress` block is
open. Then a thread draws the open tasks on one line, so its clock also runs while NumPy is busy.
"""

import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from threading import Event, RLock, Thread
from time import monotonic
from typing import Any, TypeVar

from .parameters import flag, number

_Item = TypeVar("_Item")

_REDRAW_SECONDS = 0.2  # Often enough to look alive, and too seldom to slow the work.


@dataclass(eq=False)
class Task:
    """A stretch of work. `done` is its finished fraction, or 0 while that is unknown."""

    description: str
    display: "_Display | None"
    done: float = 0.0
    started: float = field(default_factory=monotonic)

    def __post_init__(self) -> None:
        if self.display:
            self.display.tasks.append(self)

    def close(self) -> None:
        if self.display:
            self.display.close(self)


class _Display:
    """One line on stderr for the open tasks, of which the outermost comes first."""

    def __init__(self, delay: float) -> None:
        from tqdm import tqdm  # Slow to import, and seldom needed.

        self.tasks: list[Task] = []
        self._tqdm = tqdm
        self._delay = delay
        self._bar: Any = None
        self._lock = RLock()  # Re-entrant, since a signal handler may run while it is held.
        self._stopped = Event()
        Thread(target=self._keep_drawing, name="kendall_ext progress", daemon=True).start()

    def _keep_drawing(self) -> None:
        while not self._stopped.wait(_REDRAW_SECONDS):
            with suppress(OSError):  # A closed pipe is no reason to disturb the work.
                self.draw()

    def draw(self) -> None:
        """The bar is that of the outermost task that knows its fraction."""
        with self._lock:
            tasks, now = list(self.tasks), monotonic()
            if not tasks or now - tasks[0].started < self._delay:
                return
            depth = next((i for i, task in enumerate(tasks) if task.done > 0), len(tasks) - 1)
            counted, inner = tasks[depth], tasks[depth + 1 :]
            clock = self._tqdm.format_interval(now - tasks[0].started)
            if counted.done > 0:
                left = (now - counted.started) * (1 - counted.done) / counted.done
                clock = f"{{percentage:3.0f}}%|{{bar}}| {clock}<{self._tqdm.format_interval(left)}"
            layout = f"{{desc}}: {clock}{{postfix}}"
            title = _names(tasks[: depth + 1]) or "Computing"
            if self._bar is None:
                self._bar = self._tqdm(
                    desc=title, total=1, bar_format="{desc}", leave=False, file=sys.stderr
                )
            detail = [_names(inner), *(f"{task.done:.0%}" for task in inner[-1:] if task.done > 0)]
            self._bar.n, self._bar.bar_format = counted.done, layout
            self._bar.set_description_str(title, refresh=False)
            self._bar.set_postfix_str(" ".join(filter(None, detail)))

    def finish(self) -> None:
        """Leaves the outermost task's full bar standing."""
        with self._lock:
            self.tasks[0].done = 1
            self.draw()
            self._bar.leave = True
            self.close(self.tasks[0])

    def erase(self) -> None:
        with self._lock:
            bar, self._bar = self._bar, None
            if bar is not None:
                bar.close()

    def close(self, task: Task) -> None:
        """Also closes the tasks within it, which an exception may have left open."""
        with self._lock:
            if task in self.tasks:
                del self.tasks[self.tasks.index(task) :]
            if not self.tasks:
                self.erase()

    def stop(self) -> None:
        self._stopped.set()
        with self._lock:
            self.tasks.clear()
            self.erase()


def _names(tasks: list[Task]) -> str:
    return ": ".join(task.description for task in tasks if task.description)


_display: ContextVar[_Display | None] = ContextVar("kendall_ext_progress", default=None)
_stop: ContextVar[Event | None] = ContextVar("kendall_ext_stop", default=None)


@contextmanager
def in_background(stop: Event) -> Iterator[None]:
    """For work on a thread that Ctrl-C does not reach. It shows nothing, and ends after `stop`."""
    tokens = _display.set(None), _stop.set(stop)
    try:
        yield
    finally:
        _display.reset(tokens[0])
        _stop.reset(tokens[1])


def _end_if_stopped() -> None:
    if (stop := _stop.get()) and stop.is_set():
        raise KeyboardInterrupt


@contextmanager
def show_progress(enabled: bool = True, *, delay: float = 1.0) -> Iterator[None]:
    """A ``with`` block in which long calls show their progress on stderr.

    It covers the calls of the thread that opens it. The line is erased when a call ends.

    Parameters
    ----------
    enabled : bool
        False shows nothing, even within another such block, but for ``verbose=True``.
    delay : float
        The seconds that a call must have taken before it is shown.
    """
    if not (delay := number(delay, "delay")) >= 0:
        raise ValueError(f"delay must be 0 or more seconds, got {delay}.")
    display = _Display(delay) if flag(enabled, "enabled") else None
    token = _display.set(display)
    try:
        yield
    finally:
        _display.reset(token)
        if display:
            display.stop()


@contextmanager
def task(description: str, verbose: bool | int = False) -> Iterator[Task]:
    """Names the work in a block, which may set the task's `done` as it goes.

    `verbose` shows it outside `show_progress` too, at once, and leaves its finished bar standing.
    """
    _end_if_stopped()
    if verbose and _display.get() is None:
        with show_progress(delay=0), task(description) as shown:
            yield shown
            if shown.display:
                shown.display.finish()
        return
    opened = Task(description, _display.get())
    try:
        yield opened
    finally:
        opened.close()


def counted(items: Collection[_Item], description: str = "") -> Iterator[_Item]:
    """The items, for a loop whose turns take about equally long."""
    if _display.get() is None:
        return iter(items)
    return _count(items, description)


def _count(items: Collection[_Item], description: str) -> Iterator[_Item]:
    with task(description) as loop:
        for done, item in enumerate(items):
            loop.done = done / len(items)
            yield item


def core_task() -> Task | None:
    """For the bindings, which open one when a call turns out to be long, and close it."""
    _end_if_stopped()
    display = _display.get()
    return Task("", display) if display else None


def erase_progress() -> None:
    """Clears the line for a message. It comes back at the next redraw."""
    if display := _display.get():
        display.erase()
