"""What the window keeps from one start to the next."""

from pathlib import Path

from PySide6.QtCore import QByteArray, QSettings, QStandardPaths
from PySide6.QtWidgets import QSplitter, QWidget

_MOST_RECENT = 10


def save_layout(window: QWidget) -> None:
    """Splitters are known by their object names."""
    settings = QSettings()
    settings.setValue("geometry", window.saveGeometry())
    for splitter in window.findChildren(QSplitter):
        if splitter.objectName() and any(splitter.sizes()):
            settings.setValue(f"splitters/{splitter.objectName()}", splitter.saveState())


def restore_layout(window: QWidget) -> None:
    window.restoreGeometry(_stored("geometry"))
    restore_splitters(window)


def restore_splitters(parent: QWidget) -> None:
    for splitter in parent.findChildren(QSplitter):
        splitter.restoreState(_stored(f"splitters/{splitter.objectName()}"))


def recent_files() -> list[Path]:
    stored = QSettings().value("recent", [], list)
    return [Path(name) for name in stored if isinstance(name, str)] if isinstance(stored, list) else []


def add_recent(path: Path) -> None:
    paths = list(dict.fromkeys([path.resolve(), *recent_files()]))
    QSettings().setValue("recent", [str(each) for each in paths[:_MOST_RECENT]])


def last_folder() -> Path:
    """Where file dialogs start."""
    documents = Path(QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation))
    folders = (*(path.parent for path in recent_files()[:1]), documents)
    return next((folder for folder in folders if folder.is_dir()), Path.home())


def _stored(key: str) -> QByteArray:
    value = QSettings().value(key)
    return value if isinstance(value, QByteArray) else QByteArray()
