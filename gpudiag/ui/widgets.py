"""Small parts that every screen is built from. Text given to them is never read as markup."""

from __future__ import annotations

import html
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QMessageBox,
    QProgressBar,
    QPushButton,
    QScrollArea,
    QSplitter,
    QVBoxLayout,
    QWidget,
)

from gpudiag.ui import theme

if TYPE_CHECKING:
    from gpudiag.model.results import Verdict

_Widget = TypeVar("_Widget", bound=QWidget)
STRETCH = None
Part = QWidget | QLayout | int | None  # a number is a gap, in pixels


def styled(widget: _Widget, role: str, name: str = "") -> _Widget:
    """`role` is one of those in resources/theme.qss, and `name` is what a screen reader says."""
    widget.setProperty("role", role)
    widget.setAccessibleName(name)
    return widget


def label(text: str = "", role: str = "", wrap: bool = True) -> QLabel:
    made = styled(QLabel(), role)
    made.setTextFormat(Qt.TextFormat.PlainText)
    made.setWordWrap(wrap)
    made.setText(text)
    return made


def tooltip(text: str) -> str:
    """Qt guesses whether a tooltip is HTML, so it is always made so."""
    return f"<p style='white-space: pre-wrap'>{html.escape(text)}</p>" if text else ""


def button(text: str, on_click: Callable[[], object], role: str = "", tip: str = "") -> QPushButton:
    made = styled(QPushButton(text), role)
    made.setToolTip(tooltip(tip))
    made.setAutoDefault(True)  # so that Enter presses it, as Space does
    made.clicked.connect(lambda: on_click())
    return made


def row(*parts: Part, spacing: int = 8, margin: int = 0) -> QBoxLayout:
    return _filled(QHBoxLayout(), parts, spacing, margin)


def column(*parts: Part, spacing: int = 8, margin: int = 0) -> QBoxLayout:
    return _filled(QVBoxLayout(), parts, spacing, margin)


def _filled(box: QBoxLayout, parts: tuple[Part, ...], spacing: int, margin: int) -> QBoxLayout:
    box.setSpacing(spacing)
    box.setContentsMargins(margin, margin, margin, margin)
    for part in parts:
        if part is STRETCH:
            box.addStretch(1)
        elif isinstance(part, int):
            box.addSpacing(part)
        elif isinstance(part, QLayout):
            box.addLayout(part)
        else:
            box.addWidget(part)
    return box


def frame(layout: QLayout, role: str = "") -> QFrame:
    made = styled(QFrame(), role)
    made.setLayout(layout)
    return made


def splitter(name: str, left: QWidget, right: QWidget, sizes: list[int], gap: int = 10) -> QSplitter:
    """Its position is remembered under `name`."""
    made = QSplitter(childrenCollapsible=False, handleWidth=gap)
    made.setObjectName(name)
    made.addWidget(left)
    made.addWidget(right)
    made.setSizes(sizes)
    return made


def page(layout: QLayout, width: int = 880) -> QScrollArea:
    """A centred column that scrolls when the window is small."""
    content = frame(layout)
    content.setMaximumWidth(width)
    centred = row(STRETCH, content, STRETCH, margin=20)
    centred.setStretch(1, 1000)
    area = styled(QScrollArea(), "page")
    area.setWidgetResizable(True)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setWidget(frame(centred))
    return area


def progress_bar(name: str) -> QProgressBar:
    made = styled(QProgressBar(), "thin", name)
    made.setTextVisible(False)
    made.setRange(0, 0)
    return made


def clear(layout: QLayout) -> None:
    while item := layout.takeAt(0):
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()
        elif inner := item.layout():
            clear(inner)


def show_problem(parent: QWidget, title: str, text: str) -> None:
    box = QMessageBox(QMessageBox.Icon.Warning, title, "", QMessageBox.StandardButton.Ok, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(f"{title}\n\n{text[:2000]}")
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.open()


class VerdictBadge(QWidget):
    def __init__(self, size: int, verdict: Verdict = "skipped") -> None:
        super().__init__()
        self.setFixedSize(size, size)
        self.show_verdict(verdict)

    def show_verdict(self, verdict: Verdict) -> None:
        self._verdict: Verdict = verdict
        self.setAccessibleName(f"Verdict: {verdict}")
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            theme.verdict_icon(self._verdict).paint(painter, self.rect())
