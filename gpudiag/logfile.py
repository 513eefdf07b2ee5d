"""The log file, for when gpudiag itself fails. Modules write to it through `logging.getLogger(__name__)`."""

import faulthandler
import logging
import sys
import threading
from contextlib import suppress
from pathlib import Path
from types import TracebackType

from gpudiag import __version__
from gpudiag.paths import user_folder

_MOST_BYTES = 1_000_000

_log = logging.getLogger("gpudiag")


def log_path() -> Path:
    return user_folder("log") / "gpudiag.log"


def start_log() -> None:
    """From now on messages, uncaught exceptions and fatal signals reach the file. Call it once in a process."""
    logging.raiseExceptions = False  # a full disk costs the log, and nothing else
    try:
        handler = _open(log_path())
    except OSError:  # a service account may have no home to write in, and still deserves its answer
        _log.addHandler(logging.NullHandler())
        return
    handler.setFormatter(logging.Formatter("%(asctime)s [%(process)d] %(levelname)s %(name)s: %(message)s"))
    _log.addHandler(handler)
    _log.setLevel(logging.INFO)
    assert handler.stream
    faulthandler.enable(handler.stream)
    sys.excepthook = _uncaught
    threading.excepthook = lambda raised: _uncaught(raised.exc_type, raised.exc_value, raised.exc_traceback)
    _log.info(
        "gpudiag %s on %s, Python %s, arguments %s", __version__, sys.platform, sys.version.split()[0], sys.argv[1:]
    )


def _open(path: Path) -> logging.FileHandler:
    path.parent.mkdir(parents=True, exist_ok=True)
    # Only at start: faulthandler keeps the descriptor, and Windows will not rename a file that a second gpudiag holds.
    with suppress(OSError):
        if path.stat().st_size > _MOST_BYTES:
            path.replace(path.with_suffix(".old.log"))
    return logging.FileHandler(path, encoding="utf-8", errors="backslashreplace")


def _uncaught(kind: type[BaseException], error: BaseException | None, trace: TracebackType | None) -> None:
    error = error or kind()
    _log.error("Uncaught exception", exc_info=(kind, error, trace))
    sys.__excepthook__(kind, error, trace)
