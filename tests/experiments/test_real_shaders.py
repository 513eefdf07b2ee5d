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
from gpudiag.session import Request, run_checks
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
    "array of arrays": ("#needs compute\nuniform float w[2][2];", "w[1][0]", {"w": [[0, 0], [2, 0]]}),
    "array sized by a constant": ("const ivec2 S = ivec2(2, 1);\nuniform float w[S.x];", "w[1]", {"w": [0, 2]}),
    "default order": (
        "layout(row_major) uniform;\nlayout(std140) uniform B { mat2 m; };",
        "m[1][0]",
        {"m": [0, 0, 2, 0]},
    ),
    "order in a struct": (
        "struct S { mat2 m; };\nlayout(std140, row_major) uniform B { S s; };",
        "s.m[1][0]",
        {"m": [0, 0, 2, 0]},
    ),
    "array of blocks": ("layout(std140) uniform B { float k; } b[2];", "(b[1].k - b[0].k)", {"b[0].k": 1, "b[1].k": 3}),
    "sum overridden": ("uniform float k = 1.0 / 3.0;", "k", {"k": 2}),
    "another API's": (
        "#ifdef OTHER\nuniform P { float k; } p;\n#else\nuniform float k;\n#endif",
        "k",
        {"k": 2, "p.k": 2},
    ),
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
    assert result.verdict == (
        "skipped" if (kind, api) in [("macro", "vulkan"), ("array of arrays", "webgl")] else "pass"
    ), result


@pytest.mark.parametrize(
    ("declarations", "uniforms", "problem"),
    [
        ("uniform int k;", {"k": 2.9}, "int k cannot hold 2.9"),
        ("uniform uint k;", {"k": -1}, "uint k cannot hold -1"),
        ("uniform float k; // the scale", {"scale": 2}, "uniforms.scale: shader.frag declares no uniform"),
        ("uniform float k;", {"infinite_halves": 2}, "declares no uniform"),
        ("uniform float k;", {"p.k": 2}, "declares no uniform"),
        ("uniform float k;", {"float": 2, "k": 2}, "declares no uniform"),
        ("uniform float k;", {"a": 0, "k": 2}, "declares no uniform"),
        ("uniform float k;", {"k": 1e40}, "float k cannot hold"),
        ("uniform float k;", {"k": [1, 2]}, "float k takes 1 number, not 2"),
        ("uniform float k;", {"k": "?"}, "give k in place of"),
        ("layout(std140) uniform B { float k; };", {}, "reads k"),
    ],
)
def test_a_uniform_that_cannot_be_set_is_refused(made, declarations, uniforms, problem):
    with pytest.raises(BadInput, match=problem):
        made(scaling(declarations, "float(k)"), uniforms=uniforms)


@pytest.mark.parametrize(
    ("declarations", "two", "elsewhere"),
    [
        ("const float H = 4.0;\nuniform float k = 8.0 / H;", "k", "skipped"),
        ("uniform vec2 k = max(vec2(1, 2), vec2(3, 0));", "k.y", "skipped"),
        ("uniform mat2 k = mat2(mat3(2.0));", "k[1][1]", "skipped"),
        ("uniform int k = 0xFFFFFFFE;", "float(-k)", "pass"),
        ("uniform mat2 k = mat2(vec4(2, 0, 0, 1));", "k[0][0]", "pass"),
        ("uniform float k[2] = float[](-1.0, 2.0);", "k[1]", "pass"),
    ],
)
def test_an_initializer_is_right_or_left_to_a_compiler_that_takes_it(made, gl, gles, declarations, two, elsewhere):
    experiment = made(scaling(declarations, two))
    assert [attempt(target, experiment).result.verdict for target in (gl, gles)] == ["pass", elsewhere]


@pytest.mark.parametrize(
    ("keys", "problem"),
    [({"bind": {"aa": "a"}}, "bind.aa: .* no sampler"), ({"float_controls": ["Bogus:32"]}, "no mode 'Bogus'")],
)
def test_other_names_that_mean_nothing_are_refused(made, keys, problem):
    with pytest.raises(BadInput, match=problem):
        made(scaling("", "2.0"), **keys)


