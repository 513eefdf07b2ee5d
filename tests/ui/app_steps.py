"""What a user does in the main window."""

import re
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMessageBox

from gpudiag.ui import tasks

STORED_REPORT = Path(__file__).parents[1] / "report" / "stored" / "format-1.zip"
FLOAT_MASK = "binary.minimum:layout=packed,nan_mask=float,nan_test=bits"
BOOL_MASK = "binary.minimum:layout=packed,nan_mask=bool,nan_test=bits"
CONTROL = Qt.KeyboardModifier.ControlModifier


def leaky_float_mask(source):
    """A NaN test that is converted to floats gives a little more than zero for false."""
    return re.sub(r"\bvec4\(is_nan\(\w+\)\)", r"(\g<0> + 1e-30)", source)


def press(key, modifier=Qt.KeyboardModifier.NoModifier):
    """Through the window, so that focus and shortcuts decide who gets the key."""
    QTest.keyClick(QApplication.focusWindow(), key, modifier)


def idle(qtbot):
    qtbot.waitUntil(lambda: not tasks.busy(), timeout=60_000)
    QApplication.processEvents()


def tick_only(window, *names):
    for name, tick in window.check.start_page.ticks.items():
        tick.setChecked(name in names)


def run_check(qtbot, window, *names):
    tick_only(window, *names)
    with qtbot.waitSignal(window.check.results_changed, timeout=120_000):
        press(Qt.Key.Key_R, CONTROL)
    return window.check.run


def dismissed_problem(qtbot, window):
    qtbot.waitUntil(lambda: window.findChild(QMessageBox) is not None, timeout=30_000)
    box = window.findChild(QMessageBox)
    text = box.text()
    with qtbot.waitSignal(box.destroyed):
        box.close()
    return text


def rows(tree):
    """The text of every row that has been made."""
    found = tree.findItems("", Qt.MatchFlag.MatchContains | Qt.MatchFlag.MatchRecursive)
    return [" | ".join(item.node.cells) for item in found]
