"""Help > Guide: the steps, the words and the keys, on one page."""

from collections.abc import Iterator

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QDialog, QWidget

from gpudiag.ui.views import Document, heading, pairs, paragraph, title
from gpudiag.ui.widgets import STRETCH, button, column, row
from gpudiag.wording import MEANINGS

_STEPS = (
    "1. On the Check screen, press the button and wait for the verdict.",
    "2. Read the findings, worst first. Each says what it breaks and what to do.",
    "3. Press Export report, and send that one file to whoever maintains the program that misbehaves.",
)
_WORDS = {
    "shader": "a small program that runs on the GPU; ML frameworks compute with them",
    "target": "one GPU, reached in one way: OpenGL, Vulkan or the browser",
    "case": "one shader with one choice of settings and inputs",
    "finding": "one cause, with all the cases that it explains",
    "texel, lane": "GPUs keep numbers in small groups: the group is a texel, and each number's place in it a lane",
    "NaN": '"not a number", the result of 0/0; one of them can spoil a model\'s whole output',
    "ULP": "the gap between two neighbouring floating-point numbers: the unit of error",
}


class Guide(QDialog):
    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self.setWindowTitle("Guide")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(760, 600)
        self._keys = [
            (action.shortcut().toString(QKeySequence.SequenceFormat.NativeText), action.iconText())
            for action in window.findChildren(QAction)
            if not action.shortcut().isEmpty() and action.isVisible()
        ]
        document = Document("Guide")
        document.show_blocks(self._blocks)
        self.setLayout(column(document, row(STRETCH, button("Close", self.accept)), margin=12))

    def _blocks(self) -> Iterator[str]:
        yield title("A model gives wrong numbers on this computer?")
        yield from map(paragraph, _STEPS)
        yield heading("Verdicts") + pairs(MEANINGS.items())
        yield heading("Words") + pairs(_WORDS.items())
        yield heading("Keys on this screen") + pairs(self._keys)
