"""The workbench's listener, as Qt's signals."""

from PySide6.QtCore import QObject, Signal

from gpudiag.workbench.workbench import Listener


class WorkbenchSignals(QObject):
    chosen = Signal()
    state_changed = Signal()
    finished = Signal(bool)
    other_finished = Signal(str, object, str)

    def listener(self) -> Listener:
        return Listener(self.chosen.emit, self.state_changed.emit, self.finished.emit, self.other_finished.emit)
