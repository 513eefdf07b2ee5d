"""A shader that notes an expression's bits as it runs.

The expression is wrapped in CALL, a function that is overloaded for every type, notes its argument and returns it.
"""

from collections.abc import Mapping

from gpudiag.paths import RESOURCES
from gpudiag.shader.glsl import rewrite
from gpudiag.shader.glsl.directives import Expansion
from gpudiag.shader.glsl.rewrite import Edit
from gpudiag.shader.glsl.tree import Tree, parse, settings
from gpudiag.shader.glsl.vocabulary import BUILT_INS
from gpudiag.shader.interface import Type

CALL = "gpudiag_watch"
# What can be watched. A type's place here is its code.
TYPES = tuple(
    Type(scalar, rows)
    for scalar in ("f32", "i32", "u32", "b32", "f16", "i16", "u16", "i8", "u8")
    for rows in (1, 2, 3, 4)
)

_ARITHMETIC = "GL_EXT_shader_explicit_arithmetic_types"
_EXTENSIONS = {"f16": "float16", "i16": "int16", "u16": "int16", "i8": "int8", "u8": "int8"}
_COLOURS = "gpudiag_colours"
_NEWER_WORDS = {
    **{f"texture2D{kind}": f"texture{kind}" for kind in ("", "Proj", "Lod")},
    "gl_FragColor": f"{_COLOURS}[0]",
    "gl_FragData": _COLOURS,
}
_FREE_IN_OLD_GLSL = ("texture", "uint", "layout", "smooth", "flat", "centroid")


def instrumented(tree: Tree, constants: Mapping[str, object]) -> str:
    """`constants` are those of resources/watch.glsl. The tree has a function."""
    overloads = "\n".join(_overload(code, kind) for code, kind in enumerate(TYPES) if _can_pass(kind, tree))
    is_sized = any(name.startswith("local_size") for each in tree.declarations for name in settings(each))
    given = {name: str(value) for name, value in constants.items()} | {"overloads": overloads, "sized": str(is_sized)}

    def part(name: str) -> str:
        expansion = Expansion({"": (RESOURCES / "watch.glsl").read_text(encoding="utf-8")}, given | {"part": name})
        expansion.expand("")
        return "".join(f"{line.text}\n" for line in expansion.lines)

    edits = [Edit(each.name, each.name, "gpudiag_main") for each in tree.functions if each.name.text == "main"]
    return "\n".join([*rewrite.edited(tree, [_before_functions(tree, part("head")), *edits]), part("tail")])


def _before_functions(tree: Tree, text: str) -> Edit:
    """Every #extension is in force there, and no function has begun."""
    first = tree.functions[0].head.first
    return Edit(first, first, text + tree.lines[first.line][first.start : first.end])


def _can_pass(kind: Type, tree: Tree) -> bool:
    """A narrow type that is only stored cannot be a function's argument."""
    names = (_ARITHMETIC, f"{_ARITHMETIC}_{_EXTENSIONS.get(kind.scalar)}")
    return kind.scalar not in _EXTENSIONS or any(tree.extensions.get(name, "disable") != "disable" for name in names)


def _overload(code: int, kind: Type) -> str:
    name = f"highp {kind.name}" if kind.scalar in ("f32", "i32", "u32") else kind.name
    wide = Type(f"{kind.scalar[0]}32", kind.rows).name
    lanes = f"{Type(f'{kind.scalar[0]}32', 4).name}({wide}(gpudiag_value){', 0' * (4 - kind.rows)})"
    bits = f"{'floatBitsToUint' if kind.scalar[0] == 'f' else 'uvec4'}({lanes})"
    return f"{name} {CALL}({name} gpudiag_value) {{ gpudiag_note({bits}, {code}u); return gpudiag_value; }}"


def lacks_bit_casts(tree: Tree) -> bool:
    return tree.version.number < (300 if tree.version.es else 330)


def with_bit_casts(tree: Tree, outputs: int = 0) -> Tree:
    """In the words of GLSL 3.30 or ES 3.00. `outputs` counts a fragment shader's, and is 0 for a vertex shader."""
    words = _NEWER_WORDS | ({"varying": "in"} if outputs else {"attribute": "in", "varying": "out"})
    words["__VERSION__"] = str(tree.version.number)
    if tree.version.is_legacy:
        own = {each.name.text for each in tree.functions} & BUILT_INS
        words |= {name: f"gpudiag_own_{name}" for name in (*own, *_FREE_IN_OLD_GLSL)}
    newer = parse("\n".join(rewrite.with_version(rewrite.renamed(tree, words), "300 es" if tree.version.es else "330")))
    if _COLOURS not in newer.mentions:
        return newer
    declaration = _before_functions(newer, f"out highp vec4 {_COLOURS}[{outputs}];\n")
    return parse("\n".join(rewrite.edited(newer, [declaration])))
