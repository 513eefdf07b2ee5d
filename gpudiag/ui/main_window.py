"""The main window: it holds the screens, and passes work from one to another."""

from __future__ import annotations

import gc
from importlib import import_module
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSize, QTimer, Signal
from PySide6.QtGui import QAction, QCloseEvent, QDragEnterEvent, QDropEvent, QPaintEvent
from PySide6.QtWidgets import QMainWindow, QStackedWidget

from gpudiag.ui import opengl, remembered
from gpudiag.ui.check.screen import CheckScreen
from gpudiag.ui.files import Files
from gpudiag.ui.gl_view import GlView
from gpudiag.ui.menus import Menus
from gpudiag.ui.screens import ACCURACY, CHECK, COMPARE, SCREENS, WORKBENCH, Screen
from gpudiag.ui.sidebar import Notice, Sidebar
from gpudiag.ui.target_pool import TargetPool
from gpudiag.ui.tasks import in_background
from gpudiag.ui.widgets import column, frame, splitter

_PRELOADED = ("gpudiag.ui.check.running", "gpudiag.ui.check.results", *(screen.module for screen in SCREENS))


class MainWindow(QMainWindow):
    """Call `load` once it has `painted`: nothing slow happens before."""

    painted = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._has_painted = False
        self._built: dict[Screen, Any] = {}
        self._actions: dict[Screen, list[QAction]] = {}
        view_problem = opengl.begin()
        view = None if view_problem else GlView()
        self.pool = TargetPool(self, view, view_problem)
        self.notice = Notice()
        self.files = Files(self, self.notice, self.show_screen, lambda: self.check)
        self._menus = Menus(self, self.files, self.show_screen)
        self._stack = QStackedWidget()
        self._sidebar = Sidebar(SCREENS, view, view_problem)
        self._sidebar.navigation.currentRowChanged.connect(lambda row: self.show_screen(SCREENS[row]))

        halves = splitter("main", self._sidebar, frame(column(self.notice, self._stack, spacing=0)), [156, 1000], 3)
        halves.setStretchFactor(1, 1)
        self.setCentralWidget(halves)
        self.setAcceptDrops(True)
        self.setWindowTitle("gpudiag")
        self.resize(self.screen().availableSize().boundedTo(QSize(1360, 820)))
        remembered.restore_layout(self)

        self.check: CheckScreen = self.show_screen(CHECK)
        self.check.case_requested.connect(self._open_case)
        self.check.editing_requested.connect(self.edit_experiment)
        self.check.export_requested.connect(self.files.export)
        self.check.reproducer_requested.connect(self.files.save_reproducer)
        self.check.open_requested.connect(self.files.choose_file)
        self.check.results_changed.connect(self._results_changed)

    def load(self, path: Path | None = None) -> None:
        self.pool.discover()
        if path:
            self.files.open(path)
        else:
            self.files.offer_recovery()
        in_background(self, _preload, lambda _: self._preloaded())

    def _preloaded(self) -> None:
        self.check.prepare_results()
        gc.freeze()  # modules and the catalog last as long as the app, so later collections need not walk them

    def show_screen(self, screen: Screen) -> Any:
        widget = self._built.get(screen) or self._build(screen)
        self._stack.setCurrentWidget(widget)
        self._sidebar.navigation.setCurrentRow(SCREENS.index(screen))
        # Hiding an action frees its shortcut, and leaves its own screen to enable and disable it.
        for owner, actions in self._actions.items():
            for action in actions:
                action.setVisible(owner is screen)
        self._menus.hide_empty()
        return widget

    def _build(self, screen: Screen) -> Any:
        widget: Any = screen.build(import_module(screen.module), self.pool)
        self._built[screen] = widget
        self._stack.addWidget(widget)
        remembered.restore_splitters(widget)
        if hasattr(widget, "menu_actions"):
            actions = widget.menu_actions()
            self._menus.add(actions)
            self._actions[screen] = [action for name, group in actions.items() if name != "File" for action in group]
        if hasattr(widget, "run_experiment"):
            widget.run_experiment.connect(self.files.open)
        if screen is ACCURACY:
            widget.export_requested.connect(self.files.export_run)
        if screen is COMPARE:
            widget.report_requested.connect(self.files.open)
            widget.offer(self.check.run)
        return widget

    def _results_changed(self) -> None:
        self._menus.export.setEnabled(self.check.run is not None)
        self.setWindowTitle(f"{self.check.source.name} - gpudiag" if self.check.source else "gpudiag")
        if COMPARE in self._built:
            self._built[COMPARE].offer(self.check.run)

    def _open_case(self, target_id: str, case_id: str, edit: bool) -> None:
        experiment = self.check.source if self.check.experiment_run else None
        self.show_screen(WORKBENCH).open_case(target_id, case_id, self.check.run, edit, experiment)

    def edit_experiment(self, path: Path) -> None:
        self.show_screen(WORKBENCH).open_experiment(path)

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self._has_painted:
            self._has_painted = True
            QTimer.singleShot(0, self, self._first_frame_shown)

    def _first_frame_shown(self) -> None:
        if self.pool.view:
            opengl.survived()
        self.painted.emit()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        if len(paths) == 1 and self._stack.currentWidget() is not self._built.get(COMPARE):
            self.files.open(paths[0])
        else:
            self.show_screen(COMPARE).add(paths)
        event.acceptProposedAction()

    def closeEvent(self, event: QCloseEvent) -> None:
        if not all(widget.may_quit() for widget in self._built.values() if hasattr(widget, "may_quit")):
            event.ignore()
            return
        if self.pool.view and not self._has_painted:
            opengl.survived()
        remembered.save_layout(self)
        for widget in self._built.values():
            if hasattr(widget, "shutdown"):
                widget.shutdown()
        self.pool.close()


def _preload() -> None:
    import_module("gpudiag.checks.catalog").default_suite()
    for module in _PRELOADED:
        import_module(module)
