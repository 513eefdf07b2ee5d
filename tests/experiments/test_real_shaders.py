"""What real shaders declare, each set or refused: never left at zero for the driver to be blamed."""

import pytest
import tomlkit
from msgspec import structs

from gpudiag.errors import BadInput
from gpudiag.experiments.load import load_experiment
from gpudiag.experiments.write import write_experiment
from gpudiag.model.results import Location
from gpudiag.running.attempt import Trial
from gpudiag.running.trial import run_trial
from gpudiag.shader.spirv.compile import compiled
from gpudiag.workbench.watch import Watch, run_watch
from tests.faults import FaultyTarget

FETCH = "texelFetch(a, ivec2(gl_FragCoord.xy), 0)"
COMPUTE = "layout(local_size_x = 1) in;\nlayout(std430, binding = 0) buffer Out { float result[]; };\n"


@pytest.fixture
def made(tmp_path):
    """An experiment that has to give 6 in each of four values, from an `a` of threes if it is a fragment shader."""

    def make(source, name="shader.frag", files=(), tensors=(), top=(), **step):
        for path, text in {name: source, **dict(files)}.items():
            (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / path).write_bytes(text if isinstance(text, bytes) else text.encode())
        tables = {"a": {"shape": [4], "values": 3}, "result": {"shape": [4]}, **dict(tensors)}
        step = {"shader": name, "output": "result", "groups": [4, 1, 1], "expected": {"values": 6}} | step
        (tmp_path / "experiment.toml").write_text(tomlkit.dumps({**dict(top), "tensors": tables, "passes": [step]}))
        return load_experiment(tmp_path)

    return make


def attempt(target, experiment):
    return run_trial(target, Trial(experiment.cases[0], library=experiment.library))


def scaling(declarations, factor):
    return f"uniform sampler2D a;\n{declarations}\nout vec4 o;\nvoid main() {{ o = {FETCH} * {factor}; }}"


def storing(declarations, value, version=""):
    return f"{version}\n{declarations}\n{COMPUTE}void main() {{ result[gl_GlobalInvocationID.x] = {value}; }}"


# Declarations, an expression that must be 2, and the uniforms.
UNIFORMS = {
    "initializer": ("uniform float k = 2.0;", "k", {}),
    "initializer overridden": ("uniform float k = 1.0;", "k", {"k": 2}),
    "branches": ("#ifndef WHOLE\nuniform float k;\n#else\nuniform int k;\n#endif", "(k + 0.5)", {"k": 1.5}),
    "struct by member": ("struct P { float k; };\nuniform P p;", "p.k", {"k": 2}),
    "struct as a table": (
        "struct P { int n; float k; };\nuniform P p;",
        "(p.k + float(p.n))",
        {"p": {"k": 3, "n": -1}},
    ),
    "matrix": ("uniform mat2x3 m;", "m[1][0]", {"m": [[0, 0, 0], [2, 0, 0]]}),
    "array": ("uniform float w[3];", "w[2]", {"w": [0, 1, 2]}),
    "bool": ("uniform bool on;", "(on ? 2.0 : 0.0)", {"on": True}),
    "macro": ("#define DECLARE(name) uniform float name;\nDECLARE(k)", "k", {"k": 2}),
    "block": (
        "layout(std140) uniform B { float w[2]; mat2 m; };",
        "(w[1] + m[1][1])",
        {"w": [0, 3], "m": [0, 0, 0, -1]},
    ),
}


@pytest.mark.parametrize("api", ["gl", "gles", "webgl", "vulkan"])
@pytest.mark.parametrize("kind", UNIFORMS)
def test_every_kind_of_uniform_is_set(made, request, api, kind):
    declarations, two, uniforms = UNIFORMS[kind]
    if api == "vulkan":
        source = storing(declarations.replace("std140", "std140, binding = 1"), f"3.0 * {two}")
        experiment = made(source, "s.comp", uniforms=uniforms)
    else:
        experiment = made(scaling(declarations, two), uniforms=uniforms)
    result = attempt(request.getfixturevalue(api), experiment).result
    assert result.verdict == ("skipped" if (kind, api) == ("macro", "vulkan") else "pass"), result


