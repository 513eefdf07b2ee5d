"""Start to first paint, and the event loop's longest stall during a check. Needs a display: `xvfb-run -a`."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from unittest.mock import patch

from PySide6.QtCore import QTimer

from benchmarks.workbench import wait_for
from gpudiag.checks.catalog import default_suite
from gpudiag.model.results import Report
from gpudiag.session import Run
from gpudiag.ui import tasks
from gpudiag.ui.app import create_app
from gpudiag.ui.main_window import MainWindow

STARTS = 5
MOST_CHECK_SECONDS = 25


def first_paint() -> None:
    times = []
    for _ in range(STARTS):
        started = time.perf_counter()
        environment = os.environ | {"GPUDIAG_EXIT_AFTER_PAINT": "1"}
        subprocess.run([sys.executable, "-m", "gpudiag"], env=environment, check=True)
        times.append(time.perf_counter() - started)
    print(f"start, first paint and exit: {statistics.median(times):.2f} s (median of {STARTS})")


def settle() -> float:
    until = time.perf_counter() + 0.3
    return wait_for(lambda: time.perf_counter() > until and not tasks.busy())


def check(window: MainWindow) -> None:
    page = window.check.start_page
    for name, tick in page.ticks.items():
        tick.setChecked(name in ("gl", "window"))
    started = time.perf_counter()
    QTimer.singleShot(0, page.start.click)  # inside the loop, where its cost counts
    stall = wait_for(lambda: window.check.run or time.perf_counter() > started + MOST_CHECK_SECONDS)
    window.check.cancel()
    stall = max(stall, settle())
    assert window.check.run
    targets = window.check.run.report.targets
    ran = {target.id: [case for case in target.cases if case.values] for target in targets}
    print(
        f"check of {len(default_suite()):,} cases on gl and the kernels on window: {sum(map(len, ran.values())):,} "
        f"judged in {time.perf_counter() - started:.1f} s, longest stall {stall * 1000:.0f} ms"
    )
    notes = Counter(bool(case.note) for case in ran.get("window", ()))
    print(f"window: {notes[False]} cases ran in the widget, {notes[True]} only in its worker")


def show_results(window: MainWindow, run: Run, copies: int) -> None:
    larger = Run(Report(targets=run.report.targets * copies), run.evidence)
    started = time.perf_counter()
    window.check.show_report(larger, None)
    assert window.check.results
    window.check.results.find_case()
    window.repaint()
    cases = sum(len(target.cases) for target in larger.report.targets)
    print(f"showing results and their tree, {cases:,} cases: {(time.perf_counter() - started) * 1000:.0f} ms")


def main() -> None:
    with (
        tempfile.TemporaryDirectory() as home,
        patch.dict(os.environ, {f"XDG_{kind}_HOME": home for kind in ("CONFIG", "DATA", "STATE")}),
    ):
        first_paint()
        app = create_app()
        window = MainWindow()
        window.resize(1280, 720)
        window.painted.connect(window.load)
        window.show()
        wait_for(lambda: window.pool.ready)
        settle()
        check(window)
        run = window.check.run
        assert run
        for copies in (1, 10):
            show_results(window, run, copies)
        window.close()
        app.shutdown()


if __name__ == "__main__":
    main()
