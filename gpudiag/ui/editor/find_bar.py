"""Find and replace, under a text box."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QTextCursor, QTextDocument
from PySide6.QtWidgets import QLineEdit, QPlainTextEdit, QWidget

from gpudiag.ui.controls import button, command, group
from gpudiag.ui.widgets import column, label, styled

_EXACT = QTextDocument.FindFlag.FindCaseSensitively


class FindBar(QWidget):
    def __init__(self, editor: QPlainTextEdit) -> None:
        super().__init__()
        self.editor = editor
        self.wanted = styled(QLineEdit(placeholderText="Find"), "", "Find")
        self.replacement = styled(QLineEdit(placeholderText="Replace with"), "", "Replace with")
        self.count = label(role="muted", wrap=False)
        self.wanted.textEdited.connect(self._typed)
        self.wanted.returnPressed.connect(self.find_next)
        self.replacement.returnPressed.connect(self.replace)
        local = [
            command(self, "Previous", lambda: self.find_next(backward=True), "Shift+Return"),
            command(self, "Next", self.find_next),
            command(self, "Close", self._close, "Escape"),
        ]
        for action in local:
            action.setShortcutContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
        changes = command(self, "Replace", self.replace), command(self, "Replace all", self.replace_all)
        self._replacing = group(self.replacement, *map(button, changes))
        self.setLayout(column(group(self.wanted, self.count, *map(button, local)), self._replacing, spacing=4))
        self.setTabOrder(self.wanted, self.replacement)
        self.hide()

    def open(self, editor: QPlainTextEdit, replacing: bool) -> None:
        self.editor = editor
        self.wanted.setText(editor.textCursor().selectedText().partition("\u2029")[0] or self.wanted.text())
        self._replacing.setVisible(replacing and not editor.isReadOnly())
        self.show()
        self.wanted.setFocus()
        self.wanted.selectAll()
        self._count()

    def _close(self) -> None:
        self.hide()
        self.editor.setFocus()

    def _typed(self) -> None:
        cursor = self.editor.textCursor()
        cursor.setPosition(cursor.selectionStart())
        self.editor.setTextCursor(cursor)
        self.find_next()

    def _count(self) -> None:
        found = self.editor.toPlainText().count(self.wanted.text())
        self.count.setText(f"{found:,} found" if self.wanted.text() else "")

    def find_next(self, backward: bool = False) -> None:
        """Wraps round."""
        document, flags = self.editor.document(), _EXACT | QTextDocument.FindFlag.FindBackward if backward else _EXACT
        found = document.find(self.wanted.text(), self.editor.textCursor(), flags)
        if found.isNull():
            found = document.find(self.wanted.text(), document.characterCount() - 1 if backward else 0, flags)
        if not found.isNull():
            self.editor.setTextCursor(found)
        self._count()

    def replace(self) -> None:
        if self.wanted.text() and self.editor.textCursor().selectedText() == self.wanted.text():
            self.editor.insertPlainText(self.replacement.text())
        self.find_next()

    def replace_all(self) -> None:
        document = self.editor.document()
        step, found, count = QTextCursor(document), QTextCursor(document), 0
        step.beginEditBlock()
        while not (found := document.find(self.wanted.text(), found, _EXACT)).isNull():
            found.insertText(self.replacement.text())
            count += 1
        step.endEditBlock()
        self.count.setText(f"{count:,} replaced")
