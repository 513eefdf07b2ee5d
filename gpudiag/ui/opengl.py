"""Deciding whether the window may use OpenGL, which is what this app suspects of being broken."""

from contextlib import suppress
from pathlib import Path

from PySide6.QtGui import QGuiApplication, QOpenGLContext, QSurfaceFormat

from gpudiag.paths import user_folder

DIED = "The last start ended while OpenGL was starting, so this window does without it."
_UNUSABLE = "This system gave the window no OpenGL 3.3 context. Every other target can still be checked."


def request_format() -> None:
    """Call it before the application is made. Drivers answer with their newest compatible version."""
    wanted = QSurfaceFormat()
    wanted.setVersion(3, 3)
    wanted.setProfile(QSurfaceFormat.OpenGLContextProfile.CoreProfile)
    wanted.setSwapInterval(0)  # waiting for the display would slow the jobs, which take turns with painting
    QSurfaceFormat.setDefaultFormat(wanted)


def begin() -> str:
    """Why the window must do without OpenGL, or nothing. Until `survived`, a death is put down to OpenGL."""
    with suppress(OSError):  # an account with no home to write in still gets its window
        if _marker().exists():
            return DIED
        _marker().parent.mkdir(parents=True, exist_ok=True)
        _marker().touch()
    context = QOpenGLContext()
    if QGuiApplication.platformName() != "offscreen" and context.create():
        made = context.format()
        if (made.majorVersion(), made.minorVersion()) >= ((3, 0) if context.isOpenGLES() else (3, 3)):
            return ""
    survived()
    return _UNUSABLE


def survived() -> None:
    with suppress(OSError):
        _marker().unlink()


def _marker() -> Path:
    return user_folder("state") / "starting-opengl"
