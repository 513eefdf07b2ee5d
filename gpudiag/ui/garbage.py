"""Python collects cycles on whichever thread allocates, but a widget may only be destroyed on the window's."""

import gc

from PySide6.QtCore import QObject, QTimer

from gpudiag.ui import tasks

_TICK_MS = 250
_TICKS_PER_FULL_COLLECTION = 120


def collect_on_this_thread(parent: QObject) -> None:
    gc.disable()
    ticks = 0

    def collect() -> None:
        nonlocal ticks
        # A full collection walks every object, so it waits for a quiet spell.
        ticks = 0 if tasks.busy() else ticks + 1
        if ticks >= _TICKS_PER_FULL_COLLECTION:
            ticks = 0
            gc.collect()
        elif gc.get_count()[0]:
            gc.collect(1)

    timer = QTimer(parent, interval=_TICK_MS)
    timer.timeout.connect(collect)
    timer.start()
