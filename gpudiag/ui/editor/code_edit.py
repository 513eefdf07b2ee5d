"""A text box for GLSL: line numbers, problems marked on their lines, indentation and completion."""

from collections.abc import Container, Iterator, Sequence
from difflib import SequenceMatcher

from PySide6.QtCore import QEvent, QRect, QRectF, QStringListModel, Qt
from PySide6.QtGui import (
    QHelpEvent,
    QKeyEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QTextBlock,
    QTextCharFormat,
    QTextCursor,
    QTextDocument,
    QTextFormat,
)
from PySide6.QtWidgets import QCompleter, QPlainTextDocumentLayout, QPlainTextEdit, QTextEdit, QToolTip, QWidget

from gpudiag.shader.glsl.typing_aids import completions, is_never_compiled
from gpudiag.shader.logs import Problem
from gpudiag.ui import theme
from gpudiag.ui.controls import tone
from gpudiag.ui.editor.highlight import GlslHighlighter
from gpudiag.ui.widgets import styled, tooltip

_INDENT = "    "
_LEAST_TO_COMPLETE = 3
_MOST_FADED = 1000
_POPUP_KEYS = (Qt.Key.Key_Tab, Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Escape)


def code_document(text: str, parent: QWidget, is_glsl: bool = True) -> QTextDocument:
    document = QTextDocument(parent)
    document.setDocumentLayout(QPlainTextDocumentLayout(document))
    document.setDefaultFont(theme.mono_font())
    document.setPlainText(text)
    if is_glsl:
        GlslHighlighter(document)
    return document


def replace_text(document: QTextDocument, text: str) -> None:
    """As one step that can be undone. Only what differs is replaced, so cursors elsewhere stay on their text."""
    if document.toPlainText() == text:
        return
    old, new = document.toPlainText().splitlines(True), text.splitlines(True)
    cursor = QTextCursor(document)
    cursor.beginEditBlock()
    for kind, start, end, new_start, new_end in reversed(SequenceMatcher(None, old, new).get_opcodes()):
        if kind != "equal":
            before, after = "".join(old[start:end]), "".join(new[new_start:new_end])
            head = _shared_start(before, after)
            tail = _shared_start(before[head:][::-1], after[head:][::-1])
            above = "".join(old[:start])
            cursor.setPosition(_units(above + before[:head]))
            cursor.setPosition(_units(above + before[: len(before) - tail]), QTextCursor.MoveMode.KeepAnchor)
            cursor.insertText(after[head : len(after) - tail])
    cursor.endEditBlock()


def _shared_start(first: str, second: str) -> int:
    differences = (at for at, pair in enumerate(zip(first, second, strict=False)) if pair[0] != pair[1])
    return next(differences, min(len(first), len(second)))


def _units(text: str) -> int:
    """Its length as Qt counts."""
    return len(text.encode("utf-16-le")) // 2


class _Gutter(QWidget):
    def __init__(self, editor: "CodeEdit") -> None:
        super().__init__(editor)

    def paintEvent(self, event: QPaintEvent) -> None:
        editor = self.parent()
        assert isinstance(editor, CodeEdit)
        with QPainter(self) as painter:
            editor.paint_gutter(painter, self.rect())


