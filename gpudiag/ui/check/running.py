"""The page that is shown while a check runs."""

from PySide6.QtCore import QTimer
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QGridLayout, QWidget

from gpudiag.model.results import WORST_FIRST
from gpudiag.ui.check.under_way import CheckUnderWay, Progress
from gpudiag.ui.gl_view import GlView
from gpudiag.ui.target_pool import BROWSER, purpose
from gpudiag.ui.tasks import in_background
from gpudiag.ui.views import Node, Tree
from gpudiag.ui.widgets import STRETCH, button, column, frame, label, page, progress_bar, row
from gpudiag.wording import counts_text

_REFRESH_MS = 250


class RunningPage(QWidget):
    def __init__(self, check: CheckUnderWay, view: GlView | None) -> None:
        super().__init__()
        self._check, self._view = check, view
        self._title = label("Checking…", "title", wrap=False)
        self._cancel = button("Cancel", self.cancel, tip="Stop, and keep the results so far")
        self.skip = button("Go on without the browser", check.skip_browser.set)
        copy = button("Copy its address", lambda: QGuiApplication.clipboard().setText(check.address))
        waiting = row(label("No tab? Paste the page's address into the browser that you want tested."), copy, self.skip)
        waiting.setStretch(0, 1)
        self._waiting = frame(waiting)
        self._rows = {name: (progress_bar(f"Progress of {name}"), label(role="muted")) for name in check.progress}
        grid = QGridLayout()
        grid.setHorizontalSpacing(18)
        grid.setVerticalSpacing(4)
        grid.setContentsMargins(16, 14, 16, 8)
        grid.setColumnStretch(1, 1)
        for index, (name, (bar, status)) in enumerate(self._rows.items()):
            second = name.partition(":")[2]
            grid.addWidget(label(purpose(name)[0] + (f" ({name})" if second else ""), "strong", False), 3 * index, 0)
            grid.addWidget(bar, 3 * index, 1)
            grid.addWidget(status, 3 * index + 1, 1)
            grid.setRowMinimumHeight(3 * index + 2, 4)
        self._trouble = Tree("Seen so far", {"Seen so far": 470, "Verdict": 90, "Cases": 100})
        self._trouble.setRootIsDecorated(False)
        self.setFocusProxy(self._trouble)  # not Cancel, which a second press of Enter would hit
        self._listed: list[Node] = []
        layout = column(
            row(self._title, STRETCH, self._cancel), 4, frame(grid, "card"), self._waiting, 4, self._trouble
        )
        self.setLayout(column(page(layout)))
        self._timer = QTimer(self, interval=_REFRESH_MS)
        self._timer.timeout.connect(self._refresh)
        self._timer.start()
        self._refresh()

    def cancel(self) -> None:
        self._cancel.setEnabled(False)
        self._check.cancelled.set()
        in_background(self, self._check.cancel)

    def _refresh(self) -> None:
        check = self._check
        with check.lock:
            states = {name: _state(name, progress) for name, progress in check.progress.items()}
            trouble = [
                Node((topic, verdict, ", ".join(f"{count:,} on {name}" for name, count in counts.items())), verdict)
                for (verdict, topic), counts in check.trouble.items()
            ]
            judged = all(each.problem or 0 < each.total <= each.verdicts.total() for each in check.progress.values())
            latest, check.latest = check.latest, None
        for name, (done, total, text) in states.items():
            bar, status = self._rows[name]
            bar.setMaximum(total)
            bar.setValue(done)
            status.setText(text)
        browser = check.progress.get(BROWSER)
        self._waiting.setVisible(bool(browser and check.address and not browser.total and not browser.problem))
        if check.cancelled.is_set():
            self._title.setText("Stopping…")
        elif judged:
            self._title.setText("Looking for causes and workarounds…")
        trouble.sort(key=lambda node: WORST_FIRST.index(node.verdict or "pass"))
        if trouble != self._listed:
            self._listed = trouble
            place = self._trouble.verticalScrollBar().value()
            self._trouble.show_nodes(trouble)
            self._trouble.verticalScrollBar().setValue(place)
        if latest and self._view and self.isVisible():
            self._view.show_frame(latest)


def _state(name: str, progress: Progress) -> tuple[int, int, str]:
    """The bar's value and maximum, and the line under it."""
    if progress.problem:
        return 0, 1, f"Not tested. {progress.problem[:300]}"
    if not progress.total:
        return 0, 1, "Waiting for the tab in your browser…" if name == BROWSER else "Starting…"
    if not progress.verdicts:
        return 0, progress.total, f"{progress.total:,} cases to run"
    done, counts = progress.verdicts.total(), counts_text(progress.verdicts)
    if progress.diagnosed and progress.diagnosed[0] < progress.diagnosed[1]:
        explained, wrong = progress.diagnosed
        return explained, wrong, f"{counts}. Finding causes: {explained:,} of {wrong:,} explained."
    return done, progress.total, f"{done:,} of {progress.total:,} cases: {counts}"
