"""Small parts that the inspector, the editor and the workbench share."""

from collections.abc import Callable, Iterable

from PySide6.QtCore import QPoint, QRect, QSize, Qt
from PySide6.QtGui import QAction, QColor, QFont, QKeySequence, QPainter, QPaintEvent
from PySide6.QtWidgets import QComboBox, QLabel, QLayout, QLayoutItem, QMenu, QPushButton, QSizePolicy, QWidget

from gpudiag.results import WORST_FIRST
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


class Flow(QLayout):
    """A row that wraps."""

    def __init__(self, parent: QWidget | None = None, gap: int = 12) -> None:
        super().__init__(parent)
        self._items: list[QLayoutItem] = []
        self._gap = gap
        self.setContentsMargins(0, 0, 0, 0)

    def addItem(self, item: QLayoutItem) -> None:
        self._items.append(item)

    def count(self) -> int:
        return len(self._items)

    def itemAt(self, index: int) -> QLayoutItem | None:
        return self._items[index] if 0 <= index < len(self._items) else None

    def takeAt(self, index: int) -> QLayoutItem | None:
        return self._items.pop(index) if 0 <= index < len(self._items) else None

    def clear(self, keeping: int = 0) -> None:
        while item := self.takeAt(keeping):
            if widget := item.widget():
                widget.hide()
                widget.deleteLater()

    def hasHeightForWidth(self) -> bool:
        return True

    def heightForWidth(self, width: int) -> int:
        return max((place.bottom() + 1 for _, place in self._places(width)), default=0)

    def sizeHint(self) -> QSize:
        return self.minimumSize()

    def minimumSize(self) -> QSize:
        sizes = [item.sizeHint() for item in self._items] or [QSize(0, 0)]
        return QSize(max(size.width() for size in sizes), max(size.height() for size in sizes))

    def setGeometry(self, rect: QRect) -> None:
        super().setGeometry(rect)
        for item, place in self._places(rect.width()):
            item.setGeometry(place.translated(rect.topLeft()))

    def _places(self, width: int) -> list[tuple[QLayoutItem, QRect]]:
        places, corner, height = [], QPoint(0, 0), self.minimumSize().height()
        for item in (item for item in self._items if not item.isEmpty()):
            if corner.x() and corner.x() + item.sizeHint().width() > width:
                corner = QPoint(0, corner.y() + height + 4)
            places.append((item, QRect(corner, QSize(item.sizeHint().width(), height))))
            corner += QPoint(item.sizeHint().width() + self._gap, 0)
        return places
