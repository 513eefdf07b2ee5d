"""What a shader declares, in the same records whether they were read from GLSL or reflected from SPIR-V."""

from collections.abc import Container, Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice
from typing import Any, NamedTuple

from gpudiag.model.job import BindingKind

MOST_VARIABLES = 4096  # in a block, and outside all blocks
MOST_NUMBERS = 1 << 16  # in all of a shader's uniforms
MOST_PORTS_IN_AN_ARRAY = 64
# Each scalar's name in GLSL, and the prefix of its vectors and matrices.
_SCALARS = {
    "f32": ("float", ""),
    "f64": ("double", "d"),
    "i32": ("int", "i"),
    "u32": ("uint", "u"),
    "b32": ("bool", "b"),
    "f16": ("float16_t", "f16"),
    **{f"i{bits}": (f"int{bits}_t", f"i{bits}") for bits in (8, 16, 64)},
    **{f"u{bits}": (f"uint{bits}_t", f"u{bits}") for bits in (8, 16, 64)},
}
_OTHER_NAMES = {"f32": "float32_t", "f64": "float64_t", "i32": "int32_t", "u32": "uint32_t"}


class Member(NamedTuple):
    name: str
    type: "Type"
    offset: int = 0
    align: int = 1


@dataclass(frozen=True)
class Type:
    """A scalar, vector or matrix; an array, which has an `element`; or a struct, which has `members`."""

    scalar: str = ""  # its kind (f, i, u or b) and its bits
    rows: int = 1
    columns: int = 1
    element: "Type | None" = None
    count: int = 0  # 0 for an array whose length is open or unknown
    members: tuple[Member, ...] = ()
    stride: int = 0  # in a block: from one element of an array, or one column of a matrix, to the next
    row_major: bool = False  # the stride is then that of the rows

    @property
    def name(self) -> str:
        """In GLSL, of a scalar, vector or matrix."""
        scalar, prefix = _SCALARS[self.scalar]
        if self.columns > 1:
            return f"{prefix}mat{self.columns}" + (f"x{self.rows}" if self.rows != self.columns else "")
        return f"{prefix}vec{self.rows}" if self.rows > 1 else scalar

    @property
    def scalar_bytes(self) -> int:
        return int(self.scalar[1:]) // 8

    @property
    def size(self) -> int:
        """In bytes. With no strides or offsets, the least that it can take."""
        if self.element:
            return self.count * (self.stride or self.element.size)
        if self.members:
            sizes = [member.type.size for member in self.members]
            return max(sum(sizes), *(each.offset + size for each, size in zip(self.members, sizes, strict=True)))
        vectors = self.rows if self.row_major else self.columns
        return vectors * self.stride or (self.rows * self.columns * self.scalar_bytes if self.scalar else 0)

    @property
    def innermost(self) -> "Type":
        """The scalar, vector or matrix that it starts with."""
        inner = self.element or (self.members[0].type if self.members else None)
        return inner.innermost if inner else self

    def variables(self, name: str, offset: int = 0) -> Iterator["Variable"]:
        """Taken apart as OpenGL names them: `p.scale`, `lights[1].colour`, and `weights` for a plain array."""
        if self.element and self.element.scalar:
            yield Variable(name, self.element, self.count, offset, self.stride)
        elif self.element:
            for index in range(min(self.count, MOST_VARIABLES) if self.element.size else 0):
                yield from self.element.variables(f"{name}[{index}]", offset + index * self.stride)
        elif self.scalar:
            yield Variable(name, self, 1, offset)
        for member in self.members:
            yield from member.type.variables(f"{name}.{member.name}".removeprefix("."), offset + member.offset)


@dataclass(frozen=True)
class Variable:
    """A scalar, vector or matrix, or an array of them, that a pass can set."""

    name: str
    type: Type
    count: int = 1
    offset: int = 0  # in its block; for a specialization constant, its id
    stride: int = 0
    used: bool = True
    default: tuple[float, ...] | None = None  # its initializer's value; empty if that is left to the compiler
    optional: bool = False  # a plain uniform may be left out, and then has its default or else zeros

    @property
    def numbers(self) -> int:
        return self.count * self.type.rows * self.type.columns


