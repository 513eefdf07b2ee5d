"""Single values of a judged frame: the worst one, and its text."""

from collections.abc import Sequence

import numpy as np

from gpudiag.layouts import Layout
from gpudiag.model.evidence import Frame
from gpudiag.model.results import Example, Symptom
from gpudiag.numerics import Array
from gpudiag.numerics.bounds import Bounds
from gpudiag.numerics.formats import FP32, Format


def number_text(value: float, layout: Layout) -> str:
    """Enough digits to tell neighbours in the layout's element apart."""
    if not np.isfinite(value):
        return "NaN" if np.isnan(value) else f"{value:+}".replace("inf", "Inf")
    if layout.element[0] != "f":
        return f"{value:.0f}"
    return str(np.float32(value)).removesuffix(".0") if abs(float(value)) < 3e38 else f"{value:.9g}"


def bits_text(value: Array) -> str:
    return f"0x{int(value.view(f'u{value.itemsize}')):0{value.itemsize * 2}x}"


def badness(frame: Frame) -> Array:
    """A score for each value: its grade, then a NaN or infinity where none belongs, then its error."""
    assert frame.bounds
    strange = np.isfinite(frame.actual) != np.isfinite(frame.bounds.ideal)
    return np.asarray(frame.grades * 4000.0 + strange * 1500.0 + np.log2(1 + frame.ulp_errors()))


def elementwise_operands(frames: Sequence[Frame], frame: Frame) -> dict[str, Frame]:
    """The sources that have an element for each of this frame's."""
    sources = (frames[at] for at in frame.sources)
    return {each.tensor: each for each in sources if each.layout.shape == frame.layout.shape}


def example(frames: Sequence[Frame], frame: Frame) -> Example:
    bounds, layout = frame.bounds, frame.layout
    assert bounds
    at = tuple(map(int, np.unravel_index(badness(frame).argmax(), layout.shape)))
    operands = elementwise_operands(frames, frame)
    given = {name: (each.actual[at], each.layout) for name, each in operands.items()}
    scalars = (frames[source] for source in frame.sources if operands and frames[source].actual.size == 1)
    given |= {each.tensor: (each.actual.item(), each.layout) for each in scalars}
    unwritten = frame.values()[at].view(layout.bits_dtype) == layout.poison
    actual, ideal = frame.actual[at], bounds.ideal[at]
    symptom: Symptom = "special lost" if not np.isfinite(ideal) else "wrong" if np.isfinite(actual) else "not finite"
    return Example(
        frame.title,
        at,
        actual="never written" if unwritten else number_text(frame.actual[at], layout),
        expected=number_text(bounds.ideal[at], layout),
        bits=bits_text(frame.values()[at]),
        allowed=_allowed_text(bounds[at], layout),
        inputs={name: number_text(*value) for name, value in given.items()},
        symptom="unwritten" if unwritten else symptom,
    )


def _allowed_text(bounds: Bounds, layout: Layout) -> str:
    if bounds.free:
        return "anything"
    spans = [(bounds.lo, bounds.hi)]
    if bounds.gap and bounds.gap[0] < bounds.gap[1]:
        spans = [(bounds.lo, bounds.gap[0]), (bounds.gap[1], bounds.hi)]
    return ", or ".join(" to ".join(dict.fromkeys(number_text(float(end), layout) for end in span)) for span in spans)


def measurable(values: Array, of: Format) -> Array:
    """Zero or normal. A subnormal may be flushed, which as an error in ULPs would drown every other."""
    size = np.abs(values)
    return np.asarray((size == 0) | (size >= of.tiny) & (size <= of.largest))


def worst_error(frames: Sequence[Frame]) -> tuple[float | None, str]:
    output = frames[-1]
    if not output.bounds:
        return None, ""
    operands = elementwise_operands(frames, output).values()
    errors = output.ulp_errors()
    at = np.unravel_index(errors.argmax(), errors.shape)
    arrays = (output.bounds.ideal, *(each.actual for each in operands))
    if not all(measurable(values[at], FP32) for values in arrays):
        errors *= np.logical_and.reduce([measurable(values, FP32) for values in arrays])
        at = np.unravel_index(errors.argmax(), errors.shape)
    return float(f"{errors[at]:.4g}"), ",".join(bits_text(each.values()[at]) for each in operands)
