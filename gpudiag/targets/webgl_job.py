"""Jobs as resources/webgl/runner.js takes them, and what it says in return."""

import re
from typing import Literal

import msgspec
from msgspec import Struct, structs

from gpudiag.targets.gl_info import gl_dialect
from gpudiag.targets.job import TEXELS, Job, Outcome, Pass, PassOutcome, Texture
from gpudiag.targets.readback import from_rgba
from gpudiag.targets.target import TargetInfo, is_software

# Each browser also names those that it grew from, so the order matters.
_BROWSERS = {"Edg": "Edge", "OPR": "Opera", "Firefox": "Firefox", "Chrome": "Chrome", "Version": "Safari"}
_ANGLE_BACK_ENDS = ("SwiftShader", "Direct3D11", "Direct3D9", "Metal", "Vulkan", "OpenGL ES", "OpenGL")
_BLOCK = re.compile(r"\buniform\s+(\w+)\s*\{([^{}]*)\}\s*(\w*)")


class Description(Struct, frozen=True):
    renderer: str
    vendor: str
    version: str
    user_agent: str
    extensions: tuple[str, ...]
    texture_size: int
    mediump_bits: int


class _PassHeader(Struct, frozen=True):
    reads: tuple[str, ...]
    compile_seconds: float
    run_seconds: float


class _Header(Struct, frozen=True):
    status: Literal["done", "rejected", "lost", "stopped", "error"]
    message: str
    passes: tuple[_PassHeader, ...]


def job_json(job: Job) -> str:
    """Bytes travel as base64. The text is safe inside a <script> element."""
    job = structs.replace(job, passes=tuple(map(_with_block_names, job.passes)))
    return msgspec.json.encode(job).decode().replace("<", "\\u003c")


def _with_block_names(step: Pass) -> Pass:
    """A binding names a block by its instance or a member. WebGL has no layout(binding=) and needs the block's name."""
    if not any(binding.kind == "block" for binding in step.bindings):
        return step
    blocks = {
        name: block
        for block, members, instance in _BLOCK.findall(step.source)
        for name in ([instance] if instance else re.findall(r"\w+", members))
    }
    renamed = (structs.replace(binding, name=blocks.get(binding.name, binding.name)) for binding in step.bindings)
    return structs.replace(step, bindings=tuple(renamed))


def reply_bytes(job: Job) -> int:
    """The size of all that the job reads back."""
    return sum(_read_bytes(_texture(job, name)) for step in job.passes for name in step.reads)


def read_outcome(job: Job, reply: bytes) -> Outcome:
    """From one line of JSON and the bytes of each read. Raises ValueError if the reply does not fit the job."""
    line, _, pixels = reply.partition(b"\n")
    header = msgspec.json.decode(line, type=_Header)
    if header.status == "done" and (len(header.passes), len(pixels)) != (len(job.passes), reply_bytes(job)):
        raise ValueError("it has the wrong size")
    passes, end = [], 0
    for step, done in zip(job.passes, header.passes, strict=False):
        if set(done.reads) != set(step.reads):
            raise ValueError("it holds other textures than those asked for")
        reads = {}
        for name in done.reads:
            texture = _texture(job, name)
            start, end = end, end + _read_bytes(texture)
            reads[name] = from_rgba(pixels[start:end], texture.format)
        passes.append(PassOutcome(reads, "", done.compile_seconds, done.run_seconds))
    return Outcome(header.status, tuple(passes), header.message)


def _texture(job: Job, name: str) -> Texture:
    texture = job.resources[name]
    assert isinstance(texture, Texture), "a fragment pass writes only textures"
    return texture


def _read_bytes(texture: Texture) -> int:
    return texture.width * texture.height * (4 if TEXELS[texture.format][1] == "u1" else 16)


def target_info(page: Description) -> TargetInfo:
    versions = ((name, re.search(rf"{mark}/(\d+)", page.user_agent)) for mark, name in _BROWSERS.items())
    browser = next((f"{name} {version[1]}" for name, version in versions if version), "an unknown browser")
    details = {"browser": browser, "user_agent": page.user_agent}
    if page.renderer.startswith("ANGLE"):
        details["angle"] = next((name for name in _ANGLE_BACK_ENDS if name in page.renderer), "not named")
    return TargetInfo(
        id="webgl",
        api="webgl",
        renderer=page.renderer,
        vendor=page.vendor,
        driver=f"{page.version} in {browser}",
        software=is_software(page.renderer),
        dialect=gl_dialect(True, 300, page.extensions),
        limits={"texture_size": page.texture_size, "mediump_bits": page.mediump_bits},
        extensions=tuple(sorted(page.extensions)),
        details=details,
    )
