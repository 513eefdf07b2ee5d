import dataclasses
import threading

import numpy as np
import pytest
from msgspec.structs import replace
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMessageBox

from gpudiag.checks.catalog import find_case
from gpudiag.model.job import Outcome
from gpudiag.report.bundle import read_bundle, write_bundle
from gpudiag.session import Request, run_checks
from gpudiag.shader.edits import EditStore, edits_folder, load_edits
from gpudiag.shader.library import SHIPPED
from gpudiag.ui.editor import editor, unsaved
from gpudiag.ui.workbench_screen import WorkbenchScreen
from gpudiag.workbench import colours
from tests.faults import FaultyTarget
from tests.ui.workbench_steps import (
    CONTROL,
    MASK,
    MINIMUM,
    choose,
    editing,
    make,
    noisy_mask,
    retype,
    select,
    settled,
    shown,
)


@pytest.fixture(scope="module")
def stored(gl, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.zip"
    write_bundle(run_checks([FaultyTarget(gl, noisy_mask)], Request([find_case(MINIMUM)])), path)
    return read_bundle(path)


def test_from_the_finding_to_a_bool_select_that_passes(qtbot, faulty, stored, gl_view):
    workbench = make(gl_view, gl=faulty)
    with qtbot.waitSignal(gl_view.frame_shown):
        workbench.open_case("gl", MINIMUM, stored, edit=True)
    assert settled(qtbot, shown(qtbot, workbench)) == "fault"
    assert (workbench.inspector.table.rows[0]["Value"], workbench.editor.path) == ("NaN", MASK)
    retype(workbench, "vec4 either_nan", "bvec4 either_nan")
    retype(workbench, "min(vec4(is_nan(a)) + vec4(is_nan(b)), vec4(1.0))", "bvec4(uvec4(is_nan(a)) | uvec4(is_nan(b)))")
    retype(workbench, "vec4 mask,", "bvec4 mask,")
    for lane in "rgba":
        retype(workbench, f"mask.{lane} > 0.0", f"mask.{lane}")
    assert settled(qtbot, workbench) == "pass"
    assert workbench.inspector.lanes.failures.size == 0
    assert workbench.minimumSizeHint().width() <= 1060 and workbench.size().toTuple() == (1100, 690)


def test_a_compiler_error_is_marked_and_the_last_good_lanes_stay(qtbot, workbench):
    before = workbench.inspector.lanes
    retype(workbench, "vec4(1.0)", "vec4(oops)")
    assert settled(qtbot, workbench) == "mismatch"
    assert workbench.editor.code.marked_lines() == [3]
    assert workbench.inspector.lanes is before
    assert workbench.inspector.view.stale and workbench.case_bar.state.text() == "Stale"
    workbench.editor.revert.trigger()
    assert settled(qtbot, workbench) == "fault"
    assert not workbench.inspector.view.stale and not workbench.editor.code.marked_lines()
    qtbot.keyClick(workbench.editor.code, Qt.Key.Key_Z, CONTROL)
    assert "oops" in workbench.editor.code.toPlainText()


def test_code_that_the_driver_never_saw_is_faded(workbench):
    lines = workbench.editor.code.toPlainText().split("\n")
    faded = [lines[number - 1] for number in workbench.editor.code.faded_lines()]
    assert faded[0].startswith("vec4 mask_of") and len(faded) == 3


def test_a_target_that_opens_later_is_picked_up(qtbot, gl):
    targets = {}
    workbench = shown(qtbot, WorkbenchScreen(lambda: targets, None))
    targets["gl"] = gl
    qtbot.waitUntil(lambda: workbench.case_bar.verdict.text() == "pass", timeout=30_000)


def test_newer_edits_replace_queued_ones(qtbot, gl):
    seen, gate = [], threading.Event()
    gate.set()
    workbench = editing(
        qtbot, make(gl=FaultyTarget(gl, lambda source: seen.append(source) or (gate.wait() and source)))
    )
    gate.clear()
    for old, new in (("1.0)", "2.0)"), ("2.0)", "3.0)"), ("3.0)", "4.0)")):
        retype(workbench, old, new)
        workbench.editor.documents.save()
    gate.set()
    assert settled(qtbot, workbench) == "pass"
    assert [any(f"vec4({n}.0))" in source for source in seen) for n in (2, 3, 4)] == [True, False, True]


@pytest.mark.parametrize("status", ["crashed", "hung", "lost"])
def test_a_dying_driver_costs_a_message_and_not_the_edit(qtbot, gl, status):
    def damage(job, outcome):
        return Outcome(status, message="<b>It died.</b>") if "atan(" in job.passes[0].module.text else outcome

    workbench = editing(qtbot, make(gl=FaultyTarget(gl, damage=damage)))
    retype(workbench, "vec4(1.0)", "vec4(atan(2.0))")
    assert settled(qtbot, workbench) == "crash"
    assert workbench.case_bar.summary.text() == "<b>It died.</b>"
    assert "atan(2.0)" in load_edits().files()[MASK]
    retype(workbench, "atan(2.0)", "2.0")
    assert settled(qtbot, workbench) == ("crash" if status == "lost" else "pass")


def test_an_edit_is_there_after_a_restart(qtbot, workbench, faulty):
    retype(workbench, "vec4(is_nan(b))", "vec4(0.0)")
    workbench.shutdown()
    again = editing(qtbot, make(gl=faulty))
    assert (settled(qtbot, again), again.editor.file_box.currentText()) == ("pass", f"{MASK} (edited)")


def test_a_half_typed_edit_is_the_first_file_after_a_restart(qtbot, gl):
    EditStore(edits_folder()).change(MASK, SHIPPED.files()[MASK] + "float half_typed(")
    workbench = make(gl=gl)
    workbench.open_case("gl", MINIMUM, edit=True)
    assert (settled(qtbot, shown(qtbot, workbench)), workbench.editor.path) == ("mismatch", MASK)
    assert not workbench.inspector.view.stale


def test_a_file_saved_by_another_editor_is_reloaded_and_run(qtbot, workbench):
    retype(workbench, "1.0", "2.0")
    settled(qtbot, workbench)
    file = workbench.bench.state.project.store.file(MASK)
    for mask, verdict in (("vec4(0.0)", "pass"), ("vec4(0.5)", "mismatch")):
        text = SHIPPED.files()[MASK].replace("vec4(is_nan(b))", mask)
        file.with_suffix(".new").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
        file.with_suffix(".new").replace(file)
        qtbot.waitUntil(lambda: workbench.editor.code.toPlainText() == text)  # noqa: B023
        assert settled(qtbot, workbench) == verdict


def test_changes_assembled_source_and_a_new_variant(qtbot, workbench):
    retype(workbench, "vec4(is_nan(b))", "vec4(0.0)")
    settled(qtbot, workbench)
    workbench.editor.tabs.setCurrentIndex(editor.CHANGES)
    assert "\n+    return min(vec4(is_nan(a)) + vec4(0.0)" in workbench.editor.diff.toPlainText()
    workbench.editor.tabs.setCurrentIndex(editor.ASSEMBLED)
    assert (
        workbench.editor.assembled.toPlainText()
        == workbench.bench.state.latest.attempt.prepared.job.passes[0].module.text
    )
    workbench.editor.save_variant("only_a")
    assert (settled(qtbot, workbench), workbench.case_bar.axis_boxes["nan_mask"].currentText()) == ("pass", "only_a")
    choose(workbench.case_bar.axis_boxes["nan_mask"], "float")
    assert (settled(qtbot, workbench), workbench.editor.path) == ("fault", MASK)


def test_rerunning_all_cases_lists_what_the_edit_fixed(qtbot, workbench):
    bench = workbench.bench
    bench.shipped = dataclasses.replace(bench.shipped, cases=[find_case("nan.test")])
    bench.state = dataclasses.replace(bench.state, project=bench.shipped)
    retype(workbench, "vec4(is_nan(b))", "vec4(0.0)")
    workbench.editor.rerun.trigger()
    settled(qtbot, workbench)
    assert workbench.editor.impact.summary.text().startswith("1 fixed, 0 broken")
    tree = workbench.editor.impact.tree
    tree.itemActivated.emit(tree.topLevelItem(0).child(0), 0)
    assert (settled(qtbot, workbench), workbench.editor.path) == ("pass", MASK)


def test_any_case_and_target_can_be_picked(qtbot, workbench):
    choose(workbench.case_bar.target_box, "gles")
    assert settled(qtbot, workbench) == "pass"
    line = workbench.case_bar.check_box.lineEdit()
    line.setText("nan.test:nan_test=bits,stage=compute")
    qtbot.keyClick(line, Qt.Key.Key_Return)
    settled(qtbot, workbench)
    assert workbench.bench.state.latest.result.id == "nan.test:nan_test=bits,stage=compute"
    assert workbench.editor.path == "probes/nan_test.glsl"
    line.setText("no.such")
    qtbot.keyClick(line, Qt.Key.Key_Return)
    assert "no check named" in workbench.case_bar.banner.text()


def test_the_difference_from_another_target(qtbot, workbench):
    choose(workbench.inspector.mode_box, "versus gles")
    settled(qtbot, workbench)
    assert (workbench.inspector.view.picture.shading.codes == colours.NAN).all()
    assert workbench.inspector.table.rows[0]["On gles"] == workbench.inspector.table.rows[0]["Expected"]


def test_typed_bits_reach_the_gpu(qtbot, workbench, jobs):
    page = workbench.editor.inputs
    workbench.editor.tabs.setCurrentIndex(editor.INPUTS)
    page.table.selectRow(1)
    qtbot.keyClicks(page.fill, "0x7f800001\r")
    page.model.setData(page.model.index(0, 0), "-inf")
    page.model.setData(page.model.index(0, 1), "soup")
    settled(qtbot, workbench)
    sent = workbench.inspector.lanes.frames[0].layout.unpack(jobs[-1].resources["a"].contents())
    assert (sent[0, 1].view("u4") == 0x7F800001).all() and sent[0, 0, 0] == -np.inf
    assert "not a value" in page.banner.text()


def test_a_watch_follows_edits_and_warns_when_it_hides_the_failure(qtbot, workbench):
    select(workbench, "vec4(is_nan(b))")
    qtbot.keyClick(workbench.editor.code, Qt.Key.Key_F9)
    settled(qtbot, workbench)
    assert workbench.inspector.table.rows[0]["Value"] == "1e-30"
    retype(workbench, "TensorFlow.js", "a longer comment than before")
    settled(qtbot, workbench)
    assert "“vec4(is_nan(b))”. The final output is the same" in workbench.watch_bar.banner.text()
    select(workbench, "is_nan(b)")
    qtbot.keyClick(workbench.editor.code, Qt.Key.Key_F9)
    settled(qtbot, workbench)
    assert "hides the failure" in workbench.watch_bar.banner.text()
    workbench.watch_bar.stop()
    settled(qtbot, workbench)
    assert workbench.inspector.frame_box.currentText() == "output (wrong)" and not workbench.watch_bar.isVisible()


@pytest.mark.parametrize("selected", ["result.g", "mask.g > 0.0 ? replacement.g : result.g;"])
def test_a_watch_on_an_assignment_takes_the_value_that_is_assigned(qtbot, workbench, selected):
    select(workbench, selected)
    workbench.editor.watch.trigger()
    settled(qtbot, workbench)
    assert "float “mask.g > 0.0 ? replacement.g : result.g”" in workbench.watch_bar.banner.text()


def test_a_watch_stays_on_its_expression_through_a_revert(qtbot, workbench):
    retype(workbench, "TensorFlow.js", "another comment")
    settled(qtbot, workbench)
    select(workbench, "vec4(is_nan(b))")
    workbench.editor.watch.trigger()
    settled(qtbot, workbench)
    workbench.editor.revert.trigger()
    settled(qtbot, workbench)
    assert workbench.watch_bar.watch().expression == "vec4(is_nan(b))"


@pytest.mark.parametrize(("answer", "quits"), [("Cancel", False), ("Discard", True), ("Save", True)])
def test_quitting_asks_about_an_edit_that_could_not_be_saved(qtbot, workbench, monkeypatch, tmp_path, answer, quits):
    edits_folder().parent.mkdir(parents=True, exist_ok=True)
    edits_folder().write_text("a file where the folder should be")
    retype(workbench, "TensorFlow.js", "my only copy")
    settled(qtbot, workbench)
    monkeypatch.setattr(QMessageBox, "exec", lambda box: getattr(QMessageBox.StandardButton, answer))
    monkeypatch.setattr(unsaved, "ask_where_to_save", lambda *_: tmp_path / "kept.glsl")
    assert workbench.may_quit() == quits
    assert answer != "Save" or "my only copy" in (tmp_path / "kept.glsl").read_text()


def test_a_stored_failure_that_passes_here_says_so(qtbot, gl, stored):
    workbench = shown(qtbot, make(gl=gl))
    workbench.open_case("gl", MINIMUM, stored)
    assert settled(qtbot, workbench) == "fault"
    workbench.run.trigger()
    assert settled(qtbot, workbench) == "pass"
    assert workbench.case_bar.banner.text().startswith("Not reproduced: this case is a fault")


def test_completion_indentation_and_replace(qtbot, workbench):
    code, bar = workbench.editor.code, workbench.editor.find_bar
    code.selectAll()
    qtbot.keyClicks(code, "void f() {\rfloatBitsToU\t(x, x);\r}")
    assert code.toPlainText() == "void f() {\n    floatBitsToUint(x, x);\n}"
    workbench.editor.finding[1].trigger()
    qtbot.keyClicks(bar.wanted, "x")
    assert (code.textCursor().selectedText(), bar.count.text()) == ("x", "2 found")
    bar.replacement.setText("xx")
    bar.replace_all()
    assert "(xx, xx)" in code.toPlainText()
    settled(qtbot, workbench)


def test_a_report_shows_its_lanes_and_shaders_with_no_target(qtbot, stored):
    workbench, evidence = make(), stored.evidence["gl", MINIMUM]
    workbench.open_case("gl", MINIMUM, stored, edit=True)
    assert settled(qtbot, shown(qtbot, workbench)) == "fault"
    assert workbench.inspector.lanes.frame.data == evidence.frames[-1].data
    workbench.editor.tabs.setCurrentIndex(editor.ASSEMBLED)
    assert workbench.editor.assembled.toPlainText() == evidence.job.passes[0].module.text
    workbench.run.trigger()
    assert "No GPU target" in workbench.case_bar.banner.text()


def test_a_reports_own_shaders_run_only_when_asked(qtbot, faulty, jobs, stored):
    name, target = "experiment.theirs", stored.report.targets[0]
    evidence = dataclasses.replace(stored.evidence["gl", MINIMUM], case=name)
    report = replace(stored.report, targets=[replace(target, cases=[replace(target.cases[0], id=name)])])
    workbench = make(gl=faulty)
    workbench.open_case("gl", name, type(stored)(report, {("gl", name): evidence}), edit=True)
    settled(qtbot, shown(qtbot, workbench))
    choose(workbench.case_bar.target_box, "gl")
    assert not jobs and workbench.editor.assembled.isVisible()
    workbench.run.trigger()
    settled(qtbot, workbench)
    assert "reproduces" in workbench.case_bar.banner.text()


def test_an_edit_that_cannot_be_read_is_named_until_it_is_mended(qtbot, gl):
    file = edits_folder() / MASK
    file.parent.mkdir(parents=True)
    file.write_text(" " * 1_000_001)
    workbench = editing(qtbot, make(gl=gl))
    assert "float.glsl is too large" in workbench.case_bar.banner.text()
    file.write_text(SHIPPED.files()[MASK], encoding="utf-8")
    qtbot.waitUntil(lambda: not workbench.case_bar.banner.text())
    assert settled(qtbot, workbench) == "pass"


def test_stored_evidence_is_read_off_the_windows_thread(qtbot, stored):
    readers = []

    class Evidence(dict):
        def get(self, key):
            readers.append(threading.current_thread())
            return stored.evidence[key]

    workbench = make()
    workbench.open_case("gl", MINIMUM, type(stored)(stored.report, Evidence()))
    assert settled(qtbot, shown(qtbot, workbench)) == "fault"
    assert readers and threading.main_thread() not in readers
