"""The target `window`: jobs on the OpenGL widget's own context, where a crash or a hang would be the app's."""

import threading
from concurrent.futures import Future, InvalidStateError, wait
from contextlib import suppress

from msgspec.structs import replace

from gpudiag.model.job import Job, Outcome
from gpudiag.model.target import TargetInfo
from gpudiag.targets.target import Target
from gpudiag.ui.gl_view import GlView
from gpudiag.ui.tasks import on_window_thread

BUDGET_SECONDS = 0.04
_SECOND_TRY_SECONDS = 1.0
_UPLOADED_BYTES_A_SECOND = 300e6
TOO_SLOW = "This is a worker process's result: the job would have held up the window."
UNSAFE = "This is a worker process's result: the job was not safe to run in the window."


class WindowTarget:
    """Each job goes first to `scout`, a worker with the same renderer, and then to the widget if that went well.

    `run` waits for the window's thread, so that thread must never call it.
    """

    slots = 1

    def __init__(self, view: GlView, info: TargetInfo, scout: Target) -> None:
        self.info = info
        self._view, self._scout = view, scout
        self._one_at_a_time = threading.Lock()  # and so one job for each turn of the event loop
        self._closed: Future[Outcome] = Future()
        self._compiled: set[int] = set()
        self._lost = False

    def run(self, job: Job, timeout: float, slot: int = 0) -> Outcome:
        with self._one_at_a_time:
            sources = {hash(each.module) for each in job.passes}
            # A program that only the scout has kept would hide the time that the widget needs to compile it.
            rehearsal = job if sources <= self._compiled else replace(job, recompile=True)
            scouted, seconds = self._rehearse(rehearsal, timeout, 0)
            if scouted.status == "done" and BUDGET_SECONDS < seconds < _SECOND_TRY_SECONDS and self._scout.slots > 1:
                # The driver may now have the program in its cache on disk. Only another process can tell.
                scouted, seconds = self._rehearse(rehearsal, timeout, 1)
            if scouted.status in ("stopped", "rejected", "unsupported"):
                return scouted
            if scouted.status != "done" or self._lost:
                return replace(scouted, note=UNSAFE)
            if seconds > BUDGET_SECONDS:
                return replace(scouted, note=TOO_SLOW)
            self._compiled |= sources
            answer: Future[Outcome] = Future()
            on_window_thread(self._view, lambda: answer.set_result(self._run_here(job)))
            wait([answer, self._closed], return_when="FIRST_COMPLETED")
            return answer.result() if answer.done() else self._closed.result()

    def _rehearse(self, job: Job, timeout: float, slot: int) -> tuple[Outcome, float]:
        """With the time that it would take here. The worker's own clock leaves out the wait for its answer."""
        outcome = self._scout.run(job, timeout, slot)
        upload = sum(resource.size for resource in job.resources.values()) / _UPLOADED_BYTES_A_SECOND
        return outcome, upload + sum(each.compile_seconds + each.run_seconds for each in outcome.passes)

    def _run_here(self, job: Job) -> Outcome:
        if self._closed.done():
            return self._closed.result()
        try:
            outcome = self._view.run(job)
        except Exception as error:
            return Outcome("error", message=f"{type(error).__name__}: {error}")
        self._lost = outcome.status == "lost"
        return outcome

    def close(self) -> None:
        with suppress(InvalidStateError):  # closed already
            self._closed.set_result(Outcome("stopped", message="The run was cancelled."))
        self._scout.close()
