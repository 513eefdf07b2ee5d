from concurrent.futures import ThreadPoolExecutor

import pytest

from gpudiag.checks.catalog import find_case
from gpudiag.model.job import Outcome
from gpudiag.running.attempt import Trial
from gpudiag.running.trial import run_trial
from gpudiag.ui import window_target
from gpudiag.ui.window_target import WindowTarget
from tests.faults import FaultyTarget
from tests.ui.app_steps import BOOL_MASK, FLOAT_MASK, leaky_float_mask


@pytest.fixture
def attempt(qtbot, gl_view, monkeypatch):
    def run(scout, case_id, budget=60):
        monkeypatch.setattr(window_target, "BUDGET_SECONDS", budget)
        with ThreadPoolExecutor(1) as pool:
            running = pool.submit(run_trial, WindowTarget(gl_view, gl_view.info(), scout), Trial(find_case(case_id)))
            qtbot.waitUntil(running.done, timeout=60_000)
        return running.result()

    return run


def test_the_result_is_the_widgets_own(gl, attempt):
    result = attempt(FaultyTarget(gl, leaky_float_mask), FLOAT_MASK).result
    assert (result.verdict, result.note) == ("pass", "")


@pytest.mark.parametrize("case_id", [BOOL_MASK, "softmax.pack4"])
def test_painting_and_resizing_between_jobs_changes_no_bit(gl, gl_view, attempt, case_id):
    expected = run_trial(gl, Trial(find_case(case_id))).result
    for side in (90, 140):
        done = attempt(gl, case_id)
        assert (done.result.verdict, done.result.hash) == ("pass", expected.hash)
        gl_view.show_frame(done.frames[-1])
        gl_view.grabFramebuffer()
        gl_view.resize(side, side)


def test_a_slow_job_stays_with_the_worker_and_says_so(gl, attempt):
    result = attempt(FaultyTarget(gl, leaky_float_mask), FLOAT_MASK, budget=0).result
    assert (result.verdict, result.note) == ("fault", window_target.TOO_SLOW)


@pytest.mark.parametrize("status", ["crashed", "hung", "lost"])
def test_a_job_that_the_worker_did_not_survive_never_reaches_the_widget(gl, attempt, status):
    result = attempt(FaultyTarget(gl, damage=lambda job, outcome: Outcome(status)), BOOL_MASK).result
    assert (result.verdict, result.note) == ("crash", window_target.UNSAFE)