@pytest.mark.parametrize(
    "head",
    [
        "#version 450\nlayout(location = 3) in vec2 corner;",
        "#version 330\nnoperspective in vec2 corner;",
        "#version 330\n#extension GL_ARB_separate_shader_objects : enable\nlayout(location = 1) in vec2 corner;",
    ],
)
def test_our_vertex_shader_fits_the_fragment_shader(made, gl, head):
    assert (
        attempt(gl, made(f"{head}\nout vec4 o;\nvoid main() {{ o = vec4(12.0 * corner.x); }}")).result.verdict == "pass"
    )


@pytest.mark.parametrize(
    ("api", "source", "reason"),
    [
        ("gl", "layout(location = 1) out vec4 o;\nvoid main() { o = vec4(6); }", "locations"),
        ("gl", "in V { vec2 uv; } v;\nout vec4 o;\nvoid main() { o = v.uv.xxxx; }", "block V"),
        ("gl", scaling("uniform float w[2000000000];", "w[0]"), "kind or size"),
        ("vulkan", storing("layout(binding = 0) uniform sampler2D a;", "texelFetch(a, ivec2(0), 0).x"), "one binding"),
        ("vulkan", storing("uniform sampler2D a;", "texelFetch(a, ivec2(0), 0).x"), "no layout(binding)"),
    ],
    ids=["gap", "block", "huge", "shared binding", "no binding"],
)
def test_what_a_target_cannot_take_is_skipped_and_blames_nobody(made, request, api, source, reason):
    result = attempt(request.getfixturevalue(api), made(source, "s.comp" if api == "vulkan" else "s.frag")).result
    assert result.verdict == "skipped" and reason in result.reason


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


OLD_GLSL = """#ifdef GL_ES
precision highp float;
#endif
#if __VERSION__ < 140
float inverse(float x) { return 1.0 / x; }
#endif
uniform sampler2D a;
varying vec2 place;
void main() { gl_FragColor = texture2D(a, place) * inverse(0.5); }"""


@pytest.mark.parametrize(
    ("api", "version"),
    [("gl", "100"), ("gles", "100"), ("webgl", "100"), ("webgl", ""), ("gl", "120"), ("gl", "130")],
)
def test_old_glsl_runs_and_can_be_watched(made, request, api, version):
    target, source = request.getfixturevalue(api), f"#version {version}\n" * bool(version) + OLD_GLSL
    ran = attempt(target, made(source))
    watched = run_watch(target, ran, Watch("shader.frag", *source.partition("texture2D(a, place)")))
    assert (ran.result.verdict, watched.frame.actual.tolist(), watched.changed) == ("pass", [3] * 4, 0)


def test_a_watch_needs_no_workgroup_size(made, vulkan):
    source = PUSHED.replace("layout(local_size_x = 1) in;", "")
    ran = attempt(vulkan, made(source, "s.comp", uniforms={"n": 3, "v": [0, 0, 2]}))
    assert run_watch(vulkan, ran, Watch("s.comp", *source.partition("p.n"))).frame.actual.ravel().tolist() == [3] * 4


@pytest.mark.parametrize(
    ("first", "tolerance", "verdict"), [({"values": 6}, 1e-6, "mismatch"), ({"absolute": 0}, 0.01, "pass")]
)
def test_each_output_is_compared_across_targets_with_its_own_tolerance(made, gl, gles, first, tolerance, verdict):
    source = storing(
        "layout(std430, binding = 1) buffer More { float other[]; };", "6.0; other[gl_GlobalInvocationID.x] = exp(1.0)"
    )
    expected = [first, {"relative": tolerance}]
    experiment = made(
        source, "s.comp", tensors={"other": {"shape": [4]}}, output=["result", "other"], expected=expected
    )
    rough = FaultyTarget(gles, lambda text: text.replace("exp(", "1.001 * exp("))
    run = run_checks([gl, rough], Request(experiment.cases, library=experiment.library))
    assert [target.cases[0].verdict for target in run.report.targets] == ["pass", verdict]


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
