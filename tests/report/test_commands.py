import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

import pytest

from gpudiag.checks.catalog import default_suite, select
from gpudiag.cli import check
from gpudiag.cli.interrupt import run_interruptibly
from gpudiag.experiments.write import write_template
from gpudiag.report.archive import journal
from gpudiag.report.bundle import read_bundle
from gpudiag.report.render.junit import junit_xml
from gpudiag.session import Request
from gpudiag.shader import edits
from gpudiag.shader.library import SHIPPED
from gpudiag.targets.discovery import Found
from tests.report.runs import CURED, MASKED, MISSED_NAN, records

CHECK = ("check", "--target", "gl", "--only", MISSED_NAN, "--only", CURED)


def test_check_writes_what_show_prints(gpudiag, tmp_path):
    checked = gpudiag(*CHECK, "--json", "--report", tmp_path / "a.zip", "--junit", tmp_path / "a.xml")
    assert checked.exit_code == 0
    assert gpudiag("show", tmp_path / "a.zip", "--json").stdout == checked.stdout
    assert json.loads(checked.stdout)["system"]["os"]
    assert ElementTree.parse(tmp_path / "a.xml").getroot().get("tests") == "2"
    assert not journal.unfinished()


def test_quiet_prints_nothing_and_saved_edits_count_only_when_asked_for(gpudiag, monkeypatch):
    path = "snippets/nan_test/builtin.glsl"
    library = SHIPPED.edited({path: SHIPPED.files()[path].replace("isnan(v)", "isinf(v)")})
    monkeypatch.setattr(edits, "load_edits", lambda: library)
    for flags, status in (((), 0), (("--edits",), 1)):
        done = gpudiag("check", "--target", "gl", "--only", "nan.test:nan_test=builtin", "--quiet", *flags)
        assert (done.exit_code, done.output) == (status, "")


@pytest.mark.parametrize("option", ["--report", "--junit"])
@pytest.mark.parametrize(("name", "message"), [("missing/a.zip", "does not exist"), (".", "it is a folder")])
def test_an_unwritable_path_is_refused_before_any_target_opens(option, name, message, gpudiag, tmp_path, monkeypatch):
    monkeypatch.delattr(check, "open_targets")
    done = gpudiag(*CHECK, option, tmp_path / name)
    assert done.exit_code == 2
    assert message in done.stderr


def test_a_report_whose_folder_went_away_is_saved_elsewhere(gpudiag, tmp_path, monkeypatch):
    open_targets = check.open_targets
    (tmp_path / "stick").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(check, "open_targets", lambda names: shutil.rmtree(tmp_path / "stick") or open_targets(names))
    done = gpudiag(*CHECK, "--quiet", "--report", tmp_path / "stick/a.zip")
    assert done.exit_code == 2
    assert ("gl", MISSED_NAN) in read_bundle(Path(re.search(r"saved as (.*) instead", done.stderr)[1])).evidence


def stopped_after_a_quirk(by, tmp_path):
    """Runs `check` in a process that signals itself as soon as the first quirk is journalled."""
    script = f"""
import os, time
from gpudiag.cli.main import main
from gpudiag.report.archive.journal import Journal
record = Journal.record
def record_and_stop(journal, info, result, evidence):
    record(journal, info, result, evidence)
    if evidence and not hasattr(journal, "stopped"):
        journal.stopped = os.kill(os.getpid(), {int(by)})
        time.sleep(0.5)
Journal.record = record_and_stop
main()
"""
    arguments = ["check", "--target", "gl", "--only", "nan.test", "-q", "--report", tmp_path / "asked.zip"]
    environment = os.environ | {"XDG_STATE_HOME": str(tmp_path / "state")}
    return subprocess.run([sys.executable, "-c", script, *arguments], env=environment, timeout=100).returncode


def assert_partial(path):
    run = read_bundle(path)
    (target,) = run.report.targets
    assert {case.verdict for case in target.cases} == {"pass", "quirk", "skipped"}
    assert run.evidence["gl", target.findings[0].cases[0]].frames


def test_a_killed_run_is_recovered_once(gpudiag, tmp_path):
    assert stopped_after_a_quirk(signal.SIGKILL, tmp_path) == -signal.SIGKILL
    assert gpudiag("recover", tmp_path / "a.zip").exit_code == 0
    assert_partial(tmp_path / "a.zip")
    assert gpudiag("recover", tmp_path / "a.zip").exit_code == 2


def test_a_terminated_run_writes_its_report_and_is_not_called_clean(tmp_path):
    assert stopped_after_a_quirk(signal.SIGTERM, tmp_path) == 3
    assert_partial(tmp_path / "asked.zip")


def test_a_live_run_is_not_offered_for_recovery(bad_run):
    (target,) = bad_run.report.targets
    live = journal.Journal(Request(select([MASKED])))
    assert not journal.unfinished()
    live.record(target.info, target.cases[0], bad_run.evidence["gl", MASKED])
    assert not journal.unfinished()
    live.close()
    assert records(journal.recover(*journal.unfinished())) == {("gl", MASKED): records(bad_run)["gl", MASKED]}


