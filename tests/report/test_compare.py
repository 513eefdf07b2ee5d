import json
import shutil

from msgspec.structs import replace

from gpudiag.model.results import CaseResult
from gpudiag.report.bundle import write_bundle
from gpudiag.report.compare.fleet import group_reports
from gpudiag.report.compare.pair import Difference, compare_runs
from gpudiag.session import Run
from tests.faults import FaultyTarget
from tests.report.runs import FAULTS, MASKED, MISSED_NAN, run_on


def on_driver(run, driver, **changes):
    (target,) = run.report.targets
    target = replace(target, info=replace(target.info, driver=driver), **changes)
    return Run(replace(run.report, targets=[target]), run.evidence)


def test_a_report_does_not_differ_from_itself(bad_run):
    (same,) = compare_runs(bad_run, bad_run).targets
    assert not (same.environment or same.findings or same.verdicts or same.profile or same.lanes or same.other_bits)


def test_two_reports_differ_in_environment_verdicts_profile_and_lanes(good_run, bad_run):
    old, new = on_driver(good_run, "1", profile={"mod": "exact"}), on_driver(bad_run, "2", profile={"mod": "off"})
    (target,) = compare_runs(old, new).targets
    assert target.environment == [Difference("Driver", "1", "2")]
    assert target.profile == [Difference("mod", "exact", "off")]
    assert target.verdicts == [Difference(case, "pass", "fault") for case in FAULTS]
    assert {(each.first, each.second) for each in target.findings} == {("", "fault")}
    assert (target.lanes[0].case, target.lanes[0].by_lane) == (MASKED, (36, 27, 24, 18))


def test_two_wrong_outputs_are_compared_bit_against_bit(gl, good_run):
    def flip_a_blue_lane(job, outcome):
        data = bytearray(outcome.passes[0].reads["result"])
        data[8] ^= 2
        return replace(outcome, passes=(replace(outcome.passes[0], reads={"result": bytes(data)}),))

    other = run_on(FaultyTarget(gl, damage=flip_a_blue_lane), cases=[MISSED_NAN])
    (lanes,) = compare_runs(good_run, other).targets[0].lanes
    assert (lanes.differing, lanes.by_lane) == (1, (0, 0, 1, 0))


def test_a_folder_is_grouped_by_findings_with_the_driver_of_each(good_run, bad_run, tmp_path, gpudiag):
    (tmp_path / "ticket").mkdir()
    write_bundle(on_driver(bad_run, "new"), tmp_path / "ticket/a.ZIP")
    shutil.unpack_archive(tmp_path / "ticket/a.ZIP", tmp_path / "unzipped", "zip")
    write_bundle(on_driver(good_run, "old"), tmp_path / "b.zip")
    write_bundle(on_driver(good_run, "new"), tmp_path / "c.zip")
    write_bundle(on_driver(good_run, "old", cases=[], findings=[]), tmp_path / "untested.zip")
    (tmp_path / "cut.zip").write_bytes(b"PK")
    fleet, gpu = group_reports([tmp_path]), good_run.report.targets[0].renderer
    assert [(group.verdict, group.stacks) for group in fleet.groups] == [
        ("fault", {f"{gpu}, new": 2}),
        ("quirk", {f"{gpu}, old": 1, f"{gpu}, new": 1}),
        ("skipped", {f"{gpu}, old": 1}),
    ]
    assert fleet.findings[0].stacks == {f"{gpu}, new": (2, 3)}
    assert list(fleet.unreadable) == [str(tmp_path / "cut.zip")]
    assert "5 reports in 3 groups" in gpudiag("compare", tmp_path).output
    assert json.loads(gpudiag("compare", tmp_path, "--json").output)["reports"] == 5


def test_a_cancelled_run_is_no_evidence_of_a_cure(good_run, bad_run, tmp_path, gpudiag):
    cases = [
        CaseResult(case.id, "skipped", 0, "The run was cancelled.", unreached=True) if case.id in FAULTS else case
        for case in good_run.report.targets[0].cases
    ]
    bad, cancelled = on_driver(bad_run, "1"), on_driver(good_run, "1", cases=cases, findings=[])
    (target,) = compare_runs(bad, cancelled).targets
    assert {each.second for each in target.findings if each.first == "fault"} == {"not tested"}
    assert not target.verdicts and target.environment[0].second == str(len(FAULTS))
    write_bundle(bad, tmp_path / "bad.zip")
    write_bundle(cancelled, tmp_path / "cancelled.zip")
    fleet = group_reports([tmp_path])
    assert [(group.verdict, group.incomplete) for group in fleet.groups] == [("fault", False), ("skipped", True)]
    assert list(fleet.findings[0].stacks.values()) == [(1, 1)]
    assert "incomplete" in gpudiag("compare", tmp_path).output


def test_a_narrower_run_is_no_evidence_of_a_cure(good_run, bad_run, tmp_path):
    cases = [case for case in good_run.report.targets[0].cases if case.id not in FAULTS]
    write_bundle(on_driver(bad_run, "1"), tmp_path / "bad.zip")
    write_bundle(on_driver(good_run, "1", cases=cases, findings=[]), tmp_path / "narrow.zip")
    assert list(group_reports([tmp_path]).findings[0].stacks.values()) == [(1, 1)]
