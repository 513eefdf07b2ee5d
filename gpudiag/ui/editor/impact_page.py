"""Reruns every case that uses a file, and lists what the edit fixed and broke."""

import threading
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem, QWidget

from gpudiag.checks.check import Case
from gpudiag.running.attempt import Trial
from gpudiag.shader.library import Library
from gpudiag.targets.target import Target
from gpudiag.ui import theme
from gpudiag.ui.background import Background
from gpudiag.ui.controls import button, command, group
from gpudiag.ui.tasks import on_window_thread
from gpudiag.ui.widgets import column, label, progress_bar, styled, tooltip
from gpudiag.wording import counted
from gpudiag.workbench.impact import EFFECTS, Impact, measure, users


class ImpactPage(QWidget):
    wanted = Signal()
    case_chosen = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.impacts: list[Impact] = []
        self.background = Background(self)
        self._cancel = threading.Event()
        self.summary = label("Rerun every case that uses this file, with and without your edits.")
        self.progress = progress_bar("Rerunning")
        self.progress.hide()
        self._start = button(command(self, "Rerun all", self.wanted.emit))
        self._stop = button(command(self, "Cancel", self.cancel))
        self._stop.hide()
        self.tree = styled(QTreeWidget(), "panel", "Cases that use this file")
        self.tree.setHeaderLabels(["Case", "Before", "After"])
        self.tree.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.tree.setUniformRowHeights(True)
        self.tree.setIndentation(14)
        self.tree.header().setStretchLastSection(False)
        self.tree.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.tree.itemActivated.connect(self._activated)
        self.background.failed.connect(self._end)
        self.setLayout(column(4, group(self.summary, self._start, self._stop), self.progress, self.tree, spacing=4))

    def start(self, target: Target, path: str, cases: Sequence[Case], edited: Trial, base: Library) -> None:
        self.cancel()
        cancel = self._cancel = threading.Event()

        def report(done: int, total: int) -> None:
            on_window_thread(self, lambda: self._show_progress(done, total))

        def work() -> list[Impact]:
            pairs = list(users(path, takewhile(lambda _: not cancel.is_set(), cases), base, target.info))
            return measure(target, pairs, edited, base, report, cancel)

        self.tree.clear()
        self._end(f"Rerunning every case that uses {path} on {target.info.id}…", running=True)
        self._show_progress(0, 0)
        self.background.start("impact", work, lambda impacts: self._show(impacts, path, target.info.id))

    def cancel(self) -> None:
        self._cancel.set()

    def _show_progress(self, done: int, total: int) -> None:
        self.progress.setRange(0, total)
        self.progress.setValue(done)

    def _end(self, text: str, running: bool = False) -> None:
        self.summary.setText(text)
        self._start.setVisible(not running)
        self._stop.setVisible(running)
        self.progress.setVisible(running)

    def _show(self, impacts: list[Impact], path: str, target: str) -> None:
        self.impacts = impacts
        counts = Counter(impact.effect for impact in impacts)
        stopped = "Cancelled. " if self._cancel.is_set() else ""
        tally = f"{counts['fixed']:,} fixed, {counts['broken']:,} broken, {counts['still wrong']:,} still wrong"
        self._end(f"{stopped}{tally}, of {counted(len(impacts), 'case')} with {path} on {target}.")
        headings = {e: QTreeWidgetItem(self.tree, [f"{e.capitalize()} ({counts[e]:,})"]) for e in EFFECTS if counts[e]}
        for index, impact in enumerate(impacts):
            item = QTreeWidgetItem(headings[impact.effect], [impact.case.id, impact.before, impact.after])
            item.setData(0, Qt.ItemDataRole.UserRole, index)
            item.setToolTip(0, tooltip(f"{impact.case.id}\nDouble-click to open it."))
            item.setIcon(1, theme.verdict_icon(impact.before))
            item.setIcon(2, theme.verdict_icon(impact.after))
        for effect, heading in headings.items():
            heading.setExpanded(effect in EFFECTS[:3])

    def _activated(self, item: QTreeWidgetItem) -> None:
        if item.parent():
            self.case_chosen.emit(self.impacts[item.data(0, Qt.ItemDataRole.UserRole)].case.id)
