"""Checks that records from a stranger hold together, before numpy or a driver acts on their sizes."""

import math
import re
from contextlib import suppress

import numpy as np
from msgspec.structs import astuple

from gpudiag.archive import size_text
from gpudiag.layouts import Layout
from gpudiag.model.job import TEXELS, Binding, Buffer, Draw, Job, Pass, Stream, Texture
from gpudiag.model.results import Report
from gpudiag.report.archive.records import EvidenceRecord, FrameRecord
from gpudiag.shader.interface import type_named
from gpudiag.shader.spirv.module import InvalidModule, instructions

# An experiment at its limits: 2^24 values in, and as many written, with 25 bytes of bounds for each.
MOST_EVIDENCE_BYTES = 600_000_000
_MOST_JOB_BYTES = 256_000_000
_MOST_SOURCE_CHARACTERS = 10_000_000  # an experiment's 8 MB of GLSL in one shader, and what constants may add
_MOST_LANES = 2**24
_MOST_GROUPS = 2**31 - 1
_MOST_PUSHED_BYTES = 1 << 20
_NAME = re.compile(r"[\w.\[\]]+", re.ASCII)


class Inconsistent(Exception):
    """The message is a clause that completes "it is damaged: "."""


def _require(holds: object, problem: str) -> None:
    if not holds:
        raise Inconsistent(problem)


def validate_report(report: Report) -> None:
    _require(len({target.id for target in report.targets}) == len(report.targets), "two targets have the same id")
    _require(0 <= report.seed < 2**63, "the seed is out of range")
    for target in report.targets:
        _require(all(finding.cases for finding in target.findings), "a finding has no case")
        _require(len({case.id for case in target.cases}) == len(target.cases), "two cases have the same id")


def is_readable(evidence: EvidenceRecord) -> bool:
    try:
        validate_evidence(evidence)
    except Inconsistent:
        return False
    return True


def validate_evidence(evidence: EvidenceRecord) -> None:
    job = evidence.job
    _require(job.passes and len(evidence.origins) == len(job.passes), "a job's passes and line maps do not match")
    for resource in job.resources.values():
        _validate_resource(resource)
    total = sum(resource.size for resource in job.resources.values())
    _require(total <= _MOST_JOB_BYTES, f"a job needs more than {size_text(_MOST_JOB_BYTES)}")
    for step in job.passes:
        _validate_pass(step, job)
    for index, frame in enumerate(evidence.frames):
        _require(all(0 <= source < index for source in frame.sources), "a frame's source does not come before it")
        _validate_frame(frame, job)


def _validate_resource(resource: Buffer | Texture) -> None:
    filled = resource.size > 0 and resource.data and resource.size % len(resource.data) == 0
    _require(filled, "a resource's data does not fill it")
    if isinstance(resource, Texture):
        _require(resource.format in TEXELS, "a texture has an unknown format")
        channels, stored = TEXELS[resource.format]
        sides = (resource.width, resource.height, resource.depth or 1)
        fits = min(sides) > 0 and math.prod(sides) * channels * int(stored[1]) == resource.size
        _require(fits, "a texture's sides do not match its size")


def _validate_pass(step: Pass, job: Job) -> None:
    for module in (step.module, *([step.draw.vertex] if step.draw else ())):
        _require(max(len(module.text), len(module.code)) <= _MOST_SOURCE_CHARACTERS, "a shader is larger than 10 MB")
        _require(module.language != "spirv" or _is_spirv(module.code), "a SPIR-V module is malformed")
    _require(step.resources <= job.resources.keys(), "a pass names a resource that its job lacks")
    _require(all(0 <= count <= _MOST_GROUPS for count in step.groups), "a dispatch's size is out of range")
    _require(
        len(step.push_constants) % 4 == 0 and len(step.push_constants) <= _MOST_PUSHED_BYTES,
        "push constants are malformed",
    )
    constants = (0 <= constant < 2**32 and len(value) in (1, 2, 4, 8) for constant, value in step.specialization)
    _require(all(constants), "a specialization constant is malformed")
    for binding in step.bindings:
        _validate_binding(binding, job.resources[binding.resource])
    for uniform in step.uniforms:
        kind = type_named(uniform.type)
        _require(
            kind and len(uniform.data) % kind.size == 0 and _NAME.fullmatch(uniform.name), "a uniform is malformed"
        )
    for upload in step.uploads:
        resource = job.resources[upload.resource]
        fits = upload.offset >= 0 and 0 < len(upload.data) <= resource.size - upload.offset
        _require(
            fits and (isinstance(resource, Buffer) or len(upload.data) == resource.size),
            "an upload does not fit its resource",
        )
    if step.draw:
        _validate_draw(step.draw, job)


