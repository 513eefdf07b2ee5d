"""Ctrl+C, or a request to terminate, ends a run early and keeps its results so far."""

import signal
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait

from gpudiag.session import Run
from gpudiag.targets.discovery import Found


def run_interruptibly(work: Callable[[threading.Event], Run], found: Found) -> tuple[Run, bool]:
    """Closes the targets, and says whether the run was cut short."""
    cancel = threading.Event()
    terminate = signal.signal(signal.SIGTERM, signal.default_int_handler)
    with ThreadPoolExecutor() as pool:
        running = pool.submit(work, cancel)
        try:
            while not wait([running], 0.25).done:  # Windows interrupts no endless wait
                pass
        except KeyboardInterrupt:
            cancel.set()
        finally:
            signal.signal(signal.SIGTERM, terminate)
            found.close()
        return running.result(), cancel.is_set()
