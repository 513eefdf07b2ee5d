"""The GLSL front end: examples, agreement with glslang, and damaged text."""

import random
import subprocess

import pytest

from gpudiag.model.ids import Construct
from gpudiag.shader.glsl.constants import whole_number
from gpudiag.shader.glsl.constructs import constructs_of
from gpudiag.shader.glsl.declarations import interface_of, written_names
from gpudiag.shader.glsl.rewrite import unused_lines
from gpudiag.shader.glsl.syntax import Parser
from gpudiag.shader.glsl.tokens import tokens_of
from gpudiag.shader.glsl.tree import parse
from gpudiag.shader.spirv.compile import compiled, find_glslang
from gpudiag.shader.spirv.module import InvalidModule
from gpudiag.shader.spirv.reflect import reflect

RICH = """#version 450
#extension GL_EXT_control_flow_attributes : enable
#define WIDTH (2 * 4)
#define JOIN(a, b) a##b
struct Light { vec3 place; float power[2]; };
layout(local_size_x = WIDTH, local_size_y_id = 3) in;
layout(constant_id = 1) const int TAPS = 3;
layout(push_constant) uniform Parameters { uint n; mat3 turn; Light lights[2]; bool on; } p;
layout(set = 1, binding = 2, std430) restrict readonly buffer In { int count; vec4 values[]; };
layout(binding = 0) writeonly buffer Out { float o[]; } result;
layout(binding = 4, rgba16f) uniform readonly highp image2D picture;
shared float partial[WIDTH * TAPS];
float unused(in highp vec4 x) { return tan(x.x); }
void main() {
    float a = JOIN(val, ues)[0].x, b = imageLoad(picture, ivec2(0)).x, c = p.lights[1].power[1];
    [[unroll]] for (int i = 0; i < TAPS; ++i) partial[i] = p.on ? a*b+c : exp(-a);
    result.o[p.n] = partial[0] * p.turn[1][2];
}
"""


def test_constructs_do_not_depend_on_spaces_and_leave_out_what_is_never_called():
    found = constructs_of(parse(RICH))
    assert {each.name for each in found if each.kind == "operator"} == {"*", "+"}
    assert {each.name for each in found if each.kind == "call"} == {"exp", "imageLoad"}
    assert {Construct("feature", name) for name in ("loop", "struct", "shared", "matrix")} <= found


def test_the_interface_is_read_from_the_declarations():
    interface = interface_of(parse(RICH), {1: 5, 3: 2})
    assert [(port.name, port.kind, port.set, port.slot, port.write_only) for port in interface.ports] == [
        ("picture", "image", 0, 4, False),
        ("values", "storage", 1, 2, False),
        ("result", "storage", 0, 0, True),
    ]
    assert (interface.workgroup, interface.shared_bytes) == ((8, 2, 1), 4 * 8 * 5)
    assert written_names(parse(RICH)) >= {"result", "partial"} and "values" not in written_names(parse(RICH))


def test_no_kind_of_uniform_vanishes():
    source = """struct P { float scale; ivec2 size; };
        uniform P p[2]; uniform mat4 m; uniform bool flag = true, other; uniform float weights[1 + 2];"""
    found = [(each.name, each.type.name, each.count) for each in interface_of(parse(source), {}).uniforms]
    assert found == [
        *((f"p[{at}].{name}", kind, 1) for at in (0, 1) for name, kind in (("scale", "float"), ("size", "ivec2"))),
        ("m", "mat4", 1),
        ("flag", "bool", 1),
        ("other", "bool", 1),
        ("weights", "float", 3),
    ]


def test_a_node_knows_its_place_even_across_lines():
    tree = parse("void main() {\n    x = (a +\n  b) * 2;\n}")
    (product,) = (node for node in tree.walk() if node.text == "*")
    assert (product.first.line, product.first.start, tree.text_of(product)) == (1, 8, "(a + b) * 2")


def random_member(rng, name, depth=0):
    """Its declaration, and those of the structs that it needs."""
    size = rng.choice(["", "", f"[{rng.randint(1, 3)}]"])
    if depth < 2 and rng.random() < 0.25:
        members, structs = zip(
            *(random_member(rng, f"{name}_{at}", depth + 1) for at in range(rng.randint(1, 3))), strict=True
        )
        return f"S{name} {name}{size};", f"{''.join(structs)}struct S{name} {{ {' '.join(members)} }};\n"
    kinds = ["float", "uint", "bool", "vec2", "ivec3", "vec4", "mat2", "mat3", "mat2x3", "mat4x2", "double", "dvec3"]
    return f"{rng.choice(kinds)} {name}{size};", ""


@pytest.mark.parametrize("rule", ["std140", "std430", "scalar"])
def test_blocks_are_laid_out_as_glslang_lays_them_out(rule):
    rng = random.Random(rule)
    blocks = []
    for number in range(25):
        members, structs = zip(*(random_member(rng, f"m{number}_{at}") for at in range(rng.randint(1, 6))), strict=True)
        block = f"layout({rule}, binding = {number}) buffer B{number} {{ {' '.join(members)} }} b{number};"
        blocks += [*structs, block]
    source = "\n".join(["#version 450\n#extension GL_EXT_scalar_block_layout : require", *blocks, "void main() {}"])

    def places(interface):
        parts = (
            part
            for port in sorted(interface.ports, key=lambda port: port.slot)
            for part in port.type.variables(port.name)
        )
        return [(each.name, each.offset, each.count, each.stride, each.type.stride) for each in parts]

    assert places(interface_of(parse(source), {})) == places(reflect(compiled(source), {}).interface)