def _is_spirv(code: bytes) -> bool:
    with suppress(InvalidModule):
        return bool(instructions(code))
    return False


def _validate_binding(binding: Binding, resource: Buffer | Texture) -> None:
    _require(
        isinstance(resource, Texture) == (binding.kind in ("sampler", "image")), "a binding does not fit its resource"
    )
    numbered = all(0 <= number < 10_000 for number in (binding.slot, binding.set, binding.index))
    _require(numbered and _NAME.fullmatch(binding.name), "a binding is malformed")
    inside = 0 <= binding.offset < resource.size and 0 <= binding.size <= resource.size - binding.offset
    _require(inside, "a binding's range lies outside its buffer")


def _validate_draw(draw: Draw, job: Job) -> None:
    _require(
        draw.targets and all(isinstance(job.resources[name], Texture) for name in draw.targets), "a pass has no target"
    )
    _require(
        all(0 <= number <= _MOST_LANES for number in (draw.count, *(draw.viewport or ()))),
        "a draw's size is out of range",
    )
    _require(all(map(_NAME.fullmatch, draw.attributes)), "an attribute is malformed")
    vertices = draw.count
    if draw.indices:
        _require(draw.indices.channel[0] == "u" and draw.indices.components == 1, "a draw's indices are malformed")
        _validate_stream(draw.indices, draw.count, job)
        data = job.resources[draw.indices.resource].contents()
        vertices = 1 + int(np.frombuffer(data, draw.indices.channel, draw.count, draw.indices.offset).max(initial=0))
    for stream in draw.attributes.values():
        _validate_stream(stream, vertices, job)


def _validate_stream(stream: Stream, count: int, job: Job) -> None:
    resource, size = job.resources[stream.resource], stream.components * int(stream.channel[1])
    sound = isinstance(resource, Buffer) and 1 <= stream.components <= 4 and min(stream.offset, stream.stride) >= 0
    _require(
        sound and stream.offset + max(count - 1, 0) * max(stream.stride, size) + size <= resource.size,
        "a draw reads past its vertex data",
    )


def _validate_frame(frame: FrameRecord, job: Job) -> None:
    resource = job.resources.get(frame.tensor)
    _require(resource and resource.size == len(frame.data), "a frame does not fit its resource")
    if frame.role != "input":
        read = frame.step in range(len(job.passes)) and any(frame.tensor in p.reads for p in job.passes[frame.step :])
        _require(read, "no pass returns a frame")
    _validate_layout(frame.layout, len(frame.data))
    if accepted := frame.accepted:
        count = math.prod(frame.layout.shape)
        ends = (accepted.ideal, accepted.lo, accepted.hi, *(accepted.needed or ()), *(accepted.gap or ()))
        fits = len(accepted.free) == count and all(len(end) == 8 * count for end in ends)
        _require(fits and not accepted.free.translate(None, b"\0\1"), "a frame's bounds do not fit its shape")


def _validate_layout(layout: Layout, size: int) -> None:
    problem = "a frame's layout does not fit its data"
    fields = (field if isinstance(field, tuple) else (field,) for field in astuple(layout))
    numbers = [number for field in fields for number in field if isinstance(number, int)]
    _require(len(layout.shape) <= 16 and all(0 <= number <= _MOST_LANES for number in numbers), problem)
    _require(math.prod(layout.shape) <= _MOST_LANES, f"a tensor has more than {_MOST_LANES:,} values")
    try:
        grid = layout.grid
        _require(0 < math.prod(layout.shape) <= grid.size and grid.size * layout.dtype.itemsize == size, problem)
        # In every layout the last element has the last position.
        _require(grid.lanes <= 16 and layout.position(*(side - 1 for side in layout.shape)) < grid.size, problem)
    except (ArithmeticError, ValueError, IndexError):
        raise Inconsistent(problem) from None
