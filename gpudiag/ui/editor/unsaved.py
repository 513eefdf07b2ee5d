"""Before quitting: what becomes of edits that could not be saved."""

from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMessageBox, QWidget

from gpudiag.errors import BadInput
from gpudiag.saving import save
from gpudiag.shader.edits import EditStore
from gpudiag.ui.file_dialogs import ask_where_to_save

_Button = QMessageBox.StandardButton


def settle_unsaved(parent: QWidget, stores: Sequence[EditStore]) -> bool:
    """Whether each one was saved after all, or given up by the user."""
    return all(_settle(parent, store, path) for store in stores for path in sorted(store.unsaved))


def _settle(parent: QWidget, store: EditStore, path: str) -> bool:
    elsewhere: Path | None = None
    while True:
        try:
            if elsewhere:
                save(elsewhere, store.text(path).encode())
            else:
                store.change(path, store.text(path))
            return True
        except BadInput as problem:
            answer = _ask(parent, f"Your edit to {path} is not saved. {problem}")
        if answer != _Button.Save:
            return answer == _Button.Discard
        name = PurePosixPath(path)
        elsewhere = ask_where_to_save(parent, "Save the edit elsewhere", name.stem, "Shader", name.suffix)


def _ask(parent: QWidget, text: str) -> int:
    buttons = _Button.Save | _Button.Discard | _Button.Cancel
    box = QMessageBox(QMessageBox.Icon.Warning, "Quit gpudiag", text, buttons, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.button(_Button.Save).setText("Save elsewhere…")
    box.button(_Button.Discard).setText("Quit without it")
    return box.exec()
