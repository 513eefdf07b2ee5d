"""Colours for GLSL and for diffs."""

from PySide6.QtGui import QColor, QSyntaxHighlighter, QTextCharFormat, QTextDocument

from gpudiag.shader.glsl.typing_aids import pieces
from gpudiag.ui import theme
from gpudiag.ui.controls import tone

# On a light and on a dark background.
_COLOURS = {
    "keyword": ("#8a3fc0", "#cf9cf5"),
    "type": ("#1a58c2", "#7db1ff"),
    "built_in": ("#0b7285", "#5fd0d8"),
    "number": ("#a34a00", "#f2a96b"),
    "text": ("#17753a", "#8fd19e"),
    "directive": ("#b0306e", "#f28fbd"),
    "comment": ("#66707f", "#939cab"),
    "unclosed": ("#66707f", "#939cab"),
}
_IN_COMMENT = 1


class _Themed(QSyntaxHighlighter):
    def __init__(self, document: QTextDocument) -> None:
        super().__init__(document)
        theme.signals().changed.connect(self.rehighlight)


class GlslHighlighter(_Themed):
    def highlightBlock(self, text: str) -> None:
        found = list(pieces(text, self.previousBlockState() == _IN_COMMENT))
        for kind, start, end in found:
            self.setFormat(start, end - start, QColor(_COLOURS[kind][theme.colors().dark]))
        self.setCurrentBlockState(_IN_COMMENT if found and found[-1].kind == "unclosed" else 0)


class DiffHighlighter(_Themed):
    def highlightBlock(self, text: str) -> None:
        if name := "muted" if text[:3] in ("+++", "---", "@@ ") else {"+": "good", "-": "bad"}.get(text[:1]):
            style = QTextCharFormat()
            style.setForeground(tone(name))
            style.setBackground(tone(name, 0 if name == "muted" else 28))
            self.setFormat(0, len(text), style)
