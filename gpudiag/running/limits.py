"""Holds a job against a target's limits. A driver may refuse a job that is past one, and is not to blame for that."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator

from gpudiag.checks.plan import Step
from gpudiag.errors import Unsupported
from gpudiag.model.job import Job, Pass, Texture
from gpudiag.model.target import TargetInfo
from gpudiag.shader.assemble import Shader
from gpudiag.shader.interface import Interface
from gpudiag.shader.spirv.module import version_of
from gpudiag.wording import listed

# Each limit, with a place for its number.
_SENTENCES = {
    "texture_size": "textures stop at {} texels a side",
    "texture_3d_size": "3-D textures stop at {} texels a side",
    "samplers": "shaders may have {} samplers",
    "images": "shaders may have {} images",
    "storage_buffers": "shaders may have {} storage buffers",
    "uniform_blocks": "shaders may have {} uniform blocks",
    "storage_bytes": "storage buffers stop at {} bytes",
    "uniform_block_bytes": "uniform blocks stop at {} bytes",
    "push_constant_bytes": "push constants stop at {} bytes",
    **{f"workgroups_{axis}": f"dispatches stop at {{}} workgroups along {axis}" for axis in "xyz"},
    **{f"workgroup_size_{axis}": f"workgroups stop at {{}} invocations along {axis}" for axis in "xyz"},
    "workgroup_size": "workgroups stop at {} invocations",
    "shared_bytes": "shared memory stops at {} bytes",
    "descriptor_sets": "shaders may have {} descriptor sets",
    "draw_buffers": "fragment shaders may have {} outputs",
    "spirv_version": "SPIR-V stops at version {} (13 is 1.3)",
}
_COUNTS = {"sampler": "samplers", "image": "images", "storage": "storage_buffers", "block": "uniform_blocks"}
_SIZES = {"storage": "storage_bytes", "block": "uniform_block_bytes"}


def require_within_limits(job: Job, info: TargetInfo) -> None:
    """Raises Unsupported."""
    _require(_needs(job), info)
    for binding in (binding for step in job.passes for binding in step.bindings if binding.offset):
        if binding.offset % (alignment := info.limits.get(f"{binding.kind}_alignment", 1)):
            raise Unsupported(f"This target's buffer ranges start on multiples of {alignment} bytes.")


def require_fitting_shader(step: Step, shader: Shader, interface: Interface, info: TargetInfo) -> None:
    """`interface` is the shader's, with the step's specialization constants. Raises Unsupported."""
    kinds = {(port.set, port.slot, port.kind) for port in interface.ports if port.used}
    if info.dialect.language == "vulkan" and len({each[:2] for each in kinds}) < len(kinds):
        raise Unsupported(f"{step.shader} has two kinds of resource at one binding, which Vulkan does not allow.")
    if lacking := [name for name in interface.capabilities if info.capabilities and name not in info.capabilities]:
        raise Unsupported(f"{step.shader} declares {listed(lacking)}, which gpudiag cannot enable on this device.")
    sides = zip((f"workgroup_size_{axis}" for axis in "xyz"), interface.workgroup, strict=True)
    sizes = {"workgroup_size": math.prod(interface.workgroup), "shared_bytes": interface.shared_bytes, **dict(sides)}
    _require(sizes.items(), info)
    _require([("spirv_version", version_of(shader.code))] if shader.code else (), info)


def _require(needs: Iterable[tuple[str, int]], info: TargetInfo) -> None:
    for limit, needed in needs:
        if needed > info.limits.get(limit, needed):
            sentence = _SENTENCES[limit].format(f"{info.limits[limit]:,}")
            raise Unsupported(f"This target's {sentence}, and the case needs {needed:,}.")


def _needs(job: Job) -> Iterator[tuple[str, int]]:
    for texture in (each for each in job.resources.values() if isinstance(each, Texture)):
        is_solid = texture.depth and not texture.layered
        yield "texture_3d_size" if is_solid else "texture_size", max(texture.width, texture.height, texture.depth)
    for step in job.passes:
        yield from _pass_needs(step, job)


def _pass_needs(step: Pass, job: Job) -> Iterator[tuple[str, int]]:
    yield from Counter(_COUNTS[binding.kind] for binding in step.bindings).items()
    for binding in step.bindings:
        if binding.kind in _SIZES:
            yield _SIZES[binding.kind], binding.size or job.resources[binding.resource].size - binding.offset
    yield "push_constant_bytes", len(step.push_constants)
    yield "descriptor_sets", max((binding.set + 1 for binding in step.bindings), default=0)
    yield "draw_buffers", len(step.draw.targets) if step.draw else 0
    if step.stage == "compute":
        yield from ((f"workgroups_{axis}", count) for axis, count in zip("xyz", step.groups, strict=True))
