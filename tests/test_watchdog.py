"""Real worker processes over a driver that crashes, hangs or resets the GPU on cue."""

import os
import signal
import threading
from contextlib import closing
from types import SimpleNamespace

import pytest

from gpudiag.checks.catalog import find_case, select
from gpudiag.running.attempt import Trial
from gpudiag.running.processes import processes_for, run_in_processes
from gpudiag.running.runner import Runner
from gpudiag.running.trial import run_trial
from gpudiag.targets.discovery import open_target
from gpudiag.targets.endings import Ending
from tests.faults import result_of

CRASHES, HANGS, RESETS, SOUND = "lanes.matrix", "flow.branch", "lanes.select", "lanes.swizzle"

# Every Python process imports this as it starts.
SITECUSTOMIZE = """
import os, signal, sys, time

if "gpudiag.targets.worker" in sys.orig_argv:
    from gpudiag.targets.gl.backend import GlBackend, Outcome

    def run(self, job, sound=GlBackend.run):
        source = job.passes[0].module.text
        if "transpose(" in source:
            print("last words", file=sys.stderr, flush=True)
            os.kill(os.getpid(), signal.SIGSEGV)
        if "switch" in source:
            open(os.path.join(os.path.dirname(__file__), "hanging"), "w").close()
            time.sleep(600)
        if "bvec4(c)" in source:
            return Outcome("lost", message="The driver reset the GPU.")
        return sound(self, job)

    GlBackend.run = run
    print("The cache cannot be made: Cannot allocate memory", file=sys.stderr, flush=True)
"""


@pytest.fixture
def fragile(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(SITECUSTOMIZE)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    target = open_target("gl")
    yield target
    target.close()


def result(attempt):
    return attempt.result


def test_a_crash_or_a_hang_costs_one_case(fragile):
    crashed, hung = result_of(fragile, CRASHES), result_of(fragile, HANGS, timeout=0.3)
    assert crashed.verdict == hung.verdict == "crash"
    assert "Segmentation" in crashed.reason and "last words" in crashed.reason
    assert "within 0.3 seconds" in hung.reason
    assert result_of(fragile, SOUND).verdict == "pass"


def test_a_worker_whose_own_timer_ran_out_in_a_pause_is_not_a_crash():
    assert "paused" in Ending(1, "Timeout (0:00:25)!\nThread 0x1 (most recent call first):").machines_trouble
    assert not Ending(-signal.SIGSEGV, "No space left on device").machines_trouble


def test_the_second_reset_stops_the_target(fragile):
    results = [result_of(fragile, case) for case in (RESETS, SOUND, RESETS, SOUND)]
    assert [each.verdict for each in results] == ["crash", "pass", "crash", "skipped"]
    assert "reset twice" in results[-1].reason


def test_closing_ends_a_hang_and_blames_nobody(fragile):
    threading.Timer(0.3, fragile.close).start()
    assert result_of(fragile, HANGS, timeout=500).verdict == "skipped"


def test_processes_give_the_same_results_as_threads(gl):
    trials = [Trial(case) for case in select(["builtin.int_m*", "nan.test", "softmax.attention"])]
    by_threads, by_processes = [], []
    Runner(gl).run_all(trials, lambda attempt: by_threads.append(attempt.result))
    run_in_processes(gl, trials, 2, result, by_processes.append, threading.Event())
    assert len(by_processes) == len(trials)
    assert {each.id: each for each in by_processes} == {each.id: each for each in by_threads}


def test_a_cancel_leaves_the_rest_out(gl):
    trials, cancel, results = [Trial(case) for case in select(["flow", "lanes", "storage"])], threading.Event(), []
    run_in_processes(gl, trials, 1, result, lambda each: (results.append(each), cancel.set()), cancel)
    assert 0 < len(results) < len(trials)
    assert "crash" not in {each.verdict for each in results}


def test_a_reset_ends_the_processes_and_counts_against_the_target(fragile):
    results = []
    run_in_processes(
        fragile, [Trial(case) for case in select([RESETS, SOUND])], 1, result, results.append, threading.Event()
    )
    assert [each.verdict for each in results] == ["crash"]
    assert [run_trial(fragile, Trial(find_case(case))).result.verdict for case in (RESETS, SOUND)] == [
        "crash",
        "skipped",
    ]


def test_a_case_under_way_when_the_processes_stop_is_not_left_to_be_run_again(fragile, tmp_path):
    trials, results = [Trial(find_case(HANGS), timeout=500)], []
    cancel = SimpleNamespace(is_set=(tmp_path / "hanging").exists)
    run_in_processes(fragile, trials, 1, result, results.append, cancel)
    assert all(each.unreached and "under way" in each.reason for each in results)
    assert len(results) == 1


def test_a_software_driver_keeps_the_cores(gl, monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 16)
    assert bool(processes_for(gl, [Trial(case) for case in select([])])) != gl.info.software


MACHINE_TROUBLE = """
import os, signal, sys

if "gpudiag.targets.worker" in sys.orig_argv:
    from gpudiag.targets.gl.backend import GlBackend

    def run(self, job, sound=GlBackend.run):
        marker = os.path.join(os.path.dirname(__file__), "struck")
        first = not os.path.exists(marker)
        open(marker, "w").close()
        if {when}:
            os.kill(os.getpid(), signal.{signal})
        return sound(self, job)

    GlBackend.run = run
"""


@pytest.mark.parametrize(
    ("name", "when", "verdict", "words"),
    [
        ("SIGKILL", "first", "pass", ""),
        ("SIGTERM", "True", "skipped", "outside gpudiag"),
        ("SIGBUS", "'MESA_SHADER_CACHE_DISABLE' not in os.environ", "pass", ""),
        ("SIGBUS", "True", "crash", "Bus error"),
        ("SIGSEGV", "first", "crash", "Segmentation"),
    ],
)
def test_the_machines_trouble_is_not_the_drivers(tmp_path, monkeypatch, name, when, verdict, words):
    (tmp_path / "sitecustomize.py").write_text(MACHINE_TROUBLE.format(signal=name, when=when))
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    with closing(open_target("gl")) as target:
        struck = result_of(target, SOUND)
    assert (struck.verdict, struck.unreached) == (verdict, verdict == "skipped")
    assert words in struck.reason
