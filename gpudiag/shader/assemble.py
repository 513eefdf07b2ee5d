"""One source for every API: only the preamble differs, and on Vulkan the uniforms become push constants."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

from gpudiag.errors import Unsupported
from gpudiag.model.job import Stage
from gpudiag.model.target import Dialect
from gpudiag.shader.dialects import FLOAT_CONTROL_FEATURES
from gpudiag.shader.glsl.directives import Expansion, Line
from gpudiag.shader.glsl.prune import without_unused_functions
from gpudiag.shader.interface import UNIFORM, Interface, read_interface
from gpudiag.shader.library import Library

_PREAMBLE, _VERTEX_SHADER = "preamble.glsl", "quad.vert"
_LACKS = {
    "compute": "compute shaders",
    "fragment": "fragment shaders in gpudiag",
    "mediump": "mediump, which means nothing in desktop OpenGL",
    "float_targets": "float render targets",
    "pack16": "packHalf2x16 and its kin",
    "pack8": "packUnorm4x8 and its kin",
    "bit_functions": "the integer and bit-field functions",
    "precise": "precise and fma",
    "float16": "Vulkan's fp16 arithmetic",
    "storage16": "Vulkan's 16-bit storage",
    "int8": "Vulkan's 8-bit integers",
    "specialization_constants": "Vulkan's specialization constants",
    "subgroup_basic": "Vulkan's subgroups",
    **dict.fromkeys(FLOAT_CONTROL_FEATURES, "this mode of Vulkan's float controls"),
}


@dataclass(frozen=True)
class Shader:
    text: str
    origins: tuple[tuple[str, int], ...]  # file and line of each line of text
    paths: tuple[str, ...]  # every file that went in, the entry first
    edited: bool
    interface: Interface


def require(dialect: Dialect, *features: str) -> None:
    for feature in features:
        if not dialect.has(feature):
            raise Unsupported(f"This target lacks {_LACKS.get(feature, feature.replace('_', ' '))}.")


def assemble(library: Library, path: str, choices: Mapping[str, str], dialect: Dialect, stage: Stage) -> Shader:
    """Raises Unsupported, or ShaderError for a mistake in our own directives."""
    require(dialect, stage)
    given = {**choices, "stage": stage, "language": dialect.language, "version": str(dialect.version)}
    known = _assembled(library, path, dialect, stage)
    # Many cases differ only in choices that the shader never consults, such as their inputs' region.
    for names, shaders in list(known.items()):
        if shader := shaders.get(tuple(map(given.get, names))):
            return shader
    body = Expansion(library.files(), given)
    body.expand(path)
    shader, names = _finished(body, library, dialect, stage), tuple(sorted(body.consulted))
    known.setdefault(names, {})[tuple(map(given.get, names))] = shader
    return shader


@lru_cache(256)
def _assembled(*_: object) -> dict[tuple[str, ...], dict[tuple[str | None, ...], Shader]]:
    """By the names of the choices that were consulted, and then their values."""
    return {}


def _finished(body: Expansion, library: Library, dialect: Dialect, stage: Stage) -> Shader:
    require(dialect, *body.needs)
    lines = body.lines
    # A shader with its own #version is somebody's exact text.
    if not (lines and re.match(r"\s*#\s*version", lines[0].text)):
        extensions = dict.fromkeys(name for need in (stage, *body.needs) for name in dict(dialect.features)[need])
        enabled = "\n".join(f"#extension {name} : require" for name in extensions)
        preamble = Expansion(body.files, {**body.choices, "extensions": enabled, "extended": str(bool(enabled))})
        preamble.expand(_PREAMBLE)
        lines = [line for line in preamble.lines if line.text] + without_unused_functions(lines)
    interface = read_interface(_joined(lines))
    if dialect.language == "vulkan":
        lines = _with_push_constants(lines, interface)
    edited = any(name in (*body.paths, _PREAMBLE, _VERTEX_SHADER) for name, _ in library.edits)
    return Shader(
        _joined(lines), tuple((line.path, line.number) for line in lines), tuple(body.paths), edited, interface
    )


@lru_cache(16)
def vertex_shader(library: Library, version_line: str, varying: str) -> str:
    quad = Expansion(library.files(), {"varying": varying})
    quad.expand(_VERTEX_SHADER)
    return f"{version_line}\n{_joined(quad.lines)}"


def _with_push_constants(lines: list[Line], interface: Interface) -> list[Line]:
    """Members keep their order of declaration, which is also the order of a pass's uniforms."""
    members = " ".join(f"{kind} {name};" for name, kind in interface.uniforms)
    blocks = iter([f"layout(push_constant) uniform PushConstants {{ {members} }};"])
    return [line._replace(text=UNIFORM.sub(lambda _: next(blocks, ""), line.text)) for line in lines]


def _joined(lines: list[Line]) -> str:
    return "".join(f"{line.text}\n" for line in lines)
