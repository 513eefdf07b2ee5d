"""Everything that a job can hold, on each back end that takes it. The right answers are worked out by hand."""

import numpy as np
import pytest
from msgspec.structs import replace

from gpudiag.errors import Unsupported
from gpudiag.model.job import TEXELS, Binding, Buffer, Draw, Job, Module, Pass, Stream, Texture, Uniform, Upload
from gpudiag.numerics.bounds import exactly
from gpudiag.oracle.given import GivenBounds
from gpudiag.oracle.judge import judge
from gpudiag.oracle.oracle import Oracle
from gpudiag.running.limits import require_within_limits
from gpudiag.shader.spirv.compile import compiled

COVER = "void main() { gl_Position = vec4(gl_VertexID == 1 ? 3 : -1, gl_VertexID == 2 ? 3 : -1, 0, 1); }"


@pytest.fixture(params=["gl", "gles", "webgl"])
def drawing(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=["gl", "gles", "vulkan"])
def computing(request):
    return request.getfixturevalue(request.param)


def module(target, text, compute=False):
    language = target.info.dialect.language
    version = "450" if language != "es" else "310 es" if compute else "300 es"
    return Module(text=f"#version {version}\nprecision highp float;\nprecision highp int;\n{text}\n")


def numbers(*values, dtype="f4"):
    return np.array(values, dtype).tobytes()


def buffer(*values, dtype="f4"):
    data = numbers(*values, dtype=dtype)
    return Buffer(size=len(data), data=data)


