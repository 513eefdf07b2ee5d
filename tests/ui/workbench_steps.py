"""What a user does in the workbench."""

import re

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from gpudiag.ui.workbench_screen import WorkbenchScreen

MINIMUM = "binary.minimum:layout=packed,nan_mask=float,nan_test=bits"
MASK = "snippets/nan_mask/float.glsl"
CONTROL = Qt.KeyboardModifier.ControlModifier


def noisy_mask(source):
    return re.sub(r"\bvec4\(is_nan\(b\)\)", r"(\g<0> + 1e-30)", source)


def make(view=None, **targets):
    made = WorkbenchScreen(lambda: targets, view)
    made.editor.documents.pause.setInterval(20)
    return made


def editing(qtbot, workbench, case=MINIMUM, path=MASK):
    workbench.open_case("gl", case, edit=True)
    settled(qtbot, shown(qtbot, workbench))
    choose(workbench.editor.file_box, path)
    return workbench


def shown(qtbot, widget):
    qtbot.addWidget(widget)
    widget.resize(1100, 690)
    widget.show()
    with qtbot.waitActive(widget):
        widget.activateWindow()
    return widget


def choose(box, key):
    assert box.findData(key) >= 0
    box.setCurrentIndex(box.findData(key))
    box.activated.emit(box.currentIndex())
    box.textActivated.emit(box.currentText())


def select(workbench, text):
    code = workbench.editor.code
    found = code.document().find(text)
    assert not found.isNull()
    code.setTextCursor(found)
    code.setFocus()


def retype(workbench, old, new):
    select(workbench, old)
    QTest.keyClick(workbench.editor.code, Qt.Key.Key_Delete)
    QTest.keyClicks(workbench.editor.code, new)


def settled(qtbot, workbench):
    """The verdict, once nothing is left to do."""
    parts = (workbench, workbench.inspector, workbench.editor.impact)
    pause = workbench.editor.documents.pause
    qtbot.waitUntil(lambda: not pause.isActive() and not any(part.background.busy for part in parts), timeout=30_000)
    return workbench.case_bar.verdict.text()