@pytest.mark.parametrize(
    ("declarations", "uniforms", "problem"),
    [
        ("uniform int k;", {"k": 2.9}, "int k cannot hold 2.9"),
        ("uniform uint k;", {"k": -1}, "uint k cannot hold -1"),
        ("uniform float k; // the scale", {"scale": 2}, "uniforms.scale: shader.frag declares no uniform"),
        ("uniform float k;", {"infinite_halves": 2}, "declares no uniform"),
        ("uniform float k;", {"k": [1, 2]}, "float k takes 1 number, not 2"),
        ("uniform float k;", {"k": "?"}, "give k in place of"),
        ("layout(std140) uniform B { float k; };", {}, "reads k"),
    ],
)
def test_a_uniform_that_cannot_be_set_is_refused(made, declarations, uniforms, problem):
    with pytest.raises(BadInput, match=problem):
        made(scaling(declarations, "float(k)"), uniforms=uniforms)


def test_a_uniform_that_is_renamed_in_the_editor_is_not_dropped(made, gl):
    experiment = made(scaling("uniform float k;", "k"), uniforms={"k": 2})
    library = experiment.library.edited({"shader.frag": scaling("uniform float gain;", "gain")})
    result = run_trial(gl, Trial(experiment.cases[0], library=library)).result
    assert result.values == 0 and "no uniform named 'k'" in result.reason


PUSHED = storing("layout(push_constant) uniform P { uint n; vec3 v; } p;", "float(p.n) * p.v.z", "#version 450")


@pytest.mark.parametrize("name", ["s.comp", "s.spv"])
def test_a_push_constant_block_is_set_on_vulkan_and_skipped_elsewhere(made, vulkan, gl, name):
    source = compiled(PUSHED) if name.endswith(".spv") else PUSHED
    experiment = made(source, name, uniforms={"n": 3, "p.v": [0, 0, 2]})
    assert [attempt(target, experiment).result.verdict for target in (vulkan, gl)] == ["pass", "skipped"]
    assert "only Vulkan takes" in attempt(gl, experiment).result.reason
    with pytest.raises(BadInput, match=r"reads p\.v"):
        made(source, name, uniforms={"n": 3})


def test_specialization_constants_go_by_name_or_id_and_take_floats(made, vulkan):
    constants = "layout(constant_id = 7) const float k = 0.0;\nlayout(constant_id = 2) const bool on = false;"
    source = storing(constants, "on ? 4.0 * k : 0.0")
    assert attempt(vulkan, made(source, "s.comp", specialization={"k": 1.5, "2": True})).result.verdict == "pass"
    with pytest.raises(BadInput, match="no specialization constant 'j'"):
        made(source, "s.comp", specialization={"j": 1})


def test_what_a_module_declares_is_enabled_or_named(made, vulkan):
    wide = storing(
        "#extension GL_ARB_gpu_shader_int64 : require", "float(6ul << 40 >> 40 + gl_WorkGroupID.y)", "#version 450"
    )
    assert attempt(vulkan, made(wide, "s.comp")).result.verdict == "pass"
    lacking = FaultyTarget(vulkan)
    lacking.info = structs.replace(vulkan.info, capabilities=("Shader",))
    result = attempt(lacking, made(wide, "s.comp")).result
    assert result.verdict == "skipped" and "Int64" in result.reason


def test_an_extension_that_the_target_lacks_skips_the_case(made, gl):
    result = attempt(gl, made(storing("#extension GL_XX_unheard_of : require", "6.0", "#version 450"), "s.comp")).result
    assert result.verdict == "skipped" and "GL_XX_unheard_of" in result.reason


OLD_GLSL = """#version 100
precision highp float;
uniform sampler2D a;
varying vec2 place;
void main() { gl_FragColor = texture2D(a, place) * 2.0; }"""


@pytest.mark.parametrize("api", ["gl", "gles", "webgl"])
def test_glsl_es_100_runs_and_can_be_watched(made, request, api):
    target = request.getfixturevalue(api)
    ran = attempt(target, made(OLD_GLSL))
    watched = run_watch(target, ran, Watch("shader.frag", *OLD_GLSL.partition("texture2D(a, place)")))
    assert (ran.result.verdict, watched.frame.actual.tolist(), watched.changed) == ("pass", [3] * 4, 0)


