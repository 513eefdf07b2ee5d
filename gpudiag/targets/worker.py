"""The process that a driver may crash: `python -m gpudiag.targets.worker API DEVICE`.

It answers first with a TargetInfo, or the reason that there is none, and then with an Outcome for each Job.
"""

import os
import sys
import traceback
from contextlib import suppress
from importlib import import_module

import msgspec

from gpudiag.errors import Unavailable
from gpudiag.targets.job import Job, Outcome
from gpudiag.targets.target import Backend
from gpudiag.targets.wire import receive, send

_BACKENDS = {"gl": "gl", "gles": "gl", "vulkan": "vulkan"}


def _run(backend: Backend, job: Job) -> Outcome:
    try:
        return backend.run(job)
    except Exception as error:
        traceback.print_exc()
        return Outcome("error", message=f"{type(error).__name__}: {error}")


def serve(api: str, device: int) -> None:
    # Drivers print to standard output, so replies get a descriptor of their own.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    try:
        backend: Backend = import_module(f"gpudiag.targets.{_BACKENDS[api]}").open_backend(api, device)
    except Unavailable as reason:
        send(replies, str(reason))
        return
    send(replies, backend.info)
    while True:
        send(replies, _run(backend, msgspec.msgpack.decode(receive(sys.stdin.buffer), type=Job)))


if __name__ == "__main__":
    with suppress(EOFError, BrokenPipeError):
        serve(sys.argv[1], int(sys.argv[2]))
    os._exit(0)  # some drivers crash or stall while they shut down
