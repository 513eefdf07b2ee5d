"""Says what is being watched, and warns when watching changes the result."""

from PySide6.QtCore import Signal
from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QSizePolicy, QSpinBox, QWidget

from gpudiag.shader.glsl.typing_aids import assigned_value
from gpudiag.ui.controls import Banner, button, command, group
from gpudiag.ui.widgets import row, styled
from gpudiag.wording import counted
from gpudiag.workbench.shown import Shown
from gpudiag.workbench.watch import Watch


def expression_at(cursor: QTextCursor) -> QTextCursor:
    """The selection with no semicolon, or else the word. For a variable that is being set, the value that it gets."""
    found = QTextCursor(cursor)
    if not found.hasSelection():
        found.select(QTextCursor.SelectionType.WordUnderCursor)
    text, start = found.selectedText(), found.selectionStart()
    end = found.selectionEnd() - (len(text) - len(text.rstrip("; \u2029")))
    line = found.document().findBlock(end)
    if value := assigned_value(line.text()[end - line.position() :]):
        start, end = end + value[0], end + value[1]
    found.setPosition(start)
    found.setPosition(end, QTextCursor.MoveMode.KeepAnchor)
    return found


class WatchBar(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.selection: QTextCursor | None = None  # it follows the expression through edits
        self._path = ""
        self._step: int | None = None
        self.banner = Banner("Watch")
        self.banner.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self.evaluation = styled(QSpinBox(minimum=1), "", "Evaluation")
        self.evaluation.setKeyboardTracking(False)
        self.evaluation.setToolTip("A loop or several calls reach the expression more than once")
        self.evaluation.valueChanged.connect(lambda: self.changed.emit())
        self._choice = group("Evaluation", self.evaluation)
        self.stop_action = command(self, "Stop watching", self.stop)
        self.stop_action.setEnabled(False)
        self.setLayout(row(self.banner, self._choice, button(self.stop_action, "Stop")))
        self.hide()

    def start(self, path: str, selection: QTextCursor, step: int | None) -> None:
        self.selection, self._path, self._step = selection, path, step
        selection.setKeepPositionOnInsert(True)
        self.evaluation.blockSignals(True)
        self.evaluation.setValue(1)
        self.evaluation.blockSignals(False)
        self.stop_action.setEnabled(True)
        self.changed.emit()

    def stop(self) -> None:
        if self.selection:
            self.forget()
            self.changed.emit()

    def forget(self) -> None:
        self.selection = None
        self.stop_action.setEnabled(False)
        self.hide()

    def watch(self) -> Watch | None:
        selection = self.selection
        # Replacing text around the expression moves the selection's start past its end.
        if not selection or selection.anchor() > selection.position() or not selection.selectedText().strip():
            self.forget()
            return None
        units = selection.document().toPlainText().encode("utf-16-le")  # as Qt counts
        start, end = 2 * selection.selectionStart(), 2 * selection.selectionEnd()
        before, expression, after = (
            part.decode("utf-16-le") for part in (units[:start], units[start:end], units[end:])
        )
        return Watch(self._path, before, expression, after, self.evaluation.value(), self._step)

    def show_result(self, shown: Shown) -> None:
        watched = shown.watched
        if not self.selection or not (watched or shown.watch_problem):
            return
        expression = " ".join(self.selection.selectedText().split())[:80]
        self._choice.setVisible(bool(watched and max(watched.evaluations, self.evaluation.value()) > 1))
        self.show()
        if not watched:
            self.banner.say(f"Cannot watch “{expression}”. {shown.watch_problem}", "warning")
            return
        self.evaluation.setMaximum(max(watched.evaluations, self.evaluation.value()))
        self.evaluation.setSuffix(f" of {watched.evaluations}")
        if watched.changed:
            effect = "hides the failure" if watched.hides_failure else "changes the result"
            self.banner.say(
                f"Watching “{expression}” {effect}: {counted(watched.changed, 'value')} of the final output changed. "
                "What you see here may not be what the unwatched shader computes.",
                "bad",
            )
        else:
            self.banner.say(
                f"Watching the {watched.type} “{expression}”. The final output is the same as without the watch."
            )