def test_a_watch_takes_narrow_types_macros_and_late_extensions(made, vulkan):
    source = """#version 450
        #define at size
        #define size 3
        layout(local_size_x = 1) in;
        #extension GL_EXT_shader_explicit_arithmetic_types_int8 : require
        layout(push_constant) uniform P { int n; } p;
        layout(binding = 0) buffer Out { float result[]; };
        layout(binding = 1) buffer Unused { float unused[]; };
        void main() { result[gl_GlobalInvocationID.x] = float(at) * -float(int8_t(p.n)); }"""
    ran = attempt(vulkan, made(source, "s.comp", uniforms={"n": -2}))
    watched = run_watch(vulkan, ran, Watch("s.comp", *source.partition("int8_t(p.n)")))
    assert (watched.type, watched.frame.actual.ravel().tolist(), watched.changed) == ("int8_t", [-2] * 4, 0)


def test_defines_and_includes_reach_the_compiler_and_survive_saving(made, gl, tmp_path):
    files = {"lib/two.glsl": '#pragma once\n#include "../one.h"\n#define TWO (ONE + EXTRA)', "one.h": "#define ONE 1.0"}
    declarations = (
        '#extension GL_GOOGLE_include_directive : require\n#include <two.glsl>\n#if 0\n#include "gone.h"\n#endif'
    )
    top = {"defines": {"EXTRA": 5.0, "ON": True}, "include": ["lib"]}
    experiment = made(scaling(declarations, "TWO * float(ON)"), files=files, top=top, defines={"EXTRA": "1.0"})
    ran = attempt(gl, experiment)
    saved = attempt(gl, load_experiment(write_experiment(ran, tmp_path / "saved")))
    assert (ran.result.verdict, saved.result.verdict, saved.result.hash) == ("pass", "pass", ran.result.hash)


def test_an_include_cannot_leave_an_experiment(made, tmp_path):
    (tmp_path.parent / "outside.glsl").write_text("#define TWO 2.0")
    with pytest.raises(BadInput, match=r"shader\.frag:2: there is no file"):
        made(scaling('#include "../outside.glsl"', "TWO"))


@pytest.mark.parametrize("api", ["gl", "vulkan"])
def test_a_compile_error_is_at_the_users_own_line_in_an_included_file(made, request, api):
    files = {"common.glsl": "// A comment\n\nfloat six() {\n    return oops;\n}"}
    experiment = made(storing('#include "common.glsl"', "six()", "#version 450"), "s.comp", files, defines={"A": 1})
    result = attempt(request.getfixturevalue(api), experiment).result
    assert (result.verdict, result.location) == ("mismatch", Location("common.glsl", 4, "return oops;"))


@pytest.mark.parametrize("second", [7, 8])
def test_each_of_several_outputs_is_judged_and_saved(made, gl, tmp_path, second):
    source = """layout(location = 0) out vec4 o; layout(location = 1) out uvec4 p;
        void main() { o = vec4(6); p = uvec4(7); }"""
    tensors = {"other": {"shape": [4], "element": "u8", "format": "rgba8ui"}}
    ran = attempt(
        gl, made(source, tensors=tensors, output=["result", "other"], expected=[{"values": 6}, {"values": second}])
    )
    saved = attempt(gl, load_experiment(write_experiment(ran, tmp_path / "saved")))
    for result in (ran.result, saved.result):
        assert (result.verdict, result.values, result.failures) == (
            ("pass", 8, 0) if second == 7 else ("mismatch", 8, 4)
        )


def test_a_volume_takes_its_depth_from_the_first_dimension(made, gl):
    source = "uniform sampler3D v;\nout vec4 o;\nvoid main() { o = vec4(texelFetch(v, ivec3(0, 0, 2), 0).x); }"
    tensors = {"v": {"shape": [3, 1, 1], "lanes": 1, "width": 1, "values": [4, 5, 6]}}
    assert attempt(gl, made(source, tensors=tensors)).result.verdict == "pass"
