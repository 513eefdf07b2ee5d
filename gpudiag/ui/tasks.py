"""Slow work goes to a thread, and its result comes back to the window's."""

import logging
import threading
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from PySide6.QtCore import QObject, Qt, Signal
from shiboken6 import isValid

from gpudiag.errors import BadInput, Unavailable

_Result = TypeVar("_Result")
_THREAD_NAME = "window task"

log = logging.getLogger(__name__)


class _Relay(QObject):
    posted = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.posted.connect(self._call, Qt.ConnectionType.QueuedConnection)

    def _call(self, action: Callable[[], object]) -> None:
        action()


_relay = _Relay()


def on_window_thread(owner: QObject, action: Callable[[], object]) -> None:
    """Any thread may ask. Nothing happens if `owner` is gone by then."""
    if isValid(_relay):  # it is gone while Python exits
        _relay.posted.emit(lambda: isValid(owner) and action())


def in_background(
    owner: QObject,
    work: Callable[[], _Result],
    on_done: Callable[[_Result], object] = lambda result: None,
    on_failure: Callable[[str], object] = lambda message: None,
) -> None:
    def run() -> None:
        try:
            reply = partial(on_done, work())
        except (BadInput, Unavailable, OSError) as problem:
            reply = partial(on_failure, str(problem))
        except Exception as bug:
            log.exception("Work in the background failed")
            reply = partial(on_failure, f"This is a bug in gpudiag: {type(bug).__name__}: {bug}")
        on_window_thread(owner, reply)

    threading.Thread(target=run, name=_THREAD_NAME, daemon=True).start()


def busy() -> bool:
    return any(thread.name == _THREAD_NAME for thread in threading.enumerate())
