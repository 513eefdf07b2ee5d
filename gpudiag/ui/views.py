"""Read-only views for trees and for formatted text. What is given to them is escaped here."""

from __future__ import annotations

import html
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QGuiApplication, QKeyEvent, QKeySequence, QShowEvent
from PySide6.QtWidgets import QTextBrowser, QTreeWidget, QTreeWidgetItem

from gpudiag.ui import theme
from gpudiag.ui.widgets import styled, tooltip

if TYPE_CHECKING:
    from gpudiag.model.results import Verdict

_MOST_ROWS = 2000  # under one parent
_MOST_CHARACTERS = 6000  # in one cell or paragraph: a report may hold a log of any length


@dataclass(frozen=True)
class Node:
    cells: Sequence[str]
    verdict: Verdict | None = None
    children: Callable[[], Iterable[Node]] | None = None
    expanded: bool = False
    payload: Any = None
    strong: bool = False


class _Item(QTreeWidgetItem):
    def __init__(self, node: Node) -> None:
        super().__init__([" ".join(cell[:300].split()) for cell in node.cells])
        self.node = node
        for index, cell in enumerate(node.cells):
            if len(cell) > 24:
                self.setToolTip(index, tooltip(cell[:1000]))
        if node.children:
            self.setChildIndicatorPolicy(self.ChildIndicatorPolicy.ShowIndicator)
        if node.strong:
            font = self.font(0)
            font.setBold(True)
            self.setFont(0, font)
        self.recolor()

    def recolor(self) -> None:
        if self.node.verdict:
            self.setIcon(0, theme.verdict_icon(self.node.verdict))


class Tree(QTreeWidget):
    """Rows are made when their parent is first opened, so the size of a run does not matter."""

    chosen = Signal(object)  # the current row's payload
    opened = Signal(object)  # by Enter or a double click

    def __init__(self, name: str, columns: dict[str, int]) -> None:
        """`columns` has each heading's width."""
        super().__init__()
        styled(self, "panel", name)
        self.setUniformRowHeights(True)
        self.setIndentation(16)
        self.set_columns(columns)
        self._items: list[_Item] = []
        self.itemExpanded.connect(self._fill)
        self.currentItemChanged.connect(lambda item, _: self.chosen.emit(item and item.node.payload))
        self.itemActivated.connect(lambda item, _: self.opened.emit(item.node.payload) if item.node.payload else None)
        theme.signals().changed.connect(self._recolor)

    def set_columns(self, columns: dict[str, int]) -> None:
        self.setColumnCount(len(columns))
        self.setHeaderLabels(list(columns))
        for index, width in enumerate(columns.values()):
            self.setColumnWidth(index, width)

    def show_nodes(self, nodes: Iterable[Node]) -> None:
        self.clear()
        self._items = []
        self.append(nodes)

    def append(self, nodes: Iterable[Node], parent: QTreeWidgetItem | None = None) -> None:
        items = [_Item(node) for node in islice(nodes, _MOST_ROWS + 1)]
        if len(items) > _MOST_ROWS:
            items[-1] = _Item(Node([f"Only the first {_MOST_ROWS:,} rows are shown."]))
        self._items += items
        (parent or self.invisibleRootItem()).addChildren(items)
        for item in items:
            item.setFirstColumnSpanned(len(item.node.cells) == 1)
            if item.node.expanded:
                self._fill(item)
                item.setExpanded(True)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy) and isinstance(item := self.currentItem(), _Item):
            QGuiApplication.clipboard().setText("\t".join(item.node.cells))
        else:
            super().keyPressEvent(event)

    def _fill(self, item: _Item) -> None:
        if item.node.children and not item.childCount():
            self.append(item.node.children(), item)

    def _recolor(self) -> None:
        for item in self._items:
            item.recolor()


class Document(QTextBrowser):
    """Selectable text, built from the functions below."""

    def __init__(self, name: str, role: str = "panel") -> None:
        super().__init__()
        styled(self, role, name)
        self.setOpenLinks(False)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.document().setDocumentMargin(12)
        self._blocks: Callable[[], Iterable[str]] = list
        theme.signals().changed.connect(self._render)

    def show_blocks(self, blocks: Callable[[], Iterable[str]]) -> None:
        """`blocks` is called again when the theme's colours change."""
        self._blocks = blocks
        self._render()
        self.verticalScrollBar().setValue(0)

    def showEvent(self, event: QShowEvent) -> None:
        """Qt would scroll to the text cursor, past the top margin."""
        place = self.verticalScrollBar().value()
        super().showEvent(event)
        self.verticalScrollBar().setValue(place)

    def _render(self) -> None:
        self.setHtml("".join(self._blocks()))


def escaped(text: str) -> str:
    cut = text if len(text) <= _MOST_CHARACTERS else f"{text[:_MOST_CHARACTERS]}…"
    return html.escape(cut).replace("\n", "<br>")


def title(text: str) -> str:
    return f"<p style='margin: 0 0 4px 0; font-size: large; font-weight: 600'>{escaped(text)}</p>"


def heading(text: str) -> str:
    return f"<p style='margin: 14px 0 3px 0; font-weight: 600'>{escaped(text)}</p>"


def paragraph(text: str, color: str = "") -> str:
    return f"<p style='margin: 0 0 4px 0; color: {color or theme.colors().text}'>{escaped(text)}</p>" if text else ""


def diff(text: str) -> str:
    now = theme.colors()
    tints = {"+": now.good, "-": now.bad}
    lines = [line for line in text.splitlines() if not line.startswith(("+++", "---", "@@"))][:80]
    body = "<br>".join(
        f"<span style='color: {tints.get(line[:1], now.muted)}'>{escaped(line)}</span>" for line in lines
    )
    return (
        f"<table width='100%' cellpadding='8' cellspacing='0' bgcolor='{now.raised}' style='margin: 2px 0 8px 0'><tr>"
        f"<td style=\"white-space: pre-wrap; font-family: '{theme.mono_font().family()}'\">{body}</td></tr></table>"
    )


def pairs(rows: Iterable[tuple[str, str]], width: int = 130) -> str:
    muted = theme.colors().muted
    cells = (
        f"<tr><td width='{width}' style='color: {muted}'>{escaped(name)}</td><td>{escaped(value)}</td></tr>"
        for name, value in islice(rows, 200)
    )
    return f"<table width='100%' cellspacing='0' cellpadding='3'>{''.join(cells)}</table>"
