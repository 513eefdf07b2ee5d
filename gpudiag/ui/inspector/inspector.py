"""The lane inspector: it is handed judged frames, and knows nothing of targets or shaders."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QBuffer, Qt, Signal
from PySide6.QtGui import QAction, QGuiApplication, QResizeEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QHBoxLayout,
    QLineEdit,
    QSlider,
    QSpinBox,
    QTabWidget,
    QVBoxLayout,
    QWidget,
)

from gpudiag.errors import BadInput
from gpudiag.model.evidence import Frame
from gpudiag.model.results import Authority
from gpudiag.oracle.values import badness
from gpudiag.saving import save
from gpudiag.ui.background import Background
from gpudiag.ui.controls import Banner, button, choice, command, group, menu_button, refill
from gpudiag.ui.file_dialogs import ask_where_to_save
from gpudiag.ui.flow import Flow
from gpudiag.ui.inspector.bars import Bars
from gpudiag.ui.inspector.legend import Legend
from gpudiag.ui.inspector.plane_view import PlaneView
from gpudiag.ui.inspector.texel_table import TexelTable
from gpudiag.ui.tasks import in_background
from gpudiag.ui.widgets import label
from gpudiag.wording import counted, lane_names
from gpudiag.workbench import colours, export
from gpudiag.workbench.details import ERROR_BINS, error_counts, texel_rows
from gpudiag.workbench.lanes import Lanes
from gpudiag.workbench.picture import Picture, as_lanes, as_tensor, shade

_MODES = {"actual": "Actual", "expected": "Expected", "ulps": "ULP error", "verdict": "Verdict"}
_VERSUS = "versus "
_QUICK_BYTES = 1 << 19  # up to here, drawing at once is quicker than a trip through another thread
_WIDE = 980  # pixels, from which the charts stand beside the planes


class Inspector(QWidget):
    other_wanted = Signal(str)  # a target's id; answer with `show_other`

    def __init__(self) -> None:
        super().__init__()
        self.lanes: Lanes | None = None
        self.position = 0
        self._frames: Sequence[Frame] = ()
        self._authority: Authority = "specification"
        self._other_targets: Sequence[str] = ()
        self._other: tuple[str, Sequence[Frame]] | None = None
        self._other_lanes: tuple[str, Lanes] | None = None
        self._sliders: list[QSlider] = []
        self._mode = "actual"  # as the user wants it, even while a frame with no expected values shows
        self._seek_failure = False
        self.background = Background(self)
        self._make_parts()
        self._make_actions()
        self._lay_out()
        self.show_frames([], placeholder="Pick a case to see its tensors.")

    def _make_parts(self) -> None:
        self.frame_box = choice("Tensor", "An input, what a pass wrote, or the final output", 10)
        self.mode_box = choice("Colour by", "What the cells show. Versus is the difference from another target.", 8)
        self.form_box = choice("Arrangement", "As the GPU stores it, a plane for each lane, or unpacked as the tensor")
        refill(self.form_box, {"lanes": "Lanes", "tensor": "Tensor"}, "lanes")
        self.frame_box.activated.connect(lambda: self.show_frame(self.frame_box.currentIndex()))
        self.mode_box.activated.connect(self._mode_picked)
        self.form_box.activated.connect(self._draw)
        self.go_to = QLineEdit(placeholderText="Go to…")
        self.go_to.setAccessibleName("Go to a coordinate")
        self.go_to.setToolTip("A tensor coordinate such as 0, 2, 5, or a texel such as “texel 3, 4” (Ctrl+G)")
        self.go_to.setFixedWidth(self.fontMetrics().horizontalAdvance("0") * 10)
        self.go_to.returnPressed.connect(self._go)
        self.banner = Banner("Inspector message")
        self.background.failed.connect(lambda problem: self.banner.say(problem, "bad"))
        self.view, self.legend, self.table = PlaneView(), Legend(), TexelTable()
        self.view.picked.connect(self.pick)
        self.table.cellClicked.connect(
            lambda lane: self.pick(self.position - self.position % len(self.table.rows) + lane)
        )
        self.lane_bars = Bars("Wrong values per lane", "A fault that strikes only some lanes shows here")
        self.error_bars = Bars(
            "Error in ULPs", "Heights are logarithmic. NaN counts wrong values where a side is NaN or infinite.", True
        )
        self.kind = label(role="muted", wrap=False)
        self.place = label(role="muted", wrap=False)
        self.place.setAccessibleName("Picked failure")

    def _make_actions(self) -> None:
        self.next_failure = command(self, "&Next failure", partial(self._step, 1), "F8", "Go to the next wrong value")
        self.previous_failure = command(
            self, "&Previous failure", partial(self._step, -1), "Shift+F8", "Go to the previous wrong value"
        )
        self._fit = command(self, "&Fit", self.view.fit, "Ctrl+0", "Show the whole tensor")
        self._values = command(
            self, "Zoom to &values", self.view.zoom_to_values, "Ctrl+9", "Zoom in until numbers show"
        )
        self._focus_go_to = command(self, "&Go to coordinate", self.go_to.setFocus, "Ctrl+G")
        self.copy = command(self, "&Copy texel", self._copy, "Ctrl+Shift+C", "Copy the picked texel's table")
        self._exports = [
            command(self, f"Export {text}…", partial(self._ask_export, suffix))
            for suffix, text in ((".npy", "Tensor as .npy"), (".csv", "Values as CSV"), (".png", "Planes as PNG"))
        ]
        for part in (self.view, self.table):
            local = command(part, "Copy texel", self._copy, "Ctrl+C")
            local.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
            part.addActions([self._values, self._fit, *self._exports])
            part.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)

    def menu_actions(self) -> list[QAction]:
        moves = [self.next_failure, self.previous_failure, self._focus_go_to, self._fit, self._values]
        return [*moves, self.copy, *self._exports]

    def _lay_out(self) -> None:
        tools = Flow(gap=10)
        tools.addWidget(group(self.frame_box, self.mode_box, self.form_box))
        export_button = menu_button("Export", [self.copy, *self._exports])
        tools.addWidget(group(button(self._fit), button(self._values, "Values"), export_button))
        tools.addWidget(self.kind)
        self._axes = QWidget()
        self._axes_flow = Flow(self._axes)
        self._charts = QWidget()
        self._charts_layout = QBoxLayout(QBoxLayout.Direction.LeftToRight, self._charts)
        self._charts_layout.setContentsMargins(0, 0, 0, 0)
        self._charts_layout.addWidget(self.lane_bars)
        self._charts_layout.addWidget(self.error_bars)
        self.tabs = QTabWidget()
        self.tabs.setAccessibleName("Details")
        self.tabs.setDocumentMode(True)
        self.tabs.tabBar().setDrawBase(False)
        self.tabs.addTab(self.table, "Texel")
        self.tabs.addTab(self._charts, "Charts")
        steps = group(self.place, button(self.previous_failure, "◀"), button(self.next_failure, "▶"), self.go_to)
        self.tabs.setCornerWidget(steps)
        self._middle = QHBoxLayout()
        self._middle.addWidget(self.view, 1)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(5)
        layout.addLayout(tools)
        layout.addWidget(self._axes)
        layout.addWidget(self.banner)
        layout.addLayout(self._middle, 1)
        layout.addWidget(self.legend)
        layout.addWidget(self.tabs)

    def resizeEvent(self, event: QResizeEvent) -> None:
        wide, in_tab = self.width() >= _WIDE, self.tabs.count() > 1
        self.kind.setVisible(wide)
        if wide and in_tab:
            self.tabs.removeTab(1)
            self._charts_layout.setDirection(QBoxLayout.Direction.TopToBottom)
            self._middle.addWidget(self._charts)
            self._charts.show()
        elif not wide and not in_tab:
            self._middle.removeWidget(self._charts)
            self._charts_layout.setDirection(QBoxLayout.Direction.LeftToRight)
            self.tabs.addTab(self._charts, "Charts")

    def show_frames(
        self,
        frames: Sequence[Frame],
        authority: Authority = "specification",
        fresh: bool = True,
        placeholder: str = "",
        index: int | None = None,
    ) -> None:
        """A fresh set opens on its first wrong frame's worst value. Otherwise the user's choices stay."""
        kept = (self.lanes.index, self.lanes.frame.title) if self.lanes and not fresh else None
        self._frames, self._authority, self._other = frames, authority, None
        if not frames:
            self.background.drop()
            self.lanes = None
            self.frame_box.clear()
            self._show(None, placeholder)
            return
        grades = [each.grade for each in frames]
        if index is None:
            first_wrong = grades.index(max(grades)) if any(grades) else len(frames) - 1
            index = kept[0] if kept and kept in enumerate(each.title for each in frames) else first_wrong
        refill(self.frame_box, {str(at): _frame_text(each) for at, each in enumerate(frames)}, str(index))
        self._seek_failure = fresh
        if fresh:
            self._mode = "verdict" if any(grades) else "actual"
        self.show_frame(index)

    def show_frame(self, index: int) -> None:
        self.frame_box.setCurrentIndex(index)
        self.lanes = Lanes(self._frames, index, self._authority)
        self._draw()

    def offer_others(self, targets: Sequence[str]) -> None:
        self._other_targets = targets

    def show_other(self, target: str, frames: Sequence[Frame], problem: str = "") -> None:
        self._other = target, frames
        self._draw()
        if problem:
            self.banner.say(problem, "quirk")

    def _fill_modes(self, lanes: Lanes) -> None:
        modes = {mode: text for mode, text in _MODES.items() if lanes.frame.bounds or mode == "actual"}
        versus = {f"{_VERSUS}{target}": f"Versus {target}" for target in self._other_targets}
        refill(self.mode_box, modes | versus, self._mode)

    def _mode_picked(self) -> None:
        self._mode = self.mode_box.currentData()
        self._draw()

    def _draw(self) -> None:
        if not (lanes := self.lanes):
            return
        self.banner.say("")
        self._fill_modes(lanes)
        mode, self._other_lanes = self.mode_box.currentData(), None
        if mode.startswith(_VERSUS):
            self._other_lanes, mode = self._counterpart(lanes, mode.removeprefix(_VERSUS)), "difference"
        self._fit_sliders(lanes.layout.shape[:-2])
        other = self._other_lanes and self._other_lanes[1]
        leading = tuple(slider.value() for slider in self._sliders) if self.form_box.currentData() == "tensor" else None
        self._axes.setVisible(bool(leading))
        before = self.view.picture and self.view.picture.shading
        same = before if before and before.lanes is lanes and before.mode == mode != "difference" else None

        def draw() -> Picture:
            shading = same or shade(lanes, mode, other)
            # Picking needs these cached, and must not wait for them.
            _ = lanes.owners, lanes.failures_per_lane, other and other.owners
            return as_lanes(shading) if leading is None else as_tensor(shading, leading)

        if len(lanes.frame.data) <= _QUICK_BYTES:
            self.background.drop("picture")
            self._show(draw())
        else:
            self.background.start("picture", draw, self._show)

    def _counterpart(self, lanes: Lanes, target: str) -> tuple[str, Lanes] | None:
        if not self._other or self._other[0] != target:
            self.banner.say(f"Waiting for {target}…")
            self.other_wanted.emit(target)
            return None
        frames, own = self._other[1], lanes.frame
        if lanes.index < len(frames) and frames[lanes.index].layout == own.layout:
            return target, Lanes(frames, lanes.index)
        self.banner.say(f"{target} has no tensor to compare with this one, so the actual values are shown.", "quirk")
        return None

    def _fit_sliders(self, sizes: tuple[int, ...]) -> None:
        if sizes == tuple(slider.maximum() + 1 for slider in self._sliders):
            return
        self._axes_flow.clear()
        self._sliders = []
        for axis, size in enumerate(sizes):
            slider, number = QSlider(Qt.Orientation.Horizontal), QSpinBox()
            for part in (slider, number):
                part.setRange(0, size - 1)
                part.setAccessibleName(f"Axis {axis}")
                part.setEnabled(size > 1)
            slider.setFixedWidth(110)
            slider.setPageStep(1)
            number.setSuffix(f" / {size - 1}")
            number.valueChanged.connect(slider.setValue)
            slider.valueChanged.connect(number.setValue)
            slider.valueChanged.connect(self._slid)
            self._sliders.append(slider)
            self._axes_flow.addWidget(group(f"Axis {axis}", slider, number))

    def _slid(self) -> None:
        """The pick moves with the sliders."""
        if lanes := self.lanes:
            last = lanes.coordinate(max(0, lanes.element(self.position)))[-2:]
            self.position = int(lanes.layout.position(*(slider.value() for slider in self._sliders), *last))
            self._draw()

    def _show(self, picture: Picture | None, placeholder: str = "") -> None:
        before = self.view.picture.shading.lanes if self.view.picture else None
        self.view.show_picture(picture, placeholder)
        self.legend.explain(picture.shading if picture else None)
        lanes = picture.shading.lanes if picture else None
        for part in (self.frame_box, self.mode_box, self.form_box, self.go_to):
            part.setEnabled(bool(lanes))
        for action in self.menu_actions():
            action.setEnabled(bool(lanes))
        for action in (self.next_failure, self.previous_failure):
            action.setEnabled(bool(lanes and lanes.failures.size))
        if lanes is not before:
            self._chart(lanes)
        if not lanes:
            self.table.show_rows([])
            self.place.clear()
            self.kind.clear()
            self._axes.hide()
            return
        layout, grid = lanes.layout, lanes.layout.grid
        self.kind.setText(
            f"{layout.element} tensor {list(layout.shape)} in {grid.width} \N{MULTIPLICATION SIGN} {grid.rows} texels"
        )
        if self._seek_failure or not before or before.layout != lanes.layout:
            self.position = self._opening_position(lanes, before)
        self._seek_failure = False
        self.pick(self.position)

    def _opening_position(self, lanes: Lanes, before: Lanes | None) -> int:
        if before and not self._seek_failure:
            if before.layout.shape == lanes.layout.shape:
                return lanes.position(max(0, before.element(self.position)))
            if before.layout.grid == lanes.layout.grid:
                return self.position
        first = lanes.failures[:100_000]
        return lanes.position(int(first[badness(lanes.part(first)).argmax()]) if first.size else 0)

    def _chart(self, lanes: Lanes | None) -> None:
        self.background.drop("errors")
        instead = "This tensor has no expected values." if lanes else ""
        self.error_bars.show_counts({}, instead="" if lanes and lanes.bounds else instead)
        if not lanes or not lanes.bounds:
            self.lane_bars.show_counts({}, instead=instead)
            return
        code = colours.QUIRK if lanes.verdicts[lanes.frame.grade] == "quirk" else colours.FAILED
        self.lane_bars.show_counts(dict(zip(lane_names(lanes.layout), lanes.failures_per_lane, strict=True)), code)
        self.background.start(
            "errors", lambda: dict(zip(ERROR_BINS, error_counts(lanes), strict=True)), self.error_bars.show_counts
        )

    def pick(self, position: int) -> None:
        picture = self.view.picture
        if not picture or (lanes := picture.shading.lanes) is not self.lanes:
            return
        self.position, element = position, lanes.element(position)
        coordinate = lanes.coordinate(max(0, element))
        if picture.leading is not None and element >= 0 and picture.leading != coordinate[:-2]:
            for slider, index in zip(self._sliders, coordinate, strict=False):
                slider.valueChanged.disconnect(self._slid)
                slider.setValue(index)
                slider.valueChanged.connect(self._slid)
            self._draw()
            return
        y, x, lane = lanes.place(position)
        self.view.mark(position)
        self.table.show_rows(texel_rows(lanes, position, self._other_lanes), lane)
        self.tabs.setTabText(0, f"Texel {x}, {y}")
        self.tabs.setFixedHeight(self.table.height_for_rows() + self.tabs.tabBar().sizeHint().height())
        self.place.setText(_failure_text(lanes, element))

    def _step(self, direction: int) -> None:
        if (lanes := self.lanes) and lanes.failures.size:
            self.pick(lanes.position(lanes.next_failure(lanes.element(self.position), direction)))

    def _go(self) -> None:
        try:
            if self.lanes:
                self.pick(self.lanes.find(self.go_to.text()))
        except BadInput as problem:
            self.banner.say(str(problem), "quirk")
        else:
            self.banner.say("")
            self.go_to.clear()
            self.view.setFocus()

    def _copy(self) -> None:
        QGuiApplication.clipboard().setText(self.table.as_text())

    def _ask_export(self, suffix: str) -> None:
        if path := ask_where_to_save(self, "Export", "tensor", suffix[1:].upper(), suffix):
            self.export(path, suffix)

    def export(self, path: Path, suffix: str) -> None:
        if not self.lanes:
            return
        if suffix == ".png":
            png = QBuffer()
            self.grab(self.view.geometry().united(self.legend.geometry())).save(png, "PNG")
            write = partial(save, path, bytes(png.data().data()))
        else:
            write = partial(export.write_npy if suffix == ".npy" else export.write_csv, self.lanes, path)
        self.banner.say(f"Writing {path}…")
        in_background(self, write, lambda _: self.banner.say(f"Saved {path}"), self.background.failed.emit)


def _frame_text(frame: Frame) -> str:
    name = f"input {frame.title}" if frame.role == "input" else frame.title
    return f"{name}{' (wrong)' if frame.grade else ''}"


def _failure_text(lanes: Lanes, element: int) -> str:
    count = lanes.failures.size
    if element >= 0 and lanes.grades[element]:
        return f"Failure {int(lanes.failures.searchsorted(element)) + 1:,} of {count:,} "
    return f"{counted(count, 'failure')} " if count else ""
