"""Text about one case or finding, above the buttons that lead on from it."""

from collections.abc import Callable, Iterable
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QMenu, QPushButton, QWidget

from gpudiag.model.results import Example, Verdict
from gpudiag.ui import theme
from gpudiag.ui.views import Document, escaped, paragraph
from gpudiag.ui.widgets import STRETCH, button, column, frame, row, splitter
from gpudiag.wording import MEANINGS, inputs_text


class CasePanel(QWidget):
    """A tab with a list on the left, and the chosen entry on the right."""

    case_requested = Signal(str, str, bool)
    case_chosen = Signal(str, str)
    reproducer_requested = Signal(str, str, str)

    def __init__(self, name: str, left: QWidget, sizes: list[int]) -> None:
        super().__init__()
        self._key: tuple[str, str] | None = None
        self.details = Document(f"Details of the {name}", "bare")
        self._lanes = button("Show the values", partial(self.open_case, False), tip="Open the lane inspector")
        self._edit = button("Edit the shader", partial(self.open_case, True), tip="Try a change, and see its result")
        self.reproducer = QPushButton("Reproducer")
        self.reproducer.setToolTip("Save a file that shows this failure without gpudiag")
        menu = QMenu(self)
        menu.addAction("As a web page, for any browser or phone…", partial(self._request_reproducer, "html"))
        menu.addAction("As a piglit test, for Mesa…", partial(self._request_reproducer, "piglit"))
        self.reproducer.setMenu(menu)
        self.buttons = row(self._lanes, self._edit, self.reproducer, STRETCH, margin=8)
        right = frame(column(self.details, frame(row(), "rule"), self.buttons, spacing=0, margin=2), "card")
        self.setLayout(column(splitter(name, left, right, sizes)))

    def describe(self, blocks: Callable[[], Iterable[str]], key: tuple[str, str] | None, stored: bool = False) -> None:
        """`key` is a target and a case, and `stored` says whether the run kept its evidence."""
        self._key = key
        self.details.show_blocks(blocks)
        self._lanes.setEnabled(bool(key))
        self._edit.setEnabled(bool(key))
        self.reproducer.setEnabled(stored)
        if key:
            self.case_chosen.emit(*key)

    def open_case(self, edit: bool = False) -> None:
        if self._key:
            self.case_requested.emit(*self._key, edit)

    def _request_reproducer(self, kind: str) -> None:
        if self._key:
            self.reproducer_requested.emit(*self._key, kind)


def verdict_line(verdict: Verdict) -> str:
    return paragraph(f"{verdict.capitalize()}: {MEANINGS[verdict]}.", theme.verdict_color(verdict))


def wrong_beside_right(example: Example, verdict: Verdict) -> str:
    now = theme.colors()
    inputs = inputs_text(example)
    given = ("Given", inputs) if inputs else ("At", f"{example.tensor}{list(example.coordinate)}")
    boxes = (
        (*given, now.text),
        ("The GPU gave", example.actual, theme.verdict_color(verdict)),
        ("The right answer", example.expected, now.good),
    )
    cells = "<td width='6' style='padding: 0'></td>".join(
        f"<td bgcolor='{now.window}'><span style='color: {now.muted}'>{name}</span><br>"
        f"<span style='color: {color}; font-weight: 600'>{escaped(value)}</span></td>"
        for name, value, color in boxes
    )
    return f"<table width='100%' cellspacing='0' cellpadding='8' style='margin: 6px 0'><tr>{cells}</tr></table>"
