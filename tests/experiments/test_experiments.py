import json
import random
import shutil
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from gpudiag.archive import Archive
from gpudiag.checks.catalog import find_case
from gpudiag.cli.main import main
from gpudiag.errors import BadInput
from gpudiag.experiments.load import load_experiment
from gpudiag.experiments.write import write_experiment, write_template
from gpudiag.report.archive.records import record_of
from gpudiag.report.archive.store import EvidenceWriter, StoredEvidence
from gpudiag.running.attempt import Trial
from gpudiag.running.trial import run_trial
from gpudiag.session import Request, run_checks
from tests.faults import FaultyTarget, macro
from tests.report.runs import stored_zip

EXAMPLES = Path(__file__).parents[2] / "docs" / "examples"
VALUES = "values = [[1, 2, 3, 4], [-1.5, 0, 0.25, 100]]"


@pytest.fixture
def template(tmp_path):
    return write_template(tmp_path / "mine")


def edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new, 1), encoding="utf-8")


def run(path, *targets):
    experiment = load_experiment(path)
    return run_checks(targets, Request(experiment.cases, library=experiment.library))


def verdicts(path, *targets):
    return [case.verdict for target in run(path, *targets).report.targets for case in target.cases]


def test_the_template_runs_as_a_folder_a_manifest_and_a_zip(template, gl):
    archive = shutil.make_archive(str(template), "zip", template.parent, template.name)
    for path in (template, template / "experiment.toml", Path(archive)):
        assert verdicts(path, gl) == ["pass"]


@pytest.mark.parametrize(("encoding", "word"), [("utf-16", "显卡"), ("latin-1", "café"), ("gbk", "显卡 錦")])
def test_a_comment_in_another_encoding_changes_nothing(template, gl, encoding, word):
    for name, mark in (("shader.frag", "//"), ("experiment.toml", "#")):
        (template / name).write_text(f"{mark} {word}\n{(template / name).read_text()}", encoding=encoding)
    assert verdicts(template, gl) == ["pass"]


def test_a_report_of_an_experiment_at_the_limits_can_be_read(template, gl, tmp_path):
    edit(template / "experiment.toml", VALUES, "values = 1")
    edit(template / "experiment.toml", "values = [[2, 4, 6, 8], [-3, 0, 0.5, 200]]", "values = 3")
    for _ in range(2):
        edit(template / "experiment.toml", "shape = [2, 4]", "shape = [2025, 4096]")
    experiment = load_experiment(template)
    attempt = run_trial(gl, Trial(experiment.cases[0], library=experiment.library))
    store = EvidenceWriter()
    assert store.add(("gl", "large"), record_of(attempt.evidence()))
    (tmp_path / "large.zip").write_bytes(stored_zip({"report.json": b"", **store.members()}))
    with Archive(tmp_path / "large.zip", "report.json") as archive:
        assert StoredEvidence(archive)["gl", "large"].frames[-1].layout.shape == (2025, 4096)


def test_files_as_windows_saves_them(template, gl):
    for path in list(template.iterdir()):
        path.write_text(path.read_text(encoding="utf-8"), encoding="utf-8-sig", newline="\r\n")
        path.rename(path.with_name(path.name.upper()))
    assert verdicts(template, gl) == ["pass"]


def test_a_snippet_in_other_letter_case_still_replaces_the_shipped_one(template):
    (template / "Snippets" / "nan_test").mkdir(parents=True)
    (template / "Snippets" / "nan_test" / "bits.GLSL").write_text("mine")
    assert load_experiment(template).library.files()["snippets/nan_test/bits.glsl"] == "mine"


def test_a_compute_shader_is_known_in_any_letter_case(template):
    (template / "shader.frag").rename(template / "shader.COMP")
    edit(template / "experiment.toml", '"shader.frag"', '"shader.COMP"')
    with pytest.raises(BadInput, match="a compute pass needs"):
        load_experiment(template)


def test_an_endless_dotted_key_is_refused_before_it_is_parsed(template):
    (template / "experiment.toml").write_text("\na" + """.b. "c,".'d'""" * 50_000 + " = 1")
    with pytest.raises(BadInput, match="toml:2: a dotted key"):
        load_experiment(template)


