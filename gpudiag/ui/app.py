"""Starting the application."""

import logging
import os
import signal
import sys
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import QMessageLogContext, QSettings, QtMsgType, qInstallMessageHandler
from PySide6.QtWidgets import QApplication

from gpudiag import __version__
from gpudiag.logfile import log_path
from gpudiag.ui import opengl, theme
from gpudiag.ui.file_dialogs import show_log
from gpudiag.ui.garbage import collect_on_this_thread
from gpudiag.ui.main_window import MainWindow

# The window asks for Python's lock many times in each event, and waits this long each time while cases are judged.
_SWITCH_SECONDS = 0.0005
_LINUX_ADVICE = (
    "Either the display cannot be reached, or libraries are missing: on Debian or Ubuntu, install libxcb-cursor0 "
    "libxcb-icccm4 libxcb-image0 libxcb-keysyms1 libxcb-render-util0 libxcb-shape0 libxkbcommon-x11-0."
)

log = logging.getLogger(__name__)


def create_app() -> QApplication:
    sys.setswitchinterval(_SWITCH_SECONDS)
    opengl.request_format()
    QSettings.setDefaultFormat(QSettings.Format.IniFormat)
    qInstallMessageHandler(_explain_fatal)
    app = QApplication(["gpudiag"])
    qInstallMessageHandler(lambda kind, context, message: log.warning("Qt: %s", message))
    app.setOrganizationName("gpudiag")
    app.setApplicationName("gpudiag")
    app.setApplicationVersion(__version__)
    app.setDesktopFileName("gpudiag")
    app.setWindowIcon(theme.app_icon())
    theme.apply(theme.chosen())
    app.styleHints().colorSchemeChanged.connect(lambda: theme.apply(theme.chosen()))
    collect_on_this_thread(app)
    return app


def run_app(path: Path | None) -> int:
    app = create_app()
    window = MainWindow()
    if os.environ.get("GPUDIAG_EXIT_AFTER_PAINT") == "1":
        window.painted.connect(window.close)
    else:
        window.painted.connect(lambda: window.load(path))

    log_uncaught = sys.excepthook

    def report_bug(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        log_uncaught(kind, error, trace)
        window.notice.say(
            f"That failed because of a bug in gpudiag: {kind.__name__}: {error}", {"Show the log": show_log}
        )

    sys.excepthook = report_bug
    for request in (signal.SIGINT, signal.SIGTERM):
        signal.signal(request, lambda *_: window.close())
    window.show()
    return app.exec()


def _explain_fatal(kind: QtMsgType, context: QMessageLogContext, message: str) -> None:
    """On Linux Qt would abort, with advice to reinstall the application that does not help."""
    log.warning("Qt: %s", message)
    if kind == QtMsgType.QtFatalMsg and sys.platform == "linux":
        advice = f"{_LINUX_ADVICE} Qt's own account is in {log_path()}. 'gpudiag check' needs no window."
        print(f"Error: The window could not be opened. {advice}", file=sys.stderr, flush=True)
        os._exit(2)
