"""Judges the bytes that came back. Each pass is judged from the inputs that it really got, and the final output also
from the original ones."""

import inspect
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from msgspec.structs import replace

from gpudiag.checks.plan import Plan, Reference
from gpudiag.layouts import Layout
from gpudiag.model.job import Outcome
from gpudiag.model.results import Accepted, Frame
from gpudiag.numerics import Array
from gpudiag.numerics.arithmetic import rounded
from gpudiag.numerics.bounds import Bounds, exactly
from gpudiag.numerics.formats import FP16, FP32
from gpudiag.numerics.functions import Math
from gpudiag.running.jobs import Prepared

_recent = threading.local()


@dataclass(frozen=True)
class Judged:
    frame: Frame
    bounds: Bounds | None = None

    @cached_property
    def actual(self) -> Array:
        with np.errstate(invalid="ignore"):
            return self.frame.values().astype(np.float64)

    @cached_property
    def grades(self) -> Array:
        return self.bounds.grade(self.actual) if self.bounds else np.zeros(self.frame.layout.shape, np.uint8)

    @cached_property
    def grade(self) -> int:
        return int(self.grades.max()) if self.bounds else 0

    def ulp_errors(self) -> Array:
        """Distance from the ideal, in the element's own ULPs; 0 where the ideal or the value is not finite."""
        assert self.bounds
        element, ideal = self.frame.layout.element, self.bounds.ideal
        with np.errstate(all="ignore"):
            errors = np.abs(self.actual - ideal)
            if element[0] == "f":
                errors /= (FP32 if element == "f32" else FP16).ulp(ideal)
        errors[~np.isfinite(errors)] = 0
        return np.asarray(errors)

    def stored(self) -> Frame:
        return replace(self.frame, accepted=self.bounds and Accepted.of(self.bounds))

    @classmethod
    def from_stored(cls, frame: Frame) -> "Judged":
        return cls(frame, frame.accepted.bounds(frame.layout.shape) if frame.accepted else None)


def input_frames(prepared: Prepared) -> list[Judged]:
    return [
        Judged(Frame(tensor.name, "input", tensor.name, tensor.layout, prepared.job.resources[tensor.name].contents()))
        for tensor in prepared.plan.tensors
        if tensor.values is not None
    ]


def judge(prepared: Prepared, outcome: Outcome, m: Math) -> list[Judged]:
    """The inputs, each pass's output and, last, the final output."""
    plan = prepared.plan
    layouts = {tensor.name: tensor.layout for tensor in plan.tensors}
    frames = input_frames(prepared)
    original = {judged.frame.tensor: index for index, judged in enumerate(frames)}
    latest = dict(original)
    only_pass = len(plan.steps) == 1 and not plan.expect
    for index, step in enumerate(plan.steps):
        sources = {name: latest[step.bind.get(name, name)] for name in _parameters(step.expect)}
        data = outcome.passes[prepared.read_after[index]].reads[step.output]
        title = step.title or ("output" if only_pass else f"pass {index + 1}")
        role = "output" if only_pass else "pass"
        frame = Frame(step.output, role, title, layouts[step.output], data, index, sources=tuple(sources.values()))  # type: ignore[arg-type]
        key = plan.same_bounds_as and (
            plan.same_bounds_as,
            m,
            index,
            [frames[at].frame.data for at in sources.values()],
        )
        bounds = _remembered(key, partial(_from_frames, step.expect, m, frames, sources, frame))
        bounds = bounds and bounds.reshape(*frame.layout.shape)
        if bounds and m.precision.vulkan and not step.float_controls:
            bounds = _beside_specials(bounds, [frames[at] for at in sources.values()], plan.texelwise)
        frames.append(Judged(frame, bounds))
        latest[step.output] = len(frames) - 1
    if not only_pass:
        final = replace(frames[-1].frame, role="output", title="output", sources=tuple(original.values()))
        bounds = _end_to_end(plan, m, {name: exactly(frames[at].actual) for name, at in original.items()})
        if bounds and m.precision.vulkan and not plan.steps[-1].float_controls:
            bounds = _beside_specials(bounds, [frames[at] for at in original.values()], texelwise=False)
        frames.append(Judged(final, bounds))
    return frames


def _beside_specials(bounds: Bounds, operands: list[Judged], texelwise: bool) -> Bounds:
    """Vulkan lets a compiler assume that no argument is NaN or infinite, so one spoils the promise for its vector."""
    for operand in (each for each in operands if each.frame.layout.dtype.kind == "f"):
        special = ~np.isfinite(operand.actual)
        if not special.any():
            continue
        if not texelwise or special.shape != bounds.shape:
            return bounds.freed()
        lanes = operand.frame.layout.grid.lanes
        bounds = bounds.freed(special.reshape(-1, lanes).any(axis=1).repeat(lanes).reshape(bounds.shape))
    return bounds


def _parameters(reference: Reference | None) -> list[str]:
    """After the Math; those that are already bound, by a default or by functools.partial, name no tensor."""
    parameters = list(inspect.signature(reference).parameters.values())[1:] if reference else []
    return [parameter.name for parameter in parameters if parameter.default is parameter.empty]


def _expected(reference: Reference, m: Math, operands: Mapping[str, Bounds], layout: Layout) -> Bounds:
    with np.errstate(all="ignore"):
        bounds = exactly(reference(m, **operands))
        stored = _as_half(bounds) if layout.element == "f16" else bounds
    return stored.broadcast_to(layout.shape)


def _as_half(bounds: Bounds) -> Bounds:
    """A tolerance that ML code relies on is rounded too, since no half may lie inside it. An exact need stays."""
    stored = rounded(bounds, FP16)
    if not bounds.needed:
        return stored
    lo, hi = bounds.needed
    wide = rounded(Bounds(bounds.ideal, lo, hi, bounds.free), FP16)
    needed = np.where(lo == hi, lo, wide.lo), np.where(lo == hi, hi, wide.hi)
    return Bounds(stored.ideal, stored.lo, stored.hi, stored.free, needed, FP16)


def _from_frames(
    reference: Reference | None, m: Math, frames: list[Judged], sources: Mapping[str, int], frame: Frame
) -> Bounds | None:
    operands = {name: exactly(frames[at].actual) for name, at in sources.items()}
    return _expected(reference, m, operands, frame.layout) if reference else None


def _end_to_end(plan: Plan, m: Math, known: dict[str, Bounds]) -> Bounds | None:
    layouts = {tensor.name: tensor.layout for tensor in plan.tensors}
    output = plan.steps[-1].output
    if plan.expect:
        return _expected(plan.expect, m, {name: known[name] for name in _parameters(plan.expect)}, layouts[output])
    for step in plan.steps:
        if not step.expect:
            return None
        operands = {name: known[step.bind.get(name, name)] for name in _parameters(step.expect)}
        known[step.output] = _expected(step.expect, m, operands, layouts[step.output])
    return known[output]


def _remembered(key: object, compute: Callable[[], Bounds | None]) -> Bounds | None:
    """Cases that share their bounds run one after another on one thread, so one entry is enough."""
    if key is None:
        return compute()
    if getattr(_recent, "key", None) != key:
        _recent.bounds, _recent.key = compute(), key
    bounds: Bounds | None = _recent.bounds
    return bounds
