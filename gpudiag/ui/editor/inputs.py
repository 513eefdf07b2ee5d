"""A case's inputs as a table that takes numbers, NaN and hex bits."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtWidgets import QLineEdit, QTableView, QWidget

from gpudiag.errors import BadInput
from gpudiag.model.evidence import Frame
from gpudiag.oracle.values import bits_text, number_text
from gpudiag.ui.controls import Banner, button, choice, command, group, refill, small_mono_font
from gpudiag.ui.widgets import column, styled
from gpudiag.workbench.values import parse_value

_Index = QModelIndex | QPersistentModelIndex
_Role = Qt.ItemDataRole
_ROOT = QModelIndex()


class _Model(QAbstractTableModel):
    """The last axis runs across, and all others down."""

    typed = Signal(str, list)  # the text, and the blocks of cells that take it

    def __init__(self) -> None:
        super().__init__()
        self.frame: Frame | None = None
        self.values = np.zeros((0, 0))

    def load(self, frame: Frame | None) -> None:
        alike = frame and self.frame and frame.layout == self.frame.layout
        if not alike:
            self.beginResetModel()
        self.frame = frame
        self.values = frame.values().reshape(-1, frame.layout.shape[-1]) if frame else np.zeros((0, 0))
        if alike:
            self.layoutChanged.emit()
        else:
            self.endResetModel()

    def rowCount(self, parent: _Index = _ROOT) -> int:
        return self.values.shape[0]

    def columnCount(self, parent: _Index = _ROOT) -> int:
        return int(self.values.shape[1])

    def flags(self, index: _Index) -> Qt.ItemFlag:
        return super().flags(index) | Qt.ItemFlag.ItemIsEditable

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole) -> str | None:
        if role != _Role.DisplayRole or not self.frame:
            return None
        if orientation == Qt.Orientation.Horizontal:
            return str(section)
        return ", ".join(map(str, np.unravel_index(section, self.frame.layout.shape[:-1] or (1,))))

    def data(self, index: _Index, role: int = _Role.DisplayRole) -> str | None:
        if not self.frame or role not in (_Role.DisplayRole, _Role.EditRole, _Role.ToolTipRole):
            return None
        value = self.values[index.row(), index.column()]
        # Only its bits keep a NaN's payload through an edit.
        as_bits = role == _Role.ToolTipRole or (role == _Role.EditRole and np.isnan(value))
        return bits_text(value) if as_bits else number_text(float(value), self.frame.layout)

    def setData(self, index: _Index, value: Any, role: int = _Role.EditRole) -> bool:
        if value != self.data(index, role):
            self.typed.emit(value, [(index.row(), index.column())])
        return True


class InputsPage(QWidget):
    changed = Signal(str, object)  # a tensor's name and its new values
    reset = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._frames: dict[str, Frame] = {}
        self.tensor_box = choice("Input", "The input to change", 5)
        self.tensor_box.activated.connect(self._load)
        self.fill = styled(
            QLineEdit(placeholderText="Set selected: 1.5, NaN, -Inf, 0x7fc00001"), "", "Value for selected cells"
        )
        self.fill.returnPressed.connect(self._fill)
        self.reset_action = command(self, "Reset", self.reset.emit, tip="Go back to the case's own inputs")
        self.model, self.table, self.banner = (
            _Model(),
            styled(QTableView(), "panel", "Input values"),
            Banner("Input message"),
        )
        self.model.typed.connect(self._set)
        self.table.setModel(self.model)
        self.table.setFont(small_mono_font(0.5))
        self.table.setTabKeyNavigation(False)
        self.table.horizontalHeader().setDefaultSectionSize(self.table.fontMetrics().horizontalAdvance("0") * 16)
        self.table.verticalHeader().setDefaultSectionSize(self.table.fontMetrics().height() + 6)
        tools = group(self.tensor_box, self.fill, button(self.reset_action))
        self.setLayout(column(4, tools, self.banner, self.table, spacing=4))

    def show_inputs(self, frames: Sequence[Frame], overridden: Sequence[str]) -> None:
        self._frames = {frame.tensor: frame for frame in frames}
        names = {name: f"{name} (changed)" if name in overridden else name for name in self._frames}
        refill(self.tensor_box, names, self.tensor_box.currentData())
        self.reset_action.setEnabled(bool(overridden))
        if self.isVisible():
            self._load()

    def showEvent(self, event: object) -> None:
        self._load()

    def _load(self) -> None:
        self.model.load(self._frames.get(self.tensor_box.currentData()))

    def _fill(self) -> None:
        selection = self.table.selectionModel().selection()
        ranges = (selection.at(at) for at in range(selection.size()))
        blocks = [np.s_[each.top() : each.bottom() + 1, each.left() : each.right() + 1] for each in ranges]
        if blocks:
            self._set(self.fill.text(), blocks)
        else:
            self.banner.say("Select some cells first. Ctrl+A selects them all.", "warning")

    def _set(self, text: str, blocks: list[Any]) -> None:
        if not (frame := self.model.frame):
            return
        try:
            value = parse_value(text, frame.layout.dtype)
        except BadInput as problem:
            self.banner.say(str(problem), "warning")
            return
        self.banner.say("")
        values = self.model.values = self.model.values.copy()
        for block in blocks:
            values.view(frame.layout.bits_dtype)[tuple(block)] = value.view(frame.layout.bits_dtype)[0]
        self.table.viewport().update()
        self.changed.emit(frame.tensor, values.reshape(frame.layout.shape))
