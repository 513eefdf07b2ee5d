"""A queue of slow work in which a newer request replaces an older one."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Signal

from gpudiag.ui.tasks import in_background


@dataclass(frozen=True, eq=False)
class _Task:
    tag: str
    work: Callable[[], Any]
    done: Callable[[Any], object]


class Background(QObject):
    """Runs one task at a time. A task replaces any earlier one with its tag: queued, that one never runs; running, its
    result is dropped."""

    failed = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._wanted: dict[str, _Task] = {}
        self._running = False

    @property
    def busy(self) -> bool:
        return bool(self._wanted)

    def start(self, tag: str, work: Callable[[], Any], done: Callable[[Any], object]) -> None:
        """`done` gets the result, on the window's thread."""
        self._wanted[tag] = _Task(tag, work, done)
        self._next()

    def drop(self, *tags: str) -> None:
        """With no tag, everything."""
        for tag in tags or list(self._wanted):
            self._wanted.pop(tag, None)

    def _next(self) -> None:
        if self._wanted and not self._running:
            self._running, task = True, next(iter(self._wanted.values()))
            in_background(
                self, task.work, partial(self._end, task, task.done), partial(self._end, task, self.failed.emit)
            )

    def _end(self, task: _Task, deliver: Callable[[Any], object], result: object) -> None:
        self._running = False
        wanted = self._wanted.get(task.tag) is task
        if wanted:
            del self._wanted[task.tag]
        self._next()
        if wanted:
            deliver(result)
