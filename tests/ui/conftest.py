"""Window tests need a display, since Qt's offscreen platform has no OpenGL: `xvfb-run -a pytest tests/ui`."""

import gc
import threading

import pytest
from PySide6.QtCore import QEvent, QSettings
from PySide6.QtWidgets import QApplication

from gpudiag.ui import opengl, theme
from gpudiag.ui.gl_view import GlView
from tests.faults import FaultyTarget
from tests.ui.workbench_steps import editing, make, noisy_mask


@pytest.fixture(scope="session")
def qapp_args():
    opengl.request_format()
    return ["gpudiag"]


@pytest.fixture(scope="session", autouse=True)
def _themed(qapp):
    qapp.setOrganizationName("gpudiag")
    qapp.setApplicationName("gpudiag")
    theme.apply("light")


@pytest.fixture(autouse=True)
def _own_user_folders(tmp_path_factory, monkeypatch):
    """Caches stay shared: they only save time."""
    home = tmp_path_factory.mktemp("home")
    for kind in ("CONFIG", "DATA", "STATE"):
        monkeypatch.setenv(f"XDG_{kind}_HOME", str(home / kind.lower()))
    QSettings.setDefaultFormat(QSettings.Format.IniFormat)
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(home / "config"))


@pytest.fixture(autouse=True)
def _nothing_left_behind(qtbot):
    threads = set(threading.enumerate())
    # A collection on another thread would destroy widgets there. The app guards against that in ui/garbage.py.
    gc.disable()
    yield
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.collect(0)
    gc.enable()

    def check():
        # Watchdogs belong to worker processes, which the session's targets keep.
        assert not [each.name for each in set(threading.enumerate()) - threads if each.name != "watchdog"]
        assert not [widget for widget in QApplication.topLevelWidgets() if widget.isVisible()]

    qtbot.waitUntil(check, timeout=10_000)


@pytest.fixture
def gl_view(qtbot):
    view = GlView()
    qtbot.addWidget(view)
    with qtbot.waitExposed(view):
        view.show()
    return view


@pytest.fixture
def jobs():
    return []


@pytest.fixture
def faulty(gl, jobs):
    return FaultyTarget(gl, noisy_mask, lambda job, outcome: jobs.append(job) or outcome)


@pytest.fixture
def workbench(qtbot, faulty, gles):
    return editing(qtbot, make(gl=faulty, gles=gles))
