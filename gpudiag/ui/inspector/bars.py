"""A small chart of counts, as labelled bars."""

import math
from collections.abc import Mapping

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFont, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from gpudiag.ui.controls import tone
from gpudiag.workbench import colours


def _brief(count: int) -> str:
    return str(count) if count < 1000 else f"{count / 1e3:.0f}k" if count < 999_500 else f"{count / 1e6:.0f}M"


class Bars(QWidget):
    def __init__(self, title: str, tip: str, logarithmic: bool = False) -> None:
        super().__init__()
        self.setAccessibleName(title)
        self.setToolTip(tip)
        self.setMinimumSize(270, 90)
        self._height = math.log1p if logarithmic else float
        self._colour = QColor()
        self._instead = ""
        self.counts: Mapping[str, int] = {}

    def show_counts(self, counts: Mapping[str, int], code: int = colours.RAMP_STEPS // 3, instead: str = "") -> None:
        """`instead` stands in for an empty chart."""
        self.counts, self._colour, self._instead = counts, QColor(int(colours.ARGB[code])), instead
        self.setAccessibleDescription(", ".join(f"{label}: {count}" for label, count in counts.items()))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        line, centred = self.fontMetrics().height(), Qt.AlignmentFlag.AlignCenter
        area = QRectF(self.rect()).adjusted(8, 4, -8, -3)
        bold, small = QFont(self.font()), QFont(self.font())
        bold.setBold(True)
        small.setPointSizeF(self.fontInfo().pointSizeF() - 1.5)
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), self.palette().base())
            painter.setFont(bold)
            painter.drawText(area, Qt.AlignmentFlag.AlignTop, self.accessibleName())
            painter.setFont(small)
            painter.setPen(tone("muted"))
            if not self.counts:
                painter.drawText(area, centred, self._instead)
                return
            width, floor = area.width() / len(self.counts), area.bottom() - line
            tallest = self._height(max(*self.counts.values(), 1))
            painter.fillRect(QRectF(area.left(), floor, area.width(), 1), tone("muted", 110))
            for index, (label, count) in enumerate(self.counts.items()):
                left = area.left() + index * width
                height = max(2 * bool(count), self._height(count) / tallest * (area.height() - 3 * line - 2))
                bar = QRectF(left + width * 0.15, floor - height, width * 0.7, height)
                painter.fillRect(bar, self._colour)
                painter.setPen(self.palette().text().color() if count else tone("muted"))
                painter.drawText(QRectF(left - 9, floor + 1, width + 18, line), centred, label)
                painter.drawText(QRectF(left - 9, bar.top() - line, width + 18, line), centred, _brief(count))
