"""The first page: what will be tested, and one button."""

from __future__ import annotations

from itertools import pairwise
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QWidget

from gpudiag.ui.target_pool import BROWSER, TargetPool, purpose
from gpudiag.ui.widgets import STRETCH, button, clear, column, frame, label, page, progress_bar, row, styled

if TYPE_CHECKING:
    from gpudiag.experiments.experiment import Experiment

_TITLE = "Does this computer's GPU get the numbers right?"
_INTRODUCTION = (
    "gpudiag runs the small GPU programs that machine-learning software relies on, and compares every result with the "
    "right answer. If something is wrong, it finds the cause and tries workarounds. Nothing leaves this computer."
)
_EXPERIMENT = "An experiment holds someone's own shaders and data. They run on your GPU only when you press the button."
_NO_HARDWARE = (
    "No hardware GPU was found. These software drivers run on the CPU, so their results say nothing about a GPU."
)
_TAB = "A tab will open in your default browser. Leave it open until the check ends."


class StartPage(QWidget):
    started = Signal()
    open_requested = Signal()
    results_requested = Signal()
    editing_requested = Signal()
    experiment_closed = Signal()

    def __init__(self, pool: TargetPool) -> None:
        super().__init__()
        self._pool = pool
        self.ticks: dict[str, QCheckBox] = {}
        self._title, self._introduction = label(role="title"), label(role="muted")
        self._warning = label(_NO_HARDWARE, "warning")
        self._rows = column(label("Looking for GPUs…", "muted"), progress_bar("Looking for GPUs"), spacing=8, margin=14)
        self.start = button("", self.started.emit, "main")
        self.start.setEnabled(False)
        self.back = button("Back to the results", self.results_requested.emit, "link")
        self._open = button(
            "Open a report, experiment or shader…", self.open_requested.emit, "link", "Or drop one here"
        )
        self._edit = button("Read or edit its shaders", self.editing_requested.emit, "link")
        self._close = button("Close the experiment", self.experiment_closed.emit, "link")
        buttons = row(self.start, STRETCH, self.back, self._open, self._edit, self._close)
        layout = column(
            *(STRETCH, self._title, self._introduction, 6, frame(self._rows, "card"), self._warning),
            *(8, buttons, STRETCH, STRETCH),
        )
        self.setLayout(column(page(layout)))
        self._warning.hide()
        self.back.hide()
        self.offer(None)
        pool.changed.connect(self._list_targets)

    def offer(self, experiment: Experiment | None) -> None:
        """None for the standard check."""
        standard = experiment is None
        self._title.setText(experiment.title[:200] if experiment else _TITLE)
        self._introduction.setText(
            f"{experiment.description[:600].strip()}\n\n{_EXPERIMENT}".strip() if experiment else _INTRODUCTION
        )
        self.start.setText("Check my GPU" if standard else "Run the experiment")
        self._open.setVisible(standard)
        self._edit.setVisible(not standard)
        self._close.setVisible(not standard)

    def ticked(self) -> list[str]:
        return [name for name, tick in self.ticks.items() if tick.isChecked()]

    def untested(self) -> dict[str, str]:
        left_out = {name: "It was not ticked." for name, tick in self.ticks.items() if not tick.isChecked()}
        return left_out | self._pool.unavailable

    def _list_targets(self) -> None:
        infos = [target.info for target in self._pool.targets().values()]
        hardware = any(not info.software for info in infos)
        clear(self._rows)
        for info in infos:
            detail = f"{info.renderer}{', a software driver' if info.software else ''}"
            self._add_row(info.id, detail, ticked=not (hardware and info.software))
        self._add_row(BROWSER, _TAB, ticked=True)
        for name, reason in self._pool.unavailable.items():
            self._add_row(name, f"Cannot be tested. {reason[:500]}", ticked=False)
            self.ticks.pop(name).setEnabled(False)
        self._warning.setVisible(bool(infos) and not hardware)
        order = [*self.ticks.values(), self.start, self.back, self._open, self._edit, self._close]
        for first, second in pairwise(order):
            self.setTabOrder(first, second)
        self._ticks_changed()
        if self.isVisible():
            self.start.setFocus()

    def _add_row(self, target_id: str, detail: str, ticked: bool) -> None:
        name, users = purpose(target_id)
        tick = self.ticks[target_id] = styled(QCheckBox(name.replace("&", "&&")), "strong", f"{name}, {target_id}")
        tick.setAccessibleDescription(f"{users}. {detail}")
        tick.setChecked(ticked)
        tick.toggled.connect(self._ticks_changed)
        tick.setMinimumWidth(self.fontMetrics().averageCharWidth() * 20)
        described = column(label(f"As used by {users}"), label(detail, "muted"), spacing=1)
        code = label(target_id, "muted", wrap=False)
        code.setToolTip("This target's name in results and on the command line")
        line = row(tick, described, code, spacing=12)
        line.setStretchFactor(described, 1)
        for each in (tick, code):
            line.setAlignment(each, Qt.AlignmentFlag.AlignTop)
        if self._rows.count():
            self._rows.addWidget(frame(row(), "rule"))
        self._rows.addLayout(line)

    def _ticks_changed(self) -> None:
        self.start.setEnabled(bool(self.ticked()))
