"""Replay, and both reproducers in the real programs that run them."""

import dataclasses
import glob
import os
import re
import subprocess

import numpy as np
import pytest

from gpudiag.errors import BadInput
from gpudiag.experiments.load import load_experiment
from gpudiag.experiments.write import write_template
from gpudiag.layouts import Dense
from gpudiag.model.job import Outcome
from gpudiag.report.reproducers.export import reproducer
from gpudiag.report.reproducers.piglit import _word, _word_tests
from gpudiag.report.reproducers.replay import replay
from gpudiag.session import Request, Run, run_checks
from tests.browser import page_after_load
from tests.faults import FaultyTarget
from tests.report.runs import FAULTS, MASKED, MISSED_NAN, SOFTMAX, TANH, broken, run_on


def statuses(run, target):
    return {each.case: each.status for each in replay(run, [target]) if each.case in (*FAULTS, MISSED_NAN)}


@pytest.mark.parametrize("name", ["gl", "gles"])
def test_replay_tells_a_broken_driver_from_a_sound_one(name, bad_run, request):
    target = request.getfixturevalue(name)
    assert statuses(bad_run, FaultyTarget(target, broken)) == dict.fromkeys((*FAULTS, MISSED_NAN), "reproduces")
    assert statuses(bad_run, target) == dict.fromkeys(FAULTS, "passes") | {MISSED_NAN: "reproduces"}


def test_replay_on_vulkan_rebuilds_compute_cases_and_skips_the_rest(bad_run, vulkan):
    found = statuses(bad_run, FaultyTarget(vulkan, broken))
    assert [found[case] for case in (MASKED, SOFTMAX, TANH)] == ["skipped", "reproduces", "reproduces"]


def test_a_crash_reproduces_only_as_a_crash(gl, bad_run):
    crashing = FaultyTarget(gl, damage=lambda job, outcome: Outcome("crashed", message="The driver died."))
    crashed = run_on(crashing, cases=[MASKED])
    assert statuses(crashed, crashing)[MASKED] == "reproduces"
    assert statuses(crashed, gl)[MASKED] == "passes"
    assert statuses(bad_run, crashing)[MASKED] == "differs"


def test_a_case_with_no_check_runs_only_in_its_own_dialect(bad_run, gl, gles):
    run = Run(
        bad_run.report, {("gl", MASKED): dataclasses.replace(bad_run.evidence["gl", MASKED], case="experiment.mine")}
    )
    assert statuses(run, FaultyTarget(gl, broken)) == {MASKED: "reproduces"}
    assert statuses(run, gles) == {MASKED: "skipped"}
    with pytest.raises(BadInput, match=r"desktop GLSL.*cannot be rebuilt"):
        reproducer(run, MASKED, "html")


def piglit(text, tmp_path):
    name = "shader_runner_gles3" if "GL ES >=" in text else "shader_runner"
    runners = glob.glob(f"/usr/lib*/**/piglit/bin/{name}")  # noqa: PTH207
    if not runners:
        pytest.skip("piglit is not installed")
    path = tmp_path / "case.shader_test"
    path.write_text(text)
    environment = os.environ | {"PIGLIT_PLATFORM": "surfaceless_egl"}
    done = subprocess.run([runners[0], path, "-auto", "-fbo"], env=environment, capture_output=True, text=True)
    return "wrong values" if "test failed" in done.stdout else re.findall(r'"result": "(\w+)"', done.stdout)[0]


@pytest.mark.parametrize(("name", "case"), [*(("gl", case) for case in FAULTS), ("gles", MASKED), ("vulkan", TANH)])
def test_a_piglit_reproducer_fails_only_under_the_fault(name, case, bad_run, request, tmp_path):
    run = bad_run if name == "gl" else run_on(request.getfixturevalue(name), broken, [case])
    text = reproducer(run, case, "piglit")
    assert piglit(text, tmp_path) == "pass"
    assert piglit(broken(text), tmp_path) == "wrong values"


