"""From judged frames to a case's result."""

import hashlib
from collections.abc import Sequence

import numpy as np

from gpudiag.layouts import Layout
from gpudiag.model.results import CaseResult, Example, Verdict
from gpudiag.numerics import Array
from gpudiag.numerics.bounds import Bounds
from gpudiag.numerics.formats import FP32, Format
from gpudiag.oracle.judge import Judged


def number_text(value: float, layout: Layout) -> str:
    """Enough digits to tell neighbours in the layout's element apart."""
    if not np.isfinite(value):
        return "NaN" if np.isnan(value) else f"{value:+}".replace("inf", "Inf")
    if layout.element[0] != "f":
        return f"{value:.0f}"
    return str(np.float32(value)).removesuffix(".0") if abs(value) < 3e38 else f"{value:.9g}"


def bits_text(value: Array) -> str:
    return f"0x{int(value.view(f'u{value.itemsize}')):0{value.itemsize * 2}x}"


def worst_first(judged: Judged) -> Array:
    """A score for each value: its grade, then a NaN or infinity where none belongs, then its error."""
    assert judged.bounds
    strange = np.isfinite(judged.actual) != np.isfinite(judged.bounds.ideal)
    return np.asarray(judged.grades * 4000.0 + strange * 1500.0 + np.log2(1 + judged.ulp_errors()))


def elementwise_operands(frames: Sequence[Judged], judged: Judged) -> dict[str, Judged]:
    """The sources that have an element for each of this frame's."""
    sources = (frames[at] for at in judged.frame.sources)
    return {each.frame.tensor: each for each in sources if each.frame.layout.shape == judged.frame.layout.shape}


def example(frames: Sequence[Judged], judged: Judged) -> Example:
    bounds, layout = judged.bounds, judged.frame.layout
    assert bounds
    at = tuple(map(int, np.unravel_index(worst_first(judged).argmax(), layout.shape)))
    operands = elementwise_operands(frames, judged)
    given = {name: (each.actual[at], each.frame.layout) for name, each in operands.items()}
    scalars = (frames[source] for source in judged.frame.sources if operands and frames[source].actual.size == 1)
    given |= {each.frame.tensor: (each.actual.item(), each.frame.layout) for each in scalars}
    unwritten = judged.frame.values()[at].view(layout.bits_dtype) == layout.poison
    return Example(
        judged.frame.title,
        at,
        actual="never written" if unwritten else number_text(judged.actual[at], layout),
        expected=number_text(bounds.ideal[at], layout),
        bits=bits_text(judged.frame.values()[at]),
        allowed=_allowed_text(bounds[at], layout),
        inputs={name: number_text(*value) for name, value in given.items()},
    )


def _allowed_text(bounds: Bounds, layout: Layout) -> str:
    if bounds.free:
        return "anything"
    spans = [(bounds.lo, bounds.hi)]
    if bounds.gap and bounds.gap[0] < bounds.gap[1]:
        spans = [(bounds.lo, bounds.gap[0]), (bounds.gap[1], bounds.hi)]
    return ", or ".join(" to ".join(dict.fromkeys(number_text(float(end), layout) for end in span)) for span in spans)


def summarise(case_id: str, frames: Sequence[Judged], shipped: bool, texelwise: bool) -> CaseResult:
    verdicts: tuple[Verdict, ...] = ("pass", "quirk", "fault") if shipped else ("pass", "mismatch", "mismatch")
    output = frames[-1]
    written = [each for each in frames if each.frame.role != "input"]
    judged = [each for each in written[:-1] if each.bounds] or [output]
    grade = max(each.grade for each in written)
    wrong = next(each for each in written if each.grade == grade) if grade else None
    max_ulp, worst_input = _worst_error(frames) if texelwise and output.frame.layout.element == "f32" else (None, "")
    return CaseResult(
        case_id,
        verdicts[grade],
        values=sum(each.grades.size for each in judged if each.bounds),
        failures=int(np.count_nonzero(wrong.grades)) if wrong else 0,
        output_verdict=verdicts[output.grade] if verdicts[output.grade] != verdicts[grade] else None,
        first_wrong_pass=wrong.frame.step if wrong and len(written) > 1 else None,
        example=example(frames, wrong) if wrong else None,
        max_ulp=max_ulp,
        worst_input=worst_input,
        failed_runs=int(grade > 0),
        hash=hashlib.sha256(np.ascontiguousarray(output.frame.values()).data).hexdigest()[:16],
    )


def measurable(values: Array, of: Format) -> Array:
    """Zero or normal. A subnormal may be flushed, which as an error in ULPs would drown every other."""
    size = np.abs(values)
    return np.asarray((size == 0) | (size >= of.tiny) & (size <= of.largest))


def _worst_error(frames: Sequence[Judged]) -> tuple[float | None, str]:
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
    return float(f"{errors[at]:.4g}"), ",".join(bits_text(each.frame.values()[at]) for each in operands)
