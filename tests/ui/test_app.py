import itertools
import shutil
import threading
from datetime import datetime
from pathlib import Path

import pytest
from msgspec.structs import replace
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent, QGuiApplication
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QAbstractScrollArea, QComboBox, QLabel, QLineEdit, QPushButton

from gpudiag.checks.catalog import find_case, select
from gpudiag.errors import Unavailable
from gpudiag.model.job import Outcome
from gpudiag.report.archive import journal
from gpudiag.report.bundle import read_bundle, write_bundle
from gpudiag.session import Request, Run, run_checks
from gpudiag.targets import discovery
from gpudiag.ui import files, opengl, remembered, theme
from gpudiag.ui.check import under_way
from gpudiag.ui.main_window import MainWindow
from gpudiag.ui.reports import export
from gpudiag.ui.reports.replay import ReplayDialog
from gpudiag.ui.screens import COMPARE, WORKBENCH
from tests.faults import FaultyTarget
from tests.report.runs import records
from tests.ui.app_steps import (
    BOOL_MASK,
    CONTROL,
    FLOAT_MASK,
    STORED_REPORT,
    dismissed_problem,
    idle,
    leaky_float_mask,
    press,
    rows,
    run_check,
    tick_only,
)
from tests.ui.workbench_steps import retype, settled

EXPERIMENT = Path(__file__).parents[2] / "docs" / "examples" / "row-mean"
BOOL_SELECT = (
    "bvec4 either_nan(vec4 a, vec4 b) { return bvec4(uvec4(is_nan(a)) | uvec4(is_nan(b))); }",
    "vec4 masked(vec4 result, bvec4 mask, vec4 replacement) { return mix(result, replacement, mask); }",
)


@pytest.fixture
def launch(qtbot, monkeypatch, gl):
    """Opens the app on a machine that has only `gl`, with the given faults, or no driver at all."""

    def start(path=None, driver=True, **faults):
        def open_target(name, browser=None):
            if name == "webgl":
                browser.on_address("http://127.0.0.1:1/never-served")
                browser.cancel.wait(30)
            if name != "gl" or not driver:
                raise Unavailable("No driver is installed.")
            return FaultyTarget(gl, **faults)

        monkeypatch.setattr(discovery, "open_target", open_target)
        monkeypatch.setattr(under_way, "default_suite", lambda: select([FLOAT_MASK, BOOL_MASK]))
        window = MainWindow()
        qtbot.addWidget(window)
        window.resize(1280, 720)
        with qtbot.waitSignal(window.painted), qtbot.waitActive(window):
            window.show()
            window.activateWindow()
        window.load(path)
        idle(qtbot)
        return window

    return start


@pytest.fixture(scope="module")
def reports(gl, tmp_path_factory):
    folder = tmp_path_factory.mktemp("reports")
    for name, target in (("good", gl), ("bad", FaultyTarget(gl, leaky_float_mask))):
        write_bundle(run_checks([target], Request(select([FLOAT_MASK, BOOL_MASK]))), folder / f"{name}.zip")
    return folder


def drop(qtbot, window, *paths):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(path) for path in paths])
    none = Qt.KeyboardModifier.NoModifier
    window.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, data, Qt.MouseButton.LeftButton, none))
    idle(qtbot)


def click(parent, text):
    next(each for each in parent.findChildren(QPushButton) if each.text() == text and each.isVisible()).click()


