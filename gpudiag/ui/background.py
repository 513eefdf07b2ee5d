"""Slow work in which a newer request replaces an older one."""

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
    """Runs one task at a time for each tag. A task replaces any earlier one with its tag: queued, that one never runs;
    running, its result is dropped."""

    failed = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._wanted: dict[str, _Task] = {}
        self._running: set[str] = set()

    @property
    def busy(self) -> bool:
        return bool(self._wanted)

    def start(self, tag: str, work: Callable[[], Any], done: Callable[[Any], object]) -> None:
        """`done` gets the result, on the window's thread."""
        self._wanted[tag] = _Task(tag, work, done)
        self._next(tag)

    def drop(self, *tags: str) -> None:
        """With no tag, everything."""
        for tag in tags or list(self._wanted):
            self._wanted.pop(tag, None)

    def _next(self, tag: str) -> None:
        if tag not in self._running and (task := self._wanted.get(tag)):
            self._running.add(tag)
            in_background(
                self, task.work, partial(self._end, task, task.done), partial(self._end, task, self.failed.emit)
            )

    def _end(self, task: _Task, deliver: Callable[[Any], object], result: object) -> None:
        self._running.remove(task.tag)
        wanted = self._wanted.get(task.tag) is task
        if wanted:
            del self._wanted[task.tag]
        self._next(task.tag)
        if wanted:
            deliver(result)
