"""A picture's planes side by side, with linked zoom, titles and rulers."""

import math

import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import QFont, QKeyEvent, QMouseEvent, QPainter, QResizeEvent

from gpudiag.ui.controls import small_mono_font, tone
from gpudiag.ui.inspector.plane_item import PlaneItem
from gpudiag.workbench.picture import Picture

_STALE = "Stale: the last run that gave an output"
_GAP = 8
_LARGEST_CELL = QSizeF(110, 56)
_READABLE_CELL = QSizeF(72, 24)
_MOVES = {Qt.Key.Key_Left: (0, -1), Qt.Key.Key_Right: (0, 1), Qt.Key.Key_Up: (-1, 0), Qt.Key.Key_Down: (1, 0)}
_ZOOMS = {Qt.Key.Key_Plus: 1.5, Qt.Key.Key_Equal: 1.5, Qt.Key.Key_Minus: 1 / 1.5}


class PlaneView(pg.GraphicsView):  # type: ignore[misc]
    picked = Signal(int)  # a position

    def __init__(self) -> None:
        self.picture: Picture | None = None
        self.boxes: list[pg.ViewBox] = []
        super().__init__(background=None)
        self.setAccessibleName("Planes")
        self.setAccessibleDescription("Arrow keys pick a texel, Page Up and Page Down a lane. Plus and minus zoom.")
        self.setCacheMode(self.CacheModeFlag.CacheNone)  # a cached background would outlast its theme
        self.setMinimumSize(240, 130)
        self.planes: list[PlaneItem] = []
        self.stale = False
        self._placeholder = ""
        self._cell: tuple[int, int, int] | None = None
        self._fitted = True
        self._small = small_mono_font(1)
        self.scene().sigMouseClicked.connect(self._clicked)

    def show_picture(self, picture: Picture | None, placeholder: str = "") -> None:
        """The zoom stays while the size does."""
        before, self.picture, self._placeholder = self.picture, picture, placeholder
        planes = picture.planes if picture else []
        while len(self.boxes) < len(planes):
            self._add_box()
        for index, box in enumerate(self.boxes):
            box.setVisible(index < len(planes))
        if picture:
            for item, plane in zip(self.planes, planes, strict=False):
                item.show_plane(picture.shading, plane)
            if not before or (before.size, len(before.planes)) != (picture.size, len(planes)):
                self._fitted = True
                self._arrange()
        self.viewport().update()

    def set_stale(self, stale: bool) -> None:
        if stale != self.stale:
            self.stale = stale
            self.viewport().update()

    def mark(self, position: int) -> None:
        """Brings it into view."""
        self._cell = cell = self.picture.cell(position) if self.picture else None
        for index, item in enumerate(self.planes):
            item.pick(cell and (cell[1], cell[2], index == cell[0]))
        if cell and not self.boxes[0].viewRect().contains(middle := QPointF(cell[2] + 0.5, cell[1] + 0.5)):
            self._look(self._cell_size(), middle)

    def fit(self) -> None:
        if self.picture:
            rows, columns = self.picture.size
            self._fitted = True
            self._look(self._fitting_cell(self.boxes[0].size()), QPointF(columns / 2, rows / 2))

    def zoom(self, factor: float) -> None:
        if self.picture:
            self._look_at_pick(self._cell_size() * factor)

    def zoom_to_values(self) -> None:
        if self.picture:
            self._look_at_pick(_READABLE_CELL)

    def _look_at_pick(self, size: QSizeF) -> None:
        self._fitted, cell = False, self._cell
        self._look(size, QPointF(cell[2] + 0.5, cell[1] + 0.5) if cell else self.boxes[0].viewRect().center())

    def _add_box(self) -> None:
        box = pg.ViewBox(invertY=True, enableMenu=False, defaultPadding=0)
        box.disableAutoRange()
        self.planes.append(PlaneItem(self._small))
        box.addItem(self.planes[-1], ignoreBounds=True)
        box.sigRangeChangedManually.connect(lambda _: self._follow(box))
        self.scene().addItem(box)
        self.boxes.append(box)

    def _follow(self, leader: pg.ViewBox) -> None:
        self._fitted = False
        seen = leader.viewRect()
        self._look(QSizeF(leader.width() / seen.width(), leader.height() / seen.height()), seen.center())

    def _cell_size(self) -> QSizeF:
        box = self.boxes[0]
        return QSizeF(box.width() / box.viewRect().width(), box.height() / box.viewRect().height())

    def _look(self, cell: QSizeF, middle: QPointF) -> None:
        """Keeps the zoom within reason and the plane in view; one that is smaller than its box sits top left."""
        assert self.picture
        rows, columns = self.picture.size
        room = self.boxes[0].size()
        whole = min(room.width() / (columns * cell.width()), room.height() / (rows * cell.height()))
        cell = cell * min(max(1, whole), 2 * _LARGEST_CELL.width() / cell.width()) if not self._fitted else cell
        width, height = room.width() / cell.width(), room.height() / cell.height()
        left = max(0, min(middle.x() - width / 2, columns - width))
        top = max(0, min(middle.y() - height / 2, rows - height))
        for box in self.boxes[: len(self.picture.planes)]:
            box.setRange(QRectF(left, top, width, height), padding=0)
        self.viewport().update()

    def _fitting_cell(self, room: QSizeF) -> QSizeF:
        """Cells may be wider than tall, as numbers are."""
        assert self.picture
        rows, columns = self.picture.size
        cell = QSizeF(room.width() / columns, room.height() / rows).boundedTo(_LARGEST_CELL)
        return QSizeF(min(cell.width(), 5 * cell.height()), min(cell.height(), cell.width()))

    def _margins(self) -> QSizeF:
        """Left of a box for its row numbers, and above it for its title and column numbers."""
        assert self.picture
        digits = max(2, len(str(self.picture.size[0] - 1)))
        return QSizeF(self.fontMetrics().horizontalAdvance("0") * digits + _GAP, 2 * self.fontMetrics().height() + 2)

    def _arrange(self) -> None:
        if not self.picture:
            return
        count, margins = len(self.picture.planes), self._margins()

        def room(across: int) -> QSizeF:
            share = QSizeF((self.width() - _GAP) / across, (self.height() - 2) / math.ceil(count / across))
            return (share - margins - QSizeF(_GAP, _GAP)).expandedTo(QSizeF(8, 8))

        def merit(across: int) -> float:
            cell = self._fitting_cell(room(across))
            return min(cell.width(), 3.5 * cell.height(), 60) + cell.height() / 100

        across = max((n for n in (2, 4, 1, 3, 8) if count % n == 0), key=merit)
        size = room(across)
        before = None if self._fitted else (self._cell_size(), self.boxes[0].viewRect().center())
        for index, box in enumerate(self.boxes[:count]):
            x = _GAP + margins.width() + index % across * (size.width() + margins.width() + _GAP)
            y = 4 + margins.height() + index // across * (size.height() + margins.height() + _GAP)
            box.setGeometry(QRectF(QPointF(round(x), round(y)), size.toSize()))
        if before:
            self._look(*before)
        else:
            self.fit()

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        self._arrange()

    def _clicked(self, event: "pg.GraphicsScene.mouseEvents.MouseClickEvent") -> None:
        for index, box in enumerate(self.boxes):
            if self.picture and box.isVisible() and box.sceneBoundingRect().contains(event.scenePos()):
                point = box.mapSceneToView(event.scenePos())
                rows, columns = self.picture.size
                if 0 <= point.y() < rows and 0 <= point.x() < columns:
                    self.picked.emit(self.picture.position(index, int(point.y()), int(point.x())))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self._fitted:
            self.zoom_to_values()
        else:
            self.fit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key(event.key())
        lane_step = {Qt.Key.Key_PageDown: 1, Qt.Key.Key_PageUp: -1}.get(key, 0)
        if key in _ZOOMS:
            self.zoom(_ZOOMS[key])
        elif self.picture and (key in _MOVES or lane_step):
            (plane, row, column), (down, right) = self._cell or (0, 0, 0), _MOVES.get(key, (0, 0))
            rows, columns = self.picture.size
            row, column = min(max(row + down, 0), rows - 1), min(max(column + right, 0), columns - 1)
            self.picked.emit(self.picture.position((plane + lane_step) % len(self.picture.planes), row, column))
        else:
            event.ignore()

    def drawBackground(self, painter: QPainter, rect: QRectF) -> None:
        painter.fillRect(rect, self.palette().base())

    def drawForeground(self, painter: QPainter, rect: QRectF) -> None:
        whole = QRectF(self.rect())
        painter.setFont(self.font())
        if not self.picture:
            painter.setPen(tone("muted"))
            flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
            painter.drawText(whole.adjusted(30, 0, -30, 0), flags, self._placeholder)
            return
        for index in range(len(self.picture.planes)):
            self._paint_title(painter, index)
            self._paint_rulers(painter, self.boxes[index])
        if self.stale:
            self._paint_veil(painter, whole)

    def _paint_veil(self, painter: QPainter, whole: QRectF) -> None:
        painter.fillRect(whole, tone("base", 130))
        painter.setFont(self.font())
        pill = painter.boundingRect(whole, Qt.AlignmentFlag.AlignCenter, _STALE).adjusted(-12, -5, 12, 5)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(tone("warning"))
        painter.setBrush(tone("base"))
        painter.drawRoundedRect(pill, 6, 6)
        painter.drawText(pill, Qt.AlignmentFlag.AlignCenter, _STALE)

    def _paint_title(self, painter: QPainter, index: int) -> None:
        assert self.picture
        plane, box = self.picture.planes[index], self.boxes[index].geometry()
        line = QRectF(box.left(), box.top() - self._margins().height(), box.width(), self.fontMetrics().height())
        bold = QFont(self.font())
        bold.setBold(True)
        painter.setFont(bold)
        painter.setPen(self.palette().text().color())
        painter.drawText(line, Qt.AlignmentFlag.AlignLeft, plane.name)
        line.setLeft(line.left() + painter.fontMetrics().horizontalAdvance(plane.name) + _GAP)
        lanes = self.picture.shading.lanes
        if lanes.bounds:
            painter.setFont(self.font())
            painter.setPen(tone(lanes.verdicts[lanes.frame.grade] if plane.failures else "muted"))
            painter.drawText(
                line, Qt.AlignmentFlag.AlignLeft, f"{plane.failures:,} wrong" if plane.failures else "all pass"
            )

    def _paint_rulers(self, painter: QPainter, box: pg.ViewBox) -> None:
        assert self.picture
        rows, columns = self.picture.size
        seen, place, cell = box.viewRect(), box.geometry(), self._cell_size()
        painter.setFont(self._small)
        painter.setPen(tone("muted"))
        height, digit = painter.fontMetrics().height(), painter.fontMetrics().horizontalAdvance("0")
        for column in _ticks(seen.left(), min(seen.right(), columns), (len(str(columns)) + 2) * digit / cell.width()):
            x = place.left() + (column + 0.5 - seen.left()) * cell.width()
            painter.drawText(
                QRectF(x - 40, place.top() - height - 1, 80, height), Qt.AlignmentFlag.AlignCenter, str(column)
            )
        for row in _ticks(seen.top(), min(seen.bottom(), rows), 1.2 * height / cell.height()):
            y = place.top() + (row + 0.5 - seen.top()) * cell.height()
            painter.drawText(
                QRectF(place.left() - 84, y - height / 2, 80, height), Qt.AlignmentFlag.AlignRight, str(row)
            )


def _ticks(start: float, stop: float, least_step: float) -> range:
    """The cells, a power of two apart, whose middles lie between `start` and `stop`."""
    step = 1 << max(0, math.ceil(math.log2(least_step)))
    return range(max(0, math.ceil((start - 0.5) / step)) * step, math.ceil(stop - 0.5), step)
