import numpy as np

from gpudiag.layouts import Packed2x2
from gpudiag.model.evidence import Frame
from gpudiag.numerics.bounds import exactly

NAN_BITS = 0x7FC00123


def judged_frames(layout, expected, actual):
    """An input that equals the expected output, and the output."""
    source = Frame("a", "input", "a", layout, layout.pack(expected))
    return [
        source,
        Frame("out", "output", "output", layout, layout.pack(actual), 0, exactly(expected), (0,)),
    ]


def damaged():
    """A 2x3x3 tensor counting from 1, with one of each kind of wrong value."""
    layout = Packed2x2((2, 3, 3))
    expected = np.arange(1, 19, dtype=np.float32).reshape(layout.shape)
    actual = expected.copy()
    actual.view("u4")[0, 0, 1], actual.view("u4")[1, 2, 2] = NAN_BITS, layout.poison
    actual[0, 1, 1], actual[0, 2, 1], actual[1, 0, 1] = np.inf, -np.inf, 1e-40
    actual.view("u4")[1, 1, 0] += 3
    return judged_frames(layout, expected, actual)