class CodeEdit(QPlainTextEdit):
    def __init__(self, name: str) -> None:
        super().__init__()
        styled(self, "panel", name)
        self.setAccessibleDescription("Tab indents. Press Escape and then Tab to leave.")
        self.setFont(theme.mono_font())
        self.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self._problems: list[tuple[QTextCursor, Problem]] = []
        self._left_out: list[QTextCursor] = []
        self._watched: QTextCursor | None = None
        self._gutter = _Gutter(self)
        self._words = QStringListModel(self)
        self.completer = QCompleter(self._words, self)
        self.completer.setWidget(self)
        self.completer.activated.connect(self._complete)
        self.blockCountChanged.connect(self._place_gutter)
        self.updateRequest.connect(lambda: self._gutter.update())
        self.cursorPositionChanged.connect(self._mark)
        theme.signals().changed.connect(self._mark)

    def show_document(self, document: QTextDocument) -> None:
        self._problems, self._left_out = [], []
        self.setDocument(document)
        self.setTabStopDistance(self.fontMetrics().horizontalAdvance(_INDENT))
        self._place_gutter()
        self._mark()

    def show_problems(self, problems: Sequence[Problem]) -> None:
        """Marks move with their lines as the user types."""
        last = self.blockCount()
        blocks = (self.document().findBlockByNumber(min(max(problem.line, 1), last) - 1) for problem in problems)
        self._problems = [(QTextCursor(block), problem) for block, problem in zip(blocks, problems, strict=True)]
        self._mark()

    def show_compiled(self, lines: Container[int]) -> None:
        """Fades the code on every other line: the driver never saw it. With no lines, fades nothing."""
        self._left_out = []
        for number in range(min(self.blockCount(), _MOST_FADED) if lines else 0):
            block = self.document().findBlockByNumber(number)
            if number + 1 not in lines and not is_never_compiled(block.text()):
                self._left_out.append(QTextCursor(block))
                self._left_out[-1].movePosition(QTextCursor.MoveOperation.EndOfBlock, QTextCursor.MoveMode.KeepAnchor)
        self._mark()

    def faded_lines(self) -> list[int]:
        return [cursor.blockNumber() + 1 for cursor in self._left_out]

    def marked_lines(self) -> list[int]:
        return sorted(line + 1 for line in self._line_tones())

    def show_watch(self, selection: QTextCursor | None) -> None:
        self._watched = selection
        self._mark()

    def go_to_line(self, line: int) -> None:
        self.setTextCursor(QTextCursor(self.document().findBlockByNumber(min(max(line, 1), self.blockCount()) - 1)))
        self.centerCursor()

    def _line_tones(self) -> dict[int, str]:
        """Errors come first in the list, and win."""
        return {cursor.blockNumber(): "bad" if each.is_error else "warning" for cursor, each in self._problems[::-1]}

    def _mark(self) -> None:
        def mark(cursor: QTextCursor, name: str, alpha: int, whole_line: bool = True) -> QTextEdit.ExtraSelection:
            style, selection = QTextCharFormat(), QTextEdit.ExtraSelection()
            style.setBackground(tone(name, alpha))
            style.setProperty(QTextFormat.Property.FullWidthSelection, whole_line)
            selection.cursor, selection.format = cursor, style
            return selection

        marks = [] if self.isReadOnly() else [mark(QTextCursor(self.textCursor().block()), "muted", 18)]
        marks += [
            mark(QTextCursor(self.document().findBlockByNumber(at)), name, 40)
            for at, name in self._line_tones().items()
        ]
        if self._watched and self._watched.document() is self.document():
            marks.append(mark(self._watched, "warning", 80, whole_line=False))
        faded = QTextCharFormat()
        faded.setForeground(tone("muted", 150))
        for cursor in self._left_out:
            marks.append(QTextEdit.ExtraSelection())
            marks[-1].cursor, marks[-1].format = cursor, faded
        self.setExtraSelections(marks)
        self._gutter.update()

    def _place_gutter(self) -> None:
        width = self.fontMetrics().horizontalAdvance("0") * max(2, len(str(self.blockCount()))) + 20
        self.setViewportMargins(width, 0, 0, 0)
        self._gutter.setGeometry(QRect(self.contentsRect().topLeft(), self.contentsRect().size()))
        self._gutter.setFixedWidth(width)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._place_gutter()

    def _visible_blocks(self) -> Iterator[tuple[QTextBlock, QRectF]]:
        block = self.firstVisibleBlock()
        while (
            block.isValid()
            and (place := self.blockBoundingGeometry(block).translated(self.contentOffset())).top() < self.height()
        ):
            yield block, place
            block = block.next()

    def paint_gutter(self, painter: QPainter, area: QRect) -> None:
        marks = self._line_tones()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setFont(self.document().defaultFont())
        for block, place in self._visible_blocks():
            number, line = block.blockNumber(), QRectF(0, place.top(), area.width() - 6, painter.fontMetrics().height())
            current = "text" if number == self.textCursor().blockNumber() else "muted"
            painter.setPen(tone(marks.get(number, current)))
            painter.drawText(line, Qt.AlignmentFlag.AlignRight, str(number + 1))
            if number in marks:
                painter.setBrush(tone(marks[number]))
                painter.drawEllipse(QRectF(4, line.center().y() - 3, 6, 6))

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            line = self.cursorForPosition(event.pos()).blockNumber()
            texts = [problem.text for cursor, problem in self._problems if cursor.blockNumber() == line]
            QToolTip.showText(event.globalPos(), tooltip("\n".join(texts)), self)
            return True
        return super().viewportEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, popup = event.key(), self.completer.popup()
        assert popup
        # Enter takes a completion only once the user has moved into the list; otherwise it is a new line.
        if popup.isVisible() and key in _POPUP_KEYS:
            chosen = popup.currentIndex().data() or (self.completer.currentCompletion() * (key == Qt.Key.Key_Tab))
            popup.hide()
            if key == Qt.Key.Key_Escape:
                return
            if chosen:
                self._complete(chosen)
                return
        leaving = self.tabChangesFocus()
        if key != Qt.Key.Key_Shift:
            self.setTabChangesFocus(key == Qt.Key.Key_Escape or self.isReadOnly())
        if self.isReadOnly() or (leaving and key in (Qt.Key.Key_Tab, Qt.Key.Key_Backtab)):
            super().keyPressEvent(event)
        elif key in (Qt.Key.Key_Tab, Qt.Key.Key_Backtab):
            self._indent(key == Qt.Key.Key_Tab)
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            before = self._line_so_far()
            depth = before[: len(before) - len(before.lstrip())]
            self.insertPlainText("\n" + depth + _INDENT * before.rstrip().endswith("{"))
            self.ensureCursorVisible()
        elif key == Qt.Key.Key_Space and event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self._offer_words(1)
        else:
            if event.text() == "}" and self._line_so_far().isspace():
                self._indent(False)
            super().keyPressEvent(event)
            if event.text().isidentifier() or (popup.isVisible() and event.text()):
                self._offer_words(_LEAST_TO_COMPLETE)
            elif key != Qt.Key.Key_Shift:
                popup.hide()

    def _line_so_far(self) -> str:
        return self.textCursor().block().text()[: self.textCursor().positionInBlock()]

    def _indent(self, deeper: bool) -> None:
        cursor = self.textCursor()
        if deeper and not cursor.hasSelection():
            cursor.insertText(_INDENT[cursor.positionInBlock() % len(_INDENT) :])
            return
        first, last = (
            self.document().findBlock(at)
            for at in (cursor.selectionStart(), cursor.selectionEnd() - cursor.hasSelection())
        )
        cursor.beginEditBlock()
        for number in range(first.blockNumber(), last.blockNumber() + 1):
            line = QTextCursor(block := self.document().findBlockByNumber(number))
            spaces = 0 if deeper else len(block.text()[: len(_INDENT)]) - len(block.text()[: len(_INDENT)].lstrip(" "))
            line.movePosition(QTextCursor.MoveOperation.Right, QTextCursor.MoveMode.KeepAnchor, spaces)
            line.insertText(_INDENT * deeper)
        cursor.endEditBlock()

    def _offer_words(self, least: int) -> None:
        popup, (typed, words) = self.completer.popup(), completions(self._line_so_far())
        assert popup
        if len(typed) < least or not words:
            popup.hide()
            return
        self._words.setStringList(words)
        self.completer.setCompletionPrefix(typed)
        popup.setFont(self.document().defaultFont())
        place = self.cursorRect().translated(self.viewportMargins().left(), 0)
        place.setWidth(popup.sizeHintForColumn(0) + 30)
        self.completer.complete(place)

    def _complete(self, word: str) -> None:
        self.insertPlainText(word[len(self.completer.completionPrefix()) :])
