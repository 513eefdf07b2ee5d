"""Jobs: plain data that any target can run, and what comes back."""

from typing import Literal

from msgspec import Struct

Stage = Literal["fragment", "compute"]
BindingKind = Literal["sampler", "image", "storage", "block"]
Channel = Literal["f4", "f2", "u4", "u2", "u1", "i4", "i2", "i1"]  # as numpy names them

_CHANNELS: dict[str, Channel] = {
    "32f": "f4",
    "16f": "f2",
    "8": "u1",  # read as 0 to 1
    "32ui": "u4",
    "16ui": "u2",
    "8ui": "u1",
    "32i": "i4",
    "16i": "i2",
    "8i": "i1",
}
# Each texture format, by its name in GLSL: the channels in a texel, and their type.
TEXELS = {
    f"{lanes}{kind}": (len(lanes), channel) for kind, channel in _CHANNELS.items() for lanes in ("r", "rg", "rgba")
}


class Module(Struct, frozen=True, omit_defaults=True):
    """One shader. SPIR-V is in `code`, and any other language in `text`."""

    language: Literal["glsl", "spirv", "wgsl"] = "glsl"
    text: str = ""
    code: bytes = b""
    entry: str = "main"


class Resource(Struct, frozen=True, kw_only=True, tag_field="kind", tag=str.lower):
    size: int
    data: bytes  # repeated to fill `size`, so that a poisoned output travels as one lane
    is_input: bool = True  # not so if `data` is only filler

    def contents(self) -> bytes:
        return self.data * (self.size // len(self.data))


class Buffer(Resource, frozen=True, kw_only=True):
    pass


class Texture(Resource, frozen=True, kw_only=True):
    """Row 0 comes first in `data`."""

    format: str  # one of TEXELS
    width: int
    height: int
    depth: int = 0  # 0 for a 2-D texture
    layered: bool = False  # `depth` counts the layers of an array of 2-D textures

    @property
    def is_integer(self) -> bool:
        return self.format.endswith("i")


class Binding(Struct, frozen=True, omit_defaults=True):
    name: str  # in the shader; for a block, the block's own name
    resource: str
    kind: BindingKind
    slot: int  # on Vulkan, unique in its set across kinds
    set: int = 0
    index: int = 0  # in an array of bindings
    offset: int = 0  # of a buffer's range, in bytes. Ranges may overlap.
    size: int = 0  # 0 for all the rest
    filter: Literal["nearest", "linear"] = "nearest"
    wrap: Literal["clamp", "repeat"] = "clamp"


class Uniform(Struct, frozen=True):
    """One that is in no block. Its numbers lie side by side, column by column, and a bool takes four bytes."""

    name: str  # as OpenGL has it: `scale`, `p.scale`, `lights[1].colour`
    type: str  # in GLSL, of it or of its elements
    data: bytes  # empty to leave it at its initializer


class Upload(Struct, frozen=True):
    """New bytes for part of a buffer, or for a whole texture."""

    resource: str
    data: bytes
    offset: int = 0


class Stream(Struct, frozen=True, omit_defaults=True):
    """A vertex attribute's values, or a draw's indices, in a buffer."""

    resource: str
    channel: Channel = "f4"
    components: int = 1
    offset: int = 0
    stride: int = 0  # 0 if they lie side by side
    normalized: bool = False


class Draw(Struct, frozen=True, omit_defaults=True):
    vertex: Module
    targets: tuple[str, ...]  # a texture for each output, by location
    count: int = 6
    mode: Literal["triangles", "triangle_strip", "triangle_fan", "points"] = "triangles"
    attributes: dict[str, Stream] = {}  # by name; the shader takes them as floats
    indices: Stream | None = None
    viewport: tuple[int, int, int, int] | None = None  # x, y, width and height; by default all of the first target


class Pass(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A draw, or else a compute dispatch."""

    module: Module
    title: str = ""
    draw: Draw | None = None
    groups: tuple[int, int, int] = (1, 1, 1)
    bindings: tuple[Binding, ...] = ()
    uniforms: tuple[Uniform, ...] = ()
    push_constants: bytes = b""
    specialization: tuple[tuple[int, bytes], ...] = ()  # each constant's id and value
    float_controls: tuple[str, ...] = ()  # SPIR-V execution modes, such as "DenormPreserve:32"
    uploads: tuple[Upload, ...] = ()  # made before it runs
    writes: tuple[str, ...] = ()  # the resources that are its results
    reads: tuple[str, ...] = ()  # resources to return as they stand after this pass

    @property
    def stage(self) -> Stage:
        return "fragment" if self.draw else "compute"

    @property
    def resources(self) -> set[str]:
        """All that it names."""
        streams = [*self.draw.attributes.values(), self.draw.indices] if self.draw else []
        named = (each.resource for each in (*self.bindings, *self.uploads, *streams) if each)
        return {*named, *self.writes, *self.reads, *(self.draw.targets if self.draw else ())}


class Job(Struct, frozen=True):
    resources: dict[str, Buffer | Texture]
    passes: tuple[Pass, ...]
    recompile: bool = False  # ignore programs kept from earlier jobs


Status = Literal[
    "done",
    "rejected",  # the compiler refused a shader
    "unsupported",  # the target cannot take the job, and is not to blame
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
