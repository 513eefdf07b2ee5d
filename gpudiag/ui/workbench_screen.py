"""The lane inspector and the live editor, side by side on one case."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QAction, QHideEvent, QShowEvent, QTextCursor
from PySide6.QtWidgets import QFileDialog, QWidget

from gpudiag.experiments.write import write_experiment, write_template
from gpudiag.running.trial import run_trial
from gpudiag.session import Run
from gpudiag.targets.target import Target
from gpudiag.ui.background import Background
from gpudiag.ui.controls import button, command
from gpudiag.ui.editor.case_bar import CaseBar
from gpudiag.ui.editor.editor import Editor
from gpudiag.ui.editor.unsaved import settle_unsaved
from gpudiag.ui.editor.watch_bar import WatchBar
from gpudiag.ui.file_dialogs import ask_for_file
from gpudiag.ui.gl_view import GlView
from gpudiag.ui.inspector.inspector import Inspector
from gpudiag.ui.widgets import column, splitter
from gpudiag.ui.workbench_signals import WorkbenchSignals
from gpudiag.workbench.shown import Shown
from gpudiag.workbench.workbench import Workbench

_FIRST_CASE = "binary.minimum"


class WorkbenchScreen(QWidget):
    run_experiment = Signal(Path)  # to check and diagnose all its cases

    def __init__(self, targets: Callable[[], Mapping[str, Target]], gl_view: GlView | None) -> None:
        super().__init__()
        self._gl_view = gl_view
        self._shown: Shown | None = None
        self._show_watch_next = False
        self._target_ids: list[str] = []
        self._target_poll = QTimer(self, interval=500)
        self._target_poll.timeout.connect(self._follow_targets)
        signals, self.background = WorkbenchSignals(self), Background(self)
        bench = self.bench = Workbench(targets, self.background, signals.listener())
        self.background.failed.connect(bench.failed)
        self.watch_bar, self.inspector = WatchBar(), Inspector()
        self.editor = Editor(bench, signals, self.watch_bar)
        self._make_actions()
        self._diagnose_button = button(self.diagnose, "Diagnose")
        self.case_bar = CaseBar(
            bench,
            signals,
            button(self.run, "Run", "primary"),
            self._diagnose_button,
            button(self.show_editor, "Edit shader"),
        )
        self.splitter = splitter("workbench", self.inspector, self.editor, [1000, 1000])
        self.editor.hide()
        layout = column(self.case_bar, self.watch_bar, self.splitter, spacing=6, margin=10)
        layout.setStretch(2, 1)
        self.setLayout(layout)
        bench.watch = self.watch_bar.watch
        signals.chosen.connect(self._show_choice)
        signals.finished.connect(self._show_run)
        signals.state_changed.connect(self._show_state)
        signals.other_finished.connect(self.inspector.show_other)
        self.inspector.other_wanted.connect(bench.fetch_other)
        self.editor.watch_wanted.connect(self._watch)
        self.watch_bar.changed.connect(self._run)
        signals.chosen.emit()

    def _make_actions(self) -> None:
        self.run = command(self, "&Run", self._run, "F5", "Run this case on the chosen target")
        self.show_editor = command(self, "Show &editor", self._toggle_editor, "F4", "Show the shader beside its lanes")
        self.show_editor.setCheckable(True)
        self.diagnose = command(
            self,
            "&Diagnose experiment",
            self._diagnose,
            tip="Check all the experiment's cases, look for a workaround and make a report",
        )
        self._new = command(self, "&New experiment…", partial(self._ask_folder, self.new_experiment), "Ctrl+N")
        self._from_case = command(self, "Save case as e&xperiment…", partial(self._ask_folder, self.save_as_experiment))
        self._open = command(self, "Edit e&xperiment…", self._ask_experiment)

    def menu_actions(self) -> dict[str, list[QAction]]:
        return {
            "File": [self._new, self._open, self._from_case],
            "Edit": self.editor.finding,
            "Lanes": self.inspector.menu_actions(),
            "Shader": [self.run, self.show_editor, *self.editor.menu_actions(), self.diagnose],
        }

    def open_case(
        self, target_id: str, case_id: str, run: Run | None = None, edit: bool = False, experiment: Path | None = None
    ) -> None:
        """`experiment` is the one that `run` ran, if any."""
        self._leave_case()
        self.bench.open_case(target_id, case_id, run, experiment)
        self._set_editor_visible(edit)

    def open_experiment(self, path: Path, own: bool = False) -> None:
        self._leave_case()
        self.bench.open_experiment(path, own)
        self._set_editor_visible(True)

    def new_experiment(self, folder: Path) -> None:
        self.background.start("save", partial(write_template, folder), partial(self.open_experiment, own=True))

    def save_as_experiment(self, folder: Path) -> None:
        self.editor.documents.save()
        bench = self.bench
        if (target := bench.target) and bench.state.case:
            trial = bench.trial(bench.state.case)
            self.background.start(
                "save",
                lambda: write_experiment(run_trial(target, trial), folder),
                partial(self.open_experiment, own=True),
            )
        else:
            bench.tell("To be saved as an experiment, a case has to run first. Open a case and a target.")

    def may_quit(self) -> bool:
        self.editor.documents.save()
        return settle_unsaved(self, self.bench.stores())

    def shutdown(self) -> None:
        self.bench.stop()
        self.editor.documents.save()
        self.editor.impact.cancel()
        for part in (self, self.inspector, self.editor.impact):
            part.background.drop()

    def showEvent(self, event: QShowEvent) -> None:
        self._target_poll.start()
        QTimer.singleShot(0, self, self._follow_targets)

    def hideEvent(self, event: QHideEvent) -> None:
        self._target_poll.stop()

    def _follow_targets(self) -> None:
        """Targets are found after the window opens, and the browser's comes and goes with each check."""
        bench = self.bench
        if (ids := list(bench.targets())) == self._target_ids:
            return
        self._target_ids = ids
        bench.follow_targets()
        self.case_bar.show_choice()
        if not bench.state.case_id and not bench.state.notice and bench.target:
            bench.choose_id(_FIRST_CASE)

    def _leave_case(self) -> None:
        self.editor.documents.save()
        self.watch_bar.forget()

    def _run(self) -> None:
        self.editor.documents.save()
        self.bench.run()

    def _toggle_editor(self) -> None:
        self._set_editor_visible(self.show_editor.isChecked())

    def _set_editor_visible(self, visible: bool) -> None:
        self.show_editor.setChecked(visible)
        self.editor.setVisible(visible)
        (self.editor.code if visible else self.inspector.view).setFocus()

    def _watch(self, path: str, selection: QTextCursor) -> None:
        lanes = self.inspector.lanes
        self._show_watch_next = True
        self.watch_bar.start(path, selection, lanes.frame.step if lanes else None)

    def _show_choice(self) -> None:
        experiment = bool(self.bench.state.project.path)
        self.diagnose.setEnabled(experiment)
        self._diagnose_button.setVisible(experiment)

    def _show_state(self) -> None:
        """The lanes do not dim for each key press, only once a run has failed to replace them."""
        bench = self.bench
        waiting = bench.state.running or self.editor.documents.pause.isActive()
        self.inspector.view.set_stale(bench.state.stale and (bench.state.good is not bench.state.latest or not waiting))

    def _show_run(self, fresh: bool) -> None:
        """The last good result stays up through a run that gives no output."""
        bench = self.bench
        shown = bench.state.good or bench.state.latest
        if not bench.state.latest:
            self.watch_bar.forget()
        if shown and shown is self._shown:
            return
        self._shown = shown
        if not shown:
            self.inspector.show_frames([], placeholder="No values yet. Run a case to see its lanes.")
            return
        frames = [*shown.frames, *([shown.watched.frame] if shown.watched else [])]
        self.inspector.offer_others(bench.other_targets())
        index = len(frames) - 1 if shown.watched and self._show_watch_next else None
        self._show_watch_next = False
        self.inspector.show_frames(frames, shown.authority, fresh, shown.summary(), index)
        self.watch_bar.show_result(shown)
        if self._gl_view and shown.has_output:
            self._gl_view.show_frame(shown.frames[-1])

    def _diagnose(self) -> None:
        self.editor.documents.save()
        project = self.bench.state.project
        if project.mistake:
            self.bench.tell(project.mistake)
        elif not project.manifest and project.store.library != project.store.base:
            self.bench.tell("The .zip lacks your edits. To diagnose them, first choose File > Save case as experiment.")
        elif project.path:
            self.run_experiment.emit(project.path)

    def _ask_folder(self, then: Callable[[Path], None]) -> None:
        name, _ = QFileDialog.getSaveFileName(self, "Name a folder for the experiment", "my-experiment")
        if name:
            then(Path(name))

    def _ask_experiment(self) -> None:
        if path := ask_for_file(self, "Edit experiment", "Experiments (*.toml *.zip)"):
            self.open_experiment(path)
