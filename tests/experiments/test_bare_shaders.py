"""`gpudiag run SHADER`."""

import json
import subprocess
import tomllib
import zipfile

import numpy as np
import pytest
from click.testing import CliRunner

from gpudiag.cli.main import main
from gpudiag.errors import BadInput
from gpudiag.experiments.bare import load_proposal, propose
from gpudiag.experiments.sources import Flags
from gpudiag.report.archive.reading import read_bundle
from gpudiag.running.attempt import Trial
from gpudiag.running.trial import run_trial
from gpudiag.shader.assemble import PRESETS
from gpudiag.shader.spirv.compile import compiled, find_glslang
from gpudiag.shader.spirv.reflect import reflect

SCALE = """#version 450
layout(local_size_x = 48) in;
layout(push_constant) uniform P { uint total; float k; } p;
layout(binding = 0) readonly buffer In { vec2 x[]; };
layout(binding = 1) writeonly buffer Out { vec2 y[]; };
void main() {
    if (gl_GlobalInvocationID.x < p.total) y[gl_GlobalInvocationID.x] = x[gl_GlobalInvocationID.x] * p.k;
}
"""
IN_NCNNS_WORDS = """#version 450
layout(constant_id = 0) const int n = 0;
layout(binding = 0) readonly buffer In { sfpvec4 x[]; };
layout(binding = 1) buffer Out { sfp y[]; };
layout(push_constant) uniform parameter { int n; } p;
void main() {
    int at = int(gl_GlobalInvocationID.x);
    if (at < psc(n)) buffer_st1(y, at, buffer_ld4(x, at).w * afp(2.0));
}
"""


def gpudiag(*arguments):
    return CliRunner().invoke(main, ["run", *map(str, arguments)], catch_exceptions=False)


