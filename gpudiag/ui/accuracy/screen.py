"""Choosing, running and reading sweeps."""

import threading
import time
from datetime import timedelta
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QWidget

from gpudiag.model.results import WORST_FIRST, CaseResult
from gpudiag.session import Run
from gpudiag.sweep import table
from gpudiag.sweep.functions import NAMES, select_functions
from gpudiag.sweep.run import SWEPT_APIS, Listener, SweepRequest, merged, run_sweeps
from gpudiag.targets.discovery import Found
from gpudiag.ui.accuracy.plot import ErrorPlot
from gpudiag.ui.target_pool import TargetPool
from gpudiag.ui.tasks import in_background, on_window_thread
from gpudiag.ui.views import Node, Tree
from gpudiag.ui.widgets import STRETCH, button, clear, column, label, progress_bar, row, splitter, styled, tooltip
from gpudiag.wording import SOFTWARE_ONLY, example_text, headline

_INTRODUCTION = (
    "A sweep tries all 4.3 billion fp32 inputs of a function, and finds its true worst error in ULPs: steps from one "
    "float to the next. It takes a moment on a fast GPU, and up to a minute on a software driver."
)
_COLUMNS = dict(zip(("Function", "Target", *table.COLUMNS[1:]), (150, 70, 70, 90, 230, 110, 120, 90), strict=True))


