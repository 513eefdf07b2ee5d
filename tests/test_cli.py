"""`targets`, `list` and `check`, as a script sees them."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from gpudiag.checks.catalog import default_suite

NO_DRIVER = {"__EGL_VENDOR_LIBRARY_FILENAMES": "/nonexistent.json"}
SOFTWARE = {"LIBGL_ALWAYS_SOFTWARE": "1"}
ONE_CHECK = ("check", "--target", "gl", "--only", "lanes.swizzle")
PLANT = """
from gpudiag.targets.watched import Outcome, WatchedTarget
WatchedTarget.run = lambda *_, **__: Outcome({!r}, message="planted")
"""


@pytest.fixture
def gpudiag(tmp_path):
    """Runs it with no display, and with no way to import Qt."""

    def run(*arguments, first="", **settings):
        program = f"import sys; sys.modules['PySide6'] = None\n{first}\nimport gpudiag.__main__"
        environment = os.environ | {"DISPLAY": "", "XDG_STATE_HOME": str(tmp_path), "COLUMNS": "200"} | settings
        command = [sys.executable, "-c", program, *arguments]
        return subprocess.run(command, capture_output=True, text=True, env=environment, cwd=tmp_path)

    return run


def test_targets_lists_what_opens_and_why_the_rest_does_not(gpudiag):
    listed = json.loads(gpudiag("targets", "--json", **NO_DRIVER).stdout)
    assert "vulkan" in {target["id"] for target in listed["targets"]}
    assert all(listed["unavailable"][name] for name in ("gl", "gles"))
    done = gpudiag("targets")
    assert done.returncode == 0
    assert {"gl", "gles", "vulkan", "webgl"} <= {line.split(" ")[0] for line in done.stdout.splitlines()}


def test_list_prints_ids_alone(gpudiag):
    assert gpudiag("list").stdout.splitlines() == [case.id for case in default_suite()]
    assert gpudiag("list", "lanes.swizzle*compute").stdout == "lanes.swizzle:stage=compute\n"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("list", "nothing*"), "No case matches"),
        (("check", "--only", "nan.test:nan_test=guess"), "cannot be 'guess'"),
        (("check", "--target", "metal"), "Unknown target 'metal'"),
        (("check", "--seed", "-1"), "--seed"),
        (("check", "--timeout", "0"), "--timeout"),
    ],
)
def test_bad_usage_exits_with_2_and_names_the_cause(gpudiag, arguments, cause):
    done = gpudiag(*arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr and "Traceback" not in done.stderr


def test_passes_and_quirks_exit_with_0_and_the_json_keeps_its_contract(gpudiag):
    done = gpudiag(*ONE_CHECK, "--only", "builtin.asin:region=ordinary", "--json", **SOFTWARE)
    report = json.loads(done.stdout)
    (target,) = report["targets"]
    assert (done.returncode, report["format"], target["id"], target["software"]) == (0, 2, "gl", True)
    assert [(case["verdict"], case["values"]) for case in target["cases"]] == [*[("pass", 256)] * 2, ("quirk", 65536)]
    (finding,) = target["findings"]
    assert (finding["verdict"], finding["cases"]) == ("quirk", [target["cases"][-1]["id"]])
    assert finding["title"] and finding["workarounds"] == []


@pytest.mark.parametrize(("status", "exit_status"), [("rejected", 1), ("crashed", 1), ("error", 3), ("stopped", 3)])
def test_the_exit_status_tells_what_went_wrong(gpudiag, status, exit_status):
    done = gpudiag(*ONE_CHECK, first=PLANT.format(status))
    assert done.returncode == exit_status and "Traceback" not in done.stderr
    assert "No fault found" not in done.stdout


def test_testing_nothing_is_not_a_pass(gpudiag):
    assert gpudiag(*ONE_CHECK, **NO_DRIVER).returncode == 3
    assert gpudiag("check", "--target", "gl", "--only", "subgroup.size").returncode == 3


def stock_faults(driver):
    """The checks that the manual lists for it."""
    table = (Path(__file__).parents[1] / "docs/checks.md").read_text().split("## Faults in stock drivers")[1]
    rows = [line.split("|") for line in table.split("\n## ")[0].splitlines() if line.startswith(f"| {driver}")]
    return {row[2].strip(" `") for row in rows}


@pytest.mark.parametrize(("driver", "api"), [("llvmpipe", "gles"), ("softpipe", "gl")])
def test_a_stock_driver_has_no_fault_but_those_in_the_manual(gpudiag, driver, api):
    done = gpudiag("check", "--target", api, "--json", "--timeout", "300", GALLIUM_DRIVER=driver, **SOFTWARE)
    (target,) = json.loads(done.stdout)["targets"]
    assert driver in target["renderer"]
    wrong = [case for case in target["cases"] if case["verdict"] not in ("pass", "quirk", "skipped")]
    assert [case for case in wrong if case["id"].partition(":")[0] not in stock_faults(driver)] == []
    assert done.returncode == bool(wrong)
    assert sum(case["verdict"] == "pass" for case in target["cases"]) > 500