def row(*values, lanes=1):
    data = numbers(*values)
    return Texture(size=len(data), data=data, format="rgba"[:lanes] + "32f", width=len(values) // lanes, height=1)


def draw(target, text, targets=("out",), vertex=COVER, call=None, **fields):
    call = Draw(module(target, vertex), targets, **{"count": 3, **(call or {})})
    return Pass(module=module(target, text), draw=call, reads=targets, writes=targets, **fields)


def results(target, resources, *passes):
    outcome = target.run(Job(resources, passes), 60)
    assert outcome.status == "done", outcome.message
    return [np.frombuffer(data, "f4").tolist() for each in outcome.passes for data in each.reads.values()]


def every_value(texture_format):
    """A 3 by 5 texture, and the prefix of its samplers."""
    channels, stored = TEXELS[texture_format]
    data = (np.arange(1, 1 + 15 * channels) * (-1 if stored[0] == "i" else 1)).astype(stored).tobytes()
    prefix = stored[0] if texture_format.endswith("i") else ""
    return Texture(size=len(data), data=data, format=texture_format, width=3, height=5), prefix


def test_every_format_is_drawn_as_it_was_read(drawing):
    for name in TEXELS:
        texture, prefix = every_value(name)
        text = f"""uniform highp {prefix}sampler2D a; out {prefix}vec4 o;
            void main() {{ o = texelFetch(a, ivec2(gl_FragCoord.xy), 0); }}"""
        step = draw(drawing, text, bindings=(Binding("a", "a", "sampler", 0),))
        outcome = drawing.run(Job({"a": texture, "out": replace(texture, data=b"\0")}, (step,)), 60)
        assert outcome.passes and outcome.passes[0].reads["out"] == texture.data, (name, outcome.message)


def test_every_format_is_sampled_by_a_compute_shader(computing):
    for name, (channels, stored) in TEXELS.items():
        texture, prefix = every_value(name)
        text = f"""layout(local_size_x = 1) in; layout(binding = 1) uniform highp {prefix}sampler2D a;
            layout(std430, binding = 0) buffer Out {{ vec4 o; }};
            void main() {{ o = vec4(texelFetch(a, ivec2(2, 4), 0)); }}"""
        bindings = (Binding("a", "a", "sampler", 1), Binding("Out", "out", "storage", 0))
        step = Pass(module=module(computing, text, compute=True), bindings=bindings, reads=("out",))
        (texel,) = results(computing, {"a": texture, "out": buffer(0, 0, 0, 0)}, step)
        last = np.frombuffer(texture.data, stored)[-channels:] / (255 if name.endswith("8") else 1)
        assert texel[:channels] == pytest.approx(last.tolist()), name


def test_every_kind_of_uniform_arrives(drawing):
    text = """struct Light { vec2 place; bool on; }; uniform Light lights[2];
        uniform mat2x3 turn; uniform uint counts[3]; uniform bvec2 flags; out vec4 o;
        void main() { o = vec4(lights[1].on ? lights[1].place.y : -1.0, turn[1][0], counts[2], flags.y); }"""
    uniforms = (
        Uniform("lights[0].place", "vec2", numbers(0, 0)),
        Uniform("lights[0].on", "bool", numbers(0, dtype="u4")),
        Uniform("lights[1].place", "vec2", numbers(1, 2)),
        Uniform("lights[1].on", "bool", numbers(1, dtype="u4")),
        Uniform("turn", "mat2x3", numbers(1, 2, 3, 4, 5, 6)),
        Uniform("counts", "uint", numbers(7, 8, 9, dtype="u4")),
        Uniform("flags", "bvec2", numbers(0, 1, dtype="u4")),
    )
    assert results(drawing, {"out": row(0, 0, 0, 0, lanes=4)}, draw(drawing, text, uniforms=uniforms)) == [[2, 4, 9, 1]]


def test_a_uniform_that_the_job_lacks_is_never_left_at_zero(drawing):
    step = draw(drawing, "uniform float gain; out vec4 o; void main() { o = vec4(gain); }")
    outcome = drawing.run(Job({"out": row(0)}, (step,)), 60)
    assert outcome.status == "unsupported" and "gain" in outcome.message


def test_a_draw_has_several_outputs(drawing):
    text = "layout(location = 0) out vec4 a; layout(location = 1) out vec4 b; void main() { a = vec4(1); b = vec4(2); }"
    assert results(drawing, {"a": row(0, 0), "b": row(0, 0)}, draw(drawing, text, ("a", "b"))) == [[1, 1], [2, 2]]


def test_interleaved_vertices_and_indices_are_drawn_inside_the_viewport(drawing):
    vertex = """in vec2 place; in float given; out float passed;
        void main() { gl_Position = vec4(place, 0, 1); passed = given; }"""
    call = {
        "attributes": {"place": Stream("vertices", "f4", 2, 0, 12), "given": Stream("vertices", "f4", 1, 8, 12)},
        "indices": Stream("indices", "u2", offset=2),
        "count": 6,
        "viewport": (1, 0, 2, 1),
    }
    resources = {
        "vertices": buffer(-1, 1, 5, -1, -1, 5, 1, 1, 5, 1, -1, 5),
        "indices": buffer(9, 0, 1, 2, 2, 1, 3, 9, dtype="u2"),
        "out": row(0, 0, 0, 0),
    }
    step = draw(drawing, "in float passed; out vec4 o; void main() { o = vec4(passed); }", vertex=vertex, call=call)
    assert results(drawing, resources, step) == [pytest.approx([0, 5, 5, 0])]


def test_a_texture_is_uploaded_between_passes_and_filtered(drawing):
    halves = Texture(size=4, data=numbers(2, 4, dtype="f2"), format="r16f", width=2, height=1)
    text = "uniform highp sampler2D a; out vec4 o; void main() { o = texture(a, vec2(0.5)); }"
    first = draw(drawing, text, bindings=(Binding("a", "a", "sampler", 0, filter="linear"),))
    second = replace(first, uploads=(Upload("a", numbers(10, 20, dtype="f2")),))
    assert results(drawing, {"a": halves, "out": row(0)}, first, second) == [[3], [15]]


def test_a_layer_of_an_array_is_read(drawing):
    layers = Texture(size=12, data=numbers(1, 2, 3), format="r32f", width=1, height=1, depth=3, layered=True)
    text = "uniform highp sampler2DArray a; out vec4 o; void main() { o = texelFetch(a, ivec3(0, 0, 2), 0); }"
    step = draw(drawing, text, bindings=(Binding("a", "a", "sampler", 0),))
    assert results(drawing, {"a": layers, "out": row(0)}, step) == [[3]]


def test_ranges_of_one_buffer_may_overlap_and_be_uploaded_to(computing):
    text = """layout(local_size_x = 1) in;
        layout(std430, binding = 0) buffer Whole { float whole[]; };
        layout(std430, binding = 1) readonly buffer Part { float part[]; };
        void main() { whole[0] = part[1]; whole[1] = float(part.length()); }"""
    bindings = (Binding("Whole", "a", "storage", 0), Binding("Part", "a", "storage", 1, offset=256, size=12))
    first = Pass(module=module(computing, text, compute=True), bindings=bindings, reads=("a",))
    second = replace(first, uploads=(Upload("a", numbers(-7), offset=260),))
    assert [each[:2] for each in results(computing, {"a": buffer(*range(80))}, first, second)] == [[65, 3], [-7, 3]]


def test_a_range_that_the_target_cannot_align_is_refused(computing):
    step = Pass(module=Module(), bindings=(Binding("Part", "a", "storage", 0, offset=1),))
    with pytest.raises(Unsupported, match="multiples of"):
        require_within_limits(Job({"a": buffer(0, 0)}, (step,)), computing.info)


SETS = """#version 450
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
layout(local_size_x = 1) in;
layout(push_constant) uniform P { layout(offset = 8) uint64_t wide; };
layout(set = 2, binding = 3) buffer Out { float o[]; };
layout(set = 0, binding = 0) readonly buffer In { float value; } several[2];
void main() { o[0] = several[0].value; o[1] = several[1].value; o[2] = float(wide >> 32); }
"""


def test_a_spirv_module_gets_its_sets_arrays_and_raw_push_constants(vulkan):
    step = Pass(
        module=Module("spirv", code=compiled(SETS)),
        bindings=(
            Binding("Out", "out", "storage", 3, set=2),
            Binding("In[0]", "a", "storage", 0),
            Binding("In[1]", "b", "storage", 0, index=1),
        ),
        push_constants=numbers(0, 0, 0, 6, dtype="u4"),
        reads=("out",),
    )
    assert results(vulkan, {"a": buffer(4), "b": buffer(5), "out": buffer(0, 0, 0)}, step) == [[4, 5, 6]]


def test_a_job_is_judged_with_no_plan_and_no_layout(gl):
    out = replace(row(0, 0), is_input=False)
    job = Job({"out": out}, (draw(gl, "out vec4 o; void main() { o = vec4(gl_FragCoord.x); }"),))
    outcome = gl.run(job, 60)
    result, (frame,) = judge(job, outcome, Oracle(authority="author"))
    assert (result.values, frame.values().ravel().tolist()) == (0, [0.5, 1.5])
    for second, authority, verdict in [
        (1.5, "author", "pass"),
        (2, "author", "mismatch"),
        (2, "specification", "fault"),
    ]:
        bounds = {(0, "out"): exactly(np.array([[[0.5], [second]]]))}
        assert judge(job, outcome, GivenBounds(authority=authority, bounds=bounds))[0].verdict == verdict