class AccuracyScreen(QWidget):
    export_requested = Signal(object)  # the run

    def __init__(self, pool: TargetPool) -> None:
        super().__init__()
        self._pool = pool
        self.run: Run | None = None
        self._from_report = False
        self._results: dict[tuple[str, str], CaseResult] = {}  # by case id and target id
        self._chosen: tuple[str, str] | None = None
        self._cancel: threading.Event | None = None
        self._opened = Found([], {})
        self.ticks: dict[str, QCheckBox] = {}
        self._tick_row = row()
        self.function = styled(QComboBox(), "", "Function")
        self.function.addItems([*NAMES, "All functions"])
        self.start = button("Sweep", self._start, "primary")
        self.stop = button("Cancel", self._stop)
        self.export = button("Export report…", lambda: self.export_requested.emit(self.run))
        self._bar, self.status, self.detail = progress_bar("Sweep progress"), label(role="muted"), label()
        self._bar.setRange(0, 1000)
        self.results, self.plot = Tree("Sweep results", _COLUMNS), ErrorPlot()
        self.results.setRootIsDecorated(False)
        self.results.chosen.connect(self._show_function)
        halves = splitter("accuracy", self.results, self.plot, [130, 400], 8)
        halves.setOrientation(Qt.Orientation.Vertical)
        controls = row(
            self.function, label("on", wrap=False), self._tick_row, 8, self.start, self.stop, STRETCH, self.export
        )
        layout = column(
            label("Accuracy", "heading"),
            label(_INTRODUCTION, "muted"),
            controls,
            self._bar,
            self.status,
            halves,
            self.detail,
            margin=16,
        )
        layout.setStretch(5, 1)
        self.setLayout(layout)
        pool.changed.connect(self._list_targets)
        self._list_targets()

    def show_run(self, run: Run, from_report: bool = True) -> None:
        self.run, self._from_report = run, from_report
        self._results = {(case.id, target.id): case for target in run.report.targets for case in target.cases}
        self._list_results()
        targets = run.report.targets
        notes = [headline(targets), table.footnote(list(self._results.values()))]
        notes += [f"{name} was not tested. {why}" for name, why in run.report.untested.items()]
        if targets and all(target.software for target in targets):
            notes.append(SOFTWARE_ONLY)
        self.status.setText(" ".join(filter(None, notes)))
        self._enable()

    def shutdown(self) -> None:
        if self._cancel:
            self._cancel.set()
            self._opened.close()

    def _list_targets(self) -> None:
        infos = [target.info for target in self._pool.targets().values() if target.info.api in SWEPT_APIS]
        clear(self._tick_row)
        self.ticks = {info.id: QCheckBox(info.id) for info in infos}
        for info in infos:
            tick = self.ticks[info.id]
            tick.setToolTip(tooltip(info.renderer))
            tick.setChecked(not info.software or all(each.software for each in infos))
            tick.toggled.connect(self._enable)
            self._tick_row.addWidget(tick)
        if not infos:
            self._tick_row.addWidget(label("no OpenGL or Vulkan target" if self._pool.ready else "…", "muted", False))
        self._enable()

    def _enable(self) -> None:
        running = self._cancel is not None
        self.start.setEnabled(not running and any(tick.isChecked() for tick in self.ticks.values()))
        self.export.setEnabled(not running and self.run is not None)
        self.stop.setVisible(running)
        self._bar.setVisible(running)
        self.status.setVisible(bool(self.status.text()))

    def _start(self) -> None:
        if self._from_report:
            self.run, self._results, self._from_report = None, {}, False
            self._list_results()
        names = [name for name in NAMES if name == self.function.currentText()]
        ids = [name for name, tick in self.ticks.items() if tick.isChecked()]
        cancel = self._cancel = threading.Event()
        started = time.monotonic()
        listener = Listener(
            lambda *progress: on_window_thread(self, partial(self._advance, started, *progress)),
            lambda info, result: on_window_thread(self, partial(self._add, info.id, result)),
        )

        def sweep() -> Run:
            found = self._opened = self._pool.open_own(ids)
            try:
                request = SweepRequest(select_functions(names), untested=found.unavailable)
                return run_sweeps(found.opened, request, listener, cancel)
            finally:
                found.close()

        self._bar.setValue(0)
        self.status.setText("Starting…")
        self._enable()
        in_background(self, sweep, self._finished, self._failed)

    def _stop(self) -> None:
        in_background(self, self.shutdown)

    def _advance(self, started: float, target: str, case_id: str, done: float) -> None:
        elapsed = time.monotonic() - started
        left = f", {timedelta(seconds=round(elapsed * (1 - done) / done))} left" if elapsed > 2 and done else ""
        self._bar.setValue(round(1000 * done))
        self.status.setText(f"Sweeping {table.function_name(case_id)} on {target}{left}")

    def _add(self, target: str, result: CaseResult) -> None:
        if result.verdict != "skipped":
            self._results[result.id, target] = result
            self._list_results(None if "fp16" in result.id else (result.id, target))

    def _finished(self, run: Run) -> None:
        self._cancel = None
        # A report that was opened meanwhile may be another machine's.
        self.show_run(merged(self.run, run) if self.run and not self._from_report else run, from_report=False)

    def _failed(self, message: str) -> None:
        self._cancel = None
        self.status.setText(message)
        self._enable()

    def _list_results(self, newest: tuple[str, str] | None = None) -> None:
        keys = sorted(self._results)
        worst = min(keys, key=lambda key: WORST_FIRST.index(self._results[key].verdict), default=None)
        chosen = newest or (self._chosen if self._chosen in keys else worst)
        rows = {key: table.row(self._results[key]) for key in keys}
        self.results.show_nodes(
            Node([rows[key][0], key[1], *rows[key][1:]], self._results[key].verdict, payload=key) for key in keys
        )
        if item := self.results.topLevelItem(keys.index(chosen) if chosen else 0):
            self.results.setCurrentItem(item)

    def _show_function(self, key: tuple[str, str] | None) -> None:
        if not key:
            return
        self._chosen, result = key, self._results[key]
        same = {
            target: each.sweep for (case_id, target), each in self._results.items() if case_id == key[0] and each.sweep
        }
        self.plot.show_sweeps(same)
        example = f"For example, {example_text(result.example)}." if result.example else ""
        said = (
            " ".join(filter(None, (example, result.reason[:300], result.note))) or "Every result is within both bounds."
        )
        self.detail.setText(f"{table.function_name(key[0])} on {key[1]}: {said}")
