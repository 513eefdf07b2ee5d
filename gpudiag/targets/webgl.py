"""The target `webgl`: the user's own browser runs the jobs, and Python judges what it returns."""

import os
import subprocess
import sys
import threading
import time

import msgspec

from gpudiag.errors import Unavailable
from gpudiag.targets.browser_wait import BrowserWait
from gpudiag.targets.job import Job, Outcome
from gpudiag.targets.target import TargetInfo
from gpudiag.targets.webgl_job import Description, JobPacker, read_outcome, reply_bytes, target_info
from gpudiag.targets.webgl_server import PageServer

_MOST_LOSSES = 2
_ENDED = "The browser test has ended."


class BrowserTarget:
    slots = 2  # the page takes one job at a time, but one case is judged while the next one runs

    def __init__(self, wait: BrowserWait) -> None:
        """Returns once a browser has answered. Raises Unavailable."""
        try:
            self._server = PageServer()
        except OSError as error:
            raise Unavailable(f"gpudiag may not listen on 127.0.0.1 ({error.strerror}).") from None
        self._turn = threading.Lock()
        self._packer = JobPacker()
        self._losses = 0
        try:
            wait.on_address(self._server.address)
            if wait.launch and os.environ.get("BROWSER", "").lower() != "none":
                threading.Thread(target=_launch, args=[self._server.address], name="browser", daemon=True).start()
            self.info = self._await_page(wait)
        except BaseException:
            self.close()
            raise

    def _await_page(self, wait: BrowserWait) -> TargetInfo:
        deadline = time.monotonic() + wait.seconds
        while (greeting := self._server.greeting(0.05)) is None:
            if wait.cancel.is_set():
                raise Unavailable("The wait for the browser was cancelled.")
            if time.monotonic() > deadline:
                raise Unavailable(f"No browser opened the address within {wait.seconds:g} seconds.")
        try:
            page = msgspec.json.decode(greeting, type=Description | str)
        except msgspec.DecodeError as error:
            raise Unavailable(f"The browser's answer cannot be read: {error}.") from None
        if isinstance(page, str):
            raise Unavailable(page)
        return target_info(page)

    def run(self, job: Job, timeout: float, slot: int = 0) -> Outcome:
        with self._turn:
            try:
                reply = self._server.ask(self._packer.pack(job), reply_bytes(job), timeout)
            except TimeoutError:
                self._server.end("The browser hung on an earlier case.")
                return Outcome("hung", message=f"The browser did not answer within {timeout:g} seconds.")
            if reply is None:
                return Outcome("stopped", message=self._server.ending)
            try:
                outcome = read_outcome(job, reply)
            except (ValueError, msgspec.DecodeError) as error:
                return Outcome("error", message=f"The browser's answer cannot be read: {error}.")
            self._losses += outcome.status == "lost"
            if self._losses >= _MOST_LOSSES:
                self._server.end("The browser lost its WebGL context twice, so testing stopped to protect the machine.")
            return outcome

    def show_progress(self, done: int, total: int) -> None:
        self._server.progress = (done, total)

    def close(self) -> None:
        self._server.stop(_ENDED)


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