def test_a_run_needs_no_room_for_its_journal(gpudiag, tmp_path):
    (tmp_path / "state").write_text("a file where the folder should be")
    assert gpudiag(*CHECK).exit_code == 0


def test_junit_fails_faults_and_passes_quirks(bad_run):
    root = ElementTree.fromstring(junit_xml(bad_run.report))
    assert (root.get("tests"), root.get("failures"), root.get("errors")) == ("5", "3", "0")
    children = {test.get("name"): [child.tag for child in test] for test in root.iter("testcase")}
    assert [children[case] for case in (MASKED, MISSED_NAN, CURED)] == [["failure"], ["system-out"], []]


def test_show_replay_compare_and_repro(gpudiag, good_zip, bad_zip, tmp_path):
    assert [gpudiag("show", path).exit_code for path in (good_zip, bad_zip, tmp_path / "none.zip")] == [0, 1, 2]
    replayed = gpudiag("replay", bad_zip, "--target", "gl", "--only", "binary")
    assert (replayed.exit_code, replayed.stdout.split()[:3]) == (0, ["passes", "gl", MASKED])
    assert gpudiag("replay", bad_zip, "--target", "gl:9").exit_code == 3
    assert f"{MASKED}: pass -> fault" in gpudiag("compare", good_zip, bad_zip).output
    assert gpudiag("compare", good_zip).exit_code == 2
    assert gpudiag("repro", bad_zip, MASKED, "--as", "piglit", "-o", tmp_path / "a.shader_test").exit_code == 0
    assert "[require]" in (tmp_path / "a.shader_test").read_text()
    assert "whose verdict is pass" in gpudiag("repro", bad_zip, CURED, "--as", "html", "-o", tmp_path / "a").stderr
    assert "the report itself" in gpudiag("repro", bad_zip, MASKED, "--as", "html", "-o", bad_zip).stderr


def test_repro_takes_axes_in_any_order_and_answers_a_typo_with_the_nearest_case(gpudiag, bad_zip, tmp_path):
    (name, _, choices), options = MASKED.partition(":"), ("--as", "piglit", "-o", tmp_path / "a.shader_test")
    assert gpudiag("repro", bad_zip, f"{name}:{','.join(choices.split(',')[::-1])}", *options).exit_code == 0
    refused = gpudiag("repro", bad_zip, MASKED.replace("minimum", "minimun"), *options)
    assert refused.exit_code == 2 and refused.stderr.split()[-1] == MASKED


def test_a_report_is_not_written_over_the_experiment_that_it_runs(gpudiag, tmp_path):
    archive = Path(shutil.make_archive(str(tmp_path / "mask"), "zip", write_template(tmp_path / "mask")))
    before = archive.read_bytes()
    assert "the experiment itself" in gpudiag("run", archive, "--report", archive).stderr
    assert archive.read_bytes() == before


def test_a_second_ctrl_c_does_not_cost_the_results(good_run):
    def work(cancel):
        signal.raise_signal(signal.SIGINT)
        cancel.wait()
        signal.raise_signal(signal.SIGINT)
        return good_run

    assert run_interruptibly(work, Found([], {})) == (good_run, True)


def test_a_narrowed_run_says_so_when_it_is_reopened(gpudiag, tmp_path):
    gpudiag("check", "--target=gl", "--only=lanes.swizzle", "--report", tmp_path / "a.zip")
    assert read_bundle(tmp_path / "a.zip").report.targets[0].left_out == len(default_suite()) - 2
    assert "gl: Partial: --only chose 2 cases" in gpudiag("show", tmp_path / "a.zip").stdout


def test_json_as_powershell_redirects_it_opens(gpudiag, bad_zip, tmp_path):
    printed = gpudiag("show", bad_zip, "--json").stdout
    (tmp_path / "out.txt").write_text(printed, encoding="utf-16", newline="\r\n")
    assert gpudiag("show", tmp_path / "out.txt", "--json").stdout == printed


def test_an_archive_of_two_reports_is_not_taken_for_one(gpudiag, bad_zip, good_zip, tmp_path):
    for path in (bad_zip, good_zip):
        shutil.unpack_archive(path, tmp_path / "both" / path.stem)
    shown = gpudiag("show", shutil.make_archive(tmp_path / "both", "zip", tmp_path / "both"))
    assert shown.exit_code == 2 and "more than one report.json, in bad and good" in shown.stderr
    shutil.move(tmp_path / "both/bad", tmp_path / "both/good")
    shown = gpudiag("show", shutil.make_archive(tmp_path / "nested", "zip", tmp_path / "both/good"))
    assert shown.exit_code == 2 and "in its top and bad" in shown.stderr


@pytest.mark.parametrize("folder", [".", "bad"])
def test_a_report_that_was_unzipped_among_others_counts_once(gpudiag, bad_zip, good_zip, tmp_path, folder):
    for path in (bad_zip, good_zip):
        shutil.copy(path, tmp_path)
    shutil.unpack_archive(bad_zip, tmp_path / folder)
    fleet = json.loads(gpudiag("compare", tmp_path, "--json").stdout)
    assert (fleet["reports"], len(fleet["groups"]), fleet["unreadable"]) == (2, 2, {})
