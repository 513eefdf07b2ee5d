"""The workbench's state, with no window."""

import pytest

from gpudiag.experiments.bare import propose
from gpudiag.experiments.sources import Flags
from gpudiag.experiments.write import write_template
from gpudiag.workbench.workbench import Listener, Workbench
from tests.experiments.test_bare_shaders import SCALE


class AtOnce:
    def start(self, tag, work, done):
        done(work())

    def drop(self, *tags):
        pass


@pytest.fixture
def bench(gl, vulkan, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    return Workbench(lambda: {"gl": gl, "vulkan": vulkan}, AtOnce(), Listener())


def test_a_strangers_experiment_waits_for_run(bench, tmp_path):
    bench.open_experiment(write_template(tmp_path / "theirs"), own=False)
    waiting = bench.state
    bench.run()
    assert (waiting.automatic, waiting.latest) == (False, None)
    assert (bench.state.automatic, bench.state.running, bench.state.latest.result.verdict) == (True, False, "pass")


def test_a_file_that_an_edit_newly_includes_is_loaded(bench, tmp_path):
    folder = write_template(tmp_path / "mine")
    (folder / "broken.glsl").write_text("\noops;")
    bench.open_experiment(folder, own=True)
    store = bench.state.project.store
    store.change("shader.frag", f'#include "broken.glsl"\n{store.text("shader.frag")}')
    bench.files_changed(["shader.frag"])
    assert (bench.state.latest.problems[0].path, bench.state.latest.problems[0].line) == ("broken.glsl", 2)
    assert bench.state.stale and bench.state.good.result.verdict == "pass"


def test_a_shader_that_only_vulkan_takes_starts_on_vulkan(bench, tmp_path):
    (tmp_path / "a.comp").write_text(SCALE)
    bench.open_experiment(propose(tmp_path / "a.comp", Flags()).kept_folder(), own=True)
    assert (bench.state.target_id, bench.state.latest.has_output) == ("vulkan", True)
