import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QColor, QGuiApplication, QImage, QWheelEvent
from PySide6.QtWidgets import QApplication, QSlider

from gpudiag.layouts import Dense
from gpudiag.ui.inspector.inspector import Inspector
from gpudiag.workbench import colours
from tests.ui.workbench_steps import choose, shown
from tests.workbench.frames import damaged, judged_frames


@pytest.fixture
def inspector(qtbot):
    made = shown(qtbot, Inspector())
    made.show_frames(damaged())
    return made


def picked(inspector):
    return inspector.lanes.coordinate(inspector.lanes.element(inspector.position))


def on_screen(inspector, plane, x, y):
    view = inspector.view
    return view.mapFromScene(view.boxes[plane].mapViewToScene(QPointF(x, y)))


def test_it_opens_on_the_worst_value_and_keys_step_through_the_failures(inspector, qtbot):
    assert (inspector.mode_box.currentText(), picked(inspector)) == ("Verdict", (0, 0, 1))
    qtbot.keyClick(inspector, Qt.Key.Key_F8)
    assert (picked(inspector), inspector.place.text().strip()) == ((0, 1, 1), "Failure 2 of 6")
    qtbot.keyClick(inspector, Qt.Key.Key_F8, Qt.KeyboardModifier.ShiftModifier)
    assert picked(inspector) == (0, 0, 1)
    assert inspector.lane_bars.counts == {"R": 1, "G": 3, "B": 1, "A": 1}


def test_cells_are_painted_with_their_colour_and_value(inspector):
    choose(inspector.mode_box, "actual")
    image = inspector.view.viewport().grab().toImage()
    assert image.pixelColor(on_screen(inspector, 3, 0.2, 0.75)) == QColor(colours.COLOURS[colours.PLUS_INF])
    assert [inspector.view.planes[lane].texts[0, 0] for lane in range(4)] == ["1", "NaN", "4", "+Inf"]


def test_a_click_picks_a_lane_and_copy_gives_its_texel(inspector, qtbot):
    qtbot.mouseClick(inspector.view.viewport(), Qt.MouseButton.LeftButton, pos=on_screen(inspector, 2, 1.5, 0.5))
    assert picked(inspector) == (0, 1, 2)
    qtbot.keyClick(inspector.view, Qt.Key.Key_Left)
    inspector.copy.trigger()
    heading, _, second, *_ = QGuiApplication.clipboard().text().splitlines()
    assert dict(zip(heading.split("\t"), second.split("\t"), strict=True))["Hex"] == "0x7fc00123"


def test_going_to_a_coordinate_moves_the_sliders_and_back(inspector, qtbot):
    choose(inspector.form_box, "tensor")
    qtbot.keyClicks(inspector.go_to, "1, 2, 0\r")
    assert (inspector.view.picture.planes[0].name, picked(inspector)) == ("out[1, :, :]", (1, 2, 0))
    qtbot.keyClick(inspector.findChild(QSlider), Qt.Key.Key_Left)
    assert (inspector.view.picture.leading, picked(inspector)) == ((0,), (0, 2, 0))
    qtbot.keyClicks(inspector.go_to, "9\r")
    assert "[1, 2, 2]" in inspector.banner.text()


def test_a_large_tensor_zooms_in_all_planes_at_once(inspector, qtbot):
    values = np.arange(600 * 600 * 4, dtype=np.float32)
    inspector.show_frames(judged_frames(Dense(values.shape), values, values))
    qtbot.waitUntil(lambda: inspector.view.picture.size == (600, 600))
    view, spot = inspector.view, QPointF(on_screen(inspector, 1, 300, 300))
    whole = view.boxes[0].viewRect()
    wheel = QWheelEvent(
        spot,
        QPointF(view.mapToGlobal(spot)),
        QPoint(),
        QPoint(0, 960),
        Qt.MouseButton.NoButton,
        Qt.KeyboardModifier.NoModifier,
        Qt.ScrollPhase.NoScrollPhase,
        False,
    )
    QApplication.sendEvent(view.viewport(), wheel)
    assert view.boxes[0].viewRect().height() < whole.height() / 2
    assert all(box.viewRect() == view.boxes[0].viewRect() for box in view.boxes)
    qtbot.keyClicks(inspector.go_to, "texel 500, 400\r")
    view.zoom_to_values()
    view.viewport().grab()
    assert view.planes[2].texts[400, 500] == str((400 * 600 + 500) * 4 + 2)


def test_an_input_offers_no_verdict_and_the_mode_comes_back(inspector):
    choose(inspector.frame_box, "0")
    assert (inspector.mode_box.count(), inspector.next_failure.isEnabled()) == (1, False)
    choose(inspector.frame_box, "1")
    assert inspector.mode_box.currentText() == "Verdict"


def test_png_export_and_a_folder_that_is_missing(inspector, qtbot, tmp_path):
    inspector.export(tmp_path / "planes.png", ".png")
    qtbot.waitUntil(lambda: "Saved" in inspector.banner.text())
    assert QImage(str(tmp_path / "planes.png")).width() >= inspector.view.width()
    inspector.export(tmp_path / "missing" / "out.npy", ".npy")
    qtbot.waitUntil(lambda: "Cannot write" in inspector.banner.text())
