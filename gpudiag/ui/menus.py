"""The menu bar."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import qVersion
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QApplication, QMainWindow, QMenu, QMessageBox

from gpudiag import __version__
from gpudiag.ui import remembered, theme
from gpudiag.ui.file_dialogs import show_log
from gpudiag.ui.files import Files
from gpudiag.ui.screens import SCREENS, Screen

_ABOUT = f"""<h3>gpudiag {__version__}</h3>
<p>Does this GPU compute ML shaders correctly, and if not, why, and what cures it?</p>
<p>It makes no network connection: a report goes only where you send it.</p>
<p>MIT licence. It uses Qt {qVersion()} and PySide6 under the GNU LGPL, version 3.</p>"""


class Menus:
    def __init__(self, window: QMainWindow, files: Files, show_screen: Callable[[Screen], object]) -> None:
        self._window, self._files = window, files
        self._menus = {name: window.menuBar().addMenu(f"&{name}") for name in ("File", "View", "Help")}
        file, view, help_menu = self._menus.values()

        _add(file, "&Open a report, experiment or shader…", files.choose_file, "Ctrl+O")
        _add(file, "Open a &folder…", files.choose_folder)
        self._recent = file.addMenu("Open &recent")
        file.aboutToShow.connect(self._list_recent)
        file.addSeparator()
        self.export = _add(file, "&Export report…", files.export, "Ctrl+E")
        self.export.setEnabled(False)
        self._end_of_file_menu = file.addSeparator()
        _add(file, "&Quit", window.close, "Ctrl+Q").setMenuRole(QAction.MenuRole.QuitRole)

        for number, screen in enumerate(SCREENS, 1):
            _add(view, screen.title, partial(show_screen, screen), f"Ctrl+{number}")
        view.addSeparator()
        themes = view.addMenu("&Theme")
        group = QActionGroup(themes)
        for mode in theme.MODES:
            action = group.addAction(_add(themes, f"&{mode.capitalize()}", partial(theme.choose, mode)))
            action.setCheckable(True)
            action.setChecked(mode == theme.chosen())

        _add(help_menu, "&Guide", self._show_guide, "F1")
        _add(help_menu, "Show the &log folder", show_log)
        help_menu.addSeparator()
        _add(help_menu, "&About gpudiag", lambda: QMessageBox.about(window, "About gpudiag", _ABOUT))
        _add(help_menu, "About &Qt", QApplication.aboutQt)

    def add(self, actions: dict[str, list[QAction]]) -> None:
        """A screen's own actions."""
        for name, group in actions.items():
            name = name.replace("&", "")
            if name not in self._menus:
                menu = self._menus[name] = QMenu(f"&{name}", self._window)
                self._window.menuBar().insertMenu(self._menus["View" if name == "Edit" else "Help"].menuAction(), menu)
            menu = self._menus[name]
            if name == "File":
                menu.insertSeparator(self._end_of_file_menu)
                menu.insertActions(self._end_of_file_menu, group)
            else:
                menu.addSeparator()
                menu.addActions(group)

    def hide_empty(self) -> None:
        for menu in self._menus.values():
            menu.menuAction().setVisible(any(each.isVisible() and not each.isSeparator() for each in menu.actions()))

    def _list_recent(self) -> None:
        self._recent.clear()
        paths = remembered.recent_files()
        for path in paths:
            _add(self._recent, _shown(path), partial(self._files.open, path))
        self._recent.setEnabled(bool(paths))

    def _show_guide(self) -> None:
        from gpudiag.ui.guide import Guide

        Guide(self._window).show()


def _add(menu: QMenu, text: str, run: Callable[[], object], shortcut: str = "") -> QAction:
    action = menu.addAction(text)
    action.setShortcut(QKeySequence(shortcut))
    action.triggered.connect(lambda: run())
    return action


def _shown(path: Path) -> str:
    return f"{path.name}  ({path.parent})".replace("&", "&&")
