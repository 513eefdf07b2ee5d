"""Real headless Chromium, kept off the network. `python -m tests.browser URL` also serves as a BROWSER command."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

from gpudiag.targets.browser.wait import BrowserWait
from gpudiag.targets.discovery import open_target

SWIFTSHADER = ("--use-angle=swiftshader", "--enable-unsafe-swiftshader")
NO_WEBGL = ("--disable-gpu", "--disable-webgl", "--disable-webgl2")

_OFFLINE = (
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
)


@contextmanager
def chromium(url, *flags, stdout=subprocess.DEVNULL):
    """Yields the process. With no flags, WebGL runs on SwiftShader."""
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    assert program, "These tests need Chromium on PATH."
    as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        command = [
            program,
            "--headless",
            f"--user-data-dir={profile}",
            *_OFFLINE,
            *as_root,
            *(flags or SWIFTSHADER),
            url,
        ]
        with subprocess.Popen(command, stdout=stdout, stderr=subprocess.DEVNULL, process_group=0) as process:
            try:
                yield process
            finally:
                kill(process)


def kill(process):
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)


def signal_gpu_process(process, number):
    """Of this browser alone, which has a process group of its own."""
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if os.getpgid(int(folder.name)) == process.pid and b"gpu-process" in (folder / "cmdline").read_bytes():
                os.kill(int(folder.name), number)


def page_after_load(url):
    """The page's HTML once its scripts have run. A file: address will do."""
    with chromium(url, *SWIFTSHADER, "--dump-dom", "--virtual-time-budget=5000", stdout=subprocess.PIPE) as process:
        return process.communicate(timeout=120)[0].decode()


@contextmanager
def webgl_target(*flags):
    """Yields the target and its browser's process."""
    with ExitStack() as cleanup:
        browsers = []
        wait = BrowserWait(lambda url: browsers.append(cleanup.enter_context(chromium(url, *flags))), launch=False)
        target = open_target("webgl", wait)
        cleanup.callback(target.close)
        yield target, browsers[0]


def _serve_as_browser(url, *flags):
    """Ends when the server does."""
    with chromium(url, *flags), suppress(OSError):
        while True:
            socket.create_connection(("127.0.0.1", urlsplit(url).port)).close()
            time.sleep(0.5)


if __name__ == "__main__":
    _serve_as_browser(sys.argv[-1], *sys.argv[1:-1])