def test_check_then_open_the_finding_then_edit_the_mask_until_it_passes(qtbot, launch):
    window = launch(rewrite=leaky_float_mask)
    assert window.check.start_page.ticked() == ["gl", "window", "webgl"]
    tick_only(window, "gl")
    with qtbot.waitSignal(window.check.results_changed, timeout=120_000):
        press(Qt.Key.Key_Return)

    results = window.check.results
    assert "specification forbids" in results.headline.text()
    assert "Not tested" in results.coverage.text()
    account = results.findings.details.toPlainText()
    assert "NaN" in account and "1.84" in account and "nan_mask=bool" in account

    press(Qt.Key.Key_Return)
    workbench = window.show_screen(WORKBENCH)
    settled(qtbot, workbench)
    assert workbench.bench.state.latest.result.verdict == "fault"
    assert workbench.inspector.lanes.frame.grades.all()

    press(Qt.Key.Key_F4)
    assert "vec4 either_nan" in workbench.editor.code.toPlainText()
    press(Qt.Key.Key_A, CONTROL)
    for line in BOOL_SELECT:
        QTest.keyClicks(workbench.editor.code, line)
        QTest.keyClick(workbench.editor.code, Qt.Key.Key_Return)
    settled(qtbot, workbench)
    assert workbench.bench.state.latest.result.verdict == "pass"


def test_a_crashing_driver_costs_its_cases_and_not_the_app(qtbot, launch):
    window = launch(damage=lambda job, outcome: Outcome("crashed", message="The driver crashed (Segmentation fault)"))
    run = run_check(qtbot, window, "gl", "window")
    assert {case.verdict for target in run.report.targets for case in target.cases} == {"crash"}
    assert "crashed" in window.check.results.headline.text()


def test_quitting_in_mid_check_keeps_the_journal(qtbot, launch):
    def wait_for_the_end(job, outcome):
        if next(jobs):
            window.check.under_way[0].cancelled.wait(30)
        return outcome

    jobs = itertools.count()
    window = launch(damage=wait_for_the_end)
    tick_only(window, "gl")
    press(Qt.Key.Key_Return)
    qtbot.waitUntil(lambda: window.check.under_way[0].progress["gl"].verdicts.total() > 0, timeout=30_000)
    window.close()
    idle(qtbot)
    (kept,) = journal.unfinished()
    assert "pass" in {case.verdict for case in journal.recover(kept).report.targets[0].cases}


def test_cancel_keeps_the_results_so_far(qtbot, launch):
    reached = threading.Event()

    def wait_for_cancel(job, outcome):
        reached.set()
        window.check.under_way[0].cancelled.wait(30)
        return outcome

    window = launch(damage=wait_for_cancel)
    tick_only(window, "gl")
    press(Qt.Key.Key_Return)
    qtbot.waitUntil(reached.is_set, timeout=30_000)
    with qtbot.waitSignal(window.check.results_changed, timeout=30_000):
        press(Qt.Key.Key_Escape)
    assert sorted(case.verdict for case in window.check.run.report.targets[0].cases) == ["pass", "skipped"]
    assert not journal.unfinished()


def test_a_browser_that_never_answers_can_be_left_out(qtbot, launch):
    window = launch()
    tick_only(window, "gl", "webgl")
    press(Qt.Key.Key_Return)
    skip = window.check.under_way[1].skip
    qtbot.waitUntil(skip.isVisible, timeout=30_000)
    with qtbot.waitSignal(window.check.results_changed, timeout=60_000):
        skip.click()
    assert "webgl" in window.check.run.report.untested
    assert "the browser" in window.check.results.coverage.text().partition("Not tested")[2]


def test_export_previews_what_it_saves(qtbot, launch, reports, tmp_path, monkeypatch):
    window = launch(reports / "bad.zip")
    monkeypatch.setattr(export, "ask_where_to_save", lambda *_: tmp_path / "out.zip")
    press(Qt.Key.Key_E, CONTROL)
    idle(qtbot)
    dialog = window.findChild(export.ExportDialog)
    assert "nan_mask=bool" in dialog.preview.toPlainText()
    with qtbot.waitSignal(dialog.saved, timeout=30_000):
        dialog.save.click()
    assert records(read_bundle(tmp_path / "out.zip")) == records(window.check.run)
    assert remembered.recent_files() == [tmp_path / "out.zip", reports / "bad.zip"]


