"""The target `webgl`: the user's own browser runs the jobs, and Python judges what it returns."""

import os
import queue
import subprocess
import sys
import threading
import time

import msgspec

from gpudiag.errors import Unavailable
from gpudiag.model.job import Job, Outcome
from gpudiag.model.target import TargetInfo
from gpudiag.targets.browser.messages import Description, JobPacker, read_outcome, reply_bytes, target_info
from gpudiag.targets.browser.server import PageServer, Tab, TabGone
from gpudiag.targets.browser.wait import BrowserWait

_MOST_LOSSES = 2
_MOST_TEXT_BYTES = 1 << 20
_POLL_SECONDS = 0.05
_ASLEEP = "The browser tab stopped taking jobs. Keep it in view, so that it is not put to sleep."


class BrowserTarget:
    slots = 2  # the page takes one job at a time, but one case is judged while the next one runs

    def __init__(self, wait: BrowserWait) -> None:
        """Returns once a browser has answered. Raises Unavailable."""
        try:
            self._server = PageServer()
        except OSError as error:
            raise Unavailable(f"gpudiag may not listen on 127.0.0.1 ({error.strerror}).") from None
        self._tab: Tab | None = None
        self._turn = threading.Lock()
        self._packer = JobPacker()
        self._progress = (0, 0)
        self._losses = 0
        self._ending = ""
        try:
            wait.on_address(self._server.address)
            if wait.launch and os.environ.get("BROWSER", "").lower() != "none":
                threading.Thread(target=_launch, args=[self._server.address], name="browser", daemon=True).start()
            self.info = self._await_page(wait)
        except BaseException as problem:
            self._end(str(problem) if isinstance(problem, Unavailable) else "")
            self.close()
            raise

    def _await_page(self, wait: BrowserWait) -> TargetInfo:
        deadline = time.monotonic() + wait.seconds
        while not wait.cancel.is_set():
            if time.monotonic() > deadline:
                raise Unavailable(f"No browser opened the address within {wait.seconds:g} seconds.")
            try:
                self._tab = self._tab or self._server.first_tab.get(timeout=_POLL_SECONDS)
                greeting = self._tab.receive(_MOST_TEXT_BYTES, 1)
                page = msgspec.json.decode(greeting, type=Description | str)
            except (queue.Empty, TimeoutError):
                continue
            except (TabGone, msgspec.DecodeError) as problem:
                raise Unavailable(f"The browser did not describe its GPU. {problem}") from None
            if isinstance(page, str):
                raise Unavailable(page)
            return target_info(page)
        raise Unavailable("The wait for the browser was cancelled.")

    def run(self, job: Job, timeout: float, slot: int = 0) -> Outcome:
        with self._turn:
            try:
                reply = self._ask(job, timeout)
            except TabGone as reason:
                self._end(str(reason))
                return Outcome("stopped", message=self._ending)
            except TimeoutError:
                self._end("The browser hung, so testing stopped.")
                return Outcome("hung", message=f"The browser did not answer within {timeout:g} seconds.")
            try:
                outcome = read_outcome(job, reply)
            except (ValueError, msgspec.DecodeError) as error:
                return Outcome("error", message=f"The browser's answer cannot be read: {error}.")
            self._losses += outcome.status == "lost"
            if self._losses >= _MOST_LOSSES:
                self._end("The browser lost its WebGL context twice, so testing stopped to protect the machine.")
            return outcome

    def _ask(self, job: Job, timeout: float) -> bytes:
        if self._ending or not self._tab:
            raise TabGone(self._ending)
        self._tab.send(self._packer.pack(job, self._progress))
        try:
            self._tab.receive(0, timeout)  # a receipt, so that a sleeping tab does not pass for a hung driver
        except TimeoutError:
            raise TabGone(_ASLEEP) from None
        return self._tab.receive(reply_bytes(job) + _MOST_TEXT_BYTES, timeout)

    def show_progress(self, done: int, total: int) -> None:
        self._progress = (done, total)

    def _end(self, reason: str) -> None:
        self._ending = self._ending or reason or "The browser test has ended."
        if self._tab:
            self._tab.close(self._ending)

    def close(self) -> None:
        """A job under way comes back at once as `stopped`."""
        self._end("")
        self._server.stop()


def open_target(wait: BrowserWait) -> BrowserTarget:
    return BrowserTarget(wait)


def _launch(address: str) -> None:
    """In a process apart, so that the browser neither prints into our output nor dies with our Ctrl+C."""
    subprocess.run(
        [sys.executable, "-P", "-m", "webbrowser", "-t", address],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
