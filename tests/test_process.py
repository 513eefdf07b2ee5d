"""What gpudiag does as a process: its log, its streams, its exit status and its workers."""

import os
import subprocess
import sys

import pytest

from gpudiag import logfile

BREAK_LIST = "import gpudiag.cli.listing as listing, os; listing.list_command.callback = lambda **_: "


@pytest.fixture
def log(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    return tmp_path / "gpudiag" / "log" / "gpudiag.log"


def gpudiag(*arguments, first="pass", **settings):
    command = [sys.executable, "-c", f"import sys; {first}\nimport gpudiag.__main__", *arguments]
    return subprocess.run(command, capture_output=True, encoding="utf-8", env=os.environ | settings)


def test_a_bug_of_ours_is_logged_and_is_not_taken_for_a_fault(log):
    done = gpudiag("list", first=BREAK_LIST + "1 / 0")
    assert done.returncode == 3
    assert str(log) in done.stderr and "Traceback" not in done.stderr
    assert "Traceback" in log.read_text() and "ZeroDivisionError" in log.read_text()


def test_a_fatal_signal_leaves_its_stack_in_the_log(log):
    gpudiag("list", first=BREAK_LIST + "os.abort()")
    assert "Fatal Python error: Aborted" in log.read_text()


def test_ctrl_c_is_not_taken_for_a_fault(log):
    assert gpudiag("list", first=BREAK_LIST + "__import__('signal').default_int_handler(2, None)").returncode == 3


def test_a_full_log_is_set_aside(log):
    log.parent.mkdir(parents=True)
    log.write_bytes(b"x" * (logfile._MOST_BYTES + 1))
    assert gpudiag("--log-path").stdout.strip() == str(log)
    assert log.stat().st_size < 1000 < log.with_suffix(".old.log").stat().st_size


def test_it_runs_with_nowhere_to_log_and_no_streams(log):
    log.parent.parent.write_text("a file where the folder should be")
    assert gpudiag("list", "nan.*", first="sys.stdout = sys.stderr = None").returncode == 0


def test_piped_text_is_utf8_whatever_the_code_page(log):
    done = gpudiag("show", "显卡.zip", PYTHONIOENCODING="cp1252")
    assert done.returncode == 2 and "显卡.zip" in done.stderr


def test_a_worker_that_nobody_watches_ends_its_own_hang():
    hang_holding_the_gil = """
import ctypes
from gpudiag.targets import worker
worker._GRACE_SECONDS = 0
with worker._dying_after(0.1):
    ctypes.PyDLL(None).pause()
"""
    done = subprocess.run([sys.executable, "-c", hang_holding_the_gil], capture_output=True, text=True, timeout=60)
    assert done.stderr.startswith("Timeout (") and "Traceback" not in done.stderr


def test_a_failure_before_any_command_is_not_taken_for_a_fault(log):
    done = gpudiag("list", first="import gpudiag.logfile as logfile; logfile.start_log = lambda: 1 / 0")
    assert done.returncode == 3 and "gpudiag itself failed: ZeroDivisionError" in done.stderr


@pytest.mark.parametrize("arguments", [["list"], ["check", "--target=gl", "--only=lanes.swizzle"]])
def test_a_reader_that_has_gone_does_not_change_the_status(log, arguments):
    reading, writing = os.pipe()
    os.close(reading)
    assert subprocess.run([sys.executable, "-m", "gpudiag", *arguments], stdout=writing).returncode == 0
    os.close(writing)


def test_it_runs_for_an_account_with_no_home(tmp_path):
    homeless = """import os, pwd
[os.environ.pop(name) for name in list(os.environ) if name == "HOME" or name.startswith("XDG_")]
pwd.getpwuid = {}.__getitem__"""
    done = gpudiag("check", "--target=gl", "--only=lanes.swizzle", f"--report={tmp_path / 'a.zip'}", first=homeless)
    assert done.returncode == 0 and "Traceback" not in done.stderr


def test_it_runs_when_the_log_finds_no_room(log):
    log.parent.mkdir(parents=True)
    log.symlink_to("/dev/full")
    done = gpudiag("list", "nan.*")
    assert (done.returncode, done.stderr) == (0, "")


def test_macos_searches_homebrews_folder_for_the_vulkan_loader():
    as_macos = """import ctypes.macholib.dyld, sys, vulkan
sys.platform = "darwin"
import gpudiag.targets.vulkan.device
print(*ctypes.macholib.dyld.dyld_default_search("libvulkan.dylib"))"""
    searched = subprocess.run([sys.executable, "-c", as_macos], capture_output=True, text=True).stdout.split()
    assert "/opt/homebrew/lib/libvulkan.dylib" in searched
