"""Makes the pictures in docs/images/: `xvfb-run -a -s "-screen 0 1600x1000x24" python -m docs.screenshots`.

The app runs for real, on `gl` with a planted fault, so that there is a finding to show.
"""

import os
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from unittest.mock import patch

from PySide6.QtCore import QEventLoop, QTimer

from gpudiag.checks.catalog import select
from gpudiag.targets import discovery
from gpudiag.ui import tasks, theme
from gpudiag.ui.app import create_app
from gpudiag.ui.check import under_way
from gpudiag.ui.main_window import MainWindow
from gpudiag.ui.screens import WORKBENCH
from tests.faults import FaultyTarget
from tests.ui.app_steps import leaky_float_mask, tick_only

IMAGES = Path(__file__).parent / "images"
CASES = ("binary.minimum", "binary.maximum", "nan", "algebra", "index", "precision")
CURE = {
    "vec4 either_nan": "bvec4 either_nan",
    "min(vec4(is_nan(a)) + vec4(is_nan(b)), vec4(1.0))": "bvec4(uvec4(is_nan(a)) | uvec4(is_nan(b)))",
    "vec4 mask,": "bvec4 mask,",
    " > 0.0": "",
}


def wait(done: Callable[[], object] = lambda: True) -> None:
    """Also for long enough that a pause in typing has ended, and the window has painted."""
    loop, earliest = QEventLoop(), time.monotonic() + 1
    timer = QTimer(loop, interval=50)
    timer.timeout.connect(lambda: time.monotonic() > earliest and done() and not tasks.busy() and loop.quit())
    timer.start()
    loop.exec()
    timer.stop()


def tour(window: MainWindow) -> None:
    def save(name: str) -> None:
        window.grab().save(str(IMAGES / f"{name}.png"), quality=0)

    wait(lambda: window.pool.ready)
    save("start")
    tick_only(window, "gl", "gles")
    window.check.start_page.start.click()
    wait(lambda: not window.check.running)
    save("check")

    window.check.results.findings.open_case()
    workbench = window.show_screen(WORKBENCH)
    wait(lambda: not workbench.background.busy and not workbench.inspector.background.busy)
    save("inspector")

    theme.apply("dark")
    workbench.show_editor.trigger()
    code = workbench.editor.code
    for old, new in CURE.items():
        found = code.document().find(old)
        while not found.isNull():
            found.insertText(new)
            found = code.document().find(old, found)
    wait(lambda: not workbench.bench.state.running and not workbench.inspector.background.busy)
    assert workbench.bench.state.latest.result.verdict == "pass"
    save("editor")


def main() -> None:
    opened, open_healthy = [], discovery.open_target

    def open_faulty(*arguments):
        opened.append(target := open_healthy(*arguments))
        return FaultyTarget(target, leaky_float_mask)

    with (
        tempfile.TemporaryDirectory() as home,
        patch.dict(os.environ, {f"XDG_{kind}_HOME": home for kind in ("CONFIG", "DATA", "STATE")}),
        patch.object(discovery, "open_target", open_faulty),
        patch.object(under_way, "default_suite", lambda: select(CASES)),
    ):
        create_app()
        window = MainWindow()
        window.resize(1280, 720)
        window.painted.connect(window.load)
        window.show()
        tour(window)
        window.close()
    for target in opened:
        target.close()


if __name__ == "__main__":
    main()
