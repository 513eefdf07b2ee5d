"""The loopback server: it serves the page, and then speaks with the first tab over one WebSocket."""

import logging
import queue
import secrets
import socket
import socketserver
import threading
import time
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from typing import Any

from wsproto import ConnectionType
from wsproto.connection import Connection
from wsproto.events import BytesMessage, CloseConnection, Event, Message, Ping, TextMessage
from wsproto.utilities import LocalProtocolError, generate_accept_token

from gpudiag.paths import RESOURCES

_POLL_SECONDS = 0.05
_SEND_SECONDS = 30
_FILES = {"": ("page.html", "html"), "page.js": ("page.js", "javascript"), "runner.js": ("runner.js", "javascript")}

log = logging.getLogger(__name__)


class TabGone(Exception):
    """The message says why, for the user."""


class Tab:
    """One thread at a time sends and receives. Any may call `close`."""

    def __init__(self, connection: socket.socket) -> None:
        self._socket, self._frames = connection, Connection(ConnectionType.SERVER)
        self._sending = threading.Lock()

    def send(self, message: bytes) -> None:
        self._send(BytesMessage(message))

    def _send(self, event: Event) -> None:
        try:
            with self._sending:
                self._socket.settimeout(_SEND_SECONDS)
                self._socket.sendall(self._frames.send(event))
        except (OSError, LocalProtocolError):
            raise _closed() from None

    def receive(self, most_bytes: int, timeout: float) -> bytes:
        """Raises TimeoutError or TabGone."""
        parts: list[bytes] = []
        deadline = time.monotonic() + timeout
        while True:
            for event in self._frames.events():
                if isinstance(event, CloseConnection):
                    raise _closed()
                if isinstance(event, Ping):
                    self._send(event.response())
                elif isinstance(event, Message):
                    parts.append(event.data.encode() if isinstance(event.data, str) else event.data)
                    if (most_bytes := most_bytes - len(parts[-1])) < 0:
                        raise TabGone("The browser sent more than it was asked for.")
                    if event.message_finished:
                        return b"".join(parts)
            self._frames.receive_data(self._read(deadline - time.monotonic()))

    def _read(self, timeout: float) -> bytes:
        try:
            self._socket.settimeout(max(timeout, 0.001))
            data = self._socket.recv(1 << 18)
        except TimeoutError:
            raise
        except OSError:
            raise _closed() from None
        if not data:
            raise _closed()
        return data

    def close(self, last_words: str) -> None:
        """Wakes a thread that waits for the tab."""
        with suppress(OSError, LocalProtocolError):
            if self._sending.acquire(blocking=False):
                try:
                    self._socket.settimeout(_POLL_SECONDS)
                    self._socket.sendall(self._frames.send(TextMessage(last_words)))
                finally:
                    self._sending.release()
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        self._socket.close()


def _closed() -> TabGone:
    return TabGone("The browser tab was closed, or it crashed, before the test ended.")


class PageServer(socketserver.ThreadingTCPServer):
    """Serves from the moment that it is made until `stop`."""

    daemon_threads = True

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.host = f"127.0.0.1:{self.server_address[1]}"
        self.token = secrets.token_urlsafe(18)
        self.address = f"http://{self.host}/{self.token}/"
        self.first_tab: queue.SimpleQueue[Tab] = queue.SimpleQueue()
        self.taken = threading.Lock()
        threading.Thread(target=self.serve_forever, args=[_POLL_SECONDS], name="webgl", daemon=True).start()

    def stop(self) -> None:
        self.shutdown()
        self.server_close()

    def handle_error(self, request: Any, client_address: Any) -> None:
        log.debug("A browser connection broke", exc_info=True)


class _Handler(BaseHTTPRequestHandler):
    """Never reads a request's body, and closes each connection after one reply."""

    server: PageServer
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    timeout = 10

    def do_GET(self) -> None:
        name, key = self._admitted_name(), self.headers.get("Sec-WebSocket-Key")
        if name in _FILES:
            file, kind = _FILES[name]
            self._send(HTTPStatus.OK, (RESOURCES / "webgl" / file).read_bytes(), kind)
        elif name != "jobs" or not key:
            self._send(HTTPStatus.FORBIDDEN, b"Open the whole address that gpudiag shows.")
        elif not self.server.taken.acquire(blocking=False):
            self._send(HTTPStatus.CONFLICT, b"Another tab has used this address.")
        else:
            self._hand_over(key)

    def do_POST(self) -> None:
        self._send(HTTPStatus.FORBIDDEN, b"Nothing can be posted here.")

    def _admitted_name(self) -> str | None:
        """The Host check stops DNS rebinding, and the Origin check any other site's scripts."""
        token, slash, name = self.path.removeprefix("/").partition("/")
        own = f"http://{self.server.host}"
        trusted = self.headers.get("Host") == self.server.host and self.headers.get("Origin", own) == own
        knows_token = secrets.compare_digest(token.encode(), self.server.token.encode())
        return name if trusted and knows_token and slash else None

    def _hand_over(self, key: str) -> None:
        accept = generate_accept_token(key.encode()).decode()
        headers = {"Upgrade": "websocket", "Connection": "Upgrade", "Sec-WebSocket-Accept": accept}
        self._send_head(HTTPStatus.SWITCHING_PROTOCOLS, headers)
        # Detached, the socket outlives this handler.
        self.server.first_tab.put(Tab(socket.socket(fileno=self.connection.detach())))

    def _send(self, status: HTTPStatus, body: bytes, kind: str = "plain") -> None:
        sources = f"default-src 'self'; connect-src ws://{self.server.host}; style-src 'unsafe-inline'; img-src data:"
        headers = {
            "Cache-Control": "no-store",
            "Connection": "close",
            "Content-Length": str(len(body)),
            "Content-Security-Policy": f"{sources}; frame-ancestors 'none'",
            "Content-Type": f"text/{kind}; charset=utf-8",
            "X-Content-Type-Options": "nosniff",
        }
        self._send_head(status, headers)
        self.wfile.write(body)

    def _send_head(self, status: HTTPStatus, headers: dict[str, str]) -> None:
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.close_connection = True

    def log_message(self, format: str, *args: Any) -> None:
        """Silent: each line would hold the token."""
