"""Colours for GLSL and for diffs."""

import re

from PySide6.QtGui import QColor, QSyntaxHighlighter, QTextCharFormat, QTextDocument

from gpudiag.shader.glsl.vocabulary import BUILT_INS, KEYWORDS, TYPES
from gpudiag.ui import theme
from gpudiag.ui.controls import tone

_TOKEN = re.compile(
    r"(?P<comment>//.*|/\*.*?\*/)|(?P<unclosed>/\*.*)|(?P<directive>^\s*#\s*\w+|\$\{?\w+\}?)|(?P<text>\"[^\"]*\")"
    r"|(?P<number>0[xX][0-9a-fA-F]+[uU]?|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?[a-zA-Z]*)|(?P<word>\w+)"
)
_KINDS = dict.fromkeys(KEYWORDS, "keyword") | dict.fromkeys(TYPES, "type") | dict.fromkeys(BUILT_INS, "built_in")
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
        opening = "/*" if self.previousBlockState() == _IN_COMMENT else ""
        kind = None
        for token in _TOKEN.finditer(opening + text):
            kind = _KINDS.get(token[0]) if token.lastgroup == "word" else token.lastgroup
            if kind:
                start = max(0, token.start() - len(opening))
                self.setFormat(start, token.end() - len(opening) - start, QColor(_COLOURS[kind][theme.colors().dark]))
        self.setCurrentBlockState(_IN_COMMENT if kind == "unclosed" else 0)


class DiffHighlighter(_Themed):
    def highlightBlock(self, text: str) -> None:
        if name := "muted" if text[:3] in ("+++", "---", "@@ ") else {"+": "good", "-": "bad"}.get(text[:1]):
            style = QTextCharFormat()
            style.setForeground(tone(name))
            style.setBackground(tone(name, 0 if name == "muted" else 28))
            self.setFormat(0, len(text), style)
