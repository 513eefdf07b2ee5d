import subprocess
import sys

import numpy as np
import pytest
from click.testing import CliRunner
from msgspec.structs import replace

from gpudiag.checks.catalog import find_case, select
from gpudiag.cli.warm import warm_command
from gpudiag.errors import Unavailable
from gpudiag.model.job import Binding, Buffer, Job, Module, Pass, Texture
from gpudiag.running.attempt import Trial
from gpudiag.shader.library import SHIPPED
from gpudiag.shader.spirv import compile as spirv
from gpudiag.targets.discovery import open_target
from tests.faults import FaultyTarget, result_of

HEAD = "#version 450\nlayout(local_size_x = 1) in;\nlayout(binding = 0) buffer Out { float result[]; };\n"
RESULT = Binding("result", "result", "storage", 0)


def floats(*values, dtype="f4"):
    return np.array(values, dtype).tobytes()


def small_job(source, count=1, resources=None, bindings=(), **fields):
    step = Pass(module=Module(text=HEAD + source), bindings=(RESULT, *bindings), reads=("result",), **fields)
    return Job({"result": Buffer(size=4 * count, data=floats(-1)), **(resources or {})}, (step,))


def computed(target, job):
    outcome = target.run(job, 60)
    assert outcome.status == "done", outcome.message
    return np.frombuffer(outcome.passes[-1].reads["result"], "f4").tolist()


def test_push_constants_and_specialization_arrive(vulkan):
    job = small_job(
        """layout(push_constant) uniform P { float scalar; vec3 vector; int last; };
        layout(constant_id = 1) const int special = 0;
        void main() { result[0] = scalar; result[1] = vector.z; result[2] = last; result[3] = special; }""",
        4,
        push_constants=floats(1, 0, 0, 0, 2, 3, 4) + floats(5, dtype="i4"),
        specialization=((1, np.int32(-6).tobytes()),),
    )
    assert computed(vulkan, job) == [1, 4, 5, -6]
    other = replace(job, passes=(replace(job.passes[0], specialization=((1, np.int32(7).tobytes()),)),))
    assert computed(vulkan, other) == [1, 4, 5, 7]


def test_blocks_samplers_and_images_are_bound(vulkan):
    job = small_job(
        """layout(binding = 1) uniform Block { vec4 block; };
        layout(binding = 2) uniform sampler3D volume;
        layout(binding = 3, r32f) uniform image2D picture;
        void main() {
            result[0] = block.y;
            result[1] = texelFetch(volume, ivec3(0, 0, 1), 0).w;
            result[2] = imageLoad(picture, ivec2(0, 1)).x;
            imageStore(picture, ivec2(1, 1), vec4(9));
        }""",
        3,
        {
            "block": Buffer(size=16, data=floats(1, 2, 3, 4)),
            "volume": Texture(
                size=16, data=floats(*range(8), dtype="f2"), format="rgba16f", width=1, height=1, depth=2
            ),
            "picture": Texture(size=16, data=floats(5, 6, 8, 0), format="r32f", width=2, height=2),
        },
        (
            Binding("block", "block", "block", 1),
            Binding("volume", "volume", "sampler", 2),
            Binding("picture", "picture", "image", 3),
        ),
    )
    job = replace(job, passes=(replace(job.passes[0], reads=("picture", "result")),))
    assert computed(vulkan, job) == [2, 7, 8]
    assert vulkan.run(job, 60).passes[0].reads["picture"] == floats(5, 6, 8, 9)


def test_each_pass_is_read_as_it_left_the_buffer_even_when_that_is_large(vulkan):
    job = small_job("void main() { result[result.length() - 1] *= 2.0; }", 1 << 20)
    outcome = vulkan.run(replace(job, passes=job.passes * 3, recompile=True), 60)
    assert [each.reads["result"][-4:] for each in outcome.passes] == [floats(-2), floats(-4), floats(-8)]


def test_glslangs_refusal_is_never_blamed_on_the_driver(vulkan):
    case = "nan.test:nan_test=bits,stage=compute"
    assert result_of(FaultyTarget(vulkan, lambda source: source + "oops"), case).verdict == "error"
    edited = result_of(
        vulkan, case, library=SHIPPED.edited({"snippets/nan_test/bits.glsl": "bvec4 is_nan(vec4 a) { return oops; }"})
    )
    assert edited.verdict == "mismatch"
    assert "oops" in edited.reason