def test_too_many_written_values_are_refused_before_expected_values_are_read(template):
    one_pass = '[[passes]]\nshader = "shader.frag"\noutput = "big"\nexpected.values = "unread.npy"\n'
    (template / "experiment.toml").write_text("tensors.big.shape = [1000, 1000]\n" + one_pass * 64)
    with pytest.raises(BadInput, match="the passes may write"):
        load_experiment(template)


def test_a_miss_is_a_mismatch_and_never_a_fault(template, gl):
    edit(template / "shader.frag", "scale *", "1.00001 * scale *")
    assert verdicts(template, gl) == ["mismatch"]
    edit(template / "experiment.toml", "1e-6", "1e-4")
    assert verdicts(template, gl) == ["pass"]


def test_a_compiler_error_names_the_file_and_line(template, gl):
    edit(template / "shader.frag", "scale *", "scael *")
    (finding,) = run(template, gl).report.targets[0].findings
    assert finding.verdict == "mismatch"
    assert finding.note.startswith("shader.frag:7: ")


def test_a_shader_with_its_own_version_is_skipped_where_it_cannot_compile(template, gl, gles):
    edit(template / "shader.frag", "//", "#version 330 core\n//")
    assert verdicts(template, gl, gles) == ["pass", "skipped"]


def test_the_variants_of_an_experiment_are_tried_as_workarounds(gl):
    blind = FaultyTarget(gl, macro("isnan(x) isnan(clamp(x, 0.0, 1.0))"))
    (finding,) = run(EXAMPLES / "packed-minimum", blind).report.targets[0].findings
    assert finding.verdict == "mismatch"
    assert [each.change for each in finding.workarounds if each.verified] == ["guard=bits"]


def test_with_no_expected_values_targets_are_compared(tmp_path, gl, gles, vulkan):
    example = Path(shutil.copytree(EXAMPLES / "row-mean", tmp_path / "row-mean"))
    odd = FaultyTarget(gl, lambda source: source.replace("sum = 0.0", "sum = 1.0"))
    assert verdicts(example, gl) == ["skipped"]
    assert verdicts(example, gl, gles) == ["pass", "pass"]
    assert verdicts(example, odd, gles, vulkan) == ["mismatch", "pass", "pass"]
    edit(example / "experiment.toml", "[passes.expected]\nabsolute = 1e-5", "")
    _, differing = run(example, gles, odd).report.targets
    assert [(each.verdict, "differ from those on gles" in each.title) for each in differing.findings] == [
        ("quirk", True)
    ]


@pytest.mark.parametrize(
    "case",
    [
        "binary.minimum:nan_mask=float,region=special",
        "softmax.pack4:storage=fp16_packed,memory=image",
        "conv1x1.direct",
        "argminmax.argmax",
        "builtin.int_add",
    ],
)
def test_a_case_saved_as_an_experiment_is_the_same_job_with_the_same_verdict(tmp_path, gl, case):
    original = run_trial(gl, Trial(find_case(case)))
    experiment = load_experiment(write_experiment(original, tmp_path))
    again = run_trial(gl, Trial(experiment.cases[0], library=experiment.library))
    assert again.prepared.job.resources == original.prepared.job.resources
    assert [each.module.text for each in again.prepared.job.passes] == [
        each.module.text for each in original.prepared.job.passes
    ]
    assert again.result.hash == original.result.hash
    assert (again.result.verdict, again.result.values > 0) == ("pass", True)


def test_a_saved_case_misses_on_a_broken_driver_and_keeps_its_cure(tmp_path, gl):
    write_experiment(run_trial(gl, Trial(find_case("activation.tanh"))), tmp_path)
    (finding,) = run(tmp_path, FaultyTarget(gl, macro("tanh(x) (tanh(x) * 0.9)"))).report.targets[0].findings
    assert (finding.verdict, finding.workarounds[0].change) == ("mismatch", "tanh=negative_exp")


