"""The oracle of the suite's checks: a numpy reference for each pass, written with interval operations."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from gpudiag.layouts import Layout
from gpudiag.model.evidence import Frame
from gpudiag.numerics import Array
from gpudiag.numerics.arithmetic import rounded
from gpudiag.numerics.bounds import Bounds, Operand, exactly
from gpudiag.numerics.formats import FP16
from gpudiag.numerics.functions import Math
from gpudiag.oracle.oracle import Oracle

# Called with a Math, and with Bounds for each further parameter: the tensor of that name.
Reference = Callable[..., Operand]


class PassReference(NamedTuple):
    output: str
    reference: Reference | None  # None: shown, but not judged
    bind: Mapping[str, str]  # a parameter's tensor, where the names differ
    keeps_specials: bool  # whether the pass asks Vulkan for float controls

    def tensors(self) -> dict[str, str]:
        return {name: self.bind.get(name, name) for name in _parameters(self.reference)}


@dataclass(frozen=True, kw_only=True)
class References(Oracle):
    judges_any_input = True

    m: Math
    passes: Sequence[PassReference]
    whole: Reference | None = None  # the result from the job's inputs; by default the passes' own, chained
    measure: Callable[[Mapping[str, Array]], Mapping[str, str]] | None = None

    def bound_pass(self, written: Frame, earlier: Sequence[Frame]) -> Frame:
        own = self.passes[written.step or 0]
        if not own.reference or written.tensor != own.output:
            return written
        latest = {frame.tensor: at for at, frame in enumerate(earlier)}
        sources = {name: latest[tensor] for name, tensor in own.tensors().items()}
        operands = {name: earlier[at] for name, at in sources.items()}
        compute = partial(self._from_frames, own.reference, operands, written.layout)
        key = (self.identity, written.step, [frame.data for frame in operands.values()])
        bounds = (self.memo.recall("bounds", key, compute) if self.identity else compute()).reshape(
            *written.layout.shape
        )
        if self.m.precision.vulkan and not own.keeps_specials:
            bounds = _beside_specials(bounds, list(operands.values()), self.texelwise)
        return replace(written, bounds=bounds, sources=tuple(sources.values()))

    def bound_result(self, result: Frame, inputs: Sequence[Frame]) -> Frame:
        last = self.passes[-1]
        steps = [last._replace(reference=self.whole, bind={})] if self.whole else self.passes
        known = {frame.tensor: exactly(frame.actual) for frame in inputs}
        for each in steps:
            if not each.reference or result.tensor != last.output:
                return result
            operands = {name: known[tensor] for name, tensor in each.tensors().items()}
            known[each.output] = _expected(each.reference, self.m, operands, self.layouts[each.output])
        bounds = known[last.output]
        if self.m.precision.vulkan and not last.keeps_specials:
            bounds = _beside_specials(bounds, inputs, texelwise=False)
        return replace(result, bounds=bounds)

    def facts(self, frames: Sequence[Frame]) -> Mapping[str, str]:
        return self.measure({frame.tensor: frame.values() for frame in frames}) if self.measure else {}

    def _from_frames(self, reference: Reference, operands: Mapping[str, Frame], layout: Layout) -> Bounds:
        return _expected(reference, self.m, {name: exactly(frame.actual) for name, frame in operands.items()}, layout)


def _beside_specials(bounds: Bounds, operands: Sequence[Frame], texelwise: bool) -> Bounds:
    """Vulkan lets a compiler assume that no argument is NaN or infinite, so one spoils the promise for its vector."""
    for operand in (each for each in operands if each.layout.dtype.kind == "f"):
        special = ~np.isfinite(operand.actual)
        if not special.any():
            continue
        if not texelwise or special.shape != bounds.shape:
            return bounds.freed()
        lanes = operand.layout.grid.lanes
        bounds = bounds.freed(special.reshape(-1, lanes).any(axis=1).repeat(lanes).reshape(bounds.shape))
    return bounds


def _parameters(reference: Reference | None) -> list[str]:
    """After the Math; those that are already bound, by a default or by functools.partial, name no tensor."""
    parameters = list(inspect.signature(reference).parameters.values())[1:] if reference else []
    return [parameter.name for parameter in parameters if parameter.default is parameter.empty]


def _expected(reference: Reference, m: Math, operands: Mapping[str, Bounds], layout: Layout) -> Bounds:
    with np.errstate(all="ignore"):
        bounds = exactly(reference(m, **operands))
        stored = as_half(bounds) if layout.element == "f16" else bounds
    return stored.broadcast_to(layout.shape)


def as_half(bounds: Bounds) -> Bounds:
    """A tolerance that ML code relies on is rounded too, since no half may lie inside it. An exact need stays."""
    stored = rounded(bounds, FP16)
    if not bounds.needed:
        return stored
    lo, hi = bounds.needed
    wide = rounded(Bounds(bounds.ideal, lo, hi, bounds.free), FP16)
    needed = np.where(lo == hi, lo, wide.lo), np.where(lo == hi, hi, wide.hi)
    return Bounds(stored.ideal, stored.lo, stored.hi, stored.free, needed, FP16)
