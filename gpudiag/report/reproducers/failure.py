"""From stored evidence to a job and the one frame that shows the failure. Replay and the reproducers share it."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from msgspec.structs import replace

from gpudiag.checks.catalog import find_case
from gpudiag.checks.check import Case
from gpudiag.checks.plan import math_for
from gpudiag.errors import BadInput, Unsupported
from gpudiag.model.job import Job, Outcome, PassOutcome
from gpudiag.model.results import Evidence, Report
from gpudiag.model.target import Dialect, TargetInfo
from gpudiag.numerics import Array
from gpudiag.numerics.bounds import FAULT
from gpudiag.oracle.judge import Judged, input_frames, judge
from gpudiag.oracle.summary import elementwise_operands
from gpudiag.running.trial import Trial
from gpudiag.shader.library import SHIPPED
from gpudiag.sweep.functions import sweep_cases

_LANGUAGES = {"desktop": "desktop GLSL", "es": "GLSL ES", "vulkan": "Vulkan GLSL"}


@dataclass(frozen=True)
class Expected:
    """For each value, flat: it must lie from `lo` to `hi` and outside the open `gap`, or be NaN where `nan` is set."""

    checked: Array
    lo: Array
    hi: Array
    nan: Array
    gap: tuple[Array, Array]


@dataclass(frozen=True)
class Reproduction:
    job: Job  # its last pass reads `wrong`'s tensor
    wrong: Judged | None  # as the report's machine wrote it; None if the driver crashed or refused a shader
    operands: Mapping[str, Array] = field(default_factory=dict)  # the inputs that have a value for each of its own

    def expected(self) -> Expected:
        """A fault is held to what the specification allows, so that a quirk on a sound driver does not fail it."""
        assert self.wrong and self.wrong.bounds
        bounds = self.wrong.bounds.reshape(-1)
        lo, hi = bounds.lo, bounds.hi
        if bounds.needed and self.wrong.grade != FAULT:
            lo, hi = np.maximum(lo, bounds.needed[0]), np.minimum(hi, bounds.needed[1])
        nan = np.isnan(bounds.ideal)
        checked = ~(nan & (lo == -np.inf) & (hi == np.inf))
        gap = bounds.gap or (np.zeros(lo.shape), np.zeros(lo.shape))
        return Expected(checked & ~bounds.free if self.wrong.grade == FAULT else checked, lo, hi, nan, gap)


def reproduction(evidence: Evidence, one_pass: bool = False) -> Reproduction:
    """The whole job if its output shows the failure, or else the first wrong pass on the inputs that it really got.

    The stored bounds of a later pass hold only for those inputs, so it cannot be judged in a rerun of the whole job.
    """
    job = evidence.job
    judged = [Judged.from_stored(frame) for frame in evidence.frames if frame.accepted and frame.role != "input"]
    if not judged:
        reached = min(max(len(evidence.logs), 1), len(job.passes)) - 1
        return Reproduction(_one_pass(evidence, reached, ()) if one_pass else job, None)
    with np.errstate(all="ignore"):
        first = max(judged, key=lambda each: each.grade)
        whole = judged[-1].frame.role == "output" and judged[-1].grade == first.grade
    if whole and not (one_pass and len(job.passes) > 1):
        last = replace(job.passes[-1], reads=(judged[-1].frame.tensor,))
        return Reproduction(replace(job, passes=(*job.passes[:-1], last)), judged[-1], _operands(evidence, judged[-1]))
    if first.frame.role == "output":
        raise Unsupported("No single pass of this case is wrong, only all of them together.")
    return Reproduction(
        _one_pass(evidence, first.frame.step or 0, (first.frame.tensor,)), first, _operands(evidence, first)
    )


def _operands(evidence: Evidence, judged: Judged) -> dict[str, Array]:
    operands = elementwise_operands([Judged(frame) for frame in evidence.frames], judged)
    return {name: each.actual for name, each in operands.items()}


def _one_pass(evidence: Evidence, index: int, reads: tuple[str, ...]) -> Job:
    step = replace(evidence.job.passes[index], reads=reads)
    written = {
        frame.tensor: frame.data for frame in evidence.frames if frame.role == "pass" and (frame.step or 0) < index
    }
    used = {step.target, *reads, *(binding.resource for binding in step.bindings)}
    resources = {
        name: replace(resource, data=written.get(name, resource.data))
        for name, resource in evidence.job.resources.items()
        if name in used
    }
    return Job(resources, (step,))


def portable(evidence: Evidence, report: Report, source: TargetInfo, destination: TargetInfo) -> Evidence:
    """The stored shaders if the destination takes them, or else the shipped ones on the stored inputs.

    Raises Unsupported, which says why the case cannot run there.
    """
    have, need = destination.dialect, source.dialect
    stages = all(have.has(step.stage) for step in evidence.job.passes)
    may_compile = stages and have.language == need.language and have.version >= _version(evidence.job)
    if may_compile and {name for name, _ in need.features} <= {name for name, _ in have.features}:
        return evidence
    try:
        case = sweep_cases().get(evidence.case) or find_case(evidence.case, SHIPPED.edited(report.edits))
    except BadInput:
        if may_compile:
            return evidence
        raise Unsupported(
            f"The report holds this case as {evidence.job.passes[0].stage} shaders "
            f"in {_dialect_text(need)}, which {destination.id} ({_dialect_text(have)}) does not take. "
            "It is not one of this version's own checks, so it cannot be rebuilt."
        ) from None
    if case.axes.get("stage") == "compute" and not have.has("compute"):
        case = case.changed(stage="fragment")
    return _rebuilt(evidence, case, report, destination)


def _version(job: Job) -> int:
    lines = (re.match(r"\s*#\s*version\s+(\d{3})", step.source) for step in job.passes)
    return max(int(line[1]) if line else 0 for line in lines)


def _dialect_text(dialect: Dialect) -> str:
    return f"{_LANGUAGES[dialect.language]} {dialect.version}"


def _rebuilt(evidence: Evidence, case: Case, report: Report, info: TargetInfo) -> Evidence:
    """The stored outputs are judged again, by the destination's rules."""
    changed = Unsupported(f"On {info.id} this case has other tensors than those in the report.")
    inputs = {frame.tensor: frame.values() for frame in evidence.frames if frame.role == "input"}
    # A stranger's case id may name any shape, and building it would allocate that.
    sizes = (
        math.prod(map(int, value.split("x"))) for value in case.axes.values() if re.fullmatch(r"\d+(x\d+)*", value)
    )
    if max(sizes, default=0) > max(2**20, sum(resource.size for resource in evidence.job.resources.values())):
        raise changed
    try:
        prepared = Trial(case, report.seed, SHIPPED.edited(report.edits), inputs).prepare(info)
    except (BadInput, ValueError, LookupError) as problem:  # stored inputs of a shape that the check never makes
        raise Unsupported(f"This case cannot be rebuilt for {info.id}: {problem}") from None
    layouts = {tensor.name: tensor.layout for tensor in prepared.plan.tensors}
    if any(layouts.get(frame.tensor) != frame.layout for frame in evidence.frames):
        raise changed
    frames = input_frames(prepared)
    if written := {(frame.step, frame.tensor): frame.data for frame in evidence.frames if frame.role != "input"}:
        reads: list[dict[str, bytes]] = [{} for _ in prepared.plan.steps]
        for index, step in enumerate(prepared.plan.steps):
            if (index, step.output) not in written:
                raise changed
            reads[prepared.read_after[index]][step.output] = written[index, step.output]
        frames = judge(prepared, Outcome("done", tuple(map(PassOutcome, reads))), math_for(info))
    origins = tuple(shader.origins for shader in prepared.shaders)
    stored = tuple(each.stored() for each in frames)
    return replace(evidence, case=case.id, job=prepared.job, frames=stored, origins=origins)
