"""What the colours in the planes mean."""

from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent, QPolygonF
from PySide6.QtWidgets import QWidget

from gpudiag.ui.controls import tone
from gpudiag.ui.flow import Flow
from gpudiag.workbench import colours
from gpudiag.workbench.details import short_text
from gpudiag.workbench.picture import Shading

_SWATCH, _RAMP, _SPACE = 12, 56, 4


class _Entry(QWidget):
    """A swatch of some codes between two texts. With no code, the flag on a wrong cell."""

    def __init__(self, before: str, codes: range, after: str) -> None:
        super().__init__()
        self._before, self._codes, self._after = before, codes, after
        self._width = _RAMP if len(codes) > 1 else _SWATCH
        self._left = self.fontMetrics().horizontalAdvance(before) + _SPACE if before else 0
        self.setAccessibleName(f"{before} to {after}" if before else after)

    def sizeHint(self) -> QSize:
        metrics = self.fontMetrics()
        return QSize(self._left + self._width + _SPACE + metrics.horizontalAdvance(self._after) + 2, metrics.height())

    def paintEvent(self, event: QPaintEvent) -> None:
        swatch = QRectF(self._left, (self.height() - _SWATCH) // 2, self._width, _SWATCH)
        with QPainter(self) as painter:
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignVCenter, self._before)
            painter.drawText(
                self.rect().adjusted(int(swatch.right()) + _SPACE, 0, 0, 0), Qt.AlignmentFlag.AlignVCenter, self._after
            )
            painter.setPen(tone("muted"))
            if self._codes:
                pixels = colours.ARGB[self._codes.start : self._codes.stop]
                painter.drawImage(swatch, QImage(pixels.data, len(pixels), 1, QImage.Format.Format_ARGB32))
                painter.drawRect(swatch)
            else:
                painter.setBrush(QColor("white"))
                painter.drawPolygon(
                    QPolygonF([swatch.topLeft() + QPointF(1, 0), swatch.topRight(), swatch.bottomRight()])
                )


class Legend(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Legend")
        self._flow = Flow(self, gap=12)
        self.setMinimumHeight(self.fontMetrics().height())
        self.entries: list[tuple[str, range, str]] = []

    def explain(self, shading: Shading | None) -> None:
        entries = []
        if shading:
            if scale := shading.scale:
                unit = (" ULPs" if shading.mode == "ulps" else "") + (" (log)" if scale.knee else "")
                low, high = short_text(scale.low, 6), short_text(scale.high, 6)
                if shading.mode in ("actual", "expected") and low != high:  # values beyond the ends take their colours
                    low, high = f"≤ {low}", f"≥ {high}"
                entries.append((low, range(colours.RAMP_STEPS), high + unit))
            entries += [("", range(code, code + 1), name) for code, name in shading.legend().items()]
            if scale and shading.lanes.failures.size:
                entries.append(("", range(0), "wrong"))
        if entries != self.entries:
            self.entries = entries
            self._flow.clear()
            for entry in entries:
                self._flow.addWidget(_Entry(*entry))
