"""From a shader's files and a case's choices to the module that a driver gets, and what that module declares.

One source serves every API: only the preamble differs, and on Vulkan plain uniforms become push constants.
"""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

from gpudiag.errors import Unavailable, Unsupported
from gpudiag.model.evidence import Origins
from gpudiag.model.job import Module, Stage
from gpudiag.model.target import Dialect
from gpudiag.shader.dialects import FLOAT_CONTROL_FEATURES, takes_version
from gpudiag.shader.glsl import rewrite
from gpudiag.shader.glsl.declarations import interface_of, written_names
from gpudiag.shader.glsl.directives import Expansion, Line
from gpudiag.shader.glsl.macros import Preprocessor
from gpudiag.shader.glsl.syntax import NotGlsl
from gpudiag.shader.glsl.tree import Tree, parse, qualifiers
from gpudiag.shader.glsl.version import Version
from gpudiag.shader.interface import Interface
from gpudiag.shader.library import Library, shipped_files
from gpudiag.shader.spirv.compile import InvalidShader, compiled
from gpudiag.shader.spirv.reflect import reflect

_PREAMBLE, _VERTEX_SHADER = "preamble.glsl", "quad.vert"
DEFINES = "<defines>"  # stands for the file of the lines that -D makes
_EXTENSION_NAME = re.compile(r"\bGL_[A-Z0-9]+_[a-z0-9]\w*|\bVULKAN\b")
_NCNN_MODES = ("fp32", "fp16_packed", "fp16_storage", "fp16_arithmetic", "bf16_packed", "bf16_storage")
PRESETS = tuple(f"ncnn_{mode}" for mode in _NCNN_MODES)  # presets/FRAMEWORK.glsl, with the choice preset=MODE
_LACKS = {
    "compute": "compute shaders",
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


class Options(NamedTuple):
    """What a framework's own build would give the compiler."""

    defines: tuple[tuple[str, str], ...] = ()
    folders: tuple[str, ...] = ()  # where included files are looked for
    preset: str = ""  # a framework's macros, such as ncnn_fp32
    workgroup: tuple[int, ...] = ()  # for a shader that leaves its size to the host


@dataclass(frozen=True)
class Shader:
    module: Module
    interface: Interface
    origins: Origins = ()
    paths: tuple[str, ...] = ()  # every file that went in, the entry first
    version: Version = field(default_factory=Version)
    edited: bool = True  # whether any of them is not as it was shipped
    known: frozenset[str] = frozenset()  # the extensions that it mentions and its compiler knows
    code: bytes = b""  # the SPIR-V that `interface` was reflected from, if it was

    @property
    def tree(self) -> Tree:
        return parse(self.module.text, self.known)

    @property
    def lacking(self) -> list[str]:
        """The extensions that it asks for, and that the target does not list."""
        asked = (name for name, behaviour in self.tree.extensions.items() if behaviour != "disable")
        return [name for name in asked if name not in self.known and name != "all"]

    @property
    def written(self) -> set[str]:
        """The names of the ports that it stores to."""
        if self.code:
            return set(reflect(self.code, {}, self.module.entry).written)
        names = written_names(self.tree)
        roots = {
            port.name: [port.prefix.partition("[")[0]]
            if port.prefix
            else [port.name.partition("[")[0], *(each.name for each in port.type.members)]
            for port in self.interface.ports
        }
        return {name for name, own in roots.items() if names.intersection(own)}

    def specialized(self, values: Mapping[int, float]) -> Interface:
        """Its sizes and capabilities may follow these constants."""
        if not values:
            return self.interface
        return reflect(self.code, values, self.module.entry).interface if self.code else interface_of(self.tree, values)


def require(dialect: Dialect, *features: str) -> None:
    for feature in features:
        if not dialect.has(feature) and feature == "fragment":
            raise Unsupported("On Vulkan, gpudiag runs only compute shaders.")
        if not dialect.has(feature):
            raise Unsupported(f"This target lacks {_LACKS.get(feature, feature.replace('_', ' '))}.")


def from_spirv(path: str, module: Module, dialect: Dialect) -> Shader:
    """Raises Unsupported or InvalidModule."""
    reflection = reflect(module.code, {}, module.entry)
    if dialect.language != "vulkan":
        raise Unsupported(f"{path} is SPIR-V, which only Vulkan takes.")
    require(dialect, reflection.stage)
    return Shader(module, reflection.interface, paths=(path,), code=module.code)


def assemble(
    library: Library,
    path: str,
    choices: Mapping[str, str],
    dialect: Dialect,
    stage: Stage,
    extensions: tuple[str, ...] = (),
    options: Options = Options(),  # noqa: B008 (it is immutable)
) -> Shader:
    """`extensions` are those that the target lists. Raises Unsupported, or ShaderError for a mistake in a directive."""
    require(dialect, stage)
    given = {**choices, "stage": stage, "language": dialect.language, "version": str(dialect.version)}
    known = _assembled(library, path, dialect, stage, extensions, options)
    # Many cases differ only in choices that the shader never consults, such as their inputs' region.
    for names, shaders in list(known.items()):
        if shader := shaders.get(tuple(map(given.get, names))):
            return shader
    assembly = _Assembly(library, given, dialect, extensions, options)
    shader, names = assembly.shader(path, stage), tuple(sorted(assembly.body.consulted))
    known.setdefault(names, {})[tuple(map(given.get, names))] = shader
    return shader


@lru_cache(256)
def _assembled(*_: object) -> dict[tuple[str, ...], dict[tuple[str | None, ...], Shader]]:
    """By the names of the choices that were consulted, and then their values."""
    return {}


class _Assembly:
    def __init__(
        self, library: Library, choices: dict[str, str], dialect: Dialect, listed: tuple[str, ...], options: Options
    ) -> None:
        self._library, self._dialect, self._listed, self._options = library, dialect, listed, options
        framework, _, mode = options.preset.partition("_")
        self._preset = f"presets/{framework}.glsl" if framework else ""
        self.body = Expansion(
            library.files(), choices | {"preset": mode} if mode else choices, options.folders, self._is_live
        )
        self._preprocessor, self._lines_read = Preprocessor(self), 0

    def __contains__(self, name: object) -> bool:
        """Whether the compiler knows this extension. glslang is taken to know them all."""
        if self._dialect.language == "vulkan":
            return bool(_EXTENSION_NAME.fullmatch(str(name)))
        return name in self._listed or str(name).removeprefix("GL_") in self._listed

    def _is_live(self, lines: list[Line]) -> bool:
        with suppress(NotGlsl, RecursionError):
            if not self._lines_read:
                self._preprocessor.read(f"#version {Version(self._dialect.version, self._dialect.language == 'es')}", 0)
            for line in lines[self._lines_read :]:
                self._preprocessor.read(line.text, 0)
        self._lines_read = len(lines)
        return self._preprocessor.live

    def shader(self, path: str, stage: Stage) -> Shader:
        lines, is_verbatim = self._lines(path, stage)
        text = _joined(lines)
        known = frozenset(name for name in _EXTENSION_NAME.findall(text) if name in self)
        tree = parse(text, known)
        if not is_verbatim and _is_for_webgl_1(tree):
            lines, is_verbatim = [Line("#version 100", path, 1), *self.body.lines], True
            tree = parse(_joined(lines), known)
        interface = interface_of(tree, {})
        if is_verbatim and not takes_version(self._dialect, tree.version, self._listed):
            raise Unsupported(f"{path} is written in GLSL {tree.version}, which this target does not take.")
        if interface.vulkan_only and self._dialect.language != "vulkan":
            raise Unsupported(f"{path} has layout({interface.vulkan_only}), which only Vulkan takes.")
        if interface.unnumbered and self._dialect.language == "vulkan":
            raise Unsupported(f"{path} gives {interface.unnumbered} no layout(binding), which Vulkan needs.")
        texts = self._with_uniforms_adapted(path, tree, interface, is_verbatim)
        unused = set() if is_verbatim else rewrite.unused_lines(tree)
        lines = [line._replace(text=texts[at]) for at, line in enumerate(lines) if at not in unused]
        paths = tuple(dict.fromkeys([path, *self.body.paths]))
        edited = any(name in paths for name, _ in self._library.edits)
        origins = tuple((line.path, line.number) for line in lines)
        shader = Shader(Module(text=_joined(lines)), interface, origins, paths, tree.version, edited, known)
        if self._dialect.language == "es":
            return shader
        return _for_vulkan(shader) if self._dialect.language == "vulkan" else _for_desktop(shader)

    def _lines(self, path: str, stage: Stage) -> tuple[list[Line], bool]:
        """And whether it has its own #version, which makes it somebody's exact text."""
        body, options = self.body, self._options
        body.lines += [
            Line(f"#define {name} {value}", DEFINES, at) for at, (name, value) in enumerate(options.defines, 1)
        ]
        if self._preset:
            body.expand(self._preset)
        start = len(body.lines)
        body.expand(path)
        require(self._dialect, *body.needs)
        is_verbatim = start < len(body.lines) and rewrite.is_version(body.lines[start].text)
        if options.workgroup:
            sizes = (f"local_size_{axis} = {size}" for axis, size in zip("xyz", options.workgroup, strict=True))
            place = max(start + is_verbatim, rewrite.leading_extensions([line.text for line in body.lines]))
            body.lines.insert(place, Line(f"layout({', '.join(sizes)}) in;", DEFINES, len(options.defines) + 1))
        if is_verbatim:
            return [body.lines[start], *body.lines[:start], *body.lines[start + 1 :]], True
        features = dict(self._dialect.features)
        extensions = dict.fromkeys(name for need in (stage, *body.needs) for name in features[need])
        enabled = "\n".join(f"#extension {name} : require" for name in extensions)
        # A shader's own extensions have to come before the preamble's first statement, and may need GLSL 4.50.
        own = rewrite.leading_extensions([line.text for line in body.lines])
        preamble = Expansion(
            shipped_files(), {**body.choices, "extensions": enabled, "extended": str(bool(enabled or own))}
        )
        preamble.expand(_PREAMBLE)
        version, *rest = (line for line in preamble.lines if line.text)
        directives = list(takewhile(lambda line: line.text.startswith("#"), rest))
        return [version, *directives, *body.lines[:own], *rest[len(directives) :], *body.lines[own:]], False

    def _with_uniforms_adapted(self, path: str, tree: Tree, interface: Interface, is_verbatim: bool) -> list[str]:
        """Only desktop GLSL gives a uniform an initializer, and Vulkan has no uniform outside a block."""
        language = self._dialect.language
        if not interface.uniforms or language == "desktop" or (language == "es" and is_verbatim):
            return tree.lines
        declared = rewrite.plain_uniforms(tree, interface)
        if language == "vulkan" and not all(
            tree.is_written(end) for each in declared for end in (each.first, each.last)
        ):
            raise Unsupported(f"{path} declares a uniform through a macro, and Vulkan takes uniforms only in blocks.")
        edits = (
            rewrite.without_initializers(declared) if language == "es" else rewrite.as_push_constants(tree, declared)
        )
        return rewrite.edited(tree, edits)


def _is_for_webgl_1(tree: Tree) -> bool:
    """There a shader needs no #version."""
    declares_output = any("out" in qualifiers(each) for each in tree.declarations)
    return not declares_output and not tree.mentions.isdisjoint(("gl_FragColor", "gl_FragData"))


def _for_desktop(shader: Shader) -> Shader:
    """Its compiler works out each initializer itself."""
    uniforms = tuple(replace(each, default=each.default and ()) for each in shader.interface.uniforms)
    return replace(shader, interface=replace(shader.interface, uniforms=uniforms))


def _for_vulkan(shader: Shader) -> Shader:
    """With the interface that glslang gave it. The suite's own shaders are not made to wait for that."""
    defaults = {each.name: each.default for each in shader.interface.uniforms}
    code = _compiled_early(shader) if shader.edited else b""
    if not code and not defaults:
        return shader
    interface = reflect(code, {}).interface if code else interface_of(shader.tree, {})
    pushed = tuple(
        replace(each, default=defaults.get(each.name), optional=each.name in defaults) for each in interface.pushed
    )
    return replace(shader, interface=replace(interface, pushed=pushed), code=code)


def _compiled_early(shader: Shader) -> bytes:
    """Nothing for a shader that does not compile: the target will say why, as any target does."""
    try:
        return compiled(shader.module.text)
    except Unavailable:
        return b""
    except InvalidShader as log:
        if unknown := log.unknown_extension:
            raise Unsupported(f"The installed glslang does not know {unknown}. Install a newer one.") from None
        return b""


@lru_cache(16)
def vertex_shader(version: Version, varying: str = "uv", qualifiers: str = "") -> Module:
    choices = {"varying": varying, "qualifiers": qualifiers, "legacy": str(version.is_legacy)}
    needs_extension = "location" in qualifiers and not version.es and version.number < 410
    quad = Expansion(shipped_files(), choices | {"extended": str(needs_extension)})
    quad.expand(_VERTEX_SHADER)
    profile = " core" if not version.es and version.number >= 150 else ""
    return Module(text=f"#version {version}{profile}\n{_joined(quad.lines)}")


def _joined(lines: list[Line]) -> str:
    return "".join(f"{line.text}\n" for line in lines)