def test_reflection_and_the_tree_agree_on_a_rich_shader():
    read, reflected = interface_of(parse(RICH), {1: 5, 3: 2}), reflect(compiled(RICH), {1: 5, 3: 2}).interface
    assert (read.workgroup, read.shared_bytes) == (reflected.workgroup, reflected.shared_bytes)
    assert [(each.name, each.offset) for each in read.pushed] == [(each.name, each.offset) for each in reflected.pushed]
    assert {(port.name, port.slot, port.format, port.write_only) for port in read.ports} == {
        (port.name, port.slot, port.format, port.write_only) for port in reflected.ports
    }


def random_expression(rng, names, depth=3):
    if not depth or rng.random() < 0.2:
        return rng.choice([*names, str(rng.randint(0, 9))])
    left, right = (random_expression(rng, names, depth - 1) for _ in range(2))
    sign = rng.choice(["+", "-", "*", "<", ">=", "==", "!=", "&&", "||", "&", "|", "^"])
    return rng.choice([f"{left} {sign} {right}", f"({left} {sign} {right})", f"!({left})", f"F({left}, {right})"])


@pytest.mark.parametrize("seed", range(5))
def test_macros_and_conditions_leave_what_glslang_leaves(seed, tmp_path):
    rng, names = random.Random(seed), ["A", "B", "C"]
    lines = ["#version 450", "#define F(x, y) (x - (y))", "#define A 1", "#define B A + 2", "#define C F(B, A)"]
    for at in range(40):
        first, second = (random_expression(rng, names) for _ in range(2))
        lines += [f"#if {first} && defined(A)", f"int a{at} = {second};", f"#elif {second}", f"int b{at} = C;"]
        lines += ["#else", "#undef A", f"#define A {rng.randint(0, 3)}", "#endif"]
    (tmp_path / "a.comp").write_text("\n".join([*lines, ""]))
    theirs = subprocess.run(
        [find_glslang(), "-E", tmp_path / "a.comp"], capture_output=True, text=True, check=True
    ).stdout
    expected = [token.text for line in theirs.splitlines() if not line.startswith("#") for token in tokens_of(line)]
    assert [token.text for token in parse("\n".join(lines)).tokens] == expected


@pytest.mark.parametrize(("text", "value"), [("1 + 2 * 3 << 1", 14), ("-7 / 2", -3), ("010 + 0x10u", 24), ("x", None)])
def test_constant_expressions(text, value):
    assert whole_number(Parser(tokens_of(text)).expression(), {}) == value


def use_fully(text):
    tree = parse(text)
    return interface_of(tree, {1: 2}), constructs_of(tree), written_names(tree), unused_lines(tree)


def test_damaged_glsl_never_raises():
    rng, broken = random.Random(1), 0
    words = [
        token.text for line in RICH.split("\n") for token in (*tokens_of(line), tokens_of("x")[0]._replace(text="\n"))
    ]
    for _ in range(1500):
        changed = list(words)
        for _ in range(rng.randint(1, 4)):
            at = rng.randrange(len(changed))
            changed[at : at + rng.randint(0, 3)] = rng.choices(
                [*words, "-1", "99999999999", "1e999", "\\", "é"], k=rng.randint(0, 2)
            )
        text = " ".join(changed).replace("JOIN (", "JOIN(")
        use_fully(text)
        broken += parse(text).broken
    assert 100 < broken < 1400


@pytest.mark.parametrize(
    "text",
    [
        "uniform float a\n" * 20_000 + "}",
        "float x = " + "(" * 50_000 + ";",
        "void main() " + "{" * 50_000,
        "#define A0 x x\n" + "".join(f"#define A{at + 1} A{at} A{at}\n" for at in range(40)) + "A40;",
        "struct S0 { float a; };"
        + "".join(f"struct S{at + 1} {{ S{at} a, b; }};" for at in range(40))
        + "uniform S40 s;",
        "const float a0 = 1.0;" + "".join(f"const float a{at + 1}[] = float[](a{at}, a{at});" for at in range(60)),
    ],
    ids=["unfinished", "parentheses", "braces", "macros", "structs", "constants"],
)
def test_text_that_would_never_end_is_cut_short(text):
    assert use_fully(text)[0].uniforms == ()


def test_damaged_spirv_is_refused_or_read():
    rng, code, refused = random.Random(1), compiled(RICH), 0
    for _ in range(1500):
        damaged = bytearray(code[: rng.choice([len(code)] * 9 + [rng.randrange(len(code))])])
        for at in rng.choices(range(len(damaged)), k=rng.randint(1, 4)) if damaged else ():
            damaged[at] = rng.choice([0, 1, 255, rng.randrange(64)])
        try:
            assert reflect(bytes(damaged), {1: 2}).stage in ("compute", "fragment")
        except InvalidModule:
            refused += 1
    assert 100 < refused < 1400
