"""From stored evidence to a job and the one frame that shows the failure. Replay and the reproducers share it."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
from msgspec import structs

from gpudiag.checks.catalog import find_case
from gpudiag.checks.check import Case
from gpudiag.errors import BadInput, Unsupported
from gpudiag.model.evidence import Evidence, Frame
from gpudiag.model.job import Job, Outcome, PassOutcome
from gpudiag.model.results import Report
from gpudiag.model.target import Dialect, TargetInfo
from gpudiag.numerics import Array
from gpudiag.numerics.bounds import FAULT
from gpudiag.oracle.given import GivenBounds
from gpudiag.oracle.judge import input_frames, judge
from gpudiag.oracle.oracle import Oracle
from gpudiag.oracle.values import elementwise_operands
from gpudiag.running.attempt import Trial
from gpudiag.shader.glsl.tree import parse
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
    job: Job  # its one result is `wrong`'s tensor
    wrong: Frame | None  # as the report's machine wrote it; None if the driver crashed or refused a shader
    operands: Mapping[str, Array] = field(default_factory=dict)  # the inputs that have a value for each of its own

    @property
    def oracle(self) -> Oracle:
        """The bounds that the report holds."""
        frames, last = [self.wrong] if self.wrong else [], len(self.job.passes) - 1
        bounds = {(last, each.tensor): each.bounds for each in frames if each.bounds}
        return GivenBounds(
            authority="specification", layouts={each.tensor: each.layout for each in frames}, bounds=bounds
        )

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
    judged = [frame for frame in evidence.frames if frame.bounds and frame.role != "input"]
    if not judged:
        reached = min(max(len(evidence.logs), 1), len(job.passes)) - 1
        return Reproduction(_one_pass(evidence, reached, ()) if one_pass else _with_results(job, ()), None)
    with np.errstate(all="ignore"):
        first = max(judged, key=lambda each: each.grade)
        result = next((each for each in judged if each.role == "output" and each.grade == first.grade), None)
    if result and not (one_pass and len(job.passes) > 1):
        return Reproduction(_with_results(job, (result.tensor,)), result, _operands(evidence, result))
    if first.role == "output":
        raise Unsupported("No single pass of this case is wrong, only all of them together.")
    return Reproduction(_one_pass(evidence, first.step or 0, (first.tensor,)), first, _operands(evidence, first))


def _operands(evidence: Evidence, frame: Frame) -> dict[str, Array]:
    return {name: each.actual for name, each in elementwise_operands(evidence.frames, frame).items()}


def _with_results(job: Job, results: tuple[str, ...]) -> Job:
    """Earlier passes keep their reads, since a read can hide a missing barrier."""
    *earlier, last = (structs.replace(step, writes=()) for step in job.passes)
    return structs.replace(job, passes=(*earlier, structs.replace(last, writes=results, reads=results)))


def _one_pass(evidence: Evidence, index: int, results: tuple[str, ...]) -> Job:
    """On the resources as that pass found them."""
    resources = dict(evidence.job.resources)

    def overwrite(name: str, data: bytes, offset: int = 0) -> None:
        before = resources[name].contents()
        resources[name] = structs.replace(resources[name], data=before[:offset] + data + before[offset + len(data) :])

    for at, earlier in enumerate(evidence.job.passes[: index + 1]):
        for upload in earlier.uploads:
            overwrite(upload.resource, upload.data, upload.offset)
        for frame in (each for each in evidence.frames if each.role == "pass" and each.step == at < index):
            overwrite(frame.tensor, frame.data)
    step = structs.replace(evidence.job.passes[index], uploads=(), writes=results, reads=results)
    return Job({name: resource for name, resource in resources.items() if name in step.resources}, (step,))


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
    return max(parse(step.module.text).version.number for step in job.passes)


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
    job, oracle = prepared.job, prepared.oracle
    if any(oracle.layouts.get(frame.tensor) != frame.layout for frame in evidence.frames):
        raise changed
    frames = input_frames(job, oracle)
    if evidence.has_output:
        written = {(frame.step, frame.tensor): frame.data for frame in evidence.frames}
        if any((index, name) not in written for index, step in enumerate(job.passes) for name in step.writes):
            raise changed
        reads = ({name: written[index, name] for name in step.writes} for index, step in enumerate(job.passes))
        _, frames = judge(job, Outcome("done", tuple(map(PassOutcome, reads))), oracle)
    origins = tuple(shader.origins for shader in prepared.shaders)
    return replace(evidence, case=case.id, job=job, frames=tuple(frames), origins=origins)
