"""The process that a driver may crash: `python -m gpudiag.targets.worker API DEVICE`.

It answers first with a TargetInfo, or the reason that there is none, and then with an Outcome for each Job and
its time limit.
"""

import ctypes
import faulthandler
import os
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module

import msgspec

from gpudiag.errors import Unavailable
from gpudiag.memory import tune_memory
from gpudiag.model.job import Job, Outcome
from gpudiag.targets.endings import OWN_FAILURE
from gpudiag.targets.registry import BACK_ENDS
from gpudiag.targets.target import Backend
from gpudiag.targets.wire import OPEN_SECONDS, receive, send

_NO_ERROR_DIALOGS = 0x0001 | 0x0002  # SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX
_GRACE_SECONDS = 5  # so that a living parent's watchdog always comes first
_LONGEST_SECONDS = 86_400  # faulthandler refuses limits near infinity


@contextmanager
def _dying_after(seconds: float) -> Iterator[None]:
    """A killed parent leaves nobody to end a hung driver. faulthandler's timer works while the driver holds the GIL."""
    faulthandler.dump_traceback_later(min(seconds, _LONGEST_SECONDS) + _GRACE_SECONDS, exit=True)
    try:
        yield
    finally:
        faulthandler.cancel_dump_traceback_later()


def _run(backend: Backend, job: Job) -> Outcome:
    try:
        return backend.run(job)
    except Exception as error:
        traceback.print_exc()
        return Outcome("error", message=f"{type(error).__name__}: {error}")


def serve(api: str, device: int) -> None:
    tune_memory()
    # Drivers print to standard output, so replies get a descriptor of their own.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    if sys.platform == "win32":
        ctypes.windll.kernel32.SetErrorMode(_NO_ERROR_DIALOGS)  # behind a dialog, a crash looks like a hang
    try:
        with _dying_after(OPEN_SECONDS):
            backend: Backend = import_module(BACK_ENDS[api].module).open_backend(api, device)
    except Unavailable as reason:
        send(replies, str(reason))
        return
    send(replies, backend.info)
    while True:
        job, timeout = msgspec.msgpack.decode(receive(sys.stdin.buffer), type=tuple[Job, float])
        with _dying_after(timeout):
            outcome = _run(backend, job)
        send(replies, outcome)


if __name__ == "__main__":
    try:
        with suppress(EOFError, BrokenPipeError):
            serve(sys.argv[1], int(sys.argv[2]))
    except Exception:
        traceback.print_exc()
        os._exit(OWN_FAILURE)
    os._exit(0)  # some drivers crash or stall while they shut down