def test_nothing_is_overwritten(template):
    with pytest.raises(BadInput, match="not empty"):
        write_template(template)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("shape = [2, 4]", "shape = [2, 4", r"experiment.toml:6: "),
        ("shape = [2, 4]", 'shape = [2, "4"]', r":5: tensors.a.shape\[2\]: expected `int`"),
        ("shape = [2, 4]", "shape = [99999, 99999]", r":5: tensors.a.shape: .* 16,777,216 values"),
        ("shape = [2, 4]", "shape = [4, 2]", r":6: tensors.a.values: .* \[2, 4\], not \[4, 2\]"),
        ("shape = [2, 4]", 'shape = [2, 4]\nlayout = "pack4"', r":4: tensors.a: the layout pack4 cannot hold"),
        ("shape = [2, 4]", 'shape = [2, 4]\nelement = "u32"', r":7: tensors.a.values: -1.5 does not fit in u32"),
        ("values", "valeus", r":6: tensors.a.valeus: .* did you mean 'values'"),
        (VALUES, 'values = "../a.npy"', r":6: tensors.a.values: .* leaves it"),
        (VALUES, "values = { uniform = [0, 1] }", r":6: tensors.a.values: .* fixed `seed`"),
        ("[tensors.a]", "[tensors.b]", r":11: passes\[1\]: shader.frag declares 'a'"),
        ("shader.frag", "other.frag", r":12: passes\[1\].shader: .* no file 'other.frag'"),
        ('output = "result"', 'output = "results"', r":13: passes\[1\].output: .* did you mean 'result'"),
        ("scale =", "scael =", r":14: passes\[1\].uniforms.scael: shader.frag declares no uniform"),
        ("relative = 1e-6", "relative = -1", r":19: passes\[1\].expected.relative: "),
    ],
)
def test_a_mistake_names_the_file_line_and_key(template, old, new, message):
    edit(template / "experiment.toml", old, new)
    with pytest.raises(BadInput, match=message):
        load_experiment(template)


def test_npy_files_are_read_but_never_unpickled(template, gl):
    edit(template / "experiment.toml", VALUES, 'values = "a.npy"')
    values = [[1, 2, 3, 4], [-1.5, 0, 0.25, 100]]
    np.save(template / "a.npy", np.asfortranarray(values, ">f8"))
    assert verdicts(template, gl) == ["pass"]
    np.save(template / "a.npy", np.array(values, object))
    with pytest.raises(BadInput, match="only plain numbers"):
        load_experiment(template)


def test_a_damaged_manifest_is_refused_or_runs_but_is_never_an_error(tmp_path, gl):
    dice = random.Random(1)
    junk = [
        "0",
        "-1",
        "3",
        "1e99",
        "nan",
        "[]",
        "[[]]",
        "{}",
        '""',
        '"a"',
        "true",
        "[0]",
        "[1, 2, 3]",
        "9" * 30,
        "1979-05-27",
    ]
    keys = ["lanes", "width", "element", "layout", "padding", "limit", "stage", "groups", "bind", "low", "values"]
    folder = write_experiment(run_trial(gl, Trial(find_case("binary.minimum"))), tmp_path)
    lines = (folder / "experiment.toml").read_text(encoding="utf-8").splitlines()
    seen = set()
    for _ in range(300):
        damaged, at = list(lines), dice.randrange(len(lines))
        key = dice.choice([damaged[at].partition(" = ")[0], dice.choice(keys)])
        damaged[at : at + dice.randrange(2)] = [f"{key} = {dice.choice(junk)}"]
        (folder / "experiment.toml").write_text("\n".join(damaged), encoding="utf-8")
        try:
            experiment = load_experiment(folder)
        except BadInput:
            seen.add("refused")
        else:
            seen.add(run_trial(gl, Trial(experiment.cases[0], library=experiment.library)).result.verdict)
    assert seen - {"skipped"} == {"refused", "pass", "mismatch"}


def test_the_command_line(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    only = ["--only", "experiment.packed-minimum:guard=bits"]
    result = CliRunner().invoke(main, ["run", str(EXAMPLES / "packed-minimum"), "--target", "gl", "--json", *only])
    assert [case["verdict"] for case in json.loads(result.stdout)["targets"][0]["cases"]] == ["pass"]
    assert result.exit_code == 0
    assert CliRunner().invoke(main, ["run", str(tmp_path / "missing")]).exit_code == 2


@pytest.mark.parametrize(("name", "api"), [("matmul", "gl"), ("softmax", "vulkan"), ("specialization", "vulkan")])
def test_what_format_1_saved_still_runs(request, name, api):
    assert verdicts(Path(__file__).parent / "stored" / f"format-1-{name}.zip", request.getfixturevalue(api)) == ["pass"]
