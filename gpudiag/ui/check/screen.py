"""The Check screen moves between its three pages. The later two are imported after the first paint."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QApplication, QStackedWidget

from gpudiag.ui import remembered
from gpudiag.ui.check.start import StartPage
from gpudiag.ui.target_pool import BROWSER, TargetPool
from gpudiag.ui.tasks import in_background
from gpudiag.ui.widgets import show_problem

if TYPE_CHECKING:
    from gpudiag.experiments.experiment import Experiment
    from gpudiag.model.evidence import Frame
    from gpudiag.session import Run
    from gpudiag.ui.check.results import ResultsPage
    from gpudiag.ui.check.running import RunningPage
    from gpudiag.ui.check.under_way import CheckUnderWay


class CheckScreen(QStackedWidget):
    case_requested = Signal(str, str, bool)  # target, case, and whether to edit its shader
    reproducer_requested = Signal(str, str, str)  # target, case, kind
    editing_requested = Signal(object)  # an experiment's path
    export_requested = Signal()
    open_requested = Signal()
    results_changed = Signal()

    def __init__(self, pool: TargetPool) -> None:
        super().__init__()
        self.run: Run | None = None
        self.source: Path | None = None  # the report that `run` was read from, or the experiment that it ran
        self.experiment_run = False
        self.results: ResultsPage | None = None
        self._pool = pool
        self._offered: tuple[Experiment, Path] | None = None
        self.under_way: tuple[CheckUnderWay, RunningPage] | None = None
        self.start_page = start = StartPage(pool)
        self.addWidget(start)
        start.started.connect(self._start)
        start.open_requested.connect(self.open_requested)
        start.results_requested.connect(self._show_results)
        start.editing_requested.connect(lambda: self._offered and self.editing_requested.emit(self._offered[1]))
        start.experiment_closed.connect(self._close_experiment)
        self._check = self._action("&Run the check", "Ctrl+R", start.start.click)
        self._cancel = self._action("&Cancel", "Esc", self.cancel)
        self._find = self._action("&Find a case", "Ctrl+F", self._find_case)
        self._replay = self._action("Re&play the failures on this computer…", "", self._open_replay)
        self._enable_actions()

    @property
    def running(self) -> bool:
        return self.under_way is not None

    def menu_actions(self) -> dict[str, list[QAction]]:
        return {"Check": [self._check, self._cancel, self._find, self._replay]}

    def cancel(self) -> None:
        if self.under_way:
            self.under_way[1].cancel()

    def shutdown(self) -> None:
        if self.under_way:
            self.under_way[0].abandon()

    def show_report(self, run: Run, path: Path | None) -> None:
        """`path` is None for a run that was recovered."""
        self._show_run(run, path, f"Report {path.name}" if path else "Recovered from an interrupted check", True)

    def offer_experiment(self, experiment: Experiment, path: Path) -> None:
        self._offered = experiment, path
        self.start_page.offer(experiment)
        self._show_start()

    def _close_experiment(self) -> None:
        self._offered = None
        self.start_page.offer(None)

    def _start(self) -> None:
        from gpudiag.ui.check.running import RunningPage
        from gpudiag.ui.check.under_way import CheckUnderWay

        ids = self.start_page.ticked()
        if BROWSER in ids:
            self._pool.keep_browser(None)
        check = CheckUnderWay(self._pool, ids, self.start_page.untested(), self._offered[1] if self._offered else None)
        self.under_way = check, RunningPage(check, self._pool.view)
        self.setCurrentIndex(self.addWidget(self.under_way[1]))
        self.under_way[1].setFocus()
        self._enable_actions()
        in_background(self, check.run, partial(self._finished, check), self._failed)

    def _finished(self, check: CheckUnderWay, run: Run) -> None:
        if check.browser:
            self._pool.keep_browser(check.browser)
        origin = f"Experiment: {self._offered[0].title[:200]}" if self._offered else ""
        self._show_run(run, self._offered[1] if self._offered else None, origin, False)
        self._end_running()
        QApplication.alert(self.window())

    def _failed(self, message: str) -> None:
        self._show_start()
        self._end_running()
        show_problem(self, "The check could not be run", message)

    def _end_running(self) -> None:
        assert self.under_way
        self.under_way[1].deleteLater()
        self.under_way = None
        self._enable_actions()

    def prepare_results(self) -> ResultsPage:
        """Building the page is half the cost of showing results, so it is done ahead where there is time."""
        from gpudiag.ui.check.results import ResultsPage

        if not self.results:
            self.results = results = ResultsPage()
            self.addWidget(results)
            remembered.restore_splitters(results)
            results.ensurePolished()
            results.case_requested.connect(self.case_requested)
            results.reproducer_requested.connect(self.reproducer_requested)
            results.export_requested.connect(self.export_requested)
            results.replay_requested.connect(self._open_replay)
            results.new_check_requested.connect(self._show_start)
            results.case_chosen.connect(self._draw_output)
        return self.results

    def _show_run(self, run: Run, source: Path | None, origin: str, stored: bool) -> None:
        self.run, self.source, self.experiment_run = run, source, bool(source and not stored)
        self.prepare_results().show_run(run, origin, stored)
        self.start_page.back.show()
        self._show_results()
        self._enable_actions()
        self.results_changed.emit()

    def _draw_output(self, target_id: str, case_id: str) -> None:
        run, view = self.run, self._pool.view

        def draw(frames: Sequence[Frame]) -> None:
            if view and frames and frames[-1].role == "output":
                view.show_frame(frames[-1])

        if run and (target_id, case_id) in run.evidence:
            in_background(self, lambda: run.evidence[target_id, case_id].frames, draw)

    def _show_start(self) -> None:
        self.setCurrentWidget(self.start_page)
        self.start_page.start.setFocus()

    def _show_results(self) -> None:
        assert self.results
        self.setCurrentWidget(self.results)
        if self.isVisible():
            self.results.findings.list.setFocus()

    def _find_case(self) -> None:
        assert self.results
        self._show_results()
        self.results.find_case()

    def _open_replay(self) -> None:
        from gpudiag.ui.reports.replay import ReplayDialog

        assert self.run
        ReplayDialog(self, self.run, self._pool).open()

    def _action(self, text: str, shortcut: str, run: Callable[[], object]) -> QAction:
        action = QAction(text, self, shortcut=QKeySequence(shortcut))
        action.triggered.connect(lambda: run())
        return action

    def _enable_actions(self) -> None:
        self._check.setEnabled(not self.running)
        self._cancel.setEnabled(self.running)
        self._find.setEnabled(bool(self.run) and not self.running)
        self._replay.setEnabled(bool(self.run and self.run.evidence) and not self.running)