def test_a_report_opens_with_no_driver_and_no_opengl(qtbot, launch, monkeypatch):
    monkeypatch.setattr(opengl, "begin", lambda: "There is no OpenGL.")
    window = launch(STORED_REPORT, driver=False)
    assert window.pool.view is None and not window.pool.targets()
    target = window.check.run.report.targets[0]
    press(Qt.Key.Key_Return)
    workbench = window.show_screen(WORKBENCH)
    settled(qtbot, workbench)
    stored = window.check.run.evidence[target.id, target.findings[0].cases[0]]
    assert workbench.bench.state.latest.frames[-1].data == stored.frames[-1].data


def test_after_a_start_that_died_the_window_does_without_opengl(qtbot, launch):
    assert not opengl.begin()  # and it never gets as far as a first frame
    window = launch()
    assert window.pool.view is None and window.pool.unavailable["window"] == opengl.DIED
    click(window, "Try it again")
    window.close()
    assert "window" in launch().pool.targets()


def test_the_case_tree_is_filtered_by_words_and_verdict(qtbot, launch, reports):
    cases = launch(reports / "bad.zip").check.results.cases
    press(Qt.Key.Key_F, CONTROL)
    QTest.keyClicks(cases.filter, "minimum BOOL")
    assert rows(cases.tree)[3:] == ["layout=packed, nan_mask=bool, nan_test=bits | pass"]
    cases.verdicts.setCurrentText("fault")
    assert rows(cases.tree) == ["No case matches."]


def test_markup_in_a_report_stays_text(qtbot, launch, reports):
    markup, run, window = "<b>bold</b><img src=x>", read_bundle(reports / "bad.zip"), launch()
    target = run.report.targets[0]
    target.renderer, target.profile = markup, {markup: markup}
    target.findings = [replace(target.findings[0], title=markup, note=markup)]
    window.check.show_report(Run(run.report, {}), None)
    results = window.check.results
    results.tabs.setCurrentIndex(2)
    assert results.findings.details.toPlainText().count(markup) == results.profile.toPlainText().count(markup) == 2
    assert markup in results.coverage.text() and results.coverage.textFormat() == Qt.TextFormat.PlainText


def test_a_damaged_file_gets_a_message_and_the_results_stay(qtbot, launch, reports, tmp_path):
    window = launch(reports / "bad.zip")
    shown = window.check.run
    (tmp_path / "cut.zip").write_bytes((reports / "bad.zip").read_bytes()[:3000])
    drop(qtbot, window, tmp_path / "cut.zip")
    assert "cut.zip could not be opened" in dismissed_problem(qtbot, window)
    assert window.check.run is shown


def test_dropped_reports_are_compared_and_a_folder_is_grouped(qtbot, launch, reports, tmp_path):
    window = launch()
    drop(qtbot, window, reports / "good.zip", reports / "bad.zip")
    compare = window.show_screen(COMPARE)
    assert f"{FLOAT_MASK} | pass | fault" in rows(compare.tree)
    folder = shutil.copytree(reports, tmp_path / "fleet")
    shutil.copy(reports / "bad.zip", folder / "also bad.zip")
    drop(qtbot, window, folder)
    assert compare.summary.text().startswith("3 reports: their targets form 2 groups")


def test_replay_says_that_a_healthy_driver_passes(qtbot, launch, reports):
    window = launch(reports / "bad.zip")
    click(window, "Replay here…")
    dialog = window.findChild(ReplayDialog)
    dialog.start.click()
    idle(qtbot)
    assert rows(dialog.table)[0].startswith(f"{FLOAT_MASK} | gl | gl | passes")
    assert dialog.status.text().startswith("Done. On gl: passes")
    dialog.reject()


