"""Every lane of the picked texel."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QFontMetrics
from PySide6.QtWidgets import QAbstractItemView, QFrame, QHeaderView, QTableWidget, QTableWidgetItem

from gpudiag.ui import theme
from gpudiag.ui.controls import small_mono_font, tone

_TIPS = {
    "Coordinate": "The element of the tensor that this lane holds",
    "ULPs": "The distance from the expected value, in units in the last place",
    "Accepted": "What ML code relies on and, where that is wider, what the specification allows",
    "Bits": "Sign, exponent and fraction",
}


class TexelTable(QTableWidget):
    def __init__(self) -> None:
        super().__init__()
        self.rows: list[dict[str, str]] = []
        self._lane = 0
        self.setAccessibleName("Lanes of the picked texel")
        self.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.setSelectionMode(QAbstractItemView.SelectionMode.NoSelection)
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setTabKeyNavigation(False)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setAutoScroll(False)
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(8)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 4)
        header = self.horizontalHeader()
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        header.setStretchLastSection(True)
        header.setSectionsClickable(False)
        theme.signals().changed.connect(self._recolour)

    def height_for_rows(self) -> int:
        edges = self.horizontalHeader().sizeHint().height() + self.horizontalScrollBar().sizeHint().height()
        return edges + min(8, max(4, len(self.rows))) * self.verticalHeader().defaultSectionSize() + 2

    def show_rows(self, rows: list[dict[str, str]], lane: int = 0) -> None:
        self.rows, self._lane = rows, lane
        columns, font = list(rows[0]) if rows else [], small_mono_font(0.5)
        self.setRowCount(len(rows))
        self.setColumnCount(len(columns))
        for column, name in enumerate(columns):
            heading = QTableWidgetItem(name)
            heading.setToolTip(_TIPS.get(name, ""))
            self.setHorizontalHeaderItem(column, heading)
            for index, row in enumerate(rows):
                item = QTableWidgetItem(row[name])
                item.setFont(font)
                verdict = row.get("Verdict", "")
                if row["Coordinate"] == "padding":
                    item.setForeground(tone("muted"))
                elif verdict and (name == "Verdict" or (name == "Value" and verdict != "pass")):
                    item.setForeground(tone(verdict))
                if index == lane:
                    item.setBackground(tone("link", 45))
                self.setItem(index, column, item)
            longest = max(len(row[name]) for row in rows)
            wide = max(QFontMetrics(font).horizontalAdvance("0" * longest), self.fontMetrics().horizontalAdvance(name))
            self.setColumnWidth(column, wide + 18)

    def as_text(self) -> str:
        """Tab-separated, with a heading."""
        return "".join("\t".join(row) + "\n" for row in [*self.rows[:1], *(row.values() for row in self.rows)])

    def _recolour(self) -> None:
        self.show_rows(self.rows, self._lane)