def written(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder / next(iter(files))


def frames(target, file, flags=None):
    experiment = load_proposal(propose(file, flags or Flags()), file)
    attempt = run_trial(target, Trial(experiment.cases[0], library=experiment.library))
    assert attempt.status == "done", attempt.result
    return attempt.frames


@pytest.mark.parametrize("form", ["glsl", "as Windows saves it", "spirv"])
def test_every_element_is_computed_from_seeded_inputs(vulkan, tmp_path, form):
    forms = {"glsl": ("a.comp", SCALE), "as Windows saves it": ("A.COMP", SCALE.replace("\n", "\r\n").encode("utf-16"))}
    name, text = forms.get(form) or ("a.spv", compiled(SCALE))
    x, y = frames(vulkan, written(tmp_path, {name: text}))
    assert x.actual.shape == (288, 2) and len(np.unique(x.actual)) > 500
    assert (y.actual == 0.5 * x.actual).all()


def test_a_fragment_shader_is_compared_across_targets(tmp_path):
    source = (
        "uniform sampler2D a;\nuniform ivec2 size;\nout vec4 o;\nvoid main() { o = texelFetch(a, size - 1, 0) * K; }"
    )
    done = gpudiag(written(tmp_path, {"a.frag": source}), "-D", "K=2.0", "--target", "gl", "--target", "gles", "--json")
    cases = [case for target in json.loads(done.stdout)["targets"] for case in target["cases"]]
    assert [(case["id"], case["verdict"], case["values"]) for case in cases] == [("experiment.a", "pass", 1024)] * 2
    assert done.exit_code == 0 and "size = [16, 16]" in done.stderr


@pytest.mark.parametrize("preset", ["", *(each for each in PRESETS if each != "ncnn_bf16_storage")])
def test_ncnns_macros_are_given_in_each_mode(vulkan, tmp_path, preset):
    x, *_, y = frames(vulkan, written(tmp_path, {"a.comp": IN_NCNNS_WORDS}), Flags(preset=preset))
    given, stored = x.values().reshape(256, 4)[:, 3], y.values().ravel()[:256]
    if "bf16" in preset:
        given, stored = ((each.view("u2").astype("u4") << 16).view("f4") for each in (given, stored))
    assert given.dtype.itemsize == (2 if "fp16" in preset else 4)
    assert stored[np.abs(given) > 1e-4] == pytest.approx(2 * given[np.abs(given) > 1e-4])


def test_sizes_that_cannot_be_guessed_are_named_and_never_left_at_zero(tmp_path):
    file = written(
        tmp_path, {"a.comp": SCALE.replace("uint total;", "uint total; ivec2 step;").replace("* p.k", "* vec2(p.step)")}
    )
    refused = gpudiag(file)
    assert refused.exit_code == 2 and "cannot guess p.total and p.step" in refused.stderr
    assert gpudiag("--new", tmp_path / "made", "--from", file).exit_code == 0
    refused = gpudiag(tmp_path / "made")
    assert refused.exit_code == 2 and "give p.total and p.step" in refused.stderr


def test_a_shader_that_does_not_compile_says_so_before_it_asks_for_sizes(tmp_path):
    source = (
        SCALE.replace("uint total;", "uint total; ivec2 step;")
        .replace("vec2 x[]", "A_TYPE x[]")
        .replace("p.k", "p.step")
    )
    done = gpudiag(written(tmp_path, {"a.comp": source}), "--target", "vulkan", "--json")
    (finding,) = json.loads(done.stdout)["targets"][0]["findings"]
    assert (done.exit_code, finding["key"]) == (1, "mismatch:refused:experiment.a")
    assert (finding["location"]["file"], finding["location"]["line"]) == ("a.comp", 4)


def test_new_writes_what_would_run_with_all_that_it_includes(vulkan, tmp_path):
    source = SCALE.replace("void main", '#include "../up.glsl"\n#include "far.h"\nvoid main').replace(
        "p.k", "UP * FAR * K"
    )
    files = {
        "private-too/a.comp": source,
        "up.glsl": "#define UP 2.0",
        "private-name/far.h": '#include "../lib/four.h"',
        "lib/four.h": "#define FAR 4.0",
    }
    file, options = written(tmp_path / "project", files), ("-DK", "-I", tmp_path / "project/private-name")
    assert gpudiag("--new", tmp_path / "made", "--from", file, *options).exit_code == 0
    manifest = (tmp_path / "made/experiment.toml").read_text()
    assert tomllib.loads(manifest)["defines"] == {"K": "1"} and "private" not in manifest
    outputs = []
    for arguments in ((file, *options, "--report", tmp_path / "a.zip"), (tmp_path / "made",)):
        outputs.append(json.loads(gpudiag(*arguments, "--target", "vulkan", "--json").stdout)["targets"][0]["cases"])
    assert outputs[0] == outputs[1] and outputs[0][0]["hash"]
    with zipfile.ZipFile(tmp_path / "a.zip") as report:
        assert not any(b"private-" in report.read(name) for name in report.namelist())


@pytest.mark.parametrize("name", ["../secret.txt", "notes.txt", "{folder}/secret.glsl", "x" * 300 + ".h"])
def test_a_shader_cannot_pull_other_files_into_a_report(tmp_path, name):
    source = SCALE + f'#if 0\n#include "{name.format(folder=tmp_path.as_posix())}"\n#endif'
    file = written(
        tmp_path,
        {"theirs/a.comp": source, "theirs/notes.txt": "hunter2", "secret.txt": "hunter2", "secret.glsl": "hunter2"},
    )
    assert list(propose(file, Flags()).files) == ["a.comp"]


@pytest.mark.parametrize(
    ("name", "data", "problem"),
    [
        ("a.spv", b"void main() {}", "not a whole SPIR-V module"),
        ("a.spv", compiled(SCALE)[:400], "not a whole SPIR-V module"),
        ("a.comp", b" " * 1_000_001, "limit for a shader is 1 MB"),
        ("a.comp", b'#include "gone.glsl"', "a.comp:1: there is no file 'gone.glsl'"),
    ],
    ids=["text as SPIR-V", "cut short", "too large", "missing include"],
)
def test_a_file_that_cannot_be_read_is_refused_by_name(tmp_path, name, data, problem):
    with pytest.raises(BadInput, match=problem):
        propose(written(tmp_path, {name: data}), Flags())


@pytest.mark.parametrize("debugging", ["-g", "-gVS"])
def test_a_modules_source_and_path_stay_out_of_its_report(tmp_path, debugging):
    file = written(tmp_path, {"private-name/a.comp": f"{SCALE}// hunter2"})
    subprocess.run([find_glslang(), "-V", debugging, file, "-o", tmp_path / "a.spv"], check=True, capture_output=True)
    assert b"private-name" in (tmp_path / "a.spv").read_bytes()
    gpudiag(tmp_path / "a.spv", "--target", "vulkan", "--report", tmp_path / "a.zip")
    (step,) = read_bundle(tmp_path / "a.zip").evidence["vulkan", "experiment.a"].job.passes
    assert b"private-name" not in step.module.code and b"hunter2" not in step.module.code
    assert reflect(step.module.code, {}).interface == reflect((tmp_path / "a.spv").read_bytes(), {}).interface


def test_the_line_of_an_error_is_not_taken_for_a_path(tmp_path):
    line = "void main() { o = vec4(1.0 /o.x/o.y/oops); }"
    done = gpudiag(written(tmp_path, {"a.frag": f"out vec4 o;\n{line}"}), "--target", "gl", "--json")
    assert json.loads(done.stdout)["targets"][0]["findings"][0]["location"]["text"] == line


def test_a_header_in_a_dead_branch_stays_out_of_the_report(tmp_path):
    source = SCALE.replace("void main", '#include "used.h"\n#if 0\n#include "../keys.h"\n#endif\nvoid main')
    file = written(tmp_path, {"theirs/a.comp": source, "theirs/used.h": "#define A", "keys.h": "hunter2"})
    assert sorted(json.loads(gpudiag(file, "--target", "vulkan", "--json").stdout)["edits"]) == [
        "in/a.comp",
        "in/used.h",
    ]


def test_a_shaders_own_words_and_initializers_are_kept(tmp_path):
    proposal = propose(
        written(tmp_path, {"a.frag": "uniform float psc = 0.0;\nout vec4 o;\nvoid main() { o = vec4(psc); }"}), Flags()
    )
    assert "preset" not in proposal.manifest and "uniforms" not in proposal.manifest["passes"][0]


def test_a_header_above_an_include_folder_is_not_taken_for_one_beside_the_shader(gl, tmp_path):
    source = '#include "far.h"\n#include "config.h"\nout vec4 o;\nvoid main() { o = vec4(MINE, THEIRS, 0, 0); }'
    files = {"src/a.frag": source, "src/config.h": "#define MINE 1", "lib/config.h": "#define THEIRS 7"}
    file = written(tmp_path, files | {"lib/inc/far.h": '#include "../config.h"'})
    assert frames(gl, file, Flags(folders=(tmp_path / "lib/inc",)))[-1].actual[0, 0].tolist() == [1, 7, 0, 0]
