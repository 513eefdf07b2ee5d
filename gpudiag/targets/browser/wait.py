"""How a caller waits for the browser. Apart from the target, so that other runs never load a web server."""

import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass, field


def _print_address(address: str) -> None:
    print(f"Waiting for a browser to open {address}", file=sys.stderr, flush=True)


@dataclass(frozen=True)
class BrowserWait:
    on_address: Callable[[str], None] = _print_address  # may be called from another thread
    cancel: threading.Event = field(default_factory=threading.Event)  # ends the wait with Unavailable
    launch: bool = True  # opens the default browser
    seconds: float = 120
