"""Light and dark colours, icons and fonts.

Widgets follow the palette and their `role` property by themselves. One that paints its own colours reads
`colors()`, and paints again on `signals().changed`.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QSettings, Qt, Signal
from PySide6.QtGui import QColor, QFont, QFontDatabase, QGuiApplication, QIcon, QPalette, QPixmap
from PySide6.QtWidgets import QApplication

from gpudiag.paths import RESOURCES

if TYPE_CHECKING:
    from gpudiag.model.results import Verdict

MODES = ("system", "light", "dark")
ICONS = RESOURCES / "icons"


@dataclass(frozen=True)
class Colors:
    dark: bool
    window: str
    base: str  # cards, lists and editors
    raised: str  # the side bar, code blocks and alternate rows
    border: str
    text: str
    muted: str
    accent: str  # under white text
    link: str
    selection: str  # under ordinary text
    good: str
    warning: str
    bad: str
    odd: str


LIGHT = Colors(
    dark=False,
    window="#f5f6f8",
    base="#ffffff",
    raised="#eceef2",
    border="#d5d9e0",
    text="#1b2230",
    muted="#5a6475",
    accent="#1f63d6",
    link="#1a58c2",
    selection="#d9e6fc",
    good="#17753a",
    warning="#8f5f00",
    bad="#c4252d",
    odd="#8a3fc0",
)
DARK = Colors(
    dark=True,
    window="#1b1e24",
    base="#23272f",
    raised="#15171c",
    border="#3a404c",
    text="#e6e9ef",
    muted="#a0a8b7",
    accent="#2f6fe0",
    link="#7db1ff",
    selection="#2a4068",
    good="#5ccb83",
    warning="#e8b84a",
    bad="#ff8080",
    odd="#cf9cf5",
)


class _Theme(QObject):
    changed = Signal()
    colors = LIGHT


@cache
def signals() -> _Theme:
    return _Theme()


def colors() -> Colors:
    return signals().colors


def verdict_color(verdict: Verdict) -> str:
    now = colors()
    special = {"pass": now.good, "quirk": now.warning, "skipped": now.muted, "mismatch": now.odd, "error": now.odd}
    return special.get(verdict, now.bad)


def verdict_icon(verdict: Verdict) -> QIcon:
    """Each verdict has a shape of its own, so colour is never the only sign."""
    return icon(verdict, verdict_color(verdict))


@cache
def icon(name: str, color: str) -> QIcon:
    drawing = (ICONS / f"{name}.svg").read_text(encoding="utf-8").replace("currentColor", color)
    made = QIcon()
    for size in (18, 36, 96):
        pixmap = QPixmap()
        pixmap.loadFromData(drawing.replace("<svg", f'<svg width="{size}" height="{size}"').encode())
        made.addPixmap(pixmap)
        made.addPixmap(pixmap, QIcon.Mode.Selected)
    return made


def app_icon() -> QIcon:
    return QIcon(str(ICONS / "gpudiag.svg"))


def mono_font() -> QFont:
    font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
    font.setPointSizeF(QApplication.font().pointSizeF())
    return font


def chosen() -> str:
    return str(QSettings().value("theme", "system"))


def choose(mode: str) -> None:
    QSettings().setValue("theme", mode)
    apply(mode)


def apply(mode: str) -> None:
    """`mode` is one of MODES."""
    app = QApplication.instance()
    assert isinstance(app, QApplication)
    system_is_dark = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
    now = signals().colors = DARK if mode == "dark" or (mode != "light" and system_is_dark) else LIGHT
    if not app.styleSheet():
        app.setStyle("Fusion")
    app.setPalette(_palette(now))
    sheet = (RESOURCES / "theme.qss").read_text(encoding="utf-8")
    points = app.font().pointSizeF()
    sizes = {"title": f"{points * 1.9:.1f}pt", "heading": f"{points * 1.3:.1f}pt"}
    for name, value in (vars(now) | sizes | {"icons": ICONS.as_posix()}).items():
        sheet = sheet.replace(f"@{name}", str(value))
    app.setStyleSheet(sheet)
    signals().changed.emit()


def _palette(now: Colors) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(QColor(now.base), QColor(now.window))
    for color, roles in (
        (now.base, (role.Base, role.ToolTipBase)),
        (now.window, (role.AlternateBase,)),
        (now.text, (role.WindowText, role.Text, role.ButtonText, role.ToolTipText, role.HighlightedText)),
        (now.muted, (role.PlaceholderText,)),
        (now.border, (role.Mid,)),
        (now.selection, (role.Highlight,)),
        (now.accent, (role.Accent,)),
        (now.link, (role.Link, role.LinkVisited)),
    ):
        for each in roles:
            palette.setColor(each, QColor(color))
    faded = QColor(now.muted)
    faded.setAlphaF(0.7)
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, faded)
    return palette
