"""Jobs as resources/webgl/runner.js takes them, and what it says in return."""

import itertools
import re
from collections import OrderedDict
from typing import Literal

import msgspec
from msgspec import Struct, structs

from gpudiag.model.job import TEXELS, Buffer, Job, Outcome, PassOutcome, Texture
from gpudiag.model.target import TargetInfo, is_software
from gpudiag.shader.dialects import gl_dialect
from gpudiag.targets.readback import from_wide, wide_channel

_HELD_BYTES, _HELD_INPUTS = 32 << 20, 128
# Each browser also names those that it grew from, so the order matters.
_BROWSERS = {"Edg": "Edge", "OPR": "Opera", "Firefox": "Firefox", "Chrome": "Chrome", "Version": "Safari"}
_ANGLE_BACK_ENDS = ("SwiftShader", "Direct3D11", "Direct3D9", "Metal", "Vulkan", "OpenGL ES", "OpenGL")


class Description(Struct, frozen=True):
    renderer: str
    vendor: str
    version: str
    user_agent: str
    extensions: tuple[str, ...]
    limits: dict[str, int]


class _Header(Struct, frozen=True):
    status: Literal["done", "rejected", "unsupported", "lost", "stopped", "error"]
    message: str
    times: tuple[tuple[float, float], ...]  # to compile and to run each pass that finished


def job_json(job: Job) -> str:
    """Bytes travel as base64. The text is safe inside a <script> element."""
    return msgspec.json.encode(job).decode().replace("<", "\\u003c")


class JobPacker:
    """Packs jobs for page.js, which must get every one in turn. It is sent only the inputs that it does not hold."""

    def __init__(self) -> None:
        self._held: OrderedDict[bytes, int] = OrderedDict()
        self._numbers = itertools.count()

    def pack(self, job: Job, progress: tuple[int, int]) -> bytes:
        numbers, sent, dropped = {}, {}, []
        for name, resource in job.resources.items():
            if (number := self._held.pop(resource.data, None)) is None:
                sent[number := next(self._numbers)] = resource.data
            numbers[name] = self._held[resource.data] = number
        while sum(map(len, self._held)) > _HELD_BYTES or len(self._held) > _HELD_INPUTS:
            dropped.append(self._held.popitem(last=False)[1])
        emptied = {name: structs.replace(resource, data=b"") for name, resource in job.resources.items()}
        header = {
            "job": structs.replace(job, resources=emptied),
            "numbers": numbers,
            "sent": [(number, len(data)) for number, data in sent.items()],
            "dropped": dropped,
            "progress": progress,
        }
        return b"".join([msgspec.json.encode(header), b"\n", *sent.values()])


def reply_bytes(job: Job, passes: int | None = None) -> int:
    """The size of what the job, or its first passes, read back."""
    reads = (job.resources[name] for step in job.passes[:passes] for name in step.reads)
    return sum(resource.size * _widening(resource) for resource in reads)


def read_outcome(job: Job, reply: bytes) -> Outcome:
    """From one line of JSON and the bytes of each read. Raises ValueError if the reply does not fit the job."""
    end = reply.index(b"\n") + 1
    header = msgspec.json.decode(reply[:end], type=_Header)
    finished = len(job.passes) if header.status == "done" else len(header.times)
    if (len(header.times), len(reply) - end) != (finished, reply_bytes(job, finished)):
        raise ValueError("it has the wrong size")
    passes = []
    for step, times in zip(job.passes, header.times, strict=False):
        reads = {}
        for name in step.reads:
            widening = _widening(job.resources[name])
            start, end = end, end + job.resources[name].size * widening
            reads[name] = reply[start:end] if widening == 1 else _narrowed(reply[start:end], job.resources[name])
        passes.append(PassOutcome(reads, "", *times))
    return Outcome(header.status, tuple(passes), header.message)


def _widening(resource: Buffer | Texture) -> int:
    """WebGL reads halves and narrow integers only at full width."""
    return int(wide_channel(resource)[1]) // int(TEXELS[resource.format][1][1]) if isinstance(resource, Texture) else 1


def _narrowed(pixels: bytes, texture: Buffer | Texture) -> bytes:
    assert isinstance(texture, Texture)
    return from_wide(pixels, texture, TEXELS[texture.format][0])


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
        limits=page.limits,
        extensions=tuple(sorted(page.extensions)),
        details=details,
    )
