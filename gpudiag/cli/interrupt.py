"""Ctrl+C, or a request to terminate, ends a run early and keeps its results so far."""

import signal
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait

from gpudiag.session import Run
from gpudiag.targets.discovery import Found

_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def run_interruptibly(work: Callable[[threading.Event], Run], found: Found) -> tuple[Run, bool]:
    """Closes the targets, and says whether the run was cut short.

    A repeated signal changes nothing: people press Ctrl+C twice, and `timeout` sends each signal twice.
    """
    cancel, signals = threading.Event(), []
    handlers = {each: signal.signal(each, lambda number, _: signals.append(number)) for each in _SIGNALS}
    try:
        with ThreadPoolExecutor() as pool:
            running = pool.submit(work, cancel)
            while not signals and not wait([running], 0.1).done:
                pass
            if not running.done():
                cancel.set()
            found.close()
            return running.result(), cancel.is_set()
    finally:
        for each, handler in handlers.items():
            signal.signal(each, handler)
