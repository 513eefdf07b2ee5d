"""Format 1's reports, which its release wrote, against the same runs today."""

import json

import pytest
from msgspec.structs import replace

from gpudiag.errors import BadInput
from gpudiag.model.results import FORMAT
from gpudiag.report.archive.reading import read_digest, read_report
from gpudiag.report.bundle import read_bundle, write_bundle
from gpudiag.report.compare.fleet import group_reports
from gpudiag.report.compare.pair import compare_runs
from gpudiag.report.reproducers.replay import replay
from gpudiag.session import Run
from tests.faults import FaultyTarget
from tests.report.make_stored import STORED
from tests.report.runs import FAULTS, SOFTMAX, broken, members, records

OLD = STORED / "format-1.zip"


def keys(report):
    return [finding.key for finding in report.targets[0].findings]


def test_an_old_reports_findings_equal_todays(bad_run, bad_zip):
    old = read_bundle(OLD)
    assert keys(old.report) == keys(bad_run.report) == keys(read_digest(OLD))
    (comparison,) = compare_runs(old, bad_run).targets
    assert (comparison.findings, comparison.verdicts) == ([], [])
    assert [len(group.members) for group in group_reports([OLD, bad_zip]).groups] == [2]


def test_a_reworded_finding_is_still_the_same_one(bad_run, good_run):
    (target,) = bad_run.report.targets
    findings = [replace(each, title="In other words") for each in target.findings]
    reworded = Run(replace(bad_run.report, targets=[replace(target, findings=findings)]), {})
    assert not compare_runs(bad_run, reworded).targets[0].findings
    assert {each.name for each in compare_runs(good_run, reworded).targets[0].findings} == {"In other words"}


def test_old_evidence_becomes_the_job_that_is_made_today(bad_run):
    old, new = (records(run) for run in (read_bundle(OLD), bad_run))
    for case in FAULTS:
        then, now = old["gl", case], new["gl", case]
        assert [(step.writes, step.title, step.uniforms, step.stage) for step in then.job.passes] == [
            (step.writes, step.title, step.uniforms, step.stage) for step in now.job.passes
        ]
        assert then.job.resources == now.job.resources


def test_old_vulkan_jobs_get_their_push_constants_and_specialization(vulkan):
    old = read_bundle(STORED / "format-1-vulkan.zip")
    assert [each.status for each in replay(old, [vulkan])] == ["passes"] * 2
    (again,) = replay(old, [FaultyTarget(vulkan, broken)], [("vulkan", SOFTMAX)])
    assert again.status == "reproduces"


def test_an_old_report_is_saved_whole_in_todays_format(tmp_path):
    old = read_bundle(OLD)
    write_bundle(old, tmp_path / "new.zip")
    new = read_bundle(tmp_path / "new.zip")
    assert (new.report, records(new)) == (old.report, records(old))
    assert json.loads(members(tmp_path / "new.zip")["report.json"])["format"] == FORMAT


def with_finding(tmp_path, **finding):
    report = json.loads(members(OLD)["report.json"])
    report["targets"][0]["findings"] = [{"cases": ["some.check:a=b"], "workarounds": [], **finding}]
    (tmp_path / "old.json").write_text(json.dumps(report))
    return tmp_path / "old.json"


@pytest.mark.parametrize(
    ("verdict", "title", "key"),
    [
        ("crash", "Shaders with atan() crash the driver", "crash:died:call.atan"),
        ("crash", "Shaders of some.check and 2 more hang the driver", "crash:hung:some.check"),
        ("fault", "The >> operator gives wrong values in lanes G and A", "fault:values:operator.>>"),
        (
            "fault",
            "Shaders with mediump and the fragment stage give NaN",
            "fault:values:feature.mediump,stage.fragment",
        ),
        ("fault", 'Shaders with the "float" NaN mask give wrong values', "fault:values:choice.nan_mask=float"),
        ("fault", "Shaders with loops sometimes do not compile", "fault:refused:feature.loop"),
        ("mismatch", "Mine: a shader cannot be run", "mismatch:refused:some.check"),
        ("quirk", "Mine: results differ from those on gl", "quirk:differs:some.check"),
        ("quirk", "A NaN test misses NaN", "quirk:a-nan-test-misses-nan"),
        ("error", "gpudiag failed on some.check", "error:some.check"),
    ],
)
def test_each_kind_of_old_title_gives_its_key(tmp_path, verdict, title, key):
    assert keys(read_report(with_finding(tmp_path, verdict=verdict, title=title))) == [key]


@pytest.mark.parametrize(
    "finding", [{"verdict": "fault"}, {"verdict": "fault", "title": 5}, {"title": "", "cases": []}]
)
def test_a_damaged_old_report_is_refused(tmp_path, finding):
    with pytest.raises(BadInput, match="is damaged"):
        read_report(with_finding(tmp_path, **finding))
