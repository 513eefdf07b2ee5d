"""One function's worst error in each binade, on several targets, against what is allowed."""

import html
from collections.abc import Mapping, Sequence
from itertools import cycle

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt

from gpudiag.model.results import Binade, Sweep
from gpudiag.numerics import Array
from gpudiag.sweep.table import input_value
from gpudiag.ui import theme

_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9")  # Okabe and Ito's, for colour-blind readers
_SYMBOLS = ("o", "x", "t", "s", "+")
_FLOOR_ULPS = 0.01  # a log axis has no zero


class ErrorPlot(pg.GraphicsLayoutWidget):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Worst error in each binade")
        self._sweeps: Mapping[str, Sweep] = {}
        self.legend = pg.LegendItem(colCount=4)
        self.addItem(self.legend, row=0, col=0)
        self.ci.layout.setRowMaximumHeight(0, 28)
        self.sides = [self.addPlot(row=row, col=0) for row in (1, 2)]
        for side in self.sides:
            side.setLogMode(x=True, y=True)
            side.setMenuEnabled(False)
            side.showGrid(x=True, y=True, alpha=0.08)
            side.getAxis("left").setWidth(64)
            for edge in ("left", "bottom"):
                side.getAxis(edge).enableAutoSIPrefix(False)
        self.sides[1].setXLink(self.sides[0])
        theme.signals().changed.connect(self._draw)
        self._draw()

    def show_sweeps(self, sweeps: Mapping[str, Sweep]) -> None:
        """By target id."""
        self._sweeps = sweeps
        self._draw()
        series = [_series(sweep.binades) for sweep in sweeps.values() if sweep.binades]
        # Beside a root, a bound is astronomical in ULPs, and must not flatten the rest.
        usual_bounds = [np.nanmedian(allowed) for _, _, allowed in series if np.isfinite(allowed).any()]
        top = max([1.0, *usual_bounds, *(errors.max(initial=0) for _, errors, _ in series)])
        for side in self.sides:
            side.enableAutoRange(axis="x")
            side.setYRange(np.log10(_FLOOR_ULPS), np.log10(top) + 0.5)

    def _draw(self) -> None:
        colors = theme.colors()
        self.setBackground(colors.base)
        self.legend.clear()
        self.legend.setLabelTextColor(colors.text)
        for negative, side in enumerate(self.sides):
            side.clear()
            for edge, text in (
                ("left", "worst error, ULP"),
                ("bottom", f"size of {('positive', 'negative')[negative]} inputs"),
            ):
                side.getAxis(edge).setTextPen(colors.muted)
                side.getAxis(edge).setLabel(text, color=colors.muted)
            for (name, sweep), colour, symbol in zip(self._sweeps.items(), cycle(_COLOURS), cycle(_SYMBOLS)):
                binades = [each for each in sweep.binades if np.signbit(input_value(each.input)) == negative]
                x, errors, allowed = _series(binades)
                bound = side.plot(
                    x, allowed, pen=pg.mkPen(colour, width=1, style=Qt.PenStyle.DashLine), connect="finite"
                )
                curve = side.plot(
                    x, errors, pen=pg.mkPen(colour), symbol=symbol, symbolSize=5, symbolPen=colour, symbolBrush=colour
                )
                if not negative:
                    # The legend reads its labels as HTML, and a report's target ids are a stranger's text.
                    self.legend.addItem(curve, html.escape(name))
                    self.legend.addItem(bound, f"allowed on {html.escape(name)}")


def _series(binades: Sequence[Binade]) -> tuple[Array, Array, Array]:
    """Each binade's start, error and bound. A bound is NaN where the specification sets none."""
    binades = [each for each in binades if input_value(each.input)]
    starts = 2.0 ** (np.frexp([input_value(each.input) for each in binades])[1] - 1.0)
    allowed = [np.nan if each.allowed_ulp is None else each.allowed_ulp for each in binades]
    return starts, np.maximum([each.ulp for each in binades], _FLOOR_ULPS), np.maximum(allowed, _FLOOR_ULPS)