def test_piglit_fills_a_uniform_block(gl, tmp_path):
    def halved(source):
        return re.sub(r"\bpackHalf2x16\(", "packHalf2x16(0.5 * ", source)

    case = "conv1x1.direct:bias=yes,storage=fp16,stride=1"
    text = reproducer(run_on(gl, halved, [case]), case, "piglit")
    assert (piglit(text, tmp_path), piglit(halved(text), tmp_path)) == ("pass", "wrong values")


def test_piglit_gets_the_exact_shader(bad_run):
    for case in (MASKED, TANH):
        assert bad_run.evidence["gl", case].job.passes[0].module.text in reproducer(bad_run, case, "piglit")


@pytest.mark.parametrize(
    ("lo", "hi"), [(1, 2), (-2.0001, -1), (-1, 3), (0, 0), (0, 5), (-np.inf, 0), (np.inf, np.inf), (np.nan, np.nan)]
)
def test_integer_probes_accept_exactly_the_right_halves(lo, hi):
    halves = np.arange(2**16, dtype=np.uint16).view(np.float16)
    words = halves.view(np.uint16).astype(np.uint32) << 16
    assert _word(halves[-1]) == words[-1]
    compare = {"==": np.equal, ">": np.greater, ">=": np.greater_equal, "<=": np.less_equal}
    accepted = np.ones(len(halves), bool)
    for kind, comparison, word in _word_tests(Dense((1,), "f16"), lo, hi, np.isnan(lo)):
        accepted &= compare[comparison](words.view(f"{kind[0]}4"), np.uint32(word).view(f"{kind[0]}4"))
    with np.errstate(invalid="ignore"):
        exact = halves.astype(float)
    assert (accepted == (np.isnan(exact) if np.isnan(lo) else (lo <= exact) & (exact <= hi))).all()


def page_result(html, tmp_path):
    (tmp_path / "case.html").write_text(html, encoding="utf-8")
    return re.search(r'id="result"[^>]*>([^<]*)', page_after_load((tmp_path / "case.html").as_uri()))[1]


def test_an_html_reproducer_from_a_gl_report_fails_only_under_the_fault(bad_run, tmp_path):
    html = reproducer(bad_run, MASKED, "html")
    assert page_result(html, tmp_path) == "PASS: all 105 values are right."
    assert page_result(broken(html), tmp_path) == "FAIL: 105 of 105 values are wrong."


def test_a_compute_probe_becomes_a_fragment_shader_and_a_compute_kernel_is_refused(bad_run, tmp_path):
    assert page_result(broken(reproducer(bad_run, TANH, "html")), tmp_path).endswith("values are wrong.")
    with pytest.raises(BadInput, match="lacks compute shaders"):
        reproducer(bad_run, SOFTMAX, "html")


def test_piglit_takes_a_users_macros_arrays_and_matrices(gl, tmp_path):
    folder = write_template(tmp_path / "mine")
    declarations = "#define N 2\nuniform float w[N], one[1];\nuniform mat2 m;\nuniform bool on;\nvoid main"
    source = (
        (folder / "shader.frag").read_text().replace("scale *", "exp(w[1] + one[0] + m[1][0] + float(on)) * scale *")
    )
    (folder / "shader.frag").write_text(source.replace("void main", declarations))
    given = "scale = 2.0, w = [9, 1], one = 2, m = [9, 9, -4, 9], on = true"
    (folder / "experiment.toml").write_text((folder / "experiment.toml").read_text().replace("scale = 2.0", given))
    experiment = load_experiment(folder)
    run = run_checks([FaultyTarget(gl, broken)], Request(experiment.cases, library=experiment.library))
    text = reproducer(run, "experiment.mine", "piglit")
    assert (piglit(text, tmp_path), piglit(broken(text), tmp_path)) == ("pass", "wrong values")