def test_the_passes_before_a_refused_one_still_run(vulkan):
    job = small_job("void main() { result[0] = 3.0; }")
    outcome = vulkan.run(
        replace(job, passes=(job.passes[0], replace(job.passes[0], module=Module(text=HEAD + "oops")))), 60
    )
    assert (outcome.status, [each.reads["result"] for each in outcome.passes]) == ("rejected", [floats(3)])


def test_the_validation_layers_are_silent(tmp_path):
    log = tmp_path / "validation.log"
    (tmp_path / "vk_layer_settings.txt").write_text(
        f"khronos_validation.log_filename = {log}\n"
        "khronos_validation.debug_action = VK_DBG_LAYER_ACTION_LOG_MSG\n"
        "khronos_validation.report_flags = error,warn\n"
        "khronos_validation.enables = VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT\n"
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation")
        patch.setenv("VK_LAYER_SETTINGS_PATH", str(tmp_path))
        target = open_target("vulkan")
    try:
        assert "VK_LAYER_KHRONOS_validation" in target.info.details["layers"]
        for case in (
            "softmax.pack4:memory=image",
            "fp16.splat",
            "int8.unpack",
            "float_controls.rounding",
            "subgroup.size",
        ):
            assert result_of(target, case).verdict == "pass"
        assert log.read_text() == ""
        # The layers must be seen to speak: this shader declares a buffer that the job does not bind.
        target.run(small_job("layout(binding = 1) buffer B { float b[]; }; void main() { result[0] = b[0]; }"), 60)
        assert "VUID" in log.read_text()
    finally:
        target.close()


@pytest.mark.parametrize(
    ("name", "environment", "advice"),
    [("vulkan", {"VK_ICD_FILENAMES": "/nowhere.json"}, "Install"), ("vulkan:40", {}, "lists only")],
)
def test_a_missing_driver_or_device_is_explained(monkeypatch, name, environment, advice):
    for variable, value in environment.items():
        monkeypatch.setenv(variable, value)
    with pytest.raises(Unavailable, match=advice):
        open_target(name)


@pytest.mark.parametrize(
    ("sabotage", "advice"),
    [
        ("import sys; sys.path.insert(0, 'stub')", "no Vulkan loader"),
        (
            "import gpudiag.shader.spirv.compile as s; s.find_glslang = lambda: None; s.SHIPPED_CACHE /= 'none'",
            "glslang-tools",
        ),
    ],
)
def test_a_missing_loader_or_compiler_is_explained(tmp_path, sabotage, advice):
    (tmp_path / "stub").mkdir()
    (tmp_path / "stub/vulkan.py").write_text("raise OSError('as the library does when it finds no loader')")
    script = f"{sabotage}\nfrom gpudiag.targets.vulkan.backend import open_backend\nopen_backend('vulkan', 0)"
    done = subprocess.run([sys.executable, "-P", "-c", script], capture_output=True, text=True, cwd=tmp_path)
    assert "Unavailable" in done.stderr.splitlines()[-1]
    assert advice in done.stderr.splitlines()[-1]


def test_a_damaged_cache_entry_is_compiled_again(tmp_path):
    source = HEAD + "void main() {}"
    code = spirv.compiled(source, [tmp_path])
    (entry,) = tmp_path.iterdir()
    entry.write_bytes(entry.read_bytes()[:-4])
    assert spirv.compiled(source, [tmp_path]) == code
    assert spirv.compiled(source, [entry / "cannot be made"]) == code


def test_a_warmed_cache_needs_no_glslang(vulkan, tmp_path, monkeypatch):
    assert CliRunner().invoke(warm_command, [str(tmp_path), "--only", "int8.unpack", "--diagnosis"]).exit_code == 0
    monkeypatch.setattr(spirv, "find_glslang", lambda: None)
    for case in select(["int8.unpack"]):
        assert spirv.compiled(Trial(case).prepare(vulkan.info).job.passes[0].module.text, [tmp_path])[:4] == b"\3\2#\7"
    with pytest.raises(Unavailable, match="glslang"):
        spirv.compiled(HEAD + "void main() {}", [tmp_path])


def test_float_controls_make_a_valid_module(vulkan):
    step = Trial(find_case("float_controls.rounding")).prepare(vulkan.info).job.passes[0]
    code = spirv.spirv_of(replace(step, float_controls=("RoundingModeRTZ:32", "DenormPreserve:32")))
    subprocess.run(["spirv-val", "--target-env", "vulkan1.1", "-"], input=code, check=True)
    listing = subprocess.run(["spirv-dis", "-"], input=code, capture_output=True, check=True).stdout.decode()
    assert "OpExecutionMode %main RoundingModeRTZ 32" in listing
    assert "OpExecutionMode %main DenormPreserve 32" in listing
