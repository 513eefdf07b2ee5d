"""Holds a job against a target's limits. A driver may refuse a job that is past one, and is not to blame for that."""

from collections import Counter
from collections.abc import Iterator

from gpudiag.errors import Unsupported
from gpudiag.model.job import Job, Pass, Texture, push_offsets
from gpudiag.model.target import TargetInfo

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
}
_COUNTS = {"sampler": "samplers", "image": "images", "storage": "storage_buffers", "block": "uniform_blocks"}
_SIZES = {"storage": "storage_bytes", "block": "uniform_block_bytes"}


def require_within_limits(job: Job, info: TargetInfo) -> None:
    """Raises Unsupported."""
    for limit, needed in _needs(job):
        if needed > info.limits.get(limit, needed):
            sentence = _SENTENCES[limit].format(f"{info.limits[limit]:,}")
            raise Unsupported(f"This target's {sentence}, and the case needs {needed:,}.")


def _needs(job: Job) -> Iterator[tuple[str, int]]:
    for texture in (each for each in job.resources.values() if isinstance(each, Texture)):
        yield "texture_3d_size" if texture.depth else "texture_size", max(texture.width, texture.height, texture.depth)
    for step in job.passes:
        yield from _pass_needs(step, job)


def _pass_needs(step: Pass, job: Job) -> Iterator[tuple[str, int]]:
    yield from Counter(_COUNTS[binding.kind] for binding in step.bindings).items()
    for binding in step.bindings:
        if binding.kind in _SIZES:
            yield _SIZES[binding.kind], job.resources[binding.resource].size
    if step.uniforms:
        yield "push_constant_bytes", push_offsets(step.uniforms)[-1] + len(step.uniforms[-1].data)
    if step.stage == "compute":
        yield from ((f"workgroups_{axis}", count) for axis, count in zip("xyz", step.groups, strict=True))