@dataclass(frozen=True)
class Port:
    """A sampler or image by its name; a block by its instance name, or else its last member's."""

    name: str
    kind: BindingKind
    slot: int
    type: Type  # a block's members, or a texel
    set: int = 0
    index: int = 0  # in an array of them
    block: str = ""
    prefix: str = ""  # of its members' names
    dimensions: str = "2D"  # of a sampler or image: 2D, 3D or 2DArray
    format: str = ""  # an image's, as `TEXELS` names it
    write_only: bool = False
    packed: bool = False  # only the driver knows where its members lie
    aliases: tuple[str, ...] = ()  # other blocks that are declared at the same binding
    used: bool = True


class Varying(NamedTuple):
    name: str
    type: Type
    used: bool
    qualifiers: str  # those that the vertex shader has to repeat


class Output(NamedTuple):
    name: str
    type: Type


@dataclass(frozen=True)
class Interface:
    ports: tuple[Port, ...] = ()
    uniforms: tuple[Variable, ...] = ()  # outside any block
    pushed: tuple[Variable, ...] = ()
    constants: tuple[Variable, ...] = ()  # for specialization
    outputs: tuple[Output, ...] = ()  # of a fragment shader, by location
    varyings: tuple[Varying, ...] = ()
    workgroup: tuple[int, ...] = (1, 1, 1)
    shared_bytes: int = 0
    capabilities: tuple[str, ...] = ()  # as `TargetInfo.capabilities` names them
    vulkan_only: str = ""  # something that it declares and that no other API has
    unnumbered: str = ""  # a port that has no layout(binding), which Vulkan needs
    unbindable: str = ""  # something that it uses and that no job can supply


@cache
def _types() -> dict[str, Type]:
    shapes = [(rows, columns) for rows in (1, 2, 3, 4) for columns in (1, 2, 3, 4) if rows > 1 or columns == 1]
    every = [Type(scalar, *shape) for scalar in _SCALARS for shape in shapes if shape[1] == 1 or scalar[0] == "f"]
    named = {each.name: each for each in every}
    named |= {f"{each.name}x{each.rows}": each for each in every if each.rows == each.columns > 1}
    named |= {name: Type(scalar) for scalar, name in _OTHER_NAMES.items()}
    return named | {f"{scalar}vec{rows}": Type(scalar, rows) for scalar in _OTHER_NAMES for rows in (2, 3, 4)}


def type_named(name: str) -> Type | None:
    """A scalar, vector or matrix."""
    return _types().get(name)


def merged_aliases(ports: list[Port]) -> tuple[Port, ...]:
    """Blocks at one binding are views of one buffer. The first that is used speaks for them."""
    groups: dict[object, list[Port]] = {}
    for port in ports:
        groups.setdefault((port.kind, port.set, port.slot, port.index) if port.block else port.name, []).append(port)
    merged = []
    for group in groups.values():
        first = next((port for port in group if port.used), group[0])
        merged.append(replace(first, aliases=tuple(port.name for port in group if port is not first)))
    return tuple(merged)


def in_array(port: Port, length: int) -> list[Port]:
    def indexed(name: str, index: int) -> Any:
        return name and f"{name}[{index}]"

    names = {"name": port.name, "block": port.block, "prefix": port.prefix}
    return [replace(port, index=at, **{key: indexed(name, at) for key, name in names.items()}) for at in range(length)]


def block_variables(members: Type, prefix: str, used: Container[str] | None = None) -> tuple[Variable, ...]:
    """`used` has the names of the members that the shader reads; by default, all."""
    parts = (
        replace(part, used=used is None or member.name in used)
        for member in members.members
        for part in member.type.variables(f"{prefix}.{member.name}".removeprefix("."), member.offset)
    )
    return tuple(islice(parts, MOST_VARIABLES))
