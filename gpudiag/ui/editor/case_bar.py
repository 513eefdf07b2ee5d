"""The top of the workbench: which case, on which target, and how it went."""

from functools import partial

from PySide6.QtCore import QSize, QStringListModel, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QComboBox, QCompleter, QLabel, QSizePolicy, QWidget

from gpudiag.checks.check import Check
from gpudiag.model.ids import CaseId
from gpudiag.ui.controls import Banner, choice, group, refill
from gpudiag.ui.flow import Flow
from gpudiag.ui.widgets import VerdictBadge, column, label, row, tooltip
from gpudiag.ui.workbench_signals import WorkbenchSignals
from gpudiag.wording import MEANINGS
from gpudiag.workbench.project import Project
from gpudiag.workbench.workbench import Workbench

_ROLES = {
    "snippet": "Which variant of this snippet is compiled",
    "setting": "A choice that the programmer makes",
    "workload": "A property of the data",
}


class _Line(QLabel):
    """One line of plain text, cut short where it does not fit."""

    def __init__(self) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)

    def minimumSizeHint(self) -> QSize:
        return QSize(40, self.fontMetrics().height())

    sizeHint = minimumSizeHint

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.width())
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignVCenter, text)


class CaseBar(QWidget):
    def __init__(self, bench: Workbench, signals: WorkbenchSignals, *buttons: QWidget) -> None:
        super().__init__()
        self._bench = bench
        self._listed: Project | None = None
        self._check: Check | None = None
        self.axis_boxes: dict[str, QComboBox] = {}
        self.check_box = choice("Case", "Pick a check, or type part of a case's id", 18)
        self.check_box.setEditable(True)
        self.check_box.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self._ids = QStringListModel(self)
        completer = QCompleter(self._ids, self)
        completer.setFilterMode(Qt.MatchFlag.MatchContains)
        completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        completer.setMaxVisibleItems(16)
        line, popup = self.check_box.lineEdit(), completer.popup()
        assert line and popup
        popup.setMinimumWidth(self.fontMetrics().averageCharWidth() * 95)
        line.setCompleter(completer)
        line.setPlaceholderText("Pick a check, or type an id")
        completer.activated.connect(self._pick, Qt.ConnectionType.QueuedConnection)
        line.returnPressed.connect(lambda: self._pick(line.text()))
        self.check_box.textActivated.connect(self._pick)
        self.target_box = choice("Target", "The GPU and API that run the case", 12)
        self.target_box.activated.connect(lambda: bench.choose_target(self.target_box.currentData()))
        self._flow = Flow(gap=10)
        self._flow.addWidget(group("Case", self.check_box))
        self._flow.addWidget(group("Target", self.target_box))
        self.badge, self.verdict, self.summary = VerdictBadge(18), label(role="strong", wrap=False), _Line()
        self.state = label(role="warning", wrap=False)
        self.source = label(role="muted", wrap=False)
        self.banner = Banner("Message")

        status = row(self.badge, self.verdict, self.summary, self.state, self.source, 4, *buttons, spacing=6)
        self.setLayout(column(self._flow, status, self.banner, spacing=6))
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        signals.chosen.connect(self.show_choice)
        signals.state_changed.connect(self._show_state)
        self._show_state()

    def _pick(self, text: str) -> None:
        if text.strip() and text != (self._bench.state.case and self._bench.state.case.check.name):
            self._bench.choose_id(text.strip())

    def show_choice(self) -> None:
        bench, case = self._bench, self._bench.state.case
        if self._listed is not bench.state.project:
            self._listed = bench.state.project
            cases = [*(bench.state.project.cases if bench.state.project.path else ()), *bench.shipped.cases]
            refill(self.check_box, {name: name for name in sorted({each.check.name for each in cases})}, "")
            self._ids.setStringList([each.id for each in cases])
        name = CaseId.parse(bench.state.case_id).check
        self.check_box.setCurrentIndex(self.check_box.findData(name))
        self.check_box.setEditText(name if case else bench.state.case_id)
        self.check_box.setToolTip(
            tooltip(f"{bench.state.case_id}\n\nPick a check, or type part of a case's id.".strip())
        )
        targets = {key: f"{key}: {target.info.renderer}" for key, target in bench.targets().items()}
        self.target_box.setToolTip(tooltip(targets.get(bench.state.target_id, "The GPU and API that run the case")))
        refill(self.target_box, targets or {"": "none open"}, bench.state.target_id)
        self.target_box.setEnabled(bool(targets))
        if self._check is not (case and case.check):
            self._make_axes(case.check if case else None)
        for axis, value in case.choices if case else ():
            assert case
            values = [*case.check.values(axis, bench.state.project.store.library), value]
            refill(self.axis_boxes[axis], {each: each for each in values}, value)

    def _make_axes(self, check: Check | None) -> None:
        self._check, self.axis_boxes = check, {}
        self._flow.clear(keeping=2)
        axes = check.axes if check else {}
        for name in sorted(axes, key=lambda each: (list(_ROLES).index(axes[each].role), each)):
            box = self.axis_boxes[name] = choice(name, _ROLES[axes[name].role])
            box.textActivated.connect(partial(self._set_axis, name))
            if axes[name].pattern:
                box.setEditable(True)
                box.setCompleter(None)  # type: ignore[arg-type]
                box.setToolTip("Pick a shape, or type another and press Enter")
            self._flow.addWidget(group(name, box))

    def _set_axis(self, name: str, value: str) -> None:
        if case := self._bench.state.case:
            self._bench.choose_id(case.changed(**{name: value}).id)

    def _show_state(self) -> None:
        bench, latest = self._bench, self._bench.state.latest
        self.banner.say(bench.state.notice)
        self.state.setText("Running…" if bench.state.running else "Stale" if bench.state.stale else "")
        self.state.setToolTip("" if bench.state.running else "The lanes are those of the last run that gave an output.")
        self.badge.setVisible(bool(latest))
        self.verdict.setVisible(bool(latest))
        self.summary.setText(latest.summary() if latest else "Not run yet.")
        self.summary.setToolTip(tooltip(latest.result.reason[:2000] or latest.summary()) if latest else "")
        info = latest and latest.info
        edited = (
            ", with your edits"
            if latest and latest.attempt and latest.authority == "author" and not bench.state.project.path
            else ""
        )
        self.source.setText(
            f"{'on' if latest.attempt else 'stored, from'} {info.id[:20]}{edited}" if latest and info else ""
        )
        if latest:
            self.source.setToolTip(tooltip(f"{info.renderer if info else ''}\n{latest.result.note}".strip()))
            self.badge.show_verdict(latest.result.verdict)
            self.verdict.setText(latest.result.verdict)
            self.verdict.setToolTip(MEANINGS[latest.result.verdict])
