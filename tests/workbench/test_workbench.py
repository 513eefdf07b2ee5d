"""The workbench's state, with no window."""

import pytest

from gpudiag.experiments.write import write_template
from gpudiag.workbench.workbench import Listener, Workbench


class AtOnce:
    def start(self, tag, work, done):
        done(work())

    def drop(self, *tags):
        pass


@pytest.fixture
def bench(gl, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    return Workbench(lambda: {"gl": gl}, AtOnce(), Listener())


def test_a_strangers_experiment_waits_for_run(bench, tmp_path):
    bench.open_experiment(write_template(tmp_path / "theirs"), own=False)
    waiting = bench.state
    bench.run()
    assert (waiting.automatic, waiting.latest) == (False, None)
    assert (bench.state.automatic, bench.state.latest.result.verdict) == (True, "pass")


def test_a_file_that_an_edit_newly_includes_is_loaded(bench, tmp_path):
    folder = write_template(tmp_path / "mine")
    (folder / "broken.glsl").write_text("\noops;")
    bench.open_experiment(folder, own=True)
    store = bench.state.project.store
    store.change("shader.frag", f'#include "broken.glsl"\n{store.text("shader.frag")}')
    bench.files_changed(["shader.frag"])
    assert (bench.state.latest.problems[0].path, bench.state.latest.problems[0].line) == ("broken.glsl", 2)
    assert bench.state.stale and bench.state.good.result.verdict == "pass"