def test_a_reproducer_and_the_summary_leave_the_app(qtbot, launch, reports, tmp_path, monkeypatch):
    window = launch(reports / "bad.zip")
    monkeypatch.setattr(files, "ask_where_to_save", lambda *_: tmp_path / "case.shader_test")
    window.check.results.findings.reproducer.menu().actions()[1].trigger()
    qtbot.waitUntil(window.notice.isVisible, timeout=30_000)
    assert "[fragment shader]" in (tmp_path / "case.shader_test").read_text()
    click(window, "Copy summary")
    qtbot.waitUntil(lambda: "nan_mask=bool" in QGuiApplication.clipboard().text(), timeout=30_000)


def test_a_killed_run_is_offered_at_the_next_start(qtbot, launch, gl, monkeypatch):
    request = Request([find_case(BOOL_MASK), find_case(FLOAT_MASK)])
    killed = journal.Journal(request)
    run_checks([gl], Request(request.cases[:1]), killed.record)
    with monkeypatch.context() as patch:
        patch.setattr(journal, "forget", lambda path: None)
        killed.discard()
    began = int(datetime(2020, 3, 4, 5, 6).timestamp())
    killed.path.rename(killed.path.with_name(f"{began * 10**9}-0000.journal"))
    window = launch()
    assert any("It began on 4 March at 05:06" in each.text() for each in window.notice.findChildren(QLabel))
    click(window.notice, "Show them")
    idle(qtbot)
    assert [case.verdict for case in window.check.run.report.targets[0].cases] == ["pass", "skipped"]


def test_an_experiment_runs_only_when_asked(qtbot, launch):
    sources = []
    window = launch(EXPERIMENT, rewrite=lambda source: sources.append(source) or source)
    assert window.check.start_page.start.text() == "Run the experiment" and not sources
    case = run_check(qtbot, window, "gl").report.targets[0].cases[0]
    assert case.id.startswith("experiment.") and sources
    window.check.case_requested.emit("gl", case.id, True)
    workbench = window.show_screen(WORKBENCH)
    settled(qtbot, workbench)
    assert workbench.bench.state.case.id == case.id


def test_layout_and_theme_are_remembered(qtbot, launch):
    window = launch()
    window.centralWidget().setSizes([250, 1027])
    theme.choose("dark")
    window.close()
    assert window.palette().window().color().lightness() < 64
    theme.apply("light")
    assert theme.chosen() == "dark" and launch().centralWidget().sizes()[0] == pytest.approx(250, abs=10)


def test_every_control_has_a_name_and_the_window_fits_a_small_screen(qtbot, launch, reports):
    window = launch(reports / "bad.zip")
    screens = (window.check, window.show_screen(COMPARE))
    for kind in (QAbstractButton, QComboBox, QLabel, QLineEdit, QAbstractScrollArea):
        for control in (each for screen in screens for each in screen.findChildren(kind)):
            if control.focusPolicy() != Qt.FocusPolicy.NoFocus and control.window() is window:
                assert control.accessibleName() or (kind is QAbstractButton and control.text()), control
    window.show_screen(WORKBENCH)
    assert window.minimumSizeHint().width() <= 1280 and window.minimumSizeHint().height() <= 680


def test_a_dropped_shader_opens_as_a_copy_and_runs_only_when_asked(qtbot, launch, tmp_path):
    (tmp_path / "half.frag").write_text(source := "out vec4 o;\nvoid main() { o = vec4(0.5); }")
    window = launch()
    drop(qtbot, window, tmp_path / "half.frag")
    workbench = window.show_screen(WORKBENCH)
    qtbot.waitUntil(lambda: workbench.bench.state.case_id == "experiment.half" and bool(workbench.bench.target))
    assert workbench.bench.state.latest is None and workbench.editor.code.toPlainText() == source
    retype(workbench, "0.5", "0.25")
    workbench.run.trigger()
    settled(qtbot, workbench)
    assert (workbench.bench.state.latest.frames[-1].actual == 0.25).all()
    assert (tmp_path / "half.frag").read_text() == source
