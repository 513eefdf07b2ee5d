"""Draws a texture's lanes on the screen, for the window's OpenGL widget."""

from typing import Any

import moderngl
import numpy as np

from gpudiag.numerics import Array
from gpudiag.paths import RESOURCES
from gpudiag.targets.gl.backend import GlBackend

_MOST_TEXELS = 256  # along a side: the widget is small


class Preview:
    """Use it only while the back end's context is current."""

    def __init__(self, backend: GlBackend) -> None:
        self._context = backend.context
        version = "#version 300 es\n" if backend.info.dialect.language == "es" else "#version 330\n"
        files = (RESOURCES / "preview" / f"preview.{stage}" for stage in ("vert", "frag"))
        self._program = self._context.program(*(version + file.read_text(encoding="utf-8") for file in files))
        self._quad = self._context.vertex_array(self._program, [])
        # moderngl rebinds the last framebuffer used, and the widget's is deleted at each resize.
        self._resting = self._context.framebuffer(self._context.texture((1, 1), 4))
        self._texture: Any = None

    def load(self, lanes: Array) -> None:
        """`lanes` is (row, column, lane)."""
        tiles = _tiled(lanes)
        finite = tiles[np.isfinite(tiles)].astype(np.float64)
        low, high = np.percentile(finite, [5, 95]).clip(-1e37, 1e37) if finite.size else (0, 0)
        self._program["range"].value = (low, max(high - low, 1e-30))
        self._program["texels"].value = lanes.shape[1::-1]
        if self._texture:
            self._texture.release()
        self._texture = self._context.texture(tiles.shape[::-1], 1, tiles.tobytes(), dtype="u4")
        self._texture.filter = (moderngl.NEAREST, moderngl.NEAREST)

    def draw(self, framebuffer: int, width: int, height: int) -> None:
        screen = self._context.detect_framebuffer(framebuffer)
        screen.use()
        screen.viewport = screen.scissor = (0, 0, width, height)
        self._texture.use(0)
        self._quad.render(moderngl.TRIANGLE_STRIP, vertices=4)
        self._resting.use()


def _tiled(lanes: Array) -> Array:
    row_step, column_step = (-(-side // _MOST_TEXELS) for side in lanes.shape[:2])
    with np.errstate(invalid="ignore"):
        kept = lanes[::row_step, ::column_step].astype(np.float32)
    rows, columns, count = kept.shape
    high = 1 if count % 2 else 2
    return kept.reshape(rows, columns, high, -1).transpose(0, 2, 1, 3).reshape(rows * high, -1)
