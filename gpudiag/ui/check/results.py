"""The results page: a verdict in plain words, and tabs that go one step further each."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from textwrap import shorten

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QTabWidget, QWidget

from gpudiag import wording
from gpudiag.model.results import Report
from gpudiag.report.archive.privacy import private_report
from gpudiag.report.render.environment import environment
from gpudiag.report.render.markdown import summary_markdown
from gpudiag.session import Run
from gpudiag.ui import theme
from gpudiag.ui.check.cases import CasesTab
from gpudiag.ui.check.findings import FindingsTab
from gpudiag.ui.target_pool import purpose
from gpudiag.ui.tasks import in_background
from gpudiag.ui.views import Document, heading, pairs, paragraph, title
from gpudiag.ui.widgets import STRETCH, VerdictBadge, button, column, frame, label, row, styled

_COPY = "Copy summary"
_NAME_WIDTH = 220


class ResultsPage(QWidget):
    case_requested = Signal(str, str, bool)
    case_chosen = Signal(str, str)
    reproducer_requested = Signal(str, str, str)
    export_requested = Signal()
    replay_requested = Signal()
    new_check_requested = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._report = Report()
        self._badge = VerdictBadge(44)
        self.headline, self.coverage = label(role="heading"), label(role="muted")
        self._origin, self._software = label(role="strong"), label(wording.SOFTWARE_ONLY, "warning")
        export = button("Export report…", self.export_requested.emit, "primary", "Save everything in one file to send")
        self._copy = button(_COPY, self._copy_summary, tip="A short text to paste into a bug report")
        self._replay = button("Replay here…", self.replay_requested.emit, tip="Run its failures on this computer")
        again = button("New check", self.new_check_requested.emit)
        words = column(self._origin, self.headline, self.coverage, self._software, spacing=3)
        verdict = row(self._badge, words, spacing=14, margin=12)
        verdict.setStretchFactor(words, 1)

        self.findings, self.cases = FindingsTab(), CasesTab()
        for tab in (self.findings, self.cases):
            tab.case_requested.connect(self.case_requested)
            tab.case_chosen.connect(self.case_chosen)
            tab.reproducer_requested.connect(self.reproducer_requested)
        self.profile = Document("Measured profile")
        self._tested = Document("What was tested")
        self.tabs = styled(QTabWidget(), "results", "Results")
        for name, content in (
            ("Findings", self.findings),
            ("All cases", self.cases),
            ("Measured profile", self.profile),
            ("What was tested", self._tested),
        ):
            holder = column(content)
            holder.setContentsMargins(0, 10, 0, 0)
            self.tabs.addTab(frame(holder), name)
        buttons = row(STRETCH, again, self._replay, self._copy, export)
        buttons.setContentsMargins(0, 0, 0, 4)
        self.tabs.setCornerWidget(frame(buttons))
        self.tabs.currentChanged.connect(self._fill_tab)
        self._unfilled: set[int] = set()
        layout = column(frame(verdict, "card"), self.tabs, spacing=10, margin=14)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self._run: Run | None = None

    def show_run(self, run: Run, origin: str, stored: bool) -> None:
        self._run, self._report = run, run.report
        verdict = wording.overall(run.report)
        self._badge.show_verdict(verdict)
        self.headline.setText(wording.headline(run.report.targets))
        self.coverage.setText(_coverage(run.report))
        self._origin.setText(origin)
        self._origin.setVisible(bool(origin))
        self._software.setVisible(bool(run.report.targets) and all(target.software for target in run.report.targets))
        self._replay.setVisible(stored and bool(run.evidence))
        self.findings.show_run(run)
        self.tabs.setTabText(0, f"Findings ({self.findings.list.count()})")
        self._unfilled = {1, 2, 3}
        self.tabs.setCurrentIndex(0 if run.report.targets else 3)
        self._fill_tab(self.tabs.currentIndex())

    def find_case(self) -> None:
        self.tabs.setCurrentIndex(1)
        self.cases.filter.setFocus()
        self.cases.filter.selectAll()

    def _fill_tab(self, index: int) -> None:
        if index not in self._unfilled or not self._run:
            return
        self._unfilled.remove(index)
        if index == 1:
            self.cases.show_run(self._run)
        elif index == 2:
            self.profile.show_blocks(partial(_profile, self._report))
        else:
            self._tested.show_blocks(partial(_tested, self._report))

    def _copy_summary(self) -> None:
        report = self._report

        def copy(text: str) -> None:
            QGuiApplication.clipboard().setText(text)
            self._copy.setText("Copied")
            QTimer.singleShot(2000, self, lambda: self._copy.setText(_COPY))

        in_background(self, lambda: summary_markdown(private_report(report)), copy)


def _coverage(report: Report) -> str:
    by_gpu: dict[str, list[str]] = {}
    for target in report.targets:
        by_gpu.setdefault(shorten(target.renderer, 130, placeholder="…"), []).append(_name(target.id))
    tested = "; ".join(f"{wording.listed(names)} on {gpu}" for gpu, names in by_gpu.items())
    skipped = sum(case.verdict == "skipped" for target in report.targets for case in target.cases)
    missing = [*map(_name, report.untested), *([f"{wording.counted(skipped, 'skipped case')}"] if skipped else [])]
    sentences = (tested and f"Tested: {tested[:600]}.", missing and f"Not tested: {wording.listed(missing, most=8)}.")
    return " ".join(sentence for sentence in sentences if sentence)


def _name(target_id: str) -> str:
    """True of a stranger's report too."""
    names = {"webgl": "the browser", "window": "the app's window"}
    return names.get(target_id) or purpose(target_id)[0][:40] + (f" ({target_id[:20]})" if ":" in target_id else "")


def _profile(report: Report) -> Iterator[str]:
    """Targets that agree share a line."""
    facts: dict[str, dict[str, list[str]]] = {}
    for target in report.targets:
        for name, value in target.profile.items():
            facts.setdefault(name, {}).setdefault(value, []).append(target.id)
    about = "How these targets treat numbers, as measured. Most of it is the driver's free choice."
    yield paragraph(about if facts else "The cases of this run measure no profile.", theme.colors().muted)
    for name in sorted(facts, key=str.lower)[:200]:
        yield heading(name) + pairs(((", ".join(ids), value) for value, ids in facts[name].items()), _NAME_WIDTH)


def _tested(report: Report) -> Iterator[str]:
    warning = theme.colors().warning
    for name, reason in report.untested.items():
        yield paragraph(f"Not tested: {_name(name)}. {reason}", warning)
    for target in report.targets[:16]:
        yield "<br>" + title(f"{target.id}: {target.renderer}")
        yield pairs([("Cases", wording.tally(target)), *environment(report, target).items()], _NAME_WIDTH)
        if reasons := wording.skip_reasons(target):
            yield heading("Why cases were skipped")
            yield _counts(reasons)
        if notes := Counter(case.note for case in target.cases if case.note).most_common(10):
            yield heading("How cases were run") + _counts(notes)


def _counts(counts: list[tuple[str, int]]) -> str:
    return pairs(((wording.counted(count, "case"), text) for text, count in counts), _NAME_WIDTH)
