"""Small parts that the inspector, the editor and the workbench share."""

from collections.abc import Callable, Iterable

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QColor, QFont, QKeySequence, QPainter, QPaintEvent
from PySide6.QtWidgets import QComboBox, QLabel, QMenu, QPushButton, QSizePolicy, QWidget

from gpudiag.model.results import WORST_FIRST
from gpudiag.ui import theme, widgets


def tone(name: str, alpha: int = 255) -> QColor:
    """By a verdict, or by the name of a colour in the theme."""
    colour = QColor(theme.verdict_color(name) if name in WORST_FIRST else getattr(theme.colors(), name))
    colour.setAlpha(alpha)
    return colour


def small_mono_font(smaller: float) -> QFont:
    font = theme.mono_font()
    font.setPointSizeF(font.pointSizeF() - smaller)
    return font


def command(owner: QWidget, text: str, slot: Callable[[], object], keys: str = "", tip: str = "") -> QAction:
    action = QAction(text, owner)
    action.setShortcut(QKeySequence(keys))
    shortcut = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
    action.setToolTip(f"{tip or action.iconText()} ({shortcut})" if keys else tip)
    action.setStatusTip(tip)
    action.triggered.connect(lambda: slot())
    owner.addAction(action)
    return action


def button(action: QAction, text: str = "", role: str = "") -> QPushButton:
    made = widgets.styled(QPushButton(text or action.iconText()), role, action.iconText())
    made.setToolTip(action.toolTip())
    made.setCheckable(action.isCheckable())
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # a click leaves the cursor in the text
    made.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
    made.setEnabled(action.isEnabled())
    made.clicked.connect(action.trigger)
    action.enabledChanged.connect(made.setEnabled)
    action.toggled.connect(made.setChecked)
    return made


def menu_button(text: str, actions: Iterable[QAction]) -> QPushButton:
    made = widgets.styled(QPushButton(text), "", text)
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    made.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
    menu = QMenu(made)
    menu.addActions(list(actions))
    made.setMenu(menu)
    return made


def choice(name: str, tip: str, characters: int = 0) -> QComboBox:
    """As wide as its longest item, or as `characters`."""
    box = QComboBox()
    box.setAccessibleName(name)
    box.setToolTip(tip)
    box.setMaxVisibleItems(24)
    box.setMinimumContentsLength(characters)
    policy = QComboBox.SizeAdjustPolicy
    box.setSizeAdjustPolicy(policy.AdjustToMinimumContentsLengthWithIcon if characters else policy.AdjustToContents)
    return box


def refill(box: QComboBox, items: dict[str, str], current: str) -> None:
    """Items are text by key. Only the user's own choice emits `activated`."""
    if [(box.itemData(at), box.itemText(at)) for at in range(box.count())] != list(items.items()):
        box.clear()
        for key, text in items.items():
            box.addItem(text, key)
        box.view().setMinimumWidth(min(box.view().sizeHintForColumn(0) + 30, 700))
    box.setCurrentIndex(max(0, box.findData(current)))


def group(*parts: QWidget | str | None, spacing: int = 4) -> QWidget:
    """A row as one widget. Text becomes a label, and None a stretch."""
    made = (widgets.label(part, "muted", wrap=False) if isinstance(part, str) else part for part in parts)
    return widgets.frame(widgets.row(*made, spacing=spacing))


class Banner(QLabel):
    """A tinted line of plain text, hidden while it has none."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.setWordWrap(True)
        self.setContentsMargins(12, 5, 8, 5)
        self._tone = "link"
        self.hide()

    def say(self, text: str, tone_name: str = "link") -> None:
        self._tone = tone_name
        self.setText(text if len(text) < 500 else f"{text[:500]}…")
        self.setVisible(bool(text))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), tone(self._tone, 38))
            painter.fillRect(0, 0, 4, self.height(), tone(self._tone))
        super().paintEvent(event)
