"""The findings, worst first. One that several targets share is listed once."""

from collections.abc import Iterator
from functools import partial

from msgspec.structs import replace
from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRect, QSize, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter
from PySide6.QtWidgets import QComboBox, QListWidget, QListWidgetItem, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from gpudiag import wording
from gpudiag.model.results import Finding, Report
from gpudiag.session import Run
from gpudiag.ui import theme
from gpudiag.ui.check.case_panel import CasePanel, verdict_line, wrong_beside_right
from gpudiag.ui.views import diff, heading, paragraph, title
from gpudiag.ui.widgets import label, styled
from gpudiag.wording import Shared, shared_findings

_MOST_FINDINGS = 500
_VERDICT, _SUBTITLE = Qt.ItemDataRole.UserRole, Qt.ItemDataRole.AccessibleDescriptionRole
_INDENT, _PADDING = 38, 8


class FindingsTab(CasePanel):
    def __init__(self) -> None:
        findings = styled(QListWidget(), "panel", "Findings")
        super().__init__("finding", findings, [400, 690])
        self.list = findings
        findings.setItemDelegate(_Card(findings))
        findings.setResizeMode(QListWidget.ResizeMode.Adjust)
        findings.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        findings.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        findings.currentRowChanged.connect(self._choose_finding)
        findings.itemActivated.connect(lambda: self.open_case())
        self._target = styled(QComboBox(sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToContents), "", "Target")
        self._target.setToolTip("Whose account of this finding to show")
        self._target.activated.connect(self._choose_target)
        self._target_label = label("Seen on", "muted", wrap=False)
        self.buttons.addWidget(self._target_label)
        self.buttons.addWidget(self._target)
        self._groups: list[Shared] = []
        self._run = Run(Report(), {})

    def show_run(self, run: Run) -> None:
        self.list.clear()
        self._run, self._groups = run, shared_findings(run.report)[:_MOST_FINDINGS]
        for group in self._groups:
            finding = group[0][1]
            item = QListWidgetItem(finding.title[:300], self.list)
            item.setData(_VERDICT, finding.verdict)
            item.setData(_SUBTITLE, _subtitle(group))
        for each in (self.list, self._target, self._target_label):
            each.setVisible(bool(self._groups))
        if self._groups:
            self.list.setCurrentRow(0)
        else:
            self.describe(partial(_no_findings, run.report), None)

    def _choose_finding(self, index: int) -> None:
        if index >= 0:
            self._target.clear()
            self._target.addItems([name[:40] for name, _ in self._groups[index]])
            self._choose_target(0)

    def _choose_target(self, index: int) -> None:
        name, finding = self._groups[self.list.currentRow()][index]
        key = (name, finding.cases[0]) if finding.cases else None
        self.describe(partial(_account, finding), key, key in self._run.evidence)


def _subtitle(group: Shared) -> str:
    finding = group[0][1]
    cured = ["workaround verified"] if any(each.verified for each in finding.workarounds) else []
    facts = " \N{MIDDLE DOT} ".join([finding.verdict, ", ".join(name for name, _ in group), *cured])
    if not (example := finding.example):
        return facts
    given = f", for {wording.inputs_text(example)}" if example.inputs else ""
    return f"{facts}\nGot {example.actual}, expected {example.expected}{given}"


def _account(finding: Finding) -> Iterator[str]:
    yield title(finding.title) + verdict_line(finding.verdict) + paragraph(finding.breaks)
    if finding.example:
        yield wrong_beside_right(finding.example, finding.verdict)
    for name, text in wording.finding_sections(replace(finding, breaks="", example=None)):
        yield heading(name)
        for line in text.splitlines()[:50]:
            color = theme.colors().good if line in wording.cure_claims(finding) else theme.colors().muted
            yield paragraph(line, color if name == wording.WORKAROUNDS else "")
        if name == wording.WORKAROUNDS and (
            best := next((w for w in finding.workarounds if w.verified and w.diff), None)
        ):
            yield paragraph(f"The change for {best.change}:", theme.colors().muted) + diff(best.diff)
    yield heading(f"It explains {wording.counted(len(finding.cases), 'case')}")
    yield paragraph(wording.listed(finding.cases, most=4), theme.colors().muted)


def _no_findings(report: Report) -> Iterator[str]:
    passed = sum(case.verdict == "pass" for target in report.targets for case in target.cases)
    yield title("No findings") + paragraph(f"{wording.counted(passed, 'case')} passed.")
    if passed and not any(case.unreached for target in report.targets for case in target.cases):
        yield paragraph("If a model still misbehaves, export the report all the same: it rules these causes out.")


class _Card(QStyledItemDelegate):
    """A wrapped title over two quiet lines."""

    def __init__(self, view: QListWidget) -> None:
        super().__init__(view)
        self._view = view

    def _title(self, index: QModelIndex | QPersistentModelIndex) -> tuple[QFont, QRect]:
        font = QFont(self._view.font())
        font.setWeight(QFont.Weight.DemiBold)
        room = QRect(_INDENT, _PADDING, self._view.width() - _INDENT - 3 * _PADDING, 0)
        room.setHeight(QFontMetrics(font).boundingRect(room, Qt.TextFlag.TextWordWrap, index.data()).height())
        return font, room

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex) -> QSize:
        lines = index.data(_SUBTITLE).count("\n") + 1 if index.data(_SUBTITLE) else 0
        return QSize(0, self._title(index)[1].bottom() + lines * (option.fontMetrics.height() + 2) + _PADDING + 2)

    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        now, area = theme.colors(), option.rect
        painter.save()
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(area, QColor(now.selection))
        painter.fillRect(area.left(), area.bottom(), area.width(), 1, QColor(now.window))
        theme.verdict_icon(index.data(_VERDICT)).paint(painter, area.left() + 11, area.top() + _PADDING, 18, 18)
        font, room = self._title(index)
        room.translate(area.topLeft())
        painter.setFont(font)
        painter.setPen(QColor(now.text))
        painter.drawText(room, Qt.TextFlag.TextWordWrap, index.data())
        painter.setFont(option.font)
        painter.setPen(QColor(now.muted))
        for line in index.data(_SUBTITLE).splitlines():
            room = QRect(room.left(), room.bottom() + 3, room.width(), option.fontMetrics.height())
            painter.drawText(room, 0, option.fontMetrics.elidedText(line, Qt.TextElideMode.ElideRight, room.width()))
        painter.restore()
