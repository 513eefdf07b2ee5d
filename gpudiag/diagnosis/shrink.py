"""Shrinks a failing case, and finds its nearest neighbour that passes.

Each pass proposes simpler trials, and the first that fails for the same reason takes the case's place. To add a pass,
write a generator from an Attempt to Trials, each strictly simpler than that attempt's, and list it in `_PASSES`.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from gpudiag.model.ids import Change
from gpudiag.model.results import better
from gpudiag.numerics import Array
from gpudiag.oracle.values import badness, elementwise_operands, number_text
from gpudiag.running.attempt import Attempt, Trial
from gpudiag.running.budget import Budget, Stopped


@dataclass(frozen=True)
class Shrunk:
    failing: Attempt
    neighbour: Attempt | None = None
    change: str = ""

    @property
    def texels(self) -> int:
        grid = self.failing.frames[-1].layout.grid
        return grid.width * grid.rows


def shrink(budget: Budget, original: Attempt, cures: Sequence[Change]) -> Shrunk:
    """`cures` are changes that make the original pass. The first that is no workload must cure the smaller case too."""
    best, shrunk = original, Shrunk(original)
    guard = [change for change in cures if change.keys() <= set(original.case.changeable)][:1]
    with suppress(Stopped):
        for propose in _PASSES if original.prepared and original.prepared.oracle.judges_any_input else ():
            while simpler := next(_failing_alike(budget, propose(budget, best), original, guard), None):
                best, shrunk = simpler, Shrunk(simpler)
        for change in cures:
            if neighbour := _cured(budget, best, change):
                return Shrunk(best, neighbour, str(change))
        return _other_input(budget, original, best) or shrunk
    return shrunk


def _failing_alike(
    budget: Budget, trials: Iterator[Trial], original: Attempt, cures: Sequence[Change]
) -> Iterator[Attempt]:
    for trial in trials:
        attempt = budget.attempt(trial)
        if _reason(attempt) == _reason(original) and all(_cured(budget, attempt, change) for change in cures):
            yield attempt


def _reason(attempt: Attempt) -> tuple[object, ...]:
    result = attempt.result
    return result.verdict, result.final_verdict, result.symptom, result.first_wrong_pass


def _cured(budget: Budget, attempt: Attempt, change: Change) -> Attempt | None:
    changed = budget.attempt(replace(attempt.trial, case=attempt.case.changed(**change)))
    # Where the output was right all along, every pass has to be.
    verdict = changed.result.verdict if attempt.result.output_verdict else changed.result.final_verdict
    return changed if better(verdict, attempt.result.verdict) else None


def _smaller_shapes(budget: Budget, attempt: Attempt) -> Iterator[Trial]:
    case = attempt.case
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
            if prepared := budget.prepare(trial):
                yield trial
                # A smaller shape draws other inputs, which may lack the ones that matter.
                layouts, values = prepared.oracle.layouts, _worst_inputs(attempt)
                if worst := {key: np.full(layouts[key].shape, values[key]) for key in values.keys() & layouts.keys()}:
                    yield replace(trial, inputs=worst)


def _worst_inputs(attempt: Attempt) -> dict[str, Array]:
    output = attempt.frames[-1]
    if not output.grade:
        return {}
    at = np.unravel_index(badness(output).argmax(), output.layout.shape)
    return {name: each.values()[at] for name, each in elementwise_operands(attempt.frames, output).items()}


def _one_texel(budget: Budget, attempt: Attempt) -> Iterator[Trial]:
    output = attempt.frames[-1]
    lanes = output.layout.grid.lanes
    if attempt.prepared and attempt.prepared.oracle.texelwise and output.actual.size > lanes:
        yield _texel(attempt, int(badness(output).argmax()) // lanes)


def _texel(attempt: Attempt, texel: int) -> Trial:
    layout = attempt.frames[-1].layout
    inputs = {
        each.tensor: each.values().reshape(-1, layout.grid.lanes)[texel].reshape(-1, *layout.shape[1:])
        for each in attempt.frames
        if each.role == "input"
    }
    return replace(attempt.trial, inputs=inputs)


def _fewer_digits(budget: Budget, attempt: Attempt) -> Iterator[Trial]:
    """Significant digits, so that no value becomes zero or leaves its range by much."""
    given = {each.tensor: each.values() for each in attempt.frames if each.role == "input"}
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


def _other_input(budget: Budget, original: Attempt, best: Attempt) -> Shrunk | None:
    """For a probe: the texel that passed whose first operand is nearest to the failing one."""
    if not (original.prepared and original.prepared.oracle.texelwise and (worst := _worst_inputs(best))):
        return None
    first, output = original.frames[0], original.frames[-1]
    lanes = output.layout.grid.lanes
    with np.errstate(all="ignore"):
        distances = np.nan_to_num(np.abs(first.actual - float(worst[first.tensor])), nan=np.finfo(float).max)
    passing = np.repeat(output.grades.reshape(-1, lanes).max(axis=1) == 0, lanes)
    if not passing.any():
        return None
    nearest = int(np.flatnonzero(passing)[distances.ravel()[passing].argmin()])
    neighbour = budget.attempt(_texel(original, nearest // lanes))
    operands = elementwise_operands(original.frames, output).items()
    change = ", ".join(f"{name} = {number_text(each.actual.flat[nearest], each.layout)}" for name, each in operands)
    return Shrunk(best, neighbour, change) if neighbour.result.verdict == "pass" else None


_PASSES = (_smaller_shapes, _one_texel, _fewer_digits)
