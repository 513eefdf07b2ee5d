"""A project's files while they are being edited: saved at each pause, and reloaded when something else changes them."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QFileSystemWatcher, QObject, QTimer, Signal
from PySide6.QtGui import QTextDocument
from PySide6.QtWidgets import QWidget

from gpudiag.errors import BadInput
from gpudiag.shader.edits import EditStore
from gpudiag.ui.editor.code_edit import code_document, replace_text

PAUSE_MS = 350
_SETTLE_MS = 100  # editors save in several steps


class Documents(QObject):
    typed = Signal()
    changed = Signal(list)  # paths whose text in the store is new
    failed = Signal(str)

    def __init__(self, owner: QWidget, store: EditStore) -> None:
        super().__init__(owner)
        self._owner, self.store = owner, store
        self._open: dict[str, QTextDocument] = {}
        self._unsaved: set[str] = set()
        self.pause = QTimer(self, singleShot=True, interval=PAUSE_MS)
        self.pause.timeout.connect(self.save)
        self._settle = QTimer(self, singleShot=True, interval=_SETTLE_MS)
        self._settle.timeout.connect(self.reload)
        self._watcher = QFileSystemWatcher(self)
        self._watcher.fileChanged.connect(lambda: self._settle.start())
        self._watcher.directoryChanged.connect(lambda: self._settle.start())
        self._watch()

    def use(self, store: EditStore) -> None:
        """The documents of the same folder stay, with their undo history."""
        self.save()
        if store.folder != self.store.folder:
            for document in self._open.values():
                document.deleteLater()
            self._open = {}
        self.store = store
        self.reload()

    def document(self, path: str) -> QTextDocument:
        if path not in self._open:
            document = self._open[path] = code_document(
                self.store.text(path), self._owner, not path.lower().endswith(".toml")
            )
            document.contentsChange.connect(partial(self._typed, path))
        return self._open[path]

    def _typed(self, path: str, *_: int) -> None:
        if path in self._unsaved or self._open[path].toPlainText() != self.store.text(path):
            self._unsaved.add(path)
            self.pause.start()
            self.typed.emit()

    def save(self) -> None:
        """Before anything runs, so that a crash cannot cost the edit."""
        self.pause.stop()
        paths, self._unsaved = sorted(self._unsaved), set()
        problems = [self._tried(partial(self.store.change, path, self._open[path].toPlainText())) for path in paths]
        if paths:
            self._watch()
            self.changed.emit(paths)
        for problem in filter(None, problems):
            self.failed.emit(problem)

    def apply(self, change: Callable[[], object], path: str) -> bool:
        """Makes a change in the store, such as a revert, and shows it."""
        self.save()
        if problem := self._tried(change):
            self.failed.emit(problem)
            return False
        self._refresh()
        self.changed.emit([path])
        return True

    @staticmethod
    def _tried(change: Callable[[], object]) -> str:
        try:
            change()
        except BadInput as problem:
            return str(problem)
        return ""

    def reload(self) -> None:
        unreadable = self.store.unreadable
        changed = self.store.reload()
        self._refresh()
        if changed := sorted({*changed, *(unreadable.keys() - self.store.unreadable.keys())}):
            self.changed.emit(changed)
        for problem in self.store.unreadable.values():
            self.failed.emit(problem)

    def _refresh(self) -> None:
        """What the user is typing here wins over a change on disk."""
        for path, document in self._open.items():
            if path not in self._unsaved:
                replace_text(document, self.store.text(path))
        self._watch()

    def _watch(self) -> None:
        """A file that is saved by replacing it drops out of the watch, so folders are watched too."""
        folder = self.store.folder
        files = [file for file in self.store.saved_files() if file.is_file()]
        folders = {parent for file in files for parent in file.parents if parent.is_relative_to(folder)}
        wanted = {str(each) for each in (*files, *folders, *[folder] * folder.is_dir())}
        watched = {*self._watcher.files(), *self._watcher.directories()}
        if watched - wanted:
            self._watcher.removePaths(list(watched - wanted))
        if wanted - watched:
            self._watcher.addPaths(list(wanted - watched))
