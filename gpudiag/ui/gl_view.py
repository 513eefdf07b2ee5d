"""The embedded OpenGL widget. It draws an output texture, and its context is the target `window`."""

from __future__ import annotations

import logging
from typing import TYPE_CHECKING

from PySide6.QtCore import QSize, Signal
from PySide6.QtGui import QColor
from PySide6.QtOpenGLWidgets import QOpenGLWidget

from gpudiag.errors import Unavailable
from gpudiag.ui import theme

if TYPE_CHECKING:
    from gpudiag.model.evidence import Frame
    from gpudiag.model.job import Job, Outcome
    from gpudiag.model.target import TargetInfo
    from gpudiag.numerics import Array
    from gpudiag.targets.gl.backend import GlBackend
    from gpudiag.targets.gl.preview import Preview

_COLOR_BUFFER_BIT = 0x4000
_SEARCHED_LANES = 1 << 18

log = logging.getLogger(__name__)


class GlView(QOpenGLWidget):
    """Only the window's own thread may call it. numpy and moderngl load on first use, after the first paint."""

    frame_shown = Signal(str)  # a caption

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Output texture")
        self._backend: GlBackend | None = None
        self._preview: Preview | None = None
        self._waiting: Array | None = None

    def sizeHint(self) -> QSize:
        return QSize(150, 150)

    def show_frame(self, frame: Frame) -> None:
        import numpy as np

        grid = frame.layout.grid
        lanes = np.frombuffer(frame.data, frame.layout.dtype, grid.size)
        self._waiting = lanes.reshape(grid.rows, grid.width, grid.lanes)
        size = f"{grid.width} \N{MULTIPLICATION SIGN} {grid.rows} texels"
        self.frame_shown.emit(f"{size}\nNaN is pink" if np.isnan(lanes[:_SEARCHED_LANES]).any() else size)
        self.update()

    def info(self) -> TargetInfo:
        """Raises Unavailable."""
        if not self.isValid():
            raise Unavailable("The window has no OpenGL context.")
        self.makeCurrent()
        try:
            return self._opened().info
        finally:
            self.doneCurrent()

    def run(self, job: Job) -> Outcome:
        """With no watchdog: only WindowTarget knows which jobs are safe here."""
        self.makeCurrent()
        try:
            backend = self._opened()
            backend.context.enable_only(0)  # Qt turns blending on for each paint, which would spoil the output
            return backend.run(job)
        finally:
            self.doneCurrent()

    def initializeGL(self) -> None:
        self._backend = self._preview = None  # their objects went with any earlier context

    def paintGL(self) -> None:
        functions, empty = self.context().functions(), QColor(theme.colors().base)
        functions.glClearColor(empty.redF(), empty.greenF(), empty.blueF(), 1)
        functions.glClear(_COLOR_BUFFER_BIT)
        try:
            self._draw()
        except Exception:  # the drivers that this app is for may refuse even this shader
            log.exception("The output texture could not be drawn")
            self._preview = None

    def _draw(self) -> None:
        lanes, self._waiting = self._waiting, None
        if lanes is not None:
            from gpudiag.targets.gl.preview import Preview

            self._preview = self._preview or Preview(self._opened())
            self._preview.load(lanes)
        if self._preview:
            size = self.size() * self.devicePixelRatioF()
            self._preview.draw(self.defaultFramebufferObject(), size.width(), size.height())

    def _opened(self) -> GlBackend:
        if not self._backend:
            from gpudiag.targets.gl.backend import GlBackend

            context = self.context()
            self._backend = GlBackend(lambda name: int(context.getProcAddress(name.encode()) or 0), "window")
        return self._backend
