"""Shrinks a failing case, and finds its nearest neighbour that passes.

Each pass proposes simpler trials, and the first that fails for the same reason takes the case's place. To add a pass,
write a generator from an Attempt to Trials, each strictly simpler than that attempt's, and list it in `_PASSES`.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from gpudiag.diagnosis.observed import better, changeable, output_verdict, symptom
from gpudiag.diagnosis.workarounds import Change, change_id
from gpudiag.numerics import Array
from gpudiag.oracle.summary import elementwise_operands, number_text, worst_first
from gpudiag.running.budget import Lab, Stopped
from gpudiag.running.trial import Attempt, Trial


@dataclass(frozen=True)
class Shrunk:
    failing: Attempt
    neighbour: Attempt | None = None
    change: str = ""

    @property
    def texels(self) -> int:
        grid = self.failing.frames[-1].frame.layout.grid
        return grid.width * grid.rows


def shrink(lab: Lab, original: Attempt, cures: Sequence[Change]) -> Shrunk:
    """`cures` are changes that make the original pass. The first that is no workload must cure the smaller case too."""
    best, shrunk = original, Shrunk(original)
    guard = [change for change in cures if change.keys() <= set(changeable(original.trial.case))][:1]
    with suppress(Stopped):
        for propose in _PASSES if original.trial.case.check.shipped else ():
            while simpler := next(_failing_alike(lab, propose(lab, best), original, guard), None):
                best, shrunk = simpler, Shrunk(simpler)
        for change in cures:
            if neighbour := _cured(lab, best, change):
                return Shrunk(best, neighbour, change_id(change))
        return _other_input(lab, original, best) or shrunk
    return shrunk


def _failing_alike(lab: Lab, trials: Iterator[Trial], original: Attempt, cures: Sequence[Change]) -> Iterator[Attempt]:
    for trial in trials:
        attempt = lab.attempt(trial)
        if _reason(attempt) == _reason(original) and all(_cured(lab, attempt, change) for change in cures):
            yield attempt


def _reason(attempt: Attempt) -> tuple[object, ...]:
    result = attempt.result
    return result.verdict, output_verdict(result), symptom(result), result.first_wrong_pass


def _cured(lab: Lab, attempt: Attempt, change: Change) -> Attempt | None:
    changed = lab.attempt(replace(attempt.trial, case=attempt.trial.case.changed(**change)))
    judged = output_verdict if attempt.result.output_verdict is None else lambda result: result.verdict
    return changed if better(judged(changed.result), attempt.result.verdict) else None


def _smaller_shapes(lab: Lab, attempt: Attempt) -> Iterator[Trial]:
    case = attempt.trial.case
    for name, value in case.choices:
        if not case.check.axes[name].pattern or not value.replace("x", "").isdigit():
            continue
        sizes = tuple(map(int, value.split("x")))
        capped = [tuple(min(size, cap) for size in sizes) for cap in (1, 2)]
        one_less = [
            (*sizes[:at], smaller, *sizes[at + 1 :])
            for at, size in enumerate(sizes)
            for smaller in (1, 2, 3, 4, 8, size // 2)
            if 0 < smaller < size
        ]
        for shape in sorted({*capped, *one_less} - {sizes}, key=lambda shape: (math.prod(shape), shape)):
            trial = replace(attempt.trial, case=case.changed(**{name: "x".join(map(str, shape))}), inputs={})
            if prepared := lab.prepare(trial):
                yield trial
                # A smaller shape draws other inputs, which may lack the ones that matter.
                shapes = {tensor.name: tensor.layout.shape for tensor in prepared.plan.tensors}
                if worst := {
                    key: np.full(shapes[key], each) for key, each in _worst_inputs(attempt).items() if key in shapes
                }:
                    yield replace(trial, inputs=worst)


def _worst_inputs(attempt: Attempt) -> dict[str, Array]:
    output = attempt.frames[-1]
    if not output.grade:
        return {}
    at = np.unravel_index(worst_first(output).argmax(), output.frame.layout.shape)
    return {name: each.frame.values()[at] for name, each in elementwise_operands(attempt.frames, output).items()}


def _one_texel(lab: Lab, attempt: Attempt) -> Iterator[Trial]:
    output = attempt.frames[-1]
    lanes = output.frame.layout.grid.lanes
    if attempt.prepared and attempt.prepared.plan.texelwise and output.actual.size > lanes:
        yield _texel(attempt, int(worst_first(output).argmax()) // lanes)


def _texel(attempt: Attempt, texel: int) -> Trial:
    layout = attempt.frames[-1].frame.layout
    inputs = {
        each.frame.tensor: each.frame.values().reshape(-1, layout.grid.lanes)[texel].reshape(-1, *layout.shape[1:])
        for each in attempt.frames
        if each.frame.role == "input"
    }
    return replace(attempt.trial, inputs=inputs)


def _fewer_digits(lab: Lab, attempt: Attempt) -> Iterator[Trial]:
    """Significant digits, so that no value becomes zero or leaves its range by much."""
    given = {each.frame.tensor: each.frame.values() for each in attempt.frames if each.frame.role == "input"}
    floats = {name: values for name, values in given.items() if values.dtype.kind == "f" and values.size <= 1024}
    for digits in (1, 3):
        with np.errstate(all="ignore"):
            short = {
                name: np.array([float(f"{value:.{digits}g}") for value in values.flat], values.dtype).reshape(
                    values.shape
                )
                for name, values in floats.items()
            }
        if all(np.array_equal(short[name], floats[name], equal_nan=True) for name in floats):
            return
        yield replace(attempt.trial, inputs={**attempt.trial.inputs, **short})


def _other_input(lab: Lab, original: Attempt, best: Attempt) -> Shrunk | None:
    """For a probe: the texel that passed whose first operand is nearest to the failing one."""
    if not (original.prepared and original.prepared.plan.texelwise and (worst := _worst_inputs(best))):
        return None
    first, output = original.frames[0], original.frames[-1]
    lanes = output.frame.layout.grid.lanes
    with np.errstate(all="ignore"):
        distances = np.nan_to_num(np.abs(first.actual - float(worst[first.frame.tensor])), nan=np.finfo(float).max)
    passing = np.repeat(output.grades.reshape(-1, lanes).max(axis=1) == 0, lanes)
    if not passing.any():
        return None
    nearest = int(np.flatnonzero(passing)[distances.ravel()[passing].argmin()])
    neighbour = lab.attempt(_texel(original, nearest // lanes))
    operands = elementwise_operands(original.frames, output).items()
    change = ", ".join(
        f"{name} = {number_text(each.actual.flat[nearest], each.frame.layout)}" for name, each in operands
    )
    return Shrunk(best, neighbour, change) if neighbour.result.verdict == "pass" else None


_PASSES = (_smaller_shapes, _one_texel, _fewer_digits)
