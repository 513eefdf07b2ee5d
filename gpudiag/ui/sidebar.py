"""The strip beside every screen: the list of screens, and the OpenGL widget."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QListWidget, QListWidgetItem

from gpudiag.ui import opengl, theme
from gpudiag.ui.gl_view import GlView
from gpudiag.ui.screens import Screen
from gpudiag.ui.widgets import button, clear, column, frame, label, row, styled, tooltip

_MARGIN = 10
_VIEW_TIP = (
    "A shader's raw output, drawn by this window's own OpenGL. Larger values are lighter, NaN is pink, +Inf amber and "
    "-Inf brown. Drag the edge of this bar to enlarge it."
)


class Sidebar(QFrame):
    def __init__(self, screens: Sequence[Screen], view: GlView | None, view_problem: str) -> None:
        super().__init__()
        styled(self, "sidebar")
        self.setMinimumWidth(140)
        self.setMaximumWidth(400)
        self._screens, self._view = screens, view
        self.navigation = styled(QListWidget(), "navigation", "Screens")
        self.navigation.setIconSize(QSize(18, 18))
        self.navigation.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        for screen in screens:
            QListWidgetItem(f" {screen.title}", self.navigation).setToolTip(tooltip(screen.tip))
        self._recolor()
        theme.signals().changed.connect(self._recolor)

        self._caption = label(view_problem, "muted")
        layout = column(self.navigation, label("Output texture", "strong"), spacing=5, margin=_MARGIN)
        if view:
            view.setToolTip(tooltip(_VIEW_TIP))
            view.frame_shown.connect(self._caption.setText)
            empty = label("A shader's output will be drawn here", "muted")
            empty.setAlignment(Qt.AlignmentFlag.AlignCenter)
            view.setLayout(column(empty, margin=6))
            view.frame_shown.connect(empty.hide)
            layout.addWidget(frame(column(view, margin=4), "card"))
            self._caption.setFixedHeight(2 * self._caption.fontMetrics().lineSpacing() + 2)
            self._caption.setAlignment(Qt.AlignmentFlag.AlignTop)
        layout.addWidget(self._caption)
        if view_problem == opengl.DIED:
            self._retry = button("Try it again", self._try_again)
            layout.addWidget(self._retry)
        self.setLayout(layout)

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self._view:
            self._view.setFixedHeight(min(self.width() - 2 * _MARGIN - 10, self.height() // 2))

    def _try_again(self) -> None:
        opengl.survived()
        self._retry.hide()
        self._caption.setText("OpenGL will be tried at the next start.")

    def _recolor(self) -> None:
        for index, screen in enumerate(self._screens):
            self.navigation.item(index).setIcon(theme.icon(screen.icon, theme.colors().link))


class Notice(QFrame):
    """A message above the screen, which stays until it is acted on or closed."""

    def __init__(self) -> None:
        super().__init__()
        styled(self, "notice", "Notice")
        self.message = label()
        self._actions = row()
        layout = row(self.message, self._actions, button("Close", self.hide, "link"))
        layout.setStretch(0, 1)
        layout.setContentsMargins(16, 5, 10, 5)
        self.setLayout(layout)
        self.hide()

    def say(self, text: str, actions: dict[str, Callable[[], object]] | None = None) -> None:
        self.message.setText(text[:400])
        clear(self._actions)
        for name, action in (actions or {}).items():
            made = button(name, self.hide)
            made.clicked.connect(lambda _=False, action=action: action())
            self._actions.addWidget(made)
        self.show()
