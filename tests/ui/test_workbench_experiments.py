"""Experiments in the workbench."""

import shutil

import pytest
from PySide6.QtCore import Qt

from gpudiag.experiments.load import load_experiment
from gpudiag.experiments.write import write_template
from gpudiag.shader.edits import load_edits
from gpudiag.shader.library import SHIPPED
from tests.ui.workbench_steps import MASK, choose, make, retype, settled, shown


def test_a_case_becomes_an_experiment_whose_own_files_are_edited(qtbot, workbench, tmp_path):
    workbench.save_as_experiment(tmp_path / "mask")
    assert settled(qtbot, workbench) == "mismatch"
    choose(workbench.editor.file_box, MASK)
    retype(workbench, "vec4(is_nan(b))", "vec4(0.0)")
    assert settled(qtbot, workbench) == "pass"
    assert "+ vec4(0.0)" in load_experiment(tmp_path / "mask").library.files()[MASK]
    assert load_edits() == SHIPPED


def test_a_new_experiments_manifest_can_be_edited(qtbot, workbench, tmp_path):
    workbench.new_experiment(tmp_path / "new")
    assert settled(qtbot, workbench) == "pass"
    choose(workbench.editor.file_box, "experiment.toml")
    retype(workbench, "scale = 2", "scale = = 3")
    settled(qtbot, workbench)
    assert "experiment.toml" in workbench.case_bar.banner.text()
    retype(workbench, "= = 3", "= 3")
    assert settled(qtbot, workbench) == "mismatch"
    workbench.editor.revert.trigger()
    assert settled(qtbot, workbench) == "pass"


def test_a_zipped_experiment_waits_for_run_and_is_never_written_to(qtbot, faulty, jobs, tmp_path):
    archive = tmp_path / "theirs.zip"
    shutil.make_archive(str(tmp_path / "theirs"), "zip", write_template(tmp_path / "theirs"))
    before, workbench = archive.read_bytes(), make(gl=faulty)
    workbench.open_experiment(archive)
    settled(qtbot, shown(qtbot, workbench))
    retype(workbench, "scale * ", "")
    settled(qtbot, workbench)
    assert not jobs and "only when you ask" in workbench.case_bar.banner.text()
    qtbot.keyClick(workbench.editor.code, Qt.Key.Key_F5)
    assert settled(qtbot, workbench) == "mismatch"
    assert archive.read_bytes() == before
    with qtbot.assertNotEmitted(workbench.run_experiment):
        workbench.diagnose.trigger()
    assert "lacks your edits" in workbench.case_bar.banner.text()


@pytest.mark.parametrize(
    ("file", "right", "wrong"),
    [("experiment.toml", "scale = 2", "scale = = 2"), ("shader.frag", "void main", '#include "x"\nvoid main')],
)
def test_a_half_typed_experiment_opens_and_can_be_mended(qtbot, faulty, tmp_path, file, right, wrong):
    path = write_template(tmp_path / "mine") / file
    text, workbench = path.read_text(), make(gl=faulty)
    path.write_text(text.replace(right, wrong))
    workbench.open_experiment(path.parent)
    settled(qtbot, shown(qtbot, workbench))
    workbench.run.trigger()
    assert file in workbench.case_bar.banner.text()
    choose(workbench.editor.file_box, file)
    workbench.editor.code.selectAll()
    workbench.editor.code.insertPlainText(text)
    settled(qtbot, workbench)
    workbench.run.trigger()
    assert (settled(qtbot, workbench), workbench.case_bar.banner.text(), path.read_text()) == ("pass", "", text)


def test_run_notices_that_an_experiments_missing_shader_has_come(qtbot, faulty, tmp_path):
    shader, workbench = write_template(tmp_path / "mine") / "shader.frag", make(gl=faulty)
    shader.rename(tmp_path / "away")
    workbench.open_experiment(shader.parent)
    settled(qtbot, shown(qtbot, workbench))
    (tmp_path / "away").rename(shader)
    workbench.run.trigger()
    assert settled(qtbot, workbench) == "pass"
