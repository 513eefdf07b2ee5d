from types import SimpleNamespace

import pytest
from PySide6.QtCore import Qt

from gpudiag.sweep.on_gpu import GpuJudge
from gpudiag.targets.discovery import open_targets
from gpudiag.ui.accuracy.screen import AccuracyScreen


@pytest.fixture
def screen(qtbot, gl, vulkan):
    pool = SimpleNamespace(
        targets=lambda: {"gl": gl, "vulkan": vulkan},
        open_own=open_targets,
        ready=True,
        changed=SimpleNamespace(connect=lambda slot: None),
    )
    made = AccuracyScreen(pool)
    qtbot.addWidget(made)
    made.show()
    return made


def test_a_sweep_overlays_its_targets(qtbot, screen, monkeypatch):
    whole = GpuJudge.sweep
    monkeypatch.setattr(GpuJudge, "sweep", lambda judge, tally: whole(judge, tally, range(0x3F7F0000, 0x3F810000)))
    screen.function.setCurrentText("sqrt")
    qtbot.mouseClick(screen.start, Qt.MouseButton.LeftButton)
    qtbot.waitUntil(screen.export.isEnabled, timeout=60_000)
    rows = [screen.results.topLevelItem(at) for at in range(screen.results.topLevelItemCount())]
    assert [(row.text(0), row.text(1)) for row in rows] == [
        ("sqrt", "gl"),
        ("sqrt", "vulkan"),
        ("sqrt (fp16)", "vulkan"),
    ]
    curves = screen.plot.sides[0].listDataItems()
    assert [list(curve.xData) for curve in curves] == [[0.5, 1]] * 4
    assert (curves[1].yData < curves[0].yData).all()


def test_cancel_stops_it(qtbot, screen):
    qtbot.mouseClick(screen.start, Qt.MouseButton.LeftButton)
    qtbot.waitUntil(lambda: "Sweeping" in screen.status.text(), timeout=60_000)
    qtbot.mouseClick(screen.stop, Qt.MouseButton.LeftButton)
    qtbot.waitUntil(screen.start.isEnabled, timeout=60_000)
    assert {case.verdict for target in screen.run.report.targets for case in target.cases} == {"skipped"}
    assert screen.status.text().startswith("Incomplete")
