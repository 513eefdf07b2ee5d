"""Asking for a file or a folder, and showing one."""

from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QFileDialog, QWidget

from gpudiag.logfile import log_path
from gpudiag.ui import remembered

REPORTS = "Reports (*.zip *.json);;All files (*)"


def show_folder(folder: Path) -> None:
    QDesktopServices.openUrl(QUrl.fromLocalFile(folder))


def show_log() -> None:
    show_folder(log_path().parent)


def ask_for_file(parent: QWidget, title: str, kinds: str) -> Path | None:
    name, _ = QFileDialog.getOpenFileName(parent, title, str(remembered.last_folder()), kinds)
    return Path(name) if name else None


def ask_for_folder(parent: QWidget, title: str) -> Path | None:
    name = QFileDialog.getExistingDirectory(parent, title, str(remembered.last_folder()))
    return Path(name) if name else None


def ask_where_to_save(parent: QWidget, title: str, stem: str, kind: str, suffix: str) -> Path | None:
    dialog = QFileDialog(parent, title, str(remembered.last_folder()), f"{kind} (*{suffix})")
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(suffix)  # so that the question about overwriting is asked of the final name
    dialog.selectFile(stem + suffix)
    path = Path(dialog.selectedFiles()[0]) if dialog.exec() else None
    dialog.deleteLater()
    return path
