"""Opening and saving files. The code that reads and writes them is imported when it is needed."""

from __future__ import annotations

from collections.abc import Callable
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from PySide6.QtWidgets import QWidget

from gpudiag.errors import BadInput
from gpudiag.ui import remembered
from gpudiag.ui.check.screen import CheckScreen
from gpudiag.ui.file_dialogs import ask_for_file, ask_for_folder, ask_where_to_save, show_folder
from gpudiag.ui.screens import ACCURACY, CHECK, COMPARE, WORKBENCH, Screen
from gpudiag.ui.sidebar import Notice
from gpudiag.ui.tasks import in_background
from gpudiag.ui.widgets import show_problem

if TYPE_CHECKING:
    from gpudiag.experiments.experiment import Experiment
    from gpudiag.session import Run

_OPENABLE = "Reports, experiments and shaders (*.zip *.json *.toml *.frag *.comp *.spv);;All files (*)"
_REPRODUCERS = {"html": ("Web page", ".html"), "piglit": ("piglit test", ".shader_test")}


class Files:
    def __init__(
        self, window: QWidget, notice: Notice, show_screen: Callable[[Screen], Any], check: Callable[[], CheckScreen]
    ) -> None:
        self._window, self._notice, self._show_screen, self._check = window, notice, show_screen, check
        self._recovered: tuple[Run, Path] | None = None  # its journal is kept until it has been exported

    def choose_file(self) -> None:
        if path := ask_for_file(self._window, "Open a report, experiment or shader", _OPENABLE):
            self.open(path)

    def choose_folder(self) -> None:
        if path := ask_for_folder(self._window, "Open an experiment, an unzipped report or a folder of reports"):
            self.open(path)

    def open(self, path: Path) -> None:
        """Nothing in the file runs until the user asks."""
        in_background(self._window, partial(_read, path), partial(self._opened, path), partial(self._refused, path))

    def _refused(self, path: Path, problem: str) -> None:
        """An experiment with a mistake in it opens in the editor, which names the mistake."""
        if (path if path.suffix.lower() == ".toml" else path / "experiment.toml").is_file():
            self._show_screen(WORKBENCH).open_experiment(path)
        else:
            show_problem(self._window, f"{path.name} could not be opened", problem)

    def _opened(self, path: Path, contents: Run | Experiment | Path | None) -> None:
        from gpudiag.session import Run

        remembered.add_recent(path)
        if contents is None:
            self._show_screen(COMPARE).add([path])
        elif isinstance(contents, Path):
            self._show_screen(WORKBENCH).open_experiment(contents)
            guessed = (
                f"{path.name} was copied into an experiment, with tensors and uniforms guessed in experiment.toml."
            )
            self._notice.say(
                f"{guessed} Your own file is not changed.", {"Show the folder": partial(show_folder, contents)}
            )
        elif not self._is_busy():
            check = self._show_screen(CHECK)
            (check.show_report if isinstance(contents, Run) else check.offer_experiment)(contents, path)
            if isinstance(contents, Run) and any(case.sweep for each in contents.report.targets for case in each.cases):
                self._show_screen(ACCURACY).show_run(contents)

    def _is_busy(self) -> bool:
        if self._check().running:
            self._notice.say("A check is running. Wait for it or cancel it, and then open the file.")
        return self._check().running

    def export(self) -> None:
        if run := self._check().run:
            self.export_run(run)

    def export_run(self, run: Run) -> None:
        from gpudiag.ui.reports.export import ExportDialog

        dialog = ExportDialog(self._window, run)
        dialog.saved.connect(partial(self._exported, run))
        dialog.open()

    def _exported(self, run: Run, path: Path) -> None:
        from gpudiag.report.archive import journal

        remembered.add_recent(path)
        if self._recovered and self._recovered[0] is run:
            journal.forget(self._recovered[1])
            self._recovered = None
        self._saved(f"Saved {path.name}. Attach this one file to your bug report or support ticket.", path)

    def save_reproducer(self, target_id: str, case_id: str, kind: Literal["html", "piglit"]) -> None:
        from gpudiag.report.reproducers.export import reproducer
        from gpudiag.saving import save

        window, run = self._window, self._check().run
        assert run
        failed = partial(show_problem, window, "The reproducer could not be saved")

        def made(text: str) -> None:
            if path := ask_where_to_save(window, "Save a reproducer", "reproducer", *_REPRODUCERS[kind]):
                done = f"Saved {path.name}. It shows the failure without gpudiag."
                in_background(window, partial(save, path, text.encode()), lambda _: self._saved(done, path), failed)

        in_background(window, partial(reproducer, run, case_id, kind, target_id), made, failed)

    def _saved(self, message: str, path: Path) -> None:
        self._notice.say(message, {"Show the folder": partial(show_folder, path.parent)})

    def offer_recovery(self) -> None:
        in_background(self._window, _killed_runs, self._offer)

    def _offer(self, journals: list[Path]) -> None:
        from gpudiag.report.archive import journal

        if not journals:
            return
        path = journals[0]
        failed = partial(show_problem, self._window, "The results could not be recovered")

        def recovered(run: Run) -> None:
            if not self._is_busy():
                self._recovered = run, path
                self._show_screen(CHECK).show_report(run, None)

        # Reading a killed run's journal rewrites the file, so only its name keeps the time.
        started = datetime.fromtimestamp(int(path.name.partition("-")[0]) / 1e9)
        self._notice.say(
            f"A check was interrupted, and its results were kept. It began on {started.day} {started:%B at %H:%M}.",
            {
                "Show them": lambda: in_background(self._window, partial(journal.recover, path), recovered, failed),
                "Discard them": partial(journal.forget, path),
            },
        )


def _killed_runs() -> list[Path]:
    from gpudiag.report.archive import journal

    return journal.unfinished()


def _read(path: Path) -> Run | Experiment | Path | None:
    """None for a folder of reports; for a bare shader, the folder of its experiment."""
    from gpudiag.experiments.bare import is_shader, propose
    from gpudiag.experiments.load import load_experiment
    from gpudiag.experiments.sources import Flags
    from gpudiag.report.archive.folders import is_folder_of_reports
    from gpudiag.report.bundle import is_report, read_bundle

    if not path.exists():
        raise BadInput(f"{path} does not exist.")
    if is_folder_of_reports(path):
        return None
    if is_shader(path):
        return propose(path, Flags()).kept_folder()
    return read_bundle(path) if is_report(path) else load_experiment(path)
