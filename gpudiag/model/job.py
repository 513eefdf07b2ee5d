"""Jobs: plain data that any target can run, and what comes back."""

from typing import Literal

from msgspec import Struct

Stage = Literal["fragment", "compute"]
TextureFormat = Literal["r32f", "rgba32f", "r16f", "rgba16f", "r32ui", "rgba32ui", "rgba8"]
BindingKind = Literal["sampler", "image", "storage", "block"]

# Channels in a texel, and the numpy type of one channel.
TEXELS: dict[TextureFormat, tuple[int, str]] = {
    "r32f": (1, "f4"),
    "rgba32f": (4, "f4"),
    "r16f": (1, "f2"),
    "rgba16f": (4, "f2"),
    "r32ui": (1, "u4"),
    "rgba32ui": (4, "u4"),
    "rgba8": (4, "u1"),
}


class Resource(Struct, frozen=True, kw_only=True, tag_field="kind", tag=str.lower):
    size: int
    data: bytes  # repeated to fill `size`, so that a poisoned output travels as one lane

    def contents(self) -> bytes:
        return self.data * (self.size // len(self.data))


class Buffer(Resource, frozen=True, kw_only=True):
    pass


class Texture(Resource, frozen=True, kw_only=True):
    """Sampled with nearest filtering, clamped to the edge. Row 0 comes first in `data`."""

    format: TextureFormat
    width: int
    height: int
    depth: int = 0  # 0 for a 2-D texture


class Binding(Struct, frozen=True):
    name: str  # in the shader
    resource: str
    kind: BindingKind
    slot: int  # unique in a compute pass across kinds, as Vulkan needs


class Uniform(Struct, frozen=True):
    """A scalar or vector. On Vulkan it is a push constant at `push_offsets`."""

    name: str
    type: str  # float, int, uint, or a vector of them
    data: bytes


class Pass(Struct, frozen=True, kw_only=True):
    """A compute dispatch, or two triangles (six vertices, no attributes) that cover `target`."""

    stage: Stage
    source: str
    bindings: tuple[Binding, ...] = ()
    uniforms: tuple[Uniform, ...] = ()
    vertex_source: str = ""
    target: str = ""
    groups: tuple[int, int, int] = (1, 1, 1)
    specialization: tuple[int, ...] = ()  # Vulkan's 32-bit constants, in the order of constant_id
    float_controls: tuple[str, ...] = ()  # SPIR-V execution modes, such as "DenormPreserve:32"
    reads: tuple[str, ...] = ()  # resources to return as they stand after this pass


class Job(Struct, frozen=True):
    resources: dict[str, Buffer | Texture]
    passes: tuple[Pass, ...]
    recompile: bool = False  # ignore programs kept from earlier jobs


Status = Literal[
    "done",
    "rejected",  # the compiler refused a shader
    "crashed",  # the driver killed its process
    "hung",
    "lost",  # the device was reset
    "stopped",  # the target takes no more jobs
    "error",  # our own mistake
]


class PassOutcome(Struct, frozen=True):
    reads: dict[str, bytes]  # each in its resource's own format
    log: str = ""
    compile_seconds: float = 0.0
    run_seconds: float = 0.0


class Outcome(Struct, frozen=True):
    """`passes` holds those that finished, so the next one is the one that `message` speaks of."""

    status: Status
    passes: tuple[PassOutcome, ...] = ()
    message: str = ""
    note: str = ""  # about how the job was run, for the user
    reached_driver: bool = True  # not so if a compiler of ours refused the shader first


def push_offsets(uniforms: tuple[Uniform, ...]) -> list[int]:
    """Byte offsets by the std430 rules."""
    offsets, end = [], 0
    for uniform in uniforms:
        alignment = 16 if len(uniform.data) == 12 else len(uniform.data)
        offsets.append(end + -end % alignment)
        end = offsets[-1] + len(uniform.data)
    return offsets
