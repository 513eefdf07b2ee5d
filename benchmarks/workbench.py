"""From an edit to its verdict, and opening and panning a large tensor. Needs a display: `xvfb-run -a`."""

import gc
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from unittest.mock import patch

import numpy as np
from PySide6.QtCore import QEventLoop, QRegularExpression, QTimer
from PySide6.QtWidgets import QApplication

from gpudiag.layouts import AnyLayout, Dense, Packed2x2
from gpudiag.model.evidence import Frame
from gpudiag.numerics.bounds import exactly
from gpudiag.targets.discovery import open_target
from gpudiag.ui import theme
from gpudiag.ui.inspector.inspector import Inspector
from gpudiag.ui.workbench_screen import WorkbenchScreen

WINDOW = (1100, 690)
EDITS, FRAMES = 15, 60


def wait_for(done: Callable[[], object]) -> float:
    """Returns the longest time for which the event loop did not turn."""
    loop, timer, turns = QEventLoop(), QTimer(interval=1), [time.perf_counter()]
    timer.timeout.connect(lambda: (turns.append(time.perf_counter()), done() and loop.quit()))
    timer.start()
    loop.exec()
    timer.stop()
    return float(np.diff(turns).max())


def edit_to_verdict(workbench: WorkbenchScreen, case: str) -> None:
    workbench.open_case("gl", case, edit=True)
    wait_for(lambda: not workbench.background.busy)
    code, times = workbench.editor.code, []
    workbench.editor.open_file("snippets/nan_mask/float.glsl")
    for _ in range(EDITS):
        # A constant that no run has used, so that no cache of compiled shaders can answer.
        cursor = code.document().find(QRegularExpression(r"vec4\(1\.0\d*"))
        cursor.insertText(f"vec4(1.0{np.random.default_rng().integers(10**6):06}")
        QApplication.processEvents()
        start = time.perf_counter()
        workbench.editor.documents.pause.timeout.emit()
        wait_for(lambda: not workbench.bench.state.running)
        QApplication.processEvents()  # paints whatever is still due
        times.append(time.perf_counter() - start)
        assert workbench.bench.state.latest and workbench.bench.state.latest.result.verdict == "pass"
    values = workbench.bench.state.latest.result.values
    median, worst = statistics.median(times) * 1e3, max(times) * 1e3
    print(f"edit to painted verdict, {values:,} values: median {median:.0f} ms, worst {worst:.0f} ms")


def open_and_pan(layout: AnyLayout) -> None:
    values = np.random.default_rng(1).standard_normal(layout.shape, np.float32)
    bounds = exactly(values)
    values[::97, ::89] = np.nan
    judged = Frame("result", "output", "output", layout, layout.pack(values), 0, bounds)
    assert judged.grade  # a run has judged its output before the inspector gets it
    inspector = Inspector()
    inspector.resize(*WINDOW)
    inspector.show()
    QApplication.processEvents()
    view, start = inspector.view, time.perf_counter()
    inspector.show_frames([judged])
    blocked = time.perf_counter() - start
    stall = max(blocked, wait_for(lambda: view.picture))
    view.viewport().repaint()
    opened = time.perf_counter() - start
    wait_for(lambda: not inspector.background.busy)
    rates = {}
    for name, zoom in (("zoomed out", lambda: view.zoom(1.5)), ("with values", view.zoom_to_values)):
        zoom()
        box, start = view.boxes[0], time.perf_counter()
        for _ in range(FRAMES):
            box.translateBy(x=box.viewRect().width() / 200, y=box.viewRect().height() / 200)
            box.sigRangeChangedManually.emit([True, True])
            view.viewport().repaint()
        rates[name] = FRAMES / (time.perf_counter() - start)
    pans = ", ".join(f"{rate:.0f} frames/s {name}" for name, rate in rates.items())
    size = "x".join(map(str, layout.shape))
    print(
        f"{size} {type(layout).__name__}: opens in {opened:.2f} s (longest stall {stall * 1e3:.0f} ms); pans at {pans}"
    )
    inspector.close()


def main() -> None:
    app, target = QApplication([]), open_target("gl")
    theme.apply("light")
    gc.disable()  # as in the app, which collects on the window's thread alone
    with tempfile.TemporaryDirectory() as folder, patch("gpudiag.workbench.project.edits_folder", lambda: Path(folder)):
        workbench = WorkbenchScreen(lambda: {"gl": target}, None)
        workbench.resize(*WINDOW)
        workbench.show()
        for shape in ("3x5x7", "3x19x19"):
            edit_to_verdict(workbench, f"binary.minimum:layout=packed,nan_mask=float,nan_test=bits,shape={shape}")
        workbench.shutdown()
        workbench.close()
    target.close()
    for layout in (Packed2x2((1296, 1296)), Dense((4096, 4096)), Packed2x2((4096, 4096))):
        open_and_pan(layout)
    app.quit()


if __name__ == "__main__":
    main()
