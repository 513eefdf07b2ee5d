"""Export: the user sees every file of a report before it is saved."""

from datetime import date
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDialog, QPlainTextEdit, QWidget

from gpudiag.report.bundle import bundle_contents, zipped
from gpudiag.saving import save
from gpudiag.session import Run
from gpudiag.ui import theme
from gpudiag.ui.file_dialogs import ask_where_to_save
from gpudiag.ui.tasks import in_background
from gpudiag.ui.views import Node, Tree
from gpudiag.ui.widgets import button, column, label, row, show_problem, splitter, styled
from gpudiag.wording import counted

_PREVIEW_BYTES = 40_000
_CONTENTS = (
    "The report is one .zip file with the findings, the shaders and values behind them, and the names of your GPU, "
    "driver and operating system. It holds no user name, computer name or home folder."
)


class ExportDialog(QDialog):
    saved = Signal(object)  # the path

    def __init__(self, parent: QWidget, run: Run) -> None:
        super().__init__(parent)
        self.setWindowTitle("Export report")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(960, 580)
        self._contents: dict[str, bytes] = {}
        self.files = Tree("Files in the report", {"File": 210, "Size": 60})
        self.files.chosen.connect(self._show_file)
        self.preview = styled(QPlainTextEdit(readOnly=True, tabChangesFocus=True), "panel", "The chosen file")
        self.preview.setFont(theme.mono_font())
        halves = splitter("", self.files, self.preview, [310, 650])
        self._status = label("Putting the report together…", "muted")
        self.save = button("Save…", self._save, "primary")
        self.save.setDefault(True)
        buttons = row(self._status, button("Cancel", self.reject), self.save)
        buttons.setStretch(0, 1)
        layout = column(label("This is what will be saved", "heading"), label(_CONTENTS), halves, buttons, margin=16)
        layout.setStretch(2, 1)
        self.setLayout(layout)
        self.save.setEnabled(False)
        in_background(self, partial(bundle_contents, run), self._list, self._status.setText)

    def _list(self, contents: dict[str, bytes]) -> None:
        self._contents = contents
        self.files.show_nodes(self._nodes(sorted(contents, key=lambda name: (name != "summary.md", "/" in name)), ""))
        self.files.setCurrentIndex(self.files.model().index(0, 0))
        self.save.setEnabled(True)
        self.save.setFocus()
        total = self._size(list(contents))
        self._status.setText(f"{counted(len(contents), 'file')}, {total} before compression")

    def _nodes(self, names: list[str], folder: str) -> list[Node]:
        entries: dict[str, list[str]] = {}
        for name in names:
            entries.setdefault(name.removeprefix(folder).partition("/")[0], []).append(name)
        return [
            Node((entry, self._size(inside)), payload=inside[0])
            if inside == [folder + entry]
            else Node((entry, self._size(inside)), children=partial(self._nodes, inside, f"{folder}{entry}/"))
            for entry, inside in entries.items()
        ]

    def _size(self, names: list[str]) -> str:
        size = sum(len(self._contents[name]) for name in names)
        return self.locale().formattedDataSize(size, 1, self.locale().DataSizeFormat.DataSizeSIFormat)

    def _show_file(self, name: str | None) -> None:
        data = self._contents.get(name or "", b"")
        start = data[:_PREVIEW_BYTES]
        if b"\0" in start or "\ufffd" in start[:-4].decode(errors="replace"):
            self.preview.setPlainText("Binary data: values that a shader was given or computed, or a compiled shader.")
            return
        # Qt lays out a whole line at once, and compact JSON is one line.
        lines = start.decode(errors="replace").splitlines()
        pieces = [line[at : at + 2000] for line in lines for at in range(0, len(line) or 1, 2000)]
        self.preview.setPlainText("\n".join(pieces + (["… (only the start is shown)"] if start != data else [])))

    def _save(self) -> None:
        if path := ask_where_to_save(self, "Save the report", f"gpudiag-report-{date.today()}", "Report", ".zip"):
            self.save.setEnabled(False)
            in_background(self, lambda: save(path, zipped(self._contents)), lambda _: self._saved(path), self._failed)

    def _saved(self, path: Path) -> None:
        self.saved.emit(path)
        self.accept()

    def _failed(self, message: str) -> None:
        self.save.setEnabled(True)
        show_problem(self, "The report could not be saved", message)
