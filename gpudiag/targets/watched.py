"""A target whose driver lives in worker processes, with the watchdog on this side."""

import logging
import os
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

import msgspec

from gpudiag.errors import Unavailable
from gpudiag.memory import tune_memory
from gpudiag.model.job import Job, Outcome
from gpudiag.model.target import TargetInfo
from gpudiag.targets.endings import OWN_FAILURE, WITHOUT_DISK_CACHE, Ending
from gpudiag.targets.wire import OPEN_SECONDS, receive, send

_WATCH_SECONDS = 0.1
_MOST_SLOTS = 4
_MOST_RESETS = 2  # repeated GPU resets take the whole machine down

_log = logging.getLogger(__name__)

if sys.platform == "win32":
    # Not the window's pythonw.exe: the worker's hidden console keeps Ctrl+C away, and glslang from flashing its own.
    _PYTHON = str(Path(sys.executable).with_name("python.exe"))
    _DETACHED = {"creationflags": subprocess.CREATE_NO_WINDOW}
else:
    _PYTHON = sys.executable
    # In a group of its own, Ctrl+C does not reach the worker, where it would look like a crash.
    _DETACHED = {"process_group": 0}


class _Worker:
    def __init__(self, api: str, device: int, variables: dict[str, str]) -> None:
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self._process: subprocess.Popen[bytes] = subprocess.Popen(  # type: ignore[call-overload]
            [_PYTHON, "-P", "-m", "gpudiag.targets.worker", api, str(device)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env=os.environ | variables,
            **_DETACHED,
        )
        self._seconds_left: float | None = None
        self._logged_before = 0  # bytes, when the latest job began
        self._deciding = threading.Lock()  # once `ask` has returned, `timed_out` is final
        self.timed_out = False
        threading.Thread(target=self._watch, name="watchdog", daemon=True).start()

    def _watch(self) -> None:
        """It counts its own naps, not the clock: the time that gpudiag was suspended is not the driver's."""
        while self._process.poll() is None:
            time.sleep(_WATCH_SECONDS)
            with self._deciding:
                if self._seconds_left is None:
                    continue
                if self._seconds_left <= 0:
                    self.timed_out = True
                    self._process.kill()
                self._seconds_left -= _WATCH_SECONDS

    def ask(self, job: Job | None, timeout: float) -> bytes | None:
        """The next reply, or None if the process died or was killed for its silence."""
        assert self._process.stdin and self._process.stdout
        self._seconds_left = timeout
        self._logged_before = os.fstat(self._log.fileno()).st_size if job else 0
        try:
            if job:
                send(self._process.stdin, (job, timeout))
            return receive(self._process.stdout)
        except (EOFError, OSError):
            return None
        finally:
            with self._deciding:
                self._seconds_left = None

    def kill(self) -> None:
        self._process.kill()

    def end(self, dying: bool = False) -> Ending:
        """Frees the process, and says how it ended."""
        assert self._process.stdin and self._process.stdout
        with suppress(subprocess.TimeoutExpired):  # one that is dying has closed its pipes before it has a status
            self._process.wait(dying * 2)
        self.kill()
        with suppress(subprocess.TimeoutExpired):  # a process stuck inside a kernel driver cannot be killed
            self._process.wait(2)
        with suppress(OSError):
            self._process.stdin.close()
        self._process.stdout.close()
        with self._log:
            self._log.seek(max(self._logged_before, self._log.seek(0, os.SEEK_END) - 2000))
            last_words = self._log.read().decode(errors="replace").strip()
        return Ending(self._process.returncode or 0, last_words)


class WatchedTarget:
    def __init__(self, api: str, device: int = 0) -> None:
        """Raises Unavailable."""
        tune_memory()
        self._api, self._device = api, device
        self.slots = min(_MOST_SLOTS, os.cpu_count() or 1)
        self._locks = [threading.Lock() for _ in range(self.slots)]
        self._workers: dict[int, _Worker] = {}
        self._variables: dict[str, str] = {}
        self._resets = 0
        self._stopped = ""
        self.info = self._start(0)

    def _start(self, slot: int) -> TargetInfo:
        variables = self._variables
        try:
            worker = self._workers[slot] = _Worker(self._api, self._device, variables)
        except OSError as problem:
            raise Unavailable(f"This machine could not start a process for the driver: {problem.strerror}.") from None
        reply = worker.ask(None, OPEN_SECONDS)
        greeting = msgspec.msgpack.decode(reply, type=TargetInfo | str) if reply else None
        if isinstance(greeting, TargetInfo):
            if not slot:
                _log.info("Opened %s: %r, %r", greeting.id, greeting.renderer, greeting.driver)
            return greeting
        ending = self._workers.pop(slot).end(dying=not reply)
        if ending.may_be_full_disk and not variables:
            self._variables = WITHOUT_DISK_CACHE
            return self._start(slot)
        died = f"{ending.machines_trouble or 'The driver died while starting'} {ending}"
        reason = greeting or ("The driver hung while starting." if worker.timed_out else died)
        _log.info("Could not open %s:%d: %r", self._api, self._device, reason)
        raise Unavailable(reason)

    def run(self, job: Job, timeout: float, slot: int = 0) -> Outcome:
        with self._locks[slot]:
            outcome = self._ask(slot, job, timeout)
            if outcome.status in ("crashed", "hung", "lost", "error"):
                _log.warning("A job on %s ended as %s: %r", self.info.id, outcome.status, outcome.message)
            if outcome.status == "lost":
                self.count_resets(1)
            return outcome

    def count_resets(self, count: int) -> None:
        self._resets += count
        if self._resets >= _MOST_RESETS:
            self._stopped = "The GPU was reset twice, so testing stopped to protect the machine."

    def _ask(self, slot: int, job: Job, timeout: float, again: bool = False) -> Outcome:
        if slot not in self._workers and not self._stopped:
            try:
                self._start(slot)
            except Unavailable as reason:
                self._stopped = self._stopped or f"The driver would not start again. {reason}"
        if self._stopped:
            return Outcome("stopped", message=self._stopped)
        worker = self._workers[slot]
        if reply := worker.ask(job, timeout):
            outcome = msgspec.msgpack.decode(reply, type=Outcome)
            # A worker that was killed just as it answered must not make the next job look hung.
            if outcome.status == "lost" or worker.timed_out:
                self._workers.pop(slot).end()
            return outcome
        ending = self._workers.pop(slot).end(dying=True)
        if self._stopped:
            return Outcome("stopped", message=self._stopped)
        if worker.timed_out:
            return Outcome("hung", message=f"The driver did not answer within {timeout:g} seconds.")
        if ending.code == OWN_FAILURE:
            return Outcome("error", message=f"gpudiag's worker failed {ending}")
        if not again and (ending.may_be_full_disk or ending.machines_trouble):
            _log.warning("A worker on %s ended, and its job is tried again: %s", self.info.id, ending)
            self._variables = WITHOUT_DISK_CACHE if ending.may_be_full_disk else self._variables
            return self._ask(slot, job, timeout, again=True)
        if ending.machines_trouble:
            return Outcome("stopped", message=f"{ending.machines_trouble} It happened twice {ending}")
        return Outcome("crashed", message=f"The driver crashed {ending}")

    def close(self) -> None:
        """Jobs under way come back at once as `stopped`."""
        self._stopped = self._stopped or "The run was cancelled."
        for worker in list(self._workers.values()):
            worker.kill()
        for slot, lock in enumerate(self._locks):
            with lock:
                if slot in self._workers:
                    self._workers.pop(slot).end()
