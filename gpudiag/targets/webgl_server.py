"""The loopback server between gpudiag and one browser tab.

The page posts to `hello` once, and that reply stays open for as long as the tab does. It then posts to `next` again and
again: each request carries the last job's outcome, and each reply the next job.
"""

import logging
import secrets
import select
import socketserver
import threading
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from typing import Any

from gpudiag.paths import RESOURCES

MOST_TEXT_BYTES = 1 << 20
TAB_CLOSED = "The browser tab was closed, or it crashed, before the test ended."

_POLL_SECONDS = 0.05
_FILES = {"": ("page.html", "html"), "page.js": ("page.js", "javascript"), "runner.js": ("runner.js", "javascript")}
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}

log = logging.getLogger(__name__)


class PageServer(socketserver.ThreadingTCPServer):
    """Serves from the moment that it is made until `stop`."""

    daemon_threads = True

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.host = f"127.0.0.1:{self.server_address[1]}"
        self.token = secrets.token_urlsafe(18)
        self.address = f"http://{self.host}/{self.token}/"
        self.most_body_bytes = MOST_TEXT_BYTES
        self.ending = ""  # why no more jobs will run
        self.progress = (0, 0)  # cases done, of how many
        self._changed = threading.Condition()
        self._greeting: bytes | None = None
        self._job: bytes | None = None
        self._reply: bytes | None = None
        threading.Thread(target=self.serve_forever, args=[_POLL_SECONDS], name="webgl", daemon=True).start()

    def greeting(self, timeout: float) -> bytes | None:
        with self._changed:
            self._changed.wait_for(lambda: self._greeting is not None, timeout)
            return self._greeting

    def ask(self, job: bytes, reply_bytes: int, timeout: float) -> bytes | None:
        """None once the exchange has ended. Raises TimeoutError if the page took the job and then fell silent."""
        with self._changed:
            if self.ending:
                return None
            self._job, self._reply, self.most_body_bytes = job, None, reply_bytes + MOST_TEXT_BYTES
            self._changed.notify_all()
            if not self._changed.wait_for(lambda: self._reply or self.ending, timeout):
                if self._job is None:
                    raise TimeoutError
                self.end("The browser tab stopped taking jobs. Keep it in view, so that it is not put to sleep.")
            return self._reply

    def end(self, reason: str) -> None:
        with self._changed:
            self.ending = self.ending or reason
            self._changed.notify_all()

    def stop(self, reason: str) -> None:
        self.end(reason)
        self.shutdown()
        self.server_close()

    def admit(self, greeting: bytes) -> bool:
        """Only the first tab is tested."""
        with self._changed:
            if first := self._greeting is None:
                self._greeting = greeting
                self._changed.notify_all()
            return first

    def next_job(self, reply: bytes) -> bytes | None:
        with self._changed:
            self._reply = reply or None
            self._changed.notify_all()
            self._changed.wait_for(lambda: self._job or self.ending)
            job, self._job = self._job, None
            return None if self.ending else job

    def handle_error(self, request: Any, client_address: Any) -> None:
        log.debug("A browser connection broke", exc_info=True)


class _Handler(BaseHTTPRequestHandler):
    server: PageServer
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    timeout = 300

    def do_GET(self) -> None:
        if (name := self._admitted_name()) in _FILES:
            file, kind = _FILES[name]
            self._send(HTTPStatus.OK, (RESOURCES / "webgl" / file).read_bytes(), f"text/{kind}")
        else:
            self._refuse(HTTPStatus.FORBIDDEN, "Open the whole address that gpudiag shows.")

    def do_POST(self) -> None:
        name, length = self._admitted_name(), self.headers.get("Content-Length", "")
        if name not in ("hello", "next"):
            self._refuse(HTTPStatus.FORBIDDEN, "Open the whole address that gpudiag shows.")
        elif not length.isdecimal() or len(length) > 12 or int(length) > self.server.most_body_bytes:
            self._refuse(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, "The request is too large, or gives no length.")
        elif name == "hello":
            self._hello(self.rfile.read(int(length)))
        elif len(reply := self.rfile.read(int(length))) < int(length):
            self.server.end(TAB_CLOSED)
        elif job := self.server.next_job(reply):
            self._send(HTTPStatus.OK, job, "application/octet-stream")
        else:
            self._refuse(HTTPStatus.GONE, self.server.ending)

    def _admitted_name(self) -> str | None:
        """The Host check stops DNS rebinding, and the Origin check any other site's scripts."""
        token, slash, name = self.path.removeprefix("/").partition("/")
        own = f"http://{self.server.host}"
        trusted = self.headers.get("Host") == self.server.host and self.headers.get("Origin", own) == own
        return (
            name if trusted and slash and secrets.compare_digest(token.encode(), self.server.token.encode()) else None
        )

    def _hello(self, greeting: bytes) -> None:
        if not self.server.admit(greeting):
            self._refuse(HTTPStatus.CONFLICT, "This address was already used by another tab.")
            return
        try:
            self._send(HTTPStatus.OK, b"\n", "text/plain", whole=False)
            while not self.server.ending and not select.select([self.connection], [], [], _POLL_SECONDS)[0]:
                pass
        finally:
            self.server.end(TAB_CLOSED)

    def _refuse(self, status: HTTPStatus, reason: str) -> None:
        self._send(status, reason.encode(), "text/plain")

    def _send(self, status: HTTPStatus, body: bytes, kind: str, whole: bool = True) -> None:
        self.send_response(status)
        headers = _HEADERS | {"Content-Type": f"{kind}; charset=utf-8"}
        headers["Progress"] = "{}/{}".format(*self.server.progress) if status == HTTPStatus.OK else ""
        if whole:
            headers["Content-Length"] = str(len(body))
        if not whole or status != HTTPStatus.OK:
            headers["Connection"] = "close"
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """Silent: each line would hold the token."""
