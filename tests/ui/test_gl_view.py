import numpy as np

from gpudiag.layouts.base import Dense
from gpudiag.model.evidence import Frame
from gpudiag.workbench import colours


def test_each_lane_is_drawn_and_nan_stands_out(gl_view):
    layout = Dense((4,))
    gl_view.show_frame(Frame("out", "output", "Output", layout, layout.pack([0, 1, np.nan, 0.5])))
    for side in (100, 160):  # a resize replaces the widget's framebuffer
        gl_view.resize(side, side)
        image = gl_view.grabFramebuffer()
        low, high, nan, middle = (image.pixelColor(x * side // 4, y * side // 4) for y in (1, 3) for x in (1, 3))
        assert low.lightness() < middle.lightness() < high.lightness()
        assert nan.red() > nan.blue() > nan.green()


def test_special_values_have_the_inspectors_colours(gl_view):
    layout = Dense((4,))
    gl_view.show_frame(Frame("out", "output", "Output", layout, layout.pack([np.nan, np.inf, -np.inf, 0])))
    gl_view.resize(100, 100)
    image = gl_view.grabFramebuffer()
    drawn = [image.pixelColor(*place).name() for place in ((25, 25), (75, 25), (25, 75))]
    assert drawn == [colours.COLOURS[code] for code in (colours.NAN, colours.PLUS_INF, colours.MINUS_INF)]
