"""Paints the part of a plane that is in view, so that a frame costs the same at any size of tensor."""

import math

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QImage, QPainter, QPen, QPolygonF, QTransform

from gpudiag.ui.controls import tone
from gpudiag.workbench import colours
from gpudiag.workbench.details import short_text
from gpudiag.workbench.picture import Plane, Shading

_LEAST_FOR_LINES = 9  # pixels a cell
_LEAST_CHARACTERS = 3
_WORDS = {colours.PADDING: ("padding", "pad"), colours.UNWRITTEN: ("unwritten", "none", "-"), colours.SAME: ("=",)}


class PlaneItem(pg.GraphicsObject):  # type: ignore[misc]
    def __init__(self, font: QFont) -> None:
        super().__init__()
        self._font = font
        self._shown: tuple[Shading, Plane] | None = None
        self._picked: tuple[int, int, bool] | None = None
        self.texts: dict[tuple[int, int], str] = {}  # as last painted, by row and column

    def show_plane(self, shading: Shading, plane: Plane) -> None:
        self.prepareGeometryChange()
        self._shown = shading, plane
        self.update()

    def pick(self, cell: tuple[int, int, bool] | None) -> None:
        """Row, column, and whether this plane has the very lane."""
        self._picked = cell
        self.update()

    def boundingRect(self) -> QRectF:
        rows, columns = self._shown[1].owners.shape if self._shown else (0, 0)
        margin = max(rows, columns)  # for the marker, which is larger than a small cell
        return QRectF(0, 0, columns, rows).adjusted(-margin, -margin, margin, margin)

    def paint(self, painter: QPainter, *_: object) -> None:
        if not self._shown:
            return
        shading, plane = self._shown
        seen, to_screen = self.getViewBox().viewRect(), painter.transform()
        height, width = plane.owners.shape
        rows = range(max(0, int(seen.top())), min(height, math.ceil(seen.bottom())))
        columns = range(max(0, int(seen.left())), min(width, math.ceil(seen.right())))
        self.texts = {}
        if not rows or not columns:
            return
        cell = to_screen.mapRect(QRectF(0, 0, 1, 1))
        least = min(cell.width(), cell.height())
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        _paint_codes(painter, plane, rows, columns, least)
        painter.resetTransform()
        if least >= _LEAST_FOR_LINES:
            _paint_lines(painter, to_screen, rows, columns)
            if shading.mode != "verdict":
                _paint_failures(painter, to_screen, plane, rows, columns)
        metrics = QFontMetricsF(self._font)
        characters = int((cell.width() - 3) / metrics.horizontalAdvance("0"))
        if characters >= _LEAST_CHARACTERS and cell.height() >= metrics.capHeight() + 3:
            self._paint_texts(painter, to_screen, rows, columns, characters)
        if self._picked:
            _paint_marker(painter, to_screen, *self._picked)

    def _paint_texts(self, painter: QPainter, to_screen: QTransform, rows: range, columns: range, room: int) -> None:
        assert self._shown
        shading, plane = self._shown
        cut = np.s_[rows.start : rows.stop, columns.start : columns.stop]
        with np.errstate(invalid="ignore"):
            numbers = shading.numbers(plane.owners[cut].reshape(-1)).astype(float).tolist()
        painter.setFont(self._font)
        # Digits from edge to edge would run into the next cell's.
        digits_room = min(room if room < 7 else room - 1, 5 if shading.mode == "ulps" else 12)
        for at, (code, number) in enumerate(zip(plane.levels[0][cut].reshape(-1).tolist(), numbers, strict=True)):
            row, column = rows[at // len(columns)], columns[at % len(columns)]
            text = (
                next(w for w in _WORDS[code] if len(w) <= room) if code in _WORDS else short_text(number, digits_room)
            )
            self.texts[row, column] = text = text or "…"
            ink = Qt.GlobalColor.black if colours.NEEDS_DARK_TEXT[code] else Qt.GlobalColor.white
            painter.setPen(tone("muted") if code == colours.PADDING else ink)
            painter.drawText(to_screen.mapRect(QRectF(column, row, 1, 1)), Qt.AlignmentFlag.AlignCenter, text)


def _paint_codes(painter: QPainter, plane: Plane, rows: range, columns: range, cell_pixels: float) -> None:
    level = min(len(plane.levels) - 1, max(0, math.ceil(-math.log2(cell_pixels))))
    top, left, step = rows.start >> level, columns.start >> level, 1 << level
    pixels = colours.ARGB.take(plane.levels[level][top : -(-rows.stop // step), left : -(-columns.stop // step)])
    height, width = pixels.shape
    image = QImage(pixels.data, width, height, 4 * width, QImage.Format.Format_ARGB32)
    place = painter.transform().mapRect(QRectF(left * step, top * step, width * step, height * step))
    painter.save()
    painter.resetTransform()
    # A plane of one long row would be thinner than a pixel.
    painter.drawImage(place.adjusted(0, 0, max(0, 3 - place.width()), max(0, 3 - place.height())), image)
    painter.restore()


def _paint_lines(painter: QPainter, to_screen: QTransform, rows: range, columns: range) -> None:
    across = [QLineF(columns.start, row, columns.stop, row) for row in rows[1:]]
    down = [QLineF(column, rows.start, column, rows.stop) for column in columns[1:]]
    painter.setPen(QPen(QColor(0, 0, 0, 55), 0))
    painter.drawLines([to_screen.map(line) for line in across + down])


def _paint_failures(painter: QPainter, to_screen: QTransform, plane: Plane, rows: range, columns: range) -> None:
    """A flag in the corner of each wrong cell."""
    painter.setPen(QPen(QColor("black"), 0))
    painter.setBrush(QColor("white"))
    for row, column in np.argwhere(plane.grades[rows.start : rows.stop, columns.start : columns.stop]).tolist():
        cell = to_screen.mapRect(QRectF(columns[column], rows[row], 1, 1))
        side = min(9.0, cell.height() * 0.5)
        flag = QRectF(cell.right() - side - 1, cell.top() + 1, side, side)
        painter.drawPolygon(QPolygonF([flag.topLeft(), flag.topRight(), flag.bottomRight()]))


def _paint_marker(painter: QPainter, to_screen: QTransform, row: int, column: int, strong: bool) -> None:
    cell = to_screen.mapRect(QRectF(column, row, 1, 1))
    wider, taller = max(-2, 9 - cell.width()) / 2, max(-2, 9 - cell.height()) / 2
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for colour, width in (("black", 4), ("white", 2)) if strong else (("black", 2), ("white", 1)):
        painter.setPen(QPen(QColor(colour), width, j=Qt.PenJoinStyle.MiterJoin))
        painter.drawRect(cell.adjusted(-wider, -taller, wider, taller))
