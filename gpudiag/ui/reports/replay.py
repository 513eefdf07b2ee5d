"""Replay: a report's failing jobs, run on this computer."""

import threading
from collections import Counter
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QCheckBox, QDialog, QWidget

from gpudiag.model.results import Verdict
from gpudiag.report.reproducers.replay import Replayed, replay, stored_cases
from gpudiag.session import Run
from gpudiag.targets.browser.wait import BrowserWait
from gpudiag.targets.discovery import Found
from gpudiag.ui.target_pool import BROWSER, WINDOW, TargetPool
from gpudiag.ui.tasks import in_background, on_window_thread
from gpudiag.ui.views import Node, Tree
from gpudiag.ui.widgets import button, column, label, progress_bar, row
from gpudiag.wording import counted, listed

_ICONS: dict[str, Verdict] = {"differs": "mismatch", "passes": "skipped", "skipped": "skipped"}


class ReplayDialog(QDialog):
    def __init__(self, parent: QWidget, run: Run, pool: TargetPool) -> None:
        super().__init__(parent)
        self.setWindowTitle("Replay")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(1100, 560)
        self._run, self._pool = run, pool
        self._ids = [name for name in pool.targets() if name not in (BROWSER, WINDOW)]
        self._found = Found([], {})
        self._cancel = threading.Event()
        self._counts: dict[str, Counter[str]] = {}
        self._address = ""
        stored = len(stored_cases(run))
        plan = f"The {counted(stored, 'failing case')} stored in these results will run on {listed(self._ids)}."
        self.table = Tree("Replayed cases", {"Case": 480, "Failed on": 80, "Ran on": 70, "Here it": 95, "Detail": 100})
        self.table.setRootIsDecorated(False)
        self.table.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self._bar = progress_bar("Progress of the replay")
        self._bar.hide()
        self.status = label(role="muted")
        self.start = button("Replay", self._start, "primary")
        self._browser = QCheckBox("Also in my browser (a tab will open)")
        self._browser.setChecked(any(target.info.api == BROWSER for target in run.report.targets))
        self.copy = button("Copy its address", lambda: QGuiApplication.clipboard().setText(self._address))
        self.copy.hide()
        buttons = row(self.status, self.copy, self._browser, button("Close", self.reject), self.start)
        buttons.setStretch(0, 1)
        heading = label("Do the same failures happen on this computer?", "heading")
        explanation = label(plan if self._ids else "No driver was found here, so only the browser can run them.")
        self.setLayout(column(heading, explanation, self.table, self._bar, buttons, margin=16))
        self.start.setFocus()
        self.finished.connect(self._stop)

    def _start(self) -> None:
        self.start.setEnabled(False)
        self._browser.setEnabled(False)
        self._ids += [BROWSER] if self._browser.isChecked() else []
        self._bar.show()
        in_background(self, self._replay, lambda _: self._ended(self._outcome()), self._ended)

    def _replay(self) -> None:
        wait = BrowserWait(lambda address: on_window_thread(self, partial(self._waiting, address)), self._cancel)
        self._found = self._pool.open_own(self._ids, wait)
        try:
            for replayed in replay(self._run, self._found.opened, cancel=self._cancel):
                on_window_thread(self, partial(self._add, replayed))
        finally:
            self._found.close()

    def _waiting(self, address: str) -> None:
        self._address = address
        self.status.setText("Waiting for the tab in your browser. If none opens, paste its address there.")
        self.copy.show()

    def _add(self, replayed: Replayed) -> None:
        self.copy.hide()
        cells = (replayed.case, replayed.source, replayed.target, replayed.status, replayed.detail)
        self.table.append([Node(cells, _ICONS.get(replayed.status, replayed.verdict))])
        self._counts.setdefault(replayed.target, Counter())[replayed.status] += 1
        self.status.setText(self._tally())

    def _outcome(self) -> str:
        missed = (f" Not run on {name}: {reason}" for name, reason in self._found.unavailable.items())
        return f"Done. {self._tally()}{''.join(missed)}"

    def _tally(self) -> str:
        tallies = (
            f"On {name}: {', '.join(f'{status} {count:,}' for status, count in counts.most_common())}."
            for name, counts in self._counts.items()
        )
        return " ".join(tallies) or "Nothing could run."

    def _ended(self, message: str) -> None:
        self._bar.hide()
        self.copy.hide()
        self.status.setText(message)

    def _stop(self) -> None:
        self._cancel.set()
        in_background(self._pool, self._found.close)
